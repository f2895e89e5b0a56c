//! What an effect's file needs.

pub use super::effect::{Effect, Prepared};
pub use super::recipe::{Recipe, Role};
pub(crate) use crate::named::choices;
pub use crate::params::Kind::{self, Choice, Color, File, Flag, Integer, Number, Text};
pub(crate) use crate::params::params;
pub use crate::params::{Param, Params};
pub use crate::shader::Kernel;
pub(crate) use crate::shader::wgsl;
