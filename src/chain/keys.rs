//! The keys of a chain file, other than the effects' own.

use crate::color::{ColorSpace, Primaries, Transfer};
use crate::diagnostic::Located;
use crate::effects::{Effect, REGISTRY};
use crate::graph::Format;
use crate::image::{Compression, Encode, InputSpace};
use crate::named::choices;
use crate::params::Kind::{self, Choice, Flag, HexColor, Integer, Names, Number, Table, Tables, Text};
use crate::params::{Field, FileName, Shape, Value, params};

choices! {
    pub enum Edges {
        Clamp = "clamp",
        Wrap = "wrap",
    }
}

choices! {
    pub enum When {
        Always = "always",
        Scene = "scene",
    }
}

choices! {
    pub enum Layers {
        Keep = "keep",
        Drop = "drop",
    }
}

params! {
    pub struct TopKeys {
        /// The name of the input image's texture.
        pub source: String = Text.or("scene"),
        /// The texture that is written to the file. By default, what the last pass writes.
        pub output: Option<String> = Text.optional(),
        /// With `wrap`, the left edge meets the right for every filter. That is the default for an EXR tagged as a
        /// lat-long map, and `clamp` for all else.
        pub edges: Option<Edges> = Kind::choice::<Edges>().optional(),
        /// Further textures, by name: layers of the input, or other files.
        pub inputs: Option<Located<Value>> = Table.optional(),
        /// The passes, in the order that they run.
        pub pass: Option<Located<Value>> = Tables.optional(),
        /// Further results, by name, for `-o NAME=FILE`.
        pub outputs: Option<Located<Value>> = Table.optional(),
        /// How the output is written.
        pub encode: Option<Located<Value>> = Table.optional(),
    }
}

params! {
    pub struct PassKeys {
        /// What the pass does.
        pub effect: Option<&'static Effect> = Choice(|| REGISTRY.iter().map(|effect| effect.name).collect()).required(),
        /// What `--set` and reports call it. By default its effect, then `blur_2`, `blur_3` and so on.
        pub name: Option<String> = Text.optional(),
        /// The textures that it reads. By default, what the pass before it writes.
        pub reads: Option<Vec<Located<String>>> = Names.optional(),
        /// The texture that it writes. By default, the pass's name.
        pub writes: Option<String> = Text.optional(),
        /// Its size as a share of the source's, rounded up. By default, the size of the first texture that it reads.
        pub resolution: Option<f64> = Number(0.0001, 16.0).optional(),
        /// Makes its result a real texture of this format, which really quantises. The textures inside `bloom` and
        /// `blur` get it too.
        pub format: Option<Format> = Kind::choice::<Format>().optional(),
        /// The texture that says how much of the pass each pixel gets: its one channel, or else its alpha. An input with
        /// neither counts by the mean of its colours.
        pub mask: Option<String> = Text.optional(),
        /// Applies the pass where the mask is not.
        pub mask_invert: bool = Flag.or("false"),
        /// With `scene`, it passes its first input on if the source is a finished picture: an SDR signal such as
        /// sRGB, or an EXR tagged as display light. It does so for data too.
        pub when: When = Kind::choice::<When>().or("always"),
    }
}

params! {
    pub struct InputKeys {
        /// An EXR layer or channel, by its full name or an unambiguous last part.
        pub layer: Option<String> = Text.optional(),
        /// Another file, a frame pattern, or a name holding `{stem}`. By default, the input itself.
        pub file: Option<FileName> = Text.optional(),
        /// What is added to the frame's number for that pattern.
        pub offset: i32 = Integer(-1e9, 1e9).or("0"),
        /// The matte of these objects in a Cryptomatte, separated by commas. `*` and `?` are wildcards, and `layer`
        /// picks among several Cryptomattes.
        pub matte: Option<Vec<Located<String>>> = Names.optional(),
        /// Overrides the colour space that the file states. `data` is never decoded, converted or premultiplied.
        pub space: Option<InputSpace> = Choice(|| ColorSpace::NAMED.iter().map(|entry| entry.0).chain(["data"]).collect()).optional(),
    }
}

params! {
    pub struct OutputKeys {
        /// The texture that it holds. By default, the chain's `output`.
        pub texture: Option<String> = Text.optional(),
        /// Keys of `[encode]` that differ for this output.
        pub encode: Option<Located<Value>> = Table.optional(),
    }
}

params! {
    pub struct EncodeKeys {
        /// The curve of an integer output: by default that of the last `ocio` display, else `srgb`. Float outputs
        /// stay linear.
        pub transfer: Option<Transfer> = Kind::choice::<Transfer>().optional(),
        /// By default an EXR keeps those that it has, `pq` and `hlg` get `rec2020`, and all else `rec709`.
        pub primaries: Option<Primaries> = Kind::choice::<Primaries>().optional(),
        /// Bits in a sample: 8 or 16 for PNG and raw video, 16 or 32 for EXR, any of them for TIFF. By default it
        /// follows the input, and is 16 for `pq` and `hlg`.
        pub depth: Option<u8> = Integer(8.0, 32.0).optional(),
        /// With `false`, the picture is laid over black, as in a JPEG. By default that is done only to a movie, and
        /// to a shot piped as PNG.
        pub alpha: Option<bool> = Flag.optional(),
        /// Lays the transparent result over this colour, as a browser would lay the PNG over it.
        pub background: Option<[f64; 3]> = HexColor.optional(),
        /// The cd/m² that linear 1 stands for in `pq` and `hlg`, written or read: 203 matches Blender 5 and BT.2408.
        /// ACES 2.0 and `ocio` views fix their own luminance.
        pub white_nits: f64 = Number(1.0, 10000.0).or("100"),
        /// Adds noise of under one code to 8-bit output, against banding.
        pub dither: bool = Flag.or("false"),
        /// `fast` or `small` for PNG, TIFF, H.264 and ZIP EXR; the others are EXR's codecs.
        pub compression: Compression = Kind::choice::<Compression>().or("fast"),
        /// For JPEG and H.264: 90 unless given. WebP is lossless, and takes only 100.
        pub quality: Option<u8> = Integer(1.0, 100.0).optional(),
        /// For JPEG, the texture that holds the HDR rendition, which goes into a gain map. It is made as for PQ, so it
        /// may be the output of an `aces2` tone map itself.
        pub gain_map: Option<String> = Text.optional(),
        /// Whether an EXR output keeps the other layers of an EXR input.
        pub layers: Layers = Kind::choice::<Layers>().or("keep"),
    }
}

impl From<EncodeKeys> for Encode {
    fn from(keys: EncodeKeys) -> Self {
        let EncodeKeys {
            transfer,
            primaries,
            depth,
            alpha,
            background,
            white_nits,
            dither,
            compression,
            quality,
            layers,
            ..
        } = keys;
        let keep_layers = layers == Layers::Keep;
        Self { transfer, primaries, depth, alpha, background, white_nits, dither, compression, quality, keep_layers }
    }
}

impl Field for &'static Effect {
    const SHAPE: Shape = Shape::Choice;

    fn read(given: Option<&Located<Value>>) -> Option<Self> {
        crate::effects::find(given?.value.as_text()?)
    }
}

impl Field for InputSpace {
    const SHAPE: Shape = Shape::Choice;

    fn read(given: Option<&Located<Value>>) -> Option<Self> {
        given?.value.as_text()?.parse().ok()
    }
}
