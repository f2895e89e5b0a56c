//! A pass that is still being checked.

use super::keys::PassKeys;
use crate::effects::{Recipe, Role};
use crate::params::Params;

/// A pass as far as it could be understood.
pub struct Draft {
    pub name: String,
    pub keys: PassKeys,
    pub params: Params,
    pub recipe: Option<Recipe>,
}

impl Draft {
    pub fn role(&self) -> Role {
        self.keys.effect.map_or(Role::Plain, |effect| (effect.role)(&self.params))
    }
}
