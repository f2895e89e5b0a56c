use super::prelude::*;
use crate::diagnostic::Diagnostic;
use crate::graph::Traits;
use crate::image::Size;
use crate::shader::ANYWHERE;

const LONGEST_SIDE: f64 = (1 << 24) as f64;
/// Beyond this the picture is first averaged down, since drivers cut very long loops short.
const LARGEST_RATIO: f64 = 256.0;

pub const EFFECT: Effect = Effect {
    name: "resize",
    summary: "Resizes the display window in linear light, without ringing. \
     Give one of `size`, `fit`, `width`, `height` and `scale`, or only `desqueeze`.",
    inputs: 1..=1,
    params: &[
        Param::new("size", crate::params::Kind::Size, "Exactly this size, stretching if need be."),
        Param::new("fit", crate::params::Kind::Size, "The largest size of the same shape that fits in this."),
        Param::new("width", Integer(1.0, LONGEST_SIDE), "This width, keeping the shape unless `height` is given too."),
        Param::new("height", Integer(1.0, LONGEST_SIDE), "This height, keeping the shape unless `width` is given too."),
        Param::new("scale", Number(0.0001, 64.0), "Multiplies both sides."),
        Param::new("enlarge", Flag, "With `false`, a picture that is already small enough keeps its size.").or("true"),
        Param::new("desqueeze", Flag, "Widens the picture by its pixel aspect, so that pixels become square.")
            .or("false"),
    ],
    role: |_| Role::Plain,
    prepare,
};

#[derive(Clone, Copy)]
enum Goal {
    Exactly([f64; 2]),
    Within([f64; 2]),
    Times(f64),
}

fn prepare(params: &Params, _: usize) -> Prepared {
    let sides = |name| params.optional_size(name).map(|size| size.sides().map(|side| side as f64));
    let by_side = match ["width", "height"].map(|name| params.optional_number(name)) {
        [None, None] => None,
        [Some(width), Some(height)] => Some(Goal::Exactly([width, height])),
        one => Some(Goal::Within(one.map(|side| side.unwrap_or(f64::INFINITY)))),
    };
    let goals = [
        ("size", sides("size").map(Goal::Exactly)),
        ("fit", sides("fit").map(Goal::Within)),
        ("width", by_side),
        ("scale", params.optional_number("scale").map(Goal::Times)),
    ];
    let mut goals = goals.into_iter().filter_map(|(name, goal)| Some((name, goal?)));
    let (goal, desqueeze) = (goals.next().map(|(_, goal)| goal), params.flag("desqueeze"));
    let resolution = params.get("resolution").map(|_| "resolution");
    let hint = "give one of `size`, `fit`, `width` with `height`, and `scale`";
    if let Some(second) = goals.next().map(|(name, _)| name).or(goal.and(resolution)) {
        return Err(Diagnostic::error(params.at(second), "the new size is given twice", hint).into());
    }
    if goal.is_none() && resolution.is_none() && !desqueeze {
        return Err(Diagnostic::error(params.at("effect"), "the new size is missing", hint).into());
    }
    let enlarges = params.flag("enlarge");
    Ok(Recipe::sized(move |graph, inputs, resolution| {
        let goal = resolution.map(|size| Goal::Exactly(size.sides().map(|side| side as f64))).or(goal);
        let size = goal.unwrap_or(Goal::Times(1.0)).size(&graph[inputs[0]], desqueeze, enlarges);
        // Rows first: a column of taps reads along rows, which is quickest, and leaves fewer to gather from.
        let rows_done = along(graph, inputs[0], 1, size.height);
        let resized = along(graph, rows_done, 0, size.width);
        Ok(if desqueeze {
            graph.unchanged(resized).glue().traits(|traits| traits.pixel_aspect = 1.0).add()
        } else {
            resized
        })
    }))
}

impl Goal {
    fn size(self, input: &Traits, desqueeze: bool, enlarges: bool) -> Size {
        let shape =
            [input.frame_size[0] * if desqueeze { input.pixel_aspect.into() } else { 1.0 }, input.frame_size[1]];
        let sides = match self {
            Self::Exactly(sides) => sides,
            Self::Within([width, height]) => shape.map(|side| side * f64::min(width / shape[0], height / shape[1])),
            Self::Times(scale) => shape.map(|side| side * scale),
        };
        let sides = if enlarges { sides } else { [0, 1].map(|axis| sides[axis].min(shape[axis])) };
        sides.map(|side| side.round().clamp(1.0, u32::MAX.into()) as usize).into()
    }
}

/// Maps the display window onto `length` pixels along one axis.
fn along(graph: &mut Graph, input: Tex, axis: usize, length: usize) -> Tex {
    let Traits { size, frame_origin, frame_size, .. } = graph[input];
    let has_no_overscan = frame_origin[axis] == 0.0 && frame_size[axis] == size.sides()[axis] as f64;
    if has_no_overscan && size.sides()[axis] == length {
        return input;
    }
    let ratio = frame_size[axis] / length as f64;
    if ratio > LARGEST_RATIO {
        let mut sides = size.sides();
        sides[axis] = (sides[axis] as f64 * (LARGEST_RATIO / 2.0) / ratio).ceil() as usize;
        let averaged = graph.resampled(input, sides.into());
        return along(graph, averaged, axis, length);
    }
    let taps = if ratio < 1.0 { 4 } else { (2.0 * ratio).ceil() as usize };
    let kernel = Kernel::new(wgsl!("effects/resize"))
        .with("axis", [0, 1].map(|each| i32::from(each == axis)))
        .with("origin", frame_origin[axis])
        .with("ratio", ratio)
        .with("taps", taps as i32);
    let reach = match axis {
        0 => 0,
        _ if has_no_overscan => taps,
        _ => ANYWHERE,
    };
    let mut sides = size.sides();
    sides[axis] = length;
    let input = graph.linear(input);
    let draft = graph.filter(kernel, input, reach).size(sides.into()).absorbing().stage(["columns", "rows"][axis]);
    draft.traits(|traits| (traits.frame_origin[axis], traits.frame_size[axis]) = (0.0, length as f64)).add()
}
