//! Scalar operations in single-assignment form, and the builder that shares equal ones.
//!
//! There are no jumps. Both sides of a branch are computed and a `Select` takes the right one, so a guard only says
//! which lanes need the values inside it. In other lanes those values are arbitrary.

use std::sync::Arc;

use foldhash::HashMap;

use super::curve::Curve;
use super::op::{Op, Source};
use crate::shader::{Origin, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

impl Value {
    /// What a variable holds before anything may read it. It stands for whichever value is cheapest.
    pub const UNDEFINED: Self = Self(0);
    pub const X: Self = Self(1);
    pub const Y: Self = Self(2);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A texel at a fixed offset from computed coordinates. Coordinates clamp to the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Texel {
    /// An index into [`Code::images`].
    pub image: usize,
    pub at: [Value; 2],
    pub offset: [i32; 2],
    pub channel: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Constant(u32),
    /// The pixel's x or y.
    Coordinate,
    /// A word of the frame's values.
    FrameWord(usize),
    /// Unused sources are undefined.
    Apply(Op, [Value; 3]),
    Texel(Texel),
    /// An entry of one of [`Code::arrays`].
    Lookup {
        array: usize,
        index: Value,
    },
    /// One of [`Code::tap_sums`]. Only the optimiser makes these.
    TapSum(usize),
    /// What one of [`Code::curves`] makes of a texel. Only the optimiser makes these.
    Tabulated {
        curve: usize,
        texel: Value,
    },
    /// A variable that a loop changes.
    Carried,
}

/// Weighted texels from one channel of one row, added in turn to another value.
#[derive(Clone, Debug)]
pub struct TapSum {
    pub first: Texel,
    /// The x offset of each tap.
    pub offsets: Vec<i32>,
    /// x, y, what they are added to, and then each tap's weight.
    pub sources: Vec<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item {
    Define(Value),
    /// Sets a carried variable.
    Assign {
        carried: Value,
        from: Value,
    },
    /// Opens a region that only lanes in which the condition holds need, or with `negated` only the others.
    Guard {
        condition: Value,
        negated: bool,
    },
    /// Opens a region that repeats while the carried condition holds in any lane.
    Loop(Value),
    End,
}

impl Item {
    /// The value that it sets.
    pub fn target(&self) -> Option<Value> {
        if let Self::Define(value) | Self::Assign { carried: value, .. } = *self { Some(value) } else { None }
    }
}

/// Pixels that code reads.
#[derive(Clone, Debug)]
pub enum ImageRef {
    Origin(Origin),
    Table(Arc<Table>),
}

#[derive(Debug, Default)]
pub struct Code {
    pub nodes: Vec<Node>,
    /// The order of execution. Constants and coordinates need no item.
    pub items: Vec<Item>,
    pub images: Vec<ImageRef>,
    pub arrays: Vec<Vec<u32>>,
    pub tap_sums: Vec<TapSum>,
    pub curves: Vec<Curve>,
    pub outputs: Vec<Value>,
}

impl Code {
    /// The bits of a constant.
    pub fn bits(&self, value: Value) -> Option<u32> {
        if let Node::Constant(bits) = self.nodes[value.index()] { Some(bits) } else { None }
    }

    /// A constant's bits, or else the value's register.
    pub fn source(&self, value: Value, register: impl Fn(Value) -> u32) -> Source {
        self.bits(value).map_or_else(|| Source::Register(register(value)), Source::Constant)
    }

    /// The values that an item reads.
    pub fn sources<'a>(&'a self, item: &'a Item) -> &'a [Value] {
        match item {
            Item::Define(value) => match &self.nodes[value.index()] {
                Node::Apply(op, sources) => &sources[..op.arity()],
                Node::Texel(texel) => &texel.at,
                Node::TapSum(index) => &self.tap_sums[*index].sources,
                Node::Lookup { index, .. } | Node::Tabulated { texel: index, .. } => std::slice::from_ref(index),
                Node::Constant(_) | Node::Coordinate | Node::FrameWord(_) | Node::Carried => &[],
            },
            Item::Assign { from: value, .. } | Item::Guard { condition: value, .. } | Item::Loop(value) => {
                std::slice::from_ref(value)
            }
            Item::End => &[],
        }
    }
}

pub struct Builder {
    pub code: Code,
    /// Each node's value, and the item that opened the region in which it was defined.
    known: HashMap<Node, (Value, Option<usize>)>,
    /// The items that opened the regions we are in.
    open: Vec<usize>,
}

/// A point to which the builder can go back.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    nodes: usize,
    items: usize,
    open: usize,
}

impl Builder {
    pub fn new() -> Self {
        let nodes = vec![Node::Constant(0), Node::Coordinate, Node::Coordinate];
        Self { code: Code { nodes, ..Code::default() }, known: HashMap::default(), open: Vec::new() }
    }

    pub fn node(&self, value: Value) -> Node {
        self.code.nodes[value.index()]
    }

    pub fn bits(&self, value: Value) -> Option<u32> {
        self.code.bits(value)
    }

    /// The value of a node: an equal one from this region or one around it, else a new one.
    pub fn intern(&mut self, node: Node) -> Value {
        if let Some(&(value, region)) = self.known.get(&node)
            && region.is_none_or(|region| self.open.binary_search(&region).is_ok())
        {
            return value;
        }
        let value = self.fresh(node);
        let is_constant = matches!(node, Node::Constant(_));
        if !is_constant {
            self.code.items.push(Item::Define(value));
        }
        self.known.insert(node, (value, self.open.last().copied().filter(|_| !is_constant)));
        value
    }

    fn fresh(&mut self, node: Node) -> Value {
        self.code.nodes.push(node);
        Value(self.code.nodes.len() as u32 - 1)
    }

    pub fn constant(&mut self, bits: u32) -> Value {
        self.intern(Node::Constant(bits))
    }

    pub fn float(&mut self, value: f32) -> Value {
        self.constant(value.to_bits())
    }

    pub fn boolean(&mut self, value: bool) -> Value {
        self.constant(if value { u32::MAX } else { 0 })
    }

    /// The same value, in a register even if it is a constant.
    pub fn in_register(&mut self, value: Value) -> Value {
        match self.bits(value) {
            Some(_) => self.intern(Node::Apply(Op::Copy, [value, Value::UNDEFINED, Value::UNDEFINED])),
            None => value,
        }
    }

    pub fn lookup(&mut self, array: Vec<u32>, index: Value) -> Value {
        let arrays = &mut self.code.arrays;
        let known = arrays.iter().position(|known| *known == array).unwrap_or_else(|| {
            arrays.push(array);
            arrays.len() - 1
        });
        self.intern(Node::Lookup { array: known, index })
    }

    pub fn carried(&mut self, initial: Value) -> Value {
        let carried = self.fresh(Node::Carried);
        self.assign(carried, initial);
        carried
    }

    pub fn assign(&mut self, carried: Value, from: Value) {
        self.code.items.push(Item::Assign { carried, from });
    }

    /// Opens a guard or a loop.
    pub fn open(&mut self, region: Item) {
        self.open.push(self.code.items.len());
        self.code.items.push(region);
    }

    pub fn close(&mut self) {
        self.open.pop();
        self.code.items.push(Item::End);
    }

    pub fn checkpoint(&self) -> Checkpoint {
        Checkpoint { nodes: self.code.nodes.len(), items: self.code.items.len(), open: self.open.len() }
    }

    pub fn items_since(&self, checkpoint: Checkpoint) -> usize {
        self.code.items.len() - checkpoint.items
    }

    pub fn roll_back(&mut self, checkpoint: Checkpoint) {
        for node in self.code.nodes.drain(checkpoint.nodes..) {
            self.known.remove(&node);
        }
        self.code.items.truncate(checkpoint.items);
        self.open.truncate(checkpoint.open);
    }
}
