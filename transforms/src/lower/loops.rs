//! Short ways to build the loops that lowerings need.

use tessir_dialects::arith::index_constant;
use tessir_dialects::scf::{Condition, For, While, Yield};
use tessir_ir_core::{Builder, InsertPoint, Value};

/// Makes a loop whose `body` gets each index below `count`.
pub(super) fn counted_loop(b: &mut Builder, count: Value, body: impl FnOnce(&mut Builder, Value)) {
    let bounds = [index_constant(b, 0), count, index_constant(b, 1)];
    For::with_body(b, bounds, &[], |b, index, _| {
        body(b, index);
        Vec::new()
    });
}

/// Makes a loop that runs at least once. `body` gets the carried values, and gives whether to go on and their next
/// values, the last of which are the results.
pub(super) fn while_loop(
    b: &mut Builder,
    inits: &[Value],
    body: impl FnOnce(&mut Builder, &[Value]) -> (Value, Vec<Value>),
) -> While {
    let types = b.types_of(inits);
    let location = b.location();
    let op = While::build(b, inits, &types);
    let [before, after] = [0, 1].map(|position| {
        let region = op.regions(b)[position];
        b.append_block(region, &types, location)
    });
    let carried = before.arguments(b).to_vec();
    let inside = &mut b.at(InsertPoint::End(before));
    let (continues, next) = body(inside, &carried);
    Condition::build(inside, continues, &next);
    let forwarded = after.arguments(b).to_vec();
    Yield::build(&mut b.at(InsertPoint::End(after)), &forwarded);
    op
}
