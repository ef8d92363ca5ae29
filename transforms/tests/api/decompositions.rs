//! The lowerings of vector ops and of aggregate ops keep what a program does, and leave none of those ops.

use fastrand::Rng;
use tessir_analysis::interpret::{Behavior, Interpreter};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op};
use xtask::filetest::{assert_round_trips, assert_valid, parse, print, render};
use xtask::programs::seeds;

const BUFFERIZE: &str = "one-shot-bufferize{bufferize-function-boundaries}";

/// Runs every function of `text` before and after `passes`, which must leave no op that `is_gone` accepts.
fn check(text: &str, passes: &str, is_gone: impl Fn(&Ir, Op) -> bool) {
    let (mut ir, module) = parse(&crate::context(), text);
    assert_round_trips(&ir, module);
    let mut behaviors = Vec::new();
    for name in module.regions(&ir)[0].ops(&ir).filter_map(|function| function.symbol_name(&ir)) {
        for seed in 0..2 {
            let behavior = Behavior::record(&Interpreter::new(&ir, module), name, seed);
            behaviors.push(behavior.unwrap_or_else(|stop| panic!("{}in\n{text}", render(&ir, stop.diagnostic()))));
        }
    }
    crate::transform(&mut ir, module, passes, &mut Log::default()).unwrap_or_else(|it| panic!("{}", render(&ir, &it)));
    assert_valid(&ir, module);
    let left = module.walk(&ir).find(|&op| is_gone(&ir, op)).map(|op| op.name(&ir));
    assert_eq!(left, None, "after {passes}:\n{}", print(&ir, module));
    for behavior in behaviors {
        let difference = behavior.compare(&Interpreter::new(&ir, module));
        assert!(matches!(difference, Ok(None)), "@{} after {passes}: {difference:?}", behavior.function());
    }
}

fn highest_rank(ir: &Ir, op: Op) -> usize {
    let types = op.operands(ir).iter().chain(op.results(ir)).map(|value| value.ty(ir));
    types.filter(|ty| ty.is_vector(ir)).filter_map(|ty| ty.rank(ir)).max().unwrap_or(0)
}

fn is_high_level(ir: &Ir, op: Op) -> bool {
    match op.name(ir).strip_prefix("vector.") {
        None | Some("load" | "store" | "broadcast" | "extract" | "insert" | "shape_cast" | "print" | "fma") => false,
        Some("from_elements" | "to_elements") => false,
        Some(
            "maskedload" | "maskedstore" | "gather" | "scatter" | "shuffle" | "reduction" | "create_mask" | "bitcast",
        ) => highest_rank(ir, op) > 1,
        Some(_) => true,
    }
}

#[test]
fn vector_ops_become_those_of_a_machine() {
    let text = include_str!("../decompositions/vector.mlir");
    check(text, &format!("{BUFFERIZE},lower-vector-ops"), is_high_level);
    check(text, "canonicalize,cse,lower-vector-mask", |ir, op| op.name(ir) == "vector.mask");
    check(text, "convert-vector-to-scf", |ir, op| op.name(ir) == "vector.print" && highest_rank(ir, op) > 0);
}

#[test]
fn aggregate_ops_become_loops() {
    let text = include_str!("../decompositions/aggregates.mlir");
    let is_aggregate = |ir: &Ir, op: Op| {
        op.name(ir).starts_with("tm_tensor.")
            || op.name(ir).contains("winograd")
            || ["linalg.softmax", "linalg.pack", "linalg.unpack"].contains(&op.name(ir))
    };
    check(text, &format!("{BUFFERIZE},decompose-aggregate-ops"), is_aggregate);
    check(text, &format!("decompose-aggregate-ops,canonicalize,{BUFFERIZE}"), is_aggregate);
}

fn list<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// A function that reads or writes a vector: permuted, broadcast, masked or past the end of a base of rank 3.
fn transfer(random: &mut Rng, name: usize) -> String {
    let is_read = random.bool();
    let mut dims = vec![Some(0), Some(1), Some(2)];
    dims.extend(is_read.then_some(None));
    if random.bool() {
        random.shuffle(&mut dims);
    } else {
        dims.truncate(3);
    }
    let dims = dims.split_off(random.usize(0..=dims.len()));
    let sizes: Vec<_> = dims.iter().map(|_| random.usize(1..=4)).collect();
    let element = random.choice(["i32", "f32", "i1"]).unwrap();
    let vector_of =
        |sizes: &[usize], element| format!("vector<{}{element}>", list(sizes.iter().map(|it| format!("{it}x")), ""));
    let vector = vector_of(&sizes, element);
    let mut mask_sizes: Vec<_> =
        (0..3).filter_map(|dim| Some(sizes[dims.iter().position(|&it| it == Some(dim))?])).collect();
    mask_sizes.resize(mask_sizes.len().max(1), 1);
    let mask = if random.bool() { ", %mask" } else { "" };
    let in_bounds = list(dims.iter().zip(&sizes).map(|(dim, &size)| dim.is_none() || size <= 2 && random.bool()), ", ");
    let map = list(dims.iter().map(|dim| dim.map_or("0".into(), |dim| format!("d{dim}"))), ", ");
    let attributes = format!("{{in_bounds = [{in_bounds}], permutation_map = affine_map<(d0, d1, d2) -> ({map})>}}");
    let base = format!("{}<4x?x4x{element}>", random.choice(["tensor", "memref"]).unwrap());
    let access = if is_read {
        format!(
            "%r = vector.transfer_read %base[%c1, %c2, %c1], %pad{mask} {attributes} : {base}, {vector}\n return %base, %r"
        )
    } else {
        let [result, updated] = if base.starts_with("tensor") { ["%r = ", "%r"] } else { ["", "%base"] };
        format!(
            "{result}vector.transfer_write %v, %base[%c2, %c1, %c2]{mask} {attributes} : {vector}, {base}\n return {updated}, %v"
        )
    };
    format!(
        "func.func @f{name}(%base: {base}, %v: {vector}, %mask: {}, %pad: {element}) -> ({base}, {vector}) {{
           %c1 = arith.constant 1 : index
           %c2 = arith.constant 2 : index
           {access} : {base}, {vector}
         }}\n",
        vector_of(&mask_sizes, "i1")
    )
}

#[test]
fn transfers_are_split_to_any_rank() {
    for seed in seeds(6) {
        let mut random = Rng::with_seed(seed);
        let text: String = (0..8).map(|name| transfer(&mut random, name)).collect();
        let rank = random.usize(0..3);
        let options = format!("lower-tensors target-rank={rank} full-unroll={}", random.bool());
        let is_too_high =
            |ir: &Ir, op: Op| op.name(ir).starts_with("vector.transfer") && highest_rank(ir, op) > rank.max(1);
        check(&text, &format!("convert-vector-to-scf{{{options}}}"), is_too_high);
        check(&text, &format!("{BUFFERIZE},lower-vector-ops"), is_high_level);
    }
}
