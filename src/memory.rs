//! How much memory the process may use, and how much a piece of work will.

use std::ops::Add;
use std::sync::OnceLock;

use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

/// The share of a limit that becomes the budget. The rest is for stacks, the allocator's slack and other programs.
const SHARE_OF_LIMIT: f64 = 0.75;
/// The bytes that the process holds before its first frame: code, chain and compiled plans.
const BASE_BYTES: u64 = 24 << 20;
/// A thread is worth starting only if the budget has this many bytes for it.
const BYTES_PER_THREAD: u64 = 32 << 20;

static BUDGET: OnceLock<MemoryBudget> = OnceLock::new();

/// The memory that the whole process keeps within. Like rayon's global pool, it is settled once.
#[derive(Debug, serde::Serialize)]
pub struct MemoryBudget {
    /// The budget.
    pub bytes: u64,
    /// Where that number came from.
    pub reason: &'static str,
    /// Using more bytes than this would get the process killed.
    #[serde(skip)]
    pub(crate) ceiling: u64,
}

impl MemoryBudget {
    /// Settles the budget, unless that has been done. By default it is three quarters of the tightest limit: the
    /// container's, that on the address space, or the machine's free memory. It is never more than a limit allows.
    pub fn settle(asked: Option<u64>) -> &'static Self {
        BUDGET.get_or_init(|| {
            let Limits { free, container, address_space, ceiling } = Limits::read().unwrap_or_default();
            let share = |bytes: Option<u64>| bytes.map(|bytes| (bytes as f64 * SHARE_OF_LIMIT) as u64);
            let choices = [
                (asked, "it was asked for"),
                (share(free).filter(|_| asked.is_none()), "a share of the machine's free memory"),
                (if asked.is_some() { container } else { share(container) }, "the container's limit"),
                (share(address_space), "the address-space limit"),
            ];
            let known = choices.into_iter().filter_map(|(bytes, reason)| Some((bytes?, reason)));
            let (bytes, reason) = known.min().unwrap_or((u64::MAX, "no limit is known"));
            Self { bytes, reason, ceiling: ceiling.unwrap_or(u64::MAX) }
        })
    }

    pub(crate) fn get() -> &'static Self {
        Self::settle(None)
    }

    /// The most threads that are worth starting.
    pub fn most_threads(&self) -> usize {
        (self.bytes / BYTES_PER_THREAD).max(1) as usize
    }

    /// The bytes that all frames in flight share.
    pub(crate) fn for_frames(&self) -> u64 {
        self.bytes.saturating_sub(BASE_BYTES)
    }

    /// The most bytes that the threads of one frame may hold for themselves.
    fn for_scratch(&self) -> u64 {
        self.for_frames() / 4
    }
}

/// How many more bytes each limit leaves to the process.
#[derive(Default)]
struct Limits {
    free: Option<u64>,
    container: Option<u64>,
    address_space: Option<u64>,
    /// The container's or the machine's whole memory, and swap.
    ceiling: Option<u64>,
}

impl Limits {
    fn read() -> Option<Self> {
        let (mut system, pid) = (System::new().ok()?, sysinfo::get_current_pid().ok()?);
        system.refresh_memory_specifics(MemoryRefreshKind::everything());
        let own_memory = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, own_memory);
        let process = system.process(pid);
        let container = process.and_then(sysinfo::Process::cgroup_limits);
        let total = container.as_ref().map_or(system.total_memory(), |limits| limits.total_memory);
        // sysinfo gives zero for what it cannot read.
        let known = |bytes: u64| (bytes > 0).then_some(bytes);
        Some(Self {
            free: known(system.available_memory()),
            container: container.map(|limits| limits.total_memory.saturating_sub(limits.rss)),
            address_space: address_space()
                .map(|limit| limit.saturating_sub(process.map_or(0, sysinfo::Process::virtual_memory))),
            ceiling: known(total).map(|total| total + system.free_swap()),
        })
    }
}

/// The lower of `ulimit -v` and `ulimit -d`, both of which count mapped memory.
#[cfg(unix)]
fn address_space() -> Option<u64> {
    use nix::sys::resource::{Resource, getrlimit};
    [Resource::RLIMIT_AS, Resource::RLIMIT_DATA].into_iter().filter_map(|kind| Some(getrlimit(kind).ok()?.0)).min()
}

#[cfg(not(unix))]
fn address_space() -> Option<u64> {
    None
}

/// How many threads of the current pool may share a job for which each needs so many bytes of its own.
pub fn affordable_threads(bytes_each: u64) -> usize {
    let affordable = MemoryBudget::get().for_scratch() / bytes_each.max(1);
    affordable.clamp(1, rayon::current_num_threads() as u64) as usize
}

/// An estimate, on the high side, of the bytes that a piece of work holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Need {
    pub shared: u64,
    pub per_thread: u64,
}

impl Need {
    /// For work whose need cannot be told, which then runs alone.
    pub const UNKNOWN: Self = Self::shared(u64::MAX);

    pub const fn shared(bytes: u64) -> Self {
        Self { shared: bytes, per_thread: 0 }
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self { shared: (self.shared as f64 * factor) as u64, per_thread: (self.per_thread as f64 * factor) as u64 }
    }

    /// What two pieces of work need if one follows the other.
    pub fn max(self, other: Self) -> Self {
        Self { shared: self.shared.max(other.shared), per_thread: self.per_thread.max(other.per_thread) }
    }

    /// The bytes that it holds on a pool of so many threads, of which only [`affordable_threads`] take part.
    pub fn on(self, threads: usize) -> u64 {
        let most = MemoryBudget::get().for_scratch().max(self.per_thread);
        self.shared.saturating_add(self.per_thread.saturating_mul(threads as u64).min(most))
    }
}

impl Add for Need {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            shared: self.shared.saturating_add(other.shared),
            per_thread: self.per_thread.saturating_add(other.per_thread),
        }
    }
}
