//! What a run counts and measures on its way: meters, and the bad pixels that shaders make.

use crate::support::*;

#[test]
fn each_of_several_meters_measures_its_own_input() {
    let folder = Folder::new();
    Picture::flat(20, 10, 0.045).save(folder.path("in.exr"));
    folder.write("c.toml", toml("auto_exposure name='first' | exposure ev=3 | auto_exposure name='second'"));
    for device in device_names() {
        let ran = folder.postfx(&format!("apply in.exr -c c.toml -o out.exr --report - --device {device}")).ok();
        let evs = ran.json()["files"][0]["evs"].take();
        for (pass, ev) in [("first", 2.0), ("second", -3.0)] {
            assert!((evs[pass].as_f64().unwrap() - ev).abs() < 1e-3, "{evs}");
        }
        folder.picture("out.exr").assert_near(&Picture::flat(20, 10, 0.18), 1e-3);
    }
}

#[test]
fn several_meters_hold_steady_over_a_shot_and_its_shards() {
    let folder = Folder::new();
    (1..=4).for_each(|n| Picture::random(30, 20, n).each(|x| x * n as f64).save(folder.path(&format!("s.{n}.exr"))));
    folder.write("c.toml", toml("auto_exposure | tonemap | auto_exposure"));
    let report = folder.postfx("apply s.#.exr -c c.toml -o all/#.png --report -").ok().json();
    assert!(report["files"][0]["evs"].is_object() && report["files"][0]["evs"] == report["files"][3]["evs"]);
    folder.postfx("apply s.#.exr -c c.toml -o some/#.png --shard 2/2").ok();
    assert_eq!(folder.list("some"), ["2.png", "4.png"]);
    assert!(folder.bytes("some/4.png") == folder.bytes("all/4.png"));
}

#[test]
fn bad_pixels_that_a_shader_makes_are_counted_located_and_repaired() {
    let folder = Folder::new();
    // The input holds the bits, since a compiler may fold arithmetic that makes a NaN.
    let marked = |x, y| (x, y) == (7, 2) || y == 150 && x < 4;
    Picture::new(140, 200, |x, y| grey(if marked(x, y) { 1.0 } else { 0.0 })).save(folder.path("in.exr"));
    let spoilt = "vec4f(select(0.18, bitcast<f32>(u32(color.r) * 0x7fc00000u), color.r > 0.5), 0.18, 0.18, 1.0)";
    folder.write("function.wgsl", format!("fn effect(color: vec4f) -> vec4f {{ return {spoilt}; }}"));
    folder.write(
        "fragment.wgsl",
        format!(
            "@group(0) @binding(0) var image: texture_2d<f32>;
             @fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{
                 let color = textureLoad(image, vec2i(at.xy), 0); return {spoilt}; }}"
        ),
    );
    let expected = Picture::new(140, 200, |x, y| [if marked(x, y) { 0.0 } else { 0.18 }, 0.18, 0.18, 1.0]);
    for kind in ["function", "fragment"] {
        folder.write("c.toml", toml(&format!("shader name='mine' file='{kind}.wgsl'")));
        for device in device_names() {
            let apply = |more: &str| folder.postfx(&format!("apply in.exr -c c.toml --device {device} {more}"));
            let file = apply("-o out.exr --report -").ok().json()["files"][0].take();
            assert_eq!((&file["repaired_pixels"], &file["repaired_at"]), (&5.into(), &serde_json::json!([[7, 2]])));
            folder.picture("out.exr").assert_near(&expected, 1e-6);
            apply("-o strict.png --strict").fails(&["5 pixels", "pass `mine`", "(7, 2)"]);
            assert!(!folder.path("strict.png").exists());
        }
    }
}
