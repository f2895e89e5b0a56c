//! Plans and runs as data, which prints as a table, as JSON or as a Graphviz graph.

mod dot;
mod plan;
mod run;
mod table;

pub use plan::{PlanFor, PlanReport};
pub use run::{FileReport, RunReport, Status};
