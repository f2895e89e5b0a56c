//! The declaration of one parameter.

use super::kind::Kind;

/// A key that a table of a chain may have.
#[derive(Clone, Copy, Debug)]
pub struct Param {
    pub name: &'static str,
    pub kind: Kind,
    pub help: &'static str,
    /// As it would be typed after `--set`.
    pub default: Option<&'static str>,
    pub is_required: bool,
}

impl Kind {
    /// A parameter that may be left out. `params!` gives it its name and its help.
    pub const fn optional(self) -> Param {
        Param { name: "", kind: self, help: "", default: None, is_required: false }
    }

    /// A parameter with a default.
    pub const fn or(self, default: &'static str) -> Param {
        self.optional().or(default)
    }

    pub const fn required(self) -> Param {
        Param { is_required: true, ..self.optional() }
    }
}

impl Param {
    pub const fn or(self, default: &'static str) -> Self {
        Self { default: Some(default), ..self }
    }

    /// Describes a parameter that several effects share.
    pub const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }
}
