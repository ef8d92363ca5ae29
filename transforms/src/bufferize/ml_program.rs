//! Gives the globals of `ml_program` buffers, before the tensors around them are analysed.
//!
//! A load becomes a `bufferization.to_tensor`, which copies a mutable global, so a later store cannot change a tensor
//! that is still in use. A store becomes a `bufferization.materialize_in_destination`.

use hashbrown::HashMap;
use tessir_dialects::bufferization::{MaterializeInDestination, ToTensor};
use tessir_dialects::ml_program::{Global, accessed_global};
use tessir_dialects::{memref, tensor};
use tessir_ir_core::{Attr, Builder, Ir, Op, Result, Symbols, Type};

pub(super) fn lower_globals(ir: &mut Ir, root: Op) -> Result {
    let globals: Vec<_> = root.walk(ir).filter_map(|op| Global::cast(ir, op)).collect();
    let symbols = Symbols::new(ir, root);
    let accesses = root.walk(ir).filter_map(|op| Some((op, symbols.get(ir, op, accessed_global(ir, op)?)?)));
    let accesses: Vec<_> = accesses.collect();
    let mut buffers = HashMap::new();
    for global in globals {
        buffers.insert(*global, replace_global(&mut Builder::before(ir, global), global)?);
    }
    for (access, global) in accesses {
        replace_access(&mut Builder::before(ir, access), access, buffers[&global]);
    }
    Ok(())
}

fn replace_global(builder: &mut Builder<'_>, global: Global) -> Result<memref::Global> {
    let ty = buffer_type(builder, global)?;
    let initial_value = match global.value(builder) {
        _ if global.is_extern(builder) => None,
        Some(value) => Some(contents(builder, value, ty).ok_or_else(|| global.error(builder, MISFIT))?),
        None => Some(Attr::UNIT),
    };
    let name = global.sym_name(builder).to_owned();
    let visibility = global.attr(builder, "sym_visibility");
    let is_constant = !global.is_mutable(builder);
    let buffer = memref::Global::build(builder, &name, ty);
    buffer.edit(builder).is_constant(is_constant);
    builder.set_attr(buffer, "sym_visibility", visibility);
    builder.set_attr(buffer, "initial_value", initial_value);
    builder.copy_discardable_attrs(global, buffer);
    builder.erase(global);
    Ok(buffer)
}

const MISFIT: &str = "cannot be bufferized: its initial value is not a constant of its type";

/// A number gets a buffer of rank 0. A global that never changes has the sizes of its value.
fn buffer_type(ir: &Ir, global: Global) -> Result<Type> {
    let mut ty = global.ty(ir);
    if ty.byte_size(ir).is_some() {
        return Ok(ir.memref_type(&[], ty, None, None));
    }
    if let Some(exact) = global.value(ir).and_then(|value| value.ty(ir))
        && !global.is_mutable(ir)
    {
        global.require(ir, exact.element(ir) == ty.element(ir) && exact.has_compatible_shape(ir, ty), MISFIT)?;
        ty = exact;
    }
    let complaint = "cannot be bufferized: a global buffer holds a number, or a tensor of a static shape";
    global.require(ir, ty.is_tensor(ir) && ty.has_static_shape(ir), complaint)?;
    Ok(memref::buffer_for(ir, ty, None, None))
}

/// `value` as the initial value of a buffer of type `ty`.
fn contents(ir: &Ir, value: Attr, ty: Type) -> Option<Attr> {
    let wanted = ir.tensor_type(ty.shape(ir)?, ty.element(ir)?);
    match value.as_scalar(ir) {
        Some(number) => ir.uniform_attr(number, wanted),
        None => {
            let given = value.ty(ir)?;
            (given.shape(ir) == ty.shape(ir) && given.element(ir) == ty.element(ir)).then_some(value)
        }
    }
}

fn replace_access(b: &mut Builder<'_>, access: Op, global: memref::Global) {
    let name = b.ident(global.sym_name(b));
    let buffer = memref::GetGlobal::build(b, name, global.ty(b)).result(b);
    if let Some(&stored) = access.operands(b).first() {
        if stored.ty(b).is_tensor(b) {
            MaterializeInDestination::build(b, stored, buffer, None).edit(b).is_writable(true);
        } else {
            memref::Store::build(b, stored, buffer, &[]);
        }
        return b.erase(access);
    }
    let ty = access.results(b)[0].ty(b);
    let loaded = if ty.is_tensor(b) {
        let exact = b.tensor_type(buffer.ty(b).shape(b).unwrap_or_default(), ty.element_or_self(b));
        let is_constant = global.is_constant(b);
        let contents = ToTensor::build(b, buffer, exact);
        contents.edit(b).is_restrict(is_constant);
        tensor::cast(b, contents.result(b), ty)
    } else {
        memref::Load::build(b, buffer, &[]).result(b)
    };
    b.replace(access, &[loaded]);
}
