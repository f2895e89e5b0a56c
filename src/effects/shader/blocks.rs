//! Settles `@if` blocks of several declarations. They are newer than wesl 0.4, the last that builds with Rust 1.95.

use std::ops::Range;

use wesl::{CompileOptions, Features, ModulePath, NoMangler, VirtualResolver};

use crate::shader::{code, mentions, span_of, statements};

/// A declaration or a block that has a condition.
struct Arm {
    whole: Range<usize>,
    attribute: Range<usize>,
    /// Whether it is an `@if`, and so starts a chain of arms.
    is_first: bool,
    /// Where its braces are, if it is a block.
    braces: Option<[usize; 2]>,
}

/// The text with the arms that do not hold made blank, and the braces of those that do. Every place in it stays.
pub fn without_blocks(text: &str, features: &Features) -> String {
    let mut text = text.to_string();
    loop {
        let arms = arms(&text);
        let chains =
            arms.chunk_by(|_, next| !next.is_first).filter(|chain| chain.iter().any(|arm| arm.braces.is_some()));
        let blanks: Vec<Range<usize>> = chains.flat_map(|chain| blanks(&text, chain, features)).flatten().collect();
        if blanks.is_empty() {
            return text;
        }
        blanks.into_iter().for_each(|span| text.replace_range(span.clone(), &" ".repeat(span.len())));
    }
}

fn arms(text: &str) -> Vec<Arm> {
    let mut arms: Vec<Arm> = Vec::new();
    for statement in statements(text) {
        let tokens = code(statement);
        let [start, end] = [tokens[0], tokens[tokens.len() - 1]].map(|token| span_of(token, text));
        let mut depth = 0;
        let closes = |token: &&str| {
            depth += i32::from(*token == "(") - i32::from(*token == ")");
            depth == 0 && matches!(*token, ")" | "else")
        };
        match (&tokens[..], tokens.iter().position(closes)) {
            (["@", kind @ ("if" | "elif" | "else"), ..], Some(last)) => arms.push(Arm {
                whole: start.start..end.end,
                attribute: start.start..span_of(tokens[last], text).end,
                is_first: *kind == "if",
                braces: tokens
                    .get(last + 1)
                    .filter(|token| **token == "{")
                    .map(|open| [span_of(open, text).start, end.start]),
            }),
            // An import may end in a brace and a semicolon.
            ([";"], _) => arms
                .last_mut()
                .filter(|arm| arm.whole.end == span_of(statement, text).start)
                .into_iter()
                .for_each(|arm| arm.whole.end = end.end),
            _ => {}
        }
    }
    arms
}

/// What is to be made blank of a chain. WESL judges the conditions, and later reports any that it cannot.
fn blanks(text: &str, chain: &[Arm], features: &Features) -> Option<Vec<Range<usize>>> {
    let (root, mut resolver) = (ModulePath::new_root(), VirtualResolver::new());
    let marks = chain
        .iter()
        .enumerate()
        .map(|(number, arm)| format!("{} const arm{number} = 0;", &text[arm.attribute.clone()]));
    resolver.add_module(root.clone(), marks.collect::<String>().into());
    let options = CompileOptions { features: features.clone(), keep_root: true, ..CompileOptions::default() };
    let kept = wesl::compile(&root, &resolver, &NoMangler, &options).ok()?.to_string();
    let of_arm = |(number, arm): (usize, &Arm)| match mentions(&kept, &format!("arm{number}")) {
        true => arm.braces.into_iter().flatten().map(|brace| brace..brace + 1).chain([arm.attribute.clone()]).collect(),
        false => vec![arm.whole.clone()],
    };
    Some(chain.iter().enumerate().flat_map(of_arm).collect())
}
