//! Merging, slots and the ledger, as `postfx plan` reports them.

use serde_json::{Value, json};

use crate::support::*;

fn plan(short: &str, options: &str) -> Value {
    let folder = Folder::new();
    folder.write("chain.toml", toml(short));
    folder.postfx(&format!("plan chain.toml --json {options}")).ok().json()
}

fn column(plan: &Value, key: &str) -> Value {
    plan["passes"].as_array().unwrap().iter().map(|step| step[key].clone()).collect()
}

#[test]
fn a_straight_chain_needs_two_textures() {
    for format in ["rgba16float", "rgba8unorm", "rg11b10ufloat"] {
        for (passes, reused) in [(2, 0), (5, 3)] {
            let plan = plan(&vec![format!("invert format='{format}'"); passes].join("|"), "--no-merge");
            assert_eq!((&plan["physical_textures"], &plan["reuse_count"]), (&json!(2), &json!(reused)));
        }
    }
}

#[test]
fn the_ledger_counts_each_texture_at_its_own_size() {
    let one = plan("invert format='rgba8unorm'", "--size 512x512 --source-format rgba8unorm --fps 60 --budget 1");
    assert_eq!([&one["total_bytes"], &one["peak_bytes"], &one["transfer_bytes"]], [2_097_152; 3]);
    assert!(
        (one["gbps"].as_f64().unwrap() - 0.126).abs() < 5e-4
            && (one["max_fps"].as_f64().unwrap() - 476.837).abs() < 1e-3
    );
    assert_eq!(plan("downsample resolution=0.5 format='rgba16float'", "--size 1920x1080")["total_bytes"], 20_736_000);
    for (format, bytes) in [
        ("rgba8unorm", 4),
        ("rgba16float", 8),
        ("rg11b10ufloat", 4),
        ("rgba32float", 16),
        ("r8unorm", 1),
        ("depth32float", 4),
    ] {
        let plan = plan(&format!("copy format='{format}'"), "--size 16384x16384");
        assert_eq!(
            (&plan["total_bytes"], &plan["passes"][0]["format"]),
            (&json!((8u64 + bytes) << 28), &json!(format))
        );
    }
}

#[test]
fn over_budget_exits_1_after_the_report() {
    let ran = Folder::new().postfx("plan aces_fxaa --fps 60 --budget 1").fails(&["over budget"]);
    assert!(ran.out.contains("3.484 GB/s at 60 fps") && ran.out.contains("17.2 fps at most"), "{}", ran.out);
}

#[test]
fn a_texture_exists_only_where_neighbours_are_read_or_a_format_is_declared() {
    let merged =
        json!([["exposure", "bloom.threshold", "bloom.down1"], ["exposure", "bloom", "tonemap"], ["fxaa", "grain"]]);
    assert_eq!(column(&plan("exposure | bloom levels=1 | tonemap | fxaa | grain", ""), "merged"), merged);
    assert_eq!(
        column(&plan("exposure | vignette format='rgba32float' | tonemap", ""), "merged"),
        json!([["exposure", "vignette"], ["tonemap"]])
    );
}

#[test]
fn without_merging_conversions_still_fold_into_passes() {
    let plan = plan(
        "blur direction='vertical' | invert resolution=0.5 | mix reads=['scene','invert'] | fxaa",
        "--no-merge --source-format rgba8unorm",
    );
    assert_eq!(column(&plan, "merged"), json!([["blur"], ["invert"], ["mix"], ["fxaa"]]));
    assert_eq!(column(&plan, "reads"), json!([["scene"], ["blur"], ["scene", "invert"], ["mix"]]));
    assert_eq!(column(&plan, "width"), json!([1920, 960, 1920, 1920]));
}

#[test]
fn unused_passes_are_dropped() {
    assert_eq!(column(&plan("blur writes='spare' | tonemap reads='scene'", ""), "name"), json!(["tonemap"]));
}

#[test]
fn a_wide_blur_moves_no_more_than_a_narrow_one() {
    let bytes = |sigma| plan(&format!("blur sigma={sigma}"), "")["total_bytes"].as_u64().unwrap();
    assert!(bytes(2000) <= bytes(2));
}

#[test]
fn apply_runs_the_plan_that_plan_shows() {
    let folder = Folder::with(&["samples/transparent.exr"]);
    let planned = folder.postfx("plan bloom_pyramid --input transparent.exr --json").json();
    let applied = folder.postfx("apply transparent.exr --chain bloom_pyramid -o out.png --report -").ok().json();
    assert_eq!(planned["passes"], applied["passes"]);
}

#[test]
fn the_table_shows_lifetimes() {
    let table = Folder::new().postfx("plan aces_fxaa").ok().out;
    let squeezed: Vec<String> =
        table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert!(
        ["scene - input to 1 #.", "tonemap 0 1 to 2 ##", "fxaa 1 2 to output .#"]
            .iter()
            .all(|line| squeezed.contains(&line.to_string())),
        "{table}"
    );
}

#[test]
fn names_stay_text_in_dot_and_tables() {
    let folder = Folder::new();
    folder.write("odd.toml", "[[pass]]\neffect = 'copy'\nname = \"a\\\"]; x -> y [\\\\N &lt; \\u001b[31m\\n\"");
    let dot = folder.postfx("plan odd.toml --dot").ok().out;
    assert!(
        dot.contains(r#"label="a\"]; x -> y [\\N &amp;lt; \\u{1b}[31m\\n"];"#) && dot.lines().count() == 9,
        "{dot}"
    );
    assert!(!folder.postfx("plan odd.toml").ok().out.contains('\u{1b}'));
}

/// The bytes a pixel that each draw moves, for a chain in which `OWN` stands for a user's copying shader.
fn engine_bytes(short: &str, options: &str) -> Vec<f64> {
    let folder = Folder::new();
    let file = folder.write(
        "copy.wgsl",
        "@group(0) @binding(0) var t: texture_2d<f32>; @group(0) @binding(1) var s: sampler;
         @fragment fn main(@location(0) uv: vec2f) -> @location(0) vec4f { return textureSample(t, s, uv); }",
    );
    let short = short.replace("OWN", &format!("shader file='{}'", file.display()));
    let bytes = column(&plan(&short, &format!("--as-engine --size 64x64 {options}")), "bytes");
    bytes.as_array().unwrap().iter().map(|bytes| bytes.as_f64().unwrap() / 4096.0).collect()
}

#[test]
fn as_an_engine_a_pass_of_one_input_reads_and_writes_each_pixel_once() {
    let formats = "r8unorm 1 r16float 2 rgba8unorm 4 rgba8unorm-srgb 4 rgb10a2unorm 4 rg11b10ufloat 4 rg16float 4 r32float 4 \
                   depth32float 4 rgba16float 8 rg32float 8 rgba32float 16";
    for &[format, bytes] in formats.split_whitespace().collect::<Vec<_>>().as_chunks().0 {
        let chain = format!("OWN format='{format}' | tonemap | fxaa | OWN");
        assert_eq!(
            engine_bytes(&chain, &format!("--source-format {format}")),
            [2.0 * bytes.parse::<f64>().unwrap(); 4],
            "{format}"
        );
    }
}

#[test]
fn as_an_engine_sizes_formats_and_blends_are_billed_as_declared() {
    assert_eq!(engine_bytes("OWN format='rgba8unorm' | OWN", ""), [8.0 + 4.0, 4.0 + 4.0]);
    let chain = "OWN name='a' resolution=0.5 format='rg11b10ufloat' | OWN name='b' resolution=0.25 | OWN reads=['b','a'] blend='add'";
    assert_eq!(engine_bytes(chain, ""), [8.0 + 1.0, 1.0 + 0.25, 0.25 + 1.0 + 1.0]);
    assert_eq!(engine_bytes("auto_exposure | blur sigma=1 format='rg11b10ufloat'", ""), [8.0, 16.0, 12.0, 8.0]);
}

#[test]
fn blooms_resolution_and_format_are_those_of_its_pyramid() {
    let cheap = "bloom levels=2 resolution=0.5 format='rg11b10ufloat'";
    let (quarter, eighth) = (4.0 / 16.0, 4.0 / 64.0);
    assert_eq!(engine_bytes(cheap, ""), [8.0 + quarter, quarter + eighth, eighth + 2.0 * quarter, 8.0 + quarter + 4.0]);
    let (cheap, plain) = (plan(cheap, ""), plan("bloom levels=2", ""));
    assert!(cheap["total_bytes"].as_u64() < plain["total_bytes"].as_u64());
    assert_eq!(column(&cheap, "width").as_array().unwrap().last().unwrap(), 1920);

    let glow =
        |chain: &str| light(chain, &Picture::dot(256, 256, (128, 128), 1000.0, 0.0).linear()).swap_remove(0).reds();
    let [whole, half] = ["bloom intensity=0.1", "bloom intensity=0.1 resolution=0.5"]
        .map(|chain| glow(chain).iter().sum::<f64>() - 1000.0);
    assert!(whole > 90.0 && (half / whole - 1.0).abs() < 0.02, "{whole} and {half}");
}
