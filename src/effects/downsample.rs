use super::prelude::*;
use crate::graph::{Draft, Graph, Tex};
use crate::pixels::Size;

pub const KARIS: Param = Flag
    .optional()
    .help("Weighs bright pixels down in the first halving. It steadies flickering highlights, and dims small lights.")
    .or("false");

params! {
    struct Settings {
        karis: bool = KARIS,
    }
}

pub const EFFECT: Effect = Effect {
    name: "downsample",
    summary: "Bloom's 13-tap filter. It halves the size, unless the pass has a `resolution`.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Filter,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let karis = settings.karis;
    Ok(Recipe::sized(move |graph, inputs, size| {
        let mut input = graph.linear(inputs[0]);
        if let Some(size) = size.filter(|&size| size != graph[input].size.halved()) {
            input = graph.resampled(input, Size::from(size.sides().map(|side| 2 * side)));
        }
        Ok(halve(graph, input, karis).add())
    }))
}

pub fn halve(graph: &mut Graph, input: Tex, karis: bool) -> Draft<'_> {
    let size = graph[input].size.halved();
    graph
        .filter(Kernel::new(wgsl!("effects/downsample")).with("karis", karis), input, 2)
        .channelwise()
        .size(size)
        .traits(|traits| traits.is_pyramid_level = true)
        .square(4)
        .absorbing()
}
