//! A plan as data.

use std::time::Duration;

use serde::Serialize;

use super::subject::PlanFor;
use crate::chain::Chain;
use crate::graph::{Format, Weights};
use crate::image::FileFormat;
use crate::pixels::Size;
use crate::plan::{FeatureMap, Ledger, Network, Plan};
use crate::processor::Options;
use crate::{Error, Result};

const SAVINGS: &str = "give the passes that move most a smaller `format`, such as rg11b10ufloat, or give `bloom` a \
     `resolution`, which keeps the frame's size";

/// The steps of a plan and the memory that they move. GB is 10⁹ bytes.
#[derive(Clone, Debug, Serialize)]
pub struct PlanReport {
    pub(super) chain: String,
    pub(super) built_in: bool,
    pub(super) as_engine: bool,
    #[serde(flatten)]
    pub(super) size: Size,
    /// The chain's own passes, each with its effect.
    #[serde(skip)]
    pub(super) pass_names: Vec<(String, &'static str)>,
    pub(super) passes: Vec<StepReport>,
    pub(super) textures: Vec<TextureReport>,
    pub(super) physical_textures: usize,
    pub(super) reuse_count: usize,
    pub(super) total_bytes: u64,
    pub(super) peak_bytes: u64,
    pub(super) transfer_bytes: u64,
    #[serde(flatten)]
    pub(super) rates: Rates,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Rates {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) gbps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) budget_gbps: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) max_fps: Option<f64>,
}

#[derive(Clone, Debug, Serialize)]
pub struct StepReport {
    pub(super) name: String,
    pub(super) effect: &'static str,
    pub(super) merged: Vec<String>,
    pub(super) reads: Vec<String>,
    pub(super) writes: String,
    #[serde(flatten)]
    pub(super) size: Size,
    /// A step that only feeds a reduction has neither.
    pub(super) format: Option<Format>,
    pub(super) slot: Option<usize>,
    pub(super) bytes: u64,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) layers: Vec<LayerReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) time_ms: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) effective_gbps: Option<f64>,
}

/// One convolution of a network.
#[derive(Clone, Debug, Serialize)]
pub struct LayerReport {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) size: Size,
    pub(super) inputs: usize,
    pub(super) outputs: usize,
    pub(super) multiply_adds: u64,
    pub(super) bytes: u64,
}

impl LayerReport {
    fn of(network: &Network, map: &FeatureMap) -> Option<Self> {
        let Weights { name, inputs, outputs, .. } = &*map.convolution.as_ref()?.weights;
        let (size, multiply_adds, bytes) = (map.computed_size(), map.multiply_adds(), network.bytes_of(map));
        Some(Self { name: name.clone(), size, inputs: *inputs, outputs: *outputs, multiply_adds, bytes })
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct TextureReport {
    pub(super) name: String,
    #[serde(flatten)]
    pub(super) size: Size,
    pub(super) format: Format,
    /// An input has neither a slot nor a writer, and the output has no reader. Steps count from 0.
    pub(super) slot: Option<usize>,
    pub(super) written_by: Option<usize>,
    pub(super) last_read_by: Option<usize>,
}

impl PlanReport {
    /// Plans a chain without touching a device. With no `output`, the plan ends at the last pass's declared format,
    /// or else at what a PNG takes.
    pub fn new(chain: &Chain, input: &PlanFor, output: Option<FileFormat>, options: &Options) -> Result<Self> {
        Ok(Self::of(chain, &input.plan(chain, output, options)?))
    }

    /// Bills a chain as an engine would run it: a draw for each pass as it is written, and no conversions.
    pub fn as_engine(chain: &Chain, input: &PlanFor, options: &Options) -> Result<Self> {
        let graph = chain.graph(&input.wiring(chain, None, options)?, options.read.max_pixels)?;
        Ok(Self { as_engine: true, ..Self::of(chain, &Plan::as_engine(graph)) })
    }

    pub(crate) fn of(chain: &Chain, plan: &Plan) -> Self {
        let ledger = Ledger::of(plan);
        let passes = plan.steps.iter().zip(&ledger.step_bytes).map(|(step, &bytes)| {
            let written = step.writes.map(|texture| &plan.textures[texture]);
            let reduced = || step.measures.map_or(String::new(), |reduction| plan.reductions[reduction].name());
            StepReport {
                name: step.name.clone(),
                effect: step.effect,
                merged: step.merged.clone(),
                reads: step.reads.iter().map(|&read| plan.textures[read].name.clone()).collect(),
                writes: written.map_or_else(reduced, |texture| texture.name.clone()),
                size: step.size,
                format: written.map(|texture| texture.format),
                slot: written.and_then(|texture| texture.slot),
                bytes,
                layers: (step.network().into_iter())
                    .flat_map(|network| network.maps.iter().filter_map(|map| LayerReport::of(network, map)))
                    .collect(),
                time_ms: None,
                effective_gbps: None,
            }
        });
        let textures = plan.textures.iter().enumerate().map(|(index, texture)| TextureReport {
            name: texture.name.clone(),
            size: texture.size(),
            format: texture.format,
            slot: texture.slot,
            written_by: plan.steps.iter().position(|step| step.writes == Some(index)),
            last_read_by: texture.last_reader,
        });
        Self {
            chain: chain.name().into(),
            built_in: chain.is_built_in(),
            as_engine: false,
            size: plan.textures[0].size(),
            pass_names: chain.passes.iter().map(|pass| (pass.name.clone(), pass.effect.name)).collect(),
            passes: passes.collect(),
            textures: textures.collect(),
            physical_textures: plan.slots,
            reuse_count: plan.textures.len() - plan.input_count - plan.slots,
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
                .hint(if self.as_engine {
                    SAVINGS.into()
                } else {
                    format!("--as-engine leaves out postfx's own conversions; to save more, {SAVINGS}")
                }))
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
