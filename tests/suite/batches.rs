//! Shots, through the real binary.

use std::io::Read;
use std::process::Stdio;

use serde_json::Value;

use crate::support::*;

/// Frames `in/s.NNNN.exr`, each a flat grey that tells which it is.
pub fn shot(frames: impl IntoIterator<Item = i64>) -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("in")).unwrap();
    for (index, frame) in frames.into_iter().enumerate() {
        Picture::flat(40, 30, 0.01 * (index + 1) as f64).save(folder.path(&format!("in/s.{frame:04}.exr")));
    }
    folder
}

pub fn column(ran: &Ran, key: &str) -> Vec<Value> {
    ran.json()["files"].as_array().unwrap().iter().map(|file| file[key].clone()).collect()
}

/// The first letter of each file's status.
pub fn statuses(ran: &Ran) -> String {
    column(ran, "status").iter().map(|status| &status.as_str().unwrap()[..1]).collect()
}

pub const APPLY: &str = "apply in/s.####.exr -o out/s.####.png --report -";

#[test]
fn a_bad_or_missing_frame_costs_only_itself() {
    let folder = shot(1001..=1006);
    let whole = folder.bytes("in/s.1004.exr");
    folder.write("in/s.1004.exr", &whole[..whole.len() - 9]);
    assert_eq!(statuses(&folder.postfx(APPLY).fails(&["s.1004.exr", "5 written, 0 skipped, 1 failed"])), "wwwfww");
    std::fs::remove_file(folder.path("in/s.1004.exr")).unwrap();
    for frames in ["", "--frames 1001-1006"] {
        assert_eq!(statuses(&folder.postfx(&format!("{APPLY} {frames}")).fails(&["s.1004.exr"])), "wwwfww");
    }
    assert_eq!(folder.list("out"), [1001, 1002, 1003, 1005, 1006].map(|frame| format!("s.{frame}.png")));
    assert_eq!(statuses(&folder.postfx(&format!("{APPLY} --frames 1001-1006x2")).ok()), "www");
}

#[test]
fn nothing_matching_is_an_error() {
    let folder = shot([1]);
    folder.postfx("apply in/t.####.exr -o t.####.png").fails(&["t.####.exr", "no frames match"]);
    folder.postfx("apply in/*.hdr -o {stem}.png").fails(&["no files match"]);
}

#[test]
fn frames_are_found_in_numeric_order() {
    let frames = [-2, -1, 0, 1, 9999, 10000, 1234567];
    let folder = shot(frames);
    for input in ["in/s.####.exr", "in/s.%04d.exr", "in/*.exr"] {
        assert_eq!(column(&folder.postfx(&format!("apply {input} -o out/%04d.png --report -")).ok(), "frame"), frames);
    }
    assert_eq!(
        column(&folder.postfx(&format!("{APPLY} --frames -2-0")).ok(), "output"),
        ["out/s.-002.png", "out/s.-001.png", "out/s.0000.png"]
    );
}

#[test]
fn frames_may_differ_in_size_and_be_named_by_stem() {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("take [2]")).unwrap();
    (1..12).for_each(|width| Picture::flat(width, 3, 0.18).save(folder.path(&format!("take [2]/é {width}.exr"))));
    folder.postfx("apply 'take [2]/*.exr' --chain aces_fxaa --set tonemap.operator=reinhard -o out/{stem}_x.png").ok();
    (1..12).for_each(|width| {
        folder.picture(&format!("out/é {width}_x.png")).assert_near(&Picture::flat(width, 3, 109.0 / 255.0), 1e-6)
    });
}

#[test]
fn harm_is_refused_before_any_work() {
    let folder = shot(1..=2);
    let before = folder.bytes("in/s.0002.exr");
    folder.postfx("apply in/s.0001.exr in/s.0002.exr -o a.png").fails(&["s.0001.exr", "s.0002.exr", "same output"]);
    folder.postfx("apply in/s.####.exr -o a.png --shard 1/2").fails(&["same output"]);
    folder.postfx("apply in/s.####.exr -o new/../in/./s.####.exr").fails(&["would be overwritten"]);
    folder.postfx("apply in/s.####.exr --frames 1 -o in/s.0002.exr").fails(&["would be overwritten"]);
    folder.postfx("apply in/s.0002.exr -o a.png --report in/s.0002.exr").fails(&["would be overwritten"]);
    folder.postfx("sheet in/s.0002.exr --vary tonemap.ev=1,2 -o in/s.0002.exr").fails(&["would be overwritten"]);
    #[cfg(unix)]
    folder
        .shell("ln -s in/s.0002.exr link.exr; postfx apply in/s.0002.exr -o link.exr || (rm link.exr; false)")
        .fails(&["would be overwritten"]);
    assert!(folder.list("") == ["in"] && folder.bytes("in/s.0002.exr") == before);
}

#[test]
fn resume_redoes_just_what_is_broken_or_changed() {
    let folder = shot(1..=5);
    let table = std::fs::read_to_string(repository("tests/cases/identity.cube")).unwrap();
    folder.write("look.cube", &table);
    folder.write("look.toml", toml("tonemap | lut file='look.cube'"));
    let resume = |more: &str| statuses(&folder.postfx(&format!("{APPLY} --chain look.toml --resume {more}")).ok());
    folder.postfx(&format!("{APPLY} --chain look.toml")).ok();
    assert_eq!(resume(""), "sssss");

    let mut whole = folder.bytes("out/s.0002.png");
    folder.write("out/s.0001.png", "");
    folder.write("out/s.0002.png", &whole[..whole.len() - 1]);
    Picture::flat(40, 30, 0.5).save(folder.path("in/s.0003.exr"));
    whole = folder.bytes("out/s.0004.png");
    *whole.iter_mut().nth_back(50).unwrap() ^= 1;
    folder.write("out/s.0004.png", whole);
    assert_eq!(resume(""), "wwwws");

    folder.write(
        "look.toml",
        format!("# Only the comment and the order are new.\n{}", toml("tonemap ev=0.0 | lut file='./look.cube'")),
    );
    assert_eq!(resume(""), "sssss");
    folder.write("look.cube", table.replace("1 1 1", "1 1 0.5"));
    assert_eq!(resume(""), "wwwww");
    for change in ["--set tonemap.ev=1", "--input-space acescg", "--set encode.depth=16"] {
        assert_eq!([resume(change), resume(change), resume("")], ["wwwww", "sssss", "wwwww"]);
    }
}

#[test]
fn every_format_can_be_resumed_and_holds_no_path() {
    let folder = shot([1]);
    for extension in ["exr", "png", "jpg", "tif", "webp", "hdr"] {
        let (output, resume) = (format!("out.{extension}"), || {
            statuses(&folder.postfx(&format!("apply in/s.0001.exr -o out.{extension} --resume --report -")).ok())
        });
        assert_eq!([resume(), resume()], ["w", "s"]);
        let whole = folder.bytes(&output);
        folder.write(&output, &whole[..whole.len() - 3]);
        assert!(
            resume() == "w" && folder.bytes(&output) == whole && !String::from_utf8_lossy(&whole).contains("s.0001")
        );
    }
}

#[test]
fn shards_and_thread_counts_give_the_same_bytes() {
    let folder = Folder::new();
    (1..=5).for_each(|frame| {
        Picture::random(150, 600, frame).each(|value| value * frame as f64).save(folder.path(&format!("s.{frame}.exr")))
    });
    folder.write("look.toml", toml("auto_exposure | bloom | tonemap | fxaa | grain | encode dither=true"));
    folder.postfx("apply s.#.exr --chain look.toml -o one/#.png --threads 1").ok();
    (1..=3).for_each(|shard| {
        drop(
            folder
                .postfx(&format!(
                    "apply s.#.exr --chain look.toml -o many/#.png --shard {shard}/3 --threads {}",
                    2 * shard + 1
                ))
                .ok(),
        )
    });
    folder.postfx("apply s.#.exr --chain look.toml -o some/#.png --frames 4").ok();
    assert_eq!((folder.list("many"), folder.list("some")), (folder.list("one"), vec!["4.png".into()]));
    assert!(
        (1..=5).all(|frame| folder.bytes(&format!("one/{frame}.png")) == folder.bytes(&format!("many/{frame}.png")))
    );
    assert!(folder.bytes("one/4.png") == folder.bytes("some/4.png"));
}

#[test]
fn exposure_is_locked_smoothed_or_pinned() {
    let folder = shot([]);
    for frame in 1..=5 {
        Picture::dot(40, 30, (9, 9), if frame == 3 { 5000.0 } else { 0.045 }, 0.045)
            .save(folder.path(&format!("in/s.{frame:04}.exr")));
    }
    folder.write("auto.toml", toml("auto_exposure | tonemap"));
    let evs = |more: &str| column(&folder.postfx(&format!("{APPLY} --chain auto.toml {more}")).ok(), "ev");
    assert_eq!([evs(""), evs("--set auto_exposure.over=frame")], [[2.0; 5]; 2]);

    Picture::flat(40, 30, 0.045 * 32.0).save(folder.path("in/s.0005.exr"));
    assert_eq!(evs("--set auto_exposure.over=frame --set auto_exposure.smooth=1"), [2.0, 2.0, 2.0, 0.75, -1.333]);
    assert_eq!(evs(""), [1.0; 5]);
    let metered = folder.picture("out/s.0001.png");
    folder.postfx(&format!("{APPLY} --chain auto.toml --set auto_exposure.ev=1")).ok();
    assert_eq!(folder.picture("out/s.0001.png"), metered);

    folder.write("in/s.0005.exr", "junk");
    let ran = folder.postfx(&format!("{APPLY} --chain auto.toml")).fails(&["s.0005.exr"]);
    assert_eq!(statuses(&ran), "wwwwf");
    assert_eq!(evs("--frames 1-4"), [2.0; 4]);
    folder.postfx(&format!("{APPLY} --chain auto.toml --frames 1 --strict")).fails(&["metered without", "s.0005.exr"]);
}

#[test]
fn pipes_carry_frames_in_order() {
    let folder = shot(1..=9);
    let raw = folder.postfx("apply in/s.####.exr -o - --format raw --threads 4").ok().bytes;
    let codes = (1..=9)
        .flat_map(|frame| vec![(crate::oracle::srgb(0.01 * f64::from(frame)) * 255.0).round() as u8; 40 * 30 * 3]);
    assert!(raw == codes.collect::<Vec<_>>());

    // One layout throughout, though only the last frame needs alpha.
    Picture::new(40, 30, |_, _| [0.1, 0.1, 0.1, 0.5]).save(folder.path("in/s.0009.exr"));
    let stream = folder.postfx("apply in/s.####.exr --set encode.alpha=true -o -").ok().bytes;
    let colour_types: Vec<u8> =
        stream.windows(14).filter(|bytes| bytes.starts_with(b"IHDR")).map(|bytes| bytes[13]).collect();
    assert_eq!(colour_types, [6; 9]);
    Picture::flat(4, 3, 0.1).save(folder.path("in/s.0002.exr"));
    assert_eq!(
        folder.postfx("apply in/s.####.exr -o - --format raw").fails(&["s.0002.exr", "size differs"]).bytes.len(),
        9 * 40 * 30 * 3
    );

    let input = std::fs::File::open(folder.path("in/s.0001.exr")).unwrap();
    folder.write("piped.png", Ran::from(folder.command("apply - -o -").stdin(input).output().unwrap()).ok().bytes);
    assert_eq!(folder.picture("piped.png").codes(0, 0), [25, 25, 25, 255]);
}

/// A shot that takes a while.
pub fn long_shot() -> Folder {
    let folder = Folder::new();
    Picture::random(400, 300, 1).save(folder.path("s.001.exr"));
    (2..=150).for_each(|frame| {
        std::fs::hard_link(folder.path("s.001.exr"), folder.path(&format!("s.{frame:03}.exr"))).unwrap()
    });
    folder
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = long_shot();
    let mut child = folder
        .command("apply s.###.exr --chain reinhard -o -")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).ok().err, "");
}

#[cfg(unix)]
#[test]
fn a_failed_write_keeps_the_old_file_and_leaves_nothing() {
    let folder = Folder::with(&["samples/scene.exr"]);
    folder.write("out/a.png", "old");
    folder.shell("ulimit -f 64; postfx apply scene.exr -o out/a.png").fails(&["cannot write out/a.png"]);
    assert!(folder.list("out") == ["a.png"] && folder.bytes("out/a.png") == b"old");
    // Not even root can make a folder where a file is.
    folder.postfx("apply scene.exr -o out/a.png/b.png").fails(&["cannot write out/a.png/b.png"]);
    assert!(
        folder
            .shell("umask 027; postfx apply scene.exr -o new.png -q; ls -l new.png")
            .ok()
            .out
            .starts_with("-rw-r-----")
    );
}

#[test]
fn a_strict_run_does_not_resume_past_a_frame_with_warnings() {
    let folder = Folder::with(&["tests/cases/one_nan.exr"]);
    let apply = "apply one_nan.exr -o out.png --resume --report -";
    assert_eq!(["w", "s"].map(|_| statuses(&folder.postfx(apply).ok())), ["w", "s"]);
    folder.postfx(&format!("{apply} --strict")).fails(&["NaN"]);
}

#[test]
fn no_frame_of_a_further_input_is_overwritten() {
    let folder = shot(1..=2);
    for matte in ["m.0001.exr", "m.0002.exr"] {
        folder.write(matte, folder.bytes("in/s.0001.exr"));
    }
    folder.write("c.toml", "inputs.m.file = 'm.####.exr'\n".to_owned() + &toml("add reads=['scene','m']"));
    folder.postfx("apply in/s.####.exr --frames 1 -c c.toml -o m.0002.exr").fails(&["would be overwritten"]);
    folder.postfx("sheet in/s.0002.exr -c c.toml --vary add.amount=1,2 -o m.0002.exr").fails(&["would be overwritten"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_glob_passes_over_hidden_files_and_other_extensions() {
    let folder = shot([1]);
    folder.shell("touch in/caf$'\\351'.txt; cp in/s.0001.exr in/.hidden.exr").ok();
    assert_eq!(column(&folder.postfx("apply ./in/*.exr -o o/{stem}.png --report -").ok(), "output"), ["o/s.0001.png"]);
    assert_eq!(column(&folder.postfx("apply in/.h*.exr -o o/{stem}.png --report -").ok(), "output"), ["o/.hidden.png"]);
}

#[test]
#[cfg(unix)]
fn links_and_redirected_logs_survive_being_written_to() {
    let folder = shot([1]);
    folder.shell("ln -s real.png link.png; echo before >log").ok();
    folder.shell("postfx apply in/s.0001.exr -o link.png -q --report /dev/stdout >>log").ok();
    assert!(folder.path("link.png").is_symlink() && folder.path("real.png").is_file());
    assert!(folder.bytes("log").starts_with(b"before\n{"));
}

#[test]
#[cfg(unix)]
fn a_pipe_is_never_half_read() {
    let folder = shot(1..=2);
    folder.shell("postfx apply 'in/s.####.exr' -o - | postfx apply - -o out.png").fails(&["several images"]);
    let metered = "postfx apply in/s.0001.exr - -c thumbnail -o '{stem}.png' <in/s.0002.exr";
    folder.shell(metered).fails(&["auto_exposure.ev"]);
}

#[test]
fn a_piped_shot_lies_over_black_and_a_piped_picture_keeps_its_alpha() {
    let folder = Folder::new();
    for name in ["s.1.exr", "s.2.exr"] {
        Picture::new(4, 4, |_, _| [0.18, 0.18, 0.18, 0.25]).save(folder.path(name));
    }
    for (arguments, codes) in [
        ("s.#.exr", [118, 118, 118, 255]),
        ("s.[1].exr", [118, 118, 118, 255]),
        ("s.#.exr --frames 2", [118, 118, 118, 255]),
        ("s.1.exr --set encode.alpha=false", [118, 118, 118, 255]),
        ("s.1.exr", [221, 221, 221, 64]),
    ] {
        folder.write("first.png", folder.postfx(&format!("apply {arguments} -o -")).ok().bytes);
        assert_eq!(folder.picture("first.png").codes(0, 0), codes, "{arguments}");
    }
}

#[test]
fn the_frame_is_the_number_that_varies_however_the_shot_is_named() {
    let folder = Folder::new();
    for frame in 8..=11 {
        for name in [format!("versioned/shot_{frame}_v2.exr"), format!("take #2.{frame:04}.exr")] {
            folder.write(&name, std::fs::read(repository("tests/cases/rgbz.exr")).unwrap());
        }
    }
    let frames = |ran: Ran| {
        ran.ok().json()["files"]
            .as_array()
            .unwrap()
            .iter()
            .map(|file| file["frame"].as_i64().unwrap())
            .collect::<Vec<_>>()
    };
    for input in [
        "'versioned/*.exr'",
        "'take #2.%04d.exr'",
        "'take #2.$F4.exr'",
        "'take #2.@@@@.exr'",
        "versioned/shot_{8..11}_v2.exr",
    ] {
        assert_eq!(frames(folder.shell(&format!("postfx apply {input} -o 'out/$F2.png' --report -"))), [8, 9, 10, 11]);
    }
    folder.postfx("apply 'take #2.0008.exr' -o 'out/take #2.png'").ok();
    assert_eq!(folder.list("out"), ["08.png", "09.png", "10.png", "11.png", "take #2.png"]);
}
