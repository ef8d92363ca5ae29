//! The layers of neural networks as programs, at sizes that a seed picks.

use std::fmt::Write;

use fastrand::Rng;
use tessir_analysis::array::Array;

/// A function `@f` and arguments for it.
pub struct Program {
    pub text: String,
    pub arguments: Vec<Array>,
}

/// A dimension is named by a letter. It is dynamic if the seed says so, and may then have no elements.
#[derive(Clone)]
struct Dim {
    size: usize,
    /// The value that holds a dynamic size.
    value: Option<String>,
}

#[derive(Clone)]
pub struct Tensor {
    name: String,
    dims: Vec<Dim>,
    element: &'static str,
}

pub struct Net {
    rng: Rng,
    dims: Vec<(char, Dim)>,
    parameters: Vec<String>,
    arguments: Vec<Array>,
    body: String,
    values: usize,
}

impl Tensor {
    fn ty(&self) -> String {
        let dims = self.dims.iter().map(|dim| if dim.value.is_some() { "?x".into() } else { format!("{}x", dim.size) });
        format!("tensor<{}{}>", dims.collect::<String>(), self.element)
    }
}

const MULTIPLY_ADD: &str = "%p = arith.mulf %a, %b : f32\n%r = arith.addf %out, %p : f32";
const ADD: &str = "%r = arith.addf %a, %b : f32";
const SUM: &str = "%r = arith.addf %a, %out : f32";
const MAXIMUM: &str = "%r = arith.maximumf %a, %out : f32";
const BIAS_AND_RELU: &str = "%s = arith.addf %a, %b : f32\n%z = arith.constant 0.0 : f32
    %positive = arith.cmpf ugt, %s, %z : f32\n%r = arith.select %positive, %s, %z : f32";
const MINUS_INFINITY: &str = "0xFF800000";

impl Net {
    fn emit(&mut self, op: &str) -> String {
        self.values += 1;
        writeln!(self.body, "%v{} = {op}", self.values).unwrap();
        format!("%v{}", self.values)
    }

    fn fixed(&mut self, letter: char, sizes: &[usize]) -> usize {
        let size = sizes[self.rng.usize(..sizes.len())];
        self.dims.push((letter, Dim { size, value: None }));
        size
    }

    /// As [`fixed`](Self::fixed), but the size may be dynamic. It must be that of an input.
    fn free(&mut self, letter: char, sizes: &[usize]) {
        let size = self.fixed(letter, sizes);
        if self.rng.u8(..3) == 0 {
            let size = if self.rng.u8(..8) == 0 { 0 } else { size };
            self.dims.last_mut().unwrap().1 = Dim { size, value: Some(format!("%size_{letter}")) };
        }
    }

    fn dims(&self, letters: &str) -> Vec<Dim> {
        letters.chars().map(|letter| self.dims.iter().rfind(|(known, _)| *known == letter).unwrap().1.clone()).collect()
    }

    fn numbers(&mut self, dims: &[Dim]) -> Vec<f32> {
        (0..dims.iter().map(|dim| dim.size).product()).map(|_| self.rng.f32() * 2.0 - 1.0).collect()
    }

    fn input(&mut self, letters: &str) -> Tensor {
        let tensor = Tensor { name: format!("%in{}", self.parameters.len()), dims: self.dims(letters), element: "f32" };
        let numbers = self.numbers(&tensor.dims);
        self.arguments.push(Array::new(&tensor.dims.iter().map(|dim| dim.size).collect::<Vec<_>>(), numbers).unwrap());
        self.parameters.push(format!("{}: {}", tensor.name, tensor.ty()));
        for (position, dim) in tensor.dims.iter().enumerate() {
            if let Some(value) = dim.value.as_ref().filter(|value| !self.body.contains(&format!("{value} ="))) {
                let position = self.emit(&format!("arith.constant {position} : index"));
                writeln!(self.body, "{value} = tensor.dim {}, {position} : {}", tensor.name, tensor.ty()).unwrap();
            }
        }
        tensor
    }

    /// A constant, in half of the programs one of `bf16` numbers; or an input if a size is dynamic.
    fn weights(&mut self, letters: &str) -> Tensor {
        let mut tensor = Tensor { name: String::new(), dims: self.dims(letters), element: "f32" };
        if tensor.dims.iter().any(|dim| dim.value.is_some()) {
            return self.input(letters);
        }
        let kept = if self.rng.bool() { u32::MAX } else { 0xFFFF_0000 };
        let numbers = self.numbers(&tensor.dims).into_iter();
        let hex: String = numbers.map(|number| format!("{:08X}", (number.to_bits() & kept).swap_bytes())).collect();
        tensor.name = self.emit(&format!("arith.constant dense<\"0x{hex}\"> : {}", tensor.ty()));
        tensor
    }

    /// Random bytes in the place of `bytes`, if its sizes are static.
    fn constant_like(&mut self, bytes: Tensor) -> Tensor {
        if bytes.dims.iter().any(|dim| dim.value.is_some()) {
            return bytes;
        }
        let hex: String =
            (0..bytes.dims.iter().map(|dim| dim.size).product()).map(|_| format!("{:02X}", self.rng.u8(..))).collect();
        Tensor { name: self.emit(&format!("arith.constant dense<\"0x{hex}\"> : {}", bytes.ty())), ..bytes }
    }

    fn empty(&mut self, letters: &str, element: &'static str) -> Tensor {
        let mut tensor = Tensor { name: String::new(), dims: self.dims(letters), element };
        let sizes: Vec<_> = tensor.dims.iter().filter_map(|dim| dim.value.clone()).collect();
        tensor.name = self.emit(&format!("tensor.empty({}) : {}", sizes.join(", "), tensor.ty()));
        tensor
    }

    /// A generic op. `maps` has the subscripts of each input and then of the output, as in `m k, k n, m n`. The body
    /// takes `%a`, `%b`, `%c` and `%out`, and gives `%r`. A reduction has a `start`.
    fn generic(&mut self, maps: &str, inputs: &[&Tensor], start: Option<&str>, body: &str) -> Tensor {
        let output = maps.rsplit(',').next().unwrap().replace(' ', "");
        let element = ["i1", "i8", "i32"]
            .into_iter()
            .find(|element| body.ends_with(element) || body.ends_with(&format!("// {element}")));
        let mut init = self.empty(&output, element.unwrap_or("f32"));
        if let Some(start) = start {
            let start = self.emit(&format!("arith.constant {start} : {}", init.element));
            let ty = init.ty();
            init.name =
                self.emit(&format!("linalg.fill ins({start} : {}) outs({} : {ty}) -> {ty}", init.element, init.name));
        }
        let mut loops: Vec<char> = output.chars().collect();
        maps.chars()
            .filter(char::is_ascii_lowercase)
            .for_each(|letter| loops.extend((!loops.contains(&letter)).then_some(letter)));
        let list = |items: Vec<String>| items.join(", ");
        let names = list(loops.iter().map(char::to_string).collect());
        let maps = list(
            maps.split(',')
                .map(|map| format!("affine_map<({names}) -> ({})>", map.trim().replace(' ', ", ")))
                .collect(),
        );
        let kinds = list(
            (0..loops.len())
                .map(|at| if at < output.len() { "\"parallel\"" } else { "\"reduction\"" }.into())
                .collect(),
        );
        let values = list(inputs.iter().map(|input| input.name.clone()).collect());
        let types = list(inputs.iter().map(|input| input.ty()).collect());
        let elements =
            list(inputs.iter().zip('a'..).map(|(input, name)| format!("%{name}: {}", input.element)).collect());
        let Tensor { name, element, .. } = &init;
        let name = self.emit(&format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} ins({values} : {types}) outs({name} : {0}) {{
            ^bb0({elements}, %out: {element}):\n{body}\nlinalg.yield %r : {element}\n}} -> {0}",
            init.ty()
        ));
        Tensor { name, ..init }
    }

    fn product(&mut self, maps: &str, left: &Tensor, right: &Tensor) -> Tensor {
        self.generic(maps, &[left, right], Some("0.0"), MULTIPLY_ADD)
    }

    /// An op with one tensor operand. `form` has `{from}` and `{to}` for the types.
    fn view(&mut self, form: &str, source: &Tensor, letters: &str) -> Tensor {
        let result = Tensor { dims: self.dims(letters), ..source.clone() };
        let sizes: Vec<_> = result.dims.iter().map(|dim| dim.value.clone().unwrap_or(dim.size.to_string())).collect();
        let op = form.replace("{it}", &source.name).replace("{from}", &source.ty()).replace("{to}", &result.ty());
        Tensor { name: self.emit(&op.replace("{sizes}", &sizes.join(", "))), ..result }
    }

    /// Adds a pixel on each side of the last two dimensions.
    fn pad(&mut self, image: &Tensor, value: &str, letters: &str) -> Tensor {
        let value = self.emit(&format!("arith.constant {value} : f32"));
        let form = format!(
            "tensor.pad {{it}} low[0, 0, 1, 1] high[0, 0, 1, 1] {{
            ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):\ntensor.yield {value} : f32\n}} : {{from}} to {{to}}"
        );
        self.view(&form, image, letters)
    }
}

pub type Layer = fn(&mut Net) -> Tensor;

pub fn program(layer: Layer, seed: u64) -> Program {
    let rng = Rng::with_seed(seed);
    let mut net =
        Net { rng, dims: Vec::new(), parameters: Vec::new(), arguments: Vec::new(), body: String::new(), values: 0 };
    let result = layer(&mut net);
    let ty = result.ty();
    let text = format!(
        "func.func @f({}) -> {ty} {{\n{}return {} : {ty}\n}}",
        net.parameters.join(", "),
        net.body,
        result.name
    );
    Program { text, arguments: net.arguments }
}

/// Two dense layers and a residual, with the weights in either order.
pub fn dense(net: &mut Net) -> Tensor {
    net.free('m', &[1, 2, 7, 13, 50]);
    net.free('k', &[1, 3, 17]);
    net.free('n', &[1, 5, 16, 37]);
    let x = net.input("mk");
    let (up, maps) =
        if net.rng.bool() { (net.weights("nk"), "m k, n k, m n") } else { (net.weights("kn"), "m k, k n, m n") };
    let bias = net.weights("n");
    let wide = net.product(maps, &x, &up);
    let wide = net.generic("m n, n, m n", &[&wide, &bias], None, BIAS_AND_RELU);
    let down = net.weights("kn");
    let narrow = net.product("m n, k n, m k", &wide, &down);
    net.generic("m k, m k, m k", &[&narrow, &x], None, ADD)
}

/// A product of two variables that is large enough for blocks and threads, with any of its matrices transposed.
pub fn large_product(net: &mut Net) -> Tensor {
    let [rows, steps, columns] = if net.rng.bool() { [263, 19, 11] } else { [19, 67, 53] };
    net.free('m', &[rows]);
    net.free('k', &[steps]);
    net.free('n', &[columns]);
    let [left, right, result] = [["mk", "km"], ["kn", "nk"], ["mn", "nm"]].map(|orders| orders[net.rng.usize(..2)]);
    let maps = [left, right, result].map(|letters| format!("{} {}", &letters[..1], &letters[1..])).join(", ");
    let left = net.input(left);
    let right = if net.rng.bool() { net.input(right) } else { net.weights(right) };
    net.product(&maps, &left, &right)
}

/// Attention with a mask, whose heads are split and merged by reshapes.
pub fn attention(net: &mut Net) -> Tensor {
    net.free('b', &[1, 2]);
    net.free('q', &[1, 5, 53]);
    net.free('t', &[1, 7, 19]);
    let width = net.fixed('h', &[1, 3]) * net.fixed('d', &[1, 4, 5]);
    net.fixed('e', &[width]);
    let split = "tensor.expand_shape {it} [[0], [1], [2, 3]] output_shape [{sizes}] : {from} into {to}";
    let [queries, keys, values] = [("bqe", "bqhd"), ("bte", "bthd"), ("bte", "bthd")].map(|(whole, heads)| {
        let input = net.input(whole);
        net.view(split, &input, heads)
    });
    let limits = net.input("qt");
    let is_seen = net.generic(
        "q t, q t",
        &[&limits],
        None,
        "%z = arith.constant -0.7 : f32\n%r = arith.cmpf ogt, %a, %z : f32 // i1",
    );
    let scores = net.product("b q h d, b t h d, b h q t", &queries, &keys);
    let mask = format!("%hidden = arith.constant {MINUS_INFINITY} : f32\n%r = arith.select %b, %a, %hidden : f32");
    let scores = net.generic("b h q t, q t, b h q t", &[&scores, &is_seen], None, &mask);
    let greatest = net.generic("b h q t, b h q", &[&scores], Some(MINUS_INFINITY), MAXIMUM);
    let exp = "%s = arith.subf %a, %b : f32\n%r = math.exp %s : f32";
    let powers = net.generic("b h q t, b h q, b h q t", &[&scores, &greatest], None, exp);
    let sums = net.generic("b h q t, b h q", &[&powers], Some("0.0"), SUM);
    let shares = net.generic("b h q t, b h q, b h q t", &[&powers, &sums], None, "%r = arith.divf %a, %b : f32");
    let mixed = net.product("b h q t, b t h d, b h q d", &shares, &values);
    let mixed = net.generic("b h q d, b q h d", &[&mixed], None, "%r = arith.negf %a : f32");
    let merged = net.view("tensor.collapse_shape {it} [[0], [1], [2, 3]] : {from} into {to}", &mixed, "bqe");
    net.fixed('n', &[3]);
    let weights = net.weights("ne");
    net.product("b q e, n e, b q n", &merged, &weights)
}

/// A layer norm, along the rows or the columns.
pub fn norm(net: &mut Net) -> Tensor {
    net.free('m', &[1, 3, 37]);
    net.free('k', &[1, 7, 16, 131]);
    let (letters, all) = if net.rng.bool() { ("mk", "m k") } else { ("km", "k m") };
    let x = net.input(letters);
    let sums = net.generic(&format!("{all}, m"), &[&x], Some("0.0"), SUM);
    let centre = "%n = arith.constant 50.0 : f32\n%mean = arith.divf %b, %n : f32\n%r = arith.subf %a, %mean : f32";
    let centred = net.generic(&format!("{all}, m, {all}"), &[&x, &sums], None, centre);
    let squares = net.generic(&format!("{all}, {all}, m"), &[&centred, &centred], Some("0.5"), MULTIPLY_ADD);
    let scale = "%s = math.rsqrt %b : f32\n%p = arith.mulf %a, %s : f32\n%r = math.tanh %p : f32";
    net.generic(&format!("{all}, m, {all}"), &[&centred, &squares], None, scale)
}

/// Two padded convolutions, one of them depthwise, then a residual and a pooling.
pub fn convolutions(net: &mut Net) -> Tensor {
    net.free('n', &[1, 2]);
    net.fixed('c', &[1, 3]);
    net.fixed('f', &[1, 5, 9]);
    let height = net.fixed('y', &[1, 4, 5]);
    let width = net.fixed('x', &[2, 7]);
    for (letter, size) in
        [('u', height + 2), ('v', width + 2), ('i', 3), ('j', 3), ('p', height.div_ceil(2)), ('q', width.div_ceil(2))]
    {
        net.fixed(letter, &[size]);
    }
    let image = net.input("ncyx");
    let padded = net.pad(&image, "0.0", "ncuv");
    let filters = if net.rng.u8(..4) == 0 { net.input("fcij") } else { net.weights("fcij") };
    let bias = net.weights("f");
    let features = net.product("n c y+i x+j, f c i j, n f y x", &padded, &filters);
    let features = net.generic("n f y x, f, n f y x", &[&features, &bias], None, BIAS_AND_RELU);
    let padded = net.pad(&features, "0.0", "nfuv");
    let filters = net.weights("fij");
    let blurred = net.product("n f y+i x+j, f i j, n f y x", &padded, &filters);
    let sum = net.generic("n f y x, n f y x, n f y x", &[&blurred, &features], None, ADD);
    let padded = net.pad(&sum, MINUS_INFINITY, "nfuv");
    let window = net.empty("ij", "f32");
    net.generic("n f 2*p+i 2*q+j, i j, n f p q", &[&padded, &window], Some(MINUS_INFINITY), MAXIMUM)
}

/// A convolution that is wide enough for Winograd's form, with an epilogue.
pub fn wide_convolution(net: &mut Net) -> Tensor {
    net.free('n', &[1]);
    net.fixed('c', &[32]);
    net.fixed('f', &[32, 35]);
    let height = net.fixed('y', &[4, 6]);
    for (letter, size) in [('x', 8), ('u', height + 2), ('v', 10), ('i', 3), ('j', 3)] {
        net.fixed(letter, &[size]);
    }
    let image = net.input("ncyx");
    let padded = net.pad(&image, "0.0", "ncuv");
    let filters = net.weights("fcij");
    let bias = net.weights("f");
    let features = net.generic("n c y+i x+j, f c i j, n f y x", &[&padded, &filters], Some("0.25"), MULTIPLY_ADD);
    net.generic("n f y x, f, n f y x", &[&features, &bias], None, BIAS_AND_RELU)
}

/// A product, a batch norm whose variances are constants, and a residual.
pub fn normalised(net: &mut Net) -> Tensor {
    net.free('m', &[1, 7]);
    net.fixed('k', &[2, 9]);
    net.fixed('n', &[2, 19]);
    let x = net.input("mk");
    let residual = net.input("mn");
    let (weights, maps) =
        if net.rng.bool() { (net.weights("nk"), "m k, n k, m n") } else { (net.weights("kn"), "m k, k n, m n") };
    let mut y = net.generic(maps, &[&x, &weights], Some("0.25"), MULTIPLY_ADD);
    // With the lesser epsilon, some variances are negative, and their scales are NaNs.
    let epsilon = if net.rng.u8(..4) == 0 { 0.1 } else { 1.5 };
    let root = format!("%e = arith.constant {epsilon} : f32\n%s = arith.addf %a, %e : f32\n%r = math.sqrt %s : f32");
    let variances = net.weights("n");
    let deviations = net.generic("n, n", &[&variances], None, &root);
    let steps =
        [("subf", net.weights("n")), ("divf", deviations), ("mulf", net.weights("n")), ("addf", net.weights("n"))];
    for (op, constants) in steps {
        let operands = if op != "divf" && net.rng.u8(..4) == 0 { "%b, %a" } else { "%a, %b" };
        y = net.generic("m n, n, m n", &[&y, &constants], None, &format!("%r = arith.{op} {operands} : f32"));
    }
    net.generic("m n, m n, m n", &[&y, &residual], None, ADD)
}

/// A product of bytes, into 32 bits.
pub fn quantised(net: &mut Net) -> Tensor {
    net.free('m', &[1, 7, 40]);
    net.free('k', &[1, 6, 8, 19]);
    net.free('n', &[3, 16, 21]);
    let quantise = "%s = arith.constant 127.0 : f32\n%p = arith.mulf %a, %s : f32\n%r = arith.fptosi %p : f32 to i8";
    let [left, right] = [("mk", "m k, m k"), ("kn", "k n, k n")].map(|(letters, maps)| {
        let input = net.input(letters);
        net.generic(maps, &[&input], None, quantise)
    });
    let right = if net.rng.bool() { right } else { net.constant_like(right) };
    let step = "%u = arith.extui %a : i8 to i32\n%zero = arith.constant 131 : i32\n%x = arith.subi %u, %zero : i32
        %y = arith.extsi %b : i8 to i32\n%p = arith.muli %x, %y : i32\n%r = arith.addi %out, %p : i32";
    let sums = net.generic("m k, k n, m n", &[&left, &right], Some("0"), step);
    net.generic("m n, m n", &[&sums], None, "%r = arith.sitofp %a : i32 to f32")
}

/// A step of a decoder: the cache grows by a token, and a slice of it is read.
pub fn cached(net: &mut Net) -> Tensor {
    net.free('b', &[1, 3]);
    let length = net.fixed('t', &[2, 9, 20]);
    net.fixed('d', &[4, 11]);
    for (letter, size) in [('o', 1), ('u', length + 1), ('s', length / 2)] {
        net.fixed(letter, &[size]);
    }
    let past = net.input("btd");
    let token = net.input("bod");
    let append = format!("tensor.concat dim(1) {{it}}, {} : ({{from}}, {}) -> {{to}}", token.name, token.ty());
    let cache = net.view(&append, &past, "bud");
    let odd = net.view("tensor.extract_slice {it}[0, 1, 0] [{sizes}] [1, 2, 1] : {from} to {to}", &cache, "bsd");
    net.product("b o d, b s d, b o s", &token, &odd)
}
