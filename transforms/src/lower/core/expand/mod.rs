//! Replaces the ops on numbers and on vectors of rank 1 that the core lacks with ops that it has.
//!
//! Each file lists a [`Rule`] for the ops of its dialects. What a rule builds is expanded in turn, so a rule may use
//! any op that is simpler than its own. For example, `math.rsqrt %x : bf16` becomes a `math.sqrt` and an `arith.divf`
//! on `bf16`, and each of those becomes the same op on `f32` between two conversions.

mod arith;
mod control;
mod halves;
mod index;
mod lanes;
mod math;

use std::sync::LazyLock;

pub(crate) use control::SHOW_OPERANDS;
use hashbrown::HashMap;
pub(super) use lanes::regroup_bits;
use tessir_dialects::core::libm_function;
use tessir_ir_core::{Builder, Ir, Op, OpDef, Result, Value};

use super::{Floats, bodies};

/// The values that replace the results of an op, or `None` if it stays.
type Expansion = Option<Vec<Value>>;

/// Builds what replaces an op, for a back end with these floats.
type Rule = fn(&mut Builder, Op, Floats) -> Result<Expansion>;

static RULES: LazyLock<HashMap<&OpDef, Rule>> = LazyLock::new(|| {
    let tables = [arith::RULES, control::RULES, index::RULES, lanes::RULES, math::RULES];
    tables.into_iter().flatten().copied().collect()
});

/// Defines `RULES` from `Handle => function`. The function takes the builder, the handle or an `Op`, and the floats.
macro_rules! rules {
    ($($($handle:ty)|+ => $rule:expr,)*) => {
        pub(super) const RULES: &[(&tessir_ir_core::OpDef, super::Rule)] = &[$($((<$handle>::DEF, |b, op, floats| {
            let handle = <$handle>::cast(b, op).expect("a rule is listed with its own op");
            super::apply(b, handle.into(), floats, $rule)
        }),)+)*];
    };
}
use rules;

/// Gives a rule that is a closure the types of its parameters.
fn apply<H>(
    b: &mut Builder,
    handle: H,
    floats: Floats,
    rule: impl FnOnce(&mut Builder, H, Floats) -> Result<Expansion>,
) -> Result<Expansion> {
    rule(b, handle, floats)
}

/// Whether some ops of this kind are expanded.
pub(super) fn has_expansion(def: &OpDef) -> bool {
    RULES.contains_key(def) || libm_function(def).is_some()
}

pub(super) fn expand_ops(ir: &mut Ir, module: Op, floats: Floats) -> Result {
    let blocks = bodies(ir, module).into_iter().flat_map(|body| body.blocks(ir));
    for block in blocks.collect::<Vec<_>>() {
        let mut next = block.first_op(ir);
        while let Some(op) = next {
            let previous = op.previous(ir);
            next = op.next(ir);
            if let Some(results) = expand(&mut Builder::before(ir, op), op, floats)? {
                ir.replace(op, &results);
                // The new ops may need expanding in turn.
                next = previous.map_or(block.first_op(ir), |previous| previous.next(ir));
            }
        }
    }
    Ok(())
}

fn expand(b: &mut Builder, op: Op, floats: Floats) -> Result<Expansion> {
    let def = op.def(b);
    if let Some(rule) = RULES.get(def)
        && let Some(results) = rule(b, op, floats)?
    {
        return Ok(Some(results));
    }
    match libm_function(def) {
        Some(name) => replace_with(math::call_libm(b, name, op)),
        None => halves::expand(b, op, floats),
    }
}

/// The outcome of a rule for an op that has one result.
fn replace_with(value: Value) -> Result<Expansion> {
    Ok(Some(vec![value]))
}

/// The outcome of a rule that leaves its op.
const KEEP: Result<Expansion> = Ok(None);
