//! The subscribers to tracing: `TESSIR_LOG`, the time of each stage, and progress.

mod clock;
mod progress;

use std::io::stderr;

use anstream::{AutoStream, ColorChoice};
pub(crate) use clock::{Clock, StageTime};
pub(crate) use progress::with_progress;
use tracing_subscriber::Layer;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::layer::SubscriberExt;

use crate::error::Error;

/// The filter in `TESSIR_LOG`, such as `debug` or `info,tessir_transforms=trace`.
pub(crate) fn log_filter() -> Result<Option<Targets>, Error> {
    let text = std::env::var("TESSIR_LOG").ok().filter(|text| !text.is_empty());
    text.map(|text| text.parse().map_err(|cause| Error::LogFilter(format!("{cause}")))).transpose()
}

/// Subscribes whichever of the two is given. With neither, spans and events cost next to nothing.
pub(crate) fn subscribe(log_filter: Option<Targets>, clock: Option<Clock>) {
    if log_filter.is_none() && clock.is_none() {
        return;
    }
    let log = log_filter.map(|filter| {
        let has_colour = AutoStream::choice(&stderr()) != ColorChoice::Never;
        let lines = tracing_subscriber::fmt::layer().with_writer(stderr).with_ansi(has_colour).without_time();
        lines.with_span_events(FmtSpan::NEW).with_filter(filter)
    });
    let clock = clock.map(|clock| clock.with_filter(LevelFilter::INFO));
    // A downstream tool may have set a subscriber of its own, which then stays.
    _ = tracing::subscriber::set_global_default(tracing_subscriber::registry().with(log).with(clock));
}
