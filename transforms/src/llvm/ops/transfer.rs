//! The ops of `vector` that read and write memory.

use tessir_dialects::vector::{Load, Store, TransferRead, TransferWrite};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Attr, Ir, Op, Result, Value};

use super::access::access_suffix;
use super::models;
use super::vector::{lane_indices, sizes_of};
use crate::llvm::descriptor::Descriptor;
use crate::llvm::instructions::Overflow;
use crate::llvm::types::{I1, I32};
use crate::llvm::{Emitter, LlvmType, Operand};

models! {
    Load => load,
    Store => store,
    TransferRead => transfer_read,
    TransferWrite => transfer_write,
}

fn load(e: &mut Emitter, op: Load) -> Result {
    let access = Access::plain(e.ir, op.base(e.ir), op.indices(e.ir), op.result(e.ir));
    read(e, *op, &access, None)
}

fn store(e: &mut Emitter, op: Store) -> Result {
    write(e, *op, &Access::plain(e.ir, op.base(e.ir), op.indices(e.ir), op.value(e.ir)))
}

fn transfer_read(e: &mut Emitter, op: TransferRead) -> Result {
    let ir = e.ir;
    let access = Access::plain(ir, op.base(ir), op.indices(ir), op.result(ir));
    read(e, *op, &access.permuted(ir, op.permutation_map(ir), op.in_bounds(ir), op.mask(ir)), Some(op.padding(ir)))
}

fn transfer_write(e: &mut Emitter, op: TransferWrite) -> Result {
    let ir = e.ir;
    let access = Access::plain(ir, op.base(ir), op.indices(ir), op.value(ir));
    write(e, *op, &access.permuted(ir, op.permutation_map(ir), op.in_bounds(ir), op.mask(ir)))
}

fn read(e: &mut Emitter, op: Op, access: &Access, padding: Option<Value>) -> Result {
    let ty = e.lower_type(access.vector.ty(e.ir))?;
    let loaded = match access.locate(e, &ty)? {
        (address, None) if address.ty.lanes().is_none() => {
            e.instruction(ty.clone(), format!("load {ty}, {address}{}", access_suffix(e, op, &ty)))
        }
        (address, mask) => {
            let padding = match padding {
                Some(padding) => e.splat(&e.value(padding)?, ty.lanes().unwrap_or(1)),
                None => Operand::poison(ty.clone()),
            };
            let (name, mut arguments) = masked_call(["load", "gather"], &ty, address, mask);
            arguments.push(padding);
            e.call_external(&name, ty, &arguments)
        }
    };
    e.define(access.vector, loaded);
    Ok(())
}

fn write(e: &mut Emitter, op: Op, access: &Access) -> Result {
    let vector = e.value(access.vector)?;
    match access.locate(e, &vector.ty)? {
        (address, None) if address.ty.lanes().is_none() => {
            e.statement(format!("store {vector}, {address}{}", access_suffix(e, op, &vector.ty)));
        }
        (address, mask) => {
            let (name, mut arguments) = masked_call(["store", "scatter"], &vector.ty, address, mask);
            arguments.insert(0, vector);
            e.call_external(&name, LlvmType::Void, &arguments);
        }
    }
    Ok(())
}

/// The name of the intrinsic for one address or for a vector of them, and the arguments that reads and writes share.
fn masked_call(
    [one, many]: [&str; 2],
    ty: &LlvmType,
    address: Operand,
    mask: Option<Operand>,
) -> (String, Vec<Operand>) {
    let verb = if address.ty.lanes().is_some() { many } else { one };
    let name = format!("llvm.masked.{verb}.{}.{}", ty.mangled(), address.ty.mangled());
    let mask = mask.unwrap_or_else(|| Operand::uniform(&ty.with_lane(I1), true));
    (name, vec![address, Operand::new(I32, ty.alignment()), mask])
}

/// How a vector lies over a memref.
struct Access<'a> {
    base: Value,
    indices: &'a [Value],
    vector: Value,
    sizes: Vec<i64>,
    /// For each dimension of the vector, the dimension of the base that it runs along, if any.
    along: Vec<Option<usize>>,
    /// The dimensions of the vector in which what is out of bounds is skipped.
    clipped: Vec<usize>,
    mask: Option<Value>,
}

impl<'a> Access<'a> {
    /// An access along the base's last dimensions.
    fn plain(ir: &Ir, base: Value, indices: &'a [Value], vector: Value) -> Self {
        let sizes = sizes_of(ir, vector);
        let along = (0..sizes.len()).map(|dim| (indices.len() + dim).checked_sub(sizes.len())).collect();
        Self { base, indices, vector, sizes, along, clipped: Vec::new(), mask: None }
    }

    fn permuted(self, ir: &Ir, map: AffineMap, in_bounds: &[Attr], mask: Option<Value>) -> Self {
        let along = map.results(ir).iter().map(|result| result.as_dim(ir)).collect();
        Self {
            along,
            clipped: (0..in_bounds.len()).filter(|&dim| in_bounds[dim] != Attr::TRUE).collect(),
            mask,
            ..self
        }
    }

    /// The address of the first lane if the others follow it, and else a vector of addresses; and which lanes take
    /// part, unless all do.
    fn locate(&self, e: &mut Emitter, ty: &LlvmType) -> Result<(Operand, Option<Operand>)> {
        let (memref, element, indices) =
            (e.descriptor(self.base)?, e.element_type(self.base)?, e.values(self.indices)?);
        if element.lanes().is_some() {
            let is_one_element = element == *ty && self.mask.is_none() && self.clipped.is_empty();
            let address = is_one_element.then(|| (e.address_in_bounds(&memref, &element, &indices), None));
            return address.ok_or_else(|| e.refuse("a memref of vectors is accessed one whole element at a time"));
        }
        let mask = self.active_lanes(e, &memref, &indices)?;
        if mask.is_none() && self.is_contiguous(&memref, &element) {
            return Ok((e.address_in_bounds(&memref, &element, &indices), None));
        }
        let mut position = e.position(Overflow::Wraps, &memref, &indices);
        if !self.is_contiguous(&memref, &element) {
            position = e.splat(&position, ty.lanes().unwrap_or(1));
            for (dim, stride) in self.moving_dims().map(|(dim, along)| (dim, &memref.strides[along])) {
                let strides = e.splat(stride, ty.lanes().unwrap_or(1));
                let distances = e.binary("mul", &strides, &self.steps(dim));
                position = e.binary("add", &position, &distances);
            }
        }
        Ok((e.offset_pointer(&element, &memref.aligned, &position), mask))
    }

    /// Each dimension of the vector that is no broadcast, with the dimension of the base that it runs along.
    fn moving_dims(&self) -> impl Iterator<Item = (usize, usize)> {
        self.along.iter().enumerate().filter_map(|(dim, along)| Some((dim, (*along)?)))
    }

    /// Each lane's index in dimension `dim`.
    fn steps(&self, dim: usize) -> Operand {
        Operand::vector(&lane_indices(&self.sizes).map(|indices| Operand::index(indices[dim])).collect::<Vec<_>>())
    }

    /// LLVM packs the lanes of a vector bit by bit, but pads the elements of a buffer.
    fn is_contiguous(&self, memref: &Descriptor, element: &LlvmType) -> bool {
        let mut dims = self.sizes.iter().zip(&self.along).rev().filter(|(size, _)| **size != 1);
        let follows = |span: i64, (size, along): (&i64, &Option<usize>)| {
            (memref.strides[(*along)?].as_int() == Some(span)).then_some(span * size)
        };
        matches!(element.lane_bits(), 8 | 16 | 32 | 64 | 128) && dims.try_fold(1, follows).is_some()
    }

    fn active_lanes(&self, e: &mut Emitter, memref: &Descriptor, indices: &[Operand]) -> Result<Option<Operand>> {
        let mut conditions = Vec::new();
        if let Some(mask) = self.mask {
            // The mask's dimensions are in the order of the base's.
            let mut dims: Vec<_> = self.moving_dims().collect();
            dims.sort_unstable_by_key(|&(_, along)| along);
            let mask_lane = |at: Vec<i64>| dims.iter().fold(0, |lane, &(dim, _)| lane * self.sizes[dim] + at[dim]);
            conditions.push(e.shuffle(&e.value(mask)?, lane_indices(&self.sizes).map(mask_lane)));
        }
        for (dim, along) in self.moving_dims().filter(|(dim, _)| self.clipped.contains(dim)) {
            let (steps, room) = (self.steps(dim), e.binary("sub", &memref.sizes[along], &indices[along]));
            let room = e.splat(&room, steps.ty.lanes().unwrap_or(1));
            conditions.push(e.compare("icmp slt", &steps, &room));
        }
        Ok(conditions.into_iter().reduce(|all, next| e.binary("and", &all, &next)))
    }
}
