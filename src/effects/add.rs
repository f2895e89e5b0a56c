use super::prelude::*;

params! {
    struct Settings {
        /// Multiplies each input but the first. A negative amount subtracts.
        amount: f64 = Number(-1e6, 1e6).or("1"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "add",
    summary: "Adds the light of its other inputs to its first, whose alpha stays.",
    inputs: 2..=8,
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
        if amount != 0.0 {
            graph.note_glow();
        }
        inputs[1..].iter().fold(base, |sum, &light| {
            let light = graph.matching(light, base);
            graph.per_pixel(kernel.clone(), sum).and(light).add()
        })
    }))
}
