//! Lets textures whose lifetimes do not overlap share memory.

use super::parts::{Plan, Texture};

/// Gives each written texture a slot.
pub fn assign(plan: &mut Plan) {
    for (index, step) in plan.steps.iter().enumerate() {
        for &read in &step.reads {
            plan.textures[read].last_reader = Some(index).filter(|_| !plan.is_delivered(read));
        }
    }
    let mut occupants: Vec<usize> = Vec::new();
    for (index, written) in plan.steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.writes?))) {
        let new = &plan.textures[written];
        let is_free = |old: &Texture| {
            (old.size(), old.format) == (new.size(), new.format) && old.last_reader.is_some_and(|last| last < index)
        };
        let target = plan.steps[index].onto.map(|target| &plan.textures[target]);
        let in_place =
            target.filter(|old| (old.size(), old.format, old.last_reader) == (new.size(), new.format, Some(index)));
        let free = || occupants.iter().position(|&occupant| is_free(&plan.textures[occupant]));
        let slot = in_place.and_then(|target| target.slot).or_else(free).unwrap_or(occupants.len());
        occupants.resize(occupants.len().max(slot + 1), 0);
        occupants[slot] = written;
        plan.textures[written].slot = Some(slot);
    }
    plan.slots = occupants.len();
}
