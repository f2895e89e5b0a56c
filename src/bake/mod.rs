//! Turns the per-pixel part of a chain into a .cube, and measures how near that comes.

mod oven;
mod shaper;
mod sift;

use std::fmt::{self, Write};
use std::path::Path;

use crate::chain::Chain;
use crate::color::{ColorSpace, Transfer};
use crate::files::{refuse_harm, write_whole};
use crate::text::printable;
use crate::{Error, Result};
use oven::{Color, GAMMA, Oven, random_colors};
use shaper::Shaper;

/// The error is measured so many stops to either side of middle grey.
const MEASURED_STOPS: f32 = 6.0;
/// In a colour that counts as ordinary, no channel lies more stops below the brightest than this, before the chain
/// or after it.
const ORDINARY_STOPS: f32 = 3.0;
const MEASURED_COLORS: usize = 1 << 16;

/// A table that stands for a chain. It gives the signal that a PNG of the chain would hold.
#[derive(Debug)]
pub struct Baked {
    /// The passes that are not in it, each with the reason.
    pub left_out: Vec<(String, &'static str)>,
    /// The largest difference from the rest of the chain for ordinary colours, in 8-bit codes.
    pub error: f64,
    /// The same for colours of any saturation.
    pub saturated_error: f64,
    passes: Vec<String>,
    side: usize,
    space: ColorSpace,
    /// The light at which the shaper ends, if there is one.
    brightest: Option<f64>,
    cube: String,
    files: Vec<std::path::PathBuf>,
}

impl Baked {
    /// The entries along each side unless another number is asked for.
    pub const USUAL_SIDE: usize = 65;

    /// Bakes a table of `side`³ entries for an input in `space`. Linear light gets a shaper.
    pub fn new(chain: Chain, side: usize, space: ColorSpace) -> Result<Self> {
        if !(2..=129).contains(&side) {
            return Err(Error::new(format!("a table cannot have {side} entries a side")).hint("give from 2 to 129"));
        }
        let (name, mut oven) = (printable(chain.name()), Oven::new(chain, space));
        let left_out = sift::leave_out_the_rest(&mut oven)?;
        let passes: Vec<String> = oven.chain().passes.iter().map(|pass| pass.name.clone()).collect();
        if passes.is_empty() {
            let reasons: Vec<_> = left_out.iter().map(|(pass, reason)| format!("`{pass}` {reason}")).collect();
            return Err(Error::new(format!("{name}: no pass can be baked: {}", reasons.join(", ")))
                .hint("a table holds passes that work on each colour alone, such as `grade` and `tonemap`"));
        }
        oven.end_in_the_signal();
        let shaper = (space.transfer == Transfer::Linear).then(|| Shaper::fitted(&oven)).transpose()?;
        let share = |index: usize| index as f64 / (side - 1) as f64;
        let axis: Vec<f32> = (0..side)
            .map(|index| shaper.as_ref().map_or(share(index), |shaper| shaper.light_at(share(index))) as f32)
            .collect();
        let lattice: Vec<Color> =
            (0..side.pow(3)).map(|index| [1, side, side * side].map(|stride| axis[index / stride % side])).collect();

        let mut cube = format!("# {name}, for {space}, baked by postfx {}\n", env!("CARGO_PKG_VERSION"));
        let _ = match &shaper {
            Some(shaper) => {
                writeln!(cube, "{}LUT_3D_SIZE {side}\nLUT_3D_INPUT_RANGE 0 1\n{}", shaper.keywords(), shaper.entries())
            }
            None => writeln!(cube, "LUT_3D_SIZE {side}"),
        };
        for [red, green, blue] in oven.run(&lattice)? {
            let _ = writeln!(cube, "{red:.6} {green:.6} {blue:.6}");
        }
        let [error, saturated_error] = measure(&oven, &cube)?;
        let (brightest, files) = (shaper.map(|shaper| shaper.brightest), oven.chain().files());
        Ok(Self { left_out, error, saturated_error, passes, side, space, brightest, cube, files })
    }

    /// Writes the .cube, whole or not at all. It does not replace a file that the chain reads.
    pub fn save(&self, path: &Path) -> Result<()> {
        refuse_harm(self.files.iter().cloned(), [(path, None)])?;
        write_whole(path, |file| file.write_all(self.cube.as_bytes()))
    }
}

/// The largest error of the table, as the `lut` effect reads it, for ordinary and for saturated colours.
fn measure(oven: &Oven, cube: &str) -> Result<[f64; 2]> {
    let file = tempfile::Builder::new().suffix(".cube").tempfile()?;
    std::fs::write(&file, cube)?;
    let path = toml::Value::from(&*file.path().to_string_lossy());
    let lookup =
        Chain::parse(&format!("[[pass]]\neffect = 'lut'\nspace = 'data'\nfile = {path}"), &[]).map_err(Error::new)?;
    let table = Oven::new(lookup, ColorSpace::LINEAR_REC709);
    // The largest error of each colour.
    let errors = |colors: &[Color]| {
        let error = |(wanted, found): (Color, Color)| {
            (0..3)
                .map(|channel| (wanted[channel].clamp(0.0, 1.0) - found[channel].clamp(0.0, 1.0)).abs())
                .fold(0.0, f32::max)
        };
        Ok::<Vec<f32>, Error>(oven.run(colors)?.into_iter().zip(table.run(colors)?).map(error).collect())
    };
    let [ordinary, saturated] = [ORDINARY_STOPS, 2.0 * MEASURED_STOPS]
        .map(|spread| random_colors(oven.space, MEASURED_COLORS, MEASURED_STOPS, spread));
    // Whether the chain itself saturates a colour shows at a level that nothing clips.
    let brightest = |color: &Color| color.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
    let middle = if oven.space.transfer == Transfer::Linear { 0.18 } else { 0.5 };
    let at_middle: Vec<Color> =
        ordinary.iter().map(|color| color.map(|value| value * middle / brightest(color))).collect();
    let stays_ordinary =
        |signal: &Color| signal.iter().all(|value| *value >= brightest(signal) * (-ORDINARY_STOPS / GAMMA).exp2());
    let (of_ordinary, of_saturated) = (errors(&ordinary)?, errors(&saturated)?);
    let kept = of_ordinary.iter().zip(oven.run(&at_middle)?).filter(|(_, signal)| stays_ordinary(signal));
    let largest = [
        kept.map(|(error, _)| *error).fold(0.0, f32::max),
        of_ordinary.into_iter().chain(of_saturated).fold(0.0, f32::max),
    ];
    Ok(largest.map(|error| 255.0 * f64::from(error)))
}

impl fmt::Display for Baked {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let shaper =
            self.brightest.map_or(String::new(), |light| format!(", behind a shaper for light from 0 to {light}"));
        writeln!(
            f,
            "{} for {}: {} entries a side{shaper}",
            printable(&self.passes.join(" + ")),
            self.space,
            self.side
        )?;
        let range =
            if self.brightest.is_some() { "over twelve stops around middle grey" } else { "over the whole signal" };
        writeln!(
            f,
            "largest error {range}: {:.2} codes of 255, and {:.2} with saturated extremes",
            self.error, self.saturated_error
        )
    }
}
