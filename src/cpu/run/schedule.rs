//! Cuts a plan into stages, and chooses which to stream.
//!
//! Every input, and every pixel function of every step, is a *stage*. A stage whose readers need only nearby rows, and
//! all lead to the same *root*, is *streamed*: each thread keeps just a ring of its rows, made as they are needed and
//! read while they are in cache. The other stages are written out whole. Results of one size that only sinks take are
//! written side by side, with the last of them as their root, so that what they share can be streamed too.

use std::ops::Range;

use crate::cpu::network;
use crate::memory::Need;
use crate::pixels::Size;
use crate::plan::Plan;
use crate::shader::Origin;

/// The most rows that a stage makes at a time.
pub const BAND_ROWS: usize = 8;
/// Threads that share a frame each make the rows around their own again. A stage is streamed only while that
/// overlap, on one side, stays below this share of the frame's height.
const MAX_OVERLAP: f64 = 1.0 / 24.0;
/// An input is decoded as it is needed only if threads would decode at most this share of it twice.
const MAX_DECODED_TWICE: f64 = 1.0 / 12.0;

#[derive(Debug)]
pub struct Stage {
    pub size: Size,
    /// At most so many bytes hold one of its pixels.
    pixel_bytes: usize,
    pub reads: Vec<Read>,
    /// The stage whose rows this one is made for, or together with. Its own index if there is no other.
    pub root: usize,
    pub is_streamed: bool,
    /// For a network, the bytes that it holds while it runs. One thread takes it from the top down, and the others help
    /// with each layer. So it is never streamed, and what it reads can be, however far it reaches.
    pub network_bytes: Option<u64>,
    /// The texture of the plan that it is, if it is one.
    pub texture: Option<usize>,
    /// Whether a sink takes it.
    pub is_delivered: bool,
    /// By how many of its own rows it reaches past those of its root, on either side.
    pub lead: usize,
    /// For how many rows after it is made a row may still be read.
    lag: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Read {
    pub origin: Origin,
    pub stage: usize,
    /// How many of that stage's rows away from the place under the reader's own.
    pub reach: usize,
}

impl Read {
    /// The rows that a reader may look at for its own `rows`.
    pub fn rows(&self, rows: &Range<usize>, reader_height: usize, height: usize) -> Range<usize> {
        let start = (rows.start * height / reader_height).saturating_sub(self.reach);
        start..height.min((rows.end * height).div_ceil(reader_height) + self.reach)
    }
}

/// How the rows of a root, and of the stages that stream into it, advance together.
#[derive(Clone, Copy)]
pub struct Cadence {
    root_height: usize,
    /// How many of the root's rows are made at a time.
    pub band_rows: usize,
    /// By how many of the root's rows the others reach past them.
    pub overlap_rows: usize,
}

impl Cadence {
    pub fn new<'a>(root: &Stage, streamed: impl Iterator<Item = &'a Stage>) -> Self {
        let root_height = root.size.height;
        streamed.fold(Self { root_height, band_rows: BAND_ROWS, overlap_rows: 0 }, |cadence, stage| Self {
            // A taller stage must not outgrow the cache.
            band_rows: cadence.band_rows.min((BAND_ROWS * root_height).div_ceil(stage.size.height)),
            overlap_rows: cadence.overlap_rows.max((stage.lead * root_height).div_ceil(stage.size.height)),
            ..cadence
        })
    }

    /// The rows of a streamed stage that are due once the root, which began at row `top`, has come to `bottom`.
    /// During the run-up that lies above `top`, or even above the frame.
    pub fn rows_due(self, stage: &Stage, lead: usize, top: usize, bottom: i64) -> Range<usize> {
        let [height, root_height, lead] = [stage.size.height, self.root_height, lead].map(|rows| rows as i64);
        let start = (top as i64 * height).div_euclid(root_height) - lead;
        let end = (bottom * height + root_height - 1).div_euclid(root_height) + lead;
        start.clamp(0, height) as usize..end.clamp(0, height) as usize
    }

    /// How many rows of a streamed stage must be held at once. Each end may be rounded outwards.
    pub fn held_rows(self, stage: &Stage) -> usize {
        (self.band_rows * stage.size.height).div_ceil(self.root_height) + stage.lag + 2
    }

    /// The bytes of a streamed stage's ring, whose rows are a power of two.
    pub fn ring_bytes(self, stage: &Stage) -> u64 {
        (self.held_rows(stage).next_power_of_two().min(stage.size.height) * stage.size.width * stage.pixel_bytes) as u64
    }
}

/// The inputs come first, and each stage after those that it reads.
pub fn stages(plan: &Plan) -> Vec<Stage> {
    let whole = |index, size, reads, texture: Option<usize>| Stage {
        size,
        pixel_bytes: texture
            .map_or(size_of::<[f32; 4]>(), |texture| plan.textures[texture].layout.row_bytes() / size.width),
        reads,
        root: index,
        is_streamed: false,
        network_bytes: None,
        is_delivered: texture.is_some_and(|texture| plan.is_delivered(texture)),
        texture,
        lead: 0,
        lag: 0,
    };
    let mut stages: Vec<Stage> =
        (0..plan.input_count).map(|index| whole(index, plan.textures[index].size(), vec![], Some(index))).collect();
    let mut stage_of_texture: Vec<usize> = (0..stages.len()).collect();
    for step in &plan.steps {
        let first = stages.len();
        if let Some(own) = step.network() {
            let reach = network::schedule(own).reach;
            let read =
                |&texture: &usize| Read { origin: Origin::Texture(texture), stage: stage_of_texture[texture], reach };
            let stage = whole(first, step.size, own.textures.iter().map(read).collect(), step.writes);
            stages.push(Stage { network_bytes: Some(network::scratch_bytes(own)), ..stage });
        }
        let functions = step.shader().map_or(&[][..], |shader| &shader.functions);
        for (index, function) in functions.iter().enumerate() {
            let read = |&(origin, reach): &(Origin, usize)| match origin {
                Origin::Function(earlier) => Read { origin, stage: first + earlier, reach },
                Origin::Texture(texture) => Read { origin, stage: stage_of_texture[texture], reach },
            };
            let (reads, is_main) = (function.reads.iter().map(read).collect(), index + 1 == functions.len());
            let mut stage = whole(stages.len(), function.size, reads, step.writes.filter(|_| is_main));
            stage.pixel_bytes *= usize::from(function.channels > 0);
            stages.push(stage);
        }
        stage_of_texture.extend(step.writes.map(|_| stages.len() - 1));
    }
    let is_read = |stage: usize| stages.iter().flat_map(|reader| &reader.reads).any(|read| read.stage == stage);
    let results: Vec<usize> =
        (plan.input_count..stages.len()).filter(|&stage| stages[stage].is_delivered && !is_read(stage)).collect();
    for &result in &results {
        stages[result].root =
            *results.iter().rfind(|&&other| stages[other].size == stages[result].size).expect("it is one itself");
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
    let root =
        readers().next().filter(|_| !stages[index].is_delivered && stages[index].network_bytes.is_none())?.0.root;
    // Between heights, each end of the rows is rounded outwards.
    let scaled_lead = |reader: &Stage| match reader.size.height {
        same if same == height => reader.lead,
        other => ((reader.lead + 1) * height).div_ceil(other),
    };
    let lead = readers().map(|(reader, reach)| scaled_lead(reader) + reach).max()?;
    // A row is kept until the reader that is least far ahead has passed it.
    let lag = readers().map(|(reader, reach)| lead + reach - reader.lead * height / reader.size.height).max()?;
    // A network's textures are streamed once their rings are much smaller than they are, since one thread makes those.
    let overlap = if stages[root].network_bytes.is_some() { 1.0 / 8.0 } else { MAX_OVERLAP };
    if lead as f64 <= overlap * height as f64 && readers().all(|(reader, _)| reader.root == root) {
        let stage = &mut stages[index];
        (stage.root, stage.is_streamed, stage.lead, stage.lag) = (root, true, lead, lag);
    }
    Some(())
}

/// Whether inputs that are decoded together, in bands of so many rows, can be decoded as they are needed, and whether
/// that pays on the current thread pool. If not, it says why.
pub fn can_stream(plan: &Plan, inputs: &[usize], band_rows: usize) -> Result<(), &'static str> {
    let stages = stages(plan);
    let (first, own) = (&stages[inputs[0]], || inputs.iter().map(|&input| &stages[input]));
    let lead = own().map(|stage| stage.lead).max().unwrap_or(0);
    let decoded_twice = (rayon::current_num_threads() - 1) * (2 * lead + band_rows);
    match () {
        () if own().any(|stage| !stage.is_streamed || stage.root != first.root) => {
            Err("the plan needs all of it at once")
        }
        () if !band_rows.is_power_of_two() => Err("the height of its bands is not a power of two"),
        () if decoded_twice as f64 > MAX_DECODED_TWICE * first.size.height as f64 => {
            Err("the threads would decode too much of it twice")
        }
        () => Ok(()),
    }
}

/// The memory that running a plan takes, besides its inputs and its results.
pub fn need(plan: &Plan) -> Need {
    let stages = stages(plan);
    let made = || stages.iter().enumerate().skip(plan.input_count);
    let while_making = |root: usize| {
        let later_reads = || stages.iter().filter(|later| later.root >= root).flat_map(|later| &later.reads);
        let is_live = |index: usize| index == root || index < root && later_reads().any(|read| read.stage == index);
        let whole = made().filter(|&(index, stage)| !stage.is_streamed && !stage.is_delivered && is_live(index));
        let streamed = || made().filter(|(_, stage)| stage.is_streamed && stage.root == root).map(|(_, stage)| stage);
        let cadence = Cadence::new(&stages[root], streamed());
        let shared = whole.map(|(_, stage)| stage.size.area() * stage.pixel_bytes as u64).sum::<u64>();
        Need {
            shared: shared + stages[root].network_bytes.unwrap_or(0),
            per_thread: streamed().map(|stage| cadence.ring_bytes(stage)).sum(),
        }
    };
    made()
        .filter(|&(index, stage)| stage.root == index)
        .map(|(root, _)| while_making(root))
        .fold(Need::default(), Need::max)
}
