//! Meters a shot. Which frames count depends only on the whole shot, so every shard and subset gets the same exposure.

use std::sync::{Arc, Mutex, OnceLock};

use super::jobs::{Batch, PIN};
use super::throttle::Worker;
use crate::Result;
use crate::effects::Meter;
use crate::memory::Need;
use crate::processor::{Levels, Metering, Processor};

pub struct ShotMeter<'a> {
    batch: &'a Batch,
    processor: &'a Processor,
    /// For each metering pass in order, what it finds in each frame of the shot.
    passes: Vec<(&'a str, Meter, Vec<Measured>)>,
}

#[derive(Default)]
struct Measured {
    levels: OnceLock<Result<Arc<Levels>>>,
    /// Held by a worker that measures the frame for another, so that no other worker does too.
    measuring: Mutex<()>,
}

impl<'a> ShotMeter<'a> {
    pub fn new(batch: &'a Batch, processor: &'a Processor) -> Self {
        let unmeasured = || batch.shot.iter().map(|_| Measured::default()).collect();
        Self {
            batch,
            processor,
            passes: processor.chain.meters().map(|(pass, meter)| (pass, meter, unmeasured())).collect(),
        }
    }

    /// Measures the frames that decide the exposures of the one at `index`, each once it has its memory. That frame
    /// itself is measured only `with_own`, since running it will. Another that cannot be read is left out, with a warning.
    pub fn sample(
        &self,
        index: usize,
        with_own: bool,
        worker: &Worker,
        carry_on: &dyn Fn() -> Result<()>,
    ) -> Result<(Metering, Vec<String>)> {
        self.sample_passes(self.passes.len(), index, with_own, worker, carry_on)
    }

    fn sample_passes(
        &self,
        count: usize,
        index: usize,
        with_own: bool,
        worker: &Worker,
        carry_on: &dyn Fn() -> Result<()>,
    ) -> Result<(Metering, Vec<String>)> {
        let (mut metering, mut warnings) = (Metering::default(), Vec::new());
        for (pass, (name, meter, frames)) in self.passes[..count].iter().enumerate() {
            let sample = meter.sample(index, frames.len());
            // Workers start at different places, so that they share the measuring.
            for &(other, _) in sample.iter().cycle().skip(index % sample.len()).take(sample.len()) {
                let (Measured { levels, measuring }, is_wanted) = (&frames[other], with_own || other != index);
                if is_wanted && levels.get().is_none() {
                    carry_on()?;
                    // A later pass meters the picture as the earlier ones have exposed it.
                    let (earlier, _) = self.sample_passes(pass, other, true, worker, carry_on)?;
                    let _measuring = measuring.lock();
                    if levels.get().is_none() {
                        let _ = levels.set(self.measure(other, name, &earlier, worker).map(Arc::new));
                    }
                }
            }
            let found = |(other, weight): (usize, f64)| match frames[other].levels.get() {
                Some(Ok(levels)) => Some((Some(levels.clone()), weight)),
                Some(Err(error)) if other != index => {
                    warnings.push(format!("metered without {}; mend that frame, or {PIN}", error.message()));
                    None
                }
                _ => Some((None, weight)),
            };
            metering.0.push((name.to_string(), sample.into_iter().filter_map(found).collect()));
        }
        Ok((metering, warnings))
    }

    /// Keeps what running the frame at `index` has found, so that no other frame has it decoded again.
    pub fn note(&self, index: usize, found: &[(String, Levels)]) {
        for (name, _, frames) in &self.passes {
            if let Some((_, levels)) = found.iter().find(|(pass, _)| pass == name) {
                let _ = frames[index].levels.set(Ok(Arc::new(levels.clone())));
            }
        }
    }

    fn measure(&self, index: usize, pass: &str, earlier: &Metering, worker: &Worker) -> Result<Levels> {
        let (Self { batch, processor, .. }, input) = (self, &self.batch.shot[index]);
        let frame = batch.open(processor, input)?;
        let sinks = batch.sinks(frame.bindings.iter().filter(|binding| binding.layer.is_some()).count());
        let need = processor.forecast(&frame, &sinks).map_or(Need::UNKNOWN, |forecast| forecast.need);
        worker.run(need, false, None, |_| processor.levels(&frame, &sinks, earlier, pass))
    }
}
