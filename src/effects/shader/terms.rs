//! The values that an engine would give a uniform: `$texel`, `$size`, `$frame` and `$time`.

use naga::{Scalar, ScalarKind};

use crate::pixels::Size;
use crate::shader::Word;
use crate::{Error, Result, text};

/// A word of a uniform, before the sizes are known.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    Word(Word),
    /// The width or the height of the first input or of the result.
    Side {
        of_input: bool,
        axis: usize,
        form: Form,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    Whole,
    Float,
    Inverse,
}

impl Term {
    pub const ZERO: Self = Self::constant(0);

    pub const fn constant(bits: u32) -> Self {
        Self::Word(Word::Bits(bits))
    }

    pub fn word(self, input: Size, output: Size) -> Word {
        match self {
            Self::Word(word) => word,
            Self::Side { of_input, axis, form } => {
                let side = if of_input { input } else { output }.sides()[axis];
                Word::Bits(match form {
                    Form::Whole => side as u32,
                    Form::Float => (side as f32).to_bits(),
                    Form::Inverse => (side as f32).recip().to_bits(),
                })
            }
        }
    }
}

/// What a name such as `$texel` or `$size.x` stands for. As engines have it, a pair that `fills_four` components is
/// followed by its inverse.
pub fn terms_of(name: &str, scalar: Scalar, fills_four: bool) -> Result<Vec<Term>> {
    let (stem, swizzle) = name.split_once('.').unwrap_or((name, if fills_four { "xyzw" } else { "xy" }));
    let is_float = scalar.kind == ScalarKind::Float;
    let plain = if is_float { Form::Float } else { Form::Whole };
    let (of_input, forms) = match stem {
        "$frame" if name == stem => {
            return Ok(vec![Term::Word(if is_float { Word::FRAME_AS_FLOAT } else { Word::FRAME_NUMBER })]);
        }
        "$time" if name == stem && is_float => return Ok(vec![Term::Word(Word::TIME)]),
        "$time" if name == stem => return Err(Error::new("`$time` is not a whole number").hint("give `$frame`")),
        "$texel" => (true, [Form::Inverse, plain]),
        "$size" => (false, [plain, Form::Inverse]),
        _ => {
            return Err(Error::new(format!("unknown value `{name}`"))
                .hint(text::suggest(name, ["$texel", "$size", "$frame", "$time"])));
        }
    };
    let term = |letter: char| match "xyzw".find(letter) {
        Some(place) if is_float || forms[place / 2] == plain => {
            Ok(Term::Side { of_input, axis: place % 2, form: forms[place / 2] })
        }
        Some(_) => Err(Error::new(format!("`{name}` is not in whole numbers"))
            .hint("give `$size.xy`, or `$texel.zw` for the input's size")),
        None => Err(Error::new(format!("`{stem}` has no component `{letter}`")).hint("it has x, y, z and w")),
    };
    swizzle.chars().map(term).collect()
}
