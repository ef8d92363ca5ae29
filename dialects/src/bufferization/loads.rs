//! Loads from a buffer that stands for a tensor.

use tessir_ir_core::{Builder, Changed, Op};

use super::ToBuffer;
use crate::interfaces::SimplifiesUsers;
use crate::{memref, tensor};

pub(super) struct ToBufferModel;

impl SimplifiesUsers for ToBufferModel {
    /// A buffer that is never written holds just the elements of its tensor, so a load may read that.
    fn rewrite_user(&self, builder: &mut Builder, op: Op, user: Op) -> Option<Changed> {
        let to_buffer = ToBuffer::cast(builder, op).filter(|to_buffer| to_buffer.is_read_only(builder))?;
        let load = memref::Load::cast(builder, user)?;
        let tensor = to_buffer.tensor(builder);
        let indices = load.indices(builder).to_vec();
        let extract = tensor::Extract::build(builder, tensor, &indices);
        builder.replace_with_op(load, extract);
        Some(Changed)
    }
}
