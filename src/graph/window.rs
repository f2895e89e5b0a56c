//! The windows over which inputs are read and results are delivered.

use super::builder::{Draft, Graph};
use super::node::Tex;
use crate::Result;
use crate::image::{FileFormat, Header};
use crate::pixels::Rect;
use crate::shader::{Kernel, wgsl};

/// Which of a source's two windows a run needs.
#[derive(Clone, Copy)]
pub struct Windows {
    pub data: bool,
    pub display: bool,
}

impl Windows {
    /// Passes see both windows, so that light off screen blooms in, and light in a cropped render blooms out. A mere
    /// conversion sees only those that its files hold.
    pub fn needed(has_passes: bool, mut files: impl Iterator<Item = FileFormat> + Clone) -> Self {
        let has_exr = files.clone().any(|file| file == FileFormat::Exr);
        Self { data: has_passes || has_exr, display: has_passes || files.any(|file| file != FileFormat::Exr) }
    }

    /// The window over which each input is read, given which of them are sources. An input with another display window
    /// than theirs has nothing to line up with, and is stretched over them.
    pub fn of_inputs(self, inputs: &[(&Header, bool)], max_pixels: u64) -> Result<Vec<Rect>> {
        let own = |header: &Header| match (self.data, self.display) {
            (true, true) => header.data_window.union(header.display_window),
            (true, false) => header.data_window,
            (false, _) => header.display_window,
        };
        let window = |&(header, _): &(&Header, bool)| {
            let alike = inputs.iter().filter(|(other, _)| other.display_window == header.display_window);
            let lines_up = alike.clone().any(|(_, is_source)| *is_source);
            let window = alike
                .map(|(other, _)| own(other))
                .reduce(Rect::union)
                .filter(|_| lines_up)
                .unwrap_or(header.display_window);
            window.size.within(max_pixels).map_err(|error| error.context("the data and display windows together"))?;
            Ok(window)
        };
        inputs.iter().map(window).collect()
    }
}

impl Graph {
    /// Starts a node whose whole frame is a part of `tex`, measured from its corner.
    pub fn reframed(&mut self, tex: Tex, part: Rect) -> Draft<'_> {
        let frame_size = part.size.sides().map(|side| side as f64);
        self.cropped(tex, part).traits(|traits| (traits.frame_origin, traits.frame_size) = ([0.0; 2], frame_size))
    }

    /// Starts a node that holds only a part of `tex`, measured from its corner.
    pub fn cropped(&mut self, tex: Tex, part: Rect) -> Draft<'_> {
        let kernel = Kernel::new(wgsl!("common/crop")).with("corner", [part.x as i32, part.y as i32]);
        let below = self[tex].size.height as i64 - part.bottom();
        let draft = self.filter(kernel, tex, part.y.abs().max(below.abs()) as usize).channelwise();
        draft.traits(|traits| {
            traits.frame_origin = [traits.frame_origin[0] - part.x as f64, traits.frame_origin[1] - part.y as f64];
            (traits.size, traits.is_pyramid_level) = (part.size, false);
        })
    }
}
