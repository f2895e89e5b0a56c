//! A 3×3 convolution by Winograd's F(4×4, 3×3), from Lavin and Gray 2016.
//!
//! A tile of 6×6 inputs and each kernel are taken to 36 *points*, where the convolution is one product of matrices for
//! each point. That takes 36 multiplications for 16 results, where the direct sum takes 144.

#![expect(clippy::needless_range_loop, reason = "a tile's number indexes panels that lie far apart")]

use std::ops::Range;

use bytemuck::Zeroable;
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f32x16};

use super::ring::{BLOCK, Block, Ring, Stored, narrow, widen};
use crate::graph::Weights;
use crate::pixels::{HALF_MAX, simd_level};
use crate::plan::{FeatureMap, Network, TILE};

const SIDE: usize = TILE + 2;
const POINTS: usize = SIDE * SIDE;
/// So many tiles of a row are multiplied together, so that each weight is loaded once for all of them.
pub const GROUP: usize = 12;
/// A doubled input transforms to zero in this row and this column of the points, which spares 11 products of 36.
const NULL_WHEN_DOUBLED: usize = 2;

/// One block of each tile of a group.
type Panel = [Block; GROUP];

#[derive(Debug)]
pub struct Layer {
    /// For each block of the inputs, how many of its channels are in use.
    depths: Vec<usize>,
    /// How many of those blocks are doubled. They come first.
    doubled_blocks: usize,
    /// For each point and then each block of outputs, a block for each input channel that counts there.
    weights: Vec<Block>,
    biases: Vec<Block>,
    pooling: usize,
}

/// One thread's room for a group: for each block, a panel for each point.
#[derive(Default)]
pub struct Scratch {
    inputs: Vec<Panel>,
    products: Vec<Panel>,
    /// The group's part of each row of an input or of the result, as floats.
    rows: [Vec<Block>; SIDE],
}

/// A group of tiles to make.
pub struct Group<'a> {
    /// Its first pixel, before any pooling.
    pub corner: [usize; 2],
    /// Its part of each row of the result. Those that the result does not have are empty.
    pub rows: [&'a mut [Stored]; TILE],
}

impl Layer {
    pub fn new(network: &Network, map: &FeatureMap, weights: &Weights) -> Self {
        let blocks_of = |&read: &usize| {
            let channels = network.maps[read].channels;
            (0..channels).step_by(BLOCK).map(move |first| BLOCK.min(channels - first))
        };
        let doubled_blocks = if map.doubles(0) { blocks_of(&map.reads[0]).count() } else { 0 };
        let block = |first: usize, value: &dyn Fn(usize) -> f32| {
            Block(std::array::from_fn(|lane| if first + lane < weights.outputs { value(first + lane) } else { 0.0 }))
        };
        let firsts = || (0..weights.outputs).step_by(BLOCK);
        let mut layer = Self {
            depths: map.reads.iter().flat_map(blocks_of).collect(),
            doubled_blocks,
            weights: Vec::new(),
            biases: firsts().map(|first| block(first, &|output| weights.biases[output])).collect(),
            pooling: map.pooling(),
        };
        let taps = |(first, input): (usize, usize)| -> [[Block; 3]; 3] {
            let tap =
                |y: usize, x: usize| block(first, &|output| weights.kernels[output * weights.inputs + input][y][x]);
            std::array::from_fn(|y| std::array::from_fn(|x| tap(y, x)))
        };
        let taps: Vec<_> =
            firsts().flat_map(|first| (0..weights.inputs).map(move |input| (first, input))).map(taps).collect();
        layer.weights.reserve_exact(POINTS * taps.len());
        dispatch!(simd_level(), simd => for point in 0..POINTS {
            let skipped = weights.inputs - layer.depths[layer.blocks_at(point)].iter().sum::<usize>();
            for of_block in taps.chunks_exact(weights.inputs) {
                for kernel in &of_block[skipped..] {
                    layer.weights.push(kernel_at(simd, kernel, point));
                }
            }
        });
        layer
    }

    /// The blocks of the inputs that count at a point.
    #[inline(always)]
    fn blocks_at(&self, point: usize) -> Range<usize> {
        (if is_null_when_doubled(point) { self.doubled_blocks } else { 0 })..self.depths.len()
    }

    pub fn make(&self, reads: &[&Ring], group: Group, scratch: &mut Scratch) {
        let Scratch { inputs, products, rows } = scratch;
        for (panels, blocks) in [(&mut *inputs, self.depths.len()), (&mut *products, self.biases.len())] {
            panels.resize(panels.len().max(POINTS * blocks), Panel::zeroed());
        }
        let tiles = (group.rows[0].len() / self.biases.len() * self.pooling).div_ceil(TILE);
        let most_blocks = self.depths.len().max(self.biases.len());
        rows.iter_mut().for_each(|row| row.resize(row.len().max((GROUP * TILE + 2) * most_blocks), Block::zeroed()));
        let ([left, top], mut first) = (group.corner, 0);
        // Each part is a function of its own, or the compiler runs short of registers.
        for ring in reads {
            let scale = 1 + usize::from(first < self.doubled_blocks);
            let span = left / scale * ring.blocks..((left + TILE * tiles) / scale + 2) * ring.blocks;
            for (y, row) in rows.iter_mut().enumerate().take(TILE / scale + 2) {
                widen(&ring.row((top / scale + y) as isize - 1)[span.clone()], &mut row[..span.len()]);
            }
            let blocks = first..first + ring.blocks;
            match scale {
                1 => {
                    dispatch!(simd_level(), simd => self.transform_inputs::<_, false>(simd, rows, blocks, tiles, inputs))
                }
                _ => {
                    dispatch!(simd_level(), simd => self.transform_inputs::<_, true>(simd, rows, blocks, tiles, inputs))
                }
            }
            first += ring.blocks;
        }
        dispatch!(simd_level(), simd => self.multiply(simd, inputs, products));
        match self.pooling {
            1 => dispatch!(simd_level(), simd => self.transform_products::<_, TILE>(simd, products, tiles, rows)),
            _ => {
                dispatch!(simd_level(), simd => self.transform_products::<_, { TILE / 2 }>(simd, products, tiles, rows))
            }
        }
        rows.iter().zip(group.rows).for_each(|(row, stored)| narrow(&row[..stored.len()], stored));
    }

    /// Fills some `blocks` of the inputs from the `rows` of one map.
    #[inline(always)]
    fn transform_inputs<S: Simd, const DOUBLED: bool>(
        &self,
        simd: S,
        rows: &[Vec<Block>; SIDE],
        blocks: Range<usize>,
        tiles: usize,
        to: &mut [Panel],
    ) {
        let (rows, stride) = (rows.each_ref().map(|row| &row[..]), TILE >> usize::from(DOUBLED));
        for (place, to) in to.as_chunks_mut::<POINTS>().0[blocks.clone()].iter_mut().enumerate() {
            for tile in 0..tiles.min(GROUP) {
                let points =
                    tile_at_points::<S, DOUBLED>(simd, &rows, stride * tile * blocks.len() + place, blocks.len());
                for (point, value) in points.as_flattened().iter().enumerate() {
                    if !(DOUBLED && is_null_when_doubled(point)) {
                        value.store_slice(&mut to[point][tile].0);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn multiply<S: Simd>(&self, simd: S, inputs: &[Panel], products: &mut [Panel]) {
        let (inputs, products) = (inputs.as_chunks::<POINTS>().0, products.as_chunks_mut::<POINTS>().0);
        let mut weights = &self.weights[..];
        for point in 0..POINTS {
            let (depths, inputs) = (&self.depths[self.blocks_at(point)], &inputs[self.blocks_at(point)]);
            // The sums must stay in registers, of which AVX-512 has 32 that each hold a block.
            let is_wide = S::f32s::LEN == BLOCK;
            for products in products[..self.biases.len()].chunks_mut(1 + usize::from(is_wide)) {
                let own =
                    weights.split_off(..depths.iter().sum::<usize>() * products.len()).expect("there is one each");
                match (is_wide, products.len()) {
                    (true, 2) => multiply::<S, GROUP, 2>(simd, inputs, depths, own, [point, 0], products),
                    (true, _) => multiply::<S, GROUP, 1>(simd, inputs, depths, own, [point, 0], products),
                    (false, _) => {
                        multiply::<S, { GROUP / 2 }, 1>(simd, inputs, depths, own, [point, 0], products);
                        multiply::<S, { GROUP / 2 }, 1>(simd, inputs, depths, own, [point, GROUP / 2], products);
                    }
                }
            }
        }
    }

    /// Makes `RESULTS` rows, with as many pixels for each tile: fewer than a tile's own if the layer pools.
    #[inline(always)]
    fn transform_products<S: Simd, const RESULTS: usize>(
        &self,
        simd: S,
        products: &[Panel],
        tiles: usize,
        rows: &mut [Vec<Block>; SIDE],
    ) {
        let (blocks, zero) = (self.biases.len(), f32x16::splat(simd, 0.0));
        let rows = rows.each_mut().map(|row| &mut row[..GROUP * TILE * blocks]);
        for (block, (bias, products)) in self.biases.iter().zip(products.as_chunks::<POINTS>().0).enumerate() {
            for tile in 0..tiles.min(GROUP) {
                let mut columns = [[zero; TILE]; SIDE];
                for (x, column) in columns.iter_mut().enumerate() {
                    let mut line = [zero; SIDE];
                    for (y, value) in line.iter_mut().enumerate() {
                        *value = load(simd, &products[y * SIDE + x][tile]);
                    }
                    *column = from_points(line);
                }
                let mut sums = [[zero; TILE]; TILE];
                for (y, row) in sums.iter_mut().enumerate() {
                    *row = from_points(across(&columns, y));
                }
                if RESULTS < TILE {
                    for (y, x) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                        let (above, below) = (sums[2 * y], sums[2 * y + 1]);
                        sums[y][x] = above[2 * x].max(above[2 * x + 1]).max(below[2 * x].max(below[2 * x + 1]));
                    }
                }
                for y in 0..RESULTS {
                    for x in 0..RESULTS {
                        let result = (sums[y][x] + load(simd, bias)).max(zero).min(HALF_MAX);
                        result.store_slice(&mut rows[y][(tile * RESULTS + x) * blocks + block].0);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn is_null_when_doubled(point: usize) -> bool {
    point / SIDE == NULL_WHEN_DOUBLED || point % SIDE == NULL_WHEN_DOUBLED
}

#[inline(always)]
fn load<S: Simd>(simd: S, block: &Block) -> f32x16<S> {
    f32x16::from_slice(simd, &block.0)
}

/// One row of some columns.
#[inline(always)]
fn across<T: Copy, const N: usize>(columns: &[[T; N]; SIDE], y: usize) -> [T; SIDE] {
    [columns[0][y], columns[1][y], columns[2][y], columns[3][y], columns[4][y], columns[5][y]]
}

/// G g Gᵀ, at one point.
#[inline(always)]
fn kernel_at<S: Simd>(simd: S, kernel: &[[Block; 3]; 3], point: usize) -> Block {
    const G: [[f32; 3]; SIDE] = [
        [1.0 / 4.0, 0.0, 0.0],
        [-1.0 / 6.0, -1.0 / 6.0, -1.0 / 6.0],
        [-1.0 / 6.0, 1.0 / 6.0, -1.0 / 6.0],
        [1.0 / 24.0, 1.0 / 12.0, 1.0 / 6.0],
        [1.0 / 24.0, -1.0 / 12.0, 1.0 / 6.0],
        [0.0, 0.0, 1.0],
    ];
    let (mut sum, mut stored) = (f32x16::splat(simd, 0.0), Block::zeroed());
    for (row, down) in kernel.iter().zip(G[point / SIDE]) {
        for (tap, across) in row.iter().zip(G[point % SIDE]) {
            sum = load(simd, tap).mul_add(down * across, sum);
        }
    }
    sum.store_slice(&mut stored.0);
    stored
}

/// Bᵀ d B, for the tile whose first block is at `start` in each of its rows.
#[inline(always)]
fn tile_at_points<S: Simd, const DOUBLED: bool>(
    simd: S,
    rows: &[&[Block]; SIDE],
    start: usize,
    stride: usize,
) -> [[f32x16<S>; SIDE]; SIDE] {
    let places = if DOUBLED { [0, 1, 1, 2, 2, 3] } else { [0, 1, 2, 3, 4, 5] };
    let zeros = [f32x16::splat(simd, 0.0); SIDE];
    let mut columns = [zeros; SIDE];
    for (x, column) in columns.iter_mut().enumerate() {
        let mut line = zeros;
        for (y, value) in line.iter_mut().enumerate() {
            *value = load(simd, &rows[places[y]][start + places[x] * stride]);
        }
        *column = to_points(line);
    }
    let mut points = [zeros; SIDE];
    for (y, row) in points.iter_mut().enumerate() {
        *row = to_points(across(&columns, y));
    }
    points
}

/// Bᵀ times a line of inputs.
#[inline(always)]
fn to_points<S: Simd>([a, b, c, d, e, f]: [f32x16<S>; SIDE]) -> [f32x16<S>; SIDE] {
    let (even, odd, far_even, far_odd) = (c.mul_add(-4.0, e), b.mul_add(-4.0, d), e - c, d - b);
    [
        a.mul_add(4.0, c.mul_add(-5.0, e)),
        even + odd,
        even - odd,
        far_odd.mul_add(2.0, far_even),
        far_odd.mul_add(-2.0, far_even),
        b.mul_add(4.0, d.mul_add(-5.0, f)),
    ]
}

/// Aᵀ times a line of products.
#[inline(always)]
fn from_points<S: Simd>([a, b, c, d, e, f]: [f32x16<S>; SIDE]) -> [f32x16<S>; TILE] {
    let (even, odd, far_even, far_odd) = (b + c, b - c, d + e, d - e);
    [a + even + far_even, far_odd.mul_add(2.0, odd), far_even.mul_add(4.0, even), far_odd.mul_add(8.0, odd) + f]
}

/// The products at a point of `TILES` tiles from `first` on, for `BLOCKS` blocks of outputs.
#[inline(always)]
fn multiply<S: Simd, const TILES: usize, const BLOCKS: usize>(
    simd: S,
    inputs: &[[Panel; POINTS]],
    depths: &[usize],
    weights: &[Block],
    [point, first]: [usize; 2],
    products: &mut [[Panel; POINTS]],
) {
    let mut sums = [[f32x16::splat(simd, 0.0); BLOCKS]; TILES];
    let (mut weights, mut later) = weights.split_at(weights.len() / BLOCKS);
    if BLOCKS == 1 {
        later = weights;
    }
    for (panels, &depth) in inputs.iter().zip(depths) {
        let own = [&mut weights, &mut later].map(|rest| rest.split_off(..depth).expect("each channel has weights"));
        for (lane, (one, other)) in (0..BLOCK).zip(own[0].iter().zip(own[1])) {
            let weights = [load(simd, one), load(simd, other)];
            for (sums, tile) in sums.iter_mut().zip(&panels[point][first..]) {
                let input = f32x16::splat(simd, tile.0[lane]);
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum = weights.mul_add(input, *sum);
                }
            }
        }
    }
    for (tile, sums) in sums.iter().enumerate() {
        for (block, sum) in sums.iter().enumerate() {
            sum.store_slice(&mut products[block][point][first + tile].0);
        }
    }
}
