//! A line on the terminal that says what long work is doing.

use std::io::{Write, stderr};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use super::Clock;

/// Work that is quicker than this shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

/// Runs `work`, showing the stage that `clock` has reached. The line is gone again on return.
pub(crate) fn with_progress<T>(clock: &Clock, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_hangs_up_when_done, until_done) = mpsc::channel();
        scope.spawn(move || tick(clock, &until_done));
        work()
    })
}

fn tick(clock: &Clock, until_done: &Receiver<()>) {
    let mut is_shown = false;
    while until_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        if let Some(stage) = clock.latest_stage().filter(|_| clock.elapsed() > PATIENCE) {
            _ = write!(stderr(), "{ERASE_LINE}[{:.1} s] {stage}", clock.elapsed().as_secs_f64());
            is_shown = true;
        }
    }
    if is_shown {
        _ = write!(stderr(), "{ERASE_LINE}");
    }
}
