//! Functions and calls.

mod models;
mod ops;
mod syntax;
mod verify;

pub use ops::{Call, CallIndirect, Constant, Func, Return};
use tessir_ir_core::{Attr, Builder, Dialect, Registry, Type, Value};

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("func").with_ops(ops::OPS).with_constants(materialize_constant));
    models::attach(registry);
}

fn materialize_constant(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    let name = value.as_flat_symbol(builder)?;
    let is_function = ty.signature(builder).is_some();
    is_function.then(|| Constant::build(builder, name, ty).result(builder))
}
