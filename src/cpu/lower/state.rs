//! What lowering keeps track of: the values of expressions and variables, and the calls that it is inside.

use std::collections::HashMap;
use std::ops::Range;

use naga::valid::FunctionInfo;
use naga::{Expression, Function, GlobalVariable, Handle, Module, TypeInner};

use super::refusals::too_large;
use crate::Result;
use crate::cpu::ir::{Builder, Value};
use crate::shader::{Parsed, Sampler, Shader};

/// How much work lowering may take, counted in scalars handled. Calls and loops multiply a short file's size.
const FUEL: usize = 20_000_000;
/// The most operations in one function, once calls are inlined.
const MAX_NODES: usize = 500_000;
/// How deeply calls, branches and loops may nest, which bounds our own stack.
pub const MAX_DEPTH: usize = 160;

/// What an expression gives.
#[derive(Clone, Debug)]
pub enum Data {
    Values(Vec<Value>),
    Pointer(Pointer),
    Texture(Texture),
    Sampler(Sampler),
}

pub struct Lowerer<'a> {
    pub shader: &'a Shader,
    pub ir: Builder,
    /// What every scalar of every variable holds: globals, then a stack of calls.
    pub slots: Vec<Value>,
    pub globals: HashMap<Handle<GlobalVariable>, Data>,
    /// The slot that says whether the fragment has been discarded.
    pub discarded: usize,
    pub fuel: usize,
    pub depth: usize,
    /// How many loops that were not unrolled it is inside.
    pub real_loops: usize,
    pub quad: Quad,
}

/// What derivatives are taken from.
pub struct Quad {
    /// How many have been taken so far.
    pub taken: usize,
    /// While a corner is being lowered, its slots. For each derivative they hold its operand, and whether it was reached.
    pub notes: Option<Range<usize>>,
    /// The notes of the four corners, along the rows, once they are known.
    pub corners: Vec<Vec<Value>>,
    /// Whether the pixel lies in the quad's second column, and in its second row.
    pub is_odd: [Value; 2],
}

impl Quad {
    /// Whether a corner has reached the last derivative, after which nothing of it is needed.
    pub fn is_noted(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| 2 * self.taken >= notes.len())
    }
}

/// One call of a function.
pub struct Call<'m> {
    pub parsed: &'m Parsed,
    pub function: &'m Function,
    pub info: &'m FunctionInfo,
    pub arguments: Vec<Data>,
    pub results: Vec<Option<Data>>,
    /// The first slot of each local variable.
    pub locals: Vec<usize>,
    /// The first of the slots that say whether a lane has returned, broken or continued. The result's come next.
    pub exits: usize,
    pub result_len: usize,
    /// Whether a condition in the current turn of the innermost loop was known without running it.
    pub saw_constant_condition: bool,
}

impl<'m> Call<'m> {
    pub fn module(&self) -> &'m Module {
        &self.parsed.module
    }

    pub fn type_of(&self, expression: Handle<Expression>) -> &'m TypeInner {
        self.info[expression].ty.inner_with(&self.module().types)
    }
}

/// A run of scalars in a list of them: the slots, or an aggregate value.
#[derive(Clone, Debug)]
pub struct Pointer {
    pub start: usize,
    pub len: usize,
    /// What to add to `start` in each lane, and all the values that this may take.
    pub offset: Option<(Value, Vec<usize>)>,
}

impl Pointer {
    pub fn whole(start: usize, len: usize) -> Self {
        Self { start, len, offset: None }
    }

    pub fn part(self, part: std::ops::Range<usize>) -> Self {
        Self { start: self.start + part.start, len: part.len(), ..self }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Texture {
    /// An index into the code's images.
    pub image: usize,
    pub size: [usize; 3],
    pub channels: usize,
}

impl<'a> Lowerer<'a> {
    pub fn new(shader: &'a Shader) -> Self {
        let mut ir = Builder::new();
        let slots = vec![ir.boolean(false)];
        let quad = Quad { taken: 0, notes: None, corners: Vec::new(), is_odd: [slots[0]; 2] };
        Self { shader, ir, slots, globals: HashMap::new(), discarded: 0, fuel: FUEL, depth: 0, real_loops: 0, quad }
    }

    pub fn spend(&mut self, work: usize) -> Result<()> {
        self.fuel =
            self.fuel.checked_sub(work).filter(|_| self.ir.code.nodes.len() < MAX_NODES).ok_or_else(too_large)?;
        Ok(())
    }
}
