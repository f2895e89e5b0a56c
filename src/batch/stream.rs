//! Frames down one stream: in order, all in one layout, and one for each frame of the shot.

use std::path::Path;
use std::str::FromStr;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use crate::files::Stream;
use crate::formats::{Encoded, Movie, Stamp, Writing};
use crate::image::FileFormat;
use crate::pixels::Layout;
use crate::turns::{Turn, Turns};
use crate::{Error, Result, text};

/// What stands in a stream for a frame that is missing or fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Missing {
    /// The frame before it. At the start of the shot, the first good frame.
    #[default]
    Hold,
    /// A black frame.
    Black,
    /// Nothing, so that later frames come early.
    Skip,
}

impl FromStr for Missing {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        text::choose("stand-in", name, &[("hold", Self::Hold), ("black", Self::Black), ("skip", Self::Skip)])
    }
}

pub struct FrameStream {
    turns: Turns,
    missing: Missing,
    /// That of the first frame written.
    layout: OnceLock<Layout>,
    is_one_frame: bool,
    /// Set once the reader has gone away, the run has been stopped, or a write has failed and left half a frame.
    ending: OnceLock<Result<()>>,
    output: Mutex<Output>,
}

enum Outlet {
    Stream(Stream),
    Movie(Movie),
}

struct Output {
    file: Outlet,
    /// What is written for a missing frame.
    stand_in: Option<Encoded>,
    /// How many frames went missing before there was a stand-in.
    owed: usize,
}

/// A job's place in the stream, which passes to the next job when this is dropped.
pub struct Slot<'a> {
    stream: &'a FrameStream,
    turn: Turn<'a>,
}

impl FrameStream {
    pub fn open(path: &Path, format: FileFormat, frames: usize, missing: Missing) -> Result<Self> {
        let file = if format.is_movie() {
            Outlet::Movie(Movie::open(path, format)?)
        } else {
            Outlet::Stream(Stream::open(path)?)
        };
        Ok(Self {
            turns: Turns::default(),
            missing,
            layout: OnceLock::new(),
            is_one_frame: frames == 1,
            ending: OnceLock::new(),
            output: Mutex::new(Output { file, stand_in: None, owed: 0 }),
        })
    }

    /// Every job must take its slot, whether or not it writes.
    pub fn slot(&self, job: usize) -> Slot<'_> {
        Slot { stream: self, turn: self.turns.take(job) }
    }

    pub fn has_ended(&self) -> bool {
        self.ending.get().is_some()
    }

    /// Fails if any of the data was not accepted. A movie appears only if the run `is_complete`.
    pub fn close(self, is_complete: bool) -> Result<()> {
        let was_ended = self.ending.into_inner().transpose()?.is_some();
        match self.output.into_inner().unwrap_or_else(PoisonError::into_inner).file {
            Outlet::Stream(stream) => stream.close(),
            Outlet::Movie(movie) if is_complete && !was_ended => movie.close(),
            Outlet::Movie(_) => Ok(()),
        }
    }

    fn send(&self, file: &mut Outlet, frame: &mut Encoded) -> Result<()> {
        if !self.has_ended() {
            let (sent, is_reader_gone) = match file {
                Outlet::Stream(stream) => (stream.write(|to| frame.write_to(to)), stream.is_reader_gone),
                Outlet::Movie(movie) => (movie.write(frame), false),
            };
            if sent.is_err() || is_reader_gone {
                self.ending.get_or_init(|| sent);
            }
        }
        if self.has_ended() { Err(Error::stopped()) } else { Ok(()) }
    }

    /// A stream has alpha if its first frame's source has, even if that frame is opaque.
    fn has_alpha(&self, Writing { image, format, .. }: &Writing, source_has_alpha: bool) -> Result<bool> {
        let has_alpha = !image.opaque || source_has_alpha && !self.is_one_frame;
        let own = Layout { channels: 3 + usize::from(has_alpha), ..image.pixels.layout() };
        let first = *self.layout.get_or_init(|| own);
        let is_raw = matches!(format, FileFormat::RawRgb | FileFormat::RawRgba) || format.is_movie();
        let difference = match () {
            () if is_raw && own.size != first.size => "size",
            () if own.sample != first.sample => "depth",
            () if !is_raw && !image.opaque && first.channels == 3 => "alpha",
            () => return Ok(first.channels == 4),
        };
        Err(Error::new(format!("its {difference} differs from that of the stream's first frame"))
            .hint("write files instead, or make the frames alike"))
    }
}

impl Slot<'_> {
    /// Writes a frame in its turn. `before_waiting` is called before any wait for earlier frames.
    pub fn write(&self, frame: Writing, source_has_alpha: bool, before_waiting: impl Fn()) -> Result<()> {
        let stream = self.stream;
        if stream.layout.get().is_none() {
            before_waiting();
            self.turn.wait();
        }
        let frame = Writing { forces_alpha: stream.has_alpha(&frame, source_has_alpha)?, ..frame };
        let mut encoded = frame.encode()?;
        before_waiting();
        let Output { file, stand_in, owed } = &mut *self.output();
        if let Outlet::Movie(movie) = file
            && let Err(error) = movie.start(&frame)
        {
            stream.ending.get_or_init(|| Err(error));
        }
        if stream.missing == Missing::Black && stand_in.is_none() {
            *stand_in = Some(
                Writing { image: &frame.image.blackened()?, other_views: &[], stamp: Stamp(0), ..frame }.encode()?,
            );
        }
        for _ in 0..std::mem::take(owed) {
            stream.send(file, stand_in.as_mut().unwrap_or(&mut encoded))?;
        }
        stream.send(file, &mut encoded)?;
        if stream.missing == Missing::Hold {
            *stand_in = Some(encoded);
        }
        Ok(())
    }

    /// Writes the stand-in for a frame that failed, and says what that is.
    pub fn fill(&self) -> Result<&'static str> {
        let Output { file, stand_in, owed } = &mut *self.output();
        match (self.stream.missing, stand_in.as_mut()) {
            (Missing::Skip, _) => {}
            (_, Some(stand_in)) => self.stream.send(file, stand_in)?,
            (_, None) => *owed += 1,
        }
        Ok(match (self.stream.missing, stand_in) {
            (Missing::Skip, _) => "the stream is a frame short",
            (Missing::Black, Some(_)) => "a black frame stands in for it",
            (Missing::Black, None) => "a black frame stands in for it, if a good one follows",
            (Missing::Hold, Some(_)) => "the frame before it is held",
            (Missing::Hold, None) => "the first good frame stands in for it, if one follows",
        })
    }

    /// Ends the stream at this job, which was stopped, so that no later frame takes its place.
    pub fn end(&self) {
        self.turn.wait();
        self.stream.ending.get_or_init(|| Ok(()));
    }

    fn output(&self) -> MutexGuard<'_, Output> {
        self.turn.wait();
        self.stream.output.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
