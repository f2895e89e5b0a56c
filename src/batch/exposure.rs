//! Meters a shot. Which frames count depends only on the whole shot, so every shard and subset gets the same exposure.

use std::sync::OnceLock;

use super::Source;
use crate::chain::Target;
use crate::effects::Meter;
use crate::processor::{Frame, FrameFiles, Processor};
use crate::{ImageFile, Result};

pub const PIN: &str = "pin the exposure with --set auto_exposure.ev=EV";

pub struct ShotMeter<'a> {
    processor: &'a Processor,
    target: &'a Target,
    meter: Meter,
    shot: &'a [Source],
    /// Each frame's level, measured at most once.
    levels: Vec<OnceLock<Result<Option<f64>>>>,
}

impl<'a> ShotMeter<'a> {
    /// `None` if the chain does not meter.
    pub fn new(processor: &'a Processor, target: &'a Target, shot: &'a [Source]) -> Option<Self> {
        let (meter, _) = processor.chain.meter()?;
        Some(Self { processor, target, meter, shot, levels: shot.iter().map(|_| OnceLock::new()).collect() })
    }

    /// The exposure of the frame at `index`, which `own` gives decoded. Another frame that cannot be read is left out,
    /// with a warning.
    pub fn ev<'f>(&self, index: usize, own: impl Fn() -> Result<&'f Frame>) -> Result<(f64, Vec<String>)> {
        let level = |other: usize| {
            let measure = || {
                if other == index { self.processor.level(own()?, self.target) } else { self.measure(&self.shot[other]) }
            };
            self.levels[other].get_or_init(measure).as_ref()
        };
        let sample = self.meter.sample(index, self.shot.len());
        // Workers start at different places, so that they share the measuring.
        sample.iter().cycle().skip(index % sample.len()).take(sample.len()).for_each(|&(other, _)| _ = level(other));
        let (mut levels, mut warnings) = (Vec::new(), Vec::new());
        for (other, weight) in sample {
            match level(other) {
                Ok(level) => levels.extend(level.map(|level| (level, weight))),
                Err(error) if other == index => return Err(error.clone()),
                Err(error) => warnings.push(format!("metered without {}; mend that frame, or {PIN}", error.message())),
            }
        }
        Ok((self.meter.ev(levels), warnings))
    }

    fn measure(&self, source: &Source) -> Result<Option<f64>> {
        let Processor { chain, options, .. } = self.processor;
        let frame =
            FrameFiles::open(chain, ImageFile::open(&source.path)?, source.frame)?.read(chain, &options.read)?;
        self.processor.level(&frame, self.target)
    }
}
