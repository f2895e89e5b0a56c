//! The plan as text.

use std::fmt::{self, Write};

use super::PlanReport;
use super::plan::StepReport;
use crate::text::{count, printable};

fn bytes(bytes: u64) -> String {
    match bytes {
        ..10_000 => format!("{bytes} B"),
        10_000..1_000_000 => format!("{:.1} kB", bytes as f64 / 1e3),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// At least three significant digits.
pub fn three_digits(number: f64) -> String {
    format!("{number:.0$}", (2.0 - number.log10().floor()).clamp(0.0, 9.0) as usize)
}

/// Lays cells out in columns, with those whose heading is in `numeric` to the right.
pub fn columns(rows: &[Vec<String>], numeric: &[&str]) -> String {
    let rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let widths: Vec<usize> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0))
        .collect();
    let mut text = String::new();
    for row in &rows {
        let cells = row.iter().zip(&widths).zip(&rows[0]).map(|((cell, width), heading)| {
            if numeric.contains(&heading.as_str()) { format!("  {cell:>width$}") } else { format!("  {cell:width$}") }
        });
        let _ = writeln!(text, "{}", cells.collect::<String>().trim_end());
    }
    text
}

impl StepReport {
    fn layer_table(&self) -> String {
        let heading = [&*self.name, "size", "inputs", "outputs", "multiply-adds", "moved"].map(String::from).to_vec();
        let rows = self.layers.iter().map(|layer| {
            let [inputs, outputs] = [layer.inputs, layer.outputs].map(|channels| channels.to_string());
            let work = format!("{} G", three_digits(layer.multiply_adds as f64 / 1e9));
            vec![layer.name.clone(), layer.size.to_string(), inputs, outputs, work, bytes(layer.bytes)]
        });
        let numeric = ["inputs", "outputs", "multiply-adds", "moved"];
        columns(&[heading].into_iter().chain(rows).collect::<Vec<_>>(), &numeric)
    }

    pub(super) fn title(&self) -> String {
        if self.merged.is_empty() { self.name.clone() } else { self.merged.join(" + ") }
    }
}

impl PlanReport {
    pub(super) fn title(&self) -> String {
        let (origin, manner) = (
            if self.built_in { " (built-in)" } else { "" },
            if self.as_engine { ", as an engine would run it" } else { "" },
        );
        format!("{}{origin} at {}{manner}", printable(&self.chain), self.size)
    }

    /// With `wiring`, it shows what each step reads and writes.
    pub(super) fn steps(&self, wiring: bool) -> String {
        let is_timed = self.passes.iter().any(|step| step.time_ms.is_some());
        let select = |[number, step, reads, writes, size, format, slot, moved, time, rate]: [String; 10]| {
            let wired = [reads, writes].into_iter().filter(|_| wiring);
            [number, step]
                .into_iter()
                .chain(wired)
                .chain([size, format, slot, moved])
                .chain([time, rate].into_iter().filter(|_| is_timed))
                .collect()
        };
        let heading =
            ["#", "step", "reads", "writes", "size", "format", "slot", "moved", "ms", "GB/s"].map(String::from);
        let steps = self.passes.iter().enumerate().map(|(index, step)| {
            [
                (index + 1).to_string(),
                step.title(),
                step.reads.join(", "),
                step.writes.clone(),
                step.size.to_string(),
                step.format.map_or("bins".into(), |format| format.to_string()),
                step.slot.map_or("-".into(), |slot| slot.to_string()),
                bytes(step.bytes),
                format!("{:.3}", step.time_ms.unwrap_or_default()),
                three_digits(step.effective_gbps.unwrap_or_default()),
            ]
        });
        columns(
            &[heading].into_iter().chain(steps).map(select).collect::<Vec<_>>(),
            &["#", "slot", "moved", "ms", "GB/s"],
        )
    }

    /// One row for each of the chain's passes that ran. A step that holds several is billed to the last.
    pub(super) fn by_pass(&self) -> String {
        let pass_of = |label: &String| {
            let is_own =
                |name: &str| label.strip_prefix(name).is_some_and(|stage| stage.is_empty() || stage.starts_with('.'));
            self.pass_names.iter().map(|(name, _)| name).filter(|name| is_own(name)).max_by_key(|name| name.len())
        };
        let rows = self.pass_names.iter().filter_map(|(name, effect)| {
            let is_own = |label| pass_of(label) == Some(name);
            let last = self.passes.iter().rfind(|step| step.merged.iter().any(is_own))?;
            let own = || self.passes.iter().filter(|step| step.merged.last().is_some_and(is_own));
            let (steps, moved) = match own().count() {
                0 => ("merged".into(), String::new()),
                steps => (steps.to_string(), bytes(own().map(|step| step.bytes).fold(0, u64::saturating_add))),
            };
            Some(vec![name.clone(), effect.to_string(), last.size.to_string(), steps, moved])
        });
        let rows: Vec<_> =
            [["pass", "effect", "size", "steps", "moved"].map(String::from).to_vec()].into_iter().chain(rows).collect();
        if rows.len() > 1 { columns(&rows, &["steps", "moved"]) } else { String::new() }
    }

    pub(super) fn totals(&self) -> String {
        let time: Option<f64> = self.passes.iter().map(|step| step.time_ms).sum();
        format!(
            "{}{}, {} ({} reused); {} moved, {} at the peak, {} transferred",
            count(self.passes.len(), "step"),
            time.map_or(String::new(), |time| format!(" in {time:.3} ms")),
            count(self.physical_textures, "texture"),
            self.reuse_count,
            bytes(self.total_bytes),
            bytes(self.peak_bytes),
            bytes(self.transfer_bytes),
        )
    }

    /// One row for each texture, with a mark under each step that it lives through.
    fn lifetimes(&self) -> String {
        let heading = ["texture", "slot", "lifetime", ""].map(String::from).to_vec();
        let rows = self.textures.iter().map(|texture| {
            let (first, last) =
                (texture.written_by.unwrap_or(0), texture.last_read_by.unwrap_or(self.passes.len().saturating_sub(1)));
            let start = texture.written_by.map_or("input".into(), |step| (step + 1).to_string());
            let end = texture.last_read_by.map_or("output".into(), |step| (step + 1).to_string());
            let bar =
                (0..self.passes.len()).map(|step| if (first..=last).contains(&step) { '#' } else { '.' }).collect();
            vec![
                texture.name.clone(),
                texture.slot.map_or("-".into(), |slot| slot.to_string()),
                format!("{start} to {end}"),
                bar,
            ]
        });
        columns(&[heading].into_iter().chain(rows).collect::<Vec<_>>(), &["slot"])
    }
}

/// The whole plan, as tables.
impl fmt::Display for PlanReport {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "{}\n\n{}", self.title(), self.steps(true))?;
        for network in self.passes.iter().filter(|step| !step.layers.is_empty()) {
            writeln!(f, "{}", network.layer_table())?;
        }
        writeln!(f, "{}\n{}", self.lifetimes(), self.totals())?;
        if let (Some(fps), Some(gbps)) = (self.rates.fps, self.rates.gbps) {
            writeln!(f, "{gbps:.3} GB/s at {fps} fps")?;
        }
        if let (Some(budget), Some(max_fps)) = (self.rates.budget_gbps, self.rates.max_fps) {
            writeln!(f, "{max_fps:.1} fps at most under {budget} GB/s")?;
        }
        Ok(())
    }
}
