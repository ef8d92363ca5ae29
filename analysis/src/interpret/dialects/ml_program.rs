//! The globals of the `ml_program` dialect, which hold values and not buffers.

use tessir_dialects::ml_program::*;
use tessir_ir_core::Op;

use super::{Compiled, models};
use crate::interpret::{Compiler, Outcome, Step};

models! {
    GlobalLoad | GlobalLoadConst => load,
    GlobalStore => store,
}

fn global_of(c: &mut Compiler<'_>, access: Op) -> Outcome<Global> {
    let ir = c.ir();
    let symbol = accessed_global(ir, access).map(|name| c.symbol(name)).transpose()?;
    let global = symbol.and_then(|symbol| Global::cast(ir, symbol)).filter(|global| !global.is_extern(ir));
    global.ok_or_else(|| c.unsupported("the global is defined elsewhere"))
}

fn load<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let ir = c.ir();
    let global = global_of(c, op)?;
    Ok(Step::computing(c.result(), move |m| {
        if let Some(value) = m.memory.globals.get(&*global) {
            return Ok(value.clone());
        }
        let initial = match global.value(ir) {
            Some(value) => m.constant(value)?,
            None => m.undefined(global.ty(ir))?,
        };
        Ok(m.memory.globals.entry(*global).or_insert(initial).clone())
    }))
}

fn store<'ir>(c: &mut Compiler<'ir>, op: Op) -> Compiled<'ir> {
    let global = global_of(c, op)?;
    let value = c.operands()[0];
    Ok(Step::new(move |m| {
        let value = m.take(value);
        m.memory.globals.insert(*global, value);
        Ok(())
    }))
}
