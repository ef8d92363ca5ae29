//! Recognises three loops as a matrix product, and replaces them with a `linalg.generic`.

use tessir_analysis::schedule::{LoopNest, Refusal};
use tessir_analysis::storage::StorageMap;
use tessir_dialects::affine::{AccessKind, AccessOp, AppliedMap, For};
use tessir_dialects::linalg::{self, IteratorType};
use tessir_dialects::memref;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_ir_core::{Builder, InsertPoint, Ir, Mapping, Op, Value};

use crate::codegen::widen::Operation;
use crate::loops::rewrite::distribute::can_isolate;
use crate::loops::rewrite::{bounds, edit};
use crate::loops::scheduler::accesses;

/// `innermost` and the two loops around it, if none has bounds that depend on another.
pub(super) fn box_around(ir: &Ir, innermost: For) -> Option<[For; 3]> {
    let parent = edit::parent_loop(ir, *innermost)?;
    let band = [edit::parent_loop(ir, *parent)?, parent, innermost];
    let is_side = |for_loop: &For| {
        let range = for_loop.range(ir);
        let has_one_pair = range.lower.results(ir).len() == 1 && range.upper.results(ir).len() == 1;
        let mut limits = range.lower.operands().iter().chain(range.upper.operands());
        has_one_pair
            && !limits.any(|operand| operand.is_defined_within(ir, *band[0]))
            && range.step == 1
            && range.trip_count(ir).is_none_or(|trips| trips > 1)
    };
    band.iter().all(is_side).then_some(band)
}

/// `output[i, j] = f(output[i, j], a[i, k], b[k, j])` over a box, with loops and dimensions in any order.
pub(super) struct Product {
    pub band: [For; 3],
    /// The two inputs, and the load of the output.
    operands: [Matrix; 3],
    store: AccessOp,
}

/// An access of which two subscripts each follow one loop, and the others none.
struct Matrix {
    access: AccessOp,
    /// For each subscript, the level of its loop.
    levels: Vec<Option<usize>>,
}

impl Matrix {
    fn of(ir: &Ir, access: AccessOp, band: &[For; 3]) -> Option<Self> {
        let subscripts = access.subscripts(ir).composed(ir);
        let variables = band.map(|for_loop| for_loop.induction_variable(ir));
        let is_known = |value: &Value| variables.contains(value) || !value.is_defined_within(ir, *band[0]);
        let mut levels = vec![None; subscripts.results(ir).len()];
        for (level, &variable) in variables.iter().enumerate() {
            for (own, slope) in levels.iter_mut().zip(bounds::slopes(ir, &subscripts, variable)?) {
                if slope != 0 && (slope != 1 || own.replace(level).is_some()) {
                    return None;
                }
            }
        }
        let matrix = Self { access, levels };
        let memref = access.memref(ir);
        let is_plain = access.vector_type(ir).is_none() && memref.ty(ir).strides_and_offset(ir).is_some();
        let has_two_loops = matches!(matrix.loops()[..], [first, second] if first != second);
        (is_plain && has_two_loops && subscripts.operands().iter().chain([&memref]).all(is_known)).then_some(matrix)
    }

    fn loops(&self) -> Vec<usize> {
        self.levels.iter().flatten().copied().collect()
    }

    /// The level of the loop that leaves the element alone.
    fn missing_level(&self) -> usize {
        // The three levels add up to 3.
        3 - self.loops().iter().sum::<usize>()
    }

    /// The part of the buffer that the loops touch, as a matrix.
    fn view(&self, builder: &mut Builder, band: &[For; 3], sizes: &[Mixed; 3]) -> Value {
        let mut first = self.access.subscripts(builder).composed(builder);
        for for_loop in band {
            first =
                bounds::substituted(builder, &first, for_loop.induction_variable(builder), &for_loop.lower(builder));
        }
        let offsets = (0..self.levels.len()).map(|position| mixed(builder, &first, position)).collect();
        let own = self.levels.iter().map(|level| level.map_or(Mixed::Static(1), |level| sizes[level])).collect();
        let shape: Vec<_> = self.loops().into_iter().map(|level| sizes[level].extent()).collect();
        let memref = self.access.memref(builder);
        let slice = Slice::contiguous(offsets, own);
        if self.levels.len() == 2 && slice.is_whole(builder, memref.ty(builder).shape(builder).unwrap_or_default()) {
            return memref;
        }
        memref::SubView::create_reduced(builder, memref, &slice, &shape)
    }
}

fn mixed(builder: &mut Builder, map: &AppliedMap, position: usize) -> Mixed {
    let constant = map.results(builder)[position].as_constant(builder);
    constant.map_or_else(|| Mixed::Dynamic(map.build_result(builder, position)), Mixed::Static)
}

impl Product {
    pub fn of(ir: &Ir, innermost: For) -> Option<Self> {
        let band = box_around(ir, innermost).filter(|band| band.iter().all(|side| side.results(ir).is_empty()))?;
        let is_plain = |op: Op| {
            let is_variable = |value: &Value| value.defining_op(ir).is_none() && value.is_defined_within(ir, *band[0]);
            let is_arithmetic = || Operation::of(ir, op).is_some() && !op.operands(ir).iter().any(is_variable);
            AccessOp::cast(ir, op).is_some() || is_arithmetic()
        };
        if !innermost.body(ir).ops_before_terminator(ir).all(is_plain) {
            return None;
        }
        let [first, second, third, store] = accesses(ir, innermost).take(5).collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_output =
            |load: &AccessOp| load.memref(ir) == store.memref(ir) && load.subscripts(ir) == store.subscripts(ir);
        let mut loads = [first, second, third];
        loads.sort_by_key(is_output);
        let is_update =
            store.kind() == AccessKind::Store && is_output(&loads[2]) && store.value(ir).defining_op(ir).is_some();
        if !is_update || loads.iter().any(|load| load.kind() != AccessKind::Load) {
            return None;
        }
        let [a, b, output] = loads.map(|load| Matrix::of(ir, load, &band));
        let operands = [a?, b?, output?];
        // Each loop must be missing from exactly one of the three.
        let [a, b, output] = operands.each_ref().map(Matrix::missing_level);
        (a != b && a != output && b != output).then_some(Self { band, operands, store })
    }

    /// The loops must be free to leave the rest of their nest, and to run in any order.
    pub fn check(&self, ir: &Ir, storage: &StorageMap) -> Result<(), Refusal> {
        let output = self.store.memref(ir);
        let overlapping = self.operands[..2].iter().find(|input| storage.may_alias(input.access.memref(ir), output));
        if let Some(input) = overlapping {
            return Err(Refusal::Dependence { earlier: self.store.op(), later: input.access.op() });
        }
        let nest = LoopNest::of(ir, storage, self.band[0]);
        can_isolate(ir, &nest, self.band[2])?;
        nest.restricted_to(ir, *self.band[2]).can_tile(self.band.len())
    }

    /// Replaces the band, which is perfect.
    pub fn raise(&self, ir: &mut Ir) {
        let ranges = self.band.map(|for_loop| for_loop.range(ir));
        // Where there is no iteration the views might lie outside their buffers.
        let symbolic = ranges.iter().filter(|range| range.trip_count(ir).is_none());
        let margins: Vec<_> = symbolic.map(|range| edit::margins_of(ir, range)).collect();
        if !margins.is_empty() {
            edit::guard_by(ir, *self.band[0], &bounds::joined(ir, &margins), &[]);
        }
        let builder = &mut Builder::before(ir, self.band[0]);
        let sizes = ranges.map(|range| mixed(builder, &bounds::differences(builder, &range.upper, &range.lower), 0));
        let views = self.operands.each_ref().map(|matrix| matrix.view(builder, &self.band, &sizes));
        let maps = self.operands.iter().map(|matrix| builder.projection_map(3, matrix.loops())).collect();
        let sum = self.operands[2].missing_level();
        let kinds = (0..3).map(|level| if level == sum { IteratorType::Reduction } else { IteratorType::Parallel });
        let body = linalg::generic(builder, &views[..2], &views[2..], maps, kinds.collect()).body(builder);

        let mut mapping = Mapping::default();
        let loaded = self.operands.each_ref().map(|matrix| matrix.access.value(builder));
        mapping.insert_all(&loaded, body.arguments(builder));
        let ops = self.band[2].body(builder).ops_before_terminator(builder);
        let arithmetic: Vec<Op> = ops.filter(|&op| AccessOp::cast(builder, op).is_none()).collect();
        builder.move_to(InsertPoint::before_terminator(builder, body));
        for op in arithmetic {
            builder.insert_clone(op, &mut mapping);
        }
        linalg::Yield::build(builder, &[mapping.apply(self.store.value(builder))]);
        ir.erase(self.band[0]);
    }
}
