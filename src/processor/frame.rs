//! The images that one run of a chain reads, and the canvas that they share.

use crate::chain::Chain;
use crate::color::{ColorState, Foreign};
use crate::image::{Header, Image, ImageFile, Layout, ReadOptions, Rect};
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
        let peeked = self.source.peek(options, chain.config()).filter(|_| self.others.is_empty());
        peeked.filter(|(_, header)| header.data_window == header.display_window)
    }

    pub fn number(&self) -> i64 {
        self.number
    }

    /// A hash of each file's contents.
    pub fn digests(&self) -> Result<Vec<u128>> {
        self.all().map(ImageFile::digest).collect()
    }

    /// What the file rules of the chain's config make of each file's path.
    pub fn file_rules(&self, chain: &Chain) -> Vec<Option<String>> {
        self.all().map(|file| chain.config()?.file_rule(file.path())).collect()
    }

    fn all(&self) -> impl Iterator<Item = &ImageFile> {
        [&self.source].into_iter().chain(self.others.iter().flatten())
    }

    pub fn read(&self, chain: &Chain, options: &ReadOptions) -> Result<Frame> {
        let mut images = vec![self.source.read_for(options, chain.config())?];
        for (input, own_file) in chain.inputs.iter().zip(&self.others) {
            let space = input.space.or(options.space.filter(|_| own_file.is_none()));
            let alpha = options.alpha.filter(|_| own_file.is_none());
            let options = ReadOptions { layer: input.layer.clone(), space, alpha, ..*options };
            let mut image = own_file
                .as_ref()
                .unwrap_or(&self.source)
                .read_for(&options, chain.config())
                .map_err(|error| error.context(format_args!("the input `{}`", input.name)))?;
            if input.space.is_none() && image.header.exr.as_ref().is_some_and(|origin| origin.is_data) {
                (image.header.color, image.header.foreign) = (ColorState::DATA, Some(Foreign::Data));
            }
            images.push(image);
        }
        Ok(Frame { images, number: self.number, ev: None })
    }
}

impl Frame {
    pub(crate) fn headers(&self) -> Vec<Header> {
        self.images.iter().map(|image| image.header.clone()).collect()
    }

    /// The images as a device gets them. Passes see both windows, so that light off screen blooms in, and light in a
    /// cropped render blooms out. A mere conversion sees only the window that is written.
    pub(crate) fn on_canvas(&self, chain: &Chain, keeps_data_window: bool, max_pixels: u64) -> Result<Vec<Image>> {
        if self.images.len() != 1 + chain.inputs.len() {
            return Err(Error::new("the frame lacks the chain's `[inputs]`").hint("read it with `Processor::read`"));
        }
        let (data, display) = (self.images[0].header.data_window, self.images[0].header.display_window);
        let canvas: Rect = match (chain.passes.is_empty(), keeps_data_window) {
            (false, _) => data.union(display),
            (true, true) => data,
            (true, false) => display,
        };
        canvas.size.within(max_pixels).map_err(|error| error.context("the data and display windows together"))?;
        // A file with another display window has nothing to line up with, and is stretched over the source.
        let window =
            |image: &Image| if image.header.display_window == display { canvas } else { image.header.display_window };
        self.images.iter().map(|image| image.rewindowed(window(image))).collect()
    }
}
