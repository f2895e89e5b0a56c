//! OpenColorIO. Only this module imports the ocio crate.

mod config;
mod kernel;
mod spaces;

use std::sync::Arc;

pub use kernel::{builtin, file};

use super::prelude::*;
use crate::color::{ColorSpace, Primaries};
use config::{Config, Destination};

pub const EFFECT: Effect = Effect {
    name: "ocio",
    summary: "An OpenColorIO display and view, or a conversion to a colour space. \
     A view's display also sets how the output is encoded and tagged.",
    inputs: 1..=1,
    params: &[
        Param::new(
            "config",
            Text,
            "A config file, or a built-in one such as `ocio://cg-config-latest`. \
             By default `$OCIO`, else the ACES 2.0 studio config.",
        ),
        Param::new("display", Text, "By default, the config's first."),
        Param::new("view", Text, "By default, the display's first."),
        Param::new("to", Text, "A colour space to convert to, instead of a display and view."),
        Param::new("from", Text, "The colour space that the numbers are in. By default, what postfx knows them to be."),
        Param::new("look", Text, "Looks to apply on the way, separated by commas."),
    ],
    role: |params| if params.get("to").is_some() { Role::Plain } else { Role::ToneMap },
    prepare,
};

fn prepare(params: &Params, _: usize) -> Prepared {
    let config = Arc::new(Config::load(params)?);
    let request = config.request(params)?;
    let blame = |error| params.error("config", error);
    // Most inputs are Rec.709, so this trial is usually the kernel that runs.
    let (usual_name, _) = config.source(request.from.as_deref(), Primaries::REC709).map_err(blame)?;
    let usual = config.kernel(&usual_name, &request).map_err(blame)?;
    let result_space = config.result_space(&request.destination);
    let is_view = matches!(request.destination, Destination::View { .. });
    let (files, digest) =
        (config.path.iter().chain(&usual.files).cloned().collect::<Vec<_>>(), usual.digest ^ config.digest());

    let recipe = Recipe::fallible(move |graph, inputs| {
        if request.from.is_none() && graph[inputs[0]].color.space.is_none() {
            return Err(crate::Error::new("the colour space of its input is not known").hint("name it with `from`"));
        }
        let (name, primaries) = config.source(request.from.as_deref(), graph[inputs[0]].primaries())?;
        let kernel = if name == usual_name { usual.kernel.clone() } else { config.kernel(&name, &request)?.kernel };
        let input = match primaries {
            Some(primaries) => graph.straight(inputs[0], ColorSpace::linear(primaries)),
            None => graph.alpha(inputs[0], true),
        };
        let draft = graph.per_pixel(kernel, input).costly();
        let converted = if is_view {
            draft.display_light(result_space)
        } else {
            draft.traits(|traits| traits.color.space = result_space)
        }
        .add();
        if let Some(display) = result_space.filter(|_| graph[converted].color.is_encoded()) {
            graph.set_display(display);
        }
        Ok(graph.repair(converted))
    });
    Ok(recipe.made_from(files, digest))
}
