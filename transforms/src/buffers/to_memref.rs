//! Lowers `bufferization.clone`, `bufferization.dealloc` and `memref.realloc` to allocations, copies and frees.

use tessir_dialects::shaped::Slice;
use tessir_dialects::{bufferization, memref};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Value, pass};

use super::clone_buffer;
use crate::deallocate::lower_dealloc;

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

pass! {
    /// Lowers `memref.realloc` to an allocation and a copy.
    pub struct ExpandRealloc("expand-realloc", Function) {
        /// Also free the old buffer. Without this, deallocation must follow.
        emit_deallocs: bool = true,
    }
}

impl Pass for ExpandRealloc {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        for realloc in root.walk(ir).filter_map(|op| memref::Realloc::cast(ir, op)).collect::<Vec<_>>() {
            let old = realloc.source(ir);
            let builder = &mut Builder::before(ir, realloc);
            let new = copy_to_new_size(builder, realloc);
            if self.emit_deallocs {
                memref::Dealloc::build(builder, old);
            }
            ir.replace(realloc, &[new]);
        }
        Ok(())
    }
}

/// Lowers `op` if it is a `bufferization.clone`, a `bufferization.dealloc` or a `memref.realloc`.
pub(crate) fn lower_ownership_op(ir: &mut Ir, op: Op) -> Result {
    let results = if let Some(clone) = bufferization::Clone::cast(ir, op) {
        let input = clone.input(ir);
        let ty = clone.output(ir).ty(ir);
        vec![clone_buffer(&mut Builder::before(ir, op), input, ty)?]
    } else if let Some(dealloc) = bufferization::Dealloc::cast(ir, op) {
        lower_dealloc(&mut Builder::before(ir, op), dealloc)
    } else if let Some(realloc) = memref::Realloc::cast(ir, op) {
        let old = realloc.source(ir);
        let builder = &mut Builder::before(ir, op);
        let new = copy_to_new_size(builder, realloc);
        memref::Dealloc::build(builder, old);
        vec![new]
    } else {
        return Ok(());
    };
    ir.replace(op, &results);
    Ok(())
}

fn copy_to_new_size(builder: &mut Builder, realloc: memref::Realloc) -> Value {
    let old = realloc.source(builder);
    let ty = realloc.result(builder).ty(builder);
    let alignment = realloc.attr(builder, "alignment");
    let size = realloc.dynamic_size(builder);
    let alloc = memref::Alloc::create(builder, ty, size.as_slice());
    builder.set_attr(alloc, "alignment", alignment);
    builder.copy_discardable_attrs(realloc, alloc);
    let new = alloc.result(builder);
    let [old_size, new_size] = [old, new].map(|buffer| memref::dim(builder, buffer, 0));
    let kept = old_size.min(builder, new_size);
    if ![old, new].iter().any(|buffer| buffer.ty(builder).element_count(builder) == Some(0)) {
        let start = Slice::contiguous(vec![0.into()], vec![kept]);
        let [from, to] = [old, new].map(|buffer| memref::SubView::create(builder, buffer, &start).result(builder));
        memref::Copy::build(builder, from, to);
    }
    new
}
