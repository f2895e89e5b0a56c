//! Inlines calls.

use naga::valid::FunctionInfo;
use naga::{Function, Handle};

use super::state::{Call, Data, Lowerer};
use super::{control, types};
use crate::Result;
use crate::cpu::ir::{ImageRef, Value};
use crate::shader::{Origin, Parsed};

impl Lowerer<'_> {
    /// Inlines a call and returns its result.
    pub fn call(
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
        let mut frame = Call {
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
    pub fn call_function(
        &mut self,
        parsed: &Parsed,
        callee: Handle<Function>,
        arguments: Vec<Data>,
    ) -> Result<Vec<Value>> {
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
