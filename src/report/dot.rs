//! The plan as a Graphviz graph.

use std::fmt::Write;

use super::PlanReport;
use crate::text::printable;

/// Lines as one quoted label. Graphviz gives meaning to backslashes and to HTML entities, even in quotes.
fn label<S: AsRef<str>>(lines: impl IntoIterator<Item = S>) -> String {
    let escaped = |line: S| printable(line.as_ref()).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escaped).collect::<Vec<_>>().join("\\n"))
}

impl PlanReport {
    /// The graph in the DOT language: boxes for steps with their merged passes, and ovals for textures.
    pub fn to_dot(&self) -> String {
        let mut dot =
            format!("digraph plan {{\n  label={};\n  node [fontname=\"sans-serif\"];\n", label([self.title()]));
        for (index, texture) in self.textures.iter().enumerate() {
            let place = texture.slot.map_or("input".into(), |slot| format!("slot {slot}"));
            let _ = writeln!(
                dot,
                "  texture{index} [label={}];",
                label([&texture.name, &format!("{} {}", texture.size, texture.format), &place])
            );
        }
        let texture = |name: &String| {
            self.textures.iter().position(|texture| texture.name == *name).expect("textures have distinct names")
        };
        for (index, step) in self.passes.iter().enumerate() {
            let _ = writeln!(
                dot,
                "  step{index} [shape=box, style=filled, label={}];",
                label(if step.merged.is_empty() { std::slice::from_ref(&step.name) } else { &step.merged })
            );
            for read in &step.reads {
                let _ = writeln!(dot, "  texture{} -> step{index};", texture(read));
            }
            let _ = match step.format {
                Some(_) => writeln!(dot, "  step{index} -> texture{};", texture(&step.writes)),
                None => writeln!(
                    dot,
                    "  bins{index} [shape=note, label={}];\n  step{index} -> bins{index};",
                    label([&step.writes])
                ),
            };
        }
        dot + "}\n"
    }
}
