use super::prelude::*;
use super::space::Space;

choices! {
    enum Method {
        Quality = "quality",
        Cross = "cross",
    }
}

params! {
    struct Settings {
        /// FXAA 3.11 with its longest search, or a five-tap cross filter, which has no parameters.
        method: Method = Kind::choice::<Method>().or("quality"),
        /// How much single-pixel detail is softened.
        subpixel: f64 = Number(0.0, 1.0).or("0.75"),
        /// The least contrast that is an edge, as a share of the local brightness.
        threshold: f64 = Number(0.0, 1.0).or("0.166"),
        /// The least contrast that is an edge, however dark.
        floor: f64 = Number(0.0, 1.0).or("0.0833"),
        /// Whether it blends linear light, which keeps a thin bright line's energy, or encoded values, as engines do.
        space: Space = Space::PLAIN.or("encoded"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "fxaa",
    summary: "Smooths jagged edges. It belongs after the tone map.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::AntiAliasing,
    prepare,
};

/// The search in `fxaa.wgsl` samples up to 18.5 pixels away.
const SEARCH_REACH: usize = 19;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let (is_cross, space) = (settings.method == Method::Cross, settings.space);
    let kernel = Kernel::new(wgsl!("effects/fxaa"))
        .with("is_cross", is_cross)
        .with("subpixel", settings.subpixel)
        .with("threshold", settings.threshold)
        // A flat area must never count as an edge: its contrast is divided by.
        .with("floor", settings.floor.max(1e-6));
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.encoded(inputs[0]);
        // As a node of its own, luma folds into the reads on a GPU, and is worked out once for each pixel on the CPU.
        let luma = graph.per_pixel(Kernel::new(wgsl!("effects/fxaa_luma")), input).one_channel().glue().add();
        let blended = space.convert(graph, inputs[0]);
        graph
            .filter(kernel.clone(), blended, 1)
            .around("fetch_luma", luma, if is_cross { 1 } else { SEARCH_REACH })
            .add()
    }))
}
