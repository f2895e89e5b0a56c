//! The effects. Each is one Rust file that declares its parameters and expands into graph nodes, the WGSL of those
//! nodes, and a row of [`REGISTRY`].

mod aces2;
mod add;
mod auto_exposure;
mod bloom;
mod blur;
mod burn_in;
mod caption;
mod cdl;
mod chromatic_aberration;
mod copy;
mod crop;
mod defocus;
mod denoise;
mod despike;
mod downsample;
mod effect;
mod exposure;
mod false_color;
mod fxaa;
mod grade;
mod grain;
mod guide;
mod invert;
pub mod legend;
mod local_exposure;
mod lut;
mod meter;
mod mix;
mod multiply;
mod ocio;
mod over;
mod pad;
mod prelude;
mod recipe;
mod resize;
mod scale;
mod shader;
mod sharpen;
mod smaa;
mod space;
mod streaks;
mod threshold;
mod tonemap;
mod upsample;
mod vignette;
mod white_balance;

pub use caption::Facts;
pub use effect::Effect;
pub use guide::Guide;
pub use meter::Meter;
pub use ocio::decoded;
pub use recipe::{Recipe, Role};
pub use shader::{check_alone as check_shader_alone, is_shader_name};

pub const REGISTRY: &[Effect] = &[
    copy::EFFECT,
    invert::EFFECT,
    scale::EFFECT,
    exposure::EFFECT,
    auto_exposure::EFFECT,
    local_exposure::EFFECT,
    white_balance::EFFECT,
    grade::EFFECT,
    cdl::EFFECT,
    tonemap::EFFECT,
    ocio::EFFECT,
    lut::EFFECT,
    false_color::EFFECT,
    fxaa::EFFECT,
    smaa::EFFECT,
    sharpen::EFFECT,
    despike::EFFECT,
    denoise::EFFECT,
    blur::EFFECT,
    defocus::EFFECT,
    bloom::EFFECT,
    streaks::EFFECT,
    threshold::EFFECT,
    downsample::EFFECT,
    upsample::EFFECT,
    add::EFFECT,
    multiply::EFFECT,
    mix::EFFECT,
    over::EFFECT,
    vignette::EFFECT,
    chromatic_aberration::EFFECT,
    grain::EFFECT,
    resize::EFFECT,
    crop::EFFECT,
    pad::EFFECT,
    burn_in::EFFECT,
    shader::EFFECT,
];

pub fn find(name: &str) -> Option<&'static Effect> {
    REGISTRY.iter().find(|effect| effect.name == name)
}
