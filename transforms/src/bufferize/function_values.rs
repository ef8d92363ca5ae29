//! Functions on tensors that are values.
//!
//! An indirect call knows only the type of its callee. So the type on buffers of a function whose address is taken
//! follows from its type on tensors and the options, and from nothing in its body.

use tessir_ir_core::{Ir, Op, Type, Value};

use super::types::Types;

impl Types<'_> {
    /// The type in which a value of type `ty` passes between functions that do not see each other.
    pub(super) fn passed_type(&self, ir: &Ir, ty: Type) -> Type {
        if ty.is_tensor(ir) {
            return self.options.function_boundary_type_conversion.buffer_type(ir, ty, self.encoded_space(ir, ty));
        }
        let Some((inputs, results)) = ty.signature(ir) else { return ty };
        let passed = |types: &[Type]| types.iter().map(|&ty| self.passed_type(ir, ty)).collect::<Vec<_>>();
        ir.function_type(&passed(inputs), &passed(results))
    }

    /// Gives each value of function type within `root` its type on buffers.
    pub(super) fn convert_function_values(&self, ir: &mut Ir, root: Op) {
        let defined_by = |op: Op| {
            let blocks = op.regions(ir).iter().flat_map(|region| region.blocks(ir));
            op.results(ir).iter().chain(blocks.flat_map(|block| block.arguments(ir)))
        };
        let values = root.walk(ir).flat_map(defined_by).copied();
        let functions: Vec<Value> = values.filter(|value| value.ty(ir).signature(ir).is_some()).collect();
        for function in functions {
            ir.set_type(function, self.passed_type(ir, function.ty(ir)));
        }
    }
}
