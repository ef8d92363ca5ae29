//! Winograd's convolution: a 3 x 3 filter on a tile of m x m outputs takes (m + 2)² products in place of 9 m².
//!
//! ```text
//! U = G w Gᵀ          of each filter w, now
//! V = Bᵀ d B          of each tile d of the input
//! M = Σ U ⊙ V         over the channels: a batch of (m + 2)² matrix products
//! y = Aᵀ M A          followed by the convolution's epilogue
//! ```
//!
//! A *place* is one of the (m + 2)² elements of a transformed tile. The result rounds differently from the plain sum,
//! so this needs `fast-math`.

mod transforms;

use tessir_dialects::arith;
use tessir_ir_core::{ApFloat, Ir, Type};
use transforms::{TRANSFORMS, Transforms, float_op, transform};

use super::graph::{
    Access, Accumulator, Buffer, BufferId, Graph, Index, Loop, LoopKind, Nest, Node, Role, Size, Stage, Store,
    WeightedSum,
};
use super::plan::STREAMED_BYTES;
use super::tuning::Tuning;

/// Transformed filters are larger than plain ones. Together they may add so many bytes.
const MAX_ADDED_BYTES: f64 = 24e6;
/// The height and the width of a filter.
const FILTER: usize = 3;
const FLOAT_BYTES: f64 = 4.0;
/// The cycles in which a vector goes into one transformed place, or comes out of it.
const TRANSFORM_CYCLES: f64 = 6.0;
/// The estimates are rough, so the transforms must promise to take less than this share of the plain sum's time.
const MAX_SHARE_OF_TIME: f64 = 0.8;

/// Replaces each convolution that gains by it with three stages.
pub(super) fn use_winograd(ir: &Ir, graph: &mut Graph, tuning: &Tuning) {
    let mut spare_bytes = MAX_ADDED_BYTES;
    for Stage { nest, site } in std::mem::take(&mut graph.stages) {
        let nests = if let Some(convolution) = Convolution::of(graph, &nest)
            && let Some(transforms) = convolution.best_transforms(graph, tuning, spare_bytes)
        {
            spare_bytes -= convolution.added_bytes(graph, transforms);
            convolution.decompose(ir, graph, transforms).to_vec()
        } else {
            vec![nest]
        };
        graph.stages.extend(nests.iter().map(|nest| Stage { nest: nest.without_unit_loops(), site }));
    }
}

/// A nest that adds up `input[.., y + dy, x + dx, c] * filter[f, c, dy, dx]`, with constant filters of `f32`.
struct Convolution<'a> {
    nest: &'a Nest,
    input: &'a Access,
    filter: &'a Access,
    /// The loops that index only the input and the result.
    batch: Vec<usize>,
    /// The loops `y` and `x`.
    image: [usize; 2],
    /// The loops `dy` and `dx`.
    window: [usize; 2],
    channel: usize,
    feature: usize,
}

impl<'a> Convolution<'a> {
    fn of(graph: &Graph, nest: &'a Nest) -> Option<Self> {
        let WeightedSum { input, weights: filter } = WeightedSum::of(graph, nest)?;
        let windows: Vec<_> = input.indices.iter().filter_map(|index| sliding_window(nest, index)).collect();
        let [(y, dy), (x, dx)] = windows[..] else { return None };
        let is_only_there = |position: usize| input.dim_walked_by(position).is_some();
        if ![y, x, dy, dx].into_iter().all(is_only_there) {
            return None;
        }

        let mut channels = nest.loops_of(LoopKind::Reduction);
        channels.retain(|position| ![dy, dx].contains(position));
        let [channel] = channels[..] else { return None };
        let others = nest.loops_of(LoopKind::Parallel).into_iter().filter(|position| ![y, x].contains(position));
        let (batch, features): (Vec<_>, Vec<_>) = others.partition(|&position| input.uses(position));
        let [feature] = features[..] else { return None };

        let filter_loops = filter.indices.iter().map(Index::as_loop).collect::<Option<Vec<_>>>()?;
        let is_whole_filter = filter_loops.len() == 4
            && [feature, channel, dy, dx].iter().all(|position| filter_loops.contains(position))
            && nest.sizes(&filter_loops) == graph.buffers[filter.buffer].shape;
        let convolution = Self { nest, input, filter, batch, image: [y, x], window: [dy, dx], channel, feature };
        is_whole_filter.then_some(convolution)
    }

    fn size(&self, position: usize) -> Size {
        self.nest.loops[position].size.clone()
    }

    /// The fastest transforms, if they beat the plain sum, divide the image and add no more than `spare_bytes`.
    fn best_transforms(&self, graph: &Graph, tuning: &Tuning, spare_bytes: f64) -> Option<&'static Transforms> {
        let points = |loops: &[usize]| graph.points(self.nest, loops);
        let lanes = tuning.target.lanes(32) as f64;
        let filters = points(&[self.channel, self.feature]);
        let pixels = points(&self.batch) * points(&self.image);
        // Products are bound by two multiply-adds of vectors in a cycle, or by the arrival of their weights.
        let product_cycles = |places: f64, tiles: f64| {
            let arithmetic = places * tiles * filters / lanes / 2.0;
            arithmetic.max(FLOAT_BYTES * places * filters / STREAMED_BYTES)
        };
        let vectors_per_place = (points(&[self.channel]) / lanes).ceil() + (points(&[self.feature]) / lanes).ceil();

        let mut best = None;
        let mut best_cycles = MAX_SHARE_OF_TIME * product_cycles(FILTER.pow(2) as f64, pixels);
        for transforms in &TRANSFORMS {
            let places = transforms.places() as f64;
            let tiles = pixels / transforms.tile().pow(2) as f64;
            let cycles = product_cycles(places, tiles) + places * tiles * vectors_per_place * TRANSFORM_CYCLES;
            let divides = self.tile_counts(transforms).is_some();
            if divides && cycles < best_cycles && self.added_bytes(graph, transforms) <= spare_bytes {
                best = Some(transforms);
                best_cycles = cycles;
            }
        }
        best
    }

    /// How much larger the transformed filters are than the plain ones.
    fn added_bytes(&self, graph: &Graph, transforms: &Transforms) -> f64 {
        let added_places = transforms.places() - FILTER.pow(2);
        FLOAT_BYTES * added_places as f64 * graph.points(self.nest, &[self.channel, self.feature])
    }

    /// How many tiles there are down and across, if they divide the image.
    fn tile_counts(&self, transforms: &Transforms) -> Option<Vec<Size>> {
        let tile = Size::from(transforms.tile() as i64);
        self.image.iter().map(|&position| self.size(position).divided_by(&tile)).collect()
    }

    /// The nests for V, M and y. The outer loops of all three are the batch, and the tiles down and across.
    fn decompose(&self, ir: &Ir, graph: &mut Graph, transforms: &Transforms) -> [Nest; 3] {
        let tile_counts = self.tile_counts(transforms).expect("the tiles divide the image");
        let tiling = Tiling { transforms, outer_sizes: [self.nest.sizes(&self.batch), tile_counts].concat() };
        let places = Size::from(transforms.places() as i64);
        let mut temporary = |innermost| {
            let shape = tiling.sizes(&[places.clone(), self.size(innermost)]);
            graph.buffers.alloc(Buffer::new(shape, Type::F32, Role::Temporary))
        };
        let inputs = temporary(self.channel);
        let products = temporary(self.feature);
        let filters = self.transform_filters(ir, graph, transforms.filter);
        let product_sizes = tiling.sizes(&[places, self.size(self.feature), self.size(self.channel)]);
        [
            self.transform_input(ir, &tiling, inputs),
            multiply(ir, product_sizes, [inputs, filters, products]),
            self.transform_output(ir, &tiling, products),
        ]
    }

    /// The nest for V, which fills `inputs`. Its last loop is the channel.
    fn transform_input(&self, ir: &Ir, tiling: &Tiling, inputs: BufferId) -> Nest {
        let mut nest = tiling.empty_map(self.size(self.channel));
        let pixel = |place| self.input.substitute(&self.variables_at(tiling, place, self.channel));
        for (place, value) in transform(ir, &mut nest.body, tiling.transforms.input, pixel) {
            nest.stores.push(Store { access: tiling.access(inputs, place), value });
        }
        nest
    }

    /// The nest for y, which has a copy of the epilogue for each pixel of a tile. Its last loop is the feature.
    fn transform_output(&self, ir: &Ir, tiling: &Tiling, products: BufferId) -> Nest {
        let original = self.nest;
        let mut nest = tiling.empty_map(self.size(self.feature));
        let sums = transform(ir, &mut nest.body, tiling.transforms.output, |place| tiling.access(products, place));
        for (pixel, sum) in sums {
            let variables = self.variables_at(tiling, pixel, self.feature);
            let start = nest.body.import_at(&original.body, original.accumulators[0].start, &variables);
            let starts_at_zero =
                matches!(nest.body[start], Node::Constant(attr) if attr.as_float(ir).is_some_and(ApFloat::is_zero));
            let total = if starts_at_zero { sum } else { nest.body.apply(float_op(arith::AddF::DEF), &[start, sum]) };
            let values = nest.body.import(&original.body, &original.stored_values(), |body, node| match node {
                Node::Accumulator(_) => total,
                other => body.add(other.substitute(&variables)),
            });
            for (store, value) in original.stores.iter().zip(values) {
                nest.stores.push(Store { access: store.access.substitute(&variables), value });
            }
        }
        nest
    }

    /// The convolution's induction variables at one `pixel` of a tile, in terms of the outer loops and one more, which
    /// stands for `innermost`.
    fn variables_at(&self, tiling: &Tiling, pixel: [usize; 2], innermost: usize) -> Vec<Index> {
        let mut variables = self.nest.variables_keeping(&[&self.batch[..], &self.image, &[innermost]].concat());
        let tile = Size::from(tiling.transforms.tile() as i64);
        for (position, within_tile) in self.image.into_iter().zip(pixel) {
            variables[position] = Index::from(Size::from(within_tile as i64)).plus(&tile, &variables[position]);
        }
        variables
    }

    /// The constant U, by place, feature and channel.
    fn transform_filters(&self, ir: &Ir, graph: &mut Graph, matrix: &[&[f64]]) -> BufferId {
        let elements = graph.buffers[self.filter.buffer].elements(ir);
        let (weights, _) = elements.bytes().as_chunks();
        let stride = |position| graph.stride(self.filter, position).expect_fixed();
        let feature_stride = stride(self.feature);
        let channel_stride = stride(self.channel);
        let [dy_stride, dx_stride] = self.window.map(stride);
        let channels = self.size(self.channel).expect_fixed();
        let filters = self.size(self.feature).expect_fixed() * channels;
        let places = matrix.len().pow(2);

        let mut transformed = vec![[0; 4]; places * filters];
        let dot = |row: &[f64], column: [f64; FILTER]| row[0] * column[0] + row[1] * column[1] + row[2] * column[2];
        for filter in 0..filters {
            let first = filter / channels * feature_stride + filter % channels * channel_stride;
            let weight = |dy, dx| f64::from(f32::from_le_bytes(weights[first + dy * dy_stride + dx * dx_stride]));
            let columns = [0_usize, 1, 2].map(|dx| [0_usize, 1, 2].map(|dy| weight(dy, dx)));
            for (down, left) in matrix.iter().enumerate() {
                let row = columns.map(|column| dot(left, column));
                for (across, right) in matrix.iter().enumerate() {
                    let place = down * matrix.len() + across;
                    transformed[place * filters + filter] = (dot(right, row) as f32).to_le_bytes();
                }
            }
        }
        let shape = vec![(places as i64).into(), self.size(self.feature), self.size(self.channel)];
        graph.buffers.alloc(Buffer::constant(ir, shape, Type::F32, transformed.into_flattened()))
    }
}

/// The loops `y` and `dy` of a subscript `y + dy`, where `y` is parallel and `dy` runs over the window of a filter.
fn sliding_window(nest: &Nest, index: &Index) -> Option<(usize, usize)> {
    let [(first, first_step), (second, second_step)] = index.steps() else { return None };
    let (image, window) = match (nest.loops[*first].kind, nest.loops[*second].kind) {
        (LoopKind::Parallel, LoopKind::Reduction) => (*first, *second),
        (LoopKind::Reduction, LoopKind::Parallel) => (*second, *first),
        _ => return None,
    };
    let is_dense = first_step.is(1) && second_step.is(1);
    (is_dense && nest.loops[window].size.is(FILTER as i64)).then_some((image, window))
}

/// A convolution's image in tiles.
struct Tiling<'a> {
    transforms: &'a Transforms,
    /// The sizes of the batch, and the numbers of tiles down and across.
    outer_sizes: Vec<Size>,
}

impl Tiling<'_> {
    /// The outer sizes, and then `inner`.
    fn sizes(&self, inner: &[Size]) -> Vec<Size> {
        [&self.outer_sizes, inner].concat()
    }

    /// A nest without a body, of the outer loops and one more.
    fn empty_map(&self, innermost: Size) -> Nest {
        Nest { loops: self.sizes(&[innermost]).into_iter().map(Loop::parallel).collect(), ..Nest::default() }
    }

    /// The element of such a nest at one place of V or M.
    fn access(&self, buffer: BufferId, [down, across]: [usize; 2]) -> Access {
        let outer_count = self.outer_sizes.len();
        let place = down * self.transforms.input.len() + across;
        let mut access = Access::along(buffer, 0..=outer_count);
        access.indices.insert(outer_count, Size::from(place as i64).into());
        access
    }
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
