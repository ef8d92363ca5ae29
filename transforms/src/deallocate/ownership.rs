//! Finds the holders that own their buffers on all paths or on none, and so need no flag.
//!
//! This is sparse constant propagation of the ownership flags along the handovers. A loop that starts with a buffer
//! that it owns and always yields a new one owns its buffer in every iteration, so it carries no flag:
//!
//! ```mlir
//! %first = memref.alloc() : memref<4xf32>
//! %last = scf.for %i = %c0 to %n step %c1 iter_args(%old = %first) -> memref<4xf32> {
//!   %new = memref.alloc() : memref<4xf32>
//!   scf.yield %new : memref<4xf32>
//! }
//! ```

use super::plan::{BufferFlow, HolderId, HolderKind, Plan};

/// When a holder owns its buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Owns {
    Never,
    Always,
    Sometimes,
}

#[derive(Debug, Default)]
pub(super) struct Ownership(Vec<Option<Owns>>);

impl Ownership {
    pub(super) fn of(&self, holder: HolderId) -> Owns {
        self.0[holder.0].unwrap_or(Owns::Never)
    }

    /// What `flow` gives to its receivers, unless no path has reached it yet.
    fn given_by(&self, flow: &BufferFlow) -> Option<Owns> {
        let inherited = flow.giver().map_or(Some(Owns::Never), |giver| self.0[giver.0])?;
        let may_claim = flow.claims_any || flow.claims.iter().any(|&claimed| self.of(claimed) != Owns::Never);
        Some(if inherited == Owns::Never && may_claim { Owns::Sometimes } else { inherited })
    }
}

impl Plan {
    /// An optimistic propagation, in which each holder changes at most twice.
    pub(super) fn find_ownership(&self) -> Ownership {
        let initial = |id: HolderId| match self[id].kind {
            HolderKind::Owner => Some(Owns::Always),
            HolderKind::Borrower | HolderKind::Outside => Some(Owns::Never),
            HolderKind::Flagged | HolderKind::Compared => Some(Owns::Sometimes),
            HolderKind::Received => None,
        };
        let mut ownership = Ownership(self.ids().map(initial).collect());
        let mut pending: Vec<&BufferFlow> = self.handovers.iter().flat_map(|handover| &handover.flows).rev().collect();
        let mut dependents = vec![Vec::new(); self.holders.len()];
        for &flow in &pending {
            flow.giver().iter().chain(&flow.claims).for_each(|holder| dependents[holder.0].push(flow));
        }
        while let Some(flow) = pending.pop() {
            let Some(given) = ownership.given_by(flow) else { continue };
            for receiver in &flow.receivers {
                let known = &mut ownership.0[receiver.0];
                let met = if known.is_none_or(|known| known == given) { given } else { Owns::Sometimes };
                if known.replace(met) != Some(met) {
                    pending.extend(&dependents[receiver.0]);
                }
            }
        }
        ownership
    }
}
