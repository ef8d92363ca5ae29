//! Makes a program smaller for as long as it stays interesting.
//!
//! It works on the generic form, and so needs to know no dialect. It erases ops, last and outermost first, and gives
//! the users of a result another value of the same type. The caller's test rejects whatever that breaks.

use std::io;

use tessir_ir_core::{Context, Ir, Op, Value};

use crate::filetest;

/// The most candidates that are tested.
const MOST_TESTS: usize = 1_500;

/// A smaller form of `text`, which is in generic form and which `is_interesting` accepts.
pub(super) fn shrink(mut text: String, mut is_interesting: impl FnMut(&str) -> io::Result<bool>) -> io::Result<String> {
    let cx = Context::default();
    let mut tests = 0;
    loop {
        let length_before = text.len();
        let mut position = 0;
        // It doubles with each success, so a long run of needless ops takes few tests.
        let mut count = 1;
        while tests < MOST_TESTS {
            let (mut ir, module) = filetest::parse(&cx, &text);
            let ops = erasable(&ir, module);
            let Some((skipped, _)) = ops.iter().skip(position).enumerate().find(|(_, op)| erase(&mut ir, **op)) else {
                break;
            };
            position += skipped;
            for &op in ops.iter().skip(position + 1).take(count - 1) {
                erase(&mut ir, op);
            }
            let candidate = filetest::print(&ir, module);
            tests += 1;
            if is_interesting(&candidate)? {
                text = candidate;
                count *= 2;
            } else if count > 1 {
                count = 1;
            } else {
                position += 1;
            }
        }
        if text.len() == length_before {
            return Ok(text);
        }
    }
}

/// All ops but the terminators. Each comes before the ops within it, and after those that follow it.
fn erasable(ir: &Ir, module: Op) -> Vec<Op> {
    let mut ops: Vec<_> = module.walk_post_order(ir).collect();
    ops.retain(|&op| op.parent(ir) == Some(module) || op.next(ir).is_some());
    ops.reverse();
    ops
}

/// Erases `op`, unless a result that is used has no substitute.
fn erase(ir: &mut Ir, op: Op) -> bool {
    if op.is_erased(ir) {
        return false;
    }
    let used = op.results(ir).iter().filter(|result| result.is_used(ir));
    let substitutes: Option<Vec<_>> = used.map(|&result| Some((result, substitute(ir, op, result)?))).collect();
    let Some(substitutes) = substitutes else { return false };
    for (result, substitute) in substitutes {
        ir.replace_uses(result, substitute);
    }
    ir.erase(op);
    true
}

/// An operand of `op` that has the type of `result`, or else the nearest such value that is defined before it.
fn substitute(ir: &Ir, op: Op, result: Value) -> Option<Value> {
    let defined_before = |later: Op| {
        let earlier_ops = std::iter::successors(later.previous(ir), |earlier| earlier.previous(ir));
        let arguments = later.block(ir).map_or(&[][..], |block| block.arguments(ir));
        earlier_ops.flat_map(|earlier| earlier.results(ir)).chain(arguments)
    };
    let mut candidates = op.operands(ir).iter().chain(op.ancestors(ir).flat_map(defined_before));
    candidates.find(|candidate| candidate.ty(ir) == result.ty(ir)).copied()
}

#[cfg(test)]
mod tests {
    use super::shrink;

    #[test]
    fn only_what_is_interesting_and_what_that_needs_is_left() {
        let text = r#""t.function"() ({
            %0 = "t.source"() : () -> i32
            %1 = "t.step"(%0) : (i32) -> i32
            "t.loop"() ({
                "t.noise"(%1) : (i32) -> ()
                "t.end"() : () -> ()
            }) : () -> ()
            "t.culprit"(%1) : (i32) -> ()
            "t.end"() : () -> ()
        }) : () -> ()"#;
        let shrunk = shrink(text.into(), |text| Ok(text.contains("t.culprit"))).unwrap();
        let names: Vec<_> = shrunk.split('"').filter(|part| part.starts_with("t.")).collect();
        assert_eq!(names, ["t.function", "t.source", "t.culprit", "t.end"]);
    }
}
