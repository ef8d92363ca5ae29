//! LLVM's types and values, as they are spelled.

use std::fmt::{self, Display};

use tessir_dialects::core::pointer_space;
use tessir_ir_core::{Context, FloatFormat, Type, TypeKind};

/// A type of LLVM IR. It displays as it is spelled there.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LlvmType {
    /// `void`.
    Void,
    /// An integer of this many bits.
    Int(u32),
    /// `half`, `bfloat`, `float`, `double`, `x86_fp80` or `fp128`.
    Float(FloatFormat),
    /// `ptr`.
    Pointer,
    /// `ptr addrspace(3)`.
    PointerIn(u32),
    /// `<4 x float>`.
    Vector(usize, Box<LlvmType>),
    /// `[4 x i64]`.
    Array(usize, Box<LlvmType>),
    /// `{ ptr, i64 }`.
    Struct(Vec<LlvmType>),
    /// `%name`, which the module defines.
    Named(String),
}

pub(super) const I1: LlvmType = LlvmType::Int(1);
pub(super) const I32: LlvmType = LlvmType::Int(32);
pub(super) const I64: LlvmType = LlvmType::Int(64);
pub(super) const PTR: LlvmType = LlvmType::Pointer;

impl LlvmType {
    /// What `ty` becomes, if anything. A vector of any rank becomes a flat one, and a memref its descriptor.
    pub(super) fn of(cx: &Context, ty: Type) -> Option<Self> {
        Some(match ty.kind(cx) {
            TypeKind::Index => I64,
            &TypeKind::Integer { width: width @ 1..=0x80_0000, .. } => Self::Int(width),
            &TypeKind::Float(format) => float_name(format).map(|_| Self::Float(format))?,
            TypeKind::Function { .. } => PTR,
            TypeKind::Vector { scalable, element, .. } if !scalable.contains(&true) => {
                Self::Vector(ty.element_count(cx)? as usize, Self::of(cx, *element)?.into())
            }
            TypeKind::MemRef { shape, space, .. } => {
                let space = space.map_or(Some(0), |space| space.as_int(cx)?.try_into().ok())?;
                Self::descriptor(shape.len(), Self::pointer_in(space))
            }
            TypeKind::UnrankedMemRef { .. } => Self::Struct(vec![I64, PTR]),
            _ => Self::pointer_in(pointer_space(cx, ty)?),
        })
    }

    fn pointer_in(space: u32) -> Self {
        if space == 0 { PTR } else { Self::PointerIn(space) }
    }

    /// The allocated pointer, the aligned pointer, the offset, the sizes and the strides.
    fn descriptor(rank: usize, pointer: Self) -> Self {
        let arrays = std::iter::repeat_n(Self::Array(rank, I64.into()), if rank == 0 { 0 } else { 2 });
        Self::Struct([pointer.clone(), pointer, I64].into_iter().chain(arrays).collect())
    }

    pub(super) fn is_pointer(&self) -> bool {
        matches!(self, Self::Pointer | Self::PointerIn(_))
    }

    /// The types within a struct or an array at any depth, each with the indices that lead to it, as in `, 3, 0`.
    pub(super) fn fields(&self) -> Vec<(String, LlvmType)> {
        let members: Vec<&Self> = match self {
            Self::Struct(members) => members.iter().collect(),
            Self::Array(length, element) => vec![element; *length],
            _ => return vec![(String::new(), self.clone())],
        };
        let within = |(index, member): (usize, &Self)| {
            member.fields().into_iter().map(move |(path, ty)| (format!(", {index}{path}"), ty))
        };
        members.into_iter().enumerate().flat_map(within).collect()
    }

    /// The number of lanes of a vector.
    pub(super) fn lanes(&self) -> Option<usize> {
        if let Self::Vector(lanes, _) = self { Some(*lanes) } else { None }
    }

    /// The type of a vector's lanes; any other type itself.
    pub(super) fn lane(&self) -> &Self {
        if let Self::Vector(_, lane) = self { lane } else { self }
    }

    /// A vector as long as this one over `lane`, or `lane` itself if this is no vector.
    pub(super) fn with_lane(&self, lane: Self) -> Self {
        match self.lanes() {
            Some(lanes) => Self::Vector(lanes, lane.into()),
            None => lane,
        }
    }

    /// The width of a number, or of each lane. Anything else counts as a word.
    pub(super) fn lane_bits(&self) -> u32 {
        match self.lane() {
            Self::Int(width) => *width,
            Self::Float(format) => format.bit_width(),
            _ => 64,
        }
    }

    /// The type as the names of intrinsics spell it.
    pub(super) fn mangled(&self) -> String {
        match self {
            Self::Vector(lanes, lane) => format!("v{lanes}{}", lane.mangled()),
            Self::Float(FloatFormat::BF16) => "bf16".into(),
            Self::Float(format) => format!("f{}", format.bit_width()),
            Self::Pointer => "p0".into(),
            Self::PointerIn(space) => format!("p{space}"),
            _ => self.to_string(),
        }
    }
}

fn float_name(format: FloatFormat) -> Option<&'static str> {
    Some(match format {
        FloatFormat::F16 => "half",
        FloatFormat::BF16 => "bfloat",
        FloatFormat::F32 => "float",
        FloatFormat::F64 => "double",
        FloatFormat::F80 => "x86_fp80",
        FloatFormat::F128 => "fp128",
        _ => return None,
    })
}

impl Display for LlvmType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(width) => write!(f, "i{width}"),
            Self::Float(format) => match float_name(*format) {
                Some(name) => f.write_str(name),
                None => write!(f, "i{}", format.bit_width()),
            },
            Self::Pointer => f.write_str("ptr"),
            Self::PointerIn(space) => write!(f, "ptr addrspace({space})"),
            Self::Named(name) => write!(f, "%{name}"),
            Self::Vector(lanes, lane) => write!(f, "<{lanes} x {lane}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct(members) => write!(f, "{{ {} }}", commas(members)),
        }
    }
}

/// A register or a constant of LLVM IR. It displays with its type, as in `i32 %v4`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    pub(super) ty: LlvmType,
    pub(super) text: String,
}

impl Operand {
    /// The value that LLVM IR spells `text`.
    pub fn new(ty: LlvmType, text: impl Display) -> Self {
        Self { ty, text: text.to_string() }
    }

    /// The type.
    pub fn ty(&self) -> &LlvmType {
        &self.ty
    }

    /// The spelling without the type.
    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn poison(ty: LlvmType) -> Self {
        Self::new(ty, "poison")
    }

    /// A vector of constants, of which there is at least one.
    pub(super) fn vector(lanes: &[Self]) -> Self {
        Self::new(LlvmType::Vector(lanes.len(), lanes[0].ty.clone().into()), format_args!("<{}>", commas(lanes)))
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.text)
    }
}

pub(super) fn commas(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `bytes` in quotes, as a name or a string constant needs them.
pub(super) fn quoted(bytes: &[u8]) -> String {
    format!("\"{}\"", escape(bytes))
}

/// `bytes` as they stand between quotes.
pub(super) fn escape(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let mut text = String::with_capacity(3 * bytes.len());
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
            text.push(byte.into());
        } else {
            text.extend([b'\\', DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]].map(char::from));
        }
    }
    text
}
