use super::prelude::*;
use crate::graph::{Draft, Graph, Tex};
use crate::pixels::Size;
use crate::shader::FETCH;

params! {
    struct Settings {
        /// The distance between taps, in texels of the first input.
        radius: f64 = Number(0.0, 8.0).or("1"),
        /// Multiplies the enlarged input.
        amount: f64 = Number(0.0, 1e6).or("1"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "upsample",
    summary: "Bloom's 9-tap tent filter. It doubles the size of its first input, and adds the result to its second \
     if it has one.",
    inputs: 1..=2,
    params: Settings::PARAMS,
    role: |_| Role::Filter,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let tent = Tent { radius: settings.radius, amount: settings.amount };
    Ok(Recipe::sized(move |graph, inputs, size| {
        let size = size.or(inputs.get(1).map(|&base| graph[base].size)).unwrap_or_else(|| doubled(graph, inputs[0]));
        let small = graph.resampled(inputs[0], size.halved());
        let Some(&base) = inputs.get(1) else {
            let small = graph.linear(small);
            return Ok(tent.alone(graph, small, size).add());
        };
        let base = graph.resampled(base, size);
        let base = graph.linear(base);
        let small = graph.matching(small, base);
        Ok(tent.onto(graph, small, base, 1.0).add())
    }))
}

/// The level above in the source's pyramid, whose sizes were rounded up, or else exactly twice the size.
fn doubled(graph: &Graph, tex: Tex) -> Size {
    let size = graph[tex].size;
    let mut levels = std::iter::successors(Some(graph.source_size()), |level| Some(level.halved())).take(32);
    levels.find(|level| level.halved() == size).unwrap_or(size.sides().map(|side| 2 * side).into())
}

#[derive(Clone, Copy)]
pub struct Tent {
    /// At 0 it is plain bilinear.
    pub radius: f64,
    pub amount: f64,
}

impl Tent {
    fn kernel(self, entry: &str) -> Kernel {
        let kernel = Kernel::new(wgsl!("effects/upsample")).entry(entry);
        kernel.with("radius", self.radius).with("reach", self.radius.ceil() as i32).with("amount", self.amount)
    }

    fn reach(self) -> usize {
        self.radius.ceil() as usize + 1
    }

    /// The four taps of plain bilinear are too few to be worth a tile.
    fn tiled(self, draft: Draft<'_>) -> Draft<'_> {
        if self.radius > 0.0 { draft.square(1) } else { draft }
    }

    pub fn alone(self, graph: &mut Graph, small: Tex, size: Size) -> Draft<'_> {
        let draft = graph.filter(self.kernel("alone").with("keep", 0.0), small, self.reach()).channelwise().size(size);
        self.tiled(draft.traits(|traits| traits.is_pyramid_level = true))
    }

    /// Adds the enlarged `small` to `keep` times `base`, whose alpha stays.
    pub fn onto(self, graph: &mut Graph, small: Tex, base: Tex, keep: f64) -> Draft<'_> {
        if self.amount != 0.0 && !graph[base].opaque {
            graph.note_glow();
        }
        self.tiled(graph.per_pixel(self.kernel("onto").with("keep", keep), base).around(FETCH, small, self.reach()))
    }
}
