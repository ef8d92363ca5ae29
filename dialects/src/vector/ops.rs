//! Ops that print, repeat, index and combine vectors.

use tessir_ir_core::define::*;
use tessir_ir_core::{Context, EnumStorage, Extent, Ir, OpState, Parser, Printer, Result, Type};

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
        self.kind(ir).combiner(ir, self.result(ir).ty(ir))
    }
}

impl Extract {
    /// The type that the position selects, if the result has another: MLIR lets `f32` and `vector<1xf32>` stand for
    /// each other here.
    pub fn exact_type(self, ir: &Ir) -> Option<Type> {
        let source = self.source(ir).ty(ir);
        let result = self.result(ir).ty(ir);
        let element = source.element(ir)?;
        let lane = || ir.vector_type(&[Extent::new(1)], element);
        match source.shape(ir)?.get(self.static_position(ir).len()..)? {
            [] if result != element && result == lane() => Some(element),
            [size] if size.raw() == 1 && result == element => Some(lane()),
            _ => None,
        }
    }
}

impl CombiningKind {
    /// How two numbers of type `element` are combined.
    pub fn combiner(self, cx: &Context, element: Type) -> AtomicRmwKind {
        let is_float = element.is_float(cx);
        match self {
            Self::Add if is_float => AtomicRmwKind::AddF,
            Self::Mul if is_float => AtomicRmwKind::MulF,
            Self::Add => AtomicRmwKind::AddI,
            Self::Mul => AtomicRmwKind::MulI,
            Self::MinUI => AtomicRmwKind::MinU,
            Self::MinSI => AtomicRmwKind::MinS,
            Self::MinNumF => AtomicRmwKind::MinNumF,
            Self::MaxUI => AtomicRmwKind::MaxU,
            Self::MaxSI => AtomicRmwKind::MaxS,
            Self::MaxNumF => AtomicRmwKind::MaxNumF,
            Self::And => AtomicRmwKind::AndI,
            Self::Or => AtomicRmwKind::OrI,
            Self::XOr => AtomicRmwKind::XOrI,
            Self::MinimumF => AtomicRmwKind::MinimumF,
            Self::MaximumF => AtomicRmwKind::MaximumF,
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
        parse parse_print;
        print print_print;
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
    ///
    /// A number and a vector of one lane may stand for each other as the result.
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

/// The two clauses may come in either order.
fn parse_print(p: &mut Parser, state: &mut OpState) -> Result {
    let cx = p.context();
    let source = if p.is_at_operand() { p.typed_operands()? } else { Vec::new() };
    state.add_operands(&source);
    for _ in 0..2 {
        if p.eat("str") {
            state.set_attr(cx, "stringLiteral", cx.string_attr(p.string()?));
        } else if p.eat("punctuation") {
            p.expect("<")?;
            let mark = p.mark();
            let punctuation = Punctuation::from_keyword(p.keyword()?);
            let punctuation =
                punctuation.ok_or_else(|| p.error_at(mark, format!("expected {}", Punctuation::SUMMARY)))?;
            state.set_attr(cx, "punctuation", Punctuation::encode(cx, punctuation));
            p.expect(">")?;
        }
    }
    p.attr_dict(state)
}

fn print_print(p: &mut Printer, ir: &Ir, op: Print) {
    if let Some(source) = op.source(ir) {
        p.text(" ").typed_values(&[source]);
    }
    if let Some(string) = op.string(ir) {
        p.text(" str ").string(string);
    }
    // The parser would take the next op's result for the operand of a bare `vector.print`.
    let is_bare = op.source(ir).is_none() && op.string(ir).is_none();
    let is_ambiguous = is_bare && op.next(ir).is_some_and(|next| !next.results(ir).is_empty());
    if op.punctuation(ir) != Punctuation::NewLine || is_ambiguous {
        p.text(" punctuation <").text(op.punctuation(ir).keyword()).text(">");
    }
    p.attr_dict(op, &["stringLiteral", "punctuation"]);
}
