//! What passes ask of ops. Attach a model to an op with [`Registry::attach`](tessir_ir_core::Registry::attach).

mod allocation;
mod branch;
mod bufferizable;
mod call;
mod decompose;
mod destination;
mod evaluate;
mod loops;
mod region_flow;
mod shape;
mod size_requirements;
mod users;
mod view;

pub use allocation::{Allocation, AllocationKind, allocation_kind};
pub use branch::Branch;
pub(crate) use bufferizable::ParallelLoop;
pub use bufferizable::{
    Access, ArgumentSummary, BufferFacts, BufferRewriter, BufferTypes, Bufferizable, Execution, Filler, Forwarding,
    FunctionSummary, Priority, Reading, Relation, ResultSummary, Storage,
};
pub use call::{Call, Callee, Function, enclosing_function, function_body, is_function};
pub use decompose::{Decompose, Temporaries, attach_decomposition};
pub(crate) use destination::InitGroup;
pub use destination::{DestinationStyle, tied_init, tied_result};
pub(crate) use evaluate::{Computed, Semantics, attach_semantics, constant_result};
pub use evaluate::{Evaluate, Kernel, NoNumber, fold_constants};
pub use loops::Loop;
pub use region_flow::{
    Recurrence, RegionFlow, Target, Transfer, append_results, flow_receivers, flow_sources, recurrence_of,
    retain_results, returns, transfers_of,
};
pub(crate) use shape::{DynamicSizes, LikeOperand, SizeRule};
pub use shape::{ReifyShape, Size, size_of, stated_size};
pub(crate) use size_requirements::{Requires, operands_agree};
pub use size_requirements::{RequiresSizes, SizeRelation, SizeRequirement, SizeRequirements};
pub(crate) use users::{SimplifiesUsers, rewrite_by_source};
pub use view::{IndexMap, ViewLike, view_index_map, view_source};
