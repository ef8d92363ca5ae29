//! Whether a body means the same, and is valid, in the place of a call.

use tessir_dialects::affine::is_valid_symbol;
use tessir_dialects::interfaces::{AllocationKind, Function, allocation_kind, returns};
use tessir_ir_core::{Diagnostic, Ir, MAX_NESTING, Op, Region, Trait, Type, Value};

/// Why a call stays.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("the function is recursive")]
    Recursive,
    #[error("the call or the function is marked 'no_inline'")]
    Forbidden,
    #[error("an unregistered op is in the function or around the call")]
    Unregistered,
    #[error("the function has several blocks, and the op around the call may hold only one")]
    NeedsBlocks,
    #[error("the function allocates on the stack, which would grow each time the call is reached")]
    GrowsStack,
    #[error("an affine op of the function would lose a symbol")]
    LosesSymbol,
    #[error("regions would nest too deeply")]
    TooDeep,
    #[error("the copies would exceed 'growth-limit'")]
    TooMuchGrowth,
    #[error("the function is larger than 'inlining-threshold' allows")]
    OverThreshold,
}

impl Refusal {
    pub(super) fn remark(self, ir: &Ir, call: Op) -> Diagnostic {
        Diagnostic::remark(call.location(ir), format!("not inlined: {self}"))
    }
}

/// What decides where a function's body may stand. It is found once, however many calls there are.
pub(super) struct Profile {
    /// What keeps the body from standing anywhere.
    refusal: Option<Refusal>,
    op_count: usize,
    depth: usize,
    needs_blocks: bool,
    allocates_on_stack: bool,
    symbols: SymbolNeeds,
}

impl Profile {
    pub(super) fn new(ir: &Ir, function: Op, body: Region) -> Self {
        let is_allowed =
            function.interface::<dyn Function>(ir).is_some_and(|model| model.allows_inlining(ir, function));
        let is_known = body.walk(ir).all(|op| op.is_registered(ir));
        let is_on_stack = |&value: &Value| allocation_kind(ir, value) == Some(AllocationKind::Stack);
        let refusal = if !is_allowed {
            Some(Refusal::Forbidden)
        } else if !is_known {
            Some(Refusal::Unregistered)
        } else {
            None
        };
        Self {
            refusal,
            op_count: body.walk(ir).count(),
            depth: depth_of(ir, body),
            needs_blocks: body.single_block(ir).is_none() || returns(ir, body).next().is_none(),
            allocates_on_stack: body.walk(ir).flat_map(|op| op.results(ir)).any(is_on_stack),
            symbols: SymbolNeeds::new(ir, body),
        }
    }

    pub(super) fn op_count(&self) -> usize {
        self.op_count
    }

    /// How many ops a copy adds, given that the call and a return go.
    pub(super) fn growth(&self) -> usize {
        self.op_count.saturating_sub(2)
    }

    pub(super) fn fits_at(&self, ir: &Ir, call: Op, arguments: &[Value]) -> Result<(), Refusal> {
        let require = |holds: bool, refusal| if holds { Ok(()) } else { Err(refusal) };
        self.refusal.map_or(Ok(()), Err)?;
        require(call.ancestors(ir).all(|op| op.is_registered(ir)), Refusal::Unregistered)?;
        require(call.ancestors(ir).count() + self.depth <= MAX_NESTING, Refusal::TooDeep)?;
        let admits_branches = call.parent_region(ir).is_some_and(|region| region.admits_branches(ir));
        require(!self.needs_blocks || admits_branches, Refusal::NeedsBlocks)?;
        require(!self.allocates_on_stack || runs_at_most_once(ir, call), Refusal::GrowsStack)?;
        require(self.symbols.are_met_at(ir, call, arguments), Refusal::LosesSymbol)
    }
}

fn depth_of(ir: &Ir, region: Region) -> usize {
    region.ops(ir).flat_map(|op| op.regions(ir)).map(|&nested| 1 + depth_of(ir, nested)).max().unwrap_or(0)
}

/// Whether `call` is in its function's first block, to which no branch leads back.
fn runs_at_most_once(ir: &Ir, call: Op) -> bool {
    let is_in_function = call.parent(ir).is_some_and(|parent| parent.interface::<dyn Function>(ir).is_some());
    is_in_function && call.block(ir).is_some_and(|block| block.is_entry(ir))
}

/// The values that a body's affine ops may take as symbols only because they are defined at the top of a function.
struct SymbolNeeds {
    /// The positions of the function's arguments among them.
    arguments: Vec<usize>,
    has_others: bool,
}

impl SymbolNeeds {
    fn new(ir: &Ir, body: Region) -> Self {
        let is_affine = |op: Op| op.has(ir, Trait::AffineOperands);
        let is_index = |value: &&Value| value.ty(ir) == Type::INDEX && value.constant(ir).is_none();
        let mut needs = Self { arguments: Vec::new(), has_others: false };
        for value in body.walk(ir).filter(|&op| is_affine(op)).flat_map(|op| op.operands(ir)).filter(is_index) {
            match value.defining_op(ir) {
                Some(op) => needs.has_others |= !is_affine(op) || !op.has(ir, Trait::Pure),
                None if value.block(ir) == body.entry(ir) => needs.arguments.push(value.position(ir)),
                None => needs.has_others |= !value.block(ir).and_then(|block| block.parent(ir)).is_some_and(is_affine),
            }
        }
        needs.arguments.sort_unstable();
        needs.arguments.dedup();
        needs
    }

    fn are_met_at(&self, ir: &Ir, call: Op, arguments: &[Value]) -> bool {
        call.parent(ir).is_some_and(|parent| parent.has(ir, Trait::AffineScope))
            || (!self.has_others && self.arguments.iter().all(|&position| is_valid_symbol(ir, arguments[position])))
    }
}
