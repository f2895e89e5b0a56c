//! Keeps lossy codecs away from data.

use exr::compression::Compression as Codec;
use exr::meta::attribute::{ChannelDescription, SampleType};

use super::scan_lines::{Channels, Values};
use crate::formats::exr::attributes::decode;
use crate::image::{Compression, Content};

/// The compression for a part: that which was `asked` for, or ZIP if that would damage data. `is_data` tells of the
/// channels that are kept from the old part.
pub fn sparing_data(asked: Compression, channels: &Channels, is_data: impl Fn(usize) -> bool) -> Compression {
    let is_at_risk = |(channel, values): &&(ChannelDescription, Values)| {
        let is_data = match *values {
            Values::Result(image, _) => image.header.content != Content::Color,
            Values::Kept(index) => is_data(index),
        };
        is_data && is_lossy(asked.exr_codec(), channel)
    };
    let Some((channel, _)) = channels.iter().find(is_at_risk) else { return asked };
    log::info!(
        "a part is written with ZIP, because {} would damage its data channel `{}`",
        asked.exr_codec(),
        decode(&channel.name)
    );
    Compression::Codec(Codec::ZIP16)
}

/// From OpenEXR's Technical Introduction, and the default channel rules of its DWA codec.
fn is_lossy(codec: Codec, channel: &ChannelDescription) -> bool {
    let name = decode(&channel.name);
    let suffix = name.rsplit('.').next().unwrap_or_default();
    match (codec, channel.sample_type) {
        (_, SampleType::U32) => false,
        (Codec::B44 | Codec::B44A, SampleType::F16) | (Codec::PXR24, SampleType::F32) => true,
        (Codec::DWAA(_) | Codec::DWAB(_), _) => {
            ["r", "g", "b", "y", "ry", "by", "red", "green", "blue", "grn", "blu"].contains(&&*suffix.to_lowercase())
        }
        _ => false,
    }
}
