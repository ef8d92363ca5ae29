//! What register tiling needs to know of a structured op, and when it does not apply.

use tessir_dialects::arith;
use tessir_dialects::linalg::{self, Structured};
use tessir_ir_core::affine::AffineMap;
use tessir_ir_core::{Extent, Ir, Op, Trait, Type, Value};

/// Why an op is left to the plain lowering.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("it accumulates along no loop, or along all")]
    NoReduction,
    #[error("its outputs are not indexed by the same loops, each once")]
    IrregularOutputs,
    #[error("its body holds an op that is not elementwise on numbers, or is too large")]
    IrregularBody,
    #[error("an output may overlap another operand")]
    Overlap,
    #[error("a size is no valid affine symbol")]
    VaryingSize,
}

/// A tile repeats the body for each accumulator.
const LARGEST_BODY: usize = 32;
/// Each pair of parallel loops is tried.
const MOST_LOOPS: usize = 12;
/// Beyond this step, loading the elements one by one is as quick as picking them from vectors.
const LONGEST_STEP: i64 = 4;

/// A structured op whose output elements are accumulated independently of each other.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Nest {
    pub(super) sizes: Vec<Extent>,
    /// The loops that index the outputs. They may run in any order.
    pub(super) parallel: Vec<usize>,
    /// The other loops, whose order must stay.
    pub(super) reductions: Vec<usize>,
    pub(super) inputs: Vec<Operand>,
    pub(super) inits: Vec<Operand>,
    /// The loops whose counters the body uses.
    pub(super) counted: Vec<usize>,
    /// About how many instructions the body takes.
    pub(super) instructions: usize,
    pub(super) widest_bits: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub(super) map: AffineMap,
    pub(super) layout: Layout,
}

/// Which elements of an operand are neighbours in memory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Layout {
    /// Those along the last dimension.
    Rows,
    /// None that a vector could be loaded from.
    Scattered,
    /// Those along any one dimension: it is a constant that can still be transposed.
    Free,
    /// It is a scalar, or the body ignores it.
    Unread,
}

/// Where the elements of successive iterations of a loop are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Walk {
    /// In one place.
    Uniform,
    /// Side by side along this dimension.
    Contiguous(usize),
    /// This few elements apart along the last dimension, so that a few vectors hold them all.
    Stepped(i64),
    /// Anywhere.
    Strided,
}

impl Operand {
    pub(super) fn walk(self, ir: &Ir, counter: usize) -> Walk {
        let indices = self.map.results(ir);
        let mut varying = (0..indices.len()).filter(|&dim| indices[dim].uses_dim(ir, counter));
        let Some(dim) = varying.next() else { return Walk::Uniform };
        let is_laid_out = self.layout == Layout::Free || (self.layout == Layout::Rows && dim + 1 == indices.len());
        let steps_by =
            |&step: &i64| !indices[dim].sub(ir, ir.dim_expr(counter).mul(ir, step)).simplify(ir).uses_dim(ir, counter);
        match (is_laid_out && varying.next().is_none()).then(|| (1..=LONGEST_STEP).find(steps_by)).flatten() {
            Some(1) => Walk::Contiguous(dim),
            Some(step) if dim + 1 == indices.len() => Walk::Stepped(step),
            _ => Walk::Strided,
        }
    }
}

impl Nest {
    pub(super) fn of(ir: &Ir, op: Structured) -> Result<Self, Refusal> {
        let (maps, sizes, first_init) = (op.indexing_maps(ir), op.loop_sizes(ir), op.inputs(ir).len());
        let mut counters = maps[first_init..].iter().map(|&map| lone_counters(ir, map));
        let parallel = counters.next().flatten().ok_or(Refusal::IrregularOutputs)?;
        if sizes.len() > MOST_LOOPS || counters.any(|others| others.as_ref() != Some(&parallel)) {
            return Err(Refusal::IrregularOutputs);
        }
        let reductions: Vec<_> = (0..sizes.len()).filter(|counter| !parallel.contains(counter)).collect();
        let are_trivial = |loops: &[usize]| loops.iter().all(|&counter| matches!(sizes[counter].fixed(), Some(..=1)));
        if are_trivial(&parallel) || are_trivial(&reductions) {
            return Err(Refusal::NoReduction);
        }
        let (body, op_count) = (op.body(ir), op.body(ir).ops_before_terminator(ir).count());
        let values = || body.arguments(ir).iter().chain(body.ops(ir).flat_map(|inner| inner.results(ir)));
        let is_regular = body.ops_before_terminator(ir).all(|inner| works_on_lanes(ir, inner))
            && values().all(|value| is_number(ir, value.ty(ir)));
        if op_count > LARGEST_BODY || !is_regular {
            return Err(Refusal::IrregularBody);
        }
        let operand = |(position, (&value, map))| {
            let is_read = position >= first_init || op.reads(ir, position);
            Operand { map, layout: if is_read { layout_of(ir, value) } else { Layout::Unread } }
        };
        let mut inputs: Vec<_> = op.operands(ir).iter().zip(maps).enumerate().map(operand).collect();
        let inits = inputs.split_off(first_init);
        let counted = op.index_ops(ir).map(|index| index.dim(ir) as usize).collect();
        let instructions = body.ops_before_terminator(ir).map(|inner| instruction_count(ir, inner)).sum();
        let widest_bits = values().filter_map(|value| value.ty(ir).bit_width(ir)).fold(8, u32::max);
        Ok(Self { sizes, parallel, reductions, inputs, inits, counted, instructions, widest_bits })
    }
}

/// The loops that `map` uses, in order, if each of its results is a constant or a loop of its own.
fn lone_counters(ir: &Ir, map: AffineMap) -> Option<Vec<usize>> {
    let varying = map.results(ir).iter().filter(|index| index.as_constant(ir).is_none());
    let mut counters = varying.map(|index| index.as_dim(ir)).collect::<Option<Vec<_>>>()?;
    counters.sort_unstable();
    counters.is_sorted_by(|a, b| a < b).then_some(counters)
}

fn is_number(ir: &Ir, ty: Type) -> bool {
    ty.is_float(ir) || ty.is_signless_int(ir) || ty == Type::INDEX
}

fn works_on_lanes(ir: &Ir, op: Op) -> bool {
    let is_elementwise = op.has(ir, Trait::Elementwise) && op.is_effect_free(ir) && op.regions(ir).is_empty();
    is_elementwise || op.has(ir, Trait::ConstantLike) || linalg::Index::cast(ir, op).is_some()
}

fn instruction_count(ir: &Ir, op: Op) -> usize {
    // These take care of NaNs and signed zeros, which the instructions of most processors do not.
    if [arith::MaximumF::DEF, arith::MinimumF::DEF].contains(&op.def(ir)) { 8 } else { 1 }
}

fn layout_of(ir: &Ir, operand: Value) -> Layout {
    let ty = operand.ty(ir);
    // In a vector, narrower or odder elements are packed more tightly than they are in a buffer.
    let is_whole_bytes = matches!(ty.element_or_self(ir).bit_width(ir), Some(8 | 16 | 32 | 64));
    let has_unit_stride =
        || ty.strides_and_offset(ir).is_some_and(|(strides, _)| strides.last() == Some(&Extent::new(1)));
    match ty.element(ir) {
        None => Layout::Unread,
        Some(_) if !is_whole_bytes => Layout::Scattered,
        Some(_)
            if ty.is_tensor(ir) && operand.constant(ir).is_some_and(|constant| constant.as_elements(ir).is_some()) =>
        {
            Layout::Free
        }
        Some(_) if ty.is_tensor(ir) || has_unit_stride() => Layout::Rows,
        Some(_) => Layout::Scattered,
    }
}
