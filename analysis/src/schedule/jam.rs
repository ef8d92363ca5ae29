//! The schedules in which several iterations of a loop run side by side: unroll-and-jam, and vectorisation.
//!
//! ```text
//! for i:                      for i step 2:
//!   A(i)                        A(i); A(i + 1)
//!   for j: B(i, j)      =>      for j: B(i, j); B(i + 1, j)
//! ```
//!
//! Here `A` gets the time `(i floordiv 2, 0)` and `B` the time `(i floordiv 2, 1, j, 0)`. Vectorisation is the same
//! with a time for each op, as all lanes finish one op before any starts the next.

use hashbrown::HashMap;
use tessir_dialects::affine::For;
use tessir_ir_core::{Block, Ir, Op};

use super::{LoopNest, Refusal, Time};
use crate::access::Index;

/// A part of a loop body, as unroll-and-jam sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(hidden)]
pub enum Segment {
    /// Ops that run for one iteration after the other.
    Straight(Vec<Op>),
    /// A loop that has the same bounds in all iterations, so that they can share it.
    Shared(For),
}

/// The parts of `block`, which is the body of `root` or of a shared loop within it. The last part is always
/// straight, and may be empty.
#[doc(hidden)]
pub fn segments(ir: &Ir, root: For, block: Block) -> Vec<Segment> {
    let is_shared = |inner: &For| {
        inner.lower_operands(ir).iter().chain(inner.upper_operands(ir)).all(|&operand| {
            let owner = operand.block(ir).and_then(|block| For::cast(ir, block.parent(ir)?));
            let is_inner_variable = owner.is_some_and(|owner| owner != root && owner.induction_variable(ir) == operand);
            is_inner_variable || !operand.is_defined_within(ir, *root)
        })
    };
    let mut segments = Vec::new();
    let mut straight = Vec::new();
    for op in block.ops_before_terminator(ir) {
        match For::cast(ir, op).filter(is_shared) {
            Some(inner) => segments.extend([Segment::Straight(std::mem::take(&mut straight)), Segment::Shared(inner)]),
            None => straight.push(op),
        }
    }
    segments.push(Segment::Straight(straight));
    segments
}

impl LoopNest {
    /// Whether each `factor` iterations of the root can share the inner loops whose bounds are the same for all.
    pub fn can_jam(&self, ir: &Ir, factor: u32) -> Result<(), Refusal> {
        let body = self.root.body(ir);
        let parts = segments(ir, self.root, body);
        let last_shared = parts.iter().rev().find_map(|part| match part {
            Segment::Shared(inner) => Some(**inner),
            Segment::Straight(_) => None,
        });
        // With no shared loop this is plain unrolling, which changes no order.
        let Some(last_shared) = last_shared else { return Ok(()) };
        // An iteration gets its carried values only once the previous one has ended.
        let comes_last = |user: Op| user.ancestor_in(ir, body).is_some_and(|user| last_shared.is_before(ir, user));
        if !self.root.iter_args(ir).iter().all(|carried| carried.users(ir).all(comes_last)) {
            return Err(Refusal::CarriedValue);
        }
        let mut times = HashMap::new();
        self.time_segments(ir, body, &self.time_of_strip(factor), 1, &mut times);
        self.check(|access| self.path_to(ir, access.op()).iter().find_map(|op| times.get(op)).cloned())
    }

    /// Gives each op of a straight segment within `block` its time.
    fn time_segments(&self, ir: &Ir, block: Block, outer: &Time, level: usize, times: &mut HashMap<Op, Time>) {
        for (position, segment) in segments(ir, self.root, block).into_iter().enumerate() {
            let mut time = outer.clone();
            time.push((position as i64).into());
            match segment {
                Segment::Straight(ops) => times.extend(ops.into_iter().map(|op| (op, time.clone()))),
                Segment::Shared(inner) => {
                    time.push(Index::of_loop(level));
                    self.time_segments(ir, inner.body(ir), &time, level + 1, times);
                }
            }
        }
    }

    /// Whether memory lets each `lanes` iterations of the root run op by op, if they take the same way through the
    /// loops and branches within.
    pub fn can_vectorize(&self, ir: &Ir, lanes: u32) -> Result<(), Refusal> {
        let positions: HashMap<Op, i64> = self.root.walk(ir).zip(0..).collect();
        let strip = self.time_of_strip(lanes);
        self.check(|access| {
            let mut time = strip.clone();
            for (level, inner) in access.loops().into_iter().enumerate().skip(1) {
                For::cast(ir, inner)?;
                time.extend([positions[&inner].into(), Index::of_loop(level)]);
            }
            time.push(positions[&access.op()].into());
            Some(time)
        })
    }

    /// The number of the strip of `width` iterations that the root is in, as the start of a time.
    ///
    /// Where that cannot be stated the time is empty. All iterations then count as one strip, which is only stricter.
    fn time_of_strip(&self, width: u32) -> Time {
        self.strip_number(width).into_iter().collect()
    }

    fn strip_number(&self, width: u32) -> Option<Index> {
        let range = self.range_of(self.root).ok()?;
        let [first] = range.lower() else { return None };
        if range.trip_count().is_some_and(|trips| trips <= width.into()) {
            return None;
        }
        Index::of_loop(0).minus(first)?.floor_div(range.step().checked_mul(width.into())?, &[])
    }
}
