//! A contact sheet: one labelled tile for each value of one or two parameters.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use font8x8::UnicodeFonts;

use crate::chain::{Chain, InvalidChain, Override};
use crate::color::{ColorSpace, Primaries};
use crate::image::{FileFormat, Image, Size};
use crate::processor::{Device, Frame, Options, Processor};
use crate::{Error, Result};

const MAX_TILES: usize = 256;
/// The font's side, and the space around tiles and labels, in the font's own pixels.
const GLYPH: usize = 8;
const MARGIN: usize = 3;
const BACKGROUND: f32 = 0.012;
const INK: f32 = 0.8;

/// A parameter and the values to try, written `PASS.KEY=A,B,C`. A list value goes in brackets.
#[derive(Clone, Debug)]
pub struct Variation(Vec<Override>);

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Override { key, value } = text.parse()?;
        let (mut depth, mut is_quoted) = (0, false);
        let separates = |c: char| {
            is_quoted ^= c == '"';
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0 && !is_quoted
        };
        Ok(Self(
            value.split(separates).map(|value| Override { key: key.clone(), value: value.trim().into() }).collect(),
        ))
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

    /// Decodes the input once, runs each chain on it at full size, and writes the tiles at most `tile_side` large.
    pub fn write(
        self,
        input: &Path,
        output: &Path,
        tile_side: usize,
        device: &Device,
        options: &Options,
    ) -> Result<()> {
        let format = FileFormat::for_path(output)?;
        let frame = crate::pattern::frame_in_name(input);
        let named =
            self.tiles.iter().flat_map(|(chain, _)| chain.files().iter().cloned().chain(chain.input_paths(frame)));
        crate::batch::refuse_harm(named.chain([PathBuf::from(input)]), [(output, None)].into_iter())?;
        let mut conversion = Chain::conversion(&[]).map_err(Error::new)?;
        conversion.encode = self.tiles[0].0.encode;

        let mut frames: Vec<(String, Frame)> = Vec::new();
        let mut tiles = Vec::new();
        for (chain, label) in self.tiles {
            // Only a variation of `[inputs]` itself calls for reading again.
            let inputs = format!("{:?}", chain.inputs);
            if frames.last().is_none_or(|(known, _)| *known != inputs) {
                let frame = crate::processor::FrameFiles::open(&chain, crate::ImageFile::open(input)?, None)?
                    .read(&chain, &options.read)?;
                frames = vec![(inputs, frame)];
            }
            let shown = frames[0].1.images[0].header.display_window.size;
            let side = tile_side.min(shown.width.max(shown.height));
            let resize =
                Chain::parse(&format!("[[pass]]\neffect = 'resize'\nfit = [{side}, {side}]\ndesqueeze = true"), &[])
                    .map_err(Error::new)?;
            let mut chain = chain.followed_by(resize);
            (chain.encode.depth, chain.encode.primaries) = (Some(32), Some(Primaries::REC709));
            tiles.push((
                Processor::new(chain, device.clone(), options.clone()).run(&frames[0].1, FileFormat::Tiff)?.image,
                label,
            ));
        }
        let page = lay_out(&tiles, self.columns, options.read.max_pixels)?;
        Processor::new(conversion, device.clone(), options.clone()).run(&page.into(), format)?.save(output)
    }
}

/// A page of linear, opaque pixels.
struct Page {
    size: Size,
    pixels: Vec<[f32; 4]>,
}

fn lay_out(tiles: &[(Image, Vec<String>)], columns: usize, max_pixels: u64) -> Result<Image> {
    let largest = |measure: fn(&(Image, Vec<String>)) -> usize| tiles.iter().map(measure).max().unwrap_or(0);
    let (width, height) = (largest(|tile| tile.0.size().width), largest(|tile| tile.0.size().height));
    let characters = largest(|tile| tile.1.iter().map(|line| line.chars().count()).max().unwrap_or(0)).min(48);
    let zoom = (width / (GLYPH * characters.max(28))).clamp(1, 4);
    let (margin, line_height) = (MARGIN * zoom, (GLYPH + MARGIN) * zoom);
    let cell = Size::new(
        width.max(characters * GLYPH) + margin,
        height + margin + line_height * largest(|tile| tile.1.len()) + margin,
    );
    let size = Size::new(columns * cell.width + margin, tiles.len().div_ceil(columns) * cell.height + margin)
        .within(max_pixels)?;

    let mut page = Page { size, pixels: vec![[BACKGROUND, BACKGROUND, BACKGROUND, 1.0]; size.area() as usize] };
    for (index, (image, label)) in tiles.iter().enumerate() {
        let [left, top] = [margin + index % columns * cell.width, margin + index / columns * cell.height];
        for (y, row) in image.to_rgba().chunks_exact(image.size().width).enumerate() {
            let under = &mut page.pixels[(top + y) * size.width + left..];
            under.iter_mut().zip(row).for_each(|(under, &[red, green, blue, _])| *under = [red, green, blue, 1.0]);
        }
        for (line, text) in label.iter().enumerate() {
            page.print(text.chars().take(characters), [left, top + height + margin + line * line_height], zoom);
        }
    }
    Image::from_rgba(page.size, &page.pixels, ColorSpace::LINEAR_REC709)
}

impl Page {
    fn print(&mut self, text: impl Iterator<Item = char>, [left, top]: [usize; 2], zoom: usize) {
        for (place, character) in text.enumerate() {
            let glyph = |c| font8x8::BASIC_FONTS.get(c).or(font8x8::LATIN_FONTS.get(c)).or(font8x8::GREEK_FONTS.get(c));
            let rows = glyph(character).filter(|_| !character.is_control()).or(glyph('?')).unwrap_or_default();
            for (x, y) in (0..GLYPH * zoom)
                .flat_map(|y| (0..GLYPH * zoom).map(move |x| (x, y)))
                .filter(|(x, y)| rows[y / zoom] >> (x / zoom) & 1 == 1)
            {
                self.pixels[(top + y) * self.size.width + left + place * GLYPH * zoom + x] = [INK, INK, INK, 1.0];
            }
        }
    }
}
