//! Gives a piece of WGSL a namespace, which the language lacks, so that any kernels can share a module.

use std::collections::HashSet;

use super::tokens::{is_space, tokens};

/// The code after its directives, which may stand only at the start of a module.
pub fn without_directives(source: &str) -> String {
    let mut tokens = tokens(source).peekable();
    while let Some(token) =
        tokens.next_if(|token| is_space(token) || ["enable", "requires", "diagnostic"].contains(token))
    {
        if !is_space(&token) {
            tokens.find(|&token| token == ";");
        }
    }
    tokens.collect()
}

/// The names declared at module scope.
pub fn declared(source: &str) -> HashSet<&str> {
    let mut names = HashSet::new();
    let mut depth = 0;
    let mut tokens = tokens(source).filter(|token| !is_space(token)).peekable();
    while let Some(token) = tokens.next() {
        match token {
            "{" => depth += 1,
            "}" => depth -= 1,
            "fn" | "struct" | "const" | "alias" | "override" | "var" if depth == 0 => {
                if tokens.peek() == Some(&"<") {
                    tokens.find(|&token| token == ">");
                }
                names.extend(tokens.next());
            }
            _ => {}
        }
    }
    names
}

/// Puts `prefix` before every use of a name declared at module scope. Members and attributes keep their names.
pub fn prefixed(source: &str, prefix: &str) -> String {
    let names = declared(source);
    let tokens: Vec<&str> = tokens(source).collect();
    let mut renamed = String::with_capacity(2 * source.len());
    let (mut previous, mut in_struct) = ("", false);
    for (index, token) in tokens.iter().enumerate() {
        let declares_member = || in_struct && tokens[index + 1..].iter().find(|next| !is_space(next)) == Some(&":");
        if !matches!(previous, "." | "@") && names.contains(token) && !declares_member() {
            renamed += prefix;
        }
        renamed += token;
        in_struct = *token == "struct" || (in_struct && *token != "}");
        previous = if is_space(token) { previous } else { token };
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_globals_but_not_members_swizzles_attributes_or_locals() {
        let source = "const x = 1; /* fn a /* b */ */ struct size { @size(4) x : f32 } var<private> p: size;\n\
                      fn f(v: vec2f) -> f32 { let a = v.x + p.x; return a + x; } // fn v";
        let expected = "const n_x = 1; /* fn a /* b */ */ struct n_size { @size(4) x : f32 } var<private> n_p: n_size;\n\
                        fn n_f(v: vec2f) -> f32 { let a = v.x + n_p.x; return a + n_x; } // fn v";
        assert_eq!(prefixed(source, "n_"), expected);
    }
}
