use super::prelude::*;
use super::upsample::Tent;
use super::{downsample, threshold};
use crate::pixels::Size;

choices! {
    enum Mode {
        Add = "add",
        Conserve = "conserve",
    }
}

params! {
    struct Settings {
        /// `add` adds the glow of the light above the threshold. `conserve` spreads a share of all light, as a lens
        /// does, and has no threshold.
        mode: Mode = Kind::choice::<Mode>().or("add"),
        /// The glow's strength; with `conserve`, the share of the light that is spread, up to 1.
        intensity: f64 = Number(0.0, 100.0).or("0.03"),
        threshold: f64 = threshold::THRESHOLD,
        knee: Option<f64> = threshold::KNEE,
        /// How far the glow reaches, as a share of the frame's height.
        radius: f64 = Number(0.001, 4.0).or("0.3"),
        /// Fixes the pyramid's depth instead, which ties the look to the resolution.
        levels: Option<i32> = Integer(1.0, 16.0).optional(),
        /// The share of the glow that each level passes on to the next wider one.
        scatter: f64 = Number(0.0, 1.0).or("0.7"),
        karis: bool = downsample::KARIS,
        clamp: f64 = threshold::CLAMP,
    }
}

pub const EFFECT: Effect = Effect {
    name: "bloom",
    summary: "Makes bright light glow, with the same look at any resolution. It belongs before the tone map. \
     Its `resolution` and `format` are those of its pyramid, and the frame keeps its size.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Bloom,
    prepare,
};

/// At this frame height the glow starts at the first level. Taller frames start deeper, at the same share of the frame.
const REFERENCE_HEIGHT: f64 = 540.0;
/// How far a level's glow visibly reaches, in its own texels.
const REACH_IN_TEXELS: f64 = 2.5;

#[derive(Clone, Copy)]
struct Spread {
    radius: f64,
    levels: Option<f64>,
    scatter: f64,
}

impl Spread {
    /// For each level from the first, the share of the glow that comes from it and all below it.
    fn shares(self, frame_height: f64) -> Vec<f64> {
        let (first, last) = match self.levels {
            Some(levels) => (1.0, levels),
            None => {
                (1.0 + (frame_height / REFERENCE_HEIGHT).log2(), (self.radius * frame_height / REACH_IN_TEXELS).log2())
            }
        };
        // The last level fades in, so that the glow grows smoothly with the frame.
        let share = |level: f64| self.scatter.powf((level - first).max(0.0)) * (last + 1.0 - level).clamp(0.0, 1.0);
        [1.0].into_iter().chain((2..).map(f64::from).map(share).take_while(|&share| share > 0.0)).collect()
    }
}

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let (conserves, intensity, karis) = (settings.mode == Mode::Conserve, settings.intensity, settings.karis);
    if conserves && intensity > 1.0 {
        let error = crate::Error::new("`conserve` cannot spread more than all of the light")
            .hint("give an intensity up to 1, or use mode = \"add\"");
        return Err(params.error("intensity", error).into());
    }
    let spread = Spread { radius: settings.radius, levels: settings.levels.map(Into::into), scatter: settings.scatter };
    let bright = threshold::kernel(if conserves { 0.0 } else { settings.threshold }, settings.knee, settings.clamp);
    Ok(Recipe::sized(move |graph, inputs, size| {
        let scene = graph.linear(inputs[0]);
        // The glow is light alone, so the pyramid carries no alpha.
        let mut level = graph
            .per_pixel(bright.clone(), scene)
            .bounded()
            .traits(|traits| traits.opaque = true)
            .stage("threshold")
            .add();
        level = graph.stretched(level, size.unwrap_or(graph[scene].size));
        let (shares, mut levels) = (spread.shares(graph[level].frame_size[1]), Vec::new());
        for depth in 1..=shares.len() {
            level = downsample::halve(graph, level, karis && depth == 1).stage(format_args!("down{depth}")).add();
            level = graph.inner(level);
            if depth == 1 && graph.wraps() {
                level = graph.stretched(level, halving_evenly(graph[level].size, shares.len() - 1));
            }
            levels.push(level);
        }
        for depth in (1..shares.len()).rev() {
            let (base, tent) = (levels[depth - 1], Tent { radius: 1.0, amount: shares[depth] / shares[depth - 1] });
            let size = graph[base].size;
            let draft = if tent.amount == 1.0 {
                tent.alone(graph, level, size)
            } else {
                tent.onto(graph, level, base, 1.0 - tent.amount)
            };
            level = draft.stage(format_args!("up{depth}")).add();
            level = graph.inner(level);
        }
        level = graph.stretched(level, graph[scene].size.halved());
        // When the first level adds nothing of its own, it is already smooth, and a quarter of the taps will do.
        let tent = Tent { radius: if shares.get(1) == Some(&1.0) { 0.0 } else { 1.0 }, amount: intensity };
        Ok(tent.onto(graph, level, scene, if conserves { 1.0 - intensity } else { 1.0 }).add())
    }))
}

/// The nearest size whose width stays whole through so many halvings, so that every level's edges still meet.
fn halving_evenly(size: Size, halvings: usize) -> Size {
    let unit = 1 << halvings.min(size.width.ilog2() as usize);
    Size::new((size.width + unit / 2) / unit * unit, size.height)
}
