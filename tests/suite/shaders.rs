//! Users' own shaders.

use crate::oracle;
use crate::support::*;

const TEXTURE: &str = "@group(0) @binding(0) var scene: texture_2d<f32>; @group(0) @binding(1) var linear: sampler;\n";

fn fragment(body: &str) -> String {
    format!(
        "{TEXTURE}@fragment fn main(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f \
         {{\n{body}\n}}"
    )
}

/// Runs a chain in which `SHADER` stands for a pass of this WGSL.
fn shaded(wgsl: &str, chain: &str, picture: &Picture) -> Vec<Picture> {
    let folder = Folder::new();
    light(
        &chain.replace("SHADER", &format!("shader file='{}'", folder.write("own.wgsl", wgsl).display())),
        &picture.linear(),
    )
}

fn checked(wgsl: &str, keys: &str) -> Ran {
    let folder = Folder::new();
    folder.write("own.wgsl", wgsl);
    folder.write("own.toml", toml(&format!("shader file='own.wgsl' {keys}")));
    folder.postfx("check own.toml")
}

#[test]
fn the_invert_and_scale_example() {
    let folder = Folder::new();
    Picture::new(2, 2, |_, _| [64.0, 128.0, 192.0, 255.0].map(|code| oracle::from_srgb(code / 255.0)))
        .save(folder.path("in.exr"));
    for device in ["cpu"].into_iter().chain(gpu().map(|_| "gpu")) {
        folder.postfx(&format!("apply in.exr --chain invert_scale -o a.png --device {device}")).ok();
        assert_codes(&folder.picture("a.png").codes(0, 0), [96, 64, 32]);
        folder
            .postfx(&format!(
                "apply in.exr --chain invert_scale -o b.png --device {device} --set \
         invert.strength=0 --set scale.uniforms.factor=1,0.5,0"
            ))
            .ok();
        assert_codes(&folder.picture("b.png").codes(0, 0), [64, 64, 0]);
    }
}

#[test]
fn an_engines_shader_binds_by_order_and_fills_by_name() {
    let wgsl = "
        struct Light { color: vec3f, steps: u32 }
        struct Settings { _pad: f32, turn: mat3x3f, flip: mat2x2f, weights: array<vec4f, 2>, light: Light, shift: \
        vec2i, unused: f32 }
        @group(2) @binding(7) var<uniform> settings: Settings;
        @group(1) @binding(5) var second: texture_2d<f32>;
        @group(0) @binding(9) var first: texture_2d<f32>;
        @group(3) @binding(0) var any_sampler: sampler;
        @group(3) @binding(1) var<uniform> bias: f32;
        struct Out { @location(0) color: vec4f }
        @fragment fn main(@builtin(position) at: vec4f, @location(0) uv: vec2f) -> Out {
            var sum = settings.turn * textureLoad(first, min(vec2i(at.xy) + settings.shift, \
            vec2i(textureDimensions(first)) - 1), 0).rgb;
            for (var step = 0u; step < settings.light.steps; step++) {
                sum += settings.weights[step].x * settings.light.color * textureSampleLevel(second, any_sampler, \
                settings.flip * uv, 0.0).rgb;
            }
            return Out(vec4f(sum + bias, 1.0));
        }";
    let uniforms = "turn=[[0,1,0],[0,0,1],[1,0,0]],flip=[0,1,1,0],weights=[[1,0,0,0],[2,0,0,0]],\
        light={color=[1,0.5,0.25],steps=2},shift=[2,1],bias=0.125";
    let picture = Picture::random(24, 24, 40).each(|value| value.min(1.0));
    let expected = Picture::new(24, 24, |x, y| {
        let ([r, g, b, _], turned) = (picture.at(x as isize + 2, y as isize + 1), picture.at(y as isize, x as isize));
        [b + 6.0 * turned[0] + 0.125, r + 3.0 * turned[1] + 0.125, g + 1.5 * turned[2] + 0.125, 1.0]
    });
    let chain = format!("exposure ev=1 writes='bright' | SHADER reads=['scene','bright'] uniforms={{{uniforms}}}");
    shaded(wgsl, &chain, &picture).iter().for_each(|found| found.assert_near(&expected, 1e-4));
}

#[test]
fn samplers_clamp_and_are_bilinear_or_nearest() {
    let picture = Picture::random(16, 8, 41).each(|value| value.min(1.0));
    let wgsl = fragment("return textureSample(scene, linear, uv);");
    let doubled = Picture::new(32, 16, |x, y| oracle::bilinear(&picture, x as f64 / 2.0 - 0.25, y as f64 / 2.0 - 0.25));
    shaded(&wgsl, "SHADER resolution=2", &picture).iter().for_each(|found| found.assert_near(&doubled, 1e-5));
    let blocky = Picture::new(32, 16, |x, y| picture.at(x as isize / 2, y as isize / 2));
    shaded(&wgsl, "SHADER resolution=2 sampler='nearest'", &picture)
        .iter()
        .for_each(|found| found.assert_near(&blocky, 0.0));
}

#[test]
fn a_files_own_vertex_stage_decides_the_uv() {
    let wgsl = "struct V { @builtin(position) at: vec4f, @location(0) uv: vec2f, @location(2) @interpolate(linear) \
     clip: vec2f }
        @vertex fn quad(@builtin(vertex_index) index: u32) -> V {
            var corners = array(vec2f(-1, -1), vec2f(1, -1), vec2f(-1, 1), vec2f(-1, 1), vec2f(1, -1), vec2f(1, 1));
            return V(vec4f(corners[index], 0, 1), corners[index] * 0.5 + 0.5, corners[index]);
        }
        @fragment fn main(v: V) -> @location(0) vec4f { return vec4f(v.uv, v.clip.x, 1); }";
    let expected = Picture::new(8, 4, |x, y| {
        [(x as f64 + 0.5) / 8.0, 1.0 - (y as f64 + 0.5) / 4.0, (x as f64 + 0.5) / 4.0 - 1.0, 1.0]
    });
    shaded(wgsl, "SHADER", &Picture::flat(8, 4, 0.0)).iter().for_each(|found| found.assert_near(&expected, 1e-5));
}

#[test]
fn a_function_merges_and_keeps_its_own_names() {
    // Every name here is one that postfx's own WGSL also uses.
    let wgsl = "@group(0) @binding(0) var<uniform> params: Params; struct Params { within: f32 }
        fn within(x: vec3f) -> vec3f { return x * params.within; } /* a /* nested */ comment */
        fn effect(color: vec4f, pixel: vec2i) -> vec4f { return vec4f(within(color.rgb) + f32(pixel.x) / \
        f32(output_size.x), color.a); }";
    let picture = Picture::random(10, 3, 42);
    let expected = Picture::new(10, 3, |x, y| {
        picture.each(|value| (value * 2.0 + x as f64 / 10.0) * 3.0 + x as f64 / 10.0).at(x as isize, y as isize)
    });
    shaded(wgsl, "SHADER uniforms={within=2} | SHADER uniforms={within=3}", &picture)
        .iter()
        .for_each(|found| found.assert_near(&expected, 1e-5));

    let folder = Folder::new();
    folder.write("own.wgsl", wgsl);
    folder.write("own.toml", toml("exposure | shader file='own.wgsl' uniforms={within=2} | tonemap"));
    assert_eq!(
        folder.postfx("plan own.toml --json").json()["passes"][0]["merged"],
        serde_json::json!(["exposure", "shader", "tonemap"])
    );
}

#[test]
fn a_function_may_read_other_pixels_and_inputs() {
    let picture = Picture::random(9, 400, 43);
    let wgsl = "fn effect(a: vec4f, b: vec4f, pixel: vec2i) -> vec4f { return fetch(fetch_size - 1 - pixel) + \
     bilinear(vec2f(pixel) + 0.5) - a + b - vec4f(0, 0, 0, 1); }";
    let expected = Picture::new(9, 400, |x, y| {
        oracle::weighted([
            (2.0, picture.at(8 - x as isize, 399 - y as isize)),
            (1.0, picture.at(x as isize, y as isize)),
            (-2.0, [0.0, 0.0, 0.0, 1.0]),
        ])
    });
    shaded(wgsl, "exposure ev=1 | SHADER reads=['exposure','scene']", &picture)
        .iter()
        .for_each(|found| found.assert_near(&expected, 1e-5));
}

#[test]
fn a_shaders_nan_and_infinity_are_repaired() {
    let bad = "bitcast<vec4f>(vec4u(0x7fc00000, 0x7f800000, 0xff800000, 0x3f800000) + vec4u(color))";
    let expected = Picture::new(2, 2, |_, _| [0.0, 65504.0, 0.0, 1.0]);
    for wgsl in [
        fragment(&format!("let color = vec4f(uv.x / 2.0); return {bad};")),
        format!("fn effect(given: vec4f) -> vec4f {{ let color = given / 2.0; return {bad}; }}"),
    ] {
        shaded(&wgsl, "SHADER", &Picture::flat(2, 2, 0.0)).iter().for_each(|found| found.assert_near(&expected, 0.0));
    }
}

#[test]
fn depth_fog_reads_the_depth_layer() {
    let path = repository("samples/layers.exr");
    let depth = postfx::ImageFile::open(&path)
        .unwrap()
        .read(&postfx::ReadOptions { layer: Some("Depth".into()), ..Default::default() })
        .unwrap();
    let (scene, depth) = (Picture::read(&path), Picture::of(&depth));
    let foggy = Picture::new(384, 216, |x, y| {
        let clear = (-0.04 * depth.at(x as isize, y as isize)[0]).exp();
        oracle::weighted([(clear, scene.at(x as isize, y as isize)), (1.0 - clear, [0.2, 0.26, 0.36, 1.0])])
    });
    let text = postfx::presets::text("depth_fog")
        .unwrap()
        .replace("depth_fog.wgsl", repository("chains/depth_fog.wgsl").to_str().unwrap());
    encoded(&text, &Input::File(path)).iter().for_each(|found| {
        found.assert_near(&foggy.map(|color| oracle::tonemap("agx", color)).each(oracle::srgb), CODE)
    });
}

#[test]
fn check_points_into_the_shader() {
    checked(&fragment("let x = 1.0\nreturn vec4f(x);"), "").fails(&["own.wgsl:4:1", "return vec4f(x);"]);
    checked(&fragment("return uv;"), "").fails(&["own.wgsl:3:8"]);
    checked("fn effect(color: vec3f) -> vec3f { return color; }", "").fails(&["own.wgsl:1:1", "does not fit"]);
    checked(&fragment("return vec4f(1.0);"), "entry='mian'").fails(&["did you mean `main`"]);
    checked(&fragment("return textureSample(scene, linear, uv);"), "reads=['scene','scene']")
        .fails(&["uses 1 texture, but the pass gives it 2"]);
}

#[test]
fn check_reports_every_wrong_uniform() {
    let wgsl = "struct U { strength: f32, tint: vec3f, count: u32 } @group(0) @binding(0) var<uniform> u: U;
        @fragment fn main() -> @location(0) vec4f { return vec4f(u.tint * u.strength, f32(u.count)); }";
    checked(wgsl, "uniforms={strenght=1,tint=[1,2],count=-1}").fails(&[
        "unknown uniform `strenght`",
        "did you mean `strength`",
        "`strength` is missing",
        "a list of 3 numbers",
        "unsigned",
    ]);
    checked(wgsl, "uniforms={strength=1,tint=[1,2,3],count=2}").ok();
}

#[test]
fn what_the_engine_cannot_run_is_refused_by_name() {
    checked(&format!("@group(1) @binding(0) var<storage> data: array<vec4f>;{}", fragment("return data[0];")), "")
        .fails(&["`data` is a storage buffer"]);
    let doubling: String =
        (1..40).map(|level| format!("fn g{level}(x: f32) -> f32 {{ return g{0}(g{0}(x)); }}\n", level - 1)).collect();
    checked(
        &format!("fn g0(x: f32) -> f32 {{ return x * x; }}\n{doubling}{}", fragment("return vec4f(g39(uv.x));")),
        "",
    )
    .fails(&["this large"]);
}

#[test]
fn an_endless_loop_is_an_error_on_the_cpu() {
    let folder = Folder::with(&["tests/cases/spot.exr"]);
    folder.write("own.toml", toml("shader file='own.wgsl'"));
    for body in [
        "var x = uv.x; while x > -1.0 { x += 1.0; } return vec4f(x);",
        "var i = 0; while true { i++; } return vec4f(1.0);",
    ] {
        folder.write("own.wgsl", fragment(body));
        folder.postfx("apply spot.exr --chain own.toml -o out.png").fails(&["pass `shader`", "loop has not ended"]);
        assert!(!folder.path("out.png").exists());
    }
}

#[test]
fn a_function_may_start_with_directives_and_use_any_name() {
    let wgsl = "// Mine.\nrequires pointer_composite_access;\ndiagnostic(off, derivative_uniformity);
        fn effect(color: vec4f, pixel: vec2i) -> vec4f { let fragment = fetch(pixel); return fragment.gbra; }";
    let (picture, turned) = (Picture::random(5, 4, 1), |[red, green, blue]: [f64; 3]| [green, blue, red]);
    shaded(wgsl, "SHADER", &picture).iter().for_each(|found| found.assert_near(&picture.map(turned), 1e-7));
}

#[test]
fn a_function_cannot_use_what_only_a_fragment_has() {
    for body in ["if color.r > 1.0 { discard; } return color;", "return dpdx(color);"] {
        checked(&format!("fn effect(color: vec4f) -> vec4f {{ {body} }}"), "").fails(&["own.wgsl:1", "`@fragment`"]);
    }
}

#[test]
fn a_fragment_saturates_in_a_half_target() {
    let wgsl = fragment("return vec4f(-1e5, 1e5, 0.5, 1.0);");
    let found = &shaded(&wgsl, "SHADER format='rgba16float'", &Picture::ramp())[0];
    assert_eq!(found.at(0, 0), [-65504.0, 65504.0, 0.5, 1.0]);
}

#[test]
fn an_expression_too_deep_to_compile_is_refused_by_its_limit() {
    let returning = |expression: String| format!("fn effect(c: vec4f) -> vec4f {{ return {expression}; }}");
    let sum = |terms: usize| vec!["c"; terms].join(" + ");
    let nested = (0..20).fold("c".to_string(), |inner, _| format!("({inner}) + {}", sum(400)));
    for deep in [sum(5000), sum(100_000), format!("c{}", ".xyzw".repeat(30_000)), nested] {
        checked(&returning(deep), "").fails(&["own.wgsl", "limit of 512"]);
    }
    let found = shaded(
        &returning(format!("vec4f(({}).rgb, 1.0)", sum(500))),
        "SHADER | blur sigma=0.01",
        &Picture::flat(2, 2, 0.5),
    );
    found.iter().for_each(|found| found.assert_near(&Picture::flat(2, 2, 250.0), 1e-6));
    checked(&format!("const table = array({});\n{}", ["-1.0"; 2000].join(", "), returning("c".into())), "").ok();
}

#[test]
fn a_function_fetches_from_any_of_its_inputs_by_name() {
    let folder = Folder::new();
    let file = folder.write(
        "mine.wgsl",
        "fn effect(pixel: vec2i) -> vec4f {
            let mirrored = vec2i(fetch_dim_size) - 1 - pixel;
            return vec4f(fetch(pixel + 1).r, fetch_bright(pixel - vec2i(0, 9)).g, fetch_dim(mirrored).b, 1.0);
        }",
    );
    let passes = "exposure name='bright' ev=1 | exposure name='dim' ev=-1 reads=['scene']";
    let chain = format!("{passes} | shader file='{}' reads=['scene','bright','dim']", file.display());
    let input = Picture::random(21, 400, 8);
    let expected = Picture::new(21, 400, |x, y| {
        let (x, y) = (x as isize, y as isize);
        [input.at(x + 1, y + 1)[0], 2.0 * input.at(x, y - 9)[1], 0.5 * input.at(20 - x, 399 - y)[2], 1.0]
    });
    light(&chain, &input.linear()).iter().for_each(|found| found.assert_near(&expected, 1e-6));
}
