//! Elementwise fusion: computes the elements of a tensor where they are used, so that the tensor never exists.
//!
//! ```text
//! t[i, j] = exp(a[j, i])
//! y[i] = sum over j of t[i, j]    =>    y[i] = sum over j of exp(a[j, i])
//! ```
//!
//! The consumer gets the producer's inputs, with composed indexing maps, and a copy of its body. The invariant is that
//! the consumer keeps its loops, so its iterations keep their order. The result is still linalg; the ops that become
//! kernels are fused by [`codegen`](crate::codegen) instead.

use tessir_dialects::linalg::{self, Structured};
use tessir_dialects::{arith, tensor};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Extent, InsertPoint, Ir, Mapping, Op, Result, Trait, Value, pass};

use super::draft::{Draft, Indexed, indexed_operands};
use super::expand::Expansion;
use super::prune::prune;
use super::tensor_ops;

pass! {
    /// Fuses elementwise ops, transposes, broadcasts and fills on tensors into their consumers, also across a
    /// reshape, and drops unused inputs and results.
    pub struct LinalgFuseElementwiseOps("linalg-fuse-elementwise-ops", Function);
}

/// Each fusion copies a body, so these limits keep the time for a chain of ops linear.
const LARGEST_BODY: usize = 48;
const MAX_OPERANDS: usize = 12;
/// Composing subscripts with `mod` and `floordiv` can double them.
const LARGEST_SUBSCRIPT: usize = 32;

impl Pass for LinalgFuseElementwiseOps {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        for op in tensor_ops(ir, root).into_iter().rev() {
            if op.operands(ir).len() <= MAX_OPERANDS {
                prune(ir, op);
            }
        }
        for mut consumer in tensor_ops(ir, root) {
            loop {
                while let Some(fusion) = Fusion::find(ir, consumer) {
                    consumer = fusion.apply(ir);
                    log.count("fused-ops", 1);
                }
                let Some(expanded) = remove_reshape(ir, consumer) else { break };
                consumer = expanded;
                log.count("removed-reshapes", 1);
            }
        }
        // The reshapes that are left merge with their sources. Pipelines written for MLIR count on that.
        ir.rewrite_greedily(root, |builder, op| {
            let is_reshape = [tensor::CollapseShape::DEF, tensor::ExpandShape::DEF].contains(&op.def(builder));
            if is_reshape { op.canonicalize(builder) } else { None }
        });
        Ok(())
    }
}

/// Splits the loops of `consumer` or of a producer, if only a reshape keeps the two apart. Gives the consumer.
fn remove_reshape(ir: &mut Ir, consumer: Structured) -> Option<Structured> {
    if !can_grow(ir, consumer) {
        return None;
    }
    let operands = indexed_operands(ir, consumer);
    let expansion = (0..consumer.inputs(ir).len()).find_map(|input| {
        let (reshaped, map) = operands[input];
        reshaped.single_use(ir)?;
        let reshape = reshaped.defining_op(ir)?;
        let source = reshape.operands(ir).first().filter(|source| source.single_use(ir).is_some())?;
        let producer = Structured::defining(ir, *source).filter(|op| op.block(ir) == consumer.block(ir))?;
        let would_fuse = is_pointwise(ir, producer) && visits_once(ir, consumer, map);
        if would_fuse { Expansion::around(ir, producer, reshape, consumer) } else { None }
    })?;
    Some(expansion.apply(ir))
}

/// Whether `op` reads each element of an operand with this `map` at most once.
fn visits_once(ir: &Ir, op: Structured, map: AffineMap) -> bool {
    let is_indexed = |counter| map.results(ir).iter().any(|index| index.as_dim(ir) == Some(counter));
    op.loop_sizes(ir).into_iter().enumerate().all(|(counter, size)| size == Extent::new(1) || is_indexed(counter))
}

/// A producer whose body can stand in for an input of a consumer.
struct Fusion {
    producer: Structured,
    consumer: Structured,
    /// The input that the fusion removes.
    tensor: Indexed,
    /// From the consumer's loop counters to the producer's.
    to_producer: AffineMap,
    draft: Draft,
    /// For each operand of the producer, its position in the draft, unless the body ignores it.
    producer_inputs: Vec<Option<usize>>,
    /// For each input of the consumer, its position in the draft, unless it is `tensor`.
    consumer_inputs: Vec<Option<usize>>,
}

impl Fusion {
    fn find(ir: &Ir, consumer: Structured) -> Option<Self> {
        if !can_grow(ir, consumer) {
            return None;
        }
        let operands = indexed_operands(ir, consumer);
        let mut fusions = (0..consumer.inputs(ir).len()).filter_map(|input| Self::new(ir, consumer, &operands, input));
        fusions.find(|fusion| fusion.is_profitable(ir))
    }

    fn new(ir: &Ir, consumer: Structured, operands: &[Indexed], input: usize) -> Option<Self> {
        let tensor = operands[input];
        let (inputs, inits) = operands.split_at(consumer.inputs(ir).len());
        let (value, read_map) = tensor;
        let producer = Structured::defining(ir, value)?;
        let precedes = producer.block(ir) == consumer.block(ir) && producer.is_before(ir, *consumer);
        if !precedes || !is_pointwise(ir, producer) {
            return None;
        }
        let sources = indexed_operands(ir, producer);
        let &(_, write_map) = sources.last()?;
        let to_producer = write_map.inverse_permutation(ir)?.compose(ir, read_map);
        let composes = sources.iter().all(|&(_, map)| composes_safely(ir, map, to_producer));
        if !composes || !has_simple_counters(ir, producer, to_producer) {
            return None;
        }

        let mut draft = Draft::with_inits(inits.to_vec());
        let consumer_inputs = inputs.iter().map(|&other| (other != tensor).then(|| draft.add_input(other))).collect();
        let add_source = |(position, (source, map)): (usize, Indexed)| {
            producer.reads(ir, position).then(|| draft.add_input((source, map.compose(ir, to_producer))))
        };
        let producer_inputs = sources.into_iter().enumerate().map(add_source).collect();
        let fusion = Self { producer, consumer, tensor, to_producer, draft, producer_inputs, consumer_inputs };
        fusion.draft.gives_loop_sizes(ir, consumer).then_some(fusion)
    }

    /// Whether the fusion repeats no work, apart from moving or widening elements.
    fn is_profitable(&self, ir: &Ir) -> bool {
        let (tensor, map) = self.tensor;
        let visits_once = visits_once(ir, self.consumer, map);
        let uses_here = self.consumer_inputs.iter().filter(|position| position.is_none()).count();
        let is_only_user = tensor.uses(ir).nth(uses_here).is_none();
        let mut work = self.producer.body(ir).ops_before_terminator(ir).peekable();
        let is_free = match work.peek() {
            None => true,
            Some(_) => visits_once && work.all(|op| widens(ir, op)),
        };
        (visits_once && is_only_user) || (is_free && keeps_rows(ir, self.producer))
    }

    /// Replaces the consumer, and erases the producer if that was its last use.
    fn apply(self, ir: &mut Ir) -> Structured {
        let fused = self.draft.build(&mut Builder::before(ir, self.consumer), self.consumer);
        let body = fused.body(ir);
        let arguments = fused.body(ir).arguments(ir).to_vec();
        let element =
            self.compute_element(&mut Builder::new(ir, InsertPoint::End(body), fused.location(ir)), &arguments);
        let inputs =
            self.consumer_inputs.iter().map(|position| position.map_or(element, |position| arguments[position]));
        let replacements: Vec<_> = inputs.chain(arguments[self.draft.input_count()..].iter().copied()).collect();
        ir.inline_block(self.consumer.body(ir), InsertPoint::End(body), &replacements);
        ir.replace_with_op(self.consumer, fused);
        if !self.producer.is_used(ir) {
            ir.erase(self.producer);
        }
        fused
    }

    /// Copies the producer's body into the one whose `arguments` are those of the draft.
    fn compute_element(&self, builder: &mut Builder, arguments: &[Value]) -> Value {
        let body = self.producer.body(builder);
        let mut mapping = Mapping::default();
        for (&old, position) in body.arguments(builder).iter().zip(&self.producer_inputs) {
            if let &Some(position) = position {
                mapping.insert(old, arguments[position]);
            }
        }
        for op in body.ops_before_terminator(builder).collect::<Vec<_>>() {
            let Some(index) = linalg::Index::cast(builder, op) else {
                builder.insert_clone(op, &mut mapping);
                continue;
            };
            let counter = self.to_producer.results(builder)[index.dim(builder) as usize];
            let value = match (counter.as_dim(builder), counter.as_constant(builder)) {
                (Some(dim), _) => linalg::Index::build(builder, dim as i64).result(builder),
                (None, constant) => arith::index_constant(builder, constant.unwrap_or_default()),
            };
            mapping.insert(index.result(builder), value);
        }
        mapping.apply(self.producer.yielded(builder)[0])
    }
}

/// Whether each counter that the body of `producer` reads is one of the consumer's, or a constant.
fn has_simple_counters(ir: &Ir, producer: Structured, to_producer: AffineMap) -> bool {
    producer.index_ops(ir).all(|index| {
        let counter = to_producer.results(ir)[index.dim(ir) as usize];
        counter.as_dim(ir).is_some() || counter.as_constant(ir).is_some()
    })
}

/// Whether the producer's `map` stays small, and says nothing new about sizes, in the consumer's loops.
fn composes_safely(ir: &Ir, map: AffineMap, to_producer: AffineMap) -> bool {
    let composed = map.compose(ir, to_producer);
    map.results(ir).iter().zip(composed.results(ir)).all(|(old, new)| {
        // A window such as `i + k` can become `i`, and its operand would then give that loop a size not its own.
        let becomes_loop = old.as_dim(ir).is_none() && new.as_dim(ir).is_some();
        new.size(ir) <= LARGEST_SUBSCRIPT && !becomes_loop
    })
}

/// Whether it is worth fusing more into `consumer`.
fn can_grow(ir: &Ir, consumer: Structured) -> bool {
    consumer.operands(ir).len() <= MAX_OPERANDS && !is_large(ir, consumer) && consumer.is_used(ir)
}

fn is_large(ir: &Ir, op: Structured) -> bool {
    op.body(ir).walk(ir).nth(LARGEST_BODY).is_some()
}

/// Whether `op` computes each element of its only result once, from tensors alone.
fn is_pointwise(ir: &Ir, op: Structured) -> bool {
    op.results(ir).len() == 1
        && op.operands(ir).len() <= MAX_OPERANDS
        && !is_large(ir, op)
        && op.indexing_maps(ir).last().is_some_and(|map| map.is_permutation(ir))
        && op.is_effect_free(ir)
}

fn widens(ir: &Ir, op: Op) -> bool {
    let (&[input], &[result]) = (op.operands(ir), op.results(ir)) else { return false };
    op.has(ir, Trait::Elementwise) && input.ty(ir).bit_width(ir) < result.ty(ir).bit_width(ir)
}

/// Whether `op` reads along the rows of its inputs as it writes along a row, so that its consumers would too.
fn keeps_rows(ir: &Ir, op: Structured) -> bool {
    let maps = op.indexing_maps(ir);
    let Some(along_row) = maps.last().and_then(|map| map.results(ir).last()?.as_dim(ir)) else { return true };
    maps.iter().all(|map| !map.results(ir).iter().rev().skip(1).any(|index| index.uses_dim(ir, along_row)))
}
