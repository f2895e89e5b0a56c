//! What can be improved only once all the code is known.

use super::ir::{Code, Item, Node, Value};
use super::op::Op;

/// Testing a mask costs about this many additions, so a cheaper region is simply run.
const CHEAPEST_GUARDED: usize = 6;
/// What a load from a texture costs at the least, in additions.
const LOAD_COST: usize = 2;

pub fn optimize(code: &mut Code) {
    drop_dead_code(code);
    fuse_multiply_adds(code);
    drop_dead_code(code);
}

/// Roughly how many additions an item takes.
pub fn cost(code: &Code, item: Item) -> usize {
    match item {
        Item::Define(value) => match code.nodes[value.index()] {
            Node::Apply(op, _) => op.cost(),
            Node::Lookup { .. } => 8,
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
        let sources = match &item {
            Item::Define(value) if live[value.index()] => code.nodes[value.index()].sources(),
            Item::Assign { carried, from } if live[carried.index()] => std::slice::from_ref(from),
            Item::Define(_) | Item::Assign { .. } => continue,
            Item::End => {
                region_ends.push((kept.len(), cost_so_far));
                &[]
            }
            Item::Guard { condition, .. } | Item::Loop(condition) => {
                let (end, cost_after) = region_ends.pop().expect("regions are balanced");
                // Even a loop that nothing depends on stays, so that one which never ends is reported.
                if matches!(item, Item::Guard { .. }) && cost_so_far - cost_after < CHEAPEST_GUARDED {
                    kept.remove(end);
                    continue;
                }
                std::slice::from_ref(condition)
            }
        };
        sources.iter().for_each(|source| live[source.index()] = true);
        cost_so_far += cost(code, item);
        kept.push(item);
    }
    kept.reverse();
    kept
}

fn fuse_multiply_adds(code: &mut Code) {
    let mut uses = vec![0; code.nodes.len()];
    let used = code.items.iter().flat_map(|item| match item {
        Item::Define(value) => code.nodes[value.index()].sources(),
        Item::Assign { from: value, .. } | Item::Guard { condition: value, .. } | Item::Loop(value) => std::slice::from_ref(value),
        Item::End => &[],
    });
    used.chain(&code.outputs).for_each(|value| uses[value.index()] += 1);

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
