//! The builtin types.

mod extent;
pub(crate) mod rules;

pub use extent::Extent;

use crate::id::{Id, define_id};
use crate::{Attr, AttrKind, Context, FloatFormat, Ident};

define_id! {
    /// An interned type. Equal types have equal ids.
    ///
    /// ```
    /// use tessir_ir_core::{Context, Extent, Type};
    ///
    /// let cx = Context::default();
    /// let rows = cx.tensor_type(&[Extent::DYNAMIC, Extent::new(4)], Type::F32);
    /// assert_eq!(rows.rank(&cx), Some(2));
    /// assert_eq!(rows.to_text(&cx), "tensor<?x4xf32>");
    /// ```
    pub Type
}

/// How an integer type reads its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: each op decides.
    Signless,
    /// `si32`.
    Signed,
    /// `ui32`.
    Unsigned,
}

/// What a [`Type`] is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the fields are named as in MLIR's language reference")]
pub enum TypeKind {
    /// `i32`, `si8`, `ui64`.
    Integer { width: u32, signedness: Signedness },
    /// `index`, which is 64 bits wide.
    Index,
    /// `f32`, `bf16`, `f8E4M3FN`.
    Float(FloatFormat),
    /// `none`.
    None,
    /// `complex<f32>`.
    Complex(Type),
    /// `tuple<i32, f32>`.
    Tuple(Box<[Type]>),
    /// `(i32) -> f32`.
    Function { inputs: Box<[Type]>, results: Box<[Type]> },
    /// `vector<4x[8]xf32>`, with one `scalable` entry per dimension.
    Vector { shape: Box<[Extent]>, scalable: Box<[bool]>, element: Type },
    /// `tensor<?x4xf32>`.
    Tensor { shape: Box<[Extent]>, element: Type, encoding: Option<Attr> },
    /// `tensor<*xf32>`.
    UnrankedTensor { element: Type },
    /// `memref<?x4xf32>`. The identity layout and the default memory space are `None`.
    MemRef { shape: Box<[Extent]>, element: Type, layout: Option<Attr>, space: Option<Attr> },
    /// `memref<*xf32>`.
    UnrankedMemRef { element: Type, space: Option<Attr> },
    /// A dialect's type, kept as the `body` of `!dialect<body>` or `!dialect.body`.
    Opaque { dialect: Ident, body: Box<str> },
}

/// Types that every context interns first, so that their ids are constants.
macro_rules! constant_types {
    ($($index:literal $name:ident $text:literal = $kind:expr;)*) => {
        impl Type {
            $(#[doc = concat!("`", $text, "`.")] pub const $name: Self = Self::from_index($index);)*
        }

        impl Context {
            pub(crate) fn intern_constant_types(&self) {
                $(assert_eq!(self.intern_type($kind), Type::$name);)*
            }
        }
    };
}

const fn signless(width: u32) -> TypeKind {
    TypeKind::Integer { width, signedness: Signedness::Signless }
}

constant_types! {
    0 INDEX "index" = TypeKind::Index;
    1 I1 "i1" = signless(1);
    2 I8 "i8" = signless(8);
    3 I16 "i16" = signless(16);
    4 I32 "i32" = signless(32);
    5 I64 "i64" = signless(64);
    6 F16 "f16" = TypeKind::Float(FloatFormat::F16);
    7 BF16 "bf16" = TypeKind::Float(FloatFormat::BF16);
    8 F32 "f32" = TypeKind::Float(FloatFormat::F32);
    9 F64 "f64" = TypeKind::Float(FloatFormat::F64);
    10 NONE "none" = TypeKind::None;
}

impl Context {
    /// Interns a type. A memref's identity map and memory space 0 are dropped, so that each type has one form.
    pub fn intern_type(&self, mut kind: TypeKind) -> Type {
        if let TypeKind::MemRef { layout, .. } = &mut kind {
            layout.take_if(|layout| layout.as_affine_map(self).is_some_and(|map| map.is_identity(self)));
        }
        if let TypeKind::MemRef { space, .. } | TypeKind::UnrankedMemRef { space, .. } = &mut kind {
            space.take_if(|space| space.as_int(self) == Some(0));
        }
        Type::from_index(self.shared.types.intern_owned(kind))
    }

    /// The signless integer type of `width` bits.
    pub fn int_type(&self, width: u32) -> Type {
        self.intern_type(signless(width))
    }

    /// `(inputs) -> results`.
    pub fn function_type(&self, inputs: &[Type], results: &[Type]) -> Type {
        self.intern_type(TypeKind::Function { inputs: inputs.into(), results: results.into() })
    }

    /// A vector type with no scalable dimension.
    pub fn vector_type(&self, shape: &[Extent], element: Type) -> Type {
        self.intern_type(TypeKind::Vector { shape: shape.into(), scalable: vec![false; shape.len()].into(), element })
    }

    /// A ranked tensor type with no encoding.
    pub fn tensor_type(&self, shape: &[Extent], element: Type) -> Type {
        self.intern_type(TypeKind::Tensor { shape: shape.into(), element, encoding: None })
    }

    /// A ranked memref type.
    pub fn memref_type(&self, shape: &[Extent], element: Type, layout: Option<Attr>, space: Option<Attr>) -> Type {
        self.intern_type(TypeKind::MemRef { shape: shape.into(), element, layout, space })
    }
}

impl Type {
    /// What the type is.
    #[inline]
    pub fn kind(self, cx: &Context) -> &TypeKind {
        cx.shared.types.get(self.index())
    }

    /// Whether this is `iN`.
    pub fn is_signless_int(self, cx: &Context) -> bool {
        matches!(self.kind(cx), TypeKind::Integer { signedness: Signedness::Signless, .. })
    }

    /// Whether this is an integer type of any signedness, or `index`.
    pub fn is_int_or_index(self, cx: &Context) -> bool {
        matches!(self.kind(cx), TypeKind::Integer { .. } | TypeKind::Index)
    }

    /// Whether this is a floating-point type.
    pub fn is_float(self, cx: &Context) -> bool {
        self.float_format(cx).is_some()
    }

    /// Whether this is a vector type.
    pub fn is_vector(self, cx: &Context) -> bool {
        matches!(self.kind(cx), TypeKind::Vector { .. })
    }

    /// Whether this is a tensor type, ranked or not.
    #[inline]
    pub fn is_tensor(self, cx: &Context) -> bool {
        matches!(self.kind(cx), TypeKind::Tensor { .. } | TypeKind::UnrankedTensor { .. })
    }

    /// Whether this is a memref type, ranked or not.
    #[inline]
    pub fn is_memref(self, cx: &Context) -> bool {
        matches!(self.kind(cx), TypeKind::MemRef { .. } | TypeKind::UnrankedMemRef { .. })
    }

    /// The format of a floating-point type.
    pub fn float_format(self, cx: &Context) -> Option<FloatFormat> {
        match *self.kind(cx) {
            TypeKind::Float(format) => Some(format),
            _ => None,
        }
    }

    /// The width of an integer, index or floating-point type.
    pub fn bit_width(self, cx: &Context) -> Option<u32> {
        match *self.kind(cx) {
            TypeKind::Integer { width, .. } => Some(width),
            TypeKind::Index => Some(64),
            TypeKind::Float(format) => Some(format.bit_width()),
            _ => None,
        }
    }

    /// The inputs and results of a function type.
    pub fn signature(self, cx: &Context) -> Option<(&[Type], &[Type])> {
        match self.kind(cx) {
            TypeKind::Function { inputs, results } => Some((inputs, results)),
            _ => None,
        }
    }

    /// The element type of a vector, tensor or memref.
    #[inline]
    pub fn element(self, cx: &Context) -> Option<Type> {
        match *self.kind(cx) {
            TypeKind::Vector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedTensor { element }
            | TypeKind::MemRef { element, .. }
            | TypeKind::UnrankedMemRef { element, .. } => Some(element),
            _ => None,
        }
    }

    /// The element type of a shaped type; any other type itself.
    pub fn element_or_self(self, cx: &Context) -> Type {
        self.element(cx).unwrap_or(self)
    }

    /// The type of each part of a complex type.
    pub fn complex_part(self, cx: &Context) -> Option<Type> {
        if let TypeKind::Complex(part) = *self.kind(cx) { Some(part) } else { None }
    }

    /// The type of each part of a complex type; any other type itself.
    pub fn part_or_self(self, cx: &Context) -> Type {
        self.complex_part(cx).unwrap_or(self)
    }

    /// The sizes of a vector, ranked tensor or ranked memref.
    #[inline]
    pub fn shape(self, cx: &Context) -> Option<&[Extent]> {
        match self.kind(cx) {
            TypeKind::Vector { shape, .. } | TypeKind::Tensor { shape, .. } | TypeKind::MemRef { shape, .. } => {
                Some(shape)
            }
            _ => None,
        }
    }

    /// The number of dimensions of a ranked type.
    pub fn rank(self, cx: &Context) -> Option<usize> {
        self.shape(cx).map(<[_]>::len)
    }

    /// How many sizes are `?`.
    pub fn dynamic_dim_count(self, cx: &Context) -> usize {
        self.shape(cx).unwrap_or_default().iter().filter(|size| size.is_dynamic()).count()
    }

    /// Whether the type is ranked and has no `?` size.
    pub fn has_static_shape(self, cx: &Context) -> bool {
        self.shape(cx).is_some() && self.dynamic_dim_count(cx) == 0
    }

    /// The product of the sizes, if all are static and it does not overflow.
    pub fn element_count(self, cx: &Context) -> Option<i64> {
        self.shape(cx)?.iter().try_fold(1_i64, |count, size| count.checked_mul(size.fixed()?))
    }

    /// A memref's layout, unless it is the identity.
    pub fn layout(self, cx: &Context) -> Option<Attr> {
        match *self.kind(cx) {
            TypeKind::MemRef { layout, .. } => layout,
            _ => None,
        }
    }

    /// A memref's memory space, unless it is the default.
    pub fn memory_space(self, cx: &Context) -> Option<Attr> {
        match *self.kind(cx) {
            TypeKind::MemRef { space, .. } | TypeKind::UnrankedMemRef { space, .. } => space,
            _ => None,
        }
    }

    /// A ranked memref's strides and offset, in elements, if its layout can be put that way.
    pub fn strides_and_offset(self, cx: &Context) -> Option<(Vec<Extent>, Extent)> {
        let TypeKind::MemRef { shape, layout, .. } = self.kind(cx) else { return None };
        match layout.map(|layout| layout.kind(cx)) {
            None => Some((row_major_strides(shape), Extent::new(0))),
            Some(AttrKind::Strided { strides, offset }) => Some((strides.to_vec(), *offset)),
            Some(_) => layout.and_then(|layout| layout.as_affine_map(cx))?.strides_and_offset(cx),
        }
    }

    /// The same shaped type over `new` elements; for any other type, `new` itself.
    pub fn with_element(self, cx: &Context, new: Type) -> Type {
        let mut kind = self.kind(cx).clone();
        match &mut kind {
            TypeKind::Vector { element, .. }
            | TypeKind::Tensor { element, .. }
            | TypeKind::UnrankedTensor { element }
            | TypeKind::MemRef { element, .. }
            | TypeKind::UnrankedMemRef { element, .. } => *element = new,
            _ => return new,
        }
        cx.intern_type(kind)
    }

    /// Whether two shaped types can have the same shape at run time. An unranked type fits any shape.
    pub fn has_compatible_shape(self, cx: &Context, other: Type) -> bool {
        self.shape(cx).zip(other.shape(cx)).is_none_or(|(ours, theirs)| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| a.is_compatible_with(*b))
        })
    }
}

fn row_major_strides(shape: &[Extent]) -> Vec<Extent> {
    let mut strides = vec![Extent::new(1); shape.len()];
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = if strides[dim].is_dynamic() { Extent::DYNAMIC } else { strides[dim] * shape[dim] };
    }
    strides
}
