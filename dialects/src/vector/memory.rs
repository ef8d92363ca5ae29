//! Loads and stores: whole, masked, indexed and compressed.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Extent, Ir, Op, Result, Type, Value};

use super::masks::uniform_mask;
use super::types::{IndexVector, MaskVector, RankedVector, dimensions};
use crate::memref::fold_operand_casts;
use crate::typing::TensorOrMemRef;

op! {
    list OPS;

    /// Reads a vector from a memref, starting at the indices.
    Load = "vector.load" {
        operands { base: RankedMemRef, indices: Variadic<Index> }
        results { result: AnyVector }
        optional { nontemporal: BoolAttr = false, alignment: I64Attr }
        effects [Reads(base)]
        syntax "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)";
        verify verify_load;
        canonicalize fold_operand_casts;
    }

    /// Writes a vector to a memref, starting at the indices.
    Store = "vector.store" {
        operands { value: AnyVector, base: RankedMemRef, indices: Variadic<Index> }
        optional { nontemporal: BoolAttr = false, alignment: I64Attr }
        effects [Writes(base)]
        syntax "$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)";
        verify verify_store;
        canonicalize fold_operand_casts;
    }

    /// Reads the lanes whose mask is set, and takes the others from `pass_thru`. Only the set lanes must be in bounds.
    MaskedLoad = "vector.maskedload" {
        operands { base: RankedMemRef, indices: Variadic<Index>, mask: MaskVector, pass_thru: RankedVector }
        results { result: RankedVector = same(pass_thru) }
        optional { alignment: I64Attr }
        effects [Reads(base)]
        syntax "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict \
                `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)";
        verify verify_masked_load;
        canonicalize simplify_masked_load;
    }

    /// Writes the lanes whose mask is set. Only those must be in bounds.
    MaskedStore = "vector.maskedstore" {
        operands { base: RankedMemRef, indices: Variadic<Index>, mask: MaskVector, value: RankedVector }
        optional { alignment: I64Attr }
        effects [Writes(base)]
        syntax "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)";
        verify verify_masked_store;
        canonicalize simplify_masked_store;
    }

    /// For each lane whose mask is set, reads the element that lies its index past the one at `offsets`.
    Gather = "vector.gather" {
        operands {
            base: TensorOrMemRef, offsets: Variadic<Index>,
            indices: IndexVector, mask: MaskVector, pass_thru: RankedVector
        }
        results { result: RankedVector = same(pass_thru) }
        optional { alignment: I64Attr }
        effects [Reads(base)]
        syntax "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $pass_thru attr-dict \
                `:` type($base) `,` type($indices) `,` type($mask) `,` type($pass_thru) `into` type($result)";
        verify verify_gather;
        canonicalize simplify_gather;
    }

    /// For each lane whose mask is set, in order, writes the element that lies its index past the one at `offsets`.
    Scatter = "vector.scatter" {
        operands {
            base: TensorOrMemRef, offsets: Variadic<Index>, indices: IndexVector, mask: MaskVector, value: RankedVector
        }
        results { result: Optional<RankedTensor> }
        optional { alignment: I64Attr }
        effects [Writes(base)]
        syntax "$base `[` $offsets `]` `[` $indices `]` `,` $mask `,` $value attr-dict \
                `:` type($base) `,` type($indices) `,` type($mask) `,` type($value) (`->` type($result)^)?";
        verify verify_scatter;
        canonicalize simplify_scatter;
    }

    /// Reads consecutive elements into the lanes whose mask is set, and takes the others from `pass_thru`.
    ExpandLoad = "vector.expandload" {
        operands { base: RankedMemRef, indices: Variadic<Index>, mask: MaskVector, pass_thru: RankedVector }
        results { result: RankedVector = same(pass_thru) }
        optional { alignment: I64Attr }
        effects [Reads(base)]
        syntax "$base `[` $indices `]` `,` $mask `,` $pass_thru attr-dict \
                `:` type($base) `,` type($mask) `,` type($pass_thru) `into` type($result)";
        verify verify_expand_load;
        canonicalize fold_operand_casts;
    }

    /// Writes the lanes whose mask is set to consecutive elements.
    CompressStore = "vector.compressstore" {
        operands { base: RankedMemRef, indices: Variadic<Index>, mask: MaskVector, value: RankedVector }
        optional { alignment: I64Attr }
        effects [Writes(base)]
        syntax "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)";
        verify verify_compress_store;
        canonicalize fold_operand_casts;
    }
}

fn verify_load(ir: &Ir, load: Load) -> Result {
    verify_whole(ir, *load, load.base(ir), load.indices(ir), load.result(ir).ty(ir))
}

fn verify_store(ir: &Ir, store: Store) -> Result {
    verify_whole(ir, *store, store.base(ir), store.indices(ir), store.value(ir).ty(ir))
}

fn verify_masked_load(ir: &Ir, op: MaskedLoad) -> Result {
    verify_masked(ir, *op, op.base(ir), op.indices(ir), op.mask(ir), op.result(ir))
}

fn verify_masked_store(ir: &Ir, op: MaskedStore) -> Result {
    verify_masked(ir, *op, op.base(ir), op.indices(ir), op.mask(ir), op.value(ir))
}

fn verify_expand_load(ir: &Ir, op: ExpandLoad) -> Result {
    verify_masked(ir, *op, op.base(ir), op.indices(ir), op.mask(ir), op.result(ir))
}

fn verify_compress_store(ir: &Ir, op: CompressStore) -> Result {
    verify_masked(ir, *op, op.base(ir), op.indices(ir), op.mask(ir), op.value(ir))
}

fn verify_gather(ir: &Ir, op: Gather) -> Result {
    verify_masked(ir, *op, op.base(ir), op.offsets(ir), op.mask(ir), op.result(ir))?;
    op.require(ir, has_shape_of(ir, op.indices(ir), op.result(ir)), "expected one index per lane")
}

fn verify_scatter(ir: &Ir, op: Scatter) -> Result {
    verify_masked(ir, *op, op.base(ir), op.offsets(ir), op.mask(ir), op.value(ir))?;
    op.require(ir, has_shape_of(ir, op.indices(ir), op.value(ir)), "expected one index per lane")?;
    verify_written_tensor(ir, *op, op.base(ir))
}

/// A write to a tensor gives the new tensor, and a write to a memref gives nothing.
pub(super) fn verify_written_tensor(ir: &Ir, op: Op, base: Value) -> Result {
    let expected = base.ty(ir).is_tensor(ir).then_some(base.ty(ir));
    let result = op.results(ir).first().map(|result| result.ty(ir));
    op.require(ir, result == expected, "requires a result of the type of a tensor destination")
}

fn has_shape_of(ir: &Ir, vector: Value, other: Value) -> bool {
    dimensions(ir, vector.ty(ir)) == dimensions(ir, other.ty(ir))
}

fn verify_address(ir: &Ir, op: Op, base: Value, indices: &[Value]) -> Result {
    let alignment = op.attr(ir, "alignment").and_then(|alignment| alignment.as_int(ir)).unwrap_or(1);
    op.require(ir, alignment > 0 && alignment.count_ones() == 1, "alignment must be a positive power of two")?;
    op.require(ir, base.ty(ir).rank(ir) == Some(indices.len()), "requires one index per dimension")
}

fn verify_masked(ir: &Ir, op: Op, base: Value, indices: &[Value], mask: Value, vector: Value) -> Result {
    let has_one_element = base.ty(ir).element(ir) == vector.ty(ir).element(ir);
    op.require(ir, has_one_element, "base and vector element types should match")?;
    op.require(ir, has_shape_of(ir, mask, vector), "expected a mask of the vector's shape")?;
    verify_address(ir, op, base, indices)
}

fn verify_whole(ir: &Ir, op: Op, base: Value, indices: &[Value], vector: Type) -> Result {
    let memref = base.ty(ir);
    let element = memref.element_or_self(ir);
    let is_single = dimensions(ir, vector).iter().all(|&dimension| dimension == (Extent::new(1), false));
    op.require(ir, has_dense_rows(ir, memref) || is_single, "most minor memref dim must have unit stride")?;
    if element.is_vector(ir) {
        op.require(ir, element == vector, "base memref and vector types should match")?;
    } else {
        op.require(ir, vector.rank(ir) <= memref.rank(ir), "base memref has lower rank than the vector")?;
        op.require(ir, vector.element(ir) == Some(element), "base and vector element types should match")?;
    }
    verify_address(ir, op, base, indices)
}

/// Whether a memref's last dimension has stride 1, as `vector.load` and `vector.store` require.
pub fn has_dense_rows(ir: &Ir, memref: Type) -> bool {
    memref.strides_and_offset(ir).is_some_and(|(strides, _)| strides.last().is_none_or(|last| last.raw() == 1))
}

/// Whether a masked access whose lanes are all set may be written without its mask.
fn admits_whole_access(ir: &Ir, base: Value, vector: Value) -> bool {
    has_dense_rows(ir, base.ty(ir)) && vector.ty(ir).rank(ir) <= base.ty(ir).rank(ir)
}

fn simplify_masked_load(b: &mut Builder, op: MaskedLoad) -> Option<Changed> {
    let base = op.base(b);
    let pass_thru = op.pass_thru(b);
    match uniform_mask(b, op.mask(b)) {
        Some(false) => b.replace(op, &[pass_thru]),
        Some(true) if admits_whole_access(b, base, pass_thru) => {
            let indices = op.indices(b).to_vec();
            let ty = pass_thru.ty(b);
            let load = Load::build(b, base, &indices, ty);
            let alignment = op.attr(b, "alignment");
            b.set_attr(load, "alignment", alignment);
            b.replace_with_op(op, load);
        }
        _ => return fold_operand_casts(b, *op),
    }
    Some(Changed)
}

fn simplify_masked_store(b: &mut Builder, op: MaskedStore) -> Option<Changed> {
    let base = op.base(b);
    let value = op.value(b);
    match uniform_mask(b, op.mask(b)) {
        Some(false) => {}
        Some(true) if admits_whole_access(b, base, value) => {
            let indices = op.indices(b).to_vec();
            let store = Store::build(b, value, base, &indices);
            let alignment = op.attr(b, "alignment");
            b.set_attr(store, "alignment", alignment);
        }
        _ => return fold_operand_casts(b, *op),
    }
    b.erase(op);
    Some(Changed)
}

fn simplify_gather(b: &mut Builder, op: Gather) -> Option<Changed> {
    if uniform_mask(b, op.mask(b)) != Some(false) {
        return None;
    }
    let pass_thru = op.pass_thru(b);
    b.replace(op, &[pass_thru]);
    Some(Changed)
}

fn simplify_scatter(b: &mut Builder, op: Scatter) -> Option<Changed> {
    if uniform_mask(b, op.mask(b)) != Some(false) {
        return None;
    }
    let unchanged = op.result(b).map(|_| op.base(b));
    b.replace(op, unchanged.as_slice());
    Some(Changed)
}
