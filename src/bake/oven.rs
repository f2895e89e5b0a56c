//! Runs lists of colours through a chain.

use crate::Result;
use crate::chain::{Chain, Pass, Sink};
use crate::color::{ColorSpace, Transfer};
use crate::effects::Recipe;
use crate::image::{Content, Encode, FileFormat, Image};
use crate::pixels::Size;
use crate::processor::{Device, DeviceKind, Metering, Options, Processor};
use crate::shader::{Kernel, wgsl};
use crate::source::Frame;

pub type Color = [f32; 3];

/// Roughly how much flatter a signal is than its light.
pub const GAMMA: f32 = 2.2;
/// How many colours lie in a row of the picture that carries them.
const WIDTH: usize = 256;

pub struct Oven {
    pub processor: Processor,
    /// That of the colours which go in.
    pub space: ColorSpace,
}

impl Oven {
    /// Declared formats are dropped, since a table should not hold their rounding.
    pub fn new(mut chain: Chain, space: ColorSpace) -> Self {
        chain.passes.iter_mut().for_each(|pass| pass.format = None);
        Self { processor: Processor::new(chain, Device::start(DeviceKind::Cpu, None), Options::default()), space }
    }

    pub fn chain(&self) -> &Chain {
        &self.processor.chain
    }

    /// Adds a last pass that gives the output's signal as plain numbers.
    pub fn end_in_the_signal(&mut self) {
        let recipe = Recipe::new(|graph, inputs| {
            let ColorSpace { primaries, transfer } = graph.signal();
            let [signal, light] = [transfer, Transfer::Linear]
                .map(|transfer| graph.convert(inputs[0], ColorSpace::new(primaries, transfer)));
            let extends = transfer != Transfer::Linear && !transfer.is_hdr() && graph[signal].color.space.is_some();
            let draft =
                graph.per_pixel(Kernel::new(wgsl!("common/unclipped")).with("carries_on", extends), signal).and(light);
            draft.traits(|traits| (traits.color.space, traits.content) = (None, Content::Data)).add()
        });
        self.processor.edit(|chain| chain.push(Pass::last("signal", recipe)));
    }

    /// What the chain's output makes of each colour.
    pub fn run(&self, colors: &[Color]) -> Result<Vec<Color>> {
        Ok(self.run_to(&self.chain().output, colors, WIDTH, 0)?.expect("no pass that changes the size is left"))
    }

    /// What a texture holds of each colour, when they lie in rows of `width` in the frame of this number. `None` if it
    /// has another size than that picture.
    pub fn run_to(&self, texture: &str, colors: &[Color], width: usize, number: i64) -> Result<Option<Vec<Color>>> {
        let size = Size::new(width, colors.len().div_ceil(width));
        let pixels: Vec<_> =
            colors.iter().cycle().take(size.area() as usize).map(|&[r, g, b]| [r, g, b, 1.0]).collect();
        let frame = Frame { number, ..Image::from_rgba(size, &pixels, self.space)?.into() };
        // A float TIFF, unlike an EXR, leaves the signal's primaries to `[encode]`.
        let encode = Encode { depth: Some(32), background: None, quality: None, ..self.chain().encode };
        let sink = Sink {
            texture: texture.into(),
            file: Some(FileFormat::Tiff),
            encode,
            gain_map: None,
            needs_alpha: false,
            layer: 0,
            is_dump: false,
        };
        let image = self.processor.render(&frame, &[sink], &Metering::default())?.rendered.swap_remove(0).image;
        Ok((image.size() == size)
            .then(|| image.to_rgba().into_iter().take(colors.len()).map(|[r, g, b, _]| [r, g, b]).collect()))
    }
}

/// Colours that are the same on every run. The brightest channel of light lies within `stops` of middle grey, and that of
/// a signal anywhere. The others lie up to `spread` stops of light below it.
pub fn random_colors(space: ColorSpace, count: usize, stops: f32, spread: f32) -> Vec<Color> {
    let color = |index: usize| {
        let bits = xxhash_rust::xxh3::xxh3_64(&(index as u64).to_le_bytes());
        let [level, shares @ ..] = [0, 16, 32, 48].map(|shift| f32::from((bits >> shift) as u16) / 65535.0);
        let (brightest, spread) = match space.transfer {
            Transfer::Linear => (0.18 * ((2.0 * level - 1.0) * stops).exp2(), spread),
            _ => (level, spread / GAMMA),
        };
        let least = shares.into_iter().fold(1.0, f32::min);
        shares.map(|share| brightest * ((least - share) * spread).exp2())
    };
    (0..count).map(color).collect()
}
