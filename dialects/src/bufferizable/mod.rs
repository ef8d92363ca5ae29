//! Each dialect's models of [`Bufferizable`](crate::interfaces::Bufferizable).
//!
//! They stand apart from the dialects because a model may build the ops of any dialect: `tensor.pad` becomes a
//! `linalg.fill`, although `linalg` is built on `tensor`.

mod affine;
mod arith;
mod bufferization;
mod cf;
mod elementwise;
mod func;
mod linalg;
mod memref;
mod scf;
mod tensor;
mod vector;

pub use elementwise::attach_elementwise;
use tessir_ir_core::{Builder, OpDef, Registry, Type, Value};

use crate::geometry::Mixed;
use crate::interfaces::BufferRewriter;

pub(crate) fn attach(registry: &mut Registry) {
    affine::attach(registry);
    arith::attach(registry);
    bufferization::attach(registry);
    cf::attach(registry);
    func::attach(registry);
    linalg::attach(registry);
    memref::attach(registry);
    scf::attach(registry);
    tensor::attach(registry);
    vector::attach(registry);
    attach_elementwise(registry, "math");
}

fn ops_of(registry: &Registry, dialect: &str) -> Vec<&'static OpDef> {
    registry.dialect(dialect).map(|dialect| dialect.ops().to_vec()).unwrap_or_default()
}

impl dyn BufferRewriter + '_ {
    /// A new buffer, with each dynamic size as `size` gives it for that dimension.
    pub fn allocate_with(
        &mut self,
        builder: &mut Builder,
        ty: Type,
        size: &mut dyn FnMut(&mut Builder, usize) -> Mixed,
    ) -> Value {
        let shape = ty.shape(builder).unwrap_or_default().to_vec();
        let dynamic = (0..shape.len()).filter(|&dim| shape[dim].is_dynamic());
        let sizes: Vec<Value> = dynamic.map(|dim| size(builder, dim).to_value(builder)).collect();
        self.allocate(builder, ty, &sizes)
    }
}
