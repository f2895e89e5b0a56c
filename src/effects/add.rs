use super::prelude::*;

params! {
    struct Settings {
        /// Multiplies the second input. A negative amount subtracts.
        amount: f64 = Number(-1e6, 1e6).or("1"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "add",
    summary: "Adds the light of its second input to its first, whose alpha stays.",
    inputs: 2..=2,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let amount = settings.amount;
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
