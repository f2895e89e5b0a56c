//! Feeds arbitrary bytes to one of the parsers, and runs whatever it accepts.

#![no_main]

use std::sync::LazyLock;
use std::sync::atomic::AtomicBool;

use postfx::batch::{Batch, FrameSet, Request};
use postfx::{Chain, ColorSpace, Device, DeviceKind, FileFormat, Frame, Image, Options, Processor, ReadOptions, Size};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    std::env::set_current_dir(&folder).unwrap();
    folder
});

fn processor(chain: Chain) -> Processor {
    let read = ReadOptions { max_pixels: 1 << 16, ..ReadOptions::default() };
    Processor::new(chain, Device::start(DeviceKind::Cpu, None), Options { read, ..Options::default() })
}

fn run(chain: Result<Chain, postfx::InvalidChain>) {
    let image = Image::from_rgba(Size::new(3, 2), &[[0.1, 2.0, 0.5, 0.5]; 6], ColorSpace::LINEAR_REC709).unwrap();
    match chain {
        Ok(chain) => drop(processor(chain).run(&Frame::from(image), FileFormat::Png)),
        Err(invalid) => invalid.diagnostics.iter().for_each(|diagnostic| drop(diagnostic.render(true))),
    }
}

fn through_file(name: &str, bytes: &[u8], effect: &str, key: &str) {
    std::fs::write(name, bytes).unwrap();
    run(Chain::parse(&format!("[[pass]]\neffect = '{effect}'\n{key} = '{name}'"), &[]));
}

fn image(bytes: &[u8]) {
    std::fs::write("image", bytes).unwrap();
    let processor = processor(Chain::conversion(&[]).unwrap());
    let _ = processor.read("image").and_then(|frame| processor.run(&frame, FileFormat::Exr)?.save("out.exr"));
}

/// A `--set` on each line.
fn set(text: &str) {
    let chain = "pass = [{ effect = 'grade' }, { effect = 'scale', name = 'gain' }]";
    run(Chain::parse(chain, &Vec::from_iter(text.lines().flat_map(str::parse))));
}

/// One argument on each line: `--frames`, `--shard`, an input and an output. Nothing is written.
fn frames(text: &str) {
    let mut lines = text.lines().chain(std::iter::repeat(""));
    let mut next = || lines.next().unwrap();
    // Naming a long range's files takes seconds, and finds nothing that a short one would not.
    let frames = next().parse().ok().filter(|frames: &FrameSet| format!("{frames:?}").len() < 500);
    let shard = next().parse().ok();
    let [input, output] = [next(), next()].map(|name| format!("./{}", name.replace('/', "_")).into());
    let request = Request { inputs: vec![input], outputs: vec![output], frames, shard, ..Request::default() };
    let processor = processor(Chain::conversion(&[]).unwrap());
    let _ = Batch::new(request, &processor).map(|batch| batch.run(&processor, &AtomicBool::new(true), |_| {}));
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    LazyLock::force(&FOLDER);
    match std::env::var("POSTFX_FUZZ").as_deref() {
        Ok("chain") => run(Chain::parse(&String::from_utf8_lossy(bytes), &[])),
        Ok("set") => set(&String::from_utf8_lossy(bytes)),
        Ok("frames") => frames(&String::from_utf8_lossy(bytes)),
        Ok("shader") => through_file("own.wgsl", bytes, "shader", "file"),
        Ok("table") => through_file("own.cube", bytes, "lut", "file"),
        Ok("weights") => through_file("own.tza", bytes, "denoise", "weights"),
        Ok("image") => image(bytes),
        _ => panic!("set POSTFX_FUZZ to chain, set, frames, shader, table, weights or image"),
    }
});
