//! Makes affine loops count from zero in steps of one.
//!
//! `affine.for %i = 3 to 14 step 4` becomes a loop of `%n` from 0 to 3, in which an `affine.apply` gives
//! `%i = 4 * %n + 3`.

use tessir_dialects::affine::{Apply, Composer, For, LoopRange, Parallel};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Diagnostic, Ir, Op, Result, Value, pass};

pass! {
    /// Makes affine loops count from zero in steps of one.
    pub struct AffineLoopNormalize("affine-loop-normalize", Function) {
        /// Replaces each `affine.for` that runs exactly once with its body.
        promote_single_iter: bool = false,
    }
}

impl Pass for AffineLoopNormalize {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for op in root.walk(ir).filter(|op| !op.regions(ir).is_empty()).collect::<Vec<_>>() {
            if let Some(for_op) = For::cast(ir, op) {
                if self.promote_single_iter && for_op.promote_single_iteration(ir).is_some() {
                    log.count("promoted-loops", 1);
                } else if let Some(range) = normalize(ir, for_op.induction_variable(ir), &for_op.range(ir), log) {
                    for_op.set_range(ir, &range);
                }
            } else if let Some(parallel) = Parallel::cast(ir, op) {
                let mut ranges = parallel.ranges(ir);
                for (variable, range) in parallel.induction_variables(ir).to_vec().into_iter().zip(&mut ranges).rev() {
                    *range = normalize(ir, variable, range, log).unwrap_or_else(|| range.clone());
                }
                parallel.set_ranges(ir, &ranges);
            }
        }
        Ok(())
    }
}

/// The normal form of the range of `variable`, unless it has that form or none. The uses of `variable` are rescaled.
fn normalize(ir: &mut Ir, variable: Value, range: &LoopRange, log: &mut Log) -> Option<LoopRange> {
    if range.lower.as_constant(ir) == Some(0) && range.step == 1 {
        return None;
    }
    let range = range.simplified(ir);
    let mut composer = Composer::new();
    let [first] = composer.import(ir, &range.lower)[..] else {
        log.missed(|| Diagnostic::remark(variable.location(ir), "not normalized: the loop has several lower bounds"));
        return None;
    };
    let counts = composer.import(ir, &range.upper).into_iter().map(|end| end.sub(ir, first).ceil_div(ir, range.step));
    let normal = LoopRange::up_to(ir, composer.finish(ir, counts));
    rescale_uses(ir, variable, &range);
    log.count("normalized-loops", 1);
    Some(normal)
}

/// Makes the uses of `variable` see `lower + variable * step`.
fn rescale_uses(ir: &mut Ir, variable: Value, LoopRange { lower, step, .. }: &LoopRange) {
    if !variable.is_used(ir) {
        return;
    }
    let (dims, symbols) = lower.dims_and_symbols(ir);
    let index = lower.results(ir)[0].add(ir, ir.dim_expr(dims.len()).mul(ir, *step));
    let map = ir.affine_map(dims.len() + 1, symbols.len(), [index]);
    let operands = [dims, &[variable], symbols].concat();

    let apply = Apply::build(&mut Builder::after_definition(ir, variable), &operands, map);
    ir.replace_uses_where(variable, apply.result(ir), |_, operand| operand.user() != *apply);
}
