//! Index values as expressions in loop variables and symbols.

use hashbrown::HashMap;
use tessir_dialects::interfaces::{IndexMap, view_index_map, view_source};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{affine, arith, memref};
use tessir_ir_core::affine::{AffineExpr, AffineMap, BinaryOp, ExprKind};
use tessir_ir_core::{Ir, Op, Value};

use super::{Index, Variable};
use crate::presburger::Bounds;

/// How many definitions one question looks through. A value beyond is a symbol of its own.
const MAX_STEPS: usize = 48;

/// The largest affine expression that is read.
const MAX_EXPR_SIZE: usize = 4096;

/// What is known of the values at one point of a walk.
pub(super) struct Values<'a> {
    pub ir: &'a Ir,
    /// Values that are defined within this op may change while the loops run.
    pub outermost_loop: Option<Op>,
    /// For each loop around the point, bounds on its variable.
    pub loops: Vec<Bounds>,
    known: HashMap<Value, Option<Index>>,
    steps: usize,
}

impl<'a> Values<'a> {
    pub fn new(ir: &'a Ir) -> Self {
        Self { ir, outermost_loop: None, loops: Vec::new(), known: HashMap::new(), steps: 0 }
    }

    /// Enters a loop, whose `variable` is known if the loop counts upwards in it.
    pub fn enter_loop(&mut self, variable: Option<Value>, bounds: Bounds) {
        self.known.extend(variable.map(|variable| (variable, Some(Index::of_loop(self.loops.len())))));
        self.loops.push(bounds);
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.outermost_loop.is_none_or(|outermost| !value.is_defined_within(self.ir, outermost))
    }

    pub fn index(&mut self, value: Value) -> Option<Index> {
        self.steps = MAX_STEPS;
        self.resolve(value)
    }

    pub fn mixed(&mut self, mixed: Mixed) -> Option<Index> {
        self.steps = MAX_STEPS;
        self.resolve_mixed(mixed)
    }

    /// Each result of `map` for `operands`.
    pub fn results<C: FromIterator<Option<Index>>>(&mut self, map: AffineMap, operands: &[Value]) -> C {
        let ir = self.ir;
        map.results(ir)
            .iter()
            .map(|&expr| {
                self.steps = MAX_STEPS;
                self.evaluate(expr, map.dim_count(ir), operands)
            })
            .collect()
    }

    fn resolve(&mut self, value: Value) -> Option<Index> {
        if let Some(known) = self.known.get(&value) {
            return known.clone();
        }
        let index =
            self.look_through(value).or_else(|| self.is_invariant(value).then(|| Variable::Symbol(value).into()));
        self.known.insert(value, index.clone());
        index
    }

    fn resolve_mixed(&mut self, mixed: Mixed) -> Option<Index> {
        match mixed {
            Mixed::Static(constant) => Some(constant.into()),
            Mixed::Dynamic(value) => self.resolve(value),
        }
    }

    fn look_through(&mut self, value: Value) -> Option<Index> {
        if let Some(constant) = value.constant_int(self.ir) {
            return Some(constant.into());
        }
        let (ir, op) = (self.ir, value.defining_op(self.ir)?);
        self.steps = self.steps.checked_sub(1)?;
        if let Some(apply) = affine::Apply::cast(ir, op) {
            let map = apply.map(ir);
            return self.evaluate(map.results(ir)[0], map.dim_count(ir), op.operands(ir));
        }
        if let Some(dim) = memref::Dim::cast(ir, op) {
            return self.size(dim.source(ir), dim.dimension(ir)?);
        }
        let (&[lhs, rhs], def) = (op.operands(ir), op.def(ir)) else { return None };
        let combine: fn(Index, Index) -> Option<Index> = if def == arith::AddI::DEF {
            |lhs, rhs| lhs.plus_multiple(&rhs, 1)
        } else if def == arith::SubI::DEF {
            |lhs, rhs| lhs.minus(&rhs)
        } else if def == arith::MulI::DEF {
            |lhs, rhs| lhs.times(&rhs)
        } else if def == arith::DivSI::DEF {
            |lhs, rhs| lhs.floor_div(rhs.as_constant()?, &[]).filter(|quotient| quotient.times(&rhs) == Some(lhs))
        } else {
            return None;
        };
        combine(self.resolve(lhs)?, self.resolve(rhs)?)
    }

    /// The size of a dimension, in terms of whatever first fixed it.
    fn size(&mut self, memref: Value, dimension: usize) -> Option<Index> {
        if let Some(size) = memref::known_size(self.ir, memref, dimension) {
            return self.resolve_mixed(size);
        }
        let own = || Variable::Size(memref, dimension as u32).into();
        self.inherited_size(memref, dimension).or_else(|| self.is_invariant(memref).then(own))
    }

    fn inherited_size(&mut self, view: Value, dimension: usize) -> Option<Index> {
        self.steps = self.steps.checked_sub(1)?;
        let source = view_source(self.ir, view)?;
        match view_index_map(self.ir, view)? {
            IndexMap::Identity => self.size(source, dimension),
            IndexMap::Permute(order) => self.size(source, order[dimension]),
            IndexMap::Collapse(groups) => groups
                .group(dimension)
                .try_fold(Index::from(1), |product, part| product.times(&self.size(source, part)?)),
            _ => None,
        }
    }

    fn evaluate(&mut self, expr: AffineExpr, dims: usize, operands: &[Value]) -> Option<Index> {
        let ir = self.ir;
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
        (expr.size(ir) <= MAX_EXPR_SIZE).then(|| expr.try_fold(ir, &mut |kind| combine(kind).ok_or(())).ok())?
    }
}
