//! Finds the requirements that hold for any sizes, such as that `n - 2` elements from 1 on lie within `n`.

use tessir_analysis::access::linear_form;
use tessir_dialects::arith;
use tessir_dialects::interfaces::SizeRelation;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Ir, Value};

/// How many conditions on the end of a range are looked through. There is one for each dimension or loop.
const MAX_CONDITIONS: usize = 16;

/// Whether `lhs` is in this relation to `rhs` whatever a caller passes. Of a subscript, only the upper bound counts.
pub(super) fn is_evident(ir: &Ir, mut lhs: Mixed, relation: SizeRelation, rhs: Mixed) -> bool {
    let margin = |lhs: Mixed| linear_form(ir, rhs).plus_multiple(&linear_form(ir, lhs), -1);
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
