//! The parameters of a `shader` pass.

use crate::diagnostic::{Diagnostic, Located};
use crate::effects::prelude::*;
use crate::effects::space::Space;
use crate::named::Named;
use crate::params::{Field, FileName, Value};
use crate::shader::{Sampler, Wrap};
use crate::text;

impl Named for Sampler {
    const NAMED: &[(&str, Self)] = &[
        ("bilinear", Self { bilinear: true, wrap: Wrap::Clamp }),
        ("nearest", Self { bilinear: false, wrap: Wrap::Clamp }),
        ("repeat", Self { bilinear: true, wrap: Wrap::Repeat }),
        ("nearest_repeat", Self { bilinear: false, wrap: Wrap::Repeat }),
        ("mirror", Self { bilinear: true, wrap: Wrap::Mirror }),
        ("nearest_mirror", Self { bilinear: false, wrap: Wrap::Mirror }),
    ];
}

choices! {
    pub enum Blend {
        Replace = "replace",
        Add = "add",
    }
}

params! {
    pub struct Settings {
        /// The WGSL or WESL file.
        pub file: Option<FileName> = File.required(),
        /// The entry point or function. By default the file's only `@fragment`, else `effect`.
        pub entry: Option<String> = Text.optional(),
        /// Another file, which holds the full-screen vertex stage.
        pub vertex: Option<FileName> = File.optional(),
        /// A value for each field of its uniforms that it uses, by name. It may be `"$texel"`, `"$size"`, `"$frame"` or
        /// `"$time"`.
        pub uniforms: Option<Located<Value>> = Kind::Table.optional(),
        /// Values for its `override`s, and for WESL's `constants::NAME`.
        pub constants: Option<Located<Value>> = Kind::Table.optional(),
        /// The features of WESL's `@if` that are on.
        pub features: Option<Located<Value>> = Kind::Switches.optional(),
        /// The folder of each WESL package that it imports from, by the package's name.
        pub packages: Option<Located<Value>> = Kind::Table.optional(),
        /// The .cube or picture that fills each `texture_3d`, by the variable's name.
        pub tables: Option<Located<Value>> = Kind::Table.optional(),
        /// How its samplers filter, and what they find past the edge. The first two clamp.
        pub sampler: Located<Value> = Kind::ChoiceForEach(Sampler::names).or("bilinear"),
        /// With `add`, its colour is added onto the last of `reads`, which it does not get as an input.
        pub blend: Blend = Kind::choice::<Blend>().or("replace"),
        /// What it expects of the textures in `reads`. Alpha is premultiplied, except in `data`, which is the numbers
        /// as they are stored.
        pub space: Located<Value> = Kind::ChoiceForEach(Space::names).or("linear"),
        /// What it gives. By default, what it expects of its first input.
        pub output_space: Option<Space> = Space::ANY.optional(),
    }
}

/// A pass's parameters, and what it reads.
pub struct Request<'a> {
    pub params: &'a Params,
    pub settings: Settings,
    /// The names of the textures that the shader gets. One that the chain does not name is empty.
    pub reads: &'a [String],
    /// Whether the file is checked without a chain, so that values which a chain would give are not missed.
    pub is_alone: bool,
}

impl Settings {
    pub fn space_of(&self, read: &str, place: usize) -> Space {
        Space::read(self.space.for_one(read, place)).unwrap_or(Space::Linear)
    }

    pub fn sampler_of(&self, name: &str, place: usize) -> Sampler {
        Sampler::read(self.sampler.for_one(name, place)).unwrap_or(Sampler::NAMED[0].1)
    }
}

/// The entry of an optional table.
pub fn given<'a>(table: &'a Option<Located<Value>>, key: &str) -> Option<&'a Located<Value>> {
    table.as_ref()?.value.get(key)
}

/// An error for each key of a table that is not among the `known` names of its kind, and for a list of another length.
pub fn unknown_keys(table: Option<&Located<Value>>, kind: &str, known: &[&str]) -> Vec<Diagnostic> {
    match table {
        Some(Located { value: Value::List(items), at }) if items.len() != known.len() => {
            let message = format!("this lists {} for {}", items.len(), text::count(known.len(), kind));
            vec![Diagnostic::error(at, message, format!("give one for each of {}", text::list(known)))]
        }
        _ => (table.iter().flat_map(|table| table.value.entries()))
            .filter(|(key, _)| !known.contains(&&*key.value))
            .map(|(key, _)| {
                Diagnostic::error(&key.at, format!("unknown {kind} `{}`", key.value), text::suggest(&key.value, known))
            })
            .collect(),
    }
}
