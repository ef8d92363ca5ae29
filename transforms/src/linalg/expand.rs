//! Splits the loops of a structured op as a reshape splits dimensions, so that the op works on the finer tensor.
//!
//! ```text
//! x[i, j] = exp(a[i, j])                  x[i, j] = exp(a[i, j])
//! c = collapse(x)                    =>   z[i, j] = x[i, j] + expand(b)[i, j]
//! y[k] = c[k] + b[k]                      y = collapse(z)
//! ```
//!
//! The producer and the consumer can then fuse. The new loops run through the old iterations in their order.

use tessir_dialects::linalg::{self, Structured};
use tessir_dialects::shaped::{Mixed, Reassociation};
use tessir_dialects::tensor::{self, CollapseShape, ExpandShape};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Type, Value};

use super::has_encoding;

/// How to remove the reshape between a producer and a consumer.
pub(super) struct Expansion {
    /// The one of the two that has the coarser tensor.
    op: Structured,
    /// The position of that tensor among its operands; for a result, that of its init.
    position: usize,
    groups: Reassociation,
    reshape: Op,
    consumer: Structured,
}

impl Expansion {
    /// For a `reshape` that is the only user of `producer`, and whose only user is `consumer`.
    pub(super) fn around(ir: &Ir, producer: Structured, reshape: Op, consumer: Structured) -> Option<Self> {
        let (op, position, groups) = match CollapseShape::cast(ir, reshape) {
            Some(collapse) => (consumer, collapse.result(ir).single_use(ir)?.position(), collapse.reassociation(ir)),
            None => (producer, producer.inputs(ir).len(), ExpandShape::cast(ir, reshape)?.reassociation(ir)),
        };
        // A reshape of any other destination would keep it from being updated in place.
        let is_fresh =
            |&init: &Value| tensor::Empty::defining(ir, init).is_some() || linalg::Fill::defining(ir, init).is_some();
        let is_regular = op.indexing_maps(ir).iter().all(|map| map.is_projected_permutation(ir));
        let is_possible = is_regular && !groups.is_empty() && op.inits(ir).iter().all(is_fresh);
        let mut reshaped = op.operands(ir).iter().chain(reshape.operands(ir)).chain(reshape.results(ir));
        let is_encoded = reshaped.any(|&value| has_encoding(ir, value));
        let this = Self { op, position, groups, reshape, consumer };
        (is_possible && !is_encoded && this.keeps_types(ir)).then_some(this)
    }

    fn splits_consumer(&self) -> bool {
        *self.op == *self.consumer
    }

    /// The finer tensor.
    fn fine(&self, ir: &Ir) -> Value {
        if self.splits_consumer() { self.reshape.operands(ir)[0] } else { self.reshape.results(ir)[0] }
    }

    /// The loops that run along the dimensions of the operand at `position`.
    fn loops_of(&self, ir: &Ir, position: usize) -> Vec<usize> {
        self.op.indexing_maps(ir)[position].as_projected_permutation(ir).expect("the maps are regular")
    }

    /// Whether all operands agree on which loops have static sizes, as their reshapes then do.
    fn keeps_types(&self, ir: &Ir) -> bool {
        let sizes = self.op.loop_sizes(ir);
        self.op.operands(ir).iter().enumerate().all(|(position, operand)| {
            let shape = operand.ty(ir).shape(ir).unwrap_or_default();
            self.loops_of(ir, position).into_iter().map(|counter| sizes[counter]).eq(shape.iter().copied())
        })
    }

    /// Replaces the op with one that has more loops, erases the reshape, and gives the consumer.
    pub(super) fn apply(self, ir: &mut Ir) -> Structured {
        let op = self.op;
        // The sizes of a result's reshape may be computed after the op.
        let anchor = if self.splits_consumer() { *op } else { self.reshape };
        let location = op.location(ir);
        let b = &mut Builder::new(ir, InsertPoint::Before(anchor), location);
        let split = self.split(b);
        let expanded = self.build_expanded(b, &split);
        if !self.splits_consumer() {
            ir.replace_with_op(self.reshape, expanded);
            ir.erase(op);
            return self.consumer;
        }
        let mut results = expanded.results(b).to_vec();
        for (result, position) in results.iter_mut().zip(op.inputs(b).len()..) {
            let loops = self.loops_of(b, position);
            *result = split.collapse(b, *result, &loops);
        }
        ir.replace(op, &results);
        ir.erase(self.reshape);
        expanded
    }

    /// Splits each loop along the coarser tensor into the dimensions that the finer one has there.
    fn split(&self, b: &mut Builder) -> Split {
        let fine = self.fine(b);
        let sizes = match ExpandShape::cast(b, self.reshape) {
            Some(expand) => expand.sizes(b),
            None => tensor::sizes(b, fine),
        };
        let fine_sizes = stated(b, fine.ty(b), sizes);
        let mut factors = vec![Vec::new(); self.op.loop_sizes(b).len()];
        for (counter, group) in self.loops_of(b, self.position).into_iter().zip(self.groups.groups()) {
            factors[counter] = fine_sizes[group].to_vec();
        }
        Split { loops: Reassociation::from_sizes(factors.iter().map(|sizes| sizes.len().max(1))), factors }
    }

    /// Makes the op with the new loops, and moves the old body into it.
    fn build_expanded(&self, b: &mut Builder, split: &Split) -> Structured {
        let op = self.op;
        let mut operands = Vec::new();
        let mut maps = Vec::new();
        for (position, operand) in op.operands(b).to_vec().into_iter().enumerate() {
            let loops = self.loops_of(b, position);
            let is_reshaped = self.splits_consumer() && position == self.position;
            operands.push(if is_reshaped { self.fine(b) } else { split.expand(b, operand, &loops) });
            maps.push(b.projection_map(split.count(), loops.iter().flat_map(|&old| split.loops.group(old))));
        }
        let kinds = op.iterator_types(b).into_iter().zip(split.loops.groups());
        let iterators = kinds.flat_map(|(kind, group)| std::iter::repeat_n(kind, group.len())).collect();
        split.renumber_counters(b, op);
        let body = op.body(b);
        let (inputs, inits) = operands.split_at(op.inputs(b).len());
        let expanded = linalg::generic_with_body(b, inputs, inits, maps, iterators, |b, elements| {
            let point = b.point();
            b.inline_body(body, point, elements)
        });
        b.copy_discardable_attrs(op, expanded);
        expanded
    }
}

/// `sizes`, with each static if it is static in `ty`, and dynamic otherwise.
fn stated(b: &mut Builder, ty: Type, sizes: Vec<Mixed>) -> Vec<Mixed> {
    let shape = ty.shape(b).unwrap_or_default().to_vec();
    let pairs = shape.into_iter().zip(sizes);
    pairs.map(|(extent, size)| extent.fixed().map_or_else(|| size.to_value(b).into(), Mixed::Static)).collect()
}

/// The new loops of an op.
struct Split {
    /// For each old loop, the new ones.
    loops: Reassociation,
    /// For each old loop, the sizes of the new ones; none if the reshape does not reach it.
    factors: Vec<Vec<Mixed>>,
}

impl Split {
    fn count(&self) -> usize {
        self.loops.groups().map(|group| group.len()).sum()
    }

    /// How the dimensions that `loops` run along are split, if any is.
    fn groups(&self, loops: &[usize]) -> Option<Reassociation> {
        let sizes = loops.iter().map(|&counter| self.loops.group(counter).len());
        sizes.clone().any(|size| size > 1).then(|| Reassociation::from_sizes(sizes))
    }

    fn expand(&self, b: &mut Builder, operand: Value, loops: &[usize]) -> Value {
        let Some(groups) = self.groups(loops) else { return operand };
        let own_sizes = tensor::sizes(b, operand);
        let own_sizes = stated(b, operand.ty(b), own_sizes);
        let factors = |(&counter, own): (&usize, Mixed)| match &self.factors[counter][..] {
            [] => vec![own],
            factors => factors.to_vec(),
        };
        let sizes: Vec<_> = loops.iter().zip(own_sizes).flat_map(factors).collect();
        if tensor::Empty::defining(b, operand).is_some() {
            let element = operand.ty(b).element_or_self(b);
            return tensor::Empty::create(b, &sizes, element).result(b);
        }
        ExpandShape::create(b, operand, &groups, &sizes).result(b)
    }

    fn collapse(&self, b: &mut Builder, result: Value, loops: &[usize]) -> Value {
        self.groups(loops).map_or(result, |groups| CollapseShape::create(b, result, &groups).result(b))
    }

    /// Computes each old counter that the body reads from the new ones, which are its digits.
    fn renumber_counters(&self, ir: &mut Ir, op: Structured) {
        for index in op.index_ops(ir).collect::<Vec<_>>() {
            let b = &mut Builder::before(ir, index);
            let old = index.dim(b) as usize;
            let mut counter = Mixed::Static(0);
            for (digit, new) in self.loops.group(old).enumerate() {
                let base = if digit == 0 { Mixed::Static(1) } else { self.factors[old][digit] };
                let value = linalg::Index::build(b, new as i64).result(b);
                counter = counter.mul(b, base).add(b, value.into());
            }
            let counter = counter.to_value(b);
            b.replace(index, &[counter]);
        }
    }
}
