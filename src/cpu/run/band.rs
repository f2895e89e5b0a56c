//! One thread's work: a band of rows of the stages that are written, and the rows of the streamed stages that it needs.

use std::ops::Range;
use std::sync::atomic::Ordering;
use std::time::Instant;

use fearless_simd::dispatch;

use super::compile::Routine;
use super::job::Job;
use super::schedule::{BAND_ROWS, Read, Stage};
use super::share::Stretch;
use super::strip::Machine;
use super::view::{Target, View};
use crate::cpu::ir::ImageRef;
use crate::cpu::network::Runner;
use crate::graph::Bin;
use crate::image::{BandDecoder, BandRows, Streamed};
use crate::pixels::{Buffer, Layout, Pool, Sample, simd_level};
use crate::{Error, Result};

/// The latest rows of a streamed stage. Row y lies at `y & row_mask`.
struct Ring {
    buffer: Buffer,
    layout: Layout,
    row_mask: usize,
    /// The first row not yet made.
    end: usize,
}

impl Ring {
    fn new(pool: &Pool, layout: Layout, held_rows: usize) -> Result<Self> {
        let rows = held_rows.next_power_of_two();
        let buffer = pool.buffer(rows.min(layout.size.height) * layout.row_bytes())?;
        Ok(Self { buffer, layout, row_mask: rows - 1, end: 0 })
    }

    fn holds(&self, rows: Range<usize>) -> bool {
        rows.end <= self.end && self.end <= rows.start + self.row_mask + 1
    }
}

pub struct Worker<'a> {
    job: &'a Job<'a>,
    rings: Vec<Option<Ring>>,
    machine: Machine<'a>,
    /// If the job's root is a network.
    runner: Option<Runner<'a>>,
    /// One for each of the job's streams.
    decoders: Vec<BandDecoder<'a>>,
    /// Where the last band ended.
    next_row: Option<usize>,
    /// The bin and the value of each pixel of a band, for each reduction.
    tallied: Vec<f32>,
    /// For each reduction, what this thread has counted.
    pub bins: Vec<Vec<Bin>>,
}

impl<'a> Worker<'a> {
    pub fn new(job: &'a Job<'a>) -> Self {
        Self {
            job,
            rings: job.stages.iter().map(|_| None).collect(),
            machine: Machine::new(job.frame),
            runner: None,
            decoders: job.streams.iter().map(|stream| stream.feed.decoder()).collect(),
            next_row: None,
            tallied: Vec::new(),
            bins: job.plan.reductions.iter().map(|reduction| vec![Bin::EMPTY; reduction.bins]).collect(),
        }
    }

    /// Fills a band of each written stage. A band that follows the last one reuses the rings' rows.
    pub fn write_band(&mut self, Stretch { rows, bytes }: Stretch) -> Result<()> {
        let (job, cadence, top) = (self.job, self.job.cadence, rows.start);
        let is_jump = self.next_row.replace(rows.end) != Some(top);
        if is_jump {
            self.rings.iter_mut().flatten().for_each(|ring| ring.end = 0);
        }
        // Empty rings fill as if we had come down from above, so that they never hold more than they do later.
        let run_up = if is_jump { (2 * cadence.overlap_rows).div_ceil(cadence.band_rows) } else { 0 };
        for bands_above in (0..=run_up).rev() {
            let bottom = rows.end as i64 - (bands_above * cadence.band_rows) as i64;
            (0..job.streams.len()).try_for_each(|stream| self.decode(stream, top, bottom))?;
            for &stage in job.streamed.iter().filter(|&&stage| stage >= job.plan.input_count) {
                self.advance(stage, cadence.rows_due(&job.stages[stage], job.stages[stage].lead, top, bottom))?;
            }
        }
        job.written.iter().zip(bytes).try_for_each(|(&stage, bytes)| {
            self.shade(
                stage,
                rows.clone(),
                Target { bytes, layout: job.function(stage).layout, top, row_mask: usize::MAX },
            )
        })
    }

    /// Decodes the bands of a stream that are due. Its layers keep pace with the one that is read furthest ahead.
    fn decode(&mut self, stream: usize, top: usize, bottom: i64) -> Result<()> {
        let (Job { stages, cadence, pool, .. }, Streamed { feed, inputs, layouts }) =
            (self.job, self.job.streams[stream]);
        let lead = inputs.iter().map(|&input| stages[input].lead).max().unwrap_or(0);
        let (due, band_rows) = (cadence.rows_due(&stages[inputs[0]], lead, top, bottom), feed.band_rows());
        let ring = |(&input, &layout): (&usize, &Layout)| {
            let held_rows = cadence.held_rows(&stages[input]) + lead - stages[input].lead + band_rows;
            self.rings[input].take().map_or_else(|| Ring::new(pool, layout, held_rows), Ok)
        };
        let mut rings: Vec<Ring> = inputs.iter().zip(layouts).map(ring).collect::<Result<_>>()?;
        let mut end = rings[0].end.max(due.start);
        while end < due.end {
            let top = end / band_rows * band_rows;
            end = layouts[0].size.height.min(top + band_rows);
            let bands = rings.iter_mut().map(|Ring { buffer, layout, row_mask, .. }| {
                let bytes = &mut buffer[(top & *row_mask) * layout.row_bytes()..][..(end - top) * layout.row_bytes()];
                BandRows { layout: *layout, bytes }
            });
            if !self.decoders[stream](top / band_rows, &mut bands.collect::<Vec<_>>())? {
                return Err(Error::new("a layer that was taken for opaque is not"));
            }
        }
        inputs.iter().zip(rings).for_each(|(&input, ring)| self.rings[input] = Some(Ring { end, ..ring }));
        Ok(())
    }

    /// Makes those of `rows` that the ring of a streamed stage has not had yet.
    fn advance(&mut self, stage: usize, rows: Range<usize>) -> Result<()> {
        let (job, layout) = (self.job, self.job.function(stage).layout);
        let new = || Ring::new(job.pool, layout, job.cadence.held_rows(&job.stages[stage]));
        let mut ring = self.rings[stage].take().map_or_else(new, Ok)?;
        ring.end = ring.end.max(rows.start);
        while ring.end < rows.end {
            let rows = ring.end..rows.end.min(ring.end + BAND_ROWS);
            ring.end = rows.end;
            self.shade(stage, rows, Target { bytes: &mut ring.buffer, layout, top: 0, row_mask: ring.row_mask })?;
        }
        self.rings[stage] = Some(ring);
        Ok(())
    }

    fn shade(&mut self, stage: usize, rows: Range<usize>, mut target: Target) -> Result<()> {
        let (job, started) = (self.job, Instant::now());
        let (function, Stage { size, reads, .. }) = (job.function(stage), &job.stages[stage]);
        debug_assert!(reads.iter().all(|read| {
            let needed = |ring: &Ring| read.rows(&rows, size.height, ring.layout.size.height);
            self.rings[read.stage].as_ref().is_none_or(|ring| ring.holds(needed(ring)))
        }));
        let view = |read: &Read| {
            let footprint = Some((*read, size.height));
            match &self.rings[read.stage] {
                Some(Ring { buffer, layout, row_mask, .. }) => {
                    View { bytes: buffer, layout: *layout, row_mask: *row_mask, footprint }
                }
                None => View {
                    footprint,
                    ..View::whole(job.whole[read.stage].as_ref().expect("it lives until its last reader"))
                },
            }
        };
        let (program, remap) = match &function.routine {
            Routine::Program(program, remap) => (program, remap),
            Routine::Network(network) => {
                let runner = self.runner.take().map_or_else(|| Runner::new(network, job.pool), Ok)?;
                let (runner, views) = (self.runner.insert(runner), reads.iter().map(view).collect::<Vec<View>>());
                let textures = |y| views.iter().map(|view| bytemuck::cast_slice(view.row(y))).collect();
                for (y, row) in rows.zip(target.bytes.chunks_exact_mut(function.layout.row_bytes())) {
                    runner.make_row(y, &textures, bytemuck::cast_slice_mut(row));
                }
                job.note_time(function.step, started);
                return Ok(());
            }
        };
        // A texture that only another function of the step reads is declared, but never looked at.
        let unread = || View { bytes: &[], layout: function.layout, row_mask: 0, footprint: None };
        let views = program.images.iter().map(|image| match image {
            ImageRef::Table(table) => View::whole(&table.pixels),
            ImageRef::Origin(origin) => reads
                .iter()
                .filter(|read| read.origin == *origin)
                .max_by_key(|read| read.reach)
                .map_or_else(unread, view),
        });
        let views: Vec<View> = views.collect();
        if let Some(remap) = remap.as_ref().filter(|remap| remap.fits(&views, &target)) {
            remap.shade(&views, rows, &mut target);
        } else {
            let layout = Layout { size: *size, channels: 2 * function.tallies.len(), sample: Sample::F32 };
            self.tallied.resize(self.tallied.len().max(rows.len() * layout.channels * size.width), 0.0);
            let tallied = Target {
                bytes: bytemuck::cast_slice_mut(&mut self.tallied),
                layout,
                top: rows.start,
                row_mask: usize::MAX,
            };
            let targets =
                &mut [Target { bytes: &mut *target.bytes, ..target }, tallied][..1 + usize::from(layout.channels > 0)];
            (self.machine.shade(program, &views, rows.clone(), targets))
                .map_err(|error| error.context(format_args!("pass `{}`", job.plan.steps[function.step].name)))?;
            self.count(stage, rows);
        }
        job.note_time(function.step, started);
        Ok(())
    }

    /// Adds what has just been tallied for these rows to the bins.
    fn count(&mut self, stage: usize, rows: Range<usize>) {
        let (tallies, width) = (&self.job.function(stage).tallies, self.job.stages[stage].size.width);
        let mut lines = self.tallied.chunks_exact(2 * width);
        for y in rows.filter(|_| !tallies.is_empty()) {
            let is_new = !self.job.counted[stage][y].swap(true, Ordering::Relaxed);
            for (&reduction, line) in tallies.iter().zip(&mut lines).filter(|_| is_new) {
                let (bins, (places, values)) = (&mut self.bins[reduction], line.split_at(width));
                dispatch!(simd_level(), _simd => {
                    // Most rows have no bad pixel. A fold does not stop early, and so it vectorises.
                    if places.iter().fold(false, |found, &place| found | (place >= 0.0)) {
                        for (x, (&place, &value)) in places.iter().zip(values).enumerate().filter(|(_, (place, _))| **place >= 0.0) {
                            bins[place as usize].add(Bin::of(value, (y * width + x) as u32));
                        }
                    }
                });
            }
        }
    }
}
