//! Programs that tangle buffers through selects, regions, branches and calls, and free few or none of them.

use super::control::{self, Contents, control_flow, unforeseeable};
use super::writer::{BOOL, INT, Signature, Type, Writer};

const BUFFER: Type = "memref<4xi32>";
const PART: Type = "memref<2xi32>";
const MIDDLE: Type = "memref<2xi32, strided<[1], offset: 1>>";

const IN_MAIN: Contents = Contents { statement: statement_or_call, types: &[BUFFER] };
const IN_CALLEE: Contents = Contents { statement: plain_statement, types: &[BUFFER] };

const CALLEES: [Signature; 3] = [
    Signature::private("one", &[BUFFER], &[BUFFER]),
    Signature::private("three", &[BUFFER, BUFFER], &[BUFFER, BUFFER, BUFFER]),
    Signature::public("two", &[BUFFER], &[BUFFER, BUFFER]),
];

pub(super) fn program(w: &mut Writer) {
    w.line(control::STATE);
    w.line(format_args!(r#"memref.global "private" @table : {BUFFER} = dense<[1, 2, 3, 4]>"#));
    if w.rng.bool() {
        return function(w, &Signature::MAIN, IN_CALLEE, 2);
    }
    for callee in &CALLEES {
        function(w, callee, IN_CALLEE, 1);
    }
    function(w, &Signature::MAIN, IN_MAIN, 2);
}

fn function(w: &mut Writer, signature: &Signature, contents: Contents, depth: usize) {
    w.function(signature, |w| {
        coin(w);
        allocate(w);
        blocks(w, contents, depth);
        print(w);
        print(w);
    });
}

fn coin(w: &mut Writer) -> String {
    let number = unforeseeable(w);
    w.define(BOOL, format_args!("arith.trunci {number} : i32 to i1"))
}

/// Statements, with branches between them that nest up to `depth` deep.
fn blocks(w: &mut Writer, contents: Contents, depth: usize) {
    for _ in 0..w.rng.usize(1..5) {
        (contents.statement)(w);
    }
    for _ in 0..w.rng.usize(..3).min(depth) {
        let types = vec![BUFFER; w.rng.usize(1..3)];
        let inner = |w: &mut Writer| blocks(w, contents, depth - 1);
        if w.rng.bool() {
            diamond(w, &types, inner);
        } else {
            branch_loop(w, &types, inner);
        }
        (contents.statement)(w);
    }
}

fn diamond(w: &mut Writer, types: &[Type], inner: impl FnOnce(&mut Writer)) {
    let coin = coin(w);
    let side = w.label();
    let join = w.label();
    let direct = w.typed_picks(types);
    w.line(format_args!("cf.cond_br {coin}, {side}, {join}({direct})"));
    w.line(format_args!("{side}:"));
    w.scoped(|w| {
        inner(w);
        let passed = w.typed_picks(types);
        w.line(format_args!("cf.br {join}({passed})"));
    });
    let arguments = w.arguments(types);
    w.line(format_args!("{join}({arguments}):"));
}

fn branch_loop(w: &mut Writer, types: &[Type], inner: impl FnOnce(&mut Writer)) {
    let head = w.label();
    let exit = w.label();
    let first = w.typed_picks(types);
    w.line(format_args!("cf.br {head}({first})"));
    let arguments = w.arguments(types);
    w.line(format_args!("{head}({arguments}):"));
    inner(w);
    let coin = coin(w);
    let next = w.typed_picks(types);
    w.line(format_args!("cf.cond_br {coin}, {head}({next}), {exit}"));
    w.line(format_args!("{exit}:"));
}

fn statement_or_call(w: &mut Writer) {
    let callee = w.choose(&CALLEES);
    match w.rng.u32(..12) {
        0 => w.call_indirectly(&callee),
        1..4 => w.call(&callee),
        _ => statement(w, IN_MAIN),
    }
}

fn plain_statement(w: &mut Writer) {
    statement(w, IN_CALLEE);
}

fn statement(w: &mut Writer, contents: Contents) {
    match w.rng.u32(..12) {
        0..2 if w.may_nest() => {
            coin(w);
            control_flow(w, contents);
        }
        2 => print(w),
        3 => {
            let inputs = w.typed_picks(&[BUFFER, BUFFER]);
            let sum = w.define(BUFFER, format_args!("memref.alloc() : {BUFFER}"));
            w.line(format_args!("linalg.add ins({inputs}) outs({sum} : {BUFFER})"));
        }
        4 => {
            let source = w.pick(BUFFER);
            let copy = w.define(BUFFER, format_args!("memref.alloc() : {BUFFER}"));
            w.line(format_args!("memref.copy {source}, {copy} : {BUFFER} to {BUFFER}"));
        }
        5 | 6 => alias(w),
        7 => {
            let scratch = filled(w, BUFFER);
            show(w, &scratch);
            w.line(format_args!("memref.dealloc {scratch} : {BUFFER}"));
        }
        8 | 9 => write(w),
        _ => allocate(w),
    }
}

fn filled(w: &mut Writer, ty: Type) -> String {
    let buffer = w.temporary(format_args!("memref.alloc() : {ty}"));
    let number = if w.rng.bool() { unforeseeable(w) } else { w.pick(INT) };
    w.line(format_args!("linalg.fill ins({number} : i32) outs({buffer} : {ty})"));
    buffer
}

fn allocate(w: &mut Writer) {
    let buffer = filled(w, BUFFER);
    w.offer(&buffer, BUFFER);
}

fn write(w: &mut Writer) {
    let target = w.pick(BUFFER);
    let part = filled(w, PART);
    if w.rng.bool() {
        print(w);
    }
    let view = w.temporary(format_args!("memref.subview {target}[1] [2] [1] : {BUFFER} to {MIDDLE}"));
    w.line(format_args!("memref.copy {part}, {view} : {PART} to {MIDDLE}"));
}

fn print(w: &mut Writer) {
    let buffer = w.pick(BUFFER);
    show(w, &buffer);
}

fn show(w: &mut Writer, buffer: &str) {
    let index = w.index(1..=1);
    let element = w.temporary(format_args!("memref.load {buffer}[{index}] : {BUFFER}"));
    w.line(format_args!("vector.print {element} : i32"));
}

fn alias(w: &mut Writer) {
    let [source, other] = w.picks(BUFFER);
    let op = match w.rng.u32(..5) {
        0 => "memref.get_global @table".into(),
        1 => format!("memref.assume_alignment {source}, 4"),
        _ => format!("arith.select {}, {source}, {other}", coin(w)),
    };
    w.define(BUFFER, format_args!("{op} : {BUFFER}"));
}
