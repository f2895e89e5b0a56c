//! Turns an OpenColorIO processor into a kernel.

use std::path::{Path, PathBuf};

use ocio::gpu::{GpuShaderCreator, GpuShaderDesc, TextureType};
use ocio::{
    CdlTransform, FileTransform, FixedFunctionStyle, GpuLanguage, GroupTransform, Interpolation, OptimizationFlags,
    Processor, Transform, TransformDirection,
};
use xxhash_rust::xxh3::Xxh3;

use crate::color::{Primaries, ocio_error};
use crate::effects::aces2::Display;
use crate::effects::prelude::*;
use crate::error::contain;
use crate::pixels::Size;
use crate::shader::Table;
use crate::{Error, Result, text};

#[derive(Clone)]
pub struct Converted {
    pub kernel: Kernel,
    /// A hash of the code and the tables.
    pub digest: u128,
    /// The files that went into it.
    pub files: Vec<PathBuf>,
    /// Whether inputs above 1 give the same result as 1.
    pub ends_at_one: bool,
}

/// A table in any format that OpenColorIO reads. `id` chooses among the grades of a CDL file.
pub fn file(path: &Path, tetrahedral: bool, id: Option<&str>) -> Result<Converted> {
    let mut transform = FileTransform::new(&std::path::absolute(path)?.to_string_lossy());
    transform.ccc_id = grade_id(&transform.src, id)?;
    transform.interpolation = if tetrahedral { Interpolation::Best } else { Interpolation::Linear };
    let path = std::path::absolute(path)?;
    standalone(&Transform::File(transform), path.parent().unwrap_or(&path))
        .map_err(|error| error.hint("export the table again, as .cube if you can"))
}

/// The library would take the first of several grades without a word.
fn grade_id(path: &str, wanted: Option<&str>) -> Result<String> {
    let is_cdl = [".cc", ".ccc", ".cdl"].iter().any(|extension| path.to_lowercase().ends_with(extension));
    let grades =
        is_cdl.then(|| contain(|| CdlTransform::create_group_from_file(path).map_err(ocio_error))).transpose()?;
    let id_of = |(index, grade): (usize, &Transform)| match grade {
        Transform::Cdl(grade) if !grade.metadata.id().is_empty() => grade.metadata.id().into(),
        _ => index.to_string(),
    };
    let ids: Vec<String> = grades.iter().flat_map(|group| &group.transforms).enumerate().map(id_of).collect();
    match wanted {
        None if ids.len() > 1 => Err(Error::new(format!("it holds {} grades", ids.len()))
            .hint(format!("choose one with `id`: {}", text::list(ids)))),
        Some(id) if ids.iter().all(|known| known != id) => {
            Err(Error::new(format!("it has no grade `{id}`")).hint(text::suggest(id, ids)))
        }
        _ => Ok(wanted.unwrap_or_default().into()),
    }
}

/// Files that the transform refers to, as a CTF may, are looked for in `folder`.
fn standalone(transform: &Transform, folder: &Path) -> Result<Converted> {
    contain(|| {
        let mut config = ocio::Config::create_raw();
        config.set_search_path(&folder.to_string_lossy());
        convert(&config.get_processor_for_transform(transform, TransformDirection::Forward).map_err(ocio_error)?)
    })
}

fn shader_of(processor: &Processor, function: &str) -> Result<GpuShaderDesc> {
    let mut shader = GpuShaderDesc::new();
    shader.set_language(GpuLanguage::Wgsl);
    shader.set_allow_texture_1d(false);
    shader.set_function_name(function);
    shader.set_resource_prefix(function);
    let flags = OptimizationFlags::DEFAULT | OptimizationFlags::NO_DYNAMIC_PROPERTIES;
    processor
        .optimized_gpu_processor(flags)
        .and_then(|gpu| gpu.extract_gpu_shader_info(&mut shader))
        .map_err(ocio_error)?;
    Ok(shader)
}

/// If a processor holds the output transform of ACES 2.0, its display, and the shaders of what comes before and after.
fn around_aces2(processor: &Processor) -> Result<Option<(Display, [GpuShaderDesc; 2])>> {
    let transforms = processor.create_group_transform().transforms;
    let display = |(place, transform): (usize, &Transform)| {
        let Transform::FixedFunction(function) = transform else { return None };
        let is_aces2 = function.style == FixedFunctionStyle::AcesOutputTransform20;
        let (&peak, gamut) =
            function.params.split_first().filter(|_| is_aces2 && function.direction == TransformDirection::Forward)?;
        Some((place, Display { peak, gamut: Primaries(gamut.as_chunks().0.try_into().ok()?) }))
    };
    let Some((place, display)) = transforms.iter().enumerate().find_map(display) else { return Ok(None) };
    let part = |transforms: &[Transform], function: &str| {
        let group = Transform::Group(GroupTransform { transforms: transforms.into(), ..GroupTransform::new() });
        let processor = ocio::Config::create_raw().get_processor_for_transform(&group, TransformDirection::Forward);
        shader_of(&processor.map_err(ocio_error)?, function)
    };
    Ok(Some((display, [part(&transforms[..place], "before")?, part(&transforms[place + 1..], "after")?])))
}

pub(super) fn convert(processor: &Processor) -> Result<Converted> {
    let (display, shaders) = match around_aces2(processor)? {
        Some((display, shaders)) => (Some(display), shaders.into()),
        None => (None, vec![shader_of(processor, "transform")?]),
    };
    // The inverse of ACES 2.0 takes any colour whose `a` is zero for grey, and turns the odd blue or yellow pixel red.
    let code: String = shaders
        .iter()
        .map(|shader| shader.shader_text().replace("Aab.y == 0.0f", "all(Aab.yz == vec2f(0.0))"))
        .collect();
    let mut kernel = Kernel::foreign(code.clone()).include(wgsl!("effects/ocio"));
    let mut hasher = Xxh3::new();
    hasher.update(code.as_bytes());
    if let Some(display) = display {
        let joined = "fn transform(color: vec4f) -> vec4f { return after(vec4f(aces2(before(color).rgb), 1.0)); }";
        kernel = display.add_to(kernel.include(joined), Primaries::AP0)?;
        hasher.update(format!("{display:?}").as_bytes());
    }
    for (texture, is_3d) in shaders.iter().flat_map(|shader| {
        let flat = (0..shader.num_textures()).map(|index| (shader.texture(index), false));
        flat.chain((0..shader.num_3d_textures()).map(|index| (shader.texture_3d(index), true)))
    }) {
        let texture = texture.map_err(ocio_error)?;
        let slices = is_3d.then_some(texture.depth as usize);
        let size = Size::new(texture.width as usize, texture.height as usize * slices.unwrap_or(1));
        let channels = if texture.channel == TextureType::RedChannel { 1 } else { 3 };
        kernel = kernel.table(&texture.texture_name, &Table::new(size, channels, &texture.values, slices)?);
        hasher.update(bytemuck::cast_slice(&texture.values));
    }
    let has_tables = kernel.resource_count() > 0;
    let files: Vec<PathBuf> = processor.processor_metadata().files().iter().map(PathBuf::from).collect();
    let ends_at_one = has_tables && !files.is_empty() && {
        let mut greys = [1.0, 1.0, 1.0, 2.0, 2.0, 2.0];
        processor.default_cpu_processor().apply_rgb_slice(&mut greys);
        greys[..3] == greys[3..]
    };
    Ok(Converted { kernel, digest: hasher.digest128(), files, ends_at_one })
}
