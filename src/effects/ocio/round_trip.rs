//! Does something in one of a config's spaces, and comes back.

use std::sync::Arc;

use super::request::{Request, config};
use crate::color::{ColorSpace, Config, Primaries};
use crate::diagnostic::Diagnostic;
use crate::effects::prelude::*;
use crate::graph::{Graph, Tex};
use crate::params::FileName;
use crate::text;

pub struct InSpace {
    config: Arc<Config>,
    /// The primaries of the linear light that it starts from and ends in.
    primaries: Primaries,
    there: Kernel,
    back: Kernel,
    digest: u128,
}

impl InSpace {
    /// For a pass whose `space` is `name`, in the config that it has `given`.
    pub fn new(params: &Params, given: Option<FileName>, name: &str) -> Result<Self, Diagnostic> {
        let config = config(params, given)?;
        if config.ocio.get_color_space(name).is_none() {
            let spaces = (0..config.ocio.num_color_spaces()).map(|index| config.ocio.color_space_name_by_index(index));
            let hint = text::suggest(name, spaces.chain(["linear", "encoded"]));
            return Err(Diagnostic::error(
                params.at("space"),
                format!("the config has no colour space `{name}`"),
                hint,
            ));
        }
        let blame = |error| params.error("space", error);
        let (linear, primaries) = config.gateway(None).map_err(blame)?;
        let there = Request::conversion(config.clone(), name).kernel(&linear).map_err(blame)?;
        let back = Request::conversion(config.clone(), &linear).kernel(name).map_err(blame)?;
        let digest = there.digest ^ back.digest.rotate_left(1) ^ config.digest;
        Ok(Self { config, primaries, there: there.kernel, back: back.kernel, digest })
    }

    /// A pass that runs `work` on the surface colour in the space, and ends in the primaries that its input had.
    pub fn recipe(self, work: impl Fn(&mut Graph, Tex) -> Tex + Send + Sync + 'static) -> Recipe {
        let Self { config, primaries, there, back, digest } = self;
        let recipe = Recipe::new(move |graph, inputs| {
            let own = ColorSpace::linear(graph[inputs[0]].primaries());
            graph.through_curve(inputs[0], Some(ColorSpace::linear(primaries)), |graph, surface| {
                let inside = graph.per_pixel(there.clone(), surface).costly().add();
                let worked = work(graph, inside);
                let light = graph.per_pixel(back.clone(), worked).costly().add();
                let light = graph.repair(light);
                graph.recoded(light, own)
            })
        });
        Recipe { config: Some(config), digest, ..recipe }
    }
}
