//! The conditional on membership in an integer set.

use tessir_ir_core::affine::{Constraint, IntegerSet};
use tessir_ir_core::define::*;
use tessir_ir_core::{
    Block, Builder, Changed, EntryArguments, Ir, OpState, Parser, Printer, Region, Result, Terminator, Type, Value,
};

use super::applied::is_total;
use super::role::verify_operands;
use super::syntax::{parse_inputs, print_inputs};
use super::{AppliedMap, Interval, Yield};

op! {
    list OPS;

    /// Runs its first region if the operands lie in a set, and else its second.
    If = "affine.if" {
        operands { inputs: Variadic<Index> }
        results { outputs: Variadic<Any> }
        attributes { condition: IntegerSetAttr }
        regions { then_block: SingleBlock, else_block: OptionalBlock }
        traits [RecursiveEffects, AffineOperands]
        parse parse;
        print print;
        verify verify;
        canonicalize canonicalize;
        speculatable |ir: &Ir, if_op: If| is_total(ir, if_op.condition(ir).exprs(ir));
        terminator Yield::DEF;
    }
}

impl If {
    /// Makes a conditional whose blocks yield nothing yet. It has an else block only if it has results.
    pub fn create(builder: &mut Builder<'_>, condition: IntegerSet, inputs: &[Value], result_types: &[Type]) -> Self {
        let if_op = Self::build(builder, inputs, condition, result_types);
        let then_region = if_op.regions(builder)[0];
        if_op.add_block(builder, then_region);
        if !result_types.is_empty() {
            if_op.ensure_else_block(builder);
        }
        if_op
    }

    /// The else block, which is made if there is none.
    pub fn ensure_else_block(self, ir: &mut Ir) -> Block {
        self.else_block(ir).unwrap_or_else(|| self.add_block(ir, self.regions(ir)[1]))
    }

    fn add_block(self, ir: &mut Ir, region: Region) -> Block {
        let block = ir.append_block(region, &[], self.location(ir));
        Yield::build(&mut Builder::before(ir, self).inside(block), &[]);
        block
    }

    /// The expression of each constraint, with the operands.
    pub fn exprs(self, ir: &Ir) -> AppliedMap {
        AppliedMap::new(self.condition(ir).exprs(ir), self.inputs(ir))
    }

    /// Sets the set and its operands.
    pub fn set_condition(self, ir: &mut Ir, condition: IntegerSet, inputs: &[Value]) {
        ir.set_operands(self, inputs);
        ir.set_attr(self, "condition", Some(condition.into()));
    }

    /// Composes the condition, and drops the constraints that always hold.
    pub fn simplify_condition(self, ir: &mut Ir) -> Option<Changed> {
        let exprs = self.exprs(ir).composed(ir);
        let mut open = self.condition(ir).with_exprs(ir, exprs.map()).constraints(ir).to_vec();
        open.retain(|&constraint| outcome(ir, &exprs, constraint) != Some(true));
        let exprs = exprs.with_results(ir, open.iter().map(|constraint| constraint.expr())).composed(ir);
        let open = open.iter().zip(exprs.results(ir)).map(|(constraint, &expr)| constraint.with_expr(expr));
        let condition = ir.integer_set(exprs.map().dim_count(ir), exprs.map().symbol_count(ir), open);
        if condition == self.condition(ir) && exprs.operands() == self.inputs(ir) {
            return None;
        }
        self.set_condition(ir, condition, exprs.operands());
        Some(Changed)
    }

    /// Whether the condition holds, if the bounds of the operands decide that.
    fn outcome(self, ir: &Ir) -> Option<bool> {
        let exprs = self.exprs(ir);
        let mut outcomes = self.condition(ir).constraints(ir).iter().map(|&constraint| outcome(ir, &exprs, constraint));
        if outcomes.clone().any(|outcome| outcome == Some(false)) {
            return Some(false);
        }
        outcomes.all(|outcome| outcome.is_some()).then_some(true)
    }
}

fn outcome(ir: &Ir, exprs: &AppliedMap, constraint: Constraint) -> Option<bool> {
    let bounds = Interval::of_expr(ir, exprs, constraint.expr());
    match constraint {
        _ if bounds.is_at_most(-1) => Some(false),
        Constraint::NonNegative(_) => bounds.is_at_least(0).then_some(true),
        Constraint::Zero(_) if bounds.is_at_least(1) => Some(false),
        Constraint::Zero(_) => bounds.as_point().map(|value| value == 0),
    }
}

fn parse(p: &mut Parser<'_>, state: &mut OpState) -> Result {
    let cx = p.context();
    let start = p.mark();
    let set = p.attr()?.as_integer_set(cx).ok_or_else(|| p.error_at(start, "expected an integer set"))?;
    state.add_operands(&parse_inputs(p, start, set.dim_count(cx), set.symbol_count(cx))?);
    state.set_attr(cx, "condition", set.into()).add_results(&p.optional_arrow_types()?).add_region(p.region(&[])?);
    if p.eat("else") {
        state.add_region(p.region(&[])?);
    }
    p.attr_dict(state)
}

fn print(p: &mut Printer<'_>, ir: &Ir, if_op: If) {
    let condition = if_op.condition(ir);
    let regions = if_op.regions(ir);
    print_inputs(p.text(" ").attr(condition.into()), if_op.inputs(ir), condition.dim_count(ir));
    p.optional_arrow_types(if_op.outputs(ir)).text(" ").region(
        regions[0],
        EntryArguments::Hidden,
        Terminator::Implicit,
    );
    if if_op.else_block(ir).is_some() {
        p.text(" else ").region(regions[1], EntryArguments::Hidden, Terminator::Implicit);
    }
    p.attr_dict(if_op, &["condition"]);
}

fn verify(ir: &Ir, if_op: If) -> Result {
    let has_arguments = if_op.regions(ir).iter().any(|region| !region.arguments(ir).is_empty());
    if_op.require(ir, !has_arguments, "regions should have no arguments")?;
    let is_complete = if_op.outputs(ir).is_empty() || if_op.else_block(ir).is_some();
    if_op.require(ir, is_complete, "must have an else block if defining values")?;
    verify_operands(ir, *if_op, if_op.condition(ir).exprs(ir), if_op.inputs(ir))
}

fn canonicalize(ir: &mut Ir, if_op: If) -> Option<Changed> {
    if let Some(holds) = if_op.outcome(ir) {
        match if holds { Some(if_op.then_block(ir)) } else { if_op.else_block(ir) } {
            Some(taken) => Yield::ending(ir, taken).replace_parent_with_block(ir, &[]),
            None => ir.erase(if_op),
        }
        return Some(Changed);
    }
    let does_nothing = |block: &Block| if_op.outputs(ir).is_empty() && block.first_op(ir) == block.last_op(ir);
    if let Some(idle) = if_op.else_block(ir).filter(does_nothing) {
        ir.erase_block(idle);
        return Some(Changed);
    }
    if_op.simplify_condition(ir)
}
