//! Runs random solvers on tensors before and after the pipeline: stencils on pads and slices, totals, and states that
//! are updated, replaced or handed on to each other.

use std::fmt::Write;

use fastrand::Rng;
use tessir_analysis::interpret::Interpreter;
use tessir_ir_core::pass::{Log, Topic};
use xtask::filetest::parse;
use xtask::programs::{are_default_seeds, seeds};

use crate::schedule::remarks_of;

const ROWS: u32 = 5;

struct Generator {
    rng: Rng,
    text: String,
    /// The types of a grid, of its interior, and of it with a border.
    grid: String,
    interior: String,
    padded: String,
    /// The sizes of the first two, as a slice names them.
    sizes: [String; 2],
    grids: Vec<String>,
    factor: String,
    names: usize,
}

impl Generator {
    fn define(&mut self, op: &str) -> String {
        self.names += 1;
        _ = writeln!(self.text, "%v{} = {op}", self.names);
        format!("%v{}", self.names)
    }

    fn any_grid(&mut self) -> String {
        self.rng.choice(&self.grids).unwrap().clone()
    }

    /// Combines `inputs` of the type `ty`, so that the result shows which is which.
    fn combine(&mut self, inputs: &[String], ty: &str, sizes: &str) -> String {
        let sizes = if ty.contains('?') { sizes } else { "" };
        let empty = self.define(&format!("tensor.empty({sizes}) : {ty}"));
        let count = inputs.len();
        let mut body = format!("%s0 = arith.addi {}, %three : i64\n", self.factor);
        for n in 0..count {
            _ = writeln!(body, "%m{n} = arith.muli %s{n}, %three : i64 %s{} = arith.addi %m{n}, %e{n} : i64", n + 1);
        }
        let arguments: Vec<_> = (0..=count).map(|n| format!("%e{n}: i64")).collect();
        self.define(&format!(
            r#"linalg.generic {{indexing_maps = [{}], iterator_types = ["parallel", "parallel"]}}
                 ins({} : {}) outs({empty} : {ty}) {{ ^bb0({}): {body} linalg.yield %s{count} : i64 }} -> {ty}"#,
            vec!["#id"; count + 1].join(", "),
            inputs.join(", "),
            vec![ty; count].join(", "),
            arguments.join(", "),
        ))
    }

    /// Slices of `source`, at the middle and up to one element away from it.
    fn shifted(&mut self, source: &str, from: &str, sizes: &str, to: &str) -> Vec<String> {
        let slice = |_| {
            let [row, column] = if self.rng.u32(..3) == 0 { [1, 1] } else { [self.rng.u32(..3), self.rng.u32(..3)] };
            self.define(&format!("tensor.extract_slice {source}[{row}, {column}] [{sizes}] [1, 1] : {from} to {to}"))
        };
        (0..2).map(slice).collect()
    }

    fn statement(&mut self) {
        let grid = self.grid.clone();
        let interior = self.interior.clone();
        let [whole, inner] = self.sizes.clone();
        let [a, b] = [self.any_grid(), self.any_grid()];
        let result = match self.rng.u32(..8) {
            0 | 1 => self.combine(&[a, b], &grid, &whole),
            2 => {
                let padded = &self.padded.clone();
                let pad = self.define(&format!(
                    "tensor.pad {a} low[1, 1] high[1, 1] {{ ^bb0(%i: index, %j: index): tensor.yield %three : i64 }}
                       : {grid} to {padded}"
                ));
                let mut inputs = self.shifted(&pad, padded, &whole, &grid);
                inputs.push(if self.rng.bool() { a } else { b });
                self.combine(&inputs, &grid, &whole)
            }
            6 => {
                let inputs = self.shifted(&a, &grid, &inner, &interior);
                let part = self.combine(&inputs, &interior, &inner);
                self.define(&format!(
                    "tensor.pad {part} low[1, 1] high[1, 1] {{ ^bb0(%i: index, %j: index): tensor.yield %three : i64 }}
                       : {interior} to {grid}"
                ))
            }
            3..=5 => {
                let mut inputs = self.shifted(&a, &grid, &inner, &interior);
                let middle = format!("tensor.extract_slice {b}[1, 1] [{inner}] [1, 1] : {grid} to {interior}");
                inputs.push(self.define(&middle));
                let part = self.combine(&inputs, &interior, &inner);
                let target = [a, b.clone(), b, self.any_grid()][self.rng.usize(..4)].clone();
                self.define(&format!(
                    "tensor.insert_slice {part} into {target}[1, 1] [{inner}] [1, 1] : {interior} into {grid}"
                ))
            }
            _ => {
                let total = self.define(&format!(
                    "linalg.reduce {{ arith.addi }} ins({a} : {grid}) outs(%zero : tensor<i64>) dimensions = [0, 1]"
                ));
                self.factor = self.define(&format!("tensor.extract {total}[] : tensor<i64>"));
                return;
            }
        };
        self.grids.push(result);
    }
}

fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let columns = if rng.u32(..3) == 0 { 37 } else { 6 };
    let fixed = format!("tensor<{ROWS}x{columns}xi64>");
    let (grid, interior, sizes) = if rng.u32(..4) == 0 {
        let sizes = [format!("{ROWS}, {columns}"), format!("{}, {}", ROWS - 2, columns - 2)];
        (fixed.clone(), format!("tensor<{}x{}xi64>", ROWS - 2, columns - 2), sizes)
    } else {
        ("tensor<?x?xi64>".into(), "tensor<?x?xi64>".into(), ["%rows, %columns", "%height, %width"].map(String::from))
    };
    let padded = if grid == fixed { format!("tensor<{}x{}xi64>", ROWS + 2, columns + 2) } else { grid.clone() };
    let count = rng.usize(1..4);
    let states: Vec<String> = (0..count).map(|n| format!("%u{n}")).collect();
    let text = String::new();
    let factor = "%three".into();
    let mut generator = Generator { rng, text, grid, interior, padded, sizes, grids: states.clone(), factor, names: 0 };
    (0..generator.rng.u32(1..4)).for_each(|_| generator.statement());
    let Generator { mut rng, text, grid, mut grids, .. } = generator;

    // Mostly the newest grids, as a solver has it, and else any.
    grids[..count].reverse();
    if rng.u32(..3) == 0 {
        rng.shuffle(&mut grids);
    }
    let mut next: Vec<&str> = grids.iter().rev().take(count).map(String::as_str).collect();
    if rng.u32(..8) == 0 {
        next[count - 1] = next[0];
    }
    let next = next.join(", ");
    let types = vec![&*grid; count].join(", ");
    let names = states.join(", ");
    let inits: Vec<_> =
        states.iter().map(|it| format!("{it} = {}", rng.choice(["%input", "%flat"]).unwrap())).collect();
    let inits = inits.join(", ");
    let typed: Vec<_> = states.iter().map(|state| format!("{state}: {grid}")).collect();
    let typed = typed.join(", ");
    let head = format!("%last:{} = scf.while ({inits}, %t = %c0) : ({types}, index) -> ({types}, index)", count + 1);
    let test = "%go = arith.cmpi ult, %t, %steps : index";
    let step = "%later = arith.addi %t, %c1 : index";
    let time_loop = match rng.u32(..4) {
        0 => format!(
            "{head} {{ {test} scf.condition(%go) {names}, %t : {types}, index }}
             do {{ ^bb0({typed}, %t: index): {text} {step} scf.yield {next}, %later : {types}, index }}"
        ),
        1 => format!(
            "{head} {{ {text} {test} {step} scf.condition(%go) {next}, %later : {types}, index }}
             do {{ ^bb0({typed}, %t: index): scf.yield {names}, %t : {types}, index }}"
        ),
        _ => format!(
            "%last:{count} = scf.for %t = %c0 to %steps step %c1 iter_args({inits}) -> ({types}) {{
               {text} scf.yield {next} : {types} }}"
        ),
    };
    let results: Vec<_> = (0..count).map(|n| format!("%last#{n}")).collect();
    let mut prints = String::new();
    for (n, tensor) in results.iter().map(String::as_str).chain(["%input"]).enumerate() {
        _ = writeln!(prints, "%p{n} = tensor.cast {tensor} : {grid} to tensor<*xi64>");
        _ = writeln!(prints, "call @printMemrefI64(%p{n}) : (tensor<*xi64>) -> ()");
    }
    format!(
        "#id = affine_map<(i, j) -> (i, j)>
         func.func private @printMemrefI64(tensor<*xi64> {{bufferization.access = \"read\"}})
         func.func @solve(%input: {grid}, %steps: index) -> ({types}) {{
           %c0 = arith.constant 0 : index
           %c1 = arith.constant 1 : index
           %c2 = arith.constant 2 : index
           %three = arith.constant 3 : i64
           %zero = arith.constant dense<0> : tensor<i64>
           %rows = tensor.dim %input, %c0 : {grid}
           %columns = tensor.dim %input, %c1 : {grid}
           %height = arith.subi %rows, %c2 : index
           %width = arith.subi %columns, %c2 : index
           %flat = tensor.splat %three{splat} : {grid}
           {time_loop}
           return {results} : {types}
         }}
         func.func @main() {{
           %steps = arith.constant {steps} : index
           %start = tensor.generate {{
           ^bb0(%i: index, %j: index):
             %0 = affine.apply affine_map<(i, j) -> (i * 1009 + j * 7)>(%i, %j)
             %1 = arith.index_cast %0 : index to i64
             tensor.yield %1 : i64
           }} : {fixed}
           %input = tensor.cast %start : {fixed} to {grid}
           %last:{count} = call @solve(%input, %steps) : ({grid}, index) -> ({types})
           {prints}
           return
         }}",
        splat = if grid == fixed { "" } else { "[%rows, %columns]" },
        results = results.join(", "),
        steps = rng.u32(..6),
    )
}

/// What is printed, without the headers, which name addresses.
fn numbers(printed: &str) -> Vec<&str> {
    printed.lines().filter(|line| line.trim_start().starts_with('[')).collect()
}

#[test]
fn the_pipeline_keeps_what_solvers_print() {
    let context = crate::context();
    let mut remarks = String::new();
    for seed in seeds(30) {
        let text = program(seed);
        let (mut ir, module) = parse(&context, &text);
        let run = |ir: &_| {
            Interpreter::new(ir, module).run("main", &[]).unwrap_or_else(|it| panic!("seed {seed}: {it}\n{text}"))
        };
        let before = run(&ir).printed;
        let passes = format!("tensor-to-cfg-pipeline{{target=x86-64-v{}}}", 3 + seed % 2);
        let mut log = Log::new([Topic::Remarks]);
        crate::transform(&mut ir, module, &passes, &mut log)
            .unwrap_or_else(|error| panic!("seed {seed}: {error}\n{text}"));
        let after = run(&ir);
        assert!(!numbers(&before).is_empty());
        assert_eq!(numbers(&after.printed), numbers(&before), "seed {seed}\n{text}");
        assert!(after.leaks.is_empty(), "seed {seed} leaks\n{text}");
        remarks += &remarks_of(&log);
    }
    for feature in ["swaps buffers", "folded the padding", "peeled", "jammed"] {
        assert!(remarks.contains(feature) || !are_default_seeds(), "no program has '{feature}'");
    }
}
