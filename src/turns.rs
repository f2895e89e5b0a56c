//! Lets threads that work side by side do one part of their work in order.

use std::sync::{Condvar, Mutex, PoisonError};

/// A queue whose places are numbered from 0. Every place up to the last that is taken must be taken, exactly once.
#[derive(Default)]
pub struct Turns {
    current: Mutex<usize>,
    passed: Condvar,
}

/// A place in the queue. Dropping it waits for its turn and passes that on, so a failure holds nobody up.
pub struct Turn<'a> {
    turns: &'a Turns,
    place: usize,
}

impl Turns {
    pub fn take(&self, place: usize) -> Turn<'_> {
        Turn { turns: self, place }
    }
}

impl Turn<'_> {
    /// Waits until all earlier places have been passed on.
    pub fn wait(&self) {
        let current = self.turns.current.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.turns.passed.wait_while(current, |current| *current < self.place));
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.wait();
        *self.turns.current.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.turns.passed.notify_all();
    }
}
