//! Replaces `memref.reshape` with plainer ops.

use tessir_dialects::arith::index_constant;
use tessir_dialects::memref::{Load, Reshape};
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Extent, Ir, Op, Result, Type, pass};

use super::arithmetic::{Arithmetic, Extension};
use super::strided::Strided;
use super::strided_metadata::reinterpret;

pass! {
    /// Replaces each `memref.reshape` to a known rank with loads of the sizes and a `memref.reinterpret_cast`.
    pub struct MemRefExpand("memref-expand", Function);
}

impl Pass for MemRefExpand {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let is_ranked = |reshape: &Reshape| reshape.result(ir).ty(ir).rank(ir).is_some();
        let reshapes: Vec<_> = root.walk(ir).filter_map(|op| Reshape::cast(ir, op)).filter(is_ranked).collect();
        log.count("expanded-ops", reshapes.len());
        for reshape in reshapes {
            expand(&mut Builder::before(ir, reshape), reshape);
        }
        Ok(())
    }
}

fn expand(b: &mut Builder, reshape: Reshape) {
    let ty = reshape.result(b).ty(b);
    let shape = ty.shape(b).unwrap_or_default().to_vec();
    let size_of = |(dim, extent): (i64, Extent)| {
        extent.fixed().map(Mixed::Static).unwrap_or_else(|| {
            let dim = index_constant(b, dim);
            let size = Load::build(b, reshape.shape(b), &[dim]).result(b);
            Mixed::Dynamic(b.resize_int(size, Type::INDEX, Extension::Sign))
        })
    };
    let sizes = (0..).zip(shape).map(size_of).collect();
    let layout = Strided::contiguous(b, sizes);
    let view = reinterpret(b, reshape.source(b), &layout, ty);
    b.replace(reshape, &[view]);
}
