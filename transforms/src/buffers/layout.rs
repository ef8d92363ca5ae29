//! Whether a buffer can give way to a memref of another layout.

use tessir_dialects::interfaces::DestinationStyle;
use tessir_dialects::{affine, memref, vector};
use tessir_ir_core::{Extent, Ir, Op, Type, Value};

/// Whether all users of `buffer` would take a memref of type `ty`, and do the same with it. Its alignment is unknown.
pub(super) fn takes_layout(ir: &Ir, buffer: Value, ty: Type) -> bool {
    let own = buffer.ty(ir);
    let has_rows = ty.strides_and_offset(ir).is_some_and(|(strides, _)| strides.last() == Some(&Extent::new(1)));
    let takes_it = |user: Op| {
        let scalar = [memref::Load::DEF, memref::Store::DEF, affine::Load::DEF, affine::Store::DEF];
        let whole = [memref::Copy::DEF, memref::Dim::DEF];
        let rows = [
            vector::Load::DEF,
            vector::Store::DEF,
            affine::VectorLoad::DEF,
            affine::VectorStore::DEF,
            vector::MaskedLoad::DEF,
            vector::MaskedStore::DEF,
        ];
        let def = user.def(ir);
        let is_known = scalar.contains(&def) || whole.contains(&def) || has_rows && rows.contains(&def);
        is_known && user.attr(ir, "alignment").is_none() || user.interface::<dyn DestinationStyle>(ir).is_some()
    };
    own.shape(ir) == ty.shape(ir) && own.memory_space(ir) == ty.memory_space(ir) && buffer.users(ir).all(takes_it)
}
