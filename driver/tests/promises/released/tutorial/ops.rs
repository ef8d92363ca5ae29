//! The `tally` dialect, which counts things.

use tessir_dialects::arith;
use tessir_ir_core::define::*;
use tessir_ir_core::{Dialect, Folded, Ir, Result, Type};

op! {
    list OPS;

    /// The counter, of `count`, that a key falls to: the remainder of the key, read as unsigned.
    Bucket = "tally.bucket" {
        operands { key: Index }
        results { position: Index = _ }
        attributes { count: IndexAttr }
        traits [Pure]
        syntax "$key `of` $count attr-dict";
        verify has_counters;
        fold fold_bucket;
    }

    /// The same counters, with one of them raised by 1.
    Bump = "tally.bump" {
        operands { counters: CounterTensor, position: Index }
        results { result: CounterTensor = same(counters) }
        traits [NoMemoryEffect]
        syntax "$counters `[` $position `]` attr-dict `:` type($counters)";
    }

    /// Raises one counter of a buffer by 1.
    BumpBuffer = "tally.bump_buffer" {
        operands { counters: CounterBuffer, position: Index }
        effects [Reads(counters), Writes(counters)]
        syntax "$counters `[` $position `]` attr-dict `:` type($counters)";
    }
}

type_constraints! {
    CounterTensor "1-D tensor of i32" where |cx, ty| ty.is_tensor(cx) && (ty.rank(cx), ty.element(cx)) == COUNTERS;
    CounterBuffer "1-D memref of i32" where |cx, ty| ty.is_memref(cx) && (ty.rank(cx), ty.element(cx)) == COUNTERS;
}

const COUNTERS: (Option<usize>, Option<Type>) = (Some(1), Some(Type::I32));

pub fn dialect() -> Dialect {
    Dialect::new("tally").with_ops(OPS).with_constants(arith::materialize_constant)
}

pub fn position_of(key: i64, count: i64) -> i64 {
    (key.cast_unsigned() % count.cast_unsigned()).cast_signed()
}

fn has_counters(ir: &Ir, bucket: Bucket) -> Result {
    bucket.require(ir, bucket.count(ir) > 0, "needs at least one counter")
}

fn fold_bucket(ir: &Ir, bucket: Bucket) -> Option<Folded> {
    Some(ir.index_attr(position_of(bucket.key(ir).constant_int(ir)?, bucket.count(ir))).into())
}
