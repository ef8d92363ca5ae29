//! Computes the body of a nest for the lanes of one vector.
//!
//! The stride of an access from lane to lane decides its op:
//!
//! | stride | load | store |
//! | --- | --- | --- |
//! | 0 | `memref.load`, and what depends only on such loads stays scalar | |
//! | 1 | `vector.load`, or `vector.maskedload` at the end of the loop | `vector.store` or `vector.maskedstore` |
//! | other | `vector.gather` | `vector.scatter` |
//!
//! The invariant is that a lane past the end of the loop touches no memory, though it is computed.

use tessir_dialects::{arith, memref, vector};
use tessir_ir_core::{ApInt, Attr, Context, Extent, Scalar, Type, Value};

use super::Emitter;
use super::writer::{Int, Key, Writes};
use crate::codegen::graph::{Access, Index, Nest, Node, NodeId};
use crate::codegen::widen::{Operation, widened_type};

/// Successive iterations of one loop, at one point of the others.
#[derive(Clone)]
pub(super) struct Lanes {
    /// The induction variable of each loop, for the first lane.
    pub(super) point: Vec<Int>,
    /// The loop that the lanes run along.
    pub(super) along: usize,
    /// 1 for a scalar.
    pub(super) count: i64,
    /// How many lanes lie before the end of the loop, if some may not.
    pub(super) active: Option<Int>,
}

impl Lanes {
    /// Whole vectors at the first point of `nest`.
    pub(super) fn new(nest: &Nest, along: usize, count: i64) -> Self {
        Self { point: vec![0.into(); nest.loops.len()], along, count, active: None }
    }

    /// The iteration of the first lane.
    pub(super) fn first(&self) -> Int {
        self.point[self.along]
    }

    /// The same lanes with one induction variable changed.
    pub(super) fn at(&self, position: usize, variable: Int) -> Self {
        let mut lanes = self.clone();
        lanes.point[position] = variable;
        lanes
    }

    /// The lanes that start at `start`, of which only `active` may lie within the loop.
    pub(super) fn partly_at(&self, start: Int, active: Int) -> Self {
        let is_whole = self.count == 1 || active.fixed().is_some_and(|active| active >= self.count);
        Self { active: (!is_whole).then_some(active), ..self.at(self.along, start) }
    }
}

/// Elements of a flat buffer that lie evenly apart.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) memref: Value,
    pub(super) offset: Int,
    pub(super) stride: Int,
}

impl Emitter<'_> {
    /// The value of each of `roots`. What is the same in all lanes stays a scalar.
    pub(super) fn evaluate(
        &mut self,
        nest: &Nest,
        roots: &[NodeId],
        lanes: &Lanes,
        accumulators: &[Value],
    ) -> Vec<Value> {
        nest.body.fold(roots, |node, operands| match node {
            &Node::Constant(attr) => self.writer.constant(attr),
            &Node::Scalar(value) => value,
            &Node::Accumulator(number) => accumulators[number],
            Node::Apply(operation, _) => self.writer.apply(operation, operands),
            Node::PairProduct(_) => self.pair_product([operands[0], operands[1]], lanes.count),
            Node::Index(index) => {
                let first = self.index(index, &lanes.point);
                let first = self.writer.value(first);
                let step = self.step(index, lanes);
                if step.fixed() == Some(0) {
                    return first;
                }
                let ramp = self.ramp(step, lanes.count);
                self.writer.apply(&Operation::new(arith::AddI::DEF, Type::INDEX), &[first, ramp])
            }
            Node::Load(access) => {
                let place = self.place(access, lanes);
                self.load(place, lanes)
            }
        })
    }

    /// As [`evaluate`](Self::evaluate), with each value in all lanes.
    pub(super) fn evaluate_wide(
        &mut self,
        nest: &Nest,
        roots: &[NodeId],
        lanes: &Lanes,
        accumulators: &[Value],
    ) -> Vec<Value> {
        let values = self.evaluate(nest, roots, lanes, accumulators);
        values.into_iter().map(|value| self.writer.widen(value, lanes.count)).collect()
    }

    /// Computes what `nest` stores, and stores it.
    pub(super) fn finish(&mut self, nest: &Nest, lanes: &Lanes, accumulators: &[Value]) {
        let values = self.evaluate_wide(nest, &nest.stored_values(), lanes, accumulators);
        for (store, value) in nest.stores.iter().zip(values) {
            let place = self.place(&store.access, lanes);
            self.store(value, place, lanes);
        }
    }

    /// Runs `body` on each whole vector of the range, and then on the rest, with a mask.
    pub(super) fn for_each_vector(
        &mut self,
        lanes: &Lanes,
        [start, end]: [Int; 2],
        mut body: impl FnMut(&mut Self, &Lanes),
    ) {
        let length = self.writer.sub(end, start);
        let (_, rest) = self.writer.div_rem(length, lanes.count.into());
        let whole_end = self.writer.sub(end, rest);
        self.for_each([start, whole_end], lanes.count, |this, first| body(this, &lanes.at(lanes.along, first)));
        self.if_less([0.into(), rest], &[], |this, has_rest| {
            if has_rest {
                body(this, &lanes.partly_at(whole_end, rest));
            }
            Vec::new()
        });
    }

    /// A [`Node::PairProduct`] as the sum of the even and the odd products, which back ends make one instruction.
    fn pair_product(&mut self, words: [Value; 2], count: i64) -> Value {
        let cx = &self.writer.builder;
        let of_words = cx.vector_type(&[Extent::new(count)], Type::I32);
        let of_halves = cx.vector_type(&[Extent::new(2 * count)], Type::I16);
        let halves = words.map(|word| {
            let words = self.writer.numbered(Key::Broadcast(word, count), |writer| {
                vector::Broadcast::build(&mut writer.builder, word, of_words).result(&writer.builder)
            });
            let halves =
                vector::BitCast::build(&mut self.writer.builder, words, of_halves).result(&self.writer.builder);
            self.writer.apply(&Operation::new(arith::ExtSI::DEF, Type::I32), &[halves])
        });
        let products = self.writer.apply(&Operation::new(arith::MulI::DEF, Type::I32), &halves);
        let builder = &mut self.writer.builder;
        let terms = [0, 1].map(|first| match count {
            1 => vector::Extract::build(builder, products, &[], &[first], Type::I32).result(builder),
            _ => {
                let lanes: Vec<_> = (first..2 * count).step_by(2).collect();
                vector::Shuffle::build(builder, products, products, &lanes, of_words).result(builder)
            }
        });
        self.writer.apply(&Operation::new(arith::AddI::DEF, Type::I32), &terms)
    }

    fn index(&mut self, index: &Index, point: &[Int]) -> Int {
        let mut sum = self.size(&index.offset);
        for (position, step) in index.steps() {
            let step = self.size(step);
            let term = self.writer.mul(point[*position], step);
            sum = self.writer.add(sum, term);
        }
        sum
    }

    /// What `index` grows by from lane to lane.
    fn step(&mut self, index: &Index, lanes: &Lanes) -> Int {
        match index.step(lanes.along) {
            Some(step) if lanes.count > 1 => self.size(step),
            _ => 0.into(),
        }
    }

    /// Where the lanes of a [flattened](super::flatten) access are. They never span two panels.
    pub(super) fn place(&mut self, access: &Access, lanes: &Lanes) -> Place {
        let offset = self.offset(access, lanes);
        // In a buffer of panels the lanes run along the column, and in any other along the offset.
        let stride = self.step(&access.indices[access.indices.len() - 1], lanes);
        Place { memref: self.memrefs[&access.buffer], offset, stride }
    }

    /// The offset of the first lane of a flattened access.
    pub(super) fn offset(&mut self, access: &Access, lanes: &Lanes) -> Int {
        let offset = self.index(&access.indices[0], &lanes.point);
        let buffer = &self.graph.buffers[access.buffer];
        let Some(panels) = &buffer.layout.panels else { return offset };
        let column = self.index(&access.indices[1], &lanes.point);
        let (panel, lane) = self.writer.div_rem(column, panels.width.into());
        let panel_stride = self.size(&buffer.strides()[panels.dim]);
        let panel_start = self.writer.mul(panel, panel_stride);
        let column_start = self.writer.add(panel_start, lane);
        self.writer.add(column_start, offset)
    }

    /// Loads the lanes at a place, or one scalar if all are the same element. An equal load is reused.
    pub(super) fn load(&mut self, Place { memref, offset, stride }: Place, lanes: &Lanes) -> Value {
        let count = if stride.fixed() == Some(0) { 1 } else { lanes.count };
        let mask = if count > 1 { self.mask(lanes) } else { None };
        let is_gather = count > 1 && stride.fixed() != Some(1);
        let gather = is_gather.then(|| (self.offsets(stride, count), self.mask_or_all(lanes)));
        let offset = self.writer.value(offset);
        let stride = self.writer.value(stride);
        let key = Key::Load { memref, offset, stride, lanes: count, mask, epoch: self.writer.epoch };
        self.writer.numbered(key, |writer| {
            let element = memref.ty(&writer.builder).element_or_self(&writer.builder);
            let ty = widened_type(&writer.builder, element, count);
            let load = if let Some((offsets, mask)) = gather {
                let zeros = writer.constant(zero(&writer.builder, ty));
                *vector::Gather::build(&mut writer.builder, memref, &[offset], offsets, mask, zeros)
            } else if let Some(mask) = mask {
                let zeros = writer.constant(zero(&writer.builder, ty));
                *vector::MaskedLoad::build(&mut writer.builder, memref, &[offset], mask, zeros)
            } else if count > 1 {
                *vector::Load::build(&mut writer.builder, memref, &[offset], ty)
            } else {
                *memref::Load::build(&mut writer.builder, memref, &[offset])
            };
            load.results(&writer.builder)[0]
        })
    }

    pub(super) fn store(&mut self, value: Value, Place { memref, offset, stride }: Place, lanes: &Lanes) {
        let offset = [self.writer.value(offset)];
        self.writer.epoch += 1;
        if lanes.count == 1 {
            memref::Store::build(&mut self.writer.builder, value, memref, &offset);
        } else if stride.fixed() != Some(1) {
            let ramp = self.offsets(stride, lanes.count);
            let mask = self.mask_or_all(lanes);
            vector::Scatter::build(&mut self.writer.builder, memref, &offset, ramp, mask, value, None);
        } else if let Some(mask) = self.mask(lanes) {
            vector::MaskedStore::build(&mut self.writer.builder, memref, &offset, mask, value);
        } else {
            vector::Store::build(&mut self.writer.builder, value, memref, &offset);
        }
    }

    /// The mask of the lanes that lie within the loop, unless all do.
    pub(super) fn mask(&mut self, lanes: &Lanes) -> Option<Value> {
        lanes.active.is_some().then(|| self.mask_or_all(lanes))
    }

    fn mask_or_all(&mut self, lanes: &Lanes) -> Value {
        let active = self.writer.value(lanes.active.unwrap_or(lanes.count.into()));
        self.writer.numbered(Key::Mask(active, lanes.count), |writer| {
            let ty = widened_type(&writer.builder, Type::I1, lanes.count);
            vector::CreateMask::build(&mut writer.builder, &[active], ty).result(&writer.builder)
        })
    }

    /// The offsets of a gather or a scatter, which are faster in 32 bits.
    fn offsets(&mut self, stride: Int, count: i64) -> Value {
        match stride.fixed().filter(|stride| i32::try_from(stride.saturating_mul(count)).is_ok()) {
            Some(stride) => self.multiples(stride, count, Type::I32),
            None => self.ramp(stride, count),
        }
    }

    /// The vector of the indices 0, `step`, 2 `step` and so on.
    fn ramp(&mut self, step: Int, count: i64) -> Value {
        let operands = [self.multiples(1, count, Type::INDEX), self.writer.value(step)];
        self.writer.apply(&Operation::new(arith::MulI::DEF, Type::INDEX), &operands)
    }

    fn multiples(&mut self, step: i64, count: i64, element: Type) -> Value {
        let cx = &self.writer.builder;
        let bits = element.bit_width(cx).unwrap_or(64);
        let numbers = (0..count).map(|lane| Scalar::from(ApInt::from_i64(bits, lane * step)));
        let attr = cx.dense_attr(widened_type(cx, element, count), numbers).expect("there is a number for each lane");
        self.writer.constant(attr)
    }
}

fn zero(cx: &Context, vector: Type) -> Attr {
    let bytes = vector.element_or_self(cx).byte_size(cx).expect("a vector holds numbers");
    cx.dense_attr_from_bytes(vector, vec![0; bytes]).expect("one element stands for all")
}
