//! Finds what a module does with its *tables*, the memrefs whose elements are memrefs.
//!
//! The tables are joined into classes, as in Steensgaard's analysis. The invariant is that two tables of different
//! classes are never the same memory.
//!
//! ```mlir
//! %table = memref.get_global @cache : memref<8xmemref<4xf32>>
//! func.call @fill(%table) : (memref<8xmemref<4xf32>>) -> ()
//! ```
//!
//! Here `@cache`, `%table` and the argument of `@fill` form one class, whose [`Keeper`] is a global.

use hashbrown::{HashMap, HashSet};
use petgraph::unionfind::UnionFind;
use tessir_analysis::{BufferOrigins, CallGraph, Flow, Origin};
use tessir_dialects::interfaces::{Branch, Call, Callee, RegionFlow, function_body, returns, view_source};
use tessir_dialects::memref;
use tessir_ir_core::{EffectKind, Ir, Op, Symbols, Trait, Type, Value, Visibility};

use super::convention::type_of;
use super::indirect::FunctionValues;

pub(super) fn is_table(ir: &Ir, ty: Type) -> bool {
    ty.is_memref(ir) && ty.element_or_self(ir).is_memref(ir)
}

/// Tables that may be the same memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TableClass(usize);

/// What makes a table outlive the outermost call of the module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Keeper {
    /// It is a private global, or lies in one. A table that is passed to a function value of the module counts as
    /// such too, as that call cannot pass a pool.
    Global,
    /// Code that cannot be seen has it: as an argument, a result or a public global, or within one of those.
    Unseen,
}

/// The ops on the tables of one [`Keeper`].
#[derive(Default)]
pub(super) struct Lasting {
    /// Those that write such a table.
    pub(super) writers: Vec<Op>,
    /// Those that allocate a table of the same class.
    pub(super) makers: Vec<Op>,
    /// Those that get such a table from outside their function, other than as an argument.
    pub(super) sources: Vec<Op>,
    /// Those that make a memref for such a table whose address may not be that of its allocation.
    pub(super) displacing: Vec<Op>,
    /// How deeply these tables lie in each other.
    pub(super) levels: usize,
}

/// A memref that `op` puts into a table or takes from one.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) op: Op,
    pub(super) table: Value,
    pub(super) memref: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Member {
    Table(Value),
    Global(Op),
    /// The result at a position of a function.
    Result(Op, usize),
    /// All tables of an element type that the values of a function type take or return.
    Indirect(Type, Type),
    /// All tables of a type that are stored in other tables.
    Inner(Type),
}

pub(super) struct Tables {
    members: HashMap<Member, usize>,
    sets: UnionFind<usize>,
    /// Keyed by any member during the walk, and by class after it.
    keepers: HashSet<(usize, Keeper)>,
    pub(super) stored: Vec<Entry>,
    pub(super) loaded: Vec<Entry>,
    /// Here the memref is another table, whose entries are copied.
    pub(super) copied: Vec<Entry>,
    written: Vec<(Op, Value)>,
    made: Vec<(Op, Value)>,
    /// The tables that a function gets from a global or from an unknown op.
    fetched: Vec<(Op, Value)>,
}

impl Tables {
    pub(super) fn new(ir: &Ir, root: Op, calls: &CallGraph, origins: &BufferOrigins, values: &FunctionValues) -> Self {
        let mut tables = Self {
            members: HashMap::new(),
            sets: UnionFind::new(0),
            keepers: HashSet::new(),
            stored: Vec::new(),
            loaded: Vec::new(),
            copied: Vec::new(),
            written: Vec::new(),
            made: Vec::new(),
            fetched: Vec::new(),
        };
        if root.walk(ir).all(|op| tables_of(ir, op.operands(ir)).next().is_none()) {
            return tables;
        }
        let symbols = Symbols::new(ir, root);
        for &function in calls.functions() {
            tables.add_function(ir, function, calls, values);
            for op in function.walk(ir).skip(1) {
                match op.interface::<dyn Call>(ir) {
                    Some(call) => tables.add_call(ir, op, call, calls, values),
                    None => tables.add_op(ir, op, origins, &symbols),
                }
            }
            tables.add_flows(ir, function);
        }
        tables.spread_keepers(ir);
        tables
    }

    pub(super) fn class_of(&self, table: Value) -> Option<TableClass> {
        self.members.get(&Member::Table(table)).map(|&member| TableClass(self.sets.find(member)))
    }

    fn is_kept_by(&self, table: Value, keeper: Keeper) -> bool {
        self.class_of(table).is_some_and(|class| self.keepers.contains(&(class.0, keeper)))
    }

    pub(super) fn classes_of(&self, keeper: Keeper) -> impl Iterator<Item = TableClass> + '_ {
        self.keepers.iter().filter(move |&&(_, its)| its == keeper).map(|&(class, _)| TableClass(class))
    }

    pub(super) fn lasting(&self, ir: &Ir, keeper: Keeper, displacing: Vec<Op>) -> Lasting {
        let ops_among = |pairs: &[(Op, Value)]| {
            let kept = pairs.iter().filter(|&&(_, table)| self.is_kept_by(table, keeper));
            let mut ops: Vec<Op> = kept.map(|&(op, _)| op).collect();
            ops.dedup();
            ops
        };
        let levels = self.written.iter().map(|(_, table)| nested_tables(ir, table.ty(ir)).count()).max();
        Lasting {
            writers: ops_among(&self.written),
            makers: ops_among(&self.made),
            sources: ops_among(&self.fetched),
            displacing,
            levels: levels.unwrap_or(0),
        }
    }

    fn node(&mut self, member: Member) -> usize {
        *self.members.entry(member).or_insert_with(|| self.sets.new_set())
    }

    fn join(&mut self, table: Value, other: Member) {
        let table = self.node(Member::Table(table));
        let other = self.node(other);
        self.sets.union(table, other);
    }

    fn keep(&mut self, member: Member, keeper: Keeper) {
        let node = self.node(member);
        self.keepers.insert((node, keeper));
    }

    fn add_function(&mut self, ir: &Ir, function: Op, calls: &CallGraph, values: &FunctionValues) {
        let Some(body) = function_body(ir, function) else { return };
        let mut exchanged: Vec<Value> = tables_of(ir, body.arguments(ir)).collect();
        for end in returns(ir, body) {
            for (position, table) in table_positions(ir, end.operands(ir)) {
                self.join(table, Member::Result(function, position));
                exchanged.push(table);
            }
        }
        for table in exchanged {
            if values.has_outside_callers(ir, calls, function) {
                self.keep(Member::Table(table), Keeper::Unseen);
            }
            if calls.is_address_taken(function) {
                self.join(table, Member::Indirect(type_of(ir, function), table.ty(ir).element_or_self(ir)));
            }
        }
    }

    fn add_flows(&mut self, ir: &Ir, op: Op) {
        for flow in Flow::of(ir, op).into_iter().filter(|flow| is_table(ir, flow.source().ty(ir))) {
            self.join(flow.source(), Member::Table(flow.receiver()));
        }
    }

    fn add_op(&mut self, ir: &Ir, op: Op, origins: &BufferOrigins, symbols: &Symbols) {
        self.add_flows(ir, op);
        for table in tables_of(ir, op.results(ir)) {
            self.define(ir, op, table, origins, symbols);
        }
        let only_hands_on = op.has(ir, Trait::Terminator)
            || op.interface::<dyn RegionFlow>(ir).is_some()
            || op.interface::<dyn Branch>(ir).is_some();
        if !only_hands_on {
            tables_of(ir, op.operands(ir)).for_each(|table| self.add_accesses(ir, op, table));
        }
    }

    fn add_call(&mut self, ir: &Ir, call: Op, model: &dyn Call, calls: &CallGraph, values: &FunctionValues) {
        let arguments = model.arguments(ir, call);
        let exchanged = tables_of(ir, arguments).chain(tables_of(ir, call.results(ir)));
        if let Callee::Value(callee) = model.callee(ir, call) {
            let keeper = if values.is_closed(callee.ty(ir)) { Keeper::Global } else { Keeper::Unseen };
            for table in exchanged {
                self.join(table, Member::Indirect(callee.ty(ir), table.ty(ir).element_or_self(ir)));
                self.keep(Member::Table(table), keeper);
            }
        } else if let Some(callee) = calls.callee(call)
            && let Some(body) = function_body(ir, callee)
        {
            for (position, table) in table_positions(ir, arguments) {
                self.join(table, Member::Table(body.arguments(ir)[position]));
            }
            for (position, table) in table_positions(ir, call.results(ir)) {
                self.join(table, Member::Result(callee, position));
            }
        } else if let Some(result) = tables_of(ir, call.results(ir)).next() {
            // A declaration returns new tables, or ones that it was passed.
            exchanged.for_each(|table| self.join(table, Member::Table(result)));
            if tables_of(ir, arguments).next().is_none() {
                self.made.push((call, result));
            }
        }
    }

    fn define(&mut self, ir: &Ir, op: Op, table: Value, origins: &BufferOrigins, symbols: &Symbols) {
        self.node(Member::Table(table));
        if let Some(source) = view_source(ir, table) {
            return self.join(table, Member::Table(source));
        }
        if let Some(get_global) = memref::GetGlobal::cast(ir, op)
            && let Some(global) = symbols.get(ir, op, get_global.global(ir))
        {
            let is_private = global.visibility(ir) == Visibility::Private;
            self.join(table, Member::Global(global));
            self.keep(Member::Table(table), if is_private { Keeper::Global } else { Keeper::Unseen });
            return self.fetched.push((op, table));
        }
        if origins.base(table) != table {
            return;
        }
        let is_loaded = op.operands(ir).iter().any(|operand| operand.ty(ir).element(ir) == Some(table.ty(ir)));
        match origins.origin(ir, table) {
            Origin::Allocated(_) => self.made.push((op, table)),
            Origin::Joined => {}
            _ if is_loaded => {}
            _ => {
                tables_of(ir, op.operands(ir)).for_each(|operand| self.join(table, Member::Table(operand)));
                self.keep(Member::Table(table), Keeper::Unseen);
                self.fetched.push((op, table));
            }
        }
    }

    /// Notes what `op` may take from `table` and put into it, going by the types of the values that it has.
    fn add_accesses(&mut self, ir: &Ir, op: Op, table: Value) {
        self.node(Member::Table(table));
        let element = table.ty(ir).element_or_self(ir);
        let is_entry = |value: &Value| value.ty(ir) == element;
        let arguments = op.regions(ir).iter().flat_map(|region| region.arguments(ir));
        for memref in op.results(ir).iter().chain(arguments).copied().filter(is_entry) {
            self.add_inner(ir, memref);
            self.loaded.push(Entry { op, table, memref });
        }

        let mut effects = op.effects(ir).into_iter().flatten();
        if !effects.any(|effect| effect == (EffectKind::Writes, table)) {
            return;
        }
        self.written.push((op, table));
        let used: Vec<Value> = op.walk(ir).flat_map(|inner| inner.operands(ir)).copied().collect();
        for memref in used {
            if is_entry(&memref) {
                self.add_inner(ir, memref);
                self.stored.push(Entry { op, table, memref });
            } else if memref != table && memref.ty(ir).element(ir) == Some(element) {
                self.node(Member::Table(memref));
                self.copied.push(Entry { op, table, memref });
            }
        }
    }

    fn add_inner(&mut self, ir: &Ir, entry: Value) {
        if is_table(ir, entry.ty(ir)) {
            self.join(entry, Member::Inner(entry.ty(ir)));
        }
    }

    /// Keys the keepers by class. Those of a table spread to the tables in it, and to those that are copied to it.
    fn spread_keepers(&mut self, ir: &Ir) {
        let mut edges: Vec<(Member, Member)> = Vec::new();
        for &member in self.members.keys() {
            let Member::Table(table) = member else { continue };
            edges.extend(nested_tables(ir, table.ty(ir)).skip(1).map(|inner| (member, Member::Inner(inner))));
        }
        edges.extend(self.copied.iter().map(|entry| (Member::Table(entry.table), Member::Table(entry.memref))));
        let mut successors = HashMap::<usize, Vec<usize>>::new();
        for (from, to) in edges {
            let from = self.node(from);
            let to = self.node(to);
            successors.entry(self.sets.find(from)).or_default().push(self.sets.find(to));
        }

        let mut pending: Vec<_> = self.keepers.drain().map(|(node, keeper)| (self.sets.find(node), keeper)).collect();
        while let Some((class, keeper)) = pending.pop() {
            if self.keepers.insert((class, keeper)) {
                pending.extend(successors.get(&class).into_iter().flatten().map(|&next| (next, keeper)));
            }
        }
    }
}

fn tables_of<'a>(ir: &'a Ir, values: &'a [Value]) -> impl Iterator<Item = Value> + 'a {
    table_positions(ir, values).map(|(_, table)| table)
}

fn table_positions<'a>(ir: &'a Ir, values: &'a [Value]) -> impl Iterator<Item = (usize, Value)> + 'a {
    values.iter().copied().enumerate().filter(|(_, value)| is_table(ir, value.ty(ir)))
}

/// The type of a table, and those of the tables within it.
fn nested_tables(ir: &Ir, table: Type) -> impl Iterator<Item = Type> + '_ {
    std::iter::successors(Some(table), |ty| ty.element(ir)).take_while(|&ty| is_table(ir, ty))
}
