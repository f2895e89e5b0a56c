//! The images that one run of a chain reads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::decode::decode_all;
use super::stored::Stored;
use crate::chain::{Binding, Chain, View};
use crate::effects::Facts;
use crate::formats::{ImageFile, LayerName, ReadOptions};
use crate::image::{Content, Header, Image};
use crate::pattern::frame_in_name;
use crate::pixels::{Pool, Size};
use crate::{Error, Result};

/// The name that stands for every layer of a file.
pub const EVERY_LAYER: &str = "*";

/// The source image and the chain's further inputs, in memory or still in their files.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(crate) inputs: Vec<Input>,
    /// For each layer that the chain is run on, which inputs it reads.
    pub(crate) bindings: Vec<Binding>,
    /// The source's file, and then the others.
    pub(crate) files: Vec<Arc<ImageFile>>,
    /// Seeds `grain`. Opening a file sets it to the frame number in the file's name, or 0.
    pub number: i64,
    /// The frames in a second, by which `number` gives a shader its `$time`.
    pub fps: f64,
    /// The exposure for every `auto_exposure` pass, in stops. If there is none, this frame is metered alone.
    pub ev: Option<f64>,
}

#[derive(Clone, Debug)]
pub enum Input {
    Decoded(Box<Image>),
    Stored(Arc<Stored>),
    /// One of the chain's `[inputs]` that could not be opened, which is an error only if a run needs it.
    Unreadable(Error),
}

impl From<Image> for Frame {
    fn from(source: Image) -> Self {
        let binding = Binding { layer: None, views: vec![View { source: 0, named: Vec::new() }] };
        Self {
            inputs: vec![Input::Decoded(source.into())],
            bindings: vec![binding],
            files: Vec::new(),
            number: 0,
            fps: Self::USUAL_FPS,
            ev: None,
        }
    }
}

impl Frame {
    /// The frame rate unless another is set.
    pub const USUAL_FPS: f64 = 24.0;

    /// Gives one of the chain's `[inputs]` this image, in place of the layer or file that the chain names.
    #[must_use]
    pub fn with_input(mut self, name: &str, image: Image) -> Self {
        for view in self.bindings.iter_mut().flat_map(|binding| &mut binding.views) {
            view.named.retain(|(own, _)| own != name);
            view.named.push((name.into(), self.inputs.len()));
        }
        self.inputs.push(Input::Decoded(image.into()));
        self
    }

    /// Opens a file, and the layers and files that a chain's `[inputs]` name. Only their headers are read.
    pub(crate) fn open(
        chain: &Chain,
        path: &Path,
        number: Option<i64>,
        options: &ReadOptions,
        pool: &Pool,
    ) -> Result<Self> {
        let source = Arc::new(ImageFile::open_with(path, pool)?);
        let number = number.or_else(|| frame_in_name(path)).unwrap_or(0);
        let mut frame = Self {
            inputs: Vec::new(),
            bindings: Vec::new(),
            files: vec![source.clone()],
            number,
            fps: source.fps().unwrap_or(Self::USUAL_FPS),
            ev: None,
        };
        let open = |path: PathBuf| ImageFile::open_with(&path, pool).map(Arc::new);
        let others: Vec<_> = chain.inputs.iter().map(|input| input.path(path, number).map(open)).collect();
        frame.files.extend(others.iter().flatten().flatten().cloned());
        let mut opener = Opener { chain, options, source: &source, others: &others, inputs: Vec::new() };
        frame.bindings = match options.layer.as_deref() {
            Some(EVERY_LAYER) => {
                every_layer(&source)?.into_iter().map(|layer| opener.one_of_all(layer)).collect::<Result<_>>()?
            }
            _ => vec![opener.chosen_layer()?],
        };
        Ok(Self { inputs: opener.inputs, ..frame })
    }

    /// The same frame with all its inputs in memory.
    pub(crate) fn decoded(mut self, pool: &Pool) -> Result<Self> {
        let mut pending = Vec::new();
        for (index, input) in self.inputs.iter().enumerate() {
            match input {
                Input::Decoded(_) => {}
                Input::Stored(stored) => pending.push((index, stored.clone())),
                Input::Unreadable(error) => return Err(error.clone()),
            }
        }
        let layers: Vec<&Stored> = pending.iter().map(|(_, stored)| &**stored).collect();
        for ((index, _), image) in pending.iter().zip(decode_all(&layers, pool)?) {
            self.inputs[*index] = Input::Decoded(image.into());
        }
        self.check_unchanged()?;
        Ok(self)
    }

    /// What a caption may say of it.
    pub(crate) fn facts(&self) -> Facts<'_> {
        Facts { file: self.files.first().map(|file| &**file), number: self.number, fps: self.fps }
    }

    /// Whether the source of one of its layers is light.
    pub(crate) fn holds_color(&self, layer: usize) -> bool {
        self.source_header(layer).content == Content::Color
    }

    /// The size of the source's display window.
    pub(crate) fn display_size(&self) -> Size {
        self.source_header(0).display_window.size
    }

    fn source_header(&self, layer: usize) -> &Header {
        match &self.inputs[self.bindings[layer].views[0].source] {
            Input::Decoded(image) => &image.header,
            Input::Stored(stored) => &stored.outline.header,
            Input::Unreadable(_) => unreachable!("a frame whose source cannot be opened is an error"),
        }
    }

    /// Fails if a file has been rewritten since it was opened.
    pub(crate) fn check_unchanged(&self) -> Result<()> {
        self.files.iter().try_for_each(|file| file.check_unchanged())
    }

    /// Names the source's file in an error.
    pub(crate) fn blame(&self, error: Error) -> Error {
        match self.files.first() {
            Some(file) => error.in_file(file.path()),
            None => error,
        }
    }
}

/// The names of all a file's layers.
pub fn every_layer(file: &ImageFile) -> Result<Vec<String>> {
    let layers = file.layers()?.filter(|layers| !layers.is_empty());
    let layers = layers.ok_or_else(|| Error::new("it has no layers").hint("leave out --layer").in_file(file.path()))?;
    Ok(layers.into_iter().map(|layer| layer.name).collect())
}

struct Opener<'a> {
    chain: &'a Chain,
    options: &'a ReadOptions,
    source: &'a Arc<ImageFile>,
    /// For each of the chain's inputs, its own file if it has one.
    others: &'a [Option<Result<Arc<ImageFile>>>],
    inputs: Vec<Input>,
}

impl Opener<'_> {
    /// The layer that the options choose, and its other views unless they name a view.
    fn chosen_layer(&mut self) -> Result<Binding> {
        let first = self.layer(self.source, self.options.clone())?;
        let is_of_stem = |stem: &str| {
            self.options.layer.as_ref().is_none_or(|name| stem.to_lowercase().ends_with(&name.to_lowercase()))
        };
        let others: Vec<_> = self.other_views(first)?.into_iter().filter(|other| is_of_stem(&other.stem)).collect();
        let mut views = vec![self.view_of_own(first)?];
        for LayerName { name, view, .. } in others {
            let source = self.layer(self.source, ReadOptions { layer: Some(name), ..*self.options })?;
            views.push(self.view(source, view.as_deref()));
        }
        Ok(Binding { layer: None, views })
    }

    fn one_of_all(&mut self, name: String) -> Result<Binding> {
        let source = self.layer(self.source, ReadOptions { layer: Some(name.clone()), ..*self.options })?;
        Ok(Binding { layer: Some(name), views: vec![self.view_of_own(source)?] })
    }

    /// Opens the chain's inputs in the view that a source is in.
    fn view_of_own(&mut self, source: usize) -> Result<View> {
        let Input::Stored(stored) = &self.inputs[source] else {
            unreachable!("a layer is opened before it is decoded")
        };
        let layers = if self.chain.inputs.is_empty() { None } else { stored.file.layers()? };
        let own = layers.into_iter().flatten().find(|layer| Some(&layer.name) == stored.outline.header.layer.as_ref());
        Ok(self.view(source, own.and_then(|layer| layer.view).as_deref()))
    }

    /// Opens the chain's inputs beside a source, each in the same view if it has that.
    fn view(&mut self, source: usize, view: Option<&str>) -> View {
        let inputs = self.chain.inputs.iter().zip(self.others);
        let open = |(input, own_file): (&crate::chain::Input, &Option<Result<Arc<ImageFile>>>)| {
            let shared = Some(self.options).filter(|_| own_file.is_none());
            let (space, alpha) = (input.space.or(shared.and_then(|it| it.space)), shared.and_then(|it| it.alpha));
            let layer = match input.usual_names {
                [] => input.layer.clone(),
                names => Some(self.usual_layer(source, names)?),
            };
            let options = ReadOptions { layer, space, alpha, ..*self.options };
            let opened = own_file.clone().unwrap_or(Ok(self.source.clone())).and_then(|file| {
                if let Some(names) = &input.matte {
                    let outline = file.matte(names, &options)?;
                    let options = ReadOptions { alpha: None, ..options };
                    self.inputs.push(Input::Stored(Arc::new(Stored { file, options, config: None, outline })));
                    return Ok(self.inputs.len() - 1);
                }
                let first = self.layer(&file, options.clone())?;
                let others = if view.is_some() { self.other_views(first)? } else { Vec::new() };
                let same_view = others.into_iter().find(|other| other.view.as_deref() == view);
                same_view
                    .map_or(Ok(first), |other| self.layer(&file, ReadOptions { layer: Some(other.name), ..options }))
            });
            let index = opened.unwrap_or_else(|error| {
                self.inputs.push(Input::Unreadable(error.context(format_args!("the input `{}`", input.name))));
                self.inputs.len() - 1
            });
            Some((input.name.clone(), index))
        };
        View { source, named: inputs.filter_map(open).collect() }
    }

    /// The layer beside a source that has the first of these names. One of another of Blender's view layers will not do.
    fn usual_layer(&self, source: usize, names: &[&str]) -> Option<String> {
        let Input::Stored(stored) = &self.inputs[source] else { return None };
        let Stored { file, outline, .. } = &**stored;
        let layers = file.layers().ok()??;
        let own = layers.iter().find(|layer| Some(&layer.name) == outline.header.layer.as_ref())?;
        let parts = |layer: &LayerName| {
            let (group, name) = layer.stem.rsplit_once('.').unwrap_or(("", &layer.stem));
            (group.to_string(), name.to_lowercase().replace([' ', '_'], ""))
        };
        let (group, _) = parts(own);
        names.iter().find_map(|name| {
            let named: Vec<_> = layers.iter().filter(|layer| layer.view.is_none() && parts(layer).1 == *name).collect();
            let only = named.first().filter(|_| named.len() == 1 && ["", "Composite"].contains(&&*group));
            named
                .iter()
                .find(|layer| [&*group, ""].contains(&&*parts(layer).0))
                .or(only)
                .map(|layer| layer.name.clone())
        })
    }

    /// The other views of an input that is in the default view.
    fn other_views(&self, input: usize) -> Result<Vec<LayerName>> {
        let Input::Stored(stored) = &self.inputs[input] else { return Ok(Vec::new()) };
        let layers = stored.file.layers()?.unwrap_or_default();
        let own = layers
            .iter()
            .find(|layer| Some(&layer.name) == stored.outline.header.layer.as_ref() && layer.view.is_none());
        Ok(layers
            .iter()
            .filter(|layer| layer.view.is_some() && own.is_some_and(|own| own.stem == layer.stem))
            .cloned()
            .collect())
    }

    /// The place among the inputs of a file's layer, which is added unless it is there.
    fn layer(&mut self, file: &Arc<ImageFile>, options: ReadOptions) -> Result<usize> {
        let (config, key) =
            (self.chain.config(), |options: &ReadOptions| (options.layer.clone(), options.space, options.alpha));
        let is_same = |input: &Input| matches!(input, Input::Stored(known) if Arc::ptr_eq(&known.file, file) && known.outline.header.matte_digest.is_none() && key(&known.options) == key(&options));
        if let Some(known) = self.inputs.iter().position(is_same) {
            return Ok(known);
        }
        let outline = file.outline(&options, config)?;
        self.inputs.push(Input::Stored(Arc::new(Stored {
            file: file.clone(),
            options,
            config: config.cloned(),
            outline,
        })));
        Ok(self.inputs.len() - 1)
    }
}
