//! The way back to an engine: baked tables, and steps as WGSL. OpenColorIO reads the tables in tests/reference.

use crate::oracle;
use crate::support::*;

/// Twelve stops of colours whose channels lie within two stops of each other.
fn twelve_stops() -> Picture {
    let mut random = fastrand::Rng::with_seed(12);
    Picture::new(120, 40, |x, _| {
        let [r, g, b] = [(); 3].map(|()| 0.18 * (x as f64 / 10.0 - 6.0 - 2.0 * random.f64()).exp2());
        [r, g, b, 1.0]
    })
}

#[test]
fn a_baked_chain_gives_what_its_formulas_do() {
    let folder = Folder::new();
    twelve_stops().save(folder.path("in.exr"));
    folder.write("lut.toml", toml("lut file='b.cube' space='linear' output_space='encoded'"));
    for (chain, expected) in [
        (
            "exposure ev=1 | tonemap",
            twelve_stops().map(|color| oracle::tonemap("aces", color.map(|light| 2.0 * light))),
        ),
        ("scale factor=[1.3,1,0.7]", twelve_stops().map(|[r, g, b]| [1.3 * r, g, 0.7 * b])),
    ] {
        folder.write("c.toml", toml(chain));
        let report = folder.postfx("bake c.toml -o b.cube --strict").ok().out;
        let reported: f64 = report.split("grey: ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        assert!(reported > 0.0 && reported < 1.0, "{report}");
        folder.postfx("apply in.exr -c lut.toml -o out.png").ok();
        folder.picture("out.png").assert_near(&expected.each(|light| oracle::srgb(light.min(1.0))), CODE);
    }
    let coarse = folder.postfx("bake c.toml -o b.cube --size 5").ok().out;
    assert!(
        coarse.split("grey: ").nth(1).unwrap().split(' ').next().unwrap().parse::<f64>().unwrap() > 5.0,
        "{coarse}"
    );
}

#[test]
fn a_signal_needs_no_shaper() {
    let folder = Folder::new();
    folder.write("c.toml", toml("scale factor=[1,0.5,0] space='encoded'"));
    folder.postfx("bake c.toml -o b.cube --size 2 --input-space srgb").ok();
    let text = String::from_utf8(folder.bytes("b.cube")).unwrap();
    let entries: Vec<&str> = text.lines().skip(1).collect();
    assert_eq!(
        [entries[0], entries[4], entries[5]],
        ["LUT_3D_SIZE 2", "1.000000 0.500000 0.000000", "0.000000 0.000000 0.000000"]
    );
}

#[test]
fn passes_that_a_table_cannot_hold_are_named() {
    let folder = Folder::new();
    let main = "@group(0) @binding(0) var t: texture_2d<f32>; @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f";
    folder.write("dim.wgsl", format!("{main} {{ return 0.5 * textureLoad(t, vec2i(at.xy), 0); }}"));
    folder.write("shift.wgsl", format!("{main} {{ return textureLoad(t, vec2i(at.xy) + 1, 0); }}"));
    let passes = "auto_exposure | threshold | blur | add reads=['auto_exposure','blur'] | shader name='dim' file='dim.wgsl' \
                  | shader name='shift' file='shift.wgsl' | vignette | tonemap | fxaa | grain | resize scale=0.5";
    folder.write("c.toml", toml(passes));
    let ran = folder.postfx("bake c.toml -o b.cube --size 9").ok();
    let named: Vec<&str> = ran.err.lines().filter_map(|line| line.split('`').nth(1)).collect();
    assert_eq!(named, ["auto_exposure", "blur", "add", "shift", "vignette", "fxaa", "grain", "resize"]);
    assert!(ran.out.starts_with("dim + tonemap for"), "{}", ran.out);
    folder.postfx("bake c.toml -o strict.cube --strict").fails(&["--strict"]);
    folder.write("c.toml", toml("bloom"));
    folder.postfx("bake c.toml -o strict.cube").fails(&["no pass can be baked", "`bloom`"]);
    assert!(!folder.path("strict.cube").exists());
}

#[test]
fn a_bake_does_not_replace_a_table_that_it_reads() {
    let folder = Folder::with_cases(&["identity.cube"]);
    folder.write("c.toml", toml("lut file='identity.cube'"));
    folder.postfx("bake c.toml -o identity.cube --size 2").fails(&["would be overwritten"]);
}

#[test]
fn every_step_of_every_preset_compiles_alone() {
    let folder = Folder::new();
    for (preset, _) in postfx::presets::chains() {
        let steps = folder.postfx(&format!("plan {preset} --wgsl {preset} --json")).ok().json()["passes"]
            .as_array()
            .unwrap()
            .len();
        let files: Vec<_> = folder.list(preset).into_iter().filter(|name| name.ends_with(".wgsl")).collect();
        assert_eq!(files.len(), steps);
        for name in files {
            let text = String::from_utf8(folder.bytes(&format!("{preset}/{name}"))).unwrap();
            let module =
                naga::front::wgsl::parse_str(&text).unwrap_or_else(|error| panic!("{}", error.emit_to_string(&text)));
            naga::valid::Validator::new(naga::valid::ValidationFlags::all(), Default::default())
                .validate(&module)
                .unwrap();
        }
    }
}

#[test]
fn an_exported_step_draws_what_the_chain_does() {
    let folder = Folder::new();
    twelve_stops().save(folder.path("in.exr"));
    folder.write("c.toml", toml("exposure ev=1 | tonemap"));
    folder.postfx("plan c.toml --input in.exr --wgsl steps").ok();
    let text = String::from_utf8(folder.bytes("steps/01_tonemap.wgsl")).unwrap();
    assert!(text.starts_with("// exposure + tonemap\n") && text.contains("fn exposure_1_effect("), "{text}");
    folder.write("back.toml", toml("shader file='steps/01_tonemap.wgsl' output_space='encoded'"));
    let expected =
        twelve_stops().map(|color| oracle::tonemap("aces", color.map(|light| 2.0 * light))).each(oracle::srgb);
    folder.applied("in.exr -c back.toml", "out.png").iter().for_each(|found| found.assert_near(&expected, CODE));
}

#[test]
fn every_effect_and_preset_translates_for_metal_and_direct3d() {
    use naga::back::{hlsl, msl};
    let folder = Folder::with(&["samples/layers.exr"]);
    let effects = crate::properties::settings()
        .into_iter()
        .enumerate()
        .map(|(index, (setting, _))| folder.write(&format!("{index}.toml"), toml(&setting)).display().to_string());
    let (mut translated, chains) = (0, effects.chain(postfx::presets::chains().map(|(name, _)| name.into())));
    for (index, chain) in chains.enumerate() {
        folder.postfx(&format!("plan '{chain}' --input layers.exr --wgsl {index}")).ok();
        for name in folder.list(&index.to_string()).into_iter().filter(|name| name.ends_with(".wgsl")) {
            let source = String::from_utf8(folder.bytes(&format!("{index}/{name}"))).unwrap();
            let module = naga::front::wgsl::parse_str(&source).unwrap();
            let info = naga::valid::Validator::new(Default::default(), Default::default()).validate(&module).unwrap();
            let metal = msl::Options { lang_version: (2, 4), ..Default::default() };
            msl::write_string(&module, &info, &metal, &Default::default())
                .unwrap_or_else(|error| panic!("{chain}: {error}"));
            let (mut text, options, pipeline) =
                (String::new(), hlsl::Options::default(), hlsl::PipelineOptions::default());
            hlsl::Writer::new(&mut text, &options, &pipeline)
                .write(&module, &info, None)
                .unwrap_or_else(|error| panic!("{chain}: {error}"));
            translated += 1;
        }
    }
    assert!(translated > 200, "{translated}");
}
