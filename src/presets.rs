//! The files of `chains/`, built in.

macro_rules! embedded {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../chains/", $name)))),*] };
}

const FILES: &[(&str, &str)] = embedded![
    "aces_fxaa.toml",
    "aces_smaa.toml",
    "agx_bloom.toml",
    "anamorphic.toml",
    "bloom_aces_fxaa.toml",
    "bloom_pyramid.toml",
    "blur_study.toml",
    "blur_study.wgsl",
    "camera.toml",
    "cinematic.toml",
    "dailies.toml",
    "denoise.toml",
    "depth_fog.toml",
    "depth_fog.wgsl",
    "false_color.toml",
    "filmic.toml",
    "hdr10.toml",
    "interior.toml",
    "invert_scale.toml",
    "invert_scale.wgsl",
    "reinhard.toml",
    "review.toml",
    "thumbnail.toml",
    "ultrahdr.toml",
];

/// The name of each built-in chain, and the first line of its comment.
pub fn chains() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES
        .iter()
        .filter_map(|(name, text)| Some((name.strip_suffix(".toml")?, text.lines().next()?.trim_start_matches("# "))))
}

/// The text of a built-in chain, or of a shader that one uses.
pub fn text(name: &str) -> crate::Result<&'static str> {
    file(name).ok_or_else(|| {
        crate::Error::new(format!("unknown preset `{name}`"))
            .hint(crate::text::suggest(name, chains().map(|chain| chain.0)))
    })
}

/// A built-in chain, with or without its `.toml`, or a shader that one uses.
pub(crate) fn file(name: &str) -> Option<&'static str> {
    FILES.iter().find(|(known, _)| *known == name || known.strip_suffix(".toml") == Some(name)).map(|(_, text)| *text)
}
