//! The U-Net of Open Image Denoise, whose widths come from its weights.

use std::path::Path;
use std::sync::Arc;

use super::tza;
use crate::effects::prelude::*;
use crate::graph::{Convolution, Graph, Tex, Weights};
use crate::pixels::Size;
use crate::{Error, Result};

/// The picture is halved so many times.
const LEVELS: usize = 4;
const RIGHT_FILE: &str =
    "give one of Open Image Denoise's rt_hdr weights, such as rt_hdr_alb_nrm.tza, but no `large` one";

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Plain,
    /// Halves its result.
    Down,
    /// Doubles its input, and joins it to what the way down had at that size.
    Up,
}

const LAYERS: [(&str, Step); 16] = [
    ("enc_conv0", Step::Plain),
    ("enc_conv1", Step::Down),
    ("enc_conv2", Step::Down),
    ("enc_conv3", Step::Down),
    ("enc_conv4", Step::Down),
    ("enc_conv5a", Step::Plain),
    ("enc_conv5b", Step::Plain),
    ("dec_conv4a", Step::Up),
    ("dec_conv4b", Step::Plain),
    ("dec_conv3a", Step::Up),
    ("dec_conv3b", Step::Plain),
    ("dec_conv2a", Step::Up),
    ("dec_conv2b", Step::Plain),
    ("dec_conv1a", Step::Up),
    ("dec_conv1b", Step::Plain),
    ("dec_conv0", Step::Plain),
];

pub struct Unet {
    layers: Vec<Arc<Weights>>,
    pub digest: u128,
}

/// Goes through the layers from `input`. `layer` is given a layer's place, its step, what it reads, and what it joins.
fn walk<T: Clone>(input: T, mut layer: impl FnMut(usize, Step, T, Option<T>) -> Result<T>) -> Result<T> {
    let mut skipped = vec![input.clone()];
    LAYERS.into_iter().enumerate().try_fold(input, |features, (place, (_, step))| {
        let result = layer(place, step, features, if step == Step::Up { skipped.pop() } else { None })?;
        skipped.extend((step == Step::Down && skipped.len() < LEVELS).then(|| result.clone()));
        Ok(result)
    })
}

impl Unet {
    pub fn read(path: &Path) -> Result<Self> {
        // Intel's other weights have the same tensors, so only their names tell that they expect another signal.
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if ["rt_ldr", "rt_alb", "rt_nrm", "rtlightmap"].iter().any(|other| name.starts_with(other)) {
            return Err(Error::new("these weights were not trained on HDR renders").hint(RIGHT_FILE));
        }
        let archive = tza::Archive::read(path)?;
        let layers =
            LAYERS.iter().map(|(name, _)| archive.layer(name).map(Arc::new).map_err(|error| error.hint(RIGHT_FILE)));
        let layers: Vec<_> = layers.collect::<Result<_>>()?;
        let misfit = |name: &str| Error::new(format!("the layer `{name}` does not fit the network")).hint(RIGHT_FILE);
        let outputs = walk(layers[0].inputs, |place, _, channels, joined| {
            let Weights { name, inputs, outputs, .. } = &*layers[place];
            let fits = *inputs == channels + joined.unwrap_or(0) && [3, 6, 9].contains(&layers[0].inputs);
            if fits { Ok(*outputs) } else { Err(misfit(name)) }
        })?;
        if outputs == 3 { Ok(Self { layers, digest: archive.digest }) } else { Err(misfit("dec_conv0")) }
    }

    /// How many it needs of albedo and normal, in that order.
    pub fn guides(&self) -> usize {
        self.layers[0].inputs / 3 - 1
    }

    pub fn expand(&self, graph: &mut Graph, noisy: Tex, guides: [Option<Tex>; 2], level: Tex) -> Result<Tex> {
        let signal = Kernel::new(wgsl!("effects/denoise_signal")).include(wgsl!("effects/denoise_exposure"));
        let encoded = graph.per_pixel(signal.clone().entry("encode"), noisy).value("level", level).stage("signal");
        let mut textures = vec![encoded.bounded().traits(|traits| traits.opaque = true).add()];
        for (guide, key) in guides.into_iter().zip(["albedo", "normal"]).take(self.guides()) {
            let guide = guide.ok_or_else(|| {
                Error::new(format!("its weights need the {key}, and no layer is known to hold that"))
                    .hint(format!("name the layer with `{key}`, or use rt_hdr.tza, which needs no guides"))
            })?;
            let kernel = Kernel::new(wgsl!("effects/denoise_guide")).with("is_signed", key == "normal");
            textures
                .push(graph.per_pixel(kernel, guide).stage(key).bounded().traits(|traits| traits.opaque = true).add());
        }
        let picture = graph[noisy];
        let padded = Size::from(picture.size.sides().map(|side| side.next_multiple_of(1 << LEVELS)));
        let (result, _) = walk((textures, padded), |place, step, (mut reads, size), joined| {
            let size = joined.as_ref().map_or(if place + 1 == LAYERS.len() { picture.size } else { size }, |own| own.1);
            reads.extend(joined.into_iter().flat_map(|(joined, _)| joined));
            let weights = self.layers[place].clone();
            let convolution = Convolution { weights, doubles: step == Step::Up, pools: step == Step::Down };
            let features = graph.convolve(convolution, &reads, size).add();
            Ok((vec![features], graph[features].size))
        })?;
        let decoded = graph.per_pixel(signal.entry("decode"), result[0]).value("level", level).stage("light");
        Ok(decoded.traits(|traits| traits.needs_float_range = picture.needs_float_range).add())
    }
}
