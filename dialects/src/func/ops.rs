//! The ops.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Block, Builder, Changed, Context, Ir, Type};

use super::{syntax, verify};

type_constraints! {
    FunctionType "function type" where |cx, ty| ty.signature(cx).is_some();
}

/// Accepts: a type attribute that holds a function type.
#[derive(Clone, Copy, Debug)]
pub struct FunctionTypeAttr;

impl Property for FunctionTypeAttr {
    type Value<'a> = Type;
    const SUMMARY: &'static str = "type attribute of function type";

    fn decode(cx: &Context, attr: Attr) -> Option<Type> {
        attr.as_type(cx).filter(|ty| ty.signature(cx).is_some())
    }

    fn encode(cx: &Context, ty: Type) -> Attr {
        cx.type_attr(ty)
    }
}

/// Accepts: an array of dictionaries.
#[derive(Clone, Copy, Debug)]
pub struct DictionariesAttr;

impl Property for DictionariesAttr {
    type Value<'a> = &'a [Attr];
    const SUMMARY: &'static str = "array of dictionary attributes";

    fn decode(cx: &Context, attr: Attr) -> Option<&[Attr]> {
        attr.as_array(cx).filter(|entries| entries.iter().all(|entry| entry.as_dictionary(cx).is_some()))
    }

    fn encode(cx: &Context, entries: &[Attr]) -> Attr {
        cx.array_attr(entries.iter().copied())
    }
}

op! {
    list OPS;

    /// Defines a function, or with no body declares one.
    Func = "func.func" {
        attributes { sym_name: SymbolNameAttr, function_type: FunctionTypeAttr }
        optional { sym_visibility: StringAttr, arg_attrs: DictionariesAttr, res_attrs: DictionariesAttr }
        flags { no_inline }
        regions { body: AnyRegion }
        traits [Symbol, IsolatedFromAbove, AffineScope, AllocationScope]
        parse syntax::parse_func;
        print syntax::print_func;
        verify verify::func;
        default_dialect "func";
    }

    /// Leaves a function with its results.
    Return = "func.return" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        syntax "attr-dict ($values^ `:` type($values))?";
        verify verify::returned_values;
        parent &["func.func"];
    }

    /// Calls a function by its name.
    Call = "func.call" {
        operands { arguments: Variadic<Any> }
        results { outputs: Variadic<Any> }
        attributes { callee: FlatSymbolRefAttr }
        optional { arg_attrs: DictionariesAttr, res_attrs: DictionariesAttr }
        flags { no_inline }
        syntax "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)";
        verify_symbols verify::call;
    }

    /// Calls the function that a value holds.
    CallIndirect = "func.call_indirect" {
        operands { callee: FunctionType, arguments: Variadic<Any> }
        results { outputs: Variadic<Any> }
        optional { arg_attrs: DictionariesAttr, res_attrs: DictionariesAttr }
        parse syntax::parse_call_indirect;
        print syntax::print_call_indirect;
        verify verify::call_indirect;
        canonicalize call_directly;
    }

    /// Gives a function as a value.
    Constant = "func.constant" {
        results { result: Any }
        attributes { value: FlatSymbolRefAttr }
        traits [Pure, ConstantLike]
        syntax "attr-dict $value `:` type($result)";
        verify_symbols verify::constant;
        names &["f"];
    }
}

impl Func {
    /// The types of the arguments.
    pub fn argument_types(self, ir: &Ir) -> &[Type] {
        self.function_type(ir).signature(ir).map_or(&[], |(inputs, _)| inputs)
    }

    /// The types of the values that the function returns.
    pub fn result_types(self, ir: &Ir) -> &[Type] {
        self.function_type(ir).signature(ir).map_or(&[], |(_, results)| results)
    }

    /// The first block, unless the op only declares the function.
    pub fn entry(self, ir: &Ir) -> Option<Block> {
        self.body(ir).entry(ir)
    }

    /// Gives a function that has no body an empty block with its arguments.
    pub fn add_entry(self, ir: &mut Ir) -> Block {
        let types = self.argument_types(ir).to_vec();
        ir.append_block(self.body(ir), &types, self.location(ir))
    }
}

fn call_directly(builder: &mut Builder, call: CallIndirect) -> Option<Changed> {
    let callee = call.callee(builder).constant(builder)?.as_flat_symbol(builder)?;
    let arguments = call.arguments(builder).to_vec();
    let types = builder.types_of(call.outputs(builder));
    let direct = Call::build(builder, &arguments, callee, &types);
    builder.replace_with_op(call, direct);
    Some(Changed)
}
