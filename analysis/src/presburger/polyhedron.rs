//! Conjunctions of linear constraints.

use std::ops::ControlFlow;

use dashu_int::IBig;

use super::number::Number;
use super::system::{Row, System};
use super::{Budget, Linear, Unknown};

/// The least and the greatest value of an expression. `None` is unbounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The least value.
    pub min: Option<i64>,
    /// The greatest value.
    pub max: Option<i64>,
}

/// The integer points for which some values of the local variables meet every constraint.
///
/// The point's coordinates are the variables `0..dimensions`, and the local variables follow.
/// A question about a constraint that names a variable beyond those panics.
#[derive(Clone, Debug)]
pub struct Polyhedron {
    dimensions: usize,
    width: usize,
    equalities: Vec<Linear>,
    inequalities: Vec<Linear>,
}

/// Runs a computation on machine words, and again on big integers if those overflow.
macro_rules! with_wide_enough_numbers {
    ($polyhedron:expr, |$system:ident| $computation:expr) => {
        match $polyhedron.system::<i64>().and_then(|$system| $computation) {
            Err(Unknown::Overflow) => $polyhedron.system::<IBig>().and_then(|$system| $computation),
            answer => answer,
        }
    };
}

impl Polyhedron {
    /// Every point of `dimensions` coordinates.
    pub fn universe(dimensions: usize) -> Self {
        Self { dimensions, width: dimensions, equalities: Vec::new(), inequalities: Vec::new() }
    }

    /// The number of coordinates of a point.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// Adds the constraint `expr == 0`.
    pub fn require_zero(&mut self, expr: Linear) {
        self.equalities.push(expr);
    }

    /// Adds the constraint `expr >= 0`.
    pub fn require_non_negative(&mut self, expr: Linear) {
        self.inequalities.push(expr);
    }

    /// Adds an unconstrained local variable and returns its number.
    pub fn add_local(&mut self) -> usize {
        self.width += 1;
        self.width - 1
    }

    /// Adds a local variable that equals `dividend / divisor` rounded down, and returns its number.
    /// The remainder is `dividend - divisor * variable`, so a divisor below 1 leaves no point.
    pub fn floor_div(&mut self, dividend: &Linear, divisor: i64) -> usize {
        let quotient = self.add_local();
        let remainder = dividend.clone() - Linear::new([(quotient, divisor)], 0);
        self.require_non_negative(-remainder.clone() + divisor + -1);
        self.require_non_negative(remainder);
        quotient
    }

    /// The points that are in both. Panics unless the dimensions agree.
    pub fn intersection(&self, other: &Self) -> Self {
        assert_eq!(self.dimensions, other.dimensions, "intersection of different spaces");
        let mut both = self.clone();
        both.include(other, |dimension| dimension);
        both
    }

    /// The image in a space of `dimensions`, where coordinate `i` goes to `target(i)`, or is projected out.
    /// Coordinates that are no target are unconstrained.
    pub fn mapped(&self, dimensions: usize, target: impl Fn(usize) -> Option<usize>) -> Self {
        let mut image = Self::universe(dimensions);
        let targets: Vec<_> = (0..self.dimensions).map(|i| target(i).unwrap_or_else(|| image.add_local())).collect();
        image.include(self, |dimension| targets[dimension]);
        image
    }

    /// Adds the constraints of `other`, with fresh local variables.
    fn include(&mut self, other: &Self, target: impl Fn(usize) -> usize) {
        let first_local = self.width;
        let number = |&old: &usize| old.checked_sub(other.dimensions).map_or_else(|| target(old), |i| first_local + i);
        self.equalities.extend(other.equalities.iter().map(|expr| expr.renamed(number)));
        self.inequalities.extend(other.inequalities.iter().map(|expr| expr.renamed(number)));
        self.width += other.width - other.dimensions;
    }

    /// Whether there is no point.
    pub fn is_empty(&self, budget: &mut Budget) -> Result<bool, Unknown> {
        with_wide_enough_numbers!(self, |system| system.has_no_point(budget))
    }

    /// Whether there is a point at which `expr >= 0`.
    pub fn admits(&self, expr: Linear, budget: &mut Budget) -> Result<bool, Unknown> {
        let mut part = self.clone();
        part.require_non_negative(expr);
        Ok(!part.is_empty(budget)?)
    }

    /// Whether `point` is one of the points.
    pub fn contains(&self, point: &[i64], budget: &mut Budget) -> Result<bool, Unknown> {
        let mut fixed = self.clone();
        for (dimension, &coordinate) in point.iter().enumerate() {
            fixed.require_zero(Linear::new([(dimension, -1)], coordinate));
        }
        Ok(!fixed.is_empty(budget)?)
    }

    /// The extreme values of `expr`, or `None` if there is no point.
    pub fn bounds(&self, expr: &Linear, budget: &mut Budget) -> Result<Option<Bounds>, Unknown> {
        if self.is_empty(budget)? {
            return Ok(None);
        }
        let max = self.minimum(&-expr.clone(), budget)?.map(|negated| -negated);
        Ok(Some(Bounds { min: self.minimum(expr, budget)?, max }))
    }

    /// Searches upwards from the rational minimum, which is mostly the answer. There must be a point.
    fn minimum(&self, expr: &Linear, budget: &mut Budget) -> Result<Option<i64>, Unknown> {
        let mut values = Self::universe(1);
        values.width += self.dimensions;
        values.require_zero(Linear::variable(0) - expr.renamed(|variable| variable + 1));
        values.include(self, |dimension| dimension + 1);
        let Some(mut low) = with_wide_enough_numbers!(values, |system| relaxed_minimum(system, budget))? else {
            return Ok(None);
        };
        let mut reaches = |limit: i64| self.admits(-expr.clone() + limit, budget);
        let mut high = low;
        let mut stride = 1;
        while !reaches(high)? {
            low = high.plus(&1)?;
            high = high.plus(&stride)?;
            stride = stride.times(&2)?;
        }
        while low < high {
            let middle = low + (high - low) / 2;
            if reaches(middle)? {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        Ok(Some(low))
    }

    /// Disjoint polyhedra that hold the points of `self` outside `other`.
    pub(super) fn difference(&self, other: &Self, budget: &mut Budget) -> Result<Vec<Self>, Unknown> {
        let mut rest = vec![self.clone()];
        for piece in with_wide_enough_numbers!(other, |system| stride_forms(system, other.dimensions, budget))? {
            let mut outside = Vec::new();
            for part in rest {
                if part.intersection(&piece).is_empty(budget)? {
                    outside.push(part);
                    continue;
                }
                for violation in piece.complement() {
                    let candidate = part.intersection(&violation);
                    if !candidate.is_empty(budget)? {
                        outside.push(candidate);
                    }
                }
            }
            rest = outside;
        }
        Ok(rest)
    }

    /// For each constraint, the points that meet the earlier ones and break it. Locals must only state strides.
    fn complement(&self) -> Vec<Self> {
        let mut met = Self { width: self.width, ..Self::universe(self.dimensions) };
        let mut parts = Vec::new();
        let mut add_part = |met: &Self, violation: &[Linear]| {
            let inequalities = met.inequalities.iter().chain(violation).cloned().collect();
            parts.push(Self { inequalities, equalities: met.equalities.clone(), ..*met });
        };
        for expr in &self.inequalities {
            add_part(&met, &[-expr.clone() + -1]);
            met.require_non_negative(expr.clone());
        }
        for expr in &self.equalities {
            let positive = expr.clone() + -1;
            if let Some((_, stride)) = expr.terms().iter().find(|&&(variable, _)| variable >= self.dimensions) {
                let largest_remainder = Linear::from((stride.abs() - 1) as i64);
                add_part(&met, &[positive, largest_remainder - expr.clone()]);
            } else {
                add_part(&met, &[positive]);
                add_part(&met, &[-expr.clone() + -1]);
            }
            met.require_zero(expr.clone());
        }
        parts
    }

    fn system<N: Number>(&self) -> Result<System<N>, Unknown> {
        let rows = |exprs: &[Linear]| exprs.iter().map(|expr| Row::new(expr, self.width)).collect::<Result<_, _>>();
        Ok(System { width: self.width, equalities: rows(&self.equalities)?, inequalities: rows(&self.inequalities)? })
    }
}

/// A lower bound of variable 0, unless it has none.
fn relaxed_minimum<N: Number>(system: System<N>, budget: &mut Budget) -> Result<Option<i64>, Unknown> {
    let Some(system) = system.relax(1, budget)? else { return Ok(None) };
    let fixed = system.equalities.iter().find(|row| row.variables().eq([0]));
    let Some(row) = fixed.or_else(|| system.inequalities.iter().find(|row| row.coefficients[0] > N::ZERO)) else {
        return Ok(None);
    };
    // Rows are reduced, so the coefficient is 1 or -1.
    row.constant.times(&row.coefficients[0])?.negated().to_word().map(Some)
}

/// The same points as polyhedra whose local variables only state strides.
fn stride_forms<N: Number>(
    system: System<N>,
    dimensions: usize,
    budget: &mut Budget,
) -> Result<Vec<Polyhedron>, Unknown> {
    let mut pieces = Vec::new();
    let _finished = system.project(dimensions, budget, &mut |piece| {
        pieces.push(piece);
        ControlFlow::Continue(())
    })?;
    let exprs = |rows: &[Row<N>]| rows.iter().map(Row::to_linear).collect::<Result<_, _>>();
    let convert = |piece: System<N>| {
        let equalities = exprs(&piece.equalities)?;
        let inequalities = exprs(&piece.inequalities)?;
        Ok(Polyhedron { dimensions, width: piece.width, equalities, inequalities })
    };
    pieces.into_iter().map(convert).collect()
}
