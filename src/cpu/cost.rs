//! What work costs, counted in additions.

use super::ir::{Code, Item, Node};

/// Testing a mask costs about this many additions, so a cheaper region is simply run.
pub const CHEAPEST_GUARDED: usize = 6;
/// What a load from a texture costs at the least, in additions.
const LOAD_COST: usize = 2;
pub const LOOKUP_COST: usize = 8;

/// Roughly how many additions an item takes.
pub fn cost(code: &Code, item: Item) -> usize {
    match item {
        Item::Define(value) => match code.nodes[value.index()] {
            Node::Apply(op, _) => op.cost(),
            Node::Lookup { .. } | Node::Tabulated { .. } => LOOKUP_COST,
            Node::TapSum(index) => LOAD_COST * code.tap_sums[index].offsets.len(),
            _ => LOAD_COST,
        },
        Item::Assign { .. } | Item::Guard { .. } => 1,
        // Its guard must stay: lanes that do not belong in a loop might never leave it.
        Item::Loop(_) => 8 * CHEAPEST_GUARDED,
        Item::End => 0,
    }
}

/// Roughly how many additions a pixel takes, if half of the pixels take each branch and a loop turns four times.
pub fn expected_cost(code: &Code) -> f64 {
    let (mut times, mut sum) = (vec![1.0], 0.0);
    for &item in &code.items {
        let own = times[times.len() - 1];
        sum += own * cost(code, item) as f64;
        match item {
            Item::Guard { .. } => times.push(own / 2.0),
            Item::Loop(_) => times.push(own * 4.0),
            Item::End => _ = times.pop(),
            _ => {}
        }
    }
    sum
}
