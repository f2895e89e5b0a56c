//! A function that only takes each channel through a curve, as many tone maps and conversions do. Stored samples then
//! become stored samples by one look-up, and never pass through a register.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::view::{Target, View};
use crate::cpu::curve::ENTRIES;
use crate::cpu::ir::{Code, Item, Node, Texel, Value};
use crate::pixels::Sample;

#[derive(Debug)]
pub struct Remap {
    /// For each channel of the result: its curve, and the texel that goes through it.
    lines: Vec<(usize, Texel)>,
    /// Each curve, as stored samples.
    tables: Vec<Vec<u32>>,
}

impl Remap {
    /// `None` unless the code is such a function of the texels at its own pixel.
    pub fn of(code: &Code, channels: usize, sample: Sample) -> Option<Self> {
        let line = |output: &Value| {
            let Node::Tabulated { curve, texel } = code.nodes[output.index()] else { return None };
            let Node::Texel(texel) = code.nodes[texel.index()] else { return None };
            (texel.at == [Value::X, Value::Y] && texel.offset == [0, 0]).then_some((curve, texel))
        };
        let lines = code.outputs[..channels].iter().map(line).collect::<Option<_>>()?;
        let tables = code.curves.iter().map(|curve| {
            let mut table = vec![0u32; ENTRIES * sample.bytes() / 4];
            sample.store(curve.results(), cast_slice_mut(&mut table));
            table
        });
        // A loop that never ends must still be reported.
        let has_loop = code.items.iter().any(|item| matches!(item, Item::Loop(_)));
        (!has_loop).then(|| Self { lines, tables: tables.collect() })
    }

    /// Whether no texel lies beyond an edge.
    pub fn fits(&self, images: &[View], target: &Target) -> bool {
        self.lines.iter().all(|(_, texel)| images[texel.image].layout.size == target.layout.size)
    }

    pub fn shade(&self, images: &[View], rows: Range<usize>, target: &mut Target) {
        for y in rows {
            for (channel, (curve, texel)) in self.lines.iter().enumerate() {
                let (image, bytes) = (&images[texel.image], target.layout.sample.bytes());
                let look_up = match (image.layout.sample.bytes(), bytes) {
                    (1, 1) => look_up::<u8, u8>,
                    (1, 2) => look_up::<u8, u16>,
                    (1, _) => look_up::<u8, u32>,
                    (_, 1) => look_up::<u16, u8>,
                    (_, 2) => look_up::<u16, u16>,
                    (_, _) => look_up::<u16, u32>,
                };
                look_up(&self.tables[*curve], image.line(y, texel.channel), target.line(y, channel));
            }
        }
    }
}

fn look_up<From: Pod + Into<usize>, To: Pod>(table: &[u32], from: &[u8], to: &mut [u8]) {
    let (table, from, to): (&[To], &[From], &mut [To]) =
        (&cast_slice(table)[..ENTRIES], cast_slice(from), cast_slice_mut(to));
    to.iter_mut().zip(from).for_each(|(to, &from)| *to = table[from.into()]);
}
