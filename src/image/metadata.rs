//! What passes from an input to an output of any format besides its pixels. All else, such as where a photograph was
//! taken, is left behind.

/// Three texts of this length still fit one segment of a JPEG.
const MAX_TEXT_BYTES: usize = 16_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Metadata {
    /// Pixels per inch along a row. Down a column it is this times the pixel aspect.
    pub dpi: Option<f64>,
    pub artist: Option<String>,
    pub copyright: Option<String>,
    /// The gain that a Radiance picture's pixels have had, which leads back to physical units.
    pub exposure: Option<f64>,
}

impl Metadata {
    /// Takes each value that is sound and has not been found yet.
    pub fn offer(&mut self, dpi: Option<f64>, artist: Option<String>, copyright: Option<String>) {
        let text = |text: String| {
            let text = text.replace('\0', " ");
            Some(text[..text.floor_char_boundary(MAX_TEXT_BYTES)].trim().to_string()).filter(|text| !text.is_empty())
        };
        self.dpi = self.dpi.or(dpi.filter(|dpi| (0.01..1e6).contains(dpi)));
        self.artist = self.artist.take().or(artist.and_then(text));
        self.copyright = self.copyright.take().or(copyright.and_then(text));
    }
}
