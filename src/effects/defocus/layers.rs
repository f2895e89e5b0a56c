//! Blurs each pixel by its own radius, with near things hiding far ones.
//!
//! Pixels are sorted into *layers* by their radius, an octave each, on either side of the focus. Each layer is spread at
//! a size at which its radius is at most 8 texels, so a wide blur costs no more than a narrow one, and the layers are
//! laid over each other. What a layer in front hides of a layer is made up for by the part that shows.

use super::aperture::Aperture;
use crate::effects::prelude::*;
use crate::effects::upsample::Tent;
use crate::graph::{Draft, Graph, Tex};
use crate::pixels::Size;

/// The radii, in pixels, at which the layer in focus ends, and the next. Each later one ends at twice the last.
const IN_FOCUS: f64 = 1.5;
const FIRST_OCTAVE: f64 = 4.0;
const MOST_TEXELS: f64 = 8.0;
/// A frame of more pixels than this has its second octave at half size too.
const LARGE_FRAME: u64 = 1_200_000;
/// A layer's pixels are looked for in bands of so many rows, so that it is spread only where it has any.
const SURVEY_ROWS: usize = 8;
const FEWEST_SURVEYED_PIXELS: u64 = 1 << 15;

#[derive(Clone, Copy)]
pub struct Blur {
    pub radii: Tex,
    pub aperture: Aperture,
    /// The largest radius in front of the focus, and behind it.
    pub widest: [f64; 2],
}

/// The pixels that have not yet gone into a layer, at some size.
#[derive(Clone, Copy)]
struct Samples {
    /// Their light, and in alpha their share of each texel.
    light: Tex,
    /// Their signed radius in the frame's pixels, times that share.
    radii: Tex,
    /// How many of the frame's pixels lie along a texel.
    scale: f64,
}

/// Its fourth channel is a number like the others.
fn of_four(draft: Draft<'_>) -> Tex {
    draft.traits(|traits| traits.opaque = false).add()
}

fn stack(entry: &str) -> Kernel {
    Kernel::new(wgsl!("effects/defocus_stack")).entry(entry)
}

fn doubled(graph: &mut Graph, small: Tex, size: Size) -> Tex {
    if graph[small].size == size {
        return small;
    }
    Tent { radius: 0.0, amount: 1.0 }.alone(graph, small, size).stage("double").add()
}

impl Blur {
    /// The colour of `picture`, or its alpha as grey.
    pub fn of(self, graph: &mut Graph, picture: Tex, is_alpha: bool) -> Tex {
        let light = match graph[picture].opaque {
            true => graph.widened(picture),
            false => {
                let part = graph.per_pixel(stack(if is_alpha { "alpha" } else { "color" }), picture);
                part.stage("part").traits(|traits| traits.opaque = true).add()
            }
        };
        let samples = Samples { light, radii: self.radii, scale: 1.0 };
        let [near, far] = [-1.0, 1.0].map(|side| self.side(graph, samples, side));
        let (middle, hidden) = (self.spread(graph, samples, [-IN_FOCUS, IN_FOCUS], "focus"), self.hidden(graph, light));
        let kernel = Kernel::new(wgsl!("effects/defocus_join")).with("in_focus", IN_FOCUS);
        let joined = graph.per_pixel(kernel, light).and(self.radii).and(near).and(middle).and(far).and(hidden);
        joined.add()
    }

    /// All the layers in front of the focus if `side` is -1, or behind it if that is 1, as one with its coverage.
    fn side(self, graph: &mut Graph, mut samples: Samples, side: f64) -> Tex {
        let (widest, is_large) = (self.widest[usize::from(side > 0.0)], graph[samples.light].size.area() > LARGE_FRAME);
        let (mut layers, mut range) = (Vec::new(), [IN_FOCUS, FIRST_OCTAVE]);
        while layers.is_empty() || range[0] < widest {
            if range[1] > MOST_TEXELS * samples.scale || is_large && layers.len() == 1 {
                samples = halved(graph, samples, side * range[0]);
            }
            let name = format!("{}{}", if side < 0.0 { "near" } else { "far" }, range[1]);
            let top = range[1].min(widest * 1.01).max(range[0]);
            layers.push(self.spread(
                graph,
                samples,
                if side < 0.0 { [-top, -range[0]] } else { [range[0], top] },
                &name,
            ));
            range = [range[1], 2.0 * range[1]];
        }
        let lay = |wider: Tex, layer: Tex| {
            let wider = doubled(graph, wider, graph[layer].size);
            let [front, back] = if side < 0.0 { [wider, layer] } else { [layer, wider] };
            graph.per_pixel(stack("over"), front).and(back).stage("stack").add()
        };
        layers.into_iter().rev().reduce(lay).expect("there is a layer")
    }

    /// The layer of the samples whose signed radii lie in a range, with its coverage.
    fn spread(self, graph: &mut Graph, samples: Samples, range: [f64; 2], name: &str) -> Tex {
        let widest = range[0].abs().max(range[1].abs()) / samples.scale;
        let [across, down] = self.aperture.reach(widest);
        let pixels = (-down..=down).flat_map(|y| (-across..=across).map(move |x| [x, y]));
        let distances: Vec<f64> = pixels.map(|pixel| self.aperture.distance(pixel)).collect();
        let kernel = |source: &'static str| Kernel::new(source).array("DISTANCES", &distances).with("widest", widest);
        let sort = kernel(wgsl!("effects/defocus_sort"))
            .with("range", range)
            .with("scale", samples.scale)
            .with("count", distances.len() as i32)
            .with("pixel_aspect", self.aperture.pixel_aspect);
        let mut sorted = |entry: &str, change: fn(&mut crate::graph::Traits)| {
            let draft = graph.per_pixel(sort.clone().entry(entry), samples.light).and(samples.radii);
            draft.stage(format_args!("{name}.{entry}")).traits(change).add()
        };
        let light = sorted("light", |traits| traits.opaque = false);
        let shares = sorted("shares", |traits| (traits.opaque, traits.components) = (true, 2));
        let size = graph[light].size;
        let is_surveyed = size.area() >= FEWEST_SURVEYED_PIXELS && range[0] * range[1] > 0.0;
        let survey = if is_surveyed { survey(graph, shares, [across, down], name) } else { shares };
        let gather =
            kernel(wgsl!("effects/defocus_gather")).with("reach", [across, down]).with("is_surveyed", is_surveyed);
        let gather = graph.filter(gather.with("survey_rows", SURVEY_ROWS as i32), light, down as usize);
        of_four(gather.around("fetch_shares", shares, down as usize).around("fetch_survey", survey, 1).stage(name))
    }

    /// A guess at what lies behind things in front of the focus, from the sharper or farther pixels that are nearest:
    /// light times a weight, and that weight in alpha.
    fn hidden(self, graph: &mut Graph, light: Tex) -> Tex {
        let size = graph[light].size;
        let weighted = graph.per_pixel(stack("weigh"), light).and(self.radii).stage("hidden");
        let mut levels = vec![of_four(weighted.traits(|traits| traits.needs_float_range = true))];
        for _ in 0..(self.widest[0].log2().ceil() as usize).max(1) {
            let last = levels[levels.len() - 1];
            levels.push(crate::effects::downsample::halve(graph, last, false).stage("hidden").add());
        }
        let push = |wider: Tex, level: Tex| {
            let wider = doubled(graph, wider, graph[level].size);
            graph.per_pixel(stack("push"), level).and(wider).stage("hidden").add()
        };
        let filled = levels[1..].iter().copied().rev().reduce(push).expect("there is a level");
        doubled(graph, filled, size)
    }
}

/// The samples whose signed radii lie beyond `bound`, at half the size.
fn halved(graph: &mut Graph, Samples { light, radii, scale }: Samples, bound: f64) -> Samples {
    let size = graph[light].size.halved();
    let [light, radii] = ["light", "radii"].map(|entry| {
        let kernel = Kernel::new(wgsl!("effects/defocus_halve")).entry(entry).with("bound", bound);
        let draft = graph.filter(kernel, light, 2).around("fetch_radii", radii, 2).size(size).stage("halve");
        if entry == "light" { of_four(draft) } else { draft.one_channel().add() }
    });
    Samples { light, radii, scale: 2.0 * scale }
}

/// For each column of each band of rows, whether any pixel of the layer is within reach.
fn survey(graph: &mut Graph, shares: Tex, [across, down]: [i32; 2], name: &str) -> Tex {
    let Size { width, height } = graph[shares].size;
    let kernel = |step: [i32; 2], stride: usize, range: [i32; 2]| {
        Kernel::new(wgsl!("effects/defocus_survey"))
            .with("step", step)
            .with("stride", stride as i32)
            .with("range", range)
    };
    let columns = kernel([0, 1], SURVEY_ROWS, [-down, SURVEY_ROWS as i32 - 1 + down]);
    let columns =
        graph.filter(columns, shares, down as usize + SURVEY_ROWS).size(Size::new(width, height.div_ceil(SURVEY_ROWS)));
    let columns = columns.one_channel().stage(format_args!("{name}.survey")).add();
    graph
        .filter(kernel([1, 0], 1, [-across, across]), columns, 0)
        .one_channel()
        .stage(format_args!("{name}.survey"))
        .add()
}
