//! Arguments that several subcommands share.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::Path;

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use postfx::{Chain, Device, DeviceKind, InputAlpha, InputSpace, InvalidChain, MemoryBudget, Override, ReadOptions};

const INPUT_ALPHAS: [&str; 3] = ["premultiplied", "straight", "ignore"];

#[derive(Args)]
pub struct Overrides {
    /// Override a parameter, or an `encode` key; may be repeated
    #[arg(long, value_name = "PASS.KEY=VALUE")]
    pub set: Vec<Override>,
    /// Add a pass after the chain's own, as in -p 'tonemap operator=agx'; may be repeated
    #[arg(long, short, value_name = "'EFFECT KEY=VALUE ...'")]
    pub pass: Vec<String>,
}

impl Overrides {
    /// Loads a chain, or the one that only converts, with these overrides and then `more`.
    pub fn load(&self, chain: Option<&Path>, more: &[Override]) -> Result<Chain, InvalidChain> {
        let passes: Vec<Override> = self.pass.iter().map(|text| Override::pass(text)).collect();
        let overrides = [&passes, &self.set, more].concat();
        chain.map_or_else(|| Chain::conversion(&overrides), |chain| Chain::load(chain, &overrides))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub struct Reading {
    /// The EXR layer to read, by its full name or last part, or '*' for each of them [default: the beauty]
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// The input's colour space, whatever its tags say: lin_rec709, acescg, aces2065-1, lin_rec2020, lin_p3d65, srgb
    /// and more, or data
    #[arg(long, value_name = "NAME")]
    input_space: Option<InputSpace>,
    /// How to take the input's alpha, whatever its format says
    #[arg(long, value_name = "KIND")]
    #[arg(value_parser = PossibleValuesParser::new(INPUT_ALPHAS).try_map(|name| name.parse::<InputAlpha>()))]
    input_alpha: Option<InputAlpha>,
    /// Refuse images of more pixels than this
    #[arg(long, value_name = "N", default_value_t = ReadOptions::MAX_PIXELS)]
    max_pixels: u64,
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            layer: self.layer.clone(),
            space: self.input_space,
            alpha: self.input_alpha,
            max_pixels: self.max_pixels,
        }
    }
}

#[derive(Args)]
pub struct DeviceChoice {
    /// gpu: wgpu, on any adapter; cpu: the built-in engine; auto: whichever of cpu and a hardware GPU should finish sooner
    #[arg(long, env = "POSTFX_DEVICE", default_value = "auto")]
    #[arg(value_parser = PossibleValuesParser::new(["auto", "gpu", "cpu"]).try_map(|name| name.parse::<DeviceKind>()))]
    device: DeviceKind,
}

impl DeviceChoice {
    /// Whether what the CPU engine refuses is an error.
    pub fn may_be_cpu(&self) -> bool {
        self.device != DeviceKind::Gpu
    }
}

pub fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number| (1e-9..=1e12).contains(number)).ok_or("give a number above 0")
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub struct Running {
    #[command(flatten)]
    choice: DeviceChoice,
    /// Use the GPU adapter whose name holds this; `postfx devices` lists them
    #[arg(long, value_name = "NAME")]
    adapter: Option<String>,
    /// How many threads to use [default: the cores that this process may use]
    #[arg(long, value_name = "N", value_parser = thread_count)]
    threads: Option<NonZeroUsize>,
    /// The memory to keep within, as in 800M or 4G [default: three quarters of what the container or machine allows]
    #[arg(long, value_name = "SIZE", value_parser = memory_size)]
    memory: Option<u64>,
}

fn memory_size(text: &str) -> Result<u64, &'static str> {
    // A scheduler would take a small bare number for megabytes, and this for bytes.
    let bytes = text.parse::<bytesize::ByteSize>().ok().map(|size| size.as_u64()).filter(|&bytes| bytes >= 1_000_000);
    bytes.ok_or("give a size of 1M or more, with its unit, as in 800M, 4G or 4GiB")
}

fn thread_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give 1 or more, or leave it out to use every core")
}

impl Running {
    /// More threads than this only cost memory.
    const MAX_THREADS: usize = 512;

    /// Starts the threads and the device.
    pub fn start(&self) -> postfx::Result<Device> {
        if self.choice.device == DeviceKind::Cpu && self.adapter.is_some() {
            usage_error("--adapter chooses a GPU, but the device is cpu; leave one of them out");
        }
        let budget = MemoryBudget::settle(self.memory);
        super::allocator::keep_within(budget.bytes);
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
        log::info!("the memory budget is {} MB ({})", budget.bytes / 1_000_000, budget.reason);
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads.min(budget.most_threads()).min(Self::MAX_THREADS));
        pool.build_global().map_err(|error| {
            postfx::Error::new(error).context("cannot start threads").hint("ask for fewer with --threads")
        })?;
        Ok(Device::start(self.choice.device, self.adapter.as_deref()))
    }
}

/// Refuses to send images where text goes.
pub fn check_image_stream(output: &Path) {
    if postfx::is_stdout(output) && std::io::stdout().is_terminal() {
        usage_error("standard output is a terminal; pipe the images into a program, or give -o a file");
    }
    if postfx::is_stderr(output) && !postfx::is_stdout(output) {
        usage_error("messages go to standard error, and would be mixed with the images; give -o - instead");
    }
}

/// Exits as clap does, for a conflict that clap cannot see.
pub fn usage_error(message: &str) -> ! {
    clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
