//! Hands the iterations of outlined parallel loops to the parallel-for hook.
//!
//! It takes two steps, because the captured values can be stored only once they have types of the core:
//!
//! ```mlir
//! scf.parallel (%i) = (%c0) to (%n) step (%c1) { func.call @task(%i, %m) } {tessir.threads = 4}
//! // before the types are lowered:
//! func.call @task(%n, %m) {core.threads = 4}
//! // after that, with the parts of %m stored in %closure:
//! func.call @tessir.parallel_for(%entry, %closure, %n, %c4)
//! ```
//!
//! `%entry` is the address of a new function that loads the closure and calls `@task`.

use tessir_dialects::arith::index_constant;
use tessir_dialects::{core, func};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Type};

use super::layout::struct_layout;
use super::memory::{Access, load_parts, store_parts};
use super::pointers::{Pointers, declare_function, define_function};
use super::runtime;
use crate::lower::threads::TaskLoop;
use crate::names::FreshNames;

/// On a call, the number of threads that run it for each index below its first operand.
const DISPATCH: &str = "core.threads";

/// Leaves of each loop only its call, so that the lowering of types sees plain blocks.
pub(super) fn replace_parallel_loops(ir: &mut Ir, module: Op) {
    for task in module.walk(ir).filter_map(|op| TaskLoop::cast(ir, op)).collect::<Vec<_>>() {
        let mut operands = task.call.operands(ir).to_vec();
        operands[0] = task.count;
        ir.set_operands(task.call, &operands);
        ir.set_attr(task.call, DISPATCH, ir.int_attr(task.threads, Type::I64));
        ir.move_op(task.call, InsertPoint::Before(*task.parallel));
        ir.erase(task.parallel);
    }
}

/// Replaces each such call, whose operands are types of the core by now, with a closure and a call of the runtime.
pub(super) fn dispatch_tasks(ir: &mut Ir, module: Op) {
    let with_threads = |op: Op| Some((func::Call::cast(ir, op)?, op.attr(ir, DISPATCH)?.as_int(ir)?));
    let calls: Vec<_> = module.walk(ir).filter_map(with_threads).collect();
    let mut names = FreshNames::new(ir, module);
    for (call, threads) in calls {
        let count = call.arguments(ir)[0];
        let captures = call.arguments(ir)[1..].to_vec();
        let types = ir.types_of(&captures);
        let (offsets, layout) = struct_layout(ir, &types);
        let entry = names.like(&format!("{}.entry", call.callee(ir).as_str(ir)));
        define_entry(ir, module, call, &entry, &offsets);

        let b = &mut Builder::before(ir, call);
        let closure = b.slot(layout);
        for (&capture, &offset) in captures.iter().zip(&offsets) {
            let address = b.offset_by(closure, offset);
            let access = Access::plain(b, capture.ty(b));
            store_parts(b, &[capture], address, access);
        }
        let entry = b.address_of(&entry);
        let threads = index_constant(b, threads);
        runtime::parallel_for(b, entry, closure, count, threads);
        ir.erase(call);
    }
}

/// Defines `name(closure, index)`, which makes `call` for one index.
fn define_entry(ir: &mut Ir, module: Op, call: func::Call, name: &str, offsets: &[i64]) {
    let task = call.callee(ir).as_str(ir).to_owned();
    let types = ir.types_of(&call.arguments(ir)[1..]);
    let ty = ir.function_type(&[core::pointer_type(ir), Type::INDEX], &[]);
    let entry = declare_function(ir, module, name, ty, call.location(ir));
    ir.make_private(entry);
    define_function(ir, entry, |b, passed| {
        let mut arguments = vec![passed[1]];
        for (&ty, &offset) in types.iter().zip(offsets) {
            let address = b.offset_by(passed[0], offset);
            let access = Access::plain(b, ty);
            arguments.extend(load_parts(b, address, ty, access));
        }
        b.call(&task, &arguments, &[])
    });
}
