//! Winograd's convolution: a 3 x 3 filter on a tile of m x m outputs takes (m + 2)² products in place of 9 m².
//!
//! ```text
//! U = G w Gᵀ          of each filter w, now
//! V = Bᵀ d B          of each tile d of the input
//! M = Σ U ⊙ V         over the channels: a batch of (m + 2)² matrix products
//! y = Aᵀ M A          followed by the convolution's epilogue
//! ```
//!
//! It rounds differently from the plain sum, so it needs `fast-math`.

use tessir_dialects::arith;
use tessir_ir_core::{Ir, OpDef, Type};

use super::graph::{
    Access, Accumulator, Body, Buffer, BufferId, Graph, Index, Loop, LoopKind, Nest, Node, NodeId, Role, Size, Stage,
    Store,
};
use super::plan::{Product, STREAMED_BYTES, flat_constant};
use super::tuning::Tuning;
use super::widen::Operation;

/// Transformed filters are larger than plain ones. Together they may add so many bytes.
const MAX_ADDED_BYTES: f64 = 24e6;
const FILTER: usize = 3;

/// The three matrices for tiles of one size.
struct Transforms {
    input: &'static [&'static [f64]],
    filter: &'static [&'static [f64]],
    output: &'static [&'static [f64]],
}

/// From interpolation at 0, ±1 and infinity; and at ±2 too.
const TRANSFORMS: [Transforms; 2] = [
    Transforms {
        input: &[&[1., 0., -1., 0.], &[0., 1., 1., 0.], &[0., -1., 1., 0.], &[0., 1., 0., -1.]],
        filter: &[&[1., 0., 0.], &[0.5, 0.5, 0.5], &[0.5, -0.5, 0.5], &[0., 0., 1.]],
        output: &[&[1., 1., 1., 0.], &[0., 1., -1., -1.]],
    },
    Transforms {
        input: &[
            &[4., 0., -5., 0., 1., 0.],
            &[0., -4., -4., 1., 1., 0.],
            &[0., 4., -4., -1., 1., 0.],
            &[0., -2., -1., 2., 1., 0.],
            &[0., 2., -1., -2., 1., 0.],
            &[0., 4., 0., -5., 0., 1.],
        ],
        filter: &[
            &[1. / 4., 0., 0.],
            &[-1. / 6., -1. / 6., -1. / 6.],
            &[-1. / 6., 1. / 6., -1. / 6.],
            &[1. / 24., 1. / 12., 1. / 6.],
            &[1. / 24., -1. / 12., 1. / 6.],
            &[0., 0., 1.],
        ],
        output: &[
            &[1., 1., 1., 1., 1., 0.],
            &[0., 1., -1., 2., -2., 0.],
            &[0., 1., 1., 4., 4., 0.],
            &[0., 1., -1., 8., -8., 1.],
        ],
    },
];

/// Replaces each convolution that gains by it with three stages.
pub(super) fn use_winograd(ir: &Ir, graph: &mut Graph, tuning: &Tuning) {
    let mut spare_bytes = MAX_ADDED_BYTES;
    for Stage { nest, site } in std::mem::take(&mut graph.stages) {
        let convolution = Convolution::of(graph, &nest);
        let choice = convolution.and_then(|it| Some((it.best_transforms(graph, tuning, &mut spare_bytes)?, it)));
        let nests = match choice {
            Some((transforms, convolution)) => convolution.decompose(ir, graph, transforms).to_vec(),
            None => vec![nest.clone()],
        };
        graph.stages.extend(nests.iter().map(|nest| Stage { nest: nest.without_unit_loops(), site }));
    }
}

/// A nest that adds up `input[.., y + dy, x + dx, c] * filter[f, c, dy, dx]`, with constant filters of `f32`.
struct Convolution<'a> {
    nest: &'a Nest,
    input: &'a Access,
    filter: &'a Access,
    /// The loops, by their parts.
    batch: Vec<usize>,
    image: [usize; 2],
    window: [usize; 2],
    channel: usize,
    feature: usize,
}

impl<'a> Convolution<'a> {
    fn of(graph: &Graph, nest: &'a Nest) -> Option<Self> {
        let Product { input, weights: filter } = Product::of(graph, nest)?;
        let reductions = nest.loops_of(LoopKind::Reduction);
        let slides = |index: &Index| match index.steps() {
            [(first, first_step), (second, second_step)] if first_step.is(1) && second_step.is(1) => {
                let pair = if reductions.contains(first) { (*second, *first) } else { (*first, *second) };
                let is_window = reductions.contains(&pair.1) && nest.loops[pair.1].size.is(FILTER as i64);
                (is_window && !reductions.contains(&pair.0)).then_some(pair)
            }
            _ => None,
        };
        let [(y, dy), (x, dx)] = input.indices.iter().filter_map(slides).collect::<Vec<_>>()[..] else { return None };
        let [channel] = reductions.iter().copied().filter(|at| ![dy, dx].contains(at)).collect::<Vec<_>>()[..] else {
            return None;
        };
        let others = nest.loops_of(LoopKind::Parallel).into_iter().filter(|at| ![y, x].contains(at));
        let (batch, features): (Vec<_>, Vec<_>) = others.partition(|&at| input.uses(at));
        let [feature] = features[..] else { return None };
        let slides_once = y != x && dy != dx && [y, x, dy, dx].iter().all(|&at| input.dim_walked_by(at).is_some());
        let filter_loops = filter.indices.iter().map(Index::as_loop).collect::<Option<Vec<_>>>()?;
        let buffer = &graph.buffers[filter.buffer];
        let is_whole_filter = filter_loops.len() == 4
            && [feature, channel, dy, dx].iter().all(|at| filter_loops.contains(at))
            && filter_loops.iter().zip(&buffer.shape).all(|(&at, size)| nest.loops[at].size == *size);
        let convolution = Self { nest, input, filter, batch, image: [y, x], window: [dy, dx], channel, feature };
        (slides_once && is_whole_filter).then_some(convolution)
    }

    fn size(&self, position: usize) -> Size {
        self.nest.loops[position].size.clone()
    }

    /// The transforms that are fastest, if they beat the plain sum and their filters fit in `spare_bytes`.
    fn best_transforms(&self, graph: &Graph, tuning: &Tuning, spare_bytes: &mut f64) -> Option<&'static Transforms> {
        /// The cycles in which a vector goes into one transformed place, or comes out of it.
        const TRANSFORM: f64 = 6.0;
        let points = |loops: &[usize]| graph.points(self.nest, loops);
        let lanes = tuning.target.lanes(32) as f64;
        let pairs = points(&[self.channel, self.feature]);
        let cycles =
            |places: f64, tiles: f64| (places * tiles * pairs / lanes / 2.0).max(4.0 * places * pairs / STREAMED_BYTES);
        let pixels = points(&self.batch) * points(&self.image);
        let plain_places = (FILTER * FILTER) as f64;
        let mut best = (0.8 * cycles(plain_places, pixels), None, 0.0);
        for transforms in &TRANSFORMS {
            let tile = transforms.output.len();
            let places = transforms.input.len().pow(2) as f64;
            let tiles = pixels / (tile * tile) as f64;
            let vectors = (points(&[self.channel]) / lanes).ceil() + (points(&[self.feature]) / lanes).ceil();
            let total = cycles(places, tiles) + places * tiles * vectors * TRANSFORM;
            let added_bytes = 4.0 * (places - plain_places) * pairs;
            let divides = self.image.iter().all(|&at| self.size(at).divided_by(&(tile as i64).into()).is_some());
            if divides && total < best.0 && added_bytes <= *spare_bytes {
                best = (total, Some(transforms), added_bytes);
            }
        }
        *spare_bytes -= best.2;
        best.1
    }

    /// The nests for V, M and y. Their loops are the batch, the tiles down and across, and then those of each.
    fn decompose(&self, ir: &Ir, graph: &mut Graph, transforms: &Transforms) -> [Nest; 3] {
        let tile = Size::from(transforms.output.len() as i64);
        let span = transforms.input.len();
        let places = Size::from((span * span) as i64);
        let tiles_along = |&at: &usize| self.size(at).divided_by(&tile).expect("the tile divides the image");
        let tiles: Vec<_> =
            self.batch.iter().map(|&at| self.size(at)).chain(self.image.iter().map(tiles_along)).collect();
        let shared = tiles.len();
        let sizes = |inner: &[Size]| [&tiles, inner].concat();
        let mut temporary = |last| {
            graph.buffers.alloc(Buffer::new(sizes(&[places.clone(), self.size(last)]), Type::F32, Role::Temporary))
        };
        let inputs = temporary(self.channel);
        let products = temporary(self.feature);
        let filters = self.transform_filters(ir, graph, transforms.filter);

        // The loops of the convolution at a place of a tile, where the last loop is `innermost`.
        let variables = |place: [usize; 2], innermost: usize| {
            let mut variables = vec![Index::default(); self.nest.loops.len()];
            self.batch.iter().enumerate().for_each(|(new, &old)| variables[old] = Index::of_loop(new));
            for (axis, &old) in self.image.iter().enumerate() {
                variables[old] =
                    Index::from(Size::from(place[axis] as i64)).plus(&tile, &Index::of_loop(shared - 2 + axis));
            }
            variables[innermost] = Index::of_loop(shared);
            variables
        };
        let transformed = |buffer, [down, across]: [usize; 2]| {
            let mut access = Access::along(buffer, 0..=shared);
            access.indices.insert(shared, Size::from((down * span + across) as i64).into());
            access
        };
        let map_over = |last| Nest {
            loops: sizes(&[self.size(last)]).into_iter().map(Loop::parallel).collect(),
            ..Nest::default()
        };

        let mut before = map_over(self.channel);
        let pixel = |place| self.input.substitute(&variables(place, self.channel));
        for (place, value) in transform(ir, &mut before.body, transforms.input, pixel) {
            before.stores.push(Store { access: transformed(inputs, place), value });
        }

        let mut after = map_over(self.feature);
        for (place, sum) in transform(ir, &mut after.body, transforms.output, |place| transformed(products, place)) {
            let variables = variables(place, self.feature);
            let moved = |body: &mut Body, node: &Node| body.add(node.substitute(&variables));
            let start = after.body.import(&self.nest.body, &self.nest.starts(), moved)[0];
            let is_zero =
                matches!(after.body[start], Node::Constant(it) if it.as_float(ir).is_some_and(|it| it.is_zero()));
            let total = if is_zero { sum } else { after.body.apply(float_op(arith::AddF::DEF), &[start, sum]) };
            let finish =
                |body: &mut Body, node: &Node| if let Node::Accumulator(_) = node { total } else { moved(body, node) };
            let values = after.body.import(&self.nest.body, &self.nest.stored_values(), finish);
            let stores = self.nest.stores.iter().zip(values);
            after
                .stores
                .extend(stores.map(|(store, value)| Store { access: store.access.substitute(&variables), value }));
        }

        let loop_sizes = sizes(&[places, self.size(self.feature), self.size(self.channel)]);
        [before, multiply(ir, loop_sizes, [inputs, filters, products]), after]
    }

    /// The constant U, by place, feature and channel.
    fn transform_filters(&self, ir: &Ir, graph: &mut Graph, matrix: &[&[f64]]) -> BufferId {
        let elements = graph.buffers[self.filter.buffer].elements(ir);
        let (weights, _) = elements.bytes().as_chunks();

        let [feature, channel, down, across] = [self.feature, self.channel, self.window[0], self.window[1]]
            .map(|at| graph.stride(self.filter, at).known());
        let channels = self.size(self.channel).known();
        let pairs = self.size(self.feature).known() * channels;
        let mut transformed = vec![[0; 4]; matrix.len().pow(2) * pairs];
        let dot = |row: &[f64], column: [f64; FILTER]| row[0] * column[0] + row[1] * column[1] + row[2] * column[2];
        for pair in 0..pairs {
            let first = pair / channels * feature + pair % channels * channel;
            let weight = |dy: usize, dx: usize| f64::from(f32::from_le_bytes(weights[first + dy * down + dx * across]));
            let columns = [0, 1, 2].map(|dx| [0, 1, 2].map(|dy| weight(dy, dx)));
            for (i, left) in matrix.iter().enumerate() {
                let row = columns.map(|column| dot(left, column));
                for (j, right) in matrix.iter().enumerate() {
                    transformed[(i * matrix.len() + j) * pairs + pair] = (dot(right, row) as f32).to_le_bytes();
                }
            }
        }
        let shape = vec![(matrix.len().pow(2) as i64).into(), self.size(self.feature), self.size(self.channel)];
        let constant = flat_constant(ir, Type::F32, transformed.into_flattened());
        graph.buffers.alloc(Buffer::new(shape, Type::F32, Role::Constant(constant)))
    }
}

fn float_op(def: &'static OpDef) -> Operation {
    Operation::new(def, Type::F32)
}

/// The nest for M. Its last three loops are the place, the feature and the channel.
fn multiply(ir: &Ir, sizes: Vec<Size>, [inputs, filters, products]: [BufferId; 3]) -> Nest {
    let channel = sizes.len() - 1;
    let mut nest = Nest::copy(&sizes, Node::Accumulator(0), Access::along(products, 0..channel));
    nest.loops[channel].kind = LoopKind::Reduction;
    let input = nest.body.add(Node::Load(Access::along(inputs, (0..channel - 1).chain([channel]))));
    let filter = nest.body.add(Node::Load(Access::along(filters, channel - 2..=channel)));
    let term = nest.body.apply(float_op(arith::MulF::DEF), &[input, filter]);
    let next = nest.body.apply(float_op(arith::AddF::DEF), &[nest.stores[0].value, term]);
    let start = nest.body.add(Node::Constant(ir.float_attr(0.0, Type::F32)));
    nest.accumulators.push(Accumulator { ty: Type::F32, start, next });
    nest
}

/// Each element of T X Tᵀ with its place, where `element` says where those of X are.
fn transform(
    ir: &Ir,
    body: &mut Body,
    matrix: &[&[f64]],
    element: impl Fn([usize; 2]) -> Access,
) -> Vec<([usize; 2], NodeId)> {
    let span = matrix[0].len();
    let mut rows = vec![Vec::new(); matrix.len()];
    for across in 0..span {
        let column: Vec<_> = (0..span).map(|down| body.add(Node::Load(element([down, across])))).collect();
        rows.iter_mut().zip(matrix).for_each(|(row, factors)| row.push(combine(ir, body, factors, &column)));
    }
    let places = (0..matrix.len()).flat_map(|down| (0..matrix.len()).map(move |across| [down, across]));
    places.map(|[down, across]| ([down, across], combine(ir, body, matrix[across], &rows[down]))).collect()
}

/// The sum of `factors[i] * values[i]`. Some factor is 1, and its value starts the sum.
fn combine(ir: &Ir, body: &mut Body, factors: &[f64], values: &[NodeId]) -> NodeId {
    let first = factors.iter().position(|&factor| factor == 1.0).expect("each row of the transforms has a 1");
    let others = factors.iter().zip(values).enumerate().filter(|&(at, (&factor, _))| at != first && factor != 0.0);
    others.fold(values[first], |sum, (_, (&factor, &value))| {
        if factor.abs() == 1.0 {
            return body.apply(float_op(if factor > 0.0 { arith::AddF::DEF } else { arith::SubF::DEF }), &[sum, value]);
        }
        let factor = body.add(Node::Constant(ir.float_attr(factor, Type::F32)));
        let term = body.apply(float_op(arith::MulF::DEF), &[value, factor]);
        body.apply(float_op(arith::AddF::DEF), &[sum, term])
    })
}
