//! Tells colour from data.

/// What a resource's numbers are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Light, or a signal that stands for it.
    Color,
    /// Measurements such as motion. Like all that follow, they are never decoded, converted or premultiplied.
    Data,
    /// Depths or positions, whose average across an edge would lie on no surface.
    Geometry,
    /// Coverage, from 0 to 1.
    Mask,
    /// Data that is known to be vectors of unit length.
    Normals,
    /// Numbers that name objects, which must not even be averaged.
    Id,
}

impl Content {
    /// Whether it is resized by taking the nearest pixel.
    pub fn forbids_averaging(self) -> bool {
        matches!(self, Self::Geometry | Self::Id)
    }
}
