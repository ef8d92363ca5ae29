//! Lets an op simplify its users in a lower dialect, which must not import it: `linalg.fill` for `tensor.extract`.

use tessir_ir_core::{Builder, Changed, Ir, Op, Value};

/// An op that can simplify the ops whose first operand is its result.
pub(crate) trait SimplifiesUsers: Sync {
    /// The value that every element of the result of `op` has, if there is one.
    fn uniform_element(&self, _ir: &Ir, _op: Op) -> Option<Value> {
        None
    }

    /// Rewrites `user`, whose first operand is the result of `op`.
    fn rewrite_user(&self, builder: &mut Builder, op: Op, user: Op) -> Option<Changed>;
}

/// Lets the op that defines the first operand of `user` rewrite it.
pub(crate) fn rewrite_by_source(builder: &mut Builder, user: Op) -> Option<Changed> {
    let source = user.operands(builder)[0].defining_op(builder)?;
    source.interface::<dyn SimplifiesUsers>(builder)?.rewrite_user(builder, source, user)
}
