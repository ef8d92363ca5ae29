//! Replaces the 16-bit floats that a back end lacks with `i16`, once their arithmetic has been expanded.
//!
//! LLVM needs this for `bf16`: even to move one, it may call a function that few systems have. C passes a `bf16` in a
//! floating-point register, so the signatures that C can see keep the type.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::arith::{self, Bitcast};
use tessir_dialects::{core, func};
use tessir_ir_core::{Builder, Context, Ident, InsertPoint, Ir, Op, OpState, Result, Trait, Type, Value, Visibility};

use super::convert::{Conversion, Converter, Outcome, convert_module};
use super::flatten::retyped_constant;
use super::ops::is_core_op;
use super::symbols::check_external_functions;
use super::{Floats, members};
use crate::lower::arithmetic::Arithmetic;

impl Floats {
    /// Whether `ty` is a float that the back end has no arithmetic for, or a vector of such.
    pub(super) fn emulates(self, cx: &Context, ty: Type) -> bool {
        let lane = if ty.is_vector(cx) { ty.element_or_self(cx) } else { ty };
        lane == Type::BF16 || (lane == Type::F16 && self == Self::SingleAndDouble)
    }
}

pub(super) fn replace_with_bits(ir: &mut Ir, module: Op, floats: Floats) -> Result {
    let exposed = match floats {
        Floats::Llvm => exposed_functions(ir, module),
        Floats::SingleAndDouble => {
            check_external_functions(ir, module, |function| {
                let mut types = function.argument_types(ir).iter().chain(function.result_types(ir));
                types.any(|&ty| floats.emulates(ir, ty)).then_some("takes or returns a 16-bit float")
            })?;
            HashMap::new()
        }
    };
    let mut conversion = Bits { floats, exposed };
    let split = |cx: &Context, ty: Type| floats.emulates(cx, ty).then(|| vec![ty.with_element(cx, Type::I16)]);
    convert_module(ir, module, &split, &mut conversion)?;
    for function in members(ir, module).filter_map(|op| func::Func::cast(ir, op)).collect::<Vec<_>>() {
        if let Some(&ty) = conversion.exposed.get(&ir.ident(function.sym_name(ir))) {
            restore_signature(ir, function, ty);
        }
    }
    Ok(())
}

/// The types of the functions that C can call or define.
fn exposed_functions(ir: &Ir, module: Op) -> HashMap<Ident, Type> {
    let addressed: HashSet<Ident> =
        module.walk(ir).filter_map(|op| Some(core::AddressOf::cast(ir, op)?.symbol(ir))).collect();
    let exposed = |function: func::Func| {
        let name = ir.ident(function.sym_name(ir));
        let is_hidden = function.entry(ir).is_some() && function.visibility(ir) != Visibility::Public;
        (!is_hidden || addressed.contains(&name)).then(|| (name, function.function_type(ir)))
    };
    members(ir, module).filter_map(|op| exposed(func::Func::cast(ir, op)?)).collect()
}

fn restore_signature(ir: &mut Ir, function: func::Func, ty: Type) {
    ir.set_attr(function, "function_type", ir.type_attr(ty));
    let Some(entry) = function.entry(ir) else { return };
    for (argument, ty) in entry.arguments(ir).to_vec().into_iter().zip(function.argument_types(ir).to_vec()) {
        if argument.ty(ir) != ty {
            let uses: Vec<_> = argument.uses(ir).collect();
            let start = InsertPoint::start_of(ir, entry);
            let location = function.location(ir);
            ir.set_type(argument, ty);
            let bits = Builder::new(ir, start, location).bits_of(argument);
            uses.into_iter().for_each(|operand| ir.set_operand(operand, bits));
        }
    }
}

struct Bits {
    floats: Floats,
    exposed: HashMap<Ident, Type>,
}

impl Bits {
    /// Whether `op` is a call or a return whose signature stays.
    fn crosses_boundary(&self, ir: &Ir, op: Op) -> bool {
        if let Some(call) = func::Call::cast(ir, op) {
            self.exposed.contains_key(&call.callee(ir))
        } else if func::Return::cast(ir, op).is_some() {
            let name = op.parent(ir).and_then(|function| function.symbol_name(ir));
            name.is_some_and(|name| self.exposed.contains_key(&ir.ident(name)))
        } else {
            self.floats == Floats::Llvm && core::CallIndirect::cast(ir, op).is_some()
        }
    }
}

impl Conversion for Bits {
    fn convert(&mut self, c: &mut Converter, op: Op) -> Result<Outcome> {
        let results = op.results(c).to_vec();
        let parts = if let Some(constant) = arith::Constant::cast(c, op) {
            let ty = c.part_types(results[0].ty(c))[0];
            retyped_constant(c, constant, ty)?.into_vec()
        } else if let Some(cast) = Bitcast::cast(c, op) {
            let ty = c.part_types(results[0].ty(c))[0];
            let input = c.value(cast.input(c));
            vec![bitcast(c, input, ty)]
        } else if self.crosses_boundary(c, op) {
            with_floats(c, op)
        } else if is_core_op(op.def(c)) && !op.has(c, Trait::Terminator) {
            c.rebuild_with_parts(op).results(c).to_vec()
        } else {
            return Ok(Outcome::Unknown);
        };
        c.define_all(&results, &parts);
        Ok(Outcome::Replaced)
    }
}

/// Makes an op like `op`, with its own types, and gives the parts of the results.
fn with_floats(c: &mut Converter, op: Op) -> Vec<Value> {
    let mut state = OpState::of(c, op);
    for operand in state.operands_mut() {
        let ty = operand.ty(c);
        let bits = c.value(*operand);
        *operand = bitcast(c, bits, ty);
    }
    let results = c.create(&state).results(c).to_vec();
    let as_part = |result: Value| {
        let ty = c.part_types(result.ty(c))[0];
        bitcast(c, result, ty)
    };
    results.into_iter().map(as_part).collect()
}

fn bitcast(b: &mut Builder, value: Value, ty: Type) -> Value {
    if value.ty(b) == ty { value } else { b.apply(Bitcast::DEF, &[value], ty) }
}
