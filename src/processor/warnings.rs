//! What is wrong with a frame, but not wrong enough to stop it.

use crate::chain::Chain;
use crate::effects::Role;
use crate::image::{Coverage, Header};
use crate::plan::Plan;
use crate::text;

pub fn of(chain: &Chain, plan: &Plan, sources: &[Header], metered_gain: f32) -> Vec<String> {
    let mut warnings: Vec<String> = repairs(chain, sources).collect();
    warnings.extend(sources.iter().flat_map(|source| &source.warnings).chain(&plan.warnings).cloned());
    warnings.extend(unused_alpha(&sources[0]));
    warnings.extend(second_tone_map(chain, sources));
    warnings.extend(clipping(plan, sources, metered_gain));
    warnings
}

fn repairs(chain: &Chain, sources: &[Header]) -> impl Iterator<Item = String> {
    chain.textures().zip(sources).enumerate().filter_map(|(index, (name, Header { survey, .. }))| {
        let [x, y] = survey.repaired_at.first()?;
        let place = if index == 0 { String::new() } else { format!(" in `{name}`") };
        let first = if survey.repaired == 1 { "at" } else { "the first at" };
        let pixels = text::count(survey.repaired as usize, "pixel");
        Some(format!("repaired {pixels} of NaN or infinity{place}, {first} ({x}, {y})"))
    })
}

fn unused_alpha(source: &Header) -> Option<String> {
    (source.coverage == Coverage::Unused).then(|| {
        "its alpha is 0 everywhere, so the picture was taken as opaque; say which it is with --input-alpha ignore, or \
         premultiplied for pure glow"
            .into()
    })
}

fn second_tone_map(chain: &Chain, sources: &[Header]) -> Option<String> {
    let source = &sources[0];
    let pass = chain.passes.iter().find(|pass| pass.role == Role::ToneMap && !pass.is_skipped(source.is_finished()))?;
    source.color.display_light.then(|| {
        format!("it is tagged as already tone-mapped, and `{}` maps it again; use the original render, or give that pass when = \"scene\"", pass.name)
    })
}

/// Says where highlights are first cut off, if the source has any that are.
fn clipping(plan: &Plan, sources: &[Header], metered_gain: f32) -> Option<String> {
    /// Less than this over the top is under half a code.
    const SLACK: f64 = 1.004;
    plan.clips.iter().find_map(|clip| {
        let peak = f64::from(sources[0].survey.peak)
            * clip.headroom.gain
            * if clip.headroom.metered { metered_gain.into() } else { 1.0 };
        let place = clip.pass.as_ref().map_or("in the output".into(), |pass| format!("at pass `{pass}`"));
        (peak > SLACK).then(|| {
            format!(
                "HDR light up to {:.1} stops above white {} {place}; add a tone map first, such as --chain aces_fxaa",
                peak.log2(),
                clip.fate
            )
        })
    })
}
