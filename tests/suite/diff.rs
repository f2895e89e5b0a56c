//! `postfx diff`. tests/reference/flip.py holds every pixel of FLIP against NVIDIA's evaluator.

use postfx::ColorSpace;
use postfx::diff::Comparer;
use serde_json::{Value, json};

use crate::support::*;

fn waves(blue: f64) -> Picture {
    Picture::new(45, 31, |x, y| [0.5 + 0.4 * (x as f64 / 3.0).sin(), f64::from(y > 12) * 0.8, blue, 1.0])
}

/// The exit status must agree with the report.
#[track_caller]
fn diff(folder: &Folder, arguments: &str) -> Value {
    let ran = folder.postfx(&format!("diff {arguments} --json"));
    assert_eq!(ran.status, Some(i32::from(ran.json()["passed"] != true)), "{}", ran.err);
    ran.json()["files"].take()
}

fn problems(pair: &Value) -> String {
    pair["problems"].to_string()
}

#[test]
fn flip_is_that_of_nvidias_evaluator() {
    // From flip-evaluator 1.7, for these pictures as sRGB, and as light raised to the fourth power.
    let light = |picture: Picture| picture.each(|value| 30.0 * value.powi(4));
    let cases = [
        ([waves(0.2), waves(0.4)], ColorSpace::SRGB, 0.37003),
        ([light(waves(0.2)), light(waves(0.4))], ColorSpace::LINEAR_REC709, 0.45117),
    ];
    for device in devices() {
        for ([reference, test], space, expected) in &cases {
            let (found, map) = Comparer::new(&device).compare(&reference.image(*space), &test.image(*space)).unwrap();
            let mean = Picture::of(&map).reds().iter().sum::<f64>() / 45.0 / 31.0;
            assert!((found.flip.unwrap() - expected).abs() < 1e-3 && (mean - expected).abs() < 1e-3, "{found:?}");
        }
    }
}

#[test]
fn plain_figures_are_exact_at_any_scale_and_each_limit_decides() {
    let folder = Folder::new();
    for scale in [1e-9f32, 1.0, 1e9].map(f64::from) {
        let mut test = Picture::flat(40, 25, 0.0);
        test.save(folder.path("a.exr"));
        (test.pixels[7 * 40 + 3][1], test.pixels[900][2]) = (0.5 * scale, -0.25 * scale);
        test.save(folder.path("b.exr"));
        for device in device_names() {
            let found = &diff(&folder, &format!("a.exr b.exr --device {device}"))[0];
            let psnr = -10.0 * (0.3125 * scale * scale / 3000.0).log10();
            assert!((found["psnr"].as_f64().unwrap() - psnr).abs() < 1e-4, "{found}");
            assert!((found["max_error"].as_f64().unwrap() / scale - 0.5).abs() < 1e-6);
            assert_eq!(
                [&found["max_error_at"], &found["differing_pixels"], &found["passed"]],
                [&json!([3, 7]), &json!(2), &json!(false)]
            );
        }
    }
    Picture::flat(9, 9, 0.5).save(folder.path("a.exr"));
    Picture::flat(9, 9, 0.6).save(folder.path("b.exr"));
    for (limits, passes) in [
        ("--max-error 0.11", true),
        ("--max-error 0.09", false),
        ("--min-psnr 19.9", true),
        ("--min-psnr 20.1", false),
        ("--max-flip 0.5", true),
        ("--max-flip 0.01", false),
        ("--max-flip 0.5 --min-psnr 30", false),
    ] {
        assert_eq!(diff(&folder, &format!("a.exr b.exr {limits}"))[0]["passed"], passes, "{limits}");
    }
}

#[test]
fn it_compares_light_whatever_the_format_and_space() {
    let folder = Folder::new();
    waves(0.3).save(folder.path("a.exr"));
    folder.postfx("apply a.exr -o wide.exr --set encode.primaries=acescg").ok();
    folder.postfx("apply a.exr -o a.png -o a.pfm").ok();
    folder.postfx("apply a.png -o deep.tif --set encode.depth=16").ok();
    for pair in [
        "a.exr a.exr",
        "a.exr wide.exr",
        "a.pfm a.exr",
        "a.png deep.tif",
        "a.exr a.png --max-error 0.005 --max-flip 0.03",
    ] {
        assert_eq!(diff(&folder, pair)[0]["passed"], true, "{pair}");
    }
    assert_eq!(diff(&folder, "a.exr a.png")[0]["passed"], false);
}

#[test]
fn alpha_nans_layers_and_sizes_count() {
    let folder = Folder::new();
    let changed = |name: &str, pixel: Rgba| {
        Picture::new(16, 16, |x, _| if x < 8 { pixel } else { grey(0.5) }).save(folder.path(name));
    };
    changed("black.exr", grey(0.0));
    changed("clear.exr", [0.0; 4]);
    changed("nan.exr", [f64::NAN, 0.0, 0.0, 1.0]);
    assert!(problems(&diff(&folder, "black.exr clear.exr --max-flip 0.1")[0]).contains("alpha's FLIP"));
    let nan = &diff(&folder, "black.exr nan.exr --max-error 9")[0];
    assert!(problems(nan).contains("NaN") && nan["differing_pixels"] == 128);

    save_layers(folder.path("a.exr"), (16, 1), |_| 1.0);
    // Only the channels from the eleventh on reach this far along the row.
    save_layers(folder.path("b.exr"), (16, 1), |index| if index == 25 { 2.0 } else { 1.0 });
    let found = &diff(&folder, "a.exr b.exr")[0];
    assert!(found["layer"] == "aov10" && found["layers"].as_array().unwrap().len() == 16, "{found}");
    assert_eq!(diff(&folder, "a.exr b.exr --layer aov9")[0]["passed"], true);
    folder.postfx("apply a.exr -o alone.exr --set encode.layers=drop").ok();
    assert!(problems(&diff(&folder, "a.exr alone.exr")[0]).contains("only the reference has `aov10`"));
    let sizes = &diff(&folder, "a.exr black.exr --max-flip 1")[0];
    assert!(problems(sizes).contains("16x1 and 16x16") && sizes["flip"].is_null());
}

#[test]
fn folders_and_shots_are_paired_and_a_bad_file_costs_only_its_pair() {
    let folder = Folder::new();
    for (name, blue) in [
        ("old/a.0001.exr", 0.2),
        ("old/a.0002.exr", 0.2),
        ("old/a.0003.exr", 0.2),
        ("old/deep/b.exr", 0.2),
        ("new/a.0001.exr", 0.2),
        ("new/deep/b.exr", 0.6),
        ("v2.0001.exr", 0.2),
        ("v2.0002.exr", 0.6),
        ("v2.0004.exr", 0.2),
    ] {
        waves(blue).save(folder.write(name, ""));
    }
    folder.write("new/a.0002.exr", &folder.bytes("old/a.0002.exr")[..400]);
    folder.write("new/notes.txt", "no picture");
    let verdicts =
        |files: &Value| files.as_array().unwrap().iter().map(|pair| pair["passed"] == true).collect::<Vec<_>>();
    let files = diff(&folder, "old new -o 'heat/{stem}.png'");
    assert_eq!(verdicts(&files), [true, false, false, false]);
    assert!(problems(&files[1]).contains("a.0002.exr") && problems(&files[2]).contains("no partner in new"));
    assert_eq!(folder.list("heat"), ["a.0001.png", "b.png"]);
    let [calm, hot] = ["heat/a.0001.png", "heat/b.png"].map(|name| folder.picture(name));
    // Magma starts at (0, 0, 4) and ends at (252, 253, 191), and the legend hides none of the picture.
    assert_codes(&calm.codes(44, 30), [0, 0, 4]);
    assert_codes(&calm.codes(44, 32), [252, 253, 191]);
    assert!(hot.codes(20, 20)[0] > 100);

    let files = diff(&folder, "'old/a.####.exr' 'v2.####.exr'");
    assert!(
        verdicts(&files) == [true, false, false, false]
            && files[2]["test"].is_null()
            && files[3]["reference"].is_null()
    );
    assert_eq!(verdicts(&diff(&folder, "old new/a.0001.exr")), [true]);
    folder.postfx("diff old new -o heat.png").fails(&["same output", "{stem}"]);
    folder.postfx("diff v2.0001.exr v2.0002.exr -o v2.0001.exr").fails(&["this is an input"]);
}
