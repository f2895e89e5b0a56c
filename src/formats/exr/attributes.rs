//! A part's attributes, kept as the bytes and in the order that the file has them.

use std::io::{BufRead, Read};

use exr::io::PeekRead;
use exr::meta::attribute::{self, AttributeValue, Text};

use crate::{Error, Result};

const MAX_NAME_BYTES: u64 = 255;

#[derive(Clone, Debug)]
struct Attribute {
    name: Vec<u8>,
    /// Name, type, size and value.
    stored: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub struct Attributes(Vec<Attribute>);

impl Attributes {
    /// Reads up to the empty name that ends a header.
    pub fn read(stream: &mut impl BufRead) -> Result<Self> {
        let mut attributes = Vec::new();
        loop {
            let mut stored = Vec::new();
            let name_len = read_name(stream, &mut stored)?;
            if name_len == 0 {
                return Ok(Self(attributes));
            }
            read_name(stream, &mut stored)?;
            let mut size = [0; 4];
            stream.read_exact(&mut size)?;
            stored.extend(size);
            let size = u32::from_le_bytes(size).into();
            if (stream.take(size).read_to_end(&mut stored)? as u64) < size {
                return Err(Error::new("the file is cut short"));
            }
            attributes.push(Attribute { name: stored[..name_len].to_vec(), stored });
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, name: &str) -> Option<AttributeValue> {
        let found = self.0.iter().find(|attribute| attribute.name == name.as_bytes())?;
        attribute::read(&mut PeekRead::new(&found.stored[..]), MAX_NAME_BYTES as usize + 1).ok()?.1.ok()
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.to_text().ok().map(decode)
    }

    pub fn names(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|attribute| String::from_utf8_lossy(&attribute.name).into())
    }

    /// An attribute as people write it, if it is text, a number, a few of them or a time code.
    pub fn shown(&self, name: &str) -> Option<String> {
        Some(match self.get(name)? {
            AttributeValue::Text(text) => decode(&text),
            AttributeValue::TextVector(texts) => texts.iter().map(decode).collect::<Vec<_>>().join(", "),
            AttributeValue::I32(number) => number.to_string(),
            AttributeValue::F32(number) => number.to_string(),
            AttributeValue::F64(number) => number.to_string(),
            AttributeValue::Rational((above, below)) => (f64::from(above) / f64::from(below)).to_string(),
            AttributeValue::IntVec2(pair) => format!("{}, {}", pair.0, pair.1),
            AttributeValue::FloatVec2(pair) => format!("{}, {}", pair.0, pair.1),
            AttributeValue::FloatVec3((x, y, z)) => format!("{x}, {y}, {z}"),
            AttributeValue::TimeCode(time) => {
                format!("{:02}:{:02}:{:02}:{:02}", time.hours, time.minutes, time.seconds, time.frame)
            }
            _ => return None,
        })
    }

    /// The one byte of an attribute whose value the exr crate might not know.
    pub fn byte(&self, name: &str) -> Option<u8> {
        self.0.iter().find(|attribute| attribute.name == name.as_bytes())?.stored.last().copied()
    }

    /// Adds those of `others` that it does not have.
    pub fn inherit(&mut self, others: Self) {
        let lacking: Vec<_> =
            others.0.into_iter().filter(|other| self.0.iter().all(|own| own.name != other.name)).collect();
        self.0.extend(lacking);
    }

    pub fn set(&mut self, name: &str, value: AttributeValue) {
        let mut stored = Vec::new();
        attribute::write(name.as_bytes(), &value, &mut stored).expect("writing to memory");
        let attribute = Attribute { name: name.into(), stored };
        match self.0.iter_mut().find(|old| old.name == attribute.name) {
            Some(old) => *old = attribute,
            None => self.0.push(attribute),
        }
    }

    pub fn set_text(&mut self, name: &str, text: &str) {
        self.set(name, AttributeValue::Text(encode(text)));
    }

    /// Those for whose names `keep` holds.
    pub fn filtered(&self, keep: impl Fn(&str) -> bool) -> Self {
        Self(self.0.iter().filter(|attribute| keep(&String::from_utf8_lossy(&attribute.name))).cloned().collect())
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|attribute| &attribute.stored).copied().chain([0]).collect()
    }
}

/// Appends a name and its terminator to `stored`, and returns the name's length.
fn read_name(stream: &mut impl BufRead, stored: &mut Vec<u8>) -> Result<usize> {
    match stream.take(MAX_NAME_BYTES + 1).read_until(0, stored)? {
        len @ 1.. if stored.ends_with(&[0]) => Ok(len - 1),
        len if len as u64 > MAX_NAME_BYTES => Err(Error::new("an attribute's name has no end")),
        _ => Err(Error::new("the file is cut short")),
    }
}

/// OpenEXR's text is UTF-8, which the exr crate would take for Latin-1.
pub fn decode(text: &Text) -> String {
    String::from_utf8_lossy(text.as_slice()).into_owned()
}

pub fn encode(text: &str) -> Text {
    Text::from_slice_unchecked(text.as_bytes())
}
