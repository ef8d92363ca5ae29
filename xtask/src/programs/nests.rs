//! Kernels that pass data through buffers of several shapes, with the cases that make fusion hard.

use super::writer::{Writer, joined};

const SHAPES: [&[i64]; 5] = [&[24], &[4, 6], &[6, 4], &[2, 3, 4], &[2, 12]];
const FLAT: &str = "memref<24xi32>";

const SUPPORT: &str = "
func.func private @bump(%m: memref<24xi32>, %at: index) {
  %x = memref.load %m[%at] : memref<24xi32>
  %y = arith.addi %x, %x : i32
  memref.store %y, %m[%at] : memref<24xi32>
  return
}
func.func private @filled(%m: memref<24xi32>, %seed: i32) {
  affine.for %i = 0 to 24 {
    %n = arith.index_cast %i : index to i32
    %x = arith.muli %n, %seed : i32
    %y = arith.xori %x, %seed : i32
    affine.store %y, %m[%i] : memref<24xi32>
  }
  return
}
func.func private @show(%m: memref<24xi32>) {
  %v = affine.vector_load %m[0] : memref<24xi32>, vector<24xi32>
  vector.print %v : vector<24xi32>
  return
}";

#[derive(Clone)]
struct Buffer {
    name: String,
    ty: String,
    shape: Vec<i64>,
    /// The flat buffer that it views.
    root: String,
}

/// An affine expression with its least and greatest value.
#[derive(Clone)]
struct Term {
    text: String,
    low: i64,
    high: i64,
}

impl Term {
    fn new(text: String, low: i64, high: i64) -> Self {
        Self { text, low, high }
    }
}

struct Kernel<'a> {
    w: &'a mut Writer,
    /// One choice in this many is not the plain one.
    rarity: u32,
    shape: &'static [i64],
    buffers: Vec<Buffer>,
    scalars: Vec<String>,
    loops: Vec<Term>,
}

const ARGUMENTS: [&str; 3] = ["%a", "%b", "%c"];

pub(super) fn program(w: &mut Writer) {
    let rarity = w.choose(&[3, 6, 15]);
    let shape = w.choose(&SHAPES);
    w.line(SUPPORT);
    w.block(format_args!("func.func @kernel(%a: {FLAT}, %b: {FLAT}, %c: {FLAT}, %n: index, %k: i32)"), |w| {
        let buffers = ARGUMENTS.map(flat).to_vec();
        Kernel { w, rarity, shape, buffers, scalars: vec!["%k".into()], loops: Vec::new() }.body();
        w.line("return");
    });
    let third = if w.one_in(rarity) { "%a" } else { "%c" };
    w.block("func.func @main()", |w| {
        let n = w.rng.u32(..=2);
        w.line(format_args!("%n = arith.constant {n} : index"));
        for (name, number) in ARGUMENTS.iter().zip(3..) {
            w.line(format_args!("{name} = memref.alloca() : {FLAT}"));
            w.line(format_args!("%s{number} = arith.constant {number}7 : i32"));
            w.line(format_args!("call @filled({name}, %s{number}) : ({FLAT}, i32) -> ()"));
        }
        w.line(format_args!("call @kernel(%a, %b, {third}, %n, %s3) : ({FLAT}, {FLAT}, {FLAT}, index, i32) -> ()"));
        for name in ARGUMENTS {
            w.line(format_args!("call @show({name}) : ({FLAT}) -> ()"));
        }
        w.line("return");
    });
}

fn flat(name: &str) -> Buffer {
    Buffer { name: name.into(), ty: FLAT.into(), shape: vec![24], root: name.into() }
}

impl Kernel<'_> {
    /// Whether to leave the plain choice this time.
    fn deviates(&mut self) -> bool {
        self.w.one_in(self.rarity)
    }

    /// Now and then the number of one of `count` unusual cases, and otherwise `count`.
    fn unusual_case(&mut self, count: u32) -> u32 {
        if self.deviates() { self.w.rng.u32(..count) } else { count }
    }

    fn body(&mut self) {
        let is_repeated = self.deviates();
        if is_repeated {
            let time = self.w.fresh();
            self.w.open(format_args!("affine.for {time} = 0 to 2"));
        }
        (0..self.w.rng.u32(1..6)).for_each(|_| self.step());
        self.update(Some("%c"));
        if is_repeated {
            self.w.close();
        }
    }

    fn step(&mut self) {
        match self.w.rng.u32(..12) {
            0..5 => self.produce(),
            5 | 6 => self.reduce(),
            7 if self.deviates() => self.copy_vectors(),
            8 if self.deviates() => self.intrude(),
            _ => self.update(None),
        }
    }

    /// Mostly the latest buffer.
    fn root(&mut self) -> String {
        let at = if self.w.rng.bool() { self.buffers.len() - 1 } else { self.w.rng.usize(..self.buffers.len()) };
        self.buffers[at].root.clone()
    }

    /// `root` in some shape. With `may_be_partial`, now and then only some of it.
    fn view(&mut self, root: &str, may_be_partial: bool) -> Buffer {
        if may_be_partial && self.deviates() && self.deviates() {
            let ty = "memref<8xi32, strided<[2], offset: 3>>".to_owned();
            let name = self.w.temporary(format_args!("memref.subview {root}[3] [8] [2] : {FLAT} to {ty}"));
            return Buffer { name, ty, shape: vec![8], root: root.into() };
        }
        let shape = if self.deviates() { SHAPES[self.w.rng.usize(..5)] } else { self.shape };
        if shape.len() == 1 {
            return flat(root);
        }
        let ty = format!("memref<{}xi32>", joined(shape, "x"));
        let group = joined(0..shape.len(), ", ");
        let name = self.w.temporary(format_args!(
            "memref.expand_shape {root} [[{group}]] output_shape {shape:?} : {FLAT} into {ty}"
        ));
        Buffer { name, ty, shape: shape.into(), root: root.into() }
    }

    fn sources(&mut self) -> Vec<Buffer> {
        let roots: Vec<_> = (0..self.w.rng.u32(1..=2)).map(|_| self.root()).collect();
        // A buffer with just one reader may be recomputed or shrunk.
        if self.buffers.len() > 3
            && self.buffers.last().is_some_and(|last| roots.contains(&last.root))
            && self.w.rng.bool()
        {
            self.buffers.pop();
        }
        roots.iter().map(|root| self.view(root, true)).collect()
    }

    fn open(&mut self, bounds: &str, low: i64, high: i64) {
        let variable = self.w.fresh();
        self.w.open(format_args!("affine.for {variable} = {bounds}"));
        self.loops.push(Term::new(variable, low, high));
    }

    fn close_all(&mut self) {
        self.loops.drain(..).for_each(|_| self.w.close());
    }

    /// Bounds within `0 to size`.
    fn bounds(&mut self, size: i64) -> (String, i64, i64) {
        let outer = self.loops.last().map_or("%n".into(), |outer| outer.text.clone());
        match self.unusual_case(7) {
            0 => (format!("1 to {size}"), 1, size - 1),
            1 => (format!("0 to {}", size - 1), 0, size - 2),
            2 => (format!("{} to {size} step 2", self.w.rng.u32(..2)), 0, size - 1),
            3 => (format!("%n to {size}"), 0, size - 1),
            4 => (format!("0 to affine_map<()[n] -> (n + {})>()[%n]", size - 2), 0, size - 1),
            5 => (format!("0 to min affine_map<(i) -> (i + 1, {size})>({outer})"), 0, size - 1),
            6 => (format!("max affine_map<(i) -> (i - 1, 0)>({outer}) to {size}"), 0, size - 1),
            _ => (format!("0 to {size}"), 0, size - 1),
        }
    }

    /// Opens a loop for each dimension, and returns their variables in the order of the dimensions.
    fn open_nest(&mut self, shape: &[i64], is_whole: bool) -> Vec<Term> {
        let mut order: Vec<usize> = (0..shape.len()).collect();
        if self.deviates() {
            self.w.rng.shuffle(&mut order);
        }
        for &dimension in &order {
            let size = shape[dimension];
            let (bounds, low, high) = if is_whole { (format!("0 to {size}"), 0, size - 1) } else { self.bounds(size) };
            self.open(&bounds, low, high);
        }
        (0..shape.len())
            .map(|dimension| self.loops[order.iter().position(|&d| d == dimension).unwrap()].clone())
            .collect()
    }

    fn subscript(&mut self, Term { text, low, high }: Term, size: i64) -> String {
        let other = self.loops[self.w.rng.usize(..self.loops.len())].clone();
        let Term { text, low, high } = match self.unusual_case(7) {
            0 => Term::new(format!("{text} + 1"), low + 1, high + 1),
            1 => Term::new(format!("{text} - 1"), low - 1, high - 1),
            2 => Term::new(format!("{} - {text}", size - 1), size - 1 - high, size - 1 - low),
            3 => Term::new(format!("{text} floordiv 2"), low / 2, high / 2),
            4 => Term::new(format!("{text} + {}", other.text), low + other.low, high + other.high),
            5 => Term::new(format!("{text} + symbol(%n)"), low, high + 2),
            6 => Term::new("1".into(), 1, 1),
            _ => Term::new(text, low, high),
        };
        if low >= 0 && high < size { text } else { format!("({text}) mod {size}") }
    }

    fn address(&mut self, buffer: &Buffer, variables: &[Term]) -> String {
        let mut subscripts = Vec::new();
        for (dimension, &size) in buffer.shape.iter().enumerate() {
            let at = if self.deviates() { self.w.rng.usize(..variables.len()) } else { dimension % variables.len() };
            subscripts.push(self.subscript(variables[at].clone(), size));
        }
        format!("{}[{}] : {}", buffer.name, subscripts.join(", "), buffer.ty)
    }

    /// Mixes loads of `sources` into `start`, so that each value and their order show.
    fn compute(&mut self, start: String, sources: &[Buffer], variables: &[Term]) -> String {
        let twice = if self.deviates() { &sources[..1] } else { &[] };
        sources.iter().chain(twice).fold(start, |value, source| {
            let address = self.address(source, variables);
            let loaded = self.w.temporary(format_args!("affine.load {address}"));
            let scaled = self.w.temporary(format_args!("arith.muli {value}, %k : i32"));
            self.w.temporary(format_args!("arith.addi {scaled}, {loaded} : i32"))
        })
    }

    fn scalar(&mut self) -> String {
        self.scalars[self.w.rng.usize(..self.scalars.len())].clone()
    }

    /// Allocates a buffer and writes all of it, perhaps as a sum over a further loop.
    fn produce(&mut self) {
        let sources = self.sources();
        let start = self.scalar();
        let root = self.w.temporary(format_args!("memref.alloc() : {FLAT}"));
        let target = self.view(&root, false);
        let variables = self.open_nest(&target.shape, true);
        let address =
            format!("{}[{}] : {}", target.name, joined(variables.iter().map(|term| &term.text), ", "), target.ty);
        let mut value = self.compute(start, &sources, &variables);
        if self.deviates() {
            self.w.line(format_args!("affine.store {value}, {address}"));
            self.open("0 to 3", 0, 2);
            let sum = self.w.temporary(format_args!("affine.load {address}"));
            value = self.compute(sum, &sources, &self.loops.clone()[1..]);
        }
        self.w.line(format_args!("affine.store {value}, {address}"));
        self.close_all();
        self.buffers.push(flat(&root));
    }

    fn update(&mut self, root: Option<&str>) {
        let sources = self.sources();
        let start = self.scalar();
        let root = root.map_or_else(|| self.root(), String::from);
        let target = self.view(&root, true);
        let variables = self.open_nest(&target.shape, false);
        if self.deviates() {
            self.open("0 to 2", 0, 1);
        }
        let value = self.compute(start, &sources, &variables);
        let address = self.address(&target, &variables);
        let store = format!("affine.store {value}, {address}");
        let outer = &self.loops[0].text.clone();
        match self.unusual_case(8) {
            0 => self.w.line(format_args!("affine.if affine_set<(i) : (i - 1 >= 0)>({outer}) {{\n{store}\n}}")),
            1 => {
                let header = format!("affine.if affine_set<(i) : (i mod 2 == 0)>({outer})");
                self.w.line(format_args!("{header} {{\n}} else {{\n{store}\n}}"));
            }
            2 => self.w.line(format_args!("vector.print {value} : i32\n{store}")),
            3 => self.w.line(format_args!("{store}\nfunc.call @bump({root}, {outer}) : ({FLAT}, index) -> ()")),
            _ => self.w.line(&store),
        }
        self.close_all();
    }

    /// A loop whose result later nests may use.
    fn reduce(&mut self) {
        let sources = self.sources();
        let start = self.scalar();
        let (bounds, low, high) = self.bounds(self.shape[0]);
        let variable = self.w.fresh();
        let sum = self.w.fresh();
        let total = self.w.fresh();
        self.w.open(format_args!("{total} = affine.for {variable} = {bounds} iter_args({sum} = {start}) -> i32"));
        self.loops.push(Term::new(variable, low, high));
        let value = self.compute(sum, &sources, &self.loops.clone());
        self.w.line(format_args!("affine.yield {value} : i32"));
        self.close_all();
        self.w.line(format_args!("vector.print {total} : i32"));
        if self.deviates() {
            self.scalars.push(total);
        }
    }

    fn copy_vectors(&mut self) {
        let source = self.root();
        let target = self.root();
        let shift = self.w.rng.u32(..3);
        self.open("0 to 20 step 4", 0, 16);
        let at = self.loops[0].text.clone();
        let vector =
            self.w.temporary(format_args!("affine.vector_load {source}[{at} + {shift}] : {FLAT}, vector<4xi32>"));
        self.w.line(format_args!("affine.vector_store {vector}, {target}[{at}] : {FLAT}, vector<4xi32>"));
        self.close_all();
    }

    /// An op between nests that touches a buffer without subscripts, or gives it a second name.
    fn intrude(&mut self) {
        let one = self.root();
        let other = self.root();
        if self.w.rng.bool() {
            return self.w.line(format_args!("func.call @bump({one}, %n) : ({FLAT}, index) -> ()"));
        }
        let is_odd = self.w.temporary("arith.index_cast %n : index to i1");
        let either = self.w.temporary(format_args!("arith.select {is_odd}, {one}, {other} : {FLAT}"));
        self.buffers.push(flat(&either));
    }
}
