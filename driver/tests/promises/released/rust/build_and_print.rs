//! Declares an op, builds a module with it, verifies it and prints it, with `tessir-ir-core` alone.

use tessir_ir_core::builtin::Module;
use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Context, Dialect, InsertPoint, Ir, Location, PrintOptions, Registry, Result, Type};

op! {
    list OPS;

    /// A number.
    Literal = "calc.literal" {
        results { result: Any = same(value) }
        attributes { value: TypedAttr }
        traits [Pure, ConstantLike]
        syntax "attr-dict $value";
    }

    /// The sum of two numbers of one type.
    Add = "calc.add" {
        operands { lhs: SignlessInteger, rhs: SignlessInteger = same(lhs) }
        results { sum: SignlessInteger = same(lhs) }
        traits [Pure, Commutative]
        syntax "$lhs `,` $rhs attr-dict `:` type($sum)";
    }
}

#[test]
fn main() -> Result {
    let mut registry = Registry::new();
    registry.add(Dialect::new("calc").with_ops(OPS));
    let cx = Context::new(registry);

    let mut ir = Ir::new(&cx);
    let module = Module::new(&mut ir, Location::UNKNOWN);
    let end = InsertPoint::End(module.body(&ir));
    let mut builder = Builder::new(&mut ir, end, Location::UNKNOWN);
    let two = Literal::build(&mut builder, cx.int_attr(2, Type::I32)).result(&builder);
    Add::build(&mut builder, two, two);

    ir.verify(module)?;
    print!("{}", ir.print(module, &PrintOptions::default()));
    Ok(())
}
