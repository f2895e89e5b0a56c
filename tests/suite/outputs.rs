//! Several results from one run: repeated `-o`, `[outputs]`, every layer, and dumps.

use postfx::{FileFormat, Frame, Options, Output, Processor};

use crate::oracle::srgb;
use crate::support::*;

const FULL_AND_PROXY: &str = "
[[pass]]
name = 'look'
effect = 'exposure'
ev = 1

[[pass]]
name = 'small'
effect = 'resize'
width = 19

[outputs.full]
texture = 'look'

[outputs.proxy]
texture = 'small'
encode = { depth = 16 }
";

fn statuses(ran: &Ran) -> Vec<String> {
    ran.json()["files"].as_array().unwrap().iter().map(|file| file["status"].as_str().unwrap().into()).collect()
}

#[test]
fn each_output_of_one_run_has_the_bytes_of_a_run_of_its_own() {
    let folder = Folder::with(&["samples/transparent.exr", "samples/layers.exr"]);
    for (input, chain) in
        [("transparent.exr", "bloom_aces_fxaa"), ("transparent.exr", "thumbnail"), ("layers.exr", "review")]
    {
        let formats = ["png", "jpg", "exr", "tif", "hdr"];
        let all = formats.map(|format| format!("-o all.{format}")).join(" ");
        folder.postfx(&format!("apply {input} -c {chain} {all}")).ok();
        for format in formats {
            folder.postfx(&format!("apply {input} -c {chain} -o one.{format}")).ok();
            assert!(
                folder.bytes(&format!("one.{format}")) == folder.bytes(&format!("all.{format}")),
                "{input} {format}"
            );
        }
    }
}

#[test]
fn outputs_share_the_work_that_is_the_same_for_them() {
    let folder = Folder::with(&["samples/scene.exr"]);
    let steps = |outputs: &str| {
        let report = folder.postfx(&format!("apply scene.exr -c bloom_aces_fxaa {outputs} --report -")).ok().json();
        report["passes"].as_array().unwrap().len()
    };
    let alone = steps("-o a.png");
    assert_eq!(steps("-o a.png -o a.jpg"), alone);
    assert!(alone > 10 && steps("-o a.png -o a.jpg -o a.exr") <= alone + 3);
}

#[test]
fn named_outputs_have_their_own_texture_and_encoding() {
    let folder = Folder::new();
    Picture::flat(38, 20, 0.09).save(folder.path("in.exr"));
    folder.write("c.toml", FULL_AND_PROXY);
    folder.postfx("check c.toml --strict").ok();
    folder.postfx("apply in.exr -c c.toml -o full=a.png -o proxy=b.png -o c.png").ok();
    folder.picture("a.png").assert_near(&Picture::flat(38, 20, srgb(0.18)), 0.51 / 255.0);
    folder.picture("b.png").assert_near(&Picture::flat(19, 10, srgb(0.18)), 1.0 / 65535.0);
    assert_eq!(folder.picture("c.png").width, 19);
    folder.postfx("apply in.exr -c c.toml -o proxi=d.png").fails(&["`proxi`", "`proxy`"]);
    folder.postfx("apply in.exr -c c.toml -o full=d.png -o proxy=d.png").fails(&["d.png"]);
    assert!(!folder.path("d.png").exists());
    // A script may have named a file so before there were named outputs.
    folder.postfx("apply in.exr -o ev=1.png").ok();
    assert!(folder.path("ev=1.png").exists());
}

#[test]
fn the_library_makes_named_outputs_too() {
    let frame = Frame::from(Picture::flat(38, 20, 0.09).image(postfx::ColorSpace::LINEAR_REC709));
    let outputs = ["full", "proxy"].map(|name| Output { name: Some(name.into()), format: FileFormat::Exr });
    for device in devices() {
        let made = Processor::new(chain(FULL_AND_PROXY), device, Options::default()).run_all(&frame, &outputs).unwrap();
        Picture::of(&made[0].image).assert_near(&Picture::flat(38, 20, 0.18), 1e-6);
        Picture::of(&made[1].image).assert_near(&Picture::flat(19, 10, 0.18), 1e-4);
    }
}

#[test]
fn each_output_is_resumed_by_itself() {
    let folder = Folder::new();
    Picture::ramp().save(folder.path("in.exr"));
    let run = |more: &str| {
        statuses(
            &folder
                .postfx(&format!("apply in.exr -c reinhard -o a.png -o b.jpg --dump d --resume --report - {more}"))
                .ok(),
        )
    };
    assert_eq!((run(""), run("")), (vec!["written".into(); 2], vec!["skipped".into(); 2]));
    std::fs::remove_file(folder.path("b.jpg")).unwrap();
    assert_eq!(run(""), ["skipped", "written"]);
    let dump = folder.bytes("d/scene.exr");
    folder.write("d/scene.exr", &dump[..dump.len() - 1]);
    assert_eq!((run(""), folder.bytes("d/scene.exr")), (vec!["skipped".into(); 2], dump));
    assert_eq!(run("--set tonemap.ev=1"), ["written"; 2]);
}

#[test]
fn an_output_that_cannot_be_written_costs_only_itself() {
    let folder = Folder::new();
    Picture::ramp().save(folder.path("in.exr"));
    folder.write("file", "");
    let ran = folder.postfx("apply in.exr -o file/a.png -o b.png --report -").fails(&["file/a.png"]);
    assert_eq!(statuses(&ran), ["failed", "written"]);
    folder.picture("b.png").assert_near(&Picture::ramp().each(srgb), CODE);
}

#[test]
fn every_layer_gets_a_file_and_data_gets_no_look() {
    let folder = Folder::with_cases(&["depth_and_normal.exr"]);
    folder.postfx("apply depth_and_normal.exr --layer '*' -o all.png").fails(&["{layer}"]);
    folder.postfx("apply depth_and_normal.exr --layer '*' -c review -o 'all/{layer}.png'").ok();
    assert_eq!(folder.list("all"), ["depth.png", "normal.png", "rgba.png"]);
    for (layer, chain) in [("depth", ""), ("normal", ""), ("rgba", "-c review")] {
        folder.postfx(&format!("apply depth_and_normal.exr --layer {layer} {chain} -o one.png")).ok();
        assert_eq!(folder.picture(&format!("all/{layer}.png")), folder.picture("one.png"));
    }
}

#[test]
fn a_layer_name_cannot_lead_out_of_the_folder() {
    use exr::prelude::{self as x, WritableImage};
    let folder = Folder::new();
    let channel = |name| x::AnyChannel::new(name, x::FlatSamples::F32(vec![0.18; 4]));
    let channels = x::AnyChannels::sort(["../up.Y", "/root.Y", "a/b.Y", "a_b.Y"].map(channel).into_iter().collect());
    x::Image::from_channels((2, 2), channels).write().to_file(folder.path("in.exr")).unwrap();
    folder.postfx("apply in.exr --layer '*' -o 'out/{layer}.png'").ok();
    assert_eq!((folder.list("").len(), folder.list("out").len()), (2, 4));
}

#[test]
#[cfg(unix)]
fn a_stream_and_files_come_from_one_run() {
    let folder = Folder::new();
    (1..=3).for_each(|frame| Picture::flat(4, 2, 0.18).save(folder.path(&format!("s.{frame}.exr"))));
    let ran = folder.postfx("apply s.#.exr -o - --format raw -o out/s.#.png").ok();
    assert_eq!((ran.bytes, folder.list("out").len()), (vec![118; 3 * 4 * 2 * 3], 3));
}
