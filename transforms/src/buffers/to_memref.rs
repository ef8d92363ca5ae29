//! Spells ops that both make or free a buffer and do more with plain allocations, copies and frees.

use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{arith, bufferization, memref};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Value, pass};

use super::{Flag, clone_buffer};

pass! {
    /// Lowers `bufferization.clone` and `bufferization.dealloc` to memref, arith and scf.
    pub struct ConvertBufferizationToMemref("convert-bufferization-to-memref", Function);
}

impl Pass for ConvertBufferizationToMemref {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        let ops: Vec<_> = root.walk(ir).filter(|op| op.def(ir).dialect() == "bufferization").collect();
        ops.into_iter().try_for_each(|op| lower_ownership_op(ir, op))
    }
}

/// Lowers `op` if it is a `bufferization.clone`, a `bufferization.dealloc` or a `memref.realloc`.
pub(crate) fn lower_ownership_op(ir: &mut Ir, op: Op) -> Result {
    let results = if let Some(clone) = bufferization::Clone::cast(ir, op) {
        let (input, ty) = (clone.input(ir), clone.output(ir).ty(ir));
        vec![clone_buffer(&mut Builder::before(ir, op), input, ty)?]
    } else if let Some(dealloc) = bufferization::Dealloc::cast(ir, op) {
        lower_dealloc(&mut Builder::before(ir, op), dealloc)
    } else if let Some(realloc) = memref::Realloc::cast(ir, op) {
        vec![lower_realloc(&mut Builder::before(ir, op), realloc)]
    } else {
        return Ok(());
    };
    ir.replace(op, &results);
    Ok(())
}

/// Compares each memref with the retained ones and with those before it.
fn lower_dealloc(builder: &mut Builder, dealloc: bufferization::Dealloc) -> Vec<Value> {
    let flag_of = |condition: &Value| {
        condition.constant_int(builder).map_or(Flag::Computed(*condition), |bit| Flag::Known(bit != 0))
    };
    let listed: Vec<_> =
        dealloc.memrefs(builder).iter().copied().zip(dealloc.conditions(builder).iter().map(flag_of)).collect();
    let mut retained: Vec<_> = dealloc.retained(builder).iter().map(|&kept| (kept, Flag::FALSE)).collect();
    let mut freed = Vec::<(Value, Flag)>::new();
    for (buffer, wanted) in listed.into_iter().filter(|&(_, wanted)| wanted != Flag::FALSE) {
        let mut frees = wanted;
        for (kept, owns) in &mut retained {
            let is_same = Flag::same_allocation(builder, buffer, *kept);
            let takes = wanted.and(builder, is_same);
            (*owns, frees) = (owns.or(builder, takes), frees.and_not(builder, is_same));
        }
        for &(earlier, frees_earlier) in &freed {
            let is_done = Flag::same_allocation(builder, buffer, earlier).and(builder, frees_earlier);
            frees = frees.and_not(builder, is_done);
        }
        freed.push((buffer, frees));
    }
    freed.into_iter().for_each(|(buffer, frees)| frees.free(builder, buffer));
    retained.into_iter().map(|(_, owns)| owns.to_value(builder)).collect()
}

fn lower_realloc(builder: &mut Builder, realloc: memref::Realloc) -> Value {
    let (old, ty, alignment) =
        (realloc.source(builder), realloc.result(builder).ty(builder), realloc.attr(builder, "alignment"));
    let size = realloc.dynamic_size(builder);
    let alloc = memref::Alloc::create(builder, ty, size.as_slice());
    builder.set_attr(alloc, "alignment", alignment);
    builder.copy_discardable_attrs(realloc, alloc);
    let new = alloc.result(builder);
    let kept = match [old, new].map(|buffer| memref::dim(builder, buffer, 0)) {
        [Mixed::Static(old), Mixed::Static(new)] => Mixed::Static(old.min(new)),
        sizes => {
            let [old, new] = sizes.map(|size| size.to_value(builder));
            arith::MinSI::build(builder, old, new).result(builder).into()
        }
    };
    if ![old, new].iter().any(|buffer| buffer.ty(builder).element_count(builder) == Some(0)) {
        let start = Slice::contiguous(vec![0.into()], vec![kept]);
        let [from, to] = [old, new].map(|buffer| memref::SubView::create(builder, buffer, &start).result(builder));
        memref::Copy::build(builder, from, to);
    }
    memref::Dealloc::build(builder, old);
    new
}
