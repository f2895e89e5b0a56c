//! The inputs that one run needs, on their way from their files to a device.
//!
//! A plan must know what each input's alpha holds. For an input that is decoded as its rows are needed, that can only
//! be guessed, so the guess is checked afterwards.

use std::collections::HashSet;
use std::sync::Arc;

use super::decode::{Surveyed, decode_whole, groups};
use super::frame::{Frame, Input};
use super::stored::Stored;
use crate::chain::{Binding, Chain, Sink, View, Wiring};
use crate::graph::{InputSpec, Windows};
use crate::image::{Coverage, Feed, Header, Image, Streamed};
use crate::memory::Need;
use crate::pixels::{Layout, Pixels, Pool, Rect};
use crate::{Error, Result, text};

pub struct Sources<'a> {
    entries: Vec<Entry<'a>>,
    bindings: Vec<Binding>,
    sinks: &'a [Sink],
    /// Each feed that is to be streamed, with its places among the entries.
    streams: Vec<(Vec<usize>, Surveyed<'a>)>,
    pool: &'a Pool,
    windows: Windows,
    max_pixels: u64,
}

struct Entry<'a> {
    name: String,
    state: State<'a>,
    /// What is known of it so far.
    header: Header,
    /// Whether `header.coverage` is more than a hope.
    is_guessed: bool,
    /// The window that the plan reads it over.
    window: Rect,
}

enum State<'a> {
    Decoded(Box<Image>),
    Stored(&'a Stored),
}

impl<'a> Sources<'a> {
    /// Takes those of a frame's inputs that the sinks need. `earlier` is what the alpha of the last frame's held.
    pub fn new(
        frame: &'a Frame,
        chain: &Chain,
        sinks: &'a [Sink],
        earlier: &[Coverage],
        max_pixels: u64,
        pool: &'a Pool,
    ) -> Result<Self> {
        let (used, bindings) = bind(frame, chain, sinks)?;
        let entry = |(place, (name, input)): (usize, (String, usize))| {
            let (state, mut header) = match &frame.inputs[input] {
                Input::Decoded(image) => (State::Decoded(image.clone()), image.header.clone()),
                Input::Stored(stored) => (State::Stored(stored), stored.outline.header.clone()),
                Input::Unreadable(error) => return Err(error.clone()),
            };
            let guess = earlier.get(place).filter(|_| header.declares_alpha && matches!(state, State::Stored(_)));
            header.coverage = guess.copied().unwrap_or(header.coverage);
            Ok(Entry {
                name,
                state,
                is_guessed: guess.is_some() || !header.declares_alpha,
                window: header.data_window,
                header,
            })
        };
        let entries = used.into_iter().enumerate().map(entry).collect::<Result<_>>()?;
        let windows = Windows::needed(!chain.passes.is_empty(), sinks.iter().map(Sink::format));
        let mut sources = Self { entries, bindings, sinks, streams: Vec::new(), pool, windows, max_pixels };
        sources.place().map_err(|error| frame.blame(error))?;
        Ok(sources)
    }

    /// Works out the window that each input is read over.
    fn place(&mut self) -> Result<()> {
        let is_source =
            |place: usize| self.bindings.iter().flat_map(|binding| &binding.views).any(|view| view.source == place);
        let headers: Vec<_> =
            self.entries.iter().enumerate().map(|(place, entry)| (&entry.header, is_source(place))).collect();
        let windows = self.windows.of_inputs(&headers, self.max_pixels)?;
        self.entries.iter_mut().zip(windows).for_each(|(entry, window)| entry.window = window);
        Ok(())
    }

    /// What a plan depends on, by what is known or guessed so far.
    pub fn wiring(&self) -> Wiring {
        let spec = |Entry { name, state, header, window, .. }: &Entry| {
            let (sample, has_alpha) = match state {
                State::Decoded(image) => (image.pixels.layout().sample, image.has_alpha()),
                State::Stored(stored) => (stored.outline.layout.sample, header.declares_alpha),
            };
            // The clear border around a cropped render makes a matte of an opaque picture.
            let has_clear_border = has_alpha && header.data_window.union(*window) != header.data_window;
            let coverage =
                if has_clear_border && header.coverage == Coverage::Opaque { Coverage::Matte } else { header.coverage };
            (name.clone(), InputSpec::new(header, sample, coverage, *window))
        };
        Wiring {
            inputs: self.entries.iter().map(spec).collect(),
            bindings: self.bindings.clone(),
            sinks: self.sinks.into(),
        }
    }

    /// Each input's name, what is known of it, and the window that the plan reads it over.
    pub fn each(&self) -> impl Iterator<Item = (&str, &Header, Rect)> {
        self.entries.iter().map(|entry| (&*entry.name, &entry.header, entry.window))
    }

    /// The memory that the inputs hold at most, and what decoding them takes besides.
    pub fn need(&self) -> (Need, Need) {
        let (mut held, mut decoding) = (Need::default(), Need::default());
        for Entry { state, header, window, .. } in &self.entries {
            let State::Stored(Stored { outline, .. }) = state else { continue };
            let padded = Layout { size: window.size, ..outline.layout };
            held = held
                + Need::shared(outline.layout.bytes())
                + Need::shared(if *window == header.data_window { 0 } else { padded.bytes() });
            decoding = decoding.max(outline.decoding);
        }
        (held, decoding)
    }

    /// The undecoded inputs, sorted into those that are decoded together.
    fn pending(&self) -> Vec<(Vec<usize>, Vec<&'a Stored>)> {
        let stored = |(place, entry): (usize, &Entry<'a>)| {
            if let State::Stored(stored) = entry.state { Some((place, stored)) } else { None }
        };
        let (places, layers): (Vec<_>, Vec<_>) = self.entries.iter().enumerate().filter_map(stored).unzip();
        groups(&layers)
            .into_iter()
            .map(|group| group.into_iter().map(|index| (places[index], layers[index])).unzip())
            .collect()
    }

    fn decode(&mut self, places: &[usize], layers: Vec<&Stored>) -> Result<()> {
        let guessed: Vec<_> = places.iter().map(|&place| self.entries[place].header.coverage).collect();
        for (&place, image) in places.iter().zip(decode_whole(layers, &guessed, self.pool)?) {
            let entry = &mut self.entries[place];
            (entry.header, entry.state) = (image.header.clone(), State::Decoded(image.into()));
        }
        // An orientation may have turned the picture.
        self.place()
    }

    /// Decodes the inputs whose headers tell too little to plan by.
    pub fn decode_uncertain(&mut self) -> Result<()> {
        let uncertain = self.pending().into_iter().filter(|(_, layers)| layers[0].outline.feed.is_none());
        uncertain.into_iter().try_for_each(|(places, layers)| self.decode(&places, layers))
    }

    /// Decodes the remaining inputs, but for those that the device `can_stream` in bands of so many rows.
    pub fn decode_or_stream(&mut self, can_stream: impl Fn(&[usize], usize) -> Result<(), &'static str>) -> Result<()> {
        self.streams.clear();
        for (places, layers) in self.pending() {
            let feed = Surveyed::new(layers.clone())?;
            let own = || places.iter().map(|&place| &self.entries[place]);
            let verdict = match () {
                () if own().any(|entry| entry.window != entry.header.data_window) => Err("its windows differ"),
                () if layers.iter().any(|layer| layer.options.alpha.is_some()) => Err("its alpha is overridden"),
                () if own().any(|entry| entry.header.coverage == Coverage::Unused) => Err("its alpha seems unused"),
                () => can_stream(&places, feed.band_rows()),
            };
            if let Err(reason) = verdict {
                log::info!("{}: decoded whole, because {reason}", self.describe(&places));
                self.decode(&places, layers)?;
                continue;
            }
            if own().any(|entry| !entry.is_guessed) {
                for (&place, coverage) in places.iter().zip(feed.guess_coverage(self.pool)?) {
                    (self.entries[place].header.coverage, self.entries[place].is_guessed) = (coverage, true);
                }
            }
            self.streams.push((places, feed));
        }
        Ok(())
    }

    /// The pixels of each input that is whole, over the window that the plan reads.
    pub fn whole(&self) -> Result<Vec<Option<Arc<Pixels>>>> {
        let pixels = |entry: &Entry| match &entry.state {
            State::Decoded(image) => Ok(Some(image.rewindowed(entry.window)?.pixels)),
            State::Stored(_) => Ok(None),
        };
        self.entries.iter().map(pixels).collect()
    }

    pub fn streams(&self) -> Vec<Streamed<'_>> {
        let layout = |&place: &usize| match &self.entries[place] {
            Entry { state: State::Stored(stored), header, .. } => stored.layout(header.coverage),
            _ => unreachable!("a decoded input is not streamed"),
        };
        let streams = self.streams.iter();
        streams
            .map(|(places, feed)| Streamed {
                feed,
                inputs: places.clone(),
                layouts: places.iter().map(layout).collect(),
            })
            .collect()
    }

    /// After a run, takes in what streaming found. It fails if a file could not be decoded. If a guess was wrong, it
    /// decodes every input whole and gives false, and the run must be made again.
    pub fn confirm(&mut self) -> Result<bool> {
        let mut were_right = true;
        for (places, feed) in std::mem::take(&mut self.streams) {
            if let Some(Some(error)) = feed.failure.get() {
                return Err(error.clone());
            }
            let mut is_right = feed.failure.get().is_none();
            for (&place, header) in places.iter().zip(feed.headers().unwrap_or_default()) {
                is_right &= std::mem::replace(&mut self.entries[place].header, header).coverage
                    == self.entries[place].header.coverage;
            }
            match is_right {
                true => log::info!("{}: decoded as its rows were needed", self.describe(&places)),
                false => log::info!(
                    "{}: the guess at its alpha was wrong, so the frame is run again",
                    self.describe(&places)
                ),
            }
            were_right &= is_right;
        }
        if !were_right {
            self.decode_or_stream(|_, _| Err("its frame is being run again"))?;
        }
        Ok(were_right)
    }

    fn describe(&self, places: &[usize]) -> String {
        let names = text::list(places.iter().map(|&place| &self.entries[place].name));
        match self.entries[places[0]].state {
            State::Stored(stored) => format!("{} ({names})", stored.file.path().display()),
            State::Decoded(_) => names,
        }
    }
}

/// Inputs of a frame, each with a name for its texture.
type Used = Vec<(String, usize)>;

/// The inputs that the sinks need, and the frame's bindings with their places in that list.
fn bind(frame: &Frame, chain: &Chain, sinks: &[Sink]) -> Result<(Used, Vec<Binding>)> {
    let mut used = Used::new();
    let mut place = |name: &str, input: usize| {
        used.iter().position(|(_, known)| *known == input).unwrap_or_else(|| {
            used.push((name.into(), input));
            used.len() - 1
        })
    };
    let mut bindings = Vec::new();
    for (index, Binding { layer, views }) in frame.bindings.iter().enumerate() {
        let own = || sinks.iter().filter(|sink| sink.layer == index);
        let needed: HashSet<&str> = own().flat_map(|sink| chain.needs(sink)).collect();
        let count = if own().any(Sink::takes_all_views) { views.len() } else { own().count().min(1) };
        let renumber = |view: &View| {
            let source = place(layer.as_ref().unwrap_or(&chain.source), view.source);
            let is_there = |input: &&crate::chain::Input| {
                input.usual_names.is_empty() || view.named.iter().any(|(name, _)| *name == input.name)
            };
            let named =
                chain.inputs.iter().filter(|input| needed.contains(&*input.name)).filter(is_there).map(|input| {
                    let (name, found) = view.named.iter().find(|(name, _)| *name == input.name).ok_or_else(|| {
                        Error::new(format!("the frame lacks `{}` of the chain's `[inputs]`", input.name))
                            .hint("read it with `Processor::read`, or give it with `Frame::with_input`")
                    })?;
                    Ok((name.clone(), place(name, *found)))
                });
            Ok(View { source, named: named.collect::<Result<_>>()? })
        };
        bindings
            .push(Binding { layer: layer.clone(), views: views[..count].iter().map(renumber).collect::<Result<_>>()? });
    }
    Ok((used, bindings))
}
