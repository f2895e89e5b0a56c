//! The output transform of ACES 2.0. OpenColorIO works out its parameters and its gamut tables, and `aces2.wgsl` applies
//! them at about half the cost of OpenColorIO's own shader.

use std::sync::{Arc, Mutex, PoisonError};

use ocio::ops::fixed_function::aces2::common::{
    GamutCompressParams, JMhParams, SharedCompressionParameters, ToneScaleParams,
};
use ocio::ops::fixed_function::aces2::{self as model, matrix};

use super::prelude::*;
use crate::Result;
use crate::color::{Matrix, Primaries, REFERENCE_NITS, ocio_error};
use crate::pixels::Size;
use crate::shader::Table;

/// No achromatic response is greater, where white's is 1.
const MOST_ACHROMATIC: f32 = 30.0;
const TONES: usize = 2048;
/// The cusp's kinks are never nearer to each other than one of so many cells of hue.
const CELLS: usize = 1440;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Display {
    /// In cd/m².
    pub peak: f64,
    pub gamut: Primaries,
}

struct Tables {
    input: JMhParams,
    output: JMhParams,
    tone: ToneScaleParams,
    shared: SharedCompressionParameters,
    gamut: GamutCompressParams,
    /// By their names in the shader.
    textures: [(&'static str, Arc<Table>); 3],
}

impl Display {
    /// A kernel from light in AP1 to light in the display's own primaries.
    pub fn view(self) -> Result<Kernel> {
        let kernel = self.add_to(Kernel::new(wgsl!("effects/aces2_view")), Primaries::AP1)?;
        let brightest = self.tables()?.tone.forward_limit;
        Ok(kernel.with("brightest", f64::from(brightest)).with("peak", self.peak / REFERENCE_NITS))
    }

    /// Gives a kernel `fn aces2`, which takes light in these primaries.
    pub fn add_to(self, kernel: Kernel, primaries: Primaries) -> Result<Kernel> {
        let Tables { input, output, tone, shared, gamut, textures } = &*self.tables()?;
        let chroma = model::init_chroma_compress_params(self.peak as f32, tone);
        let numbers = [
            ("most_achromatic", MOST_ACHROMATIC),
            ("tones_per_root", (TONES - 1) as f32 / MOST_ACHROMATIC.sqrt()),
            ("cells", CELLS as f32),
            ("j_power", input.cz),
            ("peak_j", shared.limit_j_max),
            ("middle_j", gamut.mid_j),
            ("focus_distance", gamut.focus_dist),
            ("lower_hull_power", gamut.lower_hull_gamma_inv),
            ("usual_m", chroma.chroma_compress_scale),
            ("expansion", chroma.sat),
            ("expansion_softness", chroma.sat_thr),
            ("compression", chroma.compr),
        ];
        let rows = |values: [f32; 9]| Matrix([0, 3, 6].map(|row| [0, 1, 2].map(|column| values[row + column].into())));
        let kernel = kernel
            .include(wgsl!("effects/aces2"))
            .with("to_cones", rows(input.matrix_rgb_to_cam16_c) * primaries.to(Primaries::AP0))
            .with("to_opponent", rows(input.matrix_cone_response_to_aab))
            .with("from_opponent", rows(output.matrix_aab_to_cone_response))
            .with("from_cones", rows(output.matrix_cam16_c_to_rgb));
        let kernel = numbers.into_iter().fold(kernel, |kernel, (name, number)| kernel.with(name, f64::from(number)));
        Ok(textures.iter().fold(kernel, |kernel, (name, table)| kernel.table(name, table)))
    }

    /// Each output and layer asks again, and the tables take milliseconds to make.
    fn tables(self) -> Result<Arc<Tables>> {
        static KNOWN: Mutex<Vec<(Display, Arc<Tables>)>> = Mutex::new(Vec::new());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, tables)) = known.iter().find(|(display, _)| *display == self) {
            return Ok(tables.clone());
        }
        let tables = Arc::new(Tables::new(self)?);
        known.push((self, tables.clone()));
        Ok(tables)
    }
}

impl Tables {
    fn new(Display { peak, gamut }: Display) -> Result<Self> {
        let own = matrix::Primaries::from_f32(&std::array::from_fn(|index| gamut.0[index / 2][index % 2] as f32));
        let of = |primaries| model::init_jmh_params(primaries).map_err(ocio_error);
        let (input, reach, output) = (of(&matrix::ACES_AP0)?, of(&matrix::ACES_AP1)?, of(&own)?);
        let tone = model::init_tone_scale_params(peak as f32);
        let shared = model::init_shared_compression_params(peak as f32, &input, &reach);
        let gamut = model::init_gamut_compress_params(peak as f32, &input, &output, &tone, &shared, &reach);
        let (kinks, pieces) = hue_tables(&shared, &gamut);
        let textures = [
            ("aces2_tones", Table::new(Size::new(TONES, 1), 2, &tone_table(&input, &tone), None)?),
            ("aces2_kinks", Table::new(Size::new(CELLS, 1), 1, &kinks, None)?),
            ("aces2_pieces", Table::new(Size::new(2 * CELLS, 2), 4, &pieces, None)?),
        ];
        Ok(Self { input, output, tone, shared, gamut, textures })
    }
}

fn tone_table(input: &JMhParams, tone: &ToneScaleParams) -> Vec<f32> {
    let gain = |entry: usize| {
        let achromatic = MOST_ACHROMATIC * (entry as f32 / (TONES - 1) as f32).powi(2);
        (model::tonescale_a_to_j_fwd(achromatic, input, tone) / 100.0).powf(input.inv_cz) / achromatic.max(1e-30)
    };
    let gains: Vec<f32> = (0..=TONES).map(gain).collect();
    gains.windows(2).flat_map(|pair| [pair[0], pair[1] - pair[0]]).collect()
}

/// OpenColorIO's tables are straight between their entries, so these give just what they do.
fn hue_tables(shared: &SharedCompressionParameters, gamut: &GamutCompressParams) -> (Vec<f32>, Vec<f32>) {
    let (hues, cusps, width) = (&gamut.hue_table[..], &gamut.gamut_cusp_table, 360.0 / CELLS as f32);
    let (mut kinks, mut values, mut changes) = (Vec::new(), Vec::new(), Vec::new());
    for start in (0..CELLS).map(|cell| cell as f32 * width) {
        let next = hues.partition_point(|&hue| hue <= start);
        kinks.push((hues[next] - start) / width);
        for upper in [next, (next + 1).min(hues.len() - 1)] {
            let [first, last] = [start, start + width].map(|hue| {
                let share = (hue - hues[upper - 1]) / (hues[upper] - hues[upper - 1]);
                let cusp =
                    |index: usize| cusps[upper - 1][index] + share * (cusps[upper][index] - cusps[upper - 1][index]);
                [model::resolve_compression_params(hue, shared).reach_max_m, cusp(0), cusp(1), cusp(2)]
            });
            values.extend(first);
            changes.extend([0, 1, 2, 3].map(|index| last[index] - first[index]));
        }
    }
    (kinks, [values, changes].concat())
}
