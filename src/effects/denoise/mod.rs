//! The `denoise` effect: a filter of our own, or Open Image Denoise's network.

mod filter;
mod tza;
mod unet;

use super::guide::{self, Guide};
use super::prelude::*;
use crate::graph::{Graph, Purpose, Reduction, Tex};
use crate::params::FileName;
use crate::pixels::Size;
use unet::Unet;

/// From Blender, Arnold, Karma, RenderMan, Mitsuba and V-Ray. A pass that was made for denoising comes first.
const ALBEDO: &[&str] = &[
    "denoisingalbedo",
    "denoisealbedo",
    "albedo",
    "diffusealbedo",
    "basecolor",
    "diffusefilter",
    "vraydiffusefilter",
    "diffcol",
    "diffusecolor",
];
const NORMAL: &[&str] = &[
    "denoisingnormal",
    "n",
    "nn",
    "normal",
    "normals",
    "shnormal",
    "hitn",
    "worldnormals",
    "bumpnormals",
    "vraybumpnormals",
    "vraynormals",
];
/// The side of the blocks whose luminances decide the exposure, at most.
const BLOCK: usize = 16;

params! {
    struct Settings {
        /// The layer or the input that holds the surfaces' colours, or `none`. By default it is found by its usual names.
        albedo: Option<String> = Text.optional(),
        /// The same for normals, from -1 to 1.
        normal: Option<String> = Text.optional(),
        /// How much of the result is mixed into the render.
        strength: f64 = Number(0.0, 1.0).or("1"),
        /// One of Open Image Denoise's rt_hdr .tza files, whose network then takes the place of the built-in filter.
        weights: Option<FileName> = File.optional(),
    }
}

pub const EFFECT: Effect = Effect {
    name: "denoise",
    summary: "Removes a path tracer's noise, guided by albedo and normals if the render has them. It belongs first.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Denoise,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { albedo, normal, strength, weights } = Settings::of(params);
    let path = weights.and_then(|file| file.path);
    let read = path.as_ref().map(|path| Unet::read(path).map_err(|error| params.error("weights", error.in_file(path))));
    let unet = read.transpose()?;
    let guides = [Guide::new("albedo", albedo, ALBEDO), Guide::new("normal", normal, NORMAL)];
    let guides = guides.into_iter().take(unet.as_ref().map_or(2, Unet::guides)).flatten().collect();
    let digest = unet.as_ref().map_or(0, |unet| unet.digest);
    let recipe = Recipe::fallible(move |graph, inputs| {
        let noisy = graph.linear(inputs[0]);
        let (guides, level) = (["albedo", "normal"].map(|key| guide::found(graph, key, noisy)), level(graph, noisy));
        let clean = match &unet {
            Some(unet) => unet.expand(graph, noisy, guides, level)?,
            None => filter::expand(graph, noisy, guides, level),
        };
        let finish = Kernel::new(wgsl!("effects/denoise")).with("strength", strength);
        Ok(graph.per_pixel(finish, noisy).and(clean).add())
    });
    Ok(Recipe { guides, ..recipe }.made_from(path, digest))
}

/// The reduction from which `exposure` in `denoise_exposure.wgsl` comes.
fn level(graph: &mut Graph, light: Tex) -> Tex {
    let mut means = light;
    for axis in [1, 0] {
        let mut sides = graph[means].size.sides();
        let length = sides[axis];
        sides[axis] = length.div_ceil(BLOCK);
        let kernel = Kernel::new(wgsl!("effects/denoise_blocks"))
            .with("axis", [0, 1].map(|each| i32::from(each == axis)))
            .with("length", length as f64 / sides[axis] as f64);
        let draft =
            graph.filter(kernel, means, if axis == 1 { BLOCK } else { 0 }).size(Size::from(sides)).one_channel();
        means = draft.stage("blocks").traits(|traits| traits.needs_float_range = true).add();
    }
    let kernel = Kernel::new(wgsl!("effects/denoise_level"));
    graph.reduce(kernel, means, Reduction { purpose: Purpose::Mean, bins: 1 })
}
