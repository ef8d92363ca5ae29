//! LLVM's types and values, as they are spelled.

use std::fmt::{self, Display};

use tessir_ir_core::{Context, FloatFormat, Type, TypeKind};

/// LLVM fails on much longer vectors, and some ops take an instruction for each lane.
const MAX_LANES: i64 = 1 << 15;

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
    /// `<4 x float>`.
    Vector(usize, Box<LlvmType>),
    /// `[4 x i64]`.
    Array(usize, Box<LlvmType>),
    /// `{ ptr, i64 }`.
    Struct(Vec<LlvmType>),
}

pub(super) const I1: LlvmType = LlvmType::Int(1);
pub(super) const I8: LlvmType = LlvmType::Int(8);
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
                let lanes = ty.element_count(cx).filter(|&lanes| lanes <= MAX_LANES)?;
                Self::Vector(lanes as usize, Self::of(cx, *element)?.into())
            }
            TypeKind::MemRef { shape, .. } => ty.strides_and_offset(cx).map(|_| Self::descriptor(shape.len()))?,
            TypeKind::UnrankedMemRef { .. } => Self::Struct(vec![I64, PTR]),
            _ => return None,
        })
    }

    /// The allocated pointer, the aligned pointer, the offset, the sizes and the strides.
    pub(super) fn descriptor(rank: usize) -> Self {
        let arrays = std::iter::repeat_n(Self::Array(rank, I64.into()), if rank == 0 { 0 } else { 2 });
        Self::Struct([PTR, PTR, I64].into_iter().chain(arrays).collect())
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

    /// An alignment that every buffer of such elements has.
    pub(super) fn alignment(&self) -> i64 {
        self.lane_bits().div_ceil(8).next_power_of_two().min(8).into()
    }

    /// The type as the names of intrinsics spell it.
    pub(super) fn mangled(&self) -> String {
        match self {
            Self::Vector(lanes, lane) => format!("v{lanes}{}", lane.mangled()),
            Self::Float(FloatFormat::BF16) => "bf16".into(),
            Self::Float(format) => format!("f{}", format.bit_width()),
            Self::Pointer => "p0".into(),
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

    pub(super) fn index(value: i64) -> Self {
        Self::new(I64, value)
    }

    pub(super) fn poison(ty: LlvmType) -> Self {
        Self::new(ty, "poison")
    }

    /// The constant `text`, in each lane if `ty` is a vector.
    pub(super) fn uniform(ty: &LlvmType, text: impl Display) -> Self {
        let lane = Self::new(ty.lane().clone(), text);
        ty.lanes().map_or(lane.clone(), |lanes| Self::vector(&vec![lane; lanes]))
    }

    /// A vector of constants, of which there is at least one.
    pub(super) fn vector(lanes: &[Self]) -> Self {
        Self::new(LlvmType::Vector(lanes.len(), lanes[0].ty.clone().into()), format_args!("<{}>", commas(lanes)))
    }

    /// The value of an integer constant.
    pub(super) fn as_int(&self) -> Option<i64> {
        self.text.parse().ok()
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
pub(super) fn quoted(bytes: impl IntoIterator<Item = u8>) -> String {
    const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
    let mut text = String::from('"');
    for byte in bytes {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
            text.push(byte.into());
        } else {
            text.extend([b'\\', DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]].map(char::from));
        }
    }
    text + "\""
}
