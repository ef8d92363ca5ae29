//! `arith.constant`, and short ways to make one.

use std::fmt::Write;

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, AttrKind, Builder, Ir, Result, Type, Value};

use crate::typing::is_scalable;
use crate::ub;

op! {
    list OPS;

    /// A number, or a vector or tensor of numbers.
    Constant = "arith.constant" {
        results { result: Any = same(value) }
        attributes { value: TypedAttr }
        traits [Pure, ConstantLike]
        syntax "attr-dict $value";
        verify verify;
        name_with name;
    }
}

fn verify(ir: &Ir, constant: Constant) -> Result {
    fault(ir, constant.value(ir)).map_or(Ok(()), |fault| Err(constant.error(ir, fault)))
}

/// Why `value` cannot be that of an `arith.constant`, if it cannot.
fn fault(ir: &Ir, value: Attr) -> Option<&'static str> {
    match *value.kind(ir) {
        AttrKind::Integer { ty, .. } => {
            (ty != Type::INDEX && !ty.is_signless_int(ir)).then_some("integer return type must be signless")
        }
        AttrKind::Float { .. } => None,
        AttrKind::Dense { ty, .. }
        | AttrKind::DenseStrings { ty, .. }
        | AttrKind::DenseResource { ty, .. }
        | AttrKind::Sparse { ty, .. } => (is_scalable(ir, ty) && value.as_uniform(ir).is_none()).then_some(
            "initializing scalable vectors with elements attribute is not supported unless it's a vector splat",
        ),
        _ => Some("value must be an integer, float, or elements attribute"),
    }
}

fn name(ir: &Ir, constant: Constant, name: &mut String) {
    let AttrKind::Integer { value, ty } = constant.value(ir).kind(ir) else { return name.push_str("cst") };
    // Writing to a `String` cannot fail.
    _ = match (*ty, value.to_i64()) {
        (Type::I1, _) => write!(name, "{}", !value.is_zero()),
        (Type::INDEX, Some(small)) => write!(name, "c{small}"),
        (_, Some(small)) => write!(name, "c{small}_i{}", value.width()),
        (_, None) => write!(name, "c{}_i{}", value.to_signed_string(), value.width()),
    };
}

/// Makes an `arith.constant`.
pub fn constant(builder: &mut Builder, value: Attr) -> Value {
    Constant::build(builder, value).result(builder)
}

/// Makes a constant of type `index`.
pub fn index_constant(builder: &mut Builder, value: i64) -> Value {
    int_constant(builder, value, Type::INDEX)
}

/// Makes a constant of the integer or index type `ty`.
pub fn int_constant(builder: &mut Builder, value: i64, ty: Type) -> Value {
    constant(builder, builder.int_attr(value, ty))
}

/// Makes `true` or `false`.
pub fn bool_constant(builder: &mut Builder, value: bool) -> Value {
    constant(builder, Attr::from_bool(value))
}

/// Makes the constant of the floating-point type `ty` that is nearest to `value`.
pub fn float_constant(builder: &mut Builder, value: f64, ty: Type) -> Value {
    constant(builder, builder.float_attr(value, ty))
}

/// Makes an `arith.constant` or a `ub.poison` of type `ty`, if `value` fits one: for `Dialect::with_constants`.
pub fn materialize_constant(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    if value.ty(builder) == Some(ty) && fault(builder, value).is_none() {
        return Some(constant(builder, value));
    }
    ub::materialize_constant(builder, value, ty)
}
