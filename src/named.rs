//! Enums whose values have names, for chains, messages and WGSL.

pub trait Named: Copy + 'static {
    /// Every name. A value may have several, of which the first is its own.
    const NAMED: &'static [(&'static str, Self)];

    fn names() -> Vec<&'static str> {
        Self::NAMED.iter().map(|(name, _)| *name).collect()
    }

    fn by_name(name: &str) -> Option<Self> {
        Self::NAMED.iter().find(|(known, _)| *known == name).map(|(_, value)| *value)
    }

    fn name(self) -> &'static str
    where
        Self: PartialEq,
    {
        Self::NAMED.iter().find(|(_, value)| *value == self).map_or("", |(name, _)| name)
    }
}

/// Declares an enum, with a name for each value.
macro_rules! choices {
    ($(#[$doc:meta])* $visibility:vis enum $kind:ident { $($(#[$own:meta])* $value:ident = $($name:literal)|+),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $visibility enum $kind { $($(#[$own])* $value),+ }

        impl $crate::named::Named for $kind {
            const NAMED: &'static [(&'static str, Self)] = &[$($(($name, Self::$value)),+),+];
        }
    };
}
pub(crate) use choices;
