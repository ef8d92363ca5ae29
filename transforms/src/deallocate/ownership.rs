//! Finds the holders that own their buffers on all paths or on none, and so need no flag.

use super::plan::{Birth, HolderId, Passing, Plan};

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

    /// What `pass` gives to its receivers, unless no path has reached it yet.
    fn given_by(&self, pass: &Passing) -> Option<Owns> {
        let inherited = pass.giver().map_or(Some(Owns::Never), |giver| self.0[giver.0])?;
        let may_claim = pass.claims_any || pass.claims.iter().any(|&claimed| self.of(claimed) != Owns::Never);
        Some(if inherited == Owns::Never && may_claim { Owns::Sometimes } else { inherited })
    }
}

impl Plan {
    /// An optimistic propagation, in which each holder changes at most twice.
    pub(super) fn find_ownership(&self) -> Ownership {
        let at_birth = |id: HolderId| match self[id].birth {
            Birth::Owner => Some(Owns::Always),
            Birth::Borrower | Birth::Outside => Some(Owns::Never),
            Birth::Flagged | Birth::Compared => Some(Owns::Sometimes),
            Birth::Received => None,
        };
        let mut ownership = Ownership(self.ids().map(at_birth).collect());
        let mut pending: Vec<&Passing> = self.handovers.iter().flat_map(|handover| &handover.passes).rev().collect();
        let mut dependents = vec![Vec::new(); self.holders.len()];
        for &pass in &pending {
            pass.giver().iter().chain(&pass.claims).for_each(|holder| dependents[holder.0].push(pass));
        }
        while let Some(pass) = pending.pop() {
            let Some(given) = ownership.given_by(pass) else { continue };
            for receiver in &pass.receivers {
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
