//! The header, as programs really write it.

use crate::color::Primaries;
use crate::pixels::Size;
use crate::{Error, Result};

/// Whether a file starts like a Radiance picture. Old ones have no magic line.
pub fn recognise(start: &[u8]) -> bool {
    start.starts_with(b"#?") || Preamble::parse(start).is_ok()
}

#[derive(Debug)]
pub struct Preamble {
    /// The length of a scan line, and how many there are.
    pub stored: Size,
    /// Whether scan lines are columns.
    pub transposed: bool,
    pub right_to_left: bool,
    pub bottom_up: bool,
    pub primaries: Option<Primaries>,
    /// Whether the pixels are CIE XYZ, whose white is that of equal energy.
    pub is_xyz: bool,
    pub interop_id: String,
    /// The gain that has already been applied to the pixels.
    pub exposure: Option<f64>,
    pub pixel_aspect: f64,
    /// Where the pixels start.
    pub len: usize,
}

impl Preamble {
    pub fn parse(file: &[u8]) -> Result<Self> {
        let (mut primaries, mut exposure, mut pixel_aspect, mut xyz) = (None, None, 1.0, false);
        let (mut len, mut interop_id) = (0, String::new());
        for line in
            file.split_inclusive(|&byte| byte == b'\n').take_while(|line| line.ends_with(b"\n") && !line.contains(&0))
        {
            len += line.len();
            let line = String::from_utf8_lossy(line);
            if let Some(preamble) = Self::from_resolution(&line) {
                return Ok(Self { primaries, is_xyz: xyz, interop_id, exposure, pixel_aspect, len, ..preamble });
            }
            // An indented line is a record of an earlier file's header, so it must not match.
            let Some((key, value)) = line.split_once('=') else { continue };
            let numbers: Vec<f64> = value.split_whitespace().map_while(|word| word.parse().ok()).collect();
            match (key, &numbers[..]) {
                ("EXPOSURE", &[gain]) => exposure = Some(exposure.unwrap_or(1.0) * gain),
                // Radiance gives height over width.
                ("PIXASPECT", &[aspect]) if aspect.is_normal() && aspect > 0.0 => pixel_aspect /= aspect,
                ("PRIMARIES", &[rx, ry, gx, gy, bx, by, wx, wy]) => {
                    primaries = Primaries::from_file([[rx, ry], [gx, gy], [bx, by], [wx, wy]])
                }
                ("FORMAT", _) => xyz = value.contains("xyze"),
                ("colorInteropID", _) => interop_id = value.into(),
                _ => {}
            }
        }
        Err(Error::new("the header has no size line"))
    }

    /// Reads a line such as `-Y 1080 +X 1920`, in which Y grows upwards.
    fn from_resolution(line: &str) -> Option<Self> {
        let [outer, lines, inner, length] = line.split_whitespace().collect::<Vec<_>>()[..] else { return None };
        let (x, y, transposed) = match (outer, inner) {
            ("-Y" | "+Y", "-X" | "+X") => (inner, outer, false),
            ("-X" | "+X", "-Y" | "+Y") => (outer, inner, true),
            _ => return None,
        };
        Some(Self {
            stored: Size::new(length.parse().ok()?, lines.parse().ok()?),
            transposed,
            right_to_left: x == "-X",
            bottom_up: y == "+Y",
            primaries: None,
            is_xyz: false,
            interop_id: String::new(),
            exposure: None,
            pixel_aspect: 1.0,
            len: 0,
        })
    }
}
