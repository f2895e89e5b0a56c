//! Runs a chain on frames, planning and compiling once for each kind of frame.

mod device;
mod estimate;
mod executable;
mod forecast;
mod metering;
mod rendered;
mod run;
mod warnings;

pub use device::{Device, DeviceKind, DeviceReport};
pub use forecast::Forecast;
pub use metering::{Levels, Metering};
pub use rendered::{Finished, Rendered};
pub use run::{Options, Output, Processor};
