//! Calls that name no function of the module.

use tessir_ir_core::define::*;

use super::Pointer;

op! {
    list OPS;

    /// Calls a function of the C library, which is not variadic. A `pure` one only computes its result.
    CallC = "core.call_c" {
        operands { arguments: Variadic<Any> }
        results { outputs: Variadic<Any> }
        attributes { callee: StringAttr }
        flags { is_pure as "pure" }
        syntax "(`pure` $pure^)? $callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)";
    }

    /// Calls the function at an address.
    CallIndirect = "core.call_indirect" {
        operands { callee: Pointer, arguments: Variadic<Any> }
        results { outputs: Variadic<Any> }
        syntax "$callee `(` $arguments `)` attr-dict `:` type($callee) `,` functional-type($arguments, $outputs)";
    }
}
