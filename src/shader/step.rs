//! The WGSL of one step, and what it must be bound to.

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use super::resource::Resource;
use crate::pixels::Size;
use crate::{Error, Result};

/// The reach of a read that may land on any row.
pub const ANYWHERE: usize = usize::MAX / 4;

/// Where a function gets pixels from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A texture of the plan.
    Texture(usize),
    /// An earlier function of the same shader.
    Function(usize),
}

/// The square of texels that a filter with many taps reads, which a device may fetch once for many pixels.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// How many half texels lie under a pixel along each axis: 4 when halving and 1 when doubling.
    pub half_texels: i32,
    /// How many texels past those it reads, on every side.
    pub reach: usize,
}

/// A WGSL function from a pixel's coordinates to its colour.
#[derive(Clone, Debug)]
pub struct PixelFunction {
    pub name: String,
    pub size: Size,
    /// How many channels of its result are of use, from 0 for a reduction to 4.
    pub channels: usize,
    /// What it reads, and how many rows away from the place under its own pixel.
    pub reads: Vec<(Origin, usize)>,
}

#[derive(Clone, Debug)]
pub struct Shader {
    pub source: String,
    /// Global variables by name. Each takes its place in this list as its binding in group 0.
    pub bindings: Vec<(String, Resource)>,
    /// The last gives the step's result. The others are work folded into reads, which a device may cache.
    pub functions: Vec<PixelFunction>,
    /// If there is one, that filter reads through `fetch_tiled`, which the device builds on `fetch_untiled`.
    pub footprint: Option<Footprint>,
    /// The reductions that its last function feeds. For each, the device defines `fn postfx_tallyN(bin, value, pixel)`.
    pub tallies: Vec<usize>,
    /// Whether any of it comes from a user or from OpenColorIO.
    pub has_foreign_code: bool,
    /// The largest finite value that a fragment shader's target holds, if a float may exceed it.
    pub fragment_limit: Option<f32>,
    /// Whether the last function is a user's `@fragment` entry point.
    pub is_fragment: bool,
}

/// A shader that naga has parsed and accepted.
pub struct Parsed {
    pub module: naga::Module,
    pub info: ModuleInfo,
}

impl Shader {
    pub fn main(&self) -> &PixelFunction {
        self.functions.last().expect("a shader has a function")
    }

    /// What a device that keeps no tiles appends.
    pub fn untiled(&self) -> &'static str {
        self.footprint.map_or("", |_| "fn fetch_tiled(pixel: vec2i) -> vec4f { return fetch_untiled(pixel); }")
    }

    /// Parses the source followed by `appendix`. Other bound globals take the places after our `bindings`, from the
    /// last declared backwards, so the appendix's come first.
    pub fn parse(&self, appendix: &str) -> Result<Parsed> {
        let source = format!("{}\n{appendix}", self.source);
        let mut module = naga::front::wgsl::parse_str(&source).map_err(|error| Error::new(error.message()))?;
        if self.is_fragment && !self.tallies.is_empty() {
            super::fragment::finish_result(&mut module, &self.main().name);
            super::fragment::choose_fine_derivatives(&mut module);
        }
        let mut unbound = self.bindings.len() as u32..;
        for (_, global) in module.global_variables.iter_mut().rev() {
            let place = self.bindings.iter().position(|(name, _)| Some(name) == global.name.as_ref());
            if place.is_some() || global.binding.is_some() {
                let binding = place.map(|place| place as u32).or_else(|| unbound.next());
                global.binding = binding.map(|binding| naga::ResourceBinding { group: 0, binding });
            }
        }
        let info = validate(&module).map_err(|error| Error::new(causes(&error)))?;
        Ok(Parsed { module, info })
    }
}

pub fn validate(module: &naga::Module) -> Result<ModuleInfo, Box<naga::WithSpan<naga::valid::ValidationError>>> {
    Validator::new(
        ValidationFlags::all(),
        Capabilities::default() | Capabilities::LINEAR_INTERPOLATION | Capabilities::IMMEDIATES,
    )
    .validate(module)
}

/// An error and all that led to it, on one line.
pub fn causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
