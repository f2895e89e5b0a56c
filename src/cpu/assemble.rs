//! Gives values registers, groups neighbouring loads, and turns regions into jumps.

use foldhash::HashMap;

use super::cost::{cost, expected_cost};
use super::ir::{Code, Item, Node, Texel, Value};
use super::lanes::LANES;
use super::lives::Lives;
use super::op::{Op, Operation, Source};
use super::program::{self, Border, Instruction, Line, Load, MAX_TAP_SPAN, Program, Use};

/// A branch must cost this many additions before its lanes are worth setting aside.
const CHEAPEST_DEFERRED: usize = 60;
/// Scattered lanes make loads dearer, so running a pixel again costs about this many times the first run.
const RERUN_PENALTY: usize = 2;

/// A region must cost this many additions for each value that crosses its border to be worth a narrow strip.
const PACKING_COST: usize = 3;

/// A guard or a loop that has been opened.
struct Region {
    /// Of the item that opened it.
    position: usize,
    instruction: usize,
    is_loop: bool,
    inputs: Vec<u32>,
}

struct Assembler<'a> {
    code: &'a Code,
    instructions: Vec<Instruction>,
    register_of: HashMap<Value, u32>,
    free: Vec<u32>,
    registers: u32,
    /// The coordinates of the last load in this stretch of straight-line code.
    last_place: Option<[Value; 2]>,
}

pub fn assemble(code: Code) -> Program {
    let mut assembler = Assembler {
        code: &code,
        instructions: Vec::new(),
        register_of: HashMap::from_iter([(Value::X, program::X), (Value::Y, program::Y)]),
        free: Vec::new(),
        registers: 2,
        last_place: None,
    };
    assembler.emit_all();
    let Assembler { instructions, register_of, registers, .. } = assembler;
    let outputs = code.outputs.iter().map(|output| register_of[output]).collect();
    let cost = expected_cost(&code);
    let Code { images, arrays, curves, .. } = code;
    Program { instructions, cost, registers: registers as usize, images, arrays, curves, outputs }
}

impl Assembler<'_> {
    fn emit_all(&mut self) {
        let code = self.code;
        let lives = Lives::of(code);
        let deaths = lives.deaths();
        let costs_before: Vec<usize> = [0]
            .into_iter()
            .chain(code.items.iter().scan(0, |sum, &item| {
                *sum += cost(code, item);
                Some(*sum)
            }))
            .collect();
        let mut open: Vec<Region> = Vec::new();
        for (position, &item) in code.items.iter().enumerate() {
            match item {
                Item::Define(value) => self.define(value, position),
                Item::Assign { carried, from } => self.apply(Op::Copy, [from; 3], carried),
                Item::Guard { condition, .. } | Item::Loop(condition) => {
                    let inputs = self.registers_of(lives.inputs(position));
                    let is_loop = matches!(item, Item::Loop(_));
                    open.push(Region { position, instruction: self.instructions.len(), is_loop, inputs });
                    self.instructions.push(Instruction::Enter {
                        condition: self.register_of[&condition],
                        negated: matches!(item, Item::Guard { negated: true, .. }),
                        exit: 0,
                        defer_below: 0,
                        border: None,
                    });
                    self.last_place = None;
                }
                Item::End => {
                    let region = open.pop().expect("regions are balanced");
                    let outputs = self.registers_of(lives.outputs(region.position));
                    let costs =
                        [costs_before[position] - costs_before[region.position], costs_before[code.items.len()]];
                    self.close(region, &open, outputs, costs);
                }
            }
            self.free.extend(deaths[position].iter().filter_map(|value| self.register_of.remove(value)));
        }
    }

    /// Ends a region that lies inside `outer`, and decides what its `Enter` does when few lanes take it.
    fn close(&mut self, region: Region, outer: &[Region], outputs: Vec<u32>, [cost, program_cost]: [usize; 2]) {
        let Region { instruction: start, is_loop, inputs, .. } = region;
        self.instructions.push(if is_loop { Instruction::Repeat { start } } else { Instruction::Leave });
        self.last_place = None;
        let after = self.instructions.len();
        let Instruction::Enter { exit, defer_below, border, .. } = &mut self.instructions[start] else {
            unreachable!("a region starts with `Enter`")
        };
        *exit = after;
        if is_loop {
            return;
        }
        if cost >= CHEAPEST_DEFERRED && outer.iter().all(|outer| !outer.is_loop) {
            // Most of a nested region is skipped for most lanes, so its cost is overstated.
            let penalty = if outer.is_empty() { RERUN_PENALTY } else { 2 * RERUN_PENALTY };
            *defer_below = (LANES * cost / (penalty * program_cost)) as u32;
        }
        if cost >= PACKING_COST * (inputs.len() + outputs.len()) {
            *border = Some(Box::new(Border { inputs, outputs }));
        }
    }

    /// The registers of those values that have one, which constants do not.
    fn registers_of(&self, values: Vec<Value>) -> Vec<u32> {
        values.iter().filter_map(|value| self.register_of.get(value).copied()).collect()
    }

    /// The register of a value, which gets the one freed last if it has none yet.
    fn register(&mut self, value: Value) -> u32 {
        *self.register_of.entry(value).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.registers += 1;
                self.registers - 1
            })
        })
    }

    fn define(&mut self, value: Value, position: usize) {
        let instruction = match self.code.nodes[value.index()] {
            Node::Apply(op, sources) => return self.apply(op, sources, value),
            Node::Texel(_) if self.register_of.contains_key(&value) => return,
            Node::Texel(texel) => {
                let lines = self.neighbours(texel, position);
                return self.load(texel, lines);
            }
            Node::TapSum(index) => {
                let sum = &self.code.tap_sums[index];
                let weights = sum
                    .offsets
                    .iter()
                    .zip(&sum.sources[3..])
                    .map(|(&offset, &weight)| (offset, self.source(weight)))
                    .collect();
                let taps = Use::Sum { weights, onto: self.source(sum.sources[2]), target: self.register(value) };
                return self.load(sum.first, vec![Line::new(sum.first.channel, taps)]);
            }
            Node::Lookup { array, index } => {
                Instruction::Lookup { array, index: self.register_of[&index], target: self.register(value) }
            }
            Node::Tabulated { curve, texel } => {
                Instruction::Tabulated { curve, texel: self.register_of[&texel], target: self.register(value) }
            }
            Node::FrameWord(word) => Instruction::FrameWord { word, target: self.register(value) },
            Node::Constant(_) | Node::Coordinate | Node::Carried => unreachable!("these are never defined by an item"),
        };
        self.instructions.push(instruction);
    }

    fn apply(&mut self, op: Op, sources: [Value; 3], target: Value) {
        let operation = Operation::new(op, sources.map(|source| self.source(source)), self.register(target));
        match self.instructions.last_mut() {
            Some(Instruction::Apply(run)) => run.push(operation),
            _ => self.instructions.push(Instruction::Apply(vec![operation])),
        }
    }

    fn source(&self, value: Value) -> Source {
        self.code.source(value, |value| self.register_of[&value])
    }

    /// Loads lines from the row of `texel`, in one instruction with the last if that had the same row.
    fn load(&mut self, texel: Texel, lines: Vec<Line>) {
        let same_place = self.last_place.replace(texel.at) == Some(texel.at);
        match self.instructions.last_mut() {
            Some(Instruction::Load(last))
                if same_place && (last.image, last.row_offset) == (texel.image, texel.offset[1]) =>
            {
                last.lines.extend(lines)
            }
            _ => {
                let at = texel.at.map(|value| self.register_of[&value]);
                self.instructions.push(Instruction::Load(Box::new(Load {
                    image: texel.image,
                    at,
                    same_place,
                    row_offset: texel.offset[1],
                    lines,
                })));
            }
        }
    }

    /// A texel, and its neighbours on the same row that the code is about to ask for.
    fn neighbours(&mut self, first: Texel, position: usize) -> Vec<Line> {
        /// Looking further ahead would hold too many registers.
        const LOOK_AHEAD: usize = 160;
        let code = self.code;
        let ahead = code.items[position..]
            .iter()
            .take(LOOK_AHEAD)
            .map_while(|item| if let Item::Define(value) = item { Some(*value) } else { None });
        let mut span = [first.offset[0]; 2];
        let mut taps: [Vec<(i32, u32)>; 4] = Default::default();
        for value in ahead {
            let Node::Texel(Texel { image, at, offset: [x, y], channel }) = code.nodes[value.index()] else { continue };
            let widened = [span[0].min(x), span[1].max(x)];
            let is_neighbour =
                (image, at, y) == (first.image, first.at, first.offset[1]) && widened[1] - widened[0] < MAX_TAP_SPAN;
            if is_neighbour && !self.register_of.contains_key(&value) {
                span = widened;
                taps[channel].push((x, self.register(value)));
            }
        }
        (0..)
            .zip(taps)
            .filter(|(_, taps)| !taps.is_empty())
            .map(|(channel, taps)| Line::new(channel, Use::Each(taps)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cpu::optimize::optimize;
    use crate::cpu::testing::lowered;

    fn assembled(body: &str) -> Program {
        let mut code = lowered(body).unwrap();
        optimize(&mut code, |_| None);
        assemble(code)
    }

    #[test]
    fn a_register_is_used_again_once_its_value_is_dead() {
        let registers =
            |steps| assembled(&format!("var x = red(0); {} return x;", "x = sqrt(x);".repeat(steps))).registers;
        assert_eq!(registers(200), registers(3));
    }

    #[test]
    fn neighbouring_texels_share_a_load() {
        let lines = |each: &Instruction| if let Instruction::Load(load) = each { load.lines.len() } else { 0 };
        let loads = |body| assembled(body).instructions.iter().map(lines).sum::<usize>();
        assert_eq!((loads("return max(red(-1), red(1));"), loads("return max(red(-40), red(40));")), (1, 2));
    }

    #[test]
    fn a_loop_jumps_back_to_its_start_and_out_past_its_end() {
        let Program { instructions, .. } = assembled("var x = red(0); while x < 9.0 { x *= 2.0; } return x;");
        let end = instructions.iter().position(|each| matches!(each, Instruction::Repeat { .. })).unwrap();
        let Instruction::Repeat { start } = instructions[end] else { unreachable!() };
        assert!(matches!(instructions[start], Instruction::Enter { exit, .. } if exit == end + 1), "{instructions:?}");
    }
}
