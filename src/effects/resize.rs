use super::prelude::*;
use crate::diagnostic::Diagnostic;
use crate::graph::{Graph, Tex, Traits};
use crate::pixels::Size;
use crate::shader::ANYWHERE;

const LONGEST_SIDE: f64 = (1 << 24) as f64;
/// Beyond this the picture is first averaged down, since drivers cut very long loops short.
const LARGEST_RATIO: f64 = 256.0;

params! {
    struct Settings {
        /// Exactly this size, stretching if need be.
        size: Option<Size> = Kind::Size.optional(),
        /// The largest size of the same shape that fits in this.
        fit: Option<Size> = Kind::Size.optional(),
        /// This width, keeping the shape unless `height` is given too.
        width: Option<i32> = Integer(1.0, LONGEST_SIDE).optional(),
        /// This height, keeping the shape unless `width` is given too.
        height: Option<i32> = Integer(1.0, LONGEST_SIDE).optional(),
        /// Multiplies both sides.
        scale: Option<f64> = Number(0.0001, 64.0).optional(),
        /// With `false`, a picture that is already small enough keeps its size.
        enlarge: bool = Flag.or("true"),
        /// Widens the picture by its pixel aspect, so that pixels become square.
        desqueeze: bool = Flag.or("false"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "resize",
    summary: "Resizes the display window in linear light, without ringing. \
     Give one of `size`, `fit`, `width`, `height` and `scale`, or only `desqueeze`.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Resizing,
    prepare,
};

#[derive(Clone, Copy)]
enum Goal {
    Exactly([f64; 2]),
    Within([f64; 2]),
    Times(f64),
}

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let settings = Settings::of(params);
    let sides = |size: Option<Size>| size.map(|size| size.sides().map(|side| side as f64));
    let by_side = match [settings.width, settings.height].map(|side| side.map(f64::from)) {
        [None, None] => None,
        [Some(width), Some(height)] => Some(Goal::Exactly([width, height])),
        one => Some(Goal::Within(one.map(|side| side.unwrap_or(f64::INFINITY)))),
    };
    let goals = [
        ("size", sides(settings.size).map(Goal::Exactly)),
        ("fit", sides(settings.fit).map(Goal::Within)),
        ("width", by_side),
        ("scale", settings.scale.map(Goal::Times)),
    ];
    let mut goals = goals.into_iter().filter_map(|(name, goal)| Some((name, goal?)));
    let (goal, desqueeze) = (goals.next().map(|(_, goal)| goal), settings.desqueeze);
    let resolution = params.get("resolution").map(|_| "resolution");
    let hint = "give one of `size`, `fit`, `width` with `height`, and `scale`";
    if let Some(second) = goals.next().map(|(name, _)| name).or(goal.and(resolution)) {
        return Err(Diagnostic::error(params.at(second), "the new size is given twice", hint).into());
    }
    if goal.is_none() && resolution.is_none() && !desqueeze {
        return Err(Diagnostic::error(params.at("effect"), "the new size is missing", hint).into());
    }
    let enlarges = settings.enlarge;
    Ok(Recipe::sized(move |graph, inputs, resolution| {
        let goal = resolution.map(|size| Goal::Exactly(size.sides().map(|side| side as f64))).or(goal);
        let size = goal.unwrap_or(Goal::Times(1.0)).size(&graph[inputs[0]], desqueeze, enlarges);
        let resized = resized(graph, inputs[0], size);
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

/// The display window of `input` at another size.
pub fn resized(graph: &mut Graph, input: Tex, size: Size) -> Tex {
    // Rows first: a column of taps reads along rows, which is quickest, and leaves fewer to gather from.
    let rows_done = along(graph, input, 1, size.height);
    along(graph, rows_done, 0, size.width)
}

/// Maps the display window onto `length` pixels along one axis.
fn along(graph: &mut Graph, input: Tex, axis: usize, length: usize) -> Tex {
    let Traits { size, frame_origin, frame_size, .. } = graph[input];
    let has_no_overscan = frame_origin[axis] == 0.0 && frame_size[axis] == size.sides()[axis] as f64;
    if has_no_overscan && size.sides()[axis] == length {
        return input;
    }
    let ratio = frame_size[axis] / length as f64;
    let mut sides = size.sides();
    if graph[input].content.forbids_averaging() {
        let (mut origin, mut ratios) = ([0.0; 2], [1.0; 2]);
        (sides[axis], origin[axis], ratios[axis]) = (length, frame_origin[axis], ratio);
        let draft = graph.nearest(input, sides.into(), origin, ratios);
        return draft
            .traits(|traits| (traits.frame_origin[axis], traits.frame_size[axis]) = (0.0, length as f64))
            .add();
    }
    if ratio > LARGEST_RATIO {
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
    sides[axis] = length;
    let input = graph.linear(input);
    let draft = graph
        .filter(kernel, input, reach)
        .channelwise()
        .size(sides.into())
        .absorbing()
        .stage(["columns", "rows"][axis]);
    draft.traits(|traits| (traits.frame_origin[axis], traits.frame_size[axis]) = (0.0, length as f64)).add()
}
