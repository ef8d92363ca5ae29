//! The `core` dialect.
//!
//! A pointer is a memref of rank 0 into a buffer of bytes, so each access through it is checked like any other. The
//! null pointer is the number 0, and the address of a function is that function.

mod bytes;
mod libc;

use tessir_dialects::core::*;
use tessir_dialects::interfaces::{Function, is_function};
use tessir_ir_core::{Op, Type};

use super::{Compiled, forward, models, nothing};
use crate::interpret::memory::Home;
use crate::interpret::{Compiler, Datum, Machine, Outcome, Slot as Place, Step, Tensor};

models! {
    Null => null,
    Offset => offset,
    AlignDown => align_down,
    AssumeAligned => assume_aligned,
    ToInt => to_int,
    SpaceCast => forward,
    AddressOf => address_of,
    CString => string,
    Slot => slot,
    Load => load,
    Store => store,
    CompareExchange => compare_exchange,
    MaskedLoad => |c, op: MaskedLoad| read_lanes(c, *op, None),
    MaskedStore => |c, op: MaskedStore| write_lanes(c, *op, None),
    Gather => |c, op: Gather| read_lanes(c, *op, Some(1)),
    Scatter => |c, op: Scatter| write_lanes(c, *op, Some(2)),
    Prefetch => nothing,
    CallC => libc::call,
    CallIndirect => call_indirect,
}

fn null<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    Ok(Step::computing(c.result(), |_| Ok(Datum::index(0))))
}

fn offset<'ir>(c: &mut Compiler<'ir>, op: Offset) -> Compiled<'ir> {
    let operands = c.operands();
    let scale = op.scale(c.ir());
    Ok(Step::computing(c.result(), move |m| match m.get(operands[1]) {
        undefined @ Datum::Undefined(_) => Ok(undefined.clone()),
        index => Ok(bytes::advanced(m.get(operands[0]), m.as_index(index)?.wrapping_mul(scale))),
    }))
}

fn align_down<'ir>(c: &mut Compiler<'ir>, op: AlignDown) -> Compiled<'ir> {
    let address = c.operands()[0];
    let mask = op.alignment(c.ir()) - 1;
    Ok(Step::computing(c.result(), move |m| Ok(bytes::advanced(m.get(address), -(m.address(address)? & mask)))))
}

fn assume_aligned<'ir>(c: &mut Compiler<'ir>, op: AssumeAligned) -> Compiled<'ir> {
    let address = c.operands()[0];
    let alignment = op.alignment(c.ir());
    Ok(Step::new(move |m| match m.address(address)? % alignment {
        0 => Ok(()),
        _ => Err(m.fault("is given an address that is not aligned")),
    }))
}

fn to_int<'ir>(c: &mut Compiler<'ir>, _: Op) -> Compiled<'ir> {
    let address = c.operands()[0];
    Ok(Step::computing(c.result(), move |m| m.address(address).map(Datum::index)))
}

fn address_of<'ir>(c: &mut Compiler<'ir>, op: AddressOf) -> Compiled<'ir> {
    let ir = c.ir();
    let symbol = c.symbol(op.symbol(ir))?;
    if is_function(ir, symbol) {
        return Ok(Step::computing(c.result(), move |_| Ok(Datum::Function(symbol))));
    }
    let global = Global::cast(ir, symbol).filter(|global| global.contents(ir).is_some());
    let global = global.ok_or_else(|| c.unsupported("the global is defined elsewhere"))?;
    Ok(Step::computing(c.result(), move |m| {
        if let Some(pointer) = m.memory.globals.get(&symbol) {
            return Ok(pointer.clone());
        }
        let is_first = !m.memory.globals.keys().any(|&known| Global::cast(ir, known).is_some());
        let pointer = load_global(m, global)?;
        m.memory.globals.insert(symbol, pointer.clone());
        // Only through a global can a program tell when its constructors have run, so they wait for the first.
        if is_first {
            let siblings = symbol.block(ir).into_iter().flat_map(|module| module.ops(ir));
            siblings.filter(|op| op.attr(ir, CONSTRUCTOR).is_some()).try_for_each(|op| m.call(op, &mut Vec::new()))?;
        }
        Ok(pointer)
    }))
}

fn load_global(m: &mut Machine, global: Global) -> Outcome<Datum> {
    let ir = m.ir;
    // Notes about the buffer should point at the global.
    m.current = *global;
    let mut contents = Vec::with_capacity(m.reserve(&[global.size(ir)])?);
    global.write_contents(ir, &mut contents).map_err(|error| m.unsupported(error))?;
    m.allocate_filled(if global.is_constant(ir) { Home::Constant } else { Home::Static }, &contents)
}

fn string<'ir>(c: &mut Compiler<'ir>, op: CString) -> Compiled<'ir> {
    let text = [op.text(c.ir()), &[0]].concat();
    Ok(Step::computing(c.result(), move |m| match m.memory.globals.get(&*op) {
        Some(pointer) => Ok(pointer.clone()),
        None => {
            let pointer = m.allocate_filled(Home::Constant, &text)?;
            Ok(m.memory.globals.entry(*op).or_insert(pointer).clone())
        }
    }))
}

fn slot<'ir>(c: &mut Compiler<'ir>, op: Slot) -> Compiled<'ir> {
    let size = op.size(c.ir());
    Ok(Step::computing(c.result(), move |m| m.allocate_bytes(Home::Stack, size)))
}

fn load<'ir>(c: &mut Compiler<'ir>, op: Load) -> Compiled<'ir> {
    let address = c.operands()[0];
    let ty = op.result(c.ir()).ty(c.ir());
    Ok(Step::computing(c.result(), move |m| m.read_value(m.get(address), ty)))
}

fn store<'ir>(c: &mut Compiler<'ir>, op: Store) -> Compiled<'ir> {
    let operands = c.operands();
    let ty = op.value(c.ir()).ty(c.ir());
    Ok(Step::new(move |m| m.write_value(&m.get(operands[1]).clone(), &m.get(operands[0]).clone(), ty)))
}

fn compare_exchange<'ir>(c: &mut Compiler<'ir>, op: CompareExchange) -> Compiled<'ir> {
    let operands = c.operands();
    let ty = op.result(c.ir()).ty(c.ir());
    Ok(Step::computing(c.result(), move |m| {
        let [address, desired] = [0, 2].map(|position| m.get(operands[position]).clone());
        let found = m.read_value(&address, ty)?;
        if m.as_int(&found)? == m.int(operands[1])? {
            m.write_value(&address, &desired, ty)?;
        }
        Ok(found)
    }))
}

/// Each lane whose mask is set, with its address.
fn active_lanes(
    m: &Machine,
    base: Place,
    indices: Option<Place>,
    mask: Place,
    ty: Type,
) -> Outcome<Vec<(usize, Datum)>> {
    let size = bytes::size_of(m.ir, ty);
    let mut lanes = Vec::new();
    for (lane, is_set) in m.tensor(mask)?.elements().iter().enumerate() {
        if !m.as_int(is_set)?.is_zero() {
            let index = indices.map_or(Ok(lane as i64), |indices| m.as_index(&m.tensor(indices)?.elements()[lane]))?;
            lanes.push((lane, bytes::advanced(m.get(base), index.wrapping_mul(size))));
        }
    }
    Ok(lanes)
}

/// The operands are the base, the indices if their position is given, the mask and the values of the clear lanes.
fn read_lanes<'ir>(c: &mut Compiler<'ir>, op: Op, indices: Option<usize>) -> Compiled<'ir> {
    let operands = c.operands();
    let element = op.results(c.ir())[0].ty(c.ir()).element_or_self(c.ir());
    let &[base, .., mask, passthrough] = &operands[..] else { return Err(c.unsupported("it lacks an operand")) };
    Ok(Step::computing(c.result(), move |m| {
        let mut vector: Tensor = m.tensor(passthrough)?.clone();
        for (lane, address) in active_lanes(m, base, indices.map(|it| operands[it]), mask, element)? {
            vector.elements[lane] = m.read_value(&address, element)?;
        }
        Ok(vector.into_datum())
    }))
}

/// The operands are the value, the base, the indices if their position is given, and the mask.
fn write_lanes<'ir>(c: &mut Compiler<'ir>, op: Op, indices: Option<usize>) -> Compiled<'ir> {
    let operands = c.operands();
    let element = op.operands(c.ir())[0].ty(c.ir()).element_or_self(c.ir());
    let &[value, base, .., mask] = &operands[..] else { return Err(c.unsupported("it lacks an operand")) };
    Ok(Step::new(move |m| {
        let vector = m.tensor(value)?.clone();
        let lanes = active_lanes(m, base, indices.map(|it| operands[it]), mask, element)?;
        lanes.iter().try_for_each(|(lane, address)| m.write_value(address, &vector.elements[*lane], element))
    }))
}

fn call_indirect<'ir>(c: &mut Compiler<'ir>, op: CallIndirect) -> Compiled<'ir> {
    let ir = c.ir();
    let operands = c.operands();
    let results = c.results();
    let ty = ir.function_type(&ir.types_of(op.arguments(ir)), &ir.types_of(op.outputs(ir)));
    let has_our_type = move |op: Op| op.interface::<dyn Function>(ir).is_some_and(|it| it.function_type(ir, op) == ty);
    Ok(Step::new(move |m| match *m.get(operands[0]) {
        Datum::Function(callee) if has_our_type(callee) => {
            let mut values = Vec::new();
            m.take_all(&operands[1..], &mut values);
            m.call(callee, &mut values).map(|()| m.set_all(&results, &mut values))
        }
        _ => Err(m.fault("is given an address that is not that of a function of its type")),
    }))
}
