//! The `cf` dialect.

use hashbrown::HashMap;
use tessir_dialects::cf::{Assert, Br, CondBr, Switch};

use super::{Compiled, models};
use crate::interpret::{Compiler, Step};

models! {
    Assert => assert,
    Br => br,
    CondBr => cond_br,
    Switch => switch,
}

fn assert<'ir>(c: &mut Compiler<'ir>, assert: Assert) -> Compiled<'ir> {
    let condition = c.operands()[0];
    let message = String::from_utf8_lossy(assert.message(c.ir()));
    Ok(Step::new(move |m| if m.is_true(condition)? { Ok(()) } else { Err(m.fault(format_args!("failed: {message}"))) }))
}

fn br<'ir>(c: &mut Compiler<'ir>, br: Br) -> Compiled<'ir> {
    let ir = c.ir();
    Ok(Step::branching(c, *br, [(br.destination(ir), br.arguments(ir))], |_| Ok(0)))
}

fn cond_br<'ir>(c: &mut Compiler<'ir>, br: CondBr) -> Compiled<'ir> {
    let ir = c.ir();
    let condition = c.operands()[0];
    let edges = [(br.on_false(ir), br.false_arguments(ir)), (br.on_true(ir), br.true_arguments(ir))];
    Ok(Step::branching(c, *br, edges, move |m| m.is_true(condition).map(usize::from)))
}

fn switch<'ir>(c: &mut Compiler<'ir>, switch: Switch) -> Compiled<'ir> {
    let ir = c.ir();
    let flag = c.operands()[0];
    let mut edges = vec![(switch.default(ir), switch.default_arguments(ir))];
    let mut cases = HashMap::new();
    for (value, block, arguments) in switch.cases(ir) {
        cases.entry(value).or_insert(edges.len());
        edges.push((block, arguments));
    }
    Ok(Step::branching(c, *switch, edges, move |m| Ok(cases.get(m.int(flag)?).copied().unwrap_or(0))))
}
