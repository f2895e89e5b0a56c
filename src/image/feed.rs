//! Layers whose rows can be decoded as they are needed, so that they need never be whole in memory.

use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use crate::Result;
use crate::pixels::Layout;

/// Where one layer's rows of a band are to go.
pub struct BandRows<'a> {
    pub layout: Layout,
    pub bytes: &'a mut [u8],
}

/// Decodes the band of this number into each layer's rows. It gives false if a layer has an alpha that is not 1, for
/// which its layout has no room.
pub type BandDecoder<'a> = Box<dyn FnMut(usize, &mut [BandRows]) -> Result<bool> + 'a>;

/// Layers of one size that are decoded together, a band of rows at a time. Any thread may decode any band, and more
/// than once.
pub trait Feed: Send + Sync {
    /// Rows in each band but the last.
    fn band_rows(&self) -> usize;

    /// The bytes that a decoder holds.
    fn scratch_bytes(&self) -> u64;

    /// How many decoders may work at once.
    fn most_threads(&self) -> usize;

    /// A decoder for one thread.
    fn decoder(&self) -> BandDecoder<'_>;
}

/// Inputs of a plan that are decoded as their rows are needed.
pub struct Streamed<'a> {
    pub feed: &'a dyn Feed,
    /// For each of the feed's layers, which input it is and how its rows lie.
    pub inputs: Vec<usize>,
    pub layouts: Vec<Layout>,
}

/// Calls `fill` for each band, from the top down, on up to so many threads that each have their own `scratch`. If it
/// gives false for one, so does this, as soon as it can.
pub fn for_each_band<Band: Send, Scratch>(
    bands: impl ExactSizeIterator<Item = Band> + Send,
    threads: usize,
    scratch: impl Fn() -> Scratch + Sync,
    fill: impl Fn(&mut Scratch, usize, Band) -> Result<bool> + Sync,
) -> Result<bool> {
    let threads = threads.min(bands.len());
    let bands = Mutex::new(Some(bands.enumerate()));
    let remaining = || bands.lock().unwrap_or_else(PoisonError::into_inner);
    let work = |_| {
        let mut scratch = scratch();
        let mut results = std::iter::from_fn(|| remaining().as_mut()?.next())
            .map(|(band, rows)| (band, fill(&mut scratch, band, rows)));
        results.find(|(_, filled)| *filled != Ok(true)).inspect(|_| *remaining() = None)
    };
    // Bands start in order, so the first that fails does not depend on the threads.
    let failures = (0..threads).into_par_iter().with_max_len(1).filter_map(work);
    failures.min_by_key(|(band, _)| *band).map_or(Ok(true), |(_, filled)| filled)
}
