//! A dialect that uses each part of `op!`.

use tessir_ir_core::define::*;
use tessir_ir_core::{
    Attr, Builder, Context, Dialect, EnumStorage, Folded, Ir, Registry, Result, Symbols, Type, Value,
};

enum_attr! {
    /// A comparison.
    pub enum Predicate: EnumStorage::Integer(Type::I64) => { Equal "eq" = 0, Less "lt" = 1 }
}

flags_attr! {
    /// What cannot overflow.
    pub struct Overflow: EnumStorage::Angled("toy", "overflow"), ", " => { NONE "none" = 0, NSW "nsw" = 1, NUW "nuw" = 2 }
}

op! {
    list OPS;

    /// A number.
    Constant = "toy.constant" {
        results { result: Any = same(value) }
        attributes { value: TypedAttr }
        traits [Pure, ConstantLike]
        syntax "attr-dict $value";
        name_with name_constant;
    }

    /// A sum.
    Add = "toy.add" {
        operands { lhs: Any, rhs: Any = same(lhs) }
        results { sum: Any = same(lhs) }
        defaults { overflow as "overflowFlags": Overflow = Overflow::NONE }
        traits [Pure, Commutative, Elementwise]
        syntax "$lhs `,` $rhs (`overflow` `` $overflowFlags^)? attr-dict `:` type($sum)";
        fold fold_add;
    }

    /// A comparison.
    Compare = "toy.compare" {
        operands { lhs: SignlessInteger, rhs: Any = same(lhs) }
        results { holds: I1 = _ }
        attributes { predicate: Predicate }
        traits [Pure]
        syntax "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)";
    }

    /// Writes a part of a buffer.
    Fill = "toy.fill" {
        operands { value: Any = element_of(buffer), buffer: RankedMemRef, sizes: Variadic<Index>, mask: Optional<I1> }
        attributes { static_sizes: DenseI64ArrayAttr }
        optional { alignment: I64Attr, note: StringAttr = b"none" }
        flags { is_volatile as "volatile" }
        effects [Writes(buffer)]
        syntax "(`volatile` $volatile^)? $value `,` $buffer `` mixed($sizes, $static_sizes) (`if` $mask^)? attr-dict `:` type($buffer)";
    }

    /// Takes a buffer apart.
    Split = "toy.split" {
        operands { buffer: RankedMemRef }
        results { base: Any, sizes: Variadic<Index>, strides: Variadic<Index> }
        traits [Pure]
        syntax "$buffer attr-dict `:` functional-type(operands, results)";
        names &["base", "sizes", "strides"];
    }

    /// A function.
    Function = "toy.function" {
        attributes { sym_name: SymbolNameAttr }
        regions { body: AnyRegion }
        traits [Symbol, IsolatedFromAbove]
        syntax "$sym_name attr-dict-with-keyword $body";
        default_dialect "toy";
    }

    /// A call.
    Call = "toy.call" {
        operands { arguments: Variadic<Any> }
        results { outputs: Variadic<Any> }
        attributes { callee: FlatSymbolRefAttr }
        syntax "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)";
        verify_symbols callee_exists;
    }

    /// Runs one of two blocks.
    If = "toy.if" {
        operands { condition: I1 }
        regions { then: SingleBlock, otherwise: OptionalBlock }
        traits [RecursiveEffects]
        syntax "$condition $then (`else` $otherwise^)? attr-dict";
        terminator End::DEF;
    }

    /// Ends a block.
    End = "toy.end" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator]
        syntax "attr-dict ($values^ `:` type($values))?";
        parent &["toy.if", "toy.function"];
    }

    /// Goes to one of some blocks.
    Jump = "toy.jump" {
        successors { first: Block, others: Variadic<Block> }
        traits [Pure, Terminator]
        syntax "$first (`or` $others^)? attr-dict";
    }
}

pub fn context() -> Context {
    Context::new(registry())
}

pub fn registry() -> Registry {
    let mut registry = Registry::new();
    registry.add(Dialect::new("toy").with_ops(OPS).with_enums(&[Overflow::DEF]).with_constants(materialize));
    registry
}

fn materialize(builder: &mut Builder, value: Attr, _: Type) -> Option<Value> {
    Some(Constant::build(builder, value).result(builder))
}

fn name_constant(ir: &Ir, constant: Constant, name: &mut String) {
    name.extend(constant.value(ir).as_int(ir).map(|value| format!("c{value}")));
}

fn fold_add(ir: &Ir, add: Add) -> Option<Folded> {
    match (add.lhs(ir).constant_int(ir), add.rhs(ir).constant_int(ir)?) {
        (_, 0) => Some(add.lhs(ir).into()),
        (lhs, rhs) => Some(ir.int_attr(lhs?.wrapping_add(rhs), add.sum(ir).ty(ir)).into()),
    }
}

fn callee_exists(ir: &Ir, call: Call, symbols: &Symbols) -> Result {
    call.require(ir, symbols.get(ir, *call, call.callee(ir)).is_some(), "has no callee")
}
