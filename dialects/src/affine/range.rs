//! The values that an induction variable runs through.

use tessir_ir_core::{Context, Definition, Ir, Value};

use super::applied::is_total;
use super::scalar::Extremum;
use super::{AppliedMap, Composer, For, Interval, Parallel};

/// From the greatest result of `lower`, in steps of `step`, up to but not including the least result of `upper`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LoopRange {
    /// The inclusive lower bounds.
    pub lower: AppliedMap,
    /// The exclusive upper bounds.
    pub upper: AppliedMap,
    /// Positive.
    pub step: i64,
}

impl LoopRange {
    /// `lower to upper step step`.
    pub fn new(lower: AppliedMap, upper: AppliedMap, step: i64) -> Self {
        Self { lower, upper, step }
    }

    /// `0 to upper`.
    pub fn up_to(cx: &Context, upper: AppliedMap) -> Self {
        Self::new(AppliedMap::constant(cx, 0), upper, 1)
    }

    /// The range of `value`, if it is an induction variable of an `affine.for` or `affine.parallel`.
    pub fn of_induction_variable(ir: &Ir, value: Value) -> Option<Self> {
        let Definition::Argument(body, position) = value.definition(ir) else { return None };
        let owner = body.parent(ir)?;
        match For::cast(ir, owner) {
            Some(for_op) => (position == 0).then(|| for_op.range(ir)),
            None => Parallel::cast(ir, owner)?.ranges(ir).into_iter().nth(position),
        }
    }

    /// The same range with composed bounds, of which none is redundant.
    #[must_use]
    pub fn simplified(&self, ir: &Ir) -> Self {
        Self::new(Extremum::Greatest.simplify(ir, &self.lower), Extremum::Least.simplify(ir, &self.upper), self.step)
    }

    /// The number of iterations, if it is always the same.
    pub fn trip_count(&self, ir: &Ir) -> Option<u64> {
        let (least, most) = self.trip_count_bounds(ir);
        most.filter(|&most| most == least)
    }

    /// The least number of iterations, and the greatest if one is known.
    pub fn trip_count_bounds(&self, ir: &Ir) -> (u64, Option<u64>) {
        let steps = |span: i128| (span.max(0) as u64).div_ceil(self.step.unsigned_abs());
        if let (Some(lower), Some(upper)) = (self.lower.as_constant(ir), self.upper.as_constant(ir)) {
            let count = steps(i128::from(upper) - i128::from(lower));
            return (count, Some(count));
        }
        let mut composer = Composer::new();
        let lower = composer.import(ir, &self.lower);
        let upper = composer.import(ir, &self.upper);
        if lower.len() * upper.len() > MAX_BOUND_PAIRS {
            return (0, None);
        }
        // The span of the range is the least span between a lower and an upper bound.
        let spans = composer.finish(ir, upper.iter().flat_map(|upper| lower.iter().map(|&lower| upper.sub(ir, lower))));
        let spans: Vec<_> = spans.results(ir).iter().map(|&span| Interval::of_expr(ir, &spans, span)).collect();
        let least = spans.iter().map(|span| span.low()).min().flatten().map_or(0, |low| steps(low.into()));
        (least, spans.iter().filter_map(|span| span.high()).min().map(|high| steps(high.into())))
    }

    /// Whether the bounds have a value for all operands.
    pub(super) fn is_total(&self, cx: &Context) -> bool {
        is_total(cx, self.lower.map()) && is_total(cx, self.upper.map())
    }
}

/// Beyond this many pairs of a lower and an upper bound, the trip count is unknown.
const MAX_BOUND_PAIRS: usize = 256;
