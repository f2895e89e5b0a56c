//! Finds each reference's partner among the files to test.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::batch::{InputFile, find};
use crate::files::is_pipe;
use crate::formats::is_image_name;
use crate::pattern::frame_in_name;
use crate::{Error, Result};

/// A reference and a test, of which one may be missing.
pub type Pair = [Option<InputFile>; 2];

/// What partners may have in common, from the surest down.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Name(OsString),
    Frame(i64),
}

/// Gives the key of a reference, on side 0, or of a test, on side 1.
type KeyOf<'a> = &'a dyn Fn(usize, &InputFile) -> Option<Key>;

pub fn find_pairs(reference: &Path, test: &Path) -> Result<Vec<Pair>> {
    if is_pipe(reference) && is_pipe(test) {
        return Err(Error::new("standard input can be read only once").hint("give `-` once"));
    }
    let arguments = [reference, test];
    let mut sides = [files(reference, test)?, files(test, reference)?];
    if let [[only], [other]] = [&sides[0][..], &sides[1][..]]
        && arguments.iter().any(|argument| [&only.path, &other.path].contains(&&argument.to_path_buf()))
    {
        return Ok(vec![[Some(only.clone()), Some(other.clone())]]);
    }
    let name = |side: usize, file: &InputFile| match arguments[side].is_dir() {
        true => file.path.strip_prefix(arguments[side]).unwrap_or(&file.path).to_path_buf(),
        false => file.path.file_name().unwrap_or_default().into(),
    };
    let are_shots = arguments.iter().all(|argument| !argument.is_dir());
    // Unless they are a shot's, files of other names have nothing to do with each other.
    let is_one_shot = |files: &[InputFile]| files.windows(2).all(|pair| pair[0].frame < pair[1].frame);
    let has_frames = are_shots && sides.iter().all(|files| is_one_shot(files));
    let keys: [KeyOf; 3] = [
        &|side, file| Some(Key::Name(name(side, file).into())),
        &|side, file| Some(Key::Name(name(side, file).with_extension("").into())),
        &|_, file| file.frame.filter(|_| has_frames).map(Key::Frame),
    ];
    let mut pairs: Vec<Pair> = Vec::new();
    for key in keys {
        let mut groups: HashMap<Option<Key>, [Vec<InputFile>; 2]> = HashMap::new();
        for (side, files) in sides.iter_mut().enumerate() {
            files.drain(..).for_each(|file| groups.entry(key(side, &file)).or_default()[side].push(file));
        }
        for (key, mut group) in groups {
            if key.is_some() && group.iter().all(|files| files.len() == 1) {
                pairs.push(group.each_mut().map(Vec::pop));
            }
            sides.iter_mut().zip(group).for_each(|(left, files)| left.extend(files));
        }
    }
    let [references, tests] = sides;
    pairs.extend(references.into_iter().map(|file| [Some(file), None]));
    pairs.extend(tests.into_iter().map(|file| [None, Some(file)]));
    pairs.sort_by_cached_key(|pair| {
        let (side, file) = (usize::from(pair[0].is_none()), known(pair));
        (file.frame.filter(|_| has_frames), name(side, file), file.path.clone())
    });
    Ok(pairs)
}

/// The reference, or the test if there is none.
pub fn known(pair: &Pair) -> &InputFile {
    pair.iter().flatten().next().expect("a pair has a file")
}

/// The files that an argument stands for. Beside a lone file, a folder stands for its file of that name.
fn files(argument: &Path, other: &Path) -> Result<Vec<InputFile>> {
    let numbered = |path: PathBuf| InputFile { frame: frame_in_name(&path), path };
    if !argument.is_dir() {
        let mut shot = find(&[argument.into()], None, false)?.shot;
        shot.retain(|file| file.path == argument || file.path.exists());
        return Ok(shot);
    }
    if let Some(name) = other.file_name().filter(|_| other.is_file()) {
        return Ok(vec![numbered(argument.join(name))]);
    }
    let is_hidden =
        |entry: &walkdir::DirEntry| entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut found = Vec::new();
    for entry in walkdir::WalkDir::new(argument).follow_links(true).into_iter().filter_entry(|entry| !is_hidden(entry))
    {
        let entry = entry.map_err(|error| Error::new(error).hint("check the folder's links and permissions"))?;
        found.extend(Some(entry.into_path()).filter(|path| is_image_name(path) && !path.is_dir()).map(numbered));
    }
    if found.is_empty() {
        return Err(Error::new("there are no images in this folder").hint("check the path").in_file(argument));
    }
    Ok(found)
}
