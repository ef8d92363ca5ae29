//! The `cf` dialect.

use hashbrown::HashSet;
use tessir_dialects::arith::{CmpI, XOrI};
use tessir_dialects::cf::{Assert, Switch};
use tessir_dialects::scf;
use tessir_ir_core::{Builder, Op, Type};

use super::Expansion;
use crate::lower::arithmetic::{Arithmetic, Extension};
use crate::lower::core::runtime;

/// The unit attribute of a `cf.assert` whose message is followed by the two integers that its condition compares.
pub const SHOW_OPERANDS: &str = "tessir.show_operands";

pub(super) fn expand(b: &mut Builder, op: Op) -> Expansion {
    if let Some(assert) = Assert::cast(b, op) {
        fail_unless(b, assert);
    } else {
        drop_repeated_cases(b, Switch::cast(b, op)?)?;
    }
    Some(Vec::new())
}

fn fail_unless(b: &mut Builder, assert: Assert) {
    let message = assert.message(b).to_vec();
    let condition = assert.condition(b);
    let shown = assert.attr(b, SHOW_OPERANDS).and_then(|_| CmpI::defining(b, condition));
    let fails = b.binary(XOrI::DEF, condition, 1);
    scf::If::with_then(b, fails, |b| match shown {
        Some(comparison) => {
            let numbers = [comparison.lhs(b), comparison.rhs(b)].map(|it| b.resize_int(it, Type::I64, Extension::Sign));
            runtime::fail_with_numbers(b, &message, numbers);
        }
        None => runtime::fail(b, &message),
    });
}

/// Makes a switch with only the first of each case, unless `switch` is one.
fn drop_repeated_cases(b: &mut Builder, switch: Switch) -> Option<Switch> {
    let mut seen = HashSet::new();
    let firsts = switch.cases(b).filter(|(value, ..)| seen.insert(value.clone()));
    let cases: Vec<_> = firsts.map(|(value, block, passed)| (value, (block, passed.to_vec()))).collect();
    let default = (switch.default(b), switch.default_arguments(b).to_vec());
    let flag = switch.flag(b);
    (cases.len() < switch.case_destinations(b).len()).then(|| Switch::with_cases(b, flag, default, cases))
}
