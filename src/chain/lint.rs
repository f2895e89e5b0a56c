//! Passes in an order that spoils the picture.

use std::collections::BTreeSet;

use super::draft::Draft;
use super::wiring::Wires;
use crate::diagnostic::Diagnostic;
use crate::effects::Role;

pub fn order(drafts: &[Draft], wires: &Wires, problems: &mut Vec<Diagnostic>) {
    let roles: Vec<Role> = drafts.iter().map(Draft::role).collect();
    let mut ancestors: Vec<BTreeSet<usize>> = Vec::new();
    let mut reported = BTreeSet::new();
    for (index, wire) in wires.passes.iter().enumerate() {
        ancestors.push(
            wire.upstream.iter().flat_map(|&earlier| ancestors[earlier].iter().copied().chain([earlier])).collect(),
        );
        let (name, at) = (&drafts[index].name, drafts[index].params.at("effect"));
        let before = |wanted: &'static [Role]| {
            ancestors[index].iter().copied().filter(|&earlier| wanted.contains(&roles[earlier]))
        };
        let tone_map = before(&[Role::ToneMap]).next().map(|earlier| &drafts[earlier].name);
        match (roles[index], tone_map) {
            (Role::ToneMap, Some(first)) => {
                problems.push(Diagnostic::warning(
                    at,
                    format!("two tone maps: `{name}` comes after `{first}`"),
                    "keep one; the second makes the picture dull",
                ));
            }
            (Role::Bloom | Role::Lens, Some(tone_map)) => {
                let hint = format!("move it before `{tone_map}`, while the highlights are still bright");
                let effect = drafts[index].keys.effect.map_or("", |effect| effect.name);
                problems.push(Diagnostic::warning(at, format!("the {effect} `{name}` comes after the tone map"), hint));
            }
            _ => {}
        }
        let mixing = &[
            Role::ToneMap,
            Role::Filter,
            Role::Resizing,
            Role::Bloom,
            Role::Lens,
            Role::Grain,
            Role::Encoded,
            Role::AntiAliasing,
        ];
        if let Some(earlier) = before(mixing).next().filter(|_| roles[index] == Role::Denoise) {
            let other = &drafts[earlier].name;
            let hint = format!("move it before `{other}`, while each pixel's noise is still its own");
            problems.push(Diagnostic::warning(at, format!("the denoiser `{name}` comes after `{other}`"), hint));
        }
        let has_depth = drafts[index].recipe.iter().flat_map(|recipe| &recipe.guides).any(|guide| guide.key == "depth");
        if let Some(earlier) = before(&[Role::Bloom]).next().filter(|_| has_depth) {
            let other = &drafts[earlier].name;
            let hint = format!("move it before `{other}`, whose glow has no depth");
            problems.push(Diagnostic::warning(at, format!("`{name}` comes after `{other}`"), hint));
        }
        let has_guides = drafts[index].recipe.as_ref().is_some_and(|recipe| !recipe.guides.is_empty());
        if let Some(earlier) = before(&[Role::Framing]).next().filter(|_| has_guides) {
            let other = &drafts[earlier].name;
            let message =
                format!("after `{other}`, the picture no longer lines up with the layers that `{name}` reads");
            problems.push(Diagnostic::error(at, message, format!("move it before `{other}`")));
        }
        let misplaced: &[Role] = match roles[index] {
            Role::ToneMap => &[Role::Encoded, Role::AntiAliasing],
            Role::AntiAliasing => &[Role::Grain],
            _ => &[],
        };
        for earlier in before(misplaced).filter(|&earlier| reported.insert(earlier)) {
            let (other, at) = (&drafts[earlier].name, drafts[earlier].params.at("effect"));
            let hint = format!("move it after `{name}`");
            problems.push(match roles[earlier] {
                Role::Grain => Diagnostic::warning(
                    at,
                    format!("the grain `{other}` comes ahead of the anti-aliasing, which would smear it"),
                    hint,
                ),
                _ => Diagnostic::error(
                    at,
                    format!("`{other}` works on encoded values, so it would clip the highlights before the tone map"),
                    hint,
                ),
            });
        }
    }
}
