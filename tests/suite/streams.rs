//! Outputs that are not regular files.

use crate::batches::{shot, statuses};
use crate::oracle::srgb;

/// The code of each 40×30 frame in a raw stream.
fn codes(raw: &[u8]) -> Vec<u8> {
    let frames = raw.chunks(40 * 30 * 3);
    frames
        .inspect(|frame| assert!(frame.len() == 3600 && frame.iter().all(|&code| code == frame[0])))
        .map(|frame| frame[0])
        .collect()
}

/// The codes of these frames of `shot`, counted from 1. Frame 0 is black.
fn codes_of<const N: usize>(frames: [u8; N]) -> [u8; N] {
    frames.map(|frame| (srgb(0.01 * f64::from(frame)) * 255.0).round() as u8)
}

#[test]
fn every_kind_of_stream_gets_what_a_dash_does() {
    let folder = shot(1..=9);
    for format in ["", "--format raw", "--format exr"] {
        let apply = format!("postfx apply 'in/s.####.exr' --threads 4 {format}");
        let piped = folder.shell(&format!("{apply} -o -")).ok().bytes;
        for script in [
            "APPLY -o /dev/stdout",
            "APPLY -o /dev/stdout >file; cat file",
            "APPLY -o /dev/fd/1 | cat",
            "APPLY -o /dev/fd/3 3>&1 >/dev/null",
            "ln -sf /dev/stdout link; APPLY -o link >file; cat file",
            "rm -f fifo; mkfifo fifo; APPLY -o fifo >/dev/null & cat fifo; wait $!",
        ] {
            assert!(folder.shell(&script.replace("APPLY", &apply)).ok().bytes == piped, "{script} {format}");
        }
    }
    let sheet = "sheet in/s.0001.exr --vary tonemap.ev=0,1 -o";
    folder.postfx(&format!("{sheet} sheet.png")).ok();
    assert!(folder.postfx(&format!("{sheet} /dev/stdout")).ok().bytes == folder.bytes("sheet.png"));
}

#[test]
fn nothing_else_is_mixed_into_a_stream() {
    let folder = shot(1..=2);
    for report in ["/dev/stdout", "/dev/fd/1"] {
        assert_eq!(statuses(&folder.postfx(&format!("apply in/s.####.exr -o out/#.png --report {report}")).ok()), "ww");
    }
    for outputs in
        ["-o /dev/stdout --report -", "-o - --report /dev/stdout", "-o /dev/stderr", "-o #.png --missing black"]
    {
        assert_eq!(folder.postfx(&format!("apply in/s.####.exr {outputs}")).status, Some(2), "{outputs}");
    }
    folder.shell("mkfifo fifo; postfx apply 'in/s.####.exr' -o fifo --report fifo").fails(&["written twice"]);
    folder.postfx("apply in/s.####.exr -o /dev/stdout --resume").fails(&["cannot be resumed"]);
    folder.postfx("apply in/s.####.exr -o /dev/null --report /dev/null").ok();
}

#[test]
fn a_missing_or_failed_frame_keeps_its_place() {
    let folder = shot(1..=7);
    std::fs::remove_file(folder.path("in/s.0004.exr")).unwrap();
    ["in/s.0001.exr", "in/s.0005.exr"].iter().for_each(|name| drop(folder.write(name, "junk")));
    let stream = |arguments: &str, says: &str| {
        codes(
            &folder
                .shell(&format!("postfx apply {arguments} -o - --format raw --threads 4"))
                .fails(&["s.0004.exr", says])
                .bytes,
        )
    };
    for input in ["'in/s.####.exr'", "'in/s.*.exr'", "in/s.*.exr", "'in/s.000[1-3].exr' 'in/s.000[4-7].exr'"] {
        assert_eq!(stream(input, "is held"), codes_of([2, 2, 3, 3, 3, 6, 7]));
    }
    assert_eq!(stream("'in/s.####.exr' --frames 3-8", "is held"), codes_of([3, 3, 3, 6, 7, 7]));
    assert_eq!(stream("'in/s.####.exr' --missing black", "black frame"), codes_of([0, 2, 3, 0, 0, 6, 7]));
    assert_eq!(stream("'in/s.####.exr' --missing skip", "short"), codes_of([2, 3, 6, 7]));

    let with_alpha = "apply in/s.####.exr --frames 1-2 -o - --missing black --set encode.alpha=true";
    folder.write("first.png", folder.postfx(with_alpha).fails(&[]).bytes);
    assert_eq!((folder.picture("first.png").codes(0, 0), folder.bytes("first.png")[25]), ([0, 0, 0, 255], 6));
}

#[test]
#[cfg(target_os = "linux")]
fn a_stream_that_takes_no_more_is_one_error() {
    let ran = shot(1..=9).postfx("apply in/s.####.exr -o /dev/full").fails(&["cannot write /dev/full"]);
    assert_eq!(ran.err.matches("cannot write").count(), 1, "{}", ran.err);
}
