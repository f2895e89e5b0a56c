use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "add",
    summary: "Adds the light of its second input to its first, whose alpha stays.",
    inputs: 2..=2,
    params: &[
        Param::new("amount", Number(-1e6, 1e6), "Multiplies the second input. A negative amount subtracts.").or("1")
    ],
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let amount = params.number("amount");
    let kernel = Kernel::new(wgsl!("effects/add")).with("amount", amount);
    Ok(Recipe::new(move |graph, inputs| {
        let base = graph.linear(inputs[0]);
        let light = graph.matching(inputs[1], base);
        if amount != 0.0 {
            graph.note_glow();
        }
        graph.per_pixel(kernel.clone(), base).and(light).add()
    }))
}
