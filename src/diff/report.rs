//! What a comparison found, pair by pair.

use std::fmt;

use serde::Serialize;

use super::difference::Difference;
use crate::report::{columns, three_digits};
use crate::text::{count, printable};

/// A reference and its test.
#[derive(Clone, Debug, Default, Serialize)]
pub struct PairReport {
    /// Its path, unless only the test exists.
    pub reference: Option<String>,
    /// Its path, unless only the reference exists.
    pub test: Option<String>,
    /// That of the beauty or, if that is the same, of the first layer that is not. There is none if the files could not
    /// be compared.
    #[serde(flatten, serialize_with = "figures_or_nulls")]
    pub difference: Option<Difference>,
    /// Every layer that differs.
    pub layers: Vec<Difference>,
    /// Why it failed.
    pub problems: Vec<String>,
    /// Whether there are no problems.
    pub passed: bool,
    /// Where its heat map was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub heat_map: Option<String>,
}

/// Scripts find the same keys for every pair, and never a zero that was not measured.
fn figures_or_nulls<S: serde::Serializer>(difference: &Option<Difference>, serializer: S) -> Result<S::Ok, S::Error> {
    match difference {
        Some(difference) => difference.serialize(serializer),
        None => serializer.collect_map(
            ["layer", "flip", "psnr", "max_error", "max_error_at", "differing_pixels"].map(|key| (key, ())),
        ),
    }
}

/// Every pair, in the order of their frames or names.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The pairs.
    pub files: Vec<PairReport>,
    /// Whether all of them passed.
    pub passed: bool,
}

impl PairReport {
    /// The test's path, or the reference's if there is none.
    pub fn name(&self) -> &str {
        self.test.as_deref().or(self.reference.as_deref()).unwrap_or_default()
    }
}

const HEADING: [&str; 7] = ["test", "FLIP", "PSNR", "max error", "at", "pixels", ""];

fn row(name: &str, difference: Option<&Difference>, verdict: &str) -> Vec<String> {
    let figures = difference.map(|Difference { flip, psnr, max_error, max_error_at, differing_pixels, .. }| {
        [
            flip.map_or("-".into(), |flip| format!("{flip:.4}")),
            psnr.map_or("-".into(), |psnr| format!("{psnr:.2}")),
            match max_error {
                0.0 => "0".into(),
                1e-4..1e6 => three_digits(*max_error),
                _ => format!("{max_error:.2e}"),
            },
            max_error_at.map_or(String::new(), |[x, y]| format!("({x}, {y})")),
            differing_pixels.to_string(),
        ]
    });
    [name.into()].into_iter().chain(figures.unwrap_or_default()).chain([verdict.into()]).collect()
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut rows = vec![HEADING.map(String::from).to_vec()];
        for pair in &self.files {
            rows.push(row(pair.name(), pair.difference.as_ref(), if pair.passed { "passed" } else { "FAILED" }));
            let others = pair.layers.iter().filter(|_| pair.layers.len() > 1);
            rows.extend(
                others.map(|own| row(&format!("  {}", own.layer.as_deref().unwrap_or_default()), Some(own), "")),
            );
        }
        f.write_str(&columns(&rows, &["FLIP", "PSNR", "max error", "pixels"]))?;
        for pair in &self.files {
            pair.problems.iter().try_for_each(|problem| writeln!(f, "{}", printable(problem)))?;
        }
        let failed = self.files.iter().filter(|pair| !pair.passed).count();
        writeln!(f, "{} compared, {failed} failed", count(self.files.len(), "pair"))
    }
}
