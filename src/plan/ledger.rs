//! The bandwidth ledger. It models traffic, not time.

use super::parts::{Plan, Step, Texture};

/// The bytes that one frame moves and holds.
#[derive(Clone, Debug)]
pub struct Ledger {
    /// For each step, every texture that it reads or writes, at that texture's size, and a network's features.
    pub step_bytes: Vec<u64>,
    pub total_bytes: u64,
    /// The inputs and all slots.
    pub peak_bytes: u64,
    /// To the device and back.
    pub transfer_bytes: u64,
}

fn sum(bytes: impl IntoIterator<Item = u64>) -> u64 {
    bytes.into_iter().fold(0, u64::saturating_add)
}

impl Ledger {
    pub fn of(plan: &Plan) -> Self {
        let bytes_of = |&index: &usize| plan.textures[index].bytes();
        let of_step = |step: &Step| {
            let features = step.network().into_iter().flat_map(|own| own.maps.iter().map(|map| own.bytes_of(map)));
            sum(step.reads.iter().chain(&step.writes).map(bytes_of).chain(features))
        };
        let step_bytes: Vec<u64> = plan.steps.iter().map(of_step).collect();
        let slots = (0..plan.slots).filter_map(|slot| plan.textures.iter().find(|texture| texture.slot == Some(slot)));
        Self {
            total_bytes: sum(step_bytes.iter().copied()),
            step_bytes,
            peak_bytes: sum(plan.inputs().iter().chain(slots).map(Texture::bytes)),
            transfer_bytes: match plan.steps.is_empty() {
                true => 0,
                false => sum((0..plan.input_count).chain(plan.results()).map(|texture| bytes_of(&texture))),
            },
        }
    }
}
