//! Takes a network through its turns. All threads share each turn, so no row is made twice, and there is only one ring
//! of each map however many threads there are.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::ring::{BLOCK, Ring};
use super::winograd::{GROUP, Group, Layer, Scratch};
use crate::Result;
use crate::pixels::{Pool, Size};
use crate::plan::{Network, Schedule, TILE, Turn};
use crate::threads::map_on_own_threads;

/// More rows in a turn would mean less waiting for the other threads, but rings that outgrow the cache.
const BAND_ROWS: usize = 2 * TILE;

pub fn schedule(network: &Network) -> Schedule {
    Schedule::new(network, BAND_ROWS)
}

/// The bytes of a network's rings and of its weights.
pub fn scratch_bytes(network: &Network) -> u64 {
    let rings = network.maps.iter().zip(schedule(network).held_rows).map(|(map, rows)| Ring::bytes(map, rows));
    let kernels = network.maps.iter().flat_map(|map| &map.convolution).map(|own| own.weights.kernels.len());
    (rings.sum::<usize>() + kernels.sum::<usize>() * size_of::<[f32; 36]>()) as u64
}

#[derive(Debug)]
pub struct CompiledNetwork {
    network: Network,
    schedule: Schedule,
    /// For each map that is convolved.
    layers: Vec<Option<Layer>>,
}

impl CompiledNetwork {
    pub fn new(network: &Network) -> Result<Self> {
        let layer = |index: usize| {
            let map = &network.maps[index];
            Ok(map.convolution.as_ref().map(|convolution| Layer::new(network, map, &convolution.weights)))
        };
        let layers = map_on_own_threads(network.maps.len(), layer)?;
        Ok(Self { network: network.clone(), schedule: schedule(network), layers })
    }
}

/// The half floats of a row of each texture: a line for each channel, one after another.
type Rows<'a> = dyn Fn(usize) -> Vec<&'a [u16]> + Sync + 'a;

/// One frame's way through a network.
pub struct Runner<'a> {
    compiled: &'a CompiledNetwork,
    turns: std::slice::Iter<'a, Turn>,
    rings: Vec<Ring>,
    /// One for each thread.
    scratches: Vec<Mutex<Scratch>>,
    /// The first row of the result that has not been made.
    end: usize,
}

impl<'a> Runner<'a> {
    pub fn new(compiled: &'a CompiledNetwork, pool: &Pool) -> Result<Self> {
        let maps = compiled.network.maps.iter().zip(&compiled.schedule.held_rows).collect::<Vec<_>>();
        let rings =
            maps.into_par_iter().map(|(map, &held_rows)| Ring::new(pool, map, held_rows)).collect::<Result<_>>()?;
        let scratches = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Ok(Self { compiled, turns: compiled.schedule.turns.iter(), rings, scratches, end: 0 })
    }

    /// Writes a row of the result as lines of half floats. Rows must be asked for in order, from the top.
    pub fn make_row(&mut self, y: usize, textures: &Rows, row: &mut [u16]) {
        let size = self.compiled.network.maps[self.compiled.network.result()].size;
        let result = self.compiled.network.result();
        while self.end <= y {
            let Turn { map, rows } = self.turns.next().expect("the schedule makes every row");
            self.take_turn(*map, rows, textures);
            self.end = if *map == result { rows.end } else { self.end };
        }
        let pixels = &self.rings[result].row(y as isize)[1..];
        for (channel, line) in row.chunks_exact_mut(size.width).enumerate() {
            line.iter_mut().zip(pixels).for_each(|(sample, pixel)| *sample = pixel[channel]);
        }
    }

    fn take_turn(&mut self, index: usize, rows: &Range<usize>, textures: &Rows) {
        let CompiledNetwork { network, layers, .. } = self.compiled;
        let (map, picture) = (&network.maps[index], network.maps[network.result()].size);
        let (earlier, [ring, ..]) = self.rings.split_at_mut(index) else { unreachable!("each map has a ring") };
        let reads: Vec<&Ring> = map.reads.iter().map(|&read| &earlier[read]).collect();
        let (side, blocks, mut groups) = (TILE / map.pooling(), ring.blocks, Vec::new());
        let own = ring.rows_mut(rows.start / map.pooling()..rows.end / map.pooling());
        let mut pieces: Vec<_> = own.into_iter().map(|row| row.chunks_mut(GROUP * side * blocks)).collect();
        for left in (0..map.computed_size().width).step_by(GROUP * TILE) {
            for (pieces, top) in pieces.chunks_mut(side).zip(rows.clone().step_by(TILE)) {
                let rows = std::array::from_fn(|y| pieces.get_mut(y).and_then(Iterator::next).unwrap_or_default());
                groups.push(Group { corner: [left, top], rows });
            }
        }
        share(groups, &self.scratches, |group, scratch| match &layers[index] {
            Some(layer) => layer.make(&reads, group, scratch),
            None => gather(group, picture, textures),
        });
    }
}

/// Each thread starts on the same share of the columns in every turn, and keeps its own scratch, so that it mostly reads
/// what its own core wrote. Handing groups out as they come took a sixth more time on two cores.
fn share(groups: Vec<Group>, scratches: &[Mutex<Scratch>], make: impl Fn(Group, &mut Scratch) + Sync) {
    let (count, threads) = (groups.len(), scratches.len());
    let mut groups = groups.into_iter();
    let queue =
        |thread: usize| groups.by_ref().take((thread + 1) * count / threads - thread * count / threads).collect();
    let queues: Mutex<Vec<VecDeque<Group>>> = Mutex::new((0..threads).map(queue).collect());
    (0..threads.min(count)).into_par_iter().with_max_len(1).for_each(|_| {
        let thread = rayon::current_thread_index().unwrap_or(0) % threads;
        let next = || {
            let mut queues = queues.lock().unwrap_or_else(PoisonError::into_inner);
            queues[thread].pop_front().or_else(|| queues.iter_mut().max_by_key(|queue| queue.len())?.pop_back())
        };
        let mut scratch = scratches[thread].lock().unwrap_or_else(PoisonError::into_inner);
        std::iter::from_fn(next).for_each(|group| make(group, &mut scratch));
    });
}

/// Puts the channels of textures of a size side by side, with zeros past their edges. They fit in one block.
fn gather(Group { corner: [left, top], rows }: Group, size: Size, textures: &Rows) {
    for (row, y) in rows.into_iter().zip(top..) {
        row.fill([0; BLOCK]);
        let own = (y < size.height && left < size.width).then(|| textures(y)).into_iter().flatten();
        for (lane, line) in (0..BLOCK).zip(own.flat_map(|texture| texture.chunks_exact(size.width))) {
            row.iter_mut().zip(&line[left..]).for_each(|(pixel, &sample)| pixel[lane] = sample);
        }
    }
}
