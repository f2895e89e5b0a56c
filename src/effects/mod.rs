//! The effects. Each is one Rust file that declares its parameters and expands into graph nodes, the WGSL of those
//! nodes, and a row of [`REGISTRY`].

mod add;
mod auto_exposure;
mod bloom;
mod blur;
mod chromatic_aberration;
mod copy;
mod despike;
mod downsample;
mod exposure;
mod false_color;
mod fxaa;
mod grade;
mod grain;
mod invert;
mod lut;
mod mix;
mod ocio;
mod recipe;
mod resize;
mod scale;
mod shader;
mod sharpen;
mod space;
mod threshold;
mod tonemap;
mod upsample;
mod vignette;
mod white_balance;

use std::ops::RangeInclusive;

pub use auto_exposure::Meter;
pub use ocio::decoded;
pub use recipe::{Recipe, Role};

use crate::diagnostic::Diagnostic;
use crate::params::{Param, Params};

pub const REGISTRY: &[Effect] = &[
    copy::EFFECT,
    invert::EFFECT,
    scale::EFFECT,
    exposure::EFFECT,
    auto_exposure::EFFECT,
    white_balance::EFFECT,
    grade::EFFECT,
    tonemap::EFFECT,
    ocio::EFFECT,
    lut::EFFECT,
    false_color::EFFECT,
    fxaa::EFFECT,
    sharpen::EFFECT,
    despike::EFFECT,
    blur::EFFECT,
    bloom::EFFECT,
    threshold::EFFECT,
    downsample::EFFECT,
    upsample::EFFECT,
    add::EFFECT,
    mix::EFFECT,
    vignette::EFFECT,
    chromatic_aberration::EFFECT,
    grain::EFFECT,
    resize::EFFECT,
    shader::EFFECT,
];

#[derive(Debug)]
pub struct Effect {
    pub name: &'static str,
    pub summary: &'static str,
    /// How many textures it reads.
    pub inputs: RangeInclusive<usize>,
    pub params: &'static [Param],
    /// Decides which orders of passes are refused or warned of. Some of the parameters may be missing.
    pub role: fn(&Params) -> Role,
    /// Loads what the parameters name, once for a chain, given how many textures the pass reads.
    pub prepare: fn(&Params, usize) -> Prepared,
}

type Prepared = Result<Recipe, Problems>;

/// All that is wrong with one pass.
#[derive(Debug)]
pub struct Problems(pub Vec<Diagnostic>);

impl From<Diagnostic> for Problems {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}

pub fn find(name: &str) -> Option<&'static Effect> {
    REGISTRY.iter().find(|effect| effect.name == name)
}

/// What an effect's file needs.
mod prelude {
    pub(super) use super::{Effect, Prepared, Recipe, Role};
    pub use crate::graph::{Graph, Tex};
    pub use crate::params::{Kind::*, Param, Params, names};
    pub use crate::shader::Kernel;

    /// The text of a file under `shaders/`.
    macro_rules! wgsl {
        ($path:literal) => {
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl"))
        };
    }
    pub(super) use wgsl;
}
