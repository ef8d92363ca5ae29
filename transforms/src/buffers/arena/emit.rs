//! Writes an arena, and a view of it for each temporary.
//!
//! With dynamic sizes, the placement gives only the order in which the temporaries lie. Each then starts where the
//! highest of those below it ends, which the program computes before it allocates the arena.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use tessir_analysis::escape::ARENA;
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::memref;
use tessir_dialects::shaped::Mixed;
use tessir_ir_core::{Attr, Builder, Ir, Type, Value};

use super::ALIGNMENT;
use super::place::Placement;
use super::temporaries::Temporary;

/// More bytes than any heap has, yet far from the end of an index.
const UNAVAILABLE: i64 = 1 << 62;

pub(super) fn emit(ir: &mut Ir, run: &[Temporary], placement: &Placement) {
    let builder = &mut Builder::before(ir, run[0].alloc);
    let (offsets, size) = if run.iter().any(|temporary| temporary.is_dynamic(builder)) {
        dynamic_offsets(builder, run, placement)
    } else {
        let fixed = |bytes: &u64| Mixed::Static(*bytes as i64);
        (placement.offsets.iter().map(fixed).collect(), fixed(&placement.size))
    };
    let ty = builder.memref_type(&[size.extent()], Type::I8, None, None);
    let alloc = memref::Alloc::create(builder, ty, size.as_dynamic().as_slice());
    ir.set_attr(alloc, "alignment", ir.int_attr(ALIGNMENT as i64, Type::I64));
    ir.set_attr(alloc, ARENA, Attr::UNIT);
    let arena = alloc.result(ir);

    let last = run.iter().max_by_key(|temporary| temporary.life.end).expect("an arena has temporaries");
    memref::Dealloc::build(&mut Builder::after(ir, last.free), arena);
    for (temporary, offset) in run.iter().zip(offsets) {
        ir.erase(temporary.free);
        let sizes = temporary.alloc.dynamic_sizes(ir).to_vec();
        let ty = temporary.alloc.result(ir).ty(ir);
        let builder = &mut Builder::before(ir, temporary.alloc);
        let offset = offset.to_value(builder);
        let view = memref::View::build(builder, arena, offset, &sizes, ty);
        ir.replace_with_op(temporary.alloc, view);
    }
}

/// The offsets, and the size of the arena.
fn dynamic_offsets(builder: &mut Builder, run: &[Temporary], placement: &Placement) -> (Vec<Mixed>, Mixed) {
    let below = neighbours_below(run, placement);
    let mut sizes = Sizes::new(builder, run.len());
    let mut order: Vec<_> = (0..run.len()).collect();
    order.sort_by_key(|&index| placement.offsets[index]);
    let mut offsets = vec![Mixed::Static(0); run.len()];
    let mut ends = offsets.clone();
    let mut is_top = vec![true; run.len()];
    for index in order {
        offsets[index] = sizes.highest(builder, below[index].iter().map(|&lower| ends[lower]));
        ends[index] = sizes.end(builder, offsets[index], &run[index]);
        below[index].iter().for_each(|&lower| is_top[lower] = false);
    }
    let size = sizes.highest(builder, (0..run.len()).filter(|&index| is_top[index]).map(|index| ends[index]));
    (offsets, sizes.or_unavailable(builder, size).into())
}

/// For each temporary, those that lie directly below it at some time. All others below it are reached through them.
fn neighbours_below(run: &[Temporary], placement: &Placement) -> Vec<Vec<usize>> {
    let mut below = vec![Vec::new(); run.len()];
    let mut live = BTreeMap::<u64, usize>::new();
    for (new, &offset) in placement.offsets.iter().enumerate() {
        live.retain(|_, &mut old| run[old].life.end > run[new].life.start);
        below[new].extend(live.range(..offset).next_back().map(|(_, &lower)| lower));
        if let Some((_, &upper)) = live.range(offset..).next() {
            below[upper].push(new);
        }
        live.insert(offset, new);
    }
    below
}

/// Builds the arithmetic on byte counts, and memoises it. A size saturates at a limit, so that no sum wraps around.
struct Sizes {
    limit: Value,
    bytes: HashMap<(u64, Vec<Value>), Value>,
    ends: HashMap<(Mixed, Mixed), Mixed>,
    maxima: HashMap<(Mixed, Mixed), Mixed>,
}

impl Sizes {
    fn new(builder: &mut Builder, count: usize) -> Self {
        let limit = arith::index_constant(builder, UNAVAILABLE / count as i64);
        Self { limit, bytes: HashMap::new(), ends: HashMap::new(), maxima: HashMap::new() }
    }

    fn end(&mut self, builder: &mut Builder, offset: Mixed, temporary: &Temporary) -> Mixed {
        let sizes = temporary.alloc.dynamic_sizes(builder).to_vec();
        let bytes = if sizes.is_empty() {
            Mixed::Static(temporary.bytes as i64)
        } else {
            let known = self.bytes.entry((temporary.factor, sizes));
            (*known.or_insert_with_key(|(factor, sizes)| padded_product(builder, *factor, sizes, self.limit))).into()
        };
        *self.ends.entry((offset, bytes)).or_insert_with(|| offset.add(builder, bytes))
    }

    fn highest(&mut self, builder: &mut Builder, ends: impl Iterator<Item = Mixed>) -> Mixed {
        ends.fold(Mixed::Static(0), |highest, end| match (highest, end) {
            (Mixed::Static(one), Mixed::Static(other)) => one.max(other).into(),
            (Mixed::Static(0), _) => end,
            _ if highest == end => end,
            _ => *self.maxima.entry((highest, end)).or_insert_with(|| {
                let [one, other] = [highest, end].map(|bytes| bytes.to_value(builder));
                arith::MaxUI::build(builder, one, other).result(builder).into()
            }),
        })
    }

    /// A size that has reached the limit is too small, so the allocation must fail, as that of the temporary would.
    fn or_unavailable(&self, builder: &mut Builder, size: Mixed) -> Value {
        let size = size.to_value(builder);
        let fits = arith::CmpI::build(builder, size, self.limit, IntPredicate::Ult).result(builder);
        let unavailable = arith::index_constant(builder, UNAVAILABLE);
        arith::Select::build(builder, fits, size, unavailable).result(builder)
    }
}

/// `factor` times `sizes`, or `limit` if that is less, rounded up to the alignment.
fn padded_product(builder: &mut Builder, factor: u64, sizes: &[Value], limit: Value) -> Value {
    let one = arith::index_constant(builder, 1);
    let mut bytes = arith::index_constant(builder, factor as i64);
    for &size in sizes {
        let divisor = arith::MaxUI::build(builder, bytes, one).result(builder);
        let most = arith::DivUI::build(builder, limit, divisor).result(builder);
        let fits = arith::CmpI::build(builder, size, most, IntPredicate::Ule).result(builder);
        let product = arith::MulI::build(builder, bytes, size).result(builder);
        bytes = arith::Select::build(builder, fits, product, limit).result(builder);
    }
    let slack = arith::index_constant(builder, ALIGNMENT as i64 - 1);
    let mask = arith::index_constant(builder, -(ALIGNMENT as i64));
    let padded = arith::AddI::build(builder, bytes, slack).result(builder);
    arith::AndI::build(builder, padded, mask).result(builder)
}
