//! Lets a call go past the `cf.assert` ops at the start of its callee, if its operands are known to pass them all.
//!
//! ```mlir
//! %a = memref.alloc(%n) : memref<?xf32>
//! %b = memref.alloc(%n) : memref<?xf32>
//! func.call @add(%a, %b) : (memref<?xf32>, memref<?xf32>) -> ()
//! ```
//!
//! If `@add` starts by checking that the two sizes are equal, its body moves to `@add.checked`, which this call then
//! runs. `@add` keeps the check for all other callers. If there are none, the check is erased instead.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_dialects::func::{Call, Func, Return};
use tessir_dialects::interfaces::stated_size;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{arith, cf, memref};
use tessir_ir_core::{ApInt, Builder, InsertPoint, Ir, Mapping, Op, Type, Value};

use super::helpers::{Names, call, make_private, take_body};

/// The most ops that are evaluated for one call.
const MAX_OPS: usize = 256;

/// How many casts and `memref.dim` ops a size is followed through.
const MAX_STEPS: usize = 16;

/// Returns how many calls no longer run the checks.
pub(super) fn skip_proved_checks(ir: &mut Ir, root: Op) -> usize {
    let graph = CallGraph::new(ir, root);
    let names = Names::of(ir, root);
    let mut skipped = 0;
    for &function in graph.functions() {
        let calls = graph.calls_to(function);
        let Some(function) = Func::cast(ir, function) else { continue };
        let checks = if calls.is_empty() { Vec::new() } else { leading_checks(ir, function) };
        if checks.is_empty() || checks.len() > MAX_OPS {
            continue;
        }
        let proving: Vec<Op> = calls.iter().copied().filter(|&call| proves(ir, call, function, &checks)).collect();
        if proving.is_empty() {
            continue;
        }
        if proving.len() < calls.len() || graph.has_unseen_callers(*function) {
            split(ir, function, &checks, &proving, &names);
        }
        for &op in checks.iter().rev() {
            if !op.is_used(ir) {
                ir.erase(op);
            }
        }
        skipped += proving.len();
    }
    skipped
}

/// The assertions that come before all effects of `function`, and the ops that compute their conditions, in order.
fn leading_checks(ir: &Ir, function: Func) -> Vec<Op> {
    let Some(entry) = function.entry(ir) else { return Vec::new() };
    let is_assertion = |op: Op| cf::Assert::cast(ir, op).is_some();
    let is_computation = |op: Op| op.regions(ir).is_empty() && op.is_effect_free(ir);
    let leading: Vec<Op> = entry.ops(ir).take_while(|&op| is_assertion(op) || is_computation(op)).collect();
    let mut needed = HashSet::new();
    let mut checks = Vec::new();
    for op in leading.into_iter().rev() {
        if is_assertion(op) || needed.contains(&op) {
            needed.extend(op.operands(ir).iter().filter_map(|operand| operand.defining_op(ir)));
            checks.push(op);
        }
    }
    checks.reverse();
    checks
}

/// Moves the body of `function` to a private one, which `proving` then call. `function` gets a copy of the `checks`.
fn split(ir: &mut Ir, function: Func, checks: &[Op], proving: &[Op], names: &Names) {
    let checked = take_body(ir, function);
    let name = names.derived(ir, function, "checked");
    make_private(ir, checked, name);
    for &call in proving {
        ir.set_attr(call, "callee", ir.symbol_ref_attr(name));
    }

    let entry = function.add_entry(ir);
    let arguments = entry.arguments(ir).to_vec();
    let mut mapping = Mapping::default();
    mapping.insert_all(checked.body(ir).arguments(ir), &arguments);
    let location = function.location(ir);
    let builder = &mut Builder::new(ir, InsertPoint::End(entry), location);
    for &op in checks {
        builder.insert_clone(op, &mut mapping);
    }
    let results = call(builder, checked, &arguments);
    Return::build(builder, &results);
}

/// What a call site knows of a value. Two that are equal are the same at run time.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Known {
    Constant(i64),
    /// A value of the caller.
    Value(Value),
    /// The size of a dimension of a memref of the caller.
    Size(Value, usize),
}

/// Whether the operands of `call` make each assertion among `checks` hold.
fn proves(ir: &Ir, call: Op, function: Func, checks: &[Op]) -> bool {
    if Call::cast(ir, call).is_none() {
        return false;
    }
    let operands = call.operands(ir).iter().map(|&operand| known_of(ir, operand, MAX_STEPS));
    let mut values: HashMap<Value, Known> = function.body(ir).arguments(ir).iter().copied().zip(operands).collect();
    for &op in checks {
        let operands: Option<Vec<Known>> = op.operands(ir).iter().map(|it| values.get(it).copied()).collect();
        if cf::Assert::cast(ir, op).is_some() {
            if !matches!(operands.as_deref(), Some(&[Known::Constant(holds)]) if holds != 0) {
                return false;
            }
        } else if let Some(result) = operands.and_then(|operands| evaluate(ir, op, &operands)) {
            values.insert(op.results(ir)[0], result);
        }
    }
    true
}

fn known_of(ir: &Ir, value: Value, steps: usize) -> Known {
    if let Some(number) = value.constant_int(ir) {
        return Known::Constant(number);
    }
    if steps > 0
        && let Some(dim) = memref::Dim::defining(ir, value)
        && let Some(dimension) = dim.dimension(ir)
    {
        return size_of(ir, dim.source(ir), dimension, steps - 1);
    }
    Known::Value(value)
}

fn size_of(ir: &Ir, memref: Value, dimension: usize, steps: usize) -> Known {
    let ranked_source = memref::Cast::defining(ir, memref).map(|cast| cast.source(ir));
    let ranked_source = ranked_source.filter(|source| source.ty(ir).rank(ir).is_some());
    match (stated_size(ir, memref, dimension), ranked_source) {
        (Some(Mixed::Static(size)), _) => Known::Constant(size),
        (Some(Mixed::Dynamic(size)), _) => known_of(ir, size, steps),
        (None, Some(source)) if steps > 0 => size_of(ir, source, dimension, steps - 1),
        (None, _) => Known::Size(memref, dimension),
    }
}

/// The one result of `op`, if it follows from what is known of the `operands`.
fn evaluate(ir: &Ir, op: Op, operands: &[Known]) -> Option<Known> {
    let &[result] = op.results(ir) else { return None };
    if let Some(number) = result.constant_int(ir) {
        return Some(Known::Constant(number));
    }
    if let Some(dim) = memref::Dim::cast(ir, op) {
        let Known::Value(memref) = operands[0] else { return None };
        return Some(size_of(ir, memref, dim.dimension(ir)?, MAX_STEPS));
    }
    if let Some(comparison) = arith::CmpI::cast(ir, op) {
        let numbers = match *operands {
            [Known::Constant(lhs), Known::Constant(rhs)] if op.operands(ir)[0].ty(ir) == Type::INDEX => [lhs, rhs],
            [lhs, rhs] if lhs == rhs && result.ty(ir) == Type::I1 => [0, 0],
            _ => return None,
        };
        let [lhs, rhs] = numbers.map(|number| ApInt::from_u64(64, number.cast_unsigned()));
        return Some(Known::Constant(comparison.predicate(ir).holds(&lhs, &rhs).into()));
    }
    match *operands {
        [Known::Constant(holds), chosen, other] if arith::Select::cast(ir, op).is_some() => {
            Some(if holds != 0 { chosen } else { other })
        }
        [Known::Constant(lhs), Known::Constant(rhs)] if result.ty(ir) == Type::INDEX => {
            compute(ir, op, lhs, rhs).map(Known::Constant)
        }
        _ => None,
    }
}

fn compute(ir: &Ir, op: Op, lhs: i64, rhs: i64) -> Option<i64> {
    match op.def(ir) {
        def if def == arith::AddI::DEF => lhs.checked_add(rhs),
        def if def == arith::SubI::DEF => lhs.checked_sub(rhs),
        def if def == arith::MulI::DEF => lhs.checked_mul(rhs),
        def if def == arith::MinSI::DEF => Some(lhs.min(rhs)),
        def if def == arith::MaxSI::DEF => Some(lhs.max(rhs)),
        _ => None,
    }
}
