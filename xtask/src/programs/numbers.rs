//! Programs of arithmetic on numbers of many widths, as scalars or as vectors.
//!
//! They leave out what may differ between correct compilers: the bits of a NaN, the functions that a C library rounds,
//! and which zero `maxnumf` prefers.

use super::writer::{Signature, Writer, commas};

const WIDTHS: [u32; 8] = [1, 5, 8, 16, 24, 32, 64, 128];
const FLOATS: [(&str, u32); 4] = [("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64)];
const SHAPES: [&[usize]; 8] = [&[], &[], &[], &[1], &[3], &[4], &[8], &[2, 3]];

const TOTAL: [&str; 10] = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"];
const DIVISIONS: [&str; 7] = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"];
const ORDERS: [&str; 10] = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
const FLOAT_ORDERS: [&str; 14] =
    ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"];
const ROUNDINGS: [&str; 7] = ["absf", "sqrt", "ceil", "floor", "trunc", "round", "roundeven"];

struct Numbers<'a> {
    w: &'a mut Writer,
    /// That of every value; empty for scalars.
    shape: &'static [usize],
    widths: [u32; 3],
    floats: [(&'static str, u32); 2],
}

pub(super) fn program(w: &mut Writer) {
    let shape = w.choose(&SHAPES);
    let widths = [1, w.choose(&WIDTHS), w.choose(&WIDTHS)];
    let floats = [w.choose(&FLOATS), w.choose(&FLOATS)];
    // No pass can fold what is loaded from a public global.
    w.line("memref.global @zero : memref<i64> = dense<0>");
    w.function(&Signature::MAIN, |w| {
        let mut numbers = Numbers { w, shape, widths, floats };
        numbers.start();
        (0..25).for_each(|_| numbers.statement());
    });
}

impl Numbers<'_> {
    fn ty(&self, element: &str) -> String {
        let sizes: String = self.shape.iter().map(|size| format!("{size}x")).collect();
        if sizes.is_empty() { element.into() } else { format!("vector<{sizes}{element}>") }
    }

    fn int_type(&self, width: u32) -> String {
        self.ty(&format!("i{width}"))
    }

    /// A constant of type `ty`, each of whose elements `literal` spells.
    fn constant(&mut self, ty: &str, mut literal: impl FnMut(&mut Writer) -> String) -> String {
        let mut rows: Vec<_> = (0..self.shape.iter().product::<usize>()).map(|_| literal(self.w)).collect();
        for &size in self.shape.iter().rev() {
            rows = rows.chunks(size).map(|row| format!("[{}]", commas(row))).collect();
        }
        let value = if self.shape.is_empty() { rows.concat() } else { format!("dense<{}>", rows.concat()) };
        self.w.temporary(format_args!("arith.constant {value} : {ty}"))
    }

    /// Mostly a number at which an identity starts or stops holding.
    fn int_constant(&mut self, width: u32) -> String {
        let unused_bits = 128 - width;
        self.constant(&self.int_type(width), |w| {
            let any = w.rng.i128(..);
            let value = w.choose(&[0, 1, -1, 2, 7, i128::MIN >> unused_bits, i128::MAX >> unused_bits, any, any]);
            (value << unused_bits >> unused_bits).to_string()
        })
    }

    fn float_constant(&mut self, ty: &str) -> String {
        self.constant(ty, |w| {
            let any = f64::from(w.rng.i32(-9000..9000)) / 97.0;
            format!("{:.7e}", w.choose(&[0.0, -0.0, 1.0, -1.0, 0.5, 2.5, -3.5, 60000.0, 1e-6, any, any, any]))
        })
    }

    /// Gives each type a value that is known, and one that is not.
    fn start(&mut self) {
        let cell = self.w.temporary("memref.get_global @zero : memref<i64>");
        let zero = self.w.temporary(format_args!("memref.load {cell}[] : memref<i64>"));
        let hidden = self.w.temporary(format_args!("arith.cmpi eq, {zero}, {zero} : i64"));
        let no = self.w.temporary(format_args!("arith.trunci {zero} : i64 to i1"));
        let yes = self.w.temporary(format_args!("arith.xori {no}, {hidden} : i1"));
        for width in self.widths {
            let values = [self.int_constant(width), self.int_constant(width)];
            self.offer_choice(&self.int_type(width), &yes, values);
        }
        for (float, _) in self.floats {
            let ty = self.ty(float);
            let values = [self.float_constant(&ty), self.float_constant(&ty)];
            self.offer_choice(&ty, &yes, values);
        }
    }

    fn offer_choice(&mut self, ty: &str, condition: &str, [first, second]: [String; 2]) {
        self.w.offer(&second, ty);
        self.w.define(ty, format_args!("arith.select {condition}, {first}, {second} : {ty}"));
    }

    fn statement(&mut self) {
        let width = self.w.choose(&self.widths);
        let (float, float_width) = self.w.choose(&self.floats);
        if self.w.rng.bool() {
            let (result, width) = self.int_op(width, float);
            self.w.offer(&result, &self.int_type(width));
            self.print_int(&result, width);
        } else {
            let result = self.float_op(float, float_width, width);
            self.w.offer(&result, &self.ty(float));
            self.print_float(&result, float, float_width);
        }
    }

    /// An op on integers of `width`, or a comparison of `float`s. Gives its result and the width of that.
    fn int_op(&mut self, width: u32, float: &str) -> (String, u32) {
        let ty = self.int_type(width);
        let lhs = self.w.pick(&ty);
        let rhs = if self.w.one_in(3) { self.int_constant(width) } else { self.w.pick(&ty) };
        let op = match self.w.rng.u32(..10) {
            0 => {
                let order = self.w.choose(&ORDERS);
                return (self.w.temporary(format_args!("arith.cmpi {order}, {lhs}, {rhs} : {ty}")), 1);
            }
            1 => {
                let order = self.w.choose(&FLOAT_ORDERS);
                let float = self.ty(float);
                let [lhs, rhs] = self.w.picks(&float);
                return (self.w.temporary(format_args!("arith.cmpf {order}, {lhs}, {rhs} : {float}")), 1);
            }
            2 => {
                let to = self.w.choose(&self.widths);
                return (self.resized(&lhs, width, to), to);
            }
            3 if width > 1 => {
                let divisor = self.positive(&rhs, width);
                format!("arith.{} {lhs}, {divisor} : {ty}", self.w.choose(&DIVISIONS))
            }
            4 if width > 1 => {
                let limit = self.constant(&ty, |_| width.to_string());
                let amount = self.w.temporary(format_args!("arith.remui {rhs}, {limit} : {ty}"));
                format!("arith.{} {lhs}, {amount} : {ty}", self.w.choose(&["shli", "shrsi", "shrui"]))
            }
            5 => format!("math.{} {lhs} : {ty}", self.w.choose(&["ctlz", "cttz", "ctpop"])),
            6 => self.select(&lhs, &rhs, &ty),
            _ => format!("arith.{} {lhs}, {rhs} : {ty}", self.w.choose(&TOTAL)),
        };
        (self.w.temporary(op), width)
    }

    fn float_op(&mut self, float: &str, float_width: u32, int_width: u32) -> String {
        let ty = self.ty(float);
        let lhs = self.w.pick(&ty);
        let rhs = if self.w.one_in(3) { self.float_constant(&ty) } else { self.w.pick(&ty) };
        let (other, other_width) = self.w.choose(&self.floats);
        let op = match self.w.rng.u32(..10) {
            0 => format!("arith.negf {lhs} : {ty}"),
            1 | 2 => format!("math.{} {lhs} : {ty}", self.w.choose(&ROUNDINGS)),
            3 => self.select(&lhs, &rhs, &ty),
            4 => {
                let from = self.int_type(int_width);
                format!("arith.{} {} : {from} to {ty}", self.w.choose(&["sitofp", "uitofp"]), self.w.pick(&from))
            }
            5 if other_width != float_width => {
                let from = self.ty(other);
                let op = if other_width < float_width { "extf" } else { "truncf" };
                format!("arith.{op} {} : {from} to {ty}", self.w.pick(&from))
            }
            6 if float_width >= 32 => format!("math.fma {lhs}, {rhs}, {} : {ty}", self.w.pick(&ty)),
            _ => {
                let op = self.w.choose(&["addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf"]);
                format!("arith.{op} {lhs}, {rhs} : {ty}")
            }
        };
        self.w.temporary(op)
    }

    fn select(&mut self, lhs: &str, rhs: &str, ty: &str) -> String {
        let condition = self.w.pick(&self.int_type(1));
        self.select_by(&condition, lhs, rhs, ty)
    }

    fn select_by(&self, condition: &str, lhs: &str, rhs: &str, ty: &str) -> String {
        let mask = if self.shape.is_empty() { String::new() } else { self.int_type(1) + ", " };
        format!("arith.select {condition}, {lhs}, {rhs} : {mask}{ty}")
    }

    fn positive(&mut self, value: &str, width: u32) -> String {
        let ty = self.int_type(width);
        let least = self.constant(&ty, |w| w.rng.u32(1..9).to_string());
        self.w.temporary(format_args!("arith.maxsi {value}, {least} : {ty}"))
    }

    fn resized(&mut self, value: &str, from: u32, to: u32) -> String {
        if from == to {
            return value.into();
        }
        let op = if to < from { "trunci" } else { self.w.choose(&["extsi", "extui"]) };
        let types = format!("{} to {}", self.int_type(from), self.int_type(to));
        self.w.temporary(format_args!("arith.{op} {value} : {types}"))
    }

    fn print_int(&mut self, value: &str, width: u32) {
        let low = self.resized(value, width, 64);
        self.w.line(format!("vector.print {low} : {}", self.int_type(64)));
        if width > 64 {
            let ty = self.int_type(width);
            let amount = self.constant(&ty, |_| "64".into());
            let high = self.w.temporary(format_args!("arith.shrui {value}, {amount} : {ty}"));
            let high = self.resized(&high, width, 64);
            self.print_int(&high, 64);
        }
    }

    fn print_float(&mut self, value: &str, float: &str, width: u32) {
        let ty = self.ty(float);
        let is_nan = self.w.temporary(format_args!("arith.cmpf uno, {value}, {value} : {ty}"));
        let stand_in = self.constant(&ty, |_| "77.0".into());
        let number = self.w.temporary(self.select_by(&is_nan, &stand_in, value, &ty));
        let bits = self.w.temporary(format!("arith.bitcast {number} : {ty} to {}", self.int_type(width)));
        self.print_int(&bits, width);
    }
}
