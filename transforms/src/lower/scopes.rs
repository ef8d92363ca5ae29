//! Replaces `memref.alloca_scope` with a call, since a function bounds the life of its stack buffers too.

use tessir_dialects::memref::AllocaScope;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, InsertPoint, Ir, Op, Result, pass};

use super::outline::Outliner;

pass! {
    /// Makes a function of each `memref.alloca_scope` that holds a region, which can then be lowered to blocks.
    pub struct OutlineAllocaScopes("outline-alloca-scopes", Module) {
        /// Outlines the scopes that hold no region too.
        all: bool = false,
    }
}

impl Pass for OutlineAllocaScopes {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let scopes: Vec<_> = root.walk_post_order(ir).filter_map(|op| AllocaScope::cast(ir, op)).collect();
        let mut outliner = Outliner::new(ir, root);
        for scope in scopes {
            let body = scope.body(ir);
            if !self.all && body.ops(ir).all(|op| op.regions(ir).is_empty()) {
                continue;
            }
            if let Some(call) = outliner.outline(ir, body, "scope") {
                ir.set_attr(call, "no_inline", Attr::UNIT);
                let results = ir.inline_body(body, InsertPoint::Before(*scope), &[]);
                ir.replace(scope, &results);
                log.count("outlined-scopes", 1);
            }
        }
        Ok(())
    }
}
