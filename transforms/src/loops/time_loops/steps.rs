//! Recognises a time loop whose steps are all alike: sweeps over grids, and then copies that could be swaps.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::affine::{self, AccessKind, AccessOp, is_valid_symbol};
use tessir_dialects::interfaces::{allocation_kind, view_source};
use tessir_dialects::memref::{self, Alloc, SubView};
use tessir_dialects::{arith, func, scf};
use tessir_ir_core::{Block, Builder, Ir, Op, Type, Value};

use super::rotate::Rotation;
use crate::loops::scheduler::height;
use crate::lower::arithmetic::Arithmetic;

/// The longest period. Three buffers take turns in a leapfrog scheme.
const MAX_PERIOD: usize = 3;

/// The scheduler would not tile the copies of a larger body.
const MAX_OPS: usize = 256;

/// The most views of views that are followed to their buffer.
const MAX_VIEWS: usize = 8;

/// A counted loop that carries nothing, and whose body does not use the induction variable.
pub(super) struct TimeSteps {
    pub op: Op,
    pub body: Block,
    first: i64,
    end: End,
    /// The allocations, views and scalar ops of the body, in order. None depends on the step.
    pub invariants: Vec<Op>,
    pub sweeps: Vec<affine::For>,
    pub interiors: Vec<Interior>,
    /// For each allocation that takes part in the swaps, the one whose buffer it has in the next step.
    pub successors: HashMap<Value, Value>,
    /// After so many steps, each allocation has its own buffer again.
    pub period: usize,
}

#[derive(Clone, Copy)]
enum End {
    Constant(i64),
    Symbol(Value),
}

/// A temporary that is copied into a fixed part of a grid, which nothing else in the loop writes.
pub(super) struct Interior {
    pub temporary: Alloc,
    pub view: SubView,
    pub grid: Alloc,
}

impl TimeSteps {
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        let (first, end) = bounds_of(ir, op)?;
        let body = op.regions(ir)[0].entry(ir)?;
        let is_repetition = op.results(ir).is_empty() && !body.arguments(ir)[0].is_used(ir);
        if !is_repetition || first < 0 || op.walk(ir).nth(MAX_OPS).is_some() {
            return None;
        }

        let mut invariants = Vec::new();
        let mut sweeps = Vec::new();
        let mut copies = Vec::new();
        for inner in body.ops_before_terminator(ir) {
            if let Some(copy) = memref::Copy::cast(ir, inner) {
                copies.push(copy);
            } else if is_invariant(ir, inner) {
                invariants.push(inner);
            } else if copies.is_empty() {
                sweeps.push(as_sweep(ir, inner)?);
            } else {
                return None;
            }
        }
        let rank = height(ir, *sweeps.first()?);
        let is_affine_already = affine::For::cast(ir, op).is_some() && invariants.is_empty() && copies.is_empty();
        if is_affine_already || sweeps.iter().any(|&sweep| height(ir, sweep) != rank) {
            return None;
        }

        let mut interiors = Vec::new();
        let mut successors = HashMap::new();
        match Rotation::of(ir, body) {
            Some(rotation) if rotation.copy_count() == copies.len() => successors.extend(rotation.successors(ir)),
            _ => {
                for &copy in &copies {
                    let interior = Interior::of(ir, copy, op)?;
                    let temporary = interior.temporary.result(ir);
                    let grid = interior.grid.result(ir);
                    if successors.insert(temporary, grid).is_some() || successors.insert(grid, temporary).is_some() {
                        return None;
                    }
                    invariants.retain(|&invariant| invariant != *interior.temporary);
                    interiors.push(interior);
                }
            }
        }
        let period = period_of(&successors)?;
        let steps = Self { op, body, first, end, invariants, sweeps, interiors, successors, period };
        steps.follows_the_swaps(ir).then_some(steps)
    }

    /// Whether the loop may run two periods or more.
    pub fn may_repeat_period(&self) -> bool {
        match self.end {
            End::Constant(end) => end.saturating_sub(self.first) >= 2 * self.period as i64,
            End::Symbol(_) => true,
        }
    }

    /// Computes the number of steps, which is not negative.
    pub fn count(&self, builder: &mut Builder) -> Value {
        match self.end {
            End::Constant(end) => arith::index_constant(builder, end.max(self.first) - self.first),
            End::Symbol(end) => {
                let end = builder.binary(arith::MaxSI::DEF, end, self.first);
                builder.binary(arith::SubI::DEF, end, self.first)
            }
        }
    }

    /// Whether the body reaches a swapped buffer only by the name of its allocation, or through its own views of that.
    fn follows_the_swaps(&self, ir: &Ir) -> bool {
        let operands = self.body.walk(ir).flat_map(|op| op.operands(ir)).copied();
        let mut from_outside = operands.filter(|it| it.ty(ir).is_memref(ir) && !it.is_defined_within(ir, self.op));
        let is_apart = |memref| buffer_of(ir, memref).is_some_and(|buffer| !self.successors.contains_key(&buffer));
        self.successors.is_empty() || from_outside.all(|it| self.successors.contains_key(&it) || is_apart(it))
    }
}

impl Interior {
    fn of(ir: &Ir, copy: memref::Copy, time_loop: Op) -> Option<Self> {
        let temporary = Alloc::defining(ir, copy.source(ir)).filter(|it| it.parent(ir) == Some(time_loop))?;
        let view = SubView::defining(ir, copy.target(ir)).filter(|it| it.parent(ir) == Some(time_loop))?;
        let grid = Alloc::defining(ir, view.source(ir)).filter(|it| it.block(ir) == time_loop.block(ir))?;
        let is_dense = grid.result(ir).ty(ir).layout(ir).is_none()
            && view.slice(ir).strides.iter().all(|stride| stride.constant(ir) == Some(1));
        // Only scalar accesses take the view's layout in place of the temporary's.
        let takes_view =
            |user| user == *copy || AccessOp::cast(ir, user).is_some_and(|it| it.vector_type(ir).is_none());
        let accesses = time_loop.walk(ir).filter_map(|op| AccessOp::cast(ir, op));
        let stores = accesses.filter(|access| access.kind() == AccessKind::Store);
        let written: Option<HashSet<Value>> = stores.map(|store| buffer_of(ir, store.memref(ir))).collect();
        let is_swappable =
            is_dense && temporary.result(ir).users(ir).all(takes_view) && !written?.contains(&grid.result(ir));
        is_swappable.then_some(Self { temporary, view, grid })
    }
}

/// The first value and the end of a loop that counts up by 1 from a constant.
fn bounds_of(ir: &Ir, op: Op) -> Option<(i64, End)> {
    let end_at = |end: Value| match end.constant_int(ir) {
        Some(constant) => Some(End::Constant(constant)),
        None => is_valid_symbol(ir, end).then_some(End::Symbol(end)),
    };
    if let Some(counted) = scf::For::cast(ir, op) {
        let first = counted.lower(ir);
        if counted.step(ir).constant_int(ir) != Some(1) || counted.is_unsigned(ir) || first.ty(ir) != Type::INDEX {
            return None;
        }
        return Some((first.constant_int(ir)?, end_at(counted.upper(ir))?));
    }
    let counted = affine::For::cast(ir, op).filter(|counted| counted.step(ir) == 1)?;
    let upper = counted.upper(ir);
    let &[end] = upper.results(ir) else { return None };
    let end = match end.as_constant(ir) {
        Some(constant) => End::Constant(constant),
        None => end_at(upper.operand_of(ir, end)?)?,
    };
    Some((counted.lower(ir).as_constant(ir)?, end))
}

/// Whether `op` gives the same in each step if its operands do, whichever buffer each memref is.
fn is_invariant(ir: &Ir, op: Op) -> bool {
    let is_scalar = op.regions(ir).is_empty() && op.is_effect_free(ir) && !touches_memref(ir, op);
    is_scalar || [Alloc::DEF, SubView::DEF, memref::Dim::DEF].contains(&op.def(ir))
}

/// `op` as a nest that does nothing but compute, and load and store numbers.
fn as_sweep(ir: &Ir, op: Op) -> Option<affine::For> {
    let sweep = affine::For::cast(ir, op).filter(|sweep| sweep.results(ir).is_empty())?;
    let is_plain = |inner: Op| match AccessOp::cast(ir, inner) {
        // A total would make each step wait for the last, so that no tile could span two.
        Some(access) if access.kind() == AccessKind::Store && access.indices(ir).is_empty() => false,
        Some(access) => !access.value(ir).ty(ir).is_memref(ir),
        None if [affine::For::DEF, affine::If::DEF].contains(&inner.def(ir)) => !touches_memref(ir, inner),
        None => inner.regions(ir).is_empty() && inner.is_effect_free(ir) && !touches_memref(ir, inner),
    };
    sweep.walk(ir).all(is_plain).then_some(sweep)
}

fn touches_memref(ir: &Ir, op: Op) -> bool {
    op.operands(ir).iter().chain(op.results(ir)).any(|value| value.ty(ir).is_memref(ir))
}

/// The allocation, global or argument of which `memref` is a view. An allocation overlaps no other of these.
fn buffer_of(ir: &Ir, memref: Value) -> Option<Value> {
    let is_argument = |value: Value| {
        let entry = value.block(ir).filter(|block| block.is_entry(ir));
        let function = entry.and_then(|entry| func::Func::cast(ir, entry.parent(ir)?));
        value.defining_op(ir).is_none() && function.is_some()
    };
    let is_buffer = |&value: &Value| {
        allocation_kind(ir, value).is_some() || memref::GetGlobal::defining(ir, value).is_some() || is_argument(value)
    };
    std::iter::successors(Some(memref), |&view| view_source(ir, view)).take(MAX_VIEWS).find(is_buffer)
}

/// The least number of steps after which the permutation `successors` is back at its start.
fn period_of(successors: &HashMap<Value, Value>) -> Option<usize> {
    let after = |steps: usize, start: Value| (0..steps).try_fold(start, |name, _| successors.get(&name).copied());
    (1..=MAX_PERIOD).find(|&steps| successors.keys().all(|&name| after(steps, name) == Some(name)))
}
