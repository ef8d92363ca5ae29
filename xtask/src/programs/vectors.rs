//! Programs that move vectors between buffers and tensors, under masks and past the edges, and rearrange their lanes.

use super::control::{self, Contents, arithmetic, control_flow, unforeseeable};
use super::writer::{BOOL, INT, Signature, Type, Writer, commas};

const ROW: Type = "vector<4xi32>";
const TILE: Type = "vector<2x4xi32>";
const ROW_MASK: Type = "vector<4xi1>";
const TILE_MASK: Type = "vector<2x4xi1>";
const LIST: Type = "memref<12xi32>";
const GRID: Type = "memref<5x6xi32>";
const TABLE: Type = "tensor<5x6xi32>";

const KERNEL: Signature = Signature::public("kernel", &[LIST, GRID, TABLE, INT, BOOL], &[TABLE]);

const KINDS: [&str; 9] = ["add", "mul", "minsi", "maxsi", "minui", "maxui", "and", "or", "xor"];

pub(super) fn program(w: &mut Writer) {
    let rows: Vec<Vec<i32>> = (0..5).map(|row| (0..6).map(|column| 10 * row + column).collect()).collect();
    w.line(control::STATE);
    w.line(format_args!("memref.global @list : {LIST} = dense<{:?}>", rows[3..].concat()));
    w.line(format_args!("memref.global @grid : {GRID} = dense<{rows:?}>"));
    w.function(&KERNEL, |w| {
        splat(w);
        w.several(statement);
        w.several(straight_statement);
    });
    w.function(&Signature::MAIN, |w| {
        let list = w.define(LIST, format_args!("memref.get_global @list : {LIST}"));
        let grid = w.define(GRID, format_args!("memref.get_global @grid : {GRID}"));
        w.define(TABLE, format_args!("arith.constant dense<{rows:?}> : {TABLE}"));
        for flag in ["true", "false"] {
            w.define(BOOL, format_args!("arith.constant {flag}"));
            unforeseeable(w);
            w.call(&KERNEL);
            let table = w.pick(TABLE);
            show(w, "tensor.extract", &table, TABLE, &[5, 6]);
        }
        show(w, "memref.load", &list, LIST, &[12]);
        show(w, "memref.load", &grid, GRID, &[5, 6]);
    });
}

/// Prints every element, without the ops that are under test.
fn show(w: &mut Writer, load: &str, source: &str, ty: Type, sizes: &[usize]) {
    let counters: Vec<_> = sizes.iter().map(|_| w.fresh()).collect();
    for (counter, size) in counters.iter().zip(sizes) {
        w.open(format_args!("affine.for {counter} = 0 to {size}"));
    }
    let element = w.temporary(format_args!("{load} {source}[{}] : {ty}", commas(&counters)));
    w.line(format_args!("vector.print {element} : i32"));
    sizes.iter().for_each(|_| w.close());
}

fn statement(w: &mut Writer) {
    if w.may_nest() && w.one_in(6) {
        control_flow(w, Contents { statement, types: &[ROW, TILE, TABLE, INT] });
    } else {
        straight_statement(w);
    }
}

fn straight_statement(w: &mut Writer) {
    let statements: [fn(&mut Writer); 12] =
        [arithmetic, splat, combine, transfer, transfer, transfer, access, access, lane, rearrange, reduce, multiply];
    w.choose(&statements)(w);
}

/// Defines a value and prints it.
fn emit(w: &mut Writer, ty: Type, op: String) {
    let value = w.define(ty, op);
    w.line(format_args!("vector.print {value} : {ty}"));
}

/// An index below `limit`, which a pass may or may not know.
fn position(w: &mut Writer, limit: i64) -> String {
    if w.rng.bool() { w.index(0..=limit - 1) } else { w.unknown_index(limit) }
}

fn splat(w: &mut Writer) {
    let value = w.pick(INT);
    let lanes: Vec<_> = (0..4).map(|_| w.rng.i32(-9..100)).collect();
    let constant = w.define(ROW, format_args!("arith.constant dense<{lanes:?}> : {ROW}"));
    let uniform = w.define(ROW, format_args!("vector.broadcast {value} : i32 to {ROW}"));
    let tile = w.define(TILE, format_args!("vector.broadcast {uniform} : {ROW} to {TILE}"));
    w.define(TILE, format_args!("vector.insert {constant}, {tile}[1] : {ROW} into {TILE}"));
}

fn combine(w: &mut Writer) {
    let ty = w.choose(&[ROW, TILE]);
    let [lhs, rhs] = w.picks(ty);
    let op = w.choose(&["addi", "subi", "muli", "xori"]);
    emit(w, ty, format!("arith.{op} {lhs}, {rhs} : {ty}"));
}

/// A mask for a vector of type `ty`, and the mask's type.
fn mask(w: &mut Writer, ty: Type) -> (String, Type) {
    let (mask_type, sizes): (Type, &[i64]) = if ty == ROW { (ROW_MASK, &[4]) } else { (TILE_MASK, &[2, 4]) };
    let op = match w.rng.u32(..4) {
        0 => {
            let bounds: Vec<_> = sizes.iter().map(|&size| w.rng.i64(1..=size)).collect();
            format!("vector.constant_mask {bounds:?} : {mask_type}")
        }
        1 => format!("arith.cmpi slt, {} : {ty}", w.pick_list(&[ty, ty])),
        _ => format!("vector.create_mask {} : {mask_type}", commas(sizes.iter().map(|size| position(w, size + 2)))),
    };
    (w.temporary(op), mask_type)
}

/// Reads or writes a window of a buffer or a tensor. It may be transposed, masked, and reach past the edges.
fn transfer(w: &mut Writer) {
    let vector = w.choose(&[ROW, TILE]);
    let shaped = w.choose(&[GRID, TABLE]);
    let is_write = w.rng.bool();
    let mut maps = if vector == ROW { vec!["j", "j", "i"] } else { vec!["i, j", "i, j", "j, i"] };
    if !is_write {
        maps.push(if vector == ROW { "0" } else { "0, j" });
    }
    let map = w.choose(&maps);
    let is_inside = w.rng.bool();
    let indices = commas(if is_inside { [2, 3] } else { [5, 6] }.map(|limit| position(w, limit)));
    let in_bounds = commas(map.split(", ").map(|result| result == "0" || (is_inside && w.rng.bool())));
    let attributes = format!("{{in_bounds = [{in_bounds}], permutation_map = affine_map<(i, j) -> ({map})>}}");

    // The other maps take masks of other shapes.
    let takes_mask = matches!(map, "i" | "j" | "i, j");
    let mask = (takes_mask && w.rng.bool()).then(|| mask(w, vector));
    let (operand_mask, region_mask) = if w.rng.bool() { (mask, None) } else { (None, mask) };
    let operand_mask = operand_mask.map_or(String::new(), |(mask, _)| format!(", {mask}"));
    let place = format!("{}[{indices}]", w.pick(shaped));
    let (op, result) = if is_write {
        let op = format!("vector.transfer_write {}, {place}{operand_mask}", w.pick(vector));
        (format!("{op} {attributes} : {vector}, {shaped}"), (shaped == TABLE).then_some(TABLE))
    } else {
        let op = format!("vector.transfer_read {place}, {}{operand_mask}", w.pick(INT));
        (format!("{op} {attributes} : {shaped}, {vector}"), Some(vector))
    };
    let op = match region_mask {
        Some((mask, ty)) => format!("vector.mask {mask} {{ {op} }} : {ty} -> ({})", result.unwrap_or_default()),
        None => op,
    };
    match result {
        None => w.line(op),
        Some(TABLE) => _ = w.define(TABLE, op),
        Some(ty) => emit(w, ty, op),
    }
}

/// Loads or stores lanes of the list.
fn access(w: &mut Writer) {
    let place = format!("{}[{}]", w.pick(LIST), position(w, 5));
    let row = w.pick(ROW);
    let (mask, _) = mask(w, ROW);
    let mut offsets = [0, 1, 2, 3, 4, 5, 6, 7];
    w.rng.shuffle(&mut offsets);
    let offsets = w.temporary(format_args!("arith.constant dense<{:?}> : {ROW}", &offsets[..4]));
    let masked = format!("{place}, {mask}, {row} : {LIST}, {ROW_MASK}, {ROW}");
    let scattered = format!("{place} [{offsets}], {mask}, {row} : {LIST}, {ROW}, {ROW_MASK}, {ROW}");
    match w.rng.u32(..8) {
        0 => emit(w, ROW, format!("vector.load {place} : {LIST}, {ROW}")),
        1 => emit(w, ROW, format!("vector.maskedload {masked} into {ROW}")),
        2 => emit(w, ROW, format!("vector.expandload {masked} into {ROW}")),
        3 => emit(w, ROW, format!("vector.gather {scattered} into {ROW}")),
        4 => w.line(format_args!("vector.store {row}, {place} : {LIST}, {ROW}")),
        5 => w.line(format_args!("vector.maskedstore {masked}")),
        6 => w.line(format_args!("vector.compressstore {masked}")),
        _ => w.line(format_args!("vector.scatter {scattered}")),
    }
}

/// Takes out or puts in a lane or a row.
fn lane(w: &mut Writer) {
    let (part, whole, size) = w.choose(&[(INT, ROW, 4), (ROW, TILE, 2)]);
    let at = if w.rng.bool() { w.rng.i64(0..size).to_string() } else { position(w, size) };
    let vector = w.pick(whole);
    if w.rng.bool() {
        emit(w, part, format!("vector.extract {vector}[{at}] : {part} from {whole}"));
    } else {
        let value = w.pick(part);
        emit(w, whole, format!("vector.insert {value}, {vector}[{at}] : {part} into {whole}"));
    }
}

fn rearrange(w: &mut Writer) {
    const BOTH: Type = "vector<8xi32>";
    const TALL: Type = "vector<4x2xi32>";
    const PAIR: Type = "vector<2xi32>";
    let [first, second] = w.picks(ROW);
    let tile = w.pick(TILE);
    match w.rng.u32(..5) {
        0 => {
            let lanes: Vec<_> = (0..4).map(|_| w.rng.u32(..8)).collect();
            emit(w, ROW, format!("vector.shuffle {first}, {second} {lanes:?} : {ROW}, {ROW}"));
        }
        1 => {
            let both = w.temporary(format_args!("vector.interleave {first}, {second} : {ROW} -> {BOTH}"));
            emit(w, TILE, format!("vector.shape_cast {both} : {BOTH} to {TILE}"));
        }
        2 => {
            let tall = w.temporary(format_args!("vector.transpose {tile}, [1, 0] : {TILE} to {TALL}"));
            emit(w, TILE, format!("vector.shape_cast {tall} : {TALL} to {TILE}"));
        }
        3 => {
            let window = format!("{{offsets = [{}], sizes = [2], strides = [1]}}", w.rng.u32(..3));
            let pair = w.temporary(format_args!("vector.extract_strided_slice {first} {window} : {ROW} to {PAIR}"));
            let window = format!("{{offsets = [{}, {}], strides = [1]}}", w.rng.u32(..2), w.rng.u32(..3));
            emit(w, TILE, format!("vector.insert_strided_slice {pair}, {tile} {window} : {PAIR} into {TILE}"));
        }
        _ => {
            let lanes = w.pick_list(&[INT; 4]);
            emit(w, ROW, format!("vector.from_elements {lanes} : {ROW}"));
        }
    }
}

fn reduce(w: &mut Writer) {
    let kind = w.choose(&KINDS);
    let start = w.pick(INT);
    let row = w.pick(ROW);
    let tile = w.pick(TILE);
    let (op, source, result) = match w.rng.u32(..3) {
        0 => (format!("vector.reduction <{kind}>, {row}, {start} : {ROW} into i32"), ROW, INT),
        1 => (format!("vector.multi_reduction <{kind}>, {tile}, {row} [0] : {TILE} to {ROW}"), TILE, ROW),
        _ => (format!("vector.multi_reduction <{kind}>, {tile}, {start} [0, 1] : {TILE} to i32"), TILE, INT),
    };
    if w.rng.bool() {
        return emit(w, result, op);
    }
    let (mask, mask_type) = mask(w, source);
    emit(w, result, format!("vector.mask {mask} {{ {op} }} : {mask_type} -> {result}"));
}

/// Multiplies a tile by a row, and the product by another row.
fn multiply(w: &mut Writer) {
    const COLUMN: Type = "vector<2xi32>";
    let [first, second] = w.picks(ROW);
    let [factor, addend] = w.picks(TILE);
    let start = w.temporary(format_args!("arith.constant dense<[5, -3]> : {COLUMN}"));
    let maps = commas(["i, k", "k", "i"].map(|results| format!("affine_map<(i, k) -> ({results})>")));
    let traits = format!(r#"{{indexing_maps = [{maps}], iterator_types = ["parallel", "reduction"]}}"#);
    let column =
        w.temporary(format_args!("vector.contract {traits} {factor}, {first}, {start} : {TILE}, {ROW} into {COLUMN}"));
    emit(w, TILE, format!("vector.outerproduct {column}, {second}, {addend} : {COLUMN}, {ROW}"));
}
