//! OpenColorIO, tables, metering, grading and lens effects.

use postfx::{FileFormat, Frame, Options, Processor};

use crate::oracle;
use crate::support::*;

/// The colours of opencolorio.csv, or with a `view` from 1 on, what OpenColorIO made of them.
fn reference(view: usize) -> Picture {
    let table = std::fs::read_to_string(repository("tests/reference/opencolorio.csv")).unwrap();
    let rows: Vec<Vec<f64>> =
        table.lines().skip(1).map(|line| line.split(',').map(|number| number.parse().unwrap()).collect()).collect();
    Picture::new(rows.len(), 1, |x, _| [rows[x][3 * view], rows[x][3 * view + 1], rows[x][3 * view + 2], 1.0])
}

#[test]
fn aces2_and_its_views_match_opencolorio() {
    let view = |display: &str, view: &str| {
        format!("[[pass]]\neffect = 'ocio'\ndisplay = '{display} - Display'\nview = 'ACES 2.0 - {view}'")
    };
    for (chain, column) in [
        ("tonemap operator='aces2'".into(), 1),
        ("tonemap operator='aces2' | encode primaries='p3d65'".into(), 2),
        ("tonemap operator='aces2' | encode transfer='pq'".into(), 3),
        ("tonemap operator='aces2' | encode transfer='hlg'".into(), 4),
        (view("Display P3", "SDR 100 nits (P3 D65)"), 2),
        (view("Rec.2100-PQ", "HDR 1000 nits (P3 D65)"), 3),
        ("ocio to='ACEScct' | ocio from='ACEScct' name='view'".into(), 1),
    ] {
        encoded(&chain, &reference(0).linear()).iter().for_each(|found| found.assert_near(&reference(column), CODE));
    }
    // An EXR of a view is display light, not codes.
    light("ocio", &reference(0).linear())
        .iter()
        .for_each(|found| found.each(oracle::srgb).assert_near(&reference(1), CODE));
}

#[test]
fn aces2_has_no_gap_where_the_hue_is_a_right_angle() {
    let blues =
        Picture::new(2001, 1, |x, _| [0.016_983_03 + (x as f64 - 1000.0) * 2e-9, 0.019_958_496, 0.033_355_713, 1.0]);
    for found in encoded("tonemap operator='aces2'", &blues.linear()) {
        (0..2001).for_each(|x| assert_codes(&found.codes(x, 0), [7, 9, 20, 255]));
    }
}

#[test]
fn blenders_filmic_matches_opencolorio() {
    let Ok(config) = std::env::var("POSTFX_BLENDER_CONFIG") else {
        return eprintln!("skipped: POSTFX_BLENDER_CONFIG does not name Blender's config.ocio");
    };
    encoded(&format!("ocio config='{config}' view='Filmic'"), &reference(0).linear())
        .iter()
        .for_each(|found| found.assert_near(&reference(5), CODE));
}

#[test]
fn a_config_file_with_a_look() {
    let folder = Folder::new();
    Picture::flat(2, 2, 0.125).save(folder.path("in.exr"));
    folder.write(
        "studio/config.ocio",
        "ocio_profile_version: 2\nroles: {default: linear, scene_linear: linear}\n\
         displays: {monitor: [!<View> {name: plain, colorspace: root}]}\n\
         looks: [!<Look> {name: double, process_space: linear, transform: !<CDLTransform> {slope: [2, 2, 2]}}]\n\
         colorspaces:\n- !<ColorSpace> {name: linear}\n\
         - !<ColorSpace> {name: root, to_scene_reference: !<ExponentTransform> {value: [2, 2, 2, 1]}}\n",
    );
    folder.write("look.toml", toml("ocio look='double'"));
    folder
        .command("apply in.exr --chain look.toml -o out.png")
        .env("OCIO", "studio/config.ocio")
        .output()
        .map(Ran::from)
        .unwrap()
        .ok();
    assert_codes(&folder.picture("out.png").codes(0, 0), [128, 128, 128]);
    folder
        .postfx("check look.toml --set ocio.config=studio/config.ocio --set ocio.view=plane --set ocio.look=x")
        .fails(&["did you mean `plain`", "`double`"]);
}

#[test]
fn a_conversion_tags_its_result() {
    let folder = Folder::with(&["tests/cases/aces_ap0.exr"]);
    folder.write("cg.toml", toml("ocio to='ACEScg'"));
    folder.postfx("apply aces_ap0.exr --chain cg.toml -o cg.exr").ok();
    assert_eq!(folder.postfx("info cg.exr --json").json()[0]["color_space"], "acescg");
    assert!((folder.picture("cg.exr").at(1, 0)[0] - 0.36664).abs() < 5e-4);
}

fn lut(name: &str) -> String {
    format!("lut file='{}' space='linear'", repository("tests/cases").join(name).display())
}

#[test]
fn tables_honour_their_domains_and_shapers() {
    let picture = Picture::random(40, 9, 9).each(|value| value.min(1.0));
    light(&lut("identity.cube"), &picture.linear()).iter().for_each(|found| found.assert_near(&picture, 1e-6));
    light(&lut("domain.cube"), &Picture::flat(1, 1, 1.0).linear())
        .iter()
        .for_each(|found| found.assert_near(&Picture::flat(1, 1, 0.5), 1e-6));
    light(&lut("shaper.cube"), &Picture::flat(1, 1, 2.0).linear())
        .iter()
        .for_each(|found| found.assert_near(&Picture::flat(1, 1, 0.5), 1e-6));
}

#[test]
fn a_lattice_is_read_tetrahedrally_or_trilinearly() {
    // Only white is lit: inside a tetrahedron that gives the least channel, and trilinearly the product of all three.
    let folder = Folder::new();
    let cube = folder.write(
        "corner.CUBE",
        format!("\u{feff}# a comment\r\nLUT_3D_SIZE 2\r\n{}\r\n1\t1 1 # white\r\n", "0 0 0\r\n".repeat(7)),
    );
    let corners: String =
        (0..8).map(|index| format!("{} {} {} {3} {3} {3}\n", index / 4, index / 2 % 2, index % 2, index / 7)).collect();
    let spi = folder.write("corner.spi3d", format!("SPILUT 1.0\n3 3\n2 2 2\n{corners}"));
    let picture = Picture::random(40, 9, 10).each(|value| (value * 4.0).min(1.0));
    for file in [cube, spi] {
        let chain = format!("lut file='{}' space='linear'", file.display());
        light(&chain, &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&picture.map(|[r, g, b]| [r.min(g).min(b); 3]), 1e-5));
        light(&(chain + " interpolation='trilinear'"), &picture.linear())
            .iter()
            .for_each(|found| found.assert_near(&picture.map(|[r, g, b]| [r * g * b; 3]), 1e-5));
    }
}

#[test]
fn a_long_curve_works_on_codes_by_default() {
    let folder = Folder::new();
    let entries: String =
        (0..5000).map(|index| f64::from(index) / 4999.0).map(|x| format!("{} {x} {}\n", x * x, 1.0 - x)).collect();
    let file = folder.write("curve.cube", format!("LUT_1D_SIZE 5000\n{entries}"));
    let picture = Picture::random(40, 9, 11);
    let expected = picture.each(oracle::srgb).map(|[r, g, b]| [r * r, g, 1.0 - b]);
    encoded(&format!("lut file='{}'", file.display()), &picture.linear())
        .iter()
        .for_each(|found| found.assert_near(&expected, 0.6 * CODE));
}

#[test]
fn bad_tables_and_light_outside_a_table_are_named() {
    let folder = Folder::with(&["tests/cases/grey_steps.exr", "tests/cases/domain.cube"]);
    folder.write("look.toml", toml("lut file='domain.cube' space='linear'"));
    assert!(
        folder
            .postfx("apply grey_steps.exr --chain look.toml -o out.exr")
            .ok()
            .err
            .contains("5.6 stops above white falls outside the table")
    );
    for (table, words) in [
        ("LUT_3D_SIZE 257\n", "domain.cube:1"),
        ("LUT_3D_SIZE 2\n0 0 0\n", "calls for 8 entries"),
        ("LUT_1D_SIZE 2\n0 0 0\n0,5 1 1\n", "with a point"),
        ("LUT_1D_SIZE 2\n0 0 0\n1 nan 1\n", "finite"),
        ("LUT_1D_SIZE 2\nDOMAIN_MAX 0 1 1\n0 0 0\n1 1 1\n", "domain is empty"),
    ] {
        folder.write("domain.cube", table);
        folder.postfx("check look.toml").fails(&[words]);
    }
}

fn metered(chain_text: &str, picture: &Picture) -> f64 {
    let image = picture.image(postfx::ColorSpace::LINEAR_REC709);
    Processor::new(chain(chain_text), cpu(), Options::default())
        .run(&image.into(), FileFormat::Exr)
        .unwrap()
        .ev
        .unwrap()
}

#[test]
fn metering_finds_middle_grey() {
    assert_eq!(metered("auto_exposure", &Picture::flat(8, 8, 0.0)), 0.0);
    assert_eq!(metered("auto_exposure", &Picture::flat(8, 8, 0.045)), 2.0);
    assert_eq!(metered("auto_exposure", &Picture::dot(8, 8, (3, 3), 5000.0, 0.045)), 2.0);
    assert_eq!(metered("exposure ev=0.5 | auto_exposure compensation=-1 key=0.36", &Picture::flat(8, 8, 0.045)), 1.5);
    let picture = Picture::random(64, 64, 12);
    assert!(
        (metered("auto_exposure", &picture.each(|value| 4.0 * value)) - metered("auto_exposure", &picture) + 2.0).abs()
            < 0.002
    );
    light("auto_exposure", &Picture::flat(8, 8, 0.045).linear())
        .iter()
        .for_each(|found| found.assert_near(&Picture::flat(8, 8, 0.18), 1e-6));
}

#[test]
fn white_balance_makes_the_named_light_white() {
    // CIE D50, 5003 K, in linear Rec.709 by the sRGB standard's matrix.
    let d50 = Picture::new(1, 1, |_, _| [1.1760, 0.9757, 0.7219, 1.0]);
    light("white_balance kelvin=5003", &d50.linear())
        .iter()
        .for_each(|found| found.assert_near(&Picture::flat(1, 1, 1.0), 3e-3));
    for found in light("white_balance tint=0.5", &Picture::flat(1, 1, 0.5).linear()) {
        let [r, g, b, _] = found.at(0, 0);
        assert!(g < r && g < b);
    }
}

#[test]
fn grade_follows_the_cdl() {
    let picture = Picture::random(40, 9, 13);
    let expected = picture.map(|color| {
        let graded: [f64; 3] = std::array::from_fn(|c| (color[c] * [1.2, 1.0, 0.8][c] + 0.01).powf([1.1, 0.9, 1.0][c]));
        let graded = graded.map(|x| 0.18 * (x / 0.18).powf(1.3));
        graded.map(|x| oracle::luminance(graded) + 0.7 * (x - oracle::luminance(graded)))
    });
    let chain = "grade slope=[1.2,1,0.8] offset=0.01 power=[1.1,0.9,1] contrast=1.3 saturation=0.7";
    light(chain, &picture.linear()).iter().for_each(|found| found.assert_near(&expected, 1e-3));
}

#[test]
fn vignette_darkens_in_circles() {
    let expected = Picture::new(81, 41, |x, y| {
        let t = ((f64::hypot(x as f64 - 40.0, y as f64 - 20.0) / f64::hypot(40.5, 20.5) - 0.2) / 0.8).max(0.0);
        grey(1.0 - 0.6 * t * t * (3.0 - 2.0 * t))
    });
    light("vignette strength=0.6 radius=0.2", &Picture::flat(81, 41, 1.0).linear())
        .iter()
        .for_each(|found| found.assert_near(&expected, 1e-5));
}

#[test]
fn chromatic_aberration_scales_red_and_blue_about_the_centre() {
    let picture = Picture::random(61, 301, 14).each(|value| value.min(1.0));
    let expected = Picture::new(61, 301, |x, y| {
        let scaled =
            |by: f64| oracle::bilinear(&picture, 30.0 + (x as f64 - 30.0) * by, 150.0 + (y as f64 - 150.0) * by);
        [scaled(0.98)[0], scaled(1.0)[1], scaled(1.02)[2], 1.0]
    });
    light("exposure | chromatic_aberration strength=0.02", &picture.linear())
        .iter()
        .for_each(|found| found.assert_near(&expected, 1e-4));
}

#[test]
fn grain_is_seeded_moves_with_the_frame_and_is_the_same_on_both_devices() {
    let flat = Picture::flat(160, 100, 0.18).image(postfx::ColorSpace::LINEAR_REC709);
    let grain = |device, text, number| {
        let mut frame = Frame::from(flat.clone());
        frame.number = number;
        Picture::of(
            &Processor::new(chain(text), device, Options::default()).run(&frame, FileFormat::Exr).unwrap().image,
        )
    };
    let first = grain(cpu(), "grain strength=0.1", 1001);
    let mean = |of: fn(f64) -> f64| first.reds().into_iter().map(of).sum::<f64>() / 16000.0;
    assert!((mean(|x| x) - 0.18).abs() < 5e-4 && (mean(|x| (x - 0.18).powi(2)).sqrt() - 0.018).abs() < 5e-4);
    assert!(
        grain(cpu(), "grain strength=0.1", 1002).share_off(&first) > 0.8
            && grain(cpu(), "grain strength=0.1 seed=1", 1001).share_off(&first) > 0.8
    );
    gpu().into_iter().for_each(|gpu| grain(gpu, "grain strength=0.1", 1001).assert_near(&first, 1e-6));
}

#[test]
fn sharpen_steepens_soft_edges_and_leaves_hard_ones() {
    let steps = |low, high| Picture::new(8, 3, |x, _| grey(if x < 4 { low } else { high }));
    // Beside the step the room is 0.4/0.6, so the lobe is -0.2·√⅔.
    encoded("sharpen strength=1", &steps(0.4, 0.6).srgb())
        .iter()
        .for_each(|found| assert_codes(&[2, 3, 4, 5].map(|x| found.codes(x, 1)[0]), [102, 78, 177, 153]));
    encoded("sharpen strength=1", &steps(0.0, 1.0).srgb())
        .iter()
        .for_each(|found| found.assert_near(&steps(0.0, 1.0), 0.0));
}

#[test]
fn despike_removes_fireflies_even_in_corners_and_keeps_lines() {
    let line = Picture::new(9, 9, |x, _| grey(if x == 6 { 40.0 } else { 0.25 }));
    let mut spiked = line.clone();
    (spiked.pixels[0], spiked.pixels[4 * 9 + 3]) = (grey(900.0), [0.25, 70.0, 0.25, 1.0]);
    light("despike", &spiked.linear()).iter().for_each(|found| found.assert_near(&line, 1e-6));
}

#[test]
fn false_color_has_a_colour_for_each_stop() {
    for found in encoded("false_color", &Picture::new(15, 1, |x, _| grey(0.18 * (x as f64 - 6.8).exp2())).linear()) {
        let colours: std::collections::BTreeSet<_> = (0..15).map(|x| found.codes(x, 0)).collect();
        assert_eq!((colours.len(), found.codes(0, 0), found.codes(14, 0)), (13, [0, 0, 0, 255], [255; 4]));
        assert_codes(&found.codes(7, 0), [118, 118, 118]);
    }
}

#[test]
fn resize_does_not_ring_and_works_in_linear_light() {
    let firefly = Picture::dot(32, 32, (15, 15), 1000.0, 0.18).linear();
    for (chain, scale) in [("resize scale=0.5", 0.5), ("resize scale=2.5", 2.5)] {
        for found in light(chain, &firefly) {
            assert!(found.width as f64 == 32.0 * scale && found.reds().iter().all(|&value| value > 0.1799));
        }
    }
    light("resize scale=0.5", &firefly)
        .iter()
        .for_each(|found| assert!((found.reds().iter().map(|value| value - 0.18).sum::<f64>() - 249.955).abs() < 0.01));
    let checks = Picture::new(64, 64, |x, y| grey(((x + y) % 2) as f64));
    encoded("resize size='16x16'", &checks.srgb()).iter().for_each(|found| assert_codes(&found.codes(8, 8), [188]));
    // Both filters reproduce a ramp.
    for (width, tolerance) in [(25, 1e-5), (37, 1e-3), (230, 1e-5)] {
        for found in light(
            &format!("resize width={width}"),
            &Picture::new(100, 20, |x, _| grey((x as f64 + 0.5) / 100.0)).linear(),
        ) {
            assert!((4..width - 4).all(|x| (found.at(x, 2)[0] - (x as f64 + 0.5) / width as f64).abs() < tolerance));
        }
    }
}

#[test]
fn resize_fits_desqueezes_and_drops_overscan() {
    for (chain, input, size) in [
        ("resize fit=[50,50]", Picture::flat(200, 100, 1.0).linear(), (50, 25)),
        ("resize height=30", Picture::flat(200, 100, 1.0).linear(), (60, 30)),
        ("resize desqueeze=true", case("anamorphic.exr"), (32, 16)),
        ("resize scale=2", case("overscan.exr"), (32, 32)),
    ] {
        light(chain, &input).iter().for_each(|found| assert_eq!((found.width, found.height), size));
    }
}

#[test]
fn a_low_key_picture_stays_low_key() {
    // A fifth of it is lit, ten stops above the rest. That part comes to lie three stops above grey.
    let picture = Picture::new(100, 1, |x, _| grey(if x < 20 { 0.18 } else { 0.18 / 1024.0 }));
    assert_eq!(metered("auto_exposure", &picture), 3.0);
    assert_eq!(metered("auto_exposure headroom=64", &picture), 8.75);
}

#[test]
fn a_table_may_take_or_give_video_range() {
    let folder = Folder::with_cases(&["dpi_300.png", "video_range.cube", "identity.cube"]);
    folder.write("look.toml", toml("lut file='video_range.cube'"));
    folder.assert_gives("dpi_300.png --chain look.toml", BRICK);
    // Black and white lie at 64 and 940 of 1023.
    let to_video = |code: i32| (255.0 * (64.0 + 876.0 * f64::from(code) / 255.0) / 1023.0).round() as i32;
    let to_full = |code: i32| (255.0 * (1023.0 * f64::from(code) / 255.0 - 64.0) / 876.0).round() as i32;
    for (keyword, codes) in
        [("LUT_IN_VIDEO_RANGE\n", BRICK.map(to_video)), ("LUT_OUT_VIDEO_RANGE\n", BRICK.map(to_full))]
    {
        folder.write("video_range.cube", [keyword.as_bytes(), &folder.bytes("identity.cube")].concat());
        folder.assert_gives("dpi_300.png --chain look.toml", codes);
    }
}

#[test]
fn a_table_may_be_a_strip_a_grid_or_a_hald_picture() {
    let (folder, picture) = (Folder::new(), Picture::random(20, 5, 14).each(|value| value.min(1.0)));
    let look = |[r, g, b]: [f64; 3]| [0.7 * r + 0.2 * b, 0.1 + 0.8 * g, 0.5 * b + 0.3 * g];
    type Entry = fn(usize, usize) -> [usize; 3];
    let arrangements: [(usize, usize, Entry); 5] = [
        (256, 16, |x, y| [x % 16, y, x / 16]),
        (256, 16, |x, y| [x % 16, 15 - y, x / 16]),
        (16, 256, |x, y| [x, y % 16, y / 16]),
        (64, 64, |x, y| [x % 16, y % 16, y / 16 * 4 + x / 16]),
        (64, 64, |x, y| [x % 16, y % 4 * 4 + x / 16, y / 4]),
    ];
    let chain = format!("lut file='{}' space='linear'", folder.path("table.exr").display());
    for (width, height, entry) in arrangements {
        let table = Picture::new(width, height, |x, y| {
            entry(x, y)
                .map(|index| index as f64 / 15.0)
                .into_iter()
                .chain([1.0])
                .collect::<Vec<_>>()
                .try_into()
                .unwrap()
        });
        table.map(look).save(folder.path("table.exr"));
        light(&chain, &picture.linear()).iter().for_each(|found| found.assert_near(&picture.map(look), 1e-5));
    }
    let strip = format!("lut file='{}'", repository("tests/cases/strip_lut.png").display());
    encoded(&strip, &case("dpi_300.png")).iter().for_each(|found| assert_codes(&found.codes(0, 0), BRICK));
    picture.save(folder.path("table.exr"));
    folder.write("look.toml", toml(&chain));
    folder.postfx("check look.toml").fails(&["table.exr", "20x5", "256x16"]);
}
