//! Lowers naga IR by running it symbolically: calls are inlined, every aggregate becomes a list of scalar values, and
//! a variable is just the value that it holds at that point.

mod builtin;
mod control;
mod expression;
mod memory;
mod operator;
mod texture;
mod types;

pub use texture::Texture;

use std::collections::HashMap;

use naga::valid::FunctionInfo;
use naga::{Binding, BuiltIn, Expression, Function, GlobalVariable, Handle, Module, TypeInner};

use super::ir::{Builder, Code, ImageRef, Value};
use super::op::Op;
use super::varyings::{Varyings, members};
use crate::shader::{Origin, Parsed, Shader};
use crate::{Error, Result};
use memory::Pointer;

/// How much work lowering may take, counted in scalars handled. Calls and loops multiply a short file's size.
const FUEL: usize = 20_000_000;
/// The most operations in one function, once calls are inlined.
const MAX_NODES: usize = 500_000;
/// How deeply calls, branches and loops may nest, which bounds our own stack.
const MAX_DEPTH: usize = 160;

/// What an expression gives.
#[derive(Clone, Debug)]
enum Data {
    Values(Vec<Value>),
    Pointer(Pointer),
    Texture(Texture),
    Sampler { bilinear: bool },
}

struct Lowerer<'a> {
    shader: &'a Shader,
    ir: Builder,
    /// What every scalar of every variable holds: globals, then a stack of calls.
    slots: Vec<Value>,
    globals: HashMap<Handle<GlobalVariable>, Data>,
    /// The slot that says whether the fragment has been discarded.
    discarded: usize,
    fuel: usize,
    depth: usize,
}

/// One call of a function.
struct Frame<'m> {
    parsed: &'m Parsed,
    function: &'m Function,
    info: &'m FunctionInfo,
    arguments: Vec<Data>,
    results: Vec<Option<Data>>,
    /// The first slot of each local variable.
    locals: Vec<usize>,
    /// The first of the slots that say whether a lane has returned, broken or continued. The result's come next.
    exits: usize,
    result_len: usize,
    /// Whether a condition in the current turn of the innermost loop was known without running it.
    saw_constant_condition: bool,
}

impl<'m> Frame<'m> {
    fn module(&self) -> &'m Module {
        &self.parsed.module
    }

    fn type_of(&self, expression: Handle<Expression>) -> &'m TypeInner {
        self.info[expression].ty.inner_with(&self.module().types)
    }
}

fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::new(format!("the CPU engine cannot run {what}"))
        .hint("write the shader without it, or run it with --device gpu")
}

fn too_large() -> Error {
    unsupported("a shader this large or this deeply nested")
}

/// Parses a shader for the engine, in which `tally` only notes its bin and value.
pub fn parse(shader: &Shader) -> Result<Parsed> {
    let tally = |reduction: &usize| {
        format!(
            "var<private> postfx_tallied{reduction} = vec2f(-1.0, 0.0);
             fn postfx_tally{reduction}(bin: i32, value: f32, pixel: vec2i) {{ postfx_tallied{reduction} = vec2f(f32(bin), value); }}"
        )
    };
    shader.parse(&(shader.tallies.iter().map(tally).collect::<String>() + shader.untiled()))
}

/// Lowers one of a shader's pixel functions. The ones before it are read as textures. After the channels of its result,
/// the outputs hold a bin and a value for each reduction that it feeds.
pub fn pixel_function(shader: &Shader, parsed: &Parsed, function: usize) -> Result<Code> {
    let mut lowerer = Lowerer::new(shader);
    let own = &shader.functions[function];
    let color = if shader.is_fragment {
        lowerer.fragment(parsed)?
    } else {
        let is_it = |(_, function): &(_, &Function)| function.name.as_ref() == Some(&own.name);
        let (handle, function) = parsed.module.functions.iter().find(is_it).expect("the composer wrote it");
        lowerer.declare_globals(parsed, &parsed.info[handle])?;
        lowerer.call(parsed, function, &parsed.info[handle], vec![Data::Values(vec![Value::X, Value::Y])])?
    };
    let mut outputs = color[..own.channels].to_vec();
    for reduction in shader.tallies.iter().filter(|_| function + 1 == shader.functions.len()) {
        let name = Some(format!("postfx_tallied{reduction}"));
        let (handle, _) =
            parsed.module.global_variables.iter().find(|(_, global)| global.name == name).expect("it was declared");
        let Data::Pointer(Pointer { start, len, .. }) = lowerer.globals[&handle] else {
            unreachable!("it is a variable")
        };
        outputs.extend(&lowerer.slots[start..][..len]);
    }
    let outputs = outputs.into_iter().map(|value| lowerer.ir.in_register(value)).collect();
    Ok(Code { outputs, ..lowerer.ir.code })
}

/// The outputs of a vertex stage for one vertex, if they depend on nothing but its index.
pub fn vertex(shader: &Shader, parsed: &Parsed, stage: usize, vertex: u32) -> Option<Vec<f32>> {
    let mut lowerer = Lowerer::new(shader);
    let outputs = lowerer.entry_point(parsed, stage, |ir, binding| match binding {
        Binding::BuiltIn(BuiltIn::VertexIndex) => Ok(vec![ir.constant(vertex)]),
        Binding::BuiltIn(BuiltIn::InstanceIndex) => Ok(vec![ir.constant(0)]),
        _ => Err(unsupported("vertex buffers")),
    });
    outputs.ok()?.into_iter().map(|value| lowerer.ir.bits(value).map(f32::from_bits)).collect()
}

pub fn entry_index(shader: &Shader, module: &Module) -> usize {
    module
        .entry_points
        .iter()
        .position(|entry| entry.name == shader.main().name)
        .expect("the entry point was found when loading")
}

impl<'a> Lowerer<'a> {
    fn new(shader: &'a Shader) -> Self {
        let mut ir = Builder::new();
        let slots = vec![ir.boolean(false)];
        Self { shader, ir, slots, globals: HashMap::new(), discarded: 0, fuel: FUEL, depth: 0 }
    }

    fn spend(&mut self, work: usize) -> Result<()> {
        self.fuel =
            self.fuel.checked_sub(work).filter(|_| self.ir.code.nodes.len() < MAX_NODES).ok_or_else(too_large)?;
        Ok(())
    }

    fn fragment(&mut self, parsed: &Parsed) -> Result<Vec<Value>> {
        let varyings = Varyings::of(self.shader, parsed)?;
        let size = self.shader.main().size.sides();
        let centre = [Value::X, Value::Y].map(|coordinate| {
            let corner = self.ir.unary(Op::SignedToFloat, coordinate);
            self.ir.with_float(Op::Add, corner, 0.5)
        });
        let uv = [0, 1].map(|axis| self.ir.with_float(Op::Div, centre[axis], size[axis] as f32));
        let mut color =
            self.entry_point(parsed, entry_index(self.shader, &parsed.module), |ir, binding| match binding {
                Binding::BuiltIn(BuiltIn::Position { .. }) => {
                    Ok(vec![centre[0], centre[1], ir.float(0.0), ir.float(1.0)])
                }
                Binding::BuiltIn(other) => Err(unsupported(format_args!("the built-in input {other:?}"))),
                Binding::Location { location, .. } => {
                    let on_plane = |&[constant, across, down]: &[f32; 3]| {
                        let (across, down) =
                            (ir.with_float(Op::Mul, uv[0], across), ir.with_float(Op::Mul, uv[1], down));
                        let sum = ir.binary(Op::Add, across, down);
                        ir.with_float(Op::Add, sum, constant)
                    };
                    Ok(varyings.0[location].planes.iter().map(on_plane).collect())
                }
            })?;
        if let Some(limit) = self.shader.fragment_limit {
            color.iter_mut().for_each(|channel| *channel = self.saturated(*channel, limit));
        }
        let zero = self.ir.float(0.0);
        color
            .iter_mut()
            .for_each(|channel| *channel = self.ir.ternary(Op::Select, self.slots[self.discarded], zero, *channel));
        Ok(color)
    }

    /// As in a GPU's target, a finite value stays finite.
    fn saturated(&mut self, value: Value, limit: f32) -> Value {
        let (low, high, size) = (self.ir.float(-limit), self.ir.float(limit), self.ir.unary(Op::Abs, value));
        let (is_finite, within) =
            (self.ir.with_float(Op::Less, size, f32::INFINITY), self.ir.ternary(Op::Clamp, value, low, high));
        self.ir.ternary(Op::Select, is_finite, within, value)
    }

    /// Calls an entry point, with `input` giving the value of each binding that it takes.
    fn entry_point(
        &mut self,
        parsed: &Parsed,
        index: usize,
        input: impl Fn(&mut Builder, &Binding) -> Result<Vec<Value>>,
    ) -> Result<Vec<Value>> {
        let (function, info) = (&parsed.module.entry_points[index].function, parsed.info.get_entry_point(index));
        self.declare_globals(parsed, info)?;
        let mut arguments = Vec::new();
        for argument in &function.arguments {
            let members = members(&parsed.module, argument.ty, argument.binding.as_ref());
            let values: Result<Vec<_>> = members.into_iter().map(|(binding, _)| input(&mut self.ir, binding)).collect();
            arguments.push(Data::Values(values?.concat()));
        }
        self.call(parsed, function, info, arguments)
    }

    /// Inlines a call and returns its result.
    fn call(
        &mut self,
        parsed: &Parsed,
        function: &Function,
        info: &FunctionInfo,
        arguments: Vec<Data>,
    ) -> Result<Vec<Value>> {
        let module = &parsed.module;
        let result_len = function
            .result
            .as_ref()
            .map_or(Ok(0), |result| types::scalar_count(module, &module.types[result.ty].inner))?;
        let not_yet = self.ir.boolean(false);
        let exits = self.allocate(vec![not_yet; control::EXITS])?;
        let result = self.allocate(vec![Value::UNDEFINED; result_len])?;
        self.spend(function.expressions.len())?;
        let results = vec![None; function.expressions.len()];
        let mut frame = Frame {
            parsed,
            function,
            info,
            arguments,
            results,
            locals: Vec::new(),
            exits,
            result_len,
            saw_constant_condition: false,
        };
        for (_, local) in function.local_variables.iter() {
            let initial = match local.init {
                Some(initial) => self.values(&mut frame, initial)?,
                None => self.zeros(module, local.ty)?,
            };
            frame.locals.push(self.allocate(initial)?);
        }
        self.block(&mut frame, &function.body)?;
        let result = self.slots[result..][..result_len].to_vec();
        self.slots.truncate(exits);
        Ok(result)
    }

    /// Makes a call statement: to an earlier pixel function as a load from its cache, to anything else inline.
    fn call_function(&mut self, parsed: &Parsed, callee: Handle<Function>, arguments: Vec<Data>) -> Result<Vec<Value>> {
        let function = &parsed.module.functions[callee];
        let cached = self.shader.functions.iter().position(|own| Some(&own.name) == function.name.as_ref());
        let (Some(index), [Data::Values(pixel)]) = (cached, &arguments[..]) else {
            return self.call(parsed, function, &parsed.info[callee], arguments);
        };
        let own = &self.shader.functions[index];
        let texture = self.texture(ImageRef::Origin(Origin::Function(index)), own.size, own.channels);
        Ok(self.load_texel(texture, pixel))
    }
}

#[cfg(test)]
mod tests {
    use crate::cpu::ir::{Item, Node};
    use crate::cpu::op::Op;
    use crate::cpu::testing::{lowered, nodes, operations};

    #[test]
    fn a_loop_over_constants_folds_to_its_result() {
        let code = lowered("var sum = 0.0; for (var k = 1; k <= 4; k++) { sum += f32(k * k); } return sum;").unwrap();
        let Node::Apply(Op::Copy, [sum, ..]) = code.nodes[code.outputs[0].index()] else { panic!("{code:?}") };
        assert_eq!(code.bits(sum), Some(30f32.to_bits()));
    }

    #[test]
    fn equal_work_is_done_once() {
        let code = lowered("return sqrt(red(0)) + sqrt(red(0));").unwrap();
        assert_eq!(operations(&code).into_iter().filter(|op| *op == Op::Sqrt).count(), 1);
    }

    #[test]
    fn a_constant_offset_becomes_part_of_the_load() {
        let code = lowered("return red(-3);").unwrap();
        assert!(nodes(&code).iter().any(|node| matches!(node, Node::Texel(texel) if texel.offset == [-3, 0])));
    }

    #[test]
    fn a_loop_that_depends_on_the_pixel_stays_a_loop() {
        let code = lowered("var x = red(0); while x < 9.0 { x *= 2.0; } return x;").unwrap();
        assert_eq!(code.items.iter().filter(|item| matches!(item, Item::Loop(_))).count(), 1);
    }
}
