//! Convolutions that are fused into one step, and an order for making their features in bands of rows.

use std::ops::Range;

use crate::graph::{Convolution, Node, Work};
use crate::pixels::Size;

/// Layers work on whole tiles of so many rows, counted from the top, so that no result depends on the bands.
pub const TILE: usize = 4;

#[derive(Clone, Debug)]
pub struct Network {
    /// The textures of the plan that it reads.
    pub textures: Vec<usize>,
    /// Each comes after those that it reads, and the last is the step's result.
    pub maps: Vec<FeatureMap>,
}

#[derive(Clone, Debug)]
pub struct FeatureMap {
    pub size: Size,
    pub channels: usize,
    /// With none, it is the textures' channels side by side.
    pub convolution: Option<Convolution>,
    /// One or two earlier maps.
    pub reads: Vec<usize>,
}

impl FeatureMap {
    /// How many of the rows or columns that are computed make one of its own.
    pub fn pooling(&self) -> usize {
        1 + usize::from(self.convolution.as_ref().is_some_and(|convolution| convolution.pools))
    }

    /// The size that it is computed at, before any pooling.
    pub fn computed_size(&self) -> Size {
        self.size.sides().map(|side| side * self.pooling()).into()
    }

    /// Whether it doubles the map at this place among its reads.
    pub fn doubles(&self, read: usize) -> bool {
        read == 0 && self.convolution.as_ref().is_some_and(|convolution| convolution.doubles)
    }

    /// Those of the direct sum, which the CPU engine needs under a quarter of.
    pub fn multiply_adds(&self) -> u64 {
        let each_pixel = self.convolution.as_ref().map_or(0, |convolution| 9 * convolution.weights.kernels.len());
        self.computed_size().area() * each_pixel as u64
    }

    /// As half floats.
    fn bytes(&self) -> u64 {
        self.size.area() * 2 * self.channels as u64
    }
}

impl Network {
    /// The network that ends in node `last`. `texture_of` gives the texture of any node that is no convolution.
    pub fn ending_in(nodes: &[Node], last: usize, texture_of: impl Fn(usize) -> usize) -> Self {
        let mut members = std::collections::BTreeSet::from([last]);
        for index in (0..=last).rev() {
            let reads = nodes[index].reads.iter().map(|read| read.tex.0).filter(|&read| nodes[read].is_convolution());
            members.extend(reads.filter(|_| members.contains(&index)).collect::<Vec<_>>());
        }
        let (mut network, mut map_of) = (Self { textures: Vec::new(), maps: Vec::new() }, vec![0; nodes.len()]);
        for index in members {
            let node = &nodes[index];
            let Work::Convolve(convolution) = &node.work else { unreachable!("only convolutions are members") };
            let (layers, textures): (Vec<_>, Vec<_>) =
                node.reads.iter().map(|read| read.tex.0).partition(|&read| nodes[read].is_convolution());
            let reads = layers.into_iter().map(|layer| map_of[layer]).collect();
            let (size, channels) = (node.traits.size, node.channels());
            let mut map = FeatureMap { size, channels, convolution: Some(convolution.clone()), reads };
            if !textures.is_empty() {
                // Each reader gathers them anew, which costs less than holding them from the first layer to the last.
                let channels = textures.iter().map(|&texture| nodes[texture].channels()).sum();
                network.textures = textures.into_iter().map(&texture_of).collect();
                map.reads.push(network.maps.len());
                network.maps.push(FeatureMap { size: map.computed_size(), channels, convolution: None, reads: vec![] });
            }
            map_of[index] = network.maps.len();
            network.maps.push(map);
        }
        network
    }

    pub fn result(&self) -> usize {
        self.maps.len() - 1
    }

    /// The bytes of features that a layer writes and reads.
    pub fn bytes_of(&self, map: &FeatureMap) -> u64 {
        map.bytes() + map.reads.iter().map(|&read| self.maps[read].bytes()).sum::<u64>()
    }
}

/// Some rows of one map to make, counted before any pooling.
#[derive(Clone, Debug)]
pub struct Turn {
    pub map: usize,
    pub rows: Range<usize>,
}

/// Makes every row of every map once, and as late as it can, so that only a ring of each map's rows is ever held.
#[derive(Clone, Debug)]
pub struct Schedule {
    pub turns: Vec<Turn>,
    /// For each map, how many rows its ring needs. Row y lies at y modulo that.
    pub held_rows: Vec<usize>,
    /// How far from the next row of the result the textures are read.
    pub reach: usize,
    /// For each map, the first row that has not been computed.
    ends: Vec<usize>,
    band_rows: usize,
}

impl Schedule {
    /// No turn has more than `band_rows`, which is a multiple of [`TILE`]. The rows of the result must be taken before
    /// its next turn.
    pub fn new(network: &Network, band_rows: usize) -> Self {
        let zeros = vec![0; network.maps.len()];
        let mut schedule = Self { turns: Vec::new(), held_rows: zeros.clone(), reach: 0, ends: zeros, band_rows };
        schedule.make(network, network.result(), usize::MAX / 2);
        schedule
    }

    /// Adds the turns that bring a map to so many of its own rows.
    fn make(&mut self, network: &Network, index: usize, rows: usize) {
        let map = &network.maps[index];
        let height = map.computed_size().height;
        let wanted = (rows.min(map.size.height) * map.pooling()).next_multiple_of(TILE).min(height);
        while self.ends[index] < wanted {
            let rows = self.ends[index]..wanted.min(self.ends[index] + self.band_rows);
            for (place, &read) in map.reads.iter().enumerate() {
                let needed = rows.end.next_multiple_of(TILE) + 1;
                self.make(network, read, if map.doubles(place) { needed.div_ceil(2) } else { needed });
            }
            if map.convolution.is_none() {
                let next = self.ends[network.result()];
                self.reach = self.reach.max(rows.end.abs_diff(next)).max(rows.start.abs_diff(next + self.band_rows));
            }
            let oldest = self.oldest_needed(network, index).unwrap_or(rows.start).min(rows.start / map.pooling());
            self.held_rows[index] = self.held_rows[index].max(rows.end / map.pooling() - oldest);
            self.ends[index] = rows.end;
            self.turns.push(Turn { map: index, rows });
        }
    }

    /// The first row of a map that any reader has yet to look at.
    fn oldest_needed(&self, network: &Network, index: usize) -> Option<usize> {
        let of_reader = |(reader, end): (&FeatureMap, &usize)| {
            let place = reader.reads.iter().position(|&read| read == index)?;
            Some(end.saturating_sub(1) >> usize::from(reader.doubles(place)))
        };
        network.maps.iter().zip(&self.ends).filter_map(of_reader).min()
    }
}
