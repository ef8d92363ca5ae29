//! The tensor dialect on buffers.

mod elements;
mod fresh;
mod indexed;
mod views;

use tessir_ir_core::{OpDef, Registry};

use crate::interfaces::Bufferizable;
use crate::tensor::*;

pub(super) fn attach(registry: &mut Registry) {
    let models: &[(&'static OpDef, &'static dyn Bufferizable)] = &[
        (Dim::DEF, &elements::ShapeModel),
        (Rank::DEF, &elements::ShapeModel),
        (Extract::DEF, &elements::ExtractModel),
        (Insert::DEF, &elements::InsertModel),
        (InsertSlice::DEF, &elements::InsertSliceModel),
        (ParallelInsertSlice::DEF, &elements::InsertSliceModel),
        (Empty::DEF, &fresh::EmptyModel),
        (Splat::DEF, &fresh::SplatModel),
        (FromElements::DEF, &fresh::FromElementsModel),
        (Generate::DEF, &fresh::GenerateModel),
        (Pad::DEF, &fresh::PadModel),
        (Concat::DEF, &fresh::ConcatModel),
        (Bitcast::DEF, &fresh::BitcastModel),
        (Gather::DEF, &indexed::GatherModel),
        (Scatter::DEF, &indexed::ScatterModel),
        (Cast::DEF, &views::CastModel),
        (ExtractSlice::DEF, &views::ExtractSliceModel),
        (ExpandShape::DEF, &views::ExpandModel),
        (CollapseShape::DEF, &views::CollapseModel),
        (Reshape::DEF, &views::ReshapeModel),
    ];
    models.iter().for_each(|&(def, model)| registry.attach(def, model));
}
