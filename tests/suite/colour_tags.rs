//! What an input's numbers are taken to mean, and how outputs are tagged.

use exr::prelude::{self as x, WritableImage};
use postfx::FileFormat;

use crate::oracle;
use crate::support::*;

const STUDIO: &str = "ocio://studio-config-v2.2.0_aces-v1.3_ocio-v2.4";

/// Writes the ACEScg numbers of the colour red, with these text attributes.
fn write_tagged(folder: &Folder, name: &str, tags: &[(&str, &str)]) {
    let mut image = x::Image::from_channels((4, 3), x::SpecificChannels::rgb(|_| (0.5f32, 0.1f32, 0.05f32)));
    let tags = tags.iter().map(|&(name, text)| (name.into(), x::AttributeValue::Text(text.into())));
    image.layer_data.attributes.other.extend(tags);
    image.write().to_file(folder.path(name)).unwrap();
}

/// Each part's interop ID, and whether it has chromaticities, as the exr crate reads them.
fn tags_of(folder: &Folder, name: &str) -> Vec<(Option<String>, bool)> {
    let tags = |header: &exr::meta::header::Header| {
        let id = header.own_attributes.other.get(&x::Text::from("colorInteropID"));
        (id.map(|id| id.to_text().unwrap().to_string()), header.shared_attributes.chromaticities.is_some())
    };
    x::MetaData::read_from_file(folder.path(name), false).unwrap().headers.iter().map(tags).collect()
}

fn id(id: &str) -> Option<String> {
    Some(id.into())
}

#[test]
fn renderers_own_tags_are_obeyed() {
    let folder = Folder::with_cases(&["arnold_acescg.exr"]);
    folder.assert_gives("arnold_acescg.exr", RED);
    assert_eq!(folder.info("arnold_acescg.exr")["color_space_from"], "arnold/color_space");
    for (tag, codes) in [
        (("arnold/color_space", "ACES - ACEScg"), RED),
        (("unreal/colorSpace/destination", "ACESAP1"), RED),
        (("oiio:ColorSpace", "ACEScg"), RED),
        (("colorInteropID", "studio:lin_ap1_scene"), RED),
        (("arnold/color_space", "scene-linear Rec.709-sRGB"), [188, 89, 63]),
        (("arnold/color_space", "linear"), [188, 89, 63]),
        (("colorInteropID", "unknown"), [188, 89, 63]),
    ] {
        write_tagged(&folder, "in.exr", &[tag]);
        folder.assert_gives("in.exr", codes);
    }
    // A tag that no longer holds is not passed on.
    folder.postfx("apply arnold_acescg.exr -o out.exr --set encode.primaries=rec709").ok();
    assert!(memchr::memmem::find(&folder.bytes("out.exr"), b"arnold/color_space").is_none());
}

#[test]
fn an_id_that_a_config_knows_is_decoded_through_it() {
    let folder = Folder::with_cases(&["acescct_id.exr"]);
    folder.assert_gives("acescct_id.exr", GREY);
    for chain in ["ocio", "tonemap operator='aces2'", "blur | ocio", "copy | ocio from='ACEScct'"] {
        encoded(chain, &case("acescct_id.exr")).iter().for_each(|found| assert_codes(&found.codes(0, 0), [89; 3]));
    }
}

#[test]
fn an_unknown_id_is_an_error_unless_the_numbers_are_only_copied_or_named() {
    let folder = Folder::new();
    write_tagged(&folder, "in.exr", &[("colorInteropID", "ocio:mystery")]);
    for arguments in ["-o out.png", "--chain reinhard -o out.exr"] {
        folder.postfx(&format!("apply in.exr {arguments}")).fails(&["in.exr", "ocio:mystery", "--input-space"]);
    }
    folder.assert_gives("in.exr --input-space acescg", RED);
    folder.write("from.toml", toml("ocio from='ACEScg' to='srgb_tx'"));
    folder.assert_gives("in.exr --chain from.toml", RED);
    assert_eq!(folder.info("in.exr")["color_space"], "ocio:mystery");
}

#[test]
fn a_copy_keeps_the_tag_and_never_writes_a_guess() {
    let folder = Folder::with_cases(&["white.png"]);
    for tag in ["ocio:mystery", "ocio:acescct_ap1_scene", "data", "unknown"] {
        write_tagged(&folder, "in.exr", &[("colorInteropID", tag)]);
        folder.postfx("apply in.exr -o out.exr").ok();
        assert_eq!((tags_of(&folder, "out.exr"), folder.picture("out.exr").at(0, 0)[0]), (vec![(id(tag), false)], 0.5));
    }
    write_tagged(&folder, "in.exr", &[]);
    folder.write("brighter.toml", toml("exposure ev=1"));
    for (arguments, tags) in [
        ("", (None, false)),
        ("--chain brighter.toml", (None, false)),
        ("--input-space acescg", (id("lin_ap1_scene"), true)),
        ("--chain reinhard", (id("lin_rec709_display"), true)),
        // No ID has been published for ACEScg as the light of a display.
        ("--chain review --set encode.primaries=acescg", (None, true)),
    ] {
        folder.postfx(&format!("apply in.exr -o out.exr {arguments}")).ok();
        assert_eq!(tags_of(&folder, "out.exr"), [tags], "{arguments}");
    }
    for (input, output) in [("in.exr", "a.hdr"), ("white.png", "a.png"), ("white.png", "a.jpg"), ("white.png", "a.tif")]
    {
        let report = folder.postfx(&format!("apply {input} -o {output} --report -")).ok().json();
        assert_eq!([&report["files"][0]["input_space_from"], &folder.info(output)["color_space_from"]], ["assumed"; 2]);
        assert_eq!(report["files"][0]["output_tag"], "untagged");
    }
}

#[test]
fn a_log_result_is_tagged_in_every_format_and_reads_back() {
    let folder = Folder::with_cases(&["tagged_ap1.exr"]);
    folder.write("log.toml", toml("ocio to='ACEScct'"));
    for output in ["log.exr", "log.png --set encode.depth=16", "log.tif --set encode.depth=16"] {
        folder.postfx(&format!("apply tagged_ap1.exr --chain log.toml --strict -o {output}")).ok();
        folder.assert_gives(output.split(' ').next().unwrap(), RED);
    }
    assert_eq!(tags_of(&folder, "log.exr"), [(id("ocio:acescct_ap1_scene"), false)]);
    for output in ["log.jpg", "log.webp", "log.hdr"] {
        folder.postfx(&format!("apply tagged_ap1.exr --chain log.toml -o {output}")).ok();
        assert_eq!(folder.info(output)["color_space"], "ACEScct");
    }
}

/// A config whose spaces and views have names that tell nothing.
const PRIVATE_CONFIG: &str = "ocio_profile_version: 2\nroles: {default: work, scene_linear: work}\n\
    displays: {monitor: [!<View> {name: plain, colorspace: Show Root}]}\n\
    colorspaces:\n- !<ColorSpace> {name: work}\n\
    - !<ColorSpace> {name: Show Root, to_scene_reference: !<ExponentTransform> {value: [2, 2, 2, 1]}}\n";

#[test]
fn a_space_with_no_id_reads_back_through_its_own_config() {
    let folder = Folder::new();
    Picture::flat(2, 2, 0.18).save(folder.path("in.exr"));
    folder.write("show.ocio", PRIVATE_CONFIG);
    folder.write("root.toml", toml("ocio config='show.ocio' to='SHOW'").replace("SHOW", "Show Root"));
    folder.postfx("apply in.exr --chain root.toml -o root.exr").ok();
    folder.postfx("apply root.exr -o out.png").fails(&["show_root", "$OCIO"]);
    folder.shell("OCIO=show.ocio postfx apply root.exr -o out.png").ok();
    assert_codes(&folder.picture("out.png").codes(0, 0), GREY);
}

#[test]
fn untouched_parts_keep_their_tags() {
    let folder = Folder::with_cases(&["blender_acescg.exr"]);
    folder.write("brighter.toml", toml("exposure ev=1"));
    let original = tags_of(&folder, "blender_acescg.exr");
    for arguments in ["--layer Depth", "", "--chain brighter.toml", "--layer Depth --chain brighter.toml"] {
        folder.postfx(&format!("apply blender_acescg.exr -o out.exr {arguments}")).ok();
        assert_eq!(tags_of(&folder, "out.exr"), original, "{arguments}");
    }
    folder.postfx("apply blender_acescg.exr --layer Depth --set encode.layers=drop -o out.exr").ok();
    assert_eq!(tags_of(&folder, "out.exr"), [(id("data"), false)]);
}

#[test]
fn a_chosen_config_says_what_untagged_files_are() {
    let folder = Folder::with_cases(&["untagged_ap1.exr", "file_rules.ocio", "aces_v1.ocio", "dpi_300.png"]);
    let plain = |config: &str| format!("[[pass]]\neffect = 'ocio'\nto = 'sRGB - Texture'\n{config}");
    folder.write("rules.toml", toml("ocio config='file_rules.ocio'"));
    folder.write("chosen.toml", plain(&format!("config = '{STUDIO}'")));
    folder.write("default.toml", plain(""));
    folder.assert_gives("untagged_ap1.exr --chain rules.toml", RED);
    folder.assert_gives("untagged_ap1.exr --chain chosen.toml", RED);
    folder.assert_gives("untagged_ap1.exr --chain default.toml", [188, 89, 63]);
    folder.assert_gives("dpi_300.png --chain chosen.toml", BRICK);
    // This config has a rule that every EXR is ACES2065-1. The codes are from the published AP0 to Rec.709 matrix.
    folder.write("ap0.toml", plain("config = 'ocio://cg-config-v4.0.0_aces-v2.0_ocio-v2.5'"));
    folder.assert_gives("untagged_ap1.exr --chain ap0.toml", [255, 0, 53]);
    let ran =
        folder.shell(&format!("OCIO={STUDIO} postfx apply untagged_ap1.exr --chain default.toml -o out.png")).ok();
    assert_codes(&folder.picture("out.png").codes(0, 0), RED);
    assert!(ran.out.contains("acescg: the config's scene_linear"), "{}", ran.out);
}

#[test]
fn a_config_with_no_interchange_role_converts_once() {
    let chain = format!("ocio config='{}'", repository("tests/cases/no_interchange.ocio").display());
    encoded(&chain, &case("tagged_ap1.exr")).iter().for_each(|found| assert_codes(&found.codes(0, 0), RED));
    let orange = Picture::new(1, 1, |_, _| [0.5, 0.18, 0.02, 1.0]).linear();
    encoded(&chain, &orange).iter().for_each(|found| assert_codes(&found.codes(0, 0), ORANGE));
}

#[test]
fn a_view_is_tagged_as_its_names_tell_or_not_at_all() {
    let folder = Folder::with_cases(&["tagged_ap1.exr", "untagged_ap1.exr", "aces_v1.ocio"]);
    folder.write("view.toml", toml("ocio config='aces_v1.ocio'"));
    for (view, space, samples) in [
        ("Rec.2020 ST2084 1000 nits", "pq_rec2020", "uint16"),
        ("P3-D65 ST2084 1000 nits", "pq_p3d65", "uint16"),
        ("Rec.709", "bt1886", "uint8"),
    ] {
        folder.postfx(&format!("apply tagged_ap1.exr --chain view.toml --set 'ocio.view={view}' -o out.png")).ok();
        let info = folder.info("out.png");
        assert_eq!([&info["color_space"], &info["sample_type"]], [space, samples]);
    }
    folder.write("show.ocio", PRIVATE_CONFIG);
    folder.write("view.toml", toml("ocio config='show.ocio'"));
    folder.postfx("apply untagged_ap1.exr --chain view.toml --strict -o out.png").ok();
    assert_eq!(folder.info("out.png")["color_space_from"], "assumed");
    folder.postfx("apply untagged_ap1.exr --chain view.toml --strict -o out.exr").fails(&["as if it were sRGB"]);
    folder.postfx("apply tagged_ap1.exr --chain view.toml --strict -o out.png").fails(&["aces_interchange"]);
}

/// The bytes of a PNG's chunk, or of an ICC tag, that follow its name.
fn after<'a>(file: &'a [u8], name: &[u8]) -> &'a [u8] {
    &file[memchr::memmem::rfind(file, name).unwrap() + name.len()..]
}

#[test]
fn hdr_files_carry_their_code_points_and_light_levels() {
    let folder = Folder::new();
    Picture::new(2, 1, |x, _| grey([1.0, 3.0][x])).save(folder.path("in.exr"));
    for (primaries, code) in [("rec2020", 9), ("p3d65", 12)] {
        folder.postfx(&format!("apply in.exr --chain hdr10 --set encode.primaries={primaries} -o out.tif")).ok();
        assert_eq!(after(&folder.bytes("out.tif"), b"cicp\0\0\0\0")[..4], [code, 16, 0, 1]);
    }
    let numbers =
        |bytes: &[u8]| [0, 4].map(|at| f64::from(u32::from_be_bytes(bytes[at..][..4].try_into().unwrap())) / 1e4);
    folder.postfx("apply in.exr --chain hdr10 -o out.png").ok();
    let mastering = after(&folder.bytes("out.png"), b"mDCV").to_vec();
    // The red of P3, in steps of 0.00002.
    assert_eq!(
        (&mastering[..4], numbers(&mastering[16..])[0]),
        (&[34000u16, 16000].map(u16::to_be_bytes).concat()[..], 1000.0)
    );
    folder.postfx("apply in.exr --set encode.transfer=pq -o out.png").ok();
    let [most, mean] = numbers(after(&folder.bytes("out.png"), b"cLLI"));
    assert!((most - 300.0).abs() < 0.1 && (mean - 200.0).abs() < 0.1, "{most} {mean}");
}

#[test]
fn white_nits_says_what_linear_one_is_in_both_directions() {
    // BT.2408: 203 cd/m² is 58% in PQ and 75% in HLG.
    for (transfer, signal) in [("pq", 0.5807), ("hlg", 0.7499)] {
        let (white, coded) = (Picture::flat(1, 1, 1.0), Picture::flat(1, 1, signal));
        let chain = format!("copy | encode transfer='{transfer}' white_nits=203");
        encoded(&chain, &white.linear()).iter().for_each(|found| found.assert_near(&coded, 2e-4));
        let input = Input::Image(coded.image(format!("{transfer}_rec2020").parse().unwrap()).into());
        light(&chain, &input).iter().for_each(|found| found.assert_near(&white, 2e-3));
    }
    let (picture, view) = (Picture::random(9, 5, 40).linear(), "tonemap operator='aces2' | encode transfer='pq'");
    encoded(&format!("{view} white_nits=203"), &picture)[0].assert_near(&encoded(view, &picture)[0], 1e-4);
}

#[test]
fn every_format_depth_and_colour_space_reads_back() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(41));
    // Flat blocks of pale colours, which JPEG keeps and every gamut holds.
    let colours: Vec<Rgba> =
        (0..4).map(|_| [0, 1, 2, 3].map(|at| if at == 3 { 1.0 } else { 0.2 + 0.6 * random.f64() })).collect();
    let picture = Picture::new(32, 8, |x, _| colours[x / 8]);
    let back = "copy | encode primaries='rec709' depth=32";
    for (extension, depth) in [
        ("png", 8),
        ("png", 16),
        ("tif", 8),
        ("tif", 16),
        ("tif", 32),
        ("jpg", 8),
        ("webp", 8),
        ("exr", 16),
        ("exr", 32),
        ("hdr", 32),
    ] {
        let is_float = depth == 32 || extension == "exr";
        let transfers = ["linear", "srgb", "gamma2.2", "bt1886", "pq", "hlg"];
        for &transfer in &transfers[..if is_float { 1 } else { transfers.len() }] {
            for primaries in ["rec709", "p3d65", "rec2020", "adobergb", "acescg", "aces2065-1", "xyz"] {
                let text =
                    format!("copy | encode depth={depth} transfer='{transfer}' primaries='{primaries}' quality=100");
                let (path, format): (_, FileFormat) =
                    (folder.path(&format!("out.{extension}")), extension.parse().unwrap());
                let processor = postfx::Processor::new(chain(&text), cpu(), Default::default());
                let rendered = processor.run(&picture.image(postfx::ColorSpace::LINEAR_REC709).into(), format).unwrap();
                rendered.save(&path).unwrap();
                // Rounding to 8 bits is magnified by PQ's steps and by the matrix from a wide gamut.
                let tolerance = if depth == 8 {
                    0.1
                } else if extension == "hdr" {
                    0.02
                } else {
                    3e-3
                };
                println!("{extension}: {text}");
                run_on(cpu(), back, &Input::File(path), FileFormat::Exr, Default::default())
                    .assert_near(&picture, tolerance);
            }
        }
    }
}

#[test]
fn blenders_jpeg_profile_is_found() {
    assert_eq!(Folder::with_cases(&["blender_p3.jpg"]).info("blender_p3.jpg")["color_space"], "display_p3");
}

#[test]
fn radiance_xyz_has_an_equal_energy_white_and_exposure_is_kept() {
    let folder = Folder::with_cases(&["grey_xyze.hdr", "exposed.hdr"]);
    folder.assert_gives("grey_xyze.hdr", GREY);
    folder.write("brighter.toml", toml("exposure ev=1"));
    for (arguments, exposure) in [("", Some(4.0)), ("--chain brighter.toml", Some(8.0)), ("--chain reinhard", None)] {
        folder.postfx(&format!("apply exposed.hdr -o out.hdr {arguments}")).ok();
        assert_eq!(folder.info("out.hdr")["exposure"].as_f64(), exposure);
    }
}

#[test]
fn one_of_several_grades_must_be_chosen() {
    let folder = Folder::with_cases(&["show.ccc"]);
    folder.write("look.toml", toml("lut file='show.ccc' space='linear'"));
    folder.postfx("check look.toml").fails(&["`id`", "`sh005`", "`sh010`"]);
    folder.postfx("check look.toml --set lut.id=sh01").fails(&["did you mean `sh010`"]);
    Picture::flat(1, 1, 0.25).save(folder.path("in.exr"));
    let codes = [0.125, 0.25, 0.5].map(|light| (255.0 * oracle::srgb(light)).round() as i32);
    folder.assert_gives("in.exr --chain look.toml --set lut.id=sh005", codes);
}

#[test]
fn a_table_on_log_values_gets_no_warning_of_light_outside_it() {
    let folder = Folder::with_cases(&["identity.cube"]);
    Picture::flat(1, 1, 50.0).save(folder.path("in.exr"));
    folder.write("show.toml", toml("ocio to='ACEScct' | lut file='identity.cube' output_space='srgb'"));
    folder.postfx("apply in.exr --chain show.toml --strict -o out.png").ok();
    // ACEScct is (log2(x) + 9.72) / 17.52.
    assert_codes(&folder.picture("out.png").codes(0, 0), [224; 3]);
}
