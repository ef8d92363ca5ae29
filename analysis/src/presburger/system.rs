//! Constraints as dense rows, and the rewrites of them that keep the integer solutions.
//!
//! The first variables are *visible*: a projection keeps them. The others are *hidden*, or existentially quantified. A
//! hidden variable that remains only *states a stride*, as `q` does in `x - 4q = 0`.

use std::cmp::Ordering;

use smallvec::SmallVec;

use super::number::Number;
use super::{Budget, Linear, Unknown};

/// A linear expression with a coefficient for every variable.
#[derive(Clone)]
pub(super) struct Row<N> {
    pub coefficients: SmallVec<[N; 12]>,
    pub constant: N,
}

impl<N: Number> Row<N> {
    pub fn new(linear: &Linear, width: usize) -> Result<Self, Unknown> {
        let mut coefficients = SmallVec::from_elem(N::ZERO, width);
        for &(variable, coefficient) in linear.terms() {
            coefficients[variable] = N::from_wide(coefficient)?;
        }
        Ok(Self { coefficients, constant: N::from_wide(linear.constant())? })
    }

    pub fn to_linear(&self) -> Result<Linear, Unknown> {
        let terms = self.variables().map(|variable| Ok((variable, self.coefficients[variable].to_word()?)));
        Ok(Linear::new(terms.collect::<Result<Vec<_>, _>>()?, self.constant.to_word()?))
    }

    /// The variables whose coefficient is not zero.
    pub fn variables(&self) -> impl Iterator<Item = usize> {
        (0..self.coefficients.len()).filter(|&variable| self.coefficients[variable] != N::ZERO)
    }

    fn entries(&mut self) -> impl Iterator<Item = &mut N> {
        self.coefficients.iter_mut().chain([&mut self.constant])
    }

    fn negate(&mut self) {
        self.entries().for_each(|entry| *entry = entry.negated());
    }

    /// Cancels `variable` by adding a multiple of `pivot` to a positive multiple of this row.
    pub fn cancel(&mut self, variable: usize, pivot: &Self) -> Result<(), Unknown> {
        let own = &self.coefficients[variable];
        let theirs = &pivot.coefficients[variable];
        if *own == N::ZERO {
            return Ok(());
        }
        let factor = if *theirs > N::ZERO { own.negated() } else { own.clone() };
        let scale = theirs.magnitude();
        for (entry, other) in self.entries().zip(pivot.coefficients.iter().chain([&pivot.constant])) {
            *entry = entry.times(&scale)?.plus(&other.times(&factor)?)?;
        }
        Ok(())
    }

    /// Divides by the coefficients' common divisor, rounding the constant down. Returns whether that was exact.
    fn reduce(&mut self) -> bool {
        let mut divisor = N::ZERO;
        for coefficient in self.coefficients.iter().filter(|&coefficient| *coefficient != N::ZERO) {
            if coefficient.magnitude() == N::ONE {
                return true;
            }
            divisor = divisor.gcd(coefficient);
        }
        if divisor <= N::ONE {
            return true;
        }
        let exact = self.constant.divided(&divisor).1 == N::ZERO;
        self.entries().for_each(|entry| *entry = entry.divided(&divisor).0);
        exact
    }

    /// The sign of the first coefficient that is not zero.
    fn direction(&self) -> Ordering {
        self.variables().next().map_or(Ordering::Equal, |variable| self.coefficients[variable].cmp(&N::ZERO))
    }

    /// Orders rows so that parallel and opposite ones compare equal.
    fn compare_axis(&self, other: &Self) -> Ordering {
        let own = self.direction();
        let theirs = other.direction();
        let oriented = |entry: &N, direction| if direction == Ordering::Less { entry.negated() } else { entry.clone() };
        let others = other.coefficients.iter().map(|entry| oriented(entry, theirs));
        self.coefficients.iter().map(|entry| oriented(entry, own)).cmp(others)
    }
}

/// Rows that are zero and rows that are not negative.
#[derive(Clone)]
pub(super) struct System<N> {
    pub width: usize,
    pub equalities: Vec<Row<N>>,
    pub inequalities: Vec<Row<N>>,
}

impl<N: Number> System<N> {
    /// Reduces every row and drops the plainly redundant ones. Returns `None` on meeting a contradiction.
    pub fn normalized(mut self, budget: &mut Budget) -> Result<Option<Self>, Unknown> {
        budget.spend((1 + self.equalities.len() + self.inequalities.len()) * (1 + self.width / 16).pow(2))?;
        let mut feasible = true;
        self.equalities.retain_mut(|row| {
            let constant = row.direction().is_eq();
            feasible &= if constant { row.constant == N::ZERO } else { row.reduce() };
            !constant
        });
        self.inequalities.retain_mut(|row| {
            row.reduce();
            let constant = row.direction().is_eq();
            feasible &= !constant || row.constant >= N::ZERO;
            !constant
        });
        Ok((feasible && self.merge_parallel_inequalities()?).then_some(self))
    }

    /// Keeps the tightest row of each direction, and makes an equality of opposite rows that touch.
    /// Returns false if two exclude each other.
    fn merge_parallel_inequalities(&mut self) -> Result<bool, Unknown> {
        let rows = &mut self.inequalities;
        rows.sort_by(|a, b| {
            a.compare_axis(b).then_with(|| (a.direction(), &a.constant).cmp(&(b.direction(), &b.constant)))
        });
        rows.dedup_by(|looser, tighter| looser.coefficients == tighter.coefficients);
        let mut next = 1;
        while next < rows.len() {
            if rows[next - 1].compare_axis(&rows[next]).is_ne() {
                next += 1;
                continue;
            }
            match rows[next - 1].constant.plus(&rows[next].constant)?.cmp(&N::ZERO) {
                Ordering::Less => return Ok(false),
                Ordering::Equal => self.equalities.extend(rows.drain(next - 1..=next).take(1)),
                Ordering::Greater => next += 1,
            }
        }
        Ok(true)
    }

    /// Uses the equalities to remove hidden variables, those from `visible` on. Returns whether any row changed.
    ///
    /// Afterwards a hidden variable of an equality is alone there and occurs nowhere else: the row states a stride.
    pub fn solve_equalities(&mut self, visible: usize) -> Result<bool, Unknown> {
        let mut changed = false;
        for index in (0..self.equalities.len()).rev() {
            let Some(variable) = self.isolate_hidden_variable(index, visible)? else { continue };
            let pivot = self.equalities.remove(index);
            for row in self.rows().filter(|row| row.coefficients[variable] != N::ZERO) {
                row.cancel(variable, &pivot)?;
                changed = true;
            }
            if pivot.coefficients[variable].magnitude() != N::ONE {
                self.equalities.insert(index, pivot);
            }
        }
        Ok(changed)
    }

    /// Finds a hidden variable of an equality that has a unit coefficient or is the only one. Euclid's algorithm
    /// on the columns gets there: it changes the basis of the hidden variables, which no solution shows.
    fn isolate_hidden_variable(&mut self, equality: usize, visible: usize) -> Result<Option<usize>, Unknown> {
        loop {
            let row = &mut self.equalities[equality];
            let hidden: SmallVec<[usize; 8]> = row.variables().filter(|&variable| variable >= visible).collect();
            let Some(&least) = hidden.iter().min_by_key(|&&variable| row.coefficients[variable].magnitude()) else {
                return Ok(None);
            };
            if row.coefficients[least] < N::ZERO {
                row.negate();
            }
            let divisor = row.coefficients[least].clone();
            if divisor == N::ONE || hidden.len() == 1 {
                return Ok(Some(least));
            }
            for other in hidden.into_iter().filter(|&other| other != least) {
                let quotient = self.equalities[equality].coefficients[other].divided(&divisor).0;
                for row in self.rows() {
                    let moved = row.coefficients[least].times(&quotient)?;
                    row.coefficients[other] = row.coefficients[other].minus(&moved)?;
                }
            }
        }
    }

    fn rows(&mut self) -> impl Iterator<Item = &mut Row<N>> {
        self.equalities.iter_mut().chain(&mut self.inequalities)
    }
}
