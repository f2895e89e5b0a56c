//! The host's side of a run: what becomes of each reduction.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::chain::Chain;
use crate::effects::Meter;
use crate::graph::{Bin, Headroom, MeterId, Purpose, Subject};
use crate::plan::{FrameValues, Host, Plan};
use crate::source::Frame;

/// What one metering pass found in a frame: for each subject, its average level in stops, or `None` if it is black.
pub type Levels = Vec<(Subject, Option<f64>)>;

/// The frames that decide one pass's exposure, in order and with their weights. `None` is the frame at hand, which is
/// yet to be measured.
pub type ShotSample = Vec<(Option<Arc<Levels>>, f64)>;

/// The samples of the passes that are metered over a shot, by name. Any other pass meters the frame alone.
#[derive(Clone, Debug, Default)]
pub struct Metering(pub Vec<(String, ShotSample)>);

impl Metering {
    /// A meter's exposure in stops. `own` is the level of the frame at hand, and `None` while that is unmeasured.
    pub fn ev(&self, chain: &Chain, id: &MeterId, own: Option<Option<f64>>) -> Option<f64> {
        let sample = self.0.iter().find(|(pass, _)| *pass == id.pass).map_or(&[(None, 1.0)][..], |(_, sample)| sample);
        let level = |levels: &Option<Arc<Levels>>| match levels {
            Some(levels) => {
                Some(levels.iter().find(|(subject, _)| *subject == id.subject).and_then(|(_, level)| *level))
            }
            None => own,
        };
        let levels: Vec<_> =
            sample.iter().map(|(levels, weight)| Some((level(levels)?, *weight))).collect::<Option<_>>()?;
        Some(meter(chain, id).ev(levels.into_iter().filter_map(|(level, weight)| Some((level?, weight)))))
    }
}

fn meter(chain: &Chain, id: &MeterId) -> Meter {
    chain.meters().find(|(pass, _)| *pass == id.pass).expect("the plan is the chain's").1
}

/// The bins of each of a plan's figures, by its name.
pub type Figures = BTreeMap<String, Vec<Bin>>;

/// What the reductions of one run have come to.
pub struct Findings<'a> {
    chain: &'a Chain,
    plan: &'a Plan,
    metering: &'a Metering,
    values: FrameValues,
    /// For each reduction that is a meter, its exposure in stops once that is known.
    pub evs: Vec<Option<f64>>,
    /// The level that each meter which ran found in this frame.
    levels: Vec<(MeterId, Option<f64>)>,
    /// For each reduction, what it counted.
    pub bins: Vec<Vec<Bin>>,
}

impl<'a> Findings<'a> {
    pub fn new(chain: &'a Chain, plan: &'a Plan, frame: &Frame, metering: &'a Metering) -> Self {
        let (values, count) = (FrameValues::new(plan, frame.number, frame.fps), plan.reductions.len());
        let mut findings = Self {
            chain,
            plan,
            metering,
            values,
            evs: vec![None; count],
            levels: Vec::new(),
            bins: plan.reductions.iter().map(|reduction| vec![Bin::EMPTY; reduction.bins]).collect(),
        };
        plan.meters()
            .for_each(|(reduction, id)| findings.expose(reduction, frame.ev.or_else(|| metering.ev(chain, id, None))));
        findings
    }

    fn expose(&mut self, reduction: usize, ev: Option<f64>) {
        self.evs[reduction] = ev;
        self.values.set(reduction, [ev.unwrap_or(0.0).exp2() as f32; 4]);
    }

    pub fn levels_of(&self, pass: &str) -> Levels {
        self.levels.iter().filter(|(id, _)| id.pass == pass).map(|(id, level)| (id.subject.clone(), *level)).collect()
    }

    pub fn figures(&self) -> Figures {
        let named = |reduction: usize| (self.plan.reductions[reduction].name(), self.bins[reduction].clone());
        self.plan.figures().into_iter().map(named).collect()
    }

    /// The factor by which a texture's brightest value exceeds the source's.
    pub fn gain(&self, headroom: &Headroom) -> f64 {
        let metered = self.plan.meters().filter(|(_, id)| headroom.meters.contains(id));
        headroom.gain * metered.filter_map(|(reduction, _)| self.evs[reduction]).sum::<f64>().exp2()
    }
}

impl Host for Findings<'_> {
    fn values(&self) -> &FrameValues {
        &self.values
    }

    fn reduced(&mut self, reduction: usize, bins: &[Bin]) {
        self.bins[reduction].copy_from_slice(bins);
        match &self.plan.reductions[reduction].purpose {
            Purpose::Meter(id) => {
                let level = meter(self.chain, id).level(bins);
                self.levels.push((id.clone(), level));
                self.expose(reduction, self.metering.ev(self.chain, id, Some(level)));
            }
            Purpose::Extremes | Purpose::Figure(_) if bins[0].count > 0 => {
                self.values.set(reduction, [bins[0].least, bins[0].greatest, 0.0, 0.0])
            }
            Purpose::Extremes | Purpose::Figure(_) => self.values.set(reduction, [0.0, 1.0, 0.0, 0.0]),
            Purpose::Mean => self.values.set(reduction, [(bins[0].sum as f64 / bins[0].count.max(1) as f64) as f32; 4]),
            Purpose::BadPixels { .. } => {}
        }
    }
}
