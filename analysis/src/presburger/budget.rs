//! The limit on the solver's work.

/// Why the solver gave no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unknown {
    /// The [`Budget`] ran out.
    #[error("the solver's budget ran out")]
    Exhausted,
    /// The answer holds a number that does not fit 64 bits.
    #[error("a coefficient does not fit 64 bits")]
    Overflow,
}

/// How many more steps the solver may take. A step is about one operation on one constraint.
#[derive(Clone, Debug)]
pub struct Budget {
    steps: usize,
}

impl Budget {
    /// A budget of `steps`.
    pub fn new(steps: usize) -> Self {
        Self { steps }
    }

    pub(crate) fn spend(&mut self, steps: usize) -> Result<(), Unknown> {
        let left = self.steps.checked_sub(steps);
        self.steps = left.unwrap_or(0);
        left.map(drop).ok_or(Unknown::Exhausted)
    }
}

impl Default for Budget {
    /// Enough for a few hundred dependence tests.
    fn default() -> Self {
        Self::new(100_000)
    }
}
