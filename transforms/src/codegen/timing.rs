//! Makes a program time its kernels, and print a table of them at the end of each block that calls some.

use hashbrown::HashMap;
use tessir_dialects::vector::{self, Punctuation};
use tessir_dialects::{arith, func};
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Result, Symbols, Type, Value};

/// The runner function that gives the time in seconds.
const CLOCK: &str = "rtclock";

/// A call of a kernel.
pub(super) struct Timed {
    pub(super) call: func::Call,
    pub(super) stages: String,
    pub(super) operations: Option<i64>,
}

/// A line of a table.
struct Row<'a> {
    kernel: &'a Timed,
    block: Block,
    calls: i64,
    seconds: Value,
}

pub(super) fn time_kernels(ir: &mut Ir, calls: &[Timed]) -> Result {
    let mut rows: Vec<Row> = Vec::new();
    let mut positions = HashMap::new();
    for kernel in calls {
        let block = kernel.call.block(ir).expect("the call has just been inserted");
        let start = now(&mut Builder::before(ir, kernel.call));
        let builder = &mut Builder::after(ir, kernel.call);
        let end = now(builder);
        let seconds = arith::SubF::build(builder, end, start).result(builder);
        let position = *positions.entry((block, kernel.call.callee(builder))).or_insert(rows.len());
        if let Some(row) = rows.get_mut(position) {
            row.calls += 1;
            row.seconds = arith::AddF::build(builder, row.seconds, seconds).result(builder);
        } else {
            rows.push(Row { kernel, block, calls: 1, seconds });
        }
    }
    rows.iter().for_each(|row| print_row(ir, row));
    let mut tables: Vec<_> = rows.iter().filter_map(|row| row.kernel.call.symbol_table(ir)).collect();
    tables.sort_unstable();
    tables.dedup();
    tables.into_iter().try_for_each(|table| declare_clock(ir, table))
}

fn now(builder: &mut Builder) -> Value {
    let clock = builder.ident(CLOCK);
    func::Call::build(builder, &[], clock, &[Type::F64]).outputs(builder)[0]
}

fn declare_clock(ir: &mut Ir, table: tessir_ir_core::Op) -> Result {
    let name = ir.ident(CLOCK);
    let signature = ir.function_type(&[], &[Type::F64]);
    let first = table.regions(ir)[0].ops(ir).next().expect("the table holds a kernel");
    if let Some(known) = Symbols::new(ir, table).get(ir, first, name) {
        let is_clock = func::Func::cast(ir, known).is_some_and(|known| known.function_type(ir) == signature);
        return known.require(ir, is_clock, "has the name of the clock that time-kernels calls");
    }
    let clock = func::Func::build(&mut Builder::before(ir, first), CLOCK, signature);
    ir.make_private(clock);
    Ok(())
}

/// Prints the name, the calls, the milliseconds, the GFLOP/s and the stages, with tabs between.
fn print_row(ir: &mut Ir, Row { kernel, block, calls, seconds }: &Row) {
    let location = kernel.call.location(ir);
    let builder = &mut Builder::new(ir, InsertPoint::before_terminator(ir, *block), location);
    let name = kernel.call.callee(builder).as_str(builder).to_owned();
    print_text(builder, &format!("{name}\t{calls} calls\t"));
    let thousand = arith::float_constant(builder, 1e3, Type::F64);
    let milliseconds = arith::MulF::build(builder, *seconds, thousand).result(builder);
    print_number(builder, milliseconds);
    print_text(builder, " ms\t");
    if let Some(operations) = kernel.operations.filter(|&count| count > 0) {
        let billions = arith::float_constant(builder, operations as f64 * *calls as f64 / 1e9, Type::F64);
        let speed = arith::DivF::build(builder, billions, *seconds).result(builder);
        print_number(builder, speed);
        print_text(builder, " GFLOP/s");
    }
    print_text(builder, &format!("\t{}\n", kernel.stages));
}

fn print_text(builder: &mut Builder, text: &str) {
    let print = vector::Print::build(builder, None);
    print.edit(builder).string(text.as_bytes());
}

fn print_number(builder: &mut Builder, number: Value) {
    let print = vector::Print::build(builder, Some(number));
    print.edit(builder).punctuation(Punctuation::None);
}
