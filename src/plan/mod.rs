//! From a graph to the steps that a device runs: fused, given formats and given slots.

mod build;
mod engine;
mod fuse;
mod ledger;
mod network;
mod parts;
mod slots;
mod steps;
mod task;

pub use ledger::Ledger;
pub use network::{FeatureMap, Network, Schedule, TILE, Turn};
pub use parts::{Plan, Step, Texture};
pub use task::{Executed, FrameValues, Host, Task};
