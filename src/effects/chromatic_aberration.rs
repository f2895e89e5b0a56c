use super::prelude::*;

params! {
    struct Settings {
        /// How much larger the red image is than the green, and the blue smaller, as a share of their size.
        strength: f64 = Number(-0.1, 0.1).or("0.003"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "chromatic_aberration",
    summary: "Fringes colour towards the edges of the frame, as a lens does.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Filter,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let strength = settings.strength;
    Ok(Recipe::new(move |graph, inputs| {
        let input = graph.linear(inputs[0]);
        let centre = graph[input].frame_centre();
        let farthest_row = centre[1].max(graph[input].size.height as f64 - centre[1]);
        let kernel = Kernel::new(wgsl!("effects/chromatic_aberration"))
            .include(wgsl!("common/bilinear"))
            .with("strength", strength)
            .with("centre", centre);
        graph.filter(kernel, input, (strength.abs() * farthest_row) as usize + 2).add()
    }))
}
