//! EXR in its many layouts. Files made here come from the exr crate's own high-level writer, and are read back by its
//! reader.

use exr::prelude::{self as x, ReadChannels, ReadLayers, WritableImage};

use crate::support::*;

/// Parts by name, each with flat channels by name and value.
fn write_parts(folder: &Folder, name: &str, parts: &[(&str, &[(&str, f32)])]) {
    let text = |name: &str| x::Text::from_slice_unchecked(name.as_bytes());
    let layer = |(part, channels): &(&str, &[(&str, f32)])| {
        let channels =
            channels.iter().map(|(name, value)| x::AnyChannel::new(text(name), x::FlatSamples::F32(vec![*value; 12])));
        let mut attributes =
            x::LayerAttributes { layer_name: Some(text(part)).filter(|_| !part.is_empty()), ..Default::default() };
        attributes.other.insert("camera".into(), x::AttributeValue::Text(text("相机")));
        x::Layer::new((4, 3), attributes, x::Encoding::SMALL_LOSSLESS, x::AnyChannels::sort(channels.collect()))
    };
    let attributes = x::ImageAttributes::with_size((4, 3));
    x::Image::from_layers(attributes, parts.iter().map(layer).collect::<Vec<_>>())
        .write()
        .to_file(folder.path(name))
        .unwrap();
}

/// Every channel as "part/name=first value", and the first part's attributes.
fn contents(folder: &Folder, name: &str) -> (Vec<String>, x::LayerAttributes) {
    let image = x::read()
        .no_deep_data()
        .largest_resolution_level()
        .all_channels()
        .all_layers()
        .all_attributes()
        .pedantic()
        .from_file(folder.path(name))
        .unwrap();
    let describe = |layer: &x::Layer<x::AnyChannels<x::FlatSamples>>| {
        let part = layer.attributes.layer_name.as_ref().map_or(String::new(), |name| format!("{name}/"));
        let channel = |channel: &x::AnyChannel<x::FlatSamples>| {
            format!("{part}{}={}", channel.name, channel.sample_data.value_by_flat_index(0).to_f32())
        };
        layer.channel_data.list.iter().map(channel).collect::<Vec<_>>()
    };
    (image.layer_data.iter().flat_map(describe).collect(), image.layer_data[0].attributes.clone())
}

fn converted(file: &str) -> Picture {
    let folder = Folder::with(&[&format!("tests/cases/{file}")]);
    folder.postfx(&format!("apply {file} -o out.png")).ok();
    folder.picture("out.png")
}

#[test]
fn the_picture_is_found_by_channel_names() {
    for file in ["layers.exr", "rgbz.exr", "luminance.exr", "overscan.exr"] {
        let found = converted(file);
        found.assert_near(&Picture::flat(found.width, found.height, 118.0 / 255.0), 1e-6);
    }
    assert_eq!(converted("overscan.exr").pixels.len(), 16 * 16);
    let crop = converted("crop.exr");
    let lit: Vec<bool> = crop.reds().iter().map(|&red| red > 0.0).collect();
    assert_eq!(
        lit,
        (0..256).map(|index| (6..10).contains(&(index % 16)) && (6..10).contains(&(index / 16))).collect::<Vec<_>>()
    );
}

#[test]
fn tagged_primaries_are_converted_with_white_kept_white() {
    for found in light("copy | encode primaries='rec709' depth=32", &case("aces_ap0.exr")) {
        let ([r, g, b, _], second) = (found.at(3, 0), found.at(1, 0));
        assert!((r - g).abs() < 1e-5 && (g - b).abs() < 1e-5);
        assert!(
            second.iter().zip([0.49092, 0.18198, 0.08163]).all(|(found, wanted)| (found - wanted).abs() < 2e-4),
            "{second:?}"
        );
    }
    let folder = Folder::with(&["tests/cases/aces_ap0.exr"]);
    folder.write("dim.toml", toml("exposure ev=-1"));
    for (options, space, id) in [
        ("--chain dim.toml", "aces2065-1", "lin_ap0_scene"),
        ("--chain reinhard", "lin_rec709", "lin_rec709_display"),
        ("--input-space acescg", "acescg", "lin_ap1_scene"),
    ] {
        folder.postfx(&format!("apply aces_ap0.exr {options} -o out.exr")).ok();
        assert_eq!(folder.postfx("info out.exr --json").json()[0]["color_space"], space);
        assert_eq!(
            contents(&folder, "out.exr").1.other[&x::Text::from("colorInteropID")],
            x::AttributeValue::Text(id.into())
        );
    }
}

#[test]
fn every_codec_is_read_and_written() {
    for (codec, tolerance) in [
        ("rle", 0.0),
        ("zips", 0.0),
        ("zip", 0.0),
        ("piz", 0.0),
        ("pxr24", 0.0),
        ("b44", 0.004),
        ("b44a", 0.004),
        ("dwaa", 0.02),
        ("dwab", 0.02),
    ] {
        Picture::read(repository(&format!("tests/reference/ramp_{codec}.exr")))
            .assert_near(&Picture::ramp(), tolerance);
        let folder = Folder::with(&["tests/reference/ramp_zip.exr"]);
        folder.postfx(&format!("apply ramp_zip.exr -o out.exr --set encode.compression={codec}")).ok();
        let pixel = |pixels: &mut Vec<Rgba>, at: x::Vec2<usize>, (r, g, b, a): (f32, f32, f32, f32)| {
            pixels[at.y() * 38 + at.x()] = [r, g, b, a].map(f64::from)
        };
        let written =
            x::read_first_rgba_layer_from_file(folder.path("out.exr"), |size, _| vec![[0.0; 4]; size.area()], pixel)
                .unwrap();
        Picture { pixels: written.layer_data.channel_data.pixels, ..Picture::ramp() }
            .assert_near(&Picture::ramp(), tolerance);
    }
}

#[test]
fn piz_and_dwa_give_what_the_exr_crate_reads_at_any_size() {
    use x::{ReadChannels, ReadLayers};
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(50));
    let codecs = [x::Compression::PIZ, x::Compression::DWAA(None), x::Compression::DWAB(Some(5.0))];
    for (round, compression) in codecs.into_iter().cycle().take(36).enumerate() {
        // The widest have over 2¹⁴ different words in a chunk, for which PIZ has another wavelet.
        let (width, height) = (random.usize(1..[20, 150, 900, 300][round % 4]), random.usize(1..70));
        let noise = [0.0, 0.01, 1.0][round / 3 % 3];
        let mut channel = |name: &str, is_float: bool| {
            let values = (0..width * height)
                .map(|at| (at % width / 9) as f32 / 16.0 + noise * (20.0 * random.f32() - 12.0).exp2());
            let samples = if is_float {
                x::FlatSamples::F32(values.collect())
            } else {
                x::FlatSamples::F16(values.map(x::f16::from_f32).collect())
            };
            x::AnyChannel::new(name, samples)
        };
        let names = ["A", "B", "G", "R", "Z", "sky.B", "sky.G", "sky.R", "x.Y"];
        let channels =
            x::AnyChannels::sort(names.iter().map(|name| channel(name, *name == "Z" || round % 5 == 0)).collect());
        let encoding = x::Encoding { compression, ..x::Encoding::SMALL_LOSSLESS };
        x::Image::from_encoded_channels((width, height), encoding, channels)
            .write()
            .to_file(folder.path("in.exr"))
            .unwrap();
        let theirs =
            x::read().no_deep_data().largest_resolution_level().all_channels().first_valid_layer().all_attributes();
        let theirs = theirs.from_file(folder.path("in.exr")).unwrap().layer_data.channel_data.list;
        let file = postfx::ImageFile::open(folder.path("in.exr")).unwrap();
        for (layer, places) in [("rgba", &[3, 2, 1, 0][..]), ("Z", &[4]), ("sky", &[7, 6, 5]), ("x", &[8])] {
            let ours = file.read(&postfx::ReadOptions {
                layer: Some(layer.into()),
                alpha: Some(postfx::InputAlpha::Premultiplied),
                ..Default::default()
            });
            let ours = ours.unwrap().to_rgba();
            for (role, &place) in places.iter().enumerate() {
                // OpenEXR's own processors also round a DCT differently, by one step of its curve or a millionth of
                // the brightest pixel.
                let lossy = f32::from(compression != x::Compression::PIZ && ![0, 4].contains(&place));
                let is_near = |(ours, theirs): (&[f32; 4], f32)| {
                    (ours[role] - theirs).abs() <= lossy * (0.01 * theirs.abs() + 1e-6 * (256.0 * noise + 6.0))
                };
                assert!(
                    ours.iter().zip(theirs[place].sample_data.values_as_f32()).all(is_near),
                    "{} of round {round}",
                    names[place]
                );
            }
        }
    }
}

#[test]
fn tiles_levels_line_orders_and_mixed_types() {
    let (folder, ramp) = (Folder::new(), Picture::ramp());
    let channel = |index: usize| ramp.pixels.iter().map(move |pixel| pixel[index] as f32);
    let tiles = x::Blocks::Tiles((16, 7).into());
    for (blocks, line_order, mipmapped) in [
        (x::Blocks::ScanLines, x::LineOrder::Decreasing, false),
        (tiles, x::LineOrder::Unspecified, false),
        (tiles, x::LineOrder::Increasing, true),
    ] {
        let levels = |full: x::FlatSamples| {
            let smaller =
                exr::meta::mip_map_levels(exr::math::RoundingMode::Down, (38, 34).into()).skip(1).map(|(_, size)| {
                    match full {
                        x::FlatSamples::F16(_) => x::FlatSamples::F16(vec![x::f16::ONE; size.area()]),
                        x::FlatSamples::F32(_) => x::FlatSamples::F32(vec![1.0; size.area()]),
                        x::FlatSamples::U32(_) => x::FlatSamples::U32(vec![1; size.area()]),
                    }
                });
            let level_data = [full.clone()].into_iter().chain(smaller).collect();
            if mipmapped {
                x::Levels::Mip { rounding_mode: exr::math::RoundingMode::Down, level_data }
            } else {
                x::Levels::Singular(full)
            }
        };
        let channels = [
            ("R", x::FlatSamples::F32(channel(0).collect())),
            ("G", x::FlatSamples::F16(channel(1).map(x::f16::from_f32).collect())),
            ("B", x::FlatSamples::U32(vec![70_000; 38 * 34])),
        ];
        let channels = channels.map(|(name, samples)| x::AnyChannel {
            name: name.into(),
            sample_data: levels(samples),
            quantize_linearly: false,
            sampling: (1, 1).into(),
        });
        let encoding = x::Encoding { compression: x::Compression::ZIP16, blocks, line_order };
        let layer = x::Layer::new(
            (38, 34),
            x::LayerAttributes::default(),
            encoding,
            x::AnyChannels::sort(channels.into_iter().collect()),
        );
        x::Image::from_layer(layer).write().to_file(folder.path("in.exr")).unwrap();
        assert_eq!(folder.picture("in.exr"), ramp.map(|[r, g, _]| [r, g, 70_000.0]));
    }
}

#[test]
fn the_beauty_is_found_in_each_renderers_layout() {
    let rgb = |prefix: &str, value: f32| ["R", "G", "B"].map(|name| (format!("{prefix}{name}"), value)).to_vec();
    let layouts: Vec<Vec<(&str, Vec<_>)>> = vec![
        vec![("", [rgb("View Layer.AO.", 1.0), rgb("View Layer.Combined.", 0.5)].concat())],
        vec![("", [rgb("Composite.Combined.", 0.5), rgb("ViewLayer.Combined.", 1.0)].concat())],
        vec![("", [rgb("", 0.5), rgb("diffuse.", 1.0)].concat())],
        vec![("", [rgb("albedo.", 1.0), rgb("image.", 0.5)].concat())],
        vec![("", [rgb("crypto_object00.", 1.0), rgb("N.", 1.0), rgb("主光.", 0.5)].concat())],
        vec![("", ["red", "green", "blue"].map(|name| (format!("beauty.{name}"), 0.5)).to_vec())],
        vec![("ao", rgb("", 1.0)), ("C", rgb("", 0.5))],
        vec![("diffuse.main", rgb("", 1.0)), ("rgba.main", rgb("", 0.5))],
        vec![("ViewLayer.AO", rgb("ViewLayer.AO.", 1.0)), ("ViewLayer.Combined", rgb("ViewLayer.Combined.", 0.5))],
        vec![("one", rgb("", 0.5)[..1].to_vec()), ("two", rgb("", 0.5)[1..].to_vec())],
    ];
    for layout in layouts {
        let folder = Folder::new();
        let channels: Vec<Vec<(&str, f32)>> = layout
            .iter()
            .map(|(_, channels)| channels.iter().map(|(name, value)| (name.as_str(), *value)).collect())
            .collect();
        write_parts(
            &folder,
            "in.exr",
            &layout.iter().zip(&channels).map(|((part, _), channels)| (*part, &channels[..])).collect::<Vec<_>>(),
        );
        assert_eq!(folder.picture("in.exr"), Picture::flat(4, 3, 0.5), "{layout:?}");
    }
}

#[test]
fn an_unclear_choice_lists_the_layers() {
    let folder = Folder::new();
    let channels = [
        "Fore.Combined.R",
        "Fore.Combined.G",
        "Fore.Combined.B",
        "Back.Combined.R",
        "Back.Combined.G",
        "Back.Combined.B",
        "Back.Tiefe ü.Z",
    ];
    write_parts(&folder, "in.exr", &[("", &channels.map(|name| (name, name.len() as f32)))]);
    folder.postfx("apply in.exr -o out.exr").fails(&["in.exr", "--layer", "`Back.Combined`", "`Fore.Combined`"]);
    folder.postfx("apply in.exr -o out.exr --layer Combined").fails(&["fits several layers"]);
    folder.postfx("apply in.exr -o out.exr --layer Fore.Combind").fails(&["did you mean `Fore.Combined`"]);
    assert_eq!(folder.postfx("info in.exr --json").ok().json()[0]["layers"].as_array().unwrap().len(), 3);
    assert_eq!(folder.postfx("info in.exr --json --layer 'tiefe ü'").json()[0]["max"][1], 15.0);
}

#[test]
fn the_result_takes_its_layers_place_among_the_others() {
    let folder = Folder::new();
    let beauty = [("L.Combined.R", 0.5), ("L.Combined.G", 1.0), ("L.Combined.B", 2.0), ("L.Depth.Z", 7.0)];
    write_parts(&folder, "in.exr", &[("main", &beauty), ("extra", &[("L.AO.R", 0.25)])]);
    folder.write("twice.toml", toml("exposure ev=1"));
    folder.postfx("apply in.exr --chain twice.toml -o out.exr").ok();
    let (channels, attributes) = contents(&folder, "out.exr");
    assert_eq!(
        channels,
        ["main/L.Combined.B=4", "main/L.Combined.G=2", "main/L.Combined.R=1", "main/L.Depth.Z=7", "extra/L.AO.R=0.25"]
    );
    assert_eq!(attributes.other[&x::Text::from("camera")].to_text().unwrap().as_slice(), "相机".as_bytes());

    for change in ["exposure.resolution=0.5", "encode.primaries=acescg"] {
        folder
            .postfx(&format!("apply in.exr --chain twice.toml -o new.exr --set {change}"))
            .fails(&["other layers", "encode.layers=drop"]);
    }
    folder
        .postfx("apply in.exr --chain twice.toml -o new.exr --set exposure.resolution=0.5 --set encode.layers=drop")
        .ok();
    assert_eq!(contents(&folder, "new.exr").0, ["B=4", "G=2", "R=1"]);
}

#[test]
fn a_grey_layer_stays_one_channel_until_it_gains_colour() {
    let folder = Folder::new();
    write_parts(&folder, "in.exr", &[("", &[("Y", 0.5)])]);
    folder.write("tint.toml", toml("scale factor=2"));
    for (factor, expected) in [("2", &["Y=1"][..]), ("1,2,4", &["B=2", "G=1", "R=0.5"])] {
        folder.postfx(&format!("apply in.exr --chain tint.toml --set scale.factor={factor} -o out.exr")).ok();
        assert_eq!(contents(&folder, "out.exr").0, expected);
    }
}

#[test]
fn with_no_passes_every_finite_half_comes_back_and_both_windows_stay() {
    let folder = Folder::with(&["tests/cases/overscan.exr", "tests/cases/crop.exr"]);
    let half = |x: usize, y: usize| {
        Some(x::f16::from_bits((y * 256 + x) as u16)).filter(|half| half.is_finite()).unwrap_or_default()
    };
    x::write_rgba_file(folder.path("halves.exr"), 256, 256, |x, y| (half(x, y), half(y, x), half(x, x), half(y, y)))
        .unwrap();
    folder.write("copy.toml", toml("copy"));
    let bits =
        |name: &str| folder.picture(name).pixels.as_flattened().iter().map(|value| value.to_bits()).collect::<Vec<_>>();
    let windows = |name: &str| {
        ["data_window", "display_window", "sample_type"]
            .map(|key| folder.postfx(&format!("info {name} --json")).json()[0][key].clone())
    };
    for (file, chain) in ["halves.exr", "overscan.exr", "crop.exr"]
        .into_iter()
        .flat_map(|file| [(file, ""), (file, "--chain copy.toml")])
    {
        folder.postfx(&format!("apply {file} {chain} -o out.exr")).ok();
        assert!(bits("out.exr") == bits(file) && windows("out.exr") == windows(file), "{file} {chain}");
    }
}

#[test]
fn inputs_bring_in_layers_and_files() {
    let folder = Folder::new();
    write_parts(
        &folder,
        "in.0007.exr",
        &[("", &[("R", 1.0), ("G", 1.0), ("B", 1.0), ("L.Emit.R", 0.5), ("L.Emit.G", 0.25), ("L.Emit.B", 0.0)])],
    );
    Picture::flat(9, 9, 8.0).save(folder.path("plate.0007.exr"));
    let inputs =
        "[inputs]\nlights = { layer = 'Emit' }\nplate = { file = 'plate.####.exr' }\nunread = { layer = 'Gone' }\n";
    folder.write(
        "comp.toml",
        inputs.to_string() + &toml("add reads=['scene','lights'] | add reads=['add','plate'] amount=0.5"),
    );
    folder.postfx("apply in.0007.exr --chain comp.toml -o out.exr").ok();
    folder.picture("out.exr").assert_near(&Picture::new(4, 3, |_, _| [5.5, 5.25, 5.0, 1.0]), 1e-6);
}

#[test]
fn luminance_and_subsampled_chroma() {
    // Laid out by hand from the file format's specification: 2×2 pixels, so one chroma sample, on the first row.
    let attribute = |name: &str, kind: &str, value: &[u8]| {
        [name.as_bytes(), &[0], kind.as_bytes(), &[0], &(value.len() as u32).to_le_bytes(), value].concat()
    };
    let ints = |values: &[i32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>();
    let channel = |name: &str, sampling| [name.as_bytes(), &[0], &ints(&[1, 0, sampling, sampling])].concat();
    let mut file = [
        &[0x76, 0x2f, 0x31, 0x01, 2, 0, 0, 0][..],
        &attribute("channels", "chlist", &[channel("BY", 2), channel("RY", 2), channel("Y", 1), vec![0]].concat()),
        &attribute("compression", "compression", &[0]),
        &attribute("dataWindow", "box2i", &ints(&[0, 0, 1, 1])),
        &attribute("displayWindow", "box2i", &ints(&[0, 0, 1, 1])),
        &attribute("lineOrder", "lineOrder", &[0]),
        &attribute("pixelAspectRatio", "float", &1f32.to_le_bytes()),
        &attribute("screenWindowCenter", "v2f", &[0; 8]),
        &attribute("screenWindowWidth", "float", &1f32.to_le_bytes()),
        &[0],
    ]
    .concat();
    let halves =
        |values: &[f32]| values.iter().flat_map(|&value| x::f16::from_f32(value).to_le_bytes()).collect::<Vec<_>>();
    let first = file.len() as i32 + 16;
    file.extend(
        [ints(&[first, 0, first + 16, 0, 0, 8]), halves(&[-0.5, 1.0, 0.5, 0.5]), ints(&[1, 4]), halves(&[0.5, 0.5])]
            .concat(),
    );
    let green = (0.5 - 0.2126 * 1.0 - 0.0722 * 0.25) / 0.7152;
    let folder = Folder::new();
    Picture::read(folder.write("chroma.exr", file))
        .assert_near(&Picture::new(2, 2, |_, _| [1.0, green, 0.25, 1.0]), 1e-3);
}

#[test]
fn what_cannot_be_read_is_refused_with_a_way_to_convert_it() {
    let folder =
        Folder::with(&["tests/cases/htj2k.exr", "tests/reference/deep.exr", "tests/reference/deep_and_flat.exr"]);
    folder.postfx("apply htj2k.exr -o out.png").fails(&["htj2k.exr", "HTJ2K", "oiiotool"]);
    folder.postfx("apply deep.exr -o out.png").fails(&["deep.exr", "deep data", "oiiotool"]);
    folder.postfx("apply deep_and_flat.exr -o out.exr").ok();
    assert_eq!([folder.picture("deep_and_flat.exr"), folder.picture("out.exr")], [Picture::ramp(), Picture::ramp()]);
}

#[test]
fn info_describes_the_file_and_its_pixels() {
    let folder = Folder::with(&["tests/cases/one_nan.exr", "tests/cases/grey_steps.exr"]);
    let described = folder.postfx("info grey_steps.exr one_nan.exr --json").ok().json();
    let number = |key: &str| described[0][key].get(0).unwrap_or(&described[0][key]).as_f64().unwrap();
    assert!(
        [("min", 0.0), ("mean", 15.21125), ("max", 100.0), ("dynamic_range_stops", 13.288)]
            .iter()
            .all(|(key, wanted)| (number(key) - wanted).abs() < 2e-3),
        "{described}"
    );
    assert_eq!(
        (&described[1]["bad_pixels"], &described[1]["bad_pixels_at"][0]),
        (&1.into(), &serde_json::json!([32, 32]))
    );
    assert!(folder.postfx("info one_nan.exr").out.contains("lin_rec709 (assumed)"));
}

#[test]
fn a_conversion_keeps_each_channel_in_its_own_type() {
    let channels = [
        ("A", x::FlatSamples::F32(vec![0.3; 12])),
        ("B", x::FlatSamples::U32(vec![2_822_407_167; 12])),
        ("G", x::FlatSamples::F16(vec![x::f16::from_f32(0.1); 12])),
        ("R", x::FlatSamples::F32(vec![0.1; 12])),
    ];
    let channels =
        x::AnyChannels::sort(channels.map(|(name, samples)| x::AnyChannel::new(name, samples)).into_iter().collect());
    let folder = Folder::new();
    x::Image::from_channels((4, 3), channels.clone()).write().to_file(folder.path("in.exr")).unwrap();
    folder.postfx("apply in.exr -o out.exr").ok();
    let written = x::read_first_flat_layer_from_file(folder.path("out.exr")).unwrap().layer_data.channel_data;
    let [found, expected] =
        [written, channels].map(|all| Vec::from_iter(all.list.into_iter().map(|one| one.sample_data)));
    assert_eq!(found, expected);
}

#[test]
fn a_result_never_takes_the_channel_of_another_layer() {
    let folder = Folder::new();
    write_parts(&folder, "in.exr", &[("", &[("R", 0.5), ("G", 0.5), ("B", 0.5), ("Z", 4.0)])]);
    folder.write("colours.toml", toml("false_color"));
    folder.postfx("apply in.exr --layer Z -c colours.toml -o out.exr").fails(&["`R`", "encode.layers=drop"]);
}

#[test]
fn a_copied_part_keeps_its_own_colour_tag() {
    let part = |name: &str, id: &str| {
        let mut attributes = x::LayerAttributes::named(name);
        attributes.other.insert("colorInteropID".into(), x::AttributeValue::Text(id.into()));
        let channels = ["R", "G", "B"].map(|name| x::AnyChannel::new(name, x::FlatSamples::F32(vec![0.5; 12])));
        x::Layer::new(
            (4, 3),
            attributes,
            x::Encoding::SMALL_LOSSLESS,
            x::AnyChannels::sort(channels.into_iter().collect()),
        )
    };
    let (folder, parts) = (Folder::new(), vec![part("beauty", "lin_ap1_scene"), part("normal", "data")]);
    x::Image::from_layers(x::ImageAttributes::with_size((4, 3)), parts).write().to_file(folder.path("in.exr")).unwrap();
    folder.postfx("apply in.exr -o out.exr").ok();
    let written = x::read_all_flat_layers_from_file(folder.path("out.exr")).unwrap();
    let ids = written.layer_data.iter().map(|part| &part.attributes.other[&x::Text::from("colorInteropID")]);
    assert!(ids.eq(&["lin_ap1_scene", "data"].map(|id| x::AttributeValue::Text(id.into()))));
}

#[test]
fn one_clear_pixel_anywhere_keeps_the_alpha() {
    let folder = Folder::new();
    for clear in [(0, 0), (17, 140), (40, 299)] {
        let pixel = |x, y| (0.5, 0.5, 0.5, if (x, y) == clear { 0.75f32 } else { 1.0 });
        x::write_rgba_file(folder.path("in.exr"), 41, 300, |x, y| -> (f32, f32, f32, f32) { pixel(x, y) }).unwrap();
        let expected = Picture::new(41, 300, |x, y| [0.5, 0.5, 0.5, pixel(x, y).3.into()]);
        folder.picture("in.exr").assert_near(&expected, 0.0);
    }
}

#[test]
fn an_opaque_crop_with_alpha_has_a_clear_border() {
    let folder = Folder::new();
    let channels = x::SpecificChannels::rgba(|_| (1f32, 1f32, 1f32, 1f32));
    let mut image = x::Image::from_channels((2, 2), channels);
    image.layer_data.attributes.layer_position = x::Vec2(1, 1);
    image.attributes.display_window = x::IntegerBounds::from_dimensions((4, 4));
    image.write().to_file(folder.path("crop.exr")).unwrap();
    folder.postfx("apply crop.exr -o out.png").ok();
    let found = folder.picture("out.png");
    assert_eq!([found.codes(0, 0), found.codes(1, 1)], [[0; 4], [255; 4]]);
}

#[test]
fn a_part_in_an_unread_codec_spoils_no_other_and_is_copied() {
    let folder = Folder::with(&["tests/reference/mixed_codecs.exr"]);
    folder.postfx("apply mixed_codecs.exr -o copy.exr").ok();
    assert_eq!(folder.picture("copy.exr"), Picture::ramp());
    for (layer, codec) in [("lossy", "LJ2K"), ("quick", "ZSTD")] {
        folder.postfx(&format!("apply copy.exr --layer {layer} -o out.png")).fails(&[codec, "oiiotool"]);
    }
}

#[test]
fn channels_that_cannot_be_told_apart_are_never_taken_alphabetically() {
    let folder = Folder::new();
    write_parts(&folder, "in.exr", &[("", &[("light.rouge", 0.5), ("light.vert", 0.18), ("light.bleu", 0.02)])]);
    folder.postfx("apply in.exr -o out.png").fails(&["`light`", "--layer", "`rouge`"]);
    folder.assert_gives("in.exr --layer vert", GREY);
    write_parts(
        &folder,
        "in.exr",
        &[("", &[("key_red", 0.5), ("key_green", 0.18), ("key_blue", 0.02), ("AO_R", 1.0)])],
    );
    folder.assert_gives("in.exr --layer key", ORANGE);
}

#[test]
fn light_that_spreads_past_a_crop_widens_the_data_window_of_every_layer() {
    let folder = Folder::new();
    let channels = ["R", "G", "B", "Z"].map(|name| x::AnyChannel::new(name, x::FlatSamples::F32(vec![1.0; 4])));
    let attributes = x::LayerAttributes::default().with_position((7, 7).into());
    let layer = x::Layer::new(
        (2, 2),
        attributes,
        x::Encoding::SMALL_LOSSLESS,
        x::AnyChannels::sort(channels.into_iter().collect()),
    );
    x::Image::new(x::ImageAttributes::with_size((16, 16)), layer).write().to_file(folder.path("in.exr")).unwrap();
    folder.write("blur.toml", toml("blur sigma=1 taps=5"));
    folder.postfx("apply in.exr --chain blur.toml -o out.exr").ok();
    assert_eq!(folder.info("out.exr")["data_window"], serde_json::json!({ "x": 5, "y": 5, "width": 6, "height": 6 }));
    assert!((folder.picture("out.exr").reds().iter().sum::<f64>() - 4.0).abs() < 1e-4);
    folder.postfx("apply out.exr --layer Z --set encode.layers=drop -o depth.exr").ok();
    let depth = Picture::new(6, 6, |x, y| grey(f64::from(u8::from((2..4).contains(&x) && (2..4).contains(&y)))));
    assert_eq!(folder.picture("depth.exr"), depth);
}
