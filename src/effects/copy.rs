use super::prelude::*;

pub const EFFECT: Effect = Effect {
    name: "copy",
    summary: "Passes a texture on, for instance to give it another `format` or `resolution`.",
    inputs: 1..=1,
    params: &[],
    role: |_| Role::Plain,
    prepare: |_, _| Ok(Recipe::new(|graph, inputs| graph.copy(inputs[0]))),
};
