//! The ops.

use tessir_ir_core::define::*;
use tessir_ir_core::{ApInt, Block, Builder, Extent, Ir, OpState, Scalar, Value};

use super::{canonicalize, syntax, verify};

op! {
    list OPS;

    /// Stops the program with a message unless a condition holds.
    Assert = "cf.assert" {
        operands { condition: I1 }
        attributes { message as "msg": StringAttr }
        traits [Observable]
        syntax "$condition `,` $msg attr-dict";
        canonicalize canonicalize::assert;
    }

    /// Goes to a block.
    Br = "cf.br" {
        operands { arguments: Variadic<Any> }
        successors { destination: Block }
        traits [Pure, Terminator]
        syntax "$destination (`(` $arguments^ `:` type($arguments) `)`)? attr-dict";
        verify verify::forwarded_types;
    }

    /// Goes to one of two blocks.
    CondBr = "cf.cond_br" {
        operands { condition: I1, true_arguments: Variadic<Any>, false_arguments: Variadic<Any> }
        optional { branch_weights: DenseI32ArrayAttr }
        successors { on_true: Block, on_false: Block }
        traits [Pure, Terminator]
        syntax "$condition (`weights` `(` $branch_weights^ `)`)? `,`
                $on_true (`(` $true_arguments^ `:` type($true_arguments) `)`)? `,`
                $on_false (`(` $false_arguments^ `:` type($false_arguments) `)`)? attr-dict";
        verify verify::cond_br;
        canonicalize canonicalize::cond_br;
    }

    /// Goes to the block of the first case that equals an integer, or else to the default block.
    Switch = "cf.switch" {
        operands { flag: AnyInteger, default_arguments: Variadic<Any>, case_arguments: Variadic<Any> }
        attributes { case_operand_segments: DenseI32ArrayAttr }
        optional { case_values: TypedAttr }
        successors { default: Block, case_destinations: Variadic<Block> }
        traits [Pure, Terminator]
        parse syntax::parse_switch;
        print syntax::print_switch;
        verify verify::switch;
        canonicalize canonicalize::switch;
    }
}

/// A block, and the values for its arguments.
pub(super) type Jump = (Block, Vec<Value>);

impl Switch {
    /// Makes a switch. Each value is as wide as `flag`, and each block comes with the values for its arguments.
    pub fn with_cases(
        builder: &mut Builder,
        flag: Value,
        default: (Block, Vec<Value>),
        cases: Vec<(ApInt, (Block, Vec<Value>))>,
    ) -> Self {
        let mut state = OpState::new(Self::DEF);
        Self::fill(builder, &mut state, flag, default, cases);
        Self(builder.create(&state))
    }

    pub(super) fn fill(ir: &Ir, state: &mut OpState, flag: Value, default: Jump, cases: Vec<(ApInt, Jump)>) {
        let (values, (blocks, arguments)): (Vec<_>, (Vec<_>, Vec<_>)) = cases.into_iter().unzip();
        let sizes: Vec<i64> = arguments.iter().map(|arguments| arguments.len() as i64).collect();
        state.add_operands(&[flag]).add_operands(&default.1).add_operands(&arguments.concat());
        state.add_successors(&[default.0]).add_successors(&blocks);
        state.set_attr(ir, "case_operand_segments", DenseI32ArrayAttr::encode(ir, &sizes));
        if !values.is_empty() {
            let ty = ir.vector_type(&[Extent::new(values.len() as i64)], flag.ty(ir));
            if let Some(values) = ir.dense_attr(ty, values.into_iter().map(Scalar::from)) {
                state.set_attr(ir, "case_values", values);
            }
        }
    }

    /// Each case's value, block and arguments.
    pub fn cases(self, ir: &Ir) -> impl Iterator<Item = (ApInt, Block, &[Value])> {
        let values = self.case_values(ir).and_then(|values| values.as_elements(ir));
        let values = values.into_iter().flat_map(|values| values.iter()).filter_map(|value| value.as_int().cloned());
        let mut rest = self.case_arguments(ir);
        let arguments = self.case_operand_segments(ir).iter().map_while(move |&size| rest.split_off(..size as usize));
        values
            .zip(self.case_destinations(ir))
            .zip(arguments)
            .map(|((value, &block), arguments)| (value, block, arguments))
    }
}
