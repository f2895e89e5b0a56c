//! Parameters. Each is declared once, as a field of a struct: its type, its parsing and errors, `--set`, the manual and
//! the JSON Schema all come from that.

mod field;
mod kind;
mod param;
mod table;
mod value;

pub(crate) use field::params;
pub use field::{Field, FileName, Shape, key};
pub use kind::Kind;
pub use param::Param;
pub use table::{Params, missing_file};
pub use value::{Entry, Value};
