//! The images that one run of a chain reads, and the canvas that they share.

use crate::chain::Chain;
use crate::color::{ColorState, Foreign};
use crate::image::{Header, Image, ImageFile, Layout, Outline, ReadOptions, Rect};
use crate::pattern::frame_in_name;
use crate::{Error, Result};

/// The source image, and the chain's further inputs.
#[derive(Clone, Debug)]
pub struct Frame {
    pub(crate) images: Vec<Image>,
    /// Seeds `grain`. Reading a file sets it to the last number in the file's name, or 0.
    pub number: i64,
    /// The exposure for `auto_exposure`, in stops. If there is none, this frame is metered alone.
    pub ev: Option<f64>,
}

/// For a chain that has no `[inputs]`.
impl From<Image> for Frame {
    fn from(source: Image) -> Self {
        Self { images: vec![source], number: 0, ev: None }
    }
}

/// The open files of a frame.
pub struct FrameFiles {
    source: ImageFile,
    /// For each of the chain's inputs, its own file if it has one.
    others: Vec<Option<ImageFile>>,
    number: i64,
}

impl FrameFiles {
    pub fn open(chain: &Chain, source: ImageFile, number: Option<i64>) -> Result<Self> {
        let number = number.or_else(|| frame_in_name(source.path())).unwrap_or(0);
        let others = chain
            .inputs
            .iter()
            .map(|input| input.path(number).map(ImageFile::open).transpose())
            .collect::<Result<_>>()?;
        Ok(Self { source, others, number })
    }

    /// What an EXR's headers say of the source, where that is all that a plan needs.
    pub fn peek(&self, chain: &Chain, options: &ReadOptions) -> Option<(Layout, Header)> {
        let is_plain = self.source.is_exr() && self.others.is_empty() && options.alpha.is_none();
        let Outline { layout, header, .. } = is_plain.then(|| self.source.outline(options, chain.config()))?.ok()?;
        (header.data_window == header.display_window).then_some((layout, header))
    }

    pub fn number(&self) -> i64 {
        self.number
    }

    /// A hash of each file's contents.
    pub fn digests(&self) -> Result<Vec<u128>> {
        self.all().map(ImageFile::digest).collect()
    }

    /// Fails if a file has been rewritten since it was opened.
    pub fn check_unchanged(&self) -> Result<()> {
        self.all().try_for_each(ImageFile::check_unchanged)
    }

    /// What the file rules of the chain's config make of each file's path.
    pub fn file_rules(&self, chain: &Chain) -> Vec<Option<String>> {
        self.all().map(|file| chain.config()?.file_rule(file.path())).collect()
    }

    fn all(&self) -> impl Iterator<Item = &ImageFile> {
        [&self.source].into_iter().chain(self.others.iter().flatten())
    }

    pub fn read(&self, chain: &Chain, options: &ReadOptions) -> Result<Frame> {
        let read = |file: &ImageFile, options: &ReadOptions| file.read_for(options, chain.config());
        let images = self.each_input(chain, options, read, |image| &mut image.header)?;
        Ok(Frame { images, number: self.number, ev: None })
    }

    /// What the headers say of each image that [`Self::read`] would give.
    pub fn outlines(&self, chain: &Chain, options: &ReadOptions) -> Result<Vec<Outline>> {
        let outline = |file: &ImageFile, options: &ReadOptions| file.outline(options, chain.config());
        self.each_input(chain, options, outline, |outline| &mut outline.header)
    }

    fn each_input<T>(
        &self,
        chain: &Chain,
        options: &ReadOptions,
        read: impl Fn(&ImageFile, &ReadOptions) -> Result<T>,
        header_of: fn(&mut T) -> &mut Header,
    ) -> Result<Vec<T>> {
        let mut all = vec![read(&self.source, options)?];
        for (input, own_file) in chain.inputs.iter().zip(&self.others) {
            let space = input.space.or(options.space.filter(|_| own_file.is_none()));
            let alpha = options.alpha.filter(|_| own_file.is_none());
            let options = ReadOptions { layer: input.layer.clone(), space, alpha, ..*options };
            let mut found = read(own_file.as_ref().unwrap_or(&self.source), &options)
                .map_err(|error| error.context(format_args!("the input `{}`", input.name)))?;
            let header = header_of(&mut found);
            if input.space.is_none() && header.exr.as_ref().is_some_and(|origin| origin.is_data) {
                (header.color, header.foreign) = (ColorState::DATA, Some(Foreign::Data));
            }
            all.push(found);
        }
        Ok(all)
    }
}

impl Frame {
    pub(crate) fn headers(&self) -> Vec<Header> {
        self.images.iter().map(|image| image.header.clone()).collect()
    }

    /// The images as a device gets them.
    pub(crate) fn on_canvas(&self, chain: &Chain, keeps_data_window: bool, max_pixels: u64) -> Result<Vec<Image>> {
        if self.images.len() != 1 + chain.inputs.len() {
            return Err(Error::new("the frame lacks the chain's `[inputs]`").hint("read it with `Processor::read`"));
        }
        let windows = canvas_windows(&self.headers(), chain, keeps_data_window, max_pixels)?;
        self.images.iter().zip(windows).map(|(image, window)| image.rewindowed(window)).collect()
    }
}

/// The window over which a device gets each image. Passes see both of the source's, so that light off screen blooms in,
/// and light in a cropped render blooms out. A mere conversion sees only the window that is written.
pub fn canvas_windows(images: &[Header], chain: &Chain, keeps_data_window: bool, max_pixels: u64) -> Result<Vec<Rect>> {
    let (data, display) = (images[0].data_window, images[0].display_window);
    let canvas: Rect = match (chain.passes.is_empty(), keeps_data_window) {
        (false, _) => data.union(display),
        (true, true) => data,
        (true, false) => display,
    };
    canvas.size.within(max_pixels).map_err(|error| error.context("the data and display windows together"))?;
    // A file with another display window has nothing to line up with, and is stretched over the source.
    Ok(images.iter().map(|image| if image.display_window == display { canvas } else { image.display_window }).collect())
}
