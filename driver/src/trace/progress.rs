//! A line on the terminal that says what long work is doing.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::Clock;

/// Work that is quicker than this shows nothing.
const PATIENCE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(100);

/// Runs `work`, showing the stage that `clock` has reached. The line is gone again on return.
pub(crate) fn with_progress<T>(clock: &Clock, work: impl FnOnce() -> T) -> T {
    std::thread::scope(|scope| {
        let (_hangs_up_when_done, until_done) = mpsc::channel();
        scope.spawn(move || tick(clock, &until_done));
        work()
    })
}

fn tick(clock: &Clock, until_done: &Receiver<()>) {
    let style = ProgressStyle::with_template("{spinner} {wide_msg}").expect("the template is valid");
    let line = ProgressBar::new_spinner().with_style(style);
    while until_done.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        let elapsed = clock.elapsed();
        if elapsed > PATIENCE
            && let Some(stage) = clock.latest_stage()
        {
            line.set_message(format!("[{:.1} s] {stage}", elapsed.as_secs_f64()));
            line.tick();
        }
    }
    line.finish_and_clear();
}
