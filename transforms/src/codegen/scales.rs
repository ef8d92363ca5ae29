//! Folds a constant scale and shift of each feature, such as a batch norm, into the weights of the product before it.
//!
//! ```text
//! y[p, f] = ((sum over k of x[p, k] * w[k, f]) - mean[f]) * gain[f]
//!     =>  y[p, f] = shift[f] + sum over k of x[p, k] * scaled[k, f]
//! ```
//!
//! It rounds differently, so it needs `fast-math`. A product stays as it is if a new constant would not be finite.

use hashbrown::HashMap;
use tessir_dialects::arith;
use tessir_ir_core::{Ir, OpDef, Type};

use super::graph::{Access, Buffer, BufferId, Graph, Index, LoopKind, Nest, Node, NodeId, Size, WeightedSum};

/// One number for each feature.
type PerFeature = Vec<f64>;

/// Folds the scales of each product that has some.
pub(super) fn fold_scales(ir: &Ir, graph: &mut Graph) {
    let mut reader_counts: HashMap<BufferId, usize> = HashMap::new();
    for buffer in graph.stages.iter().flat_map(|stage| stage.nest.buffers_read()) {
        *reader_counts.entry(buffer).or_default() += 1;
    }
    for position in 0..graph.stages.len() {
        let nest = graph.stages[position].nest.clone();
        // Weights that several products share would be stored once for each.
        if let Some(WeightedSum { weights, .. }) = WeightedSum::of(graph, &nest)
            && reader_counts[&weights.buffer] == 1
            && let Some(folded) = fold(ir, graph, &nest, weights)
        {
            graph.stages[position].nest = folded;
        }
    }
}

fn fold(ir: &Ir, graph: &mut Graph, nest: &Nest, weights: &Access) -> Option<Nest> {
    let original = &graph.buffers[weights.buffer];
    let (dim, scaling) = weights.indices.iter().enumerate().find_map(|(dim, index)| {
        let feature = index.as_loop()?;
        let feature_loop = &nest.loops[feature];
        let spans_dim = feature_loop.kind == LoopKind::Parallel && feature_loop.size == original.shape[dim];
        if spans_dim { Some((dim, Scaling::of(ir, graph, nest, feature)?)) } else { None }
    })?;
    let scaled = scaled_weights(ir, original, dim, &scaling.scale)?;
    let shift = finite_constant(ir, vec![original.shape[dim].clone()], scaling.shift.iter().copied())?;
    let shift = Access::along(graph.buffers.alloc(shift), [scaling.feature]);
    let scaled = Access { buffer: graph.buffers.alloc(scaled), indices: weights.indices.clone() };

    // The step gets nodes of its own, as the epilogue may share its load of the weights and needs them unscaled.
    let mut folded = nest.clone();
    let next = folded.body.import(&nest.body, &nest.nexts(), |body, node| {
        if node.as_load() == Some(weights) { body.add(Node::Load(scaled.clone())) } else { body.add(node.clone()) }
    });
    folded.accumulators[0].next = next[0];
    folded.accumulators[0].start = folded.body.add(Node::Load(shift));
    folded.body.replace(scaling.result, Node::Accumulator(0));
    Some(folded.pruned())
}

/// `weights`, with each element multiplied by the scale at its subscript in `dim`.
fn scaled_weights(ir: &Ir, weights: &Buffer, dim: usize, scale: &[f64]) -> Option<Buffer> {
    let elements = weights.elements(ir);
    let (numbers, _) = elements.bytes().as_chunks();
    let runs_of_one_feature = numbers.chunks(weights.strides()[dim].expect_fixed());
    let scaled = runs_of_one_feature
        .zip(scale.iter().cycle())
        .flat_map(|(run, scale)| run.iter().map(move |&bytes| f64::from(f32::from_le_bytes(bytes)) * scale));
    finite_constant(ir, weights.shape.clone(), scaled)
}

/// A constant of `numbers` as `f32`, if all are finite.
///
/// A tiny one becomes the least normal number: a subnormal one is slow, and a zero would make a NaN of an infinity.
fn finite_constant(ir: &Ir, shape: Vec<Size>, numbers: impl Iterator<Item = f64>) -> Option<Buffer> {
    let mut bytes = Vec::new();
    for number in numbers {
        let least = if number == 0.0 { 0.0 } else { f32::MIN_POSITIVE.into() };
        let float = number.abs().max(least).copysign(number) as f32;
        if !number.is_finite() || !float.is_finite() {
            return None;
        }
        bytes.extend(float.to_le_bytes());
    }
    Some(Buffer::constant(ir, shape, Type::F32, bytes))
}

/// The first ops of an epilogue, which together give `scale * (sum of the products) + shift`.
struct Scaling {
    /// The loop along the features.
    feature: usize,
    scale: PerFeature,
    /// It includes the value that the accumulator starts with.
    shift: PerFeature,
    /// The last of those ops. The rest of the epilogue uses the sum only through it.
    result: NodeId,
}

impl Scaling {
    /// Follows the sum through the epilogue, if that scales it by a constant that varies along `feature`.
    fn of(ir: &Ir, graph: &Graph, nest: &Nest, feature: usize) -> Option<Self> {
        let stored = nest.stored_values();
        let epilogue: Vec<_> = nest.body.needed_by(stored.iter().copied()).collect();
        let &(sum, _) = epilogue.iter().find(|(_, node)| **node == Node::Accumulator(0))?;
        let shift = per_feature(ir, graph, nest, nest.accumulators[0].start, feature)?;
        let mut scaling = Self { feature, scale: vec![1.0; shift.len()], shift, result: sum };
        while !stored.contains(&scaling.result) {
            let users: Vec<_> = epilogue.iter().filter(|(_, node)| node.operands().contains(&scaling.result)).collect();
            let [&(user, Node::Apply(operation, operands))] = users[..] else { break };
            let &[left, right] = &operands[..] else { break };
            let is_left = left == scaling.result;
            let Some(update) = Update::of(operation.def(), is_left) else { break };
            let other = if is_left { right } else { left };
            let Some(constants) = per_feature(ir, graph, nest, other, feature) else { break };
            scaling.apply(update, &constants);
            scaling.result = user;
        }
        // One multiplication by a scalar is not worth a copy of the weights.
        let varies = scaling.scale.iter().any(|&scale| scale != scaling.scale[0]);
        varies.then_some(scaling)
    }

    fn apply(&mut self, update: Update, constants: &[f64]) {
        for ((scale, shift), constant) in self.scale.iter_mut().zip(&mut self.shift).zip(constants) {
            match update {
                Update::Add => *shift += constant,
                Update::Subtract => *shift -= constant,
                Update::Multiply => {
                    *scale *= constant;
                    *shift *= constant;
                }
                Update::Divide => {
                    *scale /= constant;
                    *shift /= constant;
                }
            }
        }
    }
}

/// What an op does to the sum with a constant.
#[derive(Clone, Copy)]
enum Update {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Update {
    fn of(def: &'static OpDef, sum_is_left: bool) -> Option<Self> {
        match def {
            _ if def == arith::AddF::DEF => Some(Self::Add),
            _ if def == arith::MulF::DEF => Some(Self::Multiply),
            _ if def == arith::SubF::DEF && sum_is_left => Some(Self::Subtract),
            _ if def == arith::DivF::DEF && sum_is_left => Some(Self::Divide),
            _ => None,
        }
    }
}

/// The value of `node` in each iteration of the loop `feature`, if it is a constant that no other loop changes.
fn per_feature(ir: &Ir, graph: &Graph, nest: &Nest, node: NodeId, feature: usize) -> Option<PerFeature> {
    let length = nest.loops[feature].size.expect_fixed();
    match &nest.body[node] {
        Node::Constant(attr) => Some(vec![attr.as_float(ir)?.to_f64(); length]),
        Node::Load(access) => {
            let buffer = &graph.buffers[access.buffer];
            if !buffer.is_constant() || graph.offset(access) != Index::of_loop(feature) {
                return None;
            }
            let elements = buffer.elements(ir);
            (0..length).map(|position| Some(elements.get(position)?.as_float()?.to_f64())).collect()
        }
        _ => None,
    }
}
