//! Lowers `bufferization.dealloc` to comparisons of addresses and plain frees.

use tessir_dialects::bufferization;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Value, pass};

use crate::buffers::{Flag, Spelling, find_earlier};

pass! {
    /// Lowers `bufferization.dealloc` to `memref.dealloc`, arith and scf.
    pub struct BufferizationLowerDeallocations("bufferization-lower-deallocations", Function);
}

impl Pass for BufferizationLowerDeallocations {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let deallocs: Vec<_> = root.walk(ir).filter_map(|op| bufferization::Dealloc::cast(ir, op)).collect();
        log.count("lowered-deallocations", deallocs.len());
        for dealloc in deallocs {
            let updated = lower_dealloc(&mut Builder::before(ir, dealloc), dealloc);
            ir.replace(dealloc, &updated);
        }
        Ok(())
    }
}

/// Frees each wanted memref unless it is retained or a wanted one before it is the same. Returns the op's results.
pub(crate) fn lower_dealloc(builder: &mut Builder, dealloc: bufferization::Dealloc) -> Vec<Value> {
    let conditions = dealloc.conditions(builder).iter().map(|&condition| Flag::of(builder, condition));
    let mut listed: Vec<_> = dealloc.memrefs(builder).iter().copied().zip(conditions).collect();
    listed.retain(|&(_, wanted)| wanted != Flag::FALSE);
    let retained = dealloc.retained(builder).to_vec();

    // A retained memref takes over the ownership of any listed one with its allocation.
    let asked: Vec<_> = retained.iter().map(|&kept| (kept, Flag::FALSE)).collect();
    let taken = find_earlier(builder, &listed, &asked);
    let kept: Vec<_> = retained.iter().map(|&kept| (kept, Flag::TRUE)).collect();
    let spared = find_earlier(builder, &kept, &listed);
    for ((buffer, wanted), is_spared) in listed.into_iter().zip(spared) {
        wanted.and_not(builder, is_spared).free(builder, buffer, Spelling::Memref);
    }
    taken.into_iter().map(|owns| owns.to_value(builder)).collect()
}
