//! Scalar programs with every kind of control flow. Tensor programs use the same kinds, with other values in them.

use super::writer::{BOOL, INT, Type, Writer};

const SCRATCH: &str = "memref<4xi32>";

/// What the blocks of control flow hold, and what they may hand on.
#[derive(Clone, Copy)]
pub(super) struct Contents {
    pub(super) statement: fn(&mut Writer),
    pub(super) types: &'static [Type],
}

const SCALARS: Contents = Contents { statement, types: &[INT, INT, BOOL] };

pub(super) fn program(w: &mut Writer) {
    let signature = format!("(%a: i32, %b: i32, %flag: i1, %scratch: {SCRATCH}) -> i32");
    let body = |w: &mut Writer, statement: fn(&mut Writer)| {
        w.offer_all(&["%a", "%b", "%flag"].map(String::from), &[INT, INT, BOOL]);
        w.several(statement);
        w.end_with("return", &[INT]);
    };
    w.block(format_args!("func.func private @helper{signature}"), |w| body(w, straight_statement));
    w.block(format_args!("func.func @kernel{signature}"), |w| body(w, statement));
    w.block("func.func @main()", |w| {
        w.line(format_args!("%scratch = memref.alloc() : {SCRATCH}"));
        w.block("affine.for %i = 0 to 4", |w| {
            w.line("%value = arith.index_cast %i : index to i32");
            w.line(format_args!("affine.store %value, %scratch[%i] : {SCRATCH}"));
        });
        for flag in ["true", "false"] {
            w.define(BOOL, format_args!("arith.constant {flag}"));
            constant(w);
            constant(w);
            call(w, "kernel");
            print(w);
        }
        w.line(format_args!("memref.dealloc %scratch : {SCRATCH}"));
        w.line("return");
    });
}

fn statement(w: &mut Writer) {
    match w.rng.u32(..12) {
        0..3 if w.may_nest() => control_flow(w, SCALARS),
        3 if w.may_nest() => w.choose(&[parallel_loop as fn(&mut Writer), affine_loop])(w),
        4 => call(w, "helper"),
        _ => straight_statement(w),
    }
}

fn straight_statement(w: &mut Writer) {
    match w.rng.u32(..8) {
        0 => print(w),
        1 => {
            let value = w.pick(INT);
            let index = w.index(0..=1);
            w.line(format_args!("memref.store {value}, %scratch[{index}] : {SCRATCH}"));
        }
        2 => {
            let index = w.index(0..=1);
            w.define(INT, format_args!("memref.load %scratch[{index}] : {SCRATCH}"));
        }
        _ => arithmetic(w),
    }
}

fn call(w: &mut Writer, callee: &str) {
    let arguments = w.pick_list(&[INT, INT, BOOL]);
    w.define(INT, format_args!("func.call @{callee}({arguments}, %scratch) : (i32, i32, i1, {SCRATCH}) -> i32"));
}

pub(super) fn print(w: &mut Writer) {
    w.end_with("vector.print", &[INT]);
}

/// The global that [`unforeseeable`] needs.
pub(super) const STATE: &str = r#"memref.global "private" @state : memref<i32> = dense<1>"#;

/// The next of a fixed sequence of numbers that no pass can foresee.
pub(super) fn unforeseeable(w: &mut Writer) -> String {
    let state = w.temporary("memref.get_global @state : memref<i32>");
    let factor = w.temporary("arith.constant 1103515245 : i32");
    let odd = 2 * w.rng.u32(8..15) + 1;
    let odd = w.temporary(format_args!("arith.constant {odd} : i32"));
    let old = w.temporary(format_args!("memref.load {state}[] : memref<i32>"));
    let product = w.temporary(format_args!("arith.muli {old}, {factor} : i32"));
    let new = w.temporary(format_args!("arith.addi {product}, {odd} : i32"));
    w.line(format_args!("memref.store {new}, {state}[] : memref<i32>"));
    // The low bits have a short period.
    w.define(INT, format_args!("arith.shrui {new}, {odd} : i32"))
}

pub(super) fn constant(w: &mut Writer) -> String {
    let value = w.choose(&[0, 1, -1, 2, 3, 7, -12, 100, i32::MAX, i32::MIN]);
    w.define(INT, format_args!("arith.constant {value} : i32"))
}

pub(super) fn arithmetic(w: &mut Writer) {
    let [lhs, rhs] = w.picks(INT);
    let [condition, other] = w.picks(BOOL);
    match w.rng.u32(..9) {
        0 => constant(w),
        1 => {
            let predicate = w.choose(&["eq", "ne", "slt", "sge", "ult", "ugt"]);
            w.define(BOOL, format_args!("arith.cmpi {predicate}, {lhs}, {rhs} : i32"))
        }
        2 => w.define(INT, format_args!("arith.select {condition}, {lhs}, {rhs} : i32")),
        3 => {
            let op = w.choose(&["andi", "ori", "xori"]);
            w.define(BOOL, format_args!("arith.{op} {condition}, {other} : i1"))
        }
        4 => {
            let op = w.choose(&["divsi", "remsi", "divui", "floordivsi", "shli", "shrsi"]);
            let amount = w.rng.u32(1..9);
            let amount = w.temporary(format_args!("arith.constant {amount} : i32"));
            w.define(INT, format_args!("arith.{op} {lhs}, {amount} : i32"))
        }
        _ => {
            let op = w.choose(&["addi", "addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minui"]);
            w.define(INT, format_args!("arith.{op} {lhs}, {rhs} : i32"))
        }
    };
}

/// Writes one op with regions, whose results are then in scope.
pub(super) fn control_flow(w: &mut Writer, contents: Contents) {
    let types: Vec<_> = (0..w.rng.usize(1..=3)).map(|_| w.choose(contents.types)).collect();
    let (results, binding) = w.bind(&types);
    let flow = Flow { statement: contents.statement, types: &types, list: types.join(", "), binding };
    let kinds = [Flow::branch, Flow::branch, Flow::count, Flow::count, Flow::repeat, Flow::switch, Flow::jump];
    w.choose(&kinds)(&flow, w);
    w.offer_all(&results, &types);
}

struct Flow<'a> {
    statement: fn(&mut Writer),
    types: &'a [Type],
    /// The types, with commas between them.
    list: String,
    binding: String,
}

impl Flow<'_> {
    fn yielding(&self, w: &mut Writer) {
        w.several(self.statement);
        w.end_with("scf.yield", self.types);
    }

    fn branch(&self, w: &mut Writer) {
        let Self { binding, list, .. } = self;
        let condition = w.pick(BOOL);
        if w.one_in(3) {
            w.block(format_args!("scf.if {condition}"), |w| w.several(self.statement));
        }
        w.block(format_args!("{binding}scf.if {condition} -> ({list})"), |w| self.yielding(w));
        w.block("else", |w| self.yielding(w));
    }

    fn count(&self, w: &mut Writer) {
        let end = if w.rng.bool() { w.index(0..=3) } else { w.unknown_index(4) };
        let Self { binding, list, .. } = self;
        let start = w.index(0..=1);
        let step = w.index(1..=2);
        let counter = w.fresh();
        let (carried, starts) = w.carry(self.types);
        let header =
            format!("{binding}scf.for {counter} = {start} to {end} step {step} iter_args({starts}) -> ({list})");
        w.block(header, |w| {
            w.offer_all(&carried, self.types);
            w.define(INT, format_args!("arith.index_cast {counter} : index to i32"));
            self.yielding(w);
        });
    }

    fn repeat(&self, w: &mut Writer) {
        let Self { binding, list, .. } = self;
        let rounds = w.unknown_index(3);
        let zero = w.index(0..=0);
        let one = w.index(1..=1);
        let [last, left, passed] = w.fresh_names();
        let (carried, starts) = w.carry(self.types);
        let header =
            format!("{last}, {binding}scf.while ({left} = {rounds}, {starts}) : (index, {list}) -> (index, {list})");
        w.block(header, |w| {
            w.offer_all(&carried, self.types);
            w.several(self.statement);
            let goes_on = w.temporary(format_args!("arith.cmpi sgt, {left}, {zero} : index"));
            let fewer = w.temporary(format_args!("arith.subi {left}, {one} : index"));
            let values = w.pick_list(self.types);
            w.line(format_args!("scf.condition({goes_on}) {fewer}, {values} : index, {list}"));
        });
        w.block("do", |w| {
            let arguments = w.arguments(self.types);
            w.line(format_args!("^body({passed}: index, {arguments}):"));
            if w.rng.bool() {
                w.several(self.statement);
            }
            let values = w.pick_list(self.types);
            w.line(format_args!("scf.yield {passed}, {values} : index, {list}"));
        });
    }

    fn switch(&self, w: &mut Writer) {
        let Self { binding, list, .. } = self;
        let selector = w.unknown_index(4);
        w.line(format_args!("{binding}scf.index_switch {selector} -> {list}"));
        for header in ["case 2", "case 0", "default"] {
            w.block(header, |w| self.yielding(w));
        }
    }

    /// A loop of blocks that runs once or twice.
    fn jump(&self, w: &mut Writer) {
        let Self { binding, list, .. } = self;
        w.block(format_args!("{binding}scf.execute_region -> ({list})"), |w| {
            let first = w.pick(BOOL);
            let again = w.fresh();
            let values = w.pick_list(self.types);
            w.line(format_args!("cf.br ^loop({first}, {values} : i1, {list})"));
            let arguments = w.arguments(self.types);
            w.line(format_args!("^loop({again}: i1, {arguments}):"));
            w.several(self.statement);
            let no = w.temporary("arith.constant false");
            let values = w.pick_list(self.types);
            w.line(format_args!("cf.cond_br {again}, ^loop({no}, {values} : i1, {list}), ^done"));
            w.line("^done:");
            self.yielding(w);
        });
    }
}

fn parallel_loop(w: &mut Writer) {
    let [result, row, column, lhs, rhs] = w.fresh_names();
    let start = w.pick(INT);
    let zero = w.index(0..=0);
    let one = w.index(1..=1);
    let rows = w.unknown_index(3);
    let columns = w.index(1..=2);
    let space = format!("({row}, {column}) = ({zero}, {zero}) to ({rows}, {columns}) step ({one}, {one})");
    w.block(format_args!("{result} = scf.parallel {space} init ({start}) -> i32"), |w| {
        w.define(INT, format_args!("arith.index_cast {row} : index to i32"));
        w.several(arithmetic);
        let value = w.pick(INT);
        w.block(format_args!("scf.reduce({value} : i32)"), |w| {
            w.line(format_args!("^combine({lhs}: i32, {rhs}: i32):"));
            let sum = w.temporary(format_args!("arith.addi {lhs}, {rhs} : i32"));
            w.line(format_args!("scf.reduce.return {sum} : i32"));
        });
    });
    w.offer(&result, INT);
}

fn affine_loop(w: &mut Writer) {
    let [result, counter] = w.fresh_names();
    let (carried, start) = w.carry(&[INT]);
    let from = w.rng.i32(-4..1);
    let to = w.rng.i32(-1..4);
    let step = w.rng.i32(1..4);
    w.block(
        format_args!("{result} = affine.for {counter} = {from} to {to} step {step} iter_args({start}) -> i32"),
        |w| {
            w.offer_all(&carried, &[INT]);
            let expression = w.choose(&["i floordiv 3", "i ceildiv 2", "(i * 5 - 1) mod 4", "-i + 2"]);
            let index = w.temporary(format_args!("affine.apply affine_map<(i) -> ({expression})>({counter})"));
            w.define(INT, format_args!("arith.index_cast {index} : index to i32"));
            let condition = w.choose(&["i >= 0", "i mod 2 == 0", "i + 2 >= 0, -i >= 0"]);
            w.block(format_args!("affine.if affine_set<(i) : ({condition})>({counter})"), print);
            w.several(statement);
            w.end_with("affine.yield", &[INT]);
        },
    );
    w.offer(&result, INT);
}
