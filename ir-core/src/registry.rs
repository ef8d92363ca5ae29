//! The dialects and interfaces that a context knows.

use crate::EnumDef;

/// A namespace of ops, types and attributes.
#[derive(Debug)]
pub struct Dialect {
    pub(crate) name: &'static str,
    pub(crate) enums: Vec<&'static EnumDef>,
    /// Mnemonics of the attributes that are kept as [`AttrKind::Opaque`](crate::AttrKind::Opaque).
    pub(crate) attributes: Vec<&'static str>,
    /// Mnemonics of the types that are kept as [`TypeKind::Opaque`](crate::TypeKind::Opaque).
    pub(crate) types: Vec<&'static str>,
}

/// The dialects and interfaces that a context knows.
#[derive(Debug, Default)]
pub struct Registry {
    dialects: Vec<Dialect>,
}

impl Registry {
    /// A registry with the builtin dialect alone.
    pub fn new() -> Self {
        Self::default()
    }

    /// The dialect called `name`.
    pub fn dialect(&self, name: &str) -> Option<&Dialect> {
        self.dialects.iter().find(|dialect| dialect.name == name)
    }
}
