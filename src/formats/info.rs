//! What `postfx info` tells of a file.

use std::fmt;

use rayon::prelude::*;
use serde::Serialize;

use super::{ImageFile, ReadOptions, exr};
use crate::Result;
use crate::color::Foreign;
use crate::image::{Coverage, Image, Metadata};
use crate::pixels::Rect;
use crate::text::printable;

/// How many names of a Cryptomatte are shown to people.
const SHOWN_NAMES: usize = 200;

/// A description of an image file and statistics of one layer.
#[derive(Clone, Debug, Serialize)]
pub struct ImageInfo {
    file: String,
    format: &'static str,
    width: usize,
    height: usize,
    layers: Vec<exr::LayerInfo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    cryptomattes: Vec<exr::CryptomatteInfo>,
    /// Why no layer was chosen, in which case there is nothing to say of its pixels.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(flatten)]
    chosen: Option<Chosen>,
}

#[derive(Clone, Debug, Serialize)]
struct Chosen {
    layer: Option<String>,
    data_window: Rect,
    display_window: Rect,
    pixel_aspect: f32,
    sample_type: &'static str,
    alpha: &'static str,
    /// The least and the greatest alpha, if there is any.
    alpha_range: Option<[f32; 2]>,
    color_space: String,
    color_space_from: &'static str,
    #[serde(flatten)]
    details: serde_json::Map<String, serde_json::Value>,
    #[serde(flatten)]
    statistics: Statistics,
    warnings: Vec<String>,
    /// In all layers.
    bad_pixels: u64,
    /// The first few in the layer that was read.
    bad_pixels_at: Vec<[i64; 2]>,
}

/// Of the values as stored, for red, green and blue.
#[derive(Clone, Debug, Serialize)]
struct Statistics {
    min: [f32; 3],
    mean: [f32; 3],
    max: [f32; 3],
    /// From the darkest luminance above zero to the brightest.
    dynamic_range_stops: f32,
}

impl ImageInfo {
    /// Reads the file and measures the layer that `options` chooses.
    pub fn new(file: &ImageFile, options: &ReadOptions) -> Result<Self> {
        let in_file = |error: crate::Error| error.in_file(file.path());
        let image = file.read(options);
        let read = image.as_ref().ok().map(|image| &image.header);
        let contents = file.layers()?.map(|_| exr::contents(&file.source, read, options.max_pixels));
        let contents = contents.transpose().map_err(in_file)?;
        let mut info = Self {
            file: file.path().display().to_string(),
            format: file.reader.name(),
            width: 0,
            height: 0,
            layers: Vec::new(),
            cryptomattes: Vec::new(),
            note: None,
            chosen: None,
        };
        if let Some(contents) = contents {
            [info.width, info.height] = contents.size.sides();
            info.layers = contents.layers;
            info.cryptomattes = exr::cryptomatte_info(&file.source, file.path()).map_err(in_file)?;
            info.note = contents.no_default.filter(|_| options.layer.is_none()).map(|error| error.to_string());
        }
        if info.note.is_none() {
            let image = image?;
            [info.width, info.height] = image.header.display_window.size.sides();
            let mut chosen = Chosen::new(image);
            // A lone channel is also counted in the layer that it was taken from.
            let is_whole_layer = info.layers.iter().any(|layer| Some(&layer.name) == chosen.layer.as_ref());
            let others =
                info.layers.iter().filter(|layer| is_whole_layer && Some(&layer.name) != chosen.layer.as_ref());
            chosen.bad_pixels += others.filter_map(|layer| layer.bad_pixels).sum::<u64>();
            info.chosen = Some(chosen);
        }
        Ok(info)
    }
}

impl Chosen {
    fn new(image: Image) -> Self {
        let statistics = Statistics::new(&image);
        let range = image.header.survey.alpha.alpha;
        let has_alpha = image.has_alpha() || range != [1.0; 2];
        let Image { pixels, mut header, opaque } = image;
        let Metadata { dpi, artist, copyright, .. } = header.metadata.clone();
        let credits = [("artist", artist), ("copyright", copyright)];
        let credits = credits.into_iter().filter_map(|(name, text)| Some((name.into(), text?.into())));
        header.details.extend(dpi.map(|dpi| ("dpi", format!("{dpi:.2}"))));
        if let Some(Foreign::Unknown(name)) = &header.foreign {
            header.warnings.push(format!("no config knows `{name}`; say what it is with --input-space"));
        }
        Self {
            color_space: header.space_name(),
            layer: header.layer,
            data_window: header.data_window,
            display_window: header.display_window,
            pixel_aspect: header.pixel_aspect,
            sample_type: pixels.layout().sample.name(),
            alpha: match (has_alpha, opaque, header.color.straight) {
                (false, ..) => "none",
                _ if header.coverage == Coverage::Unused => "unused",
                (_, true, _) if range != [1.0; 2] => "ignored",
                (_, true, _) => "opaque",
                (.., true) => "straight",
                (.., false) => "premultiplied",
            },
            alpha_range: has_alpha.then_some(range),
            color_space_from: header.color_origin.name(),
            warnings: header.warnings,
            details: header
                .details
                .into_iter()
                .map(|(name, value)| (name.into(), value.parse::<f64>().map_or(value.into(), Into::into)))
                .chain(credits)
                .collect(),
            statistics,
            bad_pixels: header.survey.repaired,
            bad_pixels_at: header.survey.repaired_at,
        }
    }
}

/// The least, the sum and the greatest of some values.
#[derive(Clone, Copy)]
struct Extent(f32, f64, f32);

impl Extent {
    const EMPTY: Self = Self(f32::INFINITY, 0.0, f32::NEG_INFINITY);

    /// Keeps several tallies side by side, which the compiler turns into SIMD.
    fn of(values: &[f32]) -> Self {
        const LANES: usize = 16;
        let (mut least, mut sum, mut greatest) = ([Self::EMPTY.0; LANES], [0.0; LANES], [Self::EMPTY.2; LANES]);
        let (runs, rest) = values.as_chunks::<LANES>();
        for run in runs {
            for (lane, &value) in run.iter().enumerate() {
                least[lane] = if value < least[lane] { value } else { least[lane] };
                greatest[lane] = if value > greatest[lane] { value } else { greatest[lane] };
                sum[lane] += f64::from(value);
            }
        }
        let lanes = (0..LANES).map(|lane| Self(least[lane], sum[lane], greatest[lane]));
        lanes.chain(rest.iter().map(|&value| Self(value, value.into(), value))).fold(Self::EMPTY, Self::merge)
    }

    fn merge(self, other: Self) -> Self {
        Self(self.0.min(other.0), self.1 + other.1, self.2.max(other.2))
    }
}

impl Statistics {
    fn new(image: &Image) -> Self {
        let weights = image.header.color.primaries().luminance().map(|weight| weight as f32);
        let measure_row = |y| {
            let [red, green, blue, _] = image.pixels.rgba_lines(y);
            let luminance = |((r, g), b): ((&f32, &f32), &f32)| weights[0] * r + weights[1] * g + weights[2] * b;
            // NaN compares false with everything, so black takes no part in the extremes.
            let lit: Vec<f32> =
                red.iter().zip(&green).zip(&blue).map(luminance).map(|y| if y > 0.0 { y } else { f32::NAN }).collect();
            [&red, &green, &blue, &lit].map(|values| Extent::of(values))
        };
        let rows: Vec<_> = (0..image.size().height).into_par_iter().map(measure_row).collect();
        let [red, green, blue, lit] =
            std::array::from_fn(|index| rows.iter().map(|row| row[index]).fold(Extent::EMPTY, Extent::merge));
        Self {
            min: [red, green, blue].map(|extent| extent.0),
            mean: [red, green, blue].map(|extent| (extent.1 / image.size().area() as f64) as f32),
            max: [red, green, blue].map(|extent| extent.2),
            dynamic_range_stops: (lit.2.log2() - lit.0.log2()).max(0.0),
        }
    }
}

impl fmt::Display for ImageInfo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}: {}, {}x{}", printable(&self.file), self.format, self.width, self.height)?;
        let mut row = |name: &str, value: String| writeln!(f, "  {name:<15} {}", printable(&value));
        for (index, layer) in self.layers.iter().enumerate() {
            row(if index == 0 { "layers" } else { "" }, format!("{} ({})", layer.name, layer.channels.join(", ")))?;
        }
        for exr::CryptomatteInfo { layer, names, note } in &self.cryptomattes {
            let more = (names.len() > SHOWN_NAMES)
                .then(|| format!("and {} more, which --json lists", names.len() - SHOWN_NAMES));
            let shown: Vec<&str> =
                names.iter().take(SHOWN_NAMES).chain(&more).chain(note).map(String::as_str).collect();
            row("cryptomatte", format!("{layer}: {}", shown.join(", ")))?;
        }
        self.note.iter().try_for_each(|note| row("note", note.clone()))?;
        let mut bad_layers = self.layers.iter().filter_map(|layer| {
            let [x, y] = layer.first_bad_pixel?;
            Some(format!("{} in {}, the first at ({x}, {y})", layer.bad_pixels?, layer.name))
        });
        let Some(chosen) = &self.chosen else { return bad_layers.try_for_each(|bad| row("bad pixels", bad)) };
        chosen.layer.iter().try_for_each(|layer| row("layer read", layer.clone()))?;
        row("data window", chosen.data_window.to_string())?;
        row("display window", chosen.display_window.to_string())?;
        row("pixel aspect", chosen.pixel_aspect.to_string())?;
        row("samples", chosen.sample_type.into())?;
        let range = chosen.alpha_range.map(|[least, greatest]| format!(", from {least} to {greatest}"));
        row("alpha", format!("{}{}", chosen.alpha, range.unwrap_or_default()))?;
        row("colour space", format!("{} ({})", chosen.color_space, chosen.color_space_from))?;
        for (name, value) in &chosen.details {
            row(name, value.as_str().map_or_else(|| value.to_string(), Into::into))?;
        }
        let Statistics { min, mean, max, dynamic_range_stops } = chosen.statistics;
        let number = |value: f32| if value.abs() < 1e6 { format!("{value:<11.5}") } else { format!("{value:<11.3e}") };
        for (name, values) in [("minimum", min), ("mean", mean), ("maximum", max)] {
            row(name, values.map(number).join(" ").trim_end().into())?;
        }
        row("dynamic range", format!("{dynamic_range_stops:.1} stops"))?;
        let mut bad: Vec<String> = bad_layers.collect();
        if bad.is_empty() {
            let first = chosen.bad_pixels_at.first().map(|[x, y]| format!(", the first at ({x}, {y})"));
            bad.push(format!("{}{}", chosen.bad_pixels, first.unwrap_or_default()));
        }
        bad.into_iter().try_for_each(|bad| row("bad pixels", bad))?;
        chosen.warnings.iter().try_for_each(|warning| row("warning", warning.clone()))
    }
}
