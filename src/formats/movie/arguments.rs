//! What ffmpeg must be told for a movie to show the frames as they are.

use crate::color::{ColorSpace, Primaries, Transfer};
use crate::formats::codec::Writing;
use crate::image::{Compression, FileFormat};
use crate::pixels::Sample;
use crate::{Error, Result};

const USUAL_QUALITY: u8 = 90;

pub fn encoder(format: FileFormat) -> &'static str {
    if format == FileFormat::Mp4 { "libx264" } else { "prores_ks" }
}

/// All but the output's name, for raw frames like this one on standard input. None holds a user's text.
pub fn arguments(frame: &Writing) -> Result<Vec<String>> {
    let Writing { image, format, settings, fps, .. } = *frame;
    let (size, has_alpha, is_deep) = (image.size(), frame.channels() == 4, image.pixels.layout().sample == Sample::U16);
    let raw = match (is_deep, has_alpha) {
        (false, _) => "rgb24",
        (true, false) => "rgb48le",
        (true, true) => "rgba64le",
    };
    let (container, stored, codec) = match format {
        FileFormat::Mp4 => {
            // A quality of 90 is a rate factor of 16, at which a render shows no blocks.
            let factor = 12.0 + 0.4 * f64::from(100 - settings.quality.unwrap_or(USUAL_QUALITY));
            let preset = if settings.compression == Compression::Small { "slow" } else { "veryfast" };
            ("mp4", if is_deep { "yuv420p10le" } else { "yuv420p" }, format!("-crf {factor:.1} -preset {preset}"))
        }
        _ if has_alpha => ("mov", "yuva444p10le", "-profile:v 4444 -vendor apl0".into()),
        _ => ("mov", "yuv422p10le", "-profile:v hq -vendor apl0".into()),
    };
    let [primaries, transfer, matrix] = tags(image.header.color.space.unwrap_or(ColorSpace::SRGB))?;
    let mut filters = Vec::new();
    // Subsampled chroma needs even sides. A black line would show, so the last one is repeated.
    let [right, bottom] = size.sides().map(|side| side % 2);
    if right + bottom > 0 && !has_alpha {
        filters.push(format!("pad=iw+{right}:ih+{bottom},fillborders=right={right}:bottom={bottom}:mode=smear"));
    }
    filters.push(format!(
        "scale=out_color_matrix={}:out_range=tv:flags=bicubic+accurate_rnd+full_chroma_inp",
        matrix.trim_end_matches("nc")
    ));
    filters.push(format!("format={stored},setsar=sar={}:max=10000", image.header.pixel_aspect));
    filters.push(format!("setparams=range=tv:color_primaries={primaries}:color_trc={transfer}:colorspace={matrix}"));
    let line = format!(
        "-f rawvideo -pixel_format {raw} -video_size {size} -framerate {} -i pipe:0 -vf {} -c:v {} {codec} -color_range tv \
         -color_primaries {primaries} -color_trc {transfer} -colorspace {matrix} -movflags +faststart+write_colr -f {container}",
        rate(fps),
        filters.join(","),
        encoder(format),
    );
    Ok(line.split(' ').map(Into::into).collect())
}

/// 23.976, 29.97 and their like stand for thousandths less than a whole number.
fn rate(fps: f64) -> String {
    let whole = (fps * 1.001).round();
    let is_ntsc = (fps - whole / 1.001).abs() < 0.005 && (fps - whole).abs() > 0.01;
    if is_ntsc { format!("{}/1001", whole * 1000.0) } else { fps.to_string() }
}

/// ffmpeg's names for the primaries, the curve and the matrix, from ITU-T H.273.
fn tags(space: ColorSpace) -> Result<[&'static str; 3]> {
    let primaries = match space.primaries {
        Primaries::REC709 => Some(["bt709", "bt709"]),
        Primaries::REC2020 => Some(["bt2020", "bt2020nc"]),
        Primaries::P3_D65 => Some(["smpte432", "bt709"]),
        Primaries::P3_DCI => Some(["smpte431", "bt709"]),
        _ => None,
    };
    let transfer = match space.transfer {
        Transfer::Srgb => Some("iec61966-2-1"),
        Transfer::Bt1886 | Transfer::Gamma(2.4) => Some("bt709"),
        Transfer::Gamma(2.2) => Some("bt470m"),
        Transfer::Linear => Some("linear"),
        Transfer::Pq => Some("smpte2084"),
        Transfer::Hlg => Some("arib-std-b67"),
        Transfer::Gamma(_) => None,
    };
    let ([primaries, matrix], transfer) = primaries.zip(transfer).ok_or_else(|| {
        Error::new(format!("a movie has no tag for {space}"))
            .hint("set encode.primaries and encode.transfer to those of a display")
    })?;
    Ok([primaries, transfer, matrix])
}
