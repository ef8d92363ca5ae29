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

use super::fuse::buffers_read;
use super::graph::{Access, Buffer, Graph, Index, LoopKind, Nest, Node, NodeId, Role};
use super::plan::{Product, flat_constant};

/// One number for each iteration of a loop.
type Column = Vec<f64>;

/// Folds the scales of each product that has some.
pub(super) fn fold_scales(ir: &Ir, graph: &mut Graph) {
    let readers = graph.stages.iter().flat_map(|stage| buffers_read(&stage.nest));
    let mut is_shared = HashMap::new();
    readers.for_each(|buffer| _ = is_shared.entry(buffer).and_modify(|shared| *shared = true).or_insert(false));
    for position in 0..graph.stages.len() {
        let nest = graph.stages[position].nest.clone();
        // Weights that several products share would be stored once for each.
        if let Some(Product { weights, .. }) = Product::of(graph, &nest)
            && !is_shared[&weights.buffer]
            && let Some(folded) = fold(ir, graph, &nest, weights)
        {
            graph.stages[position].nest = folded;
        }
    }
}

fn fold(ir: &Ir, graph: &mut Graph, nest: &Nest, weights: &Access) -> Option<Nest> {
    let shape = graph.buffers[weights.buffer].shape.clone();
    let (dim, affine) = weights.indices.iter().enumerate().find_map(|(dim, index)| {
        let feature = index.as_loop()?;
        let is_whole = nest.loops[feature].kind == LoopKind::Parallel && nest.loops[feature].size == shape[dim];
        if is_whole { Some((dim, Affine::of(ir, graph, nest, feature)?)) } else { None }
    })?;

    let (strides, _) = graph.buffers[weights.buffer].strides_and_length();
    let elements = graph.buffers[weights.buffer].elements(ir);
    let (numbers, _) = elements.bytes().as_chunks();
    let runs = numbers.chunks(strides[dim].known()).zip(affine.scale.iter().cycle());
    let scaled = runs.flat_map(|(run, scale)| run.iter().map(move |&it| f64::from(f32::from_le_bytes(it)) * scale));
    let scaled = Role::Constant(flat_constant(ir, Type::F32, finite_floats(scaled)?));
    let shift = Role::Constant(flat_constant(ir, Type::F32, finite_floats(affine.shift.iter().copied())?));
    let shift = graph.buffers.alloc(Buffer::new(vec![shape[dim].clone()], Type::F32, shift));
    let scaled = graph.buffers.alloc(Buffer::new(shape, Type::F32, scaled));

    let mut folded = nest.clone();
    folded.accumulators[0].start = folded.body.add(Node::Load(Access::along(shift, [affine.feature])));
    folded.body.replace(affine.last, Node::Accumulator(0));
    let rescaled = Access { buffer: scaled, indices: weights.indices.clone() };
    let step_loads = nest.body.needed_by(nest.nexts()).filter(|(_, node)| node.as_load() == Some(weights));
    step_loads.for_each(|(load, _)| folded.body.replace(load, Node::Load(rescaled.clone())));
    Some(folded.pruned())
}

/// The bytes of `numbers` as `f32`, if all are finite.
///
/// A tiny one becomes the least normal number: a subnormal one is slow, and a zero would make a NaN of an infinity.
fn finite_floats(numbers: impl Iterator<Item = f64>) -> Option<Vec<u8>> {
    let floats = numbers.map(|number| {
        let least = if number == 0.0 { 0.0 } else { f32::MIN_POSITIVE.into() };
        let float = number.abs().max(least).copysign(number) as f32;
        (number.is_finite() && float.is_finite()).then(|| float.to_le_bytes())
    });
    Some(floats.collect::<Option<Vec<_>>>()?.into_flattened())
}

/// The start of an epilogue that gives `scale * terms + shift`, where `terms` is the sum without its first value.
struct Affine {
    feature: usize,
    scale: Column,
    shift: Column,
    /// The node that gives that value. The rest of the epilogue uses the sum only through it.
    last: NodeId,
}

impl Affine {
    /// Follows the sum through the epilogue, if that scales it by a constant that varies along `feature`.
    fn of(ir: &Ir, graph: &Graph, nest: &Nest, feature: usize) -> Option<Self> {
        let epilogue: Vec<_> = nest.body.needed_by(nest.stored_values()).collect();
        let (sum, _) = epilogue.iter().find(|(_, node)| **node == Node::Accumulator(0))?;
        let shift = column(ir, graph, nest, nest.accumulators[0].start, feature)?;
        let mut affine = Self { feature, scale: vec![1.0; shift.len()], shift, last: *sum };
        while !nest.stored_values().contains(&affine.last) {
            let users: Vec<_> = epilogue.iter().filter(|(_, node)| node.operands().contains(&affine.last)).collect();
            let [&(user, Node::Apply(operation, operands))] = users[..] else { break };
            let &[left, right] = &operands[..] else { break };
            let def = operation.def();
            let is_left = left == affine.last;
            let Some(other) = column(ir, graph, nest, if is_left { right } else { left }, feature) else { break };
            let scales = def == arith::MulF::DEF || (def == arith::DivF::DEF && is_left);
            let shifts = def == arith::AddF::DEF || (def == arith::SubF::DEF && is_left);
            let (Some(apply), true) = (binary(def), scales || shifts) else { break };
            affine.shift.iter_mut().zip(&other).for_each(|(shift, &other)| *shift = apply(*shift, other));
            if scales {
                affine.scale.iter_mut().zip(&other).for_each(|(scale, &other)| *scale = apply(*scale, other));
            }
            affine.last = user;
        }
        // The copy of the weights is not worth one multiplication by a scalar.
        let varies = affine.scale.iter().any(|&scale| scale != affine.scale[0]);
        varies.then_some(affine)
    }
}

/// The value of `node` in each iteration of the loop `feature`, if it is a constant that no other loop changes.
fn column(ir: &Ir, graph: &Graph, nest: &Nest, node: NodeId, feature: usize) -> Option<Column> {
    let length = nest.loops[feature].size.known();
    match &nest.body[node] {
        Node::Constant(attr) => Some(vec![attr.as_float(ir)?.to_f64(); length]),
        Node::Load(access) if graph.buffers[access.buffer].is_constant() => {
            let elements = graph.buffers[access.buffer].elements(ir);
            let numbers = (0..length).map(|position| Some(elements.get(position)?.as_float()?.to_f64()));
            if graph.offset(access) == Index::of_loop(feature) { numbers.collect() } else { None }
        }
        _ => None,
    }
}

fn binary(def: &'static OpDef) -> Option<fn(f64, f64) -> f64> {
    match def {
        _ if def == arith::AddF::DEF => Some(|x, y| x + y),
        _ if def == arith::SubF::DEF => Some(|x, y| x - y),
        _ if def == arith::MulF::DEF => Some(|x, y| x * y),
        _ if def == arith::DivF::DEF => Some(|x, y| x / y),
        _ => None,
    }
}
