//! Changes to a checked chain, for the commands that build on a user's.

use super::passes::{Chain, Input, Pass};
use crate::effects::{Recipe, Role, find};

impl Pass {
    /// One for [`Chain::push`], which wires it.
    pub(crate) fn last(name: &str, recipe: Recipe) -> Self {
        let (effect, role) = (find("copy").expect("it is registered"), Role::Plain);
        let (reads, writes) = (Vec::new(), String::new());
        Self {
            name: name.into(),
            effect,
            role,
            recipe,
            reads,
            writes,
            mask: None,
            guides: Vec::new(),
            resolution: None,
            format: None,
            is_for_scenes_only: false,
        }
    }
}

impl Chain {
    /// A chain of one pass of a command's own, which reads the source and then the `inputs` of these names.
    pub(crate) fn of_recipe(name: &str, inputs: &[&str], recipe: Recipe) -> Self {
        let mut chain = Self::conversion(&[]).expect("it has no overrides");
        chain.push(Pass::last(name, recipe));
        chain.passes[0].reads.extend(inputs.iter().map(|&input| input.into()));
        chain.inputs.extend(inputs.iter().map(|&name| Input { name: name.into(), ..Input::default() }));
        chain
    }

    /// Adds a pass that reads the output, and makes its result the output.
    pub(crate) fn push(&mut self, pass: Pass) {
        let writes = format!("{}, then {}", self.output, pass.name);
        self.passes.push(Pass { reads: vec![std::mem::replace(&mut self.output, writes.clone())], writes, ..pass });
    }

    /// Appends the passes of a straight chain that has no inputs of its own.
    pub(crate) fn followed_by(mut self, next: Self) -> Self {
        next.passes.into_iter().for_each(|pass| self.push(pass));
        self
    }

    /// Takes a pass out. What read its result reads one of its inputs instead.
    pub(crate) fn bypass(&mut self, pass: usize, read: usize) {
        let Pass { writes, reads, .. } = self.passes.remove(pass);
        let names = self.passes.iter_mut().flat_map(|pass| &mut pass.reads).chain([&mut self.output]);
        names.filter(|name| **name == writes).for_each(|name| name.clone_from(&reads[read]));
    }

    /// Drops `[outputs]`, and the passes that the output does not need.
    pub(crate) fn keep_only_output(&mut self) {
        let needed: Vec<String> = self.lineage(&self.output).into_iter().map(Into::into).collect();
        self.passes.retain(|pass| needed.contains(&pass.writes));
        self.outputs.clear();
    }
}
