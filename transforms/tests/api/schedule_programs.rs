//! Random kernels of linear algebra and stencils: products, triangular solves, recurrences and sweeps in time.
//!
//! Each update is `3 * old + new` on wrapping integers, so the result shows any change in the order of two updates.

use std::fmt::Write;

use fastrand::Rng;

/// Every induction variable stays within `1..SIZE - 1`, so a subscript may be one off.
const SIZE: u32 = 13;

const MATRICES: [&str; 3] = ["%a", "%b", "%c"];
const VECTORS: [&str; 2] = ["%x", "%y"];

struct Generator {
    rng: Rng,
    text: String,
    /// A size as the kernel's types give it.
    size: String,
    variables: Vec<String>,
    names: usize,
}

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let size = if rng.bool() { SIZE.to_string() } else { "?".into() };
    let mut generator = Generator { rng, text: String::new(), size, variables: Vec::new(), names: 0 };
    for _ in 0..2 {
        match generator.rng.u32(..6) {
            0 => generator.time_loop(),
            1..3 => generator.product(),
            _ => generator.nest(),
        }
    }
    let Generator { mut rng, text, size, .. } = generator;
    let end = *rng.choice(&[0, 2, SIZE - 3, SIZE - 1, SIZE - 1, SIZE - 1, SIZE - 1]).unwrap();
    let matrix = format!("memref<{size}x{size}xi64>");
    let vector = format!("memref<{size}xi64>");
    let mut main = String::new();
    for (position, name) in MATRICES.iter().chain(&VECTORS).enumerate() {
        let (shape, ty, count) = if position < 3 {
            (format!("{SIZE}x{SIZE}"), &matrix, SIZE * SIZE)
        } else {
            (SIZE.to_string(), &vector, SIZE)
        };
        let strides = if position < 3 { format!("{SIZE}, 1") } else { "1".into() };
        let sizes = shape.replace('x', ", ");
        _ = writeln!(
            main,
            "{name}_flat = memref.alloca() : memref<{count}xi64>
             affine.for %i = 0 to {count} {{
               %j = affine.apply affine_map<(i) -> (i * 7 + {position})>(%i)
               %v = arith.index_cast %j : index to i64
               affine.store %v, {name}_flat[%i] : memref<{count}xi64>
             }}
             {name}_fixed = memref.reinterpret_cast {name}_flat to offset: [0], sizes: [{sizes}], strides: [{strides}]
                 : memref<{count}xi64> to memref<{shape}xi64>
             {name} = memref.cast {name}_fixed : memref<{shape}xi64> to {ty}"
        );
    }
    _ = writeln!(
        main,
        "%n = arith.constant {end} : index
         call @kernel(%a, %b, %c, %x, %y, %n) : ({matrix}, {matrix}, {matrix}, {vector}, {vector}, index) -> ()"
    );
    for (position, name) in MATRICES.iter().chain(&VECTORS).enumerate() {
        let count = if position < 3 { SIZE * SIZE } else { SIZE };
        _ = writeln!(
            main,
            "{name}_all = affine.vector_load {name}_flat[0] : memref<{count}xi64>, vector<{count}xi64>
             vector.print {name}_all : vector<{count}xi64>"
        );
    }
    format!(
        "func.func private @kernel(%a: {matrix}, %b: {matrix}, %c: {matrix}, %x: {vector}, %y: {vector}, %n: index) {{
           %three = arith.constant 3 : i64
           %cell = memref.alloca() : memref<i64>
           {text}
           return
         }}
         func.func @main() {{
           {main}
           return
         }}"
    )
}

impl Generator {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "{line}");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn pick(&mut self, options: &[&str]) -> String {
        self.rng.choice(options).unwrap().to_string()
    }

    fn range(&mut self) -> String {
        let outer = match self.rng.choice(&self.variables).cloned() {
            Some(outer) if self.rng.u32(..3) == 0 => outer,
            _ => {
                let end = (SIZE - 1).to_string();
                let several = "min affine_map<()[n] -> (n, 10)>()[%n]";
                return format!("1 to {}", self.pick(&["%n", "%n", "%n", "%n", &end, &end, "9", "%n step 2", several]));
            }
        };
        let offset = self.rng.u32(..2);
        let bound = format!("affine_map<(i) -> (i + {offset})>({outer})");
        if self.rng.bool() { format!("1 to {bound}") } else { format!("{bound} to %n") }
    }

    fn open(&mut self) -> String {
        let range = self.range();
        self.open_over(&range)
    }

    fn open_over(&mut self, range: &str) -> String {
        let variable = self.name();
        self.line(&format!("affine.for {variable} = {range} {{"));
        self.variables.push(variable.clone());
        variable
    }

    fn close(&mut self) {
        self.variables.pop();
        self.line("}");
    }

    fn at(&self, buffer: &str, subscripts: &[&str]) -> String {
        let shape = format!("{}x", self.size).repeat(subscripts.len());
        format!("{buffer}[{}] : memref<{shape}i64>", subscripts.join(", "))
    }

    fn element(&mut self) -> String {
        let mut variables = self.variables.clone();
        self.rng.shuffle(&mut variables);
        let mut subscripts = variables.iter().cycle().take(2).map(|variable| match self.rng.u32(..12) {
            0 => format!("{variable} - 1"),
            1 => format!("{variable} + 1"),
            2 => format!("{} - {variable}", SIZE - 1),
            _ => variable.clone(),
        });
        let [row, column] = [(); 2].map(|()| subscripts.next().unwrap());
        let is_vector = self.rng.u32(..3) == 0;
        let buffer = self.pick(if is_vector { &VECTORS } else { &MATRICES });
        if is_vector { self.at(&buffer, &[&row]) } else { self.at(&buffer, &[&row, &column]) }
    }

    /// `3 * old + left * right`.
    fn step(&mut self, old: &str, left: &str, right: &str) -> String {
        let name = self.name();
        self.line(&format!(
            "{name}_l = affine.load {left}
             {name}_r = affine.load {right}
             {name}_p = arith.muli {name}_l, {name}_r : i64
             {name}_s = arith.muli {old}, %three : i64
             {name} = arith.addi {name}_s, {name}_p : i64"
        ));
        name
    }

    fn load(&mut self, element: &str) -> String {
        let name = self.name();
        self.line(&format!("{name} = affine.load {element}"));
        name
    }

    fn update(&mut self, target: &str, left: &str, right: &str) {
        let old = self.load(target);
        let new = self.step(&old, left, right);
        self.line(&format!("affine.store {new}, {target}"));
    }

    fn maybe_statement(&mut self) {
        if self.rng.u32(..4) == 0 {
            let [target, left, right] = [(); 3].map(|()| self.element());
            self.update(&target, &left, &right);
        }
    }

    fn nest(&mut self) {
        self.open();
        self.maybe_statement();
        if self.variables.len() == 1 || (self.variables.len() == 2 && self.rng.u32(..3) == 0) {
            if self.rng.bool() { self.nest() } else { self.sum() }
        } else {
            let [target, left, right] = [(); 3].map(|()| self.element());
            self.update(&target, &left, &right);
        }
        self.maybe_statement();
        self.close();
    }

    /// A loop that sums into one element: directly, through a variable in memory, or through a carried value.
    fn sum(&mut self) {
        let target = self.element();
        let way = self.rng.u32(..3);
        if way == 0 {
            let [first, variable, result] = [self.load(&target), self.name(), self.name()];
            let range = self.range();
            self.line(&format!("{result} = affine.for {variable} = {range} iter_args({result}_c = {first}) -> i64 {{"));
            self.variables.push(variable);
            let [left, right] = [(); 2].map(|()| self.element());
            let next = self.step(&format!("{result}_c"), &left, &right);
            self.line(&format!("affine.yield {next} : i64"));
            self.close();
            return self.line(&format!("affine.store {result}, {target}"));
        }
        let total = if way == 1 { "%cell[] : memref<i64>" } else { &target };
        self.copy(&target, total);
        self.open();
        let [left, right] = [(); 2].map(|()| self.element());
        self.update(total, &left, &right);
        self.close();
        self.copy(total, &target);
    }

    fn copy(&mut self, from: &str, to: &str) {
        if from != to {
            let value = self.load(from);
            self.line(&format!("affine.store {value}, {to}"));
        }
    }

    fn product(&mut self) {
        let is_box = self.rng.bool();
        let mut loops = Vec::new();
        for level in 0..3 {
            loops.push(if is_box { self.open_over("1 to %n") } else { self.open() });
            if level < 2 {
                self.maybe_statement();
            }
        }
        self.rng.shuffle(&mut loops);
        let [target, left, right] = [("%c", 0, 1), ("%a", 0, 2), ("%b", 2, 1)].map(|(buffer, row, column)| {
            let buffer = if self.rng.u32(..6) == 0 { self.pick(&MATRICES) } else { buffer.into() };
            let order = if self.rng.u32(..3) == 0 { [column, row] } else { [row, column] };
            self.at(&buffer, &order.map(|level| &*loops[level]))
        });
        self.update(&target, &left, &right);
        for _ in 0..2 {
            self.close();
            self.maybe_statement();
        }
        self.close();
    }

    fn boundary_row(&mut self) {
        let column = self.open_over("1 to %n");
        let row = self.pick(&["0", "2", "symbol(%n)"]);
        let [target, source] = [(); 2].map(|()| self.pick(&MATRICES));
        self.update(
            &self.at(&target, &[&row, &column]),
            &self.at(&source, &[&row, &column]),
            &self.at("%x", &[&column]),
        );
        self.close();
    }

    fn time_loop(&mut self) {
        let time = self.name();
        let steps = self.pick(&["3", "5"]);
        self.line(&format!("affine.for {time} = 0 to {steps} {{"));
        for _ in 0..self.rng.u32(1..4) {
            if self.rng.u32(..4) == 0 {
                self.boundary_row();
            }
            let rows = self.pick(&["1 to %n", "2 to %n", "1 to affine_map<()[n] -> (n - 1)>()[%n]"]);
            let [row, column] = [self.open_over(&rows), self.open()];
            let mut buffers = MATRICES;
            self.rng.shuffle(&mut buffers);
            let source = buffers[usize::from(self.rng.u32(..4) > 0)];
            let [left, right] = [(); 2].map(|()| {
                let [row, column] = [&row, &column].map(|variable| format!("{variable} + {}", self.rng.i32(-1..2)));
                self.at(source, &[&row, &column])
            });
            self.update(&self.at(buffers[0], &[&row, &column]), &left, &right);
            self.close();
            self.close();
        }
        self.line("}");
    }
}
