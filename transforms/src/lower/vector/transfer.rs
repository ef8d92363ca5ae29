//! Splits transfers and masked accesses along their leading dimensions, down to rows or single elements.
//!
//! A transfer is first brought into the form of a [`Transfer`]: its vector is transposed to the order of the base, and its
//! broadcast dimensions are dropped. Each part along the first dimension is then a transfer of lower rank, under a test if
//! it may be out of bounds. So a `vector.transfer_read` of a `vector<2x8xf32>` at `[%i, %j]` has this for each row:
//!
//! ```mlir
//! %row = scf.if %i_is_in_bounds -> vector<8xf32> {
//!   %mask = vector.create_mask %columns_left : vector<8xi1>
//!   %loaded = vector.maskedload %m[%i, %j], %mask, %padding : ...
//!   scf.yield %loaded : vector<8xf32>
//! } else {
//!   scf.yield %padding : vector<8xf32>
//! }
//! ```

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::shaped::{Mixed, read_element, write_element};
use tessir_dialects::vector::{self, *};
use tessir_dialects::{memref, scf, tensor};
use tessir_ir_core::{Attr, Builder, Ir, Op, Result, Type, Value};

use super::lanes::{reshape, transpose, vector_type};

/// One dimension of the vector that runs along the base.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    pub(super) dim: usize,
    pub(super) is_in_bounds: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    Read,
    Write,
}

/// An access whose vector has the base's order of dimensions, and no broadcast.
#[derive(Clone)]
pub(super) struct Transfer {
    pub(super) direction: Direction,
    pub(super) base: Value,
    pub(super) indices: Vec<Value>,
    /// For the vector's leading dimensions. Any others are those of an element of the base.
    pub(super) axes: Vec<Axis>,
    /// A vector with a dimension for each axis, or an `i1` if there is no axis.
    pub(super) mask: Option<Value>,
    /// For a write, the vector. For a read, the padding.
    pub(super) value: Value,
}

/// How a transfer that has axes is carried out. It gives what was read, or else the updated base.
pub(super) trait Strategy {
    fn access(&self, b: &mut Builder, transfer: &Transfer) -> Value;
}

/// Makes the ops that give the results of a transfer, masked load or masked store.
pub(super) fn lower(b: &mut Builder, op: Op, strategy: &dyn Strategy) -> Result<Vec<Value>> {
    if let Some(read) = TransferRead::cast(b, op) {
        return lower_read(b, read, strategy).map(|vector| vec![vector]);
    }
    let transfer = match TransferWrite::cast(b, op) {
        Some(write) => Transfer::of_write(b, write)?,
        None => Transfer::of_masked(b, op)?,
    };
    let result = transfer.run(b, strategy);
    Ok(op.results(b).iter().map(|_| result).collect())
}

fn lower_read(b: &mut Builder, read: TransferRead, strategy: &dyn Strategy) -> Result<Value> {
    let ty = read.result(b).ty(b);
    let layout = Layout::of(b, *read, read.base(b), ty)?;
    let stored_type = layout.stored_type(b, ty);
    let padding = read.padding(b);
    let value = repeat(b, padding, stored_type);
    let mask = read.mask(b).map(|mask| layout.fit_mask(b, mask));
    let indices = read.indices(b).to_vec();
    let transfer =
        Transfer { direction: Direction::Read, base: read.base(b), indices, axes: layout.axes.clone(), mask, value };
    let stored = transfer.run(b, strategy);

    // Back to the order of the result, and then along the broadcast dimensions.
    let mut permutation: Vec<_> = (0..layout.order.len()).collect();
    permutation.sort_by_key(|&position| layout.order[position]);
    let moving = transpose(b, stored, &permutation)?;
    let mut sizes = vector::sizes(b, ty);
    for (dim, size) in sizes.iter_mut().enumerate() {
        if !layout.order.contains(&dim) {
            *size = 1;
        }
    }
    let narrow_type = vector_type(b, &sizes, ty.element_or_self(b));
    let narrow = reshape(b, moving, narrow_type);
    Ok(repeat(b, narrow, ty))
}

fn repeat(b: &mut Builder, value: Value, ty: Type) -> Value {
    if value.ty(b) == ty { value } else { Broadcast::build(b, value, ty).result(b) }
}

/// How the vector of a `transfer_read` or `transfer_write` lies in its base.
struct Layout {
    axes: Vec<Axis>,
    /// The vector's dimensions that are no broadcast, in the order in which they are stored.
    order: Vec<usize>,
    element: Type,
}

impl Layout {
    fn of(ir: &Ir, op: Op, base: Value, vector: Type) -> Result<Self> {
        let map = op.attr(ir, "permutation_map").and_then(|map| map.as_affine_map(ir)).expect("a transfer has its map");
        let in_bounds = op.attr(ir, "in_bounds").and_then(|flags| flags.as_array(ir)).unwrap_or_default();
        let along = map.results(ir);
        let element = base.ty(ir).element_or_self(ir);
        let sizes = vector::sizes(ir, vector);
        let holds_elements = element.element_or_self(ir) == vector.element_or_self(ir)
            && vector::sizes(ir, element) == sizes[along.len()..];
        op.require(ir, holds_elements, "cannot be lowered, as the vector is not made of the elements of its base")?;
        let axis = |position: usize| {
            Some((position, Axis { dim: along[position].as_dim(ir)?, is_in_bounds: in_bounds[position] == Attr::TRUE }))
        };
        let mut moving: Vec<_> = (0..along.len()).filter_map(axis).collect();
        moving.sort_by_key(|(_, axis)| axis.dim);
        let order = moving.iter().map(|&(position, _)| position).chain(along.len()..sizes.len()).collect();
        Ok(Self { axes: moving.into_iter().map(|(_, axis)| axis).collect(), order, element })
    }

    fn stored_type(&self, ir: &Ir, vector: Type) -> Type {
        let sizes = vector::sizes(ir, vector);
        let stored: Vec<_> = self.order.iter().map(|&dim| sizes[dim]).collect();
        if self.axes.is_empty() { self.element } else { vector_type(ir, &stored, vector.element_or_self(ir)) }
    }

    /// Without axes, an op's mask has one lane.
    fn fit_mask(&self, b: &mut Builder, mask: Value) -> Value {
        if self.axes.is_empty() { reshape(b, mask, Type::I1) } else { mask }
    }
}

impl Transfer {
    fn of_write(b: &mut Builder, write: TransferWrite) -> Result<Self> {
        let vector = write.value(b);
        let layout = Layout::of(b, *write, write.base(b), vector.ty(b))?;
        let stored_type = layout.stored_type(b, vector.ty(b));
        let ordered = transpose(b, vector, &layout.order)?;
        let value = reshape(b, ordered, stored_type);
        let mask = write.mask(b).map(|mask| layout.fit_mask(b, mask));
        let indices = write.indices(b).to_vec();
        Ok(Self { direction: Direction::Write, base: write.base(b), indices, axes: layout.axes, mask, value })
    }

    fn of_masked(ir: &Ir, op: Op) -> Result<Self> {
        let &[base, ref indices @ .., mask, value] = op.operands(ir) else {
            unreachable!("both ops have these operands")
        };
        let first = indices.len().checked_sub(vector::sizes(ir, value.ty(ir)).len());
        let first = first.ok_or_else(|| op.error(ir, "cannot be lowered with a base of lower rank than its vector"))?;
        let axes = (first..indices.len()).map(|dim| Axis { dim, is_in_bounds: true }).collect();
        let direction = if op.results(ir).is_empty() { Direction::Write } else { Direction::Read };
        Ok(Self { direction, base, indices: indices.to_vec(), axes, mask: Some(mask), value })
    }

    fn run(&self, b: &mut Builder, strategy: &dyn Strategy) -> Value {
        if self.axes.is_empty() { self.guarded(b, self.mask, |b| self.element(b)) } else { strategy.access(b, self) }
    }

    fn element(&self, b: &mut Builder) -> Value {
        match self.direction {
            Direction::Read => read_element(b, self.base, &self.indices),
            Direction::Write => write_element(b, self.value, self.base, &self.indices),
        }
    }

    /// What the transfer gives if it touches nothing.
    fn idle_result(&self) -> Value {
        if self.direction == Direction::Read { self.value } else { self.base }
    }

    fn guarded(&self, b: &mut Builder, condition: Option<Value>, access: impl FnOnce(&mut Builder) -> Value) -> Value {
        let Some(condition) = condition else { return access(b) };
        let idle = self.idle_result();
        let ty = idle.ty(b);
        if self.direction == Direction::Write && ty.is_memref(b) {
            scf::If::with_then(b, condition, |b| _ = access(b));
            return idle;
        }
        scf::If::with_branches(b, condition, &[ty], |b| vec![access(b)], |_| vec![idle]).results(b)[0]
    }

    /// The size of the base along the first axis.
    fn bound(&self, b: &mut Builder) -> Value {
        let dim = if self.base.ty(b).is_tensor(b) { tensor::dim } else { memref::dim };
        dim(b, self.base, self.axes[0].dim).to_value(b)
    }

    /// The size of the vector along the first axis.
    pub(super) fn length(&self, ir: &Ir) -> i64 {
        vector::sizes(ir, self.value.ty(ir))[0]
    }

    /// Carries out the part at `position` along the first axis, given its rows of the value and the mask.
    pub(super) fn run_part(
        &self,
        b: &mut Builder,
        position: Mixed,
        value: Value,
        mask: Option<Value>,
        strategy: &dyn Strategy,
    ) -> Value {
        let axis = self.axes[0];
        let mut part = Self { axes: self.axes[1..].to_vec(), mask, value, ..self.clone() };
        let index = Mixed::from(self.indices[axis.dim]).add(b, position).to_value(b);
        part.indices[axis.dim] = index;
        let is_inside = (!axis.is_in_bounds).then(|| {
            let bound = self.bound(b);
            arith::CmpI::build(b, index, bound, IntPredicate::Slt).result(b)
        });
        part.guarded(b, is_inside, |b| part.run(b, strategy))
    }

    /// Carries out each part along the first axis in turn, without a loop.
    pub(super) fn unroll(&self, b: &mut Builder, strategy: &dyn Strategy) -> Value {
        let mut rest = self.clone();
        let mut gathered = self.value;
        for position in 0..self.length(b) {
            let value = row(b, self.value, position.into());
            let mask = self.mask.map(|mask| row(b, mask, position.into()));
            let result = rest.run_part(b, position.into(), value, mask, strategy);
            match self.direction {
                Direction::Read => gathered = Insert::build(b, result, gathered, &[], &[position]).result(b),
                Direction::Write => rest.base = result,
            }
        }
        if self.direction == Direction::Read { gathered } else { rest.base }
    }

    /// Whether the last axis runs along neighbours in memory, each of whole bytes: a vector packs its lanes bit by bit.
    pub(super) fn has_dense_rows(&self, ir: &Ir) -> bool {
        let base = self.base.ty(ir);
        let is_minor = self.axes.last().is_some_and(|axis| axis.dim + 1 == self.indices.len());
        let has_whole_bytes = matches!(base.element_or_self(ir).bit_width(ir), Some(8 | 16 | 32 | 64 | 128));
        is_minor && has_whole_bytes && (base.is_tensor(ir) || vector::has_dense_rows(ir, base))
    }
}

/// The type of the parts of `vector` along its first dimension.
pub(super) fn row_type(ir: &Ir, vector: Type) -> Type {
    let element = vector.element_or_self(ir);
    match &vector::sizes(ir, vector)[1..] {
        [] => element,
        sizes => vector_type(ir, sizes, element),
    }
}

pub(super) fn row(b: &mut Builder, vector: Value, position: Mixed) -> Value {
    let ty = row_type(b, vector.ty(b));
    let (dynamic, entries) = Mixed::split(&[position]);
    let extract = Extract::build(b, vector, &dynamic, &entries, ty);
    b.fold(extract)
}

/// Unrolls down to loads and stores of rows.
struct Rows;

impl Strategy for Rows {
    fn access(&self, b: &mut Builder, transfer: &Transfer) -> Value {
        if transfer.axes.len() > 1 || !transfer.has_dense_rows(b) {
            return transfer.unroll(b, self);
        }
        let &Transfer { direction, base, ref indices, value, .. } = transfer;
        let ty = value.ty(b);
        match (direction, active_lanes(b, transfer)) {
            (Direction::Read, None) => return Load::build(b, base, indices, ty).result(b),
            (Direction::Read, Some(mask)) => return MaskedLoad::build(b, base, indices, mask, value).result(b),
            (Direction::Write, None) => _ = Store::build(b, value, base, indices),
            (Direction::Write, Some(mask)) => _ = MaskedStore::build(b, base, indices, mask, value),
        }
        base
    }
}

/// The lanes of a row that are set and in bounds, unless that is all of them.
fn active_lanes(b: &mut Builder, row: &Transfer) -> Option<Value> {
    if row.axes[0].is_in_bounds {
        return row.mask;
    }
    let bound = row.bound(b);
    let room = arith::SubI::build(b, bound, row.indices[row.axes[0].dim]).result(b);
    let ty = row.value.ty(b).with_element(b, Type::I1);
    let inside = CreateMask::build(b, &[room], ty).result(b);
    Some(row.mask.map_or(inside, |mask| arith::AndI::build(b, mask, inside).result(b)))
}

pub(super) fn to_rows(b: &mut Builder, op: Op) -> Result<Vec<Value>> {
    lower(b, op, &Rows)
}
