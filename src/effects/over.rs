use super::prelude::*;
use super::resize::resized;
use crate::graph::{Graph, Tex, Traits};
use crate::pixels::Size;

choices! {
    enum Fit {
        Cover = "cover",
        Contain = "contain",
        Stretch = "stretch",
    }
}

params! {
    struct Settings {
        /// How a back of another shape is brought to the front's frame: cut to fill it, whole between black bars, or
        /// stretched.
        fit: Fit = Kind::choice::<Fit>().or("cover"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "over",
    summary: "Lays its first input over its second, in linear light. A plate that is a finished picture belongs after the \
     tone map.",
    inputs: 2..=2,
    params: Settings::PARAMS,
    role: |_| Role::Compositing,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let fit = Settings::of(params).fit;
    let recipe = Recipe::sized(move |graph, inputs, size| {
        let front = graph.resampled(inputs[0], size.unwrap_or(graph[inputs[0]].size));
        let front = graph.linear(front);
        let back = graph.matching(inputs[1], front);
        let back = fitted(graph, back, graph[front], fit);
        let is_opaque = graph[back].opaque;
        Ok(graph
            .per_pixel(Kernel::new(wgsl!("effects/over")), front)
            .and(back)
            .traits(|traits| traits.opaque |= is_opaque)
            .add())
    });
    Ok(Recipe { unmasked_read: 1, ..recipe })
}

/// `back` with its frame centred on that of `front`, in a texture of the same size.
fn fitted(graph: &mut Graph, back: Tex, front: Traits, fit: Fit) -> Tex {
    let (own, frame) = (graph[back], front.frame());
    // A plate that was squeezed as the render is may well not say so.
    if (own.size, own.frame()) == (front.size, frame) {
        return back;
    }
    let aspect = own.frame_size[0] / own.frame_size[1] * f64::from(own.pixel_aspect / front.pixel_aspect);
    let pairs = frame.size.reshaped(aspect).sides().into_iter().zip(frame.size.sides());
    let sides: Vec<usize> = pairs
        .map(|(shaped, side)| match fit {
            Fit::Cover => shaped.max(side),
            Fit::Contain => shaped.min(side),
            Fit::Stretch => side,
        })
        .collect();
    let size = Size::new(sides[0], sides[1]);
    let back = resized(graph, back, size);
    let centred = |corner: i64, axis: usize| corner + (frame.size.sides()[axis] as i64 - sides[axis] as i64) / 2;
    match size == front.size && size == frame.size {
        true => back,
        false => graph.placed(back, [centred(frame.x, 0), centred(frame.y, 1)], front.size, [0.0; 3]),
    }
}
