//! Ops that print, repeat, index and combine vectors.

use tessir_ir_core::define::*;
use tessir_ir_core::{EnumStorage, Ir};

use super::types::FloatVector;
use super::{fold, verify};
use crate::arith::{AtomicRmwKind, FastMath};
use crate::interfaces::fold_constants;

enum_attr! {
    /// How a reduction combines two elements.
    #[non_exhaustive]
    pub enum CombiningKind: EnumStorage::Angled("vector", "kind") => {
        Add "add" = 0, Mul "mul" = 1,
        MinUI "minui" = 2, MinSI "minsi" = 3, MinNumF "minnumf" = 4,
        MaxUI "maxui" = 5, MaxSI "maxsi" = 6, MaxNumF "maxnumf" = 7,
        And "and" = 8, Or "or" = 9, XOr "xor" = 10,
        MinimumF "minimumf" = 11, MaximumF "maximumf" = 12,
    }
}

impl Reduction {
    /// How the op combines two numbers.
    pub fn combiner(self, ir: &Ir) -> AtomicRmwKind {
        let is_float = self.result(ir).ty(ir).is_float(ir);
        match self.kind(ir) {
            CombiningKind::Add if is_float => AtomicRmwKind::AddF,
            CombiningKind::Mul if is_float => AtomicRmwKind::MulF,
            CombiningKind::Add => AtomicRmwKind::AddI,
            CombiningKind::Mul => AtomicRmwKind::MulI,
            CombiningKind::MinUI => AtomicRmwKind::MinU,
            CombiningKind::MinSI => AtomicRmwKind::MinS,
            CombiningKind::MinNumF => AtomicRmwKind::MinNumF,
            CombiningKind::MaxUI => AtomicRmwKind::MaxU,
            CombiningKind::MaxSI => AtomicRmwKind::MaxS,
            CombiningKind::MaxNumF => AtomicRmwKind::MaxNumF,
            CombiningKind::And => AtomicRmwKind::AndI,
            CombiningKind::Or => AtomicRmwKind::OrI,
            CombiningKind::XOr => AtomicRmwKind::XOrI,
            CombiningKind::MinimumF => AtomicRmwKind::MinimumF,
            CombiningKind::MaximumF => AtomicRmwKind::MaximumF,
        }
    }
}

enum_attr! {
    /// What `vector.print` writes after its operand.
    #[non_exhaustive]
    pub enum Punctuation: EnumStorage::Angled("vector", "punctuation") => {
        None "no_punctuation" = 0, NewLine "newline" = 1, Comma "comma" = 2, Open "open" = 3, Close "close" = 4,
    }
}

impl Punctuation {
    /// The text that is written.
    pub fn text(self) -> &'static str {
        match self {
            Self::None => "",
            Self::NewLine => "\n",
            Self::Comma => ", ",
            Self::Open => "( ",
            Self::Close => " )",
        }
    }
}

type_constraints! {
    Printable "vector, integer, index or floating-point" where |cx, ty| ty.is_vector(cx) || ty.bit_width(cx).is_some();
}

op! {
    list OPS;

    /// Prints a number or a vector and then punctuation, or else a string.
    Print = "vector.print" {
        operands { source: Optional<Printable> }
        optional { string as "stringLiteral": StringAttr }
        defaults { punctuation: Punctuation = Punctuation::NewLine }
        traits [Observable]
        syntax "($source^ `:` type($source))? (`str` $stringLiteral^)? (`punctuation` $punctuation^)? attr-dict";
        verify verify::print;
    }

    /// Repeats a number or a vector along new leading dimensions and along those of size one.
    Broadcast = "vector.broadcast" {
        operands { source: Any }
        results { result: AnyVector }
        traits [Pure]
        syntax "$source attr-dict `:` type($source) `to` type($result)";
        verify verify::broadcast;
        fold fold::broadcast;
        canonicalize fold::merge_broadcasts;
    }

    /// The element or smaller vector at a position. An index of -1 gives poison.
    Extract = "vector.extract" {
        operands { source: AnyVector, dynamic_position: Variadic<Index> }
        results { result: Any }
        attributes { static_position: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$source `` mixed($dynamic_position, $static_position) attr-dict `:` type($result) `from` type($source)";
        verify verify::extract;
        fold fold::extract;
        canonicalize fold::fix_position;
    }

    /// A vector with the element or smaller vector at a position replaced. An index of -1 gives poison.
    Insert = "vector.insert" {
        operands { value: Any, dest: AnyVector, dynamic_position: Variadic<Index> }
        results { result: AnyVector = same(dest) }
        attributes { static_position: DenseI64ArrayAttr }
        traits [Pure]
        syntax "$value `,` $dest mixed($dynamic_position, $static_position) attr-dict \
                `:` type($value) `into` type($dest)";
        verify verify::insert;
        fold fold::insert;
        canonicalize fold::fix_position;
    }

    /// `lhs * rhs + accumulator` in each lane, rounded once.
    Fma = "vector.fma" {
        operands { lhs: FloatVector, rhs: FloatVector = same(lhs), accumulator: FloatVector = same(lhs) }
        results { result: FloatVector = same(lhs) }
        traits [Pure, Elementwise]
        syntax "$lhs `,` $rhs `,` $accumulator attr-dict `:` type($lhs)";
        fold fold_constants;
    }

    /// Combines the elements of a vector in order, starting with the accumulator if there is one.
    Reduction = "vector.reduction" {
        operands { vector: AnyVector, accumulator: Optional<Any> = element_of(vector) }
        results { result: Any = element_of(vector) }
        attributes { kind: CombiningKind }
        defaults { fastmath: FastMath = FastMath::NONE }
        traits [Pure]
        syntax "$kind `,` $vector (`,` $accumulator^)? (`fastmath` `` $fastmath^)? attr-dict \
                `:` type($vector) `into` type($result)";
        verify verify::reduction;
    }
}
