//! Turns a request into jobs: the frames to make, and the files of each.

use std::path::{Path, PathBuf};

use super::inputs::{self, InputFile};
use super::outputs::{self, Template, file_names};
use super::request::Request;
use crate::chain::{Chain, Sink};
use crate::files::{check_writable, is_pipe, refuse_harm};
use crate::formats::ImageFile;
use crate::image::FileFormat;
use crate::pattern::{filled, with_stem};
use crate::processor::Processor;
use crate::source::{EVERY_LAYER, Frame, every_layer};
use crate::{Error, Result};

pub const PIN: &str = "pin the exposure with --set auto_exposure.ev=EV";
const LAYER_MARK: &str = "{layer}";

/// One frame to make.
#[derive(Clone, Debug)]
pub struct Job {
    pub input: InputFile,
    /// Its place in the shot, unless it was asked for and does not exist.
    pub in_shot: Option<usize>,
    /// The input's layers, if every one is processed.
    pub layers: Vec<String>,
    /// The file of each sink. Dumps come last.
    pub paths: Vec<PathBuf>,
}

/// A request whose files have been found, and whose outputs are known to harm nothing.
#[derive(Debug)]
pub struct Batch {
    pub(super) request: Request,
    pub(super) templates: Vec<Template>,
    dumps: Vec<Sink>,
    /// Every frame of the inputs, whatever `frames` and `shard` say.
    pub(super) shot: Vec<InputFile>,
    pub(super) jobs: Vec<Job>,
}

impl Batch {
    /// Finds the inputs and names the outputs. It refuses to overwrite an input, or to write one file twice.
    pub fn new(request: Request, processor: &Processor) -> Result<Self> {
        let (chain, layer) = (&processor.chain, processor.options.read.layer.as_deref());
        let mut templates = outputs::templates(&request, chain)?;
        let has_stream = templates.iter().any(|template| template.is_stream);
        let inputs::Found { shot, selected } = inputs::find(&request.inputs, request.frames.as_ref(), has_stream)?;
        let read_once = shot
            .iter()
            .map(|input| &input.path)
            .find(|path| is_pipe(path) || path.metadata().is_ok_and(|found| !found.is_file()));
        match read_once {
            Some(path) if shot.len() > 1 && chain.meters().next().is_some() => {
                return Err(Error::new("only files can be metered as part of a shot").hint(PIN).in_file(path));
            }
            Some(path) if layer == Some(EVERY_LAYER) => {
                return Err(Error::new("only a file's layers can be listed")
                    .hint("save it first, or name one layer")
                    .in_file(path));
            }
            _ => {}
        }
        if layer == Some(EVERY_LAYER) && request.dump.is_some() {
            return Err(Error::new("--dump shows the textures of one layer").hint("name it with --layer"));
        }
        let is_one_file = matches!(&shot[..], [only] if request.inputs == [only.path.clone()]);
        for Template { path, sink, is_stream } in &mut templates {
            // ffmpeg drops a PNG's alpha, which would show faint light at full strength.
            if *is_stream && sink.file == Some(FileFormat::Png) && !is_one_file {
                sink.encode.alpha.get_or_insert(false);
            }
            if layer == Some(EVERY_LAYER) && !path.to_string_lossy().contains(LAYER_MARK) {
                return Err(Error::new("every layer would be written to this same output")
                    .hint("put {layer} in its name")
                    .in_file(path));
            }
        }
        let sinks: Vec<Sink> = templates.iter().map(|template| template.sink.clone()).collect();
        let dumps = if request.dump.is_some() { chain.dumps(&sinks) } else { Vec::new() };
        let mut batch = Self { request, templates, dumps, shot, jobs: Vec::new() };
        batch.jobs = selected.into_iter().map(|(input, in_shot)| batch.job(input, in_shot)).collect::<Result<_>>()?;
        refuse_harm(batch.read(chain), batch.written())?;
        if let Some(shard) = batch.request.shard {
            batch.jobs = shard.share(batch.jobs);
        }
        if let Some(layer) =
            layer.filter(|_| batch.templates.iter().any(|it| it.path.to_string_lossy().contains(LAYER_MARK)))
        {
            batch.name_layers(layer);
            refuse_harm(batch.read(chain), batch.written())?;
        }
        batch.request.also_written.iter().try_for_each(|path| check_writable(path))?;
        Ok(batch)
    }

    fn job(&self, input: InputFile, in_shot: Option<usize>) -> Result<Job> {
        let is_sequence = self.shot.len() > 1;
        let mut paths: Vec<_> =
            self.templates.iter().map(|template| template.path_for(&input, is_sequence)).collect::<Result<_>>()?;
        for (name, folder) in
            file_names(self.dumps.iter().map(|dump| &*dump.texture)).iter().zip(self.request.dump.iter().cycle())
        {
            let name = format!("{}{name}.exr", if is_sequence { "{stem}." } else { "" });
            paths.push(folder.join(with_stem(name.as_ref(), &input.path)));
        }
        Ok(Job { input, in_shot, layers: Vec::new(), paths })
    }

    /// Fills `{layer}` in. The layers of a file that cannot be opened stay unknown, and its job will say why.
    fn name_layers(&mut self, layer: &str) {
        for job in &mut self.jobs {
            if layer == EVERY_LAYER {
                job.layers = ImageFile::open(&job.input.path).and_then(|file| every_layer(&file)).unwrap_or_default();
            }
            let names =
                file_names(job.layers.iter().map(String::as_str).chain((layer != EVERY_LAYER).then_some(layer)));
            let (outputs, dumps) = job.paths.split_at(self.templates.len());
            let named =
                names.iter().flat_map(|name| outputs.iter().map(move |path| filled(path, LAYER_MARK, name.as_ref())));
            if !names.is_empty() {
                job.paths = named.chain(dumps.iter().cloned()).collect();
            }
        }
    }

    /// Opens one of its frames.
    pub(super) fn open(&self, processor: &Processor, input: &InputFile) -> Result<Frame> {
        let frame = processor.open_numbered(&input.path, input.frame)?;
        Ok(Frame { fps: self.request.fps.unwrap_or(frame.fps), ..frame })
    }

    /// The sinks of a frame that has so many layers processed, or none in particular.
    pub(super) fn sinks(&self, layers: usize) -> Vec<Sink> {
        let own: Vec<Sink> = self.templates.iter().map(|template| template.sink.clone()).collect();
        [if layers == 0 { own } else { Sink::for_each_layer(&own, layers) }, self.dumps.clone()].concat()
    }

    /// A job's files, less its dumps, each with the template that it comes from.
    pub(super) fn outputs<'a>(&'a self, job: &'a Job) -> impl Iterator<Item = (&'a PathBuf, &'a Template)> {
        job.paths[..job.paths.len() - self.dumps.len()].iter().zip(self.templates.iter().cycle())
    }

    /// Every file that the shot and the chain are known to read.
    fn read(&self, chain: &Chain) -> impl Iterator<Item = PathBuf> {
        let inputs = self.shot.iter().chain(self.jobs.iter().map(|job| &job.input));
        inputs
            .flat_map(|input| [input.path.clone()].into_iter().chain(chain.input_paths(&input.path, input.frame)))
            .chain(chain.files())
    }

    /// Every file that will be written, each with the input that it is made from. A stream counts once.
    pub(super) fn written(&self) -> impl Iterator<Item = (&Path, Option<&Path>)> {
        let streams = || self.templates.iter().filter(|template| template.is_stream).map(|template| &template.path);
        let made = self.jobs.iter().flat_map(move |job| {
            let files = job.paths.iter().filter(move |path| streams().all(|stream| stream != *path));
            files.map(|path| (path.as_path(), Some(job.input.path.as_path())))
        });
        made.chain(streams().chain(&self.request.also_written).map(|path| (path.as_path(), None)))
    }

    /// How many files it will make, leaving dumps aside.
    pub fn file_count(&self) -> usize {
        self.jobs.iter().map(|job| self.outputs(job).count()).sum()
    }
}
