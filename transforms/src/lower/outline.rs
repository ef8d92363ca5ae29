//! Moves the ops of a block into a function of their own.

use hashbrown::HashSet;
use tessir_dialects::func::{Call, Func, Return};
use tessir_dialects::interfaces::enclosing_function;
use tessir_dialects::memref::GetGlobal;
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Mapping, Op, Trait, Value};

use crate::names::FreshNames;

/// Makes functions under names that no symbol has.
pub(super) struct Outliner {
    names: FreshNames,
}

impl Outliner {
    pub(super) fn new(ir: &Ir, root: Op) -> Self {
        Self { names: FreshNames::new(ir, root) }
    }

    /// Replaces the ops of `block` with a call, and makes its terminator hand on what that gives.
    ///
    /// The new function is private, and is named after the one around `block` with `suffix`. It takes the arguments of
    /// the block, and then the values that the ops use from outside it. `None` if no function is around `block`.
    pub(super) fn outline(&mut self, ir: &mut Ir, block: Block, suffix: &str) -> Option<Call> {
        let owner = block.parent(ir)?;
        let host = enclosing_function(ir, owner)?;
        let terminator = block.terminator(ir)?;
        let name = self.names.like(&format!("{}.{suffix}", host.symbol_name(ir)?));
        let ops: Vec<Op> = block.ops_before_terminator(ir).collect();
        let (rematerialized, captures): (Vec<Value>, Vec<Value>) =
            outside_values(ir, block).into_iter().partition(|&value| is_rematerialized(ir, value));
        let passed = [block.arguments(ir), &captures].concat();
        let yielded = terminator.operands(ir).to_vec();
        let results = ir.types_of(&yielded);

        let ty = ir.function_type(&ir.types_of(&passed), &results);
        let location = owner.location(ir);
        let function = Func::build(&mut Builder::new(ir, InsertPoint::after(ir, host), location), &name, ty);
        ir.make_private(function);
        let entry = function.add_entry(ir);
        let mut mapping = Mapping::default();
        mapping.insert_all(&passed, entry.arguments(ir));
        let b = &mut Builder::new(ir, InsertPoint::End(entry), location);
        for value in rematerialized {
            b.insert_clone(value.defining_op(b)?, &mut mapping);
        }
        for op in ops {
            b.move_op(op, InsertPoint::End(entry));
        }
        Return::build(b, &yielded);
        for operand in entry.walk(b).flat_map(|op| op.operand_uses(b)).collect::<Vec<_>>() {
            if let Some(inside) = mapping.get(operand.value(b)) {
                b.set_operand(operand, inside);
            }
        }

        let callee = ir.ident(&name);
        let call =
            Call::build(&mut Builder::new(ir, InsertPoint::Before(terminator), location), &passed, callee, &results);
        let outputs = call.outputs(ir).to_vec();
        ir.set_operands(terminator, &outputs);
        Some(call)
    }
}

/// The values that the ops of `block` use and that are defined before it, in the order of their first uses.
fn outside_values(ir: &Ir, block: Block) -> Vec<Value> {
    let mut known: HashSet<Value> = block.arguments(ir).iter().copied().collect();
    for op in block.walk(ir) {
        known.extend(op.results(ir));
        known.extend(op.regions(ir).iter().flat_map(|region| region.blocks(ir)).flat_map(|inner| inner.arguments(ir)));
    }
    block.walk(ir).flat_map(|op| op.operands(ir)).copied().filter(|&value| known.insert(value)).collect()
}

/// Whether the new function gets a copy of the op that defines `value`. As an argument, a constant or a global would be
/// opaque to later passes.
fn is_rematerialized(ir: &Ir, value: Value) -> bool {
    value.defining_op(ir).is_some_and(|op| op.has(ir, Trait::ConstantLike) || GetGlobal::cast(ir, op).is_some())
}
