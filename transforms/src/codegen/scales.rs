//! Folds a constant scale and shift of each feature, such as a batch norm, into the weights of the product before it.
//!
//! ```text
//! y[p, f] = ((sum over k of x[p, k] * w[k, f]) - mean[f]) * gain[f]
//!     =>  y[p, f] = shift[f] + sum over k of x[p, k] * scaled[k, f]
//! ```
//!
//! It rounds differently, so it needs `fast-math`. A product stays as it is if a new constant would not be finite.

use hashbrown::HashMap;
use tessir_dialects::{arith, math};
use tessir_ir_core::{Ir, OpDef, Type};

use super::fuse::buffers_read;
use super::graph::{Access, Buffer, BufferId, Graph, Index, LoopKind, Nest, Node, NodeId, Role};
use super::plan::{Product, flat_constant};
use super::widen::Operation;

/// Longer vectors are not computed at compile time.
const MOST_FEATURES: usize = 1 << 16;

/// One number for each iteration of a loop.
type Column = Vec<f64>;

/// Folds what it can, and leaves the stages that computed the scales unused.
pub(super) fn fold_scales(ir: &Ir, graph: &mut Graph) {
    let mut known = Known { ir, columns: HashMap::new() };
    let readers = graph.stages.iter().flat_map(|stage| buffers_read(&stage.nest));
    let mut is_shared = HashMap::new();
    readers.for_each(|buffer| _ = is_shared.entry(buffer).and_modify(|shared| *shared = true).or_insert(false));
    for position in 0..graph.stages.len() {
        let nest = graph.stages[position].nest.clone();
        known.observe(graph, &nest);
        // Weights that several products share would be stored once for each.
        if let Some(Product { weights, .. }) = Product::of(graph, &nest)
            && !is_shared[&weights.buffer]
            && let Some(folded) = fold(&known, graph, &nest, weights)
        {
            graph.stages[position].nest = folded;
        }
    }
}

fn fold(known: &Known, graph: &mut Graph, nest: &Nest, weights: &Access) -> Option<Nest> {
    let shape = graph.buffers[weights.buffer].shape.clone();
    let (dim, affine) = weights.indices.iter().enumerate().find_map(|(dim, index)| {
        let feature = index.as_loop()?;
        let is_whole = nest.loops[feature].kind == LoopKind::Parallel && nest.loops[feature].size == shape[dim];
        if is_whole { Some((dim, Affine::of(known, graph, nest, feature)?)) } else { None }
    })?;

    let (strides, _) = graph.buffers[weights.buffer].strides_and_length();
    let elements = graph.buffers[weights.buffer].elements(known.ir);
    let (numbers, _) = elements.bytes().as_chunks();
    let runs = numbers.chunks(strides[dim].known()).zip(affine.scale.iter().cycle());
    let scaled = runs.flat_map(|(run, scale)| run.iter().map(move |&it| f64::from(f32::from_le_bytes(it)) * scale));
    let scaled = Role::Constant(flat_constant(known.ir, Type::F32, finite_floats(scaled)?));
    let shift = Role::Constant(flat_constant(known.ir, Type::F32, finite_floats(affine.shift.iter().copied())?));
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
    fn of(known: &Known, graph: &Graph, nest: &Nest, feature: usize) -> Option<Self> {
        let epilogue: Vec<_> = nest.body.needed_by(nest.stored_values()).collect();
        let (sum, _) = epilogue.iter().find(|(_, node)| **node == Node::Accumulator(0))?;
        let shift = known.column(graph, nest, nest.accumulators[0].start, feature)?;
        let mut affine = Self { feature, scale: vec![1.0; shift.len()], shift, last: *sum };
        while !nest.stored_values().contains(&affine.last) {
            let users: Vec<_> = epilogue.iter().filter(|(_, node)| node.operands().contains(&affine.last)).collect();
            let [&(user, Node::Apply(operation, operands))] = users[..] else { break };
            let &[left, right] = &operands[..] else { break };
            let def = operation.def();
            let is_left = left == affine.last;
            let Some(other) = known.column(graph, nest, if is_left { right } else { left }, feature) else { break };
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

/// The temporaries of one dimension that are computed from constants alone.
struct Known<'a> {
    ir: &'a Ir,
    columns: HashMap<BufferId, Column>,
}

impl Known<'_> {
    fn observe(&mut self, graph: &Graph, nest: &Nest) {
        let ([only], [store], false) = (&nest.loops[..], &nest.stores[..], nest.reduces()) else { return };
        let is_whole = graph.buffers[store.access.buffer].length() == only.size;
        if is_whole
            && graph.offset(&store.access) == Index::of_loop(0)
            && let Some(column) = self.column(graph, nest, store.value, 0)
        {
            self.columns.insert(store.access.buffer, column);
        }
    }

    /// The values of `root` along the loop `feature`, if they are known floats and no other loop changes them.
    fn column(&self, graph: &Graph, nest: &Nest, root: NodeId, feature: usize) -> Option<Column> {
        let length = usize::try_from(nest.loops[feature].size.fixed()?).ok().filter(|&it| it <= MOST_FEATURES)?;
        let mut columns: HashMap<NodeId, Column> = HashMap::new();
        for (id, node) in nest.body.needed_by([root]) {
            let column = match node {
                Node::Constant(attr) => vec![attr.as_float(self.ir)?.to_f64(); length],
                Node::Load(access) if graph.offset(access) == Index::of_loop(feature) => {
                    self.load(graph, access.buffer, length)?
                }
                Node::Apply(operation, operands) => {
                    evaluate(operation, &operands.iter().map(|operand| &columns[operand]).collect::<Vec<_>>())?
                }
                _ => return None,
            };
            columns.insert(id, column);
        }
        columns.remove(&root)
    }

    /// The first `length` elements of a buffer.
    fn load(&self, graph: &Graph, id: BufferId, length: usize) -> Option<Column> {
        let buffer = &graph.buffers[id];
        if !buffer.is_constant() || buffer.element != Type::F32 {
            return Some(self.columns.get(&id)?.get(..length)?.to_vec());
        }
        let elements = buffer.elements(self.ir);
        let (numbers, _) = elements.bytes().as_chunks();
        Some(numbers.get(..length)?.iter().map(|&bytes| f32::from_le_bytes(bytes).into()).collect())
    }
}

/// What the ops of a norm give, rounded to `f32`.
fn evaluate(operation: &Operation, operands: &[&Column]) -> Option<Column> {
    if operation.result() != Type::F32 {
        return None;
    }
    let rounded = |number: f64| f64::from(number as f32);
    match operands {
        [only] => unary(operation.def()).map(|apply| only.iter().map(|&it| rounded(apply(it))).collect()),
        [left, right] => {
            let apply = binary(operation.def())?;
            Some(left.iter().zip(*right).map(|(&left, &right)| rounded(apply(left, right))).collect())
        }
        _ => None,
    }
}

fn unary(def: &'static OpDef) -> Option<fn(f64) -> f64> {
    match def {
        _ if def == arith::TruncF::DEF => Some(|x| x),
        _ if def == arith::NegF::DEF => Some(|x| -x),
        _ if def == math::Sqrt::DEF => Some(f64::sqrt),
        _ if def == math::Rsqrt::DEF => Some(|x| x.sqrt().recip()),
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
