//! Makes data fit a picture.

use super::builder::Graph;
use super::node::Tex;
use super::reduce::{Purpose, Reduction};
use super::traits::Traits;
use crate::image::Content;
use crate::named::choices;
use crate::shader::{Kernel, wgsl};

choices! {
    /// What `measure_data.wgsl` takes of each pixel.
    enum Measure {
        Least = "least",
        Greatest = "greatest",
        Length = "length",
    }
}

impl Graph {
    /// `tex` with a red, a green and a blue of its own, for a reader that would not take one channel for grey.
    pub fn widened(&mut self, tex: Tex) -> Tex {
        if self[tex].channels() > 1 {
            return tex;
        }
        self.unchanged(tex).glue().traits(|traits| traits.components = 3).add()
    }

    /// Data from 0 to 1, with no curve: unit vectors as v/2 + ½, IDs as colours, and all else over its own range.
    pub(super) fn viewable(&mut self, tex: Tex) -> Tex {
        let Traits { content, components, .. } = self[tex];
        self.branch.known.is_made_viewable = true;
        let draft = if content == Content::Id {
            self.per_pixel(Kernel::new(wgsl!("common/view_ids")).include(wgsl!("common/noise")), tex)
        } else {
            let may_be_unit = components == 3 && content == Content::Data;
            let least = self.extremes(tex, Measure::Least);
            let greatest = if components > 1 && content != Content::Normals {
                self.extremes(tex, Measure::Greatest)
            } else {
                least
            };
            let lengths = if may_be_unit { self.extremes(tex, Measure::Length) } else { least };
            let kernel = Kernel::new(wgsl!("common/view_data"))
                .with("is_normals", content == Content::Normals)
                .with("may_be_unit", may_be_unit)
                .with("is_pair", components == 2);
            self.per_pixel(kernel, tex).value("least", least).value("greatest", greatest).value("lengths", lengths)
        };
        draft.glue().bounded().traits(|traits| (traits.opaque, traits.content) = (true, Content::Data)).add()
    }

    fn extremes(&mut self, tex: Tex, measure: Measure) -> Tex {
        let kernel = Kernel::new(wgsl!("common/measure_data")).choice("measure", measure);
        let kernel = kernel.with("is_pair", self[tex].components == 2);
        self.reduce(kernel, tex, Reduction { purpose: Purpose::Extremes, bins: 1 })
    }
}
