//! Unions of polyhedra.

use super::{Bounds, Budget, Linear, Polyhedron, Unknown};

/// The points that lie in any of some polyhedra. Operations on two sets panic unless their dimensions agree.
#[derive(Clone, Debug)]
pub struct Set {
    dimensions: usize,
    pieces: Vec<Polyhedron>,
}

impl From<Polyhedron> for Set {
    fn from(polyhedron: Polyhedron) -> Self {
        Self { dimensions: polyhedron.dimensions(), pieces: vec![polyhedron] }
    }
}

impl Set {
    /// No point of `dimensions` coordinates.
    pub fn empty(dimensions: usize) -> Self {
        Self { dimensions, pieces: Vec::new() }
    }

    /// The number of coordinates of a point.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The points that are in either.
    pub fn union(mut self, other: Self) -> Self {
        assert_eq!(self.dimensions, other.dimensions, "union of different spaces");
        self.pieces.extend(other.pieces);
        self
    }

    /// The points that are in both.
    pub fn intersection(&self, other: &Self) -> Self {
        let pieces = self.pieces.iter().flat_map(|own| other.pieces.iter().map(|theirs| own.intersection(theirs)));
        Self { dimensions: self.dimensions, pieces: pieces.collect() }
    }

    /// The points that are not in `other`.
    pub fn difference(&self, other: &Self, budget: &mut Budget) -> Result<Self, Unknown> {
        let mut pieces = self.pieces.clone();
        for removed in &other.pieces {
            let rest: Result<Vec<_>, _> = pieces.iter().map(|piece| piece.difference(removed, budget)).collect();
            pieces = rest?.into_iter().flatten().collect();
        }
        Ok(Self { dimensions: self.dimensions, pieces })
    }

    /// Projects out, reorders and adds coordinates, as [`Polyhedron::mapped`] does.
    pub fn mapped(&self, dimensions: usize, target: impl Fn(usize) -> Option<usize>) -> Self {
        Self { dimensions, pieces: self.pieces.iter().map(|piece| piece.mapped(dimensions, &target)).collect() }
    }

    /// Whether there is no point.
    pub fn is_empty(&self, budget: &mut Budget) -> Result<bool, Unknown> {
        self.pieces.iter().try_fold(true, |empty, piece| Ok(empty && piece.is_empty(budget)?))
    }

    /// Whether `point` is one of the points.
    pub fn contains(&self, point: &[i64], budget: &mut Budget) -> Result<bool, Unknown> {
        self.pieces.iter().try_fold(false, |found, piece| Ok(found || piece.contains(point, budget)?))
    }

    /// Whether every point is in `other`.
    pub fn is_subset(&self, other: &Self, budget: &mut Budget) -> Result<bool, Unknown> {
        self.difference(other, budget)?.is_empty(budget)
    }

    /// The extreme values of `expr`, an expression of the coordinates, or `None` if there is no point.
    pub fn bounds(&self, expr: &Linear, budget: &mut Budget) -> Result<Option<Bounds>, Unknown> {
        let each: Result<Vec<_>, _> = self.pieces.iter().map(|piece| piece.bounds(expr, budget)).collect();
        Ok(each?.into_iter().flatten().reduce(|a, b| Bounds {
            min: a.min.zip(b.min).map(|(a, b)| a.min(b)),
            max: a.max.zip(b.max).map(|(a, b)| a.max(b)),
        }))
    }
}
