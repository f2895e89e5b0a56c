use super::exposure;
use super::meter::{self, Meter};
use super::prelude::*;
use crate::Error;

choices! {
    enum Over {
        Sequence = "sequence",
        Frame = "frame",
    }
}

params! {
    struct Settings {
        /// The level that the metered average is brought to.
        key: f64 = Number(0.001, 100.0).or("0.18"),
        /// This share of the pixels, the darkest, is left out.
        low: f64 = Number(0.0, 1.0).or("0.1"),
        /// Pixels brighter than this share of them are left out.
        high: f64 = Number(0.0, 1.0).or("0.9"),
        /// The most stops above `key` that the brightest pixels which count may come to lie. It keeps a low-key
        /// picture low-key, and 64 turns that off.
        headroom: f64 = Number(0.0, 64.0).or("3"),
        /// Stops added to what metering finds.
        compensation: f64 = Number(-16.0, 16.0).or("0"),
        /// One exposure for the whole shot, from 16 frames spread over it, or one for each frame.
        over: Over = Kind::choice::<Over>().or("sequence"),
        /// With `over = "frame"`, how many frames on each side are blended in.
        smooth: f64 = Number(0.0, 240.0).or("4"),
        /// Pins the exposure, in stops, so that nothing is metered.
        ev: Option<f64> = exposure::EV,
    }
}

pub const EFFECT: Effect = Effect {
    name: "auto_exposure",
    summary: "Meters the picture and exposes it for middle grey. The report gives the EV that it chose.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let (low, high) = (settings.low, settings.high);
    if low >= high {
        return Err(params
            .error("low", Error::new("`low` leaves no pixels below `high`").hint("make `low` less than `high`"))
            .into());
    }
    if let Some(ev) = settings.ev {
        return Ok(exposure::recipe(ev));
    }
    let mut recipe = Recipe::new(|graph, inputs| {
        let input = graph.linear(inputs[0]);
        let exposure = graph.meter(meter::histogram(graph, input), input, meter::BINS);
        let draft = graph.per_pixel(Kernel::new(wgsl!("effects/auto_exposure")), input).value("exposure", exposure);
        draft.traits(|traits| traits.needs_float_range |= traits.headroom.is_some()).add()
    });
    let smooth = (settings.over == Over::Frame).then_some(settings.smooth);
    let Settings { key, headroom, compensation, .. } = settings;
    recipe.meter = Some(Meter { key, low, high, headroom, compensation, smooth });
    Ok(recipe)
}
