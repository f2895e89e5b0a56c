//! Small shaders for the tests of the compiler's stages.

use super::ir::{Code, Item, Node};
use super::lower;
use super::op::Op;
use crate::Result;
use crate::pixels::Size;
use crate::shader::{PixelFunction, Resource, Shader, TextureRef};

/// Lowers a function body that returns one `f32`. It has `pixel`, and `red(offset)` for a texel along its row.
pub fn lowered(body: &str) -> Result<Code> {
    let size = Size::new(300, 300);
    let source = format!(
        "@group(0) @binding(0) var image: texture_2d<f32>;
         var<private> here: vec2i;
         fn red(offset: i32) -> f32 {{ return textureLoad(image, here + vec2i(offset, 0), 0).r; }}
         fn body(pixel: vec2i) -> f32 {{ {body} }}
         fn main(pixel: vec2i) -> vec4f {{ here = pixel; return vec4f(body(pixel)); }}"
    );
    let shader = Shader {
        source,
        bindings: vec![("image".into(), Resource::Texture(TextureRef { index: 0, size, channels: 4 }))],
        functions: vec![PixelFunction { name: "main".into(), size, channels: 1, reads: Vec::new() }],
        footprint: None,
        tallies: Vec::new(),
        has_foreign_code: true,
        fragment_limit: None,
        is_fragment: false,
    };
    lower::pixel_function(&shader, &lower::parse(&shader)?, 0)
}

/// The nodes that are computed, in order.
pub fn nodes(code: &Code) -> Vec<Node> {
    code.items.iter().filter_map(Item::target).map(|value| code.nodes[value.index()]).collect()
}

/// The operations that are computed, in order.
pub fn operations(code: &Code) -> Vec<Op> {
    nodes(code).into_iter().filter_map(|node| if let Node::Apply(op, _) = node { Some(op) } else { None }).collect()
}
