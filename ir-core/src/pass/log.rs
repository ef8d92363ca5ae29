//! What passes record of their work: diagnostics, remarks, counters, report sections and graphs.

use serde::Serialize;

use crate::{Diagnostic, Ident};

/// A kind of record that a [`Log`] keeps only when asked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Topic {
    /// Remarks on optimisations, made or missed.
    Remarks,
    /// Counters.
    Statistics,
    /// Sections of the JSON report.
    Report,
    /// Graphs in DOT.
    Graphs,
}

/// One thing that a pass has recorded.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Record {
    /// A warning or remark that is always shown.
    Diagnostic(Diagnostic),
    /// A remark on an optimisation that was made.
    Passed(Diagnostic),
    /// A remark on an optimisation that was not made.
    Missed(Diagnostic),
    /// An addition to a counter.
    Count {
        /// What is counted.
        name: &'static str,
        /// How many more there are.
        amount: usize,
    },
    /// A section of the report.
    Section {
        /// What the section is about.
        name: &'static str,
        /// Its contents.
        json: String,
    },
    /// A picture.
    Graph {
        /// What it shows.
        name: String,
        /// Its text for Graphviz.
        dot: String,
    },
}

/// A [`Record`], and where it comes from.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    origin: Origin,
    record: Record,
}

/// The pass that is running, and the function that it is running on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Origin {
    pub(super) pass: &'static str,
    pub(super) function: Option<Ident>,
}

impl Entry {
    /// The flag of the pass; empty if it ran outside a pipeline.
    pub fn pass(&self) -> &'static str {
        self.origin.pass
    }

    /// The name of the function, if the pass ran on one.
    pub fn function(&self) -> Option<Ident> {
        self.origin.function
    }

    /// What the pass recorded.
    pub fn record(&self) -> &Record {
        &self.record
    }
}

/// Collects what passes record. The closures that its methods take are called only if their [`Topic`] is wanted.
///
/// The default log wants no topic.
#[derive(Clone, Debug, Default)]
pub struct Log {
    topics: Vec<Topic>,
    entries: Vec<Entry>,
    pub(super) origin: Origin,
}

impl Log {
    /// A log that wants `topics`.
    pub fn new(topics: impl IntoIterator<Item = Topic>) -> Self {
        Self { topics: topics.into_iter().collect(), ..Self::default() }
    }

    /// Whether work that serves only `topic` is worth doing.
    #[inline]
    pub fn wants(&self, topic: Topic) -> bool {
        self.topics.contains(&topic)
    }

    /// Gives a warning or remark that is always shown.
    pub fn emit(&mut self, diagnostic: Diagnostic) {
        self.push(Record::Diagnostic(diagnostic));
    }

    /// Records an optimisation that was made.
    pub fn passed(&mut self, remark: impl FnOnce() -> Diagnostic) {
        self.push_for(Topic::Remarks, || Record::Passed(remark()));
    }

    /// Records why an optimisation was not made.
    pub fn missed(&mut self, remark: impl FnOnce() -> Diagnostic) {
        self.push_for(Topic::Remarks, || Record::Missed(remark()));
    }

    /// Adds to a counter, such as `erased-ops`.
    pub fn count(&mut self, name: &'static str, amount: usize) {
        self.push_for(Topic::Statistics, || Record::Count { name, amount });
    }

    /// Adds a section, such as `alias-sets`, to the report.
    ///
    /// # Panics
    /// If JSON cannot hold the contents, as with a map whose keys are structs.
    pub fn report<T: Serialize>(&mut self, name: &'static str, contents: impl FnOnce() -> T) {
        self.push_for(Topic::Report, || {
            let json = serde_json::to_string(&contents()).expect("a report section should have a JSON form");
            Record::Section { name, json }
        });
    }

    /// Adds a picture, such as `dependences`, in DOT.
    pub fn graph(&mut self, name: &str, dot: impl FnOnce() -> String) {
        self.push_for(Topic::Graphs, || Record::Graph { name: name.into(), dot: dot() });
    }

    /// Everything recorded so far. The order does not depend on the number of threads.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// An empty log for the same topics, for another thread.
    pub(super) fn fork(&self) -> Self {
        Self::new(self.topics.iter().copied())
    }

    pub(super) fn join(&mut self, fork: Self) {
        self.entries.extend(fork.entries);
    }

    #[inline]
    fn push_for(&mut self, topic: Topic, record: impl FnOnce() -> Record) {
        if self.wants(topic) {
            self.push(record());
        }
    }

    fn push(&mut self, record: Record) {
        self.entries.push(Entry { origin: self.origin, record });
    }
}
