//! FXAA, blur and bloom.

use crate::oracle;
use crate::support::*;

fn edge(width: usize) -> Picture {
    Picture::new(width, 8, |x, _| grey(f64::from(x >= width / 2)))
}

fn row_codes(picture: &Picture) -> Vec<i32> {
    (0..picture.width as isize).map(|x| picture.codes(x, 3)[0]).collect()
}

#[test]
fn fxaa_on_a_straight_edge() {
    for (chain, [dark, light]) in [
        ("fxaa method='cross'", [32, 223]),
        ("fxaa", [13, 242]),
        ("fxaa subpixel=0", [0, 255]),
        ("fxaa floor=0 threshold=0", [13, 242]),
    ] {
        encoded(chain, &edge(8).srgb())
            .iter()
            .for_each(|found| assert_eq!(row_codes(found), [0, 0, 0, dark, light, 255, 255, 255]));
    }
}

#[test]
fn fxaa_straightens_a_shallow_edge() {
    let height_at = |x: f64| 6.2 + x / 11.0;
    let stairs = Picture::new(96, 24, |x, y| grey(f64::from(y as f64 + 0.5 > height_at(x as f64 + 0.5))));
    let supersampled = Picture::new(96, 24, |x, y| {
        grey(
            (0..16)
                .map(|part| (y as f64 + 1.0 - height_at(x as f64 + (f64::from(part) + 0.5) / 16.0)).clamp(0.0, 1.0))
                .sum::<f64>()
                / 16.0,
        )
    });
    let error = |picture: &Picture| picture.errors(&supersampled).sum::<f64>();
    for (quality, cross) in encoded("fxaa", &stairs.srgb()).iter().zip(encoded("fxaa method='cross'", &stairs.srgb())) {
        assert!(
            error(quality) < 0.6 * error(&stairs) && error(quality) < 0.6 * error(&cross),
            "{} {} {}",
            error(quality),
            error(&stairs),
            error(&cross)
        );
    }
}

#[test]
fn fxaa_blends_a_stair_alike_in_any_two_colours() {
    // Each stair is 16 pixels long, so many searches end in the middle of a step. In black and white that is exact.
    let stairs = |dark, light| Picture::new(160, 14, |x, y| if y > 2 + x / 16 { light } else { dark });
    let shares = oracle::fxaa(&stairs(grey(0.0), grey(1.0)));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..6 {
        let [dark, light] = [0.0, 0.6].map(|least| [(); 4].map(|()| least + 0.3 * random.f64()));
        let [dark, light] = [dark, light].map(|[r, g, b, _]| [r, g, b, 1.0]);
        let blend =
            |share: f64| std::array::from_fn(|channel| dark[channel] + share * (light[channel] - dark[channel]));
        let expected = Picture::new(160, 14, |x, y| blend(shares.pixels[160 * y + x][0]));
        encoded("fxaa", &stairs(dark, light).srgb()).iter().for_each(|found| found.assert_near(&expected, 0.51 * CODE));
    }
}

#[test]
fn fxaa_matches_the_oracle() {
    // Noise of varying strength over long slanted edges: dense, sparse and deep searches, in a frame tall enough to
    // stream.
    let mut random = fastrand::Rng::with_seed(4);
    let picture = Picture::new(293, 521, |x, y| {
        let ground = if (x + 17 * y) % 410 < 170 || (23 * x + y) % 2900 < 400 { 0.2 } else { 0.6 };
        let [r, g, b] = [(); 3].map(|()| f64::from((ground + random.f64() * 0.35 * (y as f64 / 521.0).powi(2)) as f32));
        [r, g, b, 1.0]
    });
    let (quality, cross) = (oracle::fxaa(&picture), oracle::cross_filter(&picture));
    encoded("fxaa", &picture.srgb())
        .iter()
        .for_each(|found| assert!(found.share_off(&quality) < 1e-4, "{}", found.share_off(&quality)));
    encoded("fxaa method='cross'", &picture.srgb()).iter().for_each(|found| found.assert_near(&cross, 0.51 * CODE));
}

#[test]
fn blur_of_an_edge() {
    let chain = "blur sigma=3 taps=13 direction='horizontal' space='encoded'";
    encoded(chain, &edge(32).srgb()).iter().for_each(|found| assert_eq!(row_codes(found)[16], 145));
}

#[test]
fn blur_matches_the_oracle_and_filters_alpha() {
    let mut picture = Picture::random(141, 29, 5);
    picture.pixels.iter_mut().step_by(3).for_each(|pixel| *pixel = [0.0; 4]);
    for (chain, expected) in [
        ("blur", oracle::blur(&oracle::blur(&picture, 2.0, 12, [1.0, 0.0]), 2.0, 12, [0.0, 1.0])),
        ("blur sigma=1.5 taps=5 spacing=3 direction='horizontal'", oracle::blur(&picture, 1.5, 2, [3.0, 0.0])),
        ("blur sigma=1 spacing=1.25 direction='vertical'", oracle::blur(&picture, 1.0, 6, [0.0, 1.25])),
        ("blur sigma=40 taps=201 direction='horizontal'", oracle::blur(&picture, 40.0, 100, [1.0, 0.0])),
    ] {
        light(chain, &picture.linear()).iter().for_each(|found| found.assert_near(&expected, 2e-5));
    }
}

#[test]
fn a_wide_blur_is_still_gaussian_to_its_edges() {
    let picture = Picture::random(173, 91, 6).each(|value| value.min(1.0));
    for sigma in [9.0, 37.0] {
        let across = oracle::blur(&picture, sigma, 3 * sigma as i32, [1.0, 0.0]);
        let both = oracle::blur(&across, sigma, 3 * sigma as i32, [0.0, 1.0]);
        light(&format!("blur sigma={sigma} direction='horizontal'"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&across, CODE));
        light(&format!("blur sigma={sigma}"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&both, CODE));
    }
}

#[test]
fn bloom_stages_match_the_oracle() {
    let picture = Picture::random(275, 43, 7);
    let small = oracle::downsample(&picture, false);
    for (chain, expected) in [
        ("threshold threshold=2 knee=0.5", oracle::threshold(&picture, 2.0, 0.5)),
        ("threshold | downsample", oracle::downsample(&oracle::threshold(&picture, 1.0, 0.5), false)),
        ("downsample karis=true resolution=0.5", oracle::downsample(&picture, true)),
        ("downsample | upsample", oracle::upsample(&small, 275, 43, 1.0)),
        (
            "downsample | upsample radius=1.5 reads=['downsample','scene']",
            oracle::sum(&picture, 1.0, &oracle::upsample(&small, 275, 43, 1.5), 1.0),
        ),
        (
            "downsample | add reads=['scene','downsample']",
            oracle::sum(&picture, 1.0, &oracle::upsample(&small, 275, 43, 0.0), 1.0),
        ),
    ] {
        light(chain, &picture.linear()).iter().for_each(|found| found.assert_near(&expected, 2e-5));
    }
}

#[test]
fn bloom_matches_the_oracle() {
    let picture = Picture::random(151, 611, 8);
    let added = oracle::sum(&picture, 1.0, &oracle::glow(&oracle::threshold(&picture, 1.0, 0.5), 4, 0.7), 0.3);
    light("bloom levels=4 intensity=0.3", &picture.linear()).iter().for_each(|found| found.assert_near(&added, 2e-5));
    let spread = oracle::sum(&picture, 0.6, &oracle::glow(&picture, 2, 0.5), 0.4)
        .map(|color| oracle::tonemap("aces", color))
        .each(oracle::srgb);
    encoded("bloom mode='conserve' levels=2 scatter=0.5 intensity=0.4 | tonemap", &picture.linear())
        .iter()
        .for_each(|found| found.assert_near(&spread, CODE));
}

#[test]
fn bloom_keeps_a_flat_field_flat() {
    for (chain, level, expected) in [
        ("bloom levels=1", 2.0, 2.03),
        ("bloom levels=8 karis=true", 2.0, 2.03),
        ("bloom", 2.0, 2.03),
        ("bloom", 0.18, 0.18),
        ("bloom mode='conserve'", 0.18, 0.18),
        ("bloom clamp=3", 100.0, 100.06),
    ] {
        light(chain, &Picture::flat(37, 21, level).linear())
            .iter()
            .for_each(|found| found.assert_near(&Picture::flat(37, 21, expected), 1e-5));
    }
}

#[test]
fn conserving_bloom_keeps_the_energy() {
    let energy = |picture: &Picture| picture.reds().iter().sum::<f64>();
    let before = energy(&Picture::read(repository("tests/cases/spot.exr")));
    for chain in ["bloom mode='conserve'", "bloom mode='conserve' intensity=1"] {
        light(chain, &case("spot.exr")).iter().for_each(|found| assert!((energy(found) / before - 1.0).abs() < 0.02));
    }
}

#[test]
fn a_dot_glows_round_and_centred_and_nothing_wraps() {
    for width in [64, 65, 79] {
        for found in
            light("bloom mode='conserve' intensity=1", &Picture::dot(width, 64, (31, 30), 1000.0, 0.0).linear())
        {
            let moment = |of: &dyn Fn(f64, f64) -> f64| {
                found
                    .reds()
                    .iter()
                    .enumerate()
                    .map(|(index, light)| {
                        light / 1000.0 * of((index % width) as f64 - 31.0, (index / width) as f64 - 30.0)
                    })
                    .sum::<f64>()
            };
            assert!(moment(&|x, _| x).abs() < 0.5 && moment(&|_, y| y).abs() < 0.5);
            let (straight, diagonal) =
                (moment(&|x, y| x.abs() + y.abs()), moment(&|x, y| ((x + y).abs() + (x - y).abs()) / 2f64.sqrt()));
            assert!(
                (moment(&|x, _| x * x) / moment(&|_, y| y * y) - 1.0).abs() < 0.1
                    && (straight / diagonal - 1.0).abs() < 0.05
            );
        }
        for found in light("bloom levels=2", &Picture::dot(width, 64, (0, 30), 1000.0, 0.0).linear()) {
            assert!((0..64).all(|y| found.at(width as isize - 1, y)[0] == 0.0));
        }
    }
}

#[test]
fn bloom_looks_the_same_at_any_resolution() {
    // A narrow slice of a frame, with a bar of light across it.
    let scene = |zoom: usize| {
        Picture::new(8 * zoom, 540 * zoom, |_, y| grey(if (264..272).contains(&(y / zoom)) { 50.0 } else { 0.0 }))
            .linear()
    };
    for (small, large) in light("bloom", &scene(1)).iter().zip(light("bloom", &scene(4))) {
        for y in [276, 280, 290, 310, 340, 380] {
            let (small, large) = (small.at(4, y)[0], (large.at(16, 4 * y + 1)[0] + large.at(16, 4 * y + 2)[0]) / 2.0);
            assert!((small / large - 1.0).abs() < 0.1, "row {y}: {small} and {large}");
        }
    }
}

#[test]
fn bloom_adds_light_and_leaves_alpha_alone() {
    let picture = Picture::new(33, 33, |x, y| if (x, y) == (16, 16) { grey(500.0) } else { [0.0; 4] });
    light("bloom", &picture.linear())
        .iter()
        .for_each(|found| assert!(found.at(19, 16)[0] > 0.1 && found.at(19, 16)[3] == 0.0));
    encoded("bloom | tonemap", &picture.linear()).iter().for_each(|found| assert!(found.at(19, 16)[3] > 0.1));
}

#[test]
fn overscan_blooms_in_and_a_crop_blooms_out() {
    for found in
        encoded("exposure ev=3 | bloom threshold=2 intensity=1 radius=1 | exposure ev=-3", &case("overscan.exr"))
    {
        assert!((found.width, found.height) == (16, 16) && found.codes(0, 8)[0] > found.codes(0, 8)[1] + 10);
    }
    encoded("blur", &case("crop.exr")).iter().for_each(|found| assert!(found.codes(4, 8)[0] > 10 && found.width == 16));
}

#[test]
fn a_blurred_sun_is_round_as_far_out_as_it_shows() {
    for sigma in [3, 4, 8, 12] {
        for found in encoded(&format!("blur sigma={sigma}"), &case("sun.exr")) {
            let shown = |step: [isize; 2]| {
                (0..96).take_while(|n| found.codes(96 + n * step[0], 96 + n * step[1])[0] > 1).count()
            };
            let (along, diagonal) = (shown([1, 0]) as f64, shown([1, 1]) as f64 * 2f64.sqrt());
            assert!((along - diagonal).abs() < 1.5 + 0.03 * along, "{along} and {diagonal} at sigma {sigma}");
        }
    }
}

#[test]
fn a_lat_long_map_has_no_seam_at_any_width() {
    for found in light("bloom", &case("latlong.exr")) {
        let brightest = |x| (0..64).map(|y| found.at(x, y)[0]).fold(0.0, f64::max);
        assert!(brightest(127) > 1.0 && brightest(0) > 1.0);
    }
    let clamped = &light(&format!("edges = 'clamp'\n{}", toml("bloom")), &case("latlong.exr"))[0];
    assert!((0..64).all(|y| clamped.at(0, y)[0].min(clamped.at(127, y)[0]) < 0.06));
    for (width, filter) in
        [(1000, "bloom radius=1"), (333, "bloom radius=1"), (1000, "blur sigma=40"), (333, "blur sigma=20")]
    {
        let picture =
            Picture::new(width, 200, |x, y| grey(if y == 100 && (x == 0 || x == width - 1) { 1e3 } else { 0.0 }));
        for found in light(&format!("edges = 'wrap'\n{}", toml(filter)), &picture.linear()) {
            for x in [0, 10, 30] {
                let [left, right] = [x, width as isize - 1 - x].map(|x| found.at(x, 110)[0]);
                assert!((left / right - 1.0).abs() < 0.1, "{filter} at {width}: {left} and {right}");
            }
        }
    }
}

#[test]
fn a_great_reduction_gives_the_true_mean() {
    let (input, sample) =
        (Input::File(repository("samples/scene.exr")), Picture::read(repository("samples/scene.exr")));
    let mean = |picture: &Picture| picture.reds().iter().sum::<f64>() / picture.pixels.len() as f64;
    for resolution in [0.001, 0.002, 0.0078125, 0.02] {
        for found in light(&format!("copy resolution={resolution}"), &input) {
            assert!((mean(&found) / mean(&sample) - 1.0).abs() < 2e-3, "{} at {resolution}", mean(&found));
        }
    }
    let ramp = Picture::new(16000, 2, |x, _| grey(x as f64 / 15999.0));
    light("resize size='1x1'", &ramp.linear())
        .iter()
        .for_each(|found| found.assert_near(&Picture::flat(1, 1, 0.5), 1e-3));
}
