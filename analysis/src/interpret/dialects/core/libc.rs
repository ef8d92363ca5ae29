//! The functions of the C library that lowered programs call. `pthread_create` always fails, so the thread that starts a
//! parallel loop runs all of it.

use std::time::SystemTime;

use tessir_dialects::core::{CallC, libm_op};
use tessir_dialects::interfaces::Evaluate;
use tessir_ir_core::{ApInt, Scalar, Type};

use super::Compiled;
use super::bytes::advanced;
use crate::interpret::memory::Home;
use crate::interpret::{Compiler, Datum, Machine, Outcome, Step};

/// Gives the result, which is dropped if the call has none.
type Routine = fn(&mut Machine, &[Datum]) -> Outcome<Datum>;

/// What `pthread_create` gives when it cannot start a thread.
const NO_THREAD: i64 = 11;

/// An allocation fails from this size on, where a smaller one would only exceed the interpreter's limits.
const ADDRESS_SPACE_BYTES: u64 = 1 << 47;

/// Each function, with the number of its arguments.
const ROUTINES: &[(&str, usize, Routine)] = &[
    ("abort", 0, |m, _| Err(m.fault("aborts the program"))),
    // Each buffer of the interpreter has any alignment.
    ("aligned_alloc", 2, |m, arguments| malloc(m, &arguments[1..])),
    ("fflush", 1, succeed),
    ("free", 1, free),
    ("gcvt", 3, format_float),
    ("getpid", 0, |_, _| Ok(int(1))),
    ("gettimeofday", 2, time_of_day),
    ("malloc", 1, malloc),
    ("memmove", 3, move_bytes),
    ("pthread_attr_destroy", 1, succeed),
    ("pthread_attr_init", 1, succeed),
    ("pthread_attr_setstacksize", 2, succeed),
    ("pthread_cond_broadcast", 1, succeed),
    ("pthread_cond_init", 2, succeed),
    ("pthread_create", 4, |_, _| Ok(int(NO_THREAD))),
    ("pthread_mutex_init", 2, succeed),
    ("pthread_mutex_lock", 1, succeed),
    ("pthread_mutex_unlock", 1, succeed),
    ("putchar", 1, |m, arguments| m.print([m.as_index(&arguments[0])? as u8]).map(|()| int(0))),
    ("puts", 1, |m, arguments| m.print([text_at(m, &arguments[0])?, b"\n".into()].concat()).map(|()| int(0))),
    ("sched_yield", 0, succeed),
    ("strlen", 1, |m, arguments| Ok(Datum::index(text_at(m, &arguments[0])?.len() as i64))),
];

pub(super) fn call<'ir>(c: &mut Compiler<'ir>, op: CallC) -> Compiled<'ir> {
    let ir = c.ir();
    let name = String::from_utf8_lossy(op.callee(ir));
    let operands = c.operands();
    let results = c.results();
    if let Some(model) = libm_op(&name).and_then(|def| ir.registry().interface::<dyn Evaluate>(def))
        && let &[result] = op.outputs(ir)
    {
        let kernel = model.kernel(ir, result);
        return Ok(Step::computing(results[0], move |m| {
            let numbers: Result<Vec<&Scalar>, &Datum> =
                operands.iter().map(|&operand| m.get(operand).as_scalar().ok_or(m.get(operand))).collect();
            match numbers {
                Ok(numbers) => kernel.apply(&numbers).map(Datum::from).map_err(|_| m.unsupported(unknown(&name))),
                Err(undefined) => Ok(undefined.clone()),
            }
        }));
    }
    let found =
        ROUTINES.iter().find(|&&(known, count, _)| known == name && count == operands.len() && results.len() <= 1);
    let &(.., routine) = found.ok_or_else(|| c.unsupported(unknown(&name)))?;
    Ok(Step::new(move |m| {
        let mut values = Vec::new();
        m.take_all(&operands, &mut values);
        let result = routine(m, &values)?;
        m.set_all(&results, &mut vec![result]);
        Ok(())
    }))
}

fn unknown(name: &str) -> String {
    format!("'{name}' is not known with these types")
}

fn int(value: i64) -> Datum {
    ApInt::from_i64(32, value).into()
}

fn succeed(_: &mut Machine, _: &[Datum]) -> Outcome<Datum> {
    Ok(int(0))
}

fn malloc(m: &mut Machine, arguments: &[Datum]) -> Outcome<Datum> {
    match m.as_index(&arguments[0])? {
        bytes if bytes as u64 >= ADDRESS_SPACE_BYTES => Ok(Datum::index(0)),
        bytes => m.allocate_bytes(Home::Heap, bytes),
    }
}

fn free(m: &mut Machine, arguments: &[Datum]) -> Outcome<Datum> {
    if arguments[0] != Datum::index(0) {
        let block = m.pointee(&arguments[0])?;
        if block.layout.offset != 0 {
            return Err(m.misuse(block.buffer, "frees an address within a buffer"));
        }
        m.free(block.buffer)?;
    }
    Ok(int(0))
}

fn move_bytes(m: &mut Machine, arguments: &[Datum]) -> Outcome<Datum> {
    let count = m.as_index(&arguments[2])?;
    if count != 0 {
        m.spend(count.unsigned_abs())?;
        let cells = m.read_cells(&arguments[1], count)?;
        m.write_cells(&arguments[0], cells)?;
    }
    Ok(arguments[0].clone())
}

/// The bytes up to the next zero.
fn text_at(m: &Machine, pointer: &Datum) -> Outcome<Vec<u8>> {
    let mut text = Vec::new();
    loop {
        match m.as_index(&m.read_value(&advanced(pointer, text.len() as i64), Type::I8)?)? as u8 {
            0 => return Ok(text),
            letter => text.push(letter),
        }
    }
}

fn format_float(m: &mut Machine, arguments: &[Datum]) -> Outcome<Datum> {
    if arguments[0].as_scalar().is_none() {
        return Err(m.unusable(&arguments[0]));
    }
    if m.as_index(&arguments[1])? != 6 {
        return Err(m.unsupported("floats are printed with 6 digits only"));
    }
    let text = format!("{}\0", arguments[0].display(m.ir, Type::F64));
    m.write_bytes(&arguments[2], text.as_bytes())?;
    Ok(arguments[2].clone())
}

fn time_of_day(m: &mut Machine, arguments: &[Datum]) -> Outcome<Datum> {
    m.has_read_clock = true;
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    m.write_bytes(&arguments[0], &[now.as_secs(), now.subsec_micros().into()].map(u64::to_le_bytes).concat())?;
    Ok(int(0))
}
