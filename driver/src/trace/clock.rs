//! Adds up the time spent in each stage: the `pass` spans of a pipeline, and the driver's `phase` spans.

use std::fmt::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use tracing::Subscriber;
use tracing::field::Field;
use tracing::span::{Attributes, Id};
use tracing_subscriber::layer::{Context, Layer};
use tracing_subscriber::registry::LookupSpan;

/// A handle to the times. Clones share them.
#[derive(Clone)]
pub(crate) struct Clock {
    started: Instant,
    stages: Arc<Mutex<Stages>>,
}

#[derive(Default)]
struct Stages {
    /// In the order in which they first began.
    times: Vec<StageTime>,
    latest: usize,
}

/// The time of a stage, over all its runs and all threads.
#[derive(Clone, Serialize)]
pub(crate) struct StageTime {
    name: String,
    seconds: f64,
}

/// Kept with a span while it is open.
struct Running {
    stage: usize,
    since: Instant,
}

impl Clock {
    pub(crate) fn start() -> Self {
        Self { started: Instant::now(), stages: Arc::default() }
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(super) fn latest_stage(&self) -> Option<String> {
        let stages = self.stages();
        stages.times.get(stages.latest).map(|stage| stage.name.clone())
    }

    pub(crate) fn times(&self) -> Vec<StageTime> {
        self.stages().times.clone()
    }

    /// The rows of `--mlir-timing`.
    pub(crate) fn table(&self) -> String {
        let total = self.elapsed().as_secs_f64();
        let mut table = format!("  Total Execution Time: {total:.4} seconds\n\n  ----Wall Time----  ----Name----\n");
        let mut rows = self.times();
        rows.push(StageTime { name: "Total".into(), seconds: total });
        for StageTime { name, seconds } in rows {
            _ = writeln!(table, "{seconds:10.4} ({:5.1}%)  {name}", 100.0 * seconds / total);
        }
        table
    }

    fn stages(&self) -> MutexGuard<'_, Stages> {
        self.stages.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for Clock {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let Some(span) = context.span(id).filter(|span| matches!(span.name(), "pass" | "phase")) else { return };
        let mut name = String::new();
        attributes.record(&mut |field: &Field, value: &dyn std::fmt::Debug| {
            if field.name() == "name" {
                name = format!("{value:?}");
            }
        });
        let mut stages = self.stages();
        stages.latest = stages.times.iter().position(|stage| stage.name == name).unwrap_or_else(|| {
            stages.times.push(StageTime { name, seconds: 0.0 });
            stages.times.len() - 1
        });
        span.extensions_mut().insert(Running { stage: stages.latest, since: Instant::now() });
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        if let Some(Running { stage, since }) = context.span(&id).and_then(|span| span.extensions_mut().remove()) {
            self.stages().times[stage].seconds += since.elapsed().as_secs_f64();
        }
    }
}
