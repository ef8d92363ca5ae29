//! Buffers that one iteration makes and only the next one reads.
//!
//! The allocation moves before the loop and gets a twin. Each iteration writes the one that the last did not.

use hashbrown::HashSet;
use tessir_analysis::escape::{Escapes, Event};
use tessir_dialects::memref;
use tessir_ir_core::{Builder, Ir, Mapping, Op, Value};

use super::{Swap, TimeLoop};
use crate::buffers::hoist::Hoist;

pub(super) struct Fresh {
    alloc: memref::Alloc,
    /// The buffer that the loop starts with, if it is free once the first iteration has read it.
    first: Option<Value>,
}

impl Fresh {
    pub(super) fn find(ir: &Ir, time_loop: TimeLoop, escapes: &Escapes, taken: &mut HashSet<Value>) -> Vec<Self> {
        let TimeLoop { op, body } = time_loop;
        let is_within = |base: Value| base.is_defined_within(ir, op);
        let is_argument = |base: Value| base.defining_op(ir).is_none() && base.block(ir) == Some(body);
        let yielded = time_loop.terminator(ir).operands(ir).iter().copied().filter(|value| value.ty(ir).is_memref(ir));
        let handed_on = escapes.leading_to(yielded, |base| is_within(base) && !is_argument(base));
        // What an iteration gets and yields again lives for more than two iterations.
        let long_lived = escapes.leading_to(handed_on.iter().copied().filter(|&base| is_argument(base)), is_within);
        let mut found = Vec::new();
        for alloc in body.ops(ir).filter_map(|inner| memref::Alloc::cast(ir, inner)) {
            let buffer = alloc.result(ir);
            let escapes_loop =
                escapes.fate(buffer).has_any(&[Event::Freed, Event::FreedElsewhere, Event::Stored, Event::Kept]);
            let lives_two_iterations = handed_on.contains(&buffer) && !long_lived.contains(&buffer) && !escapes_loop;
            if lives_two_iterations && Hoist::new(ir, *alloc).is_some() && taken.insert(buffer) {
                let first = first_buffer(ir, time_loop, alloc, escapes).filter(|&first| taken.insert(first));
                found.push(Self { alloc, first });
            }
        }
        found
    }

    pub(super) fn rewrite(&self, ir: &mut Ir, time_loop: TimeLoop) -> Swap {
        Hoist::new(ir, *self.alloc).expect("moving other sizes leaves these movable").apply(ir);
        let one = self.alloc.result(ir);
        let other = self.first.unwrap_or_else(|| {
            let twin = Builder::before(ir, time_loop.op).insert_clone(self.alloc, &mut Mapping::default());
            twin.results(ir)[0]
        });
        let swap = time_loop.add_swap(ir, [one, other]);
        ir.replace_uses(one, swap.current[0]);
        swap
    }
}

/// The operand of the loop in whose place `alloc` is yielded, if it is a like allocation that only the loop still uses.
fn first_buffer(ir: &Ir, time_loop: TimeLoop, alloc: memref::Alloc, escapes: &Escapes) -> Option<Value> {
    let TimeLoop { op, .. } = time_loop;
    let terminator = time_loop.terminator(ir);
    let buffer = alloc.result(ir);
    let yielded = buffer.uses(ir).find(|it| it.user() == terminator)?;
    let from_end = terminator.operands(ir).len() - yielded.position();
    let first = op.operands(ir)[op.operands(ir).len() - from_end];
    let first_alloc = memref::Alloc::defining(ir, first).filter(|it| it.block(ir) == op.block(ir))?;
    let is_alike = first_alloc.operands(ir) == alloc.operands(ir) && first_alloc.alignment(ir) >= alloc.alignment(ir);
    let is_earlier = |user: Op| {
        op.block(ir).and_then(|block| user.ancestor_in(ir, block)).is_some_and(|user| user.is_before(ir, op))
    };
    let others = escapes.mentions(first).iter().filter(|it| !is_earlier(it.op) || !it.events.is_contained());
    (is_alike && others.count() == 1).then_some(first)
}
