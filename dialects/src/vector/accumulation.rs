//! Which lanes a reducing op combines, and in what order: the one definition for interpreter and lowering.
//!
//! ```mlir
//! %sums = vector.multi_reduction <add>, %v, %start [1] : vector<2x3xf32> to vector<2xf32>
//! ```
//!
//! This has three rounds, one for each column. They add the lanes `[0, 3]`, `[1, 4]` and `[2, 5]` of `%v` to the two
//! totals. Floats are rounded after each round, so the order of the rounds is part of the result.

use tessir_ir_core::{Ir, Op, Value};

use super::types::{Dimension, dimensions, scalar_of, sizes};
use super::{CombiningKind, Contract, MultiReduction, OuterProduct, Reduction, Scan};
use crate::arith::AtomicRmwKind;
use crate::geometry::{flat_position, points};

/// A `contract`, `outerproduct`, `multi_reduction` or `reduction`, as a loop nest that combines products with totals.
#[derive(Clone, Debug)]
pub struct Accumulation {
    /// How a total takes in a product.
    pub combiner: AtomicRmwKind,
    /// Whether a product and its addition are rounded as one.
    pub is_fused: bool,
    /// One or two vectors or numbers.
    pub factors: Vec<Value>,
    /// What the totals start as.
    pub start: Start,
    pub(super) loops: Vec<Dimension>,
    /// For each factor, the loop that each of its dimensions runs along.
    factor_loops: Vec<Vec<usize>>,
    result_loops: Vec<usize>,
}

/// What the totals of an [`Accumulation`] start as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// An operand of the result's type.
    Accumulator(Value),
    /// The identity of the combiner.
    Identity,
    /// Nothing: there is one round, whose products are the result.
    Products,
}

/// One iteration of the reduced loops. Each list has a flat position for each lane of the result.
#[derive(Clone, Debug)]
pub struct Round {
    /// A list for each factor.
    pub factor_lanes: Vec<Vec<i64>>,
    /// The lanes of a mask over all loops.
    pub mask_lanes: Vec<i64>,
}

impl Accumulation {
    /// What `op` computes, if it is of this kind.
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        if let Some(op) = Contract::cast(ir, op) {
            let maps = op.indexing_maps(ir).into_iter().map(|map| map.as_projected_permutation(ir));
            let mut factor_loops: Vec<_> = maps.collect::<Option<_>>()?;
            let result_loops = factor_loops.pop()?;
            return Some(Self {
                combiner: op.kind(ir).combiner(ir, scalar_of(ir, op.result(ir).ty(ir))),
                is_fused: false,
                factors: vec![op.lhs(ir), op.rhs(ir)],
                start: Start::Accumulator(op.accumulator(ir)),
                loops: op.loop_dimensions(ir)?,
                factor_loops,
                result_loops,
            });
        }
        if let Some(op) = OuterProduct::cast(ir, op) {
            let loops = dimensions(ir, op.result(ir).ty(ir));
            let combiner = op.kind(ir).combiner(ir, scalar_of(ir, op.result(ir).ty(ir)));
            return Some(Self {
                combiner,
                is_fused: combiner == AtomicRmwKind::AddF,
                factors: vec![op.lhs(ir), op.rhs(ir)],
                start: op.accumulator(ir).map_or(Start::Products, Start::Accumulator),
                factor_loops: vec![vec![0], (1..loops.len()).collect()],
                result_loops: (0..loops.len()).collect(),
                loops,
            });
        }
        if let Some(op) = MultiReduction::cast(ir, op) {
            let start = Start::Accumulator(op.accumulator(ir));
            return Some(Self::reducing(ir, op.source(ir), op.reduction_dims(ir), op.kind(ir), start));
        }
        let op = Reduction::cast(ir, op)?;
        let start = op.accumulator(ir).map_or(Start::Identity, Start::Accumulator);
        Some(Self::reducing(ir, op.vector(ir), &[0], op.kind(ir), start))
    }

    fn reducing(ir: &Ir, source: Value, reduced: &[i64], kind: CombiningKind, start: Start) -> Self {
        let loops = dimensions(ir, source.ty(ir));
        Self {
            combiner: kind.combiner(ir, scalar_of(ir, source.ty(ir))),
            is_fused: false,
            factors: vec![source],
            start,
            factor_loops: vec![(0..loops.len()).collect()],
            result_loops: (0..loops.len()).filter(|&dim| !reduced.contains(&(dim as i64))).collect(),
            loops,
        }
    }

    /// The size of each loop.
    pub fn loop_sizes(&self) -> Vec<i64> {
        self.loops.iter().map(|(size, _)| size.raw()).collect()
    }

    /// The rounds, in order.
    pub fn rounds(&self) -> impl Iterator<Item = Round> + '_ {
        let sizes = self.loop_sizes();
        let pick = |all: &[i64], loops: &[usize]| loops.iter().map(|&counter| all[counter]).collect::<Vec<_>>();
        let reduced_loops: Vec<_> = (0..sizes.len()).filter(|counter| !self.result_loops.contains(counter)).collect();
        points(&pick(&sizes, &reduced_loops)).map(move |reduced| {
            let mut round = Round { factor_lanes: vec![Vec::new(); self.factors.len()], mask_lanes: Vec::new() };
            let mut counters = vec![0; sizes.len()];
            reduced_loops.iter().zip(reduced).for_each(|(&counter, index)| counters[counter] = index);
            for lane in points(&pick(&sizes, &self.result_loops)) {
                self.result_loops.iter().zip(lane).for_each(|(&counter, index)| counters[counter] = index);
                round.mask_lanes.push(flat_position(&counters, &sizes));
                for (lanes, loops) in round.factor_lanes.iter_mut().zip(&self.factor_loops) {
                    lanes.push(flat_position(&pick(&counters, loops), &pick(&sizes, loops)));
                }
            }
            round
        })
    }
}

impl Scan {
    /// How a total takes in a lane.
    pub fn combiner(self, ir: &Ir) -> AtomicRmwKind {
        self.kind(ir).combiner(ir, scalar_of(ir, self.source(ir).ty(ir)))
    }

    /// How the op runs through its lanes.
    #[doc(hidden)]
    pub fn order(self, ir: &Ir) -> ScanOrder {
        ScanOrder::new(&sizes(ir, self.source(ir).ty(ir)), self.reduction_dim(ir) as usize, self.is_inclusive(ir))
    }
}

/// How a scan runs through elements that lie in row-major order.
#[derive(Clone, Copy, Debug)]
pub struct ScanOrder {
    length: usize,
    stride: usize,
    is_inclusive: bool,
}

impl ScanOrder {
    /// The order of a scan along dimension `dim` of a box of these sizes.
    pub fn new(sizes: &[i64], dim: usize, is_inclusive: bool) -> Self {
        let stride = sizes[dim + 1..].iter().fold(1, |stride: usize, &size| stride.saturating_mul(size as usize));
        Self { length: sizes[dim] as usize, stride, is_inclusive }
    }

    /// All totals, and the last total of each line.
    pub fn run<T: Clone, E>(
        self,
        source: &[T],
        initial: &[T],
        mut combine: impl FnMut(&T, &T) -> Result<T, E>,
    ) -> Result<[Vec<T>; 2], E> {
        let Self { length, stride, is_inclusive } = self;
        let mut totals = Vec::with_capacity(source.len());
        let mut last = initial.to_vec();
        for (lane, value) in source.iter().enumerate() {
            let line = lane / (length * stride) * stride + lane % stride;
            let is_first = (lane / stride).is_multiple_of(length);
            match (is_first, is_inclusive) {
                (true, true) => last[line] = value.clone(),
                (true, false) => {}
                (false, true) => last[line] = combine(&last[line], value)?,
                (false, false) => last[line] = combine(&last[line], &source[lane - stride])?,
            }
            totals.push(last[line].clone());
        }
        Ok([totals, last])
    }
}
