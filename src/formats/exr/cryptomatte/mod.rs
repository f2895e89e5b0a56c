//! Mattes by the names of objects, as Psyop's Cryptomatte specification 1.2 lays them out.

mod coverage;
mod manifest;
mod names;

pub use coverage::{Matte, MattePicker, matte_outline, read_matte};
pub use manifest::{CryptomatteInfo, cryptomatte_info};
