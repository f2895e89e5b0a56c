//! Transparent pictures. The rules that hold for every effect are in `properties`.

use postfx::FileFormat;

use crate::oracle;
use crate::support::*;

#[test]
fn a_neutral_grade_and_a_view_leave_edges_and_fire_as_they_came() {
    let original = Picture::read(repository("tests/cases/edge_and_fire.exr"));
    light("grade", &case("edge_and_fire.exr")).iter().for_each(|found| found.assert_near(&original, 1e-6));
    light("ocio", &case("edge_and_fire.exr"))
        .iter()
        .for_each(|found| assert_eq!(found.alphas(), [0.25, 0.0, 0.5, 1.0]));
}

#[test]
fn a_bright_edge_keeps_its_matte_while_fire_stays_visible() {
    for found in encoded("tonemap operator='reinhard'", &case("edge_and_fire.exr")) {
        assert_codes(&found.codes(0, 0), [248, 248, 248, 64]);
        assert_codes(&found.codes(2, 0), [109, 109, 109, 128]);
        let fire = [0.8, 0.3, 0.05].map(|light| (255.0 * oracle::srgb(light / (1.0 + light))).round() as i32);
        assert_codes(&found.over_black().codes(1, 0), fire);
    }
}

#[test]
fn a_transparent_render_matches_the_png_that_blender_saves() {
    let blenders = Picture::read(repository("tests/reference/blender_matte.png"));
    assert!(blenders.alphas().iter().filter(|&&alpha| alpha > 0.0 && alpha < 1.0).count() > 50);
    for chain in ["copy", "grade"] {
        let input = Input::File(repository("tests/reference/blender_matte.exr"));
        encoded(chain, &input).iter().for_each(|found| found.assert_near(&blenders, CODE));
    }
}

#[test]
fn a_glow_over_black_is_the_flattened_picture_with_no_ring_at_the_matte() {
    let sample = Input::File(repository("samples/transparent.exr"));
    for chain in ["bloom | tonemap | fxaa", "grade contrast=1.3 | bloom | tonemap operator='agx' | sharpen | grain"] {
        for input in [&case("lamp.exr"), &sample] {
            let flattened = run(chain, input, FileFormat::Jpeg);
            for (found, flattened) in encoded(chain, input).iter().zip(&flattened) {
                found.over_black().assert_near(flattened, 3.0 * CODE);
            }
        }
    }
    let lamp = &encoded("bloom | tonemap | fxaa", &case("lamp.exr"))[0];
    assert!(lamp.pixels.iter().any(|pixel| (0.1..0.3).contains(&pixel[3])) && lamp.at(0, 0)[3] < 0.02);
}

#[test]
fn fire_that_a_filter_mixes_into_a_matte_leaves_no_ring() {
    let picture = Picture::new(40, 20, |x, y| if 3 * y > x { grey(0.02) } else { [0.8, 0.3, 0.05, 0.0] });
    for chain in ["tonemap | fxaa", "blur | tonemap", "resize scale=0.7 | tonemap", "tonemap | fxaa | grain"] {
        for (found, flattened) in
            encoded(chain, &picture.linear()).iter().zip(encoded(chain, &picture.opaque().linear()))
        {
            found.over_black().assert_near(&flattened, 3.0 * CODE);
        }
    }
}

#[test]
fn alpha_that_is_zero_everywhere_is_taken_as_unused() {
    let folder = Folder::with_cases(&["zero_alpha.exr", "zero_alpha.png"]);
    folder.assert_gives("zero_alpha.exr --chain review", [86, 57, 15, 255]);
    folder.applied("zero_alpha.png", "out.jpg").iter().for_each(|found| assert_codes(&found.codes(0, 0), BRICK));
    assert!(folder.postfx("apply zero_alpha.exr -o out.png").ok().err.contains("--input-alpha"));
    let info = folder.info("zero_alpha.exr");
    assert_eq!((&info["alpha"], &info["alpha_range"]), (&"unused".into(), &serde_json::json!([0.0, 0.0])));

    folder.postfx("apply zero_alpha.exr --chain reinhard -o out.exr").ok();
    assert_eq!(folder.info("out.exr")["alpha_range"], serde_json::json!([0.0, 0.0]));
    assert!((folder.picture("out.exr").at(0, 0)[0] - 0.18 / 1.18).abs() < 1e-6);
}

#[test]
fn input_alpha_overrides_the_file() {
    let folder = Folder::with_cases(&["zero_alpha.exr", "alpha.exr"]);
    folder.assert_gives("alpha.exr --input-alpha straight", [85, 85, 85, 128]);
    folder.assert_gives("alpha.exr --input-alpha ignore", [85, 85, 85, 255]);
    folder.assert_gives("zero_alpha.exr --input-alpha premultiplied --strict", [255, 183, 84, 118]);
    folder.postfx("apply alpha.exr -o straight.png").ok();
    folder.assert_gives("straight.png --input-alpha premultiplied", [235, 235, 235, 128]);
}

#[test]
fn a_background_comes_out_exactly_and_is_blended_as_in_a_browser() {
    let picture = Picture::new(3, 1, |x, _| [[0.0; 4], [0.09, 0.09, 0.09, 0.5], grey(0.18)][x]);
    for format in [FileFormat::Png, FileFormat::Jpeg] {
        for found in run("copy | encode background='#ff8001'", &picture.linear(), format) {
            assert_eq!([found.codes(0, 0), found.codes(2, 0)], [[255, 128, 1, 255], [118, 118, 118, 255]]);
            assert_codes(&found.codes(1, 0), [186, 123, 59, 255]);
        }
    }
    for found in
        encoded("bloom | tonemap | grade offset=0.1 | encode background='#fff'", &picture.each(|_| 0.0).linear())
    {
        assert_eq!(found.codes(0, 0), [255; 4]);
    }
    // In linear light it is an ordinary `over`, and in PQ the colour is as bright as linear 1.
    let expected = Picture::new(3, 1, |x, _| grey([1.0, 0.59, 0.18][x]));
    light("copy | encode background='#fff'", &picture.linear())
        .iter()
        .for_each(|found| found.assert_near(&expected, 1e-5));
    for found in encoded("copy | encode background='#fff' transfer='pq' white_nits=203", &picture.linear()) {
        assert!((found.at(0, 0)[0] - 0.5807).abs() < 2e-4);
    }
    Folder::new().postfx("check reinhard --set encode.background=white").fails(&["not a colour", "#ffffff"]);
}
