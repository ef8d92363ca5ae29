//! Builds the run-time test that buffers overlap neither each other nor themselves.
//!
//! The test compares the ranges of addresses that the buffers span, so its cost is independent of their size. It errs
//! on one side only: buffers that interleave without sharing an element count as overlapping.

use tessir_analysis::storage::{OutsideBuffer, Source};
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::memref;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Builder, Context, Extent, Ir, ParseOptions, Type, Value};

use super::index_ops::{Layout, all, compare, either, select};

/// With more pairs than this, sorting the ranges takes less code than comparing each pair.
const MAX_PAIRS: usize = 64;

/// A function that sorts a table of ranges and tells whether they are apart.
const SORTED_RANGES: &str = include_str!("sorted_ranges.mlir");

/// The addresses from a buffer's lowest byte up to the one after its highest.
#[derive(Clone, Copy)]
pub(super) struct Range {
    start: Mixed,
    end: Mixed,
}

/// Whether [`Range::of`] can tell where a memref of type `ty` lies.
pub(super) fn has_range(cx: &Context, ty: Type) -> bool {
    ty.strides_and_offset(cx).is_some() && memref::element_bytes(cx, ty).is_some()
}

impl Range {
    /// The range of `memref`, whose type [has one](has_range). That of an empty memref is arbitrary.
    pub fn of(builder: &mut Builder, memref: Value, layout: &Layout) -> Self {
        let ty = memref.ty(builder);
        let is_row_major = ty.layout(builder).is_none();
        let mut lowest = layout.offset;
        let mut highest = layout.offset;
        for (&size, &stride) in layout.sizes.iter().zip(&layout.strides) {
            let last = size.add(builder, Mixed::Static(-1));
            let span = last.mul(builder, stride);
            if is_row_major || stride.as_static().is_some_and(|stride| stride >= 0) {
                highest = highest.add(builder, span);
            } else {
                let downwards = span.min(builder, Mixed::Static(0));
                let upwards = span.max(builder, Mixed::Static(0));
                lowest = lowest.add(builder, downwards);
                highest = highest.add(builder, upwards);
            }
        }
        let beyond = highest.add(builder, Mixed::Static(1));

        let bytes = memref::element_bytes(builder, ty).expect("the type has a range") as i64;
        let pointer = memref::ExtractAlignedPointerAsIndex::build(builder, memref).result(builder);
        let mut address = |element: Mixed| element.mul(builder, bytes.into()).add(builder, pointer.into());
        Self { start: address(lowest), end: address(beyond) }
    }

    /// The least range that holds both.
    pub fn hull(self, builder: &mut Builder, other: Self) -> Self {
        Self { start: self.start.min(builder, other.start), end: self.end.max(builder, other.end) }
    }

    /// Whether the two share no byte.
    pub fn is_apart_from(self, builder: &mut Builder, other: Self) -> Value {
        let is_below = compare(builder, self.end, IntPredicate::Ule, other.start);
        let is_above = compare(builder, other.end, IntPredicate::Ule, self.start);
        either(builder, is_below, is_above)
    }
}

/// Whether no written one of `buffers` overlaps another, or itself. An argument's position selects it of `arguments`.
pub(super) fn are_apart(builder: &mut Builder, buffers: &[OutsideBuffer], arguments: &[Value]) -> Value {
    let mut conditions = Vec::new();
    let mut ranges = Vec::new();
    for buffer in buffers {
        let memref = match buffer.source {
            Source::Argument(argument) => arguments[argument.position(builder)],
            Source::Global(name) => memref::GetGlobal::build(builder, name, buffer.ty).result(builder),
        };
        let layout = Layout::of(builder, memref);
        if buffer.may_overlap_itself {
            conditions.push(is_injective(builder, &layout));
        }
        if buffers.len() > 1 {
            ranges.push(Range::of(builder, memref, &layout));
        }
    }
    match few_pairs(buffers) {
        Some(pairs) => {
            conditions.extend(pairs.iter().map(|&(one, other)| ranges[one].is_apart_from(builder, ranges[other])));
        }
        None => conditions.push(sorted_ranges_are_apart(builder, buffers, &ranges)),
    }
    all(builder, conditions)
}

/// The positions of the pairs that must be apart, unless there are too many.
fn few_pairs(buffers: &[OutsideBuffer]) -> Option<Vec<(usize, usize)>> {
    let is_global = |position: usize| matches!(buffers[position].source, Source::Global(_));
    let written = (0..buffers.len()).filter(|&one| buffers[one].is_written);
    let pairs = written.flat_map(|one| (0..buffers.len()).map(move |other| (one, other)));
    let needed = pairs.filter(|&(one, other)| {
        let is_first_mention = one < other || !buffers[other].is_written;
        is_first_mention && !(is_global(one) && is_global(other))
    });
    let needed: Vec<_> = needed.take(MAX_PAIRS + 1).collect();
    (needed.len() <= MAX_PAIRS).then_some(needed)
}

/// Whether the stride of each dimension steps over all that the dimensions with no greater stride reach.
fn is_injective(builder: &mut Builder, layout: &Layout) -> Value {
    struct Axis {
        size: Mixed,
        step: Mixed,
        span: Mixed,
    }
    let mut axes = Vec::new();
    for (&size, &stride) in layout.sizes.iter().zip(&layout.strides).filter(|(size, _)| size.as_static() != Some(1)) {
        let negated = stride.mul(builder, Mixed::Static(-1));
        let step = stride.max(builder, negated);
        let span = size.add(builder, Mixed::Static(-1)).mul(builder, step);
        axes.push(Axis { size, step, span });
    }
    let mut conditions = Vec::new();
    for (position, axis) in axes.iter().enumerate() {
        let mut reach = Mixed::Static(0);
        for other in axes[..position].iter().chain(&axes[position + 1..]) {
            let is_finer = compare(builder, other.step, IntPredicate::Sle, axis.step);
            let part = select(builder, is_finer, other.span, Mixed::Static(0));
            reach = reach.add(builder, part);
        }
        let mut holds = compare(builder, axis.step, IntPredicate::Sgt, reach);
        if axis.size.as_static().is_none() {
            let is_single = compare(builder, axis.size, IntPredicate::Sle, Mixed::Static(1));
            holds = either(builder, holds, is_single);
        }
        conditions.push(holds);
    }
    all(builder, conditions)
}

/// Fills a table with a row for each range, and inlines [`SORTED_RANGES`] to judge it.
fn sorted_ranges_are_apart(builder: &mut Builder, buffers: &[OutsideBuffer], ranges: &[Range]) -> Value {
    let ty = builder.memref_type(&[Extent::DYNAMIC, Extent::new(3)], Type::INDEX, None, None);
    let count = arith::index_constant(builder, ranges.len() as i64);
    let table = memref::Alloca::create(builder, ty, &[count]).results(builder)[0];
    let columns = [0, 1, 2].map(|column| arith::index_constant(builder, column));
    for (row, (range, buffer)) in (0..).zip(ranges.iter().zip(buffers)) {
        let row = arith::index_constant(builder, row);
        let written_end = if buffer.is_written { range.end } else { Mixed::Static(0) };
        for (column, entry) in columns.into_iter().zip([range.start, range.end, written_end]) {
            let entry = entry.to_value(builder);
            memref::Store::build(builder, entry, table, &[row, column]);
        }
    }

    let mut library = Ir::new(builder.context());
    let module = library.parse(SORTED_RANGES, &ParseOptions::default()).expect("the text is valid");
    let function = module.regions(&library)[0].ops(&library).next().expect("the text has a function");
    let function = builder.import(&library, function);
    let location = builder.location();
    for op in function.walk(builder).collect::<Vec<_>>() {
        builder.set_location(op, location);
    }
    let body = function.regions(builder)[0].entry(builder).expect("the function has a body");
    let point = builder.point();
    let results = builder.inline_body(body, point, &[table, count]);
    builder.erase(function);
    results[0]
}
