//! What can be improved only once all the code is known.

use super::ir::{Code, Item, Node, TapSum, Value};
use super::op::Op;
use super::program::MAX_TAP_SPAN;

/// Testing a mask costs about this many additions, so a cheaper region is simply run.
const CHEAPEST_GUARDED: usize = 6;
/// What a load from a texture costs at the least, in additions.
const LOAD_COST: usize = 2;

pub fn optimize(code: &mut Code) {
    drop_dead_code(code);
    let uses = count_uses(code);
    fuse_multiply_adds(code, &uses);
    fuse_taps(code, &uses);
    drop_dead_code(code);
}

/// Roughly how many additions an item takes.
pub fn cost(code: &Code, item: Item) -> usize {
    match item {
        Item::Define(value) => match code.nodes[value.index()] {
            Node::Apply(op, _) => op.cost(),
            Node::Lookup { .. } => 8,
            Node::TapSum(index) => LOAD_COST * code.tap_sums[index].offsets.len(),
            _ => LOAD_COST,
        },
        Item::Assign { .. } | Item::Guard { .. } => 1,
        // Its guard must stay: lanes that do not belong in a loop might never leave it.
        Item::Loop(_) => 8 * CHEAPEST_GUARDED,
        Item::End => 0,
    }
}

/// Keeps what the outputs depend on, and the regions that are worth skipping.
fn drop_dead_code(code: &mut Code) {
    let mut live = vec![false; code.nodes.len()];
    code.outputs.iter().for_each(|output| live[output.index()] = true);
    // Going backwards meets uses before definitions, except round a loop, so repeat until nothing more is found.
    loop {
        let live_before = live.clone();
        let kept = live_items(code, &mut live);
        if live == live_before {
            code.items = kept;
            return;
        }
    }
}

fn live_items(code: &Code, live: &mut [bool]) -> Vec<Item> {
    let mut kept = Vec::with_capacity(code.items.len());
    let mut cost_so_far = 0;
    let mut region_ends = Vec::new();
    for &item in code.items.iter().rev() {
        match item {
            Item::Define(value) | Item::Assign { carried: value, .. } if !live[value.index()] => continue,
            Item::Define(_) | Item::Assign { .. } => {}
            Item::End => region_ends.push((kept.len(), cost_so_far)),
            Item::Guard { .. } | Item::Loop(_) => {
                let (end, cost_after) = region_ends.pop().expect("regions are balanced");
                // Even a loop that nothing depends on stays, so that one which never ends is reported.
                if matches!(item, Item::Guard { .. }) && cost_so_far - cost_after < CHEAPEST_GUARDED {
                    kept.remove(end);
                    continue;
                }
            }
        }
        code.sources(&item).iter().for_each(|source| live[source.index()] = true);
        cost_so_far += cost(code, item);
        kept.push(item);
    }
    kept.reverse();
    kept
}

fn count_uses(code: &Code) -> Vec<u32> {
    let mut uses = vec![0; code.nodes.len()];
    code.items
        .iter()
        .flat_map(|item| code.sources(item))
        .chain(&code.outputs)
        .for_each(|value| uses[value.index()] += 1);
    uses
}

fn fuse_multiply_adds(code: &mut Code, uses: &[u32]) {
    for index in 0..code.nodes.len() {
        let Node::Apply(op @ (Op::Add | Op::Sub), [left, right, _]) = code.nodes[index] else { continue };
        let product = |value: Value| match code.nodes[value.index()] {
            Node::Apply(Op::Mul, [a, b, _]) if uses[value.index()] == 1 => Some((a, b)),
            _ => None,
        };
        code.nodes[index] = match (op, product(left), product(right)) {
            (Op::Add, _, Some((a, b))) => Node::Apply(Op::MulAdd, [a, b, left]),
            (Op::Add, Some((a, b)), _) => Node::Apply(Op::MulAdd, [a, b, right]),
            (_, _, Some((a, b))) => Node::Apply(Op::SubMul, [a, b, left]),
            (_, Some((a, b)), _) => Node::Apply(Op::MulSub, [a, b, right]),
            _ => continue,
        };
    }
}

/// Turns a chain of multiply-adds of texels from one row into one node, so that no texel passes through a register.
fn fuse_taps(code: &mut Code, uses: &[u32]) {
    let mut stretch_start = Value(0);
    for position in 0..code.items.len() {
        let Item::Define(value) = code.items[position] else {
            stretch_start = Value(u32::MAX);
            continue;
        };
        stretch_start = stretch_start.min(value);
        // A load may move down only within straight-line code, where the same lanes are active.
        let is_private = |other: Value| uses[other.index()] == 1 && other >= stretch_start;
        let (factors, onto) = match code.nodes[value.index()] {
            Node::Apply(Op::MulAdd, [a, b, onto]) => ([(a, b), (b, a)], onto),
            Node::Apply(Op::Mul, [a, b, _]) => ([(a, b), (b, a)], Value::UNDEFINED),
            _ => continue,
        };
        let as_tap = |(tap, weight): (Value, Value)| match code.nodes[tap.index()] {
            Node::Texel(texel) if is_private(tap) => Some((texel, weight)),
            _ => None,
        };
        let Some((texel, weight)) = factors.into_iter().find_map(as_tap) else { continue };
        let continues = |earlier: &&TapSum| {
            let (first, is_near) = (earlier.first, |offset: &i32| (offset - texel.offset[0]).abs() < MAX_TAP_SPAN);
            (first.image, first.at, first.offset[1], first.channel)
                == (texel.image, texel.at, texel.offset[1], texel.channel)
                && earlier.offsets.iter().all(is_near)
        };
        let earlier = match code.nodes[onto.index()] {
            Node::TapSum(index) if is_private(onto) => Some(&code.tap_sums[index]).filter(continues),
            _ => None,
        };
        let mut sum = earlier.cloned().unwrap_or_else(|| TapSum {
            first: texel,
            offsets: Vec::new(),
            sources: vec![texel.at[0], texel.at[1], onto],
        });
        sum.offsets.push(texel.offset[0]);
        sum.sources.push(weight);
        code.nodes[value.index()] = Node::TapSum(code.tap_sums.len());
        code.tap_sums.push(sum);
    }
}
