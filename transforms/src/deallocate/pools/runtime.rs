//! The functions that a pool runs on, and the calls to them. The three MLIR files beside this one hold their text.

use hashbrown::HashSet;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{arith, func, memref, scf};
use tessir_ir_core::{Attr, Builder, Extent, InsertPoint, Ir, Op, ParseOptions, Result, Trait, Type, Value};

use crate::buffers::{ElementAccess, address_of};
use crate::deallocate::tables::Lasting;

const REFERENCES: &str = include_str!("references.mlir");
const BUFFERS: &str = include_str!("buffers.mlir");
const GLOBAL: &str = include_str!("global.mlir");

/// How many counts `references.mlir` keeps.
const COUNTS: i64 = 4;

/// The run-time support of the pools of one module.
pub(super) struct Runtime {
    /// What the names of its symbols start with, and those of no others.
    prefix: String,
    /// For each list of a pool, the type of its entries.
    entries: Vec<Type>,
    /// How deeply tables lie in each other.
    levels: usize,
    has_global_pool: bool,
}

/// The memory of one pool: a lock, counts, a cell for its hash table, and a length and a cell for each list.
pub(super) struct Pool(pub(super) Vec<Value>);

impl Pool {
    fn lock(&self) -> Value {
        self.0[0]
    }

    fn counts(&self) -> Value {
        self.0[1]
    }

    fn rows(&self) -> Value {
        self.0[2]
    }

    fn length(&self, list: usize) -> Value {
        self.0[3 + 2 * list]
    }

    fn list(&self, list: usize) -> Value {
        self.0[4 + 2 * list]
    }
}

impl Runtime {
    pub(super) fn new(
        ir: &Ir,
        root: Op,
        mut entries: Vec<Type>,
        global: Option<&Lasting>,
        unseen: Option<&Lasting>,
    ) -> Self {
        let symbols = root.walk_where(ir, |op| op.has(ir, Trait::SymbolTable));
        let names: Vec<&str> = symbols.filter_map(|op| op.symbol_name(ir)).collect();
        let mut prefix = "tessir.pool".to_owned();
        while names.iter().any(|name| name.starts_with(&prefix)) {
            prefix.push('_');
        }
        let mut seen = HashSet::new();
        entries.retain(|&entry| seen.insert(entry));
        let levels = global.into_iter().chain(unseen).map(|lasting| lasting.levels).max().unwrap_or(0);
        Self { prefix, entries, levels, has_global_pool: global.is_some() }
    }

    /// The types of the values of a [`Pool`].
    pub(super) fn pool_types(&self, ir: &Ir) -> Vec<Type> {
        let memref = |shape: &[Extent], element: Type| ir.memref_type(shape, element, None, None);
        let rows = memref(&[Extent::DYNAMIC, Extent::new(3)], Type::INDEX);
        let mut types = vec![memref(&[], Type::I32), memref(&[Extent::new(COUNTS)], Type::INDEX), memref(&[], rows)];
        for &entry in &self.entries {
            types.push(memref(&[], Type::INDEX));
            types.push(memref(&[], memref(&[Extent::DYNAMIC], entry)));
        }
        types
    }

    /// The text of the functions, and of the globals if there is a global pool.
    fn text(&self, ir: &Ir) -> String {
        let mut text = REFERENCES.to_owned();
        for (list, entry) in self.entries.iter().enumerate() {
            text += &BUFFERS.replace("@list.", &format!("@pool.list{list}.")).replace("!entry", &entry.to_text(ir));
        }
        if self.has_global_pool {
            text += GLOBAL;
            for (position, ty) in self.pool_types(ir).into_iter().enumerate() {
                let contents = if ty.element_or_self(ir).is_memref(ir) { "uninitialized" } else { "dense<0>" };
                let ty = ty.to_text(ir);
                text += &format!("memref.global \"private\" @pool.global{position} : {ty} = {contents}\n");
            }
        }
        text.replace("@pool.", &format!("@{}.", self.prefix))
    }

    /// Adds the symbols of the runtime to the symbol table that holds `user`.
    pub(super) fn define(&self, ir: &mut Ir, user: Op) -> Result {
        let mut options = ParseOptions::default();
        options.allow_unregistered = true;
        let mut library = Ir::new(ir.context());
        let module = library.parse(&self.text(ir), &options)?;
        let end = InsertPoint::End(user.block(ir).expect("a symbol table holds the function"));
        let location = user.location(ir);
        for symbol in module.regions(&library)[0].ops(&library) {
            let symbol = ir.import(&library, symbol);
            ir.move_op(symbol, end);
            for op in symbol.walk(ir).collect::<Vec<_>>() {
                ir.set_location(op, location);
            }
            // Once inlined, accesses to distinct parts of a pool could move past the lock.
            if func::Func::cast(ir, symbol).is_some() {
                ir.set_attr(symbol, "no_inline", Attr::UNIT);
            }
        }
        Ok(())
    }

    fn call(&self, builder: &mut Builder, name: &str, arguments: &[Value]) {
        let callee = builder.ident(&format!("{}.{name}", self.prefix));
        func::Call::build(builder, arguments, callee, &[]);
    }

    /// Calls a function that answers yes or no.
    fn ask(&self, builder: &mut Builder, name: &str, arguments: &[Value]) -> Value {
        let callee = builder.ident(&format!("{}.{name}", self.prefix));
        func::Call::build(builder, arguments, callee, &[Type::I1]).results(builder)[0]
    }

    /// Makes an empty pool on the stack.
    pub(super) fn new_pool(&self, builder: &mut Builder) -> Pool {
        let types = self.pool_types(builder);
        let pool = Pool(types.into_iter().map(|ty| memref::Alloca::create(builder, ty, &[]).result(builder)).collect());
        let unlocked = arith::int_constant(builder, 0, Type::I32);
        memref::Store::build(builder, unlocked, pool.lock(), &[]);
        let zero = arith::index_constant(builder, 0);
        for count in 0..COUNTS {
            let position = arith::index_constant(builder, count);
            memref::Store::build(builder, zero, pool.counts(), &[position]);
        }
        self.open(builder, &pool);
        pool
    }

    /// Ends a pool on the stack. It frees each buffer, unless an unseen caller's table or one of `results` reaches it.
    pub(super) fn end_pool(&self, builder: &mut Builder, pool: &Pool, results: &[Value]) {
        for &table in results {
            self.hand_out(builder, pool, table);
        }
        self.sweep(builder, pool);
        for list in 0..self.entries.len() {
            self.call(builder, &format!("list{list}.close"), &[pool.list(list)]);
        }
        self.call(builder, "close", &[pool.rows()]);
    }

    /// Starts to use the global pool, which is not swept until [`Runtime::leave_global_pool`].
    pub(super) fn enter_global_pool(&self, builder: &mut Builder) -> Pool {
        let mut parts = Vec::new();
        for (position, ty) in self.pool_types(builder).into_iter().enumerate() {
            let name = builder.ident(&format!("{}.global{position}", self.prefix));
            parts.push(memref::GetGlobal::build(builder, name, ty).result(builder));
        }
        let pool = Pool(parts);
        self.call(builder, "lock", &[pool.lock()]);
        let is_first = self.ask(builder, "enter", &[pool.counts()]);
        scf::If::with_then(builder, is_first, |builder| self.open(builder, &pool));
        self.call(builder, "unlock", &[pool.lock()]);
        pool
    }

    pub(super) fn leave_global_pool(&self, builder: &mut Builder, pool: &Pool) {
        self.call(builder, "lock", &[pool.lock()]);
        let is_due = self.ask(builder, "leave", &[pool.counts()]);
        scf::If::with_then(builder, is_due, |builder| {
            self.sweep(builder, pool);
            self.call(builder, "prune", &[pool.counts(), pool.rows()]);
        });
        self.call(builder, "unlock", &[pool.lock()]);
    }

    fn open(&self, builder: &mut Builder, pool: &Pool) {
        self.call(builder, "open", &[pool.counts(), pool.rows()]);
        for list in 0..self.entries.len() {
            self.call(builder, &format!("list{list}.open"), &[pool.length(list), pool.list(list)]);
        }
    }

    fn sweep(&self, builder: &mut Builder, pool: &Pool) {
        for _ in 0..self.levels {
            let no_result = arith::index_constant(builder, 0);
            self.call(builder, "mark", &[pool.rows(), no_result]);
        }
        for list in 0..self.entries.len() {
            self.call(builder, &format!("list{list}.sweep"), &[pool.rows(), pool.length(list), pool.list(list)]);
        }
    }

    /// Gives `allocation`, whose type is that of an entry, to the pool.
    pub(super) fn add(&self, builder: &mut Builder, pool: &Pool, allocation: Value) {
        let ty = allocation.ty(builder);
        let list = self.entries.iter().position(|&entry| entry == ty).expect("each type has a list");
        let arguments = [pool.lock(), pool.counts(), pool.rows(), pool.length(list), pool.list(list), allocation];
        self.call(builder, &format!("list{list}.add"), &arguments);
    }

    /// Tells the pool that the module has made `table`, which therefore does not last unless something reaches it.
    pub(super) fn own(&self, builder: &mut Builder, pool: &Pool, table: Value) {
        let address = address_of(builder, table);
        self.call(builder, "own_table", &[pool.lock(), pool.counts(), pool.rows(), address]);
    }

    /// Tells the pool that an unseen caller gets the entries of `table`.
    pub(super) fn hand_out(&self, builder: &mut Builder, pool: &Pool, table: Value) {
        let address = address_of(builder, table);
        self.call(builder, "mark", &[pool.rows(), address]);
    }

    /// Tells the pool what `store` puts in its table.
    pub(super) fn record(&self, builder: &mut Builder, pool: &Pool, store: ElementAccess) {
        let indices = store.subscripts(builder).build_results(builder);
        let table = store.memref(builder);
        let [table, position] = locate(builder, table, &indices);
        let buffer = store.stored(builder).expect("the access is a store");
        let buffer = address_of(builder, buffer);
        self.call(builder, "record", &[pool.lock(), pool.counts(), pool.rows(), table, position, buffer]);
    }

    /// Tells the pool of each entry that `copy` writes and whose subscripts start with `indices`.
    pub(super) fn record_copy(&self, builder: &mut Builder, pool: &Pool, copy: memref::Copy, indices: &[Value]) {
        let source = copy.source(builder);
        let target = copy.target(builder);
        if target.ty(builder).rank(builder) == Some(indices.len()) {
            let mut arguments = vec![pool.lock(), pool.counts(), pool.rows()];
            arguments.extend(locate(builder, source, indices));
            arguments.extend(locate(builder, target, indices));
            return self.call(builder, "record_copy", &arguments);
        }
        let [zero, one] = [0, 1].map(|number| arith::index_constant(builder, number));
        let size = memref::dim(builder, target, indices.len()).to_value(builder);
        scf::For::with_body(builder, [zero, size, one], &[], |builder, index, _| {
            self.record_copy(builder, pool, copy, &[indices, &[index]].concat());
            Vec::new()
        });
    }
}

/// The address of the strided `table`, and the position there of its entry at `indices`.
fn locate(builder: &mut Builder, table: Value, indices: &[Value]) -> [Value; 2] {
    let layout = memref::ExtractStridedMetadata::create(builder, table);
    let strides = layout.strides(builder).to_vec();
    let mut position = Mixed::from(layout.offset(builder));
    for (&index, stride) in indices.iter().zip(strides) {
        position = Mixed::from(index).mul(builder, stride.into()).add(builder, position);
    }
    [address_of(builder, table), position.to_value(builder)]
}
