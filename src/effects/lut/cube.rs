//! The .cube format, in Adobe's dialect (Cube LUT Specification 1.0) and in DaVinci Resolve's.
//!
//! OpenColorIO reads it too, but stops at 129³ entries, refuses comments among the data, and cannot point at a line.

use std::ops::Range;

use xxhash_rust::xxh3::Xxh3;

use crate::Error;

pub const MAX_SIDE: usize = 256;
/// Where black and white lie in video range, as Resolve counts it in 10 bits.
const VIDEO_RANGE: [f64; 2] = [64.0 / 1023.0, 940.0 / 1023.0];

/// One table of a file.
#[derive(Debug)]
pub struct Entries {
    /// How many entries lie along each axis.
    pub side: usize,
    /// The inputs at which the first and the last of them lie.
    pub domain: [[f64; 3]; 2],
    /// Red, green and blue of each entry, with the red index changing fastest.
    pub values: Vec<f32>,
}

/// At least one of the tables is there. With both, the curves shape the input to the lattice.
#[derive(Debug)]
pub struct Cube {
    pub curves: Option<Entries>,
    pub lattice: Option<Entries>,
}

/// What the keywords say.
#[derive(Default)]
struct Keywords {
    sides: [Option<usize>; 2],
    ranges: [Option<[f64; 2]>; 2],
    domain: [Option<[f64; 3]>; 2],
    takes_video_range: bool,
    gives_video_range: bool,
}

impl Cube {
    /// A failure comes with the bytes of the line at fault.
    pub fn parse(text: &str) -> Result<Self, (Range<usize>, Error)> {
        let mut keywords = Keywords::default();
        let mut values = Vec::new();
        let (mut end, mut last_line) = (0, 0..0);
        for line in text.split(['\n', '\r']) {
            let span = end..end + line.len();
            end = span.end + 1;
            let line = line.split('#').next().unwrap_or_default().trim();
            let parsed = match line.chars().next() {
                None => continue,
                Some(first) if first.is_alphabetic() => keywords.read(line),
                Some(_) if values.len() == 3 * keywords.entries() => Err(keywords.wrong_count("more")),
                Some(_) => numbers::<3>(line).map(|entry| values.extend(entry.map(|value| value as f32))),
            };
            parsed.map_err(|error| (span.clone(), error))?;
            last_line = span;
        }
        if values.is_empty() || values.len() != 3 * keywords.entries() {
            return Err((last_line, keywords.wrong_count(values.len() / 3)));
        }
        let lattice_values = values.split_off(3 * keywords.sides[0].unwrap_or(0));
        let [mut curves, mut lattice] = [(0, values), (1, lattice_values)].map(|(table, values)| {
            Some(Entries { side: keywords.sides[table]?, domain: keywords.domain(table), values })
        });
        if curves
            .iter()
            .chain(&lattice)
            .any(|Entries { domain: [low, high], .. }| (0..3).any(|channel| low[channel] >= high[channel]))
        {
            return Err((
                0..0,
                Error::new("the table's domain is empty").hint("each minimum must lie below its maximum"),
            ));
        }
        let to_full_range = |level: f64| (level - VIDEO_RANGE[0]) / (VIDEO_RANGE[1] - VIDEO_RANGE[0]);
        if let Some(first) = curves.as_mut().or(lattice.as_mut()).filter(|_| keywords.takes_video_range) {
            first.domain = first.domain.map(|end| end.map(to_full_range));
        }
        if let Some(last) = lattice.as_mut().or(curves.as_mut()).filter(|_| keywords.gives_video_range) {
            last.values.iter_mut().for_each(|value| *value = to_full_range((*value).into()) as f32);
        }
        Ok(Self { curves, lattice })
    }

    /// The input above which some channel no longer changes.
    pub fn domain_end(&self) -> Option<f64> {
        let first = self.curves.as_ref().or(self.lattice.as_ref())?;
        first.domain[1].into_iter().reduce(f64::min)
    }

    /// A hash of the tables.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3::new();
        for table in [&self.curves, &self.lattice] {
            hasher.update(format!("{:?}", table.as_ref().map(|table| (table.side, table.domain))).as_bytes());
            table.iter().for_each(|table| hasher.update(bytemuck::cast_slice(&table.values)));
        }
        hasher.digest128()
    }
}

impl Keywords {
    fn read(&mut self, line: &str) -> Result<(), Error> {
        let (keyword, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let side = |largest: usize| match numbers::<1>(rest)? {
            [side] if side.fract() == 0.0 && (2.0..=largest as f64).contains(&side) => Ok(Some(side as usize)),
            [side] => Err(Error::new(format!("a size of {side} is outside the limit"))
                .hint(format!("{keyword} goes from 2 to {largest}"))),
        };
        match &*keyword.to_ascii_uppercase() {
            "TITLE" => {}
            "LUT_1D_SIZE" => self.sides[0] = side(MAX_SIDE.pow(3))?,
            "LUT_3D_SIZE" => self.sides[1] = side(MAX_SIDE)?,
            "LUT_1D_INPUT_RANGE" => self.ranges[0] = Some(numbers(rest)?),
            "LUT_3D_INPUT_RANGE" => self.ranges[1] = Some(numbers(rest)?),
            "DOMAIN_MIN" => self.domain[0] = Some(numbers(rest)?),
            "DOMAIN_MAX" => self.domain[1] = Some(numbers(rest)?),
            "LUT_IN_VIDEO_RANGE" => self.takes_video_range = true,
            "LUT_OUT_VIDEO_RANGE" => self.gives_video_range = true,
            _ => {
                let known = [
                    "TITLE",
                    "LUT_1D_SIZE",
                    "LUT_3D_SIZE",
                    "LUT_1D_INPUT_RANGE",
                    "LUT_3D_INPUT_RANGE",
                    "DOMAIN_MIN",
                    "DOMAIN_MAX",
                ];
                return Err(
                    Error::new(format!("unknown keyword `{keyword:.40}`")).hint(crate::text::suggest(keyword, known))
                );
            }
        }
        Ok(())
    }

    fn entries(&self) -> usize {
        self.sides[0].unwrap_or(0) + self.sides[1].unwrap_or(0).pow(3)
    }

    fn wrong_count(&self, found: impl std::fmt::Display) -> Error {
        match self.entries() {
            0 => Error::new("the table has no size").hint("put LUT_3D_SIZE or LUT_1D_SIZE before the entries"),
            entries => Error::new(format!("the table's size calls for {entries} entries, but it has {found}"))
                .hint("export the table again"),
        }
    }

    /// `DOMAIN_MIN` and `DOMAIN_MAX` describe the file's input, and so its first table.
    fn domain(&self, table: usize) -> [[f64; 3]; 2] {
        let is_first = table == 0 || self.sides[0].is_none();
        [0, 1].map(|end| {
            self.ranges[table]
                .map(|range| [range[end]; 3])
                .or(self.domain[end].filter(|_| is_first))
                .unwrap_or([end as f64; 3])
        })
    }
}

fn numbers<const N: usize>(text: &str) -> Result<[f64; N], Error> {
    let mut words = text.split_whitespace();
    let parsed = [(); N]
        .map(|()| words.next().and_then(|word| word.parse::<f64>().ok()).filter(|&number| (number as f32).is_finite()));
    if parsed.contains(&None) || words.next().is_some() {
        let hint = if text.contains([',', ';']) {
            "write decimals with a point, and put spaces between numbers"
        } else {
            "is the file cut short, or not a .cube?"
        };
        return Err(Error::new(format!("expected {}", crate::text::count(N, "finite number"))).hint(hint));
    }
    Ok(parsed.map(Option::unwrap_or_default))
}
