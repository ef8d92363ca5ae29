//! Which symbols an op refers to.

use hashbrown::HashSet;
use tessir_ir_core::{Attr, AttrKind, Ir, Op, Symbols, Trait};

/// The symbols that the attributes of `op` name, at any depth. `@outer::@inner` names both.
pub fn referenced_symbols(ir: &Ir, op: Op, symbols: &Symbols) -> Vec<Op> {
    let mut references = Vec::new();
    let discardable = op.discardable_attrs(ir).iter().map(|(_, attr)| attr);
    let mut seen = HashSet::new();
    for &attr in op.properties(ir).iter().flatten().chain(discardable) {
        collect_references(ir, attr, &mut seen, &mut references);
    }
    // The attributes of a symbol table belong to the scope around it.
    let user = if op.has(ir, Trait::SymbolTable) { op.parent(ir).unwrap_or(op) } else { op };
    let mut named = Vec::new();
    for reference in references {
        let AttrKind::SymbolRef { root, nested } = reference.kind(ir) else { continue };
        let mut scope = user;
        for &name in std::iter::once(root).chain(nested) {
            let Some(symbol) = symbols.get(ir, scope, name) else { break };
            named.push(symbol);
            scope = symbol;
        }
    }
    named
}

/// Through aliases a short text can hold one array exponentially often, hence `seen`.
fn collect_references(ir: &Ir, attr: Attr, seen: &mut HashSet<Attr>, references: &mut Vec<Attr>) {
    match attr.kind(ir) {
        AttrKind::SymbolRef { .. } => references.push(attr),
        AttrKind::Array(elements) if seen.insert(attr) => {
            elements.iter().for_each(|&element| collect_references(ir, element, seen, references));
        }
        AttrKind::Dictionary(entries) if seen.insert(attr) => {
            entries.iter().for_each(|&(_, entry)| collect_references(ir, entry, seen, references));
        }
        AttrKind::Distinct { referenced, .. } => collect_references(ir, *referenced, seen, references),
        _ => {}
    }
}
