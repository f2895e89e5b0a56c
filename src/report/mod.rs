//! Plans and runs as data, which prints as a table, as JSON or as a Graphviz graph.

mod dot;
mod plan;
mod run;
mod subject;
mod table;
mod wgsl;

pub use plan::PlanReport;
pub use run::{FileReport, RunReport, Status};
pub use subject::PlanFor;
pub(crate) use table::{columns, three_digits};
pub use wgsl::write_wgsl;
