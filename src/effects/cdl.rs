use super::ocio::{self, InSpace};
use super::prelude::*;
use super::space::Space;
use crate::graph::Graph;
use crate::params::{Field, FileName};

params! {
    struct Settings {
        /// A .cc, .ccc or .cdl file.
        file: Option<FileName> = File.required(),
        /// Which of its grades to take, if it holds several.
        id: Option<String> = Text.optional(),
        /// The space that the grade was made in: one of `lut`'s, or one of the OpenColorIO config's, such as ACEScct.
        space: String = Text.or("linear"),
        /// That config. By default `$OCIO`, else the ACES 2.0 studio config.
        config: Option<FileName> = Text.optional(),
    }
}

pub const EFFECT: Effect = Effect {
    name: "cdl",
    summary: "Applies an ASC CDL grade in the space that it was made in, without clamping.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| Space::read(params.get("space")).map_or(Role::Plain, Space::role),
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { file, id, space, config } = Settings::of(params);
    let path = file.and_then(|file| file.path).unwrap_or_default();
    if !["cc", "ccc", "cdl"].iter().any(|kind| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(kind))) {
        let error = crate::Error::new("this is not a .cc, .ccc or .cdl file").hint("for a table, use a `lut` pass");
        return Err(params.error("file", error.in_file(&path)).into());
    }
    let grade = ocio::file(&path, true, id.as_deref())
        .map_err(|error| params.error(if id.is_some() { "id" } else { "file" }, error.in_file(&path)))?;
    let kernel = grade.kernel;
    let apply = move |graph: &mut Graph, surface| {
        let graded = graph.per_pixel(kernel.clone(), surface).costly().traits(|traits| traits.headroom = None).add();
        graph.repair(graded)
    };
    let recipe = match Space::read(params.get("space")) {
        Some(space) => Recipe::new(move |graph, inputs| space.through_curve(graph, inputs[0], &apply)),
        None => InSpace::new(params, config, &space)?.recipe(apply),
    };
    let digest = grade.digest ^ recipe.digest;
    Ok(recipe.made_from([path], digest))
}
