//! Turns a costly function of one texel channel into a table.
//!
//! A sample of 8 or 16 bits has at most 65,536 values, and a frame has millions of samples. The table is filled by the
//! very operations that it replaces, so no result changes.

use std::collections::{BTreeMap, BTreeSet};

use bytemuck::{cast_slice, cast_slice_mut};

use super::ir::{Code, ImageRef, Item, Node, Value};
use super::lanes::LANES;
use super::op::{self, Operation, Register};
use super::optimize::{LOOKUP_COST, cost};
use crate::pixels::{Sample, simd_level};

pub const ENTRIES: usize = 1 << 16;
/// Each takes a quarter of a megabyte of the cache.
const MAX_CURVES: usize = 4;
/// Longer functions are not followed, which bounds the time that this takes.
const MAX_OPERATIONS: usize = 200;

#[derive(Debug)]
pub struct Curve {
    sample: Sample,
    /// From the texel in register 0, each into the next register.
    operations: Vec<Operation>,
    /// The result for each stored sample.
    entries: Box<[u32; ENTRIES]>,
}

impl Curve {
    fn new(sample: Sample, operations: Vec<Operation>) -> Self {
        let mut entries: Box<[u32; ENTRIES]> = bytemuck::zeroed_box();
        let mut registers = vec![Register([0; LANES]); operations.len() + 1];
        let strips = entries[..1 << (8 * sample.bytes())].chunks_exact_mut(LANES);
        for (first, entries) in (0..).step_by(LANES).zip(strips) {
            let codes: [u16; LANES] = std::array::from_fn(|lane| (first + lane) as u16);
            let bytes = codes.map(|code| code as u8);
            let stored = if sample == Sample::U8 { &bytes } else { cast_slice(&codes) };
            sample.load(stored, cast_slice_mut(&mut registers[0].0));
            op::run(simd_level(), &operations, op::bank::<LANES>(&mut registers));
            entries.copy_from_slice(&registers[operations.len()].0);
        }
        Self { sample, operations, entries }
    }

    pub fn results(&self) -> &[f32] {
        cast_slice(&self.entries[..])
    }

    #[inline(always)]
    pub fn apply<const N: usize>(&self, registers: &mut [[u32; N]], texel: u32, target: u32) {
        let mut codes = [0u16; N];
        let stored = &mut cast_slice_mut(&mut codes)[..N * self.sample.bytes()];
        self.sample.store(cast_slice(&registers[texel as usize]), stored);
        let results = &mut registers[target as usize];
        match self.sample {
            Sample::U8 => self.look_up::<u8, N>(stored, results),
            _ => self.look_up::<u16, N>(&codes, results),
        }
    }

    #[inline(always)]
    fn look_up<T: Copy + Into<usize>, const N: usize>(&self, codes: &[T], results: &mut [u32; N]) {
        results.iter_mut().zip(&codes[..N]).for_each(|(result, &code)| *result = self.entries[code.into()]);
    }
}

/// How a value depends on one texel and nothing else.
#[derive(Clone, Copy)]
struct Descent {
    texel: Value,
    sample: Sample,
    /// The last earlier value through which every path from the texel passes.
    through: Value,
}

/// `stored` gives the sample type of an image, if its texels may be tabulated.
pub fn tabulate(code: &mut Code, stored: impl Fn(&ImageRef) -> Option<Sample>) {
    let mut descents: Vec<Option<Descent>> = vec![None; code.nodes.len()];
    let mut wanted = BTreeSet::from_iter(code.outputs.iter().copied());
    for item in &code.items {
        let descent = match item.target().map(|value| (value, code.nodes[value.index()])) {
            Some((value, Node::Texel(texel))) => {
                stored(&code.images[texel.image]).map(|sample| Descent { texel: value, sample, through: value })
            }
            Some((_, Node::Apply(..))) => {
                let variables = code.sources(item).iter().filter(|&&source| code.bits(source).is_none());
                let own = variables.map(|&source| Some(Descent { through: source, ..descents[source.index()]? }));
                own.reduce(|first, second| join(&descents, first?, second?)).flatten()
            }
            _ => None,
        };
        match (item.target(), descent) {
            (Some(value), Some(_)) => descents[value.index()] = descent,
            _ => wanted.extend(code.sources(item)),
        }
    }
    // One table for each texel, as far as the last value that all its costly uses share.
    let mut ends: BTreeMap<Value, Descent> = BTreeMap::new();
    for value in wanted {
        let Some(descent) = descents[value.index()].filter(|own| costly_operations(code, own.texel, value).is_some())
        else {
            continue;
        };
        let own = Descent { through: value, ..descent };
        ends.insert(own.texel, ends.get(&own.texel).and_then(|&other| join(&descents, own, other)).unwrap_or(own));
    }
    for Descent { texel, sample, through: end } in ends.into_values() {
        let Some(operations) = costly_operations(code, texel, end) else { continue };
        let is_same = |curve: &Curve| (curve.sample, &curve.operations) == (sample, &operations);
        let curve = code.curves.iter().position(is_same).unwrap_or(code.curves.len());
        if curve == code.curves.len() && curve < MAX_CURVES {
            code.curves.push(Curve::new(sample, operations));
        }
        if curve < MAX_CURVES {
            code.nodes[end.index()] = Node::Tabulated { curve, texel };
        }
    }
}

/// The last value that both pass through, if they start from the same texel.
fn join(descents: &[Option<Descent>], first: Descent, second: Descent) -> Option<Descent> {
    let mut pair = (first.texel == second.texel).then_some([first.through, second.through])?;
    for _ in 0..MAX_OPERATIONS {
        pair.sort_unstable();
        if pair[0] == pair[1] {
            return Some(Descent { through: pair[0], ..first });
        }
        pair[1] = descents[pair[1].index()]?.through;
    }
    None
}

/// What makes `result` from `texel`, if that costs more than a table.
fn costly_operations(code: &Code, texel: Value, result: Value) -> Option<Vec<Operation>> {
    let (mut values, mut pending) = (BTreeSet::from([texel]), vec![result]);
    while let Some(value) = pending.pop().filter(|_| values.len() <= MAX_OPERATIONS) {
        if code.bits(value).is_none() && values.insert(value) {
            pending.extend(code.sources(&Item::Define(value)));
        }
    }
    let total_cost: usize = values.iter().skip(1).map(|&value| cost(code, Item::Define(value))).sum();
    if values.len() > MAX_OPERATIONS || total_cost <= LOOKUP_COST {
        return None;
    }
    let register = |value: Value| values.range(..value).count() as u32;
    let operation = |&value: &Value| {
        let Node::Apply(op, sources) = code.nodes[value.index()] else { unreachable!("only these lead to a texel") };
        Operation::new(op, sources.map(|source| code.source(source, register)), register(value))
    };
    Some(values.iter().skip(1).map(operation).collect())
}
