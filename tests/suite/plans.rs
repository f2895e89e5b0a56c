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
