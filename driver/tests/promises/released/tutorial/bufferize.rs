//! Lets `--one-shot-bufferize` raise counters in place.

use tessir_dialects::interfaces::{Access, BufferFacts, BufferRewriter, Bufferizable, Reading};
use tessir_ir_core::{Builder, Ir, Op, Registry, Result, Use};

use crate::ops::{Bump, BumpBuffer};

pub fn attach(registry: &mut Registry) {
    registry.attach::<dyn Bufferizable>(Bump::DEF, &BumpModel);
}

struct BumpModel;

impl Bufferizable for BumpModel {
    fn access(&self, ir: &Ir, counters: Use, _: &dyn BufferFacts) -> Access {
        Access::destination(counters.user().results(ir)[0], Reading::Always)
    }

    fn rewrite(&self, ir: &mut Ir, op: Op, _: &mut dyn BufferRewriter) -> Result {
        let bump = Bump::cast(ir, op).expect("the model is attached to tally.bump");
        let (buffer, position) = (bump.counters(ir), bump.position(ir));
        BumpBuffer::build(&mut Builder::before(ir, op), buffer, position);
        ir.replace(op, &[buffer]);
        Ok(())
    }
}
