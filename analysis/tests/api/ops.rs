//! Gives each op of the [table](xtask::table) in `tests/ops` a round trip, a rejected form and an execution.

use std::collections::BTreeSet;

use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::builtin::UnrealizedConversionCast;
use tessir_ir_core::{Builder, Context, Ir, Op, OpState, ParseOptions, Trait, Type};
use xtask::filetest;
use xtask::table::{Expected, Row, all_rows, return_last_results};

/// The names of the ops that the rows have shown something of.
#[derive(Default)]
struct Coverage {
    /// These have also been printed and read back.
    executed: BTreeSet<String>,
    rejected: BTreeSet<String>,
}

#[test]
fn every_op_has_a_row_and_every_row_holds() {
    let cx = Context::new(tessir_analysis::registry());
    let wanted = std::env::var("FILES").unwrap_or_default();
    let mut coverage = Coverage::default();
    let mut errors = Vec::new();
    for row in all_rows() {
        if row.place.contains(&wanted)
            && let Err(error) = coverage.check(&cx, &row)
        {
            errors.push(format!("{}: {error}", row.place));
        }
    }
    let unrejected = coverage.executed.difference(&coverage.rejected);
    errors.extend(unrejected.map(|name| format!("{name} takes any types: give it a row with `=> error: '{name}' op`")));
    if wanted.is_empty() {
        let registry = tessir_analysis::registry();
        let names = registry.dialects().iter().flat_map(|dialect| dialect.ops()).map(|def| def.name());
        let missing = names.filter(|&name| !coverage.executed.contains(name));
        errors.extend(missing.map(|name| format!("{name} has no row in the table")));
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}

impl Coverage {
    fn check(&mut self, cx: &Context, row: &Row) -> Result<(), String> {
        let mut ir = Ir::new(cx);
        let parsed = ir.parse(&row.program, &ParseOptions::default());
        let module = match (parsed, &row.expected) {
            (Err(error), Expected::Error(text)) if error.message().contains(text) => {
                self.rejected.extend(error.message().split('\'').nth(1).map(String::from));
                return Ok(());
            }
            (Err(error), _) => return Err(format!("it is refused: {}", error.message())),
            (Ok(module), _) => module,
        };
        filetest::assert_round_trips(&ir, module);
        for op in own_ops(&ir, module, row) {
            let name = op.name(&ir).to_owned();
            if !self.rejected.contains(&name) && rejects_a_spoilt_type(&mut ir, op) {
                self.rejected.insert(name.clone());
            }
            self.executed.insert(name);
        }
        let without_spaces = |text: &str| text.replace(' ', "");
        match (run(&mut ir, module), &row.expected) {
            (Ok(found), Expected::Values(text)) if without_spaces(&found) == without_spaces(text) => Ok(()),
            (Err(fault), Expected::Fault(text)) if fault.contains(text) => Ok(()),
            (Ok(found), _) => Err(format!("it gives {found}")),
            (Err(fault), _) => Err(format!("it faults: {fault}")),
        }
    }
}

/// The ops of the row and of the file's functions and globals, but not the values that all rows share.
fn own_ops(ir: &Ir, module: Op, row: &Row) -> Vec<Op> {
    let is_own = |op: &Op| {
        let line = op.location(ir).position(ir).map_or(0, |position| position.line());
        row.own_lines.contains(&line) || row.module_lines.contains(&line)
    };
    module.walk(ir).filter(is_own).collect()
}

/// Whether `op` is refused once one of its operands or results has the type `none`.
fn rejects_a_spoilt_type(ir: &mut Ir, op: Op) -> bool {
    // The operands of a terminator may be checked by its parent.
    let judge = if op.has(ir, Trait::Terminator) { op.parent(ir) } else { None };
    let is_refused = |ir: &Ir| ir.verify(judge.unwrap_or(op)).is_err();
    for result in op.results(ir).to_vec() {
        let ty = result.ty(ir);
        ir.set_type(result, Type::NONE);
        let refused = is_refused(ir);
        ir.set_type(result, ty);
        if refused {
            return true;
        }
    }
    op.operand_uses(ir).any(|operand| {
        let value = operand.value(ir);
        let stand_in =
            Builder::before(ir, op).create(OpState::new(UnrealizedConversionCast::DEF).add_results(&[Type::NONE]));
        ir.set_operand(operand, stand_in.results(ir)[0]);
        let refused = is_refused(ir);
        ir.set_operand(operand, value);
        ir.erase(stand_in);
        refused
    })
}

/// What `@main` prints, and the results of its last op.
fn run(ir: &mut Ir, module: Op) -> Result<String, String> {
    let exit = return_last_results(ir, module);
    let types = ir.types_of(exit.operands(ir));
    let run = Interpreter::new(ir, module).run("main", &[]).map_err(|stop| stop.diagnostic().message().to_owned())?;
    let returned = run.results.iter().zip(types).map(|(value, ty)| value.display(ir, ty).to_string());
    Ok(run.printed.lines().map(String::from).chain(returned).collect::<Vec<_>>().join("; "))
}
