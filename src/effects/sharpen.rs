use super::prelude::*;

params! {
    struct Settings {
        /// 0 changes nothing.
        strength: f64 = Number(0.0, 1.0).or("0.6"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "sharpen",
    summary: "Contrast-adaptive sharpening: soft detail gains most, and hard edges get no halo. \
     It belongs after the tone map.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Encoded,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel = Kernel::new(wgsl!("effects/sharpen")).with("strength", settings.strength);
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.encoded(inputs[0]);
        graph.filter(kernel.clone(), input, 1).told_of_glow().add()
    }))
}
