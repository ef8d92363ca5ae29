//! The `ub` dialect: values and places that are undefined.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, AttrKind, Builder, Context, Dialect, Registry, Type, Value};

op! {
    list OPS;

    /// A value that may be anything, and must not decide a branch or an address.
    Poison = "ub.poison" {
        results { result: Any }
        defaults { value: PoisonAttr = () }
        traits [Pure, ConstantLike]
        syntax "attr-dict (`<` $value^ `>`)? `:` type($result)";
    }

    /// A place that the program never reaches.
    Unreachable = "ub.unreachable" {
        traits [Terminator]
        syntax "attr-dict";
    }
}

/// `#ub.poison`.
#[derive(Clone, Copy, Debug)]
pub struct PoisonAttr;

impl Property for PoisonAttr {
    type Value<'a> = ();
    const SUMMARY: &'static str = "poison attribute";

    fn decode(cx: &Context, attr: Attr) -> Option<()> {
        let AttrKind::Opaque { dialect, body, .. } = attr.kind(cx) else { return None };
        (dialect.as_str(cx) == "ub" && &**body == "poison").then_some(())
    }

    fn encode(cx: &Context, (): ()) -> Attr {
        cx.intern_attr(AttrKind::Opaque { dialect: cx.ident("ub"), body: "poison".into(), ty: Type::NONE })
    }
}

pub(crate) fn materialize_constant(builder: &mut Builder, value: Attr, ty: Type) -> Option<Value> {
    PoisonAttr::decode(builder, value).map(|()| Poison::build(builder, ty).result(builder))
}

pub(crate) fn register(registry: &mut Registry) {
    registry.add(Dialect::new("ub").with_ops(OPS).with_attributes(&["poison"]).with_constants(materialize_constant));
}
