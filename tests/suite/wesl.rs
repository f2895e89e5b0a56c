//! Imports and conditional features, and errors that point into the file at fault.

use crate::support::*;

const MAIN: &str = "import package::lib::tint::{tinted};
@if(DARK) {
    import engine::math::half;
    const LEVEL = half;
} @else {
    const LEVEL = 1.0;
}

@fragment fn main() -> @location(0) vec4f {
    var color = tinted(LEVEL);
    @if(EXTRA) { color.b += constants::EXTRA_BLUE; }
    return color;
}";
const TINT: &str = "import engine::math::Pair;
@group(0) @binding(0) var<uniform> tint: vec3f;
// A local may have the name of another module's declaration.
fn tinted(level: f32) -> vec4f {
    let half = engine::math::first(Pair(level, 9.0));
    return vec4f(tint * half, 1.0);
}";
const MATH: &str = "struct Pair { a: f32, b: f32 } const half = 0.5; fn first(pair: Pair) -> f32 { return pair.a; }";

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("shaders/post/main.wesl", MAIN);
    folder.write("shaders/lib/tint.wgsl", TINT);
    folder.write("engine/math.wesl", MATH);
    let keys = "uniforms={tint=[1,2,3]} packages={engine='engine'} constants={EXTRA_BLUE=0.25}";
    folder.write("c.toml", toml(&format!("shader file='shaders/post/main.wesl' {keys}")));
    Picture::flat(2, 2, 0.0).save(folder.path("in.exr"));
    folder
}

#[test]
fn features_choose_what_is_imported_and_run() {
    let folder = project();
    for (features, expected) in [
        ("", [1.0, 2.0, 3.0, 1.0]),
        ("--set shader.features=DARK", [0.5, 1.0, 1.5, 1.0]),
        ("--set shader.features.DARK=false --set shader.features.EXTRA=true", [1.0, 2.0, 3.25, 1.0]),
    ] {
        folder
            .applied(&format!("in.exr -c c.toml {features}"), "out.exr")
            .iter()
            .for_each(|found| assert_eq!(found.at(0, 0), expected));
    }
    folder.postfx("check c.toml --set shader.features=DRAK").fails(&["no feature `DRAK`", "`DARK`"]);
}

#[test]
fn an_imported_file_is_stamped_and_spared() {
    let folder = project();
    let status = || {
        folder.postfx("apply in.exr -c c.toml -o o.exr --resume --report -").ok().json()["files"][0]["status"].take()
    };
    assert_eq!([status(), status()], ["written", "skipped"]);
    folder.write("engine/math.wesl", MATH.replace("pair.a", "pair.b"));
    assert_eq!(status(), "written");
    folder.postfx("apply in.exr -c c.toml -o engine/math.wesl --format png").fails(&["would be overwritten"]);
}

#[test]
fn errors_point_into_the_file_that_has_them() {
    for (file, text, old, new, words) in [
        ("shaders/lib/tint.wgsl", TINT, "tint * half", "tint * hlaf", ["tint.wgsl:6:25", "`hlaf`"]),
        ("shaders/lib/tint.wgsl", TINT, "9.0));", "9.0)));", ["tint.wgsl:5:53", "unexpected token"]),
        (
            "shaders/lib/tint.wgsl",
            TINT,
            "math::Pair;",
            "maths::Pair;",
            ["tint.wgsl:1:16", "`engine::maths` is missing"],
        ),
        ("shaders/post/main.wesl", MAIN, "return color;", "return color.q;", ["main.wesl:12:18", "`q`"]),
        ("shaders/post/main.wesl", MAIN, "package::lib", "other::lib", ["main.wesl:1:8", "packages = { other"]),
        ("engine/math.wesl", MATH, "fn first", "fn second", ["tint.wgsl:5:30", "no declaration `first`"]),
    ] {
        let folder = project();
        folder.write(file, text.replace(old, new));
        folder.postfx("check c.toml").fails(&words);
    }
}

#[test]
fn a_function_may_import_too() {
    let folder = project();
    folder.write(
        "shaders/own.wgsl",
        "import super::near::half; fn effect(pixel: vec2i) -> vec4f { return fetch(pixel) + half; }",
    );
    folder.write("shaders/near.wesl", MATH);
    folder.write("c.toml", toml("shader file='shaders/own.wgsl' | encode alpha=false"));
    folder.applied("in.exr -c c.toml", "out.exr").iter().for_each(|found| assert_eq!(found.reds(), [0.5; 4]));
}
