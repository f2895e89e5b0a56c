//! The CPU engine against wgpu on small WGSL programs, and against f64 for accuracy.

use postfx::FileFormat;

use crate::oracle;
use crate::support::*;

const PRELUDE: &str = "
@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;
struct Pair { first: vec2f, rest: array<f32, 3> }
const TABLE = array(3.0, 1.0, 4.0, 1.5, 9.0);
var<private> counter = 2;
override gain = 1.5;
fn halves(n: u32) -> vec4f { return vec4f(f32(n & 0xffff), f32(n >> 16), 0.0, 0.0); }
fn bump(target_value: ptr<function, vec2f>, by: f32) { (*target_value).y += by; if by > 0.5 { return; \
} (*target_value).x -= 1.0; }
fn tick() -> bool { counter++; return counter > 3; }
fn first_over(limit: f32) -> i32 { for (var i = 0; i < 5; i++) { if TABLE[i] > limit { return i; } } return -1; }
fn collatz(start: u32) -> f32 { var n = start; var steps = 0.0; loop { if n <= 1 { return steps; \
} n = select(3 * n + 1, n / 2, n % 2 == 0); steps += 1.0; } return -1.0; }
fn texel(from_image: texture_2d<f32>, at: vec2i) -> vec4f { return textureLoad(from_image, clamp(at, vec2i(0), \
vec2i(textureDimensions(from_image)) - 1), 0); }
";

/// Runs function bodies, each on a row of its own. They have `v` and its parts `a` to `d`, the pixel `p`, the integers
/// `i` and `j` of either sign, and `n` with any bits.
fn results(bodies: &[String], input: &Picture) -> Vec<Picture> {
    let locals = "let v = textureLoad(image, p, 0); let a = v.x; let b = v.y; let c = v.z; let d = v.w;
        let i = i32(a * 64.0) - 32; let j = i32(b * 16.0) - 8; let n = bitcast<u32>(c) * 2654435761u;";
    let functions: String = bodies
        .iter()
        .enumerate()
        .map(|(row, body)| format!("fn row{row}(p: vec2i) -> vec4f {{ {locals}\n{body} }}\n"))
        .collect();
    let cases: String = (0..bodies.len()).map(|row| format!("case {row}: {{ return row{row}(p); }}\n")).collect();
    let main = format!(
        "@fragment fn main(@builtin(position) at: vec4f) -> @location(0) vec4f {{ let p = vec2i(at.xy); \
         switch p.y {{ {cases} default: {{ return vec4f(); }} }} }}"
    );
    let folder = Folder::new();
    let file = folder.write("test.wgsl", [PRELUDE, &functions, &main].concat());
    light(&format!("shader file='{}' space='data'", file.display()), &input.linear())
}

#[track_caller]
fn assert_devices_agree(bodies: impl IntoIterator<Item = impl ToString>, tolerance: f64) {
    if gpu().is_none() {
        let test = std::thread::current();
        return skip(&format!("{}, which holds the CPU engine against wgpu", test.name().unwrap_or("a test")));
    }
    let bodies: Vec<String> = bodies.into_iter().map(|body| body.to_string()).collect();
    let mut random = fastrand::Rng::with_seed(30);
    for bodies in bodies.chunks(24) {
        // Sixty-fourths, offset so that no comparison or rounding is a tie.
        let input = Picture::new(301, bodies.len(), |_, _| {
            [0.13, 0.37, 0.61, 0.83].map(|offset| (f64::from(random.u8(..64)) + offset) / 64.0)
        });
        let found = results(bodies, &input);
        if let Some(index) = found[0].errors(&found[1]).position(|error| error > tolerance) {
            panic!(
                "{}\nwith {:?}: {:?} on the CPU, {:?} on wgpu",
                bodies[index / 301],
                input.pixels[index],
                found[0].pixels[index],
                found[1].pixels[index]
            );
        }
        assert!(found[0].pixels.chunks(301).all(|row| row.iter().any(|pixel| *pixel != [0.0; 4])));
    }
}

fn returning(wrapper: &str, expressions: &str) -> Vec<String> {
    expressions.split(';').map(|expression| format!("return {};", wrapper.replace('_', expression.trim()))).collect()
}

#[test]
fn constructs_agree() {
    assert_devices_agree(
        [
            "var r = v; r.x = d; r[j & 3] += 1.0; return r.wzyx * r[i & 3];",
            "let m = mat3x2f(v.xy, v.zw, v.yz); return vec4f(m * v.xyz, (v.xy * m).xz);",
            "let m = mat2x3f(v.xyz, v.wzy) * mat3x2f(v.xy, v.zw, v.yz); \
             return vec4f((m + m * 2.0 - transpose(m))[u32(a * 3.0)], 1.0);",
            "var m = mat2x2f(); m[i & 1][j & 1] = c; m[0] += v.xy; return vec4f(m[0], m[1]);",
            "var pair = Pair(v.xy, array(b, c, d)); pair.rest[u32(a * 3.0)] = 7.0; let copy = pair; \
             return vec4f(copy.first, copy.rest[1], pair.rest[u32(d * 3.0)]);",
            "var grid: array<array<vec2f, 3>, 2>; grid[i & 1][u32(c * 3.0)].y = d; \
             return vec4f(grid[j & 1][1], grid[1][u32(b * 3.0)]);",
            "return vec4f(TABLE[u32(a * 5.0)], f32(first_over(b * 10.0)), gain, 0.0);",
            "var x = v.xy; bump(&x, c); let alias_of = &x; (*alias_of).x *= 2.0; return vec4f(x, x);",
            "counter = 2; let both = a > 0.5 && tick(); let either = b > 0.5 || tick(); \
             return vec4f(f32(both), f32(either), f32(counter), 0.0);",
            "if a < 0.3 { return v; } else if a < 0.6 { if b < 0.5 { return -v; } } else { return v * v; \
             } return v + 1.0;",
            "var r = 1.0; switch j { case -3, 0, 5: { r = a; } case 1: { if c < 0.5 { break; } r = b; \
             } case 2, default: { r = -c; } case 3: { return v; } } return vec4f(r);",
            "var r = 0.0; for (var k = 0; k < i; k++) { if k % 3 == 1 { continue; } if f32(k) > 20.0 * b { break; \
             } r += f32(k); } return vec4f(r);",
            "var r = 0.0; for (var k = 0; k < 6; k++) { switch (k + j) & 3 { case 0: { continue; } case 1: { break; \
             } default: { r += a; } } r *= 1.5; } return vec4f(r);",
            "var k = 0; loop { k += 2; if k == j { continue; } k++; continuing { let twice = 2 * k; \
             break if twice > i; } } return vec4f(f32(k));",
            "var x = a; var y = b; var k = j; while k > 0 { let old = x; x = y; y = old + 1.0; k--; \
             } return vec4f(x, y, 0.0, 0.0);",
            "var r = 0; for (var y = 0; y < j; y++) { var fresh: i32; for (var x = y; x < i / 2; \
             x++) { if x == 11 { return vec4f(f32(r)); } fresh += x; } r += fresh; \
             } return vec4f(f32(r), 1.0, 0.0, 0.0);",
            "var r = 0.0; for (var k = 0; k < 300; k++) { r += a * 0.25; \
             } return vec4f(r, collatz(u32(b * 40.0)), 0.0, 0.0);",
            "if a < 0.2 { discard; } return v;",
            "return vec4f(select(v, -v, v.wzyx > v).xy, f32(any(v > vec4f(0.9))), f32(all(!(v < vec4f(0.1)))));",
            "return vec4f(vec4<bool>(a <= b, c >= d, i != j, bool(j)) == vec4<bool>((i < j), i >= j, n > 77777777u, \
             u32(i) <= u32(j)));",
            "return texel(image, p + vec2i(j, i)) + texel(image, p * 2 - 7) + texel(image, (p + 1) / 2) + \
             texel(image, vec2i(3, p.x % 4));",
            "var sum = vec4f(); for (var k = -9; k < 9; k++) { if a < 0.9 { sum += texel(image, p + vec2i(k, 0)) * \
             f32(k) * b; } } return sum;",
            "return vec4f(vec2f(textureDimensions(image)), f32(textureNumLevels(image)), 0.0);",
            "return textureGather(1, image, image_sampler, (vec2f(p) + 0.8) / vec2f(textureDimensions(image)));",
        ],
        2e-5,
    );
}

#[test]
fn branches_that_few_pixels_take_agree() {
    // The engine packs such pixels into a narrow strip, or sets them aside.
    let bodies = [
        "if a < _ { return sin(v) + texel(image, p + vec2i(j, 0)); } return v;",
        "var r = v; if a < _ { r.x = collatz(u32(b * 40.0)); if c < 0.1 { r.y = atan(d) + asin(b); \
         } } return r * r.wzyx;",
        "var r = v; for (var k = 0; k < j + 8; k++) { if fract(a * f32(k + 7)) < _ { r = cos(r) * TABLE[k % 5]; \
         r = sin(r) * 0.1; } } return r;",
        "var r = b; if a < _ { r = pow(c, d) + exp(d); } let s = r + 1.0; if a < _ { r = log(r + s) / sqrt(s); \
         } return vec4f(r, s, v.xy);",
    ];
    let each_share = |body: &'static str| ["0.02", "0.1", "0.24", "0.4"].map(|share| body.replace('_', share));
    // WGSL asks only 2^-11 of the trigonometric functions.
    assert_devices_agree(bodies.into_iter().flat_map(each_share), 1.0 / 2048.0);
}

#[test]
fn filtered_samples_agree() {
    let samples = "textureSampleLevel(image, image_sampler, v.xy * 1.2 - 0.1, 0.0); \
     textureSampleLevel(image, image_sampler, v.zw, 0.0, vec2i(2, -1));
        textureSampleGrad(image, image_sampler, v.xy, vec2f(), vec2f()); \
        textureSampleBaseClampToEdge(image, image_sampler, v.xz)";
    // A GPU may weigh texels in steps of 1/256 on each axis.
    assert_devices_agree(returning("_", samples), 2.0 / 256.0);
}

#[test]
fn float_built_ins_agree() {
    let exact = "abs(v - 0.5); min(v, v.yzwx); max(v, v.yzwx); clamp(v, vec4f(0.2), v.wzyx + 0.2); \
     saturate(v * 3.0 - 1.0); ceil(v * 9.0 - 4.0);
        floor(v * 9.0 - 4.0); round(floor(v * 16.0) * 0.5 - 4.0); fract(v * 9.0 - 4.0); trunc(v * 9.0 - 4.0); \
        sign(floor(v * 3.0) - 1.0); step(v, v.yzwx);
        mix(v, v.yzwx, a * 2.0); fma(v, v.yzwx, v); smoothstep(vec4f(0.2), vec4f(0.7), v); sqrt(v); inverseSqrt(v); \
        exp(v * 4.0); exp2(-v * 9.0); log(v);
        log2(v); pow(v, v.yzwx * 3.0); radians(v); degrees(v); (v * 9.0 - 4.0) % 1.5; v / v.yzwx; \
        modf(a * 9.0 - 4.0).fract; modf(v * 9.0 - 4.0).whole;
        frexp(v - 0.5).fract; frexp(v * 99.0).exp; ldexp(v, vec4i(j)); dot(v.xyz, v.wzy); length(v.xy); \
        length(a - b); distance(v.xyz, v.wxy);
        normalize(v.xyz), 0.0; cross(v.xyz, v.wzx), 0.0; faceForward(v, v - 0.5, v.yzwx); \
        reflect(v.xy, normalize(v.zw)), v.xy;
        refract(normalize(v.xyz), normalize(-v.wzx), 0.8), 1.0; determinant(mat2x2f(v.xy, v.zw)); \
        determinant(mat3x3f(v.xyz, v.wxy, v.zzx));
        determinant(mat4x4f(v, v.yzwx, v * v, v.wwyx)); unpack4x8unorm(n); unpack4x8snorm(n); \
        unpack2x16unorm(n), unpack2x16snorm(n);
        unpack2x16float(n & 0xbfffbfffu), v.xy; unpack4xI8(n); unpack4xU8(n); vec4i(v * 9.0 - 4.0); vec4u(v * 9.0); \
        f32(n); bitcast<f32>(bitcast<i32>(a) + 4096)";
    assert_devices_agree(returning("vec4f(_)", exact), 2e-5);
    // WGSL asks only 2^-11 of the trigonometric functions, and lets a half round either way.
    let loose = "sin(v * 6.0 - 3.0); cos(v * 6.0 - 3.0); tan(v * 2.0 - 1.0); asin(v * 2.0 - 1.0); \
     acos(v * 2.0 - 1.0); atan(v * 9.0 - 4.0);
        atan2(v - 0.5, v.yzwx - 0.5); sinh(v * 4.0 - 2.0); cosh(v * 4.0 - 2.0); tanh(v * 8.0 - 4.0); \
        asinh(v * 8.0 - 4.0); acosh(v * 4.0 + 1.0);
        atanh(v * 1.8 - 0.9); quantizeToF16(v - 0.5); unpack2x16float(pack2x16float(v.xy - 0.5)), v.xy";
    assert_devices_agree(returning("vec4f(_)", loose), 2f64.powi(-10));
}

#[test]
fn integer_built_ins_agree() {
    let expressions = "i + j * 77777777; -i - j; i / j; i % j; i / 8; i % 8; n / u32(j & 7); n % u32(j & 7); \
     n / 16; abs(i); sign(j); min(i, j); max(n, u32(i));
        clamp(i, -5, 9); i << u32(j & 31); i >> u32(j & 31); n >> u32(i & 31); ~n ^ (u32(i) | 5) & n; \
        dot(vec2i(i, j), vec2i(j, 3)); countOneBits(n);
        reverseBits(n); countLeadingZeros(n >> u32(i & 31)); countTrailingZeros(i); firstLeadingBit(i); \
        firstLeadingBit(u32(j & 7)); firstTrailingBit(j);
        extractBits(n, u32(i & 31), u32(j + 8)); extractBits(i32(n), u32(i & 31), u32(j + 8)); \
        insertBits(n, u32(i), u32(i & 31), u32(j + 8));
        pack4x8unorm(v * 1.25); pack4x8snorm(v * 2.5 - 1.0); pack2x16unorm((vec2f(vec2i(i, j)) * 700.0 + 0.7) / \
        65535.0); pack2x16snorm((vec2f(vec2i(i, j)) * 700.0 + 0.7) / 32767.0); pack4xI8(vec4i(i, j, i * 9, 1)); \
        pack4xU8(vec4u(n));
        pack4xI8Clamp(vec4i(i, j, i * 9, 1)); pack4xU8Clamp(vec4u(u32(i), u32(j), 3, 300)); dot4I8Packed(n, n * 3); \
        dot4U8Packed(n, n * 3);
        i32((a - 0.5) * 1e10); u32((a - 0.5) * 1e10)";
    assert_devices_agree(returning("halves(u32(_))", expressions), 0.0);
}

/// A random expression as WGSL, and its values for each of `inputs`.
fn random_expression(random: &mut fastrand::Rng, depth: u32, inputs: &[Rgba]) -> (String, Vec<f64>) {
    if depth == 0 {
        let (part, constant) = (random.usize(..6), [0.0, 1.0, 2.0, -0.5][random.usize(..4)]);
        // A `let` keeps the compiler from refusing what it could fold.
        let text = ["a", "b", "c", "d"].get(part).map_or(
            format!("constants[{}]", [0.0, 1.0, 2.0, -0.5].iter().position(|&known| known == constant).unwrap()),
            |name| name.to_string(),
        );
        return (text, inputs.iter().map(|input| input.get(part).copied().unwrap_or(constant)).collect());
    }
    type Formula = fn(f64, f64, f64) -> f64;
    let forms: [(&str, Formula); 11] = [
        ("(X + Y)", |x, y, _| x + y),
        ("(X - Y * Z)", |x, y, z| x - y * z),
        ("(X * Y - Z)", |x, y, z| x * y - z),
        ("(X / (1.0 + abs(Y)))", |x, y, _| x / (1.0 + y.abs())),
        ("min(X, -Y)", |x, y, _| x.min(-y)),
        ("max(X, Y)", |x, y, _| x.max(y)),
        ("saturate(X)", |x, _, _| x.clamp(0.0, 1.0)),
        ("clamp(X, -1.0, 2.0)", |x, _, _| x.clamp(-1.0, 2.0)),
        ("mix(X, Y, saturate(Z))", |x, y, z| x + (y - x) * z.clamp(0.0, 1.0)),
        ("sqrt(1.0 + abs(X))", |x, _, _| (1.0 + x.abs()).sqrt()),
        ("exp2(-abs(X))", |x, _, _| (-x.abs()).exp2()),
    ];
    let (form, formula) = forms[random.usize(..forms.len())];
    let [x, y, z] = [(); 3].map(|()| {
        let depth = random.u32(depth / 2..depth);
        random_expression(random, depth, inputs)
    });
    (
        form.replace('X', &x.0).replace('Y', &y.0).replace('Z', &z.0),
        (0..inputs.len()).map(|index| formula(x.1[index], y.1[index], z.1[index])).collect(),
    )
}

#[test]
fn random_expressions_match_f64_on_both_devices() {
    let mut random = fastrand::Rng::with_seed(31);
    for _ in 0..4 {
        let input = Picture::new(50, 40, |_, _| [(); 4].map(|()| f64::from(random.f32() * 2.0 - 1.0)));
        let (texts, values): (Vec<_>, Vec<_>) =
            input.pixels.chunks(50).map(|row| random_expression(&mut random, 5, row)).unzip();
        let bodies: Vec<String> = texts
            .iter()
            .map(|text| format!("let constants = array(0.0, 1.0, 2.0, -0.5); return vec4f({text});"))
            .collect();
        results(&bodies, &input)
            .iter()
            .for_each(|found| found.assert_near(&Picture::new(50, 40, |x, y| [values[y][x]; 4]), 1e-4));
    }
}

/// The bounds are those of the WGSL specification, "Floating Point Accuracy".
#[test]
fn transcendental_functions_meet_the_specification() {
    fn ulp(x: f64) -> f64 {
        (x.abs().max(f32::MIN_POSITIVE.into()).log2().floor() - 23.0).exp2()
    }
    fn log2_bound(x: f64) -> f64 {
        if (0.5..=2.0).contains(&x) { 2f64.powi(-21) } else { 3.0 * ulp(x.log2()) }
    }
    /// An expression, its argument for each point from 0 to 1, and its value and allowed error there.
    type Row = (&'static str, fn(f64) -> f64, fn(f64) -> (f64, f64));
    let rows: [Row; 12] = [
        ("exp2(a)", |t| t * 252.0 - 125.0, |x| (x.exp2(), (3.0 + 2.0 * x.abs()) * ulp(x.exp2()))),
        ("exp2(a)", |t| t * 2.0 - 1.0, |x| (x.exp2(), (3.0 + 2.0 * x.abs()) * ulp(x.exp2()))),
        ("exp(a)", |t| t * 160.0 - 80.0, |x| (x.exp(), (3.0 + 2.0 * x.abs()) * ulp(x.exp()))),
        ("log2(a)", |t| (t * 250.0 - 125.0).exp2(), |x| (x.log2(), log2_bound(x))),
        ("log2(a)", |t| t * 4.0 + 0.25, |x| (x.log2(), log2_bound(x))),
        (
            "pow(a, 2.375)",
            |t| (t * 20.0 - 15.0).exp2(),
            |x| {
                let (power, exponent) = (x.powf(2.375), 2.375 * x.log2());
                (
                    power,
                    power * (2.375 * log2_bound(x) + ulp(exponent)) * 2f64.ln()
                        + (3.0 + 2.0 * exponent.abs()) * ulp(power),
                )
            },
        ),
        ("sin(a)", |t| t * 200.0 - 100.0, |x| (x.sin(), 2f64.powi(-11))),
        ("cos(a)", |t| t * 200.0 - 100.0, |x| (x.cos(), 2f64.powi(-11))),
        ("tan(a)", |t| t * 2.8 - 1.4, |x| (x.tan(), 2f64.powi(-11) / x.cos())),
        ("atan(a)", |t| (t * 3.1 - 1.55).tan(), |x| (x.atan(), 4096.0 * ulp(x.atan()))),
        ("asin(a)", |t| t * 2.0 - 1.0, |x| (x.asin(), 6.77e-5)),
        ("acos(a)", |t| t * 2.0 - 1.0, |x| (x.acos(), 6.77e-5)),
    ];
    let input = Picture::new(8000, rows.len(), |x, y| [f64::from(rows[y].1(x as f64 / 7999.0) as f32); 4]);
    let found = &results(&rows.map(|(call, ..)| format!("return vec4f({call});")), &input)[0];
    for (index, (x, found)) in input.reds().into_iter().zip(found.reds()).enumerate() {
        let (call, _, exact) = rows[index / 8000];
        assert!((found - exact(x).0).abs() <= exact(x).1, "{call} of {x} is {found}, not {:?}", exact(x));
    }
}

#[test]
fn curves_of_large_pictures_are_right_for_every_sample() {
    // With as many pixels as a sample has values, the engine makes a table of each curve.
    let folder = Folder::new();
    let codes = |x: usize, y: usize| [0, 21_845, 43_690].map(|start: u16| start.wrapping_add((256 * y + x) as u16));
    let finite = |code: u16| half::f16::from_bits(if code & 0x7c00 == 0x7c00 { code & !0x400 } else { code });
    exr::prelude::write_rgb_file(folder.path("half.exr"), 256, 256, |x, y| codes(x, y).map(finite).into()).unwrap();
    let at = |x: u32, y: u32| codes(x as usize, y as usize);
    image::ImageBuffer::from_fn(256, 256, |x, y| image::Rgb(at(x, y))).save(folder.path("16.tif")).unwrap();
    let bytes = image::ImageBuffer::from_fn(256, 256, |x, y| image::Rgb(at(x, y).map(|code| code as u8)));
    bytes.save(folder.path("8.tif")).unwrap();
    let decoders: [(&str, &dyn Fn(u16) -> f64); 3] = [
        ("half.exr", &|code| finite(code).to_f64().max(0.0)),
        ("16.tif", &|code| oracle::from_srgb(f64::from(code) / 65535.0)),
        ("8.tif", &|code| oracle::from_srgb(f64::from(code as u8) / 255.0)),
    ];
    for (name, decode) in decoders {
        let light = Picture::new(256, 256, |x, y| {
            let [red, green, blue] = codes(x, y).map(decode);
            [2.0 * red, 0.5 * green, 0.5 * blue, 1.0]
        });
        let (mapped, input) = (light.map(|color| oracle::tonemap("aces", color)), Input::File(folder.path(name)));
        for (depth, format, expected, tolerance) in [
            (8, FileFormat::Png, mapped.each(oracle::srgb), 0.501 / 255.0),
            (16, FileFormat::Png, mapped.each(oracle::srgb), 0.6 / 65535.0),
            (32, FileFormat::Exr, mapped.clone(), 1e-5),
        ] {
            let chain = format!("scale factor=[2,0.5,0.5] | tonemap | encode depth={depth}");
            run_on(cpu(), &chain, &input, format, Default::default()).assert_near(&expected, tolerance);
        }
    }
}

#[test]
fn tall_pictures_stream_through_filters_of_any_size() {
    // The engine keeps only a ring of a tall texture's rows, and threads start in the middle of it.
    let filters =
        ["downsample", "upsample", "upsample radius=2.5", "sharpen", "blur sigma=3", "bloom", "exposure ev=1"];
    let mut random = fastrand::Rng::with_seed(5);
    for seed in 0..12 {
        let chain = [(); 3].map(|()| filters[random.usize(..filters.len())]).join(" | ") + " | encode depth=32";
        let input = Picture::random(33, random.usize(700..1400), seed).each(|value| value.min(1.0)).linear();
        let on = |device| run_on(device, &chain, &input, FileFormat::Exr, Default::default());
        let [alone, shared] = [1, 5]
            .map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| on(cpu())));
        assert!(alone == shared, "{chain}");
        gpu().into_iter().for_each(|gpu| on(gpu).assert_near(&alone, 1e-4));
    }
}
