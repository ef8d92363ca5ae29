//! Takes out of each `bufferization.dealloc` the comparisons whose outcome is known.

use hashbrown::HashMap;
use tessir_analysis::escape::{Escapes, Event, Summaries};
use tessir_analysis::{BufferOrigins, Origin};
use tessir_dialects::interfaces::AllocationKind;
use tessir_dialects::{arith, bufferization};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Builder, Ir, Op, Result, Type, Value, pass};

use crate::buffers::{EscapePass, Flag, escape_pass};

pass! {
    /// Splits each `bufferization.dealloc` so that it compares only memrefs that may share an allocation.
    pub struct BufferDeallocationSimplification("buffer-deallocation-simplification", SurveyedFunction);
}

escape_pass!(BufferDeallocationSimplification);

impl EscapePass for BufferDeallocationSimplification {
    fn transform(&self, ir: &mut Ir, root: Op, summaries: &Summaries, log: &mut Log) -> Result {
        let mut deallocs: Vec<_> = root.walk(ir).filter_map(|op| bufferization::Dealloc::cast(ir, op)).collect();
        deallocs.retain(|dealloc| dealloc.memrefs(ir).len() + dealloc.retained(ir).len() > 1);
        if deallocs.is_empty() {
            return Ok(());
        }
        let escapes = Escapes::new(ir, root, summaries);
        for dealloc in deallocs {
            let parts = divide(ir, dealloc, &escapes);
            if parts.len() > 1 || parts.iter().any(|part| part.is_one_allocation(ir, dealloc, escapes.origins())) {
                let updated = rebuild(&mut Builder::before(ir, dealloc), dealloc, &parts, escapes.origins());
                ir.replace(dealloc, &updated);
                log.count("simplified-deallocations", 1);
            }
        }
        Ok(())
    }
}

/// Positions among the memrefs and among the retained memrefs of one op.
#[derive(Default)]
struct Part {
    freed: Vec<usize>,
    retained: Vec<usize>,
}

impl Part {
    /// Whether all lie at one address for certain.
    fn is_one_allocation(&self, ir: &Ir, dealloc: bufferization::Dealloc, origins: &BufferOrigins) -> bool {
        let freed = self.freed.iter().map(|&position| dealloc.memrefs(ir)[position]);
        let retained = self.retained.iter().map(|&position| dealloc.retained(ir)[position]);
        let mut bases = freed.chain(retained).map(|memref| origins.base(memref));
        let first = bases.next();
        bases.all(|base| Some(base) == first)
    }
}

/// Memrefs in different parts share no allocation. A new buffer that keeps its name has a part to itself.
fn divide(ir: &Ir, dealloc: bufferization::Dealloc, escapes: &Escapes) -> Vec<Part> {
    let mut parts = Vec::<Part>::new();
    let mut positions = HashMap::<Option<Value>, usize>::new();
    let mut part_of = |memref: Value, parts: &mut Vec<Part>| {
        let origin = escapes.origins().origin(ir, memref);
        let is_new = matches!(origin, Origin::Allocated(AllocationKind::Heap | AllocationKind::Stack));
        let is_alone = is_new && !escapes.fate(memref).has_any(&[Event::Joined, Event::Stored, Event::Kept]);
        *positions.entry(is_alone.then(|| escapes.origins().base(memref))).or_insert_with(|| {
            parts.push(Part::default());
            parts.len() - 1
        })
    };
    for (position, &memref) in dealloc.memrefs(ir).iter().enumerate() {
        let part = part_of(memref, &mut parts);
        parts[part].freed.push(position);
    }
    for (position, &memref) in dealloc.retained(ir).iter().enumerate() {
        let part = part_of(memref, &mut parts);
        parts[part].retained.push(position);
    }
    parts
}

/// Makes an op for each part that may free something, and returns what stands for the results of `dealloc`.
fn rebuild(
    builder: &mut Builder,
    dealloc: bufferization::Dealloc,
    parts: &[Part],
    origins: &BufferOrigins,
) -> Vec<Value> {
    let pick = |values: &[Value], positions: &[usize]| positions.iter().map(|&at| values[at]).collect::<Vec<_>>();
    let mut updated = vec![None; dealloc.retained(builder).len()];
    for part in parts.iter().filter(|part| !part.freed.is_empty()) {
        let memrefs = pick(dealloc.memrefs(builder), &part.freed);
        let conditions = pick(dealloc.conditions(builder), &part.freed);
        let retained = pick(dealloc.retained(builder), &part.retained);
        let results = if part.is_one_allocation(builder, dealloc, origins) {
            let either = |any: Flag, &condition: &Value| {
                let condition = Flag::of(builder, condition);
                any.or(builder, condition)
            };
            let wanted = conditions.iter().fold(Flag::FALSE, either).to_value(builder);
            if retained.is_empty() {
                bufferization::Dealloc::build(builder, &memrefs[..1], &[wanted], &[], &[]);
            }
            vec![wanted; retained.len()]
        } else {
            let types = vec![Type::I1; retained.len()];
            bufferization::Dealloc::build(builder, &memrefs, &conditions, &retained, &types).results(builder).to_vec()
        };
        part.retained.iter().zip(results).for_each(|(&position, result)| updated[position] = Some(result));
    }
    updated.into_iter().map(|owns| owns.unwrap_or_else(|| arith::bool_constant(builder, false))).collect()
}
