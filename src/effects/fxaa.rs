use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "fxaa",
    summary: "Smooths jagged edges. It belongs after the tone map.",
    inputs: 1..=1,
    params: &[
        Param::new(
            "method",
            Choice(|| vec!["quality", "cross"]),
            "FXAA 3.11 with its longest search, or a five-tap cross filter, which has no parameters.",
        )
        .or("quality"),
        Param::new("subpixel", Number(0.0, 1.0), "How much single-pixel detail is softened.").or("0.75"),
        Param::new(
            "threshold",
            Number(0.0, 1.0),
            "The least contrast that is an edge, as a share of the local brightness.",
        )
        .or("0.166"),
        Param::new("floor", Number(0.0, 1.0), "The least contrast that is an edge, however dark.").or("0.0833"),
    ],
    role: |_| Role::Fxaa,
    prepare,
};

/// The search in `fxaa.wgsl` samples up to 18.5 pixels away.
const SEARCH_REACH: usize = 19;

fn prepare(params: &Params, _: usize) -> Prepared {
    let is_cross = params.text("method") == "cross";
    let kernel = Kernel::new(wgsl!("effects/fxaa"))
        .with("is_cross", is_cross)
        .with("subpixel", params.number("subpixel"))
        .with("threshold", params.number("threshold"))
        // A flat area must never count as an edge: its contrast is divided by.
        .with("floor", params.number("floor").max(1e-6));
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.encoded(inputs[0]);
        // As a node of its own, luma folds into the reads on a GPU, and is worked out once for each pixel on the CPU.
        let luma = graph.per_pixel(Kernel::new(wgsl!("effects/fxaa_luma")), input).lone_value().glue().add();
        graph.filter(kernel.clone(), input, 1).around(luma, if is_cross { 1 } else { SEARCH_REACH }).add()
    }))
}
