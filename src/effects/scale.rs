use super::prelude::*;
use super::space::Space;

pub const EFFECT: Effect = Effect {
    name: "scale",
    summary: "Multiplies colour by a factor.",
    inputs: 1..=1,
    params: &[
        Param::new("factor", Color(0.0, 1e9), "The factor, or one each for red, green and blue.").or("1"),
        Space::PLAIN.or("linear"),
    ],
    role: Space::role_of,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let (factor, space) = (params.color("factor"), Space::of(params));
    Ok(Recipe::new(move |graph, inputs| {
        let input = space.convert(graph, inputs[0]);
        graph.gain(input, factor, false).add()
    }))
}
