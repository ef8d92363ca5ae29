//! What an op does with the buffer of one operand.

use smallvec::SmallVec;
use tessir_ir_core::Value;

/// When an op needs the contents of an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reading {
    /// It needs the shape at most.
    Never,
    /// At any time until it ends.
    Always,
    /// It hands the contents that it does not write to its aliases, so it needs them if an alias is read.
    ThroughAliases,
    /// As `ThroughAliases`, but the contents reach this alias alone.
    Through(Value),
    /// From now on, as it lets the buffer escape.
    Forever,
}

/// How the buffer of an alias lies in that of the operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relation {
    /// It is that buffer, whenever the alias comes from this operand.
    Equivalent,
    /// It is the operand's [`part`](super::Bufferizable::part), perhaps without some unit dimensions.
    Part,
    /// It has the same elements in the same order, in another shape.
    Reshaped,
    /// It may overlap in any way, or not at all.
    Unknown,
}

/// When an operand is decided. Of two that cannot both be used in place, the one that is decided first is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Priority {
    /// Before all others. The op must not be given a copy, so a conflict is an error.
    Required,
    /// Before the ordinary ones, as a copy is cheaper anywhere else.
    Early,
    /// When the heuristic says.
    Ordinary,
}

/// What an op does with the buffer of one operand, if it uses it in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    reading: Reading,
    is_write: bool,
    is_materialization: bool,
    priority: Priority,
    relation: Relation,
    aliases: SmallVec<[Value; 2]>,
}

impl Access {
    /// An access with no write and no alias.
    pub fn new(reading: Reading) -> Self {
        Self {
            reading,
            is_write: false,
            is_materialization: false,
            priority: Priority::Ordinary,
            relation: Relation::Unknown,
            aliases: SmallVec::new(),
        }
    }

    /// The op only reads the operand.
    pub fn read() -> Self {
        Self::new(Reading::Always)
    }

    /// The op makes `result` a view of the operand.
    pub fn view(result: Value, relation: Relation) -> Self {
        Self::new(Reading::ThroughAliases).aliased_by([result], relation)
    }

    /// The op hands the operand on, to results or block arguments.
    pub fn forward(receivers: impl IntoIterator<Item = Value>) -> Self {
        Self::new(Reading::ThroughAliases).aliased_by(receivers, Relation::Equivalent)
    }

    /// The op writes the operand, which then is `result`.
    pub fn destination(result: Value, reading: Reading) -> Self {
        Self::new(reading).aliased_by([result], Relation::Equivalent).writing()
    }

    /// Sets the tensors that receive the operand's buffer. They are results, or block arguments.
    #[must_use]
    pub fn aliased_by(mut self, aliases: impl IntoIterator<Item = Value>, relation: Relation) -> Self {
        self.aliases = aliases.into_iter().collect();
        self.relation = relation;
        self
    }

    /// Sets when the contents are needed.
    #[must_use]
    pub fn with_reading(mut self, reading: Reading) -> Self {
        self.reading = reading;
        self
    }

    /// Says that the op may write the buffer.
    #[must_use]
    pub fn writing(mut self) -> Self {
        self.is_write = true;
        self
    }

    /// Says that the program asks for this write, so that it may reach a [lent](super::Storage::Lent) buffer.
    #[must_use]
    pub fn materializing(mut self) -> Self {
        self.is_materialization = true;
        self.writing()
    }

    /// Sets when the operand is decided.
    #[must_use]
    pub fn with_priority(mut self, priority: Priority) -> Self {
        self.priority = priority;
        self
    }

    /// When the contents are needed.
    pub fn reading(&self) -> Reading {
        self.reading
    }

    /// Whether the op may write the buffer.
    pub fn is_write(&self) -> bool {
        self.is_write
    }

    /// Whether the program asks for the write.
    pub fn is_materialization(&self) -> bool {
        self.is_materialization
    }

    /// When the operand is decided.
    pub fn priority(&self) -> Priority {
        self.priority
    }

    /// The tensors that receive the operand's buffer.
    pub fn aliases(&self) -> &[Value] {
        &self.aliases
    }

    /// How the aliases lie in the operand.
    pub fn relation(&self) -> Relation {
        self.relation
    }
}
