//! Index values as expressions in loop variables and symbols.
//!
//! ```mlir
//! %t = memref.alloc(%n) : memref<?xf32>
//! %size = memref.dim %t, %c0 : memref<?xf32>
//! %last = affine.apply affine_map<()[s0] -> (s0 - 1)>()[%size]
//! ```
//!
//! `%last` is `n - 1`. A value that cannot be looked through is a symbol if no loop changes it, and otherwise not
//! affine.

use hashbrown::HashMap;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, memref};
use tessir_ir_core::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use tessir_ir_core::{Ir, Op, Type, Value};

use super::{Index, IndexRange, Variable};
use crate::presburger::Bounds;

/// How many definitions one question looks through. A value beyond is a symbol of its own.
const MAX_STEPS: usize = 96;

/// The largest affine expression that is read.
const MAX_EXPR_SIZE: usize = 4096;

/// The values that have been expressed so far. The ops of one block can share this: each then finds the sizes that it
/// needs a few steps away, however long the chain that computes them.
#[derive(Default)]
pub(crate) struct KnownValues(HashMap<Value, Option<Index>>);

/// What is known of the values at one point of a walk.
pub(super) struct Values<'a> {
    pub ir: &'a Ir,
    /// Values that are defined within this op may change while the loops run.
    pub outermost_loop: Option<Op>,
    /// For each loop around the point, bounds on its variable.
    pub loops: Vec<Bounds>,
    /// For each of them, a bound on the absolute value of its variable.
    pub magnitudes: Vec<u128>,
    /// For each of them, its variable if it has one.
    variables: Vec<Option<Value>>,
    known: &'a mut KnownValues,
    /// How many more definitions the current question may look through.
    steps: usize,
}

impl<'a> Values<'a> {
    pub fn new(ir: &'a Ir, known: &'a mut KnownValues) -> Self {
        Self {
            ir,
            outermost_loop: None,
            loops: Vec::new(),
            magnitudes: Vec::new(),
            variables: Vec::new(),
            known,
            steps: 0,
        }
    }

    /// Enters a loop, whose `variable` is known if the loop counts upwards in it.
    pub fn enter_loop(&mut self, variable: Option<Value>, range: Option<&IndexRange>) -> Bounds {
        let bounds = range.map(|range| range.bounds(&self.loops)).unwrap_or_default();
        self.magnitudes.push(range.map_or(i64::MIN.unsigned_abs().into(), |range| self.magnitude_within(range)));
        if let Some(variable) = variable {
            self.known.0.insert(variable, Some(Index::of_loop(self.loops.len())));
        }
        self.variables.push(variable);
        self.loops.push(bounds);
        bounds
    }

    /// Leaves all loops but the outer `depth`.
    pub fn leave_loops(&mut self, depth: usize) {
        self.loops.truncate(depth);
        self.magnitudes.truncate(depth);
        for variable in self.variables.drain(depth..).flatten() {
            self.known.0.remove(&variable);
        }
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.outermost_loop.is_none_or(|outermost| !value.is_defined_within(self.ir, outermost))
    }

    pub fn index(&mut self, value: Value) -> Option<Index> {
        self.mixed(Mixed::Dynamic(value))
    }

    pub fn mixed(&mut self, mixed: Mixed) -> Option<Index> {
        self.steps = MAX_STEPS;
        self.resolve_mixed(mixed)
    }

    pub fn dimension_size(&mut self, memref: Value, dimension: usize) -> Option<Index> {
        self.steps = MAX_STEPS;
        self.size(memref, dimension)
    }

    pub fn always_holds(&mut self, condition: Value) -> bool {
        self.steps = MAX_STEPS;
        self.decide(condition) == Some(true)
    }

    /// Each result of `map` for `operands`.
    pub fn results<C: FromIterator<Option<Index>>>(&mut self, map: AffineMap, operands: &[Value]) -> C {
        let ir = self.ir;
        let result = |&expr| {
            self.steps = MAX_STEPS;
            self.evaluate(expr, map.dim_count(ir), operands)
        };
        map.results(ir).iter().map(result).collect()
    }

    /// Counts one definition against the current question, unless that has had its share.
    pub fn take_step(&mut self) -> Option<()> {
        self.steps = self.steps.checked_sub(1)?;
        Some(())
    }

    /// As [`index`](Self::index), within the current question.
    pub fn resolve(&mut self, value: Value) -> Option<Index> {
        if let Some(known) = self.known.0.get(&value) {
            return known.clone();
        }
        let index = self.look_through(value).or_else(|| {
            let is_symbol = value.ty(self.ir) == Type::INDEX && self.is_invariant(value);
            is_symbol.then(|| Variable::Symbol(value).into())
        });
        self.known.0.insert(value, index.clone());
        index
    }

    pub fn resolve_mixed(&mut self, mixed: Mixed) -> Option<Index> {
        match mixed {
            Mixed::Static(constant) => Some(constant.into()),
            Mixed::Dynamic(value) => self.resolve(value),
        }
    }

    fn look_through(&mut self, value: Value) -> Option<Index> {
        let ir = self.ir;
        // Narrower integers wrap around too soon to be reasoned about.
        if ![Type::INDEX, Type::I64].contains(&value.ty(ir)) {
            return None;
        }
        if let Some(constant) = value.constant_int(ir) {
            return Some(constant.into());
        }
        let op = value.defining_op(ir)?;
        self.take_step()?;
        if let Some(apply) = affine::Apply::cast(ir, op) {
            let map = apply.map(ir);
            self.evaluate(map.results(ir)[0], map.dim_count(ir), op.operands(ir))
        } else if let Some(dim) = memref::Dim::cast(ir, op) {
            self.size(dim.source(ir), dim.dimension(ir)?)
        } else if let Some(digits) = digit_map(ir, op) {
            self.evaluate(digits.results(ir)[value.position(ir)], digits.map().dim_count(ir), digits.operands())
        } else {
            self.arithmetic(op)
        }
    }

    fn evaluate(&mut self, expr: AffineExpr, dims: usize, operands: &[Value]) -> Option<Index> {
        let ir = self.ir;
        if expr.size(ir) > MAX_EXPR_SIZE {
            return None;
        }
        let mut combine = |kind: ExprKind<Index>| match kind {
            ExprKind::Dim(position) => self.resolve(operands[position as usize]),
            ExprKind::Symbol(position) => self.resolve(operands[dims + position as usize]),
            ExprKind::Constant(constant) => Some(constant.into()),
            ExprKind::Binary(BinaryOp::Add, lhs, rhs) => lhs.plus_multiple(&rhs, 1),
            ExprKind::Binary(BinaryOp::Mul, lhs, rhs) => lhs.times(&rhs),
            ExprKind::Binary(BinaryOp::Mod, lhs, rhs) => lhs.modulo(rhs.as_constant()?, &self.loops),
            ExprKind::Binary(BinaryOp::FloorDiv, lhs, rhs) => lhs.floor_div(rhs.as_constant()?, &self.loops),
            ExprKind::Binary(BinaryOp::CeilDiv, lhs, rhs) => {
                let divisor = rhs.as_constant()?;
                lhs.plus(divisor.checked_sub(1)?)?.floor_div(divisor, &self.loops)
            }
        };
        expr.try_fold(ir, &mut |kind| combine(kind).ok_or(())).ok()
    }
}

/// The map to the results of an op that splits an index into digits, or joins them.
fn digit_map(ir: &Ir, op: Op) -> Option<affine::AppliedMap> {
    let split = affine::DelinearizeIndex::cast(ir, op).map(|split| split.applied(ir));
    split.or_else(|| Some(affine::LinearizeIndex::cast(ir, op)?.applied(ir)))
}
