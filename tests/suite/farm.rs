//! What a farm does to a run: quotas, signals, and files that change. Each fault is injected for real.

use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::batches::{APPLY, column, long_shot, shot, statuses};
use crate::support::*;

fn start(folder: &Folder, arguments: &str) -> Child {
    folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

fn temporaries(folder: &Folder, name: &str) -> usize {
    folder.list(name).iter().filter(|name| name.starts_with('.')).count()
}

#[test]
fn a_close_that_fails_is_a_failed_frame() {
    let folder = shot([1]);
    if folder.shell("strace -o /dev/null true").status != Some(0) {
        return skip("a failing close, because strace cannot be run");
    }
    for (arguments, name) in [("-o out/a.png", ".postfx-"), ("-o out/a.exr", ".postfx-"), ("-o - >piped", "piped")] {
        let apply = format!("postfx apply in/s.0001.exr -q {arguments}");
        folder.shell(&format!("mkdir -p out; strace -y -o log -e trace=close {apply}; rm -f out/*")).ok();
        let place =
            1 + String::from_utf8(folder.bytes("log")).unwrap().lines().position(|line| line.contains(name)).unwrap();
        folder
            .shell(&format!("strace -o log -e inject=close:error=EDQUOT:when={place} {apply}"))
            .fails(&["cannot write", "quota"]);
        assert_eq!(folder.list("out"), [""; 0]);
    }
}

#[test]
fn an_input_that_is_rewritten_in_place_fails_its_frame() {
    let folder = Folder::new();
    let [old, new] = [1, 2].map(|seed| {
        Picture::random(64, 64, seed).save(folder.path("plain.exr"));
        folder.postfx("apply plain.exr -o s.1.exr --set encode.compression=none").ok();
        folder.bytes("s.1.exr")
    });
    folder.write("s.1.exr", &old);
    folder.write("c.toml", "inputs.late.file = 'late.#.exr'\n".to_owned() + &toml("add reads=['scene','late']"));
    folder.shell("mkfifo late.1.exr").ok();
    let child = start(&folder, "apply s.1.exr -c c.toml -o out.exr");
    // This returns once postfx has begun to read the source, and is waiting for its second input.
    let mut late = std::fs::File::create(folder.path("late.1.exr")).unwrap();
    folder.write("s.1.exr", &new);
    late.write_all(&old).unwrap();
    drop(late);
    let ran = finish(child).fails(&["s.1.exr", "changed while it was being read"]);
    assert!(!ran.err.contains("damaged") && !folder.path("out.exr").exists());
}

/// Only the spaces that no untagged file is in read a table.
const CONFIG: &str = "ocio_profile_version: 2\nsearch_path: .\n\
    roles: {default: lin_rec709, scene_linear: lin_rec709}\ncolorspaces:\n- !<ColorSpace> {name: lin_rec709}\n\
    - !<ColorSpace> {name: ACEScg, to_scene_reference: !<FileTransform> {src: cg.spimtx}}\n\
    - !<ColorSpace> {name: show_log, to_scene_reference: !<FileTransform> {src: log.cube, interpolation: linear}}\n\
    - !<ColorSpace> {name: screen, from_scene_reference: !<ExponentTransform> {value: [0.5, 0.5, 0.5, 1]}}\n";

#[test]
fn a_table_that_only_the_frames_own_plan_reads_is_stamped_and_spared() {
    let folder = Folder::with_cases(&["tagged_ap1.exr"]);
    folder.write("show.ocio", CONFIG);
    folder.write("show.toml", toml("ocio config='show.ocio' to='screen'"));
    folder.write("log.toml", toml("ocio config='show.ocio' from='screen' to='screen'"));
    let matrix =
        |red: f64| format!("{red} -0.62179 -0.08326 0\n-0.13026 1.1408 -0.01055 0\n-0.024 -0.12897 1.15297 0\n");
    let curve = |top: f64| format!("LUT_1D_SIZE 3\n0 0 0\n0.1 0.1 0.1\n{top} {top} {top}\n");
    folder.write("log.cube", curve(1.0));
    folder.write("cg.spimtx", matrix(1.70505));
    folder.postfx("apply tagged_ap1.exr -c log.toml --set ocio.from=show_log --set ocio.to=show_log -o log.exr").ok();
    folder.postfx("apply tagged_ap1.exr -c log.toml --set ocio.from=show_log --set ocio.to=show_log -o log.png").ok();
    for (arguments, table, versions) in [
        ("postfx apply tagged_ap1.exr -c show.toml", "cg.spimtx", [1.70505, 1.707].map(matrix)),
        ("postfx apply log.exr -c show.toml", "log.cube", [1.0, 2.0].map(curve)),
        ("postfx apply log.png -c show.toml", "log.cube", [1.0, 2.0].map(curve)),
        ("OCIO=show.ocio postfx apply log.exr -c reinhard", "log.cube", [1.0, 2.0].map(curve)),
    ] {
        let resume = || statuses(&folder.shell(&format!("{arguments} -o out.exr --resume --report -")).ok());
        for version in &versions {
            folder.write(table, version);
            assert_eq!([resume(), resume()], ["w", "s"], "{arguments}");
        }
        for outputs in [format!("-o {table} --format exr"), format!("-o out.exr --resume --report {table}")] {
            folder.shell(&format!("{arguments} {outputs}")).fails(&[table, "would be overwritten"]);
        }
        assert!(folder.bytes(table) == versions[1].as_bytes());
    }
}

#[test]
fn a_table_that_another_refers_to_is_found_beside_it_and_spared() {
    let folder = shot([1]);
    let (list, table) = ("<ProcessList id='a' version='2'>", "LUT_1D_SIZE 2\n1 1 1\n1 1 1\n");
    let reference = "<Reference inBitDepth='32f' outBitDepth='32f' path='white.cube'/>";
    folder.write(
        "luts/outer.ctf",
        format!("<?xml version='1.0'?>\n{list}\n{reference}\n</ProcessList>\n").replace('\'', "\""),
    );
    folder.write("luts/white.cube", table);
    folder.write("c.toml", toml("lut file='luts/outer.ctf'"));
    folder.assert_gives("in/s.0001.exr -c c.toml", [255; 3]);
    folder.postfx("apply in/s.0001.exr -c c.toml -o luts/white.cube --format png").fails(&["would be overwritten"]);
    assert_eq!(folder.bytes("luts/white.cube"), table.as_bytes());
}

#[test]
fn an_input_is_never_replaced_by_any_route() {
    let folder = shot([1]);
    folder.shell("mv in/s.0001.exr a.exr; ln a.exr hard.exr").ok();
    let before = folder.bytes("a.exr");
    for arguments in [
        "- -o a.exr <a.exr",
        "/dev/stdin -o a.exr <a.exr",
        "/dev/fd/3 -o a.exr 3<a.exr",
        "a.exr -o hard.exr",
        "a.exr -o - >>a.exr",
        "a.exr -o /dev/fd/3 3<>a.exr",
        "a.exr -o b.png --report - >>a.exr",
    ] {
        folder.shell(&format!("postfx apply {arguments}")).fails(&["would be overwritten"]);
    }
    assert!(folder.bytes("a.exr") == before);
}

#[test]
fn a_protected_output_stays_and_a_stale_one_is_named() {
    let folder = shot(1..=3);
    folder.postfx(APPLY).ok();
    let before = ["out/s.0001.png", "out/s.0002.png"].map(|name| folder.bytes(name));
    folder.shell("chmod 444 out/s.0001.png").ok();
    assert_eq!(statuses(&folder.postfx(&format!("{APPLY} --resume")).ok()), "sss");
    folder.write("in/s.0002.exr", "junk");
    let ran = folder
        .postfx(&format!("{APPLY} -c reinhard"))
        .fails(&["write-protected", "out/s.0002.png stays, and is stale"]);
    assert_eq!((statuses(&ran), column(&ran, "stale")), ("ffw".into(), vec![true.into(), true.into(), false.into()]));
    folder.postfx("sheet in/s.0001.exr --vary tonemap.ev=0,1 -o out/s.0001.png").fails(&["write-protected"]);
    folder.postfx("apply in/s.0001.exr -o new.png --report out/s.0001.png").fails(&["write-protected"]);
    assert!(!folder.path("new.png").exists());
    assert!(before == ["out/s.0001.png", "out/s.0002.png"].map(|name| folder.bytes(name)));
}

#[test]
fn a_signal_in_mid_write_leaves_no_temporary_file() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(60);
    save_layers(folder.path("in.exr"), (2000, 100), |_| random.f32());
    let apply = "apply in.exr -o out/a.exr --set encode.compression=dwaa -q";
    let signalled = |signal: &str| {
        let child = start(&folder, apply);
        wait_until(|| temporaries(&folder, "out") > 0);
        // While it is held, the write is surely under way, and another run must leave its file alone.
        folder.shell(&format!("kill -STOP {}", child.id())).ok();
        folder.postfx("apply in.exr -o out/a.exr --set encode.layers=drop").ok();
        assert_eq!(temporaries(&folder, "out"), 1);
        folder.shell(&format!("kill -{signal} {0}; kill -CONT {0} || true", child.id())).ok();
        finish(child).status
    };
    for (signal, number) in
        [("HUP", 1), ("INT", 2), ("USR1", 10), ("USR2", 12), ("ALRM", 14), ("TERM", 15), ("XCPU", 24)]
    {
        assert_eq!((signalled(signal), temporaries(&folder, "out")), (Some(128 + number), 0), "{signal}");
    }
    assert_eq!((signalled("KILL"), temporaries(&folder, "out")), (None, 1));
    folder.postfx("apply in.exr -o out/a.exr --set encode.layers=drop --resume").ok();
    assert_eq!(folder.list("out"), ["a.exr"]);
}

#[test]
fn a_stopped_shot_has_only_whole_files_and_resume_finishes_it() {
    let (folder, apply) = (long_shot(), "apply s.###.exr --chain aces_fxaa -o out/###.png --report - --resume --quiet");
    let child = start(&folder, apply);
    wait_until(|| folder.list("out").len() > 3);
    folder.shell(&format!("kill -TERM {}", child.id())).ok();
    assert_eq!(finish(child).status, Some(143));
    let done = folder.list("out").len();
    let resumed = statuses(&folder.postfx(apply).ok());
    assert!(done < 150 && (resumed.matches('s').count(), resumed.matches('w').count()) == (done, 150 - done));
}

#[test]
fn a_hangup_is_ignored_under_nohup() {
    let script = "nohup postfx apply 's.###.exr' --frames 1-40 -o 'out/###.png' -q &
        until [ -e out/001.png ]; do sleep 0.01; done; kill -HUP $! || true; wait $!";
    let folder = long_shot();
    folder.shell(script).ok();
    assert_eq!(folder.list("out").len(), 40);
}

#[test]
fn names_that_are_not_utf8_are_processed() {
    let folder = shot(1..=2);
    let script = r#"e=$'\351'; mkdir -p "d$e/deep"; for n in 1 2; do mv in/s.000$n.exr "d$e/deep/caf$e.$n.exr"; done
        postfx apply '*/deep/*.exr' -o 'a/{stem}.png'; postfx apply '**/caf?.*.exr' -o "b/$e{stem}.png"
        postfx apply "d$e/deep/caf$e.#.exr" -o "c/$e.##.png"; postfx apply "d$e/deep/caf$e*" -o 'e/#.png'
        ls "a/caf$e".{1,2}.png "b/${e}caf$e".{1,2}.png "c/$e".0{1,2}.png e/{1,2}.png"#;
    folder.shell(script).ok();
}

#[test]
fn shards_killed_at_random_while_files_change_end_as_a_clean_run_does() {
    const FRAMES: usize = 12;
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(61));
    let versions = [1, 2, 3].map(|seed| {
        Picture::random(160, 120, seed).save(folder.path("plain.exr"));
        folder.postfx("apply plain.exr -o v.exr --set encode.compression=none").ok();
        folder.bytes("v.exr")
    });
    let table = |top: usize| format!("LUT_1D_SIZE 2\n0 0 0\n1 1 0.{top}\n");
    (0..FRAMES).for_each(|frame| drop(folder.write(&format!("in/{frame}.exr"), &versions[0])));
    folder.write("look.cube", table(1));
    folder.write("look.toml", toml("tonemap | lut file='look.cube' | fxaa"));
    let apply = |to: &str, more: &str| format!("apply in/#.exr -c look.toml -o {to}/#.png -q {more}");
    let started = std::time::Instant::now();
    folder.postfx(&apply("paced", "")).ok();
    let run_micros = started.elapsed().as_micros() as u64;
    for round in 0..100 {
        let shards = ["1/2", "2/2"].map(|shard| start(&folder, &apply("out", &format!("--resume --shard {shard}"))));
        for mut shard in shards {
            std::thread::sleep(Duration::from_micros(random.u64(..run_micros / 3)));
            let frame = folder.path(&format!("in/{}.exr", random.usize(..FRAMES)));
            let mut frame = std::fs::OpenOptions::new().write(true).open(frame).unwrap();
            versions[random.usize(..3)].chunks(9000).for_each(|piece| frame.write_all(piece).unwrap());
            if random.u8(..8) == 0 && round < 90 {
                folder.write("look.cube", table(random.usize(1..4)));
            }
            std::thread::sleep(Duration::from_micros(random.u64(..run_micros / 3)));
            shard.kill().unwrap();
            shard.wait().unwrap();
        }
    }
    folder.postfx(&apply("out", "--resume")).ok();
    folder.postfx(&apply("clean", "")).ok();
    assert_eq!(folder.list("out"), folder.list("clean"));
    for name in folder.list("out") {
        assert!(folder.bytes(&format!("out/{name}")) == folder.bytes(&format!("clean/{name}")), "{name}");
    }
}
