//! Each row of the [table of ops](xtask::table) gives in Cranelift what it gives in the interpreter.

use tessir_analysis::interpret::Interpreter;
use tessir_dialects::vector;
use tessir_ir_core::{Builder, Context, Ir, Op};
use tessir_native::{Array, Engine};
use xtask::filetest::parse;
use xtask::table::{Expected, Row, all_rows, return_last_results, update_signature};

/// A row that has one of these words may be refused.
const NOT_COMPILED: [&str; 6] =
    ["builtin.module", "f8E8M0FNU", "memref.dma_start", "ml_program", "tensor.bitcast", "vector.scalable"];

#[test]
fn every_row_holds_in_machine_code() {
    let cx = Context::new(tessir_transforms::registry());
    let mut errors = Vec::new();
    for row in all_rows() {
        // A `?` stands for an undefined element, which machine code may give any value.
        if matches!(&row.expected, Expected::Values(values) if !values.contains('?'))
            && let Err(error) = check(&cx, &row)
        {
            errors.push(format!("{}: {error}", row.place));
        }
    }
    assert!(errors.is_empty(), "{}", errors.join("\n"));
}

fn check(cx: &Context, row: &Row) -> Result<(), Box<dyn std::error::Error>> {
    let (mut ir, module) = parse(cx, &row.program);
    let exit = return_last_results(&mut ir, module);
    print_vector_results(&mut ir, exit);
    let arguments = take_constants_as_arguments(&mut ir, exit);
    update_signature(&mut ir, exit);

    let views: Vec<_> = arguments.iter().map(Array::view).collect();
    let run = Interpreter::new(&ir, module).run("main", &views)?;
    let expected = shown(&run.printed, &run.result_arrays()?);

    // SAFETY: the interpreter has found no undefined behaviour in this call.
    let program = match unsafe { Engine::new().compile(ir, module) } {
        Err(_) if NOT_COMPILED.iter().any(|word| row.program.contains(word)) => return Ok(()),
        compiled => compiled?,
    };
    let mut printed = Vec::new();
    let results = program.function("main")?.call_with_output(arguments.iter().map(Into::into), &mut printed)?;
    let found = shown(&String::from_utf8(printed)?, &results);
    if found == expected { Ok(()) } else { Err(format!("it gives {found}, not {expected}").into()) }
}

/// Floats are shown with six digits, as the C library may round a function differently.
fn shown(printed: &str, results: &[Array]) -> String {
    let returned = results.iter().map(Array::to_string);
    printed.lines().map(String::from).chain(returned).collect::<Vec<_>>().join("; ")
}

/// No call can return a vector, so these are printed instead.
fn print_vector_results(ir: &mut Ir, exit: Op) {
    let (vectors, others): (Vec<_>, Vec<_>) = exit.operands(ir).iter().partition(|result| result.ty(ir).is_vector(ir));
    for vector in vectors {
        vector::Print::build(&mut Builder::before(ir, exit), Some(vector));
    }
    ir.set_operands(exit, &others);
}

/// Hides the constants from the pipeline, which would otherwise fold the row away. Gives their values.
fn take_constants_as_arguments(ir: &mut Ir, exit: Op) -> Vec<Array> {
    let body = exit.block(ir).expect("@main has a body");
    let values: Vec<_> = body.ops(ir).flat_map(|op| op.results(ir)).copied().collect();
    let mut arguments = Vec::new();
    for value in values {
        if value.is_used(ir)
            && !value.ty(ir).is_vector(ir)
            && let Some(array) = value.constant(ir).and_then(|attr| Array::from_attr(ir, attr))
        {
            let argument = ir.add_argument(body, value.ty(ir), value.location(ir));
            ir.replace_uses(value, argument);
            arguments.push(array);
        }
    }
    arguments
}
