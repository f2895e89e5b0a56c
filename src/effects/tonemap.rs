use super::prelude::*;
use super::{exposure, ocio};
use crate::color::{ColorSpace, Mastering, Primaries, REFERENCE_NITS};
use crate::diagnostic::Diagnostic;

/// In the order of their numbers in `tonemap.wgsl`. ACES 2.0 comes from OpenColorIO instead.
const OPERATORS: &[&str] =
    &["reinhard", "reinhard_extended", "aces", "filmic", "hable", "aces_hill", "agx", "neutral", "aces2"];

/// One of AgX's looks, as slope, power and saturation.
type Look = ([f64; 3], f64, f64);

const LOOKS: &[(&str, Look)] =
    &[("none", ([1.0; 3], 1.0, 1.0)), ("punchy", ([1.0; 3], 1.35, 1.4)), ("golden", ([1.0, 0.9, 0.5], 0.8, 1.3))];

const HDR_PEAKS: &[f64] = &[500.0, 1000.0, 2000.0, 4000.0];

pub const EFFECT: Effect = Effect {
    name: "tonemap",
    summary: "Fits the scene's light to a display.",
    inputs: 1..=1,
    params: &[
        Param::new(
            "operator",
            Choice(|| OPERATORS.to_vec()),
            "`aces` is Narkowicz's fit and `aces_hill` Hill's; `aces2` is the true ACES 2.0 output transform; \
             `filmic` is \
             Hable's bare curve, and `hable` adds his exposure bias and white point; `agx` is the three.js variant; \
             `neutral` is Khronos PBR Neutral.",
        )
        .or("aces"),
        exposure::EV.or("0"),
        Param::new(
            "white",
            Number(0.001, 1e6),
            "The level that becomes white: 4 for `reinhard_extended`, 11.2 for `hable`.",
        ),
        Param::new("look", Choice(|| names(LOOKS)), "A look for `agx`."),
        Param::new(
            "peak",
            Integer(500.0, 4000.0),
            "For `aces2` into PQ, the display's peak in cd/m²: 500, 1000 (the usual), 2000 or 4000.",
        ),
    ],
    role: |_| Role::ToneMap,
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let (operator, ev) = (params.text("operator"), params.number("ev"));
    let peak = params.optional_number("peak").unwrap_or(1000.0);
    if !HDR_PEAKS.contains(&peak) {
        return Err(Diagnostic::error(
            params.at("peak"),
            format!("ACES 2.0 has no view for {peak} cd/m²"),
            "give 500, 1000, 2000 or 4000",
        )
        .into());
    }
    let (slope, power, saturation) = params.optional_choice("look", LOOKS).unwrap_or(LOOKS[0].1);
    let curve = (operator != "aces2").then(|| {
        Kernel::new(wgsl!("effects/tonemap"))
            .with("curve", OPERATORS.iter().take_while(|known| **known != operator).count() as i32)
            .with("white", params.optional_number("white").unwrap_or(if operator == "hable" { 11.2 } else { 4.0 }))
            .with("look_slope", slope)
            .with("look_power", power)
            .with("look_saturation", saturation)
    });
    let mut recipe = Recipe::fallible(move |graph, inputs| {
        let input = if ev == 0.0 { inputs[0] } else { exposure::expose(graph, inputs[0], ev).glue().add() };
        let Some(curve) = curve.clone() else { return aces2(graph, input, peak) };
        let space = Some(ColorSpace::LINEAR_REC709);
        Ok(graph
            .through_curve(input, space, |graph, surface| graph.per_pixel(curve, surface).display_light(space).add()))
    });
    for (key, operators) in [("white", &["reinhard_extended", "hable"][..]), ("look", &["agx"]), ("peak", &["aces2"])] {
        if params.get(key).is_some() && !operators.contains(&operator) {
            let hint = format!("remove it, or use {}", crate::text::list(operators));
            recipe.warnings.push(Diagnostic::warning(
                params.at(key),
                format!("the operator `{operator}` has no `{key}`"),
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
    let view = match display.primaries {
        _ if display.transfer.is_hdr() => format!("HDR-{nits}nit-P3-D65"),
        Primaries::P3_D65 => "SDR-100nit-P3-D65".into(),
        _ => "SDR-100nit-REC709".into(),
    };
    let kernel = ocio::builtin(&format!("ACES-OUTPUT - ACES2065-1_to_CIE-XYZ-D65 - {view}_2.0"))?;
    if display.transfer.is_hdr() {
        graph.set_mastering(Mastering { primaries: Primaries::P3_D65, peak_nits: nits });
    }
    // The view is made for one luminance, which it keeps whatever linear 1 stands for.
    let gain = graph.peak(display.transfer) / display.transfer.peak(REFERENCE_NITS);
    Ok(graph.through_curve(input, Some(ColorSpace::linear(Primaries::AP0)), |graph, surface| {
        let xyz =
            graph.per_pixel(kernel, surface).costly().display_light(Some(ColorSpace::linear(Primaries::XYZ))).add();
        let light = graph.recoded(xyz, ColorSpace::linear(display.primaries));
        if gain == 1.0 { light } else { graph.gain(light, [gain; 3], false).glue().add() }
    }))
}
