//! What the strip runner executes.

use super::curve::Curve;
use super::ir::ImageRef;
use super::op::{Operation, Source};

/// The registers that hold each lane's pixel coordinates when a program starts.
pub const X: u32 = 0;
pub const Y: u32 = 1;

/// How far apart the taps of one load may lie.
pub const MAX_TAP_SPAN: i32 = 8;

/// Texels near one another on one row, which are converted together.
#[derive(Debug)]
pub struct Load {
    pub image: usize,
    /// The registers of x and y.
    pub at: [u32; 2],
    /// Whether the load before had the same coordinates, so that their pattern is already known.
    pub same_place: bool,
    pub row_offset: i32,
    pub lines: Vec<Line>,
}

/// The taps on one channel.
#[derive(Debug)]
pub struct Line {
    pub channel: usize,
    /// The least and the greatest offset of a tap.
    pub span: [i32; 2],
    pub taps: Use,
}

/// What becomes of the taps. Each comes with its offset.
#[derive(Debug)]
pub enum Use {
    /// Each goes to a register.
    Each(Vec<(i32, u32)>),
    /// They are weighted and added up, which is most of any filter.
    Sum { weights: Vec<(i32, Source)>, onto: Source, target: u32 },
}

impl Use {
    pub fn len(&self) -> usize {
        match self {
            Self::Each(taps) => taps.len(),
            Self::Sum { weights, .. } => weights.len(),
        }
    }

    pub fn offset(&self, tap: usize) -> i32 {
        match self {
            Self::Each(taps) => taps[tap].0,
            Self::Sum { weights, .. } => weights[tap].0,
        }
    }
}

impl Line {
    pub fn new(channel: usize, taps: Use) -> Self {
        let span = (0..taps.len())
            .map(|tap| taps.offset(tap))
            .fold([i32::MAX, i32::MIN], |[least, most], x| [least.min(x), most.max(x)]);
        Self { channel, span, taps }
    }
}

/// The registers whose values cross into a region, and out of it.
#[derive(Debug)]
pub struct Border {
    pub inputs: Vec<u32>,
    pub outputs: Vec<u32>,
}

#[derive(Debug)]
pub enum Instruction {
    Apply(Vec<Operation>),
    Load(Box<Load>),
    Lookup {
        array: usize,
        index: u32,
        target: u32,
    },
    Tabulated {
        curve: usize,
        texel: u32,
        target: u32,
    },
    FrameWord {
        word: usize,
        target: u32,
    },
    /// Narrows the active lanes to those where `condition` holds, or does not, or jumps to `exit` if none remain.
    /// Fewer lanes than `defer_below` are set aside, to be run later in a strip of their own kind.
    Enter {
        condition: u32,
        negated: bool,
        exit: usize,
        defer_below: u32,
        /// Present if the region is worth running in a narrow strip.
        border: Option<Box<Border>>,
    },
    /// Restores the lanes that were active at the matching `Enter`.
    Leave,
    /// The same, then jumps back to that `Enter`.
    Repeat {
        start: usize,
    },
}

#[derive(Debug)]
pub struct Program {
    pub instructions: Vec<Instruction>,
    /// Roughly how many additions a pixel takes.
    pub cost: f64,
    pub registers: usize,
    pub images: Vec<ImageRef>,
    pub arrays: Vec<Vec<u32>>,
    pub curves: Vec<Curve>,
    /// The register of each channel of the result.
    pub outputs: Vec<u32>,
}
