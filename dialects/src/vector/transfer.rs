//! `vector.transfer_read` and `vector.transfer_write`: accesses that may be permuted, masked and partly out of bounds.

use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::define::*;
use tessir_ir_core::{
    Attr, Brackets, Builder, Changed, Context, Extent, Ir, Op, OpState, Operand, Parser, Printer, Result, Type,
    TypeKind, Value,
};

use super::memory::verify_written_tensor;
use super::types::{MaskVector, dimensions, row_bits, scalar_of};
use crate::memref::fold_operand_casts;
use crate::typing::TensorOrMemRef;

op! {
    list OPS;

    /// Reads a vector from a memref or tensor, with `padding` for the elements that are masked or out of bounds.
    TransferRead = "vector.transfer_read" {
        operands { base: TensorOrMemRef, indices: Variadic<Index>, padding: Any, mask: Optional<MaskVector> }
        results { result: AnyVector }
        attributes { permutation_map: AffineMapAttr, in_bounds: ArrayAttr }
        effects [Reads(base)]
        parse parse_read;
        print print_read;
        verify verify_read;
        canonicalize canonicalize;
    }

    /// Writes a vector to a memref or tensor, except the elements that are masked or out of bounds.
    TransferWrite = "vector.transfer_write" {
        operands { value: AnyVector, base: TensorOrMemRef, indices: Variadic<Index>, mask: Optional<MaskVector> }
        results { result: Optional<RankedTensor> }
        attributes { permutation_map: AffineMapAttr, in_bounds: ArrayAttr }
        effects [Writes(base)]
        parse parse_write;
        print print_write;
        verify verify_write;
        canonicalize canonicalize;
    }
}

/// How many of the vector's dimensions run along the base, rather than within an element that is itself a vector.
fn transfer_rank(cx: &Context, base: Type, vector: Type) -> Option<usize> {
    vector.rank(cx)?.checked_sub(dimensions(cx, base.element(cx)?).len())
}

/// The permutation map that is meant if none is written.
fn default_map(cx: &Context, base: Type, vector: Type) -> Option<AffineMap> {
    match (base.rank(cx)?, transfer_rank(cx, base, vector)?) {
        (0, _) if vector.shape(cx) == Some(&[Extent::new(1)]) => Some(cx.constant_map(0)),
        (dims, results) => (results <= dims).then(|| cx.minor_identity_map(dims, results)),
    }
}

/// A mask has a dimension for each dimension of the base that the vector runs along, in the base's order.
pub(super) fn mask_type(cx: &Context, vector: Type, map: AffineMap) -> Type {
    let along = map.results(cx).iter().zip(dimensions(cx, vector));
    let mut along: Vec<_> = along.filter_map(|(result, dimension)| Some((result.as_dim(cx)?, dimension))).collect();
    along.sort_by_key(|&(dim, _)| dim);
    let (mut shape, mut scalable): (Vec<_>, Vec<_>) = along.into_iter().map(|(_, dimension)| dimension).unzip();
    if shape.is_empty() {
        shape = vec![Extent::new(1)];
        scalable = vec![false];
    }
    cx.intern_type(TypeKind::Vector { shape: shape.into(), scalable: scalable.into(), element: Type::I1 })
}

/// Reads `, %mask {attributes} : first, second`, of which only the types are required.
fn parse_tail(p: &mut Parser, state: &mut OpState) -> Result<(Option<Operand>, [Type; 2])> {
    let mask = if p.eat(",") { Some(p.operand()?) } else { None };
    p.attr_dict(state)?;
    let first = p.colon_type()?;
    p.expect(",")?;
    Ok((mask, [first, p.ty()?]))
}

/// Fills in the attributes that are left out, and adds the mask, which is the last operand group.
fn complete(p: &mut Parser, state: &mut OpState, base: Type, vector: Type, mask: Option<Operand>) -> Result {
    let cx = p.context();
    if !TensorOrMemRef::accepts(cx, base) || !vector.is_vector(cx) {
        return Err(p.op_error("requires a vector type, and a memref or ranked tensor type"));
    }
    let map =
        state.attr(cx, "permutation_map").map_or_else(|| default_map(cx, base, vector), |it| it.as_affine_map(cx));
    let map = map.ok_or_else(|| p.op_error("expected a permutation_map from the source's rank to the vector's"))?;
    state.set_attr(cx, "permutation_map", map.into());
    if state.attr(cx, "in_bounds").is_none() {
        state.set_attr(cx, "in_bounds", cx.array_attr(map.results(cx).iter().map(|_| Attr::FALSE)));
    }
    state.add_operands(&p.resolve_all(mask.as_slice(), mask_type(cx, vector, map))?);
    Ok(())
}

fn parse_read(p: &mut Parser, state: &mut OpState) -> Result {
    let base = p.operand()?;
    let indices = p.operand_list(Brackets::Square)?;
    p.expect(",")?;
    let padding = p.operand()?;
    let (mask, [base_type, vector]) = parse_tail(p, state)?;
    state.add_operands(&[p.resolve(base, base_type)?]).add_operands(&p.resolve_all(&indices, Type::INDEX)?);
    state.add_operands(&[p.resolve(padding, base_type.element_or_self(p.context()))?]).add_results(&[vector]);
    complete(p, state, base_type, vector, mask)
}

fn parse_write(p: &mut Parser, state: &mut OpState) -> Result {
    let value = p.operand()?;
    p.expect(",")?;
    let base = p.operand()?;
    let indices = p.operand_list(Brackets::Square)?;
    let (mask, [vector, base_type]) = parse_tail(p, state)?;
    state.add_operands(&[p.resolve(value, vector)?]).add_operands(&[p.resolve(base, base_type)?]);
    state.add_operands(&p.resolve_all(&indices, Type::INDEX)?);
    state.add_results(base_type.is_tensor(p.context()).then_some(base_type).as_slice());
    complete(p, state, base_type, vector, mask)
}

/// What the two ops have in common.
struct Transfer<'a> {
    op: Op,
    base: Value,
    vector: Value,
    indices: &'a [Value],
    mask: Option<Value>,
    map: AffineMap,
    in_bounds: &'a [Attr],
}

impl TransferRead {
    fn parts(self, ir: &Ir) -> Transfer<'_> {
        Transfer {
            op: *self,
            base: self.base(ir),
            vector: self.result(ir),
            indices: self.indices(ir),
            mask: self.mask(ir),
            map: self.permutation_map(ir),
            in_bounds: self.in_bounds(ir),
        }
    }
}

impl TransferWrite {
    fn parts(self, ir: &Ir) -> Transfer<'_> {
        Transfer {
            op: *self,
            base: self.base(ir),
            vector: self.value(ir),
            indices: self.indices(ir),
            mask: self.mask(ir),
            map: self.permutation_map(ir),
            in_bounds: self.in_bounds(ir),
        }
    }
}

impl Transfer<'_> {
    fn print_access(&self, p: &mut Printer, ir: &Ir, padding: Option<Value>) {
        p.value(self.base).text("[").values(self.indices).text("]");
        for value in padding.into_iter().chain(self.mask) {
            p.text(", ").value(value);
        }
        let defaults = [
            ("operandSegmentSizes", true),
            ("permutation_map", self.map.is_minor_identity(ir)),
            ("in_bounds", !self.in_bounds.contains(&Attr::TRUE)),
        ];
        let elided: Vec<_> = defaults.into_iter().filter_map(|(name, is_default)| is_default.then_some(name)).collect();
        p.attr_dict(self.op, &elided).text(" : ");
    }

    /// Whether the vector's dimension at `position` is certain to stay within the base.
    fn stays_in_bounds(&self, ir: &Ir, position: usize) -> Option<bool> {
        let Some(dim) = self.map.results(ir)[position].as_dim(ir) else { return Some(true) };
        let is_of_elements = scalar_of(ir, self.base.ty(ir).element(ir)?) == scalar_of(ir, self.vector.ty(ir));
        // Otherwise a lane may span several elements of the base.
        if !is_of_elements {
            return None;
        }
        let (length, is_scalable) = dimensions(ir, self.vector.ty(ir))[position];
        let end = self.indices[dim].constant_int(ir)?.checked_add(length.raw())?;
        Some(!is_scalable && end <= self.base.ty(ir).shape(ir)?[dim].fixed()?)
    }

    fn verify(&self, ir: &Ir) -> Result {
        let op = self.op;
        let base = self.base.ty(ir);
        let vector = self.vector.ty(ir);
        let results = self.map.results(ir);
        let element = base.element_or_self(ir);
        op.require(ir, base.rank(ir) == Some(self.indices.len()), "requires one index per dimension")?;
        op.require(ir, row_bits(ir, vector).is_multiple_of(row_bits(ir, element)), ROW_WIDTH_RULE)?;
        let has_vector_rank = transfer_rank(ir, base, vector) == Some(results.len());
        op.require(
            ir,
            has_vector_rank,
            "requires a permutation_map with result dims of the same rank as the vector type",
        )?;
        op.require(ir, self.map.symbol_count(ir) == 0, "requires permutation_map without symbols")?;
        let has_base_rank = self.map.dim_count(ir) == self.indices.len();
        op.require(
            ir,
            has_base_rank,
            "requires a permutation_map with input dims of the same rank as the source type",
        )?;
        if let Some(mask) = self.mask {
            op.require(ir, !element.is_vector(ir), "does not support masks with vector element type")?;
            op.require(ir, mask.ty(ir) == mask_type(ir, vector, self.map), "has a mask of the wrong shape")?;
        }
        let has_bounds =
            self.in_bounds.len() == results.len() && self.in_bounds.iter().all(|it| it.as_bool().is_some());
        op.require(ir, has_bounds, "expects one boolean in in_bounds per result of the permutation_map")?;
        let moving = self.map.with_results(ir, results.iter().copied().filter(|it| it.as_constant(ir) != Some(0)));
        op.require(ir, moving.is_projected_permutation(ir), "requires a permutation_map of distinct dims and zeros")
    }
}

const ROW_WIDTH_RULE: &str =
    "requires the bitwidth of the minor 1-D vector to be a multiple of that of the source's element";

fn print_read(p: &mut Printer, ir: &Ir, read: TransferRead) {
    read.parts(ir).print_access(p.text(" "), ir, Some(read.padding(ir)));
    p.types_of(&[read.base(ir), read.result(ir)]);
}

fn print_write(p: &mut Printer, ir: &Ir, write: TransferWrite) {
    write.parts(ir).print_access(p.text(" ").value(write.value(ir)).text(", "), ir, None);
    p.types_of(&[write.value(ir), write.base(ir)]);
}

/// Marks the dimensions that are certain to be in bounds, and looks through casts of the base.
fn canonicalize(builder: &mut Builder, op: Op) -> Option<Changed> {
    let read = TransferRead::cast(builder, op).map(|read| read.parts(builder));
    let transfer = read.or_else(|| Some(TransferWrite::cast(builder, op)?.parts(builder)))?;
    let mark =
        |(position, &old)| if transfer.stays_in_bounds(builder, position) == Some(true) { Attr::TRUE } else { old };
    let in_bounds: Vec<_> = transfer.in_bounds.iter().enumerate().map(mark).collect();
    if in_bounds == transfer.in_bounds {
        return fold_operand_casts(builder, op);
    }
    let in_bounds = builder.array_attr(in_bounds);
    builder.set_attr(op, "in_bounds", in_bounds);
    Some(Changed)
}

fn verify_read(ir: &Ir, read: TransferRead) -> Result {
    read.parts(ir).verify(ir)?;
    let is_element = read.base(ir).ty(ir).element(ir) == Some(read.padding(ir).ty(ir));
    read.require(ir, is_element, "requires formal padding and source of the same elemental type")
}

fn verify_write(ir: &Ir, write: TransferWrite) -> Result {
    let results = write.permutation_map(ir).results(ir);
    write.require(ir, results.iter().all(|it| it.as_constant(ir).is_none()), "should not have broadcast dimensions")?;
    write.parts(ir).verify(ir)?;
    verify_written_tensor(ir, *write, write.base(ir))
}
