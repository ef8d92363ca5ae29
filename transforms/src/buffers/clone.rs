//! Copies a buffer to a new one of any memref type.

use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{arith, memref, scf};
use tessir_ir_core::{Builder, Diagnostic, Extent, Result, Type, Value};

/// A new buffer on the heap, of type `ty`, with the contents of `source`.
pub(crate) fn clone_buffer(builder: &mut Builder, source: Value, ty: Type) -> Result<Value> {
    let buffer = match (ty.rank(builder), source.ty(builder).rank(builder)) {
        (None, None) => allocate_unranked(builder, source, ty),
        (None, Some(_)) => {
            let ranked = memref::contiguous_like(builder, ty, source.ty(builder).shape(builder).unwrap_or_default());
            allocate(builder, source, ranked)?
        }
        (Some(_), _) => allocate(builder, source, ty)?,
    };
    memref::Copy::build(builder, source, buffer);
    Ok(memref::cast(builder, buffer, ty))
}

/// A buffer with the sizes of `like` that can be cast to the ranked type `ty`.
fn allocate(builder: &mut Builder, like: Value, ty: Type) -> Result<Value> {
    let shape = ty.shape(builder).unwrap_or_default().to_vec();
    let dynamic = (0..shape.len()).filter(|&dim| shape[dim].is_dynamic());
    let dynamic_sizes: Vec<_> = dynamic.map(|dim| memref::dim(builder, like, dim).to_value(builder)).collect();
    let contiguous = memref::contiguous_like(builder, ty, &shape);
    let map = ty.layout(builder).and_then(|layout| layout.as_affine_map(builder));
    if memref::cast_always_succeeds(builder, contiguous, ty) {
        return Ok(memref::Alloc::create(builder, contiguous, &dynamic_sizes).result(builder));
    }
    match ty.strides_and_offset(builder) {
        Some((strides, offset)) if offset.fixed().is_none_or(|offset| offset >= 0) => {
            let sizes = Mixed::sizes(builder, ty, &dynamic_sizes);
            Ok(allocate_strided(builder, ty, sizes, &strides, offset))
        }
        None if map.is_some_and(|map| map.symbol_count(builder) == 0) => {
            Ok(memref::Alloc::create(builder, ty, &dynamic_sizes).result(builder))
        }
        _ => Err(Diagnostic::error(
            builder.location(),
            format!("cannot allocate a copy with the layout of '{}'", ty.to_text(builder)),
        )),
    }
}

/// A view, of type `ty`, of a flat buffer that is long enough. Each dynamic stride steps over all dimensions so far,
/// and a dynamic offset leaves room for the dimensions that run backwards.
fn allocate_strided(builder: &mut Builder, ty: Type, sizes: Vec<Mixed>, extents: &[Extent], offset: Extent) -> Value {
    let mut order: Vec<_> = (0..sizes.len()).rev().collect();
    order.sort_by_key(|&dim| extents[dim].is_dynamic());
    let mut strides = vec![Mixed::Static(1); sizes.len()];
    let mut ahead = Mixed::Static(0);
    let mut behind = Mixed::Static(0);
    for dim in order {
        strides[dim] = match extents[dim].fixed() {
            Some(stride) => stride.into(),
            None => ahead.add(builder, behind).add(builder, 1.into()),
        };
        let (span, step) = match strides[dim] {
            Mixed::Static(stride) if stride < 0 => (&mut behind, Mixed::Static(-stride)),
            stride => (&mut ahead, stride),
        };
        let reach = sizes[dim].mul(builder, step);
        *span = span.add(builder, reach);
    }
    let offset = offset.fixed().map_or(behind, Mixed::Static);
    let past_offset = offset.add(builder, 1.into());
    let length = [ahead.add(builder, past_offset)];
    let flat = memref::contiguous_like(builder, ty, &Mixed::shape(&length));
    let flat = memref::Alloc::create(builder, flat, &Mixed::operands(&length)).result(builder);
    memref::ReinterpretCast::create(builder, flat, &Slice { offsets: vec![offset], sizes, strides }, ty).result(builder)
}

/// A flat buffer, reshaped to the sizes that `like` has at run time.
fn allocate_unranked(builder: &mut Builder, like: Value, ty: Type) -> Value {
    let [zero, one] = [0, 1].map(|number| arith::index_constant(builder, number));
    let rank = memref::Rank::build(builder, like).result(builder);
    let sizes = builder.memref_type(&[Extent::DYNAMIC], Type::INDEX, None, None);
    let sizes = memref::Alloca::create(builder, sizes, &[rank]).result(builder);
    let count = scf::For::with_body(builder, [zero, rank, one], &[one], |builder, dim, count| {
        let size = memref::Dim::build(builder, like, dim).result(builder);
        memref::Store::build(builder, size, sizes, &[dim]);
        vec![arith::MulI::build(builder, count[0], size).result(builder)]
    });
    let flat = memref::contiguous_like(builder, ty, &[Extent::DYNAMIC]);
    let count = count.outputs(builder)[0];
    let flat = memref::Alloc::create(builder, flat, &[count]).result(builder);
    memref::Reshape::build(builder, flat, sizes, ty).result(builder)
}
