//! Limits, and seeded mutations of good input. `fuzz/` does the same with coverage guidance.

use postfx::batch::FrameSet;
use postfx::{Chain, ErrorKind, FileFormat, ImageFile, ImageInfo, Options, Override, Processor, ReadOptions};

use crate::support::*;

fn mutated(random: &mut fastrand::Rng, original: &[u8]) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..4) {
        // Most of what can go wrong is near the start.
        let reach = if random.bool() { bytes.len().min(400) } else { bytes.len() };
        let at = random.usize(..reach);
        match random.u8(..5) {
            0 => bytes.truncate(at + 1),
            1 => bytes[at] = [0, 1, 0x7f, 0x80, 0xff][random.usize(..5)],
            2 => drop(bytes.splice(
                at..at,
                original.iter().skip(random.usize(..original.len())).take(random.usize(1..24)).copied(),
            )),
            _ => bytes[at] ^= 1 << random.u8(..8),
        }
    }
    bytes
}

#[track_caller]
fn assert_no_fault<T>(result: postfx::Result<T>) {
    assert_eq!(result.err().filter(|error| error.kind() == ErrorKind::Internal), None);
}

#[test]
fn damaged_images_are_errors_that_name_the_file() {
    let folder = Folder::with(&["tests/reference/ramp_zip.exr"]);
    ["png", "hdr", "tif", "pfm"]
        .iter()
        .for_each(|extension| drop(folder.postfx(&format!("apply ramp_zip.exr -o ramp.{extension}")).ok()));
    let references = [
        "ramp_zip.exr",
        "ramp_piz.exr",
        "ramp_dwaa.exr",
        "ramp_b44.exr",
        "deep_and_flat.exr",
        "turned.jpg",
        "ramp.webp",
        "ramp_half.tif",
        "ramp_rle.exr",
        "ramp_pxr24.exr",
        "ramp_float.tif",
    ];
    let paths = references
        .map(|name| repository("tests/reference").join(name))
        .into_iter()
        .chain(["ramp.png", "ramp.hdr", "ramp.tif", "ramp.pfm"].map(|name| folder.path(name)))
        .chain(["flat.tga", "planar_tiled.tif"].map(|name| repository("tests/cases").join(name)));
    let read = ReadOptions { max_pixels: 1 << 20, ..Default::default() };
    let options = Options { read: read.clone(), ..Default::default() };
    let processor = Processor::new(Chain::conversion(&[]).unwrap(), cpu(), options);
    let mut random = fastrand::Rng::with_seed(50);
    for original in paths.map(|path| std::fs::read(path).unwrap()) {
        for _ in 0..150 {
            match processor.read(folder.write("damaged", mutated(&mut random, &original))) {
                Ok(frame) => assert_no_fault(
                    processor.run(&frame, FileFormat::Exr).and_then(|rendered| rendered.save(folder.path("out.exr"))),
                ),
                Err(error) => {
                    assert!(error.message().contains("damaged") && error.advice().is_some(), "{error}");
                    assert_no_fault::<()>(Err(error));
                }
            }
            assert_no_fault(ImageFile::open(folder.path("damaged")).and_then(|file| ImageInfo::new(&file, &read)));
        }
        let cut = folder.write("cut", &original[..original.len() * 3 / 4]);
        assert!(ImageFile::open(cut).and_then(|file| file.read(&ReadOptions::default())).is_err());
    }
}

#[test]
fn a_false_count_in_a_dwa_chunk_is_an_error() {
    let (folder, original) = (Folder::new(), std::fs::read(repository("tests/reference/ramp_dwaa.exr")).unwrap());
    // The chunk's first count is its version, 2, and the second that of the bytes of other channels, 0.
    let counts = memchr::memmem::find(&original, &[2u64, 0].map(u64::to_le_bytes).concat()).unwrap();
    for count in 1..10 {
        let mut file = original.clone();
        file[counts + 8 * count + 7] = 4;
        folder.write("in.exr", file);
        folder.postfx("apply in.exr -o out.png").fails(&["DWA chunk is corrupt"]);
    }
}

#[test]
fn damaged_chains_tables_and_shaders_are_diagnosed() {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(51);
    let text = |path: &str| std::fs::read(repository(path)).unwrap();
    let frame = Picture::random(9, 7, 1).image(postfx::ColorSpace::LINEAR_REC709).into();
    let mut refused = 0;
    for (name, original, chain) in [
        ("chain.toml", text("chains/bloom_pyramid.toml"), None),
        ("chain.toml", text("chains/cinematic.toml"), None),
        ("own.cube", text("tests/cases/shaper.cube"), Some("lut file='own.cube'")),
        ("own.wgsl", text("chains/blur_study.wgsl"), Some("shader file='own.wgsl' entry='blur5'")),
    ] {
        for _ in 0..300 {
            chain.iter().for_each(|chain| drop(folder.write("chain.toml", toml(chain))));
            folder.write(name, mutated(&mut random, &original));
            match Chain::load(folder.path("chain.toml"), &[]) {
                Ok(chain) => {
                    assert_no_fault(Processor::new(chain, cpu(), Options::default()).run(&frame, FileFormat::Png))
                }
                Err(invalid) => {
                    assert!(!invalid.to_string().contains("internal fault"), "{invalid}");
                    refused += usize::from(invalid.diagnostics.iter().all(|found| found.render(false).contains("hint")))
                }
            }
        }
    }
    assert!(refused > 600);
}

#[test]
fn damaged_arguments_are_refused_or_understood() {
    let mut random = fastrand::Rng::with_seed(52);
    let mut garbled = |text: &str| String::from_utf8_lossy(&mutated(&mut random, text.as_bytes())).into_owned();
    let (mut sets, mut ranges) = (0, 0);
    for _ in 0..2000 {
        let set: Vec<Override> = garbled("grade.slope=[1.5, 1, 0.5]").parse().into_iter().collect();
        sets += usize::from(Chain::parse(&toml("grade"), &set).is_err());
        ranges += usize::from(garbled("-5-100x2,1001-1100").parse::<FrameSet>().is_err());
        assert!(!postfx::batch::files_of(garbled("no/such/[a]*.%04d.####.exr").replace('/', "_").as_ref()).is_empty());
    }
    assert!(sets > 500 && ranges > 500);
}

#[cfg(target_os = "linux")]
#[test]
fn limits_are_enforced_before_allocating() {
    let folder = Folder::with(&["tests/cases/rgbz.exr"]);
    let patched = |mut file: Vec<u8>, after: &[u8], skip: usize, with: &[u8]| {
        let at = file.windows(after.len()).position(|bytes| bytes == after).unwrap() + after.len() + skip;
        file[at..][..with.len()].copy_from_slice(with);
        file
    };
    let corner = [30_000i32; 2].map(i32::to_le_bytes).concat();
    folder.write("data.exr", patched(folder.bytes("rgbz.exr"), b"dataWindow\0box2i\0", 12, &corner));
    folder.write("display.exr", patched(folder.bytes("rgbz.exr"), b"displayWindow\0box2i\0", 12, &corner));
    folder.write("huge.hdr", "#?RADIANCE\n\n-Y 30000 +X 30000\n");
    let mut png = png::Encoder::new(std::fs::File::create(folder.path("huge.png")).unwrap(), 30_000, 30_000)
        .write_header()
        .unwrap();
    png.write_chunk(png::chunk::IDAT, &[0]).unwrap();
    drop(png);
    folder.postfx("apply rgbz.exr -o small.jpg").ok();
    folder.write("huge.jpg", patched(folder.bytes("small.jpg"), &[0xff, 0xc0], 3, &[0x70, 0, 0x70, 0]));
    let capped = |arguments: &str| {
        folder.shell(&format!("ulimit -v 700000 -t 20; postfx apply {arguments} -o out.png --threads 2"))
    };
    for file in ["data.exr", "display.exr", "huge.hdr", "huge.png", "huge.jpg"] {
        capped(file).fails(&[file, "over the limit"]);
    }
    folder.write("grow.toml", toml("resize size='30000x30000'"));
    let zip = std::fs::read(repository("tests/reference/ramp_zip.exr")).unwrap();
    folder.write("wide.exr", patched(zip, b"dataWindow\0box2i\0", 12, &300_000i32.to_le_bytes()));
    capped("wide.exr").fails(&["too short for its pixels"]);
    capped("rgbz.exr --chain grow.toml").fails(&["over the limit"]);
    capped("rgbz.exr --chain grow.toml --set resize.size=16000x16000").fails(&["out of memory"]);
    capped("/dev/zero").fails(&["not an image"]);
    capped("rgbz.exr --chain /dev/zero").fails(&["over the limit"]);
}
