//! Statements. Control flow becomes guards, after which `Select`s merge what the variables hold.
//!
//! `return`, `break` and `continue` set a flag, and whatever follows is guarded by none being set.

use naga::{Block, Expression, Handle, Statement, SwitchCase, SwitchValue};

use super::refusals::{too_large, unsupported};
use super::state::{Call, Data, Lowerer, MAX_DEPTH, Pointer};
use crate::Result;
use crate::cpu::ir::{Item, Value};
use crate::cpu::op::Op;

const RETURNED: usize = 0;
const BROKE: usize = 1;
const CONTINUED: usize = 2;
pub const EXITS: usize = 3;

/// A loop is written out turn by turn if it ends within this many turns and this many operations.
const MAX_UNROLLED_TURNS: usize = 130;
const MAX_UNROLLED_ITEMS: usize = 6000;

/// An open guard: its condition, and the variables as the other lanes have them.
struct Guard {
    condition: Value,
    outside: Vec<Value>,
}

struct Loop<'m> {
    body: &'m Block,
    continuing: &'m Block,
    break_if: Option<Handle<Expression>>,
}

impl Lowerer<'_> {
    pub(super) fn block<'m>(&mut self, frame: &mut Call<'m>, block: &'m Block) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_large());
        }
        let mut guards = Vec::new();
        for statement in block {
            if self.quad.is_noted() || !self.guard_the_rest(frame, &mut guards)? {
                break;
            }
            self.statement(frame, statement)?;
        }
        self.close_all(guards);
        self.depth -= 1;
        Ok(())
    }

    fn statement<'m>(&mut self, frame: &mut Call<'m>, statement: &'m Statement) -> Result<()> {
        match statement {
            Statement::Emit(range) => range.clone().try_for_each(|expression| self.emit(frame, expression))?,
            Statement::Block(block) => self.block(frame, block)?,
            Statement::If { condition, accept, reject } => {
                let condition = self.values(frame, *condition)?[0];
                self.branch(frame, condition, accept, reject)?;
            }
            Statement::Switch { selector, cases } => self.switch(frame, *selector, cases)?,
            Statement::Loop { body, continuing, break_if } => {
                self.repeat(frame, &Loop { body, continuing, break_if: *break_if })?
            }
            Statement::Break => self.set(frame.exits + BROKE, true),
            Statement::Continue => self.set(frame.exits + CONTINUED, true),
            Statement::Return { value } => {
                if let Some(value) = value {
                    let values = self.values(frame, *value)?;
                    self.write(&Pointer::whole(frame.exits + EXITS, values.len()), &values)?;
                }
                self.set(frame.exits + RETURNED, true);
            }
            // WGSL's `discard` carries on, as a helper whose result is thrown away.
            Statement::Kill => self.set(self.discarded, true),
            Statement::Store { pointer, value } => {
                let (pointer, values) = (self.pointer(frame, *pointer)?, self.values(frame, *value)?);
                self.write(&pointer, &values)?;
            }
            Statement::Call { function, arguments, result } => {
                let arguments = arguments.iter().map(|&argument| self.data(frame, argument)).collect::<Result<_>>()?;
                let values = self.call_function(frame.parsed, *function, arguments)?;
                if let Some(result) = result {
                    frame.results[result.index()] = Some(Data::Values(values));
                }
            }
            Statement::ControlBarrier(_) | Statement::MemoryBarrier(_) => return Err(unsupported("barriers")),
            Statement::ImageStore { .. } => return Err(unsupported("`textureStore`")),
            Statement::Atomic { .. } | Statement::ImageAtomic { .. } => return Err(unsupported("atomics")),
            _ => return Err(unsupported("subgroup, workgroup or ray-tracing operations")),
        }
        Ok(())
    }

    fn set(&mut self, flag: usize, value: bool) {
        self.slots[flag] = self.ir.boolean(value);
    }

    fn open(&mut self, condition: Value) -> Result<Guard> {
        self.spend(self.slots.len())?;
        self.ir.guard(condition);
        let inside = self.slots.iter().map(|&value| self.ir.given(condition, value)).collect();
        Ok(Guard { condition, outside: std::mem::replace(&mut self.slots, inside) })
    }

    fn close_all(&mut self, guards: Vec<Guard>) {
        for guard in guards.into_iter().rev() {
            self.ir.close();
            self.merge(guard.condition, &guard.outside);
        }
    }

    /// Keeps the variables where `condition` holds, and takes `otherwise` where it does not.
    fn merge(&mut self, condition: Value, otherwise: &[Value]) {
        for (slot, &otherwise) in self.slots.iter_mut().zip(otherwise).filter(|(slot, otherwise)| **slot != **otherwise)
        {
            *slot = self.ir.ternary(Op::Select, condition, *slot, otherwise);
        }
    }

    /// Whether a lane has neither returned, broken nor continued.
    fn is_running(&mut self, frame: &Call) -> Value {
        let left = self.ir.binary(Op::Or, self.slots[frame.exits + RETURNED], self.slots[frame.exits + BROKE]);
        let left = self.ir.binary(Op::Or, left, self.slots[frame.exits + CONTINUED]);
        self.ir.not(left)
    }

    /// Confines what follows to the running lanes. Returns false if there can be none.
    fn guard_the_rest(&mut self, frame: &Call, guards: &mut Vec<Guard>) -> Result<bool> {
        let running = self.is_running(frame);
        if let Some(known) = self.ir.bits(running) {
            return Ok(known != 0);
        }
        guards.push(self.open(running)?);
        self.slots[frame.exits + EXITS..][..frame.result_len].fill(Value::UNDEFINED);
        (0..EXITS).for_each(|exit| self.set(frame.exits + exit, false));
        Ok(true)
    }

    fn branch<'m>(
        &mut self,
        frame: &mut Call<'m>,
        condition: Value,
        accept: &'m Block,
        reject: &'m Block,
    ) -> Result<()> {
        if let Some(known) = self.ir.bits(condition) {
            frame.saw_constant_condition = true;
            return self.block(frame, if known != 0 { accept } else { reject });
        }
        let opposite = self.ir.not(condition);
        let before = self.open(opposite)?.outside;
        self.block(frame, reject)?;
        self.ir.close();
        let rejected = std::mem::replace(&mut self.slots, before);
        self.ir.guard(condition);
        self.block(frame, accept)?;
        self.close_all(vec![Guard { condition, outside: rejected }]);
        Ok(())
    }

    fn switch<'m>(
        &mut self,
        frame: &mut Call<'m>,
        selector: Handle<Expression>,
        cases: &'m [SwitchCase],
    ) -> Result<()> {
        let selector = self.values(frame, selector)?[0];
        let never = self.ir.boolean(false);
        let matches: Vec<Option<Value>> = cases
            .iter()
            .map(|case| match case.value {
                SwitchValue::I32(value) => Some(self.ir.with_bits(Op::IntEqual, selector, value.cast_unsigned())),
                SwitchValue::U32(value) => Some(self.ir.with_bits(Op::IntEqual, selector, value)),
                SwitchValue::Default => None,
            })
            .collect();
        let any_match = matches.iter().flatten().fold(never, |any, &one| self.ir.binary(Op::Or, any, one));
        let no_match = self.ir.not(any_match);
        // WGSL falls through only from the empty cases that stand for a list of values.
        let mut chosen = never;
        for (case, matches) in cases.iter().zip(matches) {
            chosen = self.ir.binary(Op::Or, chosen, matches.unwrap_or(no_match));
            if case.fall_through || chosen == never {
                continue;
            }
            let guards = if self.ir.bits(chosen).is_none() { vec![self.open(chosen)?] } else { Vec::new() };
            (0..EXITS).for_each(|exit| self.set(frame.exits + exit, false));
            self.block(frame, &case.body)?;
            self.set(frame.exits + BROKE, false);
            self.close_all(guards);
            chosen = never;
        }
        Ok(())
    }

    fn repeat<'m>(&mut self, frame: &mut Call<'m>, looped: &Loop<'m>) -> Result<()> {
        let outer_turn = frame.saw_constant_condition;
        if !self.unroll(frame, looped)? {
            self.real_loops += 1;
            self.real_loop(frame, looped)?;
            self.real_loops -= 1;
        }
        self.set(frame.exits + BROKE, false);
        frame.saw_constant_condition = outer_turn;
        Ok(())
    }

    /// One turn, leaving open the guard of the lanes that reach its end. Returns false if there can be none.
    fn turn<'m>(&mut self, frame: &mut Call<'m>, looped: &Loop<'m>, guards: &mut Vec<Guard>) -> Result<bool> {
        self.spend(1)?;
        self.block(frame, looped.body)?;
        self.set(frame.exits + CONTINUED, false);
        if self.quad.is_noted() || !self.guard_the_rest(frame, guards)? {
            return Ok(false);
        }
        self.block(frame, looped.continuing)?;
        if self.quad.is_noted() {
            return Ok(false);
        }
        if let Some(condition) = looped.break_if {
            self.slots[frame.exits + BROKE] = self.values(frame, condition)?[0];
            frame.saw_constant_condition |= self.ir.bits(self.slots[frame.exits + BROKE]).is_some();
        }
        self.guard_the_rest(frame, guards)
    }

    /// Writes a counted loop out, each turn inside the guard of the last, so that its counter stays a constant.
    /// Returns false, with nothing changed, if the loop does not end soon enough.
    fn unroll<'m>(&mut self, frame: &mut Call<'m>, looped: &Loop<'m>) -> Result<bool> {
        let (checkpoint, before) = (self.ir.checkpoint(), self.slots.clone());
        let mut guards = Vec::new();
        for _ in 0..MAX_UNROLLED_TURNS {
            frame.saw_constant_condition = false;
            if !self.turn(frame, looped, &mut guards)? {
                self.close_all(guards);
                return Ok(true);
            }
            if !frame.saw_constant_condition || self.ir.items_since(checkpoint) > MAX_UNROLLED_ITEMS {
                break;
            }
        }
        self.ir.roll_back(checkpoint);
        self.slots = before;
        Ok(false)
    }

    /// Lowers a turn again and again until it is known which variables it changes; the others stay constants.
    fn real_loop<'m>(&mut self, frame: &mut Call<'m>, looped: &Loop<'m>) -> Result<()> {
        let (checkpoint, before) = (self.ir.checkpoint(), self.slots.clone());
        let mut changed: Vec<usize> = Vec::new();
        loop {
            self.spend(before.len())?;
            changed.iter().for_each(|&slot| self.slots[slot] = self.ir.carried(before[slot]));
            let always = self.ir.boolean(true);
            let running = self.ir.carried(always);
            let carried = self.slots.clone();
            self.ir.open(Item::Loop(running));
            (0..EXITS).for_each(|exit| self.set(frame.exits + exit, false));
            let mut guards = Vec::new();
            self.turn(frame, looped, &mut guards)?;
            self.close_all(guards);
            let still_running = self.is_running(frame);
            self.set(frame.exits + BROKE, false);

            let known = changed.len();
            changed.extend(
                (0..before.len()).filter(|&slot| carried[slot] == before[slot] && self.slots[slot] != before[slot]),
            );
            if changed.len() > known {
                self.ir.roll_back(checkpoint);
                self.slots.clone_from(&before);
                continue;
            }
            self.merge(running, &carried);
            let running_next = self.ir.binary(Op::And, running, still_running);
            changed.iter().for_each(|&slot| self.ir.assign(carried[slot], self.slots[slot]));
            self.ir.assign(running, running_next);
            self.ir.close();
            self.slots = carried;
            return Ok(());
        }
    }
}
