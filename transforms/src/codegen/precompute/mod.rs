//! Constant folding of whole stages, such as the scales of a batch norm or a normalisation of weights.
//!
//! ```text
//! gain[f] = gamma[f] / sqrt(variance[f] + 1e-5)    =>    gain is a constant
//! ```
//!
//! The results can then be packed and folded like any weights. The invariant is that the work and the new bytes stay
//! in proportion to the constants of the input, so neither the compile time nor the program can blow up.

mod evaluate;

use hashbrown::HashSet;
use tessir_ir_core::Ir;

use super::graph::{BufferId, Graph, LoopKind, Nest, Node, Role, flat_constant};
use super::tuning::Tuning;

/// Each element of a constant allows so many nodes to be evaluated.
const STEPS_PER_ELEMENT: f64 = 32.0;
/// Each byte of a constant allows so many bytes of results: a copy, and some statistics of it.
const BYTES_PER_BYTE: f64 = 1.125;

/// Replaces each stage that reads only constants with its results, as far as the budget goes.
pub(super) fn precompute(ir: &Ir, graph: &mut Graph, tuning: &Tuning) {
    let mut budget = Budget::default();
    for stage in std::mem::take(&mut graph.stages) {
        if is_constant(ir, graph, &stage.nest, tuning)
            && budget.spend(ir, graph, &stage.nest)
            && let Some(results) = evaluate::run(ir, graph, &stage.nest)
        {
            for (written, bytes) in stage.nest.buffers_written().zip(results) {
                let buffer = &mut graph.buffers[written];
                buffer.role = Role::Constant(flat_constant(ir, buffer.element, bytes));
            }
        } else {
            graph.stages.push(stage);
        }
    }
}

/// Whether `nest` fills temporaries whole, from constants, with ops that give the same bits here as in machine code.
fn is_constant(ir: &Ir, graph: &Graph, nest: &Nest, tuning: &Tuning) -> bool {
    let outputs = nest.volume(&nest.loops_of(LoopKind::Parallel));
    let fills_temporaries = nest.buffers_written().all(|written| {
        let buffer = &graph.buffers[written];
        let has_whole_bytes = matches!(buffer.element.bit_width(ir), Some(8 | 16 | 32 | 64));
        buffer.role == Role::Temporary && buffer.length() == outputs && has_whole_bytes
    });
    let is_known = |node: &Node| match node {
        Node::Load(access) => graph.buffers[access.buffer].is_constant(),
        Node::Apply(operation, _) => tuning.fast_math || operation.profile(ir).is_exact,
        Node::Constant(_) | Node::Index(_) | Node::Accumulator(_) => true,
        Node::Scalar(_) | Node::PairProduct(_) => false,
    };
    let is_static = nest.loops.iter().all(|each| matches!(each.size.fixed(), Some(1..)));
    fills_temporaries && is_static && nest.loads().next().is_some() && nest.body.nodes().iter().all(is_known)
}

/// The work and the bytes that are still allowed. Each constant of the input adds its share when it is first read.
#[derive(Default)]
struct Budget {
    /// The buffers that have added their share, and the results, which add none.
    counted: HashSet<BufferId>,
    steps: f64,
    bytes: f64,
}

impl Budget {
    /// Takes the cost of `nest`, and says whether there was enough.
    fn spend(&mut self, ir: &Ir, graph: &Graph, nest: &Nest) -> bool {
        for buffer in nest.buffers_read() {
            if self.counted.insert(buffer) {
                self.steps += graph.estimate(&graph.buffers[buffer].length()) * STEPS_PER_ELEMENT;
                self.bytes += graph.bytes(ir, buffer) * BYTES_PER_BYTE;
            }
        }
        let steps = graph.points(nest, &nest.all_loops()) * nest.body.nodes().len() as f64;
        let bytes: f64 = nest.buffers_written().map(|buffer| graph.bytes(ir, buffer)).sum();
        if steps > self.steps || bytes > self.bytes {
            return false;
        }
        self.steps -= steps;
        self.bytes -= bytes;
        self.counted.extend(nest.buffers_written());
        true
    }
}
