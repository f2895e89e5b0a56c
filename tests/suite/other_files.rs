//! PNG, Radiance HDR, JPEG, TIFF and WebP. Outputs are read back with the png and image crates directly.

use png::{BitDepth, ColorType, ScaledFloat};

use crate::oracle;
use crate::support::*;

/// A PNG of one row, with extra chunks.
fn write_png(
    folder: &Folder,
    (color, depth): (ColorType, BitDepth),
    width: u32,
    row: &[u8],
    chunks: &[(&[u8; 4], &[u8])],
) {
    let mut encoder = png::Encoder::new(std::fs::File::create(folder.path("in.png")).unwrap(), width, 1);
    encoder.set_color(color);
    encoder.set_depth(depth);
    if color == ColorType::Indexed {
        encoder.set_palette(vec![255, 0, 0, 0, 0, 255]);
    }
    let mut writer = encoder.write_header().unwrap();
    chunks.iter().for_each(|(kind, data)| writer.write_chunk(png::chunk::ChunkType(**kind), data).unwrap());
    writer.write_image_data(row).unwrap();
}

fn read_png(folder: &Folder, name: &str) -> (png::Info<'static>, Vec<u8>) {
    let mut reader = png::Decoder::new(std::io::Cursor::new(folder.bytes(name))).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    reader.next_frame(&mut samples).unwrap();
    (reader.info().clone(), samples)
}

/// The linear Rec.709 that a file stands for.
fn meaning(folder: &Folder, name: &str) -> Picture {
    folder.postfx(&format!("apply {name} -o meaning.exr --set encode.depth=32 --set encode.primaries=rec709")).ok();
    folder.picture("meaning.exr")
}

#[test]
fn png_of_every_colour_type_converts_to_the_same_codes() {
    let folder = Folder::new();
    let transparent = |data: &'static [u8]| vec![(b"tRNS", data)];
    for (kind, row, chunks, expected) in [
        ((ColorType::Grayscale, BitDepth::Two), &[0b0111_0000][..], vec![], &[85, 85, 85, 255, 255, 255][..]),
        ((ColorType::Grayscale, BitDepth::Eight), &[7, 9], transparent(&[0, 9]), &[7, 7, 7, 255, 9, 9, 9, 0]),
        ((ColorType::GrayscaleAlpha, BitDepth::Eight), &[7, 1, 200, 128], vec![], &[7, 7, 7, 1, 200, 200, 200, 128]),
        ((ColorType::Indexed, BitDepth::One), &[0b0100_0000], transparent(&[255, 3]), &[255, 0, 0, 255, 0, 0, 255, 3]),
        ((ColorType::Rgba, BitDepth::Eight), &[1, 2, 3, 255, 4, 5, 6, 255], vec![], &[1, 2, 3, 4, 5, 6]),
        (
            (ColorType::Rgb, BitDepth::Sixteen),
            &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
            vec![],
            &[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12],
        ),
    ] {
        write_png(&folder, kind, 2, row, &chunks);
        folder.postfx("apply in.png -o out.png").ok();
        assert_eq!(read_png(&folder, "out.png").1, expected, "{kind:?}");
    }
}

#[test]
fn png_colour_tags_are_obeyed_in_their_order_of_precedence() {
    let folder = Folder::new();
    let (linear, gamma) = (100_000u32.to_be_bytes(), 55_556u32.to_be_bytes());
    let rec2020 = [31270u32, 32900, 70800, 29200, 17000, 79700, 13100, 4600].map(u32::to_be_bytes).concat();
    let profile =
        [b"p3\0\0", &fdeflate::compress_to_vec(&moxcms::ColorProfile::new_display_p3().encode().unwrap())[..]].concat();
    let red = |level: f64, [r, g, b]: [f64; 3]| Picture::new(1, 1, |_, _| [level * r, level * g, level * b, 1.0]);
    // The first columns of the published matrices from Rec.2020 and from Display P3 to Rec.709.
    let (plain, from_rec2020, from_p3) = ([1.0, 0.0, 0.0], [1.6605, -0.1246, -0.0182], [1.2249, -0.0421, -0.0196]);
    for (chunks, expected) in [
        (vec![], red(oracle::from_srgb(0.8), plain)),
        (vec![(b"gAMA", &gamma[..])], red(0.8f64.powf(1.8), plain)),
        (vec![(b"gAMA", &linear), (b"sRGB", &[0])], red(oracle::from_srgb(0.8), plain)),
        (vec![(b"gAMA", &linear), (b"cHRM", &rec2020)], red(0.8, from_rec2020)),
        (vec![(b"gAMA", &linear), (b"iCCP", &profile)], red(oracle::from_srgb(0.8), from_p3)),
        (vec![(b"cICP", &[9, 8, 0, 1]), (b"iCCP", &profile)], red(0.8, from_rec2020)),
    ] {
        write_png(&folder, (ColorType::Rgb, BitDepth::Eight), 1, &[204, 0, 0], &chunks);
        meaning(&folder, "in.png").assert_near(&expected, 5e-4);
    }
}

#[test]
fn narrow_range_is_stretched_whatever_space_is_named() {
    let folder = Folder::new();
    write_png(&folder, (ColorType::Rgb, BitDepth::Eight), 1, &[16, 235, 16], &[(b"cICP", &[1, 13, 0, 0])]);
    for option in ["", "--input-space srgb"] {
        folder.postfx(&format!("apply in.png -o out.png {option}")).ok();
        assert_eq!(folder.picture("out.png").codes(0, 0), [0, 255, 0, 255]);
    }
}

#[test]
fn a_png_is_about_as_small_as_zlib_makes_it_whatever_it_shows() {
    let (folder, tile) = (Folder::new(), Picture::random(100, 400, 1).each(|value| value.min(1.0)));
    let tiled_noise = Picture::new(900, 400, |x, y| tile.at(x as isize % 100, y as isize));
    let stripes = Picture::new(900, 400, |x, y| tile.at(x as isize / 3 % 7, y as isize / 2));
    let noise = Picture::random(900, 400, 2).each(|value| value.min(1.0));
    let faint_noise = noise.each(|value| 0.2 + value / 200.0);
    let stars = noise.map(|color| if color[0] < 1.0 { [0.0; 3] } else { color });
    for picture in [tiled_noise, stripes, noise, faint_noise, stars] {
        picture.save(folder.path("in.exr"));
        folder.postfx("apply in.exr -o out.png").ok();
        let mut reference = Vec::new();
        let mut encoder = png::Encoder::new(&mut reference, 900, 400);
        encoder.set_color(ColorType::Rgb);
        encoder.set_deflate_compression(png::DeflateCompression::Level(6));
        encoder.write_header().unwrap().write_image_data(&read_png(&folder, "out.png").1).unwrap();
        let ratio = folder.bytes("out.png").len() as f64 / reference.len() as f64;
        assert!(ratio <= 1.1, "{ratio}");
    }
}

#[test]
fn png_outputs_are_tagged() {
    let folder = Folder::with(&["tests/cases/anamorphic.exr"]);
    let tags = |options: &str| {
        folder.postfx(&format!("apply anamorphic.exr -o out.png {options}")).ok();
        read_png(&folder, "out.png").0
    };
    let code_points = |info: &png::Info| {
        info.coding_independent_code_points.map(|tag| (tag.color_primaries, tag.transfer_function, info.bit_depth))
    };
    let plain = tags("");
    assert!(
        plain.srgb.is_some()
            && plain.color_type == ColorType::Rgb
            && plain.pixel_dims.is_some_and(|density| density.yppu == 2 * density.xppu)
    );
    assert_eq!(tags("--set encode.transfer=gamma2.2").gama_chunk, Some(ScaledFloat::from_scaled(45455)));
    assert_eq!(code_points(&tags("--chain hdr10")), Some((9, 16, BitDepth::Sixteen)));
    assert_eq!(code_points(&tags("--set encode.transfer=hlg")), Some((9, 18, BitDepth::Sixteen)));
    let p3 = tags("--set encode.primaries=p3d65");
    assert!(code_points(&p3) == Some((12, 13, BitDepth::Eight)) && p3.icc_profile.is_some());
}

#[test]
fn every_format_keeps_colour_and_aspect_through_a_round_trip() {
    let folder = Folder::with(&["tests/cases/anamorphic.exr"]);
    // Several strips high, so that their joins are tested.
    let picture = Picture::new(333, 700, |x, y| [0.1 + x as f64 / 400.0, 0.1 + y as f64 / 800.0, 0.3, 1.0]);
    picture.save(folder.path("in.exr"));
    for name in ["a.png", "a.tif", "a.webp", "a.jpg"] {
        folder.postfx(&format!("apply in.exr -o {name}")).ok();
        let decoded = if name == "a.png" {
            read_png(&folder, name).1
        } else {
            image::open(folder.path(name)).unwrap().into_rgb8().into_raw()
        };
        let found = Picture::new(333, 700, |x, y| {
            [0, 1, 2, 3]
                .map(|channel| if channel == 3 { 1.0 } else { f64::from(decoded[3 * (y * 333 + x) + channel]) / 255.0 })
        });
        match name {
            "a.jpg" => assert!(found.mean_error(&picture.each(oracle::srgb)) < 2.0 * CODE),
            _ => found.assert_near(&picture.each(oracle::srgb), 0.51 * CODE),
        }
    }
    for (name, options, tolerance) in [
        ("b.png", "--set encode.depth=16 --set encode.compression=small --set encode.primaries=adobergb", 2e-4),
        ("b.tif", "--set encode.depth=16 --set encode.primaries=p3d65 --set encode.transfer=gamma2.2", 2e-4),
        ("c.tif", "--set encode.depth=32", 1e-6),
        ("b.webp", "--set encode.primaries=rec2020", 0.01),
        ("b.hdr", "--set encode.primaries=rec2020", 0.008),
    ] {
        folder.postfx(&format!("apply in.exr -o {name} {options}")).ok();
        meaning(&folder, name).assert_near(&picture, tolerance);
    }
    folder.postfx("apply in.exr -o b.jpg --set encode.primaries=rec2020 --set encode.quality=100").ok();
    assert!(meaning(&folder, "b.jpg").each(oracle::srgb).mean_error(&picture.each(oracle::srgb)) < 2.0 * CODE);
    for name in ["d.exr", "d.png", "d.jpg", "d.tif", "d.hdr"] {
        folder.postfx(&format!("apply anamorphic.exr -o {name}")).ok();
        assert_eq!(folder.postfx(&format!("info {name} --json")).json()[0]["pixel_aspect"], 2.0, "{name}");
    }
}

#[test]
fn files_from_other_programs() {
    let reference = |name: &str| Picture::read(repository("tests/reference").join(name));
    ["ramp_float.tif", "ramp_half.tif"].iter().for_each(|name| assert_eq!(reference(name), Picture::ramp()));
    reference("ramp.webp").assert_near(&Picture::ramp(), CODE);
    // Orientation 6 is a quarter turn clockwise.
    let turned = Picture::new(34, 38, |x, y| Picture::ramp().at(y as isize, 33 - x as isize));
    assert!(reference("turned.jpg").mean_error(&turned) < 2.0 * CODE);
    let folder = Folder::with(&["tests/reference/associated.tif"]);
    folder.postfx("apply associated.tif -o out.png").ok();
    folder.picture("out.png").assert_near(
        &Picture::new(38, 34, |x, y| {
            oracle::weighted([(1.0, Picture::ramp().at(x as isize, y as isize)), (-0.5, [0.0, 0.0, 0.0, 1.0])])
        }),
        1e-4,
    );
}

#[test]
fn formats_are_known_by_content() {
    let folder = Folder::new();
    folder.write("really an exr [1].PNG", std::fs::read(repository("tests/cases/rgbz.exr")).unwrap());
    folder.postfx("apply 'really an exr [1].PNG' -o 'né/out.dat' --format jpg").ok();
    assert_codes(&folder.picture("né/out.dat").codes(0, 0), [118, 118, 118]);
}

#[test]
fn radiance_as_it_is_really_written() {
    let read = |name: &str| Picture::read(repository("tests/cases").join(name));
    assert!(
        ["rgbe_magic.hdr", "exposure.hdr"].iter().all(|name| read(name).pixels.iter().all(|pixel| *pixel == grey(1.0)))
    );
    assert!(read("bottom_up.hdr").at(0, 0) == grey(0.0) && read("bottom_up.hdr").at(0, 99) == grey(1.0));
    let folder = Folder::with(&["tests/cases/exposure.hdr"]);
    assert_eq!(folder.postfx("info exposure.hdr --json").json()[0]["exposure"], 2.0);

    let pixel = |value: u8| [value, value, value, 136];
    let flat = [2, 3, 4, 5, 6, 7].map(pixel).concat();
    for (header, body, width, values) in [
        ("#?RADIANCE\nPRIMARIES=0 0 0 0 0 0 0 0\n\n-Y 2 -X 3\n", flat.clone(), 3, vec![4, 3, 2, 7, 6, 5]),
        ("pfilt -x 3\r\n\r\n+X   3 -Y   2\r\n", flat.clone(), 3, vec![2, 4, 6, 3, 5, 7]),
        ("#?RGBE\n\n-X 3 +Y 2\n", flat, 3, vec![7, 5, 3, 6, 4, 2]),
        (
            "#?RADIANCE\n\n-Y 1 +X 260\n",
            [pixel(9), [1, 1, 1, 2], [1, 1, 1, 1], pixel(5)].concat(),
            260,
            [vec![9; 259], vec![5]].concat(),
        ),
        (
            "#?RADIANCE\n\n-Y 1 +X 8\n",
            [&[2, 2, 0, 8][..], &[134, 9, 2, 3, 4].repeat(3), &[136, 136]].concat(),
            8,
            vec![9, 9, 9, 9, 9, 9, 3, 4],
        ),
    ] {
        folder.write("in.hdr", [header.as_bytes(), &body].concat());
        meaning(&folder, "in.hdr")
            .assert_near(&Picture::new(width, values.len() / width, |x, y| grey(values[y * width + x].into())), 0.0);
    }
}
