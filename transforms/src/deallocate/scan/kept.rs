//! Finds the memrefs that are kept to the end of their block, as their last use by name may not be their last use.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::escape::{Escapes, Event};
use tessir_analysis::{BufferOrigins, Flow};
use tessir_ir_core::{Ir, Op, Value};

use crate::deallocate::convention::Signatures;
use crate::deallocate::untracked::memrefs;

/// The bases whose buffers code that cannot be seen may hold, and those that they may become.
pub(super) fn kept_bases(
    ir: &Ir,
    function: Op,
    origins: &BufferOrigins,
    escapes: &Escapes,
    signatures: &Signatures,
) -> HashSet<Value> {
    let mut pending = Vec::new();
    let mut seen = HashSet::new();
    for op in function.walk(ir) {
        let used = memrefs(ir, op.operands(ir)).filter(|&memref| seen.insert(escapes.origins().base(memref)));
        pending.extend(used.filter(|&memref| escapes.mentions(memref).iter().any(|it| it.events.has(Event::Kept))));
        let is_kept = |&result: &Value| signatures.result(ir, result).is_some_and(|returned| returned.is_kept);
        pending.extend(memrefs(ir, op.results(ir)).filter(is_kept));
    }
    let mut kept = HashSet::new();
    if pending.is_empty() {
        return kept;
    }
    let mut receivers = HashMap::<Value, Vec<Value>>::new();
    for flow in function.walk(ir).flat_map(|op| Flow::of(ir, op)) {
        receivers.entry(origins.base(flow.source())).or_default().push(flow.receiver());
    }
    while let Some(memref) = pending.pop() {
        let base = origins.base(memref);
        if kept.insert(base) {
            pending.extend(receivers.get(&base).into_iter().flatten());
        }
    }
    kept
}
