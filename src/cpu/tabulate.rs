//! Turns a costly function of one texel channel into a table.
//!
//! A sample of 8 or 16 bits has at most 65,536 values, and a frame has millions of samples. The table is filled by the
//! very operations that it replaces, so no result changes.

use std::collections::{BTreeMap, BTreeSet};

use super::cost::{LOOKUP_COST, cost};
use super::curve::Curve;
use super::ir::{Code, ImageRef, Item, Node, Value};
use super::op::Operation;
use crate::pixels::Sample;

/// Each takes a quarter of a megabyte of the cache.
const MAX_CURVES: usize = 4;
/// Longer functions are not followed, which bounds the time that this takes.
const MAX_OPERATIONS: usize = 200;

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
