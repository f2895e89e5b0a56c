//! The WGSL that a user's files come to, and the way back from a place in it to a place in them.

use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;

use super::text::Text;
use crate::diagnostic::Location;
use crate::shader::{code, span_of};

pub struct Source {
    pub text: String,
    whole: Location,
    /// Each declaration, if the text was linked. Otherwise its places are those of the file.
    pub pieces: Vec<Piece>,
    /// What its own file calls each name that had to be changed.
    pub own_names: HashMap<String, String>,
    /// The files that it imports.
    pub files: Vec<PathBuf>,
    /// The text of all its files, with what features have left out.
    pub written: String,
}

pub struct Piece {
    pub start: usize,
    pub at: Location,
}

/// How many tokens on either side tell which of several equal ones is meant.
const CONTEXT: usize = 6;

impl Source {
    pub fn new(Text { wgsl, whole }: &Text) -> Self {
        let (text, written, whole) = (wgsl.clone(), wgsl.clone(), whole.clone());
        Self { text, whole, pieces: Vec::new(), own_names: HashMap::new(), files: Vec::new(), written }
    }

    pub fn own_name<'a>(&'a self, name: &'a str) -> &'a str {
        self.own_names.get(name).map_or(name, String::as_str)
    }

    /// A compiler's message, with the names that the user wrote.
    pub fn in_own_names(&self, message: &str) -> String {
        let mut names: Vec<_> = self.own_names.iter().collect();
        names.sort_by_key(|(changed, _)| std::cmp::Reverse(changed.len()));
        names.into_iter().fold(message.into(), |message, (changed, own)| message.replace(changed, own))
    }

    /// Linking lays a declaration out anew, so the place is found again by the tokens around it.
    pub fn at(&self, span: Range<usize>) -> Location {
        let Some(piece) = self.pieces.iter().rfind(|piece| piece.start <= span.start) else {
            return self.whole.at(span);
        };
        let (linked, written) = (code(&self.text[piece.start..]), code(piece.at.text()));
        let Some(own) = linked.iter().position(|token| span_of(token, &self.text).end > span.start) else {
            return piece.at.clone();
        };
        let is_same = |own: Option<usize>, other: Option<usize>| {
            let pair = own.and_then(|own| linked.get(own)).zip(other.and_then(|other| written.get(other)));
            pair.is_some_and(|(own, other)| self.own_name(own) == *other)
        };
        let likeness = |&other: &usize| {
            let alike = |step: usize| {
                usize::from(is_same(Some(own + step), Some(other + step)))
                    + usize::from(is_same(own.checked_sub(step), other.checked_sub(step)))
            };
            ((0..=CONTEXT).map(alike).sum::<usize>(), std::cmp::Reverse(other.abs_diff(own)))
        };
        let found = (0..written.len()).max_by_key(likeness);
        found.map_or(piece.at.clone(), |token| piece.at.within(span_of(written[token], piece.at.text())))
    }
}
