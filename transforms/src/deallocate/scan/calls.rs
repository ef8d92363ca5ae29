//! The holders of the results of calls.

use tessir_dialects::interfaces::Call;
use tessir_ir_core::Value;

use super::{Here, Scan};
use crate::deallocate::convention::{Gives, Returned};
use crate::deallocate::plan::{Comparison, HolderKind};
use crate::deallocate::untracked::memrefs;

impl Scan<'_> {
    pub(super) fn call_results(&mut self, here: Here, call: &dyn Call) {
        let ir = self.ir;
        let arguments = call.arguments(ir, here.op);
        let results = here.op.results(ir);
        let known: Option<Vec<_>> =
            memrefs(ir, results).map(|result| Some((result, self.signatures.result(ir, result)?))).collect();
        let Some(known) = known else { return self.unseen_results(here, arguments) };
        known.iter().for_each(|&(result, returned)| self.known_result(here, result, returned, arguments));
        // A result may borrow the buffer of another.
        for (result, returned) in known {
            let Some(&id) = self.holders.get(&(here.block, result)) else { continue };
            let lenders: Vec<_> = returned.lenders.iter().map(|&position| results[position]).collect();
            self.plan[id].lenders = self.holders_of(here.block, &lenders);
        }
    }

    fn known_result(&mut self, here: Here, result: Value, returned: &Returned, arguments: &[Value]) {
        let kind = match returned.gives {
            Gives::Owned | Gives::Copied { .. } => HolderKind::Owner,
            Gives::Borrowed => HolderKind::Borrower,
            Gives::Flagged => HolderKind::Flagged,
        };
        if self.buffers.followed(result) == Some(result) {
            let operands = returned.arguments.iter().map(|&position| arguments[position]);
            let earlier = returned.sources.iter().map(|&position| here.op.results(self.ir)[position]);
            let sources = self.holders_of(here.block, &operands.chain(earlier).collect::<Vec<_>>());
            let id = self.hold(here.block, result, kind, here.time);
            self.plan[id].sources = sources;
        } else if self.hold_for_pool(here, result, kind).is_none() && kind == HolderKind::Flagged {
            // The call has a result for the flag, even though nothing reads it.
            self.add_holder(here.block, result, kind, here.time);
        }
    }

    /// A callee that cannot be seen may return an argument, or one buffer twice. Each result gets the one before it
    /// as its source, and that chain says as much as all pairs would.
    fn unseen_results(&mut self, here: Here, arguments: &[Value]) {
        let arguments: Vec<_> = memrefs(self.ir, arguments).collect();
        let mut sources = self.holders_of(here.block, &arguments);
        let mut results = Vec::new();
        for result in memrefs(self.ir, here.op.results(self.ir)) {
            let kind =
                if arguments.is_empty() && results.is_empty() { HolderKind::Owner } else { HolderKind::Compared };
            if self.buffers.followed(result) != Some(result) {
                results.extend(self.hold_for_pool(here, result, kind));
                continue;
            }
            let id = self.hold(here.block, result, kind, here.time);
            self.plan[id].sources = std::mem::replace(&mut sources, [id].into_iter().collect());
            results.push(id);
        }
        if results.iter().any(|&result| self.plan[result].kind == HolderKind::Compared) {
            self.plan.comparisons.push(Comparison { call: here.op, arguments, results });
        }
    }
}
