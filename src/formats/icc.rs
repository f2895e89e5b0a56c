//! ICC profiles, read and written.

use std::array::from_fn;

use moxcms::{
    CicpColorPrimaries, CicpProfile, ColorProfile, DataColorSpace, LocalizableString, Matrix3d, MatrixCoefficients,
    ProfileText, ToneReprCurve, TransferCharacteristics, TransformOptions, Xyzd,
};

use super::ReadOptions;
use crate::color::{BRADFORD, ColorSpace, ColorTag, Matrix, Primaries, Transfer, adapt};
use crate::image::Header;
use crate::pixels::Pixels;
use crate::{Error, Result};

/// The white of the profile connection space (ICC.1:2022, 7.2.16).
pub const D50: [f64; 3] = [0.9642, 1.0, 0.8249];
/// Half an 8-bit code in the shadows, as linear light. Curves that agree this well are the same curve.
const CURVE_TOLERANCE: f32 = 1.5e-4;

fn unreadable(error: moxcms::CmsError) -> Error {
    Error::new(format!("its ICC profile cannot be used ({error})")).hint("name the colour space with --input-space")
}

/// Offers the header what a profile says, unless the file or the user has already named the colour space.
/// The pixels are first converted if no space of ours describes them.
pub fn apply(profile: Option<&[u8]>, pixels: Pixels, header: &mut Header, options: &ReadOptions) -> Result<Pixels> {
    let Some(profile) = profile.filter(|_| options.space.is_none() && header.tag == ColorTag::None) else {
        return Ok(pixels);
    };
    let (pixels, space) = interpret(&ColorProfile::new_from_slice(profile).map_err(unreadable)?, pixels)?;
    header.offer_tag("ICC profile", ColorTag::of(space));
    Ok(pixels)
}

/// Turns the four inks of a CMYK picture into RGB, through its profile if it has one.
pub fn from_inks(profile: Option<&[u8]>, inks: &Pixels, header: &mut Header, options: &ReadOptions) -> Result<Pixels> {
    if let Some(profile) = profile.filter(|_| options.space.is_none()) {
        let (pixels, space) = through_tables(&ColorProfile::new_from_slice(profile).map_err(unreadable)?, inks, 4)?;
        header.offer_tag("CMYK profile", ColorTag::of(space));
        return Ok(pixels);
    }
    if options.space.is_none() {
        let warning =
            "it is CMYK with no profile, so its inks were plainly inverted; save it with its profile, or as RGB";
        header.warnings.push(warning.into());
    }
    inks.recoloured(4, |inks, rgb| {
        for (&[cyan, magenta, yellow, black], rgb) in inks.as_chunks().0.iter().zip(rgb.as_chunks_mut().0) {
            *rgb = [cyan, magenta, yellow].map(|ink| (1.0 - ink) * (1.0 - black));
        }
    })
}

fn interpret(profile: &ColorProfile, pixels: Pixels) -> Result<(Pixels, ColorSpace)> {
    // A profile's own curves end at white, so only its code points can say that it is HDR.
    let hdr = profile.cicp.and_then(|tag| Transfer::from_cicp(tag.transfer_characteristics as u8));
    if let Some((tag, transfer)) = profile.cicp.zip(hdr.filter(|transfer| transfer.is_hdr())) {
        let coded = ColorSpace::from_cicp(tag.color_primaries as u8, tag.transfer_characteristics as u8);
        let space = coded.or_else(|| Some(ColorSpace::new(primaries(profile)?, transfer)));
        return Ok((pixels, space.ok_or_else(|| unreadable(moxcms::CmsError::InvalidProfile))?));
    }
    let (primaries, curves) =
        match (profile.color_space, &profile.gray_trc, [&profile.red_trc, &profile.green_trc, &profile.blue_trc]) {
            (DataColorSpace::Gray, Some(grey), _) => (Some(Primaries::REC709), [grey; 3]),
            (DataColorSpace::Rgb, _, [Some(red), Some(green), Some(blue)]) => (primaries(profile), [red, green, blue]),
            (DataColorSpace::Rgb, ..) => return through_tables(profile, &pixels, 3),
            _ => return Err(unreadable(moxcms::CmsError::UnsupportedProfileConnection)),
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
    let linear = pixels.recoloured(3, |signal, light| {
        let signal = signal.iter().zip(curves.iter().cycle());
        light.iter_mut().zip(signal).for_each(|(light, (&signal, curve))| *light = curve.evaluate_value(signal));
    })?;
    Ok((linear, ColorSpace::linear(primaries)))
}

/// Undoes the profile's adaptation to D50. Any white gives the same colours, so known primaries are looked for first.
fn primaries(profile: &ColorProfile) -> Option<Primaries> {
    let to_d50 = Matrix::from_columns(
        [profile.red_colorant, profile.green_colorant, profile.blue_colorant].map(|c| [c.x, c.y, c.z]),
    );
    // XYZ is the one space whose three channels do not sum to its white.
    let from_d65 = adapt(BRADFORD, Primaries::XYZ.adopted_white(), D50);
    if Primaries::from_xyz(from_d65.inverse() * to_d50) == Some(Primaries::XYZ) {
        return Some(Primaries::XYZ);
    }
    let under =
        |like: Primaries| Primaries::from_xyz(adapt(BRADFORD, to_d50 * [1.0; 3], like.adopted_white()) * to_d50);
    let aces = under(Primaries::AP0).filter(|found| [Primaries::AP0, Primaries::AP1].contains(found));
    aces.or_else(|| under(Primaries::REC709))
}

/// Converts with a profile that is made of lookup tables, into a gamut wide enough to hold the result.
fn through_tables(profile: &ColorProfile, pixels: &Pixels, channels: usize) -> Result<(Pixels, ColorSpace)> {
    let space = ColorSpace::new(Primaries::REC2020, Transfer::Srgb);
    let stored = if channels == 4 { moxcms::Layout::Rgba } else { moxcms::Layout::Rgb };
    let transform =
        profile.create_transform_f32(stored, &describe(space), moxcms::Layout::Rgb, TransformOptions::default());
    let transform = transform.map_err(unreadable)?;
    let convert =
        |stored: &[f32], rgb: &mut [f32]| transform.transform(stored, rgb).expect("the rows are of one width");
    // Black point compensation, as Photoshop and Little CMS apply it: the darkest that the inks print becomes black.
    let (curve, mut darkest) = (TransferCharacteristics::Srgb, [0.0; 3]);
    if channels == 4 {
        convert(&[1.0; 4], &mut darkest);
    }
    let black = curve.linearize(darkest[1].into());
    let compensated = |stored: &[f32], rgb: &mut [f32]| {
        convert(stored, rgb);
        for signal in rgb.iter_mut().filter(|_| black > 0.0) {
            *signal = curve.gamma((curve.linearize((*signal).into()) - black) / (1.0 - black)) as f32;
        }
    };
    Ok((pixels.recoloured(channels, compensated)?, space))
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
    // moxcms's own profiles give YCbCr of narrow range as their code points, and have no valid `chad` or `wtpt`.
    let coded_primaries = space.cicp()[0].and_then(|code| code.try_into().ok());
    profile.cicp = profile.cicp.filter(|_| space.transfer.is_hdr()).map(|tag| CicpProfile {
        color_primaries: coded_primaries.unwrap_or(CicpColorPrimaries::Unspecified),
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
        ..tag
    });
    let adaptation = adapt(BRADFORD, space.primaries.adopted_white(), D50);
    profile.chromatic_adaptation = Some(Matrix3d { v: adaptation.0 });
    profile.white_point = Xyzd { x: D50[0], y: D50[1], z: D50[2] };
    profile.media_white_point = Some(profile.white_point);
    let to_d50 = adaptation * space.primaries.to_xyz();
    [profile.red_colorant, profile.green_colorant, profile.blue_colorant] =
        to_d50.transposed().0.map(|[x, y, z]| Xyzd { x, y, z });
    let name = if space == ColorSpace::SRGB { "sRGB".into() } else { space.to_string() };
    profile.description = Some(ProfileText::Localizable(vec![LocalizableString::new("en".into(), "US".into(), name)]));
    profile
}

/// The profile that says what a tag does, if one can.
pub fn profile_of(tag: &ColorTag) -> Result<Option<Vec<u8>>> {
    let Some(space) = tag.space() else { return Ok(None) };
    let mut bytes = describe(space).encode().map_err(Error::new)?;
    // Version 4.4 is the first with a `cicp` tag. moxcms writes 4.3, and the time of day, which would make every run's
    // bytes differ.
    bytes[8..10].copy_from_slice(&[4, 0x40]);
    bytes[24..36].copy_from_slice([2000u16, 1, 1, 0, 0, 0].map(u16::to_be_bytes).as_flattened());
    // The illuminant has one exact encoding (7.2.16), which moxcms misses by rounding down.
    bytes[68..80].copy_from_slice([0xf6d6u32, 0x1_0000, 0xd32d].map(u32::to_be_bytes).as_flattened());
    Ok(Some(bytes))
}
