//! Brings further images to a pass: masks, drawings, and pictures of another shape.

use super::builder::Graph;
use super::format::Format;
use super::input::Drawing;
use super::node::{Node, Tex, Work};
use super::traits::Traits;
use crate::color::ColorState;
use crate::image::Content;
use crate::named::choices;
use crate::pixels::{Rect, Sample, Size};
use crate::shader::{Kernel, wgsl};
use crate::{Error, Result};

choices! {
    /// What `mask.wgsl` takes of a texture.
    enum Share {
        Red = "red",
        Alpha = "alpha",
        Mean = "mean",
    }
}

impl Graph {
    /// Blends from a pass's input to its result, as far as `mask` says.
    pub fn masked(&mut self, before: Tex, after: Tex, mask: Tex, is_inverted: bool) -> Result<Tex> {
        let size = self[after].size;
        if self[before].size != size {
            return Err(Error::new(format!("it turns {} into {size}, so it cannot be masked", self[before].size))
                .hint("leave out `mask`, or `resolution`"));
        }
        let share = match self.inputs.get(mask.0) {
            _ if self[mask].channels() == 1 => Share::Red,
            Some(input) if !input.declares_alpha && input.coverage.is_opaque() && mask != self.branch.source => {
                Share::Mean
            }
            _ => Share::Alpha,
        };
        let (mask, after) = (self.stretched(mask, size), self.premultiplied(after));
        let before = self.matching(before, after);
        let kernel = Kernel::new(wgsl!("common/mask")).choice("share", share).with("is_inverted", is_inverted);
        let (is_opaque, headroom) = (self[before].opaque, self[before].headroom);
        let draft = self.per_pixel(kernel, after).and(before).and(mask);
        Ok(draft
            .traits(|traits| {
                (traits.opaque, traits.headroom) = (traits.opaque && is_opaque, traits.headroom.or(headroom))
            })
            .add())
    }

    /// An input that the current pass draws for each frame.
    pub fn drawing(&mut self, size: Size, scale: [f32; 2], like: Tex) -> Tex {
        let drawing = Drawing { pass: self.pass_name(), size, scale };
        if let Some((tex, _)) = self.drawings.iter().find(|(_, known)| *known == drawing) {
            return *tex;
        }
        let (color, content) = (ColorState::DATA, Content::Data);
        let traits =
            Traits { size, color, content, components: 2, opaque: true, needs_float_range: false, ..self[like] };
        let (name, format) = (Some(format!("{}.drawing", drawing.pass)), Some(Format::Rgba8Unorm));
        self.nodes.push(Node { name, format, ..Node::new(Work::Input(Sample::U8), traits) });
        self.drawings.push((Tex(self.nodes.len() - 1), drawing));
        Tex(self.nodes.len() - 1)
    }

    /// The frame of `tex` at `place` in a new frame of `size`, which is `color` wherever that leaves room.
    pub fn placed(&mut self, tex: Tex, place: [i64; 2], size: Size, color: [f64; 3]) -> Tex {
        let (frame, tex) = (self[tex].frame(), self.premultiplied(tex));
        let moved = self.reframed(tex, Rect { x: frame.x - place[0], y: frame.y - place[1], size }).add();
        let bars = self.display_color(moved, color);
        let kernel = Kernel::new(wgsl!("common/pad"))
            .with("corner", place.map(|offset| offset as i32))
            .with("size", frame.size.sides().map(|side| side as i32));
        self.per_pixel(kernel, moved).and(bars).add()
    }
}
