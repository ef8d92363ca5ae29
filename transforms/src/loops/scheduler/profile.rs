//! What the scheduler's choices rest on. All of it is an estimate: no legality depends on it.

use tessir_dialects::affine::{AccessKind, AccessOp, For};
use tessir_dialects::memref::element_bytes;
use tessir_dialects::{arith, math};
use tessir_ir_core::{Ir, Op, Trait, Value};

use crate::loops::rewrite::vectorize::Stride;
use crate::loops::rewrite::{bounds, edit};
use crate::target::Target;

/// What a dynamic size is taken to be.
const NOMINAL_SIZE: f64 = 1024.0;

/// How many additions a division or a square root costs.
const DIVISION: usize = 8;

pub(crate) fn accesses(ir: &Ir, root: For) -> impl Iterator<Item = AccessOp> {
    root.walk(ir).filter_map(|op| AccessOp::cast(ir, op))
}

pub(super) fn stores(ir: &Ir, root: For) -> impl Iterator<Item = AccessOp> {
    accesses(ir, root).filter(|access| access.kind() == AccessKind::Store)
}

pub(super) fn loads(ir: &Ir, root: For) -> impl Iterator<Item = AccessOp> {
    accesses(ir, root).filter(|access| access.kind() == AccessKind::Load)
}

/// The number of loops within each other, `root` included.
pub(crate) fn height(ir: &Ir, root: For) -> usize {
    1 + edit::outermost_loops(ir, *root).into_iter().map(|inner| height(ir, inner)).max().unwrap_or(0)
}

/// The greatest trip count that the bounds allow, or else that the subscripted dimensions do.
pub(super) fn trips(ir: &Ir, for_loop: For) -> f64 {
    let variable = for_loop.induction_variable(ir);
    let dimensions = accesses(ir, for_loop).flat_map(|access| {
        let slopes = bounds::slopes(ir, &access.subscripts(ir), variable).unwrap_or_default();
        let shape = access.memref(ir).ty(ir).shape(ir).unwrap_or_default();
        slopes.into_iter().zip(shape).filter(|&(slope, _)| slope != 0).filter_map(|(_, size)| size.fixed())
    });
    let (_, most) = for_loop.range(ir).trip_count_bounds(ir);
    most.or_else(|| dimensions.min().map(i64::unsigned_abs)).map_or(NOMINAL_SIZE, |trips| trips as f64)
}

/// How often the innermost loops within `root` run their bodies in all.
pub(crate) fn iterations(ir: &Ir, root: For) -> f64 {
    let inner: f64 = edit::outermost_loops(ir, *root).into_iter().map(|inner| iterations(ir, inner)).sum();
    trips(ir, root) * inner.max(1.0)
}

/// The size of a whole buffer.
pub(super) fn bytes(ir: &Ir, memref: Value) -> f64 {
    let ty = memref.ty(ir);
    let sizes =
        ty.shape(ir).unwrap_or_default().iter().map(|size| size.fixed().map_or(NOMINAL_SIZE, |size| size as f64));
    sizes.product::<f64>() * element_bytes(ir, ty).unwrap_or(1) as f64
}

/// How many of the widest numbers that `root` computes with fit a vector register.
pub(super) fn lanes(ir: &Ir, target: &Target, root: For) -> u32 {
    let stored = stores(ir, root).map(|store| store.value(ir));
    let computes = |op: &Op| op.has(ir, Trait::Elementwise) || AccessOp::cast(ir, *op).is_some();
    let values = root.walk(ir).filter(computes).flat_map(|op| op.results(ir)).copied().chain(stored);
    target.lanes(values.map(|value| value.ty(ir).bit_width(ir).unwrap_or(64)).max().unwrap_or(64).max(8)) as u32
}

/// The arithmetic of one iteration, in additions.
pub(super) fn arithmetic(ir: &Ir, innermost: For) -> usize {
    let is_slow = |op: Op| [arith::DivF::DEF, math::Sqrt::DEF].contains(&op.def(ir));
    let ops = innermost.walk(ir).filter(|op| op.has(ir, Trait::Elementwise));
    ops.map(|op| if is_slow(op) { DIVISION } else { 1 }).sum()
}

/// Whether `innermost` sums, or the like, across the iterations of `for_loop`, which is it or is around it.
pub(super) fn accumulates(ir: &Ir, innermost: For, for_loop: For) -> bool {
    !for_loop.results(ir).is_empty()
        || stores(ir, innermost).any(|store| Stride::of(ir, store, for_loop) == Stride::Fixed)
}

/// Whether each access of `innermost` stays or moves to the next element from one iteration of `for_loop` to the
/// next, and each store moves.
pub(super) fn is_contiguous(ir: &Ir, innermost: For, for_loop: For) -> bool {
    stores(ir, innermost).all(|store| Stride::of(ir, store, for_loop) == Stride::Contiguous)
        && loads(ir, innermost).all(|load| !Stride::of(ir, load, for_loop).is_scattered())
}

/// Whether `access` walks along a row in `innermost`, and nothing there keeps it from doing so a vector at a time.
pub(super) fn is_transposable(ir: &Ir, access: AccessOp, innermost: For) -> bool {
    let is_harmless = |other: AccessOp| {
        let both_read = other.kind() == AccessKind::Load && access.kind() == AccessKind::Load;
        let is_promoted = Stride::of(ir, other, innermost) == Stride::Fixed;
        other.op() == access.op() || other.memref(ir) != access.memref(ir) || both_read || is_promoted
    };
    matches!(Stride::of(ir, access, innermost), Stride::Contiguous | Stride::Reversed)
        && accesses(ir, innermost).all(is_harmless)
}

/// Three loops that make a product, in the roles that they have in a register tile.
#[derive(Clone, Copy)]
pub(super) struct Product {
    /// Its iterations are the lanes of vectors.
    pub columns: For,
    /// Its iterations share the vectors that are loaded.
    pub rows: For,
    pub sum: For,
}

impl Product {
    /// Whether the loops can have these roles around the body of `innermost`. An operand whose columns are not
    /// contiguous must be the same for all rows, so that packing it pays.
    pub fn fits(self, ir: &Ir, innermost: For) -> bool {
        let along_columns = |access| Stride::of(ir, access, self.columns);
        let is_shared = |load| along_columns(load) != Stride::Fixed && Stride::of(ir, load, self.rows) == Stride::Fixed;
        accumulates(ir, innermost, self.sum)
            && stores(ir, innermost).all(|store| along_columns(store) == Stride::Contiguous)
            && loads(ir, innermost).all(|load| !along_columns(load).is_scattered() || is_shared(load))
            && loads(ir, innermost).any(is_shared)
    }
}
