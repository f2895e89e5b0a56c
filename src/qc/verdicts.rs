//! Holds the frames of one shot against each other.

use std::collections::HashMap;

use super::facts::{Facts, Form};
use super::flicker::{self, Sample};
use super::report::{FrameReport, Problem, ProblemKind};
use crate::text;

/// In a fade, the last frame before black has at most this share of the light of the one before it. A straight ramp
/// gives a half. That one in turn has at most the second share of the next.
const FADING: [f64; 2] = [0.6, 0.8];

pub struct Shot<'a> {
    pub frames: &'a mut [FrameReport],
    /// For each frame that could be read.
    pub facts: Vec<Option<&'a Facts>>,
}

impl<'a> Shot<'a> {
    pub fn judge(mut self) {
        self.mismatches();
        self.black_frames();
        self.black_layers();
        self.duplicates();
        self.flicker();
    }

    fn note(&mut self, place: usize, kind: ProblemKind, message: String) {
        self.frames[place].problems.push(Problem { kind, message });
    }

    fn readable(&self) -> Vec<(usize, &'a Facts)> {
        self.facts.iter().enumerate().filter_map(|(place, facts)| Some((place, (*facts)?))).collect()
    }

    fn mismatches(&mut self) {
        let (readable, mut counts) = (self.readable(), HashMap::<&Form, usize>::new());
        readable.iter().for_each(|(_, facts)| *counts.entry(&facts.form).or_default() += 1);
        // Of forms that are equally common, the earliest is taken for the right one.
        let Some(usual) = readable.iter().rev().map(|(_, facts)| &facts.form).max_by_key(|form| counts[form]) else {
            return;
        };
        for (place, Facts { form, .. }) in readable.into_iter().filter(|(_, facts)| facts.form != *usual) {
            let traits = form.traits.iter().zip(&usual.traits).filter(|(own, usual)| own != usual);
            let traits = traits.map(|((name, own), (_, usual))| format!("its {name} is {own}, not {usual}"));
            let layers = [("lacks", &usual.layers - &form.layers), ("also has", &form.layers - &usual.layers)];
            let layers = layers.into_iter().filter(|(_, names)| !names.is_empty());
            let messages: Vec<_> =
                traits.chain(layers.map(|(verb, names)| format!("it {verb} {}", text::list(names)))).collect();
            self.note(place, ProblemKind::Mismatch, messages.join(", and "));
        }
    }

    fn black_frames(&mut self) {
        let (readable, mut start) = (self.readable(), 0);
        for run in readable.chunk_by(|(_, one), (_, next)| one.is_black == next.is_black) {
            let (before, after) = (&readable[..start], &readable[start + run.len()..]);
            if run[0].1.is_black && !is_fade(before.iter().rev()) && !is_fade(after.iter()) {
                run.iter().for_each(|&(place, _)| self.note(place, ProblemKind::Black, "it is black".into()));
            }
            start += run.len();
        }
    }

    fn black_layers(&mut self) {
        for &[(_, before), (place, own), (_, after)] in self.readable().array_windows() {
            let is_lit = |facts: &Facts, name| facts.form.layers.contains(name) && !facts.black_layers.contains(name);
            let lost: Vec<_> =
                own.black_layers.iter().filter(|name| is_lit(before, name) && is_lit(after, name)).collect();
            if !own.is_black && !lost.is_empty() {
                self.note(
                    place,
                    ProblemKind::Black,
                    format!("only in this frame, there is nothing in {}", text::list(lost)),
                );
            }
        }
    }

    fn duplicates(&mut self) {
        let mut first_with = HashMap::new();
        for (place, facts) in self.readable().into_iter().filter(|(_, facts)| !facts.is_black) {
            let first = *first_with.entry(facts.digest).or_insert(place);
            if first != place {
                let FrameReport { frame, input, .. } = &self.frames[first];
                let original = frame.map_or_else(|| input.clone(), |frame| format!("frame {frame}"));
                self.note(place, ProblemKind::Duplicate, format!("it repeats {original}"));
            }
        }
    }

    /// A frame that is wrong in another way says nothing of how bright its neighbours should be.
    fn flicker(&mut self) {
        let is_fair = |problem: &Problem| problem.kind == ProblemKind::BadPixels;
        let mut sound = self.readable();
        sound.retain(|&(place, _)| self.frames[place].problems.iter().all(is_fair));
        let mut worst = std::collections::BTreeMap::<usize, f64>::new();
        for channel in 0..3 {
            // A channel that is nearly empty is judged along with the others.
            let level = |facts: &Facts| 0.9 * facts.levels[channel] + 0.1 * facts.brightness();
            let samples = sound.iter().map(|&(place, facts)| Sample { place, level: level(facts) });
            for (place, ratio) in flicker::find(samples.collect()) {
                let stops = worst.entry(place).or_default();
                *stops = std::cmp::max_by(*stops, ratio.log2(), |a, b| a.abs().total_cmp(&b.abs()));
            }
        }
        for (place, stops) in worst
            .into_iter()
            .filter(|&(place, _)| self.facts[place].is_some_and(|facts| !facts.is_black))
            .collect::<Vec<_>>()
        {
            let way = if stops > 0.0 { "brighter" } else { "darker" };
            self.note(
                place,
                ProblemKind::Flicker,
                format!("it flickers, {:.2} stops {way} than the frames around it", stops.abs()),
            );
        }
    }
}

/// Whether frames, from the nearest to a black one outwards, fade towards it.
fn is_fade<'a>(frames: impl Iterator<Item = &'a (usize, &'a Facts)>) -> bool {
    let levels: Vec<f64> = frames.take(FADING.len() + 1).map(|(_, facts)| facts.brightness()).collect();
    levels.len() > 1 && levels.windows(2).zip(FADING).all(|(pair, most)| pair[0] <= most * pair[1])
}
