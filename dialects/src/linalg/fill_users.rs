//! What a `linalg.fill` means for the tensor ops that use it.

use tessir_ir_core::{Builder, Changed, Ir, Op, OpState, Value};

use super::{Fill, fill};
use crate::interfaces::SimplifiesUsers;
use crate::tensor::{CollapseShape, ExpandShape, replace_with_cast};

pub(super) struct FillModel;

impl SimplifiesUsers for FillModel {
    fn uniform_element(&self, ir: &Ir, op: Op) -> Option<Value> {
        Some(Fill::cast(ir, op)?.inputs(ir)[0])
    }

    /// A reshape of a filled tensor becomes a fill of the reshaped init.
    fn rewrite_user(&self, builder: &mut Builder, op: Op, user: Op) -> Option<Changed> {
        if ![ExpandShape::DEF, CollapseShape::DEF].contains(&user.def(builder)) {
            return None;
        }
        let old = Fill::cast(builder, op)?;
        let value = old.inputs(builder)[0];
        let mut reshape = OpState::of(builder, user);
        reshape.operands_mut()[0] = old.outputs(builder)[0];
        let init = builder.create(&reshape).results(builder)[0];
        let filled = fill(builder, value, init).results(builder)[0];
        replace_with_cast(builder, user, filled)
    }
}
