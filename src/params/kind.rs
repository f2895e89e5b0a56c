//! What a parameter accepts: checked, described and turned into JSON Schema from one declaration.

use std::fmt;

use serde_json::json;

use super::Value;
use crate::named::Named;
use crate::pixels::{Rect, Size};
use crate::{Error, Result, text};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// The least and the greatest.
    Number(f64, f64),
    Integer(f64, f64),
    /// One number for all channels, or one for each.
    Color(f64, f64),
    /// A display colour, as in "#ff8000".
    HexColor,
    Flag,
    Choice(fn() -> Vec<&'static str>),
    /// One choice for all, a table of them by name, or a list of them in order.
    ChoiceForEach(fn() -> Vec<&'static str>),
    /// A list of the names that are on, or a table of `true` and `false`.
    Switches,
    Text,
    /// A path to a file that exists.
    File,
    Size,
    /// Left, top, width and height, in pixels.
    Rect,
    /// A pixel, from the top left.
    Point,
    /// Width over height, as a number or as in "16:9".
    Aspect,
    /// A name or a list of them.
    Names,
    Table,
    /// A list of tables.
    Tables,
}

pub fn size_of(value: &Value) -> Option<Size> {
    match value {
        Value::Text(text) => text.parse().ok(),
        Value::List(sides) if sides.len() == 2 => format!("{}x{}", sides[0].value, sides[1].value).parse().ok(),
        _ => None,
    }
}

pub fn rect_of(value: &Value) -> Option<Rect> {
    let whole = |item: &Value| {
        item.as_number().filter(|number| number.fract() == 0.0 && number.abs() < 1e9).map(|number| number as i64)
    };
    let [x, y, width, height] = value.items().into_iter().map(whole).collect::<Option<Vec<_>>>()?[..] else {
        return None;
    };
    (width > 0 && height > 0 && matches!(value, Value::List(_))).then(|| Rect {
        x,
        y,
        size: Size::new(width as usize, height as usize),
    })
}

pub fn point_of(value: &Value) -> Option<[i32; 2]> {
    let whole = |item: &Value| item.as_number().filter(|number| (0.0..1e9).contains(number) && number.fract() == 0.0);
    let numbers: Vec<i32> = value.items().into_iter().map(|item| Some(whole(item)? as i32)).collect::<Option<_>>()?;
    numbers.try_into().ok().filter(|_| matches!(value, Value::List(_)))
}

/// A number, or a ratio such as "16:9".
pub fn number_of(value: &Value) -> Option<f64> {
    let ratio = || {
        let (width, height) = value.as_text()?.split_once(':')?;
        Some(width.trim().parse::<f64>().ok()? / height.trim().parse::<f64>().ok()?)
    };
    value.as_number().or_else(ratio)
}

/// Red, green and blue from 0 to 1, of `#rrggbb` or `#rgb`.
pub fn hex_color(text: &str) -> Option<[f64; 3]> {
    let digits: Vec<u32> = text.strip_prefix('#')?.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let codes = match digits[..] {
        [r, g, b] => [17 * r, 17 * g, 17 * b],
        [r1, r0, g1, g0, b1, b0] => [16 * r1 + r0, 16 * g1 + g0, 16 * b1 + b0],
        _ => return None,
    };
    Some(codes.map(|code| f64::from(code) / 255.0))
}

impl Kind {
    pub const fn choice<T: Named>() -> Self {
        Self::Choice(T::names)
    }

    pub fn takes_text(self) -> bool {
        matches!(self, Self::Choice(_) | Self::Text | Self::File | Self::HexColor)
    }

    pub fn check(self, key: &str, value: &Value) -> Result<()> {
        let wrong = |found: String| Err(Error::new(format!("`{key}` {found}")).hint(format!("give {self}")));
        let is_list_of = |is_right: fn(&Value) -> bool| match value {
            Value::List(items) => items.iter().all(|item| is_right(&item.value)),
            _ => false,
        };
        match (self, value) {
            (Self::Number(..) | Self::Integer(..) | Self::Color(..), Value::Number(number)) if !number.is_finite() => {
                wrong("is not finite".into())
            }
            (Self::Integer(..), Value::Number(number)) if number.fract() != 0.0 => {
                wrong(format!("is {number}, which is not a whole number"))
            }
            (Self::Number(min, max) | Self::Integer(min, max) | Self::Color(min, max), Value::Number(number)) => {
                if (min..=max).contains(number) {
                    Ok(())
                } else {
                    wrong(format!("is {}, which is out of range", short(*number)))
                }
            }
            (Self::Color(min, max), Value::List(items)) if items.len() == 3 => {
                items.iter().try_for_each(|item| Self::Number(min, max).check(key, &item.value))
            }
            (Self::Choice(choices), Value::Text(choice)) if !choices().contains(&choice.as_str()) => {
                Err(Error::new(format!("unknown {key} `{choice}`")).hint(text::suggest(choice, choices())))
            }
            (Self::ChoiceForEach(choices), _) => {
                value.items().into_iter().try_for_each(|item| Self::Choice(choices).check(key, item))
            }
            (Self::Switches, Value::Table(_)) => {
                value.items().into_iter().try_for_each(|item| Self::Flag.check(key, item))
            }
            (Self::Switches, _) => Self::Names.check(key, value),
            (Self::Text | Self::File | Self::Names, Value::Text(text)) if text.is_empty() => wrong("is empty".into()),
            (Self::Choice(_) | Self::Text | Self::File | Self::Names, Value::Text(_))
            | (Self::Flag, Value::Flag(_))
            | (Self::Table, Value::Table(_)) => Ok(()),
            (Self::HexColor, Value::Text(text)) if hex_color(text).is_some() => Ok(()),
            (Self::HexColor, Value::Text(_)) => wrong(format!("is {value}, which is not a colour")),
            (Self::Rect, _) if rect_of(value).is_some() => Ok(()),
            (Self::Point, _) if point_of(value).is_some() => Ok(()),
            (Self::Aspect, _) if number_of(value).is_some_and(|aspect| (0.001..=1000.0).contains(&aspect)) => Ok(()),
            (Self::Rect | Self::Point | Self::Aspect, _) => wrong(format!("cannot be {value}")),
            (Self::Size, _) if size_of(value).is_some() => Ok(()),
            (Self::Size, Value::Text(_) | Value::List(_)) => wrong(format!("is {value}, which is not a size")),
            (Self::Names, _) if is_list_of(|item| item.as_text().is_some()) => Ok(()),
            (Self::Tables, _) if is_list_of(|item| matches!(item, Value::Table(_))) => Ok(()),
            (Self::Tables, _) => Err(Error::new(format!("`{key}` cannot be {}", value.sort()))
                .hint(format!("start each with `[[{key}]]`, in double brackets"))),
            _ => wrong(format!("cannot be {}", value.sort())),
        }
    }

    pub fn schema(self) -> serde_json::Value {
        let fixed_list =
            |items, len: usize| json!({ "type": "array", "items": items, "minItems": len, "maxItems": len });
        match self {
            Self::Number(min, max) => json!({ "type": "number", "minimum": min, "maximum": max }),
            Self::Integer(min, max) => json!({ "type": "integer", "minimum": min as i64, "maximum": max as i64 }),
            Self::Color(min, max) => {
                json!({ "anyOf": [Self::Number(min, max).schema(), fixed_list(Self::Number(min, max).schema(), 3)] })
            }
            Self::HexColor => json!({ "type": "string", "pattern": "^#([0-9a-fA-F]{3}){1,2}$" }),
            Self::Flag => json!({ "type": "boolean" }),
            Self::Choice(choices) => json!({ "enum": choices() }),
            Self::ChoiceForEach(choices) => {
                let one = Self::Choice(choices).schema();
                json!({ "anyOf": [one, { "type": "array", "items": one }, { "type": "object", "additionalProperties": one }] })
            }
            Self::Switches => {
                json!({ "anyOf": [Self::Names.schema(), { "type": "object", "additionalProperties": Self::Flag.schema() }] })
            }
            Self::Text | Self::File => json!({ "type": "string", "minLength": 1 }),
            Self::Size => {
                let sides = fixed_list(json!({ "type": "integer", "minimum": 1 }), 2);
                json!({ "anyOf": [{ "type": "string", "pattern": "^ *[0-9]+ *[xX×] *[0-9]+ *$" }, sides] })
            }
            Self::Rect => fixed_list(json!({ "type": "integer" }), 4),
            Self::Point => fixed_list(json!({ "type": "integer", "minimum": 0 }), 2),
            Self::Aspect => {
                json!({ "anyOf": [Self::Number(0.001, 1000.0).schema(), { "type": "string", "pattern": ":" }] })
            }
            Self::Names => {
                json!({ "anyOf": [{ "type": "string" }, { "type": "array", "items": { "type": "string" } }] })
            }
            Self::Table => json!({ "type": "object" }),
            Self::Tables => json!({ "type": "array", "items": { "type": "object" } }),
        }
    }
}

fn short(number: f64) -> String {
    if number.abs() >= 1e10 { format!("{number:e}") } else { number.to_string() }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Number(min, max) => write!(f, "a number from {} to {}", short(min), short(max)),
            Self::Integer(min, max) => write!(f, "a whole number from {min} to {max}"),
            Self::Color(min, max) => write!(f, "one number or three, from {} to {}", short(min), short(max)),
            Self::HexColor => f.write_str("a colour such as \"#ffffff\""),
            Self::Flag => f.write_str("`true` or `false`"),
            Self::Choice(choices) => write!(f, "one of {}", text::list(choices())),
            Self::ChoiceForEach(choices) => write!(f, "{}, or a table of them by name", Self::Choice(choices)),
            Self::Switches => f.write_str("a list of names, or a table of `true` and `false`"),
            Self::Text => f.write_str("text in quotes"),
            Self::File => f.write_str("a path in quotes"),
            Self::Size => f.write_str("a size such as \"1920x1080\""),
            Self::Rect => f.write_str("[x, y, width, height] in pixels, from the top left"),
            Self::Point => f.write_str("[x, y] in pixels, from the top left"),
            Self::Aspect => f.write_str("a ratio such as 2.39 or \"16:9\""),
            Self::Names => f.write_str("a list of names"),
            Self::Table => f.write_str("a table"),
            Self::Tables => f.write_str("a list of tables"),
        }
    }
}
