use super::prelude::*;
use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::pixels::{Rect, Size};

params! {
    struct Settings {
        /// The largest part of this shape about the centre. Pixels that are not square count as they are shown.
        aspect: Option<f64> = Kind::Aspect.optional(),
        /// Exactly this part of the display window.
        r#box: Option<Rect> = Kind::Rect.optional(),
    }
}

pub const EFFECT: Effect = Effect {
    name: "crop",
    summary: "Makes a part of the picture the whole frame, and changes no pixel. Give `aspect` or `box`.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Framing,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { aspect, r#box: chosen } = Settings::of(params);
    if aspect.is_some() == chosen.is_some() {
        return Err(Diagnostic::error(
            params.at("box"),
            "`crop` takes one of `aspect` and `box`",
            "give one, as in aspect = 2.39",
        )
        .into());
    }
    Ok(Recipe::fallible(move |graph, inputs| {
        let (frame, pixel_aspect) = (graph[inputs[0]].frame(), f64::from(graph[inputs[0]].pixel_aspect));
        let part = chosen.unwrap_or_else(|| {
            let Size { width, height } = frame.size;
            let shaped = frame.size.reshaped(aspect.unwrap_or(1.0) / pixel_aspect);
            Rect::centred(Size::new(shaped.width.min(width), shaped.height.min(height)), frame.size)
        });
        if part.union(Rect::at_origin(frame.size)) != Rect::at_origin(frame.size) {
            let message = format!(
                "the box of {} at ({}, {}) does not lie within the frame of {}",
                part.size, part.x, part.y, frame.size
            );
            return Err(Error::new(message).hint("give a box inside it, and `pad` the result if it is to be larger"));
        }
        Ok(graph.reframed(inputs[0], Rect { x: frame.x + part.x, y: frame.y + part.y, ..part }).add())
    }))
}
