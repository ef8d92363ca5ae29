//! Runs random programs that are dense in subscripts, bounds and views, before and after the passes over loops.

use std::fmt::Write;

use fastrand::Rng;
use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Ir, Op, ParseOptions};

/// Each memref's name, type and sizes. All but the last show one buffer.
const MEMREFS: [(&str, &str, &[i64]); 6] = [
    ("%flat", "memref<24xi32>", &[24]),
    ("%grid", "memref<4x6xi32>", &[4, 6]),
    ("%part", "memref<2x3xi32, strided<[6, 2], offset: 7>>", &[2, 3]),
    ("%row", "memref<3xi32, strided<[2], offset: 13>>", &[3]),
    ("%merged", "memref<?xi32>", &[24]),
    ("%other", "memref<24xi32>", &[24]),
];

const PROLOGUE: &str = "
func.func @kernel(%flat: memref<24xi32>, %other: memref<24xi32>, %n: index) {
  %grid = memref.expand_shape %flat [[0, 1]] output_shape [4, 6] : memref<24xi32> into memref<4x6xi32>
  %part = memref.subview %grid[1, 1] [2, 3] [1, 2] : memref<4x6xi32> to memref<2x3xi32, strided<[6, 2], offset: 7>>
  %row = memref.subview %part[1, 0] [1, 3] [1, 1]
      : memref<2x3xi32, strided<[6, 2], offset: 7>> to memref<3xi32, strided<[2], offset: 13>>
  %loose = memref.cast %grid : memref<4x6xi32> to memref<?x?xi32>
  %merged = memref.collapse_shape %loose [[0, 1]] : memref<?x?xi32> into memref<?xi32>
  %one = arith.constant 1 : i32
";

const EPILOGUE: &str = "
  return
}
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

/// Every counter stays within `-2..6`, and `%n` is 2.
struct Generator {
    rng: Rng,
    text: String,
    counters: Vec<String>,
    numbers: Vec<String>,
    names: usize,
}

impl Generator {
    fn program(seed: u64) -> String {
        let (counters, numbers) = (vec!["%n".into()], vec!["%one".into()]);
        let mut generator = Self { rng: Rng::with_seed(seed), text: PROLOGUE.into(), counters, numbers, names: 0 };
        (0..10).for_each(|_| generator.statement());
        generator.text + EPILOGUE
    }

    fn line(&mut self, line: String) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn pick(&mut self, options: &[&str]) -> String {
        self.rng.choice(options).unwrap().to_string()
    }

    fn counter(&mut self) -> String {
        self.rng.choice(&self.counters).unwrap().clone()
    }

    fn number(&mut self) -> String {
        self.rng.choice(&self.numbers).unwrap().clone()
    }

    /// The operands of a map over `(i, j)[n]`.
    fn inputs(&mut self) -> String {
        format!("({}, {})[%n]", self.counter(), self.counter())
    }

    fn expr(&mut self, depth: u32) -> String {
        if depth == 0 {
            return self.pick(&["i", "i", "j", "n", "-3", "1"]);
        }
        let (lhs, op) = (self.expr(depth - 1), self.pick(&["+", "+", "-", "*", "mod", "floordiv", "ceildiv"]));
        let rhs = if op == "+" || op == "-" { self.expr(depth - 1) } else { self.pick(&["2", "3", "4", "12", "n"]) };
        format!("({lhs} {op} {rhs})")
    }

    fn element(&mut self) -> String {
        let (name, ty, sizes) = self.rng.choice(MEMREFS).unwrap();
        let mut subscript = |size: &i64| match self.rng.u32(..3) {
            0 => self.rng.i64(0..2).to_string(),
            1 if *size > 10 => format!("{} + {}", self.counter(), self.rng.i64(2..4)),
            _ => format!("{} mod {size}", self.counter()),
        };
        format!("{name}[{}] : {ty}", sizes.iter().map(&mut subscript).collect::<Vec<_>>().join(", "))
    }

    fn statement(&mut self) {
        let name = self.name();
        match self.rng.u32(..if self.counters.len() < 4 { 14 } else { 10 }) {
            0..4 => {
                let (element, addend) = (self.element(), self.number());
                self.line(format!(
                    "{name}_old = affine.load {element}\n{name} = arith.addi {name}_old, {addend} : i32"
                ));
                self.numbers.push(name);
            }
            4..8 => {
                let (value, element) = (self.number(), self.element());
                self.line(format!("affine.store {value}, {element}"));
            }
            8 => {
                let value = self.number();
                self.line(format!("vector.print {value} : i32"));
            }
            9 => self.print_index(&name),
            10 => self.conditional(),
            _ => self.for_loop(name),
        }
    }

    fn print_index(&mut self, name: &str) {
        let (first, second, inputs) = (self.expr(3), self.expr(1), self.inputs());
        let op = self.pick(&["min", "max"]);
        self.line(format!(
            "{name}_a = affine.apply affine_map<(i, j)[n] -> ({first})>{inputs}
             {name}_d:3 = affine.delinearize_index {name}_a into (3, %n) : index, index, index
             {name}_l = affine.linearize_index [{name}_d#1, {name}_d#0] by (5) : index
             {name} = affine.{op} affine_map<(i, j)[n] -> ({second}, i + n, j)>({name}_a, {name}_l)[%n]
             vector.print {name}_a : index
             vector.print {name} : index"
        ));
    }

    fn body(&mut self) -> String {
        let outer = self.numbers.len();
        (0..self.rng.u32(..5)).for_each(|_| self.statement());
        let last = self.number();
        self.numbers.truncate(outer);
        last
    }

    fn conditional(&mut self) {
        let (first, second, test, inputs) = (self.expr(2), self.expr(1), self.pick(&["==", ">="]), self.inputs());
        self.line(format!("affine.if affine_set<(i, j)[n] : ({first} {test} 0, {second} >= -4)>{inputs} {{"));
        self.body();
        self.line("} else {".into());
        self.body();
        self.line("}".into());
    }

    fn for_loop(&mut self, name: String) {
        let (lower, upper) =
            (self.pick(&["0", "0", "-2", "i", "1, i - n"]), self.pick(&["1", "4", "6", "i", "n", "5, j + 2"]));
        let (inputs, step, init) = (self.inputs(), self.rng.u32(1..4), self.number());
        self.line(format!(
            "{name} = affine.for {name}_i = max affine_map<(i, j)[n] -> ({lower})>{inputs}
                 to min affine_map<(i, j)[n] -> ({upper})>{inputs} step {step} iter_args({name}_c = {init}) -> i32 {{"
        ));
        self.counters.push(format!("{name}_i"));
        self.numbers.push(format!("{name}_c"));
        let yielded = self.body();
        self.line(format!("affine.yield {yielded} : i32\n}}"));
        self.counters.pop();
        *self.numbers.last_mut().unwrap() = name;
    }
}

fn printed(ir: &Ir, module: Op) -> String {
    Interpreter::new(ir, module).run("main", &[]).map_or_else(|stop| stop.diagnostic().to_string(), |run| run.printed)
}

fn keeps_the_output(passes: &str) {
    let cx = crate::context();
    for seed in xtask::programs::seeds(60) {
        let (text, mut ir) = (Generator::program(seed), Ir::new(&cx));
        let module = ir.parse(&text, &ParseOptions::default()).unwrap_or_else(|error| panic!("{error}\n{text}"));
        let expected = printed(&ir, module);
        assert!(expected.lines().count() >= 48, "{expected}\n{text}");
        for pass in passes.split(',') {
            let outcome = crate::transform(&mut ir, module, pass, &mut Log::default()).and_then(|()| ir.verify(module));
            assert_eq!(outcome, Ok(()), "{pass}, seed {seed}\n{text}");
            assert_eq!(printed(&ir, module), expected, "{pass}, seed {seed}\n{text}");
        }
    }
}

#[test]
fn scalar_replacement_and_lowering_keep_the_output() {
    keeps_the_output("affine-scalrep,lower-affine,fold-memref-alias-ops,loop-invariant-code-motion");
}

#[test]
fn code_motion_and_simplification_keep_the_output() {
    keeps_the_output("affine-loop-invariant-code-motion,affine-simplify-structures,canonicalize{test-convergence}");
}

#[test]
fn normalization_and_view_folding_keep_the_output() {
    keeps_the_output("affine-loop-normalize{promote-single-iter},fold-memref-alias-ops,affine-scalrep,lower-affine");
}
