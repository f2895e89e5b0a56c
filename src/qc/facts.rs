//! What is kept of a frame once it has been decoded.

use std::collections::BTreeSet;

use xxhash_rust::xxh3::xxh3_128;

use crate::chain::Chain;
use crate::effects::Recipe;
use crate::graph::{Bin, Reduction};
use crate::image::{Content, Header, Image};
use crate::pixels::Size;
use crate::processor::Processor;
use crate::shader::{Kernel, wgsl};
use crate::{Result, text};

/// Up to 16 rows are averaged into one while so many are left, since tallying costs more than reading.
const FEWEST_ROWS: usize = 64;
/// So many steps of a tally make a fourth root of 1.
const STEPS: f64 = 65536.0;
/// Less light than this is black. It is a thirtieth of an 8-bit sRGB code.
const FAINTEST: f64 = 1e-5;

/// What the frames of a shot have in common.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    /// Each with its name.
    pub traits: [(&'static str, String); 6],
    pub layers: BTreeSet<String>,
}

pub struct Facts {
    pub form: Form,
    /// The typical light of the beauty's red, green and blue.
    pub levels: [f64; 3],
    /// Whether the beauty has neither light nor a matte.
    pub is_black: bool,
    /// The other layers that hold nothing.
    pub black_layers: Vec<String>,
    /// A hash of the beauty's pixels.
    pub digest: u128,
    /// A message for each layer that has any.
    pub bad_pixels: Vec<String>,
}

pub fn chain() -> Chain {
    let recipe = Recipe::new(|graph, inputs| {
        let light = graph.linear(inputs[0]);
        let Size { width, height } = graph[light].size;
        let rows = height.div_ceil((height / FEWEST_ROWS).clamp(1, 16));
        let small = graph.stretched(light, Size::new(width, rows));
        let kernel = Kernel::new(wgsl!("measure/brightness")).with("steps", STEPS);
        graph.reduce(kernel, small, Reduction::figure("brightness", 4));
        small
    });
    Chain::of_recipe("brightness", &[], recipe)
}

impl Facts {
    /// `processor` runs [`chain`], and the first of the `layers` is the beauty.
    pub fn of(processor: &Processor, layers: &[Image]) -> Result<Self> {
        let beauty @ Image { header, pixels, .. } = &layers[0];
        let (figures, _) = processor.measure(&beauty.clone().into(), false)?;
        let (bins, light) = (&figures["brightness"], |root: f64| (root / STEPS).powi(4));
        // Counted among the roots, an object's share of a black frame would weigh four times over.
        let lit = 1.0 - bins[3].count as f64 / bins.iter().map(|bin| bin.count).sum::<u64>() as f64;
        let [least_alpha, greatest_alpha] = header.survey.alpha.alpha;
        let is_dark = |bin: &Bin| bin.count == 0 || light(bin.greatest.into()) < FAINTEST;
        let is_empty =
            |layer: &&Image| layer.header.survey.peak == 0.0 && layer.pixels.bytes().iter().all(|&byte| byte == 0);
        let names = |layer: &Image| layer.header.layer.clone();
        let traits = [
            ("size", header.display_window.size.to_string()),
            ("pixel aspect", header.pixel_aspect.to_string()),
            ("colour tag", header.tag.to_string()),
            ("colour space", header.space_name()),
            ("sample type", pixels.layout().sample.name().into()),
            (
                "number of channels",
                (header.components + usize::from(header.declares_alpha && header.layer.is_some())).to_string(),
            ),
        ];
        Ok(Self {
            form: Form { traits, layers: layers.iter().filter_map(names).collect() },
            levels: [0, 1, 2].map(|channel| lit * light(bins[channel].sum as f64 / bins[channel].count.max(1) as f64)),
            is_black: bins.iter().all(is_dark) && least_alpha == greatest_alpha,
            black_layers: layers[1..].iter().filter(is_empty).filter_map(names).collect(),
            digest: xxh3_128(pixels.bytes()) ^ xxh3_128(header.data_window.to_string().as_bytes()),
            bad_pixels: layers.iter().filter_map(|layer| bad_pixels(&layer.header, layers.len() > 1)).collect(),
        })
    }

    pub fn brightness(&self) -> f64 {
        self.levels.iter().sum::<f64>() / 3.0
    }
}

fn bad_pixels(Header { survey, content, layer, .. }: &Header, is_one_of_many: bool) -> Option<String> {
    let place = layer.as_ref().filter(|_| is_one_of_many).map_or(String::new(), |layer| format!(" in `{layer}`"));
    // The sky may be infinitely far away.
    let count = if *content == Content::Geometry { survey.meaningless } else { survey.repaired };
    let first = survey.repaired_at.first().filter(|_| count == survey.repaired);
    let first = first.map_or(String::new(), |[x, y]| format!(", the first at ({x}, {y})"));
    (count > 0).then(|| format!("{} of NaN or infinity{place}{first}", text::count(count as usize, "pixel")))
}
