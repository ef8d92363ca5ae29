//! Ops that make and free buffers.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Builder, Changed, Context, Ir, Op, OpState, Result, Trait, Type, Value};

use super::types::{has_identity_layout, verify_same_storage};
use super::{Cast, Store, fold_operand_casts};
use crate::geometry::Mixed;

/// Accepts: a number of bytes that is a power of two.
#[derive(Clone, Copy, Debug)]
pub struct AlignmentAttr;

impl Property for AlignmentAttr {
    type Value<'a> = i64;
    const SUMMARY: &'static str =
        "64-bit signless integer attribute whose value is positive and whose value is a power of two > 0";

    fn decode(cx: &Context, attr: Attr) -> Option<i64> {
        I64Attr::decode(cx, attr).filter(|&bytes| bytes > 0 && bytes.count_ones() == 1)
    }

    fn encode(cx: &Context, bytes: i64) -> Attr {
        I64Attr::encode(cx, bytes)
    }
}

type_constraints! {
    Array "1D memref of any type values" where |cx, ty| ty.is_memref(cx) && ty.rank(cx) == Some(1);
}

op! {
    list OPS;

    /// Makes a buffer on the heap.
    Alloc = "memref.alloc" {
        operands { dynamic_sizes: Variadic<Index>, symbols: Variadic<Index> }
        results { result: RankedMemRef }
        optional { alignment: AlignmentAttr }
        effects [Allocates(result)]
        syntax "`(` $dynamic_sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)";
        verify verify_allocation;
        canonicalize simplify_allocation;
        names &["alloc"];
    }

    /// Makes a buffer on the stack, which lives until the allocation scope around it ends.
    Alloca = "memref.alloca" {
        operands { dynamic_sizes: Variadic<Index>, symbols: Variadic<Index> }
        results { result: RankedMemRef }
        optional { alignment: AlignmentAttr }
        effects [Allocates(result)]
        syntax "`(` $dynamic_sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)";
        verify verify_alloca;
        canonicalize simplify_allocation;
        names &["alloca"];
    }

    /// Moves the contents of a buffer on the heap to one of another size.
    Realloc = "memref.realloc" {
        operands { source: Array, dynamic_size: Optional<Index> }
        results { result: Array }
        optional { alignment: AlignmentAttr }
        effects [Reads(source), Frees(source), Allocates(result), Writes(result)]
        syntax "$source (`(` $dynamic_size^ `)`)? attr-dict `:` type($source) `to` type($result)";
        verify verify_realloc;
    }

    /// Frees a buffer on the heap.
    Dealloc = "memref.dealloc" {
        operands { memref: AnyMemRef }
        effects [Frees(memref)]
        syntax "$memref attr-dict `:` type($memref)";
        canonicalize fold_operand_casts;
    }
}

impl Alloc {
    /// Makes the op for a type whose layout has no symbols.
    pub fn create(builder: &mut Builder<'_>, ty: Type, dynamic_sizes: &[Value]) -> Self {
        Self::build(builder, dynamic_sizes, &[], ty)
    }
}

impl Alloca {
    /// Makes the op for a type whose layout has no symbols.
    pub fn create(builder: &mut Builder<'_>, ty: Type, dynamic_sizes: &[Value]) -> Self {
        Self::build(builder, dynamic_sizes, &[], ty)
    }
}

fn symbol_count(cx: &Context, ty: Type) -> usize {
    match (ty.layout(cx).map(|layout| layout.as_affine_map(cx)), ty.strides_and_offset(cx)) {
        (Some(Some(map)), _) => map.symbol_count(cx),
        (Some(None), Some((strides, offset))) => cx.strided_map(&strides, offset).symbol_count(cx),
        _ => 0,
    }
}

fn verify_allocation(ir: &Ir, op: Op) -> Result {
    let ty = op.results(ir)[0].ty(ir);
    let fits = op.operand_group(ir, 0).len() == ty.dynamic_dim_count(ir);
    op.require(ir, fits, "dimension operand count does not equal memref dynamic dimension count")?;
    let wanted = symbol_count(ir, ty);
    let found = op.operand_group(ir, 1).len();
    op.require(
        ir,
        wanted == found,
        format_args!("symbol operand count does not equal memref symbol count: expected {wanted}, got {found}"),
    )
}

fn verify_alloca(ir: &Ir, op: Op) -> Result {
    let is_scoped = op.ancestors(ir).any(|around| around.has(ir, Trait::AllocationScope));
    op.require(ir, is_scoped, "requires an ancestor op with AutomaticAllocationScope trait")?;
    verify_allocation(ir, op)
}

fn verify_realloc(ir: &Ir, realloc: Realloc) -> Result {
    let source = realloc.source(ir).ty(ir);
    let result = realloc.result(ir).ty(ir);
    let are_contiguous = has_identity_layout(ir, source) && has_identity_layout(ir, result);
    realloc.require(ir, are_contiguous, "unsupported layout: source and result must have the identity layout")?;
    verify_same_storage(ir, *realloc)?;
    match (result.has_static_shape(ir), realloc.dynamic_size(ir)) {
        (false, None) => {
            Err(realloc.error(ir, format_args!("missing dimension operand for result type '{}'", result.to_text(ir))))
        }
        (true, Some(_)) => {
            Err(realloc
                .error(ir, format_args!("unnecessary dimension operand for result type '{}'", result.to_text(ir))))
        }
        _ => Ok(()),
    }
}

fn simplify_allocation(builder: &mut Builder, op: Op) -> Option<Changed> {
    erase_unread(builder, op).or_else(|| make_sizes_static(builder, op))
}

/// Erases a buffer that is only written and freed.
fn erase_unread(ir: &mut Ir, op: Op) -> Option<Changed> {
    let buffer = op.results(ir)[0];
    let is_unseen = |user: Op| {
        Dealloc::cast(ir, user).is_some() || Store::cast(ir, user).is_some_and(|store| store.value(ir) != buffer)
    };
    let users: Vec<_> = buffer.users(ir).map(|user| is_unseen(user).then_some(user)).collect::<Option<_>>()?;
    users.into_iter().chain([op]).for_each(|unseen| ir.erase(unseen));
    Some(Changed)
}

fn make_sizes_static(builder: &mut Builder, op: Op) -> Option<Changed> {
    let ty = op.results(builder)[0].ty(builder);
    let sizes = Mixed::sharper_sizes(builder, ty, op.operand_group(builder, 0))?;
    let element = ty.element_or_self(builder);
    let sharper = builder.memref_type(&Mixed::shape(&sizes), element, ty.layout(builder), ty.memory_space(builder));
    let mut state = OpState::of(builder, op);
    state.clear_operands().add_operands(&Mixed::operands(&sizes)).add_operands(op.operand_group(builder, 1));
    let buffer = builder.create(state.clear_results().add_results(&[sharper])).results(builder)[0];
    let cast = Cast::build(builder, buffer, ty);
    builder.replace_with_op(op, cast);
    Some(Changed)
}
