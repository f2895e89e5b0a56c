use super::prelude::*;
use super::space::Space;

params! {
    struct Settings {
        /// The factor, or one each for red, green and blue.
        factor: [f64; 3] = Color(0.0, 1e9).or("1"),
        space: Space = Space::PLAIN.or("linear"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "scale",
    summary: "Multiplies colour by a factor.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| Settings::of(params).space.role(),
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let (factor, space) = (settings.factor, settings.space);
    Ok(Recipe::new(move |graph, inputs| {
        let input = space.convert(graph, inputs[0]);
        graph.gain(input, factor).add()
    }))
}
