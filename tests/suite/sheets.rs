//! Contact sheets over frames and layers.

use crate::support::*;

/// The greys that fill 20 pixels of a row, in the order in which they first appear. The page's own comes first.
fn tiles(sheet: &Picture) -> Vec<i32> {
    let codes: Vec<i32> = sheet.reds().iter().map(|red| (red * 255.0).round() as i32).collect();
    let mut greys = Vec::new();
    for run in codes.chunk_by(|a, b| a == b).filter(|run| run.len() >= 20) {
        greys.extend((!greys.contains(&run[0])).then_some(run[0]));
    }
    greys.split_off(1)
}

#[test]
fn a_sheet_shows_a_shots_frames_in_order_and_spreads_a_long_one() {
    let folder = Folder::new();
    let light = |frame: i32| ((f64::from(frame + 100) / 255.0 + 0.055) / 1.055).powf(2.4);
    (0..=70).for_each(|frame| Picture::flat(20, 20, light(frame)).save(folder.path(&format!("s.{frame:02}.exr"))));
    folder.postfx("sheet s.##.exr -p copy --frames 3-9x3 -o some.png").ok();
    assert_eq!(tiles(&folder.picture("some.png")), [103, 106, 109]);
    folder.postfx("sheet s.##.exr -p copy -o all.png").ok();
    assert_eq!(tiles(&folder.picture("all.png")), (100..=170).step_by(2).collect::<Vec<_>>());
    folder.postfx("sheet s.##.exr --frames 70-71 -o no.png").fails(&["s.71.exr"]);
    folder.postfx("sheet s.##.exr -o s.01.exr").fails(&["s.01.exr"]);
}

#[test]
fn a_sheet_does_not_tone_map_finished_pictures_again() {
    let folder = Folder::new();
    Picture::new(64, 64, |_, _| [0.2, 0.2, 0.2, 1.0]).save(folder.path("flat.exr"));
    folder.shell("postfx apply flat.exr -o flat.png && postfx sheet flat.png -o sheet.png").ok();
    // sRGB encodes 0.2 as 124.
    assert_eq!(folder.picture("sheet.png").codes(32, 32)[0], 124);
}

#[test]
fn a_sheet_of_layers_shows_data_as_a_png_of_it_would() {
    let folder = Folder::with(&["samples/layers.exr"]);
    folder.postfx("sheet layers.exr --layers -c review -o sheet.png").ok();
    let sheet = folder.picture("sheet.png");
    for arguments in ["--layer Normal", "--layer Depth", "--layer Combined -c review"] {
        folder.postfx(&format!("apply layers.exr {arguments} -o alone.png")).ok();
        let alone = folder.picture("alone.png");
        let row = &alone.pixels[150 * alone.width..][..alone.width];
        let is_it = |run: &[Rgba]| run.iter().zip(row).all(|(a, b)| (0..3).all(|c| (a[c] - b[c]).abs() <= CODE));
        assert!(sheet.pixels.windows(row.len()).any(is_it), "{arguments}");
    }
}
