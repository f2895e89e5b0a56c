//! One thread's work: a band of rows of a stage, and the rows of the streamed stages that it needs.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Instant;

use super::compile::Function;
use super::schedule::Pace;
use super::strip::Machine;
use super::view::{Target, View};
use super::{BAND_ROWS, Job};
use crate::Result;
use crate::cpu::ir::ImageRef;
use crate::image::{Buffer, FeedScratch, Layout};

/// The latest rows of a streamed stage. Row y lies at `y & row_mask`.
struct Ring {
    buffer: Buffer,
    layout: Layout,
    row_mask: usize,
    /// The first row not yet made.
    end: usize,
}

impl Ring {
    fn new(layout: Layout, held_rows: usize) -> Result<Self> {
        let rows = held_rows.next_power_of_two();
        let buffer = Buffer::new(rows.min(layout.size.height) * layout.row_bytes())?;
        Ok(Self { buffer, layout, row_mask: rows - 1, end: 0 })
    }

    fn holds(&self, rows: Range<usize>) -> bool {
        rows.end <= self.end && self.end <= rows.start + self.row_mask + 1
    }
}

pub struct Worker<'a> {
    job: &'a Job<'a>,
    /// The stage that is being written out whole.
    root: usize,
    pace: Pace,
    rings: Vec<Option<Ring>>,
    machine: Machine,
    feed_scratch: FeedScratch,
    /// Where the last band ended.
    next_row: Option<usize>,
}

impl<'a> Worker<'a> {
    pub fn new(job: &'a Job<'a>, root: usize, pace: Pace) -> Self {
        Self {
            job,
            root,
            pace,
            rings: job.engine.stages.iter().map(|_| None).collect(),
            machine: Machine::new(job.frame),
            feed_scratch: FeedScratch::default(),
            next_row: None,
        }
    }

    /// Fills `bytes` with the rows that start at `top`. A band that follows the last one reuses the rings' rows.
    pub fn write_band(&mut self, top: usize, bytes: &mut [u8]) -> Result<()> {
        let Self { job, pace, .. } = *self;
        let function = job.engine.functions[self.root].as_ref().expect("an input is never made whole here");
        let rows = top..top + bytes.len() / function.layout.row_bytes();
        let is_jump = self.next_row.replace(rows.end) != Some(top);
        if is_jump {
            self.rings.iter_mut().flatten().for_each(|ring| ring.end = 0);
        }
        // Empty rings fill as if we had come down from above, so that they never hold more than they do later.
        let run_up = if is_jump { (2 * pace.overlap_rows).div_ceil(pace.band_rows) } else { 0 };
        for bands_above in (0..=run_up).rev() {
            let bottom = rows.end as i64 - (bands_above * pace.band_rows) as i64;
            for (index, stage) in job.streamed_into(self.root) {
                self.advance(index, pace.rows_due(stage, top, bottom))?;
            }
        }
        self.shade(self.root, function, rows, Target { bytes, layout: function.layout, top, row_mask: usize::MAX })
    }

    /// Makes those of `rows` that the ring of a streamed stage has not had yet.
    fn advance(&mut self, index: usize, rows: Range<usize>) -> Result<()> {
        let Job { engine, feed, .. } = *self.job;
        let (function, held_rows) = (engine.functions[index].as_ref(), self.pace.held_rows(&engine.stages[index]));
        let feed = || feed.expect("an input that is not whole is fed");
        let mut ring = match (self.rings[index].take(), function) {
            (Some(ring), _) => ring,
            (None, Some(function)) => Ring::new(function.layout, held_rows)?,
            (None, None) => Ring::new(feed().layout(), held_rows + feed().band_rows())?,
        };
        let (layout, row_mask) = (ring.layout, ring.row_mask);
        ring.end = ring.end.max(rows.start);
        while ring.end < rows.end {
            if let Some(function) = function {
                let rows = ring.end..rows.end.min(ring.end + BAND_ROWS);
                ring.end = rows.end;
                self.shade(index, function, rows, Target { bytes: &mut ring.buffer, layout, top: 0, row_mask })?;
            } else {
                let band = ring.end / feed().band_rows();
                let top = band * feed().band_rows();
                ring.end = layout.size.height.min(top + feed().band_rows());
                let bytes = &mut ring.buffer[(top & row_mask) * layout.row_bytes()..];
                feed().fill(band, &mut self.feed_scratch, &mut bytes[..(ring.end - top) * layout.row_bytes()])?;
            }
        }
        self.rings[index] = Some(ring);
        Ok(())
    }

    fn shade(&mut self, index: usize, function: &Function, rows: Range<usize>, mut target: Target) -> Result<()> {
        let (Job { engine, whole, nanoseconds, .. }, started) = (self.job, Instant::now());
        debug_assert!(engine.stages[index].reads.iter().all(|read| {
            let needed = |ring: &Ring| read.rows(&rows, function.layout.size.height, ring.layout.size.height);
            self.rings[read.stage].as_ref().is_none_or(|ring| ring.holds(needed(ring)))
        }));
        let of_stage = |stage: usize| match &self.rings[stage] {
            Some(Ring { buffer, layout, row_mask, .. }) => View { bytes: buffer, layout: *layout, row_mask: *row_mask },
            None => View::whole(whole[stage].as_ref().expect("whole stages live until their last reader")),
        };
        // A texture that only another function of the step reads is declared, but never looked at.
        let unread = || View { bytes: &[], layout: function.layout, row_mask: 0 };
        let views = function.program.images.iter().map(|image| match image {
            ImageRef::Table(table) => View::whole(&table.pixels),
            ImageRef::Origin(origin) => {
                let read = engine.stages[index].reads.iter().find(|read| read.origin == *origin);
                read.map_or_else(unread, |read| of_stage(read.stage))
            }
        });
        let views: Vec<View> = views.collect();
        match function.remap.as_ref().filter(|remap| remap.fits(&views, &target)) {
            Some(remap) => remap.shade(&views, rows, &mut target),
            None => (self.machine.shade(&function.program, &views, rows, &mut target))
                .map_err(|error| error.context(format_args!("pass `{}`", engine.step_names[function.step])))?,
        }
        nanoseconds[function.step].fetch_add(started.elapsed().as_nanos() as u64, Ordering::Relaxed);
        Ok(())
    }
}
