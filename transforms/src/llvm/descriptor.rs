//! Memrefs as MLIR's descriptors: where a buffer is, and how indices lead to its elements.

use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Extent, Result, Type, Value};

use super::Emitter;
use super::instructions::Overflow;
use super::types::{I8, I64, LlvmType, Operand, PTR};

/// The fields of a ranked memref. Offset and strides count elements.
#[derive(Clone)]
pub(super) struct Descriptor {
    /// What `free` takes.
    pub(super) allocated: Operand,
    pub(super) aligned: Operand,
    pub(super) offset: Operand,
    pub(super) sizes: Vec<Operand>,
    pub(super) strides: Vec<Operand>,
}

impl Descriptor {
    pub(super) fn from_parts(parts: &[Operand]) -> Self {
        let (sizes, strides) = parts[3..].split_at((parts.len() - 3) / 2);
        let [allocated, aligned, offset] = [0, 1, 2].map(|position| parts[position].clone());
        Self { allocated, aligned, offset, sizes: sizes.to_vec(), strides: strides.to_vec() }
    }

    pub(super) fn into_parts(self) -> Vec<Operand> {
        [vec![self.allocated, self.aligned, self.offset], self.sizes, self.strides].concat()
    }
}

impl Emitter<'_> {
    /// The address of the element of a ranked `memref` at `indices`, which must be in bounds.
    ///
    /// # Errors
    /// If LLVM has no type for the elements.
    pub fn element_address(&mut self, memref: Value, indices: &[Value]) -> Result<Operand> {
        let (descriptor, indices, element) =
            (self.descriptor(memref)?, self.values(indices)?, self.element_type(memref)?);
        Ok(self.address_in_bounds(&descriptor, &element, &indices))
    }

    /// An element in bounds lies within one allocation, so nothing on the way to it overflows.
    pub(super) fn address_in_bounds(
        &mut self,
        memref: &Descriptor,
        element: &LlvmType,
        indices: &[Operand],
    ) -> Operand {
        let position = self.position(Overflow::Impossible, memref, indices);
        if position.as_int() == Some(0) {
            return memref.aligned.clone();
        }
        self.instruction(PTR, format_args!("getelementptr inbounds {element}, {}, {position}", memref.aligned))
    }

    /// How many elements after the aligned pointer the one at `indices` is.
    pub(super) fn position(&mut self, overflow: Overflow, memref: &Descriptor, indices: &[Operand]) -> Operand {
        indices.iter().zip(&memref.strides).fold(memref.offset.clone(), |position, (index, stride)| {
            let distance = self.multiply_indices(overflow, index, stride);
            self.add_indices(overflow, &position, &distance)
        })
    }

    pub(super) fn element_type(&self, memref: Value) -> Result<LlvmType> {
        self.lower_type(memref.ty(self.ir).element_or_self(self.ir))
    }

    /// The fields of a ranked memref, with constants for all that its type fixes.
    pub(super) fn descriptor(&self, memref: Value) -> Result<Descriptor> {
        let ty = memref.ty(self.ir);
        let (strides, offset) = self.layout(ty)?;
        let mut descriptor = Descriptor::from_parts(self.parts(memref)?);
        let fields = descriptor.sizes.iter_mut().chain(&mut descriptor.strides).chain([&mut descriptor.offset]);
        let extents = ty.shape(self.ir).unwrap_or_default().iter().chain(&strides).chain([&offset]);
        for (field, fixed) in fields.zip(extents).filter_map(|(field, extent)| Some((field, extent.fixed()?))) {
            *field = Operand::index(fixed);
        }
        Ok(descriptor)
    }

    pub(super) fn layout(&self, ty: Type) -> Result<(Vec<Extent>, Extent)> {
        let refusal = || self.refuse(format_args!("'{}' has no strided layout", ty.to_text(self.ir)));
        ty.strides_and_offset(self.ir).ok_or_else(refusal)
    }

    /// The fields of a memref that has this rank, if its type does not say so then at run time.
    pub(super) fn descriptor_of_rank(&mut self, memref: Value, rank: usize) -> Result<Descriptor> {
        let Some(address) = self.unranked_address(memref)? else { return self.descriptor(memref) };
        let whole = self.load(&LlvmType::descriptor(rank), &address);
        Ok(Descriptor::from_parts(&self.unpack(&whole)))
    }

    /// Where the ranked descriptor is, if `memref` is unranked.
    pub(super) fn unranked_address(&self, memref: Value) -> Result<Option<Operand>> {
        Ok(if memref.ty(self.ir).rank(self.ir).is_none() { Some(self.parts(memref)?[1].clone()) } else { None })
    }

    /// Says that a memref, ranked or not, has these fields.
    pub(super) fn define_memref(&mut self, memref: Value, descriptor: Descriptor) -> Result {
        self.lower_type(memref.ty(self.ir))?;
        let (rank, mut parts) = (descriptor.sizes.len(), descriptor.into_parts());
        if memref.ty(self.ir).rank(self.ir).is_none() {
            let whole = self.pack(&LlvmType::descriptor(rank), &parts);
            let slot = self.stack_space(memref, &whole.ty, &Operand::index(1), 8);
            self.store(&whole, &slot);
            parts = vec![Operand::index(rank as i64), slot];
        }
        self.define_parts(memref, parts);
        Ok(())
    }

    /// Room on the stack for `count` values of type `ty`, which only `owner` and its views refer to.
    ///
    /// A loop reuses one slot where no iteration can reach an earlier one's buffer, so the stack does not grow.
    pub(super) fn stack_space(&mut self, owner: Value, ty: &LlvmType, count: &Operand, alignment: i64) -> Operand {
        let description = format!("{ty}, {count}, align {alignment}");
        if count.as_int().is_some() && self.module.aliasing.is_contained(self.ir, owner) {
            self.stack_slot(description)
        } else {
            self.instruction(PTR, format_args!("alloca {description}"))
        }
    }

    /// The bytes that a ranked descriptor takes.
    pub(super) fn descriptor_bytes(&mut self, rank: &Operand) -> Operand {
        let arrays = self.multiply_indices(Overflow::Wraps, rank, &Operand::index(16));
        self.add_indices(Overflow::Wraps, &arrays, &Operand::index(24))
    }

    /// The address of an entry of the sizes and strides of the descriptor at `address`, which follow each other.
    pub(super) fn extent_address(&mut self, address: &Operand, entry: &Operand) -> Operand {
        let sizes = self.offset_pointer(&I8, address, &Operand::index(24));
        self.offset_pointer(&I64, &sizes, entry)
    }

    /// The strides of a contiguous buffer with these sizes, given the last stride, and the span of the whole.
    pub(super) fn row_major_strides(&mut self, sizes: &[Operand], innermost: Operand) -> (Vec<Operand>, Operand) {
        let (mut strides, mut span) = (Vec::new(), innermost);
        for size in sizes.iter().rev() {
            strides.push(span.clone());
            span = self.multiply_indices(Overflow::Wraps, &span, size);
        }
        strides.reverse();
        (strides, span)
    }

    /// A descriptor for contiguous elements that start at `aligned`.
    pub(super) fn contiguous(&mut self, allocated: Operand, aligned: Operand, sizes: Vec<Operand>) -> Descriptor {
        let (strides, _) = self.row_major_strides(&sizes, Operand::index(1));
        Descriptor { allocated, aligned, offset: Operand::index(0), sizes, strides }
    }

    pub(super) fn mixed_values(&self, list: &[Mixed]) -> Result<Vec<Operand>> {
        let lower = |entry: &Mixed| match *entry {
            Mixed::Static(value) => Ok(Operand::index(value)),
            Mixed::Dynamic(value) => self.value(value),
        };
        list.iter().map(lower).collect()
    }
}
