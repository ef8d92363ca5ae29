//! How the dialect's views relate to their sources.

use tessir_ir_core::{Ir, Op, Registry, Value};

use super::*;
use crate::interfaces::{IndexMap, ViewLike};

/// A view of the first operand, by its index map.
struct OfFirstOperand(fn(&Ir, Op) -> Option<IndexMap>);

impl ViewLike for OfFirstOperand {
    fn index_map(&self, ir: &Ir, op: Op) -> Option<IndexMap> {
        self.0(ir, op)
    }
}

/// Each result is the operand at its position.
struct Pairwise;

impl ViewLike for Pairwise {
    fn source(&self, ir: &Ir, op: Op, result: Value) -> Value {
        op.operands(ir)[result.position(ir)]
    }

    fn index_map(&self, _: &Ir, _: Op) -> Option<IndexMap> {
        Some(IndexMap::Identity)
    }
}

pub(super) fn attach(registry: &mut Registry) {
    for def in [Cast::DEF, MemorySpaceCast::DEF, AssumeAlignment::DEF, DistinctObjects::DEF] {
        registry.attach::<dyn ViewLike>(def, &Pairwise);
    }
    for def in [ReinterpretCast::DEF, Reshape::DEF, View::DEF, ExtractStridedMetadata::DEF] {
        registry.attach::<dyn ViewLike>(def, &OfFirstOperand(|_, _| None));
    }
    registry.attach::<dyn ViewLike>(SubView::DEF, &OfFirstOperand(sliced));
    registry.attach::<dyn ViewLike>(ExpandShape::DEF, &OfFirstOperand(expanded));
    registry.attach::<dyn ViewLike>(CollapseShape::DEF, &OfFirstOperand(collapsed));
    registry.attach::<dyn ViewLike>(Transpose::DEF, &OfFirstOperand(permuted));
}

fn sliced(ir: &Ir, op: Op) -> Option<IndexMap> {
    SubView::cast(ir, op).map(|subview| IndexMap::Slice { slice: subview.slice(ir), dropped: subview.dropped_dims(ir) })
}

fn expanded(ir: &Ir, op: Op) -> Option<IndexMap> {
    ExpandShape::cast(ir, op)
        .map(|expand| IndexMap::Expand { groups: expand.reassociation(ir), sizes: expand.sizes(ir) })
}

fn collapsed(ir: &Ir, op: Op) -> Option<IndexMap> {
    CollapseShape::cast(ir, op).map(|collapse| IndexMap::Collapse(collapse.reassociation(ir)))
}

fn permuted(ir: &Ir, op: Op) -> Option<IndexMap> {
    Transpose::cast(ir, op)?.permutation(ir).as_projected_permutation(ir).map(IndexMap::Permute)
}
