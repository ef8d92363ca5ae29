//! Drops the loops of one iteration from generic ops, and the dimensions of size 1 from their operands.
//!
//! ```text
//! y[i, j] = f(x[i, j])    for i < 1, j < 8    =>    z[j] = f(collapse(x)[j]);  y = expand(z)
//! ```

use tessir_dialects::linalg::{self, Generic, Structured};
use tessir_dialects::shaped::{self, Mixed, Reassociation, Slice};
use tessir_dialects::{arith, memref, tensor};
use tessir_ir_core::affine::{AffineExpr, AffineMap};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Extent, Ir, Op, Result, Value, pass};

use super::has_encoding;

pass! {
    /// Drops the loops of one iteration from each `linalg.generic`, and the dimensions of size 1 from its operands.
    pub struct LinalgFoldUnitExtentDims("linalg-fold-unit-extent-dims", Function) {
        /// Drop dimensions by slices in place of reshapes.
        use_rank_reducing_slices: bool = false,
    }
}

impl Pass for LinalgFoldUnitExtentDims {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let generics = root.walk(ir).filter(|op| op.def(ir) == Generic::DEF);
        for op in generics.filter_map(|op| Structured::cast(ir, op)).collect::<Vec<_>>() {
            if let Some(plan) = Plan::of(ir, op) {
                log.count("folded-ops", 1);
                self.rewrite(&mut Builder::before(ir, op), op, &plan);
            }
        }
        Ok(())
    }
}

const ONE: Extent = Extent::new(1);

/// The loops and the dimensions that an op loses.
struct Plan {
    /// For each loop, its position among those that stay.
    new_loops: Vec<Option<usize>>,
    operands: Vec<NarrowOperand>,
}

struct NarrowOperand {
    map: AffineMap,
    /// For each old dimension, whether it goes.
    dropped: Vec<bool>,
}

impl NarrowOperand {
    fn changes(&self) -> bool {
        self.dropped.contains(&true)
    }
}

impl Plan {
    fn of(ir: &Ir, op: Structured) -> Option<Self> {
        let mut new_loops = Vec::new();
        let mut loop_count = 0;
        for is_dropped in droppable_loops(ir, op)? {
            new_loops.push((!is_dropped).then_some(loop_count));
            loop_count += usize::from(!is_dropped);
        }
        let new_counter = |new: &Option<usize>| new.map_or(ir.constant_expr(0), |new| ir.dim_expr(new));
        let counters: Vec<_> = new_loops.iter().map(new_counter).collect();

        let mut operands = Vec::new();
        for (map, &operand) in op.indexing_maps(ir).iter().zip(op.operands(ir)) {
            let indices: Vec<_> = map.results(ir).iter().map(|index| index.substitute(ir, &counters, &[])).collect();
            let is_unit = |dim: usize| {
                let has_loop_size = map.results(ir)[dim].as_dim(ir).is_some();
                indices[dim].as_constant(ir) == Some(0) && (has_loop_size || shape(ir, operand)[dim] == ONE)
            };
            let dropped: Vec<_> = (0..indices.len()).map(is_unit).collect();
            let narrow = NarrowOperand { map: ir.affine_map(loop_count, 0, Slice::kept(&indices, &dropped)), dropped };
            if narrow.changes() && !can_narrow(ir, operand) {
                return None;
            }
            operands.push(narrow);
        }
        operands.iter().any(NarrowOperand::changes).then_some(Self { new_loops, operands })
    }
}

/// For each loop of `op`, whether it can go.
///
/// A loop of one iteration stays if dropping it would turn a window `d0 + d1` into `d0`, in a dimension that may be
/// longer than `d0`. A subscript that is just one counter claims that its dimension has the size of that loop.
fn droppable_loops(ir: &Ir, op: Structured) -> Option<Vec<bool>> {
    let sizes = op.loop_sizes(ir);
    let claims_wrong_size = |dropped: &[bool], index: AffineExpr, size: Extent| {
        let counter = |dim| if dropped[dim] { ir.constant_expr(0) } else { ir.dim_expr(dim) };
        let counters: Vec<_> = (0..dropped.len()).map(counter).collect();
        let narrowed = index.substitute(ir, &counters, &[]);
        narrowed != index && narrowed.as_dim(ir).is_some_and(|dim| size.is_dynamic() || size != sizes[dim])
    };
    let dimensions: Vec<_> = indexed_dimensions(ir, op, &op.indexing_maps(ir)).collect();
    let mut dropped: Vec<_> = sizes.iter().map(|&size| size == ONE).collect();
    while let Some((window, _)) = dimensions.iter().find(|&&(index, size)| claims_wrong_size(&dropped, index, size)) {
        let before = dropped.clone();
        window.for_each_dim(ir, |dim| dropped[dim] = false);
        if dropped == before {
            return None;
        }
    }
    Some(dropped)
}

fn can_narrow(ir: &Ir, operand: Value) -> bool {
    let ty = operand.ty(ir);
    if ty.is_tensor(ir) { !has_encoding(ir, operand) } else { ty.strides_and_offset(ir).is_some() }
}

fn shape(ir: &Ir, operand: Value) -> &[Extent] {
    operand.ty(ir).shape(ir).unwrap_or_default()
}

/// Each index of each operand, with the size of its dimension.
fn indexed_dimensions(ir: &Ir, op: Structured, maps: &[AffineMap]) -> impl Iterator<Item = (AffineExpr, Extent)> {
    let operands = maps.iter().zip(op.operands(ir));
    operands.flat_map(|(map, &operand)| map.results(ir).iter().copied().zip(shape(ir, operand).iter().copied()))
}

/// Each dimension that goes joins the next that stays, or else the last.
fn groups(dropped: &[bool]) -> Reassociation {
    let mut ends: Vec<_> = (0..dropped.len()).filter(|&dim| !dropped[dim]).map(|dim| dim + 1).collect();
    if let Some(last) = ends.last_mut() {
        *last = dropped.len();
    }
    let starts = std::iter::once(&0).chain(&ends);
    Reassociation::from_sizes(starts.zip(&ends).map(|(start, end)| end - start))
}

/// All of `operand`, with the static size 1 where a dimension goes. Its type may not state that size.
fn whole(b: &mut Builder, operand: Value, dropped: &[bool]) -> Slice {
    let shape = shape(b, operand).to_vec();
    let mut sizes = shaped::sizes(b, operand);
    for dim in 0..sizes.len() {
        if dropped[dim] {
            sizes[dim] = 1.into();
        } else if shape[dim].is_dynamic() {
            sizes[dim] = sizes[dim].to_value(b).into();
        }
    }
    Slice::contiguous(vec![Mixed::Static(0); sizes.len()], sizes)
}

impl LinalgFoldUnitExtentDims {
    fn rewrite(&self, b: &mut Builder, op: Structured, plan: &Plan) {
        let old = op.operands(b).to_vec();
        let new: Vec<_> =
            old.iter().zip(&plan.operands).map(|(&operand, narrow)| self.narrow(b, operand, &narrow.dropped)).collect();
        let first_init = op.inputs(b).len();
        let maps = plan.operands.iter().map(|narrow| narrow.map).collect();
        let iterators = op.iterator_types(b).into_iter().zip(&plan.new_loops);
        let iterators = iterators.filter_map(|(iterator, new)| new.and(Some(iterator))).collect();
        renumber_counters(b, op, &plan.new_loops);
        let body = op.body(b);
        let (inputs, inits) = new.split_at(first_init);
        let narrowed = linalg::generic_with_body(b, inputs, inits, maps, iterators, |b, elements| {
            let point = b.point();
            b.inline_body(body, point, elements)
        });
        b.copy_discardable_attrs(op, narrowed);
        let mut results = narrowed.results(b).to_vec();
        for (result, init) in results.iter_mut().zip(first_init..) {
            *result = self.widen(b, *result, old[init], &plan.operands[init].dropped);
        }
        b.replace(op, &results);
    }

    fn narrow(&self, b: &mut Builder, operand: Value, dropped: &[bool]) -> Value {
        if !dropped.contains(&true) {
            return operand;
        }
        let ty = operand.ty(b);
        let groups = groups(dropped);
        let slice = whole(b, operand, dropped);
        let narrow_shape = Slice::kept(&slice.shape(), dropped);
        if ty.is_memref(b) {
            let is_plain = ty.layout(b).is_none() && shape(b, operand) == slice.shape();
            if is_plain
                && !self.use_rank_reducing_slices
                && let Some(collapse) = memref::CollapseShape::create(b, operand, &groups)
            {
                return collapse.results(b)[0];
            }
            return memref::SubView::create_reduced(b, operand, &slice, &narrow_shape);
        }
        if self.use_rank_reducing_slices {
            let narrow_type = b.tensor_type(&narrow_shape, ty.element_or_self(b));
            return tensor::ExtractSlice::create_typed(b, operand, &slice, narrow_type).results(b)[0];
        }
        let refined_type = b.tensor_type(&slice.shape(), ty.element_or_self(b));
        let refined = tensor::cast(b, operand, refined_type);
        tensor::CollapseShape::create(b, refined, &groups).results(b)[0]
    }

    /// `result` in the shape of the tensor `init`.
    fn widen(&self, b: &mut Builder, result: Value, init: Value, dropped: &[bool]) -> Value {
        if !dropped.contains(&true) {
            return result;
        }
        let slice = whole(b, init, dropped);
        if self.use_rank_reducing_slices {
            return tensor::InsertSlice::create(b, result, init, &slice).results(b)[0];
        }
        let expanded = tensor::ExpandShape::create(b, result, &groups(dropped), &slice.sizes).results(b)[0];
        let ty = init.ty(b);
        tensor::cast(b, expanded, ty)
    }
}

fn renumber_counters(ir: &mut Ir, op: Structured, new_loops: &[Option<usize>]) {
    for index in op.index_ops(ir).collect::<Vec<_>>() {
        let b = &mut Builder::before(ir, index);
        let counter = match new_loops[index.dim(b) as usize] {
            Some(new) => linalg::Index::build(b, new as i64).result(b),
            None => arith::index_constant(b, 0),
        };
        b.replace(index, &[counter]);
    }
}
