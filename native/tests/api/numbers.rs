//! Each elementwise op, on scalars and vectors of every kind of width, does in Cranelift what the interpreter does.

use std::fmt::Write;

use tessir_native::Engine;
use xtask::programs::seeds;

use crate::backends::assert_agrees_with_interpreter;
use crate::compile;

/// A scalar, and a vector that has full registers and lanes left over.
const SHAPES: [Option<usize>; 2] = [None, Some(7)];

/// A `@main` that applies ops to `%a` and `%b`, which come from a global so that no pass folds them.
struct Program {
    lanes: Option<usize>,
    body: String,
    count: usize,
}

impl Program {
    fn ty(&self, element: &str) -> String {
        self.lanes.map_or(element.into(), |lanes| format!("vector<{lanes}x{element}>"))
    }

    fn add(&mut self, op: &str) -> String {
        self.count += 1;
        writeln!(self.body, "%v{} = {op}", self.count).unwrap();
        format!("%v{}", self.count)
    }

    fn cast(&mut self, name: &str, value: &str, from: &str, to: &str) -> String {
        if from == to {
            return value.into();
        }
        self.add(&format!("arith.{name} {value} : {} to {}", self.ty(from), self.ty(to)))
    }

    fn constant(&mut self, number: &str, element: &str) -> String {
        let literal = if self.lanes.is_some() { format!("dense<{number}>") } else { number.into() };
        self.add(&format!("arith.constant {literal} : {}", self.ty(element)))
    }

    fn input(&mut self, start: usize, stored: &str) -> String {
        let index = self.add(&format!("arith.constant {start} : index"));
        let global = self.add(&format!("memref.get_global @inputs : memref<14x{stored}>"));
        match self.lanes {
            None => self.add(&format!("memref.load {global}[{index}] : memref<14x{stored}>")),
            Some(_) => self.add(&format!("vector.load {global}[{index}] : memref<14x{stored}>, {}", self.ty(stored))),
        }
    }

    fn print(&mut self, value: &str, element: &str) {
        writeln!(self.body, "vector.print {value} : {}", self.ty(element)).unwrap();
    }

    /// Prints all bits of an integer.
    fn print_integer(&mut self, value: &str, width: u32) {
        let whole = self.cast("extui", value, &format!("i{width}"), "i128");
        let shift = self.constant("64", "i128");
        let high = self.add(&format!("arith.shrui {whole}, {shift} : {}", self.ty("i128")));
        for half in [whole, high].iter().take(width.div_ceil(64) as usize) {
            let half = self.cast("trunci", half, "i128", "i64");
            self.print(&half, "i64");
        }
    }

    fn check(self, stored: &str, inputs: &[String], name: &str) {
        let global = format!("memref.global @inputs : memref<14x{stored}> = dense<[{}]>", inputs.join(", "));
        let text = format!("{global}\nfunc.func @main() {{\n{}return\n}}", self.body);
        assert_agrees_with_interpreter(&Engine::new(), &text, name);
    }
}

fn integer_program(p: &mut Program, width: u32) {
    let element = &format!("i{width}");
    let ty = p.ty(element);
    let [a, b] = [0, 7].map(|start| {
        let stored = p.input(start, "i128");
        p.cast("trunci", &stored, "i128", element)
    });
    let mut results = Vec::new();
    for op in ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"] {
        results.push(p.add(&format!("arith.{op} {a}, {b} : {ty}")));
    }
    for op in ["ctlz", "cttz", "ctpop", "absi"] {
        results.push(p.add(&format!("math.{op} {a} : {ty}")));
    }
    if width > 1 {
        let one = p.constant("1", element);
        let half = p.add(&format!("arith.shrui {b}, {one} : {ty}"));
        let positive = p.add(&format!("arith.ori {half}, {one} : {ty}"));
        let bits = p.constant(&width.to_string(), element);
        let amount = p.add(&format!("arith.remui {b}, {bits} : {ty}"));
        for op in ["divsi", "divui", "remsi", "remui"] {
            results.push(p.add(&format!("arith.{op} {a}, {positive} : {ty}")));
        }
        for op in ["shli", "shrsi", "shrui"] {
            results.extend([&amount, &one].map(|by| p.add(&format!("arith.{op} {a}, {by} : {ty}"))));
        }
    }
    for predicate in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"] {
        let holds = p.add(&format!("arith.cmpi {predicate}, {a}, {b} : {ty}"));
        results.push(p.add(&format!("arith.select {holds}, {a}, {b} : {}, {ty}", p.ty("i1"))));
    }
    for cast in ["index_cast", "index_castui"] {
        let index = p.cast(cast, &a, element, "index");
        p.print(&index, "index");
        results.push(p.cast(cast, &index, "index", element));
    }
    for result in results {
        p.print_integer(&result, width);
    }
    let extended = p.cast("extsi", &a, element, "i128");
    p.print_integer(&extended, 128);
    for (cast, float) in [("sitofp", "f32"), ("uitofp", "f32"), ("sitofp", "f64"), ("uitofp", "f64")] {
        let converted = p.cast(cast, &a, element, float);
        p.print(&converted, float);
    }
}

#[test]
fn integers() {
    for seed in seeds(2) {
        let mut random = fastrand::Rng::with_seed(seed);
        for (width, lanes) in
            [1, 3, 8, 16, 24, 32, 64, 65, 128].into_iter().flat_map(|it| SHAPES.map(|lanes| (it, lanes)))
        {
            let edges = [0, 1, -1, 1 << (width - 1), !(-1 << (width - 1))];
            let mut pick = || edges.get(random.usize(..10)).copied().unwrap_or_else(|| random.i128(..));
            let inputs: Vec<String> = (0..14).map(|_| pick().to_string()).collect();
            let mut program = Program { lanes, body: String::new(), count: 0 };
            integer_program(&mut program, width);
            program.check("i128", &inputs, &format!("i{width}, seed {seed}"));
        }
    }
}

#[test]
fn an_integer_of_any_size_is_rounded_once_to_bf16() {
    const DIGITS: u16 = 8;
    const BIAS: u16 = 127;
    const SIGN: u16 = 0x8000;
    let text = "func.func @convert(%high: i64, %low: i64) -> (i16, i16) {
          %shift = arith.constant 64 : i128
          %zero = arith.constant 0 : i128
          %0 = arith.extui %high : i64 to i128
          %1 = arith.extui %low : i64 to i128
          %2 = arith.shli %0, %shift : i128
          %whole = arith.ori %1, %2 : i128
          %negated = arith.subi %zero, %whole : i128
          %3 = arith.uitofp %whole : i128 to bf16
          %4 = arith.sitofp %negated : i128 to bf16
          %5 = arith.bitcast %3 : bf16 to i16
          %6 = arith.bitcast %4 : bf16 to i16
          return %5, %6 : i16, i16
        }";
    let program = compile(&Engine::new(), text);
    let convert = program.function("convert").unwrap();
    for exponent in DIGITS + 1..127 {
        let power_bits = (BIAS + exponent) << (DIGITS - 1);
        let tie = (1_i128 << exponent) + (1 << (exponent - DIGITS));
        for (number, bits) in [(tie - 1, power_bits), (tie, power_bits), (tie + 1, power_bits + 1)] {
            let results = convert.call([((number >> 64) as i64).into(), (number as i64).into()]).unwrap();
            let results: Vec<_> = results.iter().map(ToString::to_string).collect();
            assert_eq!(results, [bits, bits | SIGN].map(|bits| bits.cast_signed().to_string()), "{number}");
        }
    }
}

fn float_program(p: &mut Program, element: &str) {
    let ty = p.ty(element);
    let [a, b] = [0, 7].map(|start| p.input(start, element));
    let mut results = vec![p.add(&format!("math.fma {a}, {b}, {a} : {ty}"))];
    for op in
        ["arith.addf", "arith.subf", "arith.mulf", "arith.divf", "arith.maximumf", "arith.minnumf", "math.copysign"]
    {
        results.push(p.add(&format!("{op} {a}, {b} : {ty}")));
    }
    for op in ["arith.negf", "math.absf", "math.sqrt", "math.ceil", "math.floor", "math.trunc", "math.roundeven"] {
        results.push(p.add(&format!("{op} {a} : {ty}")));
    }
    // Which NaN an op gives is not defined.
    let stand_in = p.constant("99.0", element);
    for result in results {
        let is_nan = p.add(&format!("arith.cmpf uno, {result}, {result} : {ty}"));
        let shown = p.add(&format!("arith.select {is_nan}, {stand_in}, {result} : {}, {ty}", p.ty("i1")));
        p.print(&shown, element);
    }
    for predicate in ["oeq", "ogt", "oge", "olt", "ole", "one", "ord", "ueq", "ugt", "uge", "ult", "ule", "une", "uno"]
    {
        let holds = p.add(&format!("arith.cmpf {predicate}, {a}, {b} : {ty}"));
        p.print(&holds, "i1");
    }
    let magnitude = p.add(&format!("math.absf {a} : {ty}"));
    let in_range = p.add(&format!("arith.minnumf {magnitude}, {stand_in} : {ty}"));
    let negative = p.add(&format!("arith.negf {in_range} : {ty}"));
    for width in [8, 13, 32, 64, 128] {
        for (cast, value) in [("fptoui", &in_range), ("fptosi", &negative)] {
            let integer = p.cast(cast, value, element, &format!("i{width}"));
            p.print_integer(&integer, width);
        }
    }
}

#[test]
fn floats() {
    let formats = [
        ("f16", "0x7E00", "0x7C00"),
        ("bf16", "0x7FC0", "0x7F80"),
        ("f32", "0x7FC00000", "0x7F800000"),
        ("f64", "0x7FF8000000000000", "0x7FF0000000000000"),
    ];
    for seed in seeds(2) {
        let mut random = fastrand::Rng::with_seed(seed);
        for ((element, nan, infinity), lanes) in formats.into_iter().flat_map(|it| SHAPES.map(|lanes| (it, lanes))) {
            let numbers = [nan, infinity, "0.0", "1.0", "2.5", "-3.5", "-0.75", "17.125", "-300.0"];
            let inputs: Vec<String> = (0..14).map(|_| numbers[random.usize(..numbers.len())].into()).collect();
            let mut program = Program { lanes, body: String::new(), count: 0 };
            float_program(&mut program, element);
            program.check(element, &inputs, &format!("{element}, seed {seed}"));
        }
    }
}
