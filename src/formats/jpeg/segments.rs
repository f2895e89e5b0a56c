//! The segments of a file, and its colour conversion.

// Markers, from table B.1 of ITU-T T.81.
pub const START_OF_FRAME: u8 = 0xc0;
pub const RESTART: u8 = 0xd0;
pub const END_OF_IMAGE: u8 = 0xd9;
pub const START_OF_SCAN: u8 = 0xda;
pub const RESTART_INTERVAL: u8 = 0xdd;
pub const JFIF: u8 = 0xe0;
pub const EXIF: u8 = 0xe1;
pub const ICC_PROFILE: u8 = 0xe2;
pub const COMMENT: u8 = 0xfe;

pub const EXIF_START: &[u8] = b"Exif\0\0";

/// Each marker up to the first scan, and where its payload lies.
pub fn segments(file: &[u8]) -> impl Iterator<Item = (u8, std::ops::Range<usize>)> {
    let segment_at = |at: usize| {
        let at = at + file.get(at..)?.iter().take_while(|&&byte| byte == 0xff).count();
        let &[marker, high, low] = file.get(at..)?.first_chunk()?;
        Some((marker, at + 3..at + 1 + usize::from(u16::from_be_bytes([high, low])).max(2)))
    };
    std::iter::successors(segment_at(2), move |(marker, payload)| {
        segment_at(payload.end).filter(|_| *marker != START_OF_SCAN)
    })
}

/// JFIF's conversion, on values from 0 to 1.
pub fn rgb_of_ycbcr([luma, blue, red]: [f32; 3]) -> [f32; 3] {
    let (blue, red) = (blue - 128.0 / 255.0, red - 128.0 / 255.0);
    [luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue]
        .map(|value| value.clamp(0.0, 1.0))
}

pub fn segment(marker: u8, payload: &[u8]) -> Vec<u8> {
    [&[0xff, marker], &(payload.len() as u16 + 2).to_be_bytes(), payload].concat()
}
