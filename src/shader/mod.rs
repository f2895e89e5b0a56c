//! Joins kernels into the WGSL of each step. Both devices run exactly that text.

mod compose;
mod depth;
mod fragment;
mod kernel;
mod namespace;
mod resource;
mod step;
mod tokens;

pub use compose::{Call, Composer, Operand};
pub use depth::too_deep_at;
pub use fragment::finishing_source;
pub(crate) use kernel::wgsl;
pub use kernel::{FETCH, Kernel};
pub use namespace::{declared, prefixed, without_directives};
pub use resource::{Resource, Sampler, Table, TextureRef, Word, Wrap};
pub use step::{ANYWHERE, Footprint, Origin, Parsed, PixelFunction, Shader, causes, validate};
pub use tokens::{attribute_words, code, has_attribute, mentions, span_of, statements};
