//! The graph that effects expand into: nodes that each compute a texture or a reduction from earlier ones.
//!
//! Effects say what they read and in which colour state. Each sink has a *branch*, into which the chain is expanded for
//! that sink's format; equal nodes of different branches are then shared. Which nodes become real textures is the
//! planner's affair.

mod alpha;
mod branch;
mod builder;
mod combine;
mod convert;
mod convolve;
mod data;
mod deliver;
mod format;
mod input;
mod node;
mod reduce;
mod resample;
mod share;
mod tag;
mod traits;
mod window;

pub use branch::{Delivery, Destination, Headroom, OutputTag};
pub use builder::{Draft, Graph};
pub use convolve::MAX_NETWORK_TEXTURES;
pub use format::Format;
pub use input::{Drawing, InputSpec};
pub use node::{Access, Convolution, Fragment, Label, Node, Read, Tex, Weights, Work};
pub use reduce::{Bin, MeterId, Purpose, Reduction, Subject};
pub use traits::Traits;
pub use window::Windows;
