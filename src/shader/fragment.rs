//! Has a user's fragment shader return four channels, and count the NaNs that an integer target would lose.

use naga::{
    Binding, Block, BuiltIn, DerivativeControl, Expression, Function, FunctionArgument, FunctionResult, Handle, Module,
    Span, Statement, TypeInner,
};

use super::kernel::wgsl;
use super::namespace::prefixed;

/// The WGSL that [`finish_result`] needs beside the user's, for a result of so many components and the reduction of this
/// number.
pub fn finishing_source(components: usize, reduction: usize) -> String {
    let (given, widened) = match components {
        1 => ("f32", "vec4f(vec3f(given), 1.0)"),
        2 => ("vec2f", "vec4f(given, 0.0, 1.0)"),
        3 => ("vec3f", "vec4f(given, 1.0)"),
        _ => ("vec4f", "given"),
    };
    let own = format!(
        "fn tally(bin: i32, value: f32, pixel: vec2i) {{ postfx_tally{reduction}(bin, value, pixel); }}
         fn finish(given: {given}, position: vec4f) -> vec4f {{
             count_if_bad({widened}, vec2i(position.xy));
             return {widened};
         }}\n{}",
        wgsl!("common/bad_pixels")
    );
    prefixed(&own, "postfx_own_")
}

/// WGSL lets a device choose between coarse and fine derivatives. Choosing for it makes the devices agree.
pub fn choose_fine_derivatives(module: &mut Module) {
    for (_, expression) in module.functions.iter_mut().flat_map(|(_, function)| function.expressions.iter_mut()) {
        if let Expression::Derivative { ctrl: control @ DerivativeControl::None, .. } = expression {
            *control = DerivativeControl::Fine;
        }
    }
}

/// Makes an entry point an ordinary function, and puts in its place one that calls it and then finishes its result.
pub fn finish_result(module: &mut Module, name: &str) {
    let is_counter = |(_, function): &(_, &Function)| function.name.as_deref() == Some("postfx_own_finish");
    let (counter, counting) = module.functions.iter().find(is_counter).expect("its source was appended");
    let vec4f = counting.arguments[1].ty;
    let entry = module.entry_points.iter_mut().find(|entry| entry.name == name).expect("it was found when loading");
    let mut own = std::mem::take(&mut entry.function);
    let mut outer = Function {
        name: own.name.take(),
        arguments: own.arguments.clone(),
        result: own.result.clone(),
        ..Function::default()
    };
    own.arguments.iter_mut().for_each(|argument| argument.binding = None);
    own.result = own.result.map(|result| FunctionResult { binding: None, ..result });
    outer.diagnostic_filter_leaf = own.diagnostic_filter_leaf;
    let own = module.functions.append(own, Span::UNDEFINED);

    // The position is an argument, a member of one, or else a new argument.
    let is_position = |binding: &Option<Binding>| matches!(binding, Some(Binding::BuiltIn(BuiltIn::Position { .. })));
    let members = |ty| if let TypeInner::Struct { members, .. } = &module.types[ty].inner { &members[..] } else { &[] };
    let given = outer.arguments.len();
    let place = outer.arguments.iter().enumerate().find_map(|(index, argument)| match is_position(&argument.binding) {
        true => Some((index, None)),
        false => Some((index, Some(members(argument.ty).iter().position(|member| is_position(&member.binding))?))),
    });
    if place.is_none() {
        let binding = Some(Binding::BuiltIn(BuiltIn::Position { invariant: false }));
        outer.arguments.push(FunctionArgument { name: None, ty: vec4f, binding });
    }
    let (argument, member) = place.unwrap_or((given, None));
    let own_result = outer.result.take().expect("it returns a colour");
    let color = members(own_result.ty).first();
    let (color_member, binding) = (color.map(|_| 0), color.map_or(own_result.binding, |color| color.binding.clone()));
    outer.result = Some(FunctionResult { ty: vec4f, binding });

    let mut add = |expression| outer.expressions.append(expression, Span::UNDEFINED);
    let arguments: Vec<_> =
        (0..outer.arguments.len() as u32).map(|index| add(Expression::FunctionArgument(index))).collect();
    let (result, finished) = (add(Expression::CallResult(own)), add(Expression::CallResult(counter)));
    let first_emitted = outer.expressions.len();
    let mut part = |base: Handle<Expression>, member: Option<usize>| {
        member.map_or(base, |index| {
            outer.expressions.append(Expression::AccessIndex { base, index: index as u32 }, Span::UNDEFINED)
        })
    };
    let counted = vec![part(result, color_member), part(arguments[argument], member)];
    outer.body = Block::from_vec(vec![
        Statement::Call { function: own, arguments: arguments[..given].into(), result: Some(result) },
        Statement::Emit(outer.expressions.range_from(first_emitted)),
        Statement::Call { function: counter, arguments: counted, result: Some(finished) },
        Statement::Return { value: Some(finished) },
    ]);
    entry.function = outer;
}
