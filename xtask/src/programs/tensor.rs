//! Programs that keep using old versions of the tensors that they update.

use super::control::{self, Contents, arithmetic, control_flow};
use super::writer::{BOOL, INT, Signature, Type, Writer};

const WHOLE: Type = "tensor<8xi32>";
const HALF: Type = "tensor<4xi32>";
const SQUARE: Type = "tensor<2x2xi32>";
const PARAMETERS: [Type; 5] = [WHOLE, WHOLE, HALF, INT, BOOL];
const RESULTS: [Type; 3] = [WHOLE, WHOLE, HALF];
const HELPER: Signature = Signature::private("helper", &PARAMETERS, &RESULTS);
const KERNEL: Signature = Signature::public("kernel", &PARAMETERS, &RESULTS);

pub(super) fn program(w: &mut Writer) {
    w.function(&HELPER, |w| w.several(straight_statement));
    w.function(&KERNEL, |w| w.several(statement));
    w.block("func.func @main()", |w| {
        for flag in ["true", "false"] {
            w.define(BOOL, format_args!("arith.constant {flag}"));
            control::constant(w);
            for ty in [WHOLE, HALF] {
                fresh(w, ty);
            }
            insert(w, WHOLE);
            w.call(&KERNEL);
            w.several(show);
        }
        w.line("return");
    });
}

fn statement(w: &mut Writer) {
    match w.rng.u32(..10) {
        0..2 if w.may_nest() => control_flow(w, Contents { statement, types: &[WHOLE, WHOLE, HALF, INT] }),
        2 => w.call(&HELPER),
        _ => straight_statement(w),
    }
}

fn straight_statement(w: &mut Writer) {
    let ty = w.choose(&[WHOLE, HALF]);
    match w.rng.u32(..16) {
        0 => arithmetic(w),
        1 => fresh(w, ty),
        2 | 3 => insert(w, ty),
        4 => show(w),
        5 => {
            let tensor = w.pick(ty);
            let index = w.index(0..=3);
            w.define(INT, format_args!("tensor.extract {tensor}[{index}] : {ty}"));
        }
        6 => {
            let condition = w.pick(BOOL);
            let [lhs, rhs] = w.picks(ty);
            w.define(ty, format_args!("arith.select {condition}, {lhs}, {rhs} : {ty}"));
        }
        7 | 8 => combine(w, ty),
        9 => multiply_matrices(w),
        10 => widen(w),
        11 => update_halves(w),
        12 => update_slices_repeatedly(w),
        _ => slices(w),
    }
}

fn length(ty: Type) -> usize {
    if ty == WHOLE { 8 } else { 4 }
}

/// Prints every element of a tensor.
fn show(w: &mut Writer) {
    let ty = w.choose(&[WHOLE, HALF]);
    let tensor = w.pick(ty);
    let index = w.fresh();
    w.block(format_args!("affine.for {index} = 0 to {}", length(ty)), |w| {
        let element = w.temporary(format_args!("tensor.extract {tensor}[{index}] : {ty}"));
        w.line(format_args!("vector.print {element} : i32"));
    });
}

fn fresh(w: &mut Writer, ty: Type) {
    if w.rng.bool() {
        let elements: Vec<_> = (0..length(ty)).map(|_| w.rng.i32(-9..100)).collect();
        w.define(ty, format_args!("arith.constant dense<{elements:?}> : {ty}"));
    } else {
        let value = w.pick(INT);
        let empty = w.temporary(format_args!("tensor.empty() : {ty}"));
        w.define(ty, format_args!("linalg.fill ins({value} : i32) outs({empty} : {ty}) -> {ty}"));
    }
}

fn insert(w: &mut Writer, ty: Type) {
    let index = if w.rng.bool() { w.index(0..=3) } else { w.unknown_index(4) };
    let value = w.pick(INT);
    let tensor = w.pick(ty);
    w.define(ty, format_args!("tensor.insert {value} into {tensor}[{index}] : {ty}"));
}

/// A `linalg.generic` that may read its input backwards, and may or may not read its output.
fn combine(w: &mut Writer, ty: Type) {
    let [input, output] = w.picks(ty);
    let [result, read, old] = w.fresh_names();
    let subscript = if w.one_in(3) { format!("{} - i", length(ty) - 1) } else { "i".into() };
    let maps = format!("indexing_maps = [affine_map<(i) -> ({subscript})>, affine_map<(i) -> (i)>]");
    let operands = format!("ins({input} : {ty}) outs({output} : {ty})");
    w.block(format_args!(r#"{result} = linalg.generic {{{maps}, iterator_types = ["parallel"]}} {operands}"#), |w| {
        w.line(format_args!("^body({read}: i32, {old}: i32):"));
        let other = if w.rng.bool() { old } else { w.pick(INT) };
        let difference = w.temporary(format_args!("arith.subi {read}, {other} : i32"));
        w.line(format_args!("linalg.yield {difference} : i32"));
    });
    w.line(format_args!("-> {ty}"));
    w.offer(&result, ty);
}

fn multiply_matrices(w: &mut Writer) {
    let [lhs, rhs, sum] = w.picks(HALF).map(|half| {
        w.temporary(format_args!("tensor.expand_shape {half} [[0, 1]] output_shape [2, 2] : {HALF} into {SQUARE}"))
    });
    let product = w.temporary(format_args!(
        "linalg.matmul ins({lhs}, {rhs} : {SQUARE}, {SQUARE}) outs({sum} : {SQUARE}) -> {SQUARE}"
    ));
    w.define(HALF, format_args!("tensor.collapse_shape {product} [[0, 1]] : {SQUARE} into {HALF}"));
}

fn widen(w: &mut Writer) {
    let [first, second] = w.picks(HALF);
    if w.rng.bool() {
        w.define(WHOLE, format_args!("tensor.concat dim(0) {first}, {second} : ({HALF}, {HALF}) -> {WHOLE}"));
        return;
    }
    let result = w.fresh();
    let index = w.fresh();
    let low = w.rng.u32(..=4);
    w.block(format_args!("{result} = tensor.pad {first} low[{low}] high[{}]", 4 - low), |w| {
        w.line(format_args!("^fill({index}: index):"));
        w.end_with("tensor.yield", &[INT]);
    });
    w.line(format_args!(": {HALF} to {WHOLE}"));
    w.offer(&result, WHOLE);
}

fn random_slice(w: &mut Writer) -> String {
    match w.rng.u32(..5) {
        0 => format!("[{}] [4] [1]", w.unknown_index(5)),
        1 => format!("[{}] [4] [2]", w.rng.u32(..2)),
        _ => format!("[{}] [4] [1]", w.choose(&[0, 0, 2, 4, 4])),
    }
}

/// Takes a slice, works on, and puts some half back: often in the same place.
fn slices(w: &mut Writer) {
    let mut whole = w.pick(WHOLE);
    let mut slice = random_slice(w);
    w.define(HALF, format_args!("tensor.extract_slice {whole}{slice} : {WHOLE} to {HALF}"));
    w.choose(&[insert as fn(&mut Writer, Type), combine, |_, _| {}])(w, HALF);
    if w.one_in(3) {
        slice = random_slice(w);
    }
    if w.one_in(3) {
        whole = w.pick(WHOLE);
    }
    let half = w.pick(HALF);
    w.define(WHOLE, format_args!("tensor.insert_slice {half} into {whole}{slice} : {HALF} into {WHOLE}"));
}

/// A loop that may not run, and updates the same slices of a carried tensor in each iteration. They may overlap.
fn update_slices_repeatedly(w: &mut Writer) {
    let slices: Vec<_> = (0..w.rng.u32(1..=2)).map(|_| random_slice(w)).collect();
    let start = w.pick(WHOLE);
    let zero = w.index(0..=0);
    let one = w.index(1..=1);
    let trips = if w.rng.bool() { w.index(2..=3) } else { w.unknown_index(3) };
    let [result, counter, carried] = w.fresh_names();
    let range = format!("{counter} = {zero} to {trips} step {one}");
    w.block(format_args!("{result} = scf.for {range} iter_args({carried} = {start}) -> {WHOLE}"), |w| {
        let mut whole = carried.clone();
        for slice in slices {
            w.define(HALF, format_args!("tensor.extract_slice {whole}{slice} : {WHOLE} to {HALF}"));
            combine(w, HALF);
            let half = w.pick(HALF);
            whole = w.temporary(format_args!("tensor.insert_slice {half} into {whole}{slice} : {HALF} into {WHOLE}"));
        }
        w.line(format_args!("scf.yield {whole} : {WHOLE}"));
    });
    w.offer(&result, WHOLE);
}

fn update_halves(w: &mut Writer) {
    let whole = w.pick(WHOLE);
    let [result, offset, shared] = w.fresh_names();
    let header =
        format!("{result} = scf.forall ({offset}) = (0) to (8) step (4) shared_outs({shared} = {whole}) -> {WHOLE}");
    w.block(header, |w| {
        w.define(HALF, format_args!("tensor.extract_slice {shared}[{offset}] [4] [1] : {WHOLE} to {HALF}"));
        combine(w, HALF);
        let half = w.pick(HALF);
        w.block("scf.forall.in_parallel", |w| {
            w.line(format_args!(
                "tensor.parallel_insert_slice {half} into {shared}[{offset}] [4] [1] : {HALF} into {WHOLE}"
            ));
        });
    });
    w.offer(&result, WHOLE);
}
