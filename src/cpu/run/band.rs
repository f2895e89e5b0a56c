//! One thread's work: a band of rows of a stage, and the rows of streamed stages that it needs.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::strip::Machine;
use super::texels::{Target, View};
use super::{BAND_ROWS, Job, Source};
use crate::Result;
use crate::image::Buffer;

/// The latest rows of a streamed stage. Row y lies at y modulo the ring's height.
struct Ring {
    buffer: Buffer,
    /// The first row not yet made.
    end: usize,
}

/// Bands must come to a worker from the top down.
pub struct Worker<'a> {
    job: &'a Job<'a>,
    rings: Vec<Option<Ring>>,
    machine: Machine,
}

impl<'a> Worker<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self { job, rings: job.engine.stages.iter().map(|_| None).collect(), machine: Machine::new(job.frame) }
    }

    /// Fills `bytes` with the rows of a stage that start at `top`.
    pub fn write_band(&mut self, stage: usize, top: usize, bytes: &mut [u8]) -> Result<()> {
        let layout = self.job.engine.stages[stage].layout;
        let rows = top..top + bytes.len() / layout.row_bytes();
        self.shade(stage, rows, Target { bytes, layout, top, row_mask: usize::MAX })
    }

    fn shade(&mut self, index: usize, rows: Range<usize>, mut target: Target) -> Result<()> {
        let Job { engine, inputs, whole, nanoseconds, .. } = *self.job;
        let stage = &engine.stages[index];
        for (read, reach) in stage.reads() {
            let (own_height, height) = (stage.layout.size.height, engine.stages[read].layout.size.height);
            let under = rows.start * height / own_height..(rows.end * height).div_ceil(own_height);
            self.advance(read, under.start.saturating_sub(reach)..(under.end + reach).min(height))?;
        }

        let started = Instant::now();
        let view = |source: &'a Source| match *source {
            Source::Input(input) => View::whole(&inputs[input]),
            Source::Table(ref table) => View::whole(&table.pixels),
            Source::Stage { index, .. } => match (&self.rings[index], engine.stages[index].ring_rows) {
                (Some(ring), Some(rows)) => {
                    View { bytes: &ring.buffer, layout: engine.stages[index].layout, row_mask: rows - 1 }
                }
                _ => View::whole(whole[index].as_ref().expect("whole stages live until their last reader")),
            },
        };
        let views: Vec<View> = stage.sources.iter().map(view).collect();
        let shaded = self.machine.shade(&stage.program, &views, rows, &mut target);
        nanoseconds[index].fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
        shaded.map_err(|error| error.context(format_args!("pass `{}`", engine.step_names[stage.step])))
    }

    /// Makes sure that the ring of a streamed stage holds `rows`.
    fn advance(&mut self, index: usize, rows: Range<usize>) -> Result<()> {
        let stage = &self.job.engine.stages[index];
        let Some(ring_rows) = stage.ring_rows else { return Ok(()) };
        let mut ring = match self.rings[index].take() {
            Some(ring) => ring,
            None => Ring {
                buffer: Buffer::new(ring_rows.min(stage.layout.size.height) * stage.layout.row_bytes())?,
                end: 0,
            },
        };
        for top in (ring.end.max(rows.start)..rows.end).step_by(BAND_ROWS) {
            ring.end = rows.end.min(top + BAND_ROWS);
            self.shade(
                index,
                top..ring.end,
                Target { bytes: &mut ring.buffer, layout: stage.layout, top: 0, row_mask: ring_rows - 1 },
            )?;
        }
        self.rings[index] = Some(ring);
        Ok(())
    }
}
