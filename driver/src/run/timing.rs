//! `--time`: repeats a call, and shows how long it takes.

use std::num::NonZeroU32;
use std::time::Instant;

use crate::diagnostics::show;
use crate::error::Error;

/// Times `call`, but neither `prepare` nor the dropping of the result.
pub(super) fn show_times<P, R>(
    count: NonZeroU32,
    prepare: impl Fn() -> P,
    call: impl Fn(P) -> Result<R, Error>,
) -> Result<(), Error> {
    let mut times = Vec::new();
    for _ in 0..count.get() {
        let prepared = prepare();
        let start = Instant::now();
        let _result = call(prepared)?;
        times.push(start.elapsed());
    }
    times.sort_unstable();
    let fastest = times[0];
    let median = times[times.len() / 2];
    let slowest = times[times.len() - 1];
    show(format_args!("calls: {count}\nfastest: {fastest:.3?}\nmedian: {median:.3?}\nslowest: {slowest:.3?}\n"));
    Ok(())
}
