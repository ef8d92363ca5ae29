//! Restates the accesses of the source in terms of the fused loops.
//!
//! Under the slice `i = t + 2`, a store to `%a[%i]` for `0 <= i < 8` is a store to `%a[t + 2]` for `0 <= t + 2 < 8`.
//!
//! Most slices that are tried are refused at their first few accesses, so each is restated only when it is asked for.

use std::sync::Arc;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use smallvec::SmallVec;

use super::slice::FusedLoops;
use super::{Nest, Slice};
use crate::access::{Access, Condition, Domain};
use crate::presburger::Unknown;

/// Moves accesses of one source into the fused loops of one slice.
pub(super) struct Relocator<'a> {
    slice: &'a Slice,
    /// `None` if the slice changes no access.
    fused: Option<FusedLoops>,
    /// What has become of each domain of the source. Accesses that shared one go on sharing it.
    domains: HashMap<*const Domain, Arc<Domain>>,
}

impl<'a> Relocator<'a> {
    pub fn new(slice: &'a Slice) -> Result<Self, Unknown> {
        let fused = if slice.is_identity() { None } else { Some(FusedLoops::new(slice.loops())?) };
        Ok(Self { slice, fused, domains: HashMap::new() })
    }

    /// One access of the source, as it is in the fused loops.
    pub fn relocate(&mut self, access: &'a Access) -> Result<Access, Unknown> {
        let Some(fused) = &self.fused else { return Ok(access.clone()) };
        let domain = match self.domains.entry(Arc::as_ptr(&access.domain)) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Arc::new(relocated_domain(&access.domain, self.slice, fused)?)),
        };
        Ok(access.substitute(domain.clone(), &|level| Some(self.slice.variable(level)), &fused.bounds))
    }

    /// All accesses of `source`, by storage.
    pub fn relocate_all(&mut self, source: &'a Nest) -> Result<Vec<Access>, Unknown> {
        source.uses.values().flat_map(|uses| uses.all()).map(|access| self.relocate(access)).collect()
    }
}

/// The iterations of the `fused` loops in which the statements of `domain` run.
fn relocated_domain(domain: &Domain, slice: &Slice, fused: &FusedLoops) -> Result<Domain, Unknown> {
    let substitute = |condition: &Condition| condition.substitute(&|level| Some(slice.variable(level)), &fused.bounds);
    let own: Option<SmallVec<[Condition; 2]>> = domain.all_conditions().map(substitute).collect();
    let mut conditions = own.ok_or(Unknown::Overflow)?;
    // A nest may move many times, and its conditions must not pile up.
    for condition in &fused.conditions {
        if !conditions.iter().any(|known| known.plainly_implies(condition)) {
            conditions.push(condition.clone());
        }
    }
    let depth = domain.depth + slice.depth() - slice.removed_loops();
    Ok(Domain { depth, conditions, ..Domain::default() })
}
