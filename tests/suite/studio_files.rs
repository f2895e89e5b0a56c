//! Files as other programs really write them. `tests/reference/tiff_layouts.py` has the whole matrix of TIFFs.

use postfx::FileFormat;

use crate::support::*;

#[test]
fn each_layout_gives_its_colour() {
    let with_alpha = |[r, g, b]: [i32; 3], alpha| [r, g, b, alpha];
    for (name, codes) in [
        ("extra_channel.tif", with_alpha(BRICK, 255)),
        ("alpha_and_mask.tif", with_alpha(BRICK, 128)),
        ("planar_tiled.tif", with_alpha(BRICK, 255)),
        ("uint32.tif", with_alpha(BRICK, 255)),
        ("grey_alpha.tif", [100, 100, 100, 128]),
        ("brackets.exr", with_alpha(ORANGE, 255)),
        ("underscores.exr", with_alpha(ORANGE, 255)),
        ("final_image.exr", with_alpha(ORANGE, 255)),
        ("flat.pfm", with_alpha(ORANGE, 255)),
        ("flat.tga", with_alpha(ORANGE, 255)),
    ] {
        for found in encoded("copy", &case(name)) {
            found.assert_near(
                &Picture::new(found.width, found.height, |_, _| codes.map(|code| f64::from(code) / 255.0)),
                CODE,
            );
        }
    }
}

/// The smallest Exif block that holds an orientation, and a GPS directory with a latitude's letter in it.
fn exif(orientation: u8) -> Vec<u8> {
    let entry = |tag: u16, kind: u8, count: u8, value: [u8; 4]| {
        [&tag.to_le_bytes()[..], &[kind, 0, count, 0, 0, 0], &value].concat()
    };
    let first = [entry(0x112, 3, 1, [orientation, 0, 0, 0]), entry(0x8825, 4, 1, [38, 0, 0, 0])].concat();
    [&b"II*\0\x08\0\0\0\x02\0"[..], &first, &[0, 0, 0, 0, 1, 0], &entry(1, 2, 2, *b"N\0\0\0"), &[0; 4]].concat()
}

fn write_png(folder: &Folder, (width, height): (u32, u32), codes: &[u8], chunks: &[(&[u8; 4], &[u8])]) {
    let encoder = png::Encoder::new(std::fs::File::create(folder.path("in.png")).unwrap(), width, height);
    let mut writer = encoder.write_header().unwrap();
    chunks.iter().for_each(|(kind, data)| writer.write_chunk(png::chunk::ChunkType(**kind), data).unwrap());
    writer.write_image_data(codes).unwrap();
}

#[test]
fn every_orientation_is_applied_as_the_image_crate_applies_it() {
    let (folder, codes) = (Folder::new(), [10, 20, 30, 40, 50, 60]);
    for orientation in 1..=8 {
        write_png(&folder, (3, 2), &codes, &[(b"eXIf", &exif(orientation))]);
        let mut expected = image::DynamicImage::from(image::GrayImage::from_raw(3, 2, codes.into()).unwrap());
        expected.apply_orientation(image::metadata::Orientation::from_exif(orientation).unwrap());
        let found = folder.picture("in.png");
        assert_eq!(found.width as u32, expected.width());
        assert!(found.reds().iter().map(|red| (red * 255.0).round() as u8).eq(expected.into_bytes()), "{orientation}");
    }
    assert_eq!(Picture::read(repository("tests/cases/turned.png")).height, 8);
    let bottom_up = Picture::read(repository("tests/cases/bottom_up_half.tif"));
    assert_eq!([bottom_up.at(0, 7), bottom_up.at(0, 0)], [grey(1.0), grey(0.0)]);
}

#[test]
fn dpi_and_credits_pass_through_every_format_and_a_location_does_not() {
    let folder = Folder::new();
    let density = [&11811u32.to_be_bytes()[..], &11811u32.to_be_bytes(), &[1]].concat();
    let artist = "Author\0\0\0\0\0Atelier Zoë".as_bytes();
    write_png(
        &folder,
        (1, 1),
        &[9],
        &[(b"pHYs", &density), (b"iTXt", artist), (b"tEXt", b"Copyright\0CC0"), (b"eXIf", &exif(1))],
    );
    let names = ["in.png", "a.jpg", "a.tif", "a.exr", "a.webp", "a.png"];
    for pair in names.windows(2) {
        folder.postfx(&format!("apply {} -o {}", pair[0], pair[1])).ok();
        let info = folder.info(pair[1]);
        assert_eq!(
            (info["dpi"].as_f64(), &info["artist"], &info["copyright"]),
            (Some(300.0), &"Atelier Zoë".into(), &"CC0".into())
        );
    }
    let block = exif::Reader::new().read_from_container(&mut std::io::Cursor::new(folder.bytes("a.jpg"))).unwrap();
    assert!(block.fields().count() == 5 && block.fields().all(|field| field.tag.context() == exif::Context::Tiff));
    assert!(memchr::memmem::find(&folder.bytes("a.png"), &density).is_some());
}

#[test]
fn a_jpegs_densities_are_its_pixels_width_and_height() {
    let folder = Folder::with_cases(&["anamorphic.exr"]);
    folder.postfx("apply anamorphic.exr -o out.jpg").ok();
    let [across, down] = [14, 16].map(|at| u16::from_be_bytes(folder.bytes("out.jpg")[at..][..2].try_into().unwrap()));
    assert_eq!(across, 2 * down);
}

#[test]
fn pfm_in_either_byte_order_whatever_its_first_byte() {
    let folder = Folder::new();
    // The first byte of each is one that a header could hold.
    for first in [0x3f00_000a, 0x3f00_0020, 0x3f00_0023, 0x2000_003f].map(f32::from_bits) {
        let values = [first, 2.0, 3.0];
        let expected = Picture::new(1, 3, |_, y| grey(values[2 - y].into()));
        for (header, bytes) in [
            ("Pf\n1 3\n-1.0\n", values.map(f32::to_le_bytes)),
            ("Pf\r\n1 3\r\n-1\r\n", values.map(f32::to_le_bytes)),
            ("Pf\n# a comment\n1 3 1.0\n", values.map(f32::to_be_bytes)),
        ] {
            folder.write("in.pfm", [header.as_bytes(), bytes.as_flattened()].concat());
            assert_eq!(folder.picture("in.pfm"), expected);
        }
    }
    Picture::new(1, 2, |_, y| [y as f64, 2.0, -3.0, 1.0]).save(folder.path("in.exr"));
    folder.postfx("apply in.exr -o out.pfm").ok();
    let floats = [1.0, 2.0, -3.0, 0.0, 2.0, -3.0].map(f32::to_le_bytes);
    assert_eq!(folder.bytes("out.pfm"), [b"PF\n1 2\n-1.0\n", floats.as_flattened()].concat());
}

#[test]
fn formats_and_codecs_that_are_not_read_are_named() {
    let folder = Folder::with_cases(&["zstd.exr"]);
    let refused = folder.postfx("apply zstd.exr -o out.png").fails(&["ZSTD", "oiiotool"]);
    assert!(!refused.err.contains("damaged"));
    for (start, name) in [(&b"SDPX"[..], "DPX"), (b"\xff\x0a", "JPEG XL"), (b"\xabKTX 20\xbb", "KTX")] {
        folder.write("other", [start, &[7; 40]].concat());
        folder.postfx("apply other -o out.png").fails(&[name, "convert it first"]);
    }
    write_png(&folder, (1, 1), &[9], &[(b"cICP", &[1, 17, 0, 1]), (b"sRGB", &[0])]);
    folder.postfx("apply in.png -o out.png").fails(&["cICP 1/17", "--input-space"]);
    folder.postfx("apply in.png -o out.webp --set encode.quality=50").fails(&["lossless", "quality"]);
}

#[test]
fn further_pages_and_frames_are_counted() {
    let folder = Folder::with_cases(&["two_pages.tif"]);
    let mut encoder = png::Encoder::new(std::fs::File::create(folder.path("in.png")).unwrap(), 1, 1);
    encoder.set_animated(3, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    [50, 100, 150].iter().for_each(|&code| writer.write_image_data(&[code]).unwrap());
    writer.finish().unwrap();
    folder.write("in.webp", std::fs::read(repository("tests/reference/animated.webp")).unwrap());
    for (name, left) in [("two_pages.tif", "1 was left"), ("in.png", "2 were left"), ("in.webp", "2 were left")] {
        assert!(folder.postfx(&format!("apply {name} -o out.png")).ok().err.contains(left), "{name}");
        assert_codes(&folder.picture("out.png").codes(0, 0), [50; 3]);
    }
}

#[test]
fn a_hole_in_the_pixels_is_an_error() {
    for name in ["hole.jpg", "hole_zip.tif"] {
        Folder::with_cases(&[name]).postfx(&format!("apply {name} -o out.png")).fails(&[name, "damaged"]);
    }
}

#[test]
fn info_finds_bad_pixels_in_every_layer() {
    let folder = Folder::with_cases(&["nan_in_layer.exr"]);
    let info = folder.info("nan_in_layer.exr");
    assert_eq!([&info["bad_pixels"], &info["layers"][0]["bad_pixels"], &info["layers"][1]["bad_pixels"]], [1, 0, 1]);
    assert!(folder.postfx("info nan_in_layer.exr").out.contains("1 in spec, the first at (4, 3)"));
}

#[test]
fn a_thumbnail_neither_enlarges_nor_maps_a_finished_picture() {
    let folder = Folder::with_cases(&["white.png", "dpi_300.png", "rgbz.exr"]);
    folder
        .applied("white.png --chain thumbnail --strict", "out.png")
        .iter()
        .for_each(|found| assert_eq!(*found, Picture::flat(8, 8, 1.0)));
    folder.assert_gives("dpi_300.png --chain thumbnail", BRICK);
    folder.postfx("apply rgbz.exr --chain reinhard -o mapped.exr").ok();
    folder.assert_gives("mapped.exr --chain thumbnail --strict", [109; 3]);
    for (fit, size) in [("size='4x20'", (4, 8)), ("scale=2", (8, 8)), ("fit='4x4'", (4, 4))] {
        let found = &run(&format!("resize {fit} enlarge=false"), &case("white.png"), FileFormat::Png)[0];
        assert_eq!((found.width, found.height), size);
    }
}
