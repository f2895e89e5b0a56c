//! Cuts a plan into stages, and chooses which to stream.
//!
//! Every input, and every pixel function of every step, is a *stage*. A stage whose readers need only nearby rows, and
//! all lead to the same stage, is *streamed*: each thread keeps just a ring of its rows, made as they are needed and
//! read while they are in cache. The other stages are written out whole.

use std::ops::Range;

use super::BAND_ROWS;
use crate::image::{Feed, Size};
use crate::plan::Plan;
use crate::shader::Origin;

/// Threads that share a frame each make the rows around their own again. A stage is streamed only while that
/// overlap, on one side, stays below this share of the frame's height.
const MAX_OVERLAP: f64 = 1.0 / 24.0;
/// The source is decoded as it is needed only if threads would decode at most this share of it twice.
const MAX_DECODED_TWICE: f64 = 1.0 / 16.0;

#[derive(Debug)]
pub struct Stage {
    pub size: Size,
    pub reads: Vec<Read>,
    /// The stage, written out whole, whose rows this one is made for. Its own index if it is not streamed.
    pub root: usize,
    /// By how many of its own rows it reaches past those of its root, on either side.
    lead: usize,
    /// How many of its rows must be held at once, if it is streamed.
    pub held_rows: usize,
}

#[derive(Debug)]
pub struct Read {
    pub origin: Origin,
    pub stage: usize,
    /// How many of that stage's rows away from the place under the reader's own.
    reach: usize,
}

impl Stage {
    /// The share of the frame's height by which it reaches past its root's rows.
    pub fn overlap(&self) -> f64 {
        self.lead as f64 / self.size.height as f64
    }

    /// The rows that a band of the root depends on. The band may lie above the frame.
    pub fn rows_for(&self, band: Range<i64>, root_height: usize) -> Range<usize> {
        let [height, root_height, lead] = [self.size.height, root_height, self.lead].map(|rows| rows as i64);
        let start = (band.start * height).div_euclid(root_height) - lead;
        let end = (band.end * height + root_height - 1).div_euclid(root_height) + lead;
        start.clamp(0, height) as usize..end.clamp(0, height) as usize
    }
}

/// The inputs come first, and each stage after those that it reads.
pub fn stages(plan: &Plan) -> Vec<Stage> {
    let whole = |index, size, reads| Stage { size, reads, root: index, lead: 0, held_rows: 0 };
    let mut stages: Vec<Stage> =
        (0..).zip(plan.inputs()).map(|(index, input)| whole(index, input.size, vec![])).collect();
    let mut stage_of_texture: Vec<usize> = (0..stages.len()).collect();
    for step in &plan.steps {
        let first = stages.len();
        for function in &step.shader.functions {
            let read = |&(origin, reach): &(Origin, usize)| match origin {
                Origin::Function(earlier) => Read { origin, stage: first + earlier, reach },
                Origin::Texture(texture) => Read { origin, stage: stage_of_texture[texture], reach },
            };
            stages.push(whole(stages.len(), function.size, function.reads.iter().map(read).collect()));
        }
        stage_of_texture.push(stages.len() - 1);
    }
    (0..stages.len()).rev().for_each(|index| _ = stream(&mut stages, index));
    stages
}

/// Streams a stage if it can be, once that is settled for its readers.
fn stream(stages: &mut [Stage], index: usize) -> Option<()> {
    let height = stages[index].size.height;
    let readers = || {
        let reads = stages.iter().flat_map(|reader| reader.reads.iter().map(move |read| (reader, read)));
        reads.filter(|(_, read)| read.stage == index).map(|(reader, read)| (reader, read.reach.min(height)))
    };
    let root = readers().next()?.0.root;
    // Between heights, each end of the rows is rounded outwards.
    let scaled_lead = |reader: &Stage| match reader.size.height {
        same if same == height => reader.lead,
        other => ((reader.lead + 1) * height).div_ceil(other),
    };
    let lead = readers().map(|(reader, reach)| scaled_lead(reader) + reach).max()?;
    // A row is kept until the reader that is least far ahead has passed it.
    let lag = readers().map(|(reader, reach)| lead + reach - reader.lead * height / reader.size.height).max()?;
    let held_rows = (BAND_ROWS * height).div_ceil(stages[root].size.height) + lag + 2;
    if lead as f64 <= MAX_OVERLAP * height as f64 && readers().all(|(reader, _)| reader.root == root) {
        let stage = &mut stages[index];
        (stage.root, stage.lead, stage.held_rows) = (root, lead, held_rows);
    }
    Some(())
}

/// Whether the plan's one input can be decoded as it is needed, and that pays on the current thread pool.
pub fn takes_feed(plan: &Plan, feed: &Feed) -> bool {
    let source = &stages(plan)[0];
    let decoded_twice = (rayon::current_num_threads() - 1) * (2 * source.lead + feed.band_rows());
    source.root != 0 && decoded_twice as f64 <= MAX_DECODED_TWICE * source.size.height as f64
}
