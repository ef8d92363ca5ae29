//! Subscripts, which are linear in the loops of a nest. Their coefficients are [`Size`]s, and so may be dynamic.

use smallvec::SmallVec;

use super::{BufferId, Size};

/// A sum of multiples of induction variables, and an offset. A loop is named by its position in the nest.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Index {
    /// Sorted by the loop. No step is 0.
    steps: SmallVec<[(usize, Size); 1]>,
    pub(crate) offset: Size,
}

impl Index {
    /// The induction variable of a loop.
    pub(crate) fn of_loop(position: usize) -> Self {
        Self { steps: [(position, 1.into())].into(), offset: Size::default() }
    }

    /// The loops that the index depends on, each with what an iteration adds.
    pub(crate) fn steps(&self) -> &[(usize, Size)] {
        &self.steps
    }

    pub(crate) fn step(&self, position: usize) -> Option<&Size> {
        self.steps.iter().find(|(known, _)| *known == position).map(|(_, step)| step)
    }

    /// The loop whose induction variable is all of the index.
    pub(crate) fn as_loop(&self) -> Option<usize> {
        match self.steps() {
            [(position, step)] if step.is(1) && self.offset.is(0) => Some(*position),
            _ => None,
        }
    }

    /// This index plus `factor` times `other`.
    pub(crate) fn plus(mut self, factor: &Size, other: &Self) -> Self {
        for (position, step) in &other.steps {
            let step = factor * step;
            match self.steps.binary_search_by_key(position, |(known, _)| *known) {
                Ok(at) => self.steps[at].1 = &self.steps[at].1 + &step,
                Err(at) => self.steps.insert(at, (*position, step)),
            }
        }
        self.steps.retain(|(_, step)| !step.is(0));
        self.offset = &self.offset + &(factor * &other.offset);
        self
    }

    /// The index with `variables[i]` in the place of the induction variable of loop `i`.
    pub(crate) fn substitute(&self, variables: &[Self]) -> Self {
        let offset = Self::from(self.offset.clone());
        self.steps.iter().fold(offset, |sum, (position, step)| sum.plus(step, &variables[*position]))
    }
}

impl From<Size> for Index {
    fn from(offset: Size) -> Self {
        Self { steps: SmallVec::new(), offset }
    }
}

/// The element of a buffer that an iteration reads or writes.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub(crate) buffer: BufferId,
    pub(crate) indices: Vec<Index>,
}

impl Access {
    /// The access whose subscripts are the induction variables of these loops.
    pub(crate) fn along(buffer: BufferId, loops: impl IntoIterator<Item = usize>) -> Self {
        Self { buffer, indices: loops.into_iter().map(Index::of_loop).collect() }
    }

    pub(crate) fn uses(&self, position: usize) -> bool {
        self.indices.iter().any(|index| index.step(position).is_some())
    }

    /// The dimension that a loop walks element by element, if it changes no other subscript.
    pub(crate) fn dim_walked_by(&self, position: usize) -> Option<usize> {
        let mut moving = self.indices.iter().enumerate().filter_map(|(dim, index)| Some((dim, index.step(position)?)));
        let (dim, step) = moving.next()?;
        (step.is(1) && moving.next().is_none()).then_some(dim)
    }

    /// The dimension whose subscript is just the induction variable of a loop, if that changes no other subscript.
    pub(crate) fn dim_indexed_by(&self, position: usize) -> Option<usize> {
        self.dim_walked_by(position).filter(|&dim| self.indices[dim].as_loop().is_some())
    }

    /// See [`Index::substitute`].
    pub(crate) fn substitute(&self, variables: &[Index]) -> Self {
        Self { buffer: self.buffer, indices: self.indices.iter().map(|index| index.substitute(variables)).collect() }
    }
}
