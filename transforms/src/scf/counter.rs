//! Decides `affine.min` and `affine.max` by what is known of a loop's counter.

use tessir_dialects::affine::{AppliedMap, Composer, Max, Min};
use tessir_ir_core::affine::{AffineExpr, Atom};
use tessir_ir_core::{Builder, Ir, Op, Value};

/// Comparing the results of a map costs the square of their number.
const MAX_RESULTS: usize = 16;

/// A sum of multiples of indices, and a constant.
pub(super) struct Bound {
    pub(super) terms: Vec<(Value, i64)>,
    pub(super) constant: i64,
}

impl Bound {
    /// `value + constant`.
    pub(super) fn near(value: Value, constant: i64) -> Self {
        Self { terms: vec![(value, 1)], constant }
    }

    fn to_expr(&self, ir: &Ir, composer: &mut Composer) -> AffineExpr {
        let add_term = |sum: AffineExpr, &(value, factor)| sum.add(ir, composer.value(ir, value).mul(ir, factor));
        self.terms.iter().fold(ir.constant_expr(self.constant), add_term)
    }
}

/// An induction variable of type `index`, with bounds that it may reach but never passes.
pub(super) struct Counter {
    pub(super) variable: Value,
    pub(super) least: Bound,
    pub(super) greatest: Bound,
}

impl Counter {
    /// Replaces each minimum and maximum of the counter whose outcome its bounds decide. Returns their number.
    pub(super) fn decide_extrema(&self, ir: &mut Ir) -> usize {
        let mut decided = 0;
        for user in self.variable.users(ir).collect::<Vec<_>>() {
            let Some(outcome) = self.outcome(ir, user) else { continue };
            let value = outcome.build_result(&mut Builder::before(ir, user), 0);
            ir.replace(user, &[value]);
            decided += 1;
        }
        decided
    }

    /// The result of `op` that always wins, if it is a minimum or a maximum.
    fn outcome(&self, ir: &Ir, op: Op) -> Option<AppliedMap> {
        if op.is_erased(ir) {
            return None;
        }
        let (applied, sign) = match Min::cast(ir, op) {
            Some(min) => (min.applied(ir), 1),
            None => (Max::cast(ir, op)?.applied(ir), -1),
        };
        let mut composer = Composer::new();
        let results = composer.import(ir, &applied);
        if results.len() > MAX_RESULTS {
            return None;
        }
        let mut beats =
            |ours, theirs: AffineExpr| self.is_natural(ir, &mut composer, theirs.sub(ir, ours).mul(ir, sign));
        let winner = results.iter().position(|&ours| results.iter().all(|&theirs| beats(ours, theirs)))?;
        Some(applied.with_results(ir, [applied.results(ir)[winner]]))
    }

    /// Whether `margin` is never negative. It is least at the bound that the counter's factor points to.
    fn is_natural(&self, ir: &Ir, composer: &mut Composer, margin: AffineExpr) -> bool {
        let counter = composer.value(ir, self.variable);
        let slope =
            margin.linear_form(ir).zip(Atom::of_input(ir, counter)).map_or(0, |(sum, atom)| sum.coefficient(&atom));
        let worst = if slope > 0 { &self.least } else { &self.greatest }.to_expr(ir, composer);
        let least_margin = margin.add(ir, worst.sub(ir, counter).mul(ir, slope));
        least_margin.simplify(ir).as_constant(ir).is_some_and(|margin| margin >= 0)
    }
}
