//! What a run did, file by file.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;

use super::PlanReport;
use crate::memory::MemoryBudget;
use crate::processor::DeviceReport;
use crate::text::printable;

/// What became of one input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Its output was written.
    Written,
    /// Its output was already there and up to date.
    Skipped,
    /// It has no new output.
    #[default]
    Failed,
}

/// One output, and the input that it is made from.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FileReport {
    /// The input's path.
    pub input: String,
    /// The output's path.
    pub output: String,
    /// Its frame number, if it has one.
    pub frame: Option<i64>,
    /// What became of it.
    pub status: Status,
    /// Why it failed, and what to do.
    pub error: Option<String>,
    /// Whether it failed and an older output is still there.
    pub stale: bool,
    /// What went less than well.
    pub warnings: Vec<String>,
    /// The EXR layer that was read.
    pub layer: Option<String>,
    /// The colour space that it was read in.
    pub input_space: Option<String>,
    /// Where that was learnt.
    pub input_space_from: Option<&'static str>,
    /// The colour space that the output is tagged with, or `untagged`.
    pub output_tag: Option<String>,
    /// Why it is tagged so.
    pub output_tag_from: Option<&'static str>,
    /// How many pixels held NaN or infinity.
    pub repaired_pixels: u64,
    /// Where the first few of them are.
    pub repaired_at: Vec<[i64; 2]>,
    /// The exposure that the first `auto_exposure` pass used, in stops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ev: Option<f64>,
    /// That of each such pass by its name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub evs: BTreeMap<String, f64>,
    /// `gpu` or `cpu`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<&'static str>,
}

impl FileReport {
    /// Notes the exposure of each metering pass, in their order.
    pub(crate) fn set_evs(&mut self, evs: Vec<(String, f64)>) {
        (self.ev, self.evs) = (evs.first().map(|(_, ev)| *ev), evs.into_iter().collect());
    }
}

/// The plan of the first frame that ran, the device, and every file.
#[derive(Clone, Debug, Serialize)]
pub struct RunReport {
    #[serde(flatten)]
    pub(crate) plan: Option<PlanReport>,
    pub(crate) device: DeviceReport,
    /// With profiling, the median time from handing a frame to the device until it was back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) device_ms: Option<f64>,
    /// The metered exposure, if all frames had the same.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) ev: Option<f64>,
    pub(crate) memory: &'static MemoryBudget,
    /// In the order of the inputs, and for each in the order of its outputs.
    pub files: Vec<FileReport>,
}

impl RunReport {
    /// How many files have a status.
    pub fn count(&self, status: Status) -> usize {
        self.files.iter().filter(|file| file.status == status).count()
    }
}

/// The short form that follows a run. It is empty if no frame ran. With `{:#}`, or after profiling, it has every step.
impl fmt::Display for RunReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Some(plan) = &self.plan else { return Ok(()) };
        let DeviceReport { kind, name, reason } = &self.device;
        writeln!(f, "{} on {kind}: {} ({})", plan.title(), printable(name), printable(reason))?;
        let is_detailed = f.alternate() || self.device_ms.is_some();
        if !plan.passes.is_empty() {
            writeln!(f, "{}{}", if is_detailed { plan.steps(false) } else { plan.by_pass() }, plan.totals())?;
        }
        self.device_ms
            .iter()
            .try_for_each(|time| writeln!(f, "{time:.3} ms a frame on the device, with any compiling and transfers"))?;
        let is_shared = |(pass, ev): &(&String, &f64)| {
            self.files.iter().all(|file| file.evs.get(*pass).is_none_or(|own| own == *ev))
        };
        let metered = self.files.iter().find(|file| !file.evs.is_empty());
        for (pass, ev) in metered.iter().flat_map(|file| &file.evs).filter(is_shared) {
            writeln!(f, "auto exposure: {ev:+} EV; pin it with --set {}.ev={ev}", printable(pass))?;
        }
        let is_one_frame = self.files.iter().all(|file| file.input == self.files[0].input);
        for file @ FileReport { input, output, layer, .. } in
            self.files.iter().filter(|file| is_one_frame && file.status == Status::Written)
        {
            let layer = layer.as_ref().map_or(String::new(), |layer| format!("layer {layer}, "));
            let sourced = |what: &Option<String>, from: Option<&str>| {
                format!("{}: {}", what.as_deref().unwrap_or_default(), from.unwrap_or_default())
            };
            let (read, written) =
                (sourced(&file.input_space, file.input_space_from), sourced(&file.output_tag, file.output_tag_from));
            writeln!(f, "{}", printable(&format!("{input} ({layer}{read}) -> {output} ({written})")))?;
        }
        Ok(())
    }
}
