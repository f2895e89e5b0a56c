use super::prelude::*;

params! {
    struct Settings {
        /// The share of the light that the corners lose.
        strength: f64 = Number(0.0, 1.0).or("0.5"),
        /// Where the darkening starts, from 0 at the centre to 1 in the corners.
        radius: f64 = Number(0.0, 0.99).or("0.3"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "vignette",
    summary: "Darkens towards the corners of the frame, in circles, as a lens does.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let kernel =
        Kernel::new(wgsl!("effects/vignette")).with("strength", settings.strength).with("radius", settings.radius);
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.linear(inputs[0]);
        let traits = graph[input];
        let pixel_shape = [traits.pixel_aspect.into(), 1.0];
        let to_corner = f64::hypot(traits.frame_size[0] * pixel_shape[0], traits.frame_size[1]) / 2.0;
        let kernel = kernel
            .clone()
            .with("centre", traits.frame_centre())
            .with("scale", pixel_shape.map(|side| side / to_corner));
        graph.per_pixel(kernel, input).add()
    }))
}
