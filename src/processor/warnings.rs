//! What is wrong with a result, but not wrong enough to stop it.

use super::metering::Findings;
use crate::chain::{Chain, Sink};
use crate::effects::Role;
use crate::graph::{Bin, Delivery, Purpose};
use crate::image::{Content, Coverage, Header};
use crate::plan::Plan;
use crate::text;

/// An input that a result was made from: whether it is the source, its name, and its header.
pub type ReadInput<'a> = (bool, &'a str, &'a Header);

/// Pixels of NaN or infinity that were repaired in one input, or after one shader.
pub struct Repair {
    /// Where they were found, as a message puts it.
    origin: String,
    pub count: u64,
    pub places: Vec<[i64; 2]>,
}

pub fn repairs(
    inputs: &[ReadInput],
    source: &Header,
    plan: &Plan,
    reductions: &[usize],
    findings: &Findings,
) -> Vec<Repair> {
    let in_inputs = inputs.iter().map(|(is_source, name, Header { survey, .. })| {
        let origin = if *is_source { String::new() } else { format!(" in `{name}`") };
        Repair { origin, count: survey.repaired, places: survey.repaired_at.clone() }
    });
    let after_shaders = reductions.iter().filter_map(|&reduction| {
        let Purpose::BadPixels { pass, window } = &plan.reductions[reduction].purpose else { return None };
        let (Bin { count, first, .. }, width) = (findings.bins[reduction][0], window.size.width as i64);
        let corner = [source.display_window.x + window.x, source.display_window.y + window.y];
        let places = vec![[corner[0] + i64::from(first) % width, corner[1] + i64::from(first) / width]];
        Some(Repair { origin: format!(" that pass `{pass}` gave"), count, places })
    });
    in_inputs.chain(after_shaders).filter(|repair| repair.count > 0).collect()
}

pub fn of(
    chain: &Chain,
    sink: &Sink,
    delivery: &Delivery,
    source: &Header,
    inputs: &[ReadInput],
    repairs: &[Repair],
    findings: &Findings,
) -> Vec<String> {
    let repaired = |Repair { origin, count, places }: &Repair| {
        let ([x, y], first) = (places[0], if *count == 1 { "at" } else { "the first at" });
        format!("repaired {} of NaN or infinity{origin}, {first} ({x}, {y})", text::count(*count as usize, "pixel"))
    };
    let mut warnings: Vec<String> = repairs.iter().map(repaired).collect();
    warnings.extend(inputs.iter().flat_map(|(.., header)| &header.warnings).chain(&delivery.warnings).cloned());
    warnings.extend(unused_alpha(source));
    warnings.extend(second_tone_map(chain, sink, source));
    warnings.extend(clipping(delivery, source, findings));
    warnings
}

fn unused_alpha(source: &Header) -> Option<String> {
    (source.coverage == Coverage::Unused).then(|| {
        "its alpha is 0 everywhere, so the picture was taken as opaque; say which it is with --input-alpha ignore, or \
         premultiplied for pure glow"
            .into()
    })
}

fn second_tone_map(chain: &Chain, sink: &Sink, source: &Header) -> Option<String> {
    let made = chain.lineage(&sink.texture);
    let mut passes =
        chain.passes.iter().filter(|pass| made.contains(&*pass.writes) && !pass.is_skipped(source.is_finished()));
    let pass = passes.find(|pass| pass.role == Role::ToneMap)?;
    if source.content != Content::Color {
        return Some(format!(
            "it is data, and `{}` maps it as if it were light; leave the chain out to have it made viewable",
            pass.name
        ));
    }
    source.color.display_light.then(|| {
        format!("it is tagged as already tone-mapped, and `{}` maps it again; use the original render, or give that pass when = \"scene\"", pass.name)
    })
}

/// Says where highlights are first cut off, if the source has any that are.
fn clipping(delivery: &Delivery, source: &Header, findings: &Findings) -> Option<String> {
    /// Less than this over the top is under half a code.
    const SLACK: f64 = 1.004;
    delivery.clips.iter().find_map(|clip| {
        let peak = f64::from(source.survey.peak) * findings.gain(&clip.headroom);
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
