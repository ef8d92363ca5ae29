//! Programs that are dense in subscripts, bounds and views.

use super::writer::{INT, Writer, commas};

/// Each memref's name, type and sizes. All but the last show one buffer.
const MEMREFS: [(&str, &str, &[i64]); 6] = [
    ("%flat", "memref<24xi32>", &[24]),
    ("%grid", "memref<4x6xi32>", &[4, 6]),
    ("%part", "memref<2x3xi32, strided<[6, 2], offset: 7>>", &[2, 3]),
    ("%row", "memref<3xi32, strided<[2], offset: 13>>", &[3]),
    ("%merged", "memref<?xi32>", &[24]),
    ("%other", "memref<24xi32>", &[24]),
];

const VIEWS: &str = "\
  %grid = memref.expand_shape %flat [[0, 1]] output_shape [4, 6] : memref<24xi32> into memref<4x6xi32>
  %part = memref.subview %grid[1, 1] [2, 3] [1, 2] : memref<4x6xi32> to memref<2x3xi32, strided<[6, 2], offset: 7>>
  %row = memref.subview %part[1, 0] [1, 3] [1, 1]
      : memref<2x3xi32, strided<[6, 2], offset: 7>> to memref<3xi32, strided<[2], offset: 13>>
  %loose = memref.cast %grid : memref<4x6xi32> to memref<?x?xi32>
  %merged = memref.collapse_shape %loose [[0, 1]] : memref<?x?xi32> into memref<?xi32>";

const MAIN: &str = "\
func.func @main() {
  %a = memref.alloca() : memref<24xi32>
  %b = memref.alloca() : memref<24xi32>
  affine.for %i = 0 to 24 {
    %x = arith.index_cast %i : index to i32
    affine.store %x, %a[%i] : memref<24xi32>
    affine.store %x, %b[23 - %i] : memref<24xi32>
  }
  %n = arith.constant 2 : index
  call @kernel(%a, %b, %n) : (memref<24xi32>, memref<24xi32>, index) -> ()
  affine.for %i = 0 to 24 {
    %x = affine.load %a[%i] : memref<24xi32>
    %y = affine.load %b[%i] : memref<24xi32>
    vector.print %x : i32
    vector.print %y : i32
  }
  return
}";

/// The type of `%n`, which is 2, and of the loops' counters, which stay within `-2..6`.
const COUNTER: &str = "index";

pub(super) fn program(w: &mut Writer) {
    w.block("func.func @kernel(%flat: memref<24xi32>, %other: memref<24xi32>, %n: index)", |w| {
        w.line(VIEWS);
        w.offer("%n", COUNTER);
        w.define(INT, "arith.constant 1 : i32");
        (0..10).for_each(|_| statement(w));
        w.line("return");
    });
    w.line(MAIN);
}

fn statement(w: &mut Writer) {
    match w.rng.u32(..if w.may_nest() { 14 } else { 10 }) {
        0..4 => {
            let element = element(w);
            let old = w.temporary(format_args!("affine.load {element}"));
            let addend = w.pick(INT);
            w.define(INT, format_args!("arith.addi {old}, {addend} : i32"));
        }
        4..8 => {
            let value = w.pick(INT);
            let element = element(w);
            w.line(format_args!("affine.store {value}, {element}"));
        }
        8 => w.end_with("vector.print", &[INT]),
        9 => print_indices(w),
        10 => conditional(w),
        _ => for_loop(w),
    }
}

fn body(w: &mut Writer) {
    (0..w.rng.u32(..5)).for_each(|_| statement(w));
}

/// The operands of a map over `(i, j)[n]`.
fn inputs(w: &mut Writer) -> String {
    format!("({})[%n]", w.pick_list(&[COUNTER, COUNTER]))
}

fn expression(w: &mut Writer, depth: u32) -> String {
    if depth == 0 {
        return w.choose(&["i", "i", "j", "n", "-3", "1"]).into();
    }
    let lhs = expression(w, depth - 1);
    let op = w.choose(&["+", "+", "-", "*", "mod", "floordiv", "ceildiv"]);
    let rhs = match op {
        "+" | "-" => expression(w, depth - 1),
        _ => w.choose(&["2", "3", "4", "12", "n"]).into(),
    };
    format!("({lhs} {op} {rhs})")
}

fn element(w: &mut Writer) -> String {
    let (name, ty, sizes) = w.choose(&MEMREFS);
    let subscript = |&size: &i64| match w.rng.u32(..3) {
        0 => w.rng.i64(0..2).to_string(),
        1 if size > 10 => format!("{} + {}", w.pick(COUNTER), w.rng.i64(2..4)),
        _ => format!("{} mod {size}", w.pick(COUNTER)),
    };
    format!("{name}[{}] : {ty}", commas(sizes.iter().map(subscript)))
}

fn print_indices(w: &mut Writer) {
    let long = expression(w, 3);
    let short = expression(w, 1);
    let inputs = inputs(w);
    let applied = w.temporary(format_args!("affine.apply affine_map<(i, j)[n] -> ({long})>{inputs}"));
    let [high, middle, low] = w.fresh_names();
    w.line(format_args!(
        "{high}, {middle}, {low} = affine.delinearize_index {applied} into (3, %n) : index, index, index"
    ));
    let linear = w.temporary(format_args!("affine.linearize_index [{middle}, {high}] by (5) : index"));
    let op = w.choose(&["min", "max"]);
    let map = format!("affine_map<(i, j)[n] -> ({short}, i + n, j)>");
    let extreme = w.temporary(format_args!("affine.{op} {map}({applied}, {linear})[%n]"));
    w.line(format_args!("vector.print {applied} : index"));
    w.line(format_args!("vector.print {extreme} : index"));
}

fn conditional(w: &mut Writer) {
    let first = expression(w, 2);
    let second = expression(w, 1);
    let test = w.choose(&["==", ">="]);
    let inputs = inputs(w);
    w.block(format_args!("affine.if affine_set<(i, j)[n] : ({first} {test} 0, {second} >= -4)>{inputs}"), body);
    w.block("else", body);
}

fn for_loop(w: &mut Writer) {
    let lower = w.choose(&["0", "0", "-2", "i", "1, i - n"]);
    let upper = w.choose(&["1", "4", "6", "i", "n", "5, j + 2"]);
    let inputs = inputs(w);
    let step = w.rng.u32(1..4);
    let [result, counter] = w.fresh_names();
    let (carried, start) = w.carry(&[INT]);
    let lower = format!("max affine_map<(i, j)[n] -> ({lower})>{inputs}");
    let upper = format!("min affine_map<(i, j)[n] -> ({upper})>{inputs}");
    let header = format!("{result} = affine.for {counter} = {lower} to {upper} step {step} iter_args({start}) -> i32");
    w.block(header, |w| {
        w.offer(&counter, COUNTER);
        w.offer_all(&carried, &[INT]);
        body(w);
        w.end_with("affine.yield", &[INT]);
    });
    w.offer(&result, INT);
}
