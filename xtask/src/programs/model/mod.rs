//! Models: graphs of the structured ops, pads and reshapes that front ends emit.
//!
//! `@main` prints a hash of the bits of each result, so a float that is rounded differently shows.

mod layers;
mod tensors;

use std::fmt::Display;

use tensors::{Indexed, LARGEST_DYNAMIC, Size, Tensor, dims, type_of};

use super::writer::{Writer, commas};

/// How large a model's tensors get.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    /// The most channels that a layer gives.
    channels: usize,
    /// The largest size of any other dimension of the input.
    side: usize,
    /// An op that could make a tensor larger is tried only below this many elements.
    elements: usize,
}

pub(super) const SMALL: Scale = Scale { channels: 12, side: 4, elements: 150 };
pub(super) const LARGE: Scale = Scale { channels: 70, side: 13, elements: 2_500 };

const CONSTANTS: &str = "%zero = arith.constant 0.0 : f32\n%fill = arith.constant -0.7 : f32";

struct Model<'a> {
    w: &'a mut Writer,
    scale: Scale,
    /// The layers' results so far.
    tensors: Vec<Tensor>,
}

pub(super) fn program(w: &mut Writer, scale: Scale) {
    let shape = input_shape(w, scale);
    let input = Tensor { name: "%input".into(), shape };
    let mut results = Vec::new();
    let body = w.capture(|w| results = Model { w, scale, tensors: Vec::new() }.layers(&input));
    let types = commas(results.iter().map(Tensor::ty));
    w.block(format_args!("func.func @model(%input: {}, %n: index) -> ({types})", input.ty()), |w| {
        w.line(CONSTANTS);
        w.line(body);
        w.line(format_args!("return {} : {types}", commas(results.iter().map(|result| &result.name))));
    });
    w.block("func.func @main()", |w| {
        w.line(CONSTANTS);
        let dynamic_size = w.choose(&[0, 1, 3, 3, LARGEST_DYNAMIC]);
        w.line(format_args!("%n = arith.constant {dynamic_size} : index"));
        let mut main = Model { w, scale, tensors: Vec::new() };
        let argument = main.ramp(&input.shape);
        results.iter_mut().for_each(|result| result.name = main.w.fresh());
        let names = commas(results.iter().map(|result| &result.name));
        main.w.line(format_args!(
            "{names} = call @model({}, %n) : ({}, index) -> ({types})",
            argument.name,
            input.ty()
        ));
        results.iter().chain([&argument]).for_each(|tensor| main.print_hash(tensor));
        w.line("return");
    });
}

fn input_shape(w: &mut Writer, scale: Scale) -> Vec<Size> {
    let mut shape = vec![w.choose(&[Size::Dynamic, Size::Static(1), Size::Static(2), Size::Static(4)])];
    shape.extend((0..w.rng.usize(..3)).map(|_| Size::Static(w.rng.usize(1..=scale.side))));
    let longest = if shape.len() == 3 { 11.max(scale.side) } else { scale.channels };
    shape.push(if w.one_in(8) { Size::Dynamic } else { Size::Static(w.rng.usize(2..=longest)) });
    shape
}

impl Model<'_> {
    /// Writes a chain of layers, and gives the model's results.
    fn layers(mut self, input: &Tensor) -> Vec<Tensor> {
        let mut tensor = input.clone();
        for _ in 0..self.w.rng.usize(3..12) {
            self.tensors.push(tensor.clone());
            tensor = self.layer(&tensor).unwrap_or(tensor);
        }
        let mut results = vec![tensor];
        if self.w.rng.bool() {
            results.push(self.w.choose(&self.tensors));
        }
        results
    }

    /// Writes `op`, followed by the type of its result.
    fn tensor(&mut self, shape: &[Size], op: impl Display) -> Tensor {
        Tensor { name: self.w.temporary(format_args!("{op} {}", type_of(shape))), shape: shape.into() }
    }

    fn empty(&mut self, shape: &[Size]) -> Tensor {
        let sizes = commas(shape.iter().filter(|&&size| size == Size::Dynamic).map(|_| "%n"));
        self.tensor(shape, format_args!("tensor.empty({sizes}) :"))
    }

    fn weights(&mut self, sizes: &[usize]) -> Tensor {
        let count: usize = sizes.iter().product();
        let bytes = (0..count).flat_map(|_| (self.w.rng.f32() * 2.0 - 1.0).to_le_bytes());
        let hex: String = bytes.map(|byte| format!("{byte:02X}")).collect();
        let shape: Vec<_> = sizes.iter().map(|&size| Size::Static(size)).collect();
        self.tensor(&shape, format_args!("arith.constant dense<\"0x{hex}\"> :"))
    }

    /// What a reduction starts from: a fill, or an earlier tensor.
    fn start(&mut self, shape: &[Size]) -> Tensor {
        if self.w.rng.bool()
            && let Some(earlier) = self.earlier(shape)
        {
            return earlier;
        }
        let empty = self.empty(shape);
        let value = self.w.choose(&["%zero", "%fill"]);
        self.tensor(shape, format_args!("linalg.fill ins({value} : f32) outs({} : {}) ->", empty.name, empty.ty()))
    }

    fn earlier(&mut self, shape: &[Size]) -> Option<Tensor> {
        let candidates: Vec<_> = self.tensors.iter().filter(|tensor| tensor.shape == shape).collect();
        self.w.rng.choice(candidates).cloned()
    }

    /// A named op, which accumulates into a new tensor of `shape`.
    fn named(&mut self, op: impl Display, inputs: [&Tensor; 2], shape: &[Size]) -> Tensor {
        let init = self.start(shape);
        let names = commas(inputs.map(|input| &input.name));
        let types = commas(inputs.map(Tensor::ty));
        self.tensor(shape, format_args!("linalg.{op} ins({names} : {types}) outs({} : {}) ->", init.name, init.ty()))
    }

    /// The `body` computes `%result` from the inputs `%a0`, `%a1` and so on, and from `%out`.
    fn generic(&mut self, loops: usize, inputs: &[Indexed], init: &Indexed, body: &str) -> Tensor {
        let map = |operand: &Indexed| {
            format!("affine_map<({}) -> ({})>", commas(dims(0..loops)), commas(&operand.subscripts))
        };
        let maps = commas(inputs.iter().chain([init]).map(map));
        let kind = |dim| if init.subscripts.contains(&dim) { "\"parallel\"" } else { "\"reduction\"" };
        let kinds = commas(dims(0..loops).into_iter().map(kind));
        let names = commas(inputs.iter().map(|input| &input.tensor.name));
        let types = commas(inputs.iter().map(|input| input.tensor.ty()));
        let ins = if inputs.is_empty() { String::new() } else { format!("ins({names} : {types})") };
        let outs = format!("outs({} : {})", init.tensor.name, init.tensor.ty());
        let arguments: String = (0..inputs.len()).map(|input| format!("%a{input}: f32, ")).collect();
        let op = format!(
            "linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}} {ins} {outs} {{
            ^bb0({arguments}%out: f32):\n{body}\nlinalg.yield %result : f32\n}} ->"
        );
        self.tensor(&init.tensor.shape, op)
    }

    /// A tensor whose elements differ along every dimension.
    fn ramp(&mut self, shape: &[Size]) -> Tensor {
        let mut body = "%x0 = arith.constant 0.3 : f32\n".to_owned();
        for dim in 0..shape.len() {
            body += &format!("{}\n%s{dim} = arith.addf %x{dim}, %i{dim} : f32\n", counter(dim));
            body += &format!("%x{} = arith.mulf %s{dim}, %fill : f32\n", dim + 1);
        }
        body += &format!("%result = arith.negf %x{} : f32", shape.len());
        let empty = self.empty(shape);
        self.generic(shape.len(), &[], &empty.in_order(), &body)
    }

    fn print_hash(&mut self, x: &Tensor) {
        let start = self.w.temporary("arith.constant dense<1> : tensor<i32>");
        let hash = self.w.temporary(format_args!(
            "linalg.reduce ins({} : {}) outs({start} : tensor<i32>) dimensions = [{}] (%a: f32, %hash: i32) {{
              %is_nan = arith.cmpf uno, %a, %a : f32
              %number = arith.select %is_nan, %fill, %a : f32
              %bits = arith.bitcast %number : f32 to i32
              %factor = arith.constant 31 : i32
              %scaled = arith.muli %hash, %factor : i32
              %next = arith.addi %scaled, %bits : i32
              linalg.yield %next : i32
            }}",
            x.name,
            x.ty(),
            commas(0..x.rank()),
        ));
        let hash = self.w.temporary(format_args!("tensor.extract {hash}[] : tensor<i32>"));
        self.w.line(format_args!("vector.print {hash} : i32"));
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
