//! The errors for what the engine cannot run.

use crate::{Error, ErrorKind};

pub fn unsupported(what: impl std::fmt::Display) -> Error {
    Error::of_kind(ErrorKind::Unsupported, format!("the CPU engine cannot run {what}"))
        .hint("write the shader without it, or run it with --device gpu")
}

pub fn too_large() -> Error {
    unsupported("a shader this large or this deeply nested")
}
