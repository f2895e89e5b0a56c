//! A contact sheet: a labelled tile for each frame, each layer, and each value of one or two parameters.

mod page;
mod variation;

use std::path::{Path, PathBuf};

use crate::batch::{FrameSet, InputFile, find};
use crate::chain::{Chain, InvalidChain, Override, Sink};
use crate::color::{ColorSpace, ColorState, Primaries};
use crate::files::{refuse_harm, remove_abandoned};
use crate::image::{Encode, FileFormat, Header, Image};
use crate::pixels::{Pool, Size};
use crate::processor::{Device, Metering, Options, Processor};
use crate::source::Frame;
use crate::{Error, Result};
pub use variation::Variation;

const MAX_TILES: usize = 256;
/// A longer shot is shown by so many of its frames, spread evenly, unless the frames are named.
const USUAL_FRAMES: usize = 36;
/// What a tile of light is made as, whatever the sheet is written as.
const LINEAR: Encode = Encode {
    depth: Some(32),
    primaries: Some(Primaries::REC709),
    alpha: Some(false),
    keep_layers: false,
    ..Encode::DEFAULT
};

/// What a tile shows of its picture.
#[derive(Clone, Copy, Debug)]
pub enum Tile {
    /// All of it, made small enough that no side is longer than this.
    Within(usize),
    /// Its pixels as they are, each `zoom` times as wide and tall. `crop` is a left, a top, a width and a height.
    Pixels {
        /// With none, it is the whole picture.
        crop: Option<[u32; 4]>,
        /// At least 1.
        zoom: usize,
    },
}

impl Tile {
    /// The passes that make a tile of a picture, whose source has this size.
    fn passes(self, source: Size) -> String {
        match self {
            Self::Within(side) => {
                let side = side.min(source.width.max(source.height));
                format!("[[pass]]\neffect = 'resize'\nfit = [{side}, {side}]\ndesqueeze = true")
            }
            Self::Pixels { crop: Some(crop), .. } => {
                format!("[[pass]]\nname = '--crop'\neffect = 'crop'\nbox = {crop:?}")
            }
            Self::Pixels { crop: None, .. } => "[[pass]]\neffect = 'resize'\nscale = 1".into(),
        }
    }
}

/// The pictures that a sheet shows.
#[derive(Clone, Debug, Default)]
pub struct Subjects {
    /// Files, globs or frame patterns.
    pub inputs: Vec<PathBuf>,
    /// Only these frames. By default, up to 36 that are spread over the shot.
    pub frames: Option<FrameSet>,
}

impl Subjects {
    /// The files that get tiles, and all those of the shot.
    fn files(&self) -> Result<(Vec<InputFile>, Vec<InputFile>)> {
        let found = find(&self.inputs, self.frames.as_ref(), false)?;
        let count = found.selected.len();
        let shown = if self.frames.is_some() { count } else { count.min(USUAL_FRAMES) };
        let spread = |place: usize| found.selected[place * (count - 1) / (shown - 1).max(1)].0.clone();
        Ok(((0..shown).map(spread).collect(), found.shot))
    }
}

/// The chains that each picture is run through.
#[derive(Debug)]
pub struct Sheet {
    /// Each with the lines of its label.
    looks: Vec<(Chain, Vec<String>)>,
    /// How many of them make a row, if the variations decide that.
    across: Option<usize>,
}

fn too_many_tiles() -> Error {
    Error::new(format!("a sheet shows up to two parameters, in at most {MAX_TILES} tiles"))
        .hint("vary fewer, or name fewer frames with --frames")
}

impl Sheet {
    /// `load` gives the chain with a tile's overrides. With two variations, the first runs across and the second down.
    pub fn new(
        variations: &[Variation],
        load: impl Fn(&[Override]) -> Result<Chain, InvalidChain>,
    ) -> Result<Result<Self, InvalidChain>> {
        let count = variations.iter().fold(1usize, |count, variation| count.saturating_mul(variation.0.len()));
        if variations.len() > 2 || count > MAX_TILES {
            return Err(too_many_tiles());
        }
        let look = |mut index: usize| {
            let (mut overrides, mut label) = (Vec::new(), Vec::new());
            for Variation(values) in variations {
                let own = &values[index % values.len()];
                label.push(format!("{} = {}", own.key.rsplit('.').next().unwrap_or_default(), own.value));
                overrides.push(own.clone());
                index /= values.len();
            }
            Ok((load(&overrides)?, label))
        };
        let across = (variations.len() == 2).then(|| variations[0].0.len());
        Ok((0..count).map(look).collect::<Result<_, _>>().map(|looks| Self { looks, across }))
    }

    /// Decodes each input once, runs each chain on it at full size, and writes the tiles. If `options` read every
    /// layer, each has tiles of its own, in which data is made viewable.
    pub fn write(
        self,
        subjects: &Subjects,
        output: &Path,
        tile: Tile,
        device: &Device,
        options: &Options,
    ) -> Result<()> {
        let format = FileFormat::for_output(output)?;
        if format.is_movie() {
            return Err(Error::new("a sheet is one picture").hint("write a PNG or a JPEG").in_file(output));
        }
        let (files, shot) = subjects.files()?;
        let spare = |chain: &Chain| {
            let read =
                shot.iter().flat_map(|file| chain.input_paths(&file.path, file.frame).chain([file.path.clone()]));
            refuse_harm(read.chain(chain.files()), [(output, None)])
        };
        self.looks.iter().try_for_each(|(chain, _)| spare(chain))?;
        remove_abandoned([output]);
        let pool = Pool::default();
        let processor_of = |chain| Processor::new(chain, device.clone(), options.clone()).with_pool(&pool);
        let conversion_as = |encode| {
            let mut conversion = Chain::conversion(&[]).map_err(Error::new)?;
            conversion.encode = encode;
            Ok::<_, Error>(processor_of(conversion))
        };
        let (finishing, decoding) = (conversion_as(self.looks[0].0.encode)?, conversion_as(LINEAR)?);
        let first = Frame::open(&self.looks[0].0, &files[0].path, files[0].frame, &options.read, &pool)?;
        let (mut looks, mut tiles) = (Vec::new(), Vec::new());
        for (chain, label) in self.looks {
            let framing = Chain::parse(&tile.passes(first.display_size()), &[]).map_err(Error::new)?;
            looks.push((processor_of(chain.followed_by(framing)), label));
        }
        let mut opened = Some(first);
        for file in &files {
            let name = (files.len() > 1).then(|| file.path.file_name().unwrap_or_default().to_string_lossy().into());
            let (mut own, mut decoded) = (Vec::new(), None::<(String, Frame)>);
            for (processor, label) in &looks {
                // Only a variation of `[inputs]` itself calls for reading again.
                let inputs = format!("{:?}", processor.chain.inputs);
                let frame = match decoded.take().filter(|(known, _)| *known == inputs) {
                    Some((_, frame)) => frame,
                    None => opened
                        .take()
                        .map_or_else(|| processor.open_numbered(&file.path, file.frame), Ok)?
                        .decoded(&pool)?,
                };
                if frame.bindings.len() * looks.len() * files.len() > MAX_TILES {
                    return Err(too_many_tiles());
                }
                for (layer, image) in pictures(processor, &frame, &decoding)?.into_iter().enumerate() {
                    let lines = name.iter().chain(&frame.bindings[layer].layer).chain(label).cloned().collect();
                    own.push((layer, (image, lines)));
                }
                // Planning may have opened more files.
                spare(&processor.chain)?;
                decoded = Some((inputs, frame));
            }
            own.sort_by_key(|(layer, _)| *layer);
            tiles.extend(own.into_iter().map(|(_, tile)| tile));
        }
        let columns = match tiles.len() {
            count if looks.len() > 1 && count > looks.len() => looks.len(),
            count @ ..=4 => count,
            count => (count - 1).isqrt() + 1,
        };
        let zoom = if let Tile::Pixels { zoom, .. } = tile { zoom.max(1) } else { 1 };
        let page = page::lay_out(&tiles, self.across.unwrap_or(columns), zoom, options.read.max_pixels)?;
        finishing.run(&page.into(), format)?.save(output)
    }
}

/// Each layer of a frame as linear light. Data gets the codes that a PNG of it would have, by way of `decoding`.
fn pictures(processor: &Processor, frame: &Frame, decoding: &Processor) -> Result<Vec<Image>> {
    let own = processor.chain.sink(None, None)?;
    let sink = |layer: usize| {
        let light = Encode { transfer: own.encode.transfer, white_nits: own.encode.white_nits, ..LINEAR };
        let codes = Encode { alpha: Some(false), dither: false, ..Encode::DEFAULT };
        let (file, encode) = if frame.holds_color(layer) { (FileFormat::Exr, light) } else { (FileFormat::Png, codes) };
        Sink { file: Some(file), encode: Encode { background: own.encode.background, ..encode }, layer, ..own.clone() }
    };
    let sinks: Vec<Sink> = (0..frame.bindings.len()).map(sink).collect();
    let rendered = processor.render(frame, &sinks, &Metering::default())?.rendered.into_iter();
    let as_light = |(layer, image): (usize, Image)| {
        if frame.holds_color(layer) {
            return Ok(image);
        }
        let header = Header::new(image.size(), ColorState::premultiplied(ColorSpace::SRGB));
        Ok(decoding.run(&Image { header, ..image }.into(), FileFormat::Exr)?.image)
    };
    rendered.map(|rendered| rendered.image).enumerate().map(as_light).collect()
}
