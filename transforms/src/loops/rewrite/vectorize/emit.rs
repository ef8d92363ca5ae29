//! Writes the vector form of a strip of iterations.

use hashbrown::HashMap;
use tessir_dialects::affine::{self, AccessKind, AccessOp, AppliedMap, For};
use tessir_dialects::{arith, vector};
use tessir_ir_core::{Block, Builder, Ir, Mapping, Op, Type, Value};

use super::reduction::{associative_kind, extract, reduce_by_halves};
use super::transpose::{Square, transposed};
use super::{Divergence, Stride, is_full};
use crate::codegen::widen::{Operation, widen, widened_type};
use crate::loops::rewrite::bounds::{mapped, mapped_range};
use crate::loops::rewrite::parallelize::contribution;
use crate::loops::rewrite::{bounds, edit};

/// `strip` has one lower bound and 1 to `lanes` iterations.
pub(super) fn replace_with_vectors(ir: &mut Ir, strip: For, lanes: u32, divergence: &Divergence, squares: &[Square]) {
    let is_full = is_full(ir, strip, lanes);
    let builder = &mut Builder::before(ir, strip);
    let mask = (!is_full).then(|| {
        let remaining = bounds::differences(builder, &strip.upper(builder), &strip.lower(builder));
        let count = affine::Min::build_folded(builder, &remaining);
        let ty = widened_type(builder, Type::I1, lanes.into());
        vector::CreateMask::build(builder, &[count], ty).result(builder)
    });
    let mut mapping = Mapping::default();
    mapping.insert_all(strip.iter_args(builder), strip.inits(builder));
    let squares =
        squares.iter().flat_map(|square| square.columns.iter().map(move |column| (column.op(), square))).collect();
    let mut emitter = Emitter { divergence, squares, strip, lanes, mask, mapping };
    let body = strip.body(builder);
    emitter.emit_ops(builder, body);
    let results: Vec<_> = strip.terminator(ir).values(ir).iter().map(|&value| emitter.mapping.apply(value)).collect();
    ir.replace(strip, &results);
}

struct Emitter<'a> {
    divergence: &'a Divergence,
    /// The square of each access that is in one.
    squares: HashMap<Op, &'a Square>,
    strip: For,
    lanes: u32,
    /// The lanes that have an iteration, unless all have. It is right only for a step of 1, as contiguous accesses
    /// have.
    mask: Option<Value>,
    /// A vector for each value that varies, and a scalar for any other. Indices that vary are made where they are used.
    mapping: Mapping,
}

impl Emitter<'_> {
    fn emit_ops(&mut self, builder: &mut Builder, block: Block) {
        for op in block.ops_before_terminator(builder).collect::<Vec<_>>() {
            builder.use_location(op.location(builder));
            self.emit(builder, op);
        }
    }

    fn emit(&mut self, builder: &mut Builder, op: Op) {
        let varies = op.results(builder).iter().any(|result| self.divergence.varying.contains(result));
        if let Some(&square) = self.squares.get(&op) {
            if op == square.leader {
                self.emit_square(builder, square);
            }
        } else if let Some(access) = AccessOp::cast(builder, op) {
            if access.kind() == AccessKind::Store {
                self.store(builder, access);
            } else {
                let loaded = self.load(builder, access);
                self.mapping.insert(access.value(builder), loaded);
            }
        } else if let Some(inner) = For::cast(builder, op) {
            self.emit_loop(builder, inner);
        } else if let Some(conditional) = affine::If::cast(builder, op) {
            self.emit_conditional(builder, conditional);
        } else if let Some(&position) = self.divergence.combiners.get(&op) {
            self.reduce(builder, op, position);
        } else if !varies {
            builder.insert_clone(op, &mut self.mapping);
        } else if let Some(operation) = Operation::of(builder, op) {
            let operands = self.operand_vectors(builder, op);
            let result = operation.build(builder, &operands);
            self.mapping.insert(op.results(builder)[0], result);
        }
    }

    fn emit_loop(&mut self, builder: &mut Builder, old: For) {
        let range = mapped_range(builder, old, &self.mapping);
        let scalars = old.inits(builder).to_vec();
        let inits: Vec<_> = scalars.into_iter().map(|scalar| self.vector(builder, scalar)).collect();
        let new = For::create(builder, &range, &inits);
        self.mapping.insert_all(old.body(builder).arguments(builder), new.body(builder).arguments(builder));
        self.mapping.insert_all(old.results(builder), new.results(builder));
        self.emit_block(builder, old.body(builder), new.body(builder));
    }

    fn emit_conditional(&mut self, builder: &mut Builder, old: affine::If) {
        let inputs = mapped(&old.exprs(builder), &self.mapping);
        let types: Vec<_> = old.results(builder).iter().map(|result| self.vector_type(builder, *result)).collect();
        let new = affine::If::create(builder, old.condition(builder), inputs.operands(), &types);
        self.mapping.insert_all(old.results(builder), new.results(builder));
        self.emit_block(builder, old.then_block(builder), new.then_block(builder));
        if let Some(otherwise) = old.else_block(builder) {
            let block = new.ensure_else_block(builder);
            self.emit_block(builder, otherwise, block);
        }
    }

    fn emit_block(&mut self, builder: &mut Builder, old: Block, new: Block) {
        let builder = &mut builder.inside(new);
        self.emit_ops(builder, old);
        let yielded = self.operand_vectors(builder, *affine::Yield::ending(builder, old));
        let terminator = affine::Yield::ending(builder, new);
        builder.set_operands(terminator, &yielded);
    }

    /// Combines the carried value at `position` with all lanes.
    fn reduce(&mut self, builder: &mut Builder, combiner: Op, position: usize) {
        let carried = self.strip.iter_args(builder)[position];
        let scalar = contribution(builder, combiner, carried);
        let vector = self.vector(builder, scalar);
        let mut total = self.mapping.apply(carried);
        match associative_kind(builder, self.strip, position) {
            // The loop over the strips carries a partial result for each lane.
            Some(kind) if total.ty(builder).is_vector(builder) => total = kind.build(builder, total, vector),
            Some(kind) => {
                let of_lanes = reduce_by_halves(builder, kind, vector, self.lanes);
                total = kind.build(builder, total, of_lanes);
            }
            None => {
                let mut step = Mapping::default();
                for lane in 0..self.lanes {
                    step.insert(scalar, extract(builder, vector, lane));
                    step.insert(carried, total);
                    total = builder.insert_clone(combiner, &mut step).results(builder)[0];
                }
            }
        }
        self.mapping.insert(combiner.results(builder)[0], total);
    }

    fn load(&mut self, builder: &mut Builder, access: AccessOp) -> Value {
        let memref = access.memref(builder);
        let subscripts = access.subscripts(builder);
        let first = self.in_lane(builder, &subscripts, 0);
        let element = access.value(builder).ty(builder);
        let ty = widened_type(builder, element, self.lanes.into());
        match (Stride::of(builder, access, self.strip), self.mask) {
            (Stride::Fixed, _) => affine::Load::create(builder, memref, &first).result(builder),
            (Stride::Contiguous, None) => {
                affine::VectorLoad::build(builder, memref, first.operands(), first.map(), ty).result(builder)
            }
            (Stride::Contiguous, Some(mask)) => {
                let indices = first.build_results(builder);
                let filler = zero(builder, element);
                let filler = widen(builder, filler, self.lanes.into());
                vector::MaskedLoad::build(builder, memref, &indices, mask, filler).result(builder)
            }
            (Stride::Reversed | Stride::Other, _) => {
                let filler = self.mask.is_some().then(|| zero(builder, element));
                let load = |lane| {
                    let subscripts = self.in_lane(builder, &subscripts, lane);
                    let load = affine::Load::create(builder, memref, &subscripts);
                    self.guard_lane(builder, *load, lane, filler.as_slice()).results(builder)[0]
                };
                let elements: Vec<_> = (0..self.lanes).map(load).collect();
                vector::FromElements::build(builder, &elements, ty).result(builder)
            }
        }
    }

    fn store(&mut self, builder: &mut Builder, access: AccessOp) {
        let memref = access.memref(builder);
        let subscripts = access.subscripts(builder);
        let first = self.in_lane(builder, &subscripts, 0);
        let vector = self.vector(builder, access.value(builder));
        match (Stride::of(builder, access, self.strip), self.mask) {
            (Stride::Contiguous, None) => {
                affine::VectorStore::build(builder, vector, memref, first.operands(), first.map());
            }
            (Stride::Contiguous, Some(mask)) => {
                let indices = first.build_results(builder);
                vector::MaskedStore::build(builder, memref, &indices, mask, vector);
            }
            _ => {
                for lane in 0..self.lanes {
                    let subscripts = self.in_lane(builder, &subscripts, lane);
                    let element = extract(builder, vector, lane);
                    let store = affine::Store::create(builder, element, memref, &subscripts);
                    self.guard_lane(builder, *store, lane, &[]);
                }
            }
        }
    }

    fn emit_square(&mut self, builder: &mut Builder, Square { columns, .. }: &Square) {
        let memref = columns[0].memref(builder);
        let subscripts = columns[0].subscripts(builder);
        let starts: Vec<_> = (0..self.lanes).map(|lane| self.in_lane(builder, &subscripts, lane)).collect();
        let scalars: Vec<_> = columns.iter().map(|column| column.value(builder)).collect();
        if columns[0].kind() == AccessKind::Store {
            let vectors = scalars.into_iter().map(|scalar| self.vector(builder, scalar)).collect();
            for (row, start) in transposed(builder, vectors).into_iter().zip(starts) {
                affine::VectorStore::build(builder, row, memref, start.operands(), start.map());
            }
        } else {
            let ty = self.vector_type(builder, scalars[0]);
            let load = |start: AppliedMap| {
                affine::VectorLoad::build(builder, memref, start.operands(), start.map(), ty).result(builder)
            };
            let rows = starts.into_iter().map(load).collect();
            self.mapping.insert_all(&scalars, &transposed(builder, rows));
        }
    }

    /// Runs `op` only if `lane` has an iteration, and gives the op that stands for it.
    fn guard_lane(&self, ir: &mut Ir, op: Op, lane: u32, otherwise: &[Value]) -> Op {
        if self.mask.is_none() || lane == 0 {
            return op;
        }
        let margins = bounds::plus(ir, &edit::margins_of(ir, &self.strip.range(ir)), -self.offset(ir, lane));
        *edit::guard_by(ir, op, &margins, otherwise)
    }

    fn offset(&self, ir: &Ir, lane: u32) -> i64 {
        i64::from(lane) * self.strip.step(ir)
    }

    /// The indices of the old body as they are in one lane.
    fn in_lane(&self, ir: &Ir, indices: &AppliedMap, lane: u32) -> AppliedMap {
        let iteration = bounds::plus(ir, &self.strip.lower(ir), self.offset(ir, lane));
        let indices = mapped(&indices.composed(ir), &self.mapping);
        bounds::substituted(ir, &indices, self.strip.induction_variable(ir), &iteration)
    }

    fn vector_type(&self, ir: &Ir, scalar: Value) -> Type {
        widened_type(ir, scalar.ty(ir), self.lanes.into())
    }

    fn operand_vectors(&self, builder: &mut Builder, op: Op) -> Vec<Value> {
        let scalars = op.operands(builder).to_vec();
        scalars.into_iter().map(|scalar| self.vector(builder, scalar)).collect()
    }

    /// The value of `scalar` in each lane.
    fn vector(&self, builder: &mut Builder, scalar: Value) -> Value {
        if self.mapping.get(scalar).is_some() || !self.divergence.varying.contains(&scalar) {
            return widen(builder, self.mapping.apply(scalar), self.lanes.into());
        }
        let index = match affine::Apply::defining(builder, scalar) {
            Some(apply) => apply.applied(builder),
            None => AppliedMap::identity(builder, &[scalar]),
        };
        let in_lane = |lane| self.in_lane(builder, &index, lane).build_result(builder, 0);
        let elements: Vec<_> = (0..self.lanes).map(in_lane).collect();
        let ty = self.vector_type(builder, scalar);
        vector::FromElements::build(builder, &elements, ty).result(builder)
    }
}

fn zero(builder: &mut Builder, ty: Type) -> Value {
    if ty.is_float(builder) { arith::float_constant(builder, 0.0, ty) } else { arith::int_constant(builder, 0, ty) }
}
