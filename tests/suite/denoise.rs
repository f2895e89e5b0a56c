//! The network against a direct f64 convolution with small random weights, and the built-in filter on known noise.

use exr::prelude::{self as x, WritableImage};
use half::f16;

use crate::support::*;

/// Each layer's name and outputs. No width is a multiple of a vector, and some take more than one.
const LAYERS: [(&str, usize); 16] = [
    ("enc_conv0", 5),
    ("enc_conv1", 6),
    ("enc_conv2", 7),
    ("enc_conv3", 18),
    ("enc_conv4", 9),
    ("enc_conv5a", 70),
    ("enc_conv5b", 35),
    ("dec_conv4a", 11),
    ("dec_conv4b", 6),
    ("dec_conv3a", 17),
    ("dec_conv3b", 5),
    ("dec_conv2a", 9),
    ("dec_conv2b", 6),
    ("dec_conv1a", 7),
    ("dec_conv1b", 5),
    ("dec_conv0", 3),
];

struct Layer {
    /// For each output, its bias and then nine weights for each input.
    rows: Vec<Vec<f64>>,
}

/// Planes of features.
#[derive(Clone)]
struct Features {
    width: usize,
    height: usize,
    planes: Vec<Vec<f64>>,
}

fn random_layers(first_inputs: usize, seed: u64) -> Vec<Layer> {
    let mut random = fastrand::Rng::with_seed(seed);
    let layer = |(place, (_, outputs)): (usize, (&str, usize))| {
        let joined =
            [(7, 18), (9, 7), (11, 6), (13, first_inputs)].iter().find(|join| join.0 == place).map_or(0, |join| join.1);
        let taps = 9 * (if place == 0 { first_inputs } else { LAYERS[place - 1].1 } + joined);
        // Scaled so that the signal neither dies out nor grows, and stays mostly above zero.
        let mut weight = |index| {
            if index == 0 { 0.2 } else { (random.f64() - 0.5) * 2.5 / (taps as f64).sqrt() + 0.3 / taps as f64 }
        };
        Layer {
            rows: (0..outputs)
                .map(|_| (0..=taps).map(|index| f16::from_f64(weight(index)).to_f64()).collect())
                .collect(),
        }
    };
    LAYERS.into_iter().enumerate().map(layer).collect()
}

/// Kernels are stored as halves and biases as floats.
fn archive(layers: &[Layer]) -> Vec<u8> {
    let (mut file, mut table) = (vec![0xd7, 0x41, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0], 32u32.to_le_bytes().to_vec());
    for (Layer { rows }, (name, _)) in layers.iter().zip(LAYERS) {
        let kernels: Vec<u8> =
            rows.iter().flat_map(|row| &row[1..]).flat_map(|&v| f16::from_f64(v).to_le_bytes()).collect();
        let biases: Vec<u8> = rows.iter().flat_map(|row| (row[0] as f32).to_le_bytes()).collect();
        let shape = [rows.len(), rows[0].len() / 9, 3, 3];
        for (part, shape, letters, values) in
            [("weight", &shape[..], "oihwh", kernels), ("bias", &shape[..1], "xf", biases)]
        {
            let name = format!("{name}.{part}");
            table.extend([&(name.len() as u16).to_le_bytes(), name.as_bytes(), &[shape.len() as u8]].concat());
            table.extend(shape.iter().flat_map(|&side| (side as u32).to_le_bytes()));
            table.extend([letters.as_bytes(), &(file.len() as u64).to_le_bytes()].concat());
            file.extend(values);
        }
    }
    let offset = (file.len() as u64).to_le_bytes();
    file[4..12].copy_from_slice(&offset);
    [file, table].concat()
}

impl Features {
    fn new(width: usize, height: usize, count: usize, value: impl Fn(usize, isize, isize) -> f64) -> Self {
        let plane =
            |c| (0..width * height).map(|index| value(c, (index % width) as isize, (index / width) as isize)).collect();
        Self { width, height, planes: (0..count).map(plane).collect() }
    }

    fn at(&self, channel: usize, x: isize, y: isize) -> f64 {
        let is_inside = (x as usize) < self.width && (y as usize) < self.height;
        if is_inside { self.planes[channel][y as usize * self.width + x as usize] } else { 0.0 }
    }

    fn convolved(&self, Layer { rows }: &Layer) -> Self {
        Self::new(self.width, self.height, rows.len(), |output, x, y| {
            let tap = |index: usize| self.at(index / 9, x + (index % 3) as isize - 1, y + (index / 3 % 3) as isize - 1);
            let weights = rows[output][1..].iter().enumerate();
            weights.fold(rows[output][0], |sum, (index, weight)| sum + weight * tap(index)).max(0.0)
        })
    }

    fn pooled(&self) -> Self {
        Self::new(self.width / 2, self.height / 2, self.planes.len(), |c, x, y| {
            (0..4).map(|corner| self.at(c, 2 * x + corner % 2, 2 * y + corner / 2)).fold(0.0, f64::max)
        })
    }

    fn doubled_beside(&self, other: &Self) -> Self {
        Self::new(other.width, other.height, self.planes.len() + other.planes.len(), |c, x, y| {
            c.checked_sub(self.planes.len()).map_or_else(|| self.at(c, x / 2, y / 2), |c| other.at(c, x, y))
        })
    }
}

fn signal(y: f64) -> f64 {
    let curve = |y: f64| match y {
        ..=1.57945760e-6 => 1412.83765 * y,
        ..=3.22087631e-2 => 1.64593172 * y.powf(0.431384981) - 0.00294139609,
        _ => 0.192653254 * (y + 0.00626026094).ln() + 0.998620152,
    };
    curve(y) / curve(65504.0)
}

fn exposure(picture: &Picture) -> f64 {
    let runs = |length: usize| {
        (0..length.div_ceil(16)).map(move |run| [run, run + 1].map(|end| end * length / length.div_ceil(16)))
    };
    let block = |([left, right], [top, bottom]): ([usize; 2], [usize; 2])| {
        let pixels = (top..bottom).flat_map(|y| &picture.pixels[y * picture.width..][left..right]);
        let sum: f64 = pixels.map(|[r, g, b, _]| 0.212671 * r + 0.715160 * g + 0.072169 * b).sum();
        (sum / ((right - left) * (bottom - top)) as f64).ln()
    };
    let logs: Vec<f64> =
        runs(picture.width).flat_map(|x| runs(picture.height).map(move |y| (x, y))).map(block).collect();
    0.18 / (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

/// The network's own signal for colour, and albedo and normal if there are any.
fn expected_signal(layers: &[Layer], pictures: &[Picture]) -> Features {
    let (Picture { width, height, .. }, gain) = (&pictures[0], exposure(&pictures[0]));
    let input =
        Features::new(width.next_multiple_of(16), height.next_multiple_of(16), 3 * pictures.len(), |c, x, y| {
            let value = pictures[c / 3].at(x, y)[c % 3];
            let prepared =
                [signal(value.max(0.0) * gain), value.clamp(0.0, 1.0), value.clamp(-1.0, 1.0) / 2.0 + 0.5][c / 3];
            if x < *width as isize && y < *height as isize { prepared } else { 0.0 }
        });
    let (mut features, mut earlier) = (input.convolved(&layers[0]), vec![input]);
    for layer in &layers[1..5] {
        features = features.convolved(layer).pooled();
        earlier.push(features.clone());
    }
    features = features.convolved(&layers[5]).convolved(&layers[6]);
    for (pair, skipped) in layers[7..15].chunks(2).zip(earlier[..4].iter().rev()) {
        features = features.doubled_beside(skipped).convolved(&pair[0]).convolved(&pair[1]);
    }
    features.convolved(&layers[15])
}

/// Writes layers of these names as floats. An empty name is the top level.
fn save(folder: &Folder, layers: &[(&str, &Picture)]) {
    let channels = layers.iter().flat_map(|(name, picture)| {
        ["R", "G", "B"].into_iter().enumerate().map(move |(c, letter)| {
            let samples = x::FlatSamples::F32(picture.pixels.iter().map(|pixel| pixel[c] as f32).collect());
            x::AnyChannel::new(format!("{name}.{letter}").trim_start_matches('.'), samples)
        })
    });
    let size = (layers[0].1.width, layers[0].1.height);
    x::Image::from_channels(size, x::AnyChannels::sort(channels.collect()))
        .write()
        .to_file(folder.path("in.exr"))
        .unwrap();
}

const NETWORK: &str = "in.exr -p 'denoise weights=own.tza' --set encode.layers=drop";

fn render(width: usize, height: usize) -> [Picture; 3] {
    [1, 2, 3].map(|seed| {
        Picture::random(width, height, seed).each(|value| if seed == 3 { 4.0 * value - 1.0 } else { value })
    })
}

#[test]
fn the_network_gives_what_direct_convolutions_give() {
    for (width, height, guides, devices) in [(131, 219, 2, 2), (17, 1, 1, 1), (3, 50, 0, 1)] {
        let (folder, layers, pictures) = (Folder::new(), random_layers(3 + 3 * guides, 7), render(width, height));
        folder.write("own.tza", archive(&layers));
        save(&folder, &[("", &pictures[0]), ("albedo", &pictures[1]), ("N", &pictures[2])]);
        let (expected, gain) = (expected_signal(&layers, &pictures[..=guides]), exposure(&pictures[0]));
        let expected = Picture::new(width, height, |x, y| {
            let [r, g, b] = [0, 1, 2].map(|c| expected.at(c, x as isize, y as isize));
            [r, g, b, 1.0]
        });
        assert!(
            expected.reds().iter().any(|red| (red - expected.pixels[0][0]).abs() > 0.02),
            "the signal has died out"
        );
        for device in device_names().take(devices) {
            folder.postfx(&format!("apply {NETWORK} -o out.exr --device {device}")).ok();
            // Features are stored as halves. That may cost what the manual allows: 60 dB, and no seam of two codes.
            let found = folder.picture("out.exr").each(|light| signal(light * gain));
            let variance = found.errors(&expected).map(|error| error * error).sum::<f64>() / found.pixels.len() as f64;
            assert!(variance < 1e-6, "{variance} on the {device}");
            found.assert_near(&expected, 2.0 * CODE);
        }
    }
}

#[test]
fn the_network_gives_the_same_bytes_on_any_threads_and_for_any_outputs() {
    // So tall that its textures are streamed.
    let (folder, [color, ..]) = (Folder::new(), render(50, 4000));
    folder.write("own.tza", archive(&random_layers(3, 8)));
    save(&folder, &[("", &color)]);
    folder.postfx(&format!("apply {NETWORK} -o one.exr --threads 1")).ok();
    let report = folder.postfx(&format!("apply {NETWORK} -o five.exr -o five.jpg --threads 5 --report -")).ok().json();
    assert!(folder.bytes("one.exr") == folder.bytes("five.exr"));
    let networks: Vec<_> =
        report["passes"].as_array().unwrap().iter().filter_map(|step| step["layers"].as_array()).collect();
    assert_eq!(networks.len(), 1);
    assert_eq!(networks[0][0]["multiply_adds"], 64 * 4000 * 9 * 3 * 5);
}

#[test]
fn other_weights_make_a_frame_again() {
    let (folder, [color, ..]) = (Folder::new(), render(9, 9));
    save(&folder, &[("", &color)]);
    for (seed, status) in [(1, "written"), (1, "skipped"), (2, "written")] {
        folder.write("own.tza", archive(&random_layers(3, seed)));
        let report = folder.postfx(&format!("apply {NETWORK} -o out.exr --resume --report -")).ok().json();
        assert_eq!(report["files"][0]["status"], status);
    }
}

#[test]
fn unsound_weights_and_missing_guides_are_one_clear_error() {
    let (folder, [color, ..], whole) = (Folder::new(), render(9, 9), archive(&random_layers(9, 1)));
    save(&folder, &[("", &color)]);
    let mut misfit = random_layers(9, 1);
    misfit[3].rows.pop();
    let cases = [
        (whole.clone(), "need the albedo"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (whole[..whole.len() - 1].to_vec(), "cut short"),
        (b"version https://git-lfs.github.com/spec/v1".to_vec(), "Git LFS"),
        (folder.bytes("in.exr"), "not a .tza"),
        (archive(&misfit), "`enc_conv4` does not fit"),
        ([&whole[..12], &[0, 0x7c], &whole[14..]].concat(), "not a finite"),
        (vec![0; (1 << 25) + 1], "over the limit"),
    ];
    for (bytes, words) in cases {
        folder.write("own.tza", bytes);
        assert_eq!(
            folder.postfx(&format!("apply {NETWORK} -o no.png")).fails(&[words]).err.matches("error").count(),
            1
        );
    }
    folder.write("rt_ldr.tza", whole);
    folder.postfx("apply in.exr -p 'denoise weights=rt_ldr.tza' -o no.png").fails(&["not trained on HDR"]);
    folder.postfx("apply in.exr -p 'denoise albedo=albdo' -o no.png").fails(&["no layer `albdo`"]);
    assert!(!folder.path("no.png").exists());
}

#[test]
fn damaged_weights_never_panic() {
    let (folder, whole, mut random) = (Folder::new(), archive(&random_layers(3, 1)), fastrand::Rng::with_seed(5));
    let text = toml(&format!("denoise weights='{}'", folder.path("own.tza").display()));
    let refused = (0..300).filter(|_| {
        let mut damaged = whole.clone();
        // The table is the last 1,200 bytes or so.
        damaged[whole.len() - random.usize(1..1200)] = random.u8(..);
        folder.write("own.tza", damaged);
        postfx::Chain::parse(&text, &[]).is_err()
    });
    assert!(refused.count() > 200);
}

/// Fine squares under soft light, with the sharp edge of a shadow: the truth, a noisy render, and the albedo.
fn chequered() -> [Picture; 3] {
    let albedo =
        Picture::new(96, 64, |x, y| if (x / 5 + y / 5) % 2 == 0 { [0.7, 0.5, 0.3, 1.0] } else { [0.3, 0.4, 0.5, 1.0] });
    let lit = |x: usize, y: usize, gain: f64| {
        let [r, g, b, a] = albedo.pixels[y * 96 + x];
        let light = gain * if x < 48 { 0.05 } else { 0.4 + y as f64 / 200.0 };
        [r * light, g * light, b * light, a]
    };
    let mut random = fastrand::Rng::with_seed(4);
    [Picture::new(96, 64, |x, y| lit(x, y, 1.0)), Picture::new(96, 64, |x, y| lit(x, y, 0.5 + random.f64())), albedo]
}

#[test]
fn the_filter_removes_noise_and_keeps_texture_shadows_and_energy() {
    let (folder, [truth, noisy, albedo]) = (Folder::new(), chequered());
    let normal = Picture::new(96, 64, |_, _| [0.0, 0.0, 1.0, 1.0]);
    save(&folder, &[("", &noisy), ("albedo", &albedo), ("N", &normal)]);
    let sum = |picture: &Picture| picture.reds().iter().sum::<f64>();
    for found in folder.applied("in.exr -p denoise --set encode.layers=drop", "out.exr") {
        assert!(found.mean_error(&truth) < noisy.mean_error(&truth) / 3.0, "{}", found.mean_error(&truth));
        assert!((sum(&found) / sum(&noisy) - 1.0).abs() < 0.01, "{}", sum(&found) / sum(&noisy));
        let shadow = |picture: &Picture| (0..64).map(|y| picture.at(46, y)[1]).sum::<f64>();
        assert!((shadow(&found) / shadow(&truth) - 1.0).abs() < 0.2, "light has leaked into the shadow");
    }
    save(&folder, &[("", &truth), ("albedo", &albedo), ("N", &normal)]);
    let found = folder.applied("in.exr -p denoise --set encode.layers=drop", "out.exr");
    found.iter().for_each(|found| assert!(found.mean_error(&truth) < CODE, "{}", found.mean_error(&truth)));
}

#[test]
fn the_filter_removes_a_firefly_and_does_not_copy_it() {
    let (folder, [truth, mut noisy, albedo]) = (Folder::new(), chequered());
    noisy.pixels[30 * 96 + 70] = [1e3, 1e3, 1e3, 1.0];
    save(&folder, &[("", &noisy), ("albedo", &albedo)]);
    for found in folder.applied("in.exr -p denoise --set encode.layers=drop", "out.exr") {
        // No sample of the render but the firefly is over one and a half times the truth's brightest.
        let brightest = |picture: &Picture| picture.reds().into_iter().fold(0.0, f64::max);
        assert!(brightest(&found) < 1.5 * brightest(&truth), "{}", brightest(&found));
    }
}

#[test]
fn guides_are_found_under_each_renderers_names() {
    let (folder, [color, albedo, normal]) = (Folder::new(), render(20, 20));
    let denoised = |layers: &[(&str, &Picture)], settings: &str| {
        save(&folder, layers);
        folder.postfx(&format!("apply in.exr -p 'denoise {settings}' --set encode.layers=drop -o out.exr")).ok();
        folder.picture("out.exr")
    };
    let named = [("", &color), ("a", &albedo), ("b", &normal)];
    let (guided, unguided) = (denoised(&named, "albedo=a normal=b"), denoised(&named, ""));
    assert!(guided != unguided);
    let names = [
        ["View.Combined", "View.Denoising Albedo", "View.Denoising Normal"],
        ["", "denoise_albedo", "N"],
        ["C", "basecolor", "hitN"],
        ["Ci", "albedo", "Nn"],
        ["", "VRayDiffuseFilter", "VRayBumpNormals"],
        ["image", "albedo", "sh_normal"],
    ];
    for [beauty, a, n] in names {
        let layers = [(beauty, &color), (a, &albedo), (n, &normal)];
        assert!(denoised(&layers, "") == guided && denoised(&layers, "albedo=none normal=none") == unguided, "{a}");
    }
    assert!(denoised(&[("A.Combined", &color), ("B.Denoising Albedo", &albedo)], "") == unguided);
}

#[test]
fn check_knows_that_denoising_comes_first() {
    for earlier in ["blur", "tonemap", "resize scale=0.5", "bloom"] {
        let warnings = chain(&format!("{earlier} | denoise")).warnings().to_vec();
        assert!(warnings.len() == 1 && warnings[0].to_string().contains("comes after"), "{earlier}");
    }
    assert!(chain("exposure | despike | denoise | bloom | tonemap").warnings().is_empty());
    let cropped = postfx::Chain::parse(&toml("crop aspect=1 | denoise"), &[]).unwrap_err();
    assert!(cropped.to_string().contains("no longer lines up"));
}
