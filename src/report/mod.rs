//! Plans and runs as data, which prints as a table, as JSON or as a Graphviz graph.

mod dot;
mod run;
mod table;

use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

pub use run::{FileReport, RunReport, Status};

use crate::chain::{Chain, Target};
use crate::graph::{Format, InputSpec};
use crate::image::{FileFormat, ImageFile, Size};
use crate::plan::{Ledger, Plan};
use crate::processor::{FrameFiles, Options};
use crate::{Error, Result};

/// What to plan a chain for.
#[derive(Clone, Debug)]
pub enum PlanFor {
    /// An opaque source of a size and format.
    Size(Size, Format),
    /// This image.
    File(PathBuf),
}

/// The steps of a plan and the memory that they move. GB is 10⁹ bytes.
#[derive(Clone, Debug, Serialize)]
pub struct PlanReport {
    chain: String,
    built_in: bool,
    #[serde(flatten)]
    size: Size,
    passes: Vec<StepReport>,
    textures: Vec<TextureReport>,
    physical_textures: usize,
    reuse_count: usize,
    total_bytes: u64,
    peak_bytes: u64,
    transfer_bytes: u64,
    #[serde(flatten)]
    rates: Rates,
}

#[derive(Clone, Debug, Default, Serialize)]
struct Rates {
    #[serde(skip_serializing_if = "Option::is_none")]
    fps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    gbps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    budget_gbps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_fps: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
struct StepReport {
    name: String,
    effect: &'static str,
    merged: Vec<String>,
    reads: Vec<String>,
    writes: String,
    #[serde(flatten)]
    size: Size,
    format: Format,
    slot: Option<usize>,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effective_gbps: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
struct TextureReport {
    name: String,
    #[serde(flatten)]
    size: Size,
    format: Format,
    /// An input has neither a slot nor a writer, and the output has no reader. Steps count from 0.
    slot: Option<usize>,
    written_by: Option<usize>,
    last_read_by: Option<usize>,
}

impl PlanReport {
    /// Plans a chain without touching a device. With no `output`, the plan ends at the last pass's declared format,
    /// or else at what a PNG takes.
    pub fn new(chain: &Chain, input: &PlanFor, output: Option<FileFormat>, options: &Options) -> Result<Self> {
        let max_pixels = options.read.max_pixels;
        let inputs = match input {
            PlanFor::Size(size, format) => {
                vec![InputSpec::assumed(size.within(max_pixels)?, *format); 1 + chain.inputs.len()]
            }
            PlanFor::File(path) => {
                let frame = FrameFiles::open(chain, ImageFile::open(path)?, None)?.read(chain, &options.read)?;
                frame.on_canvas(chain, output == Some(FileFormat::Exr), max_pixels)?.iter().map(InputSpec::of).collect()
            }
        };
        Ok(Self::of(
            chain,
            &chain.plan(&inputs, &output.map_or(Target::Screen, Target::File), !options.no_merge, max_pixels)?,
        ))
    }

    pub(crate) fn of(chain: &Chain, plan: &Plan) -> Self {
        let ledger = Ledger::of(plan);
        let passes = plan.steps.iter().zip(&ledger.step_bytes).map(|(step, &bytes)| {
            let written = &plan.textures[step.writes];
            StepReport {
                name: step.name.clone(),
                effect: step.effect,
                merged: step.merged.clone(),
                reads: step.reads.iter().map(|&read| plan.textures[read].name.clone()).collect(),
                writes: written.name.clone(),
                size: written.size,
                format: written.format,
                slot: written.slot,
                bytes,
                time_ms: None,
                effective_gbps: None,
            }
        });
        let textures = plan.textures.iter().enumerate().map(|(index, texture)| TextureReport {
            name: texture.name.clone(),
            size: texture.size,
            format: texture.format,
            slot: texture.slot,
            written_by: index.checked_sub(plan.inputs().len()),
            last_read_by: texture.last_reader,
        });
        Self {
            chain: chain.name().into(),
            built_in: chain.is_built_in(),
            size: plan.textures[0].size,
            passes: passes.collect(),
            textures: textures.collect(),
            physical_textures: plan.slots,
            reuse_count: plan.steps.len() - plan.slots,
            total_bytes: ledger.total_bytes,
            peak_bytes: ledger.peak_bytes,
            transfer_bytes: ledger.transfer_bytes,
            rates: Rates::default(),
        }
    }

    /// Adds the bandwidth at a frame rate, and the frame rate under a budget in GB/s.
    #[must_use]
    pub fn with_rates(self, fps: Option<f64>, budget_gbps: Option<f64>) -> Self {
        let gigabytes = self.total_bytes as f64 / 1e9;
        let rates = Rates {
            fps,
            gbps: fps.map(|fps| self.total_bytes as f64 * fps / 1e9),
            budget_gbps,
            max_fps: budget_gbps.map(|budget| budget / gigabytes),
        };
        Self { rates, ..self }
    }

    /// Fails if there is both a frame rate and a budget, and the chain needs more.
    pub fn check_budget(&self) -> Result<()> {
        match self.rates {
            Rates { fps: Some(fps), gbps: Some(gbps), budget_gbps: Some(budget), .. } if gbps > budget => {
                Err(Error::new(format!(
                    "{}: over budget: {fps} frames a second need {gbps:.3} GB/s, and there are {budget}",
                    self.chain
                ))
                .hint("lower a pass's `resolution`, or give it a smaller `format`"))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn set_times(&mut self, times: impl IntoIterator<Item = Duration>) {
        for (step, time) in self.passes.iter_mut().zip(times) {
            step.time_ms = Some(time.as_secs_f64() * 1e3);
            step.effective_gbps = Some(step.bytes as f64 / 1e9 / time.as_secs_f64().max(1e-9));
        }
    }
}
