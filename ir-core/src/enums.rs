//! Enumerations that dialects use as attributes.

use crate::define::Notation;
use crate::{Attr, AttrKind, Context, Type};

/// How an enumeration appears in generic form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EnumStorage {
    /// As an integer of this type: `predicate = 2 : i64`.
    Integer(Type),
    /// As `#dialect.mnemonic<case>`; the fields are the dialect and the mnemonic.
    Angled(&'static str, &'static str),
    /// As `#dialect<mnemonic case>`; the fields are the dialect and the mnemonic.
    Spaced(&'static str, &'static str),
}

impl EnumStorage {
    /// How custom syntax writes the enumeration `def`, which is stored in this way.
    pub const fn notation(self, def: &'static EnumDef) -> Notation {
        if let Self::Angled(..) = self { Notation::Angled(def) } else { Notation::Keyword(def) }
    }
}

/// The cases of an enumeration or the bits of a flag set.
#[derive(Debug, PartialEq, Eq)]
pub struct EnumDef {
    pub(crate) storage: EnumStorage,
    pub(crate) cases: &'static [(&'static str, u64)],
    /// What stands between the flags of a flag set; `None` for a plain enumeration.
    pub(crate) separator: Option<&'static str>,
}

impl std::hash::Hash for EnumDef {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.storage.hash(state);
    }
}

impl EnumDef {
    /// An enumeration whose value is one of `cases`.
    pub const fn one_of(storage: EnumStorage, cases: &'static [(&'static str, u64)]) -> Self {
        Self { storage, cases, separator: None }
    }

    /// A set of flags. A case may name zero or several bits; such a group comes before its members.
    pub const fn flags(storage: EnumStorage, separator: &'static str, cases: &'static [(&'static str, u64)]) -> Self {
        Self { storage, cases, separator: Some(separator) }
    }

    /// The value of the case called `keyword`.
    pub fn value_of(&self, keyword: &str) -> Option<u64> {
        self.cases.iter().find(|(name, _)| *name == keyword).map(|&(_, value)| value)
    }

    /// The keywords that spell `value`: one for an enumeration, any number for a flag set.
    pub fn keywords(&self, value: u64) -> impl Iterator<Item = &'static str> {
        let exact = self.separator.is_none() || value == 0;
        let mut left = value;
        self.cases.iter().filter_map(move |&(name, bits)| {
            let is_named = if exact { bits == value } else { bits != 0 && left & bits == bits };
            is_named.then(|| {
                left &= !bits;
                name
            })
        })
    }

    /// `value` as an attribute.
    pub fn encode(&'static self, cx: &Context, value: u64) -> Attr {
        match self.storage {
            EnumStorage::Integer(ty) => cx.int_attr(value.cast_signed(), ty),
            _ => cx.intern_attr(AttrKind::Enum { def: self, value }),
        }
    }

    /// The value in `attr`, if it is one of this enumeration's.
    pub fn decode(&self, cx: &Context, attr: Attr) -> Option<u64> {
        match (attr.kind(cx), self.storage) {
            (AttrKind::Integer { value, ty }, EnumStorage::Integer(stored)) if *ty == stored => {
                value.to_u64().filter(|&value| self.keywords(value).next().is_some())
            }
            (AttrKind::Enum { def, value }, _) if std::ptr::eq(*def, self) => Some(*value),
            _ => None,
        }
    }
}
