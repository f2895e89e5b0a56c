//! ICC profiles, read and written.

use std::array::from_fn;

use moxcms::{ColorProfile, DataColorSpace, LocalizableString, ProfileText, ToneReprCurve, TransformOptions, Xyzd};

use super::{Layout, Pixels, Sample};
use crate::color::{BRADFORD, ColorSpace, ColorState, Matrix, Primaries, Transfer, adapt};
use crate::{Error, Result};

/// The white of the profile connection space (ICC.1:2022, 7.2.16).
const D50: [f64; 3] = [0.9642, 1.0, 0.8249];
/// Half an 8-bit code in the shadows, as linear light. Curves that agree this well are the same curve.
const CURVE_TOLERANCE: f32 = 1.5e-4;

fn unreadable(error: moxcms::CmsError) -> Error {
    Error::new(format!("its ICC profile cannot be used ({error})")).hint("name the colour space with --input-space")
}

/// Says what pixels tagged with `profile` mean, first making them linear if no transfer of ours describes them.
pub fn interpret(profile: &[u8], pixels: Pixels) -> Result<(Pixels, ColorSpace)> {
    let profile = ColorProfile::new_from_slice(profile).map_err(unreadable)?;
    let tagged = profile
        .cicp
        .and_then(|tag| ColorSpace::from_cicp(tag.color_primaries as u8, tag.transfer_characteristics as u8));
    if let Some(space) = tagged.filter(|space| space.transfer.is_hdr()) {
        return Ok((pixels, space));
    }
    let (primaries, curves) =
        match (profile.color_space, &profile.gray_trc, [&profile.red_trc, &profile.green_trc, &profile.blue_trc]) {
            (DataColorSpace::Gray, Some(grey), _) => (Some(Primaries::REC709), [grey; 3]),
            (DataColorSpace::Rgb, _, [Some(red), Some(green), Some(blue)]) => (primaries(&profile), [red, green, blue]),
            (DataColorSpace::Rgb, ..) => return through_tables(&profile, &pixels),
            // The decoder has already turned inks into sRGB.
            _ => return Ok((pixels, ColorSpace::SRGB)),
        };
    let primaries = primaries.ok_or_else(|| unreadable(moxcms::CmsError::InvalidProfile))?;
    let curves =
        curves.iter().map(|curve| curve.make_linear_evaluator()).collect::<Result<Vec<_>, _>>().map_err(unreadable)?;
    let follows = |model: &ToneReprCurve| {
        let Ok(model) = model.make_linear_evaluator() else { return false };
        let agrees = |signal: f32, linear: f32| {
            (model.evaluate_value(signal) - linear).abs() < CURVE_TOLERANCE * (1.0 + 8.0 * signal)
        };
        curves.iter().all(|curve| {
            (0..=32u8).map(|step| f32::from(step) / 32.0).all(|signal| agrees(signal, curve.evaluate_value(signal)))
        })
    };
    let power = Transfer::power(-curves[0].evaluate_value(0.5).log2());
    if let Some(transfer) = [Transfer::Srgb, power].into_iter().find(|&transfer| follows(&curve(transfer))) {
        return Ok((pixels, ColorSpace::new(primaries, transfer)));
    }
    let linear = map_colours(&pixels, |colours| {
        colours
            .iter_mut()
            .for_each(|colour| *colour = from_fn(|channel| curves[channel].evaluate_value(colour[channel])));
    })?;
    Ok((linear, ColorSpace::linear(primaries)))
}

/// Undoes the profile's adaptation to D50, taking the white to have been D65.
fn primaries(profile: &ColorProfile) -> Option<Primaries> {
    let to_d50 = Matrix::from_columns(
        [profile.red_colorant, profile.green_colorant, profile.blue_colorant].map(|c| [c.x, c.y, c.z]),
    );
    Primaries::from_xyz(adapt(BRADFORD, to_d50 * [1.0; 3], Primaries::REC709.adopted_white()) * to_d50)
}

/// Converts with a profile that is made of lookup tables, into a gamut wide enough to hold the result.
fn through_tables(profile: &ColorProfile, pixels: &Pixels) -> Result<(Pixels, ColorSpace)> {
    let space = ColorSpace::new(Primaries::REC2020, Transfer::Srgb);
    let rgb = moxcms::Layout::Rgb;
    let transform =
        profile.create_transform_f32(rgb, &describe(space), rgb, TransformOptions::default()).map_err(unreadable)?;
    let converted = map_colours(pixels, |colours| {
        let original = colours.as_flattened().to_vec();
        transform.transform(&original, colours.as_flattened_mut()).expect("both rows have one length");
    })?;
    Ok((converted, space))
}

/// A float copy in which `change` has been applied to each row of colours.
fn map_colours(pixels: &Pixels, change: impl Fn(&mut [[f32; 3]]) + Sync) -> Result<Pixels> {
    let width = pixels.size().width;
    Pixels::from_rows(Layout { sample: Sample::F32, ..pixels.layout() }, |y, row| {
        let values: &mut [f32] = bytemuck::cast_slice_mut(row);
        pixels.layout().sample.load(pixels.row(y), values);
        let mut colours: Vec<[f32; 3]> = (0..width).map(|x| from_fn(|channel| values[channel * width + x])).collect();
        change(&mut colours);
        values[..3 * width]
            .iter_mut()
            .enumerate()
            .for_each(|(index, value)| *value = colours[index % width][index / width]);
    })
}

fn curve(transfer: Transfer) -> ToneReprCurve {
    ToneReprCurve::Parametric(match transfer.exponent() {
        Some(exponent) => vec![exponent],
        None => vec![2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045],
    })
}

fn describe(space: ColorSpace) -> ColorProfile {
    let mut profile = match space.transfer {
        Transfer::Pq => ColorProfile::new_bt2020_pq(),
        Transfer::Hlg => ColorProfile::new_bt2020_hlg(),
        _ => ColorProfile::new_srgb(),
    };
    if !space.transfer.is_hdr() {
        [profile.red_trc, profile.green_trc, profile.blue_trc] = from_fn(|_| Some(curve(space.transfer)));
    }
    if !(space.transfer.is_hdr() && space.primaries == Primaries::REC2020) {
        profile.cicp = None;
    }
    let to_d50 = adapt(BRADFORD, space.primaries.adopted_white(), D50) * space.primaries.to_xyz();
    [profile.red_colorant, profile.green_colorant, profile.blue_colorant] =
        to_d50.transposed().0.map(|[x, y, z]| Xyzd { x, y, z });
    let name = if space == ColorSpace::SRGB { "sRGB".into() } else { space.to_string() };
    profile.description = Some(ProfileText::Localizable(vec![LocalizableString::new("en".into(), "US".into(), name)]));
    profile
}

/// The profile that tags an output, unless it holds data.
pub fn profile_of(color: ColorState) -> Result<Option<Vec<u8>>> {
    let Some(space) = color.space else { return Ok(None) };
    let mut bytes = describe(space).encode().map_err(Error::new)?;
    // moxcms writes the time of day into the header, which would make every run's bytes differ.
    bytes[24..36].copy_from_slice([2000u16, 1, 1, 0, 0, 0].map(u16::to_be_bytes).as_flattened());
    Ok(Some(bytes))
}
