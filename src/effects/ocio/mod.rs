//! OpenColorIO's transforms, as kernels.

mod kernel;
mod request;
mod round_trip;

pub use kernel::file;
use request::Destination;
pub use round_trip::InSpace;

use super::prelude::*;
use crate::color::{ColorSpace, Foreign, Primaries};
use crate::graph::{Graph, Tex};
use crate::image::Content;
use crate::{Error, Result};
use kernel::Converted;
use request::{Outcome, Request, Settings};

pub const EFFECT: Effect = Effect {
    name: "ocio",
    summary: "An OpenColorIO display and view, or a conversion to a colour space. \
     A view's display also sets how the output is encoded and tagged.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| if Settings::of(params).to.is_some() { Role::Plain } else { Role::ToneMap },
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let request = Request::new(params)?;
    let (config, outcome) = (request.config.clone(), request.outcome());
    let blame = |error| params.error("config", error);
    // This trial finds faults before any image is read, and is usually the kernel that runs.
    let usual_primaries = (!config.is_chosen).then_some(Primaries::REC709);
    let usual_name = match &request.from {
        Some(from) => from.clone(),
        None => config.gateway(usual_primaries).map_err(blame)?.0,
    };
    let usual = request.kernel(&usual_name).map_err(blame)?;
    let digest = usual.digest ^ config.digest;

    let mut recipe = Recipe::fallible(move |graph, inputs| {
        let (input, name, primaries) = source(graph, inputs[0], &request)?;
        let converted = if name == usual_name { usual.clone() } else { request.kernel(&name)? };
        let result = transform(graph, input, primaries, converted, &request, &outcome);
        match outcome {
            Outcome::UntoldDisplay => graph.set_display(None),
            Outcome::Known(display) if graph[result].color.is_encoded() => graph.set_display(Some(display)),
            _ => graph.vouch_for_space(),
        }
        Ok(result)
    });
    recipe.reads_stored_numbers = Settings::of(params).from.is_some();
    recipe.config = Some(config);
    Ok(recipe.made_from([], digest))
}

/// The texture to transform, the config's space to start from, and the linear primaries that it must first be given.
fn source(graph: &mut Graph, input: Tex, request: &Request) -> Result<(Tex, String, Option<Primaries>)> {
    let config = &request.config;
    let own_name = match graph.foreign(input) {
        Some(Foreign::InConfig(own, name)) if own.path == config.path => config.find(name),
        _ => None,
    };
    if let Some(name) = request.from.as_deref().or(own_name) {
        return Ok((input, name.into(), None));
    }
    let input = decoded(graph, input)?;
    if graph[input].color.space.is_none() {
        return Err(Error::new("the colour space of its input is not known").hint("name it with `from`"));
    }
    let (name, primaries) = config.gateway(Some(graph[input].primaries()))?;
    if config.has_unknown_primaries() && graph[input].primaries() != primaries {
        graph.warn(format!(
            "the config does not tell the primaries of `{name}`, so they were taken as Rec.709; give it the role \
             aces_interchange, or name the input's space with `from`"
        ));
    }
    Ok((input, name, Some(primaries)))
}

fn transform(
    graph: &mut Graph,
    input: Tex,
    primaries: Option<Primaries>,
    converted: Converted,
    request: &Request,
    outcome: &Outcome,
) -> Tex {
    let (space, foreign) = match outcome {
        Outcome::Known(space) => (Some(*space), None),
        Outcome::UntoldDisplay => (Some(ColorSpace::SRGB), None),
        Outcome::Foreign(name) => {
            (None, Some(graph.add_foreign(Foreign::InConfig(request.config.clone(), name.clone()))))
        }
        Outcome::Raw => (None, None),
    };
    if request.config.path.is_some() {
        graph.consulted.push(format!("{:x} {primaries:?} {space:?}", converted.digest));
    }
    graph.through_curve(input, primaries.map(ColorSpace::linear), |graph, surface| {
        let draft = graph.per_pixel(converted.kernel, surface).costly().traits(|traits| {
            (traits.color.space, traits.foreign) = (space, foreign);
            traits.content = if matches!(outcome, Outcome::Raw) { traits.content } else { Content::Color };
            // Encoded values are not in proportion to the scene's light.
            traits.headroom = traits.headroom.filter(|_| space.is_some() && !traits.color.is_encoded());
        });
        let is_view = matches!(request.destination, Destination::View { .. });
        let result = if is_view { draft.display_light(space) } else { draft }.add();
        graph.repair(result)
    })
}

/// `tex` as linear light, if it is in a space that only a config knows. It fails if none does.
pub fn decoded(graph: &mut Graph, tex: Tex) -> Result<Tex> {
    match graph.foreign(tex).cloned() {
        Some(Foreign::InConfig(config, name)) => {
            let (linear, primaries) = config.gateway(None)?;
            let request = Request::conversion(config, &linear);
            let outcome = Outcome::Known(ColorSpace::linear(primaries));
            let light = transform(graph, tex, None, request.kernel(&name)?, &request, &outcome);
            Ok(graph.unchanged(light).glue().traits(|traits| traits.needs_float_range = true).add())
        }
        Some(Foreign::Unknown(name)) => Err(Error::new(format!("it is tagged as `{name}`, which no config knows"))
            .hint("say what it is with --input-space, or set $OCIO to a config that has it")),
        Some(Foreign::Data) | None => Ok(tex),
    }
}
