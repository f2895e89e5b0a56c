mod meter;

pub use meter::Meter;

use super::exposure;
use super::prelude::*;
use crate::Error;

pub const EFFECT: Effect = Effect {
    name: "auto_exposure",
    summary: "Meters the picture and exposes it for middle grey. The report gives the EV that it chose.",
    inputs: 1..=1,
    params: &[
        Param::new("key", Number(0.001, 100.0), "The level that the metered average is brought to.").or("0.18"),
        Param::new("low", Number(0.0, 1.0), "This share of the pixels, the darkest, is left out.").or("0.1"),
        Param::new("high", Number(0.0, 1.0), "Pixels brighter than this share of them are left out.").or("0.9"),
        Param::new(
            "headroom",
            Number(0.0, 64.0),
            "The most stops above `key` that the brightest pixels which count may come to lie. It keeps a low-key \
             picture low-key, and 64 turns that off.",
        )
        .or("3"),
        Param::new("compensation", Number(-16.0, 16.0), "Stops added to what metering finds.").or("0"),
        Param::new(
            "over",
            Choice(|| vec!["sequence", "frame"]),
            "One exposure for the whole shot, from 16 frames spread over it, or one for each frame.",
        )
        .or("sequence"),
        Param::new(
            "smooth",
            Number(0.0, 240.0),
            "With `over = \"frame\"`, how many frames on each side are blended in.",
        )
        .or("4"),
        Param { help: "Pins the exposure, in stops, so that nothing is metered.", ..exposure::EV },
    ],
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let (low, high) = (params.number("low"), params.number("high"));
    if low >= high {
        return Err(params
            .error("low", Error::new("`low` leaves no pixels below `high`").hint("make `low` less than `high`"))
            .into());
    }
    if let Some(ev) = params.optional_number("ev") {
        return Ok(exposure::recipe(ev));
    }
    let mut recipe = Recipe::new(|graph, inputs| {
        let input = graph.linear(inputs[0]);
        graph.gain(input, [1.0; 3], true).add()
    });
    let smooth = (params.text("over") == "frame").then(|| params.number("smooth"));
    let [key, headroom, compensation] = ["key", "headroom", "compensation"].map(|name| params.number(name));
    recipe.meter = Some(Meter { key, low, high, headroom, compensation, smooth });
    Ok(recipe)
}
