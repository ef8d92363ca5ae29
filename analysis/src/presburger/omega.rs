//! Exact elimination of integer variables: Pugh's Omega test.
//!
//! To eliminate `z` from `b <= βz` and `αz <= a`, Fourier-Motzkin elimination keeps the *real shadow* `αb <= βa`. That
//! is exact over the integers if `α` or `β` is 1. Otherwise the integer solutions are those of the *dark shadow*
//! `βa - αb >= (α - 1)(β - 1)`, together with those on a few planes `βz = b + i` near a lower bound, the *splinters*.

use std::cmp::Ordering;
use std::ops::ControlFlow;

use super::number::Number;
use super::system::{Row, System};
use super::{Budget, Unknown};

/// What is kept of a variable's lower and upper bounds when the variable goes.
#[derive(Clone, Copy, PartialEq)]
enum Shadow {
    /// They leave room for a rational value: no solution is lost.
    Real,
    /// They are so far apart that an integer lies between them: no solution is gained.
    Dark,
}

/// The inequalities on one side of a variable.
#[derive(Clone, Copy, Default)]
struct Side {
    rows: usize,
    has_wide_coefficient: bool,
}

/// Receives the pieces of a projection, and may stop it.
type Visitor<'a, N> = dyn FnMut(System<N>) -> ControlFlow<()> + 'a;

impl<N: Number> System<N> {
    pub fn has_no_point(self, budget: &mut Budget) -> Result<bool, Unknown> {
        Ok(self.project(0, budget, &mut |_| ControlFlow::Break(()))?.is_continue())
    }

    /// Visits systems whose union has the same solutions for the first `visible` variables, and in which the others
    /// only state strides.
    pub fn project(
        mut self,
        visible: usize,
        budget: &mut Budget,
        visit: &mut Visitor<N>,
    ) -> Result<ControlFlow<()>, Unknown> {
        loop {
            let Some(system) = self.simplified(visible, budget)? else { return Ok(ControlFlow::Continue(())) };
            self = match system.cheapest_variable(visible) {
                None => return Ok(visit(system)),
                Some((variable, true)) => system.shadow(variable, Shadow::Real, budget)?,
                Some((variable, false)) => return system.project_by_cases(variable, visible, budget, visit),
            };
        }
    }

    /// Constraints on the first `visible` variables that every solution meets, or `None` if there is no solution.
    pub fn relax(mut self, visible: usize, budget: &mut Budget) -> Result<Option<Self>, Unknown> {
        loop {
            let Some(system) = self.simplified(visible, budget)? else { return Ok(None) };
            let Some((variable, _)) = system.cheapest_variable(visible) else { return Ok(Some(system)) };
            self = system.shadow(variable, Shadow::Real, budget)?;
        }
    }

    fn simplified(mut self, visible: usize, budget: &mut Budget) -> Result<Option<Self>, Unknown> {
        self.solve_equalities(visible)?;
        loop {
            let Some(system) = self.normalized(budget)? else { return Ok(None) };
            self = system;
            if !self.solve_equalities(visible)? {
                return Ok(Some(self));
            }
        }
    }

    /// The hidden variable whose removal adds the fewest rows, and whether its two shadows are the same.
    fn cheapest_variable(&self, visible: usize) -> Option<(usize, bool)> {
        let candidates = (visible..self.width).filter_map(|variable| {
            let mut lower = Side::default();
            let mut upper = Side::default();
            for coefficient in self.inequalities.iter().map(|row| &row.coefficients[variable]) {
                let side = match coefficient.cmp(&N::ZERO) {
                    Ordering::Greater => &mut lower,
                    Ordering::Less => &mut upper,
                    Ordering::Equal => continue,
                };
                side.rows += 1;
                side.has_wide_coefficient |= coefficient.magnitude() != N::ONE;
            }
            let inexact = lower.has_wide_coefficient && upper.has_wide_coefficient;
            (lower.rows + upper.rows > 0).then_some((inexact, lower.rows * upper.rows, variable))
        });
        candidates.min().map(|(inexact, _, variable)| (variable, !inexact))
    }

    /// Fourier-Motzkin elimination: replaces the bounds of `variable` by a row for each lower and upper pair.
    fn shadow(mut self, variable: usize, shadow: Shadow, budget: &mut Budget) -> Result<Self, Unknown> {
        let bounds = self.inequalities.extract_if(.., |row| row.coefficients[variable] != N::ZERO);
        let (lowers, uppers): (Vec<_>, Vec<_>) = bounds.partition(|row| row.coefficients[variable] > N::ZERO);
        budget.spend(lowers.len() * uppers.len())?;
        for lower in &lowers {
            for upper in &uppers {
                let mut row = upper.clone();
                row.cancel(variable, lower)?;
                if shadow == Shadow::Dark {
                    let excess = |bound: &Row<N>| bound.coefficients[variable].magnitude().minus(&N::ONE);
                    row.constant = row.constant.minus(&excess(lower)?.times(&excess(upper)?)?)?;
                }
                self.inequalities.push(row);
            }
        }
        Ok(self)
    }

    /// Projects the dark shadow, and then each hyperplane that may hold a solution outside it.
    fn project_by_cases(
        self,
        variable: usize,
        visible: usize,
        budget: &mut Budget,
        visit: &mut Visitor<N>,
    ) -> Result<ControlFlow<()>, Unknown> {
        if self.clone().relax(0, budget)?.is_none() {
            return Ok(ControlFlow::Continue(()));
        }
        let mut planes = self.splinters(variable)?;
        let count = planes.iter().try_fold(N::ZERO, |count, (_, offsets)| count.plus(offsets))?;
        if let Some(slab) = self.thinnest_slab(visible)?.filter(|(_, offsets)| *offsets <= count) {
            planes = vec![slab];
        } else if self.clone().shadow(variable, Shadow::Dark, budget)?.project(visible, budget, visit)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        for (row, offsets) in planes {
            for offset in 0..offsets.to_word()? {
                let mut case = self.clone();
                let constant = row.constant.minus(&N::from_wide(offset.into())?)?;
                case.equalities.push(Row { constant, ..row.clone() });
                if case.project(visible, budget, visit)?.is_break() {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Rows, each with a count, such that outside the dark shadow some row's value is below its count.
    fn splinters(&self, variable: usize) -> Result<Vec<(&Row<N>, N)>, Unknown> {
        let widest = self.inequalities.iter().map(|row| row.coefficients[variable].negated()).fold(N::ONE, N::max);
        let lowers = self.inequalities.iter().filter(|row| row.coefficients[variable] > N::ONE);
        let splinter = |row: &Row<N>| {
            let own = &row.coefficients[variable];
            widest.times(own)?.minus(&widest)?.minus(own)?.divided(&widest).0.plus(&N::ONE)
        };
        lowers.map(|row| Ok((row, splinter(row)?))).collect()
    }

    /// The row with a hidden variable that its opposite row confines to the fewest values, and their count.
    /// Trying each is often cheaper than splintering: a remainder or a short loop has few values.
    fn thinnest_slab(&self, visible: usize) -> Result<Option<(&Row<N>, N)>, Unknown> {
        let mut thinnest: Option<(&Row<N>, N)> = None;
        for [row, next] in self.inequalities.array_windows() {
            let opposite = row.coefficients.iter().zip(&next.coefficients).all(|(a, b)| *a == b.negated());
            if opposite && row.variables().any(|variable| variable >= visible) {
                let values = row.constant.plus(&next.constant)?.plus(&N::ONE)?;
                if thinnest.as_ref().is_none_or(|(_, fewest)| values < *fewest) {
                    thinnest = Some((row, values));
                }
            }
        }
        Ok(thinnest)
    }
}
