//! Depth of field, streaks, local exposure and SMAA, against the optics and the geometry that they stand for.

use std::f64::consts::PI;

use postfx::{ColorSpace, FileFormat, Frame, Image, Options, Processor, Size};

use crate::support::*;

/// Runs `defocus` on a picture with depths, on each device. Its lens blurs by `gain` pixels for each 1/m.
fn defocused(picture: &Picture, depth: impl Fn(usize, usize) -> f64, gain: f64, settings: &str) -> Vec<Picture> {
    // The radius is half the aperture, times the difference in nearness, times the focal length in pixels.
    let fstop = 0.05 / 2.0 * (50.0 / 36.0 * picture.width as f64) / gain;
    let text = format!("inputs.z.layer = 'Z'\n{}", toml(&format!("defocus depth='z' fstop={fstop} {settings}")));
    let depths: Vec<_> = Picture::new(picture.width, picture.height, |x, y| grey(depth(x, y))).reds();
    let depths: Vec<_> = depths.into_iter().map(|depth| [depth as f32]).collect();
    let depths = Image::from_data(Size::new(picture.width, picture.height), &depths).unwrap();
    let frame = Frame::from(picture.image(ColorSpace::LINEAR_REC709)).with_input("z", depths);
    let on = |device| Processor::new(chain(&text), device, Options::default()).run(&frame, FileFormat::Exr).unwrap();
    devices().map(|device| Picture::of(&on(device).image)).collect()
}

fn energy(picture: &Picture) -> f64 {
    picture.reds().iter().sum()
}

#[test]
fn a_light_becomes_an_even_disc_of_the_thin_lens_radius_with_all_its_energy() {
    let lamp = Picture::dot(128, 128, (64, 64), 1000.0, 0.0);
    // In front of the focus, behind it, and the three ways in which renderers write the sky.
    for (depth, radius) in [(0.5, 6.0), (2.0, 3.0), (1e10, 12.0), (f64::INFINITY, 22.0), (0.0, 7.0)] {
        let gain = radius / f64::abs(1.0 - if depth > 0.0 { 1.0 / depth } else { 0.0 });
        for found in defocused(&lamp, |_, _| depth, gain, "focus=1") {
            assert!((energy(&found) / 1000.0 - 1.0).abs() < 0.03, "{} at {depth}", energy(&found));
            let level =
                |share: f64| found.at(64 + (share * radius).round() as isize, 64)[0] * PI * radius * radius / 1000.0;
            assert!(
                [0.0, 0.3, -0.6].iter().all(|&share| (level(share) - 1.0).abs() < 0.12),
                "{} at {depth}",
                level(0.0)
            );
            assert!(level(1.5) < 0.01, "{depth}");
        }
    }
}

#[test]
fn blades_make_a_polygon_of_the_same_area() {
    // A square with a corner up reaches √(π/2) radii along the axes, and √π/2 along the diagonals.
    for found in defocused(&Picture::dot(64, 64, (32, 32), 1000.0, 0.0), |_, _| 1e10, 7.8, "focus=1 blades=4") {
        let level = |x: isize, y: isize| found.at(32 + x, 32 + y)[0] * PI * 7.8 * 7.8 / 1000.0;
        assert!((level(0, 9) - 1.0).abs() < 0.1 && level(6, 6) < 0.01, "{} {}", level(0, 9), level(6, 6));
    }
}

#[test]
fn a_sharp_object_gets_no_halo_and_a_near_one_spreads_over_it() {
    let halves = Picture::new(96, 64, |x, _| if x < 48 { [1.0, 0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0, 1.0] });
    for found in defocused(&halves, |x, _| if x < 48 { 1.0 } else { 1e10 }, 10.0, "focus_at=[3,3]") {
        found.assert_near(&halves, 0.02);
    }
    // The share of a disc that lies past a straight edge.
    let past = |distance: f64| (distance.acos() - distance * (1.0 - distance * distance).sqrt()) / PI;
    for found in defocused(&halves, |x, _| if x < 48 { 0.5 } else { 1.0 }, 10.0, "focus=1") {
        for x in 38..58 {
            let (red, expected) = (found.at(x, 32)[0], past((x as f64 - 47.5) / 10.0));
            assert!((red - expected).abs() < 0.06, "{red} at {x}, expected {expected}");
        }
    }
}

#[test]
fn defocus_finds_the_depth_layer_and_says_what_it_lacks() {
    let folder = Folder::with(&["samples/layers.exr", "samples/scene.exr"]);
    let [found, named] =
        ["", "depth=Depth"].map(|key| folder.applied(&format!("layers.exr -p 'defocus fstop=0.5 {key}'"), "a.png"));
    assert!(found == named && found[0].share_off(&folder.applied("layers.exr", "a.png")[0]) > 0.1);
    folder.postfx("apply scene.exr -p defocus -o a.png").fails(&["scene.exr", "no layer is known to hold depth"]);
    folder.postfx("apply layers.exr -p 'defocus focus_at=9000,1' -o a.png").fails(&["outside the frame"]);
    folder.postfx("apply layers.exr -p 'defocus focus_at=1,1 focus=2' -o a.png").fails(&["given twice"]);
    folder.postfx("apply layers.exr -p 'defocus focus=0.01' -o a.png").fails(&["nearer than its focal length"]);
}

#[test]
fn an_arm_fades_exponentially_with_no_beads_and_holds_its_share_of_the_light() {
    let lamp = Picture::dot(200, 160, (20, 140), 1000.0, 0.0);
    for angle in [0.0f64, 23.0, 45.0] {
        for found in
            light(&format!("streaks count=1 angle={angle} length=0.5 intensity=0.2 threshold=0"), &lamp.linear())
        {
            assert!((energy(&found) - 1200.0).abs() < 2.0, "{}", energy(&found));
            // It falls to a hundredth over 80 pixels.
            let fade = 0.01f64.powf(1.0 / (80.0 * angle.to_radians().cos()));
            let column = |x: isize| (0..160).map(|y| found.at(x, y)[0]).sum::<f64>();
            assert!((22..120).all(|x| (column(x + 1) / column(x) - fade).abs() < 2e-3), "{angle}");
            let row = (0..160).max_by(|&a, &b| found.at(80, a)[0].total_cmp(&found.at(80, b)[0])).unwrap();
            assert!((row as f64 - (140.0 - 60.0 * angle.to_radians().tan())).abs() <= 1.0, "{row} at {angle}");
        }
    }
}

#[test]
fn local_exposure_brings_areas_together_and_keeps_their_texture_with_no_halo() {
    // A dark room and a window, ten stops apart, each with a texture of half a stop.
    let texture = |x: usize, y: usize| if (x / 2 + y / 2).is_multiple_of(2) { 0.25 } else { -0.25 };
    let scene = Picture::new(256, 128, |x, y| grey(0.18 * f64::exp2(texture(x, y) + if x < 128 { -5.0 } else { 5.0 })));
    for found in light("local_exposure shadows=0.6 highlights=0.6", &scene.linear()) {
        let stops = |x: isize, y: isize| (found.at(x, y)[0] / 0.18).log2();
        let level = |x: isize| (stops(x, 64) + stops(x, 66)) / 2.0;
        assert!((-3.5..-2.0).contains(&level(8)) && (2.0..3.5).contains(&level(248)), "{} {}", level(8), level(248));
        assert!([8, 248].iter().all(|&x| (stops(x, 64) - stops(x, 66) - 0.5).abs() < 0.1));
        // A halo is the dark side growing darker towards the edge, and the bright side brighter.
        assert!((8..128).all(|x| level(x) > level(8) - 0.3) && (128..248).all(|x| level(x) < level(248) + 0.3));
    }
}

#[test]
fn local_exposure_takes_neither_emptiness_nor_a_thin_matte_for_shadow() {
    for (level, alpha) in [(0.18, 1.0), (0.18, 0.3), (0.01, 0.6), (6.0, 1.0)] {
        let is_inside = |x: usize, y: usize| (x as f64 - 30.0).hypot(y as f64 - 25.0) < 12.0;
        let surface = [level * alpha, level * alpha, level * alpha, alpha];
        let disc = Picture::new(131, 70, |x, y| if is_inside(x, y) { surface } else { [0.0; 4] });
        let wall = light("local_exposure", &Picture::new(131, 70, |_, _| grey(level)).linear()).remove(0);
        let wanted = wall.at(30, 25)[0] * alpha;
        for found in light("local_exposure", &disc.linear()) {
            assert!((19..42).all(|x| (found.at(x, 25)[0] / wanted - 1.0).abs() < 0.01), "{level} at {alpha}");
        }
    }
}

#[test]
fn local_exposure_does_not_change_with_a_lamp_far_away_or_with_the_resolution() {
    let scene =
        |width: usize| Picture::new(width, width / 2, |x, _| grey(0.01 * (8.0 * x as f64 / width as f64).exp2()));
    let on_cpu =
        |picture: &Picture| run_on(cpu(), "local_exposure", &picture.linear(), FileFormat::Exr, Options::default());
    let (mut lit, plain, large) = (scene(256), on_cpu(&scene(256)), on_cpu(&scene(1536)));
    lit.pixels[250] = grey(1e4);
    assert!((on_cpu(&lit).at(10, 120)[0] / plain.at(10, 120)[0] - 1.0).abs() < 1e-3);
    assert!((8..248).all(|x| (large.at(6 * x, 400)[0] / plain.at(x, 64)[0]).log2().abs() < 0.15));
}

#[test]
fn smaa_finds_the_coverage_of_an_edge_at_any_slope_in_linear_light() {
    for slope in [0.04, 0.11, 0.3, 1.0, -1.0, -6.0] {
        // A diagonal lies midway between the pixels, since they cannot tell where else it might.
        let is_inside = |x: f64, y: f64| f64::from(y - 32.501 > slope * (x - 32.0));
        let covered = |x: usize, y: usize| {
            (0..256)
                .map(|n| {
                    is_inside(x as f64 + (f64::from(n % 16) + 0.5) / 16.0, y as f64 + (f64::from(n / 16) + 0.5) / 16.0)
                })
                .sum::<f64>()
                / 256.0
        };
        let aliased = Picture::new(64, 64, |x, y| grey(is_inside(x as f64 + 0.5, y as f64 + 0.5)));
        let error = |found: &Picture| {
            let inner = (16..48).flat_map(|y| (16..48).map(move |x| (x, y)));
            inner.map(|(x, y)| (found.at(x as isize, y as isize)[0] - covered(x, y)).powi(2)).sum::<f64>()
        };
        for found in light("smaa", &aliased.linear()) {
            assert!(error(&found) < 0.35 * error(&aliased), "{slope}: {} of {}", error(&found), error(&aliased));
        }
    }
}

#[test]
fn smaa_leaves_straight_edges_and_most_of_a_corner() {
    let square = Picture::new(48, 48, |x, y| grey(f64::from((12..36).contains(&x) && (12..36).contains(&y))));
    for found in light("smaa", &square.linear()) {
        assert!(found.at(12, 12)[0] > 0.85 && found.at(24, 12)[0] > 0.98 && found.at(24, 11)[0] == 0.0);
    }
}

#[test]
fn check_knows_where_each_belongs() {
    let folder = Folder::new();
    for (passes, words) in [
        ("tonemap | defocus", "the defocus `defocus` comes after the tone map"),
        ("tonemap | streaks", "the streaks `streaks` comes after the tone map"),
        ("tonemap | local_exposure", "comes after the tone map"),
        ("bloom | defocus", "whose glow has no depth"),
        ("smaa | tonemap", "would clip the highlights"),
        ("tonemap | grain | smaa", "would smear it"),
    ] {
        folder.write("chain.toml", toml(passes));
        folder.postfx("check --strict chain.toml").fails(&[words]);
    }
}

#[test]
fn a_legend_shows_the_colour_of_each_stop_in_its_place() {
    for stops in [-3, 0, 4] {
        for found in
            encoded("false_color legend=true", &Picture::flat(390, 200, 0.18 * f64::from(stops).exp2()).linear())
        {
            let matches = |place: &i32| found.codes(30 * (*place as isize + 6) + 15, 176) == found.codes(0, 0);
            assert_eq!((-6..=6).filter(matches).collect::<Vec<_>>(), [stops]);
        }
    }
}
