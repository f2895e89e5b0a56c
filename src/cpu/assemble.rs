//! Gives values registers, groups neighbouring loads, and turns regions into jumps.

use foldhash::HashMap;

use super::LANES;
use super::ir::{Code, Item, Node, Texel, Value};
use super::op::{Op, Operation};
use super::optimize::cost;
use super::program::{self, Instruction, Line, Load, MAX_TAP_SPAN, Program, Source, Use};

/// A branch must cost this many additions before its lanes are worth setting aside.
const CHEAPEST_DEFERRED: usize = 60;
/// Scattered lanes make loads dearer, so running a pixel again costs about this many times the first run.
const RERUN_PENALTY: usize = 2;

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
    Program { instructions, registers: registers as usize, images: code.images, arrays: code.arrays, outputs }
}

impl Assembler<'_> {
    fn emit_all(&mut self) {
        let code = self.code;
        let deaths = deaths(code);
        let total_cost: usize = code.items.iter().map(|&item| cost(code, item)).sum();
        let mut cost_so_far = 0;
        let mut open = Vec::new();
        for (position, &item) in code.items.iter().enumerate() {
            match item {
                Item::Define(value) => self.define(value, position),
                Item::Assign { carried, from } => self.apply(Op::Copy, [from; 3], carried),
                Item::Guard { condition, .. } | Item::Loop(condition) => {
                    open.push((self.instructions.len(), item, cost_so_far));
                    self.instructions.push(Instruction::Enter {
                        condition: self.register_of[&condition],
                        negated: matches!(item, Item::Guard { negated: true, .. }),
                        exit: 0,
                        defer_below: 0,
                    });
                    self.last_place = None;
                }
                Item::End => {
                    let (start, opener, cost_before) = open.pop().expect("regions are balanced");
                    let (is_loop, region_cost) = (matches!(opener, Item::Loop(_)), cost_so_far - cost_before);
                    self.instructions.push(if is_loop { Instruction::Repeat { start } } else { Instruction::Leave });
                    let after = self.instructions.len();
                    let is_in_loop = open.iter().any(|(_, outer, _)| matches!(outer, Item::Loop(_)));
                    if let Instruction::Enter { exit, defer_below, .. } = &mut self.instructions[start] {
                        *exit = after;
                        if !is_loop && !is_in_loop && region_cost >= CHEAPEST_DEFERRED {
                            // Most of a nested region is skipped for most lanes, so its cost is overstated.
                            let penalty = if open.is_empty() { RERUN_PENALTY } else { 2 * RERUN_PENALTY };
                            *defer_below = (LANES * region_cost / (penalty * total_cost)) as u32;
                        }
                    }
                    self.last_place = None;
                }
            }
            cost_so_far += cost(code, item);
            self.free.extend(deaths[position].iter().filter_map(|value| self.register_of.remove(value)));
        }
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
            Node::FrameWord(word) => Instruction::FrameWord { word, target: self.register(value) },
            Node::Constant(_) | Node::Coordinate | Node::Carried => unreachable!("these are never defined by an item"),
        };
        self.instructions.push(instruction);
    }

    fn apply(&mut self, op: Op, sources: [Value; 3], target: Value) {
        let bits = sources.map(|source| self.code.bits(source));
        let sources = std::array::from_fn(|index| bits[index].unwrap_or_else(|| self.register_of[&sources[index]]));
        let operation = Operation::new(op, bits.map(|bits| bits.is_some()), sources, self.register(target));
        match self.instructions.last_mut() {
            Some(Instruction::Apply(run)) => run.push(operation),
            _ => self.instructions.push(Instruction::Apply(vec![operation])),
        }
    }

    fn source(&self, value: Value) -> Source {
        self.code.bits(value).map_or_else(|| Source::Register(self.register_of[&value]), Source::Constant)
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

/// For each item, the values that are not needed after it.
fn deaths(code: &Code) -> Vec<Vec<Value>> {
    let mut ends = vec![0; code.items.len()];
    let mut open = Vec::new();
    for (position, item) in code.items.iter().enumerate() {
        match item {
            Item::Guard { .. } | Item::Loop(_) => open.push(position),
            Item::End => ends[open.pop().expect("regions are balanced")] = position,
            _ => {}
        }
    }
    let mut lives: Vec<Option<(usize, usize)>> = vec![None; code.nodes.len()];
    let mut loops: Vec<usize> = Vec::new();
    for (position, item) in code.items.iter().enumerate() {
        loops.retain(|&start| ends[start] > position);
        let own = match item {
            Item::Define(value) | Item::Assign { carried: value, .. } => Some(value),
            Item::Loop(_) => {
                loops.push(position);
                None
            }
            Item::Guard { .. } | Item::End => None,
        };
        for value in code.sources(item).iter().chain(own) {
            let (born, last_use) = lives[value.index()].get_or_insert((position, position));
            // A value from before a loop is needed again on every turn.
            *last_use =
                loops.iter().find(|start| **start > *born).map_or(position, |&start| ends[start]).max(*last_use);
        }
    }
    let mut deaths = vec![Vec::new(); code.items.len()];
    for (value, life) in (0..).map(Value).zip(lives) {
        if let Some((_, last_use)) = life.filter(|_| value > Value::Y && !code.outputs.contains(&value)) {
            deaths[last_use].push(value);
        }
    }
    deaths
}
