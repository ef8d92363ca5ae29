//! Time loops on tensors: stencils on pads and slices, totals, and states that are updated, replaced or handed on to
//! each other.

use super::writer::{Writer, commas};

const PAD_BODY: &str = "{ ^bb0(%i: index, %j: index): tensor.yield %three : i64 }";

/// A tensor type, with its sizes as a slice names them.
#[derive(Clone)]
struct Shape {
    ty: String,
    sizes: String,
}

impl Shape {
    fn fixed(rows: u32, columns: u32) -> Self {
        Self { ty: format!("tensor<{rows}x{columns}xi64>"), sizes: format!("{rows}, {columns}") }
    }

    fn dynamic(sizes: &str) -> Self {
        Self { ty: "tensor<?x?xi64>".into(), sizes: sizes.into() }
    }

    fn dynamic_sizes(&self) -> &str {
        if self.ty.contains('?') { &self.sizes } else { "" }
    }
}

/// The body of the time loop, in the making.
struct Step {
    grid: Shape,
    interior: Shape,
    /// The type of a grid with a border around it.
    padded: String,
    /// The states, and then each grid that the step has computed.
    grids: Vec<String>,
    /// A number that every elementwise op uses: the last total, if there is one.
    factor: String,
}

pub(super) fn program(w: &mut Writer) {
    let rows = w.choose(&[5, 5, 21]);
    let columns = w.choose(&[6, 6, 37]);
    let fixed = Shape::fixed(rows, columns);
    let (grid, interior, padded) = if w.one_in(4) {
        (fixed.clone(), Shape::fixed(rows - 2, columns - 2), Shape::fixed(rows + 2, columns + 2))
    } else {
        (Shape::dynamic("%rows, %columns"), Shape::dynamic("%height, %width"), Shape::dynamic(""))
    };
    let states: Vec<String> = (0..w.rng.usize(1..4)).map(|number| format!("%u{number}")).collect();
    let step = Step { grid: grid.clone(), interior, padded: padded.ty, grids: states.clone(), factor: "%three".into() };

    w.line("#id = affine_map<(i, j) -> (i, j)>");
    solver(w, step, &states);
    checksum(w, &grid.ty);
    main(w, &fixed.ty, &grid.ty, states.len());
}

fn solver(w: &mut Writer, mut step: Step, states: &[String]) {
    let count = states.len();
    let body = w.capture(|w| (0..w.rng.u32(1..4)).for_each(|_| step.statement(w)));
    let next = next_states(w, step.grids, count);
    let grid = &step.grid.ty;
    let types = commas(vec![grid; count]);
    let names = commas(states);
    let typed = commas(states.iter().map(|state| format!("{state}: {grid}")));
    let inits = commas(states.iter().map(|state| format!("{state} = {}", w.choose(&["%input", "%flat"]))));
    let head = format!("%last:{} = scf.while ({inits}, %t = %c0) : ({types}, index) -> ({types}, index)", count + 1);
    let test = "%go = arith.cmpi ult, %t, %steps : index";
    let advance = "%later = arith.addi %t, %c1 : index";
    let time_loop = match w.rng.u32(..6) {
        0 => format!(
            "{head} {{\n{test}\nscf.condition(%go) {names}, %t : {types}, index\n}} do {{\n^bb0({typed}, %t: index):
{body}{advance}\nscf.yield {next}, %later : {types}, index\n}}"
        ),
        1 => format!(
            "{head} {{\n{body}{test}\n{advance}\nscf.condition(%go) {next}, %later : {types}, index\n}} do {{
^bb0({typed}, %t: index):\nscf.yield {names}, %t : {types}, index\n}}"
        ),
        _ => format!(
            "%last:{count} = scf.for %t = {} to %steps step %c1 iter_args({inits}) -> ({types}) {{
{body}scf.yield {next} : {types}\n}}",
            w.choose(&["%c0", "%c0", "%c2"])
        ),
    };
    let flat_sizes = if grid.contains('?') { "[%rows, %columns]" } else { "" };
    let results = commas((0..count).map(|number| format!("%last#{number}")));
    w.line(format_args!(
        "func.func @solve(%input: {grid}, %steps: index) -> ({types}) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%c2 = arith.constant 2 : index
%three = arith.constant 3 : i64
%zero = arith.constant dense<0> : tensor<i64>
%rows = tensor.dim %input, %c0 : {grid}
%columns = tensor.dim %input, %c1 : {grid}
%height = arith.subi %rows, %c2 : index
%width = arith.subi %columns, %c2 : index
%flat = tensor.splat %three{flat_sizes} : {grid}
{time_loop}
return {results} : {types}
}}"
    ));
}

/// Mostly the newest of `grids`, as a solver has it, and else any.
fn next_states(w: &mut Writer, mut grids: Vec<String>, count: usize) -> String {
    grids[..count].reverse();
    if w.one_in(3) {
        w.rng.shuffle(&mut grids);
    }
    let mut next: Vec<&String> = grids.iter().rev().take(count).collect();
    if w.one_in(8) {
        next[count - 1] = next[0];
    }
    commas(next)
}

/// Writes `@print`, which prints a number that depends on each element of a grid and on its place.
fn checksum(w: &mut Writer, grid: &str) {
    w.line(format_args!(
        "func.func private @print(%grid: {grid}) {{
%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
%prime = arith.constant 1000003 : i64
%rows = tensor.dim %grid, %c0 : {grid}
%columns = tensor.dim %grid, %c1 : {grid}
%hash = scf.for %i = %c0 to %rows step %c1 iter_args(%above = %prime) -> i64 {{
%row = scf.for %j = %c0 to %columns step %c1 iter_args(%before = %above) -> i64 {{
%element = tensor.extract %grid[%i, %j] : {grid}
%scaled = arith.muli %before, %prime : i64
%sum = arith.addi %scaled, %element : i64
scf.yield %sum : i64
}}
scf.yield %row : i64
}}
vector.print %hash : i64
return
}}"
    ));
}

fn main(w: &mut Writer, fixed: &str, grid: &str, count: usize) {
    let steps = w.choose(&[0, 1, 2, 3, 4, 5, 7, 20]);
    let types = commas(vec![grid; count]);
    w.line(format_args!(
        "func.func @main() {{
%steps = arith.constant {steps} : index
%start = tensor.generate {{
^bb0(%i: index, %j: index):
%0 = affine.apply affine_map<(i, j) -> (i * 1009 + j * 7)>(%i, %j)
%1 = arith.index_cast %0 : index to i64
tensor.yield %1 : i64
}} : {fixed}
%input = tensor.cast %start : {fixed} to {grid}
%last:{count} = call @solve(%input, %steps) : ({grid}, index) -> ({types})"
    ));
    for tensor in (0..count).map(|number| format!("%last#{number}")).chain(["%input".into()]) {
        w.line(format_args!("call @print({tensor}) : ({grid}) -> ()"));
    }
    w.line("return\n}");
}

impl Step {
    fn statement(&mut self, w: &mut Writer) {
        let a = w.choose(&self.grids);
        let b = w.choose(&self.grids);
        let grid = &self.grid.ty;
        let Shape { ty: interior, sizes: inner } = &self.interior;
        let result = match w.rng.u32(..8) {
            0 | 1 => self.combine(w, &[a, b], &self.grid),
            2 => {
                let padded = &self.padded;
                let pad =
                    w.temporary(format_args!("tensor.pad {a} low[1, 1] high[1, 1] {PAD_BODY} : {grid} to {padded}"));
                let mut inputs = shifted(w, &pad, padded, &self.grid);
                inputs.push(w.choose(&[a, b]));
                self.combine(w, &inputs, &self.grid)
            }
            3..=5 => {
                let mut inputs = shifted(w, &a, grid, &self.interior);
                let middle = format!("tensor.extract_slice {b}[1, 1] [{inner}] [1, 1] : {grid} to {interior}");
                inputs.push(w.temporary(middle));
                let part = self.combine(w, &inputs, &self.interior);
                let other = w.choose(&self.grids);
                let target = w.choose(&[a, b.clone(), b, other]);
                w.temporary(format_args!(
                    "tensor.insert_slice {part} into {target}[1, 1] [{inner}] [1, 1] : {interior} into {grid}"
                ))
            }
            6 => {
                let inputs = shifted(w, &a, grid, &self.interior);
                let part = self.combine(w, &inputs, &self.interior);
                w.temporary(format_args!("tensor.pad {part} low[1, 1] high[1, 1] {PAD_BODY} : {interior} to {grid}"))
            }
            _ => {
                let total = w.temporary(format_args!(
                    "linalg.reduce {{ arith.addi }} ins({a} : {grid}) outs(%zero : tensor<i64>) dimensions = [0, 1]"
                ));
                self.factor = w.temporary(format_args!("tensor.extract {total}[] : tensor<i64>"));
                return;
            }
        };
        self.grids.push(result);
    }

    /// Combines `inputs` element by element, so that the result shows which is which.
    fn combine(&self, w: &mut Writer, inputs: &[String], shape: &Shape) -> String {
        let ty = &shape.ty;
        let count = inputs.len();
        let empty = w.temporary(format_args!("tensor.empty({}) : {ty}", shape.dynamic_sizes()));
        let mut body = format!("%s0 = arith.addi {}, %three : i64\n", self.factor);
        for n in 0..count {
            body += &format!("%m{n} = arith.muli %s{n}, %three : i64\n%s{} = arith.addi %m{n}, %e{n} : i64\n", n + 1);
        }
        w.temporary(format_args!(
            r#"linalg.generic {{indexing_maps = [{}], iterator_types = ["parallel", "parallel"]}} ins({} : {}) outs({empty} : {ty}) {{
^bb0({}):
{body}linalg.yield %s{count} : i64
}} -> {ty}"#,
            commas(vec!["#id"; count + 1]),
            commas(inputs),
            commas(vec![ty; count]),
            commas((0..=count).map(|n| format!("%e{n}: i64"))),
        ))
    }
}

/// Two slices of `source`, at its middle or up to one element away from that.
fn shifted(w: &mut Writer, source: &str, source_type: &str, Shape { ty, sizes }: &Shape) -> Vec<String> {
    let slice = |_| {
        let [row, column] = if w.one_in(3) { [1, 1] } else { [w.rng.u32(..3), w.rng.u32(..3)] };
        w.temporary(format_args!(
            "tensor.extract_slice {source}[{row}, {column}] [{sizes}] [1, 1] : {source_type} to {ty}"
        ))
    };
    (0..2).map(slice).collect()
}
