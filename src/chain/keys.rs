//! The keys of a chain file, other than the effects' own.

use crate::color::{ColorSpace, Primaries, Transfer};
use crate::effects::REGISTRY;
use crate::graph::Format;
use crate::image::{Compression, Encode};
use crate::params::{Kind::*, Param, Params, names};

pub const TOP: &[Param] = &[
    Param::new("source", Text, "The name of the input image's texture.").or("scene"),
    Param::new("output", Text, "The texture that is written to the file. By default, what the last pass writes."),
    Param::new(
        "edges",
        Choice(|| vec!["clamp", "wrap"]),
        "With `wrap`, the left edge meets the right for every filter. That is the default for an EXR tagged as a \
         lat-long map, and `clamp` for all else.",
    ),
    Param::new("inputs", Table, "Further textures, by name: layers of the input, or other files."),
    Param::new("pass", Tables, "The passes, in the order that they run."),
    Param::new("encode", Table, "How the output is written."),
];

pub const PASS: &[Param] = &[
    Param::new("effect", Choice(|| REGISTRY.iter().map(|effect| effect.name).collect()), "What the pass does.")
        .required(),
    Param::new(
        "name",
        Text,
        "What `--set` and reports call it. By default its effect, then `blur_2`, `blur_3` and so on.",
    ),
    Param::new("reads", Names, "The textures that it reads. By default, what the pass before it writes."),
    Param::new("writes", Text, "The texture that it writes. By default, the pass's name."),
    Param::new(
        "resolution",
        Number(0.0001, 16.0),
        "Its size as a share of the source's, rounded up. By default, the size of the first texture that it reads.",
    ),
    Param::new(
        "format",
        Choice(|| names(Format::NAMED)),
        "Makes its result a real texture of this format, which really quantises.",
    ),
    Param::new(
        "when",
        Choice(|| vec!["always", "scene"]),
        "With `scene`, it passes its first input on if the source is a finished picture: an SDR signal such as sRGB, \
         or an EXR tagged as display light.",
    )
    .or("always"),
];

pub const INPUT: &[Param] = &[
    Param::new("layer", Text, "An EXR layer or channel, by its full name or an unambiguous last part."),
    Param::new("file", Text, "Another file, or a frame pattern. By default, the input itself."),
    Param::new(
        "space",
        Choice(|| ColorSpace::NAMED.iter().map(|entry| entry.0).collect()),
        "Overrides the colour space that the file states.",
    ),
];

pub const ENCODE: &[Param] = &[
    Param::new(
        "transfer",
        Choice(|| names(Transfer::NAMED)),
        "The curve of an integer output: by default that of the last `ocio` display, else `srgb`. \
         Float outputs stay linear.",
    ),
    Param::new(
        "primaries",
        Choice(|| names(Primaries::NAMED)),
        "By default an EXR keeps those that it has, `pq` and `hlg` get `rec2020`, and all else `rec709`.",
    ),
    Param::new(
        "depth",
        Integer(8.0, 32.0),
        "Bits in a sample: 8 or 16 for PNG and raw video, 16 or 32 for EXR, any of them for TIFF. \
         By default it follows the input, and is 16 for `pq` and `hlg`.",
    ),
    Param::new(
        "alpha",
        Flag,
        "With `false`, the picture is laid over black, as in a JPEG. By default that is done only to a shot piped \
         as PNG.",
    ),
    Param::new(
        "background",
        HexColor,
        "Lays the transparent result over this colour, as a browser would lay the PNG over it.",
    ),
    Param::new(
        "white_nits",
        Number(1.0, 10000.0),
        "The cd/m² that linear 1 stands for in `pq` and `hlg`, written or read: 203 matches Blender 5 and BT.2408. \
         ACES 2.0 and `ocio` views fix their own luminance.",
    )
    .or("100"),
    Param::new("dither", Flag, "Adds noise of under one code to 8-bit output, against banding.").or("false"),
    Param::new(
        "compression",
        Choice(|| names(Compression::NAMED)),
        "`fast` or `small` for PNG, TIFF and ZIP EXR; the others are EXR's codecs.",
    )
    .or("fast"),
    Param::new("quality", Integer(1.0, 100.0), "For JPEG: 90 unless given. WebP is lossless, and takes only 100."),
    Param::new(
        "layers",
        Choice(|| vec!["keep", "drop"]),
        "Whether an EXR output keeps the other layers of an EXR input.",
    )
    .or("keep"),
];

pub fn encode(params: &Params) -> Encode {
    Encode {
        transfer: params.optional_choice("transfer", Transfer::NAMED),
        primaries: params.optional_choice("primaries", Primaries::NAMED),
        depth: params.optional_number("depth").map(|depth| depth as u8),
        alpha: params.get("alpha").map(|_| params.flag("alpha")),
        background: params.optional_hex_color("background"),
        white_nits: params.number("white_nits"),
        dither: params.flag("dither"),
        compression: params.choice("compression", Compression::NAMED),
        quality: params.optional_number("quality").map(|quality| quality as u8),
        keep_layers: params.text("layers") == "keep",
    }
}
