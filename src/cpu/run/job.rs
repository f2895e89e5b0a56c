//! What the threads share while they make one root's rows.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Instant;

use super::compile::Function;
use super::schedule::{Cadence, Stage};
use crate::image::Streamed;
use crate::pixels::{Pixels, Pool};
use crate::plan::Plan;

pub struct Job<'a> {
    pub plan: &'a Plan,
    pub stages: &'a [Stage],
    /// For each stage but the inputs.
    pub functions: &'a [Option<Function>],
    /// The stages that are whole in memory and are still needed.
    pub whole: &'a [Option<Arc<Pixels>>],
    /// The inputs that are decoded for this root as their rows are needed.
    pub streams: Vec<&'a Streamed<'a>>,
    /// The stages that are written out whole, and those whose rows are made for theirs, in order.
    pub written: Vec<usize>,
    pub streamed: Vec<usize>,
    pub cadence: Cadence,
    pub frame: &'a [u32],
    pub pool: &'a Pool,
    /// For each step, summed over the threads.
    pub nanoseconds: Vec<AtomicU64>,
    /// For each stage that feeds a reduction, whether each row has been counted. Several threads may make a row.
    pub counted: Vec<Vec<AtomicBool>>,
}

impl Job<'_> {
    pub fn note_time(&self, step: usize, started: Instant) {
        self.nanoseconds[step].fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
    }

    pub fn function(&self, stage: usize) -> &Function {
        self.functions[stage].as_ref().expect("it is no input")
    }
}
