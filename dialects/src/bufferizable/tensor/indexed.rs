//! Ops that read or write at coordinates that a tensor lists.

use tessir_ir_core::{Builder, Ir, Op, Result, Use, Value};

use super::fresh::generate;
use crate::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Reading};
use crate::tensor::{Gather, Scatter};
use crate::{arith, memref, scf};

/// How the elements of a tensor of slices lie in the whole.
struct Listing {
    /// The buffer of coordinates.
    indices: Value,
    /// How many leading dimensions of the slices select a row of `indices`.
    batch_rank: usize,
    /// For each dimension of the whole, what gives the index in it.
    dims: Vec<Subscript>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Subscript {
    /// This column of the coordinates.
    Listed(usize),
    /// This dimension of the slices.
    Free(usize),
}

impl Listing {
    fn new(ir: &Ir, whole: Value, slices: Value, indices: Value, listed: &[i64]) -> Self {
        let [whole_rank, slices_rank, indices_rank] =
            [whole, slices, indices].map(|it| it.ty(ir).rank(ir).unwrap_or(0));
        let batch_rank = indices_rank.saturating_sub(1);
        let keeps_unit_dims = slices_rank == batch_rank + whole_rank;
        let subscript = |dim: usize| match listed.binary_search(&(dim as i64)) {
            Ok(column) => Subscript::Listed(column),
            Err(_) if keeps_unit_dims => Subscript::Free(batch_rank + dim),
            Err(dropped) => Subscript::Free(batch_rank + dim - dropped),
        };
        Self { indices, batch_rank, dims: (0..whole_rank).map(subscript).collect() }
    }

    /// Where the element at `position` in the slices lies in the whole.
    fn locate(&self, builder: &mut Builder, position: &[Value]) -> Vec<Value> {
        let index = |subscript: &Subscript| match *subscript {
            Subscript::Free(dim) => position[dim],
            Subscript::Listed(column) => {
                let entry = [&position[..self.batch_rank], &[arith::index_constant(builder, column as i64)]].concat();
                let coordinate = memref::Load::build(builder, self.indices, &entry).result(builder);
                arith::to_index(builder, coordinate)
            }
        };
        self.dims.iter().map(index).collect()
    }
}

pub(super) struct GatherModel;

impl Bufferizable for GatherModel {
    fn rewrite(&self, ir: &mut Ir, op: Op, rewriter: &mut dyn BufferRewriter) -> Result {
        let Some(gather) = Gather::cast(ir, op) else { return Ok(()) };
        let source = gather.source(ir);
        let result = gather.result(ir);
        let listing = Listing::new(ir, source, result, gather.indices(ir), gather.gather_dims(ir));
        let ty = rewriter.buffer_type(ir, result)?;
        let builder = &mut Builder::before(ir, op);
        let buffer = rewriter.allocate_with(builder, ty, &mut |builder, dim| match listing
            .dims
            .iter()
            .position(|&subscript| subscript == Subscript::Free(dim))
        {
            Some(source_dim) => memref::dim(builder, source, source_dim),
            None => memref::dim(builder, listing.indices, dim),
        });
        generate(builder, buffer, |inside, position| {
            let place = listing.locate(inside, position);
            memref::Load::build(inside, source, &place).result(inside)
        });
        ir.replace(op, &[buffer]);
        Ok(())
    }
}

pub(super) struct ScatterModel;

impl Bufferizable for ScatterModel {
    fn access(&self, ir: &Ir, operand: Use, _: &dyn BufferFacts) -> Access {
        match operand.position() {
            1 => Access::destination(operand.user().results(ir)[0], Reading::ThroughAliases),
            _ => Access::read(),
        }
    }

    /// A result whose type is not that of the destination would need more than a store for each element.
    fn can_rewrite(&self, ir: &Ir, op: Op) -> bool {
        let Some(scatter) = Scatter::cast(ir, op) else { return false };
        let dest = scatter.dest(ir).ty(ir);
        let result = scatter.result(ir).ty(ir);
        dest.shape(ir) == result.shape(ir) && dest.element(ir) == result.element(ir)
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let Some(scatter) = Scatter::cast(ir, op) else { return Ok(()) };
        let source = scatter.source(ir);
        let dest = scatter.dest(ir);
        let listing = Listing::new(ir, dest, source, scatter.indices(ir), scatter.scatter_dims(ir));
        let builder = &mut Builder::before(ir, op);
        let sizes = memref::sizes(builder, source);
        scf::for_each_point(builder, &sizes, |builder, position| {
            let element = memref::Load::build(builder, source, position).result(builder);
            let place = listing.locate(builder, position);
            memref::Store::build(builder, element, dest, &place);
        });
        ir.replace(op, &[dest]);
        Ok(())
    }
}
