//! Per-pixel effects, curves, formats and bad values, against published numbers and the oracle.

use crate::oracle;
use crate::support::*;

fn png_color() -> Input {
    Picture::new(2, 2, |_, _| [64.0 / 255.0, 128.0 / 255.0, 192.0 / 255.0, 1.0]).srgb()
}

#[test]
fn invert_and_scale_work_on_codes() {
    encoded("invert", &png_color()).iter().for_each(|found| assert_eq!(found.codes(0, 0), [191, 127, 63, 255]));
    encoded("invert | scale factor=0.5 space='encoded'", &png_color())
        .iter()
        .for_each(|found| assert_codes(&found.codes(1, 1), [96, 64, 32]));
}

#[test]
fn aces_is_encoded_once_with_the_chosen_curve() {
    let input = Picture::new(1, 1, |_, _| [2.0, 1.0, 0.5, 1.0]).linear();
    for (chain, codes) in [
        ("tonemap | encode transfer='gamma2.2'", [245, 231, 205]),
        ("tonemap ev=1 | encode transfer='gamma2.2'", [252, 245, 231]),
        ("exposure ev=1 | tonemap | encode transfer='gamma2.2'", [252, 245, 231]),
        ("tonemap", [245, 232, 206]),
    ] {
        encoded(chain, &input).iter().for_each(|found| assert_eq!(found.codes(0, 0)[..3], codes));
    }
}

#[test]
fn grey_through_each_operator() {
    for (chain, codes) in [
        ("copy", [25, 118, 255, 255, 255]),
        ("tonemap operator='reinhard'", [25, 109, 188, 231, 248]),
        ("tonemap operator='aces'", [12, 141, 232, 252, 255]),
        ("tonemap operator='hable'", [21, 100, 186, 246, 255]),
        ("tonemap operator='aces_hill'", [3, 91, 206, 245, 254]),
        ("tonemap operator='aces2'", [2, 89, 180, 229, 249]),
        ("ocio", [2, 89, 180, 229, 249]),
        ("tonemap operator='agx'", [18, 128, 202, 239, 254]),
        ("tonemap operator='neutral'", [2, 105, 240, 253, 255]),
    ] {
        for found in encoded(chain, &case("grey_steps.exr")) {
            (0..3).for_each(|channel| assert_codes(&[1, 2, 4, 5, 6].map(|x| found.codes(x, 0)[channel]), codes));
        }
    }
}

#[test]
fn random_pictures_match_the_curves() {
    let picture = Picture::random(131, 37, 1).each(|value| value - 0.002);
    for operator in ["reinhard", "reinhard_extended", "aces", "filmic", "hable", "aces_hill", "agx", "neutral"] {
        let expected = picture.map(|color| oracle::tonemap(operator, color));
        light(&format!("tonemap operator='{operator}'"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&expected, 1e-4));
    }
    for (look, slope, power, saturation) in [("punchy", [1.0; 3], 1.35, 1.4), ("golden", [1.0, 0.9, 0.5], 0.8, 1.3)] {
        let expected =
            picture.map(|color| oracle::agx(color.map(|x| x.max(0.0)), slope, power, saturation)).each(oracle::srgb);
        encoded(&format!("tonemap operator='agx' look='{look}'"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&expected, 0.6 * CODE));
    }
}

#[test]
fn white_points_reach_white() {
    for operator in ["reinhard_extended", "hable"] {
        let level = if operator == "hable" { 1.5 } else { 3.0 };
        for found in light(
            &format!("tonemap operator='{operator}' white=3"),
            &Picture::new(2, 1, |x, _| grey(level - 0.5 * x as f64)).linear(),
        ) {
            assert!(found.at(0, 0)[0] > 0.9999 && found.at(1, 0)[0] < 0.95, "{found:?}");
        }
    }
}

#[test]
fn sixteen_bits_keep_their_precision() {
    let picture = Picture::random(65, 9, 2);
    let expected =
        oracle::blur(&picture, 1.0, 6, [0.0, 1.0]).map(|color| oracle::tonemap("reinhard", color)).each(oracle::srgb);
    let chain = "exposure | blur sigma=1 direction='vertical' | tonemap operator='reinhard' | encode depth=16";
    encoded(chain, &picture.linear()).iter().for_each(|found| found.assert_near(&expected, 1.0 / 65535.0));
}

#[test]
fn nan_and_infinity_are_repaired() {
    for found in encoded("tonemap", &case("non_finite.exr")) {
        assert_eq!([0, 1, 2, 3, 4, 5, 6, 7].map(|x| found.codes(x, 0)[0]), [0, 255, 0, 0, 255, 255, 141, 255]);
    }
    light("exposure ev=-20", &case("non_finite.exr"))
        .iter()
        .for_each(|found| assert!((found.at(4, 0)[0] - 0.09537).abs() < 1e-5));
    light("copy | encode depth=16", &case("non_finite.exr"))
        .iter()
        .for_each(|found| assert_eq!(found.reds()[..6], [0.0, 65504.0, 0.0, -1.0, 65504.0, 65504.0]));
    for found in light("bloom", &case("one_nan.exr")) {
        found.assert_near(&Picture::dot(found.width, found.height, (32, 32), 0.0, 0.18), 2e-4);
    }
}

#[test]
fn float_range_survives_between_steps() {
    let picture = Picture::flat(9, 5, 3e7);
    encoded("blur | exposure ev=-26", &picture.linear())
        .iter()
        .for_each(|found| found.assert_near(&picture.each(|x| oracle::srgb(x / 2f64.powi(26))), CODE));
}

#[test]
fn light_without_coverage_stays_visible() {
    for found in encoded("copy", &case("alpha.exr")) {
        assert_codes(&found.codes(0, 0), [118, 118, 118, 128]);
        assert_codes(&found.codes(2, 0), [255, 188, 89, 255]);
    }
    light("copy", &case("alpha.exr"))
        .iter()
        .for_each(|found| assert_eq!(found.at(2, 0), Picture::read(repository("tests/cases/alpha.exr")).at(2, 0)));
    // The curve sees the straight 0.18, not the premultiplied 0.09.
    encoded("tonemap", &case("alpha.exr"))
        .iter()
        .for_each(|found| assert_codes(&found.codes(0, 0), [141, 141, 141, 128]));
    run("copy", &case("alpha.exr"), postfx::FileFormat::Jpeg)
        .iter()
        .for_each(|found| assert_codes(&found.codes(0, 0), [85, 85, 85, 255]));
}

#[test]
fn declared_formats_really_quantise() {
    let picture = Picture::new(1, 1, |_, _| [0.3337, 1.2345, 0.0123, 1.0]);
    let through_a_byte = |x: f64| oracle::from_srgb((oracle::srgb(x) * 255.0).round() / 255.0);
    let with_mantissa = |x: f64, bits: i32| {
        let step = 2f64.powi(x.log2().floor() as i32 - bits);
        (x / step).round() * step
    };
    for (format, expected) in [
        ("rgba8unorm", picture.each(through_a_byte)),
        ("r8unorm", picture.map(|[r, ..]| [through_a_byte(r); 3])),
        ("rgba16float", picture.each(|x| with_mantissa(x, 10))),
        ("r11g11b10", picture.map(|[r, g, b]| [with_mantissa(r, 6), with_mantissa(g, 6), with_mantissa(b, 5)])),
        ("rgba32float", picture.clone()),
        ("depth32float", picture.map(|[r, ..]| [r; 3])),
    ] {
        for chain in [format!("copy format='{format}'"), format!("copy format='{format}' | exposure")] {
            light(&chain, &picture.linear()).iter().for_each(|found| found.assert_near(&expected, 2e-6));
        }
        encoded(&format!("copy format='{format}'"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&expected.each(oracle::srgb), 0.6 * CODE));
    }
}

#[test]
fn add_and_mix_take_two_textures() {
    let picture = Picture::random(33, 7, 3);
    let twice = "scale factor=[2,3,4] writes='bright' |";
    let bright = picture.map(|[r, g, b]| [2.0 * r, 3.0 * g, 4.0 * b]);
    for (second, weights) in [("add amount=0.5", (1.0, 0.5)), ("mix amount=0.25", (0.75, 0.25))] {
        let expected = oracle::sum(&picture, weights.0, &bright, weights.1);
        light(&format!("{twice} {second} reads=['scene','bright']"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&expected, 1e-6));
    }
}

#[test]
fn dither_keeps_the_mean_and_leaves_black_alone() {
    for found in encoded("copy | encode dither=true", &Picture::flat(200, 100, 0.002).linear()) {
        let codes: Vec<f64> = found.reds().iter().map(|value| (value * 255.0).round()).collect();
        assert!(codes.iter().all(|&code| code == 6.0 || code == 7.0));
        assert!((codes.iter().sum::<f64>() / codes.len() as f64 - 6.59).abs() < 0.02);
    }
    let exact = Picture::new(256, 40, |x, _| grey(x as f64 / 255.0));
    encoded("copy | encode dither=true", &exact.srgb()).iter().for_each(|found| found.assert_near(&exact, 1e-6));
}

#[test]
fn hdr_signals_follow_their_standards() {
    // BT.2408: 203 cd/m² is 58% in PQ and 75% in HLG.
    for (transfer, signal) in [("pq", 0.5807), ("hlg", 0.7499)] {
        let white = Picture::flat(1, 1, 2.03);
        encoded(&format!("copy | encode transfer='{transfer}'"), &white.linear())
            .iter()
            .for_each(|found| found.assert_near(&Picture::flat(1, 1, signal), 2e-4));
        let input =
            Input::Image(Picture::flat(1, 1, signal).image(format!("{transfer}_rec2020").parse().unwrap()).into());
        light("exposure", &input).iter().for_each(|found| found.assert_near(&white, 2e-3));
    }
}
