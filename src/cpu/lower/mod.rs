//! Lowers naga IR by running it symbolically: calls are inlined, every aggregate becomes a list of scalar values, and
//! a variable is just the value that it holds at that point.

mod builtin;
mod call;
mod control;
mod derivative;
mod entry;
mod expression;
mod fragment;
mod memory;
mod operator;
mod refusals;
mod state;
mod texture;
mod types;
mod varyings;

pub use varyings::{Component, Varyings};

use naga::Function;

use super::ir::{Code, Value};
use crate::Result;
use crate::shader::{Parsed, Shader};
use state::{Data, Lowerer, Pointer};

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
