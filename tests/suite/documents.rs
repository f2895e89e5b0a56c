//! The manual is true: its files are saved and its commands are run, page by page.
//!
//! A `toml` or `wgsl` block names its file in a comment on its first line. `sh` blocks are run; `bash` blocks need
//! other programs, and are not.

use crate::oracle::srgb;
use crate::support::{Folder, Picture, has_ffmpeg, repository};

fn page(name: &str) -> String {
    std::fs::read_to_string(repository(name)).unwrap()
}

/// Follows a page in a folder that holds the samples and a short shot.
fn follow(name: &str) -> Folder {
    let folder = Folder::new();
    for sample in ["samples/scene.exr", "samples/layers.exr", "samples/transparent.exr"] {
        folder.write(sample, std::fs::read(repository(sample)).unwrap());
    }
    for name in std::fs::read_dir(repository("samples/shot")).unwrap().map(|entry| entry.unwrap().file_name()) {
        let sample = format!("samples/shot/{}", name.display());
        folder.write(&sample, std::fs::read(repository(&sample)).unwrap());
    }
    (1001..=1003).for_each(|frame| Picture::ramp().save(folder.path(&format!("shot.{frame}.exr"))));
    let mut commands = 0;
    for block in page(name).split("```").skip(1).step_by(2) {
        let (language, text) = block.split_once('\n').unwrap();
        let file = text.split_whitespace().nth(1).unwrap();
        match language {
            "toml" | "wgsl" => _ = folder.write(file, text),
            "sh" if text.contains(".mp4") && !has_ffmpeg(&format!("a command of {name}")) => commands += 1,
            "sh" => {
                folder.shell(text).ok();
                commands += 1;
            }
            _ => {}
        }
        if language == "toml" {
            folder.postfx(&format!("check --strict {file}")).ok();
        }
    }
    assert!(commands > 0, "{name} shows no command");
    folder
}

#[test]
#[cfg(unix)]
fn the_commands_and_chains_of_the_manual_work() {
    for name in [
        "README.md",
        "docs/chains.md",
        "docs/colour.md",
        "docs/batches.md",
        "docs/engines.md",
        "docs/denoising.md",
        "docs/camera.md",
        "docs/testing.md",
    ] {
        follow(name);
    }
}

#[test]
#[cfg(unix)]
fn those_of_the_first_release_still_work() {
    follow("tests/released/0.1.0.md");
}

#[test]
#[cfg(unix)]
fn the_shot_of_the_manual_is_delivered() {
    let folder = follow("docs/delivery.md");
    if has_ffmpeg("the manual's proxies") {
        assert_eq!(folder.list("proxies").len(), 8);
        // The monkey is grey in the render, and the sky of the plate is blue.
        let proxy = folder.picture("proxies/sh010.1004.jpg");
        let ([red, _, blue, _], [sky_red, _, sky_blue, _]) = (proxy.at(80, 42), proxy.at(10, 4));
        assert!(proxy.width == 160 && red > 2.0 * blue && sky_blue > sky_red, "{red} {blue} {sky_red} {sky_blue}");
    }
}

#[test]
#[cfg(unix)]
fn the_tutorial_draws_scan_lines() {
    let folder = follow("docs/shaders.md");
    let scene = folder.picture("samples/scene.exr");
    let expected = Picture::new(scene.width, scene.height, |x, y| {
        let gain = if y / 4 % 2 == 1 { 0.25 } else { 1.0 };
        let [r, g, b, _] = scene.at(x as isize, y as isize).map(|light| srgb(gain * light / (1.0 + gain * light)));
        [r, g, b, 1.0]
    });
    folder.picture("lines.png").assert_near(&expected, 0.51 / 255.0);
}

#[test]
fn the_mobile_stack_costs_what_the_manual_says() {
    let (page, folder, mut changes) = (page("docs/engines.md"), Folder::new(), String::new());
    folder.write("mobile.toml", page.split("```toml").nth(1).unwrap().split("```").next().unwrap());
    let rows: Vec<_> = page
        .lines()
        .skip_while(|line| *line != "| Change | GB/s |")
        .skip(2)
        .take_while(|line| !line.is_empty())
        .collect();
    for row in &rows {
        changes += &format!(" {}", row.split('`').find(|code| code.starts_with("--")).unwrap_or_default());
        let plan = folder
            .postfx(&format!("plan mobile.toml --as-engine --size 1600x720 --fps 60 --json {changes}"))
            .ok()
            .json();
        assert!(row.ends_with(&format!("| {:.1} |", plan["gbps"].as_f64().unwrap())), "{row}: {}", plan["gbps"]);
    }
    assert_eq!(rows.len(), 4);
}

#[test]
fn the_page_of_effects_is_the_registry() {
    let printed = Folder::new().postfx("effects --markdown").ok().out;
    assert!(page("docs/effects.md") == printed, "run docs/pictures.sh");
}

#[test]
fn every_link_leads_to_a_file() {
    let pages = std::fs::read_dir(repository("docs")).unwrap().map(|entry| entry.unwrap().path());
    for path in pages.filter(|path| path.extension().is_some_and(|kind| kind == "md")).chain([repository("README.md")])
    {
        for link in std::fs::read_to_string(&path).unwrap().split("](").skip(1) {
            let target = link.split([')', '#']).next().unwrap();
            assert!(
                target.starts_with("https://") || path.with_file_name(target).exists(),
                "{target} in {}",
                path.display()
            );
        }
    }
}
