//! Programs on tensors whose sizes only a run can tell. Many have no element, or one.
//!
//! The generator does not know the sizes either, so each op works them out from its operands, and is valid for all.

use super::control::{self, Contents, arithmetic, control_flow, unforeseeable};
use super::writer::{BOOL, INT, Signature, Type, Writer};

const LIST: Type = "tensor<?xi32>";
const TABLE: Type = "tensor<?x?xi32>";

const HELPER: Signature = Signature::private("helper", &[LIST, LIST, INT, BOOL], &[LIST, LIST]);
const KERNEL: Signature = Signature::public("kernel", &[LIST, LIST, INT, BOOL], &[LIST, LIST]);
const SHOW: Signature = Signature::private("show", &[LIST], &[]);

/// What can grow is cut to this length, as it may stand in a loop.
const LONGEST: i64 = 9;

pub(super) fn program(w: &mut Writer) {
    w.line(control::STATE);
    w.function(&SHOW, |w| {
        let (list, length) = pick_list(w);
        w.line(format_args!("vector.print {length} : index"));
        for_each_index(w, &length, |w, index| {
            let element = w.temporary(format_args!("tensor.extract {list}[{index}] : {LIST}"));
            w.line(format_args!("vector.print {element} : i32"));
        });
    });
    w.function(&HELPER, |w| (0..w.rng.u32(..4)).for_each(|_| straight_statement(w)));
    w.function(&KERNEL, |w| w.several(statement));
    w.function(&Signature::MAIN, |w| {
        for flag in ["true", "false"] {
            w.define(BOOL, format_args!("arith.constant {flag}"));
            for _ in 0..2 {
                if w.one_in(4) {
                    control::constant(w)
                } else {
                    unforeseeable(w)
                };
                fresh(w);
            }
            w.call(&KERNEL);
            (0..4).for_each(|_| w.call(&SHOW));
        }
    });
}

fn statement(w: &mut Writer) {
    match w.rng.u32(..12) {
        0..2 if w.may_nest() => control_flow(w, Contents { statement, types: &[LIST, LIST, INT] }),
        2 => w.call(&HELPER),
        _ => straight_statement(w),
    }
}

fn straight_statement(w: &mut Writer) {
    let statements: [fn(&mut Writer); 17] = [
        arithmetic, fresh, select, measure, update, slice, slice, map, map, zip, window, unfold, widen, table, guarded,
        detour, show,
    ];
    w.choose(&statements)(w);
}

fn show(w: &mut Writer) {
    w.call(&SHOW);
}

fn index_op(w: &mut Writer, op: &str, lhs: &str, rhs: i64) -> String {
    let rhs = w.index(rhs..=rhs);
    w.temporary(format_args!("arith.{op} {lhs}, {rhs} : index"))
}

fn size(w: &mut Writer, tensor: &str, ty: Type, dim: i64) -> String {
    let dim = w.index(dim..=dim);
    w.temporary(format_args!("tensor.dim {tensor}, {dim} : {ty}"))
}

/// A list in scope, and its length.
fn pick_list(w: &mut Writer) -> (String, String) {
    let list = w.pick(LIST);
    let length = size(w, &list, LIST, 0);
    (list, length)
}

fn for_each_index(w: &mut Writer, end: &str, body: impl FnOnce(&mut Writer, &str)) {
    let start = w.index(0..=0);
    let step = w.index(1..=1);
    let index = w.fresh();
    w.block(format_args!("scf.for {index} = {start} to {end} step {step}"), |w| body(w, &index));
}

fn empty(w: &mut Writer, length: &str) -> String {
    w.temporary(format_args!("tensor.empty({length}) : {LIST}"))
}

fn filled(w: &mut Writer, sizes: &str, ty: Type) -> String {
    let value = w.pick(INT);
    let empty = w.temporary(format_args!("tensor.empty({sizes}) : {ty}"));
    w.temporary(format_args!("linalg.fill ins({value} : i32) outs({empty} : {ty}) -> {ty}"))
}

fn prefix(w: &mut Writer, list: &str, length: &str) -> String {
    w.temporary(format_args!("tensor.extract_slice {list}[0] [{length}] [1] : {LIST} to {LIST}"))
}

fn offer_shortened(w: &mut Writer, list: &str) {
    let length = size(w, list, LIST, 0);
    let length = index_op(w, "minui", &length, LONGEST);
    let shortened = prefix(w, list, &length);
    w.offer(&shortened, LIST);
}

fn fresh(w: &mut Writer) {
    if w.one_in(4) {
        let elements: Vec<_> = (0..w.rng.usize(..4)).map(|_| w.rng.i32(-9..100)).collect();
        let ty = format!("tensor<{}xi32>", elements.len());
        let constant = w.temporary(format_args!("arith.constant dense<{elements:?}> : {ty}"));
        w.define(LIST, format_args!("tensor.cast {constant} : {ty} to {LIST}"));
        return;
    }
    let length = w.unknown_index(6);
    let value = w.pick(INT);
    if w.one_in(4) {
        w.define(LIST, format_args!("tensor.splat {value}[{length}] : {LIST}"));
        return;
    }
    let [result, index] = w.fresh_names();
    w.block(format_args!("{result} = tensor.generate {length}"), |w| {
        w.line(format_args!("^element({index}: index):"));
        let position = w.temporary(format_args!("arith.index_cast {index} : index to i32"));
        let element = w.temporary(format_args!("arith.subi {value}, {position} : i32"));
        w.line(format_args!("tensor.yield {element} : i32"));
    });
    w.line(format_args!(": {LIST}"));
    w.offer(&result, LIST);
}

fn select(w: &mut Writer) {
    let operands = w.pick_list(&[BOOL, LIST, LIST]);
    w.define(LIST, format_args!("arith.select {operands} : {LIST}"));
}

fn measure(w: &mut Writer) {
    let (_, length) = pick_list(w);
    let length = w.define(INT, format_args!("arith.index_cast {length} : index to i32"));
    w.line(format_args!("vector.print {length} : i32"));
}

fn update(w: &mut Writer) {
    let (list, length) = pick_list(w);
    let updated = updated(w, &list, &length);
    w.offer(&updated, LIST);
}

/// `list` with another last element, if it has one.
fn updated(w: &mut Writer, list: &str, length: &str) -> String {
    let has_element = index_op(w, "cmpi sgt,", length, 0);
    let result = w.fresh();
    w.block(format_args!("{result} = scf.if {has_element} -> {LIST}"), |w| {
        let last = index_op(w, "subi", length, 1);
        let value = w.pick(INT);
        let new = w.temporary(format_args!("tensor.insert {value} into {list}[{last}] : {LIST}"));
        w.line(format_args!("scf.yield {new} : {LIST}"));
    });
    w.block("else", |w| w.line(format_args!("scf.yield {list} : {LIST}")));
    result
}

/// Takes a slice that runs forwards, backwards or on the spot, changes it, and may put it back.
fn slice(w: &mut Writer) {
    let (list, length) = pick_list(w);
    let stride = w.choose(&[1, 1, 2, -1, 0]);
    let (offset, count) = match stride {
        1 => {
            let offset = index_op(w, "minui", &length, 1);
            let count = w.temporary(format_args!("arith.subi {length}, {offset} : index"));
            (offset, count)
        }
        2 => ("0".into(), index_op(w, "ceildivui", &length, 2)),
        -1 => {
            let at_least_one = index_op(w, "maxui", &length, 1);
            (index_op(w, "subi", &at_least_one, 1), length)
        }
        _ => ("0".into(), length),
    };
    let step = if w.rng.bool() { stride.to_string() } else { w.index(stride..=stride) };
    let window = format!("[{offset}] [{count}] [{step}]");
    let part = w.define(LIST, format_args!("tensor.extract_slice {list}{window} : {LIST} to {LIST}"));
    let changed = if w.rng.bool() { updated(w, &part, &count) } else { combined(w, &[(&part, "i")], &part) };
    w.offer(&changed, LIST);
    if stride != 0 && w.rng.bool() {
        w.define(LIST, format_args!("tensor.insert_slice {changed} into {list}{window} : {LIST} into {LIST}"));
    }
}

/// A `linalg.generic` with one loop, over `inputs` that each have a subscript. It does not read `init`.
fn combined(w: &mut Writer, inputs: &[(&str, &str)], init: &str) -> String {
    let maps: String = inputs.iter().map(|(_, subscript)| format!("affine_map<(i) -> ({subscript})>, ")).collect();
    let names = super::writer::commas(inputs.iter().map(|(name, _)| name));
    let types = vec![LIST; inputs.len()].join(", ");
    let traits = format!(r#"indexing_maps = [{maps}affine_map<(i) -> (i)>], iterator_types = ["parallel"]"#);
    let result = w.fresh();
    let header = format!("{result} = linalg.generic {{{traits}}} ins({names} : {types}) outs({init} : {LIST})");
    w.block(header, |w| {
        let mut value = w.pick(INT);
        let elements: Vec<_> = inputs.iter().map(|_| w.fresh()).collect();
        let arguments: String = elements.iter().map(|element| format!("{element}: i32, ")).collect();
        let unread = w.fresh();
        w.line(format_args!("^element({arguments}{unread}: i32):"));
        if w.rng.bool() {
            value = position(w);
        }
        for element in elements {
            value = w.temporary(format_args!("arith.subi {element}, {value} : i32"));
        }
        w.line(format_args!("linalg.yield {value} : i32"));
    });
    w.line(format_args!("-> {LIST}"));
    result
}

/// The counter of the enclosing structured op. Now and then that of another one within it is added.
fn position(w: &mut Writer) -> String {
    let index = w.temporary("linalg.index 0 : index");
    let outer = w.temporary(format_args!("arith.index_cast {index} : index to i32"));
    if !w.one_in(4) {
        return outer;
    }
    let empty = w.temporary("tensor.empty() : tensor<2xi32>");
    let [counted, unread] = w.fresh_names();
    let traits = r#"indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]"#;
    w.block(format_args!("{counted} = linalg.generic {{{traits}}} outs({empty} : tensor<2xi32>)"), |w| {
        w.line(format_args!("^element({unread}: i32):"));
        let index = w.temporary("linalg.index 0 : index");
        let inner = w.temporary(format_args!("arith.index_cast {index} : index to i32"));
        w.line(format_args!("linalg.yield {inner} : i32"));
    });
    w.line("-> tensor<2xi32>");
    let last = w.index(1..=1);
    let inner = w.temporary(format_args!("tensor.extract {counted}[{last}] : tensor<2xi32>"));
    w.temporary(format_args!("arith.addi {outer}, {inner} : i32"))
}

fn map(w: &mut Writer) {
    let (list, length) = pick_list(w);
    let init = if w.rng.bool() { list.clone() } else { empty(w, &length) };
    let mapped = combined(w, &[(&list, "i")], &init);
    w.offer(&mapped, LIST);
}

fn zip(w: &mut Writer) {
    let (first, first_length) = pick_list(w);
    let (second, second_length) = pick_list(w);
    let length = w.temporary(format_args!("arith.minui {first_length}, {second_length} : index"));
    let first = prefix(w, &first, &length);
    let second = prefix(w, &second, &length);
    let init = if w.rng.bool() { second.clone() } else { empty(w, &length) };
    let zipped = combined(w, &[(&first, "i"), (&second, "i")], &init);
    w.offer(&zipped, LIST);
}

/// Reads an input that is longer than the loop, and hands the result to a consumer that could be fused with it.
fn window(w: &mut Writer) {
    let (list, length) = pick_list(w);
    let half = index_op(w, "divui", &length, 2);
    let init = empty(w, &half);
    let subscript = w.choose(&["i + 1", "i * 2", "i * 2 + 1"]);
    let sampled = combined(w, &[(&list, subscript)], &init);
    let mapped = combined(w, &[(&sampled, "i")], &init);
    w.offer(&mapped, LIST);
}

/// Spreads a list into overlapping windows, and sums the first element of each. Were the two ops fused, the list
/// would give the loop its own, longer size.
fn unfold(w: &mut Writer) {
    const WINDOWS: Type = "tensor<?x2xi32>";
    const TOTAL: Type = "tensor<i32>";
    let (list, length) = pick_list(w);
    let count = index_op(w, "divui", &length, 2);
    let empty = w.temporary(format_args!("tensor.empty({count}) : {WINDOWS}"));
    let [element, old] = w.fresh_names();
    let arguments = format!("^element({element}: i32, {old}: i32):");
    let windows = w.temporary(format_args!(
        r#"linalg.generic {{indexing_maps = [affine_map<(i, k) -> (i + k)>, affine_map<(i, k) -> (i, k)>],
          iterator_types = ["parallel", "parallel"]}} ins({list} : {LIST}) outs({empty} : {WINDOWS}) {{
          {arguments} linalg.yield {element} : i32 }} -> {WINDOWS}"#
    ));
    let start = filled(w, "", TOTAL);
    let sum = w.fresh();
    let total = w.temporary(format_args!(
        r#"linalg.generic {{indexing_maps = [affine_map<(i) -> (i, 0)>, affine_map<(i) -> ()>],
          iterator_types = ["reduction"]}} ins({windows} : {WINDOWS}) outs({start} : {TOTAL}) {{
          {arguments} {sum} = arith.addi {element}, {old} : i32  linalg.yield {sum} : i32 }} -> {TOTAL}"#
    ));
    let total = w.define(INT, format_args!("tensor.extract {total}[] : {TOTAL}"));
    w.line(format_args!("vector.print {total} : i32"));
}

fn widen(w: &mut Writer) {
    let (list, length) = pick_list(w);
    if w.rng.bool() {
        let other = w.pick(LIST);
        let both = w.temporary(format_args!("tensor.concat dim(0) {list}, {other} : ({LIST}, {LIST}) -> {LIST}"));
        return offer_shortened(w, &both);
    }
    let is_uniform = w.rng.bool();
    let low = if is_uniform { w.unknown_index(3) } else { "0".into() };
    let high = w.unknown_index(3);
    let [padded, index] = w.fresh_names();
    w.block(format_args!("{padded} = tensor.pad {list} low[{low}] high[{high}]"), |w| {
        w.line(format_args!("^element({index}: index):"));
        if !is_uniform {
            // This is in bounds only for the padding.
            let tail = w.temporary("arith.constant dense<[70, 80]> : tensor<2xi32>");
            let beyond = w.temporary(format_args!("arith.subi {index}, {length} : index"));
            let element = w.temporary(format_args!("tensor.extract {tail}[{beyond}] : tensor<2xi32>"));
            return w.line(format_args!("tensor.yield {element} : i32"));
        }
        w.end_with("tensor.yield", &[INT]);
    });
    w.line(format_args!(": {LIST} to {LIST}"));
    offer_shortened(w, &padded);
}

/// Multiplies a column by a row, and makes a list of the product.
fn table(w: &mut Writer) {
    let (column, rows) = pick_list(w);
    let (row, columns) = pick_list(w);
    let expanded =
        |list, sizes, ty| format!("tensor.expand_shape {list} [[0, 1]] output_shape [{sizes}] : {LIST} into {ty}");
    let left = w.temporary(expanded(&column, format!("{rows}, 1"), "tensor<?x1xi32>"));
    let right = w.temporary(expanded(&row, format!("1, {columns}"), "tensor<1x?xi32>"));
    let init = filled(w, &format!("{rows}, {columns}"), TABLE);
    let product = w.temporary(format_args!(
        "linalg.matmul ins({left}, {right} : tensor<?x1xi32>, tensor<1x?xi32>) outs({init} : {TABLE}) -> {TABLE}"
    ));
    let op = match w.rng.u32(..4) {
        0 => {
            let init = filled(w, &rows, LIST);
            format!("linalg.matvec ins({product}, {row} : {TABLE}, {LIST}) outs({init} : {LIST}) -> {LIST}")
        }
        1 => format!("linalg.reduce {{ arith.addi }} ins({product} : {TABLE}) outs({row} : {LIST}) dimensions = [0]"),
        2 => format!("tensor.extract_slice {left}[0, 0] [{rows}, 1] [1, 1] : tensor<?x1xi32> to {LIST}"),
        _ => format!("tensor.collapse_shape {product} [[0, 1]] : {TABLE} into {LIST}"),
    };
    let list = w.temporary(op);
    offer_shortened(w, &list);
}

/// A loop over a list, with an op that does not depend on the counter but would fail for a list without elements.
fn guarded(w: &mut Writer) {
    let (list, length) = pick_list(w);
    let first = w.index(0..=0);
    for_each_index(w, &length.clone(), |w, _| {
        let element = match w.rng.u32(..4) {
            0 => w.temporary(format_args!("tensor.extract {list}[{first}] : {LIST}")),
            1 => {
                let head =
                    w.temporary(format_args!("tensor.extract_slice {list}[0] [1] [1] : {LIST} to tensor<1xi32>"));
                w.temporary(format_args!("tensor.extract {head}[{first}] : tensor<1xi32>"))
            }
            2 => {
                let fewer = index_op(w, "subi", &length, 1);
                let shorter = filled(w, &fewer, LIST);
                w.line(format_args!("func.call @show({shorter}) : ({LIST}) -> ()"));
                w.pick(INT)
            }
            _ => {
                let divisor = w.temporary(format_args!("arith.index_cast {length} : index to i32"));
                let dividend = w.pick(INT);
                let op = w.choose(&["divui", "remui", "remsi"]);
                w.temporary(format_args!("arith.{op} {dividend}, {divisor} : i32"))
            }
        };
        w.line(format_args!("vector.print {element} : i32"));
    });
}

/// Takes a list through a type that hides its rank, or through a buffer of its own.
fn detour(w: &mut Writer) {
    let (list, length) = pick_list(w);
    if w.rng.bool() {
        let unranked = w.temporary(format_args!("tensor.cast {list} : {LIST} to tensor<*xi32>"));
        let shape = w.temporary(format_args!("tensor.from_elements {length} : tensor<1xindex>"));
        let ty = format!("(tensor<*xi32>, tensor<1xindex>) -> {LIST}");
        w.define(LIST, format_args!("tensor.reshape {unranked}({shape}) : {ty}"));
        return;
    }
    const BUFFER: Type = "memref<?xi32, strided<[?], offset: ?>>";
    let buffers = [(); 2].map(|()| w.temporary(format_args!("bufferization.to_buffer {list} : {LIST} to {BUFFER}")));
    for_each_index(w, &length, |w, index| {
        let value = w.pick(INT);
        w.line(format_args!("memref.store {value}, {}[{index}] : {BUFFER}", buffers[0]));
        let element = w.temporary(format_args!("memref.load {}[{index}] : {BUFFER}", buffers[1]));
        w.line(format_args!("vector.print {element} : i32"));
    });
}
