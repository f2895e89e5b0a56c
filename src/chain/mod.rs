//! From TOML to a validated chain of passes, with every problem reported at once.

mod document;
mod draft;
mod edit;
mod expand;
mod keys;
mod lint;
mod load;
mod overrides;
mod parse;
mod passes;
mod sink;
mod wiring;

pub use keys::{EncodeKeys, InputKeys, OutputKeys, PassKeys, TopKeys};
pub use overrides::Override;
pub use passes::{Chain, InvalidChain};
pub use passes::{Input, Pass};
pub use sink::{Binding, Sink, View, Wiring};
