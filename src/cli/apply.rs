use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use postfx::batch::{Batch, FrameSet, Missing, Request, Shard};
use postfx::report::Status;
use postfx::{Device, FileFormat, Options, Processor, is_pipe, is_stdout, is_stream};

use super::arguments::{Overrides, Reading, Running, check_image_stream, positive, usage_error};
use super::failure::Reported;
use super::progress::Progress;
use super::{signals, terminal, verbose, watch};

const EXAMPLES: &str = "Examples:
  postfx apply scene.exr --chain aces_fxaa -o out.png
  postfx apply scene.exr --chain bloom_aces_fxaa --set tonemap.ev=1 -o out.jpg
  postfx apply 'shot.####.exr' --chain review -o 'review/shot.####.png' --resume
  postfx apply scene.exr --chain review -o out.png -o out.jpg -o out.exr
  postfx apply scene.exr --layer '*' --chain review -o 'layers/{layer}.png'
  postfx apply 'renders/*.exr' --chain thumbnail -o 'thumbs/{stem}.jpg'
  postfx apply 'shot.####.exr' --chain dailies -o shot.mp4
  postfx apply scene.exr -p bloom -p 'tonemap operator=agx' -o out.png";

/// Run a chain on images, or convert them
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Apply {
    /// Files, globs, frame patterns (####, @@@@, %04d or $F4), or - for standard input
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// A chain file, or a built-in chain (see `postfx presets`) [default: only convert]
    #[arg(long, short)]
    chain: Option<PathBuf>,
    /// A file, a movie (.mp4 or .mov), a frame pattern, a name holding {stem} or {layer}, - for standard output, or a named pipe; may be
    /// repeated. NAME is one of the chain's [outputs]
    #[arg(long, short, required = true, value_name = "[NAME=]OUTPUT")]
    output: Vec<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
    /// The output's format, whatever its name says: png, exr, jpg, tif, webp, hdr, pfm, mp4, mov, or raw or rgba for raw video
    #[arg(long, value_name = "EXT")]
    format: Option<FileFormat>,
    /// Fail on warnings and repaired pixels
    #[arg(long)]
    strict: bool,
    /// Print only errors
    #[arg(long, short)]
    quiet: bool,
    /// Show every step, and what was decided and why: device, colour, and fast paths taken or left
    #[arg(long, short, conflicts_with = "quiet")]
    verbose: bool,

    /// Only these frames, as in 1001-1100x2,1200
    #[arg(long, allow_hyphen_values = true, help_heading = "Batches")]
    frames: Option<FrameSet>,
    /// Only share I of N of the frames, counting from 1
    #[arg(long, value_name = "I/N", help_heading = "Batches")]
    shard: Option<Shard>,
    /// Skip frames whose outputs are whole and up to date
    #[arg(long, help_heading = "Batches")]
    resume: bool,
    /// The frames in a second, for a movie, {timecode} and $time [default: an EXR's own, else 24]
    #[arg(long, value_name = "N", value_parser = positive, help_heading = "Batches")]
    fps: Option<f64>,
    /// What stands in a movie or a stream for a frame that is missing or fails [default: hold]
    #[arg(long, value_name = "WHAT", help_heading = "Batches")]
    #[arg(value_parser = PossibleValuesParser::new(["hold", "black", "skip"]).try_map(|name| name.parse::<Missing>()))]
    missing: Option<Missing>,

    /// Write the report as JSON; - is standard output
    #[arg(long, value_name = "FILE", help_heading = "Looking inside")]
    report: Option<PathBuf>,
    /// Add each step's measured time to the report
    #[arg(long, help_heading = "Looking inside")]
    profile: bool,
    /// Run one step for each pass, as written
    #[arg(long, help_heading = "Looking inside")]
    no_merge: bool,
    /// Also write each named texture there, as an EXR
    #[arg(long, value_name = "FOLDER", help_heading = "Looking inside")]
    dump: Option<PathBuf>,
    /// Run again whenever the chain, a file that it names or an input changes
    #[arg(long, help_heading = "Looking inside")]
    watch: bool,

    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    running: Running,
}

impl Apply {
    pub fn run(self) -> anyhow::Result<()> {
        if self.verbose {
            verbose::start();
        }
        if self.watch && self.inputs.iter().any(|input| is_pipe(input)) {
            usage_error("standard input cannot be watched; give a file");
        }
        let (device, stop) = (self.running.start()?, signals::listen()?);
        if self.watch {
            watch::watch(&stop, || self.watched_files(), |opened| self.once(&device, &stop, opened));
            return Ok(());
        }
        self.once(&device, &stop, &mut Vec::new())
    }

    fn reports_to_stdout(&self) -> bool {
        self.report.as_deref().is_some_and(is_stdout)
    }

    fn is_movie(&self, path: &Path) -> bool {
        self.format.into_iter().chain(FileFormat::for_path(path)).any(FileFormat::is_movie)
    }

    /// Refuses outputs that clash with the other arguments.
    fn check_outputs(&self, paths: &[PathBuf]) {
        if paths.iter().any(|path| is_stdout(path)) && self.reports_to_stdout() {
            usage_error("the images and the report cannot both go to standard output; give --report a file");
        }
        paths.iter().for_each(|path| check_image_stream(path));
        if self.missing.is_some() && !paths.iter().any(|path| is_stream(path) || self.is_movie(path)) {
            usage_error("--missing is for movies and streams; a missing frame has no file. Leave it out, or give -o -");
        }
    }

    fn batch(&self, processor: &Processor) -> postfx::Result<Batch> {
        let request = Request {
            inputs: self.inputs.clone(),
            outputs: self.output.clone(),
            format: self.format,
            missing: self.missing.unwrap_or_default(),
            frames: self.frames.clone(),
            shard: self.shard,
            fps: self.fps,
            resume: self.resume,
            strict: self.strict,
            dump: self.dump.clone(),
            also_written: self.report.iter().cloned().collect(),
        };
        Batch::new(request, processor)
    }

    fn watched_files(&self) -> watch::Files {
        let named =
            self.overrides.load(self.chain.as_deref(), &[]).map_or_else(|invalid| invalid.files, |chain| chain.files());
        watch::Files { named, inputs: self.inputs.clone() }
    }

    /// Puts in `opened` the files that the chain turned out to read.
    fn once(&self, device: &Device, stop: &AtomicBool, opened: &mut Vec<PathBuf>) -> anyhow::Result<()> {
        let chain = self.overrides.load(self.chain.as_deref(), &[])?;
        if !self.quiet || self.strict {
            terminal::diagnostics(chain.warnings());
        }
        if self.strict && !chain.warnings().is_empty() {
            return Err(postfx::Error::new("the chain has warnings").hint("mend them, or leave out --strict").into());
        }
        let paths: Vec<PathBuf> = self.output.iter().map(|output| chain.split_output(output).1).collect();
        self.check_outputs(&paths);
        let processor = Processor::new(
            chain,
            device.clone(),
            Options { read: self.reading.options(), no_merge: self.no_merge, profile: self.profile },
        );
        let batch = self.batch(&processor)?;
        let progress = Progress::new(batch.file_count(), self.quiet);
        let report = batch.run(&processor, stop, |file| progress.file(file));
        *opened = processor.chain().files();
        progress.counter.clear();
        let report = report?;

        let summary = if self.verbose { format!("{report:#}") } else { report.to_string() };
        match (self.quiet, paths.iter().any(|path| is_stdout(path)) || self.reports_to_stdout()) {
            (false, false) => terminal::out(summary)?,
            // A stream whose reader went away ends quietly.
            (false, true) if report.files.len() == batch.file_count() => terminal::note(&summary),
            _ => {}
        }
        progress.finish(&report, stop.load(Ordering::Relaxed));
        if let Some(path) = &self.report {
            postfx::write_whole(path, |file| file.write_all(terminal::json(&report).as_bytes()))?;
        }
        if report.count(Status::Failed) == 0 { Ok(()) } else { Err(Reported.into()) }
    }
}
