//! Which way each channel of a DWA chunk is compressed, by the rules that the chunk states.

use exr::meta::attribute::{ChannelDescription, SampleType};

#[derive(Clone, Copy, PartialEq)]
pub enum Scheme {
    Deflate,
    Dct,
    RunLength,
}

struct Rule<'a> {
    /// What follows the last dot of a channel's name.
    suffix: &'a [u8],
    ignores_case: bool,
    sample_type: SampleType,
    scheme: Scheme,
    /// 0, 1 or 2 for red, green and blue.
    color: Option<usize>,
}

pub struct Classes {
    /// For each channel.
    pub schemes: Vec<Scheme>,
    /// The channels that go through the DCT, in their stored order: threes of red, green and blue, and then lone ones.
    pub dct_groups: Vec<Vec<usize>>,
}

/// Chunks before version 2 state no rules, and follow these.
fn first_rules() -> Vec<Rule<'static>> {
    let colors = [&["r", "red"][..], &["g", "grn", "green"], &["b", "blu", "blue"], &["y", "by", "ry"]];
    let lossy = colors.into_iter().enumerate().flat_map(|(color, names)| {
        names.iter().map(move |name| (*name, Scheme::Dct, Some(color).filter(|&color| color < 3)))
    });
    let of_each_type = |(name, scheme, color): (&'static str, Scheme, Option<usize>)| {
        let types = [SampleType::F16, SampleType::F32, SampleType::U32].into_iter();
        let types = types.take(if scheme == Scheme::Dct { 2 } else { 3 });
        types.map(move |sample_type| Rule { suffix: name.as_bytes(), ignores_case: true, sample_type, scheme, color })
    };
    lossy.chain([("a", Scheme::RunLength, None)]).flat_map(of_each_type).collect()
}

fn read_rules<'a>(packed: &mut &'a [u8]) -> Option<Vec<Rule<'a>>> {
    let len = u16::from_le_bytes(*packed.first_chunk()?);
    let (mut bytes, mut rules) = (packed.split_off(..len.into())?.get(2..)?, Vec::new());
    while !bytes.is_empty() {
        let suffix = bytes.split_off(..memchr::memchr(0, bytes)?)?;
        let &[_, flags, sample_type] = bytes.split_off(..3)? else { return None };
        rules.push(Rule {
            suffix,
            ignores_case: flags & 1 == 1,
            sample_type: *[SampleType::U32, SampleType::F16, SampleType::F32].get(usize::from(sample_type))?,
            scheme: *[Scheme::Deflate, Scheme::Dct, Scheme::RunLength].get(usize::from(flags >> 2 & 3))?,
            color: *[None, Some(0), Some(1), Some(2)].get(usize::from(flags >> 4))?,
        });
    }
    Some(rules)
}

/// Takes the rules off the front of `packed`. `None` if they are corrupt.
pub fn classify(version: usize, packed: &mut &[u8], channels: &[ChannelDescription]) -> Option<Classes> {
    let rules = if version < 2 { first_rules() } else { read_rules(packed)? };
    let (mut schemes, mut layers) = (Vec::new(), Vec::<(&[u8], [Option<usize>; 3])>::new());
    for (index, channel) in channels.iter().enumerate() {
        let name = channel.name.as_slice();
        let (prefix, suffix) = name.split_at(memchr::memrchr(b'.', name).map_or(0, |dot| dot + 1));
        let layer = layers.iter().rposition(|(known, _)| *known == prefix).unwrap_or_else(|| {
            layers.push((prefix, [None; 3]));
            layers.len() - 1
        });
        let rule = rules.iter().rfind(|rule| {
            let is_named = rule.suffix == suffix || rule.ignores_case && rule.suffix.eq_ignore_ascii_case(suffix);
            is_named && rule.sample_type == channel.sample_type
        });
        let scheme = rule.map_or(Scheme::Deflate, |rule| rule.scheme);
        if let Some(color) = rule.and_then(|rule| rule.color).filter(|_| scheme == Scheme::Dct) {
            layers[layer].1[color] = Some(index);
        }
        schemes.push(Some(scheme).filter(|&scheme| scheme != Scheme::Dct || channel.sample_type != SampleType::U32)?);
    }
    let threes: Vec<Vec<usize>> = layers.into_iter().filter_map(|(_, colors)| colors.into_iter().collect()).collect();
    let is_lone = |index: &usize| schemes[*index] == Scheme::Dct && threes.iter().all(|three| !three.contains(index));
    let lone: Vec<Vec<usize>> = (0..channels.len()).filter(is_lone).map(|index| vec![index]).collect();
    Some(Classes { schemes, dct_groups: [threes, lone].concat() })
}
