//! One pass's WGSL, with the values of its parameters.

use std::sync::Arc;

use super::resource::{Resource, Table};
use crate::color::Matrix;
use crate::named::Named;

/// The text of a file under `shaders/`.
macro_rules! wgsl {
    ($path:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/shaders/", $path, ".wgsl"))
    };
}
pub(crate) use wgsl;

/// The usual name of the function with which a kernel reads other pixels.
pub const FETCH: &str = "fetch";

/// WGSL that defines `fn effect`, which takes a `vec4f` for each input that it reads at its own pixel, then
/// `pixel: vec2i`, and returns a `vec4f`.
///
/// It may use `params`, `output_size` and `frame`. Its node gives it more, by name: `NAME(pixel)` and `NAME_size` for
/// each input that it reads at other pixels, `NAME()` for the value of each reduction that it uses, and
/// `tally(bin, value, pixel)` if it feeds one. A kernel that only feeds a reduction returns nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub(super) source: String,
    pub(super) is_foreign: bool,
    pub(super) entry: String,
    /// Name, type and value.
    pub(super) params: Vec<(&'static str, &'static str, String)>,
    pub(super) resources: Vec<(String, Resource)>,
}

impl Kernel {
    pub fn new(source: &'static str) -> Self {
        Self {
            source: source.into(),
            is_foreign: false,
            entry: "effect".into(),
            params: Vec::new(),
            resources: Vec::new(),
        }
    }

    /// One from WGSL that is not ours, and whose loops may not end.
    pub fn foreign(source: String) -> Self {
        Self { source, is_foreign: true, ..Self::new("") }
    }

    /// Names the function to call, if it is not `effect`.
    #[must_use]
    pub fn entry(mut self, name: &str) -> Self {
        self.entry = name.into();
        self
    }

    /// Adds WGSL that the kernel calls.
    #[must_use]
    pub fn include(mut self, helpers: &'static str) -> Self {
        self.source = format!("{}\n{helpers}", self.source);
        self
    }

    /// Adds a member to `params`. The value is compiled in, so both devices fold it.
    #[must_use]
    pub fn with<T: Literal>(mut self, name: &'static str, value: T) -> Self {
        self.params.push((name, T::TYPE, value.wgsl()));
        self
    }

    /// Adds a member to `params` that holds one value of an enum, and a constant for each, named in upper case.
    #[must_use]
    pub fn choice<T: Named + PartialEq>(mut self, name: &'static str, value: T) -> Self {
        let number = |value: T| T::NAMED.iter().position(|(_, known)| *known == value).expect("it has a name") as i32;
        for &(name, value) in T::NAMED {
            self.source += &format!("\nconst {} = {};", name.to_uppercase().replace('-', "_"), number(value));
        }
        self.with(name, number(value))
    }

    /// Adds a constant array.
    #[must_use]
    pub fn array<T: Literal>(mut self, name: &str, values: &[T]) -> Self {
        self.source +=
            &format!("\nconst {name} = {};", construct(&format!("array<{}, {}>", T::TYPE, values.len()), values));
        self
    }

    /// Binds a global that the source declares.
    #[must_use]
    pub fn bind(mut self, name: &str, resource: Resource) -> Self {
        self.resources.push((name.into(), resource));
        self
    }

    #[must_use]
    pub fn table(self, name: &str, table: &Arc<Table>) -> Self {
        self.bind(name, Resource::Table(table.clone()))
    }

    pub fn resource_count(&self) -> usize {
        self.resources.len()
    }
}

/// A value that can be written as WGSL.
pub trait Literal {
    const TYPE: &'static str;
    fn wgsl(&self) -> String;
}

macro_rules! literals {
    ($($rust:ty => $wgsl:literal, |$value:ident| $text:expr;)*) => {$(
        impl Literal for $rust {
            const TYPE: &'static str = $wgsl;
            fn wgsl(&self) -> String {
                let $value = self;
                $text
            }
        }
    )*};
}

fn construct<T: Literal>(name: &str, parts: &[T]) -> String {
    format!("{name}({})", parts.iter().map(T::wgsl).collect::<Vec<_>>().join(", "))
}

literals! {
    bool => "bool", |value| value.to_string();
    i32 => "i32", |value| value.to_string();
    f64 => "f32", |value| format!("{:e}", (*value as f32).clamp(f32::MIN, f32::MAX) as f64);
    [i32; 2] => "vec2i", |value| construct("vec2i", value);
    [f64; 2] => "vec2f", |value| construct("vec2f", value);
    [f64; 3] => "vec3f", |value| construct("vec3f", value);
    Matrix => "mat3x3f", |value| construct("mat3x3f", &value.transposed().0);
}
