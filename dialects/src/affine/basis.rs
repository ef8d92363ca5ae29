//! Conversions between a linear index and its digits in a mixed-radix basis.
//!
//! The size of the outermost digit plays no part in either, so a basis may leave it out.

use tessir_ir_core::affine::AffineExpr;
use tessir_ir_core::define::*;
use tessir_ir_core::{
    Attr, Brackets, Builder, Changed, Context, Extent, Ir, Op, OpState, Parser, Printer, Result, Type, Value,
};

use super::AppliedMap;
use crate::arith;
use crate::geometry::Mixed;

op! {
    list OPS;

    /// The digits of an index, outermost first.
    DelinearizeIndex = "affine.delinearize_index" {
        operands { linear_index: Index, dynamic_basis: Variadic<Index> }
        results { digits: Variadic<Index> }
        attributes { static_basis: DenseI64ArrayAttr }
        traits [Pure, AffineOperands]
        parse parse_delinearize;
        print print_delinearize;
        verify verify_delinearize;
        canonicalize canonicalize_delinearize;
        speculatable |ir: &Ir, op: DelinearizeIndex| op.dynamic_basis(ir).is_empty();
    }

    /// The index that has these digits, outermost first. With `disjoint`, each digit is known to be within its size.
    LinearizeIndex = "affine.linearize_index" {
        operands { digits: Variadic<Index>, dynamic_basis: Variadic<Index> }
        results { linear_index: Index = _ }
        attributes { static_basis: DenseI64ArrayAttr }
        defaults { is_disjoint as "disjoint": UnitOrFalse = false }
        traits [Pure, AffineOperands]
        parse parse_linearize;
        print print_linearize;
        verify verify_linearize;
        canonicalize canonicalize_linearize;
    }
}

/// A flag that generic form shows as a unit attribute if it is set, and as `false` if not.
pub struct UnitOrFalse;

impl Property for UnitOrFalse {
    type Value<'a> = bool;
    const SUMMARY: &'static str = "unit or bool attribute";

    fn decode(_: &Context, attr: Attr) -> Option<bool> {
        attr.as_bool().or((attr == Attr::UNIT).then_some(true))
    }

    fn encode(_: &Context, is_set: bool) -> Attr {
        if is_set { Attr::UNIT } else { Attr::from_bool(false) }
    }
}

impl DelinearizeIndex {
    /// The size of each digit, or of each but the outermost.
    pub fn basis(self, ir: &Ir) -> Vec<Mixed> {
        Mixed::join(self.static_basis(ir), self.dynamic_basis(ir))
    }

    fn inner_sizes(self, ir: &Ir) -> Vec<Mixed> {
        inner_sizes(self.basis(ir), self.digits(ir))
    }

    /// The stride of `digit` and, unless it is the outermost, its size, if they are static.
    pub(super) fn static_place_of(self, ir: &Ir, digit: Value) -> Option<(i64, Option<i64>)> {
        let sizes = self.inner_sizes(ir);
        let (outer, inner) = sizes.split_at(digit.position(ir));
        let stride = inner.iter().try_fold(1_i64, |stride, size| stride.checked_mul(size.as_static()?))?;
        match outer.last() {
            Some(size) => Some((stride, Some(size.as_static()?))),
            None => Some((stride, None)),
        }
    }

    /// The map to the digits: the linear index is its dimension, and the dynamic sizes are its symbols.
    pub fn applied(self, ir: &Ir) -> AppliedMap {
        let (sizes, symbols) = size_exprs(ir, &self.inner_sizes(ir));
        let mut stride = ir.constant_expr(1);
        let mut digits = Vec::new();
        for &size in sizes.iter().rev() {
            digits.push(ir.dim_expr(0).floor_div(ir, stride).modulo(ir, size));
            stride = stride.mul(ir, size);
        }
        digits.push(ir.dim_expr(0).floor_div(ir, stride));
        let map = ir.affine_map(1, symbols.len(), digits.into_iter().rev());
        AppliedMap::new(map, &[&[self.linear_index(ir)], &*symbols].concat())
    }
}

impl LinearizeIndex {
    /// The size of each digit, or of each but the outermost.
    pub fn basis(self, ir: &Ir) -> Vec<Mixed> {
        Mixed::join(self.static_basis(ir), self.dynamic_basis(ir))
    }

    fn inner_sizes(self, ir: &Ir) -> Vec<Mixed> {
        inner_sizes(self.basis(ir), self.digits(ir))
    }

    /// The map to the linear index: the digits are its dimensions, and the dynamic sizes are its symbols.
    pub fn applied(self, ir: &Ir) -> AppliedMap {
        let (sizes, symbols) = size_exprs(ir, &self.inner_sizes(ir));
        let inner = sizes.iter().zip(1..);
        let index = inner.fold(ir.dim_expr(0), |outer, (&size, digit)| outer.mul(ir, size).add(ir, ir.dim_expr(digit)));
        AppliedMap::new(ir.affine_map(sizes.len() + 1, symbols.len(), [index]), &[self.digits(ir), &symbols].concat())
    }
}

fn inner_sizes(mut basis: Vec<Mixed>, digits: &[Value]) -> Vec<Mixed> {
    basis.split_off(basis.len() + 1 - digits.len())
}

/// Each size as an expression, and the values that its symbols stand for.
fn size_exprs(cx: &Context, sizes: &[Mixed]) -> (Vec<AffineExpr>, Vec<Value>) {
    let mut symbols = Vec::new();
    let expr_of = |&size: &Mixed| match size {
        Mixed::Static(size) => cx.constant_expr(size),
        Mixed::Dynamic(size) => {
            symbols.push(size);
            cx.symbol_expr(symbols.len() - 1)
        }
    };
    (sizes.iter().map(expr_of).collect(), symbols)
}

/// Reads `(%n, 4) {attributes} :`.
fn parse_basis(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let cx = p.context();
    let (dynamic, sizes) = p.mixed_list(Brackets::Round)?;
    state.add_operands(&p.resolve_all(&dynamic, Type::INDEX)?);
    state.set_attr(cx, "static_basis", DenseI64ArrayAttr::encode(cx, &sizes));
    p.attr_dict(state)?;
    p.expect(":")
}

fn parse_delinearize(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let index = p.operand()?;
    state.add_operands(&[p.resolve(index, Type::INDEX)?]);
    p.expect("into")?;
    parse_basis(p, state)?;
    state.add_results(&p.types()?);
    Ok(())
}

fn parse_linearize(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    if p.eat("disjoint") {
        state.set_attr(p.context(), "disjoint", Attr::UNIT);
    }
    let digits = p.operand_list(Brackets::Square)?;
    state.add_operands(&p.resolve_all(&digits, Type::INDEX)?);
    p.expect("by")?;
    parse_basis(p, state)?;
    state.add_results(&[p.ty()?]);
    Ok(())
}

fn print_delinearize(p: &mut Printer<'_>, ir: &Ir, op: DelinearizeIndex) {
    p.text(" ").value(op.linear_index(ir)).text(" into ");
    p.mixed_list(Brackets::Round, op.dynamic_basis(ir), op.static_basis(ir));
    p.attr_dict(op, &["static_basis"]).text(" : ").types_of(op.digits(ir));
}

fn print_linearize(p: &mut Printer<'_>, ir: &Ir, op: LinearizeIndex) {
    p.text(if op.is_disjoint(ir) { " disjoint [" } else { " [" }).values(op.digits(ir)).text("] by ");
    p.mixed_list(Brackets::Round, op.dynamic_basis(ir), op.static_basis(ir));
    p.attr_dict(op, &["static_basis", "disjoint", "operandSegmentSizes"]).text(" : index");
}

fn verify_basis(ir: &Ir, op: Op, digits: &[Value], sizes: &[i64], dynamic: &[Value]) -> Result {
    let fits = !digits.is_empty() && (sizes.len()..=sizes.len() + 1).contains(&digits.len());
    op.require(ir, fits, "should have an index for each basis element and up to one extra index")?;
    let markers = sizes.iter().filter(|&&size| Extent::new(size).is_dynamic()).count();
    op.require(ir, markers == dynamic.len(), "mismatch between dynamic and static basis")
}

fn verify_delinearize(ir: &Ir, op: DelinearizeIndex) -> Result {
    verify_basis(ir, *op, op.digits(ir), op.static_basis(ir), op.dynamic_basis(ir))?;
    let are_positive = op.static_basis(ir).iter().all(|&size| size > 0 || Extent::new(size).is_dynamic());
    op.require(ir, are_positive, "no basis element may be statically non-positive")
}

fn verify_linearize(ir: &Ir, op: LinearizeIndex) -> Result {
    verify_basis(ir, *op, op.digits(ir), op.static_basis(ir), op.dynamic_basis(ir))
}

/// Makes the sizes static that are positive constants.
fn fold_basis(ir: &mut Ir, op: Op, basis: &[Mixed]) -> Option<Changed> {
    let fold = |&size: &Mixed| size.constant(ir).filter(|&size| size > 0).map_or(size, Mixed::Static);
    let folded: Vec<_> = basis.iter().map(fold).collect();
    if folded == basis {
        return None;
    }
    let (dynamic, sizes) = Mixed::split(&folded);
    ir.set_operand_group(op, "dynamic_basis", &dynamic);
    ir.set_attr(op, "static_basis", DenseI64ArrayAttr::encode(ir, &sizes));
    Some(Changed)
}

/// Replaces each used result of `op` that is a constant or an operand of `applied`, the map to those results.
fn forward_trivial_results(builder: &mut Builder<'_>, op: Op, applied: &AppliedMap) -> Option<Changed> {
    let applied = applied.composed(builder);
    let mut changed = None;
    for (result, expr) in op.results(builder).to_vec().into_iter().zip(applied.results(builder).to_vec()) {
        let trivial = match expr.as_constant(builder) {
            _ if !result.is_used(builder) => None,
            Some(constant) => Some(arith::index_constant(builder, constant)),
            None => applied.operand_of(builder, expr),
        };
        if let Some(trivial) = trivial {
            builder.replace_uses(result, trivial);
            changed = Some(Changed);
        }
    }
    changed
}

fn canonicalize_delinearize(builder: &mut Builder<'_>, op: DelinearizeIndex) -> Option<Changed> {
    let undoes = |inverse: &LinearizeIndex| {
        inverse.is_disjoint(builder) && inverse.inner_sizes(builder) == op.inner_sizes(builder)
    };
    if let Some(inverse) = LinearizeIndex::defining(builder, op.linear_index(builder)).filter(undoes) {
        let digits = inverse.digits(builder).to_vec();
        builder.replace(op, &digits);
        return Some(Changed);
    }
    let basis = op.basis(builder);
    let applied = op.applied(builder);
    fold_basis(builder, *op, &basis).or_else(|| forward_trivial_results(builder, *op, &applied))
}

fn canonicalize_linearize(builder: &mut Builder<'_>, op: LinearizeIndex) -> Option<Changed> {
    let digits = op.digits(builder);
    let undoes = |inverse: &DelinearizeIndex| {
        inverse.digits(builder) == digits && inverse.inner_sizes(builder) == op.inner_sizes(builder)
    };
    if let Some(inverse) = DelinearizeIndex::defining(builder, digits[0]).filter(undoes) {
        let index = inverse.linear_index(builder);
        builder.replace(op, &[index]);
        return Some(Changed);
    }
    let basis = op.basis(builder);
    let applied = op.applied(builder);
    fold_basis(builder, *op, &basis).or_else(|| forward_trivial_results(builder, *op, &applied))
}
