//! Puts the computation of a producer in the place of the loads of its result.
//!
//! For each load, it solves "stored subscript = loaded subscript" for the producer's loops. That is trivial where one
//! loop gives the stored subscript. Where a reshape has collapsed several, the loaded subscript is delinearised, and
//! the consumer's loop is split first if the solution would otherwise need a division:
//!
//! ```text
//! b[4 i + j] = a[i, j]      for i < 3, j < 4
//! c[k] = exp(b[k])          for k < 12          =>  c[4 p + q] = exp(a[p, q])     for p < 3, q < 4
//! ```
//!
//! The invariant is that all subscripts stay linear, and that the iterations of a reduction keep their order.

use crate::codegen::graph::{Access, Accumulator, Index, LoopKind, Nest, Size};

/// Each split adds a loop, so this bounds their number.
const MAX_LOOPS: usize = 16;

/// `consumer` with `producer` in it, unless a subscript would not be linear.
///
/// The producer has one store, which writes each element of its buffer once.
pub(super) fn inline(producer: &Nest, consumer: &Nest) -> Option<Nest> {
    let buffer = producer.stores[0].access.buffer;
    let mut fused = consumer.clone();
    loop {
        let Some(load) = fused.loads_of(buffer).next().cloned() else { return Some(fused) };
        match storing_iteration(producer, &fused, &load) {
            Ok(iteration) => fused = substitute_load(producer, iteration, &fused, &load),
            Err(NotLinear::UnlessSplit { position, outer, inner }) if fused.loops.len() < MAX_LOOPS => {
                fused = fused.split(position, outer, inner);
            }
            Err(_) => return None,
        }
    }
}

/// Replaces `load` with what `producer` computes in `iteration`. The producer's reduction loops come along.
fn substitute_load(producer: &Nest, mut iteration: Vec<Index>, consumer: &Nest, load: &Access) -> Nest {
    let mut loops = consumer.loops.clone();
    for position in producer.loops_of(LoopKind::Reduction) {
        iteration[position] = Index::of_loop(loops.len());
        loops.push(producer.loops[position].clone());
    }
    let mut accumulators = Vec::new();
    let mut fused = consumer.rewritten(|body, node| {
        if node.as_load() != Some(load) {
            return body.add(node.clone());
        }
        for accumulator in &producer.accumulators {
            let start = body.import_at(&producer.body, accumulator.start, &iteration);
            let next = body.import_at(&producer.body, accumulator.next, &iteration);
            accumulators.push(Accumulator { ty: accumulator.ty, start, next });
        }
        body.import_at(&producer.body, producer.stores[0].value, &iteration)
    });
    fused.accumulators.extend(accumulators);
    Nest { loops, ..fused }
}

/// The iteration that stores an element is not linear in the loops that load it.
enum NotLinear {
    /// It would be, if the consumer's loop at `position` were two of these sizes.
    UnlessSplit {
        position: usize,
        outer: Size,
        inner: Size,
    },
    AtAll,
}

/// The iteration of `producer` that stores what `load` reads, in terms of the loops of `consumer`.
fn storing_iteration(producer: &Nest, consumer: &Nest, load: &Access) -> Result<Vec<Index>, NotLinear> {
    let mut iteration = vec![Index::default(); producer.loops.len()];
    for (stored, loaded) in producer.stores[0].access.indices.iter().zip(&load.indices) {
        match stored.steps() {
            [] => {}
            &[(position, _)] => iteration[position] = loaded.clone(),
            digits => delinearize(producer, digits, consumer, loaded, &mut iteration)?,
        }
    }
    Ok(iteration)
}

/// Divides the subscript `loaded` among the producer's loops along a collapsed dimension.
///
/// Those loops are the `digits` of a mixed-radix number, each with its weight, the most significant first. A digit
/// takes the remaining terms that its weight divides. That is right only if no digit can carry into the one before.
fn delinearize(
    producer: &Nest,
    digits: &[(usize, Size)],
    consumer: &Nest,
    loaded: &Index,
    iteration: &mut [Index],
) -> Result<(), NotLinear> {
    let mut terms = loaded.steps().to_vec();
    let Some(mut offset @ 0..) = loaded.offset.fixed() else { return Err(NotLinear::AtAll) };
    for (rank, (digit_loop, weight)) in digits.iter().enumerate() {
        let can_carry = rank > 0;
        let radix = &producer.loops[*digit_loop].size;
        let mut largest = Size::default();
        if let Some(weight @ 1..) = weight.fixed() {
            largest = (offset / weight).into();
            offset %= weight;
        }
        let mut digit = Index::from(largest.clone());
        for (position, step) in terms.extract_if(.., |(_, step)| step.divided_by(weight).is_some()) {
            let step = step.divided_by(weight).filter(Size::has_positive_factors).ok_or(NotLinear::AtAll)?;
            let size = &consumer.loops[position].size;
            if can_carry
                && let Some(inner) = radix.divided_by(&step).filter(|inner| !inner.is(1))
                && let Some(outer) = size.divided_by(&inner).filter(|outer| !outer.is(1))
            {
                return Err(NotLinear::UnlessSplit { position, outer, inner });
            }
            let last_iteration = size - &1.into();
            largest = &largest + &(&step * &last_iteration);
            digit = digit.plus(&step, &Index::of_loop(position));
        }
        if can_carry && !(radix - &1.into()).is_at_least(&largest) {
            return Err(NotLinear::AtAll);
        }
        iteration[*digit_loop] = digit;
    }
    Ok(())
}
