//! What the image's channels are called in the file.

use crate::formats::exr::attributes::decode;
use crate::formats::exr::origin::Origin;
use crate::image::Image;

/// The name and part under which a channel of the image is written.
#[derive(Clone)]
pub struct Named {
    pub role: usize,
    pub part: usize,
    pub name: String,
}

pub fn plain_names(image: &Image, prefix: &str, had_alpha: bool) -> Vec<Named> {
    let had_alpha = had_alpha || image.header.provenance.is_none() && image.pixels.layout().channels == 4;
    let names = ["R", "G", "B", "A"].iter().take(if had_alpha || !image.opaque { 4 } else { 3 });
    names.enumerate().map(|(role, name)| Named { role, part: 0, name: format!("{prefix}{name}") }).collect()
}

/// The layer's own channels, with more beside them if the result has gained colour or alpha.
pub fn placed_names(image: &Image, origin: &Origin) -> Vec<Named> {
    let mut names: Vec<Named> = origin
        .roles
        .channels()
        .map(|(role, channel)| Named {
            role,
            part: channel.part,
            name: decode(&origin.container.parts[channel.part].channels()[channel.index].name),
        })
        .collect();
    let Named { part, name, .. } = names[0].clone();
    let first = origin.first_channel();
    let prefix = name.strip_suffix(&first.name).unwrap_or_default();
    let line = |y, role| image.pixels.layout().channel_for(role).map(|channel| image.pixels.line(y, channel));
    let is_grey = |y| (1..3).all(|role| line(y, role) == line(y, 0));
    let still_grey = origin.roles.is_grey() && (0..image.size().height).all(is_grey);
    if still_grey {
        names.retain(|named| named.role == 0 || named.role == 3);
    } else if origin.roles.is_grey() || origin.chroma {
        names.retain(|named| named.role == 3);
    }
    let is_black =
        |role| (0..image.size().height).all(|y| line(y, role).unwrap_or_default().iter().all(|&byte| byte == 0));
    for plain in plain_names(image, prefix, false) {
        let unneeded =
            plain.role < 3 && (still_grey || origin.roles.colour[plain.role].is_none() && is_black(plain.role));
        if !unneeded && names.iter().all(|named| named.role != plain.role && named.name != plain.name) {
            names.push(Named { part, ..plain });
        }
    }
    names
}
