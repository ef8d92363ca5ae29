//! Spells out the address arithmetic of views.
//!
//! ```mlir
//! %row = memref.subview %m[%i, 0] [1, 8] [1, 1] : memref<4x8xf32> to memref<8xf32, strided<[1], offset: ?>>
//! ```
//!
//! becomes
//!
//! ```mlir
//! %offset = arith.muli %i, %c8 : index
//! %row = memref.reinterpret_cast %base to offset: [%offset], sizes: [8], strides: [1] : ...
//! ```
//!
//! where `%base` is the buffer of `%m` at rank 0. A view of a view reads the operands of the cast that its source has
//! become, so a chain of views ends as one cast.

use tessir_dialects::memref::{
    self, Alloc, Alloca, Cast, CollapseShape, ExpandShape, ExtractAlignedPointerAsIndex, ExtractStridedMetadata,
    GetGlobal, ReinterpretCast, SubView,
};
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Type, Value, pass};

use super::strided::Strided;

pass! {
    /// Replaces `memref.subview`, `expand_shape` and `collapse_shape` with `memref.reinterpret_cast` of the base
    /// buffer, and `memref.extract_strided_metadata` with the numbers, where the ops before it tell them.
    pub struct ExpandStridedMetadata("expand-strided-metadata", Function);
}

impl Pass for ExpandStridedMetadata {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let mut expanded = 0;
        for op in root.walk(ir).collect::<Vec<_>>() {
            let b = &mut Builder::before(ir, op);
            if [SubView::DEF, ExpandShape::DEF, CollapseShape::DEF].contains(&op.def(b)) {
                expand_view(b, op);
                expanded += 1;
            } else if let Some(extract) = ExtractStridedMetadata::cast(b, op) {
                resolve_metadata(b, extract);
            } else if let Some(extract) = ExtractAlignedPointerAsIndex::cast(b, op) {
                let source = behind_casts(b, extract.source(b));
                let buffer = ReinterpretCast::defining(b, source).map_or(source, |cast| cast.source(b));
                b.set_operands(op, &[buffer]);
            }
        }
        erase_unused_ops(ir, root);
        log.count("expanded-views", expanded);
        Ok(())
    }
}

fn expand_view(b: &mut Builder, view: Op) {
    let ty = view.results(b)[0].ty(b);
    let (base, source) = metadata_of(b, view.operands(b)[0]);
    let layout = source.viewed_by(b, view).expect("the op is a view");
    let cast = reinterpret(b, base, &layout, ty);
    b.replace(view, &[cast]);
}

/// `base` with a layout, as a memref of type `ty`.
pub(super) fn reinterpret(b: &mut Builder, base: Value, layout: &Strided, ty: Type) -> Value {
    // The op must have a static entry exactly where its type has one.
    let values = layout.fields().into_iter().map(|field| Mixed::Dynamic(field.to_value(b))).collect::<Vec<_>>();
    let Strided { offset, sizes, strides } = Strided::from_fields(&values).refined_by(b, ty);
    ReinterpretCast::create(b, base, &Slice { offsets: vec![offset], sizes, strides }, ty).result(b)
}

fn resolve_metadata(b: &mut Builder, extract: ExtractStridedMetadata) {
    let (base, layout) = metadata_of(b, extract.source(b));
    let mut results = vec![base];
    results.extend(layout.fields().into_iter().map(|field| field.to_value(b)));
    b.replace(extract, &results);
}

/// The buffer of rank 0 that `memref` lies in, and where.
fn metadata_of(b: &mut Builder, memref: Value) -> (Value, Strided) {
    let origin = behind_casts(b, memref);
    let cast = ReinterpretCast::defining(b, origin).filter(|cast| cast.source(b).ty(b).strides_and_offset(b).is_some());
    let (base, layout) = if let Some(cast) = cast {
        (base_buffer(b, cast.source(b)), Strided::stated_by(b, cast))
    } else if is_whole_buffer(b, origin) {
        let sizes = memref::sizes(b, origin);
        (base_buffer(b, origin), Strided::contiguous(b, sizes))
    } else {
        let extract = ExtractStridedMetadata::create(b, origin);
        let fields: Vec<Mixed> = extract.results(b)[1..].iter().copied().map(Mixed::Dynamic).collect();
        (extract.base_buffer(b), Strided::from_fields(&fields))
    };
    (base, layout.refined_by(b, origin.ty(b)).refined_by(b, memref.ty(b)))
}

fn base_buffer(b: &mut Builder, memref: Value) -> Value {
    let ty = memref.ty(b);
    let base = b.memref_type(&[], ty.element_or_self(b), None, ty.memory_space(b));
    if ty == base {
        memref
    } else if is_whole_buffer(b, memref) {
        let layout = Strided::contiguous(b, Vec::new());
        reinterpret(b, memref, &layout, base)
    } else {
        ExtractStridedMetadata::create(b, memref).base_buffer(b)
    }
}

fn is_whole_buffer(ir: &Ir, memref: Value) -> bool {
    let makes_buffer = |op: Op| [Alloc::DEF, Alloca::DEF, GetGlobal::DEF].contains(&op.def(ir));
    memref.defining_op(ir).is_some_and(makes_buffer) && memref.ty(ir).layout(ir).is_none()
}

/// The strided memref that `memref` is a cast of, or else `memref` itself.
fn behind_casts(ir: &Ir, memref: Value) -> Value {
    let source = Cast::defining(ir, memref).map(|cast| cast.source(ir));
    source.filter(|source| source.ty(ir).strides_and_offset(ir).is_some()).unwrap_or(memref)
}

/// Erases the pure ops that nothing uses, such as the steps of a chain of views, and the fields that their types fix.
fn erase_unused_ops(ir: &mut Ir, root: Op) {
    let ops: Vec<Op> = root.walk(ir).filter(|op| op.regions(ir).is_empty()).collect();
    for op in ops.into_iter().rev() {
        if op.is_dead(ir) && op.is_effect_free(ir) {
            ir.erase(op);
        }
    }
}
