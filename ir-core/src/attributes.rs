//! The builtin attributes.

use std::sync::atomic::Ordering;

use crate::affine::{AffineExpr, AffineMap, Constraint, IntegerSet};
use crate::id::{Id, define_id};
use crate::{ApFloat, ApInt, Context, EnumDef, Extent, Ident, LocationKind, Resource, Type};

define_id! {
    /// An interned attribute. Equal attributes have equal ids.
    ///
    /// ```
    /// use tessir_ir_core::{Context, Type};
    ///
    /// let cx = Context::default();
    /// let seven = cx.int_attr(7, Type::I32);
    /// assert_eq!(seven.as_int(&cx), Some(7));
    /// assert_eq!(cx.array_attr([seven]).to_text(&cx), "[7 : i32]");
    /// ```
    pub Attr
}

/// An entry of a dictionary.
pub type NamedAttr = (Ident, Attr);

/// What an [`Attr`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named as in MLIR's language reference")]
pub enum AttrKind {
    /// `unit`.
    Unit,
    /// `7 : i32`, and `true` as an `i1`. The value is as wide as the type.
    Integer { value: ApInt, ty: Type },
    /// `1.5 : f32`.
    Float { value: ApFloat, ty: Type },
    /// `"text"`, which need not be UTF-8. Its type is `none` unless one is written.
    String { bytes: Box<[u8]>, ty: Type },
    /// A type.
    Type(Type),
    /// `[a, b]`.
    Array(Box<[Attr]>),
    /// `{name = a}`, sorted by name.
    Dictionary(Box<[NamedAttr]>),
    /// `@outer::@inner`.
    SymbolRef { root: Ident, nested: Box<[Ident]> },
    /// `affine_map<(d0)[s0] -> (d0 + s0)>`.
    AffineMap { dims: u32, symbols: u32, results: Box<[AffineExpr]> },
    /// `affine_set<(d0) : (d0 >= 0)>`.
    IntegerSet { dims: u32, symbols: u32, constraints: Box<[Constraint]> },
    /// `strided<[4, 1], offset: ?>`.
    Strided { strides: Box<[Extent]>, offset: Extent },
    /// `array<i64: 1, 2>`. Integers are sign-extended, except that `true` is 1; floats are their bits.
    DenseArray { element: Type, values: Box<[i64]> },
    /// `dense<[1, 2]> : tensor<2xi32>`: little-endian elements of whole bytes each, in row-major order.
    /// If all elements are equal, `bytes` holds just one.
    Dense { ty: Type, bytes: Box<[u8]> },
    /// `dense<["a", "b"]>`. If all elements are equal, `strings` holds just one.
    DenseStrings { ty: Type, strings: Box<[Box<[u8]>]> },
    /// `dense_resource<name>`.
    DenseResource { ty: Type, resource: Resource },
    /// `sparse<indices, values>`, both dense attributes.
    Sparse { ty: Type, indices: Attr, values: Attr },
    /// `distinct[0]<a>`.
    Distinct { identity: u64, referenced: Attr },
    /// `loc(...)`.
    Location(LocationKind),
    /// A case, or set of flags, of a dialect's enumeration, such as `#arith.fastmath<fast>`.
    Enum { def: &'static EnumDef, value: u64 },
    /// A dialect's attribute, kept as the `body` of `#dialect<body>` or `#dialect.body`.
    Opaque { dialect: Ident, body: Box<str>, ty: Type },
}

impl Attr {
    /// `unit`.
    pub const UNIT: Self = Self::from_index(0);
    /// `false`.
    pub const FALSE: Self = Self::from_index(1);
    /// `true`.
    pub const TRUE: Self = Self::from_index(2);

    /// `true` or `false`.
    pub const fn from_bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// What the attribute is.
    #[inline]
    pub fn kind(self, cx: &Context) -> &AttrKind {
        cx.shared.attrs.get(self.index())
    }

    /// The type of the value that the attribute stands for, if it has one.
    pub fn ty(self, cx: &Context) -> Option<Type> {
        match *self.kind(cx) {
            AttrKind::Integer { ty, .. }
            | AttrKind::Float { ty, .. }
            | AttrKind::String { ty, .. }
            | AttrKind::Dense { ty, .. }
            | AttrKind::DenseStrings { ty, .. }
            | AttrKind::DenseResource { ty, .. }
            | AttrKind::Sparse { ty, .. }
            | AttrKind::Opaque { ty, .. } => Some(ty),
            _ => None,
        }
    }

    /// The value of `true` or `false`.
    pub fn as_bool(self) -> Option<bool> {
        (self == Self::TRUE || self == Self::FALSE).then_some(self == Self::TRUE)
    }

    /// An integer's bits.
    #[inline]
    pub fn as_ap_int(self, cx: &Context) -> Option<&ApInt> {
        if let AttrKind::Integer { value, .. } = self.kind(cx) { Some(value) } else { None }
    }

    /// An integer, sign-extended, if it fits.
    #[inline]
    pub fn as_int(self, cx: &Context) -> Option<i64> {
        self.as_ap_int(cx)?.to_i64()
    }

    /// A floating-point number.
    pub fn as_float(self, cx: &Context) -> Option<ApFloat> {
        if let AttrKind::Float { value, .. } = self.kind(cx) { Some(*value) } else { None }
    }

    /// A string's bytes.
    pub fn as_bytes(self, cx: &Context) -> Option<&[u8]> {
        if let AttrKind::String { bytes, .. } = self.kind(cx) { Some(bytes) } else { None }
    }

    /// A string, if it is UTF-8.
    pub fn as_str(self, cx: &Context) -> Option<&str> {
        str::from_utf8(self.as_bytes(cx)?).ok()
    }

    /// The type that a type attribute holds.
    pub fn as_type(self, cx: &Context) -> Option<Type> {
        if let AttrKind::Type(ty) = self.kind(cx) { Some(*ty) } else { None }
    }

    /// The elements of `[a, b]`.
    pub fn as_array(self, cx: &Context) -> Option<&[Attr]> {
        if let AttrKind::Array(elements) = self.kind(cx) { Some(elements) } else { None }
    }

    /// The elements of `array<element: ...>`.
    pub fn as_dense_array(self, cx: &Context, of: Type) -> Option<&[i64]> {
        match self.kind(cx) {
            AttrKind::DenseArray { element, values } if *element == of => Some(values),
            _ => None,
        }
    }

    /// A dictionary's entries, sorted by name.
    pub fn as_dictionary(self, cx: &Context) -> Option<&[NamedAttr]> {
        if let AttrKind::Dictionary(entries) = self.kind(cx) { Some(entries) } else { None }
    }

    /// A dictionary's entry for `name`.
    pub fn get(self, cx: &Context, name: &str) -> Option<Attr> {
        let entries = self.as_dictionary(cx)?;
        entries.binary_search_by(|(key, _)| key.as_str(cx).cmp(name)).ok().map(|at| entries[at].1)
    }

    /// The name in a symbol reference that has no nested part.
    pub fn as_flat_symbol(self, cx: &Context) -> Option<Ident> {
        match self.kind(cx) {
            AttrKind::SymbolRef { root, nested } if nested.is_empty() => Some(*root),
            _ => None,
        }
    }

    /// The resource of a `dense_resource` attribute.
    pub fn as_resource(self, cx: &Context) -> Option<Resource> {
        if let AttrKind::DenseResource { resource, .. } = self.kind(cx) { Some(*resource) } else { None }
    }

    /// An affine map.
    pub fn as_affine_map(self, cx: &Context) -> Option<AffineMap> {
        matches!(self.kind(cx), AttrKind::AffineMap { .. }).then_some(AffineMap(self))
    }

    /// An integer set.
    pub fn as_integer_set(self, cx: &Context) -> Option<IntegerSet> {
        matches!(self.kind(cx), AttrKind::IntegerSet { .. }).then_some(IntegerSet(self))
    }
}

impl Context {
    pub(crate) fn intern_constant_attrs(&self) {
        assert_eq!(self.intern_attr(AttrKind::Unit), Attr::UNIT);
        assert_eq!(self.int_attr(0, Type::I1), Attr::FALSE);
        assert_eq!(self.int_attr(1, Type::I1), Attr::TRUE);
    }

    /// Interns an attribute, which must be in the form that [`AttrKind`] describes.
    pub fn intern_attr(&self, kind: AttrKind) -> Attr {
        Attr::from_index(self.shared.attrs.intern_owned(kind))
    }

    /// `value : ty`, wrapped to the width of the integer or index type `ty`.
    pub fn int_attr(&self, value: i64, ty: Type) -> Attr {
        self.intern_attr(AttrKind::Integer { value: ApInt::from_i64(ty.bit_width(self).unwrap_or(64), value), ty })
    }

    /// `value : index`.
    pub fn index_attr(&self, value: i64) -> Attr {
        self.int_attr(value, Type::INDEX)
    }

    /// `"text"`.
    pub fn string_attr(&self, text: impl AsRef<[u8]>) -> Attr {
        self.intern_attr(AttrKind::String { bytes: text.as_ref().into(), ty: Type::NONE })
    }

    /// A type as an attribute.
    pub fn type_attr(&self, ty: Type) -> Attr {
        self.intern_attr(AttrKind::Type(ty))
    }

    /// `[a, b]`.
    pub fn array_attr(&self, elements: impl IntoIterator<Item = Attr>) -> Attr {
        self.intern_attr(AttrKind::Array(elements.into_iter().collect()))
    }

    /// `array<element: ...>`.
    pub fn dense_array_attr(&self, element: Type, values: &[i64]) -> Attr {
        self.intern_attr(AttrKind::DenseArray { element, values: values.into() })
    }

    /// `{name = a}`. Of entries with one name, the first is kept.
    pub fn dictionary_attr(&self, entries: impl IntoIterator<Item = NamedAttr>) -> Attr {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by_key(|(name, _)| name.as_str(self));
        entries.dedup_by_key(|(name, _)| *name);
        self.intern_attr(AttrKind::Dictionary(entries.into()))
    }

    /// `@name`.
    pub fn symbol_ref_attr(&self, name: Ident) -> Attr {
        self.intern_attr(AttrKind::SymbolRef { root: name, nested: Box::default() })
    }

    /// `strided<[strides], offset: offset>`.
    pub fn strided_attr(&self, strides: &[Extent], offset: Extent) -> Attr {
        self.intern_attr(AttrKind::Strided { strides: strides.into(), offset })
    }

    /// An attribute that equals no other.
    pub fn distinct_attr(&self, referenced: Attr) -> Attr {
        let identity = self.shared.next_distinct.fetch_add(1, Ordering::Relaxed);
        self.intern_attr(AttrKind::Distinct { identity, referenced })
    }
}
