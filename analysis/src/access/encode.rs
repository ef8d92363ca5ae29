//! States conditions on loop variables and symbols for the solver.
//!
//! A dependence relates two executions of statements, its *instances*. Each gets a copy of the loop variables, so
//! "`a[i]` meets `a[i - 1]` for `0 <= i < n`" becomes `0 <= s < n, 0 <= t < n, s = t - 1`.

use smallvec::SmallVec;

use super::index::Atom;
use super::{Condition, Index, Variable};
use crate::presburger::{Budget, Linear, Polyhedron, Set, Unknown};

/// One execution of a statement. Each has loop variables of its own, and all share the symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Instance {
    Source,
    Target,
}

/// A polyhedron whose variables stand for atoms.
#[derive(Clone)]
pub(crate) struct Encoding {
    pub polyhedron: Polyhedron,
    /// The atoms that have a variable so far, each with its instance and the variable's number.
    variables: SmallVec<[(Atom, Instance, usize); 12]>,
}

impl Encoding {
    pub fn new() -> Self {
        Self { polyhedron: Polyhedron::universe(0), variables: SmallVec::new() }
    }

    pub fn require<'a>(&mut self, instance: Instance, conditions: impl IntoIterator<Item = &'a Condition>) {
        for condition in conditions {
            let expr = self.linear(instance, condition.index());
            match condition {
                Condition::Zero(_) => self.polyhedron.require_zero(expr),
                Condition::NonNegative(_) => self.polyhedron.require_non_negative(expr),
            }
        }
    }

    /// The value of `target` in the target instance less that of `source` in the source instance.
    pub fn difference(&mut self, source: &Index, target: &Index) -> Linear {
        self.linear(Instance::Target, target) - self.linear(Instance::Source, source)
    }

    /// How much greater the variable of the loop at `level` is in the target instance.
    pub fn distance(&mut self, level: usize) -> Linear {
        self.difference(&Index::of_loop(level), &Index::of_loop(level))
    }

    pub fn require_equal(&mut self, source: &Index, target: &Index) {
        let difference = self.difference(source, target);
        self.polyhedron.require_zero(difference);
    }

    /// Whether `index` can be below zero in the source instance.
    pub fn may_be_negative(&mut self, index: &Index, budget: &mut Budget) -> Result<bool, Unknown> {
        let value = self.linear(Instance::Source, index);
        self.polyhedron.admits(-value + -1, budget)
    }

    /// Whether `source` and `target` can have different values.
    pub fn may_differ(&mut self, source: &Index, target: &Index, budget: &mut Budget) -> Result<bool, Unknown> {
        let difference = self.difference(source, target);
        let mut is_positive = |expr: Linear| self.polyhedron.admits(expr + -1, budget);
        Ok(is_positive(difference.clone())? || is_positive(-difference)?)
    }

    /// Whether the time vector of the instance `first` can come lexicographically before that of the other.
    ///
    /// This is the one test of order: every transformation asks it of the pairs that touch one element.
    pub fn may_precede(
        mut self,
        first: Instance,
        source: &[Index],
        target: &[Index],
        budget: &mut Budget,
    ) -> Result<bool, Unknown> {
        for (own, theirs) in source.iter().zip(target) {
            let difference = self.difference(own, theirs);
            let lead = if first == Instance::Source { difference } else { -difference };
            match lead.as_constant() {
                Some(0) => {}
                Some(..0) => return Ok(false),
                _ if self.polyhedron.admits(lead.clone() + -1, budget)? => return Ok(true),
                _ => self.polyhedron.require_zero(lead),
            }
        }
        Ok(false)
    }

    pub fn linear(&mut self, instance: Instance, index: &Index) -> Linear {
        let terms = index.terms().iter().map(|(atom, coefficient)| (self.variable(instance, atom), *coefficient));
        Linear::new(terms, index.constant())
    }

    /// The solver's variable for `atom`. One that no loop changes is the same in both instances.
    fn variable(&mut self, instance: Instance, atom: &Atom) -> usize {
        let owner = if atom.uses_loop(&|_| true) { instance } else { Instance::Source };
        if let Some(&(.., known)) = self.variables.iter().find(|(known, of, _)| *of == owner && known == atom) {
            return known;
        }
        let variable = match atom {
            Atom::Quotient(quotient) => {
                let dividend = self.linear(instance, &quotient.dividend);
                self.polyhedron.floor_div(&dividend, quotient.divisor)
            }
            Atom::Variable(_) => self.polyhedron.add_local(),
        };
        if matches!(atom, Atom::Variable(Variable::Size(..))) {
            self.polyhedron.require_non_negative(Linear::variable(variable));
        }
        self.variables.push((atom.clone(), owner, variable));
        variable
    }
}

/// The values that some coordinates take while some conditions hold.
pub(crate) struct Image<'a> {
    /// `None` is any value.
    pub coordinates: Vec<Option<Index>>,
    pub conditions: Vec<&'a Condition>,
}

impl Image<'_> {
    /// Whether each point is in one of `others`, whatever the symbols are.
    pub fn is_covered_by(&self, others: &[Self], budget: &mut Budget) -> Result<bool, Unknown> {
        let mut symbols = Vec::new();
        for image in others.iter().chain([self]) {
            let compared = image.conditions.iter().map(|condition| condition.index());
            for index in image.coordinates.iter().flatten().chain(compared) {
                index.for_each_variable(&mut |variable| symbols.push(variable));
            }
        }
        symbols.retain(|variable| !matches!(variable, Variable::Loop(_)));
        symbols.sort_unstable();
        symbols.dedup();
        let own = self.to_set(&symbols);
        let cover = others.iter().fold(Set::empty(own.dimensions()), |all, other| all.union(other.to_set(&symbols)));
        own.is_subset(&cover, budget)
    }

    fn to_set(&self, symbols: &[Variable]) -> Set {
        let polyhedron = Polyhedron::universe(self.coordinates.len() + symbols.len());
        let mut encoding = Encoding { polyhedron, ..Encoding::new() };
        let coordinates = self.coordinates.iter().cloned().chain(symbols.iter().map(|&symbol| Some(symbol.into())));
        for (dimension, coordinate) in coordinates.enumerate() {
            if let Some(coordinate) = coordinate {
                let value = encoding.linear(Instance::Source, &coordinate);
                encoding.polyhedron.require_zero(value - Linear::variable(dimension));
            }
        }
        encoding.require(Instance::Source, self.conditions.iter().copied());
        encoding.polyhedron.into()
    }
}
