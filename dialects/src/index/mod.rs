//! The `index` dialect: arithmetic on `index`, which tessir takes to be 64 bits wide.

mod ops;
mod semantics;

pub use ops::*;
use tessir_ir_core::{Attr, Builder, Dialect, Registry, Type, Value};

pub(crate) fn register(registry: &mut Registry) {
    let dialect = Dialect::new("index").with_ops(BINARY_OPS).with_ops(OTHER_OPS).with_enums(&[Predicate::DEF]);
    registry.add(dialect.with_constants(materialize_constant));
    crate::interfaces::attach_semantics(registry, semantics::SEMANTICS);
}

fn materialize_constant(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    match (ty, value.as_int(builder)) {
        (Type::INDEX, Some(index)) => Some(Constant::build(builder, index).result(builder)),
        (Type::I1, Some(bit)) => Some(BoolConstant::build(builder, bit != 0).result(builder)),
        _ => crate::arith::materialize_constant(builder, value, ty),
    }
}
