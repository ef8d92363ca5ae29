//! `--lower-tally`.

use tessir_dialects::{arith, memref};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, Ir, Op, Result, Type, pass};

use crate::ops::{Bucket, Bump, BumpBuffer};

pass! {
    /// Lowers the tally dialect to arith and memref.
    pub struct LowerTally("lower-tally", Function);
}

impl Pass for LowerTally {
    fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
        for op in root.walk(ir).collect::<Vec<_>>() {
            if let Some(bucket) = Bucket::cast(ir, op) {
                lower_bucket(&mut Builder::before(ir, op), bucket);
            } else if let Some(bump) = BumpBuffer::cast(ir, op) {
                lower_bump(&mut Builder::before(ir, op), bump);
            } else if Bump::cast(ir, op).is_some() {
                return Err(op.error(ir, "works on a tensor; run --one-shot-bufferize first"));
            }
        }
        Ok(())
    }
}

fn lower_bucket(b: &mut Builder, bucket: Bucket) {
    let (key, count) = (bucket.key(b), bucket.count(b));
    let count = arith::index_constant(b, count);
    let remainder = arith::RemUI::build(b, key, count);
    b.replace_with_op(bucket, remainder);
}

fn lower_bump(b: &mut Builder, bump: BumpBuffer) {
    let (counters, position) = (bump.counters(b), bump.position(b));
    let old = memref::Load::build(b, counters, &[position]).result(b);
    let one = arith::int_constant(b, 1, Type::I32);
    let new = arith::AddI::build(b, old, one).result(b);
    memref::Store::build(b, new, counters, &[position]);
    b.erase(bump);
}
