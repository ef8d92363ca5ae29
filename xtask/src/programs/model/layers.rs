//! The layers of a model. Each takes the tensor so far, and most work along one of its dimensions.

use super::tensors::{Size, Tensor, dims};
use super::{Model, counter};
use crate::programs::writer::commas;

/// How a window slides along a dimension.
struct Window {
    length: usize,
    stride: usize,
    dilation: usize,
    /// At how many places it fits.
    places: usize,
}

impl Window {
    fn subscript(&self, place: usize, within: usize) -> String {
        format!("d{place} * {} + d{within} * {}", self.stride, self.dilation)
    }
}

impl Model<'_> {
    /// A random layer on `x`, unless the one that is drawn does not apply.
    pub(super) fn layer(&mut self, x: &Tensor) -> Option<Tensor> {
        let dim = self.w.rng.usize(..x.rank());
        let size = x.shape[dim].fixed();
        let may_grow = x.count() < self.scale.elements;
        match self.w.rng.u8(..18) {
            0..=2 => Some(self.elementwise(x, dim)),
            3 => Some(self.transpose(x)),
            4..=6 if may_grow => Some(self.contract(x, dim, size?)),
            7 => Some(self.pool(x, dim, size?)),
            8 => Some(self.normalize(x, dim)),
            9 if may_grow => Some(self.pad(x, dim, size?)),
            10 if may_grow => Some(self.concat(x, dim, size?)),
            11 => self.collapse(x, dim),
            12 => Some(self.slice(x, dim, size?)),
            13..=16 if may_grow => self.named_layer(x),
            _ => self.expand(x, dim, size?),
        }
    }

    fn elementwise(&mut self, x: &Tensor, dim: usize) -> Tensor {
        let other = match x.shape[dim] {
            Size::Static(size) if self.w.rng.bool() => self.weights(&[size]).indexed(dims([dim])),
            _ => self.earlier(&x.shape).as_ref().unwrap_or(x).in_order(),
        };
        let body = match self.w.rng.u8(..7) {
            0 => format!("{}\n%result = arith.addf %a0, %i{dim} : f32", counter(dim)),
            1 => "%p = arith.cmpf ugt, %a0, %zero : f32\n%result = arith.select %p, %a0, %a1 : f32".into(),
            2 => "%p = math.absf %a0 : f32\n%q = math.sqrt %p : f32\n%result = arith.divf %q, %fill : f32".into(),
            _ => format!("%result = arith.{} %a0, %a1 : f32", self.w.choose(&["addf", "mulf", "subf", "maximumf"])),
        };
        let init = if self.w.rng.bool() { self.empty(&x.shape) } else { self.start(&x.shape) };
        self.generic(x.rank(), &[x.in_order(), other], &init.in_order(), &body)
    }

    fn transpose(&mut self, x: &Tensor) -> Tensor {
        let mut order: Vec<_> = (0..x.rank()).collect();
        self.w.rng.shuffle(&mut order);
        self.permute(x, &order)
    }

    fn permute(&mut self, x: &Tensor, order: &[usize]) -> Tensor {
        let init = self.empty(&order.iter().map(|&dim| x.shape[dim]).collect::<Vec<_>>());
        let operands = format!("ins({} : {}) outs({} : {})", x.name, x.ty(), init.name, init.ty());
        Tensor { name: self.w.temporary(format_args!("linalg.transpose {operands} permutation = {order:?}")), ..init }
    }

    fn window(&mut self, size: usize) -> Window {
        let stride = self.w.choose(&[1, 1, 2, 3]);
        let dilation = self.w.choose(&[1, 1, 2]);
        let length = self.w.rng.usize(1..=3.min((size - 1) / dilation + 1));
        Window { length, stride, dilation, places: (size - 1 - (length - 1) * dilation) / stride + 1 }
    }

    /// A matrix product along `dim`, or a convolution whose channels lie along it.
    fn contract(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let rank = x.rank();
        let outputs = self.channels(x, size);
        let mut input = x.in_order();
        input.subscripts[dim] = format!("d{rank}");
        let mut shape = x.resized(dim, outputs);
        let mut sizes = vec![outputs, size];
        let mut loops = vec![dim, rank];
        if let Size::Static(width) = x.shape[rank - 1]
            && dim + 1 < rank
        {
            let window = self.window(width);
            input.subscripts[rank - 1] = window.subscript(rank - 1, rank + 1);
            shape[rank - 1] = Size::Static(window.places);
            sizes.push(window.length);
            loops.push(rank + 1);
        }
        let mut weights = self.weights(&sizes);
        if self.w.rng.bool() {
            loops.reverse();
            weights = self.permute(&weights, &(0..sizes.len()).rev().collect::<Vec<_>>());
        }
        let start = self.start(&shape);
        let body = "%p = arith.mulf %a0, %a1 : f32\n%result = arith.addf %out, %p : f32";
        self.generic(rank + sizes.len() - 1, &[input, weights.indexed(dims(loops))], &start.in_order(), body)
    }

    /// A number of channels to replace `size` of them in `x`, which keeps the result within a few times the scale.
    fn channels(&mut self, x: &Tensor, size: usize) -> usize {
        let affordable = 4 * self.scale.elements / (x.count() / size);
        self.w.rng.usize(1..=self.scale.channels.min(affordable))
    }

    /// The named op that PyTorch gives for a tensor of this rank.
    fn named_layer(&mut self, x: &Tensor) -> Option<Tensor> {
        match x.shape[..] {
            [rows, Size::Static(size)] => {
                let outputs = self.channels(x, size);
                let weights = self.weights(&[outputs, size]);
                let weights = self.permute(&weights, &[1, 0]);
                Some(self.named("matmul", [x, &weights], &[rows, Size::Static(outputs)]))
            }
            [batch, rows, _] if x.count() * rows.fixed().unwrap_or(1) < 16 * self.scale.elements => {
                let keys = self.permute(x, &[0, 2, 1]);
                let scores = self.named("batch_matmul", [x, &keys], &[batch, rows, rows]);
                let weights = self.normalize(&scores, 2);
                Some(self.named("batch_matmul", [&weights, x], &x.shape))
            }
            [batch, Size::Static(channels), Size::Static(height), Size::Static(width)] => {
                Some(self.image_layer(x, batch, channels, [height, width]))
            }
            _ => None,
        }
    }

    fn image_layer(&mut self, x: &Tensor, batch: Size, channels: usize, sides: [usize; 2]) -> Tensor {
        let [rows, columns] = sides.map(|side| self.window(side));
        let (op, kernel, outputs) = match self.w.rng.u8(..4) {
            0 => {
                let kernel = self.empty(&[rows.length, columns.length].map(Size::Static));
                (self.w.choose(&["pooling_nchw_max", "pooling_nchw_sum"]), kernel, channels)
            }
            1 => ("depthwise_conv_2d_nchw_chw", self.weights(&[channels, rows.length, columns.length]), channels),
            _ => {
                let outputs = self.channels(x, channels);
                ("conv_2d_nchw_fchw", self.weights(&[outputs, channels, rows.length, columns.length]), outputs)
            }
        };
        let pair = |first, second| format!("dense<[{first}, {second}]> : vector<2xi64>");
        let strides = pair(rows.stride, columns.stride);
        let dilations = pair(rows.dilation, columns.dilation);
        let shape = [batch, Size::Static(outputs), Size::Static(rows.places), Size::Static(columns.places)];
        self.named(format_args!("{op} {{strides = {strides}, dilations = {dilations}}}"), [x, &kernel], &shape)
    }

    fn pool(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let window = self.window(size);
        let mut input = x.in_order();
        input.subscripts[dim] = window.subscript(dim, x.rank());
        let kernel = self.empty(&[Size::Static(window.length)]);
        let start = self.start(&x.resized(dim, window.places));
        let body = format!("%result = arith.{} %out, %a0 : f32", self.w.choose(&["addf", "maximumf"]));
        self.generic(x.rank() + 1, &[input, kernel.indexed(dims([x.rank()]))], &start.in_order(), &body)
    }

    /// Subtracts from `x` what it reduces to along `dim`, as a norm or a softmax does.
    fn normalize(&mut self, x: &Tensor, dim: usize) -> Tensor {
        let mut start = self.start(&x.resized(dim, 1)).in_order();
        start.subscripts[dim] = "0".into();
        let body = match self.w.choose(&["addf", "maximumf", "", ""]) {
            // This depends on the order far more than a sum does.
            "" => format!(
                "{}\n%p = arith.mulf %out, %fill : f32\n%q = arith.addf %p, %a0 : f32\n%result = arith.addf %q, {} : f32",
                counter(dim),
                if self.w.rng.bool() { format!("%i{dim}") } else { "%zero".into() },
            ),
            op => format!("%result = arith.{op} %a0, %out : f32"),
        };
        let total = self.generic(x.rank(), &[x.in_order()], &start, &body).indexed(start.subscripts);
        let empty = self.empty(&x.shape);
        self.generic(x.rank(), &[x.in_order(), total], &empty.in_order(), "%result = arith.subf %a0, %a1 : f32")
    }

    fn pad(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let mut low = vec![0; x.rank()];
        let mut high = vec![0; x.rank()];
        low[dim] = self.w.rng.usize(..3);
        high[dim] = self.w.rng.usize(..3);
        let indices = commas((0..x.rank()).map(|dim| format!("%i{dim}: index")));
        let body = format!("{{\n^bb0({indices}):\ntensor.yield {} : f32\n}}", self.w.choose(&["%zero", "%fill"]));
        let op = format!("tensor.pad {} low{low:?} high{high:?} {body} : {} to", x.name, x.ty());
        self.tensor(&x.resized(dim, low[dim] + size + high[dim]), op)
    }

    fn concat(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let other = self.earlier(&x.shape).unwrap_or_else(|| x.clone());
        let op = format!("tensor.concat dim({dim}) {}, {} : ({2}, {2}) ->", x.name, other.name, x.ty());
        self.tensor(&x.resized(dim, 2 * size), op)
    }

    fn slice(&mut self, x: &Tensor, dim: usize, size: usize) -> Tensor {
        let mut offsets = vec![0; x.rank()];
        let mut strides = vec![1; x.rank()];
        offsets[dim] = self.w.rng.usize(..size.div_ceil(2));
        strides[dim] = self.w.rng.usize(1..=2);
        let shape = x.resized(dim, (size - offsets[dim]).div_ceil(strides[dim]));
        let sizes = commas(&shape).replace('?', "%n");
        self.tensor(&shape, format!("tensor.extract_slice {}{offsets:?} [{sizes}] {strides:?} : {} to", x.name, x.ty()))
    }

    fn collapse(&mut self, x: &Tensor, dim: usize) -> Option<Tensor> {
        let &[Size::Static(outer), Size::Static(inner)] = x.shape.get(dim..dim + 2)? else { return None };
        let mut shape = x.resized(dim, outer * inner);
        shape.remove(dim + 1);
        let op = format!("tensor.collapse_shape {} {} : {} into", x.name, groups(shape.len(), dim), x.ty());
        Some(self.tensor(&shape, op))
    }

    fn expand(&mut self, x: &Tensor, dim: usize, size: usize) -> Option<Tensor> {
        let outer = self.w.choose(&[1, 2, 2, 3]);
        if !size.is_multiple_of(outer) || x.rank() >= 5 {
            return None;
        }
        let mut shape = x.resized(dim, size / outer);
        shape.insert(dim, Size::Static(outer));
        let sizes = commas(&shape).replace('?', "%n");
        let groups = groups(x.rank(), dim);
        let op = format!("tensor.expand_shape {} {groups} output_shape [{sizes}] : {} into", x.name, x.ty());
        Some(self.tensor(&shape, op))
    }
}

/// The reassociation of `count` groups, of which only the one at `pair` has two dimensions.
fn groups(count: usize, pair: usize) -> String {
    let group = |at: usize| format!("[{}]", commas(at + usize::from(at > pair)..=at + usize::from(at >= pair)));
    format!("[{}]", commas((0..count).map(group)))
}
