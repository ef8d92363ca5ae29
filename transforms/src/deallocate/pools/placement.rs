//! Decides which functions make a pool, which take their caller's, and which hold off the sweep of the global one.

use hashbrown::{HashMap, HashSet};
use tessir_analysis::CallGraph;
use tessir_dialects::interfaces::{Function, enclosing_function};
use tessir_dialects::{func, memref};
use tessir_ir_core::{Block, Builder, InsertPoint, Ir, Op, Result, Type, Value};

use super::refusal;
use super::runtime::{Pool, Runtime};
use crate::bufferize::edit_argument_attributes;
use crate::buffers::ElementAccess;
use crate::deallocate::convention::type_of;
use crate::deallocate::entry::Entries;
use crate::deallocate::tables::is_table;
use crate::deallocate::untracked::is_planned;

/// An op after which a pool must be told something.
#[derive(Clone, Copy)]
pub(super) enum Site {
    /// Its result is an allocation for the pool.
    Adds(Op),
    /// It stores to a table that may last.
    Stores(ElementAccess),
    /// It copies entries to a table that may last.
    Copies(memref::Copy),
    /// It makes a table that may last.
    Makes(Op),
    /// Its result is a table whose entries an unseen caller gets.
    HandsOut(Op),
}

impl Site {
    fn op(self) -> Op {
        match self {
            Self::Adds(op) | Self::Makes(op) | Self::HandsOut(op) => op,
            Self::Stores(store) => store.op(),
            Self::Copies(copy) => *copy,
        }
    }

    fn emit(self, ir: &mut Ir, runtime: &Runtime, pool: &Pool) {
        let results = self.op().results(ir).to_vec();
        let builder = &mut Builder::after(ir, self.op());
        match self {
            Self::Adds(_) => runtime.add(builder, pool, results[0]),
            Self::Stores(store) => runtime.record(builder, pool, store),
            Self::Copies(copy) => runtime.record_copy(builder, pool, copy, &[]),
            Self::HandsOut(_) => runtime.hand_out(builder, pool, results[0]),
            Self::Makes(_) => {
                for table in tables_among(builder, &results) {
                    runtime.own(builder, pool, table);
                }
            }
        }
    }
}

/// Who calls each function, by name or through a value.
struct Callers {
    graph: CallGraph,
    /// The indirect calls, by the type of their callee.
    indirect: HashMap<Type, Vec<Op>>,
}

impl Callers {
    fn new(ir: &Ir, root: Op) -> Self {
        let mut indirect = HashMap::<Type, Vec<Op>>::new();
        for call in root.walk(ir).filter_map(|op| func::CallIndirect::cast(ir, op)) {
            indirect.entry(call.callee(ir).ty(ir)).or_default().push(*call);
        }
        Self { graph: CallGraph::new(ir, root), indirect }
    }

    /// The indirect calls that may run `function`.
    fn indirect_calls(&self, ir: &Ir, function: Op) -> &[Op] {
        match self.indirect.get(&type_of(ir, function)) {
            Some(calls) if self.graph.is_address_taken(function) => calls,
            _ => &[],
        }
    }

    /// The functions that hold `ops`, and the callers of each that `involves_callers` accepts, in text order.
    fn closure(&self, ir: &Ir, ops: impl Iterator<Item = Op>, involves_callers: impl Fn(Op) -> bool) -> Vec<Op> {
        let mut pending: Vec<Op> = ops.collect();
        let mut functions = HashSet::new();
        let mut called_types = HashSet::new();
        while let Some(op) = pending.pop() {
            let Some(function) = enclosing_function(ir, op) else { continue };
            if !functions.insert(function) || !involves_callers(function) {
                continue;
            }
            pending.extend(self.graph.calls_to(function));
            let indirect = self.indirect_calls(ir, function);
            if !indirect.is_empty() && called_types.insert(type_of(ir, function)) {
                pending.extend(indirect);
            }
        }
        self.graph.functions().iter().copied().filter(|function| functions.contains(function)).collect()
    }
}

/// Writes the pools of a module.
pub(super) struct Placement<'a> {
    runtime: Runtime,
    callers: Callers,
    lenders: &'a HashSet<Op>,
    /// The bodies of the symbol tables that have the functions of the runtime.
    served: HashSet<Option<Block>>,
}

impl<'a> Placement<'a> {
    pub(super) fn new(ir: &Ir, root: Op, runtime: Runtime, lenders: &'a HashSet<Op>) -> Self {
        Self { runtime, callers: Callers::new(ir, root), lenders, served: HashSet::new() }
    }

    /// Whether a caller can reach a buffer of `function` through a result or a table that it has passed.
    fn shares_buffers(&self, ir: &Ir, function: Op) -> bool {
        let (inputs, results) = type_of(ir, function).signature(ir).unwrap_or_default();
        self.lenders.contains(&function) || inputs.iter().chain(results).any(|&ty| is_table(ir, ty))
    }

    fn define_runtime(&mut self, ir: &mut Ir, user: Op) -> Result {
        if self.served.insert(user.block(ir)) { self.runtime.define(ir, user) } else { Ok(()) }
    }

    /// Each function that may name a buffer of the global pool holds off its sweep. `sources` give global tables.
    pub(super) fn use_global_pool(&mut self, ir: &mut Ir, sites: &[Site], sources: &[Op]) -> Result {
        let ops = sites.iter().map(|site| site.op()).chain(sources.iter().copied().filter(|op| !op.is_erased(ir)));
        let mut pools = HashMap::new();
        for function in self.callers.closure(ir, ops, |function| self.shares_buffers(ir, function)) {
            self.define_runtime(ir, function)?;
            let pool = self.runtime.enter_global_pool(&mut at_entry(ir, function));
            for exit in exits(ir, function) {
                self.runtime.leave_global_pool(&mut Builder::before(ir, exit), &pool);
            }
            pools.insert(function, pool);
        }
        self.emit_sites(ir, sites, &pools)
    }

    /// Gives a pool to each function that has one of `sites`. `sources` give tables that unseen code holds.
    pub(super) fn use_call_pools(
        &mut self,
        ir: &mut Ir,
        sites: &[Site],
        sources: &[Op],
        entries: &mut Entries,
    ) -> Result {
        let sources = sources.iter().copied().filter(|op| !op.is_erased(ir));
        let exposing: HashSet<Op> = self.callers.closure(ir, sources, |_| true).into_iter().collect();
        let is_outlived = |function: Op| exposing.contains(&function) || self.shares_buffers(ir, function);
        let users = self.callers.closure(ir, sites.iter().map(|site| site.op()), is_outlived);
        let borrowers: HashSet<Op> = users.iter().copied().filter(|&function| is_outlived(function)).collect();

        let mut pools = HashMap::new();
        let mut passing = Vec::new();
        for function in users {
            self.define_runtime(ir, function)?;
            let mut calls = Vec::new();
            if borrowers.contains(&function) {
                calls = self.calls_to_extend(ir, function)?;
            }
            if calls.is_empty() {
                pools.insert(function, self.make_pool(ir, function));
                continue;
            }
            if self.callers.graph.has_unseen_callers(function) {
                let (entry, forwarding) = entries.split(ir, function, &calls, &[]);
                pools.insert(entry, self.make_pool(ir, entry));
                calls.push(forwarding);
            }
            pools.insert(function, self.take_pool(ir, function));
            passing.extend(calls);
        }
        for call in passing {
            let pool = pool_at(ir, call, &pools)?;
            ir.append_operands(call, &pool.0);
        }
        self.emit_sites(ir, sites, &pools)
    }

    /// The calls of `function`, each of which must pass a pool.
    fn calls_to_extend(&self, ir: &Ir, function: Op) -> Result<Vec<Op>> {
        let calls = self.callers.graph.calls_to(function);
        let mut fixed = calls.iter().filter(|&&call| !Entries::can_redirect(ir, call));
        let Some(&call) = fixed.next().or(self.callers.indirect_calls(ir, function).first()) else {
            return Ok(calls.to_vec());
        };
        let cause = format!(
            "this call may run @{}, whose buffers outlive it in a table, and only a 'func.call' can take them over",
            function.symbol_name(ir).unwrap_or_default()
        );
        Err(refusal(ir, call, &cause))
    }

    /// Has `function` make a pool and end it.
    fn make_pool(&self, ir: &mut Ir, function: Op) -> Pool {
        let pool = self.runtime.new_pool(&mut at_entry(ir, function));
        for exit in exits(ir, function) {
            let results = tables_among(ir, exit.operands(ir));
            self.runtime.end_pool(&mut Builder::before(ir, exit), &pool, &results);
        }
        pool
    }

    /// Gives `function` further arguments for the pool of its caller.
    fn take_pool(&self, ir: &mut Ir, function: Op) -> Pool {
        let types = self.runtime.pool_types(ir);
        let (inputs, results) = type_of(ir, function).signature(ir).unwrap_or_default();
        let count = inputs.len() + types.len();
        let ty = ir.function_type(&[inputs, &types].concat(), results);
        let model = function.interface::<dyn Function>(ir).expect("a call graph holds functions");
        model.set_function_type(ir, function, ty);
        edit_argument_attributes(ir, function, count, |_, _, _| {});
        let entry = entry_block(ir, function);
        let location = function.location(ir);
        Pool(types.into_iter().map(|ty| ir.add_argument(entry, ty, location)).collect())
    }

    fn emit_sites(&self, ir: &mut Ir, sites: &[Site], pools: &HashMap<Op, Pool>) -> Result {
        for site in sites {
            let pool = pool_at(ir, site.op(), pools)?;
            site.emit(ir, &self.runtime, pool);
        }
        Ok(())
    }
}

/// The pool of the function around `op`.
fn pool_at<'a>(ir: &Ir, op: Op, pools: &'a HashMap<Op, Pool>) -> Result<&'a Pool> {
    match enclosing_function(ir, op).and_then(|function| pools.get(&function)) {
        Some(pool) if is_planned(ir, op) => Ok(pool),
        _ => Err(refusal(ir, op, "this op fills a table, in a region that may run at any time")),
    }
}

fn tables_among(ir: &Ir, values: &[Value]) -> Vec<Value> {
    values.iter().copied().filter(|value| is_table(ir, value.ty(ir))).collect()
}

fn entry_block(ir: &Ir, function: Op) -> Block {
    function.regions(ir)[0].entry(ir).expect("the function has a body")
}

fn at_entry(ir: &mut Ir, function: Op) -> Builder<'_> {
    let start = InsertPoint::start_of(ir, entry_block(ir, function));
    let location = function.location(ir);
    Builder::new(ir, start, location)
}

/// The terminators that leave `function`, known as returns or not.
fn exits(ir: &Ir, function: Op) -> Vec<Op> {
    let terminators = function.regions(ir)[0].blocks(ir).filter_map(|block| block.last_op(ir));
    terminators.filter(|last| last.successors(ir).is_empty()).collect()
}
