//! Runs random kernels before and after the loop transformations: as passes, and called on any loop.

use std::sync::LazyLock;

use fastrand::Rng;
use tessir_analysis::interpret::Interpreter;
use tessir_analysis::storage::{Callers, StorageMap};
use tessir_dialects::affine::For;
use tessir_ir_core::pass::{Log, Record, Topic};
use tessir_ir_core::{Context, Ir, Op};
use tessir_transforms::loops::rewrite::{self, PartialTiles, Reductions, Refusal, Remainder};
use xtask::filetest::{parse, print};
use xtask::programs::{are_default_seeds, seeds};

use crate::schedule_programs::program;

static CONTEXT: LazyLock<Context> = LazyLock::new(crate::context);

fn printed(ir: &Ir, module: Op, about: &str) -> String {
    ir.verify(module).unwrap_or_else(|error| panic!("{about}: {error}\n{}", print(ir, module)));
    let run = Interpreter::new(ir, module).run("main", &[]);
    run.unwrap_or_else(|stop| panic!("{about}: {stop}\n{}", print(ir, module))).printed
}

pub fn remarks_of(log: &Log) -> String {
    let passed = log.entries().iter().filter_map(|entry| match entry.record() {
        Record::Passed(remark) => Some(remark.message()),
        _ => None,
    });
    passed.collect()
}

/// Puts each program through one of `pipelines`, and checks that some were remarked to have each of `features`.
fn keeps_the_output(count: u64, pipelines: &[&str], features: &[&str]) {
    let mut remarks = String::new();
    for seed in seeds(count) {
        let text = program(seed);
        let passes = pipelines[seed as usize % pipelines.len()];
        let about = format!("seed {seed}, {passes}");
        let (mut ir, module) = parse(&CONTEXT, &text);
        let before = printed(&ir, module, &about);
        let mut log = Log::new([Topic::Remarks]);
        crate::transform(&mut ir, module, passes, &mut log).unwrap_or_else(|error| panic!("{about}: {error}\n{text}"));
        assert!(printed(&ir, module, &about) == before, "{about} prints other values\n{text}");
        remarks += &remarks_of(&log);
    }
    for feature in features {
        assert!(remarks.contains(feature) || !are_default_seeds(), "no program was '{feature}'");
    }
}

#[test]
fn the_scheduler_keeps_the_output() {
    let pipelines = [
        "affine-loop-schedule{min-iterations=0}",
        "affine-raise-products{min-iterations=0},affine-loop-schedule{min-iterations=0 target=x86-64-v2}",
        "affine-raise-products{min-iterations=0},affine-loop-schedule{min-iterations=0 target=x86-64-v4}",
        "affine-loop-schedule{min-iterations=0}",
        "affine-loop-schedule{min-iterations=0 threads=2}",
    ];
    let features =
        ["permuted", "register tiles", "around its inner loops", "jammed", "time steps", "threads", "raised"];
    keeps_the_output(60, &pipelines, &features);
}

#[test]
fn the_passes_of_mlir_keep_the_output() {
    let pipelines = [
        "affine-loop-tile{tile-sizes=3,5,2}",
        "affine-loop-tile{tile-size=4 separate},affine-loop-unroll{unroll-factor=-1}",
        "affine-loop-unroll{unroll-factor=3 unroll-num-reps=2 cleanup-unroll}",
        "affine-loop-unroll-jam{unroll-jam-factor=3},affine-scalrep",
        "affine-super-vectorize{virtual-vector-size=4 vectorize-reductions}",
        "affine-super-vectorize{virtual-vector-size=2,8}",
        "affine-parallelize{parallel-reductions}",
    ];
    keeps_the_output(28, &pipelines, &["tiled by [3, 5]", "unrolled and jammed", "vectorised", "made parallel"]);
}

/// Three time steps of `sweeps`, each from a source to a target. A grid of one row has a fixed size. Any other has
/// dynamic ones, which the scheduler takes to be large.
fn stencil([rows, columns]: [u32; 2], sweeps: [[&str; 2]; 2]) -> String {
    let ty = if rows == 1 { format!("memref<1x{columns}xi64>") } else { "memref<?x?xi64>".into() };
    let (open, close, [above, row, below]) = match rows {
        1 => ("", "", ["0"; 3]),
        _ => ("affine.for %i = 1 to #inside()[%rows] {", "}", ["%i - 1", "%i", "%i + 1"]),
    };
    let [there, back] = sweeps.map(|[source, target]| {
        format!(
            "{open} affine.for %j = 2 to #inside()[%columns] {{
               %0 = affine.load {source}[{above}, %j + 1] : {ty}
               %1 = affine.load {source}[{row}, %j + 1] : {ty}
               %2 = affine.load {source}[{row}, %j - 2] : {ty}
               %3 = affine.load {source}[{below}, %j] : {ty}
               %4 = arith.addi %0, %2 : i64
               %5 = arith.xori %4, %1 : i64
               %6 = arith.addi %5, %3 : i64
               affine.store %6, {target}[{row}, %j] : {ty}
             }} {close}"
        )
    });
    let sizes = if rows == 1 { "" } else { "%rows, %columns" };
    format!(
        "#inside = affine_map<()[n] -> (n - 1)>
         func.func @main() {{
           %rows = arith.constant {rows} : index
           %columns = arith.constant {columns} : index
           call @run(%rows, %columns) : (index, index) -> ()
           return
         }}
         func.func @run(%rows: index, %columns: index) {{
           %a = memref.alloc({sizes}) : {ty}
           %b = memref.alloc({sizes}) : {ty}
           %hash = memref.alloca() : memref<i64>
           %prime = arith.constant 1099511628211 : i64
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           memref.store %prime, %hash[] : memref<i64>
           scf.for %i = %c0 to %rows step %c1 {{ scf.for %j = %c0 to %columns step %c1 {{
             %0 = affine.apply affine_map<(i, j) -> (i * 1009 + j * 7)>(%i, %j)
             %1 = arith.index_cast %0 : index to i64
             memref.store %1, %a[%i, %j] : {ty}
             memref.store %1, %b[%i, %j] : {ty}
           }} }}
           affine.for %t = 0 to 3 {{ {there} {back} }}
           scf.for %i = %c0 to %rows step %c1 {{ scf.for %j = %c0 to %columns step %c1 {{
             %0 = memref.load %a[%i, %j] : {ty}
             %1 = memref.load %hash[] : memref<i64>
             %2 = arith.muli %1, %prime : i64
             %3 = arith.addi %2, %0 : i64
             memref.store %3, %hash[] : memref<i64>
           }} }}
           %result = memref.load %hash[] : memref<i64>
           vector.print %result : i64
           return
         }}"
    )
}

#[test]
fn stencils_of_many_tiles_keep_the_output() {
    let in_turns = [["%a", "%b"], ["%b", "%a"]];
    let in_place = [["%a", "%a"], ["%a", "%a"]];
    let cases = [
        (stencil([1, 2100], in_turns), "target=x86-64-v4", "time steps"),
        (stencil([21, 45], in_turns), "target=x86-64-v4", "jammed"),
        (stencil([21, 12], in_turns), "target=x86-64-v3", "time steps"),
        (stencil([140, 6], in_place), "threads=2", "wavefront"),
    ];
    for (text, options, feature) in cases {
        let (mut ir, module) = parse(&CONTEXT, &text);
        let before = printed(&ir, module, options);
        let mut log = Log::new([Topic::Remarks]);
        let passes = format!("affine-loop-schedule{{{options}}}");
        crate::transform(&mut ir, module, &passes, &mut log).unwrap();
        assert!(remarks_of(&log).contains(feature), "{options}: not '{feature}', only {}", remarks_of(&log));
        assert_eq!(printed(&ir, module, options), before, "{options}");
    }
}

fn transform_any_loop(ir: &mut Ir, module: Op, rng: &mut Rng) -> Result<(), Refusal> {
    let kernel = module.walk(ir).find(|op| op.symbol_name(ir) == Some("kernel")).unwrap();
    let mut storage = StorageMap::new(ir, kernel, &Callers::survey(ir, module));
    let loops: Vec<For> = kernel.walk(ir).filter_map(|op| For::cast(ir, op)).collect();
    let chosen = *rng.choice(&loops).ok_or(Refusal::Imperfect)?;
    let band: Vec<For> = chosen.walk(ir).filter_map(|op| For::cast(ir, op)).take(rng.usize(2..4)).collect();
    let factor = rng.u32(2..5);
    match rng.u32(..9) {
        0 => {
            let ops: Vec<Op> = chosen.walk(ir).collect();
            rewrite::distribute(ir, &storage, chosen, *rng.choice(&ops).unwrap()).map(drop)
        }
        1 => {
            let mut order: Vec<usize> = (0..band.len()).collect();
            rng.shuffle(&mut order);
            rewrite::permute(ir, &storage, &band, &order).map(drop)
        }
        2 => rewrite::skew(ir, band[band.len() - 1], chosen, rng.i32(-1..3)),
        3 => rewrite::shift(ir, chosen, rng.i32(-3..4)),
        4 => rewrite::tile(ir, &storage, &band, &vec![factor; band.len()], PartialTiles::Separate).map(drop),
        5 => rewrite::unroll(ir, chosen, factor).map(drop),
        6 => rewrite::unroll_and_jam(ir, &mut storage, chosen, factor).map(drop),
        7 => rewrite::vectorize(ir, &storage, chosen, factor, Remainder::Masked, Reductions::Allowed).map(drop),
        _ => {
            rewrite::promote_to_registers(ir, &storage, chosen);
            Ok(())
        }
    }
}

#[test]
fn any_sequence_of_transformations_keeps_the_output() {
    for seed in seeds(40) {
        let text = program(seed);
        let about = format!("seed {seed}");
        let (mut ir, module) = parse(&CONTEXT, &text);
        let before = printed(&ir, module, &about);
        let rng = &mut Rng::with_seed(seed);
        for _ in 0..6 {
            let old = print(&ir, module);
            if let Err(refusal) = transform_any_loop(&mut ir, module, rng) {
                assert_eq!(print(&ir, module), old, "{about} is changed although {refusal}");
            }
        }
        assert!(printed(&ir, module, &about) == before, "{about} prints other values\n{text}");
    }
}
