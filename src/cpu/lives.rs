//! From where to where each value is needed.

use super::ir::{Code, Item, Value};

pub struct Lives<'a> {
    code: &'a Code,
    /// For an item that opens a region, the position of the one that ends it.
    ends: Vec<usize>,
    /// For each value that is used, the positions where it is made and last needed.
    spans: Vec<Option<(usize, usize)>>,
}

impl<'a> Lives<'a> {
    pub fn of(code: &'a Code) -> Self {
        let (mut ends, mut open) = (vec![0; code.items.len()], Vec::new());
        for (position, item) in code.items.iter().enumerate() {
            match item {
                Item::Guard { .. } | Item::Loop(_) => open.push(position),
                Item::End => ends[open.pop().expect("regions are balanced")] = position,
                _ => {}
            }
        }
        let (mut spans, mut loops) = (vec![None; code.nodes.len()], Vec::<usize>::new());
        for (position, item) in code.items.iter().enumerate() {
            loops.retain(|&start| ends[start] > position);
            loops.extend(matches!(item, Item::Loop(_)).then_some(position));
            for value in code.sources(item).iter().chain(&item.target()) {
                let (born, last_use) = spans[value.index()].get_or_insert((position, position));
                // A value from before a loop is needed again on every turn.
                *last_use =
                    loops.iter().find(|start| **start > *born).map_or(position, |&start| ends[start]).max(*last_use);
            }
        }
        for kept in code.outputs.iter().chain(&[Value::X, Value::Y]) {
            let born = spans[kept.index()].filter(|_| *kept > Value::Y).map_or(0, |(born, _)| born);
            spans[kept.index()] = Some((born, usize::MAX));
        }
        Self { code, ends, spans }
    }

    /// For each item, the values that are not needed after it.
    pub fn deaths(&self) -> Vec<Vec<Value>> {
        let mut deaths = vec![Vec::new(); self.code.items.len()];
        for (value, span) in (0..).map(Value).zip(&self.spans) {
            span.and_then(|(_, last_use)| deaths.get_mut(last_use)).into_iter().for_each(|dead| dead.push(value));
        }
        deaths
    }

    fn inside(&self, region: usize) -> &'a [Item] {
        &self.code.items[region + 1..self.ends[region]]
    }

    /// The values from before the region that opens at a position, which it reads.
    pub fn inputs(&self, region: usize) -> Vec<Value> {
        let is_earlier = |value: &Value| self.spans[value.index()].is_some_and(|(born, _)| born <= region);
        let sources = self.inside(region).iter().flat_map(|item| self.code.sources(item));
        distinct(sources.copied().filter(is_earlier).collect())
    }

    /// The values that it makes, and that are needed after it.
    pub fn outputs(&self, region: usize) -> Vec<Value> {
        let outlives = |value: &Value| self.spans[value.index()].is_some_and(|(_, last)| last > self.ends[region]);
        distinct(self.inside(region).iter().filter_map(Item::target).filter(outlives).collect())
    }
}

fn distinct(mut values: Vec<Value>) -> Vec<Value> {
    values.sort_unstable();
    values.dedup();
    values
}
