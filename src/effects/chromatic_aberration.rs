use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "chromatic_aberration",
    summary: "Fringes colour towards the edges of the frame, as a lens does.",
    inputs: 1..=1,
    params: &[Param::new(
        "strength",
        Number(-0.1, 0.1),
        "How much larger the red image is than the green, and the blue smaller, as a share of their size.",
    )
    .or("0.003")],
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let strength = params.number("strength");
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
