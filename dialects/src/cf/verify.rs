//! Checks that branches fit the blocks that they go to.

use tessir_ir_core::{Ir, Op, Result};

use super::{CondBr, Switch};
use crate::interfaces::Branch;
use crate::typing::{have_same_types, require_types};

pub(super) fn forwarded_types(ir: &Ir, op: Op) -> Result {
    let Some(branch) = op.interface::<dyn Branch>(ir) else { return Ok(()) };
    for (position, successor) in op.successors(ir).iter().enumerate() {
        let forwarded = branch.forwarded(ir, op, position);
        let arguments = successor.arguments(ir);
        if !have_same_types(ir, forwarded, arguments) {
            let owner = format!("successor #{position}");
            return require_types(ir, op, ("branch operand", forwarded), (&owner, &ir.types_of(arguments)));
        }
    }
    Ok(())
}

pub(super) fn cond_br(ir: &Ir, branch: CondBr) -> Result {
    if let Some(weights) = branch.branch_weights(ir).filter(|weights| !weights.is_empty()) {
        branch.require(
            ir,
            weights.len() == 2,
            format_args!("has 2 successors but {} branch weights", weights.len()),
        )?;
        branch.require(ir, weights != [0, 0], "branch weights cannot all be zero")?;
    }
    forwarded_types(ir, *branch)
}

pub(super) fn switch(ir: &Ir, switch: Switch) -> Result {
    let cases = switch.case_destinations(ir).len();
    let sizes = switch.case_operand_segments(ir);
    let covers =
        sizes.iter().all(|&size| size >= 0) && sizes.iter().sum::<i64>() == switch.case_arguments(ir).len() as i64;
    switch.require(
        ir,
        covers && sizes.len() == cases,
        "'case_operand_segments' must divide the case operands among the cases",
    )?;
    let mut count = 0;
    if let Some(values) = switch.case_values(ir) {
        let has_flag_type = values.ty(ir).and_then(|ty| ty.element(ir)) == Some(switch.flag(ir).ty(ir));
        count = match values.as_elements(ir) {
            Some(elements) if has_flag_type => elements.len(),
            _ => return Err(switch.error(ir, "case values must be elements of the flag's type")),
        };
    }
    switch.require(ir, count == cases, format_args!("has {count} case values but {cases} case destinations"))?;
    forwarded_types(ir, *switch)
}
