//! A nest that writes all of a buffer, and can as well write a new one that is then copied over it.

use tessir_analysis::access::Index;
use tessir_analysis::statistics::perfect_band;
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{self, AccessOp, For};
use tessir_dialects::interfaces::stated_size;
use tessir_dialects::memref;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Builder, Ir, Mapping, Op, Value};

#[derive(Clone, Copy)]
pub(super) struct Overwrite {
    nest: Op,
    pub store: AccessOp,
    allocation: memref::Alloc,
}

impl Overwrite {
    /// Finds the store of `nest` that writes each element of `buffer`, if nothing else there touches that.
    pub fn of(ir: &Ir, storage: &StorageMap, nest: Op, buffer: Value) -> Option<Self> {
        let allocation = memref::Alloc::defining(ir, buffer).filter(|it| it.result(ir).ty(ir).layout(ir).is_none())?;
        let touches = |op: &Op| op.effects(ir).is_none_or(|mut all| all.any(|(_, it)| storage.may_alias(it, buffer)));
        let [only] = nest.walk(ir).filter(touches).take(2).collect::<Vec<_>>()[..] else { return None };
        affine::Store::cast(ir, only).filter(|store| store.memref(ir) == buffer)?;
        let store = AccessOp::cast(ir, only)?;

        let band: Vec<For> = perfect_band(ir, nest).map(|op| For::cast(ir, op)).collect::<Option<_>>()?;
        let subscripts = store.subscripts(ir);
        let spans = |(dimension, (for_loop, &subscript)): (usize, (&For, _))| {
            subscripts.operand_of(ir, subscript) == Some(for_loop.induction_variable(ir))
                && counts_to(ir, *for_loop).is_some_and(|end| {
                    stated_size(ir, buffer, dimension).and_then(|size| index_of(ir, size)) == Some(end)
                })
        };
        let is_whole = band.len() == subscripts.results(ir).len()
            && only.parent(ir) == Some(**band.last()?)
            && band.iter().zip(subscripts.results(ir)).enumerate().all(spans);
        is_whole.then_some(Self { nest, store, allocation })
    }

    /// Leaves the buffer as it is until the nest has ended, and gives the new one that the nest writes.
    pub fn postpone(self, ir: &mut Ir) -> Value {
        let buffer = self.allocation.result(ir);
        let new = Builder::before(ir, self.nest).insert_clone(self.allocation, &mut Mapping::default()).results(ir)[0];
        ir.set_operand(self.store.memref_use(), new);
        let builder = &mut Builder::after(ir, self.nest);
        memref::Copy::build(builder, new, buffer);
        // Before deallocation there is no free, and after it nothing else would add one.
        if buffer.users(builder).any(|user| memref::Dealloc::cast(builder, user).is_some()) {
            memref::Dealloc::build(builder, new);
        }
        new
    }
}

/// The end of `for_loop`, if that counts from 0 in steps of 1.
fn counts_to(ir: &Ir, for_loop: For) -> Option<Index> {
    let upper = for_loop.upper(ir);
    let &[end] = upper.results(ir) else { return None };
    if for_loop.step(ir) != 1 || for_loop.lower(ir).as_constant(ir) != Some(0) {
        return None;
    }
    end.as_constant(ir).map(Index::from).or_else(|| Index::of_value(ir, upper.operand_of(ir, end)?))
}

pub(super) fn index_of(ir: &Ir, size: Mixed) -> Option<Index> {
    match size {
        Mixed::Static(size) => Some(size.into()),
        Mixed::Dynamic(size) => Index::of_value(ir, size),
    }
}
