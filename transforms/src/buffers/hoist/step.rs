//! Makes an allocation before the op that holds it, without asking for memory that the program never would.

use hashbrown::HashSet;
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::interfaces::{Loop, stated_size};
use tessir_dialects::memref::static_bytes;
use tessir_dialects::{affine, memref, scf};
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Mapping, Op, Region, Trait, Use, Value};

use crate::buffers::Flag;
use crate::buffers::computation::computation_within;

/// The largest buffers that may be made although the program might not have made them.
const MAX_SPECULATED_HEAP: u64 = 1 << 30;
const MAX_SPECULATED_STACK: u64 = 1 << 12;

/// One step of hoisting: an allocation moves to before the op that holds it, with the ops that compute its sizes.
pub(in crate::buffers) struct Hoist {
    allocation: Op,
    /// The block that holds it, and the op that holds that.
    block: Block,
    around: Op,
    /// The ops within `around` that compute its sizes, each after those that it needs.
    sizes: Vec<Op>,
    entry: Entry,
}

/// Whether a block runs when the op around it does.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Entry {
    Certain,
    /// Ops before the op can tell.
    Testable,
    Unknown,
}

impl Hoist {
    /// The step out of the op directly around `allocation`, if that is safe.
    pub(in crate::buffers) fn new(ir: &Ir, allocation: Op) -> Option<Self> {
        let block = allocation.block(ir)?;
        let around = block.parent(ir)?;
        let entry = entry_of(ir, block, around);
        let is_safe = match entry {
            Entry::Certain => true,
            Entry::Testable if !allocation.results(ir)[0].ty(ir).has_static_shape(ir) => true,
            _ => can_be_speculated(ir, allocation),
        };
        let sizes = computation_within(ir, allocation.operands(ir), around)?;
        is_safe.then_some(Self { allocation, block, around, sizes, entry })
    }

    /// Moves the allocation. Where its block does not run, its dynamic sizes become 0.
    pub(in crate::buffers) fn apply(self, ir: &mut Ir) {
        let before = InsertPoint::Before(self.around);
        self.sizes.iter().for_each(|&op| ir.move_op(op, before));
        let dynamic_count = self.allocation.results(ir)[0].ty(ir).dynamic_dim_count(ir);
        if self.entry == Entry::Testable && dynamic_count > 0 {
            resolve_dims(ir, self.allocation.results(ir)[0]);
            let builder = &mut Builder::before(ir, self.around);
            let runs = test_entry(builder, self.block, self.around).to_value(builder);
            let zero = arith::index_constant(builder, 0);
            for operand in (0..dynamic_count).map(|position| Use::new(self.allocation, position)) {
                let size = operand.value(builder);
                let guarded = arith::Select::build(builder, runs, size, zero).result(builder);
                builder.set_operand(operand, guarded);
            }
        }
        ir.move_op(self.allocation, before);
    }
}

/// Whether `allocation` has no operands, and is so small that it does no harm where nothing needs it.
pub(super) fn can_be_speculated(ir: &Ir, allocation: Op) -> bool {
    let most = if memref::Alloc::cast(ir, allocation).is_some() { MAX_SPECULATED_HEAP } else { MAX_SPECULATED_STACK };
    let bytes = static_bytes(ir, allocation.results(ir)[0].ty(ir));
    allocation.operands(ir).is_empty() && bytes.is_some_and(|bytes| bytes <= most)
}

/// Gives the users of the sizes of `buffer` the sizes themselves, before a guard or another buffer hides them.
pub(in crate::buffers) fn resolve_dims(ir: &mut Ir, buffer: Value) {
    for dim in buffer.users(ir).filter_map(|user| memref::Dim::cast(ir, user)).collect::<Vec<_>>() {
        let size = dim.dimension(ir).and_then(|dimension| stated_size(ir, buffer, dimension)?.as_dynamic());
        if let Some(size) = size {
            ir.replace_uses(dim.result(ir), size);
        }
    }
}

fn entry_of(ir: &Ir, block: Block, around: Op) -> Entry {
    let trip_count = around.interface::<dyn Loop>(ir).and_then(|model| model.trip_count(ir, around));
    let runs_first_region =
        [scf::While::DEF, scf::ExecuteRegion::DEF, memref::AllocaScope::DEF].contains(&around.def(ir));
    let is_first_block = around.regions(ir)[0].entry(ir) == Some(block);
    let is_pure = |op: Op| op.is_effect_free(ir) && op.regions(ir).is_empty();
    let has_pure_test = scf::While::cast(ir, around).is_some_and(|it| it.before(ir).ops(ir).all(is_pure));
    if is_first_block && (runs_first_region || trip_count.is_some_and(|count| count > 0)) {
        Entry::Certain
    } else if has_pure_test || [scf::For::DEF, affine::For::DEF, scf::If::DEF].contains(&around.def(ir)) {
        Entry::Testable
    } else {
        Entry::Unknown
    }
}

/// Whether `block`, whose entry is [testable](Entry::Testable), will run.
fn test_entry(builder: &mut Builder, block: Block, around: Op) -> Flag {
    if let Some(counted) = scf::For::cast(builder, around) {
        let less = if counted.is_unsigned(builder) { IntPredicate::Ult } else { IntPredicate::Slt };
        let lower = counted.lower(builder);
        let upper = counted.upper(builder);
        Flag::compare(builder, lower, less, upper)
    } else if let Some(counted) = affine::For::cast(builder, around) {
        let lower = counted.lower(builder).build_results(builder);
        let upper = counted.upper(builder).build_results(builder);
        let pairs = lower.iter().flat_map(|&lower| upper.iter().map(move |&upper| (lower, upper)));
        pairs.fold(Flag::TRUE, |runs, (lower, upper)| {
            Flag::compare(builder, lower, IntPredicate::Slt, upper).and(builder, runs)
        })
    } else if let Some(conditional) = scf::While::cast(builder, around) {
        first_condition(builder, conditional)
    } else {
        let holds = Flag::Computed(around.operands(builder)[0]);
        let is_then = around.regions(builder)[0].entry(builder) == Some(block);
        if is_then { holds } else { Flag::TRUE.and_not(builder, holds) }
    }
}

fn first_condition(builder: &mut Builder, conditional: scf::While) -> Flag {
    let before = conditional.before(builder);
    let mut mapping = Mapping::default();
    mapping.insert_all(before.arguments(builder), conditional.inits(builder));
    for op in before.ops(builder).filter(|op| !op.has(builder, Trait::Terminator)).collect::<Vec<_>>() {
        builder.insert_clone(op, &mut mapping);
    }
    Flag::Computed(mapping.apply(conditional.condition(builder).condition(builder)))
}

/// Whether `free` is a plain free of the result of `allocation`, which runs whenever that has.
pub(in crate::buffers) fn ends_life(ir: &Ir, free: Op, allocation: Op) -> bool {
    let is_plain = memref::Dealloc::cast(ir, free).is_some() && free.operands(ir) == allocation.results(ir);
    is_plain && free.block(ir) == allocation.block(ir)
}

/// Whether a block of `region` may run twice in one run of it.
pub(in crate::buffers) fn has_cycle(ir: &Ir, region: Region) -> bool {
    let mut earlier = HashSet::new();
    region.reverse_post_order(ir).into_iter().any(|block| {
        earlier.insert(block);
        block.successors(ir).iter().any(|successor| earlier.contains(successor))
    })
}
