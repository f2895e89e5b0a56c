//! What holds for every effect of the registry, and for random graphs of them.

use postfx::report::{PlanFor, PlanReport};
use postfx::{FileFormat, Format, Options, Size};

use crate::support::*;

/// Each effect at a setting that works it hard, and at its neutral one if it has one.
pub fn settings() -> Vec<(String, Option<String>)> {
    let lut = format!("lut file='{}'", repository("tests/cases/identity.cube").display());
    let shader =
        format!("shader file='{}' entry='scale' sampler='nearest'", repository("chains/invert_scale.wgsl").display());
    let cdl = format!("cdl file='{}' id='sh010'", repository("tests/cases/show.ccc").display());
    let table = [
        ("copy", Some("copy")),
        ("invert", Some("invert strength=0")),
        ("scale factor=1e9", Some("scale factor=1")),
        ("exposure ev=64", Some("exposure")),
        ("auto_exposure", Some("auto_exposure ev=0")),
        ("local_exposure shadows=1 highlights=1", Some("local_exposure shadows=0 highlights=0")),
        ("white_balance kelvin=2300", Some("white_balance")),
        ("grade slope=1000 power=10 saturation=10", Some("grade")),
        (&cdl, None),
        ("tonemap", None),
        ("ocio", Some("ocio to='lin_rec709'")),
        (&lut, Some(&lut)),
        ("false_color", None),
        ("fxaa", Some("fxaa floor=1")),
        ("smaa", Some("smaa threshold=1")),
        ("sharpen", Some("sharpen strength=0")),
        ("despike", Some("despike strength=0")),
        ("denoise", Some("denoise strength=0")),
        ("blur sigma=9", Some("blur sigma=0")),
        (
            "defocus reads=['scene','scene'] focus=0.5 fstop=1 blades=5",
            Some("defocus reads=['scene','scene'] focal_length=1 fstop=1000"),
        ),
        ("bloom levels=2 karis=true", Some("bloom intensity=0 levels=1")),
        ("streaks count=3 threshold=1", Some("streaks intensity=0")),
        ("threshold", Some("threshold threshold=0")),
        ("downsample", None),
        ("upsample amount=1e6 resolution=1", None),
        ("add reads=['scene','scene']", Some("add amount=0 reads=['scene','scene']")),
        ("multiply reads=['scene','scene']", None),
        ("mix reads=['scene','scene']", Some("mix reads=['scene','scene']")),
        ("over reads=['scene','scene']", Some("over reads=['scene','scene']")),
        ("vignette", Some("vignette strength=0")),
        ("chromatic_aberration", Some("chromatic_aberration strength=0")),
        ("grain", Some("grain strength=0")),
        ("resize scale=0.7", Some("resize scale=1")),
        ("crop aspect=1.3", None),
        ("pad aspect=1.3 color='#bcbcbc'", None),
        ("text text='Ag{frame}' size=0.2", None),
        (&format!("{shader} uniforms={{factor=[9,9,9]}}"), Some(&format!("{shader} uniforms={{factor=[1,1,1]}}"))),
    ]
    .map(|(hard, neutral)| (hard.to_string(), neutral.map(String::from)));
    let first_word = |line: &str| line.split(' ').next().unwrap().to_string();
    let registered: Vec<_> = postfx::manual::effect_list().lines().map(first_word).collect();
    assert_eq!(
        table.iter().map(|(hard, _)| first_word(hard)).collect::<Vec<_>>(),
        registered,
        "every effect needs a row here"
    );
    table.into()
}

/// The effects that move or mix pixels, and so may change alpha. Every other effect is held to leaving it alone.
const MOVING: [&str; 12] = [
    "over",
    "text",
    "fxaa",
    "smaa",
    "defocus",
    "blur",
    "downsample",
    "upsample",
    "chromatic_aberration",
    "resize",
    "crop",
    "pad",
];
/// Those that read other pixels or add light, and so are more than a curve on a surface's colour.
const NOT_CURVES: [&str; 8] =
    ["local_exposure", "streaks", "denoise", "sharpen", "despike", "bloom", "add", "multiply"];

/// The hard settings, and gentler ones that leave more of the picture between black and white.
fn settings_but(left_out: &[&str]) -> Vec<String> {
    let gentle = [
        "grade offset=0.05 contrast=1.3",
        "grade space='encoded' slope=1.5",
        "scale factor=2 space='encoded'",
        "ocio to='ACEScct'",
        "tonemap operator='aces2'",
        "tonemap operator='agx' | grade slope=2",
    ];
    let all = settings().into_iter().map(|(hard, _)| hard).chain(gentle.map(String::from));
    all.filter(|chain| !left_out.contains(&chain.split(' ').next().unwrap())).collect()
}

/// Surfaces of every coverage, and empty pixels. With `fire`, some of those hold light.
fn transparent(seed: u64, fire: bool) -> Picture {
    let (mut picture, mut random) = (Picture::random(37, 11, seed), fastrand::Rng::with_seed(seed));
    for pixel in &mut picture.pixels {
        let alpha = [0.0, 1.0, random.f64(), random.f64() / 50.0][random.usize(..4)];
        let share = if fire && alpha == 0.0 && random.bool() { 1.0 } else { alpha };
        *pixel = [pixel[0] * share, pixel[1] * share, pixel[2] * share, alpha].map(|value| f64::from(value as f32));
    }
    picture
}

#[test]
fn only_a_pass_that_moves_pixels_changes_alpha() {
    let picture = transparent(30, true);
    for chain in settings_but(&MOVING) {
        light(&chain, &picture.linear())
            .iter()
            .for_each(|found| assert_eq!(found.alphas(), picture.alphas(), "{chain}"));
    }
}

#[test]
fn an_output_without_alpha_is_what_the_same_rgb_gives() {
    let picture = transparent(31, true);
    for chain in settings_but(&["over"]) {
        let [found, expected] =
            [&picture, &picture.opaque()].map(|input| run(&chain, &input.linear(), FileFormat::Jpeg));
        assert!(found == expected, "{chain}");
    }
}

#[test]
fn with_no_glow_a_png_has_the_files_alpha_and_its_surfaces_through_the_curve() {
    let picture = transparent(32, false);
    let surface = |&[r, g, b, a]: &Rgba| if a > 0.0 { [r / a, g / a, b / a, 1.0] } else { [0.0, 0.0, 0.0, 1.0] };
    let surfaces = Picture { pixels: picture.pixels.iter().map(surface).collect(), ..picture };
    for chain in settings_but(&[&MOVING[..], &NOT_CURVES].concat()) {
        let mut expected = run_on(cpu(), &chain, &surfaces.linear(), FileFormat::Png, Options::default());
        for (pixel, alpha) in expected.pixels.iter_mut().zip(picture.alphas()) {
            *pixel =
                if alpha > 0.0 { [pixel[0], pixel[1], pixel[2], (alpha * 255.0).round() / 255.0] } else { [0.0; 4] };
        }
        encoded(&chain, &picture.linear()).iter().for_each(|found| found.assert_near(&expected, CODE));
    }
}

#[test]
fn an_empty_frame_stays_transparent() {
    let empty = Picture::new(9, 7, |_, _| [0.0; 4]);
    for chain in settings_but(&["text"]).into_iter().chain(["bloom | invert".into()]) {
        encoded(&chain, &empty.linear())
            .iter()
            .for_each(|found| assert_eq!(found.alphas().iter().sum::<f64>(), 0.0, "{chain}"));
    }
}

#[test]
fn with_wrapped_edges_turning_the_picture_turns_the_result() {
    // A turn of a quarter is a whole number of texels at every level of a pyramid.
    let picture = Picture::random(128, 24, 33);
    let turned = |picture: &Picture| {
        Picture::new(picture.width, picture.height, |x, y| {
            picture.at(((x + picture.width / 4) % picture.width) as isize, y as isize)
        })
    };
    let filters =
        ["fxaa", "sharpen", "despike ratio=1", "blur", "blur sigma=12", "bloom levels=4", "downsample", "upsample"];
    for filter in filters.into_iter().chain(["resize scale=0.5", "resize scale=2", "copy resolution=2"]) {
        let chain = format!("edges = 'wrap'\n{}", toml(filter));
        let expected = turned(&run_on(cpu(), &chain, &picture.linear(), FileFormat::Exr, Options::default()));
        light(&chain, &turned(&picture).linear()).iter().for_each(|found| found.assert_near(&expected, 1e-4));
    }
}

const OPERATORS: [&str; 9] =
    ["reinhard", "reinhard_extended", "aces", "filmic", "hable", "aces_hill", "aces2", "agx", "neutral"];

#[test]
fn neutral_settings_change_nothing() {
    let picture = Picture::random(35, 13, 20).each(|value| value.min(0.99));
    for neutral in settings().into_iter().filter_map(|(_, neutral)| neutral) {
        light(&neutral, &picture.linear()).iter().for_each(|found| found.assert_near(&picture, 1e-5));
    }
}

#[test]
fn extreme_input_gives_finite_output() {
    let values = [0.0, -0.0, 1e-42, 1e-30, -1.0, 1.0, 65504.0, 1e19, 3e38, -3e38, f64::NAN, f64::INFINITY];
    let mut random = fastrand::Rng::with_seed(21);
    let mut pick = |from: &[f64]| from[random.usize(..from.len())];
    let picture = Picture::new(37, 23, |_, _| {
        [pick(&values), pick(&values), pick(&values), pick(&[0.0, 1e-30, 0.5, 1.0, 1.0, 7.0, -1.0])]
    });
    let chains = settings()
        .into_iter()
        .map(|(hard, _)| hard)
        .chain(OPERATORS.map(|operator| format!("tonemap operator='{operator}'")));
    for chain in chains {
        light(&chain, &picture.linear())
            .iter()
            .for_each(|found| assert!(found.pixels.as_flattened().iter().all(|value| value.is_finite()), "{chain}"));
    }
}

#[test]
fn curves_never_decrease_and_negatives_stay_black() {
    let ramp = Picture::new(600, 1, |x, _| {
        grey(if x < 40 { -(40.0 - x as f64).exp2() } else { (x as f64 / 8.0 - 25.0).exp2() })
    });
    for operator in OPERATORS {
        for found in light(&format!("tonemap operator='{operator}'"), &ramp.linear()) {
            let greens: Vec<f64> = found.pixels.iter().map(|pixel| pixel[1]).collect();
            assert!(greens[..40].iter().all(|value| value.abs() < 1e-6) && greens[599] > 0.9, "{operator}");
            assert!(greens.windows(2).all(|pair| pair[1] >= pair[0] - 1e-5), "{operator}");
        }
    }
}

#[test]
fn every_effect_runs_at_awkward_sizes() {
    for (width, height) in [(1, 1), (512, 1), (1, 512), (65, 3), (8193, 1)] {
        let picture = Picture::flat(width, height, 0.5);
        for (hard, _) in settings() {
            let found = encoded(&hard, &picture.linear());
            let is_even = ["vignette", "grain", "text"].iter().any(|uneven| hard.starts_with(uneven))
                || found[0].pixels.iter().all(|pixel| *pixel == found[0].pixels[0]);
            assert!(
                is_even && found[1..].iter().all(|on_gpu| found[0].share_off(on_gpu) == 0.0),
                "{hard} at {width}x{height}"
            );
        }
        let noise = Picture::random(width, height, 22);
        light("copy", &noise.linear()).iter().for_each(|found| assert_eq!(*found, noise));
    }
}

/// Passes that each read any earlier textures, then a tone map.
fn random_graph(random: &mut fastrand::Rng, with_formats: bool) -> String {
    let effects = [
        "exposure ev=-0.5",
        "scale factor=[1,0.8,0.6]",
        "vignette",
        "threshold",
        "blur sigma=1",
        "blur sigma=2 direction='vertical'",
        "downsample",
        "upsample resolution=1",
        "bloom levels=2",
        "copy resolution=0.5",
        "grade saturation=0.5",
        "add",
        "mix",
        "mix resolution=1",
    ];
    let mut passes = Vec::new();
    for index in 0..random.usize(1..9) {
        let effect = effects[random.usize(..effects.len())];
        let mut earlier =
            |back: usize| index.checked_sub(random.usize(1..=back)).map_or("scene".into(), |pass| format!("t{pass}"));
        let reads = if effect.starts_with("add") || effect.starts_with("mix") {
            format!("'{}','{}'", earlier(1), earlier(9))
        } else {
            format!("'{}'", earlier(2))
        };
        let format = ["", "", " format='rgba16float'", " format='rgba32float'", " format='rgba8unorm'"]
            [if with_formats { random.usize(..5) } else { 0 }];
        passes.push(format!("{effect} reads=[{reads}] writes='t{index}'{format}"));
    }
    passes.join(" | ") + " | tonemap"
}

#[test]
fn live_textures_never_share_a_slot() {
    let mut random = fastrand::Rng::with_seed(23);
    let mut reused = 0;
    for round in 0..300 {
        let text = random_graph(&mut random, true);
        let options = Options { no_merge: round % 2 == 0, ..Options::default() };
        let plan = serde_json::json!(
            PlanReport::new(&chain(&text), &PlanFor::Size(Size::new(67, 33), Format::Rgba16Float), None, &options)
                .unwrap()
        );
        let steps = plan["passes"].as_array().unwrap();
        for (index, step) in steps.iter().enumerate() {
            let reads_it = |later: &serde_json::Value| later["reads"].as_array().unwrap().contains(&step["writes"]);
            for (next, later) in
                steps.iter().enumerate().skip(index + 1).filter(|(_, later)| later["slot"] == step["slot"])
            {
                assert!(!steps[next..].iter().any(reads_it), "{text}");
                assert!(["width", "height", "format"].iter().all(|key| later[key] == step[key]), "{text}");
                reused += 1;
            }
            assert!(index + 1 == steps.len() || steps.iter().any(reads_it), "{text}");
        }
    }
    assert!(reused > 100);
}

#[test]
fn merging_and_the_device_change_no_more_than_one_code() {
    let mut random = fastrand::Rng::with_seed(24);
    for round in 0..120 {
        let text = random_graph(&mut random, false);
        // Tall frames are streamed through rings on the CPU, and short ones are not.
        let mut picture = Picture::random(random.usize(1..150), [5, 37, 450][round % 3], round as u64);
        if round % 4 == 0 {
            picture.pixels.iter_mut().step_by(2).for_each(|pixel| pixel[3] = 0.5);
        }
        let on = |device, no_merge| {
            run_on(device, &text, &picture.linear(), FileFormat::Png, Options { no_merge, ..Options::default() })
        };
        let merged = on(cpu(), false);
        let on_gpu =
            gpu().filter(|_| round % 7 == 0).into_iter().flat_map(|gpu| [on(gpu.clone(), false), on(gpu, true)]);
        [on(cpu(), true)]
            .into_iter()
            .chain(on_gpu)
            .for_each(|other| assert_eq!(other.share_off(&merged), 0.0, "{text}"));
    }
}

#[test]
fn the_sample_agrees_across_devices_but_for_fxaas_ties() {
    let input = Input::File(repository("samples/scene.exr"));
    let unmerged = run_on(
        cpu(),
        "bloom | tonemap | fxaa",
        &input,
        FileFormat::Png,
        Options { no_merge: true, ..Options::default() },
    );
    let found = encoded("bloom | tonemap | fxaa", &input);
    assert!(found.iter().chain([&unmerged]).all(|other| other.share_off(&found[0]) < 1e-3));
}
