//! Sizes and rectangles, in pixels.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::{Error, ErrorKind, Result};

/// A width and a height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Size {
    /// Pixels across.
    pub width: usize,
    /// Pixels down.
    pub height: usize,
}

impl Size {
    /// The width that its height has at an aspect, and the height that its width has.
    pub(crate) fn reshaped(self, aspect: f64) -> Self {
        [self.height as f64 * aspect, self.width as f64 / aspect].map(|side| side.round().max(1.0) as usize).into()
    }

    /// Pixel coordinates are 32-bit in shaders; this leaves room for a filter's reach.
    const MAX_SIDE: usize = 1 << 30;

    /// A size of `width` by `height`.
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    pub(crate) fn area(self) -> u64 {
        (self.width as u64).saturating_mul(self.height as u64)
    }

    /// Half the size, rounded up, so that the two lie on an exact 2:1 grid.
    pub(crate) fn halved(self) -> Self {
        Self::new(self.width.div_ceil(2), self.height.div_ceil(2))
    }

    pub(crate) fn sides(self) -> [usize; 2] {
        [self.width, self.height]
    }

    /// Refuses an empty size, or one of over `max_pixels`.
    pub(crate) fn within(self, max_pixels: u64) -> Result<Self> {
        if self.area() == 0 {
            Err(Error::new(format!("the size {self} holds no pixels")))
        } else if self.area() > max_pixels || self.width.max(self.height) > Self::MAX_SIDE {
            Err(Error::of_kind(ErrorKind::OverLimit, format!("{self} is over the limit of {max_pixels} pixels"))
                .hint("if that size is right, raise the limit with --max-pixels"))
        } else {
            Ok(self)
        }
    }
}

impl From<[usize; 2]> for Size {
    fn from([width, height]: [usize; 2]) -> Self {
        Self { width, height }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=Self::MAX_SIDE).contains(side));
        let size =
            text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some(Self::new(side(width)?, side(height)?)));
        size.ok_or_else(|| Error::new(format!("`{text}` is not a size")).hint("write WIDTHxHEIGHT, as in 1920x1080"))
    }
}

/// A window on the pixel plane, with y growing downwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Rect {
    pub x: i64,
    pub y: i64,
    #[serde(flatten)]
    pub size: Size,
}

impl Rect {
    /// One of this size in the middle of a frame that is no smaller.
    pub fn centred(size: Size, frame: Size) -> Self {
        Self { x: (frame.width - size.width) as i64 / 2, y: (frame.height - size.height) as i64 / 2, size }
    }

    pub const fn at_origin(size: Size) -> Self {
        Self { x: 0, y: 0, size }
    }

    pub fn right(self) -> i64 {
        self.x + self.size.width as i64
    }

    pub fn bottom(self) -> i64 {
        self.y + self.size.height as i64
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        let size =
            Size::new((self.right().max(other.right()) - x) as usize, (self.bottom().max(other.bottom()) - y) as usize);
        Self { x, y, size }
    }

    /// The same rectangle, measured from the corner of `outer`.
    pub fn relative_to(self, outer: Self) -> Self {
        Self { x: self.x - outer.x, y: self.y - outer.y, ..self }
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} at ({}, {})", self.size, self.x, self.y)
    }
}
