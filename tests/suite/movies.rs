//! Movies, as ffprobe describes them and as ffmpeg decodes them by their own tags.

use std::os::unix::fs::PermissionsExt;

use crate::oracle::srgb;
use crate::support::*;

const COLOURS: [Rgba; 4] =
    [[0.18, 0.18, 0.18, 1.0], [0.8, 0.1, 0.05, 1.0], [0.02, 0.4, 0.1, 1.0], [0.05, 0.1, 0.45, 0.5]];

/// Frames 1 to 4, each of one of the colours.
fn shot(width: usize, height: usize) -> Folder {
    let folder = Folder::new();
    for (colour, frame) in COLOURS.into_iter().zip(1..) {
        Picture::new(width, height, |_, _| colour).save(folder.path(&format!("s.{frame}.exr")));
    }
    folder
}

fn probe(folder: &Folder, movie: &str) -> serde_json::Value {
    folder.shell(&format!("ffprobe -v error -show_streams -of json {movie}")).ok().json()["streams"][0].take()
}

/// The last pixel of each frame, in 8-bit codes.
fn decoded(folder: &Folder, movie: &str) -> Vec<[f64; 4]> {
    let filters = "scale=flags=accurate_rnd+full_chroma_int,format=rgba,crop=1:1:iw-1:ih-1";
    let bytes = folder.shell(&format!("ffmpeg -v error -i {movie} -vf {filters} -f rawvideo -")).ok().bytes;
    bytes.as_chunks::<4>().0.iter().map(|pixel| pixel.map(f64::from)).collect()
}

#[track_caller]
fn assert_shows(found: &[[f64; 4]], colours: &[Rgba], has_alpha: bool) {
    assert_eq!(found.len(), colours.len());
    for (found, &[r, g, b, a]) in found.iter().zip(colours) {
        let alpha = if has_alpha { a } else { 1.0 };
        let expected = [srgb(r / alpha), srgb(g / alpha), srgb(b / alpha), alpha].map(|value| value * 255.0);
        assert!((0..4).all(|c| (found[c] - expected[c]).abs() <= 3.0), "{found:?}, expected {expected:?}");
    }
}

#[test]
fn a_movie_has_the_right_colours_tags_and_sides_with_no_flags() {
    if !has_ffmpeg("the test of movies' colours") {
        return;
    }
    let folder = shot(65, 33);
    let cases = [("a.mp4", "", "High", 66), ("a.mov", "", "HQ", 66), ("b.mov", "--set encode.alpha=true", "4444", 65)];
    for (device, (movie, flags, profile, width)) in device_names().flat_map(|device| cases.map(|case| (device, case))) {
        folder.postfx(&format!("apply s.#.exr -o {movie} {flags} --device {device}")).ok();
        let stream = probe(&folder, movie);
        let told = ["profile", "color_space", "color_primaries", "color_transfer", "color_range", "r_frame_rate"];
        assert_eq!(
            told.map(|key| stream[key].as_str().unwrap()),
            [profile, "bt709", "bt709", "iec61966-2-1", "tv", "24/1"]
        );
        assert_eq!(stream["width"], width);
        assert_shows(&decoded(&folder, movie), &COLOURS, profile == "4444");
    }
}

#[test]
fn rate_aspect_and_hdr_reach_the_movie() {
    if !has_ffmpeg("the test of movies' tags") {
        return;
    }
    let folder = Folder::with_cases(&["anamorphic.exr"]);
    folder.postfx("apply anamorphic.exr -c hdr10 --fps 23.976 -o ./-a:b.mp4").ok();
    let stream = probe(&folder, "./-a:b.mp4");
    let told = ["sample_aspect_ratio", "r_frame_rate", "pix_fmt", "color_transfer", "color_space"];
    assert_eq!(
        told.map(|key| stream[key].as_str().unwrap()),
        ["2:1", "24000/1001", "yuv420p10le", "smpte2084", "bt2020nc"]
    );
}

#[test]
fn a_missing_frame_is_held() {
    if has_ffmpeg("the test of a movie's missing frame") {
        let folder = shot(16, 16);
        std::fs::remove_file(folder.path("s.3.exr")).unwrap();
        folder.postfx("apply s.#.exr -o a.mp4").fails(&["s.3.exr", "held"]);
        assert_shows(&decoded(&folder, "a.mp4"), &[COLOURS[0], COLOURS[1], COLOURS[1], COLOURS[3]], false);
    }
}

/// Runs postfx where the only program is an ffmpeg that is this script, if there is one.
fn with_ffmpeg(folder: &Folder, script: Option<&str>, arguments: &str) -> Ran {
    if let Some(script) = script {
        let path = folder.write("bin/ffmpeg", format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
    folder.command(arguments).env("PATH", folder.path("bin")).output().unwrap().into()
}

#[test]
fn a_missing_ffmpeg_or_encoder_is_found_before_any_work_and_stills_need_none() {
    let (folder, both) = (shot(16, 16), "apply s.#.exr -o out/#.png -o out/a.mp4");
    with_ffmpeg(&folder, None, both).fails(&["a.mp4", "needs ffmpeg", "apt install ffmpeg"]);
    with_ffmpeg(&folder, None, "apply s.1.exr -o still.png").ok();
    with_ffmpeg(&folder, Some("echo ' V..... prores_ks'"), both).fails(&["a.mp4", "libx264"]);
    assert_eq!(folder.list("out"), [""; 0]);
}

#[test]
fn a_movie_whose_encoder_fails_is_absent_and_spares_the_old_one() {
    let folder = shot(256, 256);
    folder.write("out/a.mp4", "old");
    let script = r#"case "$*" in *-encoders*) echo libx264; exit;; esac
        for last; do :; done; echo half > "${last#file:}"; echo 'No space left on device' >&2; exit 1"#;
    with_ffmpeg(&folder, Some(script), "apply s.#.exr -o out/a.mp4").fails(&["a.mp4", "No space left"]);
    assert!(folder.list("out") == ["a.mp4"] && folder.bytes("out/a.mp4") == b"old");
}
