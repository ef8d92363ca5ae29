//! The skew that lets the sweeps of several time steps pass over a grid together.
//!
//! ```text
//! for t:
//!   for i: b[i] = a[i - 1] + a[i + 1]
//!   for i: a[i] = b[i]
//! ```
//!
//! The second sweep may overwrite `a[i]` once the first has done row `i + 1`, so it lags by 1. The next time step needs
//! `a[i + 1]` for its row `i`, so it stays 2 rows behind this one.

use smallvec::smallvec;
use tessir_dialects::affine::For;
use tessir_ir_core::Ir;

use super::{LoopNest, Refusal, Time, least_legal};
use crate::access::{Access, Index};

/// How many rows a sweep may have to stay behind the one before it.
const MAX_LAG: i64 = 4;

/// An order in which row `i` of sweep `k` of time step `t` runs in the wave `i + lags[k] + skew * t`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wavefront {
    /// For each sweep, how many rows it stays behind the first.
    pub lags: Vec<i64>,
    /// How many rows a time step stays behind the one before it.
    pub skew: i64,
}

impl LoopNest {
    /// The tightest wavefront in which no dependence leads to an earlier wave. The root counts time steps, and its
    /// body is `sweeps`, which are loops over rows.
    pub fn wavefront(&self, ir: &Ir, sweeps: &[For]) -> Result<Wavefront, Refusal> {
        if !self.root.body(ir).ops_before_terminator(ir).eq(sweeps.iter().map(|sweep| **sweep)) {
            return Err(Refusal::Imperfect);
        }
        let sweep_of = |access: &Access| sweeps.iter().position(|sweep| sweep.contains(ir, access.op()));
        let mut lags = vec![0];
        while lags.len() < sweeps.len() {
            let previous = lags[lags.len() - 1];
            let lag = least_legal(previous..=previous + MAX_LAG, |lag| {
                // The sweeps that have no lag yet keep their places after the others.
                self.check(|access| {
                    let sweep = sweep_of(access)?;
                    let own = lags.get(sweep).copied().unwrap_or(lag);
                    let group = sweep.max(lags.len()) as i64;
                    Some(smallvec![Index::of_loop(0), group.into(), Index::of_loop(1).plus(own)?])
                })
            })?;
            lags.push(lag);
        }
        let wave = |access: &Access, skew| -> Option<Time> {
            let row = Index::of_loop(1).plus(lags[sweep_of(access)?])?;
            Some(smallvec![row.plus_multiple(&Index::of_loop(0), skew)?])
        };
        let last_lag = lags[lags.len() - 1];
        let skew = least_legal(last_lag..=last_lag + MAX_LAG, |skew| self.check(|access| wave(access, skew)))?;
        Ok(Wavefront { lags, skew })
    }
}
