//! Every preset and effect against the picture that it gave before. These find changes; the formulas of the other tests
//! find errors. After a change that is meant, look at the new pictures and renew them with `POSTFX_RENEW_GOLDEN=1`.

use std::path::Path;
use std::sync::LazyLock;

use postfx::diff::Comparer;
use postfx::{Chain, ColorSpace, FileFormat, Options, Processor};

use crate::properties::settings;
use crate::support::*;

/// One pixel in so many is kept each way, which keeps the files small.
const SPACING: usize = 3;
/// FXAA may settle a tie either way, on so many of the pixels.
const MOST_TIES: f64 = 0.002;
/// Such ties must stay far below what a viewer would notice.
const MOST_FLIP: f64 = 0.01;

static COMPARER: LazyLock<Comparer> = LazyLock::new(|| Comparer::new(&cpu()));

fn save(picture: &Picture, path: &Path) {
    let bytes: Vec<u8> = picture.pixels.iter().flatten().map(|value| (value * 255.0).round() as u8).collect();
    let mut encoder =
        png::Encoder::new(std::fs::File::create(path).unwrap(), picture.width as u32, picture.height as u32);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&bytes).unwrap();
}

/// Says what differs, and saves both pictures and their heat map.
fn compare(name: &str, sample: &str, chain: impl Fn() -> Chain) -> Vec<String> {
    let path = repository(&format!("tests/golden/{name}.png"));
    let on = |device| {
        let processor = Processor::new(chain(), device, Options::default());
        let rendered = processor.run(&processor.read(repository(sample)).unwrap(), FileFormat::Png).unwrap();
        let whole = Picture::of(&rendered.image);
        let kept = |x: usize, y: usize| whole.pixels[SPACING * (y * whole.width + x)];
        let found = Picture::new(whole.width / SPACING, whole.height / SPACING, kept);
        if std::env::var_os("POSTFX_RENEW_GOLDEN").is_some() && rendered.device.kind == "cpu" {
            save(&found, &path);
        }
        let expected = Picture::read(&path);
        let is_alike = (found.width, found.height) == (expected.width, expected.height);
        // Colour under a faint alpha is mostly rounding, so what counts is what a viewer shows.
        let shown = |picture: &Picture| {
            Picture::new(picture.width, picture.height, |x, y| {
                let [r, g, b, a] = picture.at(x as isize, y as isize);
                [r * a, g * a, b * a, a]
            })
        };
        let far_off = || shown(&found).errors(&shown(&expected)).filter(|&error| error > 1.5 * CODE).count();
        let (comparer, [reference, test]) =
            (&*COMPARER, [&expected, &found].map(|it| shown(it).image(ColorSpace::SRGB)));
        let compared = is_alike.then(|| comparer.compare(&reference, &test).unwrap());
        let is_unseen = compared.as_ref().is_some_and(|(difference, _)| difference.flip.unwrap() <= MOST_FLIP);
        if is_alike && (far_off() == 0 || is_unseen && far_off() as f64 <= MOST_TIES * found.pixels.len() as f64) {
            return None;
        }
        let stem = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}_{}", rendered.device.kind));
        for (kind, picture) in [("found", &found), ("expected", &expected)] {
            save(picture, &stem.with_extension(format!("{kind}.png")));
        }
        compared
            .into_iter()
            .for_each(|(_, flip)| comparer.save_heat_map(flip, stem.with_extension("flip.png")).unwrap());
        Some(format!("{}.*.png", stem.display()))
    };
    [cpu()].into_iter().chain(gpu()).filter_map(on).collect()
}

#[test]
fn every_preset_gives_its_picture() {
    let of_preset =
        |(name, _)| compare(&format!("preset_{name}"), "samples/layers.exr", || Chain::load(name, &[]).unwrap());
    assert_eq!(postfx::presets::chains().flat_map(of_preset).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn every_effect_gives_its_picture() {
    let mut names: Vec<String> = Vec::new();
    let of_effect = |(setting, _): (String, _)| {
        let effect = setting.split(' ').next().unwrap();
        let earlier = names.iter().filter(|name| *name == effect).count();
        names.push(effect.into());
        let name = if earlier == 0 { effect.into() } else { format!("{effect}_{}", earlier + 1) };
        compare(&name, "samples/transparent.exr", || chain(&setting))
    };
    assert_eq!(settings().into_iter().flat_map(of_effect).collect::<Vec<_>>(), [""; 0]);
}
