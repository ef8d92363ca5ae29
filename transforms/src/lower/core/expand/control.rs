//! The `cf` dialect.

use hashbrown::HashSet;
use tessir_dialects::arith::{CmpI, XOrI};
use tessir_dialects::cf::{Assert, Switch};
use tessir_dialects::scf;
use tessir_ir_core::{Builder, Result, Type};

use super::{Expansion, KEEP, rules};
use crate::lower::arithmetic::{Arithmetic, Extension};
use crate::lower::core::{Floats, runtime};

/// The unit attribute of a `cf.assert` whose message is followed by the two integers that its condition compares.
pub(crate) const SHOW_OPERANDS: &str = "tessir.show_operands";

rules! {
    Assert => fail_unless,
    Switch => drop_repeated_cases,
}

fn fail_unless(b: &mut Builder, assert: Assert, _: Floats) -> Result<Expansion> {
    let message = assert.message(b).to_vec();
    let condition = assert.condition(b);
    let shows_operands = assert.attr(b, SHOW_OPERANDS).is_some();
    let shown = if shows_operands { CmpI::defining(b, condition) } else { None };
    let fails = b.binary(XOrI::DEF, condition, 1);
    scf::If::with_then(b, fails, |b| match shown {
        Some(comparison) => {
            let numbers = [comparison.lhs(b), comparison.rhs(b)].map(|it| b.resize_int(it, Type::I64, Extension::Sign));
            runtime::fail_with_numbers(b, &message, numbers);
        }
        None => runtime::fail(b, &message),
    });
    Ok(Some(Vec::new()))
}

/// Of equal cases the first is taken, and a back end allows no second.
fn drop_repeated_cases(b: &mut Builder, switch: Switch, _: Floats) -> Result<Expansion> {
    let mut seen = HashSet::new();
    let firsts = switch.cases(b).filter(|(value, ..)| seen.insert(value.clone()));
    let cases: Vec<_> = firsts.map(|(value, block, passed)| (value, (block, passed.to_vec()))).collect();
    if cases.len() == switch.case_destinations(b).len() {
        return KEEP;
    }
    let default = (switch.default(b), switch.default_arguments(b).to_vec());
    let flag = switch.flag(b);
    Switch::with_cases(b, flag, default, cases);
    Ok(Some(Vec::new()))
}
