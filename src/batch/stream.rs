//! Frames on standard output: in order, and all in one layout.

use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use crate::image::{Alpha, FileFormat, Layout, Stamp};
use crate::processor::Rendered;
use crate::{Error, Result};

pub struct Stream {
    /// The job whose turn it is.
    turn: Mutex<usize>,
    turn_passed: Condvar,
    /// That of the first frame written.
    layout: OnceLock<Layout>,
    is_one_frame: bool,
    is_closed: AtomicBool,
}

impl Stream {
    pub fn new(frames: usize) -> Self {
        Self {
            turn: Mutex::new(0),
            turn_passed: Condvar::new(),
            layout: OnceLock::new(),
            is_one_frame: frames == 1,
            is_closed: AtomicBool::new(false),
        }
    }

    /// Whether the reader has gone away.
    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::Relaxed)
    }

    fn wait_for_turn(&self, job: usize) {
        let turn = self.turn.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.turn_passed.wait_while(turn, |turn| *turn < job));
    }

    /// Every job must end with this, whether or not it wrote.
    pub fn pass_turn(&self, job: usize) {
        self.wait_for_turn(job);
        *self.turn.lock().unwrap_or_else(PoisonError::into_inner) += 1;
        self.turn_passed.notify_all();
    }

    /// A stream has alpha if its first frame's source has, even if that frame is opaque.
    pub fn write(&self, job: usize, rendered: &Rendered, source_has_alpha: bool, stamp: Stamp) -> Result<()> {
        let image = &rendered.image;
        if self.layout.get().is_none() {
            self.wait_for_turn(job);
        }
        let has_alpha = !image.opaque || source_has_alpha && !self.is_one_frame;
        let own = Layout { channels: 3 + usize::from(has_alpha), ..image.pixels.layout() };
        let first = *self.layout.get_or_init(|| own);
        let is_raw = matches!(rendered.format, FileFormat::RawRgb | FileFormat::RawRgba);
        let difference = match () {
            () if is_raw && own.size != first.size => Some("size"),
            () if own.sample != first.sample => Some("depth"),
            () if !is_raw && !image.opaque && first.channels == 3 => Some("alpha"),
            () => None,
        };
        if let Some(difference) = difference {
            return Err(Error::new(format!("its {difference} differs from that of the stream's first frame"))
                .hint("write files instead, or make the frames alike"));
        }
        let encoded = rendered.encode(if first.channels == 4 { Alpha::Always } else { Alpha::UnlessOpaque }, stamp)?;

        self.wait_for_turn(job);
        let mut output = std::io::stdout().lock();
        match encoded.write_to(&mut output).and_then(|()| output.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_closed.store(true, Ordering::Relaxed),
            written => written.map_err(|error| Error::from(error).context("cannot write to standard output"))?,
        }
        Ok(())
    }
}
