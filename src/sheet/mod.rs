//! A contact sheet: one labelled tile for each value of one or two parameters.

mod page;

use std::path::Path;
use std::str::FromStr;

use crate::chain::{Chain, InvalidChain, Override};
use crate::color::Primaries;
use crate::files::{refuse_harm, remove_abandoned};
use crate::image::{Encode, FileFormat};
use crate::pixels::{Pool, Size};
use crate::processor::{Device, Options, Processor};
use crate::source::Frame;
use crate::{Error, Result};

const MAX_TILES: usize = 256;

/// A parameter and the values to try, written `PASS.KEY=A,B,C`. A list value goes in brackets.
#[derive(Clone, Debug)]
pub struct Variation(Vec<Override>);

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Override { key, value, .. } = text.parse()?;
        let (mut depth, mut is_quoted) = (0, false);
        let separates = |c: char| {
            is_quoted ^= c == '"';
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0 && !is_quoted
        };
        Ok(Self(
            value
                .split(separates)
                .map(|value| Override { key: key.clone(), value: value.trim().into(), origin: "--vary" })
                .collect(),
        ))
    }
}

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

/// A chain for each tile, and how the tiles lie.
#[derive(Debug)]
pub struct Sheet {
    /// Each with the lines of its label.
    tiles: Vec<(Chain, Vec<String>)>,
    columns: usize,
}

impl Sheet {
    /// `load` gives the chain with a tile's overrides. With two variations, the first runs across and the second down.
    pub fn new(
        variations: &[Variation],
        load: impl Fn(&[Override]) -> Result<Chain, InvalidChain>,
    ) -> Result<Result<Self, InvalidChain>> {
        let count = variations.iter().fold(1usize, |count, variation| count.saturating_mul(variation.0.len()));
        if !(1..=2).contains(&variations.len()) || count > MAX_TILES {
            return Err(Error::new(format!("a sheet shows one or two parameters, in at most {MAX_TILES} tiles"))
                .hint("vary fewer"));
        }
        let across = &variations[0].0;
        let tile = |index: usize| {
            let down = variations.get(1).map(|down| &down.0[index / across.len()]);
            let overrides: Vec<Override> = [&across[index % across.len()]].into_iter().chain(down).cloned().collect();
            let label = overrides
                .iter()
                .map(|each| format!("{} = {}", each.key.rsplit('.').next().unwrap_or_default(), each.value))
                .collect();
            Ok((load(&overrides)?, label))
        };
        let columns = if variations.len() == 2 || count <= 4 { across.len() } else { (count - 1).isqrt() + 1 };
        Ok((0..count).map(tile).collect::<Result<_, _>>().map(|tiles| Self { tiles, columns }))
    }

    /// Decodes the input once, runs each chain on it at full size, and writes the tiles.
    pub fn write(self, input: &Path, output: &Path, tile: Tile, device: &Device, options: &Options) -> Result<()> {
        let format = FileFormat::for_output(output)?;
        let frame = crate::pattern::frame_in_name(input);
        let spare = |chain: &Chain| {
            refuse_harm(
                chain.files().into_iter().chain(chain.input_paths(frame)).chain([input.into()]),
                [(output, None)],
            )
        };
        self.tiles.iter().try_for_each(|(chain, _)| spare(chain))?;
        remove_abandoned([output]);
        let mut conversion = Chain::conversion(&[]).map_err(Error::new)?;
        conversion.encode = self.tiles[0].0.encode;

        let mut frames: Vec<(String, Frame)> = Vec::new();
        let (mut tiles, pool) = (Vec::new(), Pool::default());
        let processor_of = |chain| Processor::new(chain, device.clone(), options.clone()).with_pool(&pool);
        for (chain, label) in self.tiles {
            // Only a variation of `[inputs]` itself calls for reading again.
            let inputs = format!("{:?}", chain.inputs);
            if frames.last().is_none_or(|(known, _)| *known != inputs) {
                frames = vec![(inputs, Frame::open(&chain, input, None, &options.read, &pool)?.decoded(&pool)?)];
            }
            let framing = Chain::parse(&tile.passes(frames[0].1.display_size()), &[]).map_err(Error::new)?;
            let mut chain = chain.followed_by(framing);
            chain.encode =
                Encode { depth: Some(32), primaries: Some(Primaries::REC709), alpha: Some(false), ..chain.encode };
            let processor = processor_of(chain);
            tiles.push((processor.run(&frames[0].1, FileFormat::Exr)?.image, label));
            // Planning may have opened more files.
            spare(&processor.chain)?;
        }
        let zoom = if let Tile::Pixels { zoom, .. } = tile { zoom.max(1) } else { 1 };
        let page = page::lay_out(&tiles, self.columns, zoom, options.read.max_pixels)?;
        processor_of(conversion).run(&page.into(), format)?.save(output)
    }
}
