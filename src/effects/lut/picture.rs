//! A 3D table stored as a picture. Nothing in the file says how its entries are laid out, but its size allows few ways,
//! and only the right one gives a smooth table.

use std::path::Path;

use super::cube::{Cube, Entries, MAX_SIDE};
use crate::formats::{ImageFile, ReadOptions};
use crate::image::{InputAlpha, InputSpace};
use crate::pixels::Size;
use crate::{Error, Result};

#[derive(Clone, Copy)]
enum Arrangement {
    /// Entry after entry, with red changing fastest, as in a Hald picture.
    Sequence,
    /// A square of red across and green down for each blue, in a row, a column or a grid.
    Squares,
}

pub fn read(path: &Path) -> Result<Cube> {
    // Calling it data keeps a profile from changing the numbers.
    let (space, alpha) = (Some(InputSpace::Data), Some(InputAlpha::Ignore));
    let options = ReadOptions { layer: None, space, alpha, max_pixels: MAX_SIDE.pow(3) as u64 };
    let image = ImageFile::open(path)?.read(&options)?;
    let (Size { width, height }, pixels) = (image.size(), image.to_rgba());
    let side = (2..=MAX_SIDE).find(|side| side.pow(3) == width * height).ok_or_else(|| {
        Error::new(format!("{} is not the size of a table", image.size()))
            .hint("give a strip such as 256x16 or 1024x32, or a Hald picture such as 512x512")
            .in_file(path)
    })?;
    let lattice = |arrangement: Arrangement| -> Vec<[f32; 3]> {
        let entry = |index: usize| {
            let [red, green, blue] = [index % side, index / side % side, index / side / side];
            let place = match arrangement {
                Arrangement::Sequence => index,
                Arrangement::Squares => {
                    (blue / (width / side) * side + green) * width + blue % (width / side) * side + red
                }
            };
            [0, 1, 2].map(|channel| pixels[place][channel])
        };
        (0..pixels.len()).map(entry).collect()
    };
    let squares = (width % side == 0 && height % side == 0).then(|| lattice(Arrangement::Squares));
    let sequence = (width == height || squares.is_none()).then(|| lattice(Arrangement::Sequence));
    let candidates = squares.into_iter().chain(sequence).map(|entries| (roughness(&entries, side), entries));
    let (_, mut entries) = candidates.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always one");
    // Unity's strips have green rising upwards, which shows as green going against red and blue.
    if slope(&entries, side, side) * (slope(&entries, side, 1) + slope(&entries, side, side * side)) < 0.0 {
        for square in entries.chunks_exact_mut(side * side) {
            square.reverse();
            square.chunks_exact_mut(side).for_each(<[_]>::reverse);
        }
    }
    let lattice = Entries { side, domain: [[0.0; 3], [1.0; 3]], values: entries.into_flattened() };
    Ok(Cube { curves: None, lattice: Some(lattice) })
}

/// The change in each channel from each entry to its neighbour along the axis whose entries lie `stride` apart.
fn steps(entries: &[[f32; 3]], side: usize, stride: usize) -> impl Iterator<Item = f64> {
    let inner = (0..entries.len()).filter(move |index| index / stride % side + 1 < side);
    inner.flat_map(move |index| {
        [0, 1, 2].map(|channel| f64::from(entries[index + stride][channel] - entries[index][channel]))
    })
}

fn slope(entries: &[[f32; 3]], side: usize, stride: usize) -> f64 {
    steps(entries, side, stride).sum()
}

fn roughness(entries: &[[f32; 3]], side: usize) -> f64 {
    [1, side, side * side].into_iter().flat_map(|stride| steps(entries, side, stride)).map(|step| step * step).sum()
}
