//! Plates, masks, sums of light passes, grades by id, and passes given on the command line.

use crate::support::*;

/// Premultiplied, with every coverage from left to right.
fn front(width: usize, height: usize) -> Picture {
    Picture::new(width, height, |x, _| [0.5, 0.25, 2.0, 1.0].map(|value| value * x as f64 / (width - 1) as f64))
}

fn combined(a: &Picture, b: &Picture, combine: impl Fn(Rgba, Rgba) -> Rgba) -> Picture {
    Picture { pixels: a.pixels.iter().zip(&b.pixels).map(|(&a, &b)| combine(a, b)).collect(), ..*a }
}

const OVER: &str = "--set inputs.plate.file=plate.exr -p 'over reads=scene,plate'";

#[test]
fn over_follows_porter_and_duff_even_into_a_format_without_alpha() {
    let (folder, front, plate) = (Folder::new(), front(17, 9), Picture::random(17, 9, 1));
    front.save(folder.path("front.exr"));
    plate.save(folder.path("plate.exr"));
    let expected = combined(&front, &plate, |front, back| [0, 1, 2, 3].map(|c| front[c] + back[c] * (1.0 - front[3])));
    for output in ["out.exr", "out.pfm"] {
        folder
            .applied(&format!("front.exr {OVER}"), output)
            .iter()
            .for_each(|found| found.assert_near(&expected, 1e-6));
    }
}

#[test]
fn a_plate_keeps_its_shape() {
    let folder = Folder::new();
    Picture::new(64, 32, |_, _| [0.0; 4]).save(folder.path("empty.exr"));
    // A white square of half the plate's side, on grey.
    let square = |x: usize, y: usize| grey(if (32..96).contains(&x) && (32..96).contains(&y) { 1.0 } else { 0.25 });
    Picture::new(128, 128, square).save(folder.path("plate.exr"));
    for (fit, sides, corner) in [("cover", [32, 32], 0.25), ("contain", [16, 16], 0.0), ("stretch", [32, 16], 0.25)] {
        for found in folder.applied(&format!("empty.exr {OVER} --set over.fit={fit}"), "out.exr") {
            let is_white = |x, y| found.at(x, y)[0] > 0.625;
            let white = [(0..64).filter(|&x| is_white(x, 16)).count(), (0..32).filter(|&y| is_white(32, y)).count()];
            assert!(white == sides && (found.at(0, 0)[0] - corner).abs() < 1e-3, "{fit}: {white:?}");
        }
    }
}

#[test]
fn a_plate_keeps_its_whole_window_behind_a_cropped_render() {
    use exr::prelude::{self as x, WritableImage};
    let (folder, width, height) = (Folder::new(), 16, 16);
    let mut render = x::Image::from_channels((4, 4), x::SpecificChannels::rgba(|_| (0.2f32, 0.2f32, 0.2f32, 1f32)));
    render.layer_data.attributes.layer_position = x::Vec2(6, 6);
    render.attributes.display_window = x::IntegerBounds::from_dimensions((width, height));
    render.write().to_file(folder.path("crop.exr")).unwrap();
    Picture::flat(width, height, 0.5).save(folder.path("plate.exr"));
    for found in folder.applied(&format!("crop.exr {OVER}"), "out.exr") {
        assert_eq!((found.width, found.height, found.at(0, 0)), (width, height, grey(0.5)));
    }
}

#[test]
fn a_plate_has_its_own_frame_numbers_and_a_missing_one_costs_only_its_frame() {
    let folder = Folder::new();
    (1001..=1003).for_each(|frame| front(4, 4).save(folder.path(&format!("sh.{frame}.exr"))));
    [1, 3]
        .into_iter()
        .for_each(|frame: i32| Picture::flat(4, 4, frame.into()).save(folder.path(&format!("plate.{frame:04}.exr"))));
    let plate = "--set inputs.plate.file=plate.####.exr --set inputs.plate.offset=-1000";
    let ran = folder.postfx(&format!("apply sh.####.exr {plate} -p 'over reads=scene,plate' -o out/####.exr"));
    assert_eq!(ran.fails(&["plate.0002.exr", "the input `plate`"]).err.matches("plate.0002").count(), 1);
    assert_eq!(folder.list("out"), ["1001.exr", "1003.exr"]);
    assert_eq!(folder.picture("out/1003.exr").at(0, 0), grey(3.0));

    Picture::flat(4, 4, 7.0).save(folder.path("sh.1002_bg.exr"));
    folder.postfx("apply sh.1002.exr --set inputs.plate.file={stem}_bg.exr -p 'over reads=scene,plate' -o a.exr").ok();
    assert_eq!(folder.picture("a.exr").at(0, 0), grey(7.0));
}

#[test]
fn a_mask_blends_a_pass_in_by_its_alpha_or_its_grey() {
    let (folder, scene, matte) = (Folder::new(), Picture::random(17, 9, 2), front(17, 9));
    scene.save(folder.path("scene.exr"));
    matte.save(folder.path("matte.exr"));
    // A painted mask is taken as it is stored, not decoded from sRGB.
    let painted: Vec<u8> = matte.alphas().iter().map(|alpha| (alpha * 255.0).round() as u8).collect();
    let encoder = png::Encoder::new(std::fs::File::create(folder.path("matte.png")).unwrap(), 17, 9);
    encoder.write_header().unwrap().write_image_data(&painted).unwrap();
    for (file, is_inverted, tolerance) in [("exr", false, 1e-6), ("exr", true, 1e-6), ("png", false, 5e-3)] {
        let expected = combined(&scene, &matte, |[r, g, b, a], [.., share]| {
            let gain = 1.0 + if is_inverted { 1.0 - share } else { share };
            [r * gain, g * gain, b * gain, a]
        });
        let pass = format!("-p 'exposure ev=1 mask=m mask_invert={is_inverted}'");
        let found = folder.applied(&format!("scene.exr --set inputs.m.file=matte.{file} {pass}"), "out.exr");
        found.iter().for_each(|found| found.assert_near(&expected, tolerance));
    }
    folder.postfx("apply scene.exr -p 'resize scale=2 mask=scene' -o no.png").fails(&["cannot be masked"]);
    folder.postfx("apply scene.exr -p 'downsample mask=scene' -o no.png").fails(&["cannot be masked"]);
}

#[test]
fn add_and_multiply_take_eight() {
    let (picture, reads) = (Picture::random(9, 5, 3).each(|value| value.min(1.5)), ["'scene'"; 8].join(","));
    for (effect, expected) in [("add", picture.each(|v| 8.0 * v)), ("multiply", picture.each(|v| v.powi(8)))] {
        let found = light(&format!("{effect} reads=[{reads}]"), &picture.linear());
        found.iter().for_each(|found| found.assert_near(&expected, 1e-5));
    }
}

#[test]
fn a_cdl_is_applied_in_the_space_that_it_was_made_in() {
    let (folder, picture) = (Folder::with_cases(&["show.ccc"]), Picture::ramp());
    picture.save(folder.path("in.exr"));
    // From the ASC's formula, and from S-2016-001 above its toe.
    let grade = |rgb: [f64; 3]| {
        let (slope, offset, power) = ([1.1, 1.0, 0.9], [0.01, 0.0, -0.01], [1.0, 1.05, 1.1]);
        let [r, g, b] = [0, 1, 2].map(|c| (rgb[c] * slope[c] + offset[c]).powf(power[c]));
        let luma = 0.2126 * r + 0.7152 * g + 0.0722 * b;
        [r, g, b].map(|value| luma + 0.85 * (value - luma))
    };
    let in_log = |rgb: [f64; 3]| grade(rgb.map(|v| (v.log2() + 9.72) / 17.52)).map(|v| (v * 17.52 - 9.72).exp2());
    for (space, expected) in [("linear", picture.map(grade)), ("ACEScct", picture.map(in_log))] {
        let arguments = format!("in.exr --input-space acescg -p 'cdl file=show.ccc id=sh010 space={space}'");
        folder.applied(&arguments, "out.exr").iter().for_each(|found| found.assert_near(&expected, 2e-4));
    }
    folder.postfx("apply in.exr -p 'cdl file=show.ccc id=sh01' -o no.png").fails(&["show.ccc", "sh010"]);
    folder.postfx("apply in.exr -p 'cdl file=show.ccc id=sh010 space=ACESct' -o no.png").fails(&["`ACESct`", "ACEScc"]);
    assert!(!folder.path("no.png").exists());
}

#[test]
fn passes_on_the_command_line_give_what_a_chain_file_gives() {
    let folder = Folder::with(&["samples/transparent.exr"]);
    folder.write("look.toml", toml("bloom | tonemap operator='agx' | scale factor=[1,0.5,0.25] | crop aspect=1"));
    folder.write("start.toml", toml("bloom | tonemap operator='agx'"));
    let rest = "-p 'scale factor=1,0.5,0.25' --pass 'crop aspect=1:1'";
    let picture = |arguments: &str| {
        folder.postfx(&format!("apply transparent.exr {arguments} -o out.png")).ok();
        folder.picture("out.png")
    };
    assert!(picture(&format!("-p bloom -p 'tonemap operator=agx' {rest}")) == picture("-c look.toml"));
    assert!(picture(&format!("-c start.toml {rest}")) == picture("-c look.toml"));
    folder.postfx("apply transparent.exr -p blom -o no.png").fails(&["--pass", "bloom"]);
    folder.postfx("apply transparent.exr -p 'tonemap agx' -o no.png").fails(&["`agx` sets nothing"]);
}
