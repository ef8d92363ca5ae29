//! Sequences of loop nests that share buffers, directly and through views.

use super::writer::{INT, Type, Writer};

const GRID: Type = "memref<6x6xi32>";
const FLAT: Type = "memref<36xi32>";
const INNER: Type = "memref<5x5xi32, strided<[6, 1], offset: 7>>";
const PARAMETERS: [&str; 3] = ["%a", "%b", "%c"];

/// Where a nest's counters range, which decides the subscripts that stay in bounds.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    /// From 0 to 5.
    Whole,
    /// From 1 to 4.
    Interior,
}

pub(super) fn program(w: &mut Writer) {
    let names = PARAMETERS.join(", ");
    let types = [GRID; 3].join(", ");
    let parameters = PARAMETERS.map(|name| format!("{name}: {GRID}")).join(", ");
    w.block(format_args!("func.func @kernel({parameters}, %n: index)"), kernel);
    w.block("func.func @main()", |w| {
        for name in PARAMETERS {
            w.line(format_args!("{name} = memref.alloc() : {GRID}"));
            let scale = w.rng.i32(2..20);
            let shift = w.rng.i32(0..50);
            grid_loops(w, "0 to 6", "0 to 6", |w| {
                let index =
                    w.temporary(format_args!("affine.apply affine_map<(i, j) -> (i * {scale} + j + {shift})>(%i, %j)"));
                let value = w.temporary(format_args!("arith.index_cast {index} : index to i32"));
                w.line(format_args!("affine.store {value}, {name}[%i, %j] : {GRID}"));
            });
        }
        let size = w.index(0..=6);
        w.line(format_args!("call @kernel({names}, {size}) : ({types}, index) -> ()"));
        for name in PARAMETERS {
            grid_loops(w, "0 to 6", "0 to 6", |w| {
                let value = w.temporary(format_args!("affine.load {name}[%i, %j] : {GRID}"));
                w.line(format_args!("vector.print {value} : i32"));
            });
            w.line(format_args!("memref.dealloc {name} : {GRID}"));
        }
        w.line("return");
    });
}

fn grid_loops(w: &mut Writer, rows: &str, columns: &str, body: impl FnOnce(&mut Writer)) {
    w.block(format_args!("affine.for %i = {rows}"), |w| w.block(format_args!("affine.for %j = {columns}"), body));
}

fn kernel(w: &mut Writer) {
    w.offer_all(&PARAMETERS.map(String::from), &[GRID; 3]);
    w.define(INT, "arith.constant 3 : i32");
    let mut locals = Vec::new();
    for _ in 0..w.rng.u32(2..7) {
        match w.rng.u32(..10) {
            0..3 => locals.push(produce_local(w)),
            3 => reduce_rows(w),
            4 => between_nests(w),
            5 => w.block("affine.for %t = 0 to 2", |w| (0..2).for_each(|_| update(w))),
            _ => update(w),
        }
    }
    update(w);
    for local in locals {
        w.line(format_args!("memref.dealloc {local} : {GRID}"));
    }
    w.line("return");
}

/// Allocates a buffer and writes all of it.
fn produce_local(w: &mut Writer) -> String {
    let local = w.temporary(format_args!("memref.alloc() : {GRID}"));
    let sources = accesses(w, Reach::Whole);
    let subscripts = w.choose(&["%i, %j", "%i, %j", "%j, %i", "5 - %i, %j"]);
    grid_loops(w, "0 to 6", "0 to 6", |w| {
        let value = compute(w, &sources);
        w.line(format_args!("affine.store {value}, {local}[{subscripts}] : {GRID}"));
    });
    w.offer(&local, GRID);
    local
}

fn update(w: &mut Writer) {
    let (reach, rows, columns) = match w.rng.u32(..9) {
        0 | 1 => (Reach::Interior, "1 to 5", "1 to 5"),
        2 => (Reach::Whole, "0 to 6 step 2", "0 to 6"),
        3 => (Reach::Whole, "0 to 6", "0 to affine_map<(i) -> (i + 1)>(%i)"),
        4 => (Reach::Whole, "0 to %n", "0 to 6"),
        _ => (Reach::Whole, "0 to 6", "0 to 6"),
    };
    let sources = accesses(w, reach);
    let target = access(w, reach);
    grid_loops(w, rows, columns, |w| {
        let store = format!("affine.store {}, {target}", compute(w, &sources));
        if w.one_in(8) {
            w.block("affine.if affine_set<(i, j) : (i - j >= 0)>(%i, %j)", |w| w.line(store));
        } else {
            w.line(store);
        }
    });
}

fn reduce_rows(w: &mut Writer) {
    let sources = accesses(w, Reach::Whole);
    let target = w.pick(GRID);
    let start = w.pick(INT);
    w.block("affine.for %i = 0 to 6", |w| {
        w.block(format_args!("%total = affine.for %j = 0 to 6 iter_args(%sum = {start}) -> i32"), |w| {
            let term = compute(w, &sources);
            let sum = w.temporary(format_args!("arith.subi {term}, %sum : i32"));
            w.line(format_args!("affine.yield {sum} : i32"));
        });
        w.line(format_args!("affine.store %total, {target}[%i, 0] : {GRID}"));
    });
}

/// An op that nests cannot always be moved across.
fn between_nests(w: &mut Writer) {
    let [source, target] = w.picks(GRID);
    let index = w.index(0..=5);
    if source != target && w.rng.bool() {
        w.line(format_args!("memref.copy {source}, {target} : {GRID} to {GRID}"));
    } else {
        w.define(INT, format_args!("memref.load {source}[{index}, {index}] : {GRID}"));
    }
}

fn accesses(w: &mut Writer, reach: Reach) -> Vec<String> {
    (0..w.rng.u32(1..=3)).map(|_| access(w, reach)).collect()
}

/// `%buffer[subscripts] : type`, after writing the view that it goes through, if any.
fn access(w: &mut Writer, reach: Reach) -> String {
    let grid = w.pick(GRID);
    match w.rng.u32(..12) {
        0 => {
            let flat = w.temporary(format_args!("memref.collapse_shape {grid} [[0, 1]] : {GRID} into {FLAT}"));
            format!("{flat}[{}] : {FLAT}", w.choose(&["%i * 6 + %j", "%i + %j"]))
        }
        1 | 2 if reach == Reach::Interior => {
            let inner = w.temporary(format_args!("memref.subview {grid}[1, 1] [5, 5] [1, 1] : {GRID} to {INNER}"));
            format!("{inner}[%i, %j] : {INNER}")
        }
        4..9 if reach == Reach::Interior => {
            format!("{grid}[%i + {}, %j + {}] : {GRID}", w.rng.i32(-1..=1), w.rng.i32(-1..=1))
        }
        1..4 => {
            format!("{grid}[{}] : {GRID}", w.choose(&["%j, %i", "%i, 0", "2, %j", "%i, 5 - %j", "%i floordiv 2, %j"]))
        }
        _ => format!("{grid}[%i, %j] : {GRID}"),
    }
}

/// Loads the sources and combines them in a way in which their order shows.
fn compute(w: &mut Writer, sources: &[String]) -> String {
    sources.iter().fold(w.pick(INT), |value, source| {
        let loaded = w.temporary(format_args!("affine.load {source}"));
        let op = w.choose(&["subi", "subi", "addi", "xori"]);
        w.temporary(format_args!("arith.{op} {loaded}, {value} : i32"))
    })
}
