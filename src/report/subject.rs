//! What a chain is planned for, when it is not run.

use std::path::PathBuf;

use crate::Result;
use crate::chain::{Binding, Chain, Sink, View, Wiring};
use crate::graph::{Format, InputSpec};
use crate::image::FileFormat;
use crate::pixels::{Pool, Size};
use crate::plan::Plan;
use crate::processor::Options;
use crate::source::{Frame, Sources};

/// What to plan a chain for.
#[derive(Clone, Debug)]
pub enum PlanFor {
    /// An opaque source of a size and format.
    Size(Size, Format),
    /// This image.
    File(PathBuf),
}

impl PlanFor {
    pub(super) fn plan(&self, chain: &Chain, output: Option<FileFormat>, options: &Options) -> Result<Plan> {
        chain.plan(&self.wiring(chain, output, options)?, !options.no_merge, options.read.max_pixels)
    }

    pub(super) fn wiring(&self, chain: &Chain, output: Option<FileFormat>, options: &Options) -> Result<Wiring> {
        let (sinks, max_pixels) = ([chain.sink(None, output)?], options.read.max_pixels);
        Ok(match self {
            Self::Size(size, format) => assumed_wiring(chain, size.within(max_pixels)?, *format, &sinks[0]),
            Self::File(path) => {
                let pool = Pool::default();
                let frame = Frame::open(chain, path, None, &options.read, &pool)?.decoded(&pool)?;
                Sources::new(&frame, chain, &sinks, &[], max_pixels, &pool)?.wiring()
            }
        })
    }
}

/// Inputs that are all opaque renders of one size and format, but for those that the chain names as depth.
fn assumed_wiring(chain: &Chain, size: Size, format: Format, sink: &Sink) -> Wiring {
    let (mut inputs, mut named) = (vec![(chain.source.clone(), InputSpec::assumed(size, format))], Vec::new());
    for input in chain.inputs.iter().filter(|input| chain.needs(sink).contains(&*input.name)) {
        let last_part = input.layer.as_ref().unwrap_or(&input.name).rsplit('.').next().unwrap_or_default();
        let is_depth = ["z", "depth"].contains(&&*last_part.to_lowercase());
        named.push((input.name.clone(), inputs.len()));
        inputs.push((
            input.name.clone(),
            if is_depth || input.matte.is_some() {
                InputSpec::assumed_depth(size)
            } else {
                InputSpec::assumed(size, format)
            },
        ));
    }
    let bindings = vec![Binding { layer: None, views: vec![View { source: 0, named }] }];
    Wiring { inputs, bindings, sinks: vec![sink.clone()] }
}
