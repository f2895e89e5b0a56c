//! Depth, normals, vectors and IDs: never decoded, converted, premultiplied or compressed lossily.

use exr::prelude::{self as x, ReadChannels, ReadLayers, WritableImage};

use crate::support::*;

/// Writes 16×16 floats, of which each channel is a function of the pixel's index.
fn write_channels(folder: &Folder, name: &str, channels: &[(&str, &dyn Fn(usize) -> f32)]) {
    let channel = |(name, value): &(&str, &dyn Fn(usize) -> f32)| {
        x::AnyChannel::new(*name, x::FlatSamples::F32((0..256).map(value).collect()))
    };
    let channels = x::AnyChannels::sort(channels.iter().map(channel).collect());
    x::Image::from_channels((16, 16), channels).write().to_file(folder.path(name)).unwrap();
}

/// Each channel's name and values, by the exr crate's own reader.
fn channels(folder: &Folder, name: &str) -> Vec<(String, Vec<f32>)> {
    let reader = x::read().no_deep_data().largest_resolution_level().all_channels().all_layers().all_attributes();
    let image = reader.from_file(folder.path(name)).unwrap();
    let all = image.layer_data.iter().flat_map(|layer| &layer.channel_data.list);
    all.map(|channel| (channel.name.to_string(), channel.sample_data.values_as_f32().collect())).collect()
}

#[test]
fn a_dump_of_an_input_holds_that_input() {
    let folder = Folder::with_cases(&["depth_and_normal.exr"]);
    let inputs = "[inputs]\nz = { layer = 'depth' }\nn = { layer = 'normal' }\n";
    folder.write("c.toml", inputs.to_string() + &toml("add reads=['scene','z'] | add reads=['add','n']"));
    for device in device_names() {
        folder.postfx(&format!("apply depth_and_normal.exr -c c.toml -o o.exr --dump d --device {device}")).ok();
        let depths = folder.picture("d/z.exr").reds();
        assert_eq!(
            (depths.iter().copied().reduce(f64::min), depths.into_iter().reduce(f64::max)),
            (Some(2.0), Some(9.0))
        );
        folder.picture("d/n.exr").assert_near(&Picture::new(8, 8, |_, _| [0.0, -0.6, 0.8, 1.0]), 1e-7);
    }
}

#[test]
fn a_shader_of_data_gets_the_stored_numbers() {
    let folder = Folder::with_cases(&["tagged_ap1.exr", "motion.exr", "table_rgba.png", "second_input.wgsl"]);
    for (file, red) in [("motion.exr", 0.02), ("table_rgba.png", 128.0 / 255.0)] {
        let pass = "shader file='second_input.wgsl' reads=['scene','other'] space='data' output_space='lin_rec709'";
        folder.write("c.toml", format!("inputs.other.file = '{file}'\n{}", toml(&format!("{pass} | encode depth=32"))));
        for found in folder.applied("tagged_ap1.exr -c c.toml", "out.exr") {
            assert!((found.at(0, 0)[0] - red).abs() < 1e-6, "{file}: {:?}", found.at(0, 0));
        }
    }
}

#[test]
fn data_alone_in_an_integer_format_is_made_viewable() {
    let folder = Folder::with_cases(&["depth_and_normal.exr"]);
    folder.assert_gives("depth_and_normal.exr --layer normal --strict", [128, 51, 230]);
    // The sky is 1e10 in Blender, infinite in some renderers and 0 in others.
    for (sky, shown) in [(1e10, 1.0), (f32::INFINITY, 1.0), (0.0, 0.0)] {
        write_channels(&folder, "z.exr", &[("Z", &|index| if index < 16 { sky } else { 4.0 + (index % 16) as f32 })]);
        let ramp = Picture::new(16, 16, |x, y| grey(if y == 0 { shown } else { x as f64 / 15.0 }));
        folder.applied("z.exr", "z.png").iter().for_each(|found| found.assert_near(&ramp, 0.51 / 255.0));
    }
}

#[test]
fn ids_are_shown_as_a_flat_colour_each() {
    let folder = Folder::new();
    write_channels(&folder, "in.exr", &[("IndexOB.X", &|index| (index / 64) as f32)]);
    for found in folder.applied("in.exr", "ids.png") {
        let mut colours: Vec<_> = (0..256).map(|index| found.codes(index % 16, index / 16)).collect();
        colours.dedup();
        assert_eq!((colours.len(), colours[0]), (4, [0, 0, 0, 255]));
    }
}

#[test]
fn a_lone_channel_of_an_unknown_name_keeps_its_levels() {
    let folder = Folder::new();
    write_channels(&folder, "in.exr", &[("occlusion", &|index| if index == 0 { 0.18 } else { 0.5 })]);
    folder.assert_gives("in.exr", GREY);
}

#[test]
fn depth_costs_one_channel() {
    let folder = Folder::with_cases(&["depth_and_normal.exr"]);
    folder.write("c.toml", toml("downsample"));
    let report = folder
        .postfx("apply depth_and_normal.exr --layer depth -c c.toml --set encode.layers=drop -o z.exr --report -");
    assert_eq!(report.ok().json()["total_bytes"], 4 * (8 * 8 + 4 * 4));
}

#[test]
fn both_eyes_are_processed_and_each_can_be_chosen() {
    let folder = Folder::with_cases(&["stereo.exr"]);
    folder.write("c.toml", toml("exposure ev=1"));
    let before = channels(&folder, "stereo.exr");
    for device in device_names() {
        folder.postfx(&format!("apply stereo.exr -c c.toml -o out.exr --device {device}")).ok();
        let doubled = |(name, values): &(String, Vec<f32>)| (name.clone(), values.iter().map(|x| 2.0 * x).collect());
        assert_eq!(channels(&folder, "out.exr"), before.iter().map(doubled).collect::<Vec<_>>());
    }
    folder.assert_gives("stereo.exr --layer left", GREY);
    folder.assert_gives("stereo.exr --layer right", GREY);
}

#[test]
fn the_fourth_component_of_a_vector_is_kept() {
    let folder = Folder::new();
    let of = |scale: f32| move |index: usize| scale * (index as f32 - 100.0);
    let (x, y, z, w) = (of(1.0), of(-0.5), of(0.25), of(2.0));
    write_channels(&folder, "in.exr", &[("Vector.X", &x), ("Vector.Y", &y), ("Vector.Z", &z), ("Vector.W", &w)]);
    folder.write("c.toml", toml("copy"));
    for device in device_names() {
        folder.postfx(&format!("apply in.exr -c c.toml -o out.exr --strict --device {device}")).ok();
        assert_eq!(channels(&folder, "out.exr"), channels(&folder, "in.exr"));
    }
}

#[test]
fn a_lossy_codec_spares_data() {
    let folder = Folder::new();
    let noise = |seed: u64| move |index: usize| fastrand::Rng::with_seed(seed << 8 | index as u64).f32() * 90.0;
    let [r, g, b, x, y, z] = [1, 2, 3, 4, 5, 6].map(noise);
    write_channels(&folder, "in.exr", &[("R", &r), ("G", &g), ("B", &b), ("P.X", &x), ("P.Y", &y), ("P.Z", &z)]);
    let positions =
        |name| channels(&folder, name).into_iter().filter(|(name, _)| name.starts_with("P.")).collect::<Vec<_>>();
    for arguments in ["", "--layer P"] {
        for codec in ["dwaa", "dwab", "pxr24"] {
            folder.postfx(&format!("apply in.exr {arguments} --set encode.compression={codec} -o out.exr")).ok();
            assert_eq!(positions("out.exr"), positions("in.exr"), "{codec} {arguments}");
        }
    }
}

#[test]
fn every_channel_is_in_one_of_all_layers_and_masks_get_no_curve() {
    let folder = Folder::new();
    let (half, ramp) = (|_| 0.5f32, |index: usize| index as f32);
    let names = ["R", "G", "B", "id", "hero_mask.R", "hero_mask.G", "hero_mask.B", "other.one", "other.two"];
    let channels: Vec<(&str, &dyn Fn(usize) -> f32)> =
        names.iter().map(|name| (*name, &half as _)).chain([("Z", &ramp as _)]).collect();
    write_channels(&folder, "in.exr", &channels);
    folder.postfx("apply in.exr --layer '*' -c review -o 'all/{layer}.png'").ok();
    assert_eq!(
        folder.list("all"),
        ["Z", "hero_mask", "id", "other.one", "other.two", "rgba"].map(|name| format!("{name}.png"))
    );
    assert_eq!(folder.picture("all/hero_mask.png").codes(0, 0), [128, 128, 128, 255]);
    folder.postfx("apply in.exr --layer '*' -o 'all/{layer}.png' --dump d").fails(&["--dump", "--layer"]);
}

#[test]
fn resizing_invents_no_depth_between_an_object_and_the_sky() {
    let folder = Folder::new();
    write_channels(&folder, "in.exr", &[("Z", &|index| if index % 16 < 7 { 3.0 } else { 1e10 })]);
    for found in folder.applied("in.exr -c thumbnail --set resize.fit=5x5", "out.exr") {
        assert!(found.width == 5 && found.reds().iter().all(|depth| [3.0, 1e10].contains(depth)), "{found:?}");
    }
    folder.postfx("apply in.exr -c review -o out.png --strict").fails(&["it is data", "`tonemap`"]);
}

#[test]
fn each_eye_reads_its_own_depth() {
    let folder = Folder::new();
    let names = ["R", "G", "B", "Z", "right.R", "right.G", "right.B", "right.Z"];
    let channel =
        |name: &str| x::AnyChannel::new(name, x::FlatSamples::F32(vec![if name == "right.Z" { 50.0 } else { 1.0 }; 4]));
    let mut image = x::Image::from_channels((2, 2), x::AnyChannels::sort(names.map(channel).into_iter().collect()));
    image.layer_data.attributes.multi_view_names = Some(vec!["left".into(), "right".into()]);
    image.write().to_file(folder.path("in.exr")).unwrap();
    folder.write("c.toml", format!("inputs.z.layer = 'Z'\n{}", toml("add reads=['scene','z']")));
    folder.postfx("apply in.exr -c c.toml -o both.exr").ok();
    folder.postfx("apply in.exr -c c.toml --layer right -o right.exr").ok();
    let red = |file: &str, name: &str| channels(&folder, file).into_iter().find(|(own, _)| own == name).unwrap().1[0];
    assert_eq!([red("both.exr", "R"), red("both.exr", "right.R"), red("right.exr", "right.R")], [2.0, 51.0, 51.0]);
}
