use super::prelude::*;
use super::{aces2::Display, exposure};
use crate::color::{ColorSpace, Mastering, Primaries, REFERENCE_NITS};
use crate::diagnostic::Diagnostic;
use crate::graph::{Graph, Tex};
use crate::named::Named;

const HDR_PEAKS: &[i32] = &[500, 1000, 2000, 4000];

choices! {
    /// ACES 2.0 is in `aces2.wgsl`, and all others are in `tonemap.wgsl`.
    enum Operator {
        Reinhard = "reinhard",
        ReinhardExtended = "reinhard_extended",
        Aces = "aces",
        Filmic = "filmic",
        Hable = "hable",
        AcesHill = "aces_hill",
        Agx = "agx",
        Neutral = "neutral",
        Aces2 = "aces2",
    }
}

choices! {
    enum Look {
        None = "none",
        Punchy = "punchy",
        Golden = "golden",
    }
}

params! {
    struct Settings {
        /// `aces` is Narkowicz's fit and `aces_hill` Hill's; `aces2` is the true ACES 2.0 output transform; `filmic`
        /// is Hable's bare curve, and `hable` adds his exposure bias and white point; `agx` is the three.js variant;
        /// `neutral` is Khronos PBR Neutral.
        operator: Operator = Kind::choice::<Operator>().or("aces"),
        ev: f64 = exposure::EV.or("0"),
        /// The level that becomes white: 4 for `reinhard_extended`, 11.2 for `hable`.
        white: Option<f64> = Number(0.001, 1e6).optional(),
        /// A look for `agx`.
        look: Option<Look> = Kind::choice::<Look>().optional(),
        /// For `aces2` into PQ, the display's peak in cd/m²: 500, 1000 (the usual), 2000 or 4000.
        peak: Option<i32> = Integer(500.0, 4000.0).optional(),
    }
}

pub const EFFECT: Effect = Effect {
    name: "tonemap",
    summary: "Fits the scene's light to a display.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::ToneMap,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let (operator, ev) = (settings.operator, settings.ev);
    let peak = settings.peak.unwrap_or(1000);
    if !HDR_PEAKS.contains(&peak) {
        return Err(Diagnostic::error(
            params.at("peak"),
            format!("ACES 2.0 has no view for {peak} cd/m²"),
            "give 500, 1000, 2000 or 4000",
        )
        .into());
    }
    let (slope, power, saturation) = match settings.look {
        None | Some(Look::None) => ([1.0; 3], 1.0, 1.0),
        Some(Look::Punchy) => ([1.0; 3], 1.35, 1.4),
        Some(Look::Golden) => ([1.0, 0.9, 0.5], 0.8, 1.3),
    };
    let curve = (operator != Operator::Aces2).then(|| {
        Kernel::new(wgsl!("effects/tonemap"))
            .choice("curve", operator)
            .with("white", settings.white.unwrap_or(if operator == Operator::Hable { 11.2 } else { 4.0 }))
            .with("look_slope", slope)
            .with("look_power", power)
            .with("look_saturation", saturation)
    });
    let mut recipe = Recipe::fallible(move |graph, inputs| {
        let input = if ev == 0.0 { inputs[0] } else { exposure::expose(graph, inputs[0], ev).glue().add() };
        let Some(curve) = curve.clone() else { return aces2(graph, input, peak.into()) };
        let space = Some(ColorSpace::LINEAR_REC709);
        Ok(graph
            .through_curve(input, space, |graph, surface| graph.per_pixel(curve, surface).display_light(space).add()))
    });
    for (key, is_given, operators) in [
        ("white", settings.white.is_some(), &[Operator::ReinhardExtended, Operator::Hable][..]),
        ("look", settings.look.is_some(), &[Operator::Agx]),
        ("peak", settings.peak.is_some(), &[Operator::Aces2]),
    ] {
        if is_given && !operators.contains(&operator) {
            let hint = format!("remove it, or use {}", crate::text::list(operators.iter().map(|each| each.name())));
            recipe.warnings.push(Diagnostic::warning(
                params.at(key),
                format!("the operator `{}` has no `{key}`", operator.name()),
                hint,
            ));
        }
    }
    Ok(recipe)
}

/// Uses the view that suits the output: its gamut for SDR, and P3 within Rec.2020 for HDR, as HDR10 is mastered.
fn aces2(graph: &mut Graph, input: Tex, hdr_peak: f64) -> crate::Result<Tex> {
    let display = graph.encoding();
    let nits = hdr_peak.min(display.transfer.peak(REFERENCE_NITS) * REFERENCE_NITS);
    let is_wide = display.transfer.is_hdr() || display.primaries == Primaries::P3_D65;
    let gamut = if is_wide { Primaries::P3_D65 } else { Primaries::REC709 };
    let kernel = Display { peak: if display.transfer.is_hdr() { nits } else { REFERENCE_NITS }, gamut }.view()?;
    if display.transfer.is_hdr() {
        graph.set_mastering(Mastering { primaries: Primaries::P3_D65, peak_nits: nits });
    }
    // The view is made for one luminance, which it keeps whatever linear 1 stands for.
    let gain = graph.peak(display.transfer) / display.transfer.peak(REFERENCE_NITS);
    Ok(graph.through_curve(input, Some(ColorSpace::linear(Primaries::AP1)), |graph, surface| {
        let shown = graph.per_pixel(kernel, surface).costly().display_light(Some(ColorSpace::linear(gamut))).add();
        let light = graph.recoded(shown, ColorSpace::linear(display.primaries));
        if gain == 1.0 { light } else { graph.gain(light, [gain; 3]).glue().add() }
    }))
}
