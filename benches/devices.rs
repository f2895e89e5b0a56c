//! Times chains alone through the library, warm, on each device: `cargo bench -- IMAGE...`

use std::time::{Duration, Instant};

use postfx::{Chain, Device, DeviceKind, FileFormat, Frame, InvalidChain, Options, Override, Processor, Result};

const RUNS: usize = 15;
/// As in a batch, where one frame is uploaded and one read back while another is shaded.
const FRAMES_AT_ONCE: usize = 3;

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// The steps' own time, and that with transfers.
fn alone(processor: &Processor, frame: &Frame) -> Result<[f64; 2]> {
    let runs = (0..RUNS).map(|_| {
        let rendered = processor.run(frame, FileFormat::Png)?;
        Ok((rendered.step_times.iter().sum::<Duration>(), rendered.elapsed))
    });
    runs.collect::<Result<(Vec<_>, Vec<_>)>>().map(|times| [times.0, times.1].map(median_ms))
}

/// The time from one frame to the next, with transfers.
fn overlapped(processor: &Processor, frame: &Frame) -> Result<f64> {
    let started = Instant::now();
    std::thread::scope(|scope| {
        let work = || (0..RUNS).try_for_each(|_| processor.run(frame, FileFormat::Png).map(drop));
        let threads = [(); FRAMES_AT_ONCE].map(|()| scope.spawn(work));
        threads.into_iter().try_for_each(|thread| thread.join().expect("a run does not panic"))
    })?;
    Ok(started.elapsed().as_secs_f64() * 1e3 / (RUNS * FRAMES_AT_ONCE) as f64)
}

/// The main presets, and each effect that needs no file or second input.
fn chains() -> Result<Vec<(String, Chain)>, InvalidChain> {
    let presets = ["aces_fxaa", "bloom_aces_fxaa", "review"].map(|name| Ok((name.into(), Chain::load(name, &[])?)));
    let effects = postfx::manual::effect_list();
    let alone = effects.lines().filter_map(|line| {
        let name = line.split(' ').next()?;
        Some(Ok((name.into(), Chain::conversion(&[Override::pass(name)]).ok()?)))
    });
    presets.into_iter().chain(alone).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let given: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let images = if given.is_empty() { vec!["samples/scene.exr".into()] } else { given };
    println!("| Chain | Size | Device | Steps, ms | With transfers, ms | Overlapped, ms |\n{}|", "| --- ".repeat(6));
    for device in [DeviceKind::Cpu, DeviceKind::Gpu].map(|kind| Device::start(kind, None)) {
        let Ok(report) = device.ready().inspect_err(|error| eprintln!("skipped: {error}")) else { continue };
        for (chain, loaded) in chains()? {
            let options = Options { profile: true, ..Options::default() };
            let processor = Processor::new(loaded, device.clone(), options);
            for image in &images {
                let frame = processor.read(image)?;
                // The first runs compile and allocate.
                if let Err(error) = overlapped(&processor, &frame) {
                    eprintln!("skipped {chain}: {error}");
                    continue;
                }
                let size = processor.run(&frame, FileFormat::Png)?.image.size();
                let ([steps, whole], each) = (alone(&processor, &frame)?, overlapped(&processor, &frame)?);
                println!("| {chain} | {size} | {} | {steps:.3} | {whole:.1} | {each:.1} |", report.name);
            }
        }
    }
    Ok(())
}
