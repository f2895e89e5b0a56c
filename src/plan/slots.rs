//! Lets textures whose lifetimes do not overlap share memory.

use super::{Step, Texture};

/// Gives each written texture a slot, and returns how many slots there are.
pub fn assign(textures: &mut [Texture], steps: &[Step]) -> usize {
    for (index, step) in steps.iter().enumerate() {
        step.reads.iter().for_each(|&read| textures[read].last_reader = Some(index));
    }
    let mut occupants: Vec<usize> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let new = &textures[step.writes];
        let is_free = |old: &Texture| {
            (old.size, old.format) == (new.size, new.format) && old.last_reader.is_some_and(|last| last < index)
        };
        let slot = occupants.iter().position(|&occupant| is_free(&textures[occupant])).unwrap_or(occupants.len());
        occupants.resize(occupants.len().max(slot + 1), 0);
        occupants[slot] = step.writes;
        textures[step.writes].slot = Some(slot);
    }
    occupants.len()
}
