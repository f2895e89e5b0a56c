//! One thread's work: a band of rows of a stage, and the rows of the streamed stages that it needs.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::strip::Machine;
use super::view::{Target, View};
use super::{BAND_ROWS, Job, Source};
use crate::Result;
use crate::image::Buffer;

/// The latest rows of a streamed stage. Row y lies at y modulo the ring's height.
struct Ring {
    buffer: Buffer,
    /// The first row not yet made.
    end: usize,
}

pub struct Worker<'a> {
    job: &'a Job<'a>,
    /// The stage that is being written out whole.
    root: usize,
    rings: Vec<Option<Ring>>,
    machine: Machine,
    /// Where the last band ended.
    next_row: usize,
}

impl<'a> Worker<'a> {
    pub fn new(job: &'a Job<'a>, root: usize) -> Self {
        Self {
            job,
            root,
            rings: job.engine.stages.iter().map(|_| None).collect(),
            machine: Machine::new(job.frame),
            next_row: 0,
        }
    }

    /// Fills `bytes` with the rows that start at `top`. A band that follows the last one reuses the rings' rows.
    pub fn write_band(&mut self, top: usize, bytes: &mut [u8]) -> Result<()> {
        let layout = self.job.engine.stages[self.root].layout;
        let rows = top..top + bytes.len() / layout.row_bytes();
        if std::mem::replace(&mut self.next_row, rows.end) != top {
            self.rings.iter_mut().flatten().for_each(|ring| ring.end = 0);
        }
        for (stage, needed) in self.needed_rows(rows.clone()).into_iter().enumerate().take(self.root) {
            needed.map_or(Ok(()), |needed| self.advance(stage, needed))?;
        }
        self.shade(self.root, rows, Target { bytes, layout, top, row_mask: usize::MAX })
    }

    /// For each streamed stage, the rows that the root's `rows` depend on.
    fn needed_rows(&self, rows: Range<usize>) -> Vec<Option<Range<usize>>> {
        let stages = &self.job.engine.stages;
        let mut needed = vec![None; self.root];
        needed.push(Some(rows));
        for reader in (0..=self.root).rev() {
            let Some(rows) = needed[reader].clone() else { continue };
            for (read, reach) in stages[reader].reads().filter(|&(read, _)| stages[read].ring_rows.is_some()) {
                let (own_height, height) = (stages[reader].layout.size.height, stages[read].layout.size.height);
                let (start, end) = (
                    (rows.start * height / own_height).saturating_sub(reach),
                    ((rows.end * height).div_ceil(own_height) + reach).min(height),
                );
                needed[read] = Some(
                    needed[read]
                        .take()
                        .map_or(start..end, |other: Range<usize>| other.start.min(start)..other.end.max(end)),
                );
            }
        }
        needed
    }

    /// Makes sure that the ring of a streamed stage holds `rows`.
    fn advance(&mut self, index: usize, rows: Range<usize>) -> Result<()> {
        let stage = &self.job.engine.stages[index];
        let ring_rows = stage.ring_rows.expect("only streamed stages have needed rows");
        debug_assert!(rows.len() <= ring_rows);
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

    fn shade(&mut self, index: usize, rows: Range<usize>, mut target: Target) -> Result<()> {
        let Job { engine, inputs, whole, nanoseconds, .. } = *self.job;
        let (stage, started) = (&engine.stages[index], Instant::now());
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
}
