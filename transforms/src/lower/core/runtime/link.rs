//! Copies into a module the parts of the runtime that it uses.

use hashbrown::{HashMap, HashSet};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Ident, InsertPoint, Ir, Op, ParseOptions, Result, Visibility};

use crate::cleanup::StripDebugInfo;
use crate::lower::core::symbols::{make_weak, referenced_symbol};
use crate::lower::core::{body_of, members};

const SOURCE: &str = concat!(
    include_str!("hooks.mlir"),
    include_str!("memory.mlir"),
    include_str!("arena.mlir"),
    include_str!("text.mlir"),
    include_str!("memrefs_as_text.mlir"),
    include_str!("threads.mlir"),
);

/// The functions that need a destructor, each with its own. No reference leads to a destructor.
const DESTRUCTORS: [(&str, &str); 2] =
    [("tessir.parallel_for", "tessir.stop_workers"), ("tessir.allocate_arena", "tessir.drop_spare")];

/// Defines the functions of the runtime that `module` calls.
pub(in crate::lower::core) fn link(ir: &mut Ir, module: Op) -> Result {
    let mut defined: HashSet<Ident> = symbols(ir, module).map(|(name, _)| name).collect();
    let mut pending: Vec<Ident> = references(ir, module).filter(|&name| defined.insert(name)).collect();
    if pending.is_empty() {
        return Ok(());
    }
    let mut library = Ir::new(ir.context());
    let runtime = library.parse(SOURCE, &ParseOptions::default())?;
    let offered: HashMap<Ident, Op> = symbols(&library, runtime).collect();
    for (user, destructor) in DESTRUCTORS {
        if pending.contains(&ir.ident(user)) {
            pending.push(ir.ident(destructor));
        }
    }
    while let Some(name) = pending.pop() {
        let copy = ir.import(&library, offered[&name]);
        ir.move_op(copy, InsertPoint::End(body_of(ir, module)));
        // Its lines are in no file that a user has.
        StripDebugInfo::default().run(ir, copy, &mut Log::default())?;
        // Several objects of one program may each bring the hooks.
        if copy.visibility(ir) == Visibility::Public {
            make_weak(ir, copy);
        }
        pending.extend(references(ir, copy).filter(|&name| defined.insert(name)));
    }
    Ok(())
}

fn symbols(ir: &Ir, module: Op) -> impl Iterator<Item = (Ident, Op)> {
    members(ir, module).filter_map(|op| Some((ir.ident(op.symbol_name(ir)?), op)))
}

/// The symbols that the ops within `root` call or take the address of.
fn references(ir: &Ir, root: Op) -> impl Iterator<Item = Ident> {
    root.walk(ir).filter_map(|op| referenced_symbol(ir, op))
}
