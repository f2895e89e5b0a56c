//! Luminance/chroma images, whose subsampled channels the exr crate cannot decode.

use oxideav_openexr::{ChromaPlane, luma_chroma_to_rgb, parse_exr};

use super::container::Container;
use super::layers::{Channel, Roles};
use crate::color::Primaries;
use crate::pixels::{Layout, Pixels, check_room};
use crate::{Error, Result};

/// The library holds each channel as stored and as floats, and the three that it makes of them.
pub fn decoding_bytes(container: &Container) -> u64 {
    let part = &container.parts[0];
    let per_pixel = 4 * (part.channels().len() + 3) + part.header.channels.bytes_per_pixel;
    part.data_window().size.area().saturating_mul(per_pixel as u64)
}

/// Reads `Y`, `RY` and `BY` of a file of one part as RGB.
pub fn read(container: &Container, roles: &Roles, primaries: Primaries, layout: Layout) -> Result<Pixels> {
    let part = &container.parts[0];
    part.check_codec()?;
    container.offsets(part)?;
    check_room(decoding_bytes(container) as usize)?;
    let decoded = parse_exr(&container.source.read(0, container.source.len())?).map_err(Error::new)?;
    let plane = |channel: &Channel| {
        let sampling = part.channels()[channel.index].sampling;
        ChromaPlane {
            samples: &decoded.planes[channel.index].samples,
            x_sampling: sampling.x() as u32,
            y_sampling: sampling.y() as u32,
        }
    };
    let [y, ry, by] =
        roles.colour.each_ref().map(|channel| plane(channel.as_ref().expect("a chroma layer has all three")));
    let [width, height] = layout.size.sides();
    let weights = primaries.luminance().map(|weight| weight as f32);
    let rgb = luma_chroma_to_rgb(width as u32, height as u32, y.samples, ry, by, weights).map_err(Error::new)?;
    let planes: Vec<&[f32]> =
        [&rgb.r[..], &rgb.g, &rgb.b].into_iter().chain(roles.alpha.iter().map(|alpha| plane(alpha).samples)).collect();
    Pixels::from_rows(&container.source.pool, layout, |y, row| {
        for (line, plane) in row.chunks_exact_mut(layout.line_bytes()).zip(&planes) {
            layout.sample.store(&plane[y * width..][..width], line);
        }
    })
}
