//! Reads a function into a plan, from the inside out.
//!
//! The regions of an op are decided before the block that holds it. That block then sees no more of the op than its
//! results, and whose buffers each of them may have.

mod calls;
mod handovers;
mod kept;

use hashbrown::{HashMap, HashSet};
use smallvec::{SmallVec, smallvec};
use tessir_analysis::escape::Escapes;
use tessir_analysis::{BufferOrigins, Liveness, Origin};
use tessir_dialects::interfaces::{AllocationKind, Call, Recurrence, RegionFlow, Target, Transfer, returns};
use tessir_ir_core::{Block, Ir, Op, Predecessors, Value};

use super::convention::Signatures;
use super::decide::BlockPlan;
use super::ownership::Ownership;
use super::plan::{BufferFlow, Ending, Holder, HolderId, HolderKind, Output, Plan, Route, Site};
use super::untracked::{Untracked, is_opaque};

/// A buffer that moves into a branching op needs a free in each region. To keep the code linear, captured buffers move
/// only if the op has at most this many regions, or captures at most this many buffers.
const FEW: usize = 8;

impl Plan {
    pub(super) fn new(
        ir: &Ir,
        function: Op,
        escapes: &Escapes,
        untracked: &Untracked,
        signatures: &Signatures,
    ) -> Self {
        let origins = BufferOrigins::with_calls(ir, function, |result| signatures.returned_operand(ir, result));
        let buffers = Buffers { ir, origins: &origins, untracked };
        let mut scan = Scan {
            ir,
            buffers,
            signatures,
            liveness: &Liveness::new(ir, function, |value| buffers.followed(value)),
            kept: kept::kept_bases(ir, function, &origins, escapes, signatures),
            plan: Self {
                function,
                holders: Vec::new(),
                handovers: Vec::new(),
                comparisons: Vec::new(),
                outputs: Vec::new(),
                ownership: Ownership::default(),
            },
            holders: HashMap::new(),
            open_blocks: HashMap::new(),
            owner_count: 0,
        };
        scan.function(function);
        scan.plan.ownership = scan.plan.find_ownership();
        scan.plan
    }
}

#[derive(Clone, Copy)]
struct Buffers<'a> {
    ir: &'a Ir,
    origins: &'a BufferOrigins,
    untracked: &'a Untracked,
}

impl Buffers<'_> {
    /// The base of `value`, if that is a memref which may own a buffer or keep one alive.
    fn followed(self, value: Value) -> Option<Value> {
        let base = value.ty(self.ir).is_memref(self.ir).then(|| self.origins.base(value))?;
        let origin = self.origins.origin(self.ir, base);
        let outlives_uses =
            matches!(origin, Origin::Argument | Origin::Global | Origin::Allocated(AllocationKind::Stack));
        (!outlives_uses && !self.untracked.contains(base)).then_some(base)
    }

    fn followed_bases(self, values: &[Value]) -> Vec<Value> {
        values.iter().copied().filter(|&value| self.followed(value) == Some(value)).collect()
    }
}

/// An op, in its block, at its time.
#[derive(Clone, Copy)]
struct Here {
    op: Op,
    block: Block,
    time: usize,
}

struct Scan<'a> {
    ir: &'a Ir,
    buffers: Buffers<'a>,
    signatures: &'a Signatures,
    liveness: &'a Liveness,
    /// The bases whose buffers code that cannot be seen may hold.
    kept: HashSet<Value>,
    plan: Plan,
    holders: HashMap<(Block, Value), HolderId>,
    /// The blocks that are not decided yet.
    open_blocks: HashMap<Block, BlockPlan>,
    owner_count: usize,
}

/// The transfers of an op, by their senders.
type Transfers = HashMap<Op, SmallVec<[Transfer; 2]>>;

impl Scan<'_> {
    /// Each memref result has a holder outside the function, to which all returns hand over.
    fn function(&mut self, function: Op) {
        let ir = self.ir;
        let origins = self.buffers.origins;
        let body = function.regions(ir)[0];
        let argument_of = |base: Value| (origins.origin(ir, base) == Origin::Argument).then(|| base.position(ir));
        let ends: Vec<_> = returns(ir, body).collect();
        let returned = ends.first().map_or(&[][..], |end| end.operands(ir));
        for (position, &value) in returned.iter().enumerate().filter(|(_, value)| value.ty(ir).is_memref(ir)) {
            let is_same = |base: &Value| ends.iter().all(|end| origins.base(end.operands(ir)[position]) == *base);
            let same_as = Some(origins.base(value)).filter(is_same).and_then(argument_of);
            let holder =
                self.add_holder(function.block(ir).expect("a module holds it"), value, HolderKind::Received, 0);
            let is_kept = ends.iter().any(|end| self.kept.contains(&origins.base(end.operands(ir)[position])));
            self.plan.outputs.push(Output { position, holder, arguments: Vec::new(), same_as, is_kept });
        }
        let blocks = self.open_regions(function, &[], HolderKind::Outside, &[]);
        self.plan_regions(&blocks, &Transfers::new());
        let holders: Vec<_> = self.plan.outputs.iter().map(|output| output.holder).collect();
        for (output, sources) in self.plan.take_sources(&holders).into_iter().enumerate() {
            self.plan.outputs[output].arguments = sources.outside.into_iter().filter_map(argument_of).collect();
            self.plan[holders[output]].sources.extend(sources.earlier);
        }
    }

    fn add_holder(&mut self, block: Block, value: Value, kind: HolderKind, defined_at: usize) -> HolderId {
        self.plan.holders.push(Holder::new(value, block, kind, defined_at));
        HolderId(self.plan.holders.len() - 1)
    }

    /// Adds the holder of `value` in `block`.
    fn hold(&mut self, block: Block, value: Value, kind: HolderKind, defined_at: usize) -> HolderId {
        let id = self.add_holder(block, value, kind, defined_at);
        let block_plan = self.open_blocks.get_mut(&block).expect("the block is open");
        block_plan.holders.push(id);
        if self.kept.contains(&value) {
            self.plan[id].last_use = block_plan.ops.len();
        }
        self.owner_count += usize::from(kind == HolderKind::Owner);
        self.holders.insert((block, value), id);
        id
    }

    /// Adds a holder for an untracked `result`, if a pool is to take its buffer. No use and no handover sees it.
    fn hold_for_pool(&mut self, here: Here, result: Value, kind: HolderKind) -> Option<HolderId> {
        let destination = self.buffers.untracked.pooled(result)?;
        let next = here.op.next(self.ir).expect("the op is no terminator");
        let id = self.add_holder(here.block, result, kind, here.time);
        self.plan[id].ending = Ending::Pooled(next, destination);
        Some(id)
    }

    /// The holder of the base of `value`. An argument of the function gets one only once it is handed on.
    fn holder(&mut self, block: Block, value: Value) -> Option<HolderId> {
        let base = value.ty(self.ir).is_memref(self.ir).then(|| self.buffers.origins.base(value))?;
        let known = self.holders.get(&(block, base)).copied();
        if known.is_none() && self.buffers.origins.origin(self.ir, base) == Origin::Argument {
            return Some(self.hold(block, base, HolderKind::Outside, 0));
        }
        known
    }

    fn holders_of(&mut self, block: Block, values: &[Value]) -> SmallVec<[HolderId; 2]> {
        values.iter().filter_map(|&value| self.holder(block, value)).collect()
    }

    /// The holder of a result or an argument that takes its buffer from a handover.
    fn receiver(&self, value: Value) -> Option<HolderId> {
        self.holders
            .get(&(value.block(self.ir)?, value))
            .copied()
            .filter(|&id| self.plan[id].kind == HolderKind::Received)
    }

    /// Gives the blocks of `op` the holders that they start with, and returns them in the order of a run.
    fn open_regions(
        &mut self,
        op: Op,
        captured: &[Value],
        captured_kind: HolderKind,
        inputs: &[HolderId],
    ) -> Vec<Block> {
        let ir = self.ir;
        let blocks: Vec<_> = op.regions(ir).iter().flat_map(|region| region.reverse_post_order(ir)).collect();
        for &block in &blocks {
            self.open_blocks.insert(block, BlockPlan::new(block.ops(ir).collect()));
            let (live, kind) = match (block.is_entry(ir), captured_kind) {
                (true, HolderKind::Received) => (captured, HolderKind::Received),
                (true, _) => (self.liveness.live_in(block), HolderKind::Outside),
                (false, _) => (self.liveness.live_in(block), HolderKind::Received),
            };
            for &value in live {
                self.hold(block, value, kind, 0);
            }
            for argument in self.buffers.followed_bases(block.arguments(ir)) {
                if self.buffers.origins.origin(ir, argument) == Origin::Joined {
                    self.hold(block, argument, HolderKind::Received, 0);
                } else {
                    let borrower = self.hold(block, argument, HolderKind::Borrower, 0);
                    self.plan[borrower].inflow.extend_from_slice(inputs);
                    self.forbid_move(inputs);
                }
            }
        }
        blocks
    }

    fn plan_regions(&mut self, blocks: &[Block], transfers: &Transfers) {
        let ir = self.ir;
        let mut predecessors = None;
        for &block in blocks {
            if block.is_entry(ir) {
                predecessors = block.next(ir).and(block.region(ir)).map(|region| Predecessors::new(ir, region));
            }
            for (op, time) in block.ops(ir).zip(1..) {
                let here = Here { op, block, time };
                match op.next(ir) {
                    Some(_) => self.op(here),
                    None => self.exits(here, transfers, predecessors.as_ref()),
                }
            }
        }
        let block_plan = blocks.iter().filter_map(|block| self.open_blocks.remove_entry(block)).collect();
        self.plan.decide(block_plan);
    }

    fn note_use(&mut self, here: Here, value: Value) {
        let Some(&id) = self.buffers.followed(value).and_then(|base| self.holders.get(&(here.block, base))) else {
            return;
        };
        let holder = &mut self.plan[id];
        holder.movable_at = (holder.last_use < here.time).then_some(here.time);
        holder.last_use = holder.last_use.max(here.time);
    }

    /// Stops the op that used `holders` last from taking their buffers over.
    fn forbid_move(&mut self, holders: &[HolderId]) {
        holders.iter().for_each(|&id| self.plan[id].movable_at = None);
    }

    /// Notes the uses of an op that is no terminator, and gives its results their holders.
    fn op(&mut self, here: Here) {
        let ir = self.ir;
        let op = here.op;
        let captured = if op.regions(ir).is_empty() { Vec::new() } else { self.liveness.captured(ir, op) };
        op.operands(ir).iter().chain(&captured).for_each(|&value| self.note_use(here, value));
        if let Some(call) = op.interface::<dyn Call>(ir) {
            return self.call_results(here, call);
        }
        for &result in op.results(ir) {
            self.hold_for_pool(here, result, HolderKind::Owner);
        }
        let inputs = || [op.operands(ir), &captured].concat();
        let mut joined = Vec::new();
        for result in self.buffers.followed_bases(op.results(ir)) {
            match self.buffers.origins.origin(ir, result) {
                Origin::Allocated(_) => _ = self.hold(here.block, result, HolderKind::Owner, here.time),
                Origin::Joined => joined.push(self.hold(here.block, result, HolderKind::Received, here.time)),
                _ => {
                    let sources = self.holders_of(here.block, &inputs());
                    self.forbid_move(&sources);
                    let borrower = self.hold(here.block, result, HolderKind::Borrower, here.time);
                    self.plan[borrower].sources = sources;
                }
            }
        }
        if op.regions(ir).is_empty() {
            joined.into_iter().for_each(|result| self.choice(here, result));
        } else if !is_opaque(ir, op) {
            self.regions(here, &captured, &joined);
        }
    }

    fn choice(&mut self, here: Here, result: HolderId) {
        let options = &here.op.operands(self.ir)[1..];
        self.plan[result].sources = self.holders_of(here.block, options);
        let flow =
            |&value: &Value| BufferFlow::new(value, self.holder(here.block, value), smallvec![result], Route::Operand);
        let flows = options.iter().map(flow).collect();
        self.add_handover(here, Site::Choice(here.op), flows);
    }

    /// Hands buffers into the regions of an op, decides those, and finds the sources of its joined `results`.
    fn regions(&mut self, here: Here, captured: &[Value], results: &[HolderId]) {
        let ir = self.ir;
        let op = here.op;
        let flow = op.interface::<dyn RegionFlow>(ir);
        let mut transfers = Transfers::new();
        for transfer in flow.map(|flow| flow.transfers(ir, op)).unwrap_or_default() {
            transfers.entry(transfer.sender()).or_default().push(transfer);
        }
        let entering = transfers.get(&op).map_or(&[][..], SmallVec::as_slice);
        let runs_one_region = flow.is_some_and(|flow| flow.recurrence(ir, op) == Recurrence::AtMostOne)
            && entering.iter().all(|transfer| transfer.target() != Target::Exit(op));
        let takes_captured = runs_one_region && op.regions(ir).len().min(captured.len()) <= FEW;
        let inputs = self.holders_of(here.block, &[op.operands(ir), captured].concat());
        let captured_kind = if takes_captured { HolderKind::Received } else { HolderKind::Outside };
        let blocks = self.open_regions(op, captured, captured_kind, &inputs);

        let mut flows = self.transferred(here.block, entering);
        if takes_captured {
            for &value in captured {
                let entries = blocks.iter().filter(|block| block.is_entry(ir));
                let receivers = entries.map(|&entry| self.holders[&(entry, value)]).collect();
                flows.push(BufferFlow::new(value, self.holder(here.block, value), receivers, Route::InScope));
            }
        }
        self.add_handover(here, Site::Entry(op), flows);
        let owners_before = self.owner_count;
        self.plan_regions(&blocks, &transfers);
        if results.is_empty() && self.owner_count == owners_before {
            // One free after the op is as early as one in each region.
            self.forbid_move(&inputs);
        }
        for (&result, sources) in results.iter().zip(self.plan.take_sources(results)) {
            let outside = self.holders_of(here.block, &sources.outside);
            self.plan[result].sources.extend(outside.into_iter().chain(sources.earlier));
        }
    }
}
