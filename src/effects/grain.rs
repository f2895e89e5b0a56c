use super::prelude::*;
use super::space::Space;

pub const EFFECT: Effect = Effect {
    name: "grain",
    summary: "Adds film grain, which changes with the frame number and is the same on every device. \
     It belongs after FXAA.",
    inputs: 1..=1,
    params: &[
        Param::new(
            "strength",
            Number(0.0, 1.0),
            "The grain's standard deviation at middle grey, as a share of that grey.",
        )
        .or("0.05"),
        Param::new("color", Number(0.0, 1.0), "0 gives all channels the same grain, and 1 gives each its own.")
            .or("0.2"),
        Param::new("seed", Integer(0.0, 2_147_483_647.0), "Chooses another pattern.").or("0"),
    ],
    role: |_| Role::Grain,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let kernel = Kernel::new(wgsl!("effects/grain"))
        .include(wgsl!("common/noise"))
        .with("strength", params.number("strength"))
        .with("color", params.number("color"))
        .with("seed", params.number("seed") as i32);
    Ok(Recipe::new(move |graph, inputs| {
        // Counting from the display window keeps the pattern still when the data window changes.
        let origin = graph[inputs[0]].frame_origin.map(|corner| corner.round() as i32);
        let kernel = kernel.clone().with("origin", origin);
        Space::Linear.through_curve(graph, inputs[0], |graph, surface| graph.per_pixel(kernel, surface).add())
    }))
}
