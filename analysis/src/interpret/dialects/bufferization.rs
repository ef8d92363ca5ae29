//! The `bufferization` dialect. A conversion between a tensor and a memref copies.

use hashbrown::HashSet;
use tessir_dialects::bufferization::*;
use tessir_ir_core::Op;

use super::{Compiled, models, nothing, tensor};
use crate::interpret::memory::Home;
use crate::interpret::{Compiler, Datum, Outcome, Step};

models! {
    AllocTensor => alloc_tensor,
    DeallocTensor => nothing,
    MaterializeInDestination => materialize,
    ToTensor => to_tensor,
    ToBuffer => to_buffer,
    Clone => clone,
    Dealloc => dealloc,
}

fn alloc_tensor<'ir>(c: &mut Compiler<'ir>, op: AllocTensor) -> Compiled<'ir> {
    let ir = c.ir();
    Ok(match op.copy(ir).map(|copy| c.slot(copy)) {
        Some(copy) => Step::computing(c.result(), move |m| Ok(m.take(copy))),
        None => tensor::unwritten(c, op.result(ir), op.dynamic_sizes(ir)),
    })
}

fn materialize<'ir>(c: &mut Compiler<'ir>, op: MaterializeInDestination) -> Compiled<'ir> {
    let source = c.slot(op.source(c.ir()));
    let dest = c.slot(op.dest(c.ir()));
    let results = c.results();
    Ok(Step::new(move |m| {
        m.require_sizes(m.sizes(source)?, m.sizes(dest)?)?;
        match (m.take(source), m.take(dest)) {
            (Datum::Tensor(contents), Datum::MemRef(dest)) => m.write(&dest, contents.elements())?,
            (contents, _) => m.set_all(&results, &mut vec![contents]),
        }
        Ok(())
    }))
}

fn to_tensor<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let buffer = c.operands()[0];
    Ok(Step::computing(c.result(), move |m| Ok(m.read(&m.memref(buffer)?.clone())?.into_datum())))
}

fn to_buffer<'ir>(c: &mut Compiler<'ir>, op: ToBuffer) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.operands()[0];
    let ty = op.result(ir).ty(ir);
    let home = if op.is_read_only(ir) { Home::Constant } else { Home::Static };
    Ok(Step::computing(c.result(), move |m| {
        let contents = m.take_tensor(source)?;
        Ok(m.allocate_from(home, ty, &contents)?.into_datum())
    }))
}

fn clone<'ir>(c: &mut Compiler<'ir>, op: Clone) -> Compiled<'ir> {
    let input = c.operands()[0];
    let ty = op.output(c.ir()).ty(c.ir());
    Ok(Step::computing(c.result(), move |m| {
        let original = m.memref(input)?.clone();
        let copy = m.allocate(Home::Heap, ty, original.sizes())?;
        m.copy(&original, &copy).map(|()| copy.into_datum())
    }))
}

fn dealloc<'ir>(c: &mut Compiler<'ir>, op: Dealloc) -> Compiled<'ir> {
    let ir = c.ir();
    let memrefs = c.slots(op.memrefs(ir));
    let conditions = c.slots(op.conditions(ir));
    let retained = c.slots(op.retained(ir));
    let results = c.results();
    Ok(Step::new(move |m| {
        let retained: Vec<_> = retained.iter().map(|&it| Ok(m.memref(it)?.buffer)).collect::<Outcome<_>>()?;
        let kept: HashSet<_> = retained.iter().copied().collect();
        let mut owned = HashSet::new();
        for (&memref, &condition) in memrefs.iter().zip(&conditions) {
            let buffer = m.memref(memref)?.buffer;
            if m.is_true(condition)? && owned.insert(buffer) && !kept.contains(&buffer) {
                m.free(buffer)?;
            }
        }
        results.iter().zip(retained).for_each(|(&result, buffer)| m.set(result, owned.contains(&buffer).into()));
        Ok(())
    }))
}
