//! How inputs reach a chain: decoded as their rows are needed, whole, or from memory.

use exr::prelude::{self as x, WritableImage, f16};
use postfx::{ColorSpace, FileFormat, Frame, Options, Processor};
use rayon::prelude::*;

use crate::support::*;

/// Noise with a NaN on every fiftieth row, and an alpha of 1 but for one row.
fn write_tall(folder: &Folder, encoding: x::Encoding, height: usize, (odd_row, odd_alpha): (usize, f32)) {
    let pixel = |x::Vec2(x, y): x::Vec2<usize>| {
        let mut random = fastrand::Rng::with_seed((y * 41 + x) as u64);
        let red = if x == 3 && y % 50 == 49 { f32::NAN } else { 3.0 * random.f32() };
        let alpha = if y == odd_row { odd_alpha } else { 1.0 };
        <(f16, f16, f16, f16)>::from([red, random.f32(), random.f32(), alpha].map(f16::from_f32))
    };
    let image = x::Image::from_encoded_channels((41, height), encoding, x::SpecificChannels::rgba(pixel));
    image.write().to_file(folder.path("in.exr")).unwrap();
}

#[test]
fn decoding_as_needed_gives_what_reading_whole_does_and_a_wrong_guess_is_told() {
    let folder = Folder::new();
    folder.write("c.toml", toml("fxaa"));
    let lines = |compression| x::Encoding { compression, ..x::Encoding::SMALL_LOSSLESS };
    let tiles = x::Encoding { blocks: x::Blocks::Tiles((16, 8).into()), ..x::Encoding::SMALL_LOSSLESS };
    let (streamed, wrong) = ("decoded as its rows were needed", "the guess at its alpha was wrong");
    for (encoding, threads, height, odd, note) in [
        (lines(x::Compression::ZIP16), 1, 1777, (0, 1.0), streamed),
        (lines(x::Compression::ZIP1), 3, 1901, (0, 1.0), streamed),
        (lines(x::Compression::PIZ), 2, 1750, (0, 1.0), streamed),
        (tiles, 2, 1199, (0, 1.0), streamed),
        (lines(x::Compression::ZIP16), 2, 1399, (1398, 0.5), streamed),
        (lines(x::Compression::ZIP16), 2, 1399, (100, 0.5), wrong),
    ] {
        write_tall(&folder, encoding, height, odd);
        let ran = folder.postfx(&format!("apply in.exr -c c.toml -o out.png --threads {threads} -v --report -")).ok();
        assert!(ran.err.contains(note), "{encoding:?}: {}", ran.err);
        assert_eq!(ran.json()["files"][0]["repaired_pixels"], height / 50);

        let processor = Processor::new(chain("fxaa"), cpu(), Options::default());
        let whole = processor.run(&processor.read(folder.path("in.exr")).unwrap(), FileFormat::Png).unwrap();
        assert!(folder.picture("out.png") == Picture::of(&whole.image), "{encoding:?}");
    }
}

#[test]
fn the_layers_of_a_part_are_decoded_together_and_streamed_under_profile_too() {
    let folder = Folder::new();
    save_layers(folder.path("in.exr"), (16, 900), |index| index as f32 / 100.0);
    let inputs = "inputs = { a = { layer = 'aov7' }, b = { layer = 'aov9' } }\n";
    folder.write("c.toml", inputs.to_string() + &toml("add reads=['a','b'] | add reads=['add','scene']"));
    let ran = folder.postfx("apply in.exr -c c.toml -o out.png --input-space lin_rec709 --profile -v --threads 1").ok();
    assert!(ran.err.contains("in.exr (`scene`, `a`, `b`): decoded as its rows were needed"), "{}", ran.err);
}

#[test]
fn damage_that_streaming_meets_is_the_error_of_the_frame() {
    let folder = Folder::new();
    write_tall(&folder, x::Encoding::SMALL_LOSSLESS, 1399, (0, 1.0));
    let mut bytes = folder.bytes("in.exr");
    let sixth = bytes.len() / 6;
    bytes[sixth..][..200].fill(0x55);
    folder.write("in.exr", bytes);
    let ran = folder.postfx("apply in.exr -c aces_fxaa -o out.png -v").fails(&["in.exr", "damaged"]);
    assert!(!ran.err.contains("run again") && !folder.path("out.png").exists(), "{}", ran.err);
}

#[test]
fn the_library_takes_inputs_from_memory_and_changes_parameters() {
    let text = format!("inputs.glow.layer = 'Emit'\n{}", toml("add reads=['scene','glow']"));
    let flat = |value| Picture::flat(5, 3, value).image(ColorSpace::LINEAR_REC709);
    for device in devices() {
        let mut processor = Processor::new(chain(&text), device, Options::default());
        let lacking = processor.run(&Frame::from(flat(0.25)), FileFormat::Exr).unwrap_err();
        assert!(lacking.message().contains("`glow`"), "{lacking}");

        let frame = Frame::from(flat(0.25)).with_input("glow", flat(0.5));
        let sum = |processor: &Processor| Picture::of(&processor.run(&frame, FileFormat::Exr).unwrap().image);
        assert_eq!(sum(&processor), Picture::flat(5, 3, 0.75));
        processor.set(&["add.amount=2".parse().unwrap()]).unwrap();
        assert_eq!(sum(&processor), Picture::flat(5, 3, 1.25));
        assert!(processor.set(&["add.amount=much".parse().unwrap()]).is_err());
        assert_eq!(sum(&processor), Picture::flat(5, 3, 1.25));
    }
}

#[test]
fn threads_of_a_pool_share_one_processor() {
    for device in devices() {
        let processor = Processor::new(chain("blur sigma=2 | exposure ev=1"), device, Options::default());
        let pool = rayon::ThreadPoolBuilder::new().num_threads(6).build().unwrap();
        pool.install(|| {
            (0..36).into_par_iter().for_each(|index| {
                let (width, value) = (40 + index % 3, index as f64);
                let frame = Frame::from(Picture::flat(width, 300, value).image(ColorSpace::LINEAR_REC709));
                let found = Picture::of(&processor.run(&frame, FileFormat::Exr).unwrap().image);
                found.assert_near(&Picture::flat(width, 300, 2.0 * value), 1e-5);
            });
        });
    }
}
