//! Simplifies maps and sets, and removes the code that an empty set guards.
//!
//! No integer `i` has `i * 2 - 3 == 0`. The Presburger solver finds that, the set becomes `1 == 0`, and the rewrites of
//! `affine.if` then drop its first branch.

use hashbrown::HashMap;
use tessir_analysis::presburger::{Budget, Linear, Polyhedron};
use tessir_dialects::affine;
use tessir_ir_core::affine::{AffineExpr, Atom, BinaryOp, Constraint, ExprKind, IntegerSet};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Context, Ir, Op, Result, pass};

pass! {
    /// Simplifies the maps and sets of affine ops and of discardable attributes, and resolves conditions that never
    /// hold.
    pub struct AffineSimplifyStructures("affine-simplify-structures", Function) {}
}

/// An op's own rewrites each make it simpler, so a few reach the end.
const MAX_REWRITES: usize = 8;

impl Pass for AffineSimplifyStructures {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let ops: Vec<_> = root.walk(ir).skip(1).collect();
        let mut simplified = HashMap::new();
        for &op in &ops {
            if !op.is_erased(ir) {
                simplify_attributes(ir, op, &mut simplified);
            }
            log.count("rewrites", canonicalize_affine_op(ir, op));
        }
        for &op in ops.iter().rev() {
            if op.def(ir) == affine::Apply::DEF && !op.is_used(ir) {
                ir.erase(op);
            }
        }
        Ok(())
    }
}

/// Applies the rewrites of `op` if it is of the affine dialect, and gives their number.
fn canonicalize_affine_op(ir: &mut Ir, op: Op) -> usize {
    let mut count = 0;
    while count < MAX_REWRITES
        && !op.is_erased(ir)
        && op.def(ir).dialect() == "affine"
        && op.canonicalize(&mut Builder::before(ir, op)).is_some()
    {
        count += 1;
    }
    count
}

fn simplify_attributes(ir: &mut Ir, op: Op, simplified: &mut HashMap<Attr, Attr>) {
    let condition = affine::If::cast(ir, op).map(|if_op| (ir.ident("condition"), if_op.condition(ir).into()));
    let cx = ir.context().clone();
    for (name, attr) in op.discardable_attrs(ir).iter().copied().chain(condition).collect::<Vec<_>>() {
        let simpler = *simplified.entry(attr).or_insert_with(|| simplify_attribute(&cx, attr));
        if simpler != attr {
            ir.set_attr(op, name.as_str(&cx), simpler);
        }
    }
}

fn simplify_attribute(cx: &Context, attr: Attr) -> Attr {
    match (attr.as_affine_map(cx), attr.as_integer_set(cx)) {
        (Some(map), _) => map.simplify(cx).into(),
        (_, Some(set)) if is_known_empty(cx, set) => {
            cx.integer_set(set.dim_count(cx), set.symbol_count(cx), [Constraint::Zero(cx.constant_expr(1))]).into()
        }
        (_, Some(set)) => set.with_exprs(cx, set.exprs(cx).simplify(cx)).into(),
        _ => attr,
    }
}

/// Larger constraints are not handed to the solver.
const MAX_CONSTRAINT_SIZE: usize = 256;

fn is_known_empty(cx: &Context, set: IntegerSet) -> bool {
    let mut points = Polyhedron::universe(set.input_count(cx));
    for &constraint in set.constraints(cx) {
        // Leaving out a constraint only adds points.
        let Some(value) = encode(cx, constraint.expr().simplify(cx), set.dim_count(cx), &mut points) else { continue };
        match constraint {
            Constraint::Zero(_) => points.require_zero(value),
            Constraint::NonNegative(_) => points.require_non_negative(value),
        }
    }
    points.is_empty(&mut Budget::default()) == Ok(true)
}

/// `expr` over the variables of `points`, which gets a further one for each quotient.
fn encode(cx: &Context, expr: AffineExpr, dims: usize, points: &mut Polyhedron) -> Option<Linear> {
    if expr.size(cx) > MAX_CONSTRAINT_SIZE {
        return None;
    }
    let form = expr.linear_form(cx)?;
    let mut terms = Vec::new();
    for &(atom, coefficient) in form.terms() {
        let variable = match atom {
            Atom::Dim(position) => position,
            Atom::Symbol(position) => dims + position,
            Atom::Compound { expr, .. } => encode_quotient(cx, expr, dims, points)?,
        };
        terms.push((variable, coefficient));
    }
    Some(Linear::new(terms, form.constant()))
}

/// A new variable of `points` that equals `expr`, if that is a quotient by a positive constant.
fn encode_quotient(cx: &Context, expr: AffineExpr, dims: usize, points: &mut Polyhedron) -> Option<usize> {
    let ExprKind::Binary(op @ (BinaryOp::FloorDiv | BinaryOp::CeilDiv), dividend, divisor) = expr.kind(cx) else {
        return None;
    };
    let divisor = divisor.as_constant(cx).filter(|&divisor| divisor > 0)?;
    let rounding = if op == BinaryOp::CeilDiv { divisor - 1 } else { 0 };
    let dividend = encode(cx, dividend, dims, points)? + rounding;
    Some(points.floor_div(&dividend, divisor))
}
