//! The attributes of linalg's ops.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::*;
use tessir_ir_core::{ApInt, Attr, Context, EnumStorage, Extent, Type};

use crate::arrays::array_property;

enum_attr! {
    /// Whether the iterations of a loop write distinct elements or accumulate into the same ones.
    pub enum IteratorType: EnumStorage::Angled("linalg", "iterator_type") => {
        Parallel "parallel" = 0, Reduction "reduction" = 1,
    }
}

enum_attr! {
    /// How a named op reads integers when it converts its inputs to the type of its output.
    #[non_exhaustive]
    pub enum TypeFn: EnumStorage::Angled("linalg", "type_fn") => { Signed "cast_signed" = 0, Unsigned "cast_unsigned" = 1 }
}

enum_attr! {
    /// A function of one, two or three scalars.
    #[non_exhaustive]
    pub enum ElementwiseKind: EnumStorage::Angled("linalg", "elementwise_kind") => {
        Exp "exp" = 0, Log "log" = 1, Abs "abs" = 2, Ceil "ceil" = 3, Floor "floor" = 4, NegF "negf" = 5,
        Reciprocal "reciprocal" = 6, Round "round" = 7, Sqrt "sqrt" = 8, Rsqrt "rsqrt" = 9, Square "square" = 10,
        Tanh "tanh" = 11, Erf "erf" = 12, Add "add" = 13, Sub "sub" = 14, Mul "mul" = 15, Div "div" = 16,
        DivUnsigned "div_unsigned" = 17, MaxSigned "max_signed" = 18, MinSigned "min_signed" = 19,
        MaxUnsigned "max_unsigned" = 20, MinUnsigned "min_unsigned" = 21, PowF "powf" = 22, Select "select" = 23,
    }
}

impl ElementwiseKind {
    pub(super) fn arity(self) -> usize {
        match self {
            Self::Select => 3,
            _ if self as u32 >= Self::Add as u32 => 2,
            _ => 1,
        }
    }
}

array_property! {
    /// Accepts: an array of affine maps, one for each operand.
    IndexingMaps: [AffineMapAttr => AffineMap], "AffineMap array attribute"
}

array_property! {
    /// Accepts: an array of [`IteratorType`]s, one for each loop.
    IteratorTypes: [IteratorType => IteratorType], "array of iterator types"
}

/// Accepts: the strides or dilations of a window, as a dense list of `i64`s.
#[derive(Clone, Copy, Debug)]
pub struct WindowSteps;

impl WindowSteps {
    /// A splat of any length is a few bytes of text, so the length is checked before the list is expanded.
    const MAX_DIMENSIONS: usize = 3;
}

impl Property for WindowSteps {
    type Value<'a> = Vec<i64>;
    const SUMMARY: &'static str = "64-bit signless int elements attribute with one element per window dimension";

    fn decode(cx: &Context, attr: Attr) -> Option<Vec<i64>> {
        let ty = attr.ty(cx)?;
        if ty.rank(cx) != Some(1) || ty.element(cx) != Some(Type::I64) {
            return None;
        }
        let steps = attr.as_elements(cx).filter(|steps| steps.len() <= Self::MAX_DIMENSIONS)?;
        steps.iter().map(|step| step.as_int()?.to_i64()).collect()
    }

    fn encode(cx: &Context, steps: Vec<i64>) -> Attr {
        let ty = cx.tensor_type(&[Extent::new(steps.len() as i64)], Type::I64);
        cx.dense_attr(ty, steps.into_iter().map(|step| ApInt::from_i64(64, step).into())).expect("the type fits")
    }
}
