//! Estimates the heap that a block of ops on tensors will need once it is bufferized.

use hashbrown::HashMap;
use tessir_dialects::interfaces::tied_init;
use tessir_dialects::linalg::Structured;
use tessir_dialects::tensor::{Cast, CollapseShape, Empty, ExpandShape, ExtractSlice};
use tessir_ir_core::{Block, Ir, Op, Trait, Type, Value};

/// Wide enough that no sum of sizes overflows.
pub(super) type Bytes = u128;

/// What a dynamic size is taken to be.
pub(super) const ASSUMED_SIZE: i64 = 4;

/// The ops of a block, each with the buffer that it makes.
pub(super) struct Timeline {
    steps: Vec<Step>,
    positions: HashMap<Op, usize>,
}

pub(super) struct Step {
    pub(super) op: Op,
    /// The size of the op's results, or 0 if they need no buffer.
    pub(super) bytes: Bytes,
    /// The position from which they count: the op's own, or the next if they overwrite an operand.
    pub(super) first: usize,
    /// The position of the last use of them, or of a view of them.
    pub(super) last: usize,
    pub(super) use_count: usize,
    pub(super) live_during: Bytes,
    pub(super) live_after: Bytes,
    /// The size of the buffers that the op is the last to use.
    pub(super) dying: Bytes,
}

impl Timeline {
    pub(super) fn of(ir: &Ir, block: Block) -> Self {
        let step = |(position, op): (usize, Op)| Step {
            op,
            bytes: if needs_buffer(ir, op) { op.results(ir).iter().map(|it| size_of(ir, it.ty(ir))).sum() } else { 0 },
            first: position,
            last: position,
            use_count: op.results(ir).iter().map(|result| result.uses(ir).count()).sum(),
            live_during: 0,
            live_after: 0,
            dying: 0,
        };
        let (steps, positions) = (block.ops(ir).enumerate().map(step).collect(), block.ops(ir).zip(0..).collect());
        let mut timeline = Self { steps, positions };
        timeline.find_last_uses(ir, block);
        timeline.add_up(ir);
        timeline
    }

    pub(super) fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The position of the op that defines `value`, if that is in the block.
    pub(super) fn definition(&self, ir: &Ir, value: Value) -> Option<usize> {
        self.positions.get(&value.defining_op(ir)?).copied()
    }

    fn find_last_uses(&mut self, ir: &Ir, block: Block) {
        for position in (0..self.steps.len()).rev() {
            let users = self.steps[position].op.results(ir).iter().flat_map(|result| result.users(ir));
            let needed_until = |user: Op| match user.ancestor_in(ir, block).map(|user| self.positions[&user]) {
                Some(view) if is_view(ir, user) => self.steps[view].last,
                in_block => in_block.unwrap_or(self.steps.len() - 1),
            };
            let (last, bytes) = (users.map(needed_until).fold(position, usize::max), self.steps[position].bytes);
            self.steps[position].last = last;
            self.steps[last].dying += bytes;
        }
    }

    fn add_up(&mut self, ir: &Ir) {
        // For each op, the one that made the buffer which it views; itself if it is no view.
        let (mut owners, mut live) = (Vec::with_capacity(self.steps.len()), 0);
        for position in 0..self.steps.len() {
            let Step { op, bytes, dying, .. } = self.steps[position];
            let owner = |&value: &Value| self.definition(ir, value).map(|definition| owners[definition]);
            let mut buffers = overwritable_operands(ir, op).iter().filter_map(owner).map(|it: usize| &self.steps[it]);
            let is_in_place = buffers.any(|buffer| buffer.last == position && buffer.bytes == bytes);
            let viewed = op.operands(ir).first().filter(|_| is_view(ir, op)).and_then(owner);
            owners.push(viewed.unwrap_or(position));

            let step = &mut self.steps[position];
            step.first += usize::from(is_in_place);
            step.live_during = if is_in_place { live } else { live + bytes };
            live = live + bytes - dying;
            step.live_after = live;
        }
    }
}

fn is_view(ir: &Ir, op: Op) -> bool {
    [Cast::DEF, CollapseShape::DEF, ExpandShape::DEF, ExtractSlice::DEF].contains(&op.def(ir))
}

/// An empty tensor is counted from the op that fills it.
fn needs_buffer(ir: &Ir, op: Op) -> bool {
    !is_view(ir, op) && !op.has(ir, Trait::ConstantLike) && Empty::cast(ir, op).is_none()
}

fn size_of(ir: &Ir, ty: Type) -> Bytes {
    let Some(shape) = ty.shape(ir).filter(|_| ty.is_tensor(ir)) else { return 0 };
    let element = ty.element_or_self(ir).bit_width(ir).unwrap_or(64).div_ceil(8);
    let sizes = shape.iter().map(|size| size.fixed().unwrap_or(ASSUMED_SIZE).unsigned_abs());
    sizes.fold(element.into(), u64::saturating_mul).into()
}

/// The operands whose buffers can take the result, if they are as large and are not needed later.
fn overwritable_operands(ir: &Ir, op: Op) -> &[Value] {
    let is_elementwise = |op: Structured| {
        let maps = op.indexing_maps(ir);
        op.is_parallel(ir) && maps.iter().all(|map| !map.is_permutation(ir) || Some(map) == maps.last())
    };
    if Structured::cast(ir, op).is_some_and(is_elementwise) {
        return op.operands(ir);
    }
    let init = op.results(ir).first().and_then(|&result| tied_init(ir, result));
    init.map_or(&[], |init| std::slice::from_ref(&op.operands(ir)[init.position()]))
}
