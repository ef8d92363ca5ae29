//! Seeded random models: chains of the structured ops, pads and reshapes that front ends emit.
//!
//! `@main` prints a hash of the bits of two results, so a float that is rounded differently shows.

use std::fmt::{self, Write};

use fastrand::Rng;

/// The value of every dynamic size.
const DYNAMIC_SIZE: usize = 3;
/// An op that could make a tensor larger is tried only below this, which keeps the interpreter quick.
const SMALL: usize = 150;

#[derive(Clone, Copy, PartialEq)]
enum Size {
    Static(usize),
    Dynamic,
}

#[derive(Clone)]
struct Tensor {
    name: String,
    shape: Vec<Size>,
}

/// An operand of a generic op, with the results of its indexing map.
type Indexed = (Tensor, Vec<String>);

impl Size {
    fn value(self) -> usize {
        if let Self::Static(size) = self { size } else { DYNAMIC_SIZE }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Static(size) = self { write!(f, "{size}") } else { write!(f, "?") }
    }
}

fn type_of(shape: &[Size], element: &str) -> String {
    format!("tensor<{}{element}>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

fn commas(items: impl IntoIterator<Item: ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn dims(positions: impl IntoIterator<Item = usize>) -> Vec<String> {
    positions.into_iter().map(|position| format!("d{position}")).collect()
}

impl Tensor {
    fn ty(&self) -> String {
        type_of(&self.shape, "f32")
    }

    fn rank(&self) -> usize {
        self.shape.len()
    }

    fn count(&self) -> usize {
        self.shape.iter().map(|size| size.value()).product()
    }

    /// Indexed by the first loops, in order.
    fn in_order(&self) -> Indexed {
        (self.clone(), dims(0..self.rank()))
    }

    /// The shape with another size at `dim`.
    fn resized(&self, dim: usize, size: usize) -> Vec<Size> {
        let mut shape = self.shape.clone();
        shape[dim] = Size::Static(size);
        shape
    }
}

struct Model {
    rng: Rng,
    text: String,
    names: usize,
    tensors: Vec<Tensor>,
}

pub fn program(seed: u64) -> String {
    let mut model = Model { rng: Rng::with_seed(seed), text: String::new(), names: 0, tensors: Vec::new() };
    let mut tensor = model.input();
    for _ in 0..model.rng.usize(3..12) {
        model.tensors.push(tensor.clone());
        tensor = model.layer(&tensor).unwrap_or(tensor);
    }
    let other = model.rng.choice(model.tensors.clone()).filter(|_| model.rng.bool());
    [Some(tensor), other].iter().flatten().for_each(|tensor| model.print_hash(tensor));
    format!(
        "func.func @model(%n: index) {{\n%zero = arith.constant 0.0 : f32\n%fill = arith.constant -0.7 : f32\n{}return\n}}
        func.func @main() {{\n%n = arith.constant {DYNAMIC_SIZE} : index\ncall @model(%n) : (index) -> ()\nreturn\n}}\n",
        model.text
    )
}

impl Model {
    fn define(&mut self, op: impl fmt::Display) -> String {
        self.names += 1;
        writeln!(self.text, "%v{} = {op}", self.names).unwrap();
        format!("%v{}", self.names)
    }

    fn tensor(&mut self, shape: &[Size], op: impl fmt::Display) -> Tensor {
        Tensor { name: self.define(format_args!("{op} {}", type_of(shape, "f32"))), shape: shape.to_vec() }
    }

    fn empty(&mut self, shape: &[Size]) -> Tensor {
        let sizes = commas(shape.iter().filter(|&&size| size == Size::Dynamic).map(|_| "%n"));
        self.tensor(shape, format_args!("tensor.empty({sizes}) :"))
    }

    fn weights(&mut self, sizes: &[usize]) -> Tensor {
        let bytes = (0..sizes.iter().product()).flat_map(|_: usize| (self.rng.f32() * 2.0 - 1.0).to_le_bytes());
        let hex: String = bytes.map(|byte| format!("{byte:02X}")).collect();
        let shape: Vec<_> = sizes.iter().map(|&size| Size::Static(size)).collect();
        self.tensor(&shape, format_args!("arith.constant dense<\"0x{hex}\"> :"))
    }

    /// What a reduction starts from: a fill, or an earlier tensor.
    fn start(&mut self, shape: &[Size]) -> Tensor {
        self.earlier(shape).filter(|_| self.rng.bool()).unwrap_or_else(|| {
            let Tensor { name, .. } = self.empty(shape);
            self.tensor(shape, format_args!("linalg.fill ins(%fill : f32) outs({name} : {}) ->", type_of(shape, "f32")))
        })
    }

    fn earlier(&mut self, shape: &[Size]) -> Option<Tensor> {
        self.rng.choice(self.tensors.iter().filter(|tensor| tensor.shape == shape).collect::<Vec<_>>()).cloned()
    }

    /// The `body` computes `%result` from the inputs `%a0`, `%a1` and so on, and from `%out`.
    fn generic(&mut self, loops: usize, inputs: &[Indexed], init: Indexed, body: &str) -> Tensor {
        let all = || inputs.iter().chain([&init]);
        let maps = all().map(|(_, map)| format!("affine_map<({}) -> ({})>", commas(dims(0..loops)), commas(map)));
        let kind = |dim| if init.1.contains(&dim) { "\"parallel\"" } else { "\"reduction\"" };
        let (names, types) = (commas(inputs.iter().map(|it| &it.0.name)), commas(inputs.iter().map(|it| it.0.ty())));
        let op = format!(
            "linalg.generic {{indexing_maps = [{}], iterator_types = [{}]}} {} outs({} : {}) {{
            ^bb0({}%out: f32):\n{body}\nlinalg.yield %result : f32\n}} ->",
            commas(maps),
            commas(dims(0..loops).into_iter().map(kind)),
            if inputs.is_empty() { String::new() } else { format!("ins({names} : {types})") },
            init.0.name,
            init.0.ty(),
            (0..inputs.len()).map(|input| format!("%a{input}: f32, ")).collect::<String>(),
        );
        self.tensor(&init.0.shape, op)
    }

    fn input(&mut self) -> Tensor {
        let batch = self.rng.choice([Size::Dynamic, Size::Static(1), Size::Static(2), Size::Static(4)]).unwrap();
        let mut shape = vec![batch];
        shape.extend((0..self.rng.usize(..3)).map(|_| Size::Static(self.rng.usize(1..=4))));
        shape.push(if self.rng.u8(..8) == 0 { Size::Dynamic } else { Size::Static(self.rng.usize(2..=11)) });
        let mut body = "%x0 = arith.constant 0.3 : f32\n".to_owned();
        for dim in 0..shape.len() {
            body += &format!("{}\n%s{dim} = arith.addf %x{dim}, %i{dim} : f32\n", counter(dim));
            body += &format!("%x{} = arith.mulf %s{dim}, %fill : f32\n", dim + 1);
        }
        let empty = self.empty(&shape);
        self.generic(shape.len(), &[], empty.in_order(), &format!("{body}%result = arith.negf %x{} : f32", shape.len()))
    }

    /// A random op on `x`, unless the one that is drawn does not apply.
    fn layer(&mut self, x: &Tensor) -> Option<Tensor> {
        let (dim, may_grow) = (self.rng.usize(..x.rank()), x.count() < SMALL);
        let size = Some(x.shape[dim]).filter(|&size| size != Size::Dynamic).map(Size::value);
        match self.rng.u8(..13) {
            0..=2 => Some(self.elementwise(x, dim)),
            3 => Some(self.transpose(x)),
            4..=6 if may_grow => Some(self.contract(x, dim, size?)),
            7 => Some(self.pool(x, dim, size?)),
            8 => Some(self.reduce(x, dim)),
            9 if may_grow => Some(self.pad(x, dim, size?)),
            10 if may_grow => Some(self.concat(x, dim, size?)),
            11 => self.collapse(x, dim),
            _ => self.expand(x, dim, size?),
        }
    }

    fn elementwise(&mut self, x: &Tensor, dim: usize) -> Tensor {
        let other = match x.shape[dim] {
            Size::Static(size) if self.rng.bool() => (self.weights(&[size]), dims([dim])),
            _ => self.earlier(&x.shape).unwrap().in_order(),
        };
        let body = match self.rng.choice(["addf", "mulf", "subf", "maximumf", ""]).unwrap() {
            "" => format!("{}\n%result = arith.addf %a0, %i{dim} : f32", counter(dim)),
            op => format!("%result = arith.{op} %a0, %a1 : f32"),
        };
        let init = if self.rng.bool() { self.empty(&x.shape) } else { self.start(&x.shape) };
        self.generic(x.rank(), &[x.in_order(), other], init.in_order(), &body)
    }

    fn transpose(&mut self, x: &Tensor) -> Tensor {
        let mut order: Vec<_> = (0..x.rank()).collect();
        self.rng.shuffle(&mut order);
        self.permute(x, &order)
    }

    fn permute(&mut self, x: &Tensor, order: &[usize]) -> Tensor {
        let init = self.empty(&order.iter().map(|&dim| x.shape[dim]).collect::<Vec<_>>());
        let operands = format!("ins({} : {}) outs({} : {})", x.name, x.ty(), init.name, init.ty());
        Tensor { name: self.define(format_args!("linalg.transpose {operands} permutation = {order:?}")), ..init }
    }

    /// Slides a window along `dim` with loop `counter`. Returns the index, the output's size and the window's.
    fn window(&mut self, dim: usize, size: usize, counter: usize) -> (String, usize, usize) {
        let (stride, dilation) = (self.rng.usize(1..=3), self.rng.usize(1..=2));
        let length = self.rng.usize(1..=3.min((size - 1) / dilation + 1));
        let index = format!("d{dim} * {stride} + d{counter} * {dilation}");
        (index, (size - 1 - (length - 1) * dilation) / stride + 1, length)
    }

    /// A matrix product along `dim`, or a convolution whose channels lie along it.
    fn contract(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let (rank, outputs) = (x.rank(), self.rng.usize(1..=12));
        let (mut input, mut shape) = (x.in_order(), x.resized(dim, outputs));
        input.1[dim] = format!("d{rank}");
        let (mut sizes, mut loops) = (vec![outputs, size], vec![dim, rank]);
        if let Size::Static(width) = x.shape[rank - 1]
            && dim + 1 < rank
        {
            let (index, width, length) = self.window(rank - 1, width, rank + 1);
            (input.1[rank - 1], shape[rank - 1]) = (index, Size::Static(width));
            sizes.push(length);
            loops.push(rank + 1);
        }
        let mut weights = self.weights(&sizes);
        if self.rng.bool() {
            loops.reverse();
            weights = self.permute(&weights, &(0..sizes.len()).rev().collect::<Vec<_>>());
        }
        let (start, body) = (self.start(&shape), "%p = arith.mulf %a0, %a1 : f32\n%result = arith.addf %out, %p : f32");
        self.generic(rank + sizes.len() - 1, &[input, (weights, dims(loops))], start.in_order(), body)
    }

    fn pool(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let ((index, size, length), mut input) = (self.window(dim, size, x.rank()), x.in_order());
        input.1[dim] = index;
        let (window, start) = (self.empty(&[Size::Static(length)]), self.start(&x.resized(dim, size)));
        let body = format!("%result = arith.{} %out, %a0 : f32", self.rng.choice(["addf", "maximumf"]).unwrap());
        self.generic(x.rank() + 1, &[input, (window, dims([x.rank()]))], start.in_order(), &body)
    }

    /// Subtracts from `x` what it adds up to along `dim`, as a norm does. The sum depends on its order.
    fn reduce(&mut self, x: &Tensor, dim: usize) -> Tensor {
        let mut start = self.start(&x.resized(dim, 1)).in_order();
        start.1[dim] = "0".into();
        let body = format!(
            "{}\n%p = arith.mulf %out, %fill : f32\n%q = arith.addf %p, %a0 : f32\n%result = arith.addf %q, {} : f32",
            counter(dim),
            if self.rng.bool() { format!("%i{dim}") } else { "%zero".into() },
        );
        let (sum, empty) = (self.generic(x.rank(), &[x.in_order()], start.clone(), &body), self.empty(&x.shape));
        self.generic(x.rank(), &[x.in_order(), (sum, start.1)], empty.in_order(), "%result = arith.subf %a0, %a1 : f32")
    }

    fn pad(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let [mut low, mut high] = [vec![0; x.rank()], vec![0; x.rank()]];
        (low[dim], high[dim]) = (self.rng.usize(..3), self.rng.usize(..3));
        let indices = commas((0..x.rank()).map(|dim| format!("%i{dim}: index")));
        let body = format!("{{\n^bb0({indices}):\ntensor.yield %fill : f32\n}}");
        let op = format!("tensor.pad {} low{low:?} high{high:?} {body} : {} to", x.name, x.ty());
        self.tensor(&x.resized(dim, low[dim] + size + high[dim]), op)
    }

    fn concat(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let other = self.earlier(&x.shape).unwrap();
        let op = format!("tensor.concat dim({dim}) {}, {} : ({2}, {2}) ->", x.name, other.name, x.ty());
        self.tensor(&x.resized(dim, 2 * size), op)
    }

    fn collapse(&mut self, x: &Tensor, dim: usize) -> Option<Tensor> {
        let &[Size::Static(outer), Size::Static(inner)] = x.shape.get(dim..dim + 2)? else { return None };
        let mut shape = x.resized(dim, outer * inner);
        shape.remove(dim + 1);
        let op = format!("tensor.collapse_shape {} {} : {} into", x.name, groups(shape.len(), dim), x.ty());
        Some(self.tensor(&shape, op))
    }

    fn expand(&mut self, x: &Tensor, dim: usize, size: usize) -> Option<Tensor> {
        let outer = self.rng.choice([1, 2, 2, 3]).filter(|&outer| size.is_multiple_of(outer) && x.rank() < 5)?;
        let mut shape = x.resized(dim, size / outer);
        shape.insert(dim, Size::Static(outer));
        let (sizes, groups) = (commas(&shape).replace('?', "%n"), groups(x.rank(), dim));
        Some(self.tensor(
            &shape,
            format!("tensor.expand_shape {} {groups} output_shape [{sizes}] : {} into", x.name, x.ty()),
        ))
    }

    fn print_hash(&mut self, x: &Tensor) {
        let start = self.define("arith.constant dense<1> : tensor<i32>");
        let hash = self.define(format_args!(
            "linalg.reduce ins({} : {}) outs({start} : tensor<i32>) dimensions = [{}] (%a: f32, %hash: i32) {{
              %bits = arith.bitcast %a : f32 to i32
              %factor = arith.constant 31 : i32
              %scaled = arith.muli %hash, %factor : i32
              %next = arith.addi %scaled, %bits : i32
              linalg.yield %next : i32
            }}",
            x.name,
            x.ty(),
            commas(0..x.rank()),
        ));
        let hash = self.define(format_args!("tensor.extract {hash}[] : tensor<i32>"));
        writeln!(self.text, "vector.print {hash} : i32").unwrap();
    }
}

/// Defines `%iDIM`, the counter of a loop as a float.
fn counter(dim: usize) -> String {
    format!(
        "%c{dim} = linalg.index {dim} : index
        %w{dim} = arith.index_cast %c{dim} : index to i32
        %i{dim} = arith.sitofp %w{dim} : i32 to f32"
    )
}

/// The reassociation of `count` groups, of which only the one at `pair` has two dimensions.
fn groups(count: usize, pair: usize) -> String {
    let group = |at: usize| format!("[{}]", commas(at + usize::from(at > pair)..=at + usize::from(at >= pair)));
    format!("[{}]", commas((0..count).map(group)))
}
