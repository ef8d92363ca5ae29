//! Random programs that tangle buffers through selects, regions, branches and calls, and free few or none of them.

use std::fmt::Write;

const BUFFER: &str = "memref<4xi32>";
const HALF: &str = "memref<2xi32, strided<[1], offset: 1>>";

/// What a program may do. A returned buffer may be copied, which only a later write could tell.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Writes,
    Calls,
}

struct Generator {
    random: fastrand::Rng,
    style: Style,
    text: String,
    names: usize,
    /// The buffers in scope.
    buffers: Vec<String>,
    /// How many buffers each function so far takes and returns.
    functions: Vec<(usize, usize)>,
}

macro_rules! emit {
    ($generator:expr, $($format:tt)*) => { writeln!($generator.text, $($format)*).unwrap() };
}

pub fn program(seed: u64) -> String {
    let style = if seed.is_multiple_of(2) { Style::Writes } else { Style::Calls };
    let text = "memref.global \"private\" @state : memref<i32> = dense<1>
        memref.global \"private\" @table : memref<4xi32> = dense<[1, 2, 3, 4]>\n";
    let random = fastrand::Rng::with_seed(seed);
    let mut generator =
        Generator { random, style, text: text.into(), names: 0, buffers: Vec::new(), functions: Vec::new() };
    for _ in 0..if style == Style::Calls { 2 } else { 0 } {
        let (inputs, outputs) = (generator.random.usize(0..3), generator.random.usize(1..4));
        let visibility = if generator.random.usize(0..4) == 0 { "" } else { "private" };
        generator.function(&format!("{visibility} @f{}", generator.functions.len()), inputs, outputs);
        generator.functions.push((inputs, outputs));
    }
    generator.function("@main", 0, 0);
    generator.text
}

fn types(count: usize) -> String {
    vec![BUFFER; count].join(", ")
}

fn typed(names: &[String]) -> String {
    names.iter().map(|name| format!("{name}: {BUFFER}")).collect::<Vec<_>>().join(", ")
}

impl Generator {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    fn names(&mut self, count: usize) -> Vec<String> {
        (0..count).map(|_| self.name()).collect()
    }

    fn label(&mut self) -> String {
        self.name().replace('%', "^")
    }

    /// A buffer in scope; more often a recent one.
    fn pick(&mut self) -> String {
        let reach = if self.random.bool() { 3 } else { usize::MAX };
        self.buffers[self.random.usize(self.buffers.len().saturating_sub(reach)..self.buffers.len())].clone()
    }

    fn picks(&mut self, count: usize) -> String {
        (0..count).map(|_| self.pick()).collect::<Vec<_>>().join(", ")
    }

    fn typed_picks(&mut self, count: usize) -> String {
        if count == 0 { String::new() } else { format!("{} : {}", self.picks(count), types(count)) }
    }

    /// The next of a fixed sequence of numbers that no pass can foresee.
    fn number(&mut self) -> String {
        let [old, product, new, high] = std::array::from_fn(|_| self.name());
        emit!(self, "{old} = memref.load %state[] : memref<i32>\n{product} = arith.muli {old}, %factor : i32");
        emit!(self, "{new} = arith.addi {product}, %shift : i32\nmemref.store {new}, %state[] : memref<i32>");
        emit!(self, "{high} = arith.shrui {new}, %shift : i32");
        high
    }

    fn coin(&mut self) -> String {
        let (number, coin) = (self.number(), self.name());
        emit!(self, "{coin} = arith.trunci {number} : i32 to i1");
        coin
    }

    /// An index from 0 to 2.
    fn small(&mut self) -> String {
        let (number, wide, small) = (self.number(), self.name(), self.name());
        emit!(self, "{wide} = arith.index_cast {number} : i32 to index\n{small} = arith.remui {wide}, %c3 : index");
        small
    }

    fn function(&mut self, name: &str, inputs: usize, outputs: usize) {
        self.buffers = self.names(inputs);
        emit!(self, "func.func {name}({}) -> ({}) {{", typed(&self.buffers), types(outputs));
        emit!(self, "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c3 = arith.constant 3 : index");
        emit!(self, "%factor = arith.constant 1103515245 : i32\n%shift = arith.constant 17 : i32");
        emit!(self, "%state = memref.get_global @state : memref<i32>");
        self.allocate();
        self.graph(3);
        (0..2).for_each(|_| self.print());
        let returned = self.typed_picks(outputs);
        emit!(self, "return {returned}\n}}");
    }

    /// Statements, with branches between them.
    fn graph(&mut self, depth: usize) {
        self.statements(depth);
        for _ in 0..self.random.usize(0..3).min(depth) {
            if self.random.bool() {
                self.diamond(depth - 1)
            } else {
                self.branch_loop(depth - 1)
            }
            self.statements(depth - 1);
        }
    }

    fn diamond(&mut self, depth: usize) {
        let (count, coin, side, join, scope) =
            (self.random.usize(1..3), self.coin(), self.label(), self.label(), self.buffers.len());
        let direct = self.typed_picks(count);
        emit!(self, "cf.cond_br {coin}, {side}, {join}({direct})\n{side}:");
        self.graph(depth);
        let (passed, joined) = (self.typed_picks(count), self.names(count));
        emit!(self, "cf.br {join}({passed})\n{join}({}):", typed(&joined));
        self.buffers.splice(scope.., joined);
    }

    fn branch_loop(&mut self, depth: usize) {
        let (count, head, exit) = (self.random.usize(1..3), self.label(), self.label());
        let (first, carried) = (self.typed_picks(count), self.names(count));
        emit!(self, "cf.br {head}({first})\n{head}({}):", typed(&carried));
        self.buffers.extend(carried);
        self.graph(depth);
        let (coin, next) = (self.coin(), self.typed_picks(count));
        emit!(self, "cf.cond_br {coin}, {head}({next}), {exit}\n{exit}:");
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.random.usize(0..3 + depth) {
            match self.random.usize(0..if depth == 0 { 9 } else { 14 }) {
                0 | 1 => self.allocate(),
                2 => self.print(),
                3 => self.compute(),
                4 => self.copy(),
                5 => self.alias(),
                6 => self.scratch(),
                7 | 8 if self.style == Style::Writes => self.write(),
                7 | 8 => self.call(),
                _ => self.nest(depth - 1),
            }
        }
    }

    /// Allocates, and returns the buffer, which is not in scope yet.
    fn fresh(&mut self) -> String {
        let buffer = self.name();
        emit!(self, "{buffer} = memref.alloc() : {BUFFER}");
        buffer
    }

    fn filled(&mut self) -> String {
        let (buffer, number) = (self.fresh(), self.number());
        emit!(self, "linalg.fill ins({number} : i32) outs({buffer} : {BUFFER})");
        buffer
    }

    fn allocate(&mut self) {
        let buffer = self.filled();
        self.buffers.push(buffer);
    }

    fn scratch(&mut self) {
        let buffer = self.filled();
        self.show(&buffer);
        emit!(self, "memref.dealloc {buffer} : {BUFFER}");
    }

    fn compute(&mut self) {
        let (result, inputs) = (self.fresh(), self.typed_picks(2));
        emit!(self, "linalg.add ins({inputs}) outs({result} : {BUFFER})");
        self.buffers.push(result);
    }

    fn copy(&mut self) {
        let (source, copy) = (self.pick(), self.fresh());
        emit!(self, "memref.copy {source}, {copy} : {BUFFER} to {BUFFER}");
        self.buffers.push(copy);
    }

    fn write(&mut self) {
        let (target, number, [part, view]) = (self.pick(), self.number(), std::array::from_fn(|_| self.name()));
        emit!(
            self,
            "{part} = memref.alloc() : memref<2xi32>\nlinalg.fill ins({number} : i32) outs({part} : memref<2xi32>)"
        );
        if self.random.bool() {
            self.print();
        }
        emit!(self, "{view} = memref.subview {target}[1] [2] [1] : {BUFFER} to {HALF}");
        emit!(self, "memref.copy {part}, {view} : memref<2xi32> to {HALF}");
    }

    fn print(&mut self) {
        let buffer = self.pick();
        self.show(&buffer);
    }

    fn show(&mut self, buffer: &str) {
        let element = self.name();
        emit!(self, "{element} = memref.load {buffer}[%c1] : {BUFFER}\nvector.print {element} : i32");
    }

    fn alias(&mut self) {
        let (alias, source) = (self.name(), self.pick());
        match self.random.usize(0..5) {
            0 => emit!(self, "{alias} = memref.get_global @table : {BUFFER}"),
            1 => emit!(self, "{alias} = memref.assume_alignment {source}, 4 : {BUFFER}"),
            _ => {
                let (coin, other) = (self.coin(), self.pick());
                emit!(self, "{alias} = arith.select {coin}, {source}, {other} : {BUFFER}");
            }
        }
        self.buffers.push(alias);
    }

    fn call(&mut self) {
        let Some(callee) = self.random.choice(0..self.functions.len()) else { return };
        let (inputs, outputs) = self.functions[callee];
        let (arguments, results) = (self.picks(inputs), self.names(outputs));
        emit!(
            self,
            "{} = func.call @f{callee}({arguments}) : ({}) -> ({})",
            results.join(", "),
            types(inputs),
            types(outputs)
        );
        self.buffers.extend(results);
    }

    fn nest(&mut self, depth: usize) {
        let count = self.random.usize(1..4);
        let (results, carried, types) = (self.names(count), self.names(count), types(count));
        let (left, small) = (results.join(", "), self.small());
        let inits = carried.iter().map(|name| format!("{name} = {}", self.pick())).collect::<Vec<_>>().join(", ");
        match self.random.usize(0..7) {
            0 | 1 => {
                let coin = self.coin();
                self.region(&format!("{left} = scf.if {coin} -> ({types}) {{"), &[], count, |this| {
                    this.statements(depth)
                });
                self.region("else {", &[], count, |this| this.statements(depth));
            }
            2 | 3 => {
                let head = format!(
                    "{left} = scf.for {} = %c0 to {small} step %c1 iter_args({inits}) -> ({types}) {{",
                    self.name()
                );
                self.region(&head, &carried, count, |this| this.statements(depth));
            }
            4 => {
                emit!(self, "{left} = scf.index_switch {small} -> {types}");
                for head in ["case 0 {", "case 1 {", "default {"] {
                    self.region(head, &[], count, |this| this.statements(depth));
                }
            }
            5 => self
                .region(&format!("{left} = scf.execute_region -> ({types}) {{"), &[], count, |this| this.graph(depth)),
            _ => {
                emit!(self, "{left} = scf.while ({inits}) : ({types}) -> ({types}) {{");
                self.while_regions(carried, depth);
            }
        }
        self.buffers.extend(results);
    }

    fn region(&mut self, head: &str, arguments: &[String], count: usize, body: impl FnOnce(&mut Self)) {
        let scope = self.buffers.len();
        emit!(self, "{head}");
        self.buffers.extend_from_slice(arguments);
        body(self);
        let yielded = self.typed_picks(count);
        emit!(self, "scf.yield {yielded}\n}}");
        self.buffers.truncate(scope);
    }

    fn while_regions(&mut self, carried: Vec<String>, depth: usize) {
        let (scope, count) = (self.buffers.len(), carried.len());
        self.buffers.extend(carried);
        self.statements(depth);
        let (coin, passed, taken) = (self.coin(), self.typed_picks(count), self.names(count));
        self.buffers.truncate(scope);
        let head = format!("scf.condition({coin}) {passed}\n}} do {{\n^bb0({}):", typed(&taken));
        self.region(&head, &taken, count, |this| this.statements(depth));
    }
}
