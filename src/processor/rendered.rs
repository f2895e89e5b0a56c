//! Makes pictures of what a device gave back.

use std::collections::HashSet;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::device::DeviceReport;
use super::executable::Ran;
use super::metering::{Findings, Levels};
use super::warnings;
use crate::Result;
use crate::chain::{Chain, Sink};
use crate::formats::{Stamp, Writing};
use crate::graph::{Delivery, MeterId, OutputTag};
use crate::image::{Coverage, Encode, FileFormat, Header, Image, Metadata, Provenance, Survey};
use crate::pixels::{Pixels, Rect};
use crate::plan::Plan;
use crate::source::Sources;

/// A finished picture, and how it was made.
#[derive(Clone, Debug)]
pub struct Rendered {
    /// In the colour space and sample type of the format that it was made for.
    pub image: Image,
    /// What ran it.
    pub device: DeviceReport,
    /// What went less than well: repaired pixels, clipped highlights, a GPU that failed.
    pub warnings: Vec<String>,
    /// The exposure that the first `auto_exposure` pass used, in stops.
    pub ev: Option<f64>,
    /// From handing the pixels to the device until they were back.
    pub elapsed: Duration,
    /// How long each step took. On a GPU it is empty unless profiling is on.
    pub step_times: Vec<Duration>,
    pub(crate) other_views: Vec<Image>,
    pub(crate) format: FileFormat,
    pub(crate) settings: Encode,
    pub(crate) fps: f64,
    pub(crate) tag: OutputTag,
    /// The header of the input that it was made from.
    pub(crate) source: Header,
    /// The exposure of each metering pass that it went through.
    pub(crate) evs: Vec<(String, f64)>,
    /// How many pixels held NaN or infinity, in its inputs or after a shader, and where the first few are.
    pub(crate) repaired: (u64, Vec<[i64; 2]>),
}

impl Rendered {
    /// Writes the file, whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.writing(Stamp(0)).save(path.as_ref())
    }

    /// The layer that it was made from, if the file has layers.
    pub fn layer(&self) -> Option<&str> {
        self.source.layer.as_deref()
    }

    pub(crate) fn writing(&self, stamp: Stamp) -> Writing<'_> {
        let Self { image, other_views, format, settings, .. } = self;
        Writing { image, other_views, format: *format, settings, forces_alpha: false, fps: self.fps, stamp }
    }
}

/// All that one run made and found.
pub struct Finished {
    /// For each sink.
    pub rendered: Vec<Rendered>,
    pub plan: Arc<Plan>,
    pub inputs: Vec<Header>,
    /// The exposure of each of the plan's meters.
    pub evs: Vec<(MeterId, f64)>,
    /// What each metering pass that looked at the frame found, by its name.
    pub levels: Vec<(String, Levels)>,
}

impl Finished {
    pub fn new(
        chain: &Chain,
        plan: &Arc<Plan>,
        sinks: &[Sink],
        sources: &Sources,
        ran: Ran,
        findings: Findings,
        fps: f64,
    ) -> Result<Self> {
        let inputs: Vec<_> = sources.each().collect();
        let of_sink = |(index, sink): (usize, &Sink)| {
            let own: Vec<_> = plan.deliveries.iter().filter(|(delivery, _)| delivery.sink == index).collect();
            let picture = |(delivery, texture): &&(Delivery, usize)| {
                let (pixels, (_, source, window)) = (ran.executed.textures[*texture].clone(), inputs[delivery.source]);
                let is_untouched = *texture == delivery.source && source.survey.repaired == 0;
                let gain = delivery.headroom.as_ref().map(|headroom| findings.gain(headroom));
                picture(pixels.expect("it was asked for"), delivery, sink.format(), source, window, is_untouched, gain)
            };
            let mut views: Vec<Image> = own.iter().map(picture).collect::<Result<_>>()?;
            let (delivery, source) = (&own[0].0, inputs[own[0].0.source].1);

            let textures: Vec<usize> = own.iter().map(|(_, texture)| *texture).collect();
            let steps =
                || plan.steps.iter().zip(plan.steps_for(&textures, &[], |_| false)).filter(|(_, is_used)| *is_used);
            let reductions: Vec<usize> = steps().flat_map(|(step, _)| step.tallies().iter().copied()).collect();
            let read: HashSet<usize> =
                steps().flat_map(|(step, _)| step.reads.iter().copied()).chain(textures.iter().copied()).collect();
            let read: Vec<_> = (0..inputs.len())
                .filter(|input| read.contains(input))
                .map(|input| (input == delivery.source, inputs[input].0, inputs[input].1))
                .collect();
            let repairs = warnings::repairs(&read, source, plan, &reductions, &findings);
            let fallback = ran.fell_back.then(|| format!("{}, so the CPU engine did the work", ran.device.reason));
            let meters = plan.meters().filter(|(reduction, _)| reductions.contains(reduction));
            let evs: Vec<_> =
                meters.filter_map(|(reduction, id)| Some((id.pass.clone(), findings.evs[reduction]?))).collect();
            Ok(Rendered {
                image: views.remove(0),
                other_views: views,
                device: ran.device.clone(),
                warnings: warnings::of(chain, sink, delivery, source, &read, &repairs, &findings)
                    .into_iter()
                    .chain(fallback)
                    .collect(),
                ev: evs.first().map(|(_, ev)| *ev),
                elapsed: ran.elapsed,
                step_times: ran.executed.times.clone(),
                format: sink.format(),
                settings: sink.encode,
                fps,
                tag: delivery.tag.clone(),
                source: source.clone(),
                repaired: (
                    repairs.iter().map(|repair| repair.count).sum(),
                    repairs.iter().flat_map(|repair| repair.places.clone()).collect(),
                ),
                evs,
            })
        };
        let levels = chain.meters().map(|(pass, _)| (pass.to_string(), findings.levels_of(pass)));
        Ok(Self {
            rendered: sinks.iter().enumerate().map(of_sink).collect::<Result<_>>()?,
            plan: plan.clone(),
            inputs: inputs.iter().map(|(_, header, _)| (*header).clone()).collect(),
            evs: plan.meters().filter_map(|(reduction, id)| Some((id.clone(), findings.evs[reduction]?))).collect(),
            levels: levels.filter(|(_, levels)| !levels.is_empty()).collect(),
        })
    }
}

/// The image of a delivery whose source was read over `window`, and whose light is `gain` times the source's.
fn picture(
    pixels: Arc<Pixels>,
    delivery: &Delivery,
    format: FileFormat,
    source: &Header,
    window: Rect,
    is_untouched: bool,
    gain: Option<f64>,
) -> Result<Image> {
    let Delivery { traits, tag, .. } = delivery;
    let (frame, opaque) = (traits.frame(), traits.opaque || pixels.is_opaque());
    let is_in_place = traits.size == window.size && frame == source.display_window.relative_to(window);
    let header = Header {
        data_window: if is_in_place { window } else { Rect::at_origin(traits.size).relative_to(frame) },
        display_window: if is_in_place { source.display_window } else { Rect::at_origin(frame.size) },
        pixel_aspect: traits.pixel_aspect,
        content: traits.content,
        components: traits.components,
        color: traits.color,
        foreign: delivery.foreign.clone(),
        tag: tag.tag.clone(),
        mastering: tag.mastering,
        metadata: Metadata {
            exposure: source.metadata.exposure.zip(gain).map(|(old, gain)| old * gain),
            ..source.metadata.clone()
        },
        declares_alpha: false,
        coverage: if opaque { Coverage::Opaque } else { Coverage::Matte },
        survey: Survey::default(),
        warnings: Vec::new(),
        provenance: source.provenance.clone().map(|read| Provenance { is_untouched, ..read }),
        ..source.clone()
    };
    let image = Image { pixels, header, opaque };
    match format == FileFormat::Exr && is_in_place {
        // An EXR keeps its data window, and whatever a filter or another image has put past it.
        true if delivery.may_spread => image.rewindowed(image.window_around(source.data_window)),
        true => image.rewindowed(source.data_window),
        false => Ok(image),
    }
}
