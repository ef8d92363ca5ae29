//! The ops that compute one index from a map.

use hashbrown::HashSet;
use tessir_ir_core::affine::{AffineExpr, AffineMap};
use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, OpState, Parser, Printer, Result, Type, Value};

use super::applied::is_total;
use super::role::{Role, role_of, verify_operand_count};
use super::syntax::{parse_applied, print_applied};
use super::{AppliedMap, Composer, Interval};

op! {
    list OPS;

    /// The only result of a map.
    Apply = "affine.apply" {
        operands { inputs: Variadic<Index> }
        results { result: Index = _ }
        attributes { map: AffineMapAttr }
        traits [Pure, AffineOperands]
        parse parse;
        print print;
        verify verify_apply;
        fold fold_apply;
        canonicalize canonicalize_apply;
        speculatable |ir: &Ir, apply: Apply| is_total(ir, apply.map(ir));
    }

    /// The least result of a map.
    Min = "affine.min" {
        operands { inputs: Variadic<Index> }
        results { result: Index = _ }
        attributes { map: AffineMapAttr }
        traits [Pure, AffineOperands]
        parse parse;
        print print;
        verify verify_extremum;
        canonicalize |builder, min: Min| canonicalize_extremum(builder, *min, Extremum::Least);
        speculatable |ir: &Ir, min: Min| is_total(ir, min.map(ir));
    }

    /// The greatest result of a map.
    Max = "affine.max" {
        operands { inputs: Variadic<Index> }
        results { result: Index = _ }
        attributes { map: AffineMapAttr }
        traits [Pure, AffineOperands]
        parse parse;
        print print;
        verify verify_extremum;
        canonicalize |builder, max: Max| canonicalize_extremum(builder, *max, Extremum::Greatest);
        speculatable |ir: &Ir, max: Max| is_total(ir, max.map(ir));
    }
}

impl Apply {
    /// The map with its operands.
    pub fn applied(self, ir: &Ir) -> AppliedMap {
        applied_of(ir, *self)
    }
}

impl Min {
    /// The least result of `applied` as a value, with no `affine.min` if one result is known to be it.
    pub fn build_folded(builder: &mut Builder<'_>, applied: &AppliedMap) -> Value {
        Extremum::Least.build(builder, applied)
    }

    /// The map with its operands.
    pub fn applied(self, ir: &Ir) -> AppliedMap {
        applied_of(ir, *self)
    }
}

impl Max {
    /// The greatest result of `applied` as a value, with no `affine.max` if one result is known to be it.
    pub fn build_folded(builder: &mut Builder<'_>, applied: &AppliedMap) -> Value {
        Extremum::Greatest.build(builder, applied)
    }

    /// The map with its operands.
    pub fn applied(self, ir: &Ir) -> AppliedMap {
        applied_of(ir, *self)
    }
}

/// The map of any op of this file.
fn map_of(ir: &Ir, op: Op) -> AffineMap {
    op.properties(ir)[0].and_then(|map| map.as_affine_map(ir)).expect("the op has its map")
}

fn applied_of(ir: &Ir, op: Op) -> AppliedMap {
    AppliedMap::new(map_of(ir, op), op.operands(ir))
}

fn set_applied(ir: &mut Ir, op: Op, applied: &AppliedMap) -> Changed {
    ir.set_operands(op, applied.operands());
    ir.set_attr(op, "map", Some(applied.map().into()));
    Changed
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let (map, operands) = parse_applied(p)?;
    state.add_operands(&operands).add_results(&[Type::INDEX]).set_attr(p.context(), "map", map.into());
    p.attr_dict(state)
}

fn print(p: &mut Printer<'_>, ir: &Ir, op: Op) {
    print_applied(p.text(" "), ir, map_of(ir, op), op.operands(ir));
    p.attr_dict(op, &["map"]);
}

/// Any index may be an operand, as these ops also serve outside affine loops.
fn verify_apply(ir: &Ir, apply: Apply) -> Result {
    let map = apply.map(ir);
    let inputs = apply.inputs(ir);
    verify_operand_count(ir, *apply, map, inputs)?;
    apply.require(ir, map.results(ir).len() == 1, "mapping must produce one value")?;
    let has_dim_as_symbol = inputs[map.dim_count(ir)..].iter().any(|&symbol| role_of(ir, symbol) == Some(Role::Dim));
    apply.require(ir, !has_dim_as_symbol, "dimensional operand cannot be used as a symbol")
}

fn verify_extremum(ir: &Ir, op: Op) -> Result {
    verify_operand_count(ir, op, map_of(ir, op), op.operands(ir))?;
    op.require(ir, !map_of(ir, op).results(ir).is_empty(), "affine map expect at least one result")
}

fn fold_apply(ir: &Ir, apply: Apply) -> Option<Folded> {
    let applied = apply.applied(ir);
    if let Some(operand) = applied.operand_of(ir, applied.results(ir)[0]) {
        return Some(operand.into());
    }
    let inputs = applied.operands().iter().map(|input| input.constant_int(ir)).collect::<Option<Vec<_>>>()?;
    Some(ir.index_attr(applied.map().evaluate::<Vec<_>>(ir, &inputs)?[0]).into())
}

fn canonicalize_apply(builder: &mut Builder<'_>, apply: Apply) -> Option<Changed> {
    let simpler = apply.applied(builder).simplified(builder)?;
    Some(set_applied(builder, *apply, &simpler))
}

fn canonicalize_extremum(builder: &mut Builder<'_>, op: Op, extremum: Extremum) -> Option<Changed> {
    let applied = applied_of(builder, op);
    let simpler = extremum.simplify(builder, &absorb_nested(builder, op, &applied));
    if simpler.results(builder).len() == 1 {
        let only = simpler.build_result(builder, 0);
        builder.replace(op, &[only]);
        return Some(Changed);
    }
    (simpler != applied).then(|| set_applied(builder, op, &simpler))
}

/// Comparing results costs the square of their number, so longer lists are neither compared nor made.
const MAX_COMPARED: usize = 16;

/// Turns `min(a, min(b, c))` into `min(a, b, c)`, and likewise for `max`.
fn absorb_nested(ir: &Ir, op: Op, applied: &AppliedMap) -> AppliedMap {
    let mut composer = Composer::new();
    let mut results = Vec::new();
    for (&written, imported) in applied.results(ir).iter().zip(composer.import(ir, applied)) {
        let nested = applied.operand_of(ir, written).and_then(|operand| operand.defining_op(ir));
        let nested = nested.filter(|nested| nested.def(ir) == op.def(ir)).map(|nested| applied_of(ir, nested));
        match nested.filter(|nested| nested.results(ir).len() + applied.results(ir).len() <= MAX_COMPARED) {
            Some(nested) => results.extend(composer.import(ir, &nested)),
            None => results.push(imported),
        }
    }
    composer.finish(ir, results)
}

/// Which result of a map counts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extremum {
    Least,
    Greatest,
}

impl Extremum {
    /// The op's mnemonic, and the keyword before such a bound.
    pub(super) fn keyword(self) -> &'static str {
        if self == Self::Least { "min" } else { "max" }
    }

    /// `applied` composed, without the results that another one always matches or beats.
    pub(super) fn simplify(self, ir: &Ir, applied: &AppliedMap) -> AppliedMap {
        let applied = applied.composed(ir);
        let mut seen = HashSet::new();
        let mut kept: Vec<_> = applied.results(ir).iter().copied().filter(|&e| seen.insert(e)).collect();
        let beats = |ours, theirs: AffineExpr| {
            let margin = Interval::of_expr(ir, &applied, theirs.sub(ir, ours).simplify(ir));
            if self == Self::Least { margin.is_at_least(0) } else { margin.is_at_most(0) }
        };
        if kept.len() <= MAX_COMPARED {
            for position in (0..kept.len()).rev() {
                if kept.iter().any(|&other| other != kept[position] && beats(other, kept[position])) {
                    kept.remove(position);
                }
            }
        }
        if kept.len() == applied.results(ir).len() { applied } else { applied.with_results(ir, kept).composed(ir) }
    }

    fn build(self, builder: &mut Builder<'_>, applied: &AppliedMap) -> Value {
        let applied = self.simplify(builder, applied);
        match self {
            _ if applied.results(builder).len() == 1 => applied.build_result(builder, 0),
            Self::Least => Min::build(builder, applied.operands(), applied.map()).result(builder),
            Self::Greatest => Max::build(builder, applied.operands(), applied.map()).result(builder),
        }
    }
}
