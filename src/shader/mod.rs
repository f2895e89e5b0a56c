//! Joins kernels into the WGSL of each step. Both devices run exactly that text.

mod compose;
mod depth;
mod fragment;
mod kernel;
mod namespace;
mod resource;
mod step;

pub use compose::{Call, Composer, Operand};
pub use depth::too_deep_at;
pub use fragment::counting_source;
pub(crate) use kernel::wgsl;
pub use kernel::{FETCH, Kernel};
pub use namespace::{declared, has_attribute, mentions, without_directives};
pub use resource::{Resource, Table, TextureRef};
pub use step::{ANYWHERE, Footprint, Origin, Parsed, PixelFunction, Shader, causes, validate};
