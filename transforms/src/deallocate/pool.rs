//! Lists of the buffers that a function frees when it returns, as one of its tables may hold them until then.

use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::interfaces::returns;
use tessir_dialects::shaped::Slice;
use tessir_dialects::{memref, scf};
use tessir_ir_core::{Builder, Extent, InsertPoint, Ir, Op, Type, Value};

/// A list that doubles when it is full. Its two cells are on the stack.
#[derive(Clone, Copy)]
struct Pool {
    /// The type of an entry: a memref of rank 0.
    entry: Type,
    list: Value,
    count: Value,
}

/// A pool for each element type and memory space.
pub(super) struct Pools {
    function: Op,
    pools: Vec<Pool>,
}

const FIRST_CAPACITY: i64 = 8;

impl Pools {
    pub(super) fn new(function: Op) -> Self {
        Self { function, pools: Vec::new() }
    }

    /// Has the allocation of `buffer` freed when the function returns.
    pub(super) fn add(&mut self, builder: &mut Builder, buffer: Value) {
        let entry = memref::contiguous_like(builder, buffer.ty(builder), &[]);
        let pool = self.pools.iter().copied().find(|pool| pool.entry == entry).unwrap_or_else(|| {
            let pool = Pool::new(builder, self.function, entry);
            self.pools.push(pool);
            pool
        });
        let start = Slice { offsets: vec![0.into()], sizes: Vec::new(), strides: Vec::new() };
        let allocation = memref::ReinterpretCast::create(builder, buffer, &start, entry).result(builder);
        pool.push(builder, allocation);
    }

    /// Frees all before each return.
    pub(super) fn drain(self, ir: &mut Ir) {
        for end in returns(ir, self.function.regions(ir)[0]).collect::<Vec<_>>() {
            self.pools.iter().for_each(|pool| pool.drain(&mut Builder::before(ir, end)));
        }
    }
}

impl Pool {
    fn new(ir: &mut Ir, function: Op, entry: Type) -> Self {
        let block = function.regions(ir)[0].entry(ir).expect("the function has a body");
        let start = InsertPoint::start_of(ir, block);
        let location = function.location(ir);
        let builder = &mut Builder::new(ir, start, location);
        let list = builder.memref_type(&[Extent::DYNAMIC], entry, None, None);
        let capacity = arith::index_constant(builder, FIRST_CAPACITY);
        let list = memref::Alloc::create(builder, list, &[capacity]).result(builder);
        let zero = arith::index_constant(builder, 0);
        Self { entry, list: cell_with(builder, list), count: cell_with(builder, zero) }
    }

    fn push(self, builder: &mut Builder, allocation: Value) {
        let list = load(builder, self.list, &[]);
        let count = load(builder, self.count, &[]);
        let capacity = memref::dim(builder, list, 0).to_value(builder);
        let is_full = arith::CmpI::build(builder, count, capacity, IntPredicate::Eq).result(builder);
        scf::If::with_then(builder, is_full, |builder| self.grow(builder, list, count));
        let list = load(builder, self.list, &[]);
        memref::Store::build(builder, allocation, list, &[count]);
        let one = arith::index_constant(builder, 1);
        let count = arith::AddI::build(builder, count, one).result(builder);
        memref::Store::build(builder, count, self.count, &[]);
    }

    fn grow(self, builder: &mut Builder, list: Value, count: Value) {
        let capacity = arith::AddI::build(builder, count, count).result(builder);
        let ty = list.ty(builder);
        let longer = memref::Alloc::create(builder, ty, &[capacity]).result(builder);
        for_each_entry(builder, list, count, |builder, position, entry| {
            memref::Store::build(builder, entry, longer, &[position]);
        });
        memref::Dealloc::build(builder, list);
        memref::Store::build(builder, longer, self.list, &[]);
    }

    fn drain(self, builder: &mut Builder) {
        let list = load(builder, self.list, &[]);
        let count = load(builder, self.count, &[]);
        for_each_entry(builder, list, count, |builder, _, entry| _ = memref::Dealloc::build(builder, entry));
        memref::Dealloc::build(builder, list);
    }
}

fn cell_with(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.memref_type(&[], value.ty(builder), None, None);
    let cell = memref::Alloca::create(builder, ty, &[]).result(builder);
    memref::Store::build(builder, value, cell, &[]);
    cell
}

fn load(builder: &mut Builder, memref: Value, indices: &[Value]) -> Value {
    memref::Load::build(builder, memref, indices).result(builder)
}

fn for_each_entry(builder: &mut Builder, list: Value, count: Value, body: impl FnOnce(&mut Builder, Value, Value)) {
    let [zero, one] = [0, 1].map(|number| arith::index_constant(builder, number));
    scf::For::with_body(builder, [zero, count, one], &[], |builder, position, _| {
        let entry = load(builder, list, &[position]);
        body(builder, position, entry);
        Vec::new()
    });
}
