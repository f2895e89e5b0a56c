//! Meters a shot. Which frames count depends only on the whole shot, so every shard and subset gets the same exposure.

use std::sync::{Mutex, OnceLock};

use super::Source;
use super::throttle::Worker;
use crate::chain::Target;
use crate::effects::Meter;
use crate::memory::Need;
use crate::processor::{Frame, FrameFiles, Processor};
use crate::{ImageFile, Result};

pub const PIN: &str = "pin the exposure with --set auto_exposure.ev=EV";

pub struct ShotMeter<'a> {
    processor: &'a Processor,
    target: &'a Target,
    meter: Meter,
    shot: &'a [Source],
    levels: Vec<Level>,
}

/// A frame's level, which is `None` if it is black.
#[derive(Default)]
struct Level {
    found: OnceLock<Result<Option<f64>>>,
    /// Held by a worker that measures the frame for another, so that no other worker does too.
    measuring: Mutex<()>,
}

impl<'a> ShotMeter<'a> {
    /// `None` if the chain does not meter.
    pub fn new(processor: &'a Processor, target: &'a Target, shot: &'a [Source]) -> Option<Self> {
        let (meter, _) = processor.chain.meter()?;
        Some(Self { processor, target, meter, shot, levels: shot.iter().map(|_| Level::default()).collect() })
    }

    /// Measures the other frames that decide the exposure of the one at `index`. Each waits for its own memory.
    pub fn measure_others(&self, index: usize, worker: &Worker, carry_on: impl Fn() -> Result<()>) -> Result<()> {
        let sample = self.meter.sample(index, self.shot.len());
        // Workers start at different places, so that they share the measuring.
        let others = sample.iter().cycle().skip(index % sample.len()).take(sample.len());
        for &(other, _) in others.filter(|(other, _)| *other != index) {
            carry_on()?;
            let Level { found, measuring } = &self.levels[other];
            let _measuring = measuring.lock();
            if found.get().is_none() {
                let _ = found.set(self.measure(&self.shot[other], worker));
            }
        }
        Ok(())
    }

    /// The exposure of the frame at `index`, which `own` gives decoded, once the others have been measured. One of those
    /// that cannot be read is left out, with a warning.
    pub fn ev<'f>(&self, index: usize, own: impl Fn() -> Result<&'f Frame>) -> Result<(f64, Vec<String>)> {
        let (mut levels, mut warnings) = (Vec::new(), Vec::new());
        for (other, weight) in self.meter.sample(index, self.shot.len()) {
            let level = match self.levels[other].found.get() {
                Some(Ok(level)) => *level,
                Some(Err(error)) if other != index => {
                    warnings.push(format!("metered without {}; mend that frame, or {PIN}", error.message()));
                    None
                }
                _ => {
                    let level = self.processor.level(own()?, self.target)?;
                    let _ = self.levels[index].found.set(Ok(level));
                    level
                }
            };
            levels.extend(level.map(|level| (level, weight)));
        }
        Ok((self.meter.ev(levels), warnings))
    }

    fn measure(&self, source: &Source, worker: &Worker) -> Result<Option<f64>> {
        let Self { processor, target, .. } = self;
        let files = FrameFiles::open(&processor.chain, ImageFile::open(&source.path)?, source.frame)?;
        let need = processor.forecast(&files, target).map_or(Need::UNKNOWN, |forecast| forecast.need);
        worker.run(need, false, None, |_| {
            processor.level(&files.read(&processor.chain, &processor.options.read)?, target)
        })
    }
}
