//! The `text` effect.

use std::sync::Arc;

use super::caption::{Caption, MARGIN, PADDING, Template};
use super::prelude::*;
use crate::graph::{Graph, Tex};
use crate::lettering::Font;
use crate::named::Named;
use crate::params::FileName;
use crate::pixels::Size;
use crate::shader::{ANYWHERE, FETCH};

/// Shares of the frame across and down.
#[derive(Clone, Copy)]
struct Anchor([f32; 2]);

impl Named for Anchor {
    const NAMED: &[(&str, Self)] = &[
        ("top_left", Self([0.0, 0.0])),
        ("top", Self([0.5, 0.0])),
        ("top_right", Self([1.0, 0.0])),
        ("left", Self([0.0, 0.5])),
        ("center", Self([0.5, 0.5])),
        ("right", Self([1.0, 0.5])),
        ("bottom_left", Self([0.0, 1.0])),
        ("bottom", Self([0.5, 1.0])),
        ("bottom_right", Self([1.0, 1.0])),
    ];
}

params! {
    struct Settings {
        /// It may have several lines, tabs that spread a line over equal columns, and the fields `{frame}`, `{timecode}`, `{stem}`, `{name}` (the stem without its
        /// frame number) and `{meta:NAME}` (an attribute of an EXR or a PNG).
        text: Option<String> = Text.required(),
        /// Where in the frame it stands.
        at: Anchor = Kind::choice::<Anchor>().or("bottom_left"),
        /// The height of a line, as a share of the frame's. A line that is too long is made smaller.
        size: f64 = Number(0.001, 1.0).or("0.035"),
        /// The colour of the letters.
        color: [f64; 3] = Kind::HexColor.or("#ffffff"),
        /// How far the picture behind the text fades to black, or behind dark letters to white.
        backing: f64 = Number(0.0, 1.0).or("0.9"),
        /// A TrueType or OpenType file. By default Hack, which has Latin, Greek and Cyrillic.
        font: Option<FileName> = File.optional(),
    }
}

pub const EFFECT: Effect = Effect {
    name: "text",
    summary: "Burns text in, on a backing that keeps it legible. It belongs after the tone map.",
    inputs: 1..=1,
    params: Settings::PARAMS,
    role: |_| Role::Plain,
    prepare,
};

/// In pixels. Smaller letters cannot be read.
const LEAST_LINE_HEIGHT: f32 = 10.0;

fn prepare(params: &Params, _: &[String]) -> Prepared {
    let Settings { text, at: Anchor([across, down]), size, color, backing, font } = Settings::of(params);
    let template = Template::parse(&text.unwrap_or_default()).map_err(|error| params.error("text", error))?;
    let path = font.and_then(|font| font.path);
    let read = path.as_ref().map(|path| Font::read(path).map_err(|error| params.error("font", error.in_file(path))));
    let (font, digest) = read.transpose()?.unwrap_or_else(|| (Font::built_in(), 0));
    let caption = Caption { template, font, across };
    let style = Style { lines: caption.template.lines(), size, down, color, backing };
    let recipe = Recipe::new(move |graph, inputs| style.onto(graph, inputs[0]));
    Ok(recipe.captioned(Some(Arc::new(caption))).made_from(path, digest))
}

/// How the current pass's caption is laid on a picture.
#[derive(Clone, Copy)]
pub struct Style {
    pub lines: usize,
    /// The height of a line, as a share of the frame's.
    pub size: f64,
    /// From 0 at the top to 1 at the bottom.
    pub down: f32,
    pub color: [f64; 3],
    pub backing: f64,
}

impl Style {
    /// In pixels.
    pub fn line_height(self, frame: Size) -> f32 {
        (self.size as f32 * frame.height as f32).max(LEAST_LINE_HEIGHT)
    }

    pub fn onto(self, graph: &mut Graph, picture: Tex) -> Tex {
        let (Self { lines, down, color, backing, .. }, picture) = (self, graph.linear(picture));
        let (frame, pixel_aspect) = (graph[picture].frame(), graph[picture].pixel_aspect);
        let line = self.line_height(frame.size);
        let height = (((lines as f32 + 2.0 * PADDING) * line).ceil() as usize).min(frame.size.height);
        let room = (frame.size.height - height) as f32;
        let top = (room * down + (MARGIN * line).min(room / 2.0) * (1.0 - 2.0 * down)).round() as i64;
        let drawing = graph.drawing(Size::new(frame.size.width, height), [line / pixel_aspect, line], picture);
        let (ink, is_dark) =
            (graph.display_color(picture, color), 0.3 * color[0] + 0.6 * color[1] + 0.1 * color[2] < 0.25);
        let kernel = Kernel::new(wgsl!("effects/text"))
            .with("corner", [frame.x as i32, (frame.y + top) as i32])
            .with("backing", backing)
            .with("backing_light", f64::from(is_dark));
        graph.per_pixel(kernel, picture).and(ink).around(FETCH, drawing, ANYWHERE).add()
    }
}
