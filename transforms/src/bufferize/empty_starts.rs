//! Finds the `tensor.empty` from which a tensor is computed, through updates, branches, loops and reshapes.

use hashbrown::HashSet;
use smallvec::SmallVec;
use tessir_dialects::interfaces::{Recurrence, flow_sources, recurrence_of, tied_init};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::tensor::{self, CollapseShape, ExpandShape};
use tessir_ir_core::{Builder, Ir, Op, Use, Value};

use super::body::tensors;

/// How many reshapes are looked through.
const MAX_RESHAPES: usize = 4;

/// What the place that is to hold the tensor allows.
#[derive(Clone, Copy)]
pub(super) struct Search {
    /// Whether an earlier version may have other uses than the next update.
    pub allows_other_uses: bool,
    /// Whether the dimensions of the place can be merged without a copy.
    pub is_contiguous: bool,
}

#[derive(Clone, Copy)]
enum Reshape {
    Collapse(CollapseShape),
    Expand(ExpandShape),
}

/// A use of a `tensor.empty`, and how the elements get from there to the tensor at which the search began.
#[derive(Clone)]
pub(super) struct Start {
    pub operand: Use,
    /// The last one comes first.
    reshapes: SmallVec<[Reshape; MAX_RESHAPES]>,
}

/// The uses of a `tensor.empty` of which the value of `source` is an updated version.
///
/// The tensors in `visited` have been searched from before, and are not again.
pub(super) fn empty_starts(ir: &Ir, source: Use, search: Search, visited: &mut HashSet<Value>) -> Vec<Start> {
    let is_sole_use = |op: Op, tensor: Value| {
        tensor.single_use(ir).is_some() && tensors(ir, op.results(ir)).all(|result| result == tensor)
    };
    let mut starts = Vec::new();
    let mut pending = vec![Start { operand: source, reshapes: SmallVec::new() }];
    while let Some(start) = pending.pop() {
        let tensor = start.operand.value(ir);
        let Some(op) = tensor.defining_op(ir) else { continue };
        if tensor::Empty::cast(ir, op).is_some() {
            if start.can_undo_reshapes(ir) {
                starts.push(start);
            }
        } else if (search.allows_other_uses || is_sole_use(op, tensor)) && visited.insert(tensor) {
            pending.extend(start.earlier(ir, op, search));
        }
    }
    starts
}

impl Start {
    /// The search's next steps from the result of `op`.
    fn earlier(mut self, ir: &Ir, op: Op, search: Search) -> Vec<Self> {
        let reshape = match ExpandShape::cast(ir, op) {
            Some(expand) if search.is_contiguous => Some(Reshape::Expand(expand)),
            _ => CollapseShape::cast(ir, op).map(Reshape::Collapse),
        };
        let operands = match reshape {
            Some(reshape) if self.reshapes.len() < MAX_RESHAPES => {
                self.reshapes.push(reshape);
                vec![Use::new(op, 0)]
            }
            _ => earlier_versions(ir, op, self.operand.value(ir)),
        };
        operands.into_iter().map(|operand| Self { operand, ..self.clone() }).collect()
    }

    /// Whether the sizes before each collapse are known where the `tensor.empty` is: they are static, or its own.
    fn can_undo_reshapes(&self, ir: &Ir) -> bool {
        self.reshapes.iter().enumerate().all(|(position, reshape)| match reshape {
            Reshape::Expand(_) => true,
            Reshape::Collapse(collapse) => {
                let ty = collapse.source(ir).ty(ir);
                ty.has_static_shape(ir) || (position + 1 == self.reshapes.len() && ty == self.operand.value(ir).ty(ir))
            }
        })
    }

    /// Has the operand's op start from `place`, which has the sizes of the tensor at which the search began.
    pub fn replace_with(&self, ir: &mut Ir, mut place: Value) {
        let empty = tensor::Empty::defining(ir, self.operand.value(ir)).expect("a start uses an empty tensor");
        let builder = &mut Builder::before(ir, self.operand.user());
        for &reshape in &self.reshapes {
            place = match reshape {
                Reshape::Expand(expand) => {
                    let expanded = cast_like(builder, place, expand.result(builder));
                    let groups = expand.reassociation(builder);
                    CollapseShape::create(builder, expanded, &groups).result(builder)
                }
                Reshape::Collapse(collapse) => {
                    let collapsed = cast_like(builder, place, collapse.result(builder));
                    let groups = collapse.reassociation(builder);
                    let sizes =
                        Mixed::sizes(builder, collapse.source(builder).ty(builder), empty.dynamic_sizes(builder));
                    ExpandShape::create(builder, collapsed, &groups, &sizes).result(builder)
                }
            };
        }
        let place = cast_like(builder, place, empty.result(builder));
        ir.set_operand(self.operand, place);
        if !empty.is_used(ir) {
            ir.erase(empty);
        }
    }
}

fn cast_like(builder: &mut Builder, tensor: Value, like: Value) -> Value {
    tensor::cast(builder, tensor, like.ty(builder))
}

/// The operands of which `result` is a later version, with the same sizes.
fn earlier_versions(ir: &Ir, op: Op, result: Value) -> Vec<Use> {
    match recurrence_of(ir, op) {
        Some(Recurrence::AtMostOne) => flow_sources(ir, result),
        // A loop may change dynamic sizes from one iteration to the next.
        Some(_) if result.ty(ir).has_static_shape(ir) => {
            flow_sources(ir, result).into_iter().filter(|it| it.user() == op).collect()
        }
        _ if tensor::Cast::cast(ir, op).is_some() => vec![Use::new(op, 0)],
        _ => Vec::from_iter(tied_init(ir, result)),
    }
}
