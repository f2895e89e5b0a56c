//! Bounds the frames in flight by the memory that they need.

use std::sync::{Condvar, Mutex, PoisonError};

/// How many pixels may be in flight together: sixteen frames of 4K.
const PIXEL_BUDGET: u64 = 16 * 3840 * 2160;

/// A frame's size is known only once it is read, so frames start one at a time until one has been seen.
#[derive(Default)]
pub struct Throttle {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    in_flight: u64,
    largest: Option<u64>,
}

pub struct Permit<'a>(&'a Throttle);

impl Throttle {
    pub fn enter(&self) -> Permit<'_> {
        let is_full = |state: &mut State| {
            state.in_flight > 0 && state.largest.is_none_or(|pixels| (state.in_flight + 1) * pixels > PIXEL_BUDGET)
        };
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        self.changed.wait_while(state, is_full).unwrap_or_else(PoisonError::into_inner).in_flight += 1;
        Permit(self)
    }

    /// Whether so many frames are known to fit at once.
    pub fn admits(&self, frames: usize) -> bool {
        let largest = self.state.lock().unwrap_or_else(PoisonError::into_inner).largest;
        largest.is_some_and(|pixels| frames as u64 * pixels <= PIXEL_BUDGET)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.state.lock().unwrap_or_else(PoisonError::into_inner));
        self.changed.notify_all();
    }
}

impl Permit<'_> {
    pub fn saw(&self, pixels: u64) {
        self.0.update(|state| state.largest = state.largest.max(Some(pixels)));
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.0.update(|state| state.in_flight -= 1);
    }
}
