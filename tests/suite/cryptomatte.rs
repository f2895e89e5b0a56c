//! Mattes by name, against the arithmetic of the Cryptomatte specification.

use exr::prelude::{self as x, WritableImage};

use crate::support::*;

/// From the manifest of the sample shot, which Blender wrote.
const IDS: [(&str, u32); 3] = [("Suzanne", 0xcb43_2898), ("Ball_left", 0xe16b_e649), ("Ball_right", 0x7230_40fa)];
/// The two ranks of a pixel: which of the IDs, and how much it covers.
type Ranks = [(usize, f32); 2];
const RANKS: [Ranks; 3] = [[(0, 1.0), (1, 0.0)], [(1, 0.75), (0, 0.25)], [(2, 0.5), (1, 0.125)]];

fn manifest() -> String {
    format!("{{{}}}", IDS.map(|(name, id)| format!("\"{name}\":\"{id:08x}\"")).join(","))
}

/// A white picture with a Cryptomatte, which has this attribute beside its name.
fn save(folder: &Folder, attribute: Option<(&str, &str)>) {
    let channel = |name: &str, value: &dyn Fn(&Ranks) -> f32| {
        x::AnyChannel::new(name, x::FlatSamples::F32(RANKS.iter().map(value).collect()))
    };
    let mut channels: Vec<_> = ["R", "G", "B"].map(|name| channel(name, &|_| 1.0)).into();
    for (rank, [id, share]) in [["obj00.R", "obj00.G"], ["obj00.B", "obj00.A"]].into_iter().enumerate() {
        channels.push(channel(id, &|ranks| f32::from_bits(IDS[ranks[rank].0].1)));
        channels.push(channel(share, &|ranks| ranks[rank].1));
    }
    let mut image = x::Image::from_channels((RANKS.len(), 1), x::AnyChannels::sort(channels.into()));
    for (key, value) in [("name", "obj")].into_iter().chain(attribute) {
        let key = x::Text::from(&*format!("cryptomatte/abc1234/{key}"));
        image.layer_data.attributes.other.insert(key, x::AttributeValue::Text(value.into()));
    }
    image.write().to_file(folder.path("in.exr")).unwrap();
}

fn cut_out(names: &str) -> String {
    format!(
        "in.exr --set 'inputs.m.matte={names}' -p 'scale factor=0 mask=m mask_invert=true' --set encode.layers=drop"
    )
}

#[track_caller]
fn assert_matte(folder: &Folder, names: &str, expected: [f64; 3]) {
    folder.applied(&cut_out(names), "out.exr").iter().for_each(|found| assert_eq!(found.reds(), expected, "{names}"));
}

#[test]
fn a_matte_is_the_sum_of_the_ranks_that_hold_its_names() {
    let folder = Folder::new();
    folder.write("names.json", manifest());
    for attribute in [("manifest", &*manifest()), ("manif_file", "names.json")] {
        save(&folder, Some(attribute));
        assert_matte(&folder, "Suzanne", [1.0, 0.25, 0.0]);
        assert_matte(&folder, "Ball_*", [0.0, 0.75, 0.625]);
        assert_matte(&folder, "Suzanne, Ball_r?ght, Suz*", [1.0, 0.25, 0.5]);
        assert!(folder.postfx("info in.exr").ok().out.contains("Ball_right"));
        folder.postfx(&format!("apply {} -o no.png", cut_out("Susanne"))).fails(&["in.exr", "did you mean `Suzanne`"]);
    }
    std::fs::remove_file(folder.path("names.json")).unwrap();
    folder.postfx(&format!("apply {} -o no.png", cut_out("Suzanne"))).fails(&["names.json"]);
    assert!(!folder.path("no.png").exists());
}

#[test]
fn with_no_manifest_a_name_is_hashed_as_the_renderer_hashed_it() {
    let folder = Folder::new();
    save(&folder, None);
    assert_matte(&folder, "Ball_left", [0.0, 0.75, 0.125]);
    folder.postfx(&format!("apply {} -o no.png", cut_out("Ball_*"))).fails(&["needs a manifest"]);
}

#[test]
fn resuming_notices_a_changed_manifest_beside_the_file() {
    let folder = Folder::new();
    save(&folder, Some(("manif_file", "names.json")));
    for (manifest, expected) in [(manifest(), 0.625), (manifest().replace("Ball_right", "Cube"), 0.125)] {
        folder.write("names.json", manifest);
        folder.postfx(&format!("apply {} -o out.exr --resume", cut_out("Ball_*"))).ok();
        assert_eq!(folder.picture("out.exr").reds()[2], expected);
    }
}

#[test]
fn the_mattes_of_all_objects_add_up_to_blenders_alpha() {
    let folder = Folder::with(&["samples/shot/sh010.1004.exr"]);
    folder.write("matte.toml", format!("inputs.m.matte = '*'\n{}", toml("copy reads=['m']")));
    let alphas = folder.picture("sh010.1004.exr").alphas();
    for found in folder.applied("sh010.1004.exr -c matte.toml --set encode.layers=drop", "out.exr") {
        assert!(found.reds().iter().zip(&alphas).all(|(matte, alpha)| (matte - alpha).abs() < 1e-3));
    }
}
