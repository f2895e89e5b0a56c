//! Measures how deeply WGSL nests before naga sees it, since naga recurses once for each level.

use super::tokens::{is_space, span_of, tokens};

/// The offset at which an expression first nests deeper than `limit`. Each operator of a chain, such as a long sum, is
/// one level, and so is each `else`.
pub fn too_deep_at(source: &str, limit: usize) -> Option<usize> {
    /// What is known between an open bracket and its partner.
    #[derive(Default)]
    struct Level {
        /// Of the item being read: its own operators, and the depth of its deepest bracket.
        operators: usize,
        inner: usize,
        /// The depth of the deepest item so far.
        deepest: usize,
    }
    let mut open = vec![Level::default()];
    let mut tokens = tokens(source).filter(|token| !is_space(token)).peekable();
    while let Some(token) = tokens.next() {
        let next = tokens.peek().copied().unwrap_or_default();
        if matches!(token, ")" | "]" | "}") && open.len() > 1 {
            let closed = open.pop()?.deepest;
            let outer = open.last_mut()?;
            outer.inner = outer.inner.max(closed + 1);
        }
        let level = open.last_mut()?;
        match token {
            "." if !next.starts_with(char::is_alphabetic) => {}
            "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "!" | "~" | "." | "[" | "else" => level.operators += 1,
            _ => {}
        }
        level.deepest = level.deepest.max(level.operators + level.inner);
        if matches!(token, "," | ";") || token == "}" && next != "else" {
            (level.operators, level.inner) = (0, 0);
        }
        if level.deepest > limit {
            return Some(span_of(token, source).start);
        }
        if matches!(token, "(" | "[" | "{") {
            open.push(Level::default());
        }
    }
    None
}
