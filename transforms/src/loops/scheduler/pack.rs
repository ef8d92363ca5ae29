//! Copies the operands of a register tile whose columns are not contiguous into panels whose columns are.
//!
//! ```text
//! for j in J..J+8:                     panel[k, j - J] = B[j, k]   for all k and j
//!   for i, k:                    =>    for j in J..J+8:
//!     C[i, j] += A[i, k] * B[j, k]       for i, k: C[i, j] += A[i, k] * panel[k, j - J]
//! ```

use tessir_analysis::schedule::Refusal;
use tessir_dialects::affine::{self, AccessOp, For};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{arith, memref};
use tessir_ir_core::{Builder, EffectKind, InsertPoint, Ir, Mapping, Type, Value};

use super::{Scheduler, profile};
use crate::loops::rewrite::vectorize::Stride;
use crate::loops::rewrite::{bounds, edit};
use crate::target::Target;

impl Scheduler<'_> {
    /// Packs for `strip`, which has one lower bound, at most `lanes` iterations and the loop `rows` around a sum.
    pub(super) fn pack_columns(&mut self, ir: &mut Ir, strip: For, rows: For, lanes: u32) -> Result<(), Refusal> {
        let sum = edit::children(ir, rows)[0];
        let strided: Vec<_> =
            profile::loads(ir, sum).filter(|&load| Stride::of(ir, load, strip).is_scattered()).collect();
        for load in strided {
            self.check_packable(ir, load, [strip, rows, sum])?;
            let panel = pack(ir, load, [strip, rows, sum], lanes);
            self.storage.add_allocation(panel);
        }
        Ok(())
    }

    /// The copy must read just what the loops read, and that must not change while they run.
    fn check_packable(&self, ir: &Ir, load: AccessOp, [strip, rows, sum]: [For; 3]) -> Result<(), Refusal> {
        let is_outside = |value: &Value| !value.is_defined_within(ir, *strip);
        let variables = [strip, sum].map(|for_loop| for_loop.induction_variable(ir));
        let subscripts = load.subscripts(ir).composed(ir);
        let is_known = subscripts.operands().iter().all(|operand| is_outside(operand) || variables.contains(operand));
        let is_box =
            sum.lower_operands(ir).iter().chain(sum.upper_operands(ir)).chain(rows.operands(ir)).all(is_outside);
        let counts_up = strip.step(ir) == 1 && sum.step(ir) == 1 && sum.lower(ir).results(ir).len() == 1;
        if !is_known || !is_box || !counts_up || load.op().parent(ir) != Some(*sum) {
            return Err(Refusal::Bounds);
        }
        for op in strip.walk(ir) {
            let mut effects = op.effects(ir).ok_or(Refusal::Effect(op))?;
            let changes = |(kind, memref)| kind != EffectKind::Reads && self.storage.may_alias(memref, load.memref(ir));
            if effects.any(changes) {
                return Err(Refusal::Dependence { earlier: op, later: load.op() });
            }
        }
        Ok(())
    }
}

/// Makes `load` read a panel that has a row of `lanes` for each iteration of `sum`, and gives the panel.
fn pack(ir: &mut Ir, load: AccessOp, [strip, rows, sum]: [For; 3], lanes: u32) -> Value {
    let builder = &mut Builder::before(ir, strip);
    let spans = bounds::differences(builder, &sum.upper(builder), &sum.lower(builder));
    let span = affine::Min::build_folded(builder, &spans);
    let zero = arith::index_constant(builder, 0);
    let length = arith::MaxSI::build(builder, span, zero);
    let sizes = [Mixed::Dynamic(builder.fold(length)).folded(builder), Mixed::Static(lanes.into())];
    let ty = builder.memref_type(&Mixed::shape(&sizes), load.value(builder).ty(builder), None, None);
    let allocation = memref::Alloc::create(builder, ty, &Mixed::operands(&sizes));
    let alignment = builder.int_attr(Target::CACHE_LINE_BYTES.into(), Type::I64);
    builder.set_attr(allocation, "alignment", alignment);
    let panel = allocation.results(builder)[0];

    let place = |ir: &Ir, [step, column]: [For; 2]| {
        let offsets = [(step, sum), (column, strip)].map(|(own, original)| {
            bounds::differences(ir, &bounds::at(ir, own.induction_variable(ir), 0), &original.lower(ir))
        });
        bounds::listed(ir, &offsets)
    };
    let columns = For::create(builder, &strip.range(builder), &[]);
    let range = sum.range(builder);
    builder.move_to(InsertPoint::before_terminator(builder, columns.body(builder)));
    let steps = For::create(builder, &range, &[]);
    builder.move_to(InsertPoint::before_terminator(builder, steps.body(builder)));
    let mut mapping = Mapping::default();
    mapping.insert(strip.induction_variable(builder), columns.induction_variable(builder));
    mapping.insert(sum.induction_variable(builder), steps.induction_variable(builder));
    let source = bounds::mapped(&load.subscripts(builder).composed(builder), &mapping);
    let element = affine::Load::create(builder, load.memref(builder), &source).result(builder);
    affine::Store::create(builder, element, panel, &place(builder, [steps, columns]));

    let margins = edit::margins_of(ir, &rows.range(ir));
    edit::guard_by(ir, *columns, &margins, &[]);
    load.retarget(ir, panel, &place(ir, [sum, strip]));
    memref::Dealloc::build(&mut Builder::after(ir, strip), panel);
    panel
}
