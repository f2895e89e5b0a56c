//! What an engine gives its shaders: sizes and time, constants, samplers, depth, tables, blending and derivatives.

use crate::oracle;
use crate::support::*;

const IMAGE: &str = "@group(0) @binding(0) var image: texture_2d<f32>;\n";
const MAIN: &str = "@fragment fn main(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0)";

/// A folder with `own.wgsl`, `in.exr`, and `c.toml`, in which `SHADER` stands for a pass of that file.
fn set_up(wgsl: &str, chain: &str, picture: &Picture) -> Folder {
    let folder = Folder::new();
    folder.write("own.wgsl", wgsl);
    folder.write("c.toml", toml(&format!("{} | encode depth=32", chain.replace("SHADER", "shader file='own.wgsl'"))));
    picture.save(folder.path("in.exr"));
    folder
}

#[track_caller]
fn assert_draws(wgsl: &str, chain: &str, picture: &Picture, expected: &Picture, tolerance: f64) {
    let found = set_up(wgsl, chain, picture).applied("in.exr -c c.toml", "out.exr");
    found.iter().for_each(|found| found.assert_near(expected, tolerance));
}

#[test]
fn uniforms_get_the_sizes_of_the_input_and_of_the_result() {
    let wgsl = format!(
        "{IMAGE}struct U {{ texel: vec2f, metrics: vec4f, size: vec2u, width: f32, mixed: vec3f }}
         @group(0) @binding(1) var<uniform> u: U;
         {MAIN} vec4f {{ return select(vec4f(u.texel, u.metrics.zw), vec4f(f32(u.size.y), u.width, u.mixed.yz), at.x > 1.0); }}"
    );
    let uniforms = "{texel='$texel',metrics='$texel',size='$size',width='$size.x',mixed=['$size',7]}";
    let expected = Picture::new(4, 2, |x, _| if x == 0 { [0.125, 0.25, 8.0, 4.0] } else { [2.0, 4.0, 2.0, 7.0] });
    assert_draws(
        &wgsl,
        &format!("SHADER resolution=0.5 uniforms={uniforms}"),
        &Picture::flat(8, 4, 0.0),
        &expected,
        0.0,
    );
}

#[test]
fn uniforms_get_each_frames_number_and_time() {
    let uniform = "struct U { whole: u32, number: f32, time: f32 } @group(0) @binding(1) var<uniform> u: U;";
    let color = "vec4f(f32(u.whole), u.number, u.time, 1.0)";
    for entry in [format!("{MAIN} vec4f"), "fn effect(color: vec4f) -> vec4f".into()] {
        let chain = "SHADER uniforms={whole='$frame',number='$frame',time='$time'}";
        let folder = set_up(&format!("{uniform} {entry} {{ return {color}; }}"), chain, &Picture::flat(4, 2, 0.0));
        (1001..1009).for_each(|frame| _ = folder.write(&format!("s.{frame}.exr"), folder.bytes("in.exr")));
        for (device, (rate, fps)) in
            device_names().flat_map(|device| [("", 24.0), ("--fps 50", 50.0)].map(|rate| (device, rate)))
        {
            folder.postfx(&format!("apply s.####.exr -c c.toml -o o.####.exr --resume {rate} --device {device}")).ok();
            for frame in (1001..1009).map(f64::from) {
                let expected = Picture::new(4, 2, |_, _| [frame, frame, frame / fps, 1.0]);
                folder.picture(&format!("o.{frame}.exr")).assert_near(&expected, 1e-6);
            }
        }
    }
}

#[test]
fn overrides_take_constants_by_name_or_id_and_keep_their_defaults() {
    let overrides = "override gain: f32; @id(7) override steps = -2; override on = false; override half = gain / 2;";
    let color = "vec4f(half, f32(steps), f32(on), 1.0)";
    for entry in [format!("{MAIN} vec4f"), "fn effect(color: vec4f) -> vec4f".into()] {
        let (wgsl, input) = (format!("{overrides} {entry} {{ return {color}; }}"), Picture::flat(2, 2, 0.0));
        let chain = "SHADER constants={gain=1} | SHADER constants={gain=3,7=-5,on=true}";
        assert_draws(&wgsl, chain, &input, &Picture::new(2, 2, |_, _| [1.5, -5.0, 1.0, 1.0]), 0.0);
        assert_draws(
            &wgsl,
            "SHADER constants={gain=1}",
            &input,
            &Picture::new(2, 2, |_, _| [0.5, -2.0, 0.0, 1.0]),
            0.0,
        );
        let faults = ["`gain` has no value", "`steps` cannot be 0.5", "unknown constant `gian`", "`gain`?"];
        set_up(&wgsl, "SHADER constants={gian=1,steps=0.5}", &input).postfx("check c.toml").fails(&faults);
    }
}

#[test]
fn each_sampler_has_its_own_filter_and_edge() {
    let wgsl = format!(
        "{IMAGE}@group(0) @binding(1) var a: sampler; @group(0) @binding(2) var b: sampler; @group(0) @binding(3) var c: sampler;
         {MAIN} vec4f {{
             let far = vec2f(uv.x * 3.0 - 1.125, 0.5);
             return vec4f(textureSample(image, a, far).r, textureSample(image, b, far + 0.01).r, textureSample(image, c, far).r, 1.0);
         }}"
    );
    // Pixel x samples halfway between texels 3x - 4 and 3x - 3.
    let expected = Picture::new(4, 1, |x, _| {
        let (left, right) = (3 * x as i32 - 4, 3 * x as i32 - 3);
        let mirrored = [0, 1, 2, 3, 3, 2, 1, 0][right.rem_euclid(8) as usize];
        let mean = |wrap: fn(i32) -> i32| f64::from(wrap(left) + wrap(right)) / 2.0;
        [mean(|texel| texel.rem_euclid(4)), f64::from(mirrored), mean(|texel| texel.clamp(0, 3)), 1.0]
    });
    let input = Picture::new(4, 1, |x, _| grey(x as f64));
    assert_draws(&wgsl, "SHADER sampler={a='repeat',b='nearest_mirror'}", &input, &expected, 1e-5);
    set_up(&wgsl, "SHADER sampler={d='repeat'}", &input).postfx("check c.toml").fails(&["unknown sampler `d`"]);
}

#[test]
fn a_depth_texture_holds_any_range() {
    let folder = Folder::with_cases(&["depth_and_normal.exr"]);
    folder.write(
        "own.wgsl",
        format!(
            "@group(0) @binding(0) var depth: texture_depth_2d; @group(0) @binding(1) var s: sampler;
             fn loaded(t: texture_depth_2d, at: vec2i) -> f32 {{ return textureLoad(t, at, 0); }}
             {MAIN} vec4f {{
                 let sampled = textureSample(depth, s, uv) + textureSampleLevel(depth, s, uv, 0u, vec2i(0));
                 return vec4f(loaded(depth, vec2i(at.xy)), sampled / 2.0, textureGather(depth, s, uv + 0.01).w, 1.0);
             }}"
        ),
    );
    let pass = toml("shader file='own.wgsl' reads=['z'] sampler='nearest' | encode layers='drop' depth=32");
    folder.write("c.toml", format!("inputs.z.layer = 'depth'\n{pass}"));
    folder.postfx("apply depth_and_normal.exr --layer depth --set encode.layers=drop -o z.exr").ok();
    let depths = folder.picture("z.exr");
    assert!(depths.reds().contains(&9.0));
    folder
        .applied("depth_and_normal.exr -c c.toml", "out.exr")
        .iter()
        .for_each(|found| found.assert_near(&depths, 0.0));
}

#[test]
fn a_cube_file_fills_a_3d_texture() {
    let wgsl = format!(
        "{IMAGE}@group(0) @binding(1) var look: texture_3d<f32>; @group(0) @binding(2) var s: sampler;
         {MAIN} vec4f {{ return textureSample(look, s, textureLoad(image, vec2i(at.xy), 0).rgb * 0.5 + 0.25); }}"
    );
    let input = Picture::random(19, 7, 3).each(|value| value.min(2.0) - 0.5);
    let folder = set_up(&wgsl, "SHADER tables={look='turn.cube'}", &input);
    folder.write("turn.cube", "LUT_3D_SIZE 2\n0 0 0\n0 1 0\n0 0 1\n0 1 1\n1 0 0\n1 1 0\n1 0 1\n1 1 1\n");
    let expected = input.map(|[r, g, b]| [b, r, g]).each(|value| value.clamp(0.0, 1.0));
    // A GPU weighs entries in steps of 1/256.
    folder.applied("in.exr -c c.toml", "out.exr").iter().for_each(|found| found.assert_near(&expected, 1.0 / 256.0));

    let status = || {
        folder.postfx("apply in.exr -c c.toml -o out.exr --resume --report -").ok().json()["files"][0]["status"].take()
    };
    assert_eq!(status(), "skipped");
    folder.write("turn.cube", format!("LUT_3D_SIZE 2\n{}", "1 1 1\n".repeat(8)));
    assert_eq!(status(), "written");
    set_up(&wgsl, "SHADER", &input).postfx("check c.toml").fails(&["the table `look` has no file"]);
}

#[test]
fn flat_varyings_come_from_the_first_vertex_of_a_stage_in_any_file() {
    let varyings = "struct V { @builtin(position) at: vec4f, @location(2) @interpolate(flat) size: vec2f,
                               @location(5) @interpolate(flat) id: i32, @location(1) x: f32 }";
    let vertex = "@group(1) @binding(0) var<uniform> extent: vec2f;
        @vertex fn corner(@builtin(vertex_index) index: u32) -> V {
            let clip = vec2f(vec2u(index & 1, index >> 1)) * 4.0 - 1.0;
            return V(vec4f(clip, 0.0, 1.0), extent + f32(index), i32(index) - 3, clip.x);
        }";
    let fragment = "@fragment fn main(v: V) -> @location(0) vec4f { return vec4f(v.size.y, f32(v.id), v.x, 1.0); }";
    let (input, expected) =
        (Picture::flat(4, 2, 0.0), Picture::new(4, 2, |x, _| [2.0, -3.0, x as f64 / 2.0 - 0.75, 1.0]));
    assert_draws(&[varyings, vertex, fragment].concat(), "SHADER uniforms={extent='$size'}", &input, &expected, 1e-6);

    let folder = set_up(&[varyings, fragment].concat(), "SHADER vertex='v.wgsl' uniforms={extent='$size'}", &input);
    folder.write("v.wgsl", [varyings, vertex].concat());
    folder.applied("in.exr -c c.toml", "out.exr").iter().for_each(|found| found.assert_near(&expected, 1e-6));
    folder.postfx("check c.toml --set shader.extent='[\"$time\",1]'").fails(&["vertex stage depends on"]);
}

#[test]
fn each_input_comes_in_its_own_space() {
    let wgsl = "fn effect(a: vec4f, b: vec4f) -> vec4f { return vec4f(a.r, b.r, 0.0, 1.0); }";
    let expected = Picture::new(2, 2, |_, _| [0.18, oracle::srgb(0.18), 0.0, 1.0]);
    for spaces in ["{copy='encoded'}", "['linear','encoded']"] {
        let chain = format!("copy | SHADER reads=['scene','copy'] space={spaces}");
        assert_draws(wgsl, &chain, &Picture::flat(2, 2, 0.18), &expected, 1e-6);
    }
}

#[test]
fn a_blended_shader_adds_onto_its_last_texture_at_that_size() {
    let wgsl = format!("{IMAGE}{MAIN} vec4f {{ return vec4f(textureLoad(image, vec2i(0), 0).rgb * uv.x, 1.0); }}");
    let expected = Picture::new(8, 4, |x, _| grey(2.0 + 2.0 * (x as f64 + 0.5) / 8.0));
    let chain = "copy resolution=0.25 | SHADER reads=['copy','scene'] blend='add'";
    assert_draws(&wgsl, chain, &Picture::flat(8, 4, 2.0), &expected, 1e-6);
    let alone = format!("{MAIN} vec4f {{ return vec4f(2.0 * uv.x); }}");
    assert_draws(&alone, "SHADER blend='add'", &Picture::flat(8, 4, 2.0), &expected, 1e-6);
}

#[test]
fn derivatives_are_taken_within_each_quad() {
    let wgsl = format!(
        "{IMAGE}fn red(at: vec2f) -> f32 {{ return textureLoad(image, min(vec2i(at), vec2i(130, 6)), 0).r; }}
         {MAIN} vec4f {{
             var width = 0.0;
             for (var k = 1; k < 3; k++) {{ width += fwidth(red(at.xy) * f32(k)); }}
             let across = dpdx(red(at.xy));
             return vec4f(across, dpdyFine(red(at.xy)), width, dpdy(across));
         }}"
    );
    let input = Picture::random(131, 7, 9).each(|value| value.min(1.0));
    let expected = Picture::new(131, 7, |x, y| {
        let red = |x: usize, y: usize| input.at(x as isize, y as isize)[0];
        let (across, down) = (|y| red(x | 1, y) - red(x & !1, y), red(x, y | 1) - red(x, y & !1));
        [across(y), down, 3.0 * (across(y).abs() + down.abs()), across(y | 1) - across(y & !1)]
    });
    assert_draws(&wgsl, "SHADER", &input, &expected, 1e-5);
}

#[test]
fn halves_push_constants_and_narrow_results_run() {
    let head = "enable f16; var<push_constant> gain: f32;";
    for (result, value, expected) in [("f32", "f32(v.x)", [1.5; 3]), ("vec2f", "vec2f(v)", [1.5, 6.0, 0.0])] {
        let wgsl = format!("{head} {MAIN} {result} {{ let v: vec2h = vec2(0.5h, 2.h) * f16(gain); return {value}; }}");
        let expected = Picture::new(2, 2, |_, _| [expected[0], expected[1], expected[2], 1.0]);
        assert_draws(&wgsl, "SHADER uniforms={gain=3}", &Picture::flat(2, 2, 0.0), &expected, 0.0);
    }
}

#[test]
fn an_srgb_target_rounds_in_codes_and_is_filtered_in_light() {
    let wgsl = format!(
        "{IMAGE}@group(0) @binding(1) var s: sampler; {MAIN} vec4f {{ return textureSample(image, s, vec2f(0.5)); }}"
    );
    let input = Picture::new(2, 1, |x, _| grey([0.0123, 7.0][x]));
    let rounded = |steps: f64| (oracle::srgb(0.0123) * steps).round() / steps;
    let in_light = Picture::flat(2, 1, (oracle::from_srgb(rounded(255.0)) + 1.0) / 2.0);
    // A half holds the decoded value.
    assert_draws(&wgsl, "copy format='rgba8unorm-srgb' | SHADER space='data'", &input, &in_light, 1e-5);
    let in_codes = Picture::flat(2, 1, (rounded(1023.0) + 1.0) / 2.0);
    assert_draws(
        &wgsl,
        "copy format='rgb10a2unorm' | SHADER space='data' output_space='linear'",
        &input,
        &in_codes,
        1e-5,
    );
}

#[test]
fn what_cannot_run_is_named_with_a_way_forward() {
    let targets =
        "struct Out { @location(0) a: vec4f, @location(1) b: vec4f } @fragment fn main() -> Out { return Out(); }";
    for (name, text, words) in [
        ("a.wgsl", "@compute @workgroup_size(8) fn blur() {}", ["`blur` is a compute entry point", "`@fragment`"]),
        ("a.wgsl", targets, ["several targets", "a pass of its own"]),
        ("a.frag", "#version 450\nvoid main() {}", ["this is GLSL", "naga"]),
        ("a.wgsl", "\n#import engine::view", ["a.wgsl:2:1", "import package::"]),
        ("a.wgsl", "#ifdef HDR\n#endif", ["`#ifdef`", "`features`"]),
    ] {
        let folder = Folder::new();
        folder.write(name, text);
        folder.write("c.toml", toml(&format!("shader file='{name}'")));
        for arguments in [&format!("check {name}"), "check c.toml", "check c.toml --device gpu"] {
            assert!(!folder.postfx(arguments).fails(&words).err.contains("--device"));
        }
    }
}

#[test]
fn what_only_a_gpu_runs_passes_for_that_device() {
    let wgsl = format!(
        "{MAIN} vec4f {{ var x = uv.x; for (var k = 0; k < 999; k++) {{ x += dpdx(x) * 0.0; }} return vec4f(x); }}"
    );
    let folder = set_up(&wgsl, "SHADER", &Picture::flat(4, 4, 0.0));
    for command in ["check c.toml", "check own.wgsl", "plan c.toml"] {
        folder.postfx(command).fails(&["CPU engine", "--device gpu"]);
        folder.postfx(&format!("{command} --device gpu")).ok();
    }
    gpu().iter().for_each(|_| _ = folder.postfx("apply in.exr -c c.toml -o out.exr --device gpu").ok());
}

#[test]
fn a_bare_shader_is_checked_without_the_values_of_a_chain() {
    let folder = Folder::with(&["chains/blur_study.wgsl", "chains/depth_fog.wgsl"]);
    folder.write("own.wgsl", "override k: f32; fn effect(pixel: vec2i) -> vec4f { return k * fetch_guide(pixel); }");
    folder.postfx("check blur_study.wgsl depth_fog.wgsl own.wgsl").ok();
    folder.write("own.wgsl", "\nfn effect(color: vec4f) -> vec4f { return colour; }");
    folder.postfx("check own.wgsl").fails(&["own.wgsl:2:43", "`colour`"]);
}
