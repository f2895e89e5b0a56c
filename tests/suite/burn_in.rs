//! The `text` effect.

use postfx::{FileFormat, Options, Processor};

use crate::support::*;

/// The picture with this text on it.
fn lettered(folder: &Folder, arguments: &str, text: &str) -> Picture {
    let set = format!("text.text={}", toml::Value::from(text));
    let mut command = folder.command(&format!("apply {arguments} -p 'text size=0.3' -o out.png"));
    Ran::from(command.args(["--set", &set]).output().unwrap()).ok();
    folder.picture("out.png")
}

#[test]
fn fields_are_filled_in_and_what_they_hold_stays_text() {
    let folder = Folder::new();
    Picture::flat(400, 60, 0.2).save(folder.path("a{frame}.1001.exr"));
    let text = |text| lettered(&folder, "a{frame}.1001.exr --fps 25", text);
    assert!(text("{stem}") == text("a{{frame}}.1001") && text("{stem}") != text("a1001.1001"));
    assert!(text("{name} {frame}") == text("a{{frame}} 1001"));
    assert!(text("{timecode}") == text("00:00:40:01"));
}

#[test]
fn an_attribute_is_shown_or_named_as_missing() {
    let folder = Folder::with(&["samples/shot/sh010.1001.exr"]);
    assert!(lettered(&folder, "sh010.1001.exr", "{meta:Scene}") == lettered(&folder, "sh010.1001.exr", "Scene"));
    let fails =
        |pass: &str, words| folder.postfx(&format!("apply sh010.1001.exr -p 'text {pass}' -o no.png")).fails(words);
    fails("text={meta:Camra}", &["sh010.1001.exr", "did you mean `Camera`"]);
    fails("text={frames}", &["did you mean `frame`"]);
    fails("text=a font=gone.ttf", &["gone.ttf", "missing"]);
    fails("text=a font=sh010.1001.exr", &["not a TrueType or OpenType font"]);
    assert!(!folder.path("no.png").exists());
}

#[test]
fn text_is_legible_on_any_picture_and_leaves_the_rest_alone() {
    for ground in [0.0, 0.2, 1.0, 50.0] {
        let picture = Picture::flat(200, 100, ground);
        for found in light("text text='HHHH' size=0.2", &picture.linear()) {
            // Along the bar of the letters, WCAG's contrast for large text is 3, and its strictest 7.
            let band: Vec<f64> =
                (65..85).flat_map(|y| (16..54).map(move |x| (x, y))).map(|(x, y)| found.at(x, y)[1]).collect();
            let (darkest, lightest) = band.iter().fold((f64::MAX, 0.0f64), |(low, high), &v| (low.min(v), high.max(v)));
            assert!((lightest.min(1.0) + 0.05) / (darkest + 0.05) > 6.5, "{darkest} and {lightest} on {ground}");
            assert!((0..100).all(|y| found.at(100, y) == picture.at(100, y).map(|v| f64::from(v as f32))));
        }
    }
}

#[test]
fn each_frame_gets_its_own_text_from_one_processor() {
    for device in devices() {
        let processor = Processor::new(chain("text text='{frame}'"), device.clone(), Options::default());
        let mut frame = postfx::Frame::from(Picture::flat(90, 40, 0.2).image(postfx::ColorSpace::LINEAR_REC709));
        for number in [8, 1234, 8] {
            frame.number = number;
            let (text, input) = (format!("text text='{number}'"), Picture::flat(90, 40, 0.2).linear());
            let expected = run_on(device.clone(), &text, &input, FileFormat::Png, Options::default());
            assert!(Picture::of(&processor.run(&frame, FileFormat::Png).unwrap().image) == expected);
        }
    }
}

#[test]
fn changing_text_does_not_plan_again() {
    let folder = Folder::new();
    (9..=11).for_each(|frame| Picture::ramp().save(folder.path(&format!("s.{frame}.exr"))));
    let ran = folder.postfx("apply s.#.exr -c dailies -o o.#.png --verbose").ok();
    assert_eq!(ran.err.matches("planned").count(), 1, "{}", ran.err);
}
