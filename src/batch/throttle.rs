//! Admits frames by the memory that they will need, and gives each its threads.

use std::cell::OnceCell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::contain;
use crate::memory::{MemoryBudget, Need};
use crate::pixels::Pool;
use crate::turns::Turn;
use crate::{ErrorKind, Result};

/// The bytes that any frame takes, for stacks, tables and small buffers.
const OVERHEAD: Need = Need { shared: 4 << 20, per_thread: 0 };

pub struct Throttle {
    pool: Pool,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    reserved_bytes: u64,
    /// Frames that are at work, rather than waiting to be written to a stream.
    running: usize,
    /// Frames that ran out of memory, and are to be tried again alone.
    retrying: usize,
}

/// Leave to use memory, until it is dropped.
pub struct Permit<'a> {
    throttle: &'a Throttle,
    bytes: u64,
    is_retry: bool,
    is_parked: AtomicBool,
}

/// One of the threads that take whole frames.
pub struct Worker<'a> {
    throttle: &'a Throttle,
    own_thread: OnceCell<Option<ThreadPool>>,
}

impl Throttle {
    pub fn new(pool: &Pool) -> Self {
        Self { pool: pool.clone(), state: Mutex::default(), changed: Condvar::new() }
    }

    fn worker(&self) -> Worker<'_> {
        Worker { throttle: self, own_thread: OnceCell::new() }
    }

    /// Has workers take the numbers below `count` in order, until `is_over`. Gives what `work` made of each that was taken.
    pub fn share_out<T: Send + Sync>(
        &self,
        count: usize,
        is_over: impl Fn() -> bool + Sync,
        work: impl Fn(usize, &Worker) -> T + Sync,
    ) -> Vec<Option<T>> {
        let (made, next): (Vec<_>, _) = ((0..count).map(|_| OnceLock::new()).collect(), AtomicUsize::new(0));
        let take_turns = || {
            let worker = self.worker();
            while !is_over()
                && let index = next.fetch_add(1, Ordering::Relaxed)
                && index < count
            {
                made[index].get_or_init(|| work(index, &worker));
            }
        };
        let workers = rayon::current_num_threads().min(MemoryBudget::get().most_threads()).min(count);
        std::thread::scope(|scope| {
            // A thread that cannot be had only means fewer frames at once.
            (1..workers).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, take_turns)));
            take_turns();
        });
        made.into_iter().map(OnceLock::into_inner).collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn admit(&self, bytes: u64, is_retry: bool) -> Permit<'_> {
        let budget = MemoryBudget::get().for_frames();
        // A frame that needs more than the budget gets all of it, and so runs alone.
        let bytes = bytes.min(budget).max(1);
        let must_wait = |state: &mut State| match is_retry {
            // Parked frames may be waiting for this very frame, so it cannot wait for them.
            true => state.running > 0,
            false => state.retrying > 0 || state.reserved_bytes > 0 && state.reserved_bytes + bytes > budget,
        };
        let mut state = self.state();
        state.retrying += usize::from(is_retry);
        let mut state = self.changed.wait_while(state, must_wait).unwrap_or_else(PoisonError::into_inner);
        state.reserved_bytes += bytes;
        state.running += 1;
        Permit { throttle: self, bytes, is_retry, is_parked: AtomicBool::new(false) }
    }
}

/// Whether, after the frame at `index` of so many, there is still one for every thread.
pub fn is_busy(index: usize, count: usize) -> bool {
    index + rayon::current_num_threads() < count
}

impl Worker<'_> {
    /// Runs `work` once its `turn` has come and its memory is free. If memory still runs out, it is run again alone.
    ///
    /// While there is a frame for every thread (`is_busy`) and that many fit, each keeps to one thread, and its pixels
    /// stay in one core's cache. Otherwise it shares its work out on the global pool.
    pub fn run<T: Send>(
        &self,
        need: Need,
        is_busy: bool,
        turn: Option<Turn>,
        mut work: impl FnMut(&Permit) -> Result<T> + Send,
    ) -> Result<T> {
        let (need, threads) = (need + OVERHEAD, rayon::current_num_threads());
        let keeps_to_one = is_busy && need.on(1).saturating_mul(threads as u64) <= MemoryBudget::get().for_frames();
        turn.iter().for_each(Turn::wait);
        let permit = self.throttle.admit(need.on(if keeps_to_one { 1 } else { threads }), false);
        drop(turn);
        match self.attempt(permit, keeps_to_one, &mut work) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                log::info!("memory ran out, so the frame is tried again alone");
                let permit = self.throttle.admit(u64::MAX, true);
                self.throttle.pool.release_spare();
                self.attempt(permit, true, &mut work)
            }
            done => done,
        }
    }

    fn attempt<T: Send>(
        &self,
        permit: Permit,
        keeps_to_one: bool,
        work: &mut (impl FnMut(&Permit) -> Result<T> + Send),
    ) -> Result<T> {
        let mut work = || contain(|| work(&permit));
        let own_thread =
            || self.own_thread.get_or_init(|| ThreadPoolBuilder::new().num_threads(1).build().ok()).as_ref();
        match keeps_to_one.then(own_thread).flatten() {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

impl Permit<'_> {
    /// Says that the frame only waits from now on, so that another may be tried alone.
    pub fn park(&self) {
        if !self.is_parked.swap(true, Ordering::Relaxed) {
            let mut state = self.throttle.state();
            state.running -= 1;
            state.retrying -= usize::from(self.is_retry);
            self.throttle.changed.notify_all();
        }
    }
}

impl Drop for Permit<'_> {
    fn drop(&mut self) {
        self.park();
        self.throttle.state().reserved_bytes -= self.bytes;
        self.throttle.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;
    use crate::Error;
    use crate::turns::Turns;

    #[test]
    fn frames_that_run_out_of_memory_are_tried_again_alone_and_still_leave_in_order() {
        let (throttle, admissions, departures) = (Throttle::new(&Pool::default()), Turns::default(), Turns::default());
        let (at_work, order) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let frame = |index: usize| {
            let (departure, mut attempts) = (departures.take(index), 0);
            throttle.worker().run(Need::default(), true, Some(admissions.take(index)), |permit| {
                attempts += 1;
                let others = at_work.fetch_add(1, Ordering::SeqCst);
                std::thread::sleep(std::time::Duration::from_millis(5));
                let others = others.max(at_work.fetch_sub(1, Ordering::SeqCst) - 1);
                match attempts {
                    1 if index.is_multiple_of(3) => return Err(Error::out_of_memory("a test")),
                    2 => assert_eq!(others, 0),
                    _ => {}
                }
                permit.park();
                departure.wait();
                order.lock().unwrap().push((index, attempts));
                Ok(())
            })
        };
        std::thread::scope(|scope| (0..9).for_each(|index| drop(scope.spawn(move || frame(index).unwrap()))));
        assert!(order.into_inner().unwrap().into_iter().eq((0..9).zip([2, 1, 1].repeat(3))));
    }
}
