//! Parallel work that is done under a lock.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::Result;

/// Works out `make` for each number below `count`, and fails with the first error in their order.
///
/// It starts threads of its own. A thread of rayon's that waits takes up other tasks, and one of those could wait for
/// the very lock that the caller holds.
pub fn map_on_own_threads<T: Send>(count: usize, make: impl Fn(usize) -> Result<T> + Sync) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let work = || {
        let numbers =
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&number| number < count);
        numbers.map(|number| (number, crate::error::contain(|| make(number)))).collect::<Vec<_>>()
    };
    let mut made = std::thread::scope(|scope| {
        // A thread that cannot be had only means that the others do more.
        let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
        let helpers: Vec<_> = (1..count.min(rayon::current_num_threads())).filter_map(spawn).collect();
        let own = work();
        helpers
            .into_iter()
            .flat_map(|helper| helper.join().expect("panics are contained"))
            .chain(own)
            .collect::<Vec<_>>()
    });
    made.sort_by_key(|(number, _)| *number);
    made.into_iter().map(|(_, made)| made).collect()
}
