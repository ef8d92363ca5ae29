//! The ops of `memref` that make and end buffers.

use tessir_analysis::escape::ARENA;
use tessir_dialects::arith::{IntPredicate, MinSI};
use tessir_dialects::core;
use tessir_dialects::memref::{Alloc, Alloca, Dealloc, GetGlobal, Realloc};
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Builder, Op, Result, Type, Value};

use super::descriptor::Descriptor;
use super::frame::Frames;
use super::stagger::{Stagger, Start};
use super::{Converter, Outcome, rules};
use crate::lower::arithmetic::Arithmetic;
use crate::lower::core::layout::layout_of;
use crate::lower::core::pointers::{Pointers, pointer_into};
use crate::lower::core::{refusal, runtime};
use crate::lower::strided::Strided;

/// What `malloc` gives unasked on a 64-bit system.
const MALLOC_ALIGNMENT: i64 = 16;

pub(super) fn convert(c: &mut Converter, op: Op, frames: &mut Frames) -> Result<Outcome> {
    rules! {
        c, op;
        Alloca => |c, op| alloca(c, op, frames),
        Dealloc => dealloc,
        GetGlobal => get_global,
    }
    Ok(Outcome::Unknown)
}

/// Where in its block of the heap a buffer starts that needs more alignment than `malloc` gives.
pub(super) enum Placement {
    /// Anywhere, since whoever frees the buffer has the `allocated` pointer too.
    Staggered(Stagger),
    /// At the start, since C may get only the `aligned` pointer, and frees that.
    AtStart,
}

/// A buffer that is about to be made.
struct Plan {
    layout: Strided,
    element_size: i64,
    /// No more than [`runtime::TOO_MANY_BYTES`], which is what any larger or negative count becomes.
    bytes: Mixed,
    alignment: i64,
    pointer: Type,
}

impl Plan {
    fn new(b: &mut Builder, op: Op, dynamic_sizes: &[Value], alignment: Option<i64>) -> Result<Self> {
        let ty = op.results(b)[0].ty(b);
        let element = layout_of(b, ty.element_or_self(b));
        let sizes: Vec<Mixed> = Mixed::sizes(b, ty, dynamic_sizes).into_iter().map(|size| size.folded(b)).collect();
        let (layout, count) = match ty.layout(b) {
            None => {
                let count = sizes.iter().fold(Mixed::Static(1), |count, &size| bounded_product(b, count, size));
                (Strided::contiguous(b, sizes), count)
            }
            Some(_) => {
                let layout = fixed_layout(b, ty, sizes);
                let layout = layout
                    .ok_or_else(|| refusal(b, op, "its strides and offset must be constants, and not negative"))?;
                let count = span(b, &layout);
                (layout, count)
            }
        };
        Ok(Self {
            layout,
            element_size: element.size,
            bytes: bounded_product(b, count, Mixed::Static(element.size)),
            alignment: alignment.unwrap_or(1).max(element.alignment),
            pointer: pointer_into(b, ty),
        })
    }

    fn at(self, b: &mut Builder, allocated: Value, aligned: Value) -> Descriptor {
        Descriptor {
            allocated: b.cast_space(allocated, self.pointer),
            aligned: b.cast_space(aligned, self.pointer),
            layout: self.layout,
            element_size: self.element_size,
        }
    }

    fn on_heap(
        self,
        b: &mut Builder,
        allocate: fn(&mut Builder, Value) -> Value,
        placement: &mut Placement,
    ) -> Descriptor {
        let alignment = self.alignment;
        if alignment <= MALLOC_ALIGNMENT {
            let bytes = self.bytes.to_value(b);
            let allocated = allocate(b, bytes);
            return self.at(b, allocated, allocated);
        }
        match placement {
            Placement::AtStart => self.aligned_up(b, |b, bytes| runtime::allocate_aligned(b, bytes, alignment)),
            Placement::Staggered(stagger) => match stagger.next(b, self.bytes, alignment) {
                Some(start) => self.staggered(b, allocate, &start),
                None => self.aligned_up(b, allocate),
            },
        }
    }

    fn aligned_up(self, b: &mut Builder, allocate: impl FnOnce(&mut Builder, Value) -> Value) -> Descriptor {
        let slack = self.alignment - 1;
        let bytes = self.bytes.add(b, Mixed::Static(slack)).to_value(b);
        let allocated = allocate(b, bytes);
        let beyond = b.offset_by(allocated, slack);
        let aligned = core::AlignDown::build(b, beyond, self.alignment).result(b);
        self.at(b, allocated, aligned)
    }

    fn staggered(self, b: &mut Builder, allocate: fn(&mut Builder, Value) -> Value, start: &Start) -> Descriptor {
        let bytes = self.bytes.add(b, Mixed::Dynamic(start.slack)).to_value(b);
        let allocated = allocate(b, bytes);
        let padding = start.padding(b, allocated);
        let aligned = b.offset(allocated, Mixed::Dynamic(padding), 1);
        self.at(b, allocated, aligned)
    }
}

fn fixed_layout(b: &Builder, ty: Type, sizes: Vec<Mixed>) -> Option<Strided> {
    let (strides, offset) = ty.strides_and_offset(b)?;
    let fixed = |extent: tessir_ir_core::Extent| extent.fixed().filter(|&number| number >= 0).map(Mixed::Static);
    Some(Strided { offset: fixed(offset)?, sizes, strides: strides.into_iter().map(fixed).collect::<Option<_>>()? })
}

/// The number of elements from the start of the buffer to the end of its last one, or a little more if it has none.
fn span(b: &mut Builder, layout: &Strided) -> Mixed {
    let mut span = bounded_product(b, layout.offset, Mixed::Static(1)).add(b, Mixed::Static(1));
    for (&size, &stride) in layout.sizes.iter().zip(&layout.strides) {
        let last = match size {
            Mixed::Static(size) => Mixed::Static(size - i64::from(size != 0)),
            Mixed::Dynamic(value) => {
                let is_empty = b.compare(IntPredicate::Eq, value, 0);
                let last = size.add(b, Mixed::Static(-1)).to_value(b);
                Mixed::Dynamic(b.select(is_empty, value, last))
            }
        };
        let sum = bounded_product(b, last, stride).add(b, span);
        span = bounded_product(b, sum, Mixed::Static(1));
    }
    span
}

/// The product of two counts, or [`runtime::TOO_MANY_BYTES`] if that is less. A negative count is a very large one.
fn bounded_product(b: &mut Builder, lhs: Mixed, rhs: Mixed) -> Mixed {
    if let (Mixed::Static(lhs), Mixed::Static(rhs)) = (lhs, rhs) {
        return Mixed::Static((lhs as u64).saturating_mul(rhs as u64).min(runtime::TOO_MANY_BYTES as u64) as i64);
    }
    let [lhs, rhs] = [lhs, rhs].map(|count| count.to_value(b));
    Mixed::Dynamic(runtime::bounded_product(b, lhs, rhs))
}

pub(super) fn alloc(c: &mut Converter, op: Alloc, placement: &mut Placement) -> Result {
    let sizes = op.dynamic_sizes(c).to_vec();
    let alignment = op.alignment(c);
    let allocate = if op.attr(c, ARENA).is_some() { runtime::allocate_arena } else { runtime::allocate };
    let plan = Plan::new(c, *op, &sizes, alignment)?;
    plan.on_heap(c, allocate, placement).define(c, op.result(c));
    Ok(())
}

fn alloca(c: &mut Converter, op: Alloca, frames: &mut Frames) -> Result {
    let sizes = op.dynamic_sizes(c).to_vec();
    let alignment = op.alignment(c);
    let result = op.result(c);
    let plan = Plan::new(c, *op, &sizes, alignment)?;
    let start = frames.allocate(c, result, plan.bytes, plan.alignment);
    plan.at(c, start, start).define(c, result);
    Ok(())
}

pub(super) fn realloc(c: &mut Converter, op: Realloc, placement: &mut Placement) -> Result {
    let old = Descriptor::of(c, op.source(c));
    let size = op.dynamic_size(c);
    let alignment = op.alignment(c);
    let new = Plan::new(c, *op, size.as_slice(), alignment)?.on_heap(c, runtime::allocate, placement);
    let [old_size, new_size] = [&old, &new].map(|side| side.layout.sizes[0].to_value(c));
    let kept = Mixed::Dynamic(c.binary(MinSI::DEF, old_size, new_size));
    let bytes = kept.mul(c, Mixed::Static(new.element_size)).to_value(c);
    c.move_bytes(new.aligned, old.aligned, bytes);
    runtime::release(c, old.allocated);
    new.define(c, op.result(c));
    Ok(())
}

fn dealloc(c: &mut Converter, op: Dealloc) -> Result {
    let buffer = Descriptor::of_rank(c, op.memref(c), 0);
    runtime::release(c, buffer.allocated);
    Ok(())
}

fn get_global(c: &mut Converter, op: GetGlobal) -> Result {
    let plan = Plan::new(c, *op, &[], None)?;
    let symbol = op.global(c);
    let start = core::AddressOf::build(c, symbol, plan.pointer).result(c);
    plan.at(c, start, start).define(c, op.result(c));
    Ok(())
}
