//! What can be improved only once all the code is known.

use super::cost::{CHEAPEST_GUARDED, cost};
use super::ir::{Code, ImageRef, Item, Node, TapSum, Value};
use super::op::Op;
use super::program::MAX_TAP_SPAN;
use super::tabulate::tabulate;
use crate::pixels::Sample;

/// An operation, which of its sources comes from another, that other, and the one that does both. It takes the inner
/// operation's sources first. Earlier rows win.
const FUSIONS: [(Op, usize, Op, Op); 16] = {
    use Op::*;
    [
        (Add, 1, Mul, MulAdd),
        (Add, 0, Mul, MulAdd),
        (Sub, 1, Mul, SubMul),
        (Sub, 0, Mul, MulSub),
        (IntAdd, 1, IntMul, IntMulAdd),
        (IntAdd, 0, IntMul, IntMulAdd),
        (Add, 1, Add, AddAdd),
        (Add, 0, Add, AddAdd),
        (Sub, 0, Add, AddSub),
        (Min, 1, Min, MinMin),
        (Min, 0, Min, MinMin),
        (Max, 1, Max, MaxMax),
        (Max, 0, Max, MaxMax),
        (Abs, 0, Sub, SubAbs),
        (Abs, 0, SubMul, SubMulAbs),
        (Less, 0, Abs, AbsLess),
    ]
};

/// `stored` gives the sample type of an image, if a table over all its values would pay.
pub fn optimize(code: &mut Code, stored: impl Fn(&ImageRef) -> Option<Sample>) {
    drop_dead_code(code);
    let uses = count_uses(code);
    fuse_pairs(code, &uses);
    drop_dead_code(code);
    tabulate(code, stored);
    fuse_taps(code, &uses);
    drop_dead_code(code);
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
    join_guards(kept.into_iter().rev())
}

/// Makes one region of two in a row that have the same condition.
fn join_guards(items: impl Iterator<Item = Item>) -> Vec<Item> {
    let (mut joined, mut open, mut just_closed) = (Vec::new(), Vec::new(), None);
    for item in items {
        if matches!(item, Item::Guard { .. }) && just_closed == Some(item) {
            joined.pop();
        } else {
            joined.push(item);
        }
        just_closed = if item == Item::End { open.pop() } else { None };
        open.extend(matches!(item, Item::Guard { .. } | Item::Loop(_)).then_some(item));
    }
    joined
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

fn fuse_pairs(code: &mut Code, uses: &[u32]) {
    for index in 0..code.nodes.len() {
        let Node::Apply(op, own) = code.nodes[index] else { continue };
        let fuse = |&(outer, place, inner, fused): &(Op, usize, Op, Op)| match code.nodes[own[place].index()] {
            Node::Apply(found, mut sources) if (op, found) == (outer, inner) && uses[own[place].index()] == 1 => {
                if outer.arity() == 2 {
                    sources[inner.arity()] = own[1 - place];
                }
                Some(Node::Apply(fused, sources))
            }
            _ => None,
        };
        code.nodes[index] = FUSIONS.iter().find_map(fuse).unwrap_or(code.nodes[index]);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::testing::{lowered, nodes, operations};

    fn optimized(body: &str, stored: Option<Sample>) -> Code {
        let mut code = lowered(body).unwrap();
        optimize(&mut code, |_| stored);
        code
    }

    #[test]
    fn what_the_result_does_not_need_is_dropped() {
        let code = optimized("let unused = sin(red(1)); return red(0);", None);
        assert!(matches!(nodes(&code)[..], [Node::Texel(_)]), "{code:?}");
    }

    #[test]
    fn a_pair_is_fused_unless_its_inner_value_has_another_reader() {
        assert_eq!(operations(&optimized("return abs(red(0) - red(1));", None)), [Op::SubAbs]);
        let shared = optimized("let step = red(0) - red(1); return abs(step) / step;", None);
        assert_eq!(operations(&shared), [Op::Sub, Op::Abs, Op::Div]);
    }

    #[test]
    fn the_taps_of_a_filter_become_one_sum() {
        let code = optimized("return 0.25 * red(-1) + 0.5 * red(0) + 0.25 * red(1);", None);
        let [Node::TapSum(sum)] = nodes(&code)[..] else { panic!("{code:?}") };
        assert_eq!(code.tap_sums[sum].offsets, [-1, 0, 1]);
    }

    #[test]
    fn only_a_costly_branch_is_guarded() {
        let is_guarded = |work: &str| {
            let code = optimized(&format!("var x = red(0); if x > 0.5 {{ x = {work}; }} return x;"), None);
            code.items.iter().any(|item| matches!(item, Item::Guard { .. }))
        };
        assert_eq!((is_guarded("x + 1.0"), is_guarded("sin(x) + pow(x, 2.2)")), (false, true));
    }

    #[test]
    fn a_costly_curve_of_one_short_sample_becomes_a_table() {
        let tables = |body, stored| optimized(body, stored).curves.len();
        assert_eq!(tables("return sin(pow(red(0), 2.2));", Some(Sample::F16)), 1);
        assert_eq!(tables("return sin(pow(red(0), 2.2));", None), 0);
        assert_eq!(tables("return red(0) + 1.0;", Some(Sample::F16)), 0);
    }
}
