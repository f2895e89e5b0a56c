//! The subcommands, as a user meets them.

use std::process::Stdio;

use crate::support::*;

#[test]
fn the_main_job_works_from_any_folder_and_reports() {
    let folder = Folder::with(&["samples/scene.exr"]);
    let ran = Ran::from(
        folder
            .command("apply scene.exr --chain aces_fxaa.toml -o out.png --report r/report.json")
            .env_remove("POSTFX_DEVICE")
            .output()
            .unwrap(),
    )
    .ok();
    assert!(ran.out.contains("aces_fxaa (built-in) at 960x540") && ran.out.contains("2 steps"), "{}", ran.out);
    let expected = crate::oracle::fxaa(
        &folder.picture("scene.exr").map(|color| crate::oracle::tonemap("aces", color)).each(crate::oracle::srgb),
    );
    // Halves between the steps tip a few of FXAA's decisions.
    assert!(folder.picture("out.png").share_off(&expected) < 2e-3);

    let report: serde_json::Value = serde_json::from_slice(&folder.bytes("r/report.json")).unwrap();
    let file = &report["files"][0];
    assert_eq!(
        [&file["input"], &file["output"], &file["status"], &file["layer"], &file["input_space"]],
        ["scene.exr", "out.png", "written", "rgba", "lin_rec709"]
    );
    // One cheap frame is not worth starting a driver for.
    assert_eq!(report["device"]["kind"], "cpu");
}

#[test]
fn profile_times_every_step_on_each_device() {
    let folder = Folder::with(&["samples/transparent.exr"]);
    for device in ["cpu"].into_iter().chain(gpu().map(|_| "gpu")) {
        let report = folder
            .postfx(&format!(
                "apply transparent.exr --chain blur_study -o out.png --profile --report - --device {device}"
            ))
            .ok()
            .json();
        let steps = report["passes"].as_array().unwrap();
        assert!(steps.len() == 4 && report["device"]["kind"] == device);
        assert!(steps.iter().all(|step| step["time_ms"].is_f64() && step["effective_gbps"].as_f64() > Some(0.0)));
    }
}

#[test]
fn failures_give_one_message_and_no_file() {
    let folder = Folder::with(&["tests/cases/truncated.exr", "tests/cases/rgbz.exr"]);
    folder.write("notes.exr", "not a picture");
    folder.write("empty.exr", "");
    for (arguments, words) in [
        ("gone.exr -o out.png", &["gone.exr", "check the path"][..]),
        ("truncated.exr -o out.png", &["truncated.exr", "cut short"]),
        ("notes.exr -o out.png", &["notes.exr", "not an image"]),
        ("empty.exr -o out.png", &["empty.exr", "is empty"]),
        (". -o out.png", &["is a folder", "*.exr"]),
        ("rgbz.exr -o out.bmp", &["out.bmp", "`png`"]),
        ("rgbz.exr -o out.jpg --set encode.depth=16", &["JPEG", "depth 16"]),
        ("rgbz.exr -o out.png --max-pixels 3", &["rgbz.exr", "--max-pixels"]),
        ("rgbz.exr -o out.png --chain gone.toml", &["gone.toml"]),
        ("rgbz.exr -o out.png --device gpu --adapter no-such-card", &["no GPU adapter"]),
    ] {
        let ran = folder.postfx(&format!("apply {arguments}")).fails(words);
        assert_eq!(ran.err.lines().filter(|line| line.starts_with("error")).count(), 1, "{}", ran.err);
    }
    assert_eq!(folder.list("").len(), 4);
}

#[test]
fn wrong_usage_exits_2() {
    for arguments in [
        "",
        "apply",
        "apply a.exr",
        "aply",
        "apply a.exr -o b.png --shard 0/2",
        "apply a.exr -o - --report -",
        "plan aces_fxaa --size 0x4",
        "plan aces_fxaa --fps nan",
    ] {
        assert_eq!(Folder::new().postfx(arguments).status, Some(2), "{arguments}");
    }
}

#[test]
fn a_gpu_that_is_asked_for_never_falls_back() {
    let Some(_) = gpu() else { return };
    let folder = Folder::new();
    Picture::flat(postfx::adapters()[0].max_side as usize + 1, 1, 0.5).save(folder.path("wide.exr"));
    folder.postfx("apply wide.exr --chain reinhard -o out.png --device gpu").fails(&["does not fit", "--device cpu"]);
    assert_eq!(
        folder
            .postfx(
                "apply wide.exr --chain reinhard -o out.png --device auto --report \
         -"
            )
            .ok()
            .json()["device"]["kind"],
        "cpu"
    );
    assert!(folder.postfx("devices").ok().out.contains(&postfx::adapters()[0].name));
}

#[test]
fn repairs_and_clipping_are_reported_and_fail_under_strict() {
    let folder = Folder::with(&["tests/cases/one_nan.exr", "tests/cases/grey_steps.exr"]);
    let ran = folder.postfx("apply one_nan.exr --chain bloom_aces_fxaa -o a.png --report -").ok();
    assert!(
        ran.err.contains("repaired 1 pixel")
            && ran.err.contains("(32, 32)")
            && ran.json()["files"][0]["repaired_pixels"] == 1
    );
    folder.postfx("apply one_nan.exr -o b.png --strict").fails(&["one_nan.exr", "(32, 32)"]);
    assert!(!folder.path("b.png").exists());

    folder.write("dim.toml", toml("exposure ev=-7"));
    assert!(folder.postfx("apply grey_steps.exr -o c.png").ok().err.contains("6.6 stops above white is clipped"));
    for clean in ["-o c.exr", "--chain reinhard -o c.png", "--chain dim.toml -o c.png"] {
        assert_eq!(folder.postfx(&format!("apply grey_steps.exr {clean} --strict")).ok().err, "");
    }
}

#[test]
fn names_cannot_steer_the_terminal_and_no_color_is_honoured() {
    let folder = Folder::new();
    let run = |variable: &str| {
        Ran::from(folder.command("apply '\u{1b}]0;x\u{7}.exr' -o a.png").env(variable, "1").output().unwrap())
            .fails(&["\\u{1b}]0;x"])
            .err
    };
    assert!(run("CLICOLOR_FORCE").starts_with("\u{1b}[1;31merror") && !run("NO_COLOR").contains('\u{1b}'));
}

#[test]
fn dump_writes_each_texture_inside_its_folder() {
    let folder = Folder::new();
    Picture::flat(8, 8, 0.25).save(folder.path("in.exr"));
    folder.write("chain.toml", toml("exposure ev=2 writes='../up' | downsample | tonemap operator='reinhard'"));
    folder.postfx("apply in.exr --chain chain.toml -o out.png --dump textures").ok();
    assert_eq!(folder.list("textures"), ["___up.exr", "downsample.exr", "scene.exr", "tonemap.exr"]);
    for (name, expected) in [
        ("___up", Picture::flat(8, 8, 1.0)),
        ("downsample", Picture::flat(4, 4, 1.0)),
        ("tonemap", Picture::flat(4, 4, 0.5)),
    ] {
        folder.picture(&format!("textures/{name}.exr")).assert_near(&expected, 1e-6);
    }
}

#[test]
fn a_sheet_has_a_labelled_tile_for_each_pair_of_values() {
    let folder = Folder::new();
    Picture::flat(200, 100, 0.18).save(folder.path("in.exr"));
    folder.write("chain.toml", toml("scale | tonemap"));
    folder
        .postfx(
            "sheet in.exr --chain chain.toml --vary tonemap.operator=aces,reinhard,hable --vary \
     scale.factor=1,[5.5556,0,0] -o sheet.png",
        )
        .ok();
    let sheet = folder.picture("sheet.png");
    let tile = |column: isize, row: isize| {
        sheet.codes((2 * column + 1) * sheet.width as isize / 6, (2 * row + 1) * sheet.height as isize / 4)
    };
    assert_eq!([0, 1].map(|row| [0, 1, 2].map(|column| tile(column, row)[0])), [[141, 109, 100], [232, 188, 186]]);
    assert!(tile(0, 1)[1] == 0 && (106..114).any(|y| (0..200).any(|x| sheet.codes(x, y)[0] > 200)));
}

#[test]
fn watch_runs_again_on_each_change_and_survives_errors() {
    let folder = Folder::new();
    Picture::flat(4, 4, 0.25).save(folder.path("in.exr"));
    let shader = |gain: u32| {
        folder.write(
            "own.wgsl",
            format!("fn effect(color: vec4f) -> vec4f {{ return color * vec4f(vec3f({gain}), 1); }}"),
        )
    };
    shader(1);
    folder.write("chain.toml", toml("shader file='own.wgsl'"));
    let log = std::fs::File::create(folder.path("log")).unwrap();
    let mut child = folder
        .command("apply in.exr --chain chain.toml -o out.exr --watch")
        .stdout(Stdio::null())
        .stderr(log)
        .spawn()
        .unwrap();
    let wait_for =
        |value: f64| wait_until(|| folder.path("out.exr").exists() && folder.picture("out.exr").at(0, 0)[0] == value);
    wait_for(0.25);
    folder.write("own.wgsl", "fn broken(");
    wait_until(|| String::from_utf8_lossy(&folder.bytes("log")).contains("own.wgsl:1"));
    shader(2);
    wait_for(0.5);
    folder.write("chain.toml", toml("shader file='own.wgsl' | exposure ev=1"));
    wait_for(1.0);
    Picture::flat(5, 4, 1.0).save(folder.path("in.exr"));
    wait_for(4.0);
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn every_subcommand_has_examples_a_man_page_and_completions() {
    let folder = Folder::new();
    let completions = folder.postfx("completions bash").ok().out;
    for name in
        ["apply", "check", "plan", "info", "sheet", "effects", "presets", "devices", "schema", "completions", "man"]
    {
        assert!(folder.postfx(&format!("{name} --help")).ok().out.contains("Examples:") && completions.contains(name));
        assert!(folder.postfx(&format!("man {name}")).ok().out.contains(".TH"));
    }
    assert!(folder.postfx("effects bloom").ok().out.contains("intensity (0.03)"));
    folder.postfx("effects blom").fails(&["did you mean `bloom`"]);
}

#[test]
fn a_second_tone_map_is_pointed_out() {
    let folder = Folder::new();
    Picture::ramp().save(folder.path("render.exr"));
    folder.postfx("apply render.exr --chain reinhard -o mapped.exr --strict").ok();
    folder.postfx("apply mapped.exr -o plain.png --strict").ok();
    folder.postfx("apply mapped.exr --chain reinhard -o twice.png --strict").fails(&["already tone-mapped"]);
}

#[test]
fn errors_name_the_flag_or_file_that_was_given() {
    let folder = Folder::new();
    folder.postfx("sheet in.exr --vary tonemap.ev=0,high -o out.png").fails(&["--vary:1:"]);
    let missing = folder.postfx("check nowhere.toml").fails(&["nowhere.toml: there is no such chain file"]);
    assert!(!missing.err.contains('│'), "{}", missing.err);
}

#[test]
fn a_sheet_shows_a_crop_pixel_for_pixel() {
    let folder = Folder::new();
    let input = Picture::new(30, 20, |x, y| [(x * 8) as f64, (y * 12) as f64, 255.0, 255.0].map(|code| code / 255.0));
    input.each(crate::oracle::from_srgb).save(folder.path("in.exr"));
    folder.write("c.toml", toml("exposure"));
    folder.postfx("sheet in.exr -c c.toml --vary exposure.ev=0 --crop 5,7,4,3 --zoom 6 -o out.png").ok();
    let sheet = folder.picture("out.png");
    let corner = sheet.pixels.iter().position(|pixel| pixel[2] == 1.0).unwrap();
    let tile = Picture::new(24, 18, |x, y| sheet.pixels[corner + y * sheet.width + x]);
    tile.assert_near(&Picture::new(24, 18, |x, y| input.at(5 + x as isize / 6, 7 + y as isize / 6)), 1e-6);
    folder.postfx("sheet in.exr --vary tonemap.ev=0 --crop 28,0,4,3 -o out.png").fails(&["--crop", "30x20"]);
}
