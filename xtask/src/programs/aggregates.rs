//! Programs of the ops that a pass must first spell out in simpler ones: packs, scans, sorts, scatters, arithmetic on
//! whole tensors, reallocations and linearised indices.

use super::control::{self, Contents, arithmetic, control_flow, unforeseeable};
use super::writer::{BOOL, INT, Signature, Type, Writer};

const TABLE: Type = "tensor<3x5xi32>";
const ROW: Type = "tensor<5xi32>";
const GRID: Type = "memref<3x5xi32>";

const KERNEL: Signature = Signature::public("kernel", &[TABLE, ROW, INT, BOOL], &[TABLE, ROW]);
const SHOW: Signature = Signature::private("show", &[TABLE, ROW], &[]);

pub(super) fn program(w: &mut Writer) {
    w.line(control::STATE);
    w.function(&SHOW, |w| {
        let table = w.pick(TABLE);
        let row = w.pick(ROW);
        w.block("affine.for %j = 0 to 5", |w| {
            print(w, format!("tensor.extract {row}[%j] : {ROW}"));
            w.block("affine.for %i = 0 to 3", |w| print(w, format!("tensor.extract {table}[%i, %j] : {TABLE}")));
        });
    });
    w.function(&KERNEL, |w| w.several(statement));
    w.function(&Signature::MAIN, |w| {
        for flag in ["true", "false"] {
            w.define(BOOL, format_args!("arith.constant {flag}"));
            unforeseeable(w);
            constants(w);
            w.call(&KERNEL);
            (0..3).for_each(|_| w.call(&SHOW));
        }
    });
}

fn print(w: &mut Writer, op: String) {
    let value = w.temporary(op);
    w.line(format_args!("vector.print {value} : i32"));
}

fn statement(w: &mut Writer) {
    if w.may_nest() && w.one_in(8) {
        return control_flow(w, Contents { statement, types: &[TABLE, ROW, INT] });
    }
    let statements: [fn(&mut Writer); 12] =
        [arithmetic, constants, elementwise, elementwise, repack, scan, sort, scatter, copy, grow, in_parallel, show];
    w.choose(&statements)(w);
}

fn show(w: &mut Writer) {
    w.call(&SHOW);
}

fn numbers(w: &mut Writer, count: usize) -> Vec<i32> {
    (0..count).map(|_| w.rng.i32(-9..30)).collect()
}

/// A row, and a table that is stored transposed.
fn constants(w: &mut Writer) {
    const TALL: Type = "tensor<5x3xi32>";
    let row = numbers(w, 5);
    w.define(ROW, format_args!("arith.constant dense<{row:?}> : {ROW}"));
    let columns: Vec<_> = (0..5).map(|_| numbers(w, 3)).collect();
    let tall = w.temporary(format_args!("arith.constant dense<{columns:?}> : {TALL}"));
    let empty = w.temporary(format_args!("tensor.empty() : {TABLE}"));
    w.define(TABLE, format_args!("linalg.transpose ins({tall} : {TALL}) outs({empty} : {TABLE}) permutation = [1, 0]"));
}

fn elementwise(w: &mut Writer) {
    let [lhs, init] = w.picks(TABLE);
    let row = w.pick(ROW);
    let rhs =
        w.define(TABLE, format_args!("linalg.broadcast ins({row} : {ROW}) outs({init} : {TABLE}) dimensions = [0]"));
    let op = w.choose(&["addi", "subi", "muli", "maxsi"]);
    if w.rng.bool() {
        w.define(TABLE, format_args!("arith.{op} {lhs}, {rhs} : {TABLE}"));
    } else {
        let operands = format!("ins({lhs}, {rhs} : {TABLE}, {TABLE}) outs({init} : {TABLE})");
        w.define(TABLE, format_args!("linalg.map {{ arith.{op} }} {operands}"));
    }
}

/// Packs a table into tiles that need not divide it, adds to them, and unpacks them.
fn repack(w: &mut Writer) {
    let height = w.rng.usize(1..=3);
    let width = w.rng.usize(1..=4);
    let mut counts = [3_usize.div_ceil(height), 5_usize.div_ceil(width)];
    let mut layout = format!("inner_dims_pos = [0, 1] inner_tiles = [{height}, {width}]");
    if w.rng.bool() {
        counts.reverse();
        layout.insert_str(0, "outer_dims_perm = [1, 0] ");
    }
    let tiled = format!("tensor<{}x{}x{height}x{width}xi32>", counts[0], counts[1]);
    let [source, init] = w.picks(TABLE);
    let padding = w.pick(INT);
    let empty = w.temporary(format_args!("tensor.empty() : {tiled}"));
    let packed = w.temporary(format_args!(
        "linalg.pack {source} padding_value({padding} : i32) {layout} into {empty} : {TABLE} -> {tiled}"
    ));
    let doubled = w.temporary(format_args!("arith.addi {packed}, {packed} : {tiled}"));
    let tiles = w.choose(&[packed, doubled]);
    w.define(TABLE, format_args!("linalg.unpack {tiles} {layout} into {init} : {tiled} -> {TABLE}"));
}

/// The region of a `tm_tensor` op, which yields `op` of its two arguments.
fn combiner(w: &mut Writer, header: String, op: &str, result: Type) {
    w.block(header, |w| {
        let [lhs, rhs] = w.fresh_names();
        w.line(format_args!("^combine({lhs}: i32, {rhs}: i32):"));
        let value = w.temporary(format_args!("arith.{op} {lhs}, {rhs} : i32"));
        w.line(format_args!("tm_tensor.yield {value} : {result}"));
    });
}

fn scan(w: &mut Writer) {
    let types = [TABLE, ROW];
    let inclusive = w.rng.bool();
    let input = w.pick(TABLE);
    let inits = w.typed_picks(&types);
    let (results, binding) = w.bind(&types);
    let op = format!("tm_tensor.scan dimension(0) inclusive({inclusive}) ins({input} : {TABLE}) outs({inits})");
    combiner(w, binding + &op, "subi", INT);
    w.line(format_args!("-> {TABLE}, {ROW}"));
    w.offer_all(&results, &types);
}

fn sort(w: &mut Writer) {
    let (ty, dimension) = w.choose(&[(TABLE, 0), (TABLE, 1), (ROW, 0)]);
    let input = w.pick(ty);
    let result = w.fresh();
    let order = w.choose(&["cmpi sle,", "cmpi uge,"]);
    combiner(w, format!("{result} = tm_tensor.sort dimension({dimension}) outs({input} : {ty})"), order, BOOL);
    w.line(format_args!("-> {ty}"));
    w.offer(&result, ty);
}

/// Subtracts the elements of one row from those of another, at places that may repeat.
fn scatter(w: &mut Writer) {
    const PLACES: Type = "tensor<5x1xi32>";
    let places: Vec<_> = (0..5).map(|_| [w.rng.u32(..5)]).collect();
    let places = w.temporary(format_args!("arith.constant dense<{places:?}> : {PLACES}"));
    let [updates, init] = w.picks(ROW);
    let result = w.fresh();
    let operands = format!("ins({updates}, {places} : {ROW}, {PLACES}) outs({init} : {ROW})");
    let op = format!("{result} = tm_tensor.scatter {{dimension_map = array<i64: 0>}} unique_indices(false) {operands}");
    combiner(w, op, "subi", INT);
    w.line(format_args!("-> {ROW}"));
    w.offer(&result, ROW);
}

fn copy(w: &mut Writer) {
    let ty = w.choose(&[TABLE, ROW]);
    let source = w.pick(ty);
    w.define(ty, format_args!("bufferization.alloc_tensor() copy({source}) : {ty}"));
}

/// Fills a buffer, gives it another size, and reads what is left of it.
fn grow(w: &mut Writer) {
    const LIST: Type = "memref<?xi32>";
    let one = w.index(1..=1);
    let positive_size = |w: &mut Writer| {
        let extra = w.unknown_index(6);
        w.temporary(format_args!("arith.addi {extra}, {one} : index"))
    };
    let first_size = positive_size(w);
    let second_size = positive_size(w);
    let value = w.pick(INT);
    let old = w.temporary(format_args!("memref.alloc({first_size}) : {LIST}"));
    w.line(format_args!("linalg.fill ins({value} : i32) outs({old} : {LIST})"));
    let new = w.temporary(format_args!("memref.realloc {old}({second_size}) : {LIST} to {LIST}"));
    let kept = w.temporary(format_args!("index.mins {first_size}, {second_size}"));
    let last = w.temporary(format_args!("index.sub {kept}, {one}"));
    print(w, format!("memref.load {new}[{last}] : {LIST}"));
}

/// Takes a table through buffers on the stack, with two parallel loops that may or may not be fused.
fn in_parallel(w: &mut Writer) {
    let table = w.pick(TABLE);
    let zero = w.index(0..=0);
    let one = w.index(1..=1);
    let count = w.index(15..=15);
    w.block("memref.alloca_scope", |w| {
        let first = w.temporary(format_args!("memref.alloca() : {GRID}"));
        let second = w.temporary(format_args!("memref.alloca() : {GRID}"));
        let sources = [format!("tensor.extract {table}"), format!("memref.load {first}")];
        for ((source, ty), target) in sources.iter().zip([TABLE, GRID]).zip([&first, &second]) {
            let [counter, row, column] = w.fresh_names();
            w.block(format_args!("scf.parallel ({counter}) = ({zero}) to ({count}) step ({one})"), |w| {
                w.line(format_args!("{row}, {column} = affine.delinearize_index {counter} into (3, 5) : index, index"));
                let read_row = w.choose(&[&row, &row, &zero]);
                let element = w.temporary(format_args!("{source}[{read_row}, {column}] : {ty}"));
                w.line(format_args!("memref.store {element}, {target}[{row}, {column}] : {GRID}"));
            });
        }
        let row = w.unknown_index(3);
        let column = w.unknown_index(5);
        print(w, format!("memref.load {second}[{row}, {column}] : {GRID}"));
    });
}
