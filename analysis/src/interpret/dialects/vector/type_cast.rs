//! The view of a memref's numbers as vectors. Its overlay counts lanes where that of a `memref.view` counts bytes.

use tessir_dialects::vector::{self, TypeCast};

use super::Compiled;
use super::lanes::vector_of;
use crate::interpret::datum::{Overlay, static_sizes};
use crate::interpret::layout::{Layout, element_count};
use crate::interpret::{Compiler, Datum, Machine, MemRef, Outcome, Step, Tensor};

pub(super) fn type_cast<'ir>(c: &mut Compiler<'ir>, op: TypeCast) -> Compiled<'ir> {
    let ir = c.ir();
    let source = c.slot(op.source(ir));
    let holds_numbers = !op.source(ir).ty(ir).element_or_self(ir).is_vector(ir);
    let element = op.result(ir).ty(ir).element_or_self(ir);
    let layout = Layout::row_major(&static_sizes(ir, op.result(ir).ty(ir)).unwrap_or_default());
    let lanes = element_count(&vector::sizes(ir, element));
    Ok(Step::computing(c.result(), move |m| {
        let source = m.memref(source)?;
        if !holds_numbers || source.overlay.is_some() {
            return Err(m.unsupported("its source is not a buffer of numbers"));
        }
        let overlay = element.is_vector(ir).then_some(Overlay { element, element_size: lanes, first_byte: 0 });
        Ok(MemRef { buffer: source.buffer, layout: layout.clone(), overlay }.into_datum())
    }))
}

/// The numbers of `view`, each as an element.
fn numbers_of(view: &MemRef) -> MemRef {
    MemRef { overlay: None, ..view.clone() }
}

impl Machine<'_> {
    pub(in crate::interpret) fn load_lanes(&self, view: &MemRef, overlay: Overlay, position: i64) -> Outcome<Datum> {
        let numbers = numbers_of(view);
        let lanes = overlay.cells(position).map(|cell| self.load_at(&numbers, cell)).collect::<Outcome<_>>()?;
        Ok(vector_of(&vector::sizes(self.ir, overlay.element), lanes))
    }

    pub(in crate::interpret) fn store_lanes(
        &mut self,
        view: &MemRef,
        overlay: Overlay,
        position: i64,
        value: &Datum,
    ) -> Outcome {
        let numbers = numbers_of(view);
        // A vector that is undefined as a whole is so in each lane.
        let lanes = value.as_tensor().map_or(std::slice::from_ref(value), Tensor::elements).iter().cycle();
        overlay.cells(position).zip(lanes).try_for_each(|(cell, lane)| self.store_at(&numbers, cell, lane.clone()))
    }
}
