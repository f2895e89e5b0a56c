//! What colour spaces and displays are called in configs from before interop IDs, and in renderers' tags.

use super::{ColorSpace, Primaries, Transfer};

/// Names as [`squashed`] leaves them, from the ACES, Maya, Blender and Unreal configs.
const LINEAR: &[(Primaries, &[&str])] = &[
    (Primaries::AP0, &["aces20651", "acesaces20651", "acesap0", "linap0", "linearaces"]),
    (Primaries::AP1, &["acescg", "acesacescg", "acesap1", "linap1", "linearacescg"]),
    (
        Primaries::REC709,
        &["linrec709", "linsrgb", "linearsrgb", "linearrec709", "linearrec709srgb", "linrec709srgb", "linearbt709"],
    ),
    (Primaries::REC2020, &["linrec2020", "linearrec2020", "linearbt2020"]),
    (Primaries::P3_D65, &["linp3d65", "linearp3d65", "lineardcip3d65", "lindisplayp3"]),
];

/// A name in lower case, with only its letters and digits.
fn squashed(name: &str) -> String {
    name.to_lowercase().chars().filter(char::is_ascii_alphanumeric).collect()
}

impl ColorSpace {
    /// Knows our own names, interop IDs, and what the widespread configs call their linear spaces.
    pub(crate) fn by_usual_name(name: &str) -> Option<Self> {
        let squashed = squashed(name);
        let bare = squashed.trim_start_matches("utility").trim_start_matches("scene");
        let linear = LINEAR.iter().find(|(_, names)| names.contains(&bare));
        linear.map(|(primaries, _)| Self::linear(*primaries)).or_else(|| name.parse().ok())
    }
}

/// The signal that a display, a view or its colour space is named for, if the name tells.
pub fn display_by_name(name: &str) -> Option<ColorSpace> {
    // Brackets hold what the picture is limited to or simulates, as in "Rec.2020 (P3D65 Limited)".
    let name = squashed(&name.split(['(', ')']).step_by(2).collect::<String>());
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let primaries = match () {
        () if has(&["log", "linear", "xyz", "dcdm"]) => return None,
        () if has(&["2020", "2100"]) => Some(Primaries::REC2020),
        () if has(&["p3d60"]) => Some(Primaries::P3_D60),
        () if has(&["p3dci", "dcip3"]) && !has(&["d65"]) => Some(Primaries::P3_DCI),
        () if has(&["p3"]) => Some(Primaries::P3_D65),
        () if has(&["adobe"]) => Some(Primaries::ADOBE_RGB),
        () if has(&["srgb", "709", "1886"]) => Some(Primaries::REC709),
        () => None,
    };
    let transfer = match () {
        () if has(&["pq", "2084"]) => Transfer::Pq,
        () if has(&["hlg"]) => Transfer::Hlg,
        () if has(&["gamma22", "adobe"]) => Transfer::Gamma(2.2),
        () if has(&["srgb", "displayp3"]) => Transfer::Srgb,
        () if has(&["p3"]) => Transfer::Gamma(2.6),
        () if has(&["1886", "709", "2020"]) => Transfer::Bt1886,
        () => return None,
    };
    // BT.2100 defines both HDR curves on Rec.2020.
    Some(ColorSpace::new(primaries.or(transfer.is_hdr().then_some(Primaries::REC2020))?, transfer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_outputs_of_the_aces_1_config_are_told_by_their_names() {
        for (name, told) in [
            ("Output - sRGB (D60 sim.)", Some("srgb")),
            ("Output - Rec.709", Some("bt1886")),
            ("Output - P3D65 (Rec.709 Limited)", Some("g26_p3d65")),
            ("Output - P3-D65 ST2084 (108 nits)", Some("pq_p3d65")),
            ("Output - Rec.2020 ST2084 (1000 nits)", Some("pq_rec2020")),
            ("Output - Rec.2020 HLG (1000 nits)", Some("hlg_rec2020")),
            ("Output - DCDM (P3D65 Limited)", None),
            ("Input - ADX - ADX10", None),
            ("monitor", None),
        ] {
            assert_eq!(display_by_name(name), told.map(|told| told.parse().unwrap()), "{name}");
        }
        assert_eq!(display_by_name("Output - Rec.2020 (P3D65 Limited)").unwrap().primaries, Primaries::REC2020);
    }
}
