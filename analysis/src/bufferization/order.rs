//! The order in which operands are decided. Of two that exclude each other, the first is used in place.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use tessir_dialects::interfaces::Reading;
use tessir_ir_core::Trait;

use super::graph::Graph;
use super::ids::OperandId;

/// Which operands get the first chance to be used in place. Every order gives a correct program.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Heuristic {
    /// The last op first, which usually copies least.
    #[default]
    BottomUp,
    /// The first op first.
    TopDown,
    /// First the operands whose buffers reach a terminator, then the others, each bottom-up.
    BottomUpFromTerminators,
    /// A random order, which the seed fixes.
    Fuzzer,
}

pub(super) fn decision_order(graph: &Graph, heuristic: Heuristic, seed: u64) -> Vec<OperandId> {
    let mut order: Vec<OperandId> = graph.operand_ids().filter(|&id| graph.operands[id].needs_decision()).collect();
    match heuristic {
        Heuristic::TopDown => {}
        Heuristic::BottomUp => sort_bottom_up(graph, &mut order),
        Heuristic::BottomUpFromTerminators => {
            sort_bottom_up(graph, &mut order);
            let reaches_terminator = graph.operands_leading_to(|it| it.at.user().has(graph.ir, Trait::Terminator));
            order.sort_by_key(|&id| !reaches_terminator[id]);
        }
        Heuristic::Fuzzer => fastrand::Rng::with_seed(seed).shuffle(&mut order),
    }
    order
}

/// Sorts the last op first. Two kinds of operand are cheap to copy, so they come after all else in their loop.
///
/// - What is yielded to the next iteration: one copy of it saves one at each write that its buffer would conflict with.
/// - A write that needs no old contents: its new buffer has nothing copied. It still comes before the ops above the
///   loop, or it would allocate in every iteration to save one allocation before the loop.
fn sort_bottom_up(graph: &Graph, order: &mut [OperandId]) {
    order.sort_by_cached_key(|&id| {
        let operand = &graph.operands[id];
        let overwrites = operand.is_write && operand.reading == Reading::Never;
        let definitions = graph.aliases(id).iter().map(|&alias| graph.tensors[alias].defined_at);
        let time = definitions.fold(operand.span.start, Ord::min);
        let turn = if overwrites { graph.timeline.loop_start(operand.scope) } else { time };
        (Reverse(turn), overwrites, Reverse(time))
    });
}
