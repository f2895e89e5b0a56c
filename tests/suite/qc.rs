//! `postfx qc`, on seeded shots.

use crate::support::*;

/// A noisy ball that moves over a gradient, with a firefly now and then.
fn frame(number: usize, gain: f64, random: &mut fastrand::Rng) -> Picture {
    let mut picture = Picture::new(96, 54, |x, y| {
        let is_ball = (x as f64 - 3.0 * number as f64).hypot(y as f64 - 30.0) < 12.0;
        let level = gain * if is_ball { 1.5 } else { 0.05 + y as f64 / 200.0 } * (0.5 + random.f64());
        [level, 0.8 * level, 0.6 * level, 1.0]
    });
    picture.pixels[random.usize(..96 * 54)] = grey(gain * [0.1, 500.0][random.usize(..2)]);
    picture
}

/// Each problem's frame and kind, and the frames to render again.
fn check(folder: &Folder, arguments: &str) -> (Vec<(i64, String)>, String) {
    let ran = folder.postfx(&format!("qc {arguments} --json"));
    let (report, mut found) = (ran.json(), Vec::new());
    for frame in report["frames"].as_array().unwrap() {
        let kinds = frame["problems"].as_array().unwrap().iter().map(|problem| problem["kind"].as_str().unwrap());
        found.extend(kinds.map(|kind| (frame["frame"].as_i64().unwrap(), kind.into())));
    }
    assert_eq!(ran.status, Some(i32::from(!found.is_empty())));
    (found, report["render_again"].as_str().unwrap_or_default().into())
}

#[test]
fn every_planted_fault_is_found_and_nothing_else() {
    let faults =
        ["missing", "damaged", "bad_pixels", "black", "duplicate", "flicker", "flicker", "flicker", "mismatch"];
    for seed in 0..12 {
        let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(seed));
        let mut places: Vec<usize> = (1..15).map(|place| 2 * place).collect();
        random.shuffle(&mut places);
        for number in 0..30 {
            let fault = places.iter().position(|&place| place == number).and_then(|index| faults.get(index).copied());
            let gain = match fault {
                Some("flicker") => [0.8, 1.25, 2.0][random.usize(..3)],
                Some("black") => 0.0,
                _ => 1.0,
            };
            let (mut picture, name) = (frame(number, gain, &mut random), format!("s.{number:04}.exr"));
            picture.pixels[9][1] = if fault == Some("bad_pixels") { f64::NAN } else { picture.pixels[9][1] };
            picture.save(folder.path(&name));
            match fault {
                Some("missing") => std::fs::remove_file(folder.path(&name)).unwrap(),
                Some("damaged") => _ = folder.write(&name, &folder.bytes(&name)[..9000]),
                Some("duplicate") => _ = folder.write(&name, folder.bytes(&format!("s.{:04}.exr", number - 1))),
                Some("mismatch") => Picture::random(48, 27, seed).save(folder.path(&name)),
                _ => {}
            }
        }
        let mut expected: Vec<_> =
            places.iter().zip(faults).map(|(&place, kind)| (place as i64, kind.to_string())).collect();
        expected.sort();
        let again = expected.iter().map(|(frame, _)| frame.to_string()).collect::<Vec<_>>().join(",");
        let device = device_names().last().filter(|_| seed == 0).unwrap_or("cpu");
        let input = ["'s.####.exr'", "'*.exr'"][seed as usize % 2];
        assert_eq!(check(&folder, &format!("{input} --device {device}")), (expected, again), "seed {seed}");
    }
}

#[test]
fn fades_cuts_motion_and_noise_are_no_faults() {
    let looks: [fn(f64) -> f64; 6] = [
        |_| 1.0,
        |time| (time / 10.0).min(1.0),
        |time| ((time - 15.0).abs() / 8.0 - 0.125).clamp(0.0, 1.0).powf(2.2),
        |time| (time / 2.0 - 8.0).exp2(),
        |time| if time < 12.0 { 1.0 } else { 4.0 - time / 10.0 },
        |time| 1.0 + 0.6 * (time / 2.0).sin(),
    ];
    for (index, look) in looks.iter().enumerate() {
        let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(index as u64));
        (0..30).for_each(|number| {
            frame(number, look(number as f64), &mut random).save(folder.path(&format!("s.{number:04}.exr")))
        });
        assert_eq!(check(&folder, "'s.####.exr'").0, [], "look {index}");
    }
}

#[test]
fn where_two_levels_take_turns_one_of_them_is_to_be_rendered_again() {
    for count in [12, 31] {
        let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(1));
        for number in 0..count {
            frame(number, [1.3, 1.0][number % 2], &mut random).save(folder.path(&format!("s.{number:04}.exr")));
        }
        let blamed = check(&folder, "'s.####.exr'").0.into_iter().map(|(number, _)| number as usize);
        assert_eq!(Vec::from_iter(blamed), Vec::from_iter((1..count).step_by(2)));
    }
}

#[test]
fn it_looks_at_every_layer_and_tag_and_ends_with_the_frames_to_render_again() {
    let folder = Folder::new();
    for number in 1..=7 {
        let value = |index| if (number, index) == (2, 30) { f32::NAN } else { 1.0 - number as f32 / 200.0 };
        save_layers(folder.path(&format!("s.{number}.exr")), (8, 1), value);
    }
    folder.shell("postfx apply s.3.exr -o x.exr --set encode.layers=drop && mv x.exr s.3.exr").ok();
    folder.shell("postfx apply s.6.exr -o x.exr --input-space acescg && mv x.exr s.6.exr").ok();
    let ran = folder.postfx("qc 's.#.exr' --frames 1-9").fails(&["[9/9]"]);
    for words in ["NaN or infinity in `aov30`", "it lacks `aov10`", "its colour tag is", "brightness: █"] {
        assert!(ran.out.contains(words), "{words} in {}", ran.out);
    }
    assert!(ran.out.ends_with("render again: --frames 2-3,6,8-9\n"), "{}", ran.out);
    folder.postfx("qc 's.#.exr' --frames 1-2 --layer aov9").ok();
}
