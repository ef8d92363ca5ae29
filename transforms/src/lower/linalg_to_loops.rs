//! Spells out structured ops on buffers as loops, loads and stores.
//!
//! The loops keep the op's order. The innermost loads each operand that the body reads, runs the body, and stores each
//! yielded value. So `linalg.dot ins(%x, %y) outs(%sum)` becomes
//!
//! ```mlir
//! scf.for %i = %c0 to %n step %c1 {
//!   %0 = memref.load %x[%i] : memref<?xf32>
//!   %1 = memref.load %y[%i] : memref<?xf32>
//!   %2 = memref.load %sum[] : memref<f32>
//!   %3 = arith.mulf %0, %1 : f32
//!   %4 = arith.addf %2, %3 : f32
//!   memref.store %4, %sum[] : memref<f32>
//! }
//! ```

use tessir_dialects::affine::{self, AppliedMap, LoopRange};
use tessir_dialects::linalg::{IteratorType, Structured};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{arith, memref, scf};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Builder, InsertPoint, Ir, Op, Result, Value, pass};

pass! {
    /// Lowers structured ops on buffers to `affine.for`, or to `scf.for` where a size is no valid affine symbol.
    pub struct ConvertLinalgToAffineLoops("convert-linalg-to-affine-loops", Function);
}

pass! {
    /// Lowers structured ops on buffers to `scf.for`.
    pub struct ConvertLinalgToLoops("convert-linalg-to-loops", Function);
}

pass! {
    /// Lowers structured ops on buffers to `scf.parallel`, and their reductions to `scf.for`.
    pub struct ConvertLinalgToParallelLoops("convert-linalg-to-parallel-loops", Function);
}

impl Pass for ConvertLinalgToAffineLoops {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        lower_all(ir, root, Loops::Affine, log)
    }
}

impl Pass for ConvertLinalgToLoops {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        lower_all(ir, root, Loops::Scf, log)
    }
}

impl Pass for ConvertLinalgToParallelLoops {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        lower_all(ir, root, Loops::Parallel, log)
    }
}

/// The kind of the loops, which also tells the dialect of the accesses.
#[derive(Clone, Copy)]
enum Loops {
    Affine,
    Scf,
    Parallel,
}

fn lower_all(ir: &mut Ir, root: Op, loops: Loops, log: &mut Log) -> Result {
    super::aggregates::decompose_on_buffers(ir, root);
    let ops: Vec<_> =
        root.walk(ir).filter_map(|op| Structured::cast(ir, op)).filter(|op| op.is_on_buffers(ir)).collect();
    log.count("lowered-ops", ops.len());
    ops.into_iter().for_each(|op| lower(&mut Builder::before(ir, op), op, loops));
    // Each nest of `scf` has made its own constants and subscripts, which folding merges.
    if !matches!(loops, Loops::Affine) {
        ir.rewrite_greedily(root, |_, _| None);
    }
    Ok(())
}

/// The size of each loop of `op`, which is on buffers.
fn loop_sizes(builder: &mut Builder, op: Structured) -> Vec<Mixed> {
    let sources = op.loop_size_sources(builder).into_iter();
    sources.map(|(operand, dim)| memref::dim(builder, operand.value(builder), dim)).collect()
}

/// The bound of an affine loop that has this size, unless the size is no valid symbol.
fn affine_bound(ir: &Ir, size: Mixed) -> Option<AppliedMap> {
    match size {
        Mixed::Static(size) => Some(AppliedMap::constant(ir, size)),
        Mixed::Dynamic(size) => affine::is_valid_symbol(ir, size).then(|| AppliedMap::symbol(ir, size)),
    }
}

fn lower(builder: &mut Builder, op: Structured, preferred: Loops) {
    let sizes = loop_sizes(builder, op);
    let bounds = sizes.iter().map(|&size| affine_bound(builder, size)).collect::<Option<Vec<_>>>();
    let (loops, counters) = match (preferred, bounds) {
        (Loops::Affine, Some(bounds)) => (Loops::Affine, enter_affine_loops(builder, bounds)),
        (Loops::Parallel, _) => (Loops::Parallel, enter_parallel_loops(builder, op, &sizes)),
        _ => (Loops::Scf, enter_scf_loops(builder, &sizes)),
    };
    let places: Vec<_> = op.indexing_maps(builder).into_iter().map(|map| AppliedMap::new(map, &counters)).collect();
    let operands = op.operands(builder).to_vec();
    let body = op.body(builder);
    let mut elements = operands.clone();
    for (position, element) in elements.iter_mut().enumerate() {
        if op.reads(builder, position) && element.ty(builder).is_memref(builder) {
            *element = loops.load(builder, *element, &places[position]);
        }
    }
    for index in op.index_ops(builder).collect::<Vec<_>>() {
        let counter = counters[index.dim(builder) as usize];
        builder.replace(index, &[counter]);
    }
    let terminator = body.last_op(builder).expect("a body ends in its yield");
    let point = builder.point();
    builder.inline_block(body, point, &elements);
    let first_init = op.inputs(builder).len();
    for (position, value) in (first_init..).zip(terminator.operands(builder).to_vec()) {
        loops.store(builder, value, operands[position], &places[position]);
    }
    builder.erase(terminator);
    builder.erase(op);
}

/// Makes a nest, moves the builder into it, and returns the counters.
fn enter_affine_loops(builder: &mut Builder, bounds: Vec<AppliedMap>) -> Vec<Value> {
    let enter = |bound| {
        let range = LoopRange::up_to(builder, bound);
        let for_loop = affine::For::create(builder, &range, &[]);
        builder.move_to(InsertPoint::before_terminator(builder, for_loop.body(builder)));
        for_loop.induction_variable(builder)
    };
    bounds.into_iter().map(enter).collect()
}

/// As [`enter_affine_loops`].
fn enter_scf_loops(builder: &mut Builder, sizes: &[Mixed]) -> Vec<Value> {
    if sizes.is_empty() {
        return Vec::new();
    }
    let [zero, one] = [0, 1].map(|value| arith::index_constant(builder, value));
    let ends: Vec<_> = sizes.iter().map(|size| size.to_value(builder)).collect();
    let enter = |end| {
        let for_loop = scf::For::empty(builder, [zero, end, one], &[]);
        builder.move_to(InsertPoint::before_terminator(builder, for_loop.body(builder)));
        for_loop.induction_variable(builder)
    };
    ends.into_iter().map(enter).collect()
}

/// As [`enter_affine_loops`], with one `scf.parallel` for each run of loops whose iterations write different elements.
fn enter_parallel_loops(builder: &mut Builder, op: Structured, sizes: &[Mixed]) -> Vec<Value> {
    let init_maps = op.indexing_maps(builder).split_off(op.inputs(builder).len());
    let is_parallel = |(dim, iterator): (usize, IteratorType)| {
        let counter = builder.dim_expr(dim);
        iterator == IteratorType::Parallel && init_maps.iter().all(|map| map.results(builder).contains(&counter))
    };
    let are_parallel: Vec<bool> = op.iterator_types(builder).into_iter().enumerate().map(is_parallel).collect();
    let mut counters = Vec::new();
    for run in are_parallel.chunk_by(|outer, inner| outer == inner) {
        let sizes = &sizes[counters.len()..][..run.len()];
        counters.extend(if run[0] { enter_parallel_loop(builder, sizes) } else { enter_scf_loops(builder, sizes) });
    }
    counters
}

fn enter_parallel_loop(builder: &mut Builder, sizes: &[Mixed]) -> Vec<Value> {
    let [zeros, ones] = [0, 1].map(|value| vec![arith::index_constant(builder, value); sizes.len()]);
    let ends: Vec<_> = sizes.iter().map(|size| size.to_value(builder)).collect();
    let parallel = scf::Parallel::empty(builder, [&zeros, &ends, &ones], &[]);
    builder.move_to(InsertPoint::before_terminator(builder, parallel.body(builder)));
    parallel.induction_variables(builder).to_vec()
}

impl Loops {
    fn load(self, builder: &mut Builder, buffer: Value, place: &AppliedMap) -> Value {
        match self {
            Self::Affine => affine::Load::create(builder, buffer, &place.composed(builder)).result(builder),
            Self::Scf | Self::Parallel => {
                let indices = place.build_results(builder);
                memref::Load::build(builder, buffer, &indices).result(builder)
            }
        }
    }

    fn store(self, builder: &mut Builder, value: Value, buffer: Value, place: &AppliedMap) {
        match self {
            Self::Affine => _ = affine::Store::create(builder, value, buffer, &place.composed(builder)),
            Self::Scf | Self::Parallel => {
                let indices = place.build_results(builder);
                memref::Store::build(builder, value, buffer, &indices);
            }
        }
    }
}
