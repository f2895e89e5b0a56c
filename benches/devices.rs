//! Times chains alone through the library, warm, on each device: `cargo bench -- IMAGE...`

use std::time::Duration;

use postfx::{Chain, Device, DeviceKind, FileFormat, Options, Processor};

const RUNS: usize = 15;

fn median_ms(mut times: Vec<Duration>) -> f64 {
    times.sort_unstable();
    times[times.len() / 2].as_secs_f64() * 1e3
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let given: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let images = if given.is_empty() { vec!["samples/scene.exr".into()] } else { given };
    println!("| Chain | Size | Device | Steps, ms | With transfers, ms |\n| --- | --- | --- | --- | --- |");
    for device in [DeviceKind::Cpu, DeviceKind::Gpu].map(|kind| Device::start(kind, None)) {
        let Ok(report) = device.ready().inspect_err(|error| eprintln!("skipped: {error}")) else { continue };
        for (chain, image) in ["aces_fxaa", "bloom_aces_fxaa", "review"]
            .into_iter()
            .flat_map(|chain| images.iter().map(move |image| (chain, image)))
        {
            let processor = Processor::new(
                Chain::load(chain, &[])?,
                device.clone(),
                Options { profile: true, ..Options::default() },
            );
            let frame = processor.read(image)?;
            // The first run compiles.
            let size = processor.run(&frame, FileFormat::Png)?.image.size();
            let time = |_| {
                processor
                    .run(&frame, FileFormat::Png)
                    .map(|rendered| (rendered.step_times.iter().sum::<Duration>(), rendered.elapsed))
            };
            let (steps, whole) = (0..RUNS).map(time).collect::<Result<(Vec<_>, Vec<_>), _>>()?;
            println!("| {chain} | {size} | {} | {:.3} | {:.1} |", report.name, median_ms(steps), median_ms(whole));
        }
    }
    Ok(())
}
