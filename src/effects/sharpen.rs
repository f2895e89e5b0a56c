use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "sharpen",
    summary: "Contrast-adaptive sharpening: soft detail gains most, and hard edges get no halo. \
     It belongs after the tone map.",
    inputs: 1..=1,
    params: &[Param::new("strength", Number(0.0, 1.0), "0 changes nothing.").or("0.6")],
    role: |_| Role::Encoded,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let kernel = Kernel::new(wgsl!("effects/sharpen")).with("strength", params.number("strength"));
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.encoded(inputs[0]);
        graph.filter(kernel.clone(), input, 1).told_of_glow().add()
    }))
}
