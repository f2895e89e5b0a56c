//! What `check` says of chain files, and `--set`.

use serde_json::json;

use crate::support::*;

/// Each diagnostic of a chain as "severity line: message; hint".
fn findings(text: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("chain.toml", text);
    let report = folder.postfx("check chain.toml --json").json();
    let line = |found: &serde_json::Value| {
        let [severity, message, hint] = ["severity", "message", "hint"].map(|key| found[key].as_str().unwrap());
        format!("{severity} {}: {message}; {hint}", found["line"])
    };
    report["diagnostics"].as_array().unwrap().iter().map(line).collect()
}

#[track_caller]
fn assert_finds(text: &str, expected: &[&str]) {
    let found = findings(text);
    let matches = |(found, wanted): (&String, &&str)| wanted.split(" … ").all(|piece| found.contains(piece));
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(matches), "{text}\n{found:#?}");
}

#[test]
fn each_error_of_the_graph() {
    assert_finds("", &["error 1: the chain has no passes"]);
    assert_finds(&format!("output = 'end'\n{}", toml("copy")), &["error 1: the output `end` is never written"]);
    assert_finds(
        &format!("output = 'a'\n{}", toml("copy writes='a' | copy")),
        &["error 5: pass `copy_2` reads the output", "warning 5 … unused"],
    );
    for (short, expected) in [
        ("copy name='a' | copy name='a'", "error 6: two passes are named `a` … line 3"),
        ("copy reads=[]", "error 3: pass `copy` has no input"),
        ("add", "error 1: pass `add` has 1 input … from 2 to 8 textures"),
        ("copy reads=['secne']", "error 3 … no earlier pass wrote … did you mean `scene`"),
        ("copy reads=['late'] | copy writes='late'", "error 3 … writes it later"),
        ("copy reads=['a'] writes='a'", "error 3 … reads and writes the same texture"),
        ("copy | copy writes='scene'", "error 5 … overwrites the source"),
        ("copy writes='a' | copy | copy writes='a'", "error 8: two passes write `a`"),
        ("fxaa | exposure | tonemap", "error 2: `fxaa` works on encoded values"),
        ("blur space='encoded' | ocio", "error 2: `blur` works on encoded values"),
    ] {
        assert_finds(&toml(short), &[expected]);
    }
}

#[test]
fn each_error_of_a_value() {
    for (short, expected) in [
        ("blom", "error 2: unknown effect `blom` … did you mean `bloom`"),
        ("resize", "error 2: the new size is missing … `fit`"),
        ("resize scale=2 resolution=0.5", "error 4: the new size is given twice"),
        ("Bloom", "error 2 … did you mean `bloom`"),
        ("bloom intensty=1", "error 3: unknown key `intensty` … did you mean `intensity`"),
        ("tonemap operator='acse'", "error 3 … did you mean `aces`"),
        ("blur sigma=-1", "error 3: `sigma` is -1, which is out of range … from 0 to 10000"),
        ("blur sigma=nan", "error 3: `sigma` is not finite"),
        ("scale factor=[1,inf,1]", "error 3: `factor` is not finite"),
        ("blur sigma='2'", "error 3: `sigma` cannot be text"),
        ("blur taps=4", "error 3: 4 taps have no centre"),
        ("blur taps=4.5", "error 3 … not a whole number"),
        ("lut file='gone.cube'", "error 3: the file gone.cube is missing"),
        ("lut", "error 1 … needs `file`"),
        ("resize scale=2 fit='9x9'", "error 3: the new size is given twice"),
        ("ocio display='sRGB'", "error 3 … did you mean `sRGB - Display`"),
        ("copy | encode depth=12", "error 4 … 8, 16 or 32"),
    ] {
        assert_finds(&toml(short), &[expected]);
    }
    assert_finds("[[pass]]\nEffect = 'Bloom'", &["error 1 … needs `effect`", "error 2 … did you mean `effect`"]);
    assert_finds("[pass]\neffect = 'copy'", &["error 1 … `[[pass]]`"]);
    assert_finds(&toml(&["copy"; 257].join("|")), &["error 513 … limit of 256 passes"]);
    assert_finds(&"#".repeat((1 << 20) + 1), &["error 1 … limit of 1 MiB"]);
}

#[test]
fn syntax_errors_name_the_likely_cause() {
    assert_finds(
        "[[pass]]\neffect = “copy”\nresolution = 0,5\nfile = \"C:\\luts\\a.cube\"\n",
        &["error 2 … straight quotes", "error 3 … with a point", "error 4 … single quotes"],
    );
}

#[test]
fn warnings_pass_unless_strict() {
    for (short, expected) in [
        ("blur | copy reads='scene'", "warning 1: pass `blur` is unused"),
        ("tonemap | tonemap", "warning 4: two tone maps"),
        ("tonemap | bloom", "warning 4 … after the tone map"),
        ("grain | fxaa", "warning 2 … ahead of the anti-aliasing"),
        ("tonemap white=2", "warning 3 … has no `white`"),
    ] {
        assert_finds(&toml(short), &[expected]);
    }
    let folder = Folder::with(&["tests/cases/rgbz.exr"]);
    folder.write("two.toml", toml("tonemap | tonemap"));
    folder.postfx("check two.toml").ok();
    folder.postfx("check two.toml --strict").fails(&["two tone maps"]);
    folder.postfx("apply rgbz.exr --chain two.toml --strict -o out.png").fails(&["two tone maps"]);
    assert!(!folder.path("out.png").exists());
}

#[test]
fn all_problems_come_in_one_run_with_their_source_lines() {
    let folder = Folder::new();
    folder.write("bad.toml", toml("fxaa subpixel=7 | blom | tonemap reads=['fxaa','gone'] | encode dihter=true"));
    let ran =
        folder.postfx("check bad.toml").fails(&["bad.toml:3:10", "3 │ subpixel=7", "hint: give a number from 0 to 1"]);
    assert_eq!(ran.err.matches("error").count(), 6, "{}", ran.err);
}

#[test]
fn a_chain_as_windows_saves_it_gives_the_same_bytes() {
    let folder = Folder::with(&["tests/cases/grey_steps.exr"]);
    let clean = toml("tonemap ev=1 operator='agx'");
    let windows = format!("\u{feff}# é\r\n{}", clean.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (name, contents) in [("clean", clean.as_bytes()), ("Mon Look [é]", windows.as_bytes()), ("wide", &utf16)] {
        folder.write(&format!("{name}.TOML"), contents);
        folder.postfx(&format!("apply grey_steps.exr --chain '{name}.TOML' -o '{name}.PNG'")).ok();
        assert_eq!(folder.bytes(&format!("{name}.PNG")), folder.bytes("clean.PNG"));
    }
}

#[test]
fn set_overrides_values_and_gets_the_same_errors() {
    let folder = Folder::new();
    folder.write("chain.toml", toml("blur direction='vertical' | blur direction='vertical' | copy name='my.copy'"));
    let plan = folder
        .postfx("plan chain.toml --json --no-merge --set blur_2.resolution=.5 --set my.copy.format=r8unorm")
        .json();
    assert_eq!(
        [&plan["passes"][0]["width"], &plan["passes"][1]["width"], &plan["passes"][2]["format"]],
        [&json!(1920), &json!(960), &json!("r8unorm")]
    );
    folder.postfx("check chain.toml --set blr.sigma=1 --set blur.sigm=1 --set blur_2.sigma=x").fails(&[
        "did you mean `blur`",
        "did you mean `sigma`",
        "blur_2.sigma=x",
    ]);
    assert_eq!(folder.postfx("check chain.toml --set blur").status, Some(2));
}

#[test]
fn a_file_wins_over_the_built_in_chain_and_paths_are_relative_to_it() {
    let folder = Folder::new();
    assert!(folder.postfx("plan aces_fxaa.toml").ok().out.contains("aces_fxaa (built-in)"));
    folder.write("aces_fxaa.toml", toml("copy"));
    assert_eq!(folder.postfx("plan aces_fxaa.toml --json").json()["built_in"], false);
    folder.postfx("check aces_fxa").fails(&["no such chain file", "did you mean `aces_fxaa`"]);
    folder.write("looks/a.cube", std::fs::read(repository("tests/cases/identity.cube")).unwrap());
    folder.write("looks/a.toml", toml("lut file='a.cube'"));
    folder.postfx("check looks/a.toml").ok();
    folder.postfx("check looks/a.toml --set lut.file=looks/a.cube").ok();
}

#[test]
fn every_shipped_chain_is_built_in_strictly_clean_and_fits_the_schema() {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("chain.json", Folder::new().postfx("schema").json()).unwrap();
    let schema = compiler.compile("chain.json", &mut schemas).unwrap();
    let fits = |text: &str| schemas.validate(&::toml::from_str(text).unwrap(), schema).is_ok();
    for path in std::fs::read_dir(repository("chains")).unwrap().map(|entry| entry.unwrap().path()) {
        let (name, text) = (path.file_name().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        assert_eq!(Folder::new().postfx(&format!("presets {name}")).ok().out, text);
        if name.ends_with(".toml") {
            Folder::new().postfx(&format!("check {name} '{}' --strict", path.display())).ok();
            assert!(fits(&text), "{name}");
        }
    }
    assert!(
        ["blom", "blur sigm=1", "blur sigma=-1", "tonemap operator='x'", "lut", "copy | encode dither=1"]
            .iter()
            .all(|short| !fits(&toml(short)))
    );
}

#[test]
fn a_file_that_is_no_chain_is_told_how_it_is_used() {
    let folder = Folder::with(&["samples/scene.exr", "chains/depth_fog.wgsl", "chains/review.toml"]);
    folder.postfx("check scene.exr").fails(&["an image, not a chain"]);
    folder.postfx("plan depth_fog.wgsl").fails(&["effect = \"shader\""]);
    folder.postfx("check ./review").fails(&["review.toml"]);
}

#[test]
fn any_effect_can_be_set_on_a_built_in_pass() {
    let folder = Folder::new();
    folder.postfx("check invert_scale --set invert.effect=lut").fails(&["needs its own `file`"]);
    for effect in postfx::manual::effect_list().lines().map(|line| line.split(' ').next().unwrap()) {
        let ran = folder.postfx(&format!("check invert_scale --set invert.effect={effect}"));
        assert!(ran.status == Some(i32::from(effect != "shader")) && !ran.err.contains("internal"), "{}", ran.err);
    }
}
