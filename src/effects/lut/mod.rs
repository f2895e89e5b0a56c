mod cube;
mod picture;

use std::path::Path;
use std::sync::Arc;

use super::prelude::*;
use super::space::Space;
use crate::Result;
use crate::diagnostic::{Diagnostic, Location};
use crate::params::FileName;
use crate::pixels::Size;
use crate::shader::Table;
use cube::{Cube, Entries};

choices! {
    enum Interpolation {
        Tetrahedral = "tetrahedral",
        Trilinear = "trilinear",
    }
}

params! {
    struct Settings {
        /// The table.
        file: Option<FileName> = File.required(),
        /// Which grade to take from a .ccc or .cdl file that holds several.
        id: Option<String> = Text.optional(),
        /// How a 3D table is read between its entries.
        interpolation: Interpolation = Kind::choice::<Interpolation>().or("tetrahedral"),
        /// What the table expects.
        space: Space = Space::ANY.or("encoded"),
        /// What the table gives. By default, the same.
        output_space: Option<Space> = Space::ANY.optional(),
    }
}

pub const EFFECT: Effect = Effect {
    name: "lut",
    summary: "Applies a lookup table: .cube in its 1D, 3D, shaper and domain forms, a picture of one as a strip, \
     a grid or a Hald square, or any other format that OpenColorIO reads.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |params| Settings::of(params).space.role(),
    prepare,
};

/// A table of 256³ entries takes about half of this.
const MAX_FILE_BYTES: u64 = 1 << 30;
/// A 1D table is wrapped into rows of this length, to fit any GPU. `lut.wgsl` must agree.
const ROW: usize = 4096;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let path = settings.file.and_then(|file| file.path).ok_or_else(|| {
        Diagnostic::error(params.at("effect"), "a `lut` pass needs its own `file`", "give the path of a table")
    })?;
    let tetrahedral = settings.interpolation == Interpolation::Tetrahedral;
    let in_file = |error: crate::Error| params.error("file", error.in_file(&path));
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let id = settings.id.as_deref();
    if id.is_some() && !["cc", "ccc", "cdl"].contains(&&*extension) {
        return Err(Diagnostic::error(params.at("id"), "only a CDL file has ids", "leave `id` out").into());
    }
    let own = read_cube(&path, params.at("file"))?;
    let mut files = vec![path.clone()];
    let (kernel, digest, domain_end) = match own {
        Some(cube) => (kernel(&cube, tetrahedral).map_err(in_file)?, cube.digest(), cube.domain_end()),
        None => {
            let converted = super::ocio::file(&path, tetrahedral, id).map_err(in_file)?;
            files.extend(converted.files);
            (converted.kernel, converted.digest, converted.ends_at_one.then_some(1.0))
        }
    };

    let (space, output_space) = (settings.space, settings.output_space);
    let recipe = Recipe::new(move |graph, inputs| {
        let level =
            if space.role() == Role::Encoded { Some(graph.peak(graph.encoding().transfer)) } else { domain_end };
        level.into_iter().for_each(|level| graph.note_clip(inputs[0], level, "falls outside the table"));
        space.through_curve(graph, inputs[0], |graph, surface| {
            let relabel = Space::relabel(output_space, graph, surface);
            let looked_up = graph.per_pixel(kernel.clone(), surface).costly().traits(relabel).add();
            graph.repair(looked_up)
        })
    });
    Ok(Recipe { stored_reads: vec![space == Space::Data], ..recipe }.made_from(files, digest))
}

/// `None` for a format that only OpenColorIO reads. `at` is where the chain names the file.
fn read_cube(path: &Path, at: &Location) -> Result<Option<Cube>, Diagnostic> {
    match &*path.extension().unwrap_or_default().to_string_lossy().to_lowercase() {
        "cube" => {
            let text = crate::text_file::read(path, MAX_FILE_BYTES);
            let text = text.map_err(|error| Diagnostic::located(at, error.in_file(path)))?;
            let located =
                |(span, error)| Diagnostic::located(&Location::of(path.display(), &text, None).at(span), error);
            Cube::parse(&text).map(Some).map_err(located)
        }
        "png" | "tif" | "tiff" | "exr" | "tga" | "webp" | "jpg" | "jpeg" => {
            picture::read(path).map(Some).map_err(|error| Diagnostic::located(at, error))
        }
        _ => Ok(None),
    }
}

/// A file's 3D table as a texture, and a hash of it.
pub fn lattice_table(
    path: &Path,
    at: &Location,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Arc<Table>, u128), Diagnostic> {
    let Some(cube @ Cube { lattice: Some(Entries { side, values, domain }), curves }) = &read_cube(path, at)? else {
        let hint = "give a 3D .cube or a picture of one; `postfx bake` makes a .cube of any `lut` pass";
        return Err(Diagnostic::error(at, format!("{} has no 3D table that a texture can hold", path.display()), hint));
    };
    if curves.is_some() || *domain != [[0.0; 3], [1.0; 3]] {
        let message =
            format!("the texture gets only the 3D table of {}, without its shaper or its domain", path.display());
        warnings.push(Diagnostic::warning(at, message, "apply those in the shader, or use a `lut` pass"));
    }
    let table = Table::new(Size::new(*side, side * side), 3, values, Some(*side));
    Ok((table.map_err(|error| Diagnostic::located(at, error))?, cube.digest()))
}

fn kernel(cube: &Cube, tetrahedral: bool) -> Result<Kernel> {
    let table = |entries: Option<&Entries>, size: fn(usize) -> Size, is_3d: bool| {
        // The shader binds both tables, so an absent one is a single texel.
        let side = entries.map_or(1, |entries| entries.side);
        let mut values = entries.map_or(Vec::new(), |entries| entries.values.clone());
        values.resize(3 * size(side).area() as usize, 0.0);
        Table::new(size(side), 3, &values, is_3d.then_some(side))
    };
    let describe = |kernel: Kernel, [side, start, scale]: [&'static str; 3], entries: Option<&Entries>| {
        let (count, [low, high]) = entries.map_or((0, [[0.0; 3], [1.0; 3]]), |entries| (entries.side, entries.domain));
        kernel
            .with(side, count as i32)
            .with(start, low)
            .with(scale, [0, 1, 2].map(|channel| 1.0 / (high[channel] - low[channel])))
    };
    let kernel = Kernel::new(wgsl!("effects/lut"))
        .table("curves", &table(cube.curves.as_ref(), |len| Size::new(len.min(ROW), len.div_ceil(ROW)), false)?)
        .table("lattice", &table(cube.lattice.as_ref(), |side| Size::new(side, side * side), true)?)
        .with("tetrahedral", tetrahedral);
    let kernel = describe(kernel, ["curve_length", "curve_start", "curve_scale"], cube.curves.as_ref());
    Ok(describe(kernel, ["lattice_side", "lattice_start", "lattice_scale"], cube.lattice.as_ref()))
}
