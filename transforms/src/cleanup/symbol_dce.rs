//! Erases symbols that nothing can reach.

use hashbrown::HashSet;
use tessir_analysis::{is_exported, referenced_symbols};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ir, Op, Result, Symbols, Trait, Visibility, pass};

pass! {
    /// Erases the functions, globals and modules that are not public and that nothing live refers to.
    pub struct SymbolDce("symbol-dce", Module);
}

impl Pass for SymbolDce {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        log.count("erased-symbols", erase_unreachable_symbols(ir, root, |_, _| true));
        Ok(())
    }
}

/// Erases the hidden symbols within `root` that `may_go` accepts and nothing live refers to, and returns their number.
pub(super) fn erase_unreachable_symbols(ir: &mut Ir, root: Op, may_go: impl Fn(&Ir, Op) -> bool) -> usize {
    let is_candidate = |op: Op| {
        op != root && is_hidden(ir, op, root) && !is_exported_anyway(ir, op) && !op.is_used(ir) && may_go(ir, op)
    };
    let symbols = Symbols::new(ir, root);
    let mut live = HashSet::new();
    let mut pending = vec![root];
    let mut met = Vec::new();
    while let Some(owner) = pending.pop() {
        for op in owner.walk_where(ir, |op| !is_candidate(op)) {
            if op != owner && is_candidate(op) {
                met.push(op);
            } else {
                let named = referenced_symbols(ir, op, &symbols).into_iter();
                pending.extend(named.filter(|&symbol| is_candidate(symbol) && live.insert(symbol)));
            }
        }
    }
    met.retain(|symbol| !live.contains(symbol));
    met.iter().for_each(|&symbol| ir.erase(symbol));
    met.len()
}

/// Whether `op` is a symbol that nothing outside `root` can refer to.
fn is_hidden(ir: &Ir, op: Op, root: Op) -> bool {
    let is_in_table = || op.parent(ir).is_some_and(|parent| parent.has(ir, Trait::SymbolTable));
    if !op.has(ir, Trait::Symbol) || op.symbol_name(ir).is_none() || !is_in_table() {
        return false;
    }
    let mut path = op.ancestors(ir).take_while(|&ancestor| ancestor != root);
    let is_whole_program = root.parent(ir).is_none();
    (is_whole_program && op.visibility(ir) == Visibility::Nested)
        || path.any(|ancestor| ancestor.visibility(ir) == Visibility::Private)
}

/// Whether unseen code can call `op` although it is private, as it can through a C wrapper.
fn is_exported_anyway(ir: &Ir, op: Op) -> bool {
    op.visibility(ir) == Visibility::Private && is_exported(ir, op)
}
