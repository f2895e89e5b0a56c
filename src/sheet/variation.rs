//! The values of a parameter that a sheet tries.

use std::str::FromStr;

use crate::chain::Override;
use crate::{Error, Result};

/// A parameter and the values to try, written `PASS.KEY=A,B,C`. A list value goes in brackets.
#[derive(Clone, Debug)]
pub struct Variation(pub(super) Vec<Override>);

impl FromStr for Variation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Override { key, value, .. } = text.parse()?;
        let (mut depth, mut is_quoted) = (0, false);
        let separates = |c: char| {
            is_quoted ^= c == '"';
            depth += i32::from(c == '[') - i32::from(c == ']');
            c == ',' && depth == 0 && !is_quoted
        };
        Ok(Self(
            value
                .split(separates)
                .map(|value| Override { key: key.clone(), value: value.trim().into(), origin: "--vary" })
                .collect(),
        ))
    }
}
