//! Has a user's fragment shader count the NaNs that it returns, which an integer target would lose.

use naga::{
    Binding, Block, BuiltIn, Expression, Function, FunctionArgument, FunctionResult, Handle, Module, Span, Statement,
    TypeInner,
};

use super::kernel::wgsl;
use super::namespace::prefixed;

/// The WGSL that [`count_bad_pixels`] needs beside the user's, for the reduction of this number.
pub fn counting_source(reduction: usize) -> String {
    let own = format!(
        "fn tally(bin: i32, value: f32, pixel: vec2i) {{ postfx_tally{reduction}(bin, value, pixel); }}
         fn count_at(color: vec4f, position: vec4f) {{ count_if_bad(color, vec2i(position.xy)); }}\n{}",
        wgsl!("common/bad_pixels")
    );
    prefixed(&own, "postfx_own_")
}

/// Makes an entry point an ordinary function, and puts in its place one that calls it and then looks at its result.
pub fn count_bad_pixels(module: &mut Module, name: &str) {
    let is_counter = |(_, function): &(_, &Function)| function.name.as_deref() == Some("postfx_own_count_at");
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
    let color_member = outer.result.as_ref().and_then(|result| members(result.ty).first()).map(|_| 0);

    let mut add = |expression| outer.expressions.append(expression, Span::UNDEFINED);
    let arguments: Vec<_> =
        (0..outer.arguments.len() as u32).map(|index| add(Expression::FunctionArgument(index))).collect();
    let result = add(Expression::CallResult(own));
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
        Statement::Call { function: counter, arguments: counted, result: None },
        Statement::Return { value: Some(result) },
    ]);
    entry.function = outer;
}
