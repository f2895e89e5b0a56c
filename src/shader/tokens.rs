//! Splits WGSL into tokens, for work on its text.

use std::collections::BTreeSet;
use std::ops::Range;

/// Splits WGSL into words, single other characters, and runs of space and comments.
pub fn tokens(mut source: &str) -> impl Iterator<Item = &str> {
    let is_word = |c: char| c == '_' || c.is_alphanumeric() || !(c.is_ascii() || c.is_whitespace());
    std::iter::from_fn(move || {
        let first = source.chars().next()?;
        let run = |belongs: &dyn Fn(char) -> bool| source.find(|c| !belongs(c)).unwrap_or(source.len());
        let len = match first {
            '/' if source.starts_with("//") => run(&|c| !matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')),
            '/' if source.starts_with("/*") => block_comment_len(source),
            _ if is_word(first) => run(&is_word),
            _ if first.is_whitespace() => run(&char::is_whitespace),
            _ => 1,
        };
        let token;
        (token, source) = source.split_at(len);
        Some(token)
    })
}

/// Block comments nest.
fn block_comment_len(source: &str) -> usize {
    let (mut depth, mut at) = (0, 0);
    while let Some(pair) = source.as_bytes().get(at..at + 2) {
        (depth, at) = match pair {
            b"/*" => (depth + 1, at + 2),
            b"*/" if depth == 1 => return at + 2,
            b"*/" => (depth - 1, at + 2),
            _ => (depth, at + 1),
        };
    }
    source.len()
}

/// Comments count as space.
pub fn is_space(token: &&str) -> bool {
    token.starts_with(char::is_whitespace) || token.starts_with("//") || token.starts_with("/*")
}

/// Whether the code, comments aside, has the word.
pub fn mentions(source: &str, name: &str) -> bool {
    tokens(source).any(|token| token == name)
}

pub fn has_attribute(source: &str, name: &str) -> bool {
    code(source).windows(2).any(|pair| pair == ["@", name])
}

/// The tokens that are not space.
pub fn code(source: &str) -> Vec<&str> {
    tokens(source).filter(|token| !is_space(token)).collect()
}

/// Where a token lies in the source that it was taken from.
pub fn span_of(token: &str, source: &str) -> Range<usize> {
    let start = source.as_bytes().element_offset(&token.as_bytes()[0]).expect("it is a part of the source");
    start..start + token.len()
}

/// The declarations and directives of a module, each with the comments before it.
pub fn statements(source: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for token in tokens(source) {
        depth += i32::from(token == "{") - i32::from(token == "}");
        if depth == 0 && matches!(token, ";" | "}") {
            let end = span_of(token, source).end;
            found.push(&source[std::mem::replace(&mut start, end)..end]);
        }
    }
    found
}

/// The names in the arguments of attributes of these kinds.
pub fn attribute_words<'a>(source: &'a str, attributes: &[&str]) -> BTreeSet<&'a str> {
    let code = code(source);
    let starts = (2..code.len()).filter(|&index| code[index - 2] == "@" && attributes.contains(&code[index - 1]));
    let arguments = starts.flat_map(|start| code[start..].iter().take_while(|token| **token != ")"));
    arguments.copied().filter(|token| token.starts_with(char::is_alphabetic)).collect()
}
