use super::prelude::*;
use crate::Error;
use crate::diagnostic::Diagnostic;
use crate::pixels::{Rect, Size};

params! {
    struct Settings {
        /// The smallest frame of this shape around the picture. Pixels that are not square count as they are shown.
        aspect: Option<f64> = Kind::Aspect.optional(),
        /// A frame of exactly this size.
        size: Option<Size> = Kind::Size.optional(),
        /// The opaque colour of the bars. After the tone map, it comes out exactly.
        color: [f64; 3] = Kind::HexColor.or("#000000"),
    }
}

pub const EFFECT: Effect = Effect {
    name: "pad",
    summary: "Centres the picture in a larger frame, between bars. Give `aspect` or `size`.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Framing,
    prepare,
};

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { aspect, size, color } = Settings::of(params);
    if aspect.is_some() == size.is_some() {
        return Err(Diagnostic::error(
            params.at("size"),
            "`pad` takes one of `aspect` and `size`",
            "give one, as in aspect = \"16:9\"",
        )
        .into());
    }
    Ok(Recipe::fallible(move |graph, inputs| {
        let (frame, pixel_aspect) = (graph[inputs[0]].frame(), f64::from(graph[inputs[0]].pixel_aspect));
        let Size { width, height } = frame.size;
        let size = size.unwrap_or_else(|| {
            let shaped = frame.size.reshaped(aspect.unwrap_or(1.0) / pixel_aspect);
            Size::new(shaped.width.max(width), shaped.height.max(height))
        });
        if size.width < width || size.height < height {
            return Err(Error::new(format!("the picture of {} does not fit in {size}", frame.size))
                .hint(format!("put a `resize` before it, with fit = \"{size}\"")));
        }
        let place = Rect::centred(frame.size, size);
        Ok(graph.placed(inputs[0], [place.x, place.y], size, color))
    }))
}
