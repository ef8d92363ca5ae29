//! The instructions that many ops are made of.

use super::Emitter;
use super::types::{I32, LlvmType, Operand, commas};

impl Emitter<'_> {
    /// Calls a function of another library or an intrinsic, and declares it by the types of the call.
    pub fn call_external(&mut self, name: &str, result: LlvmType, arguments: &[Operand]) -> Operand {
        let callee = self.declare(name, "", &result, arguments);
        self.call(result.clone(), format_args!("call {result} {}({})", callee.text, commas(arguments)))
    }

    /// The address of a function that takes these arguments and has these `attributes`.
    pub(super) fn declare(
        &mut self,
        name: &str,
        attributes: &str,
        result: &LlvmType,
        arguments: &[Operand],
    ) -> Operand {
        let types = arguments.iter().map(Operand::ty);
        self.module.require(name, |name| format!("declare {result} {name}({}){attributes}", commas(types)))
    }

    /// Writes a call. What one of type `void` returns must not be used.
    pub(super) fn call(&mut self, result: LlvmType, text: impl std::fmt::Display) -> Operand {
        if result == LlvmType::Void {
            self.statement(text);
            return Operand::poison(result);
        }
        self.instruction(result, text)
    }

    /// Converts `value` to the type `ty`, unless it has that.
    pub(super) fn convert(&mut self, opcode: &str, value: &Operand, ty: LlvmType) -> Operand {
        if ty == value.ty {
            value.clone()
        } else {
            self.instruction(ty.clone(), format_args!("{opcode} {value} to {ty}"))
        }
    }

    /// The lanes of two vectors at these positions. A negative one gives poison.
    pub(super) fn shuffle(&mut self, lhs: &Operand, rhs: &Operand, lanes: &[i64]) -> Operand {
        let position = |&lane: &i64| if lane < 0 { Operand::poison(I32) } else { Operand::new(I32, lane) };
        let mask = Operand::vector(&lanes.iter().map(position).collect::<Vec<_>>());
        let ty = mask.ty.with_lane(lhs.ty.lane().clone());
        self.instruction(ty, format_args!("shufflevector {lhs}, {rhs}, {mask}"))
    }
}
