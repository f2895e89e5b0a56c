mod cube;

use std::sync::Arc;

use xxhash_rust::xxh3::xxh3_128;

use super::prelude::*;
use super::space::Space;
use crate::Result;
use crate::image::{Pixels, Size};
use crate::shader::Table;
use cube::{Cube, Entries};

pub const EFFECT: Effect = Effect {
    name: "lut",
    summary: "Applies a lookup table: .cube in its 1D, 3D, shaper and domain forms, or any other format that \
     OpenColorIO reads.",
    inputs: 1..=1,
    params: &[
        Param::new("file", File, "The table.").required(),
        Param::new(
            "interpolation",
            Choice(|| vec!["tetrahedral", "trilinear"]),
            "How a 3D table is read between its entries.",
        )
        .or("tetrahedral"),
        Space::any("space", "What the table expects.").or("encoded"),
        Space::any("output_space", "What the table gives. By default, the same."),
    ],
    role: Space::role_of,
    prepare,
};

/// A table of 256³ entries takes about half of this.
const MAX_FILE_BYTES: u64 = 1 << 30;
/// A 1D table is wrapped into rows of this length, to fit any GPU. `lut.wgsl` must agree.
const ROW: usize = 4096;

fn prepare(params: &Params, _: usize) -> Prepared {
    let path = params.optional_path("file").expect("no built-in chain has a table");
    let tetrahedral = params.text("interpolation") == "tetrahedral";
    let in_file = |error: crate::Error| params.error("file", error.in_file(&path));
    let (kernel, digest, domain_end) =
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("cube")) {
            let text = crate::text_file::read(&path, MAX_FILE_BYTES).map_err(in_file)?;
            let cube = Cube::parse(&text).map_err(|(span, error)| {
                crate::diagnostic::Diagnostic::located(
                    &crate::diagnostic::Location::of(path.display(), &text, None).at(span),
                    error,
                )
            })?;
            let first = cube.curves.as_ref().or(cube.lattice.as_ref());
            (
                kernel(&cube, tetrahedral).map_err(in_file)?,
                xxh3_128(text.as_bytes()),
                first.map(|first| first.domain[1].into_iter().fold(f64::INFINITY, f64::min)),
            )
        } else {
            let converted = super::ocio::file(&path, tetrahedral).map_err(in_file)?;
            (converted.kernel, converted.digest, converted.ends_at_one.then_some(1.0))
        };

    let (space, output_space) = (Space::of(params), Space::optional(params, "output_space"));
    let recipe = Recipe::new(move |graph, inputs| {
        let level =
            if space.role() == Role::Encoded { Some(graph.encoding().transfer.peak().into()) } else { domain_end };
        level.into_iter().for_each(|level| graph.note_clip(inputs[0], level, "falls outside the table"));
        let input = space.convert(graph, inputs[0], true);
        let relabel = Space::relabel(output_space, graph, input);
        let looked_up = graph.per_pixel(kernel.clone(), input).costly().traits(relabel).add();
        graph.repair(looked_up)
    });
    Ok(recipe.made_from([path], digest))
}

fn kernel(cube: &Cube, tetrahedral: bool) -> Result<Kernel> {
    let table = |entries: Option<&Entries>, size: fn(usize) -> Size, is_3d: bool| {
        // The shader binds both tables, so an absent one is a single texel.
        let side = entries.map_or(1, |entries| entries.side);
        let mut values = entries.map_or(Vec::new(), |entries| entries.values.clone());
        values.resize(3 * size(side).area() as usize, 0.0);
        Pixels::from_floats(size(side), 3, &values)
            .map(|pixels| Arc::new(Table { pixels, slices: is_3d.then_some(side) }))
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
