//! Compares pictures: by FLIP, which follows what a viewer would notice, and by their plain differences.
//!
//! ```
//! use postfx::diff::{Comparer, Limits};
//! use postfx::{ColorSpace, Device, DeviceKind, Image, Size};
//!
//! let grey = |level| Image::from_rgba(Size::new(1, 1), &[[level, level, level, 1.0]], ColorSpace::LINEAR_REC709);
//! let comparer = Comparer::new(&Device::start(DeviceKind::Auto, None));
//! let (difference, _error_map) = comparer.compare(&grey(0.5)?, &grey(0.501)?)?;
//! assert!(difference.excesses(Limits { max_flip: Some(0.02), ..Limits::default() }).is_empty());
//! # Ok::<(), postfx::Error>(())
//! ```
//!
//! A [`Comparison`] does the same for files, shots and folders.

mod comparer;
mod difference;
mod errors;
mod flip;
mod heat_map;
mod pairs;
mod report;
mod run;

pub use comparer::Comparer;
pub use difference::{Difference, Limits};
pub use report::{PairReport, Report};
pub use run::{Comparison, Request};
