//! The Rust types of parameters, and the macro that declares a struct of them.

use std::path::PathBuf;

use super::kind::{Kind, hex_color, number_of, point_of, rect_of, size_of};
use super::value::Value;
use crate::diagnostic::Located;
use crate::named::Named;
use crate::pixels::{Rect, Size};

/// Declares a struct whose fields are parameters, each with its help as its doc comment. `PARAMS` lists them, and `of`
/// reads a checked table. It does not compile if a field's type cannot hold its parameter.
macro_rules! params {
    ($visibility:vis struct $name:ident { $($(#[doc = $help:literal])* $own:vis $field:ident: $type:ty = $param:expr,)* }) => {
        $visibility struct $name { $($(#[doc = $help])* $own $field: $type,)* }

        impl $name {
            pub const PARAMS: &[$crate::params::Param] = &[$({
                let (param, help) = ($param, concat!($($help),*).trim_ascii());
                let is_optional = <$type as $crate::params::Field>::IS_OPTIONAL;
                assert!(is_optional == param.default.is_none(), "a field is an `Option` unless it has a default");
                assert!(param.kind.shape() as u8 == <$type as $crate::params::Field>::SHAPE as u8, "the type does not fit");
                $crate::params::Param { name: $crate::params::key(stringify!($field)), help: if help.is_empty() { param.help } else { help }, ..param }
            }),*];

            pub fn of(params: &$crate::params::Params) -> Self {
                Self { $($field: $crate::params::Field::read(params.get($crate::params::key(stringify!($field)))).expect("it was checked"),)* }
            }
        }
    };
}
pub(crate) use params;

/// The key of a field, whose name may have had to be written raw, as `r#box` is.
pub const fn key(field: &str) -> &str {
    if let [b'r', b'#', ..] = field.as_bytes() { field.split_at(2).1 } else { field }
}

/// What a kind of parameter and a Rust type must agree in.
#[derive(Clone, Copy)]
pub enum Shape {
    Number,
    Integer,
    Triple,
    Flag,
    Choice,
    Text,
    Size,
    Rect,
    Point,
    Names,
    Table,
}

impl Kind {
    pub const fn shape(self) -> Shape {
        match self {
            Self::Number(..) | Self::Aspect => Shape::Number,
            Self::Rect => Shape::Rect,
            Self::Point => Shape::Point,
            Self::Integer(..) => Shape::Integer,
            Self::Color(..) | Self::HexColor => Shape::Triple,
            Self::Flag => Shape::Flag,
            Self::Choice(_) => Shape::Choice,
            Self::Text | Self::File => Shape::Text,
            Self::Size => Shape::Size,
            Self::Names => Shape::Names,
            Self::Table | Self::Tables | Self::ChoiceForEach(_) | Self::Switches => Shape::Table,
        }
    }
}

/// A type that a parameter can be read as.
pub trait Field: Sized {
    const SHAPE: Shape;
    const IS_OPTIONAL: bool = false;

    fn read(given: Option<&Located<Value>>) -> Option<Self>;
}

impl<T: Field> Field for Option<T> {
    const SHAPE: Shape = T::SHAPE;
    const IS_OPTIONAL: bool = true;

    fn read(given: Option<&Located<Value>>) -> Option<Self> {
        Some(T::read(given))
    }
}

impl<T: Named> Field for T {
    const SHAPE: Shape = Shape::Choice;

    fn read(given: Option<&Located<Value>>) -> Option<Self> {
        T::by_name(given?.value.as_text()?)
    }
}

/// A file, as a chain names it.
#[derive(Clone, Debug)]
pub struct FileName {
    pub text: String,
    /// `None` in a built-in chain, whose files are built in too.
    pub path: Option<PathBuf>,
}

macro_rules! fields {
    ($($type:ty, $shape:ident, |$given:ident| $read:expr;)*) => {$(
        impl Field for $type {
            const SHAPE: Shape = Shape::$shape;

            fn read(given: Option<&Located<Value>>) -> Option<Self> {
                let $given = given?;
                $read
            }
        }
    )*};
}

fields! {
    f64, Number, |given| number_of(&given.value);
    i32, Integer, |given| given.value.as_number().map(|number| number as i32);
    u8, Integer, |given| given.value.as_number().map(|number| number as u8);
    bool, Flag, |given| Some(matches!(given.value, Value::Flag(true)));
    String, Text, |given| given.value.as_text().map(Into::into);
    FileName, Text, |given| Some(FileName { text: given.value.as_text()?.into(), path: given.path() });
    Size, Size, |given| size_of(&given.value);
    Rect, Rect, |given| rect_of(&given.value);
    [i32; 2], Point, |given| point_of(&given.value);
    Located<Value>, Table, |given| Some(given.clone());
    [f64; 3], Triple, |given| match &given.value {
        Value::List(items) => items.iter().map(|item| item.value.as_number()).collect::<Option<Vec<_>>>()?.try_into().ok(),
        Value::Text(text) => hex_color(text),
        one => one.as_number().map(|number| [number; 3]),
    };
    Vec<Located<String>>, Names, |given| {
        let items = if let Value::List(items) = &given.value { items } else { std::slice::from_ref(given) };
        items.iter().map(|item| Some(Located { value: item.value.as_text()?.into(), at: item.at.clone() })).collect()
    };
}
