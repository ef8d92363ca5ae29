//! Ops that say where tensors are to live.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Folded, Ir, Op, OpState, Result, Type, Value};

use crate::geometry::Mixed;
use crate::{memref, tensor};

op! {
    list OPS;

    /// A tensor that is to have a buffer of its own, with undefined contents or those of `copy`.
    AllocTensor = "bufferization.alloc_tensor" {
        operands { dynamic_sizes: Variadic<Index>, copy: Optional<AnyTensor> = same(result), size_hint: Optional<Index> }
        results { result: AnyTensor }
        optional { memory_space: AnyAttr }
        effects [Allocates(result)]
        syntax "`(` $dynamic_sizes `)` (`copy` `(` $copy^ `)`)? (`size_hint` `` `=` `` $size_hint^)? attr-dict `:` type($result)";
        verify verify_alloc_tensor;
        canonicalize make_sizes_static;
    }

    /// Frees the buffer of a tensor.
    DeallocTensor = "bufferization.dealloc_tensor" {
        operands { tensor: AnyTensor }
        syntax "$tensor attr-dict `:` type($tensor)";
    }

    /// Puts the contents of a tensor into a memref, or into the buffer of another tensor.
    MaterializeInDestination = "bufferization.materialize_in_destination" {
        operands { source: AnyTensor, dest: AnyShaped }
        results { result: Optional<AnyTensor> }
        flags { is_restrict as "restrict", is_writable as "writable" }
        traits [Observable]
        effects [Writes(dest)]
        syntax "$source `in` (`restrict` $restrict^)? (`writable` $writable^)? $dest attr-dict `:` functional-type(operands, results)";
        verify verify_materialize;
    }

    /// The contents of a buffer as a tensor.
    ToTensor = "bufferization.to_tensor" {
        operands { buffer: AnyMemRef }
        results { result: AnyTensor }
        flags { is_restrict as "restrict", is_writable as "writable" }
        effects [Reads(buffer)]
        syntax "$buffer (`restrict` $restrict^)? (`writable` $writable^)? attr-dict `:` type($buffer) `to` type($result)";
        verify verify_conversion;
        fold fold_to_tensor;
    }

    /// The buffer that a tensor is to have.
    ToBuffer = "bufferization.to_buffer" {
        operands { tensor: AnyTensor }
        results { result: AnyMemRef }
        flags { is_read_only as "read_only" }
        effects [Allocates(result)]
        syntax "$tensor (`read_only` $read_only^)? attr-dict `:` type($tensor) `to` type($result)";
        verify verify_conversion;
        canonicalize |builder: &mut Builder, op| reuse_buffer(builder, op).or_else(|| cast_buffer_instead(builder, op));
    }
}

impl AllocTensor {
    /// Makes the op for a tensor with undefined contents.
    pub fn create(builder: &mut Builder<'_>, ty: Type, dynamic_sizes: &[Value]) -> Self {
        Self::build(builder, dynamic_sizes, None, None, ty)
    }

    /// Makes the op for a copy of `tensor`.
    pub fn create_copy(builder: &mut Builder<'_>, tensor: Value) -> Self {
        let ty = tensor.ty(builder);
        Self::build(builder, &[], Some(tensor), None, ty)
    }
}

fn verify_alloc_tensor(ir: &Ir, alloc: AllocTensor) -> Result {
    let wanted = alloc.result(ir).ty(ir).dynamic_dim_count(ir);
    let found = alloc.dynamic_sizes(ir).len();
    match alloc.copy(ir) {
        Some(_) => alloc.require(ir, found == 0, "dynamic sizes not needed when copying a tensor"),
        None => alloc.require(ir, found == wanted, format_args!("expected {wanted} dynamic sizes")),
    }
}

fn make_sizes_static(builder: &mut Builder, alloc: AllocTensor) -> Option<Changed> {
    let ty = alloc.result(builder).ty(builder);
    let sizes = Mixed::sharper_sizes(builder, ty, alloc.dynamic_sizes(builder))?;
    let sharper = tensor::with_shape(builder, ty, &Mixed::shape(&sizes));
    let mut state = OpState::of(builder, alloc);
    let new = builder.create(state.clear_results().add_results(&[sharper]));
    builder.set_operand_group(new, "dynamic_sizes", &Mixed::operands(&sizes));
    let sharper = new.results(builder)[0];
    let cast = tensor::cast(builder, sharper, ty);
    builder.replace(alloc, &[cast]);
    Some(Changed)
}

fn verify_materialize(ir: &Ir, op: MaterializeInDestination) -> Result {
    let source = op.source(ir).ty(ir);
    let dest = op.dest(ir).ty(ir);
    let result = op.result(ir).map(|result| result.ty(ir));
    op.require(ir, dest.is_tensor(ir) || dest.is_memref(ir), "'dest' must be a tensor or a memref")?;
    if dest.is_tensor(ir) {
        op.require(ir, result == Some(dest), "tensor 'dest' implies exactly one result of its type")?;
        op.require(ir, !op.is_restrict(ir), "'restrict' is valid only for memref destinations")?;
    } else {
        op.require(ir, result.is_none(), "memref 'dest' implies zero results")?;
    }
    let fits = op.is_writable(ir) == dest.is_memref(ir);
    op.require(ir, fits, "'writable' must be specified if and only if the destination is of memref type")?;
    op.require(ir, source.element(ir) == dest.element(ir), "source and destination must have the same element type")?;
    let fits = source.rank(ir) == dest.rank(ir) && source.has_compatible_shape(ir, dest);
    op.require(ir, fits, "source/destination shapes are incompatible")
}

fn verify_conversion(ir: &Ir, op: Op) -> Result {
    let from = op.operands(ir)[0].ty(ir);
    let to = op.results(ir)[0].ty(ir);
    op.require(ir, from.shape(ir) == to.shape(ir), "shapes of the tensor and the buffer do not match")?;
    op.require(ir, from.element(ir) == to.element(ir), "element types of the tensor and the buffer do not match")
}

/// Only if the two ops are neighbours is it certain that nothing has written the buffer.
fn fold_to_tensor(ir: &Ir, to_tensor: ToTensor) -> Option<Folded> {
    let to_buffer = ToBuffer::defining(ir, to_tensor.buffer(ir))?;
    (to_buffer.next(ir) == Some(*to_tensor)).then(|| to_buffer.tensor(ir).into())
}

/// A tensor is a value, so its buffer can stand for it only if nothing else changes the one while the other is in use.
fn reuse_buffer(builder: &mut Builder, to_buffer: ToBuffer) -> Option<Changed> {
    let tensor = to_buffer.tensor(builder);
    let to_tensor = ToTensor::defining(builder, tensor).filter(|op| op.is_restrict(builder))?;
    let is_only_use = tensor.single_use(builder).is_some() && to_tensor.block(builder) == to_buffer.block(builder);
    let stay_equal = if to_tensor.is_writable(builder) { is_only_use } else { to_buffer.is_read_only(builder) };
    let buffer = to_tensor.buffer(builder);
    let ty = to_buffer.result(builder).ty(builder);
    if !stay_equal || !memref::cast_always_succeeds(builder, buffer.ty(builder), ty) {
        return None;
    }
    let buffer = memref::cast(builder, buffer, ty);
    builder.replace(to_buffer, &[buffer]);
    Some(Changed)
}

/// Asks for the buffer of a ranked tensor before its cast, and casts that.
fn cast_buffer_instead(builder: &mut Builder, to_buffer: ToBuffer) -> Option<Changed> {
    let source = tensor::Cast::defining(builder, to_buffer.tensor(builder))?.source(builder);
    let ty = to_buffer.result(builder).ty(builder);
    let element = ty.element_or_self(builder);
    let uncast =
        builder.memref_type(source.ty(builder).shape(builder)?, element, ty.layout(builder), ty.memory_space(builder));
    let mut state = OpState::of(builder, to_buffer);
    state.operands_mut()[0] = source;
    let buffer = builder.create(state.clear_results().add_results(&[uncast])).results(builder)[0];
    let cast = memref::cast(builder, buffer, ty);
    builder.replace(to_buffer, &[cast]);
    Some(Changed)
}
