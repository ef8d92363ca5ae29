//! Scalar replacement of aggregates.
//!
//! A `memref<2x2xf32>` on the stack that is accessed only at `[0, 1]` and `[1, 0]` becomes two of type `memref<f32>`,
//! which `--mem2reg` can then turn into values.

use hashbrown::HashMap;
use tessir_dialects::affine::AppliedMap;
use tessir_dialects::memref::Alloca;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, pass};

use crate::buffers::ElementAccess;

pass! {
    /// Splits each `memref.alloca` that is accessed only at constant indices into one for each element that is used.
    pub struct Sroa("sroa", Function);
}

impl Pass for Sroa {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for alloca in root.walk(ir).filter_map(|op| Alloca::cast(ir, op)).collect::<Vec<_>>() {
            if let Some(accesses) = constant_accesses(ir, alloca) {
                split(ir, alloca, accesses);
                log.count("split-allocations", 1);
            }
        }
        Ok(())
    }
}

/// Each access with its indices, if all are constant and in bounds.
fn constant_accesses(ir: &Ir, alloca: Alloca) -> Option<Vec<(Vec<i64>, ElementAccess)>> {
    let ty = alloca.result(ir).ty(ir);
    let shape = ty.shape(ir)?;
    if shape.is_empty() || !ty.has_static_shape(ir) || ty.layout(ir).is_some() {
        return None;
    }
    let locate = |access: ElementAccess| {
        let subscripts = access.subscripts(ir).composed(ir);
        let indices = subscripts.results(ir).iter().zip(shape);
        let indices = indices.map(|(index, size)| index.as_constant(ir).filter(|it| (0..size.raw()).contains(it)));
        Some((indices.collect::<Option<_>>()?, access))
    };
    ElementAccess::all_of(ir, alloca.result(ir))?.into_iter().map(locate).collect()
}

fn split(ir: &mut Ir, alloca: Alloca, mut accesses: Vec<(Vec<i64>, ElementAccess)>) {
    let whole = alloca.result(ir).ty(ir);
    let ty = ir.memref_type(&[], whole.element_or_self(ir), None, whole.memory_space(ir));
    let no_subscripts = AppliedMap::identity(ir, &[]);
    let mut slots = HashMap::new();
    accesses.sort_by(|(ours, _), (theirs, _)| ours.cmp(theirs));
    for (indices, access) in accesses {
        let new_slot = || Alloca::build(&mut Builder::before(ir, alloca), &[], &[], ty).result(ir);
        let slot = *slots.entry(indices).or_insert_with(new_slot);
        access.retarget(ir, slot, &no_subscripts);
    }
    ir.erase(alloca);
}
