//! Open Image Denoise's tensor archives, version 2.
//!
//! All is little-endian. A file starts with two magic bytes, two of version, and the offset of a table that gives each
//! tensor's name, shape, layout, type and offset.

use std::collections::HashMap;
use std::path::Path;

use half::f16;

use crate::graph::Weights;
use crate::pixels::HALF_MAX;
use crate::{Error, Result};

/// Intel's ordinary weights take under 2 MiB, and have at most 160 channels in a layer.
const MAX_BYTES: u64 = 1 << 25;
const MAX_CHANNELS: usize = 512;
const MAGIC: [u8; 2] = [0xd7, 0x41];
const DOWNLOAD_AGAIN: &str = "download it again, and compare its checksum with the manual's";

pub struct Archive {
    bytes: Vec<u8>,
    tensors: HashMap<Vec<u8>, Tensor>,
    pub digest: u128,
}

struct Tensor {
    shape: Vec<usize>,
    /// A letter for each axis.
    layout: Vec<u8>,
    /// `h` for halves, or `f` for floats.
    kind: u8,
    offset: usize,
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

fn offset(rest: &mut &[u8]) -> Option<usize> {
    u64::from_le_bytes(take(rest)?).try_into().ok()
}

/// `None` if it is cut short.
fn table(bytes: &[u8]) -> Option<HashMap<Vec<u8>, Tensor>> {
    let rest = &mut bytes.get(offset(&mut bytes.get(4..)?)?..)?;
    let entry = |rest: &mut &[u8]| {
        let length = u16::from_le_bytes(take(rest)?);
        let (name, [rank]) = (rest.split_off(..usize::from(length))?.to_vec(), take(rest)?);
        let shape = (0..rank).map(|_| Some(u32::from_le_bytes(take(rest)?) as usize)).collect::<Option<_>>()?;
        let (layout, [kind]) = (rest.split_off(..usize::from(rank))?.to_vec(), take(rest)?);
        Some((name, Tensor { shape, layout, kind, offset: offset(rest)? }))
    };
    (0..u32::from_le_bytes(take(rest)?)).map(|_| entry(rest)).collect()
}

fn cut_short() -> Error {
    Error::new("the weights are cut short").hint(DOWNLOAD_AGAIN)
}

impl Archive {
    pub fn read(path: &Path) -> Result<Self> {
        if path.metadata()?.len() > MAX_BYTES {
            let message = format!("the file is over the limit of {} MiB for weights", MAX_BYTES >> 20);
            return Err(Error::new(message).hint("is it the right file?"));
        }
        let bytes = std::fs::read(path)?;
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(
                Error::new("this is a Git LFS pointer, not the weights").hint("run `git lfs pull` where it came from")
            );
        }
        if !bytes.starts_with(&MAGIC) {
            return Err(Error::new("this is not a .tza file of weights").hint(DOWNLOAD_AGAIN));
        }
        if let Some(version) = bytes.get(2).filter(|&&version| version != 2) {
            return Err(Error::new(format!("the .tza file is of version {version}")).hint("give one of version 2"));
        }
        let (tensors, digest) = (table(&bytes).ok_or_else(cut_short)?, xxhash_rust::xxh3::xxh3_128(&bytes));
        Ok(Self { bytes, tensors, digest })
    }

    /// The 3×3 convolution of this name.
    pub fn layer(&self, name: &str) -> Result<Weights> {
        let tensor = |part: &str| {
            let found = self.tensors.get(format!("{name}.{part}").as_bytes());
            found.ok_or_else(|| Error::new(format!("there is no tensor `{name}.{part}`")))
        };
        let (kernels, biases) = (tensor("weight")?, tensor("bias")?);
        match (&kernels.shape[..], &kernels.layout[..], &biases.shape[..]) {
            (&[outputs @ 1..=MAX_CHANNELS, inputs @ 1..=MAX_CHANNELS, 3, 3], b"oihw", &[count]) if count == outputs => {
                let kernels = bytemuck::cast_slice(&self.values(kernels)?).to_vec();
                Ok(Weights { name: name.into(), inputs, outputs, kernels, biases: self.values(biases)? })
            }
            _ => Err(Error::new(format!("`{name}` is not a 3×3 convolution of up to {MAX_CHANNELS} channels"))),
        }
    }

    fn values(&self, Tensor { shape, kind, offset, .. }: &Tensor) -> Result<Vec<f32>> {
        let stored = |bytes_each: usize| {
            let rest = self.bytes.get(*offset..).unwrap_or_default();
            rest.get(..shape.iter().product::<usize>() * bytes_each).ok_or_else(cut_short)
        };
        let values: Vec<f32> = match kind {
            b'h' => stored(2)?.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes).to_f32()).collect(),
            b'f' => stored(4)?.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect(),
            _ => return Err(Error::new("a tensor holds neither halves nor floats")),
        };
        let is_sound = values.iter().all(|value| value.abs() <= HALF_MAX);
        if is_sound { Ok(values) } else { Err(Error::new("a weight is not a finite half float").hint(DOWNLOAD_AGAIN)) }
    }
}
