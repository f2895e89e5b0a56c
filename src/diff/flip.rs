//! FLIP: how visible the difference between two pictures is, when one is flipped for the other (Andersson and others
//! 2020). For the light of a scene it is the worst over a range of exposures (Andersson and others 2021).

use std::sync::Arc;

use crate::Result;
use crate::chain::Chain;
use crate::color::ColorSpace;
use crate::effects::Recipe;
use crate::graph::{Bin, Draft, Graph, Reduction, Tex};
use crate::image::Image;
use crate::named::choices;
use crate::pixels::{Layout, Pixels, Sample, Size};
use crate::processor::Processor;
use crate::shader::{ANYWHERE, Kernel, wgsl};
use crate::source::Frame;

choices! {
    /// What is compared.
    pub enum Subject {
        Scene = "scene",
        Display = "display",
        Alpha = "alpha",
    }
}

/// How many pixels the widest filter reaches.
const REACH: usize = 10;
/// So many steps of a tally make an error of 1.
const STEPS: f64 = (1 << 24) as f64;

/// The tone curve takes this light to 0.85. The exposures run from putting the brightest pixel there to the median.
const NEAR_WHITE: f64 = 2.118_870;
/// A picture that is more than half black counts as having this median.
const DARKEST: f64 = f32::EPSILON as f64;
const USUAL_EXPOSURES: usize = 10;
const BINS: usize = 2048;
const BINS_PER_STOP: f64 = 40.0;

pub struct Flip {
    luminances: Processor,
    /// For each [`Subject`].
    errors: [Processor; 3],
}

/// The error of each pixel, from 0 to 1.
pub struct ErrorMap {
    pub mean: f64,
    pub image: Image,
}

impl Flip {
    /// For so many pairs.
    pub fn new(processor: impl Fn(Chain) -> Processor, pairs: usize) -> Self {
        let errors = |subject| {
            let recipe = Recipe::sized(move |graph, inputs, _| Ok(errors(graph, inputs, subject)));
            let processor = processor(Chain::of_recipe("flip", &["test", "gain", "worst"], recipe));
            processor.expect_frames(pairs * if subject == Subject::Scene { USUAL_EXPOSURES } else { 1 });
            processor
        };
        Self {
            luminances: processor(Chain::of_recipe("luminances", &[], Recipe::new(luminances))),
            errors: [Subject::Scene, Subject::Display, Subject::Alpha].map(errors),
        }
    }

    /// The pictures must lie over the same window.
    pub fn between(&self, reference: &Image, test: &Image, subject: Subject) -> Result<ErrorMap> {
        let pair = Frame::from(reference.clone()).with_input("test", test.clone());
        let exposures = match subject {
            Subject::Scene => exposures(&self.luminances.measure(&pair, false)?.0["luminances"]),
            _ => vec![0.0],
        };
        let mut worst = ErrorMap::zero(reference)?;
        for ev in exposures {
            let gain = Image::from_data(Size::new(1, 1), &[[ev.exp2() as f32]])?;
            let frame = pair.clone().with_input("gain", gain).with_input("worst", worst.image);
            let (figures, pixels) = self.errors[subject as usize].measure(&frame, true)?;
            let Bin { sum, count, .. } = figures["flip"][0];
            let image = Image::of_values(pixels.expect("they were asked for"));
            worst = ErrorMap { mean: sum as f64 / STEPS / count as f64, image };
        }
        Ok(worst)
    }
}

impl ErrorMap {
    pub fn zero(like: &Image) -> Result<Self> {
        let layout = Layout { size: like.size(), channels: 1, sample: Sample::F32 };
        let zeros = Pixels::from_rows(like.pixels.pool(), layout, |_, row| row.fill(0))?;
        Ok(Self { mean: 0.0, image: Image::of_values(Arc::new(zeros)) })
    }
}

fn luminances(graph: &mut Graph, inputs: &[Tex]) -> Tex {
    let light = graph.convert(inputs[0], ColorSpace::LINEAR_REC709);
    let kernel = Kernel::new(wgsl!("measure/luminances"))
        .with("darkest", DARKEST)
        .with("bins", BINS as i32)
        .with("bins_per_stop", BINS_PER_STOP);
    graph.reduce(kernel, light, Reduction::figure("luminances", BINS));
    inputs[0]
}

/// In stops, about one apart.
fn exposures(luminances: &[Bin]) -> Vec<f64> {
    let mut rank = luminances.iter().map(|bin| bin.count).sum::<u64>() / 2;
    let holds_median = |bin: &&Bin| rank.checked_sub(bin.count).inspect(|&left| rank = left).is_none();
    let Bin { least, greatest, count, .. } = *luminances.iter().find(holds_median).expect("a picture has pixels");
    let median = f64::from(least) + f64::from(greatest - least) * rank as f64 / (count - 1).max(1) as f64;
    let brightest = luminances.iter().map(|bin| f64::from(bin.greatest)).fold(median, f64::max);
    let [first, last] = [brightest, median].map(|luminance| (NEAR_WHITE / luminance).log2());
    let steps = (last - first).ceil().max(2.0) - 1.0;
    (0..=steps as u32).map(|step| first + (last - first) * f64::from(step) / steps).collect()
}

fn errors(graph: &mut Graph, inputs: &[Tex], subject: Subject) -> Tex {
    let &[reference, test, gain, worst] = inputs else { unreachable!("the chain has these inputs") };
    let kernel = |source| Kernel::new(source).include(wgsl!("measure/flip_color"));
    let [first, second] = [reference, test].map(|picture| {
        let light = graph.convert(picture, ColorSpace::LINEAR_REC709);
        let shown = graph.per_pixel(kernel(wgsl!("measure/flip_shown")).choice("subject", subject), light);
        let shown = shown.around("fetch_gain", gain, ANYWHERE).costly().floats(3).add();
        let mut stage = |entry: &str, input: Tex, reach: usize, channels: usize| {
            let kernel = kernel(wgsl!("measure/flip")).entry(entry).with("reach", REACH as i32);
            graph.filter(kernel, input, reach).stage(entry).floats(channels).add()
        };
        let [color, features] = [stage("color_across", shown, 0, 4), stage("features_across", shown, 0, 3)];
        [stage("color_down", color, REACH, 3), stage("features_down", features, REACH, 2)]
    });
    let draft = graph.per_pixel(kernel(wgsl!("measure/flip_error")).with("steps", STEPS), worst);
    [first, second].into_iter().flatten().fold(draft, Draft::and).feeding(Reduction::figure("flip", 1)).floats(1).add()
}
