//! Finds the requirements that hold for any sizes, such as that `n - 2` elements from 1 on lie within `n`.

use tessir_dialects::arith;
use tessir_dialects::interfaces::SizeRelation;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Ir, Linear, Value};

/// How many definitions deep a sum is followed.
const DEPTH: usize = 6;

/// How many conditions on the end of a range are looked through. There is one for each dimension or loop.
const MAX_CONDITIONS: usize = 16;

/// Whether `lhs` is in this relation to `rhs` whatever a caller passes. Of a subscript, only the upper bound counts.
pub(super) fn is_evident(ir: &Ir, mut lhs: Mixed, relation: SizeRelation, rhs: Mixed) -> bool {
    let margin = |lhs: Mixed| form_of(ir, rhs, DEPTH).plus_multiple(&form_of(ir, lhs, DEPTH), -1);
    let is_at_least = |least: i64, lhs: Mixed| {
        let grows = |&(atom, factor): &(Value, i64)| factor > 0 && Mixed::from(atom).is_non_negative(ir);
        margin(lhs).is_some_and(|margin| margin.constant() >= least && margin.terms().iter().all(grows))
    };
    match relation {
        SizeRelation::Equal => margin(lhs).and_then(|margin| margin.as_constant()) == Some(0),
        SizeRelation::Indexes => is_at_least(1, lhs),
        SizeRelation::AtMost => {
            for _ in 0..MAX_CONDITIONS {
                let Some(choice) = lhs.as_dynamic().and_then(|value| arith::Select::defining(ir, value)) else { break };
                let &[_, chosen, other] = choice.operands(ir) else { break };
                if !is_at_least(0, other.into()) {
                    break;
                }
                lhs = chosen.into();
            }
            is_at_least(0, lhs)
        }
    }
}

fn form_of(ir: &Ir, size: Mixed, depth: usize) -> Linear<Value> {
    let value = match size.folded(ir) {
        Mixed::Static(number) => return number.into(),
        Mixed::Dynamic(value) => value,
    };
    let computed = value.defining_op(ir).and_then(|op| {
        let depth = depth.checked_sub(1)?;
        let operand = |position: usize| form_of(ir, op.operands(ir)[position].into(), depth);
        match op.def(ir) {
            def if def == arith::AddI::DEF => operand(0).plus_multiple(&operand(1), 1),
            def if def == arith::SubI::DEF => operand(0).plus_multiple(&operand(1), -1),
            def if def == arith::MulI::DEF => operand(0).times(&operand(1)),
            _ => None,
        }
    });
    computed.unwrap_or_else(|| Linear::variable(value))
}
