//! Tells colour from data.

/// What a resource's numbers are for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Light, or a signal that stands for it.
    Color,
    /// Measurements such as depth, which are never decoded, converted or premultiplied.
    Data,
    /// Data that is known to be vectors of unit length.
    Normals,
    /// Numbers that name objects, which must not even be averaged.
    Id,
}
