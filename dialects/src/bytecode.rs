//! The ops whose properties lie otherwise in MLIR's bytecode than their declarations imply.

use tessir_ir_core::bytecode::Field::{Flag, LaterHint, Optional, Required, SegmentSizes, Unsupported};
use tessir_ir_core::bytecode::PropertyLayouts;
use tessir_ir_core::{OpDef, Registry};

use crate::{affine, arith, linalg, math, memref, vector};

/// A second list is that of MLIR 24.
static LAYOUTS: &[(&[&OpDef], PropertyLayouts)] = &[
    (&[affine::LinearizeIndex::DEF], PropertyLayouts(&[&[Required("static_basis"), Flag("disjoint"), SegmentSizes]])),
    (&[linalg::Contract::DEF], PropertyLayouts(&[&[Optional("cast"), Required("indexing_maps"), SegmentSizes]])),
    (
        &[arith::AddF::DEF, arith::SubF::DEF, arith::MulF::DEF, arith::DivF::DEF, math::Fma::DEF],
        PropertyLayouts(&[&[Optional("fastmath")], &[Optional("fastmath"), Unsupported("roundingmode")]]),
    ),
    // The hint is `nonNeg`.
    (&[arith::ExtUI::DEF, arith::IndexCastUI::DEF, arith::UIToFP::DEF], PropertyLayouts(&[&[], &[LaterHint]])),
    // The hint is `invariant`.
    (
        &[memref::Load::DEF],
        PropertyLayouts(&[
            &[Optional("alignment"), Optional("nontemporal")],
            &[Optional("alignment"), LaterHint, Optional("nontemporal")],
        ]),
    ),
    // The hint is `fastmath`.
    (
        &[vector::Contract::DEF],
        PropertyLayouts(&[
            &[Required("indexing_maps"), Required("iterator_types"), Optional("kind")],
            &[LaterHint, Required("indexing_maps"), Required("iterator_types"), Optional("kind")],
        ]),
    ),
];

pub(crate) fn attach(registry: &mut Registry) {
    for (ops, layouts) in LAYOUTS {
        ops.iter().for_each(|def| registry.attach(def, layouts));
    }
}
