//! Shots under real memory limits. How much they use is the benchmark's affair; here they must finish, and be right.

use crate::support::*;

/// Frames `in/N.exr` that are the sample at these sizes.
fn shot(sizes: &[&str]) -> Folder {
    let folder = Folder::with(&["samples/transparent.exr"]);
    folder.write("grow.toml", toml("resize size='1x1'"));
    for (frame, size) in sizes.iter().enumerate() {
        let grow = format!("postfx apply transparent.exr -c grow.toml --set resize.size={size} -o {size}.exr");
        folder.shell(&format!("[ -e {size}.exr ] || {grow}; mkdir -p in; ln {size}.exr in/{frame}.exr")).ok();
    }
    folder
}

/// Runs the shot on 64 threads after `limit`, holds its first and last frames against a plain run's, and gives the reason
/// for its budget.
#[track_caller]
fn assert_finishes(folder: &Folder, limit: &str, arguments: &str, extension: &str) -> String {
    let apply = format!("postfx apply 'in/#.exr' {arguments} -q");
    let report = folder.shell(&format!("{limit}; {apply} -o 'out/#.{extension}' --threads 64 --report -")).ok().json();
    let last = folder.list("in").len() - 1;
    assert_eq!(folder.list("out").len(), last + 1);
    folder
        .shell(&format!(
            "{apply} -o 'plain/#.{extension}' --frames 0,{last}; cd plain; for f in *; do cmp $f ../out/$f; done"
        ))
        .ok();
    report["memory"]["reason"].as_str().unwrap().into()
}

#[test]
fn twenty_4k_frames_fit_a_small_address_space() {
    let reason = assert_finishes(&shot(&["3840x2160"; 20]), "ulimit -v 1000000", "--set encode.depth=16", "png");
    assert_eq!(reason, "the address-space limit");
}

#[test]
fn large_frames_after_a_small_one_are_admitted_by_their_own_need() {
    let folder = shot(&["64x64", "4096x2160", "4096x2160", "4096x2160", "4096x2160"]);
    assert_finishes(&folder, "ulimit -v 400000", "-c reinhard", "jpg");
}

#[test]
fn kept_layers_are_rewritten_in_less_than_one_copy_of_their_pixels() {
    let folder = Folder::new();
    save_layers(folder.path("layers.exr"), (1920, 1080), |_| 0.5);
    folder.shell("mkdir in; ln layers.exr in/0.exr; ln layers.exr in/1.exr").ok();
    let kilobytes = 1920 * 1080 * 64 * 2 / 1024;
    assert_finishes(&folder, &format!("ulimit -v {kilobytes}"), "-c reinhard --set encode.compression=none", "exr");
}

#[test]
fn a_writer_that_finds_no_room_fails_its_frame_and_not_the_process() {
    let folder = shot(&["3840x2160"]);
    for format in ["tif", "webp", "pfm", "hdr", "png", "jpg"] {
        for megabytes in [130, 190] {
            let ran =
                folder.shell(&format!("ulimit -v {megabytes}000; postfx apply in/0.exr -o out.{format} --threads 1"));
            if ran.status != Some(0) {
                ran.fails(&["out of memory"]);
            }
        }
    }
}

#[test]
fn the_budget_can_be_given_and_a_frame_over_it_runs_alone() {
    let folder = shot(&["1500x1500"; 3]);
    assert_eq!(assert_finishes(&folder, "true", "-c thumbnail --memory 10M", "png"), "it was asked for");
    assert_eq!(folder.postfx("apply in/0.exr -o a.png --memory 4000").status, Some(2));
}

#[test]
fn a_containers_limit_is_found_and_kept() {
    let Ok(parent) = std::env::var("POSTFX_CGROUP") else {
        return skip("a real container limit, because POSTFX_CGROUP names no memory cgroup to make a child of");
    };
    let (folder, group) = (shot(&["3840x2160"; 8]), tempfile::tempdir_in(parent).unwrap().keep());
    let limit =
        ["memory.max", "memory.limit_in_bytes"].map(|name| group.join(name)).into_iter().find(|file| file.exists());
    std::fs::write(limit.unwrap(), "300M").unwrap();
    let enter = format!("echo $$ >'{}/cgroup.procs'", group.display());
    let reason = assert_finishes(&folder, &enter, "--set encode.depth=16", "png");
    std::fs::remove_dir(group).unwrap();
    assert_eq!(reason, "the container's limit");
}
