//! What the registry holds of an effect.

use std::ops::RangeInclusive;

use super::recipe::{Recipe, Role};
use crate::diagnostic::Diagnostic;
use crate::params::{Param, Params};

#[derive(Debug)]
pub struct Effect {
    pub name: &'static str,
    pub summary: &'static str,
    /// How many textures it reads.
    pub inputs: RangeInclusive<usize>,
    pub params: &'static [Param],
    /// Decides which orders of passes are refused or warned of. Some of the parameters may be missing.
    pub role: fn(&Params) -> Role,
    /// Loads what the parameters name, once for a chain, given the names in `reads`.
    pub prepare: fn(&Params, &[String]) -> Prepared,
}

pub type Prepared = Result<Recipe, Problems>;

/// All that is wrong with one pass.
#[derive(Debug)]
pub struct Problems(pub Vec<Diagnostic>);

impl From<Diagnostic> for Problems {
    fn from(problem: Diagnostic) -> Self {
        Self(vec![problem])
    }
}
