//! Writes a plan into its function: flags first, then frees, then what the function returns.

use hashbrown::HashMap;
use tessir_dialects::interfaces::{Function, append_results};
use tessir_dialects::{arith, scf};
use tessir_ir_core::pass::Log;
use tessir_ir_core::{Block, Builder, Diagnostic, InsertPoint, Ir, Op, Result, Type, Use, Value};

use super::convention::{Gives, Signature};
use super::edges::EdgeEdits;
use super::ownership::Owns;
use super::plan::{BufferFlow, Comparison, Ending, Handover, HolderId, HolderKind, Plan, Route, Site};
use super::pools::Pools;
use super::tables::is_table;
use crate::buffers::{Flag, Spelling, clone_buffer, find_earlier};

pub(super) fn emit(
    ir: &mut Ir,
    plan: &Plan,
    signature: &Signature,
    spelling: Spelling,
    pools: &mut Pools,
    log: &mut Log,
) -> Result {
    let known = |id| match plan.ownership.of(id) {
        Owns::Sometimes => None,
        owns => Some(Flag::Known(owns == Owns::Always)),
    };
    let mut emitter = Emitter {
        placeholders: ir.new_block(),
        ir,
        plan,
        flags: plan.ids().map(known).collect(),
        new_results: Vec::new(),
        edges: EdgeEdits::default(),
        constants: [None; 2],
        spelling,
        pools,
    };
    emitter.add_carriers();
    emitter.flag_call_results();
    let returned: Vec<_> = plan.handovers.iter().map(|handover| emitter.hand_over(handover)).collect();
    std::mem::take(&mut emitter.edges).apply(emitter.ir);
    emitter.free_after_last_uses();
    for (handover, flags) in plan.handovers.iter().zip(returned) {
        if let Site::Return(end) = handover.site {
            emitter.give_results(end, &flags, signature, log)?;
        }
    }
    emitter.add_new_results();
    add_flag_results(ir, plan.function, signature.count(Gives::Flagged));
    log.count("run-time-flags", plan.ids().filter(|&id| plan.ownership.of(id) == Owns::Sometimes).count());
    Ok(())
}

struct Emitter<'a> {
    ir: &'a mut Ir,
    plan: &'a Plan,
    /// Whether each holder owns its buffer, once that has been computed.
    flags: Vec<Option<Flag>>,
    /// A detached block whose arguments stand for the new results of ops. Adding a result replaces the op and its
    /// values, which the plan still names, so that comes last.
    placeholders: Block,
    /// Each op that is to get a result, with the placeholder for that.
    new_results: Vec<(Op, Value)>,
    edges: EdgeEdits,
    constants: [Option<Value>; 2],
    spelling: Spelling,
    pools: &'a mut Pools,
}

impl Emitter<'_> {
    fn flag(&self, holder: HolderId) -> Flag {
        self.flags[holder.0].expect("a handover into a block comes before those in it")
    }

    /// Whether the flag of `flow` travels as a further operand.
    fn is_carried(&self, site: Site, flow: &BufferFlow) -> bool {
        let can_carry = match site {
            Site::Entry(_) => flow.route == Route::Operand,
            Site::Yield(_) | Site::Edge(..) => true,
            Site::Choice(_) | Site::OnlyEdge(_) | Site::Return(_) => false,
        };
        can_carry && self.plan.ownership.of(flow.receivers[0]) == Owns::Sometimes
    }

    /// Gives each receiver of a carried flag a block argument or a result for it.
    fn add_carriers(&mut self) {
        for handover in &self.plan.handovers {
            for flow in handover.flows.iter().filter(|flow| self.is_carried(handover.site, flow)).collect::<Vec<_>>() {
                flow.receivers.iter().for_each(|&receiver| self.add_carrier(receiver));
            }
        }
    }

    fn add_carrier(&mut self, id: HolderId) {
        if self.flags[id.0].is_some() {
            return;
        }
        let holder = &self.plan[id];
        let location = holder.value.location(self.ir);
        let carrier = match holder.value.defining_op(self.ir) {
            Some(op) if holder.defined_at > 0 => {
                let placeholder = self.ir.add_argument(self.placeholders, Type::I1, location);
                self.new_results.push((op, placeholder));
                placeholder
            }
            _ => self.ir.add_argument(holder.block, Type::I1, location),
        };
        self.flags[id.0] = Some(Flag::Computed(carrier));
    }

    fn flag_call_results(&mut self) {
        let plan = self.plan;
        plan.ids().filter(|&id| plan[id].kind == HolderKind::Flagged).for_each(|id| self.add_carrier(id));
        plan.comparisons.iter().for_each(|comparison| self.compare(comparison));
    }

    fn compare(&mut self, comparison: &Comparison) {
        let arguments: Vec<_> = comparison.arguments.iter().map(|&argument| (argument, Flag::TRUE)).collect();
        let results: Vec<_> = comparison.results.iter().map(|&id| (self.plan[id].value, Flag::TRUE)).collect();
        let builder = &mut Builder::after(self.ir, comparison.call);
        for (id, is_repeated) in comparison.results.iter().zip(find_earlier(builder, &arguments, &results)) {
            self.flags[id.0] = Some(Flag::TRUE.and_not(builder, is_repeated));
        }
    }

    /// Returns the flag of each flow.
    fn hand_over(&mut self, handover: &Handover) -> Vec<Flag> {
        let mut given: Vec<_> =
            handover.flows.iter().map(|flow| flow.giver().map_or(Flag::FALSE, |giver| self.flag(giver))).collect();
        let mut site = handover.site;
        if handover.dropped.iter().any(|&dropped| self.flag(dropped) != Flag::FALSE) {
            let anchor = self.anchor_for(&mut site);
            self.drop_holders(handover, anchor, &mut given);
        }
        if let Site::Choice(select) = site {
            given = vec![self.choose(select, &handover.flows, &given); 2];
        }
        let mut carried = Vec::new();
        for (flow, &flag) in handover.flows.iter().zip(&given) {
            if self.is_carried(site, flow) {
                carried.push(self.value_of(flag));
            }
            for receiver in &flow.receivers {
                self.flags[receiver.0].get_or_insert(flag);
            }
        }
        self.carry(site, &carried);
        given
    }

    /// The op before which to put code that runs just when control passes `site`. An edge is split if need be.
    fn anchor_for(&mut self, site: &mut Site) -> Op {
        if let Site::Edge(branch, position) = *site
            && branch.successors(self.ir).len() > 1
        {
            *site = Site::Edge(self.edges.split(self.ir, branch, position), 0);
        }
        let (Site::Entry(op)
        | Site::Choice(op)
        | Site::Yield(op)
        | Site::Edge(op, _)
        | Site::OnlyEdge(op)
        | Site::Return(op)) = *site;
        op
    }

    /// Frees the buffers of the dropped holders, but for those that the flows claim.
    fn drop_holders(&mut self, handover: &Handover, anchor: Op, given: &mut [Flag]) {
        let mut left: HashMap<_, _> = handover.dropped.iter().map(|&dropped| (dropped, self.flag(dropped))).collect();
        let builder = &mut Builder::before(self.ir, anchor);
        if handover.flows.iter().any(|flow| flow.claims_any) {
            claim_by_address(builder, self.plan, handover, given, &mut left);
        }
        // A value that owns its buffer anyway cannot have that of another owner.
        for (flow, given) in handover.flows.iter().zip(given).filter(|(_, given)| **given != Flag::TRUE) {
            for claimed in &flow.claims {
                let Some(owned) = left.get_mut(claimed).filter(|owned| **owned != Flag::FALSE) else { continue };
                let is_same = Flag::same_allocation(builder, self.plan[*claimed].value, flow.value);
                let taken = owned.and(builder, is_same);
                *given = given.or(builder, taken);
                *owned = owned.and_not(builder, is_same);
            }
        }
        for dropped in &handover.dropped {
            left[dropped].free(builder, self.plan[*dropped].value, self.spelling);
        }
    }

    /// Frees the option that `select` does not take, and returns whether its result owns the other.
    fn choose(&mut self, select: Op, options: &[BufferFlow], given: &[Flag]) -> Flag {
        let takes_first = Flag::Computed(select.operands(self.ir)[0]);
        let builder = &mut Builder::after(self.ir, select);
        let not_chosen = [given[0].and_not(builder, takes_first), given[1].and(builder, takes_first)];
        for (option, not_chosen) in options.iter().zip(not_chosen) {
            if let Some(from) = option.from {
                not_chosen.free(builder, self.plan[from].value, self.spelling);
            }
        }
        if given[0] == given[1] {
            return given[0];
        }
        let first = given[0].and(builder, takes_first);
        let second = given[1].and_not(builder, takes_first);
        first.or(builder, second)
    }

    fn carry(&mut self, site: Site, flags: &[Value]) {
        if flags.is_empty() {
            return;
        }
        match site {
            Site::Edge(branch, position) => self.edges.append(self.ir, branch, position, flags),
            Site::Entry(op) | Site::Yield(op) | Site::Return(op) => self.ir.append_operands(op, flags),
            Site::Choice(_) | Site::OnlyEdge(_) => {}
        }
    }

    fn value_of(&mut self, flag: Flag) -> Value {
        let holds = match flag {
            Flag::Computed(value) => return value,
            Flag::Known(holds) => holds,
        };
        *self.constants[usize::from(holds)].get_or_insert_with(|| {
            let entry = self.plan.function.regions(self.ir)[0].entry(self.ir).expect("the function has a body");
            let start = InsertPoint::start_of(self.ir, entry);
            let location = self.plan.function.location(self.ir);
            arith::bool_constant(&mut Builder::new(self.ir, start, location), holds)
        })
    }

    fn free_after_last_uses(&mut self) {
        for id in self.plan.ids() {
            let holder = &self.plan[id];
            let (Ending::FreedBefore(next) | Ending::Pooled(next, _)) = holder.ending else { continue };
            let owns = self.flag(id);
            let location = holder.value.location(self.ir);
            let builder = &mut Builder::new(self.ir, InsertPoint::Before(next), location);
            match holder.ending {
                Ending::Pooled(_, destination) => {
                    owns.then(builder, |builder| self.pools.add(builder, holder.value, destination));
                }
                _ => owns.free(builder, holder.value, self.spelling),
            }
        }
    }

    fn give_results(&mut self, end: Op, flags: &[Flag], signature: &Signature, log: &mut Log) -> Result {
        let mut result_flags = Vec::new();
        for (output, &flag) in self.plan.outputs.iter().zip(flags) {
            let operand = Use::new(end, output.position);
            match signature.gives(output.position) {
                Gives::Flagged => result_flags.push(self.value_of(flag)),
                Gives::Copied { unless } if flag != Flag::TRUE => {
                    log.missed(|| copy_remark(self.ir, operand));
                    let result = operand.value(self.ir);
                    if is_table(self.ir, result.ty(self.ir)) {
                        self.pools.note_copied_table(&mut Builder::before(self.ir, end), result);
                    }
                    let donated =
                        unless.map(|position| self.plan.function.regions(self.ir)[0].arguments(self.ir)[position]);
                    let owned = copy_unless(flag, donated, self.ir, operand)?;
                    self.ir.set_operand(operand, owned);
                }
                _ => {}
            }
        }
        self.carry(Site::Return(end), &result_flags);
        Ok(())
    }

    fn add_new_results(&mut self) {
        let mut placeholders = HashMap::<Op, Vec<Value>>::new();
        self.new_results.iter().for_each(|&(op, placeholder)| placeholders.entry(op).or_default().push(placeholder));
        for (op, placeholders) in self.new_results.iter().filter_map(|(op, _)| placeholders.remove_entry(op)) {
            let first = op.results(self.ir).len();
            let widened = append_results(self.ir, op, &vec![Type::I1; placeholders.len()]);
            for (placeholder, position) in placeholders.into_iter().zip(first..) {
                self.ir.replace_uses(placeholder, widened.results(self.ir)[position]);
            }
        }
    }
}

/// Moves the flags that are `left` with the dropped holders to the first flow that has the same buffer.
fn claim_by_address(
    builder: &mut Builder,
    plan: &Plan,
    handover: &Handover,
    given: &mut [Flag],
    left: &mut HashMap<HolderId, Flag>,
) {
    let owners: Vec<_> = handover.dropped.iter().map(|dropped| (plan[*dropped].value, left[dropped])).collect();
    let claiming: Vec<_> = handover.flows.iter().zip(given).filter(|(flow, _)| flow.claims_any).collect();
    let passed = |counts: Flag| claiming.iter().map(|(flow, _)| (flow.value, counts)).collect::<Vec<_>>();
    // Each flow owns its buffer if a dropped holder did, unless an earlier flow has the same buffer.
    let are_owned = find_earlier(builder, &owners, &passed(Flag::FALSE));
    let are_repeated = find_earlier(builder, &[], &passed(Flag::TRUE));
    // Each dropped holder keeps only a buffer that no flow has.
    let unflagged: Vec<_> = owners.iter().map(|&(owner, _)| (owner, Flag::FALSE)).collect();
    let are_taken = find_earlier(builder, &passed(Flag::TRUE), &unflagged);
    for (((_, given), is_owned), is_repeated) in claiming.into_iter().zip(are_owned).zip(are_repeated) {
        *given = is_owned.and_not(builder, is_repeated);
    }
    for (&dropped, is_taken) in handover.dropped.iter().zip(are_taken) {
        left.entry(dropped).and_modify(|owns| *owns = owns.and_not(builder, is_taken));
    }
}

/// The value of `operand` if it is `owned` or lies in `donated`, and else a copy.
fn copy_unless(mut owned: Flag, donated: Option<Value>, ir: &mut Ir, operand: Use) -> Result<Value> {
    let buffer = operand.value(ir);
    let ty = buffer.ty(ir);
    let builder = &mut Builder::before(ir, operand.user());
    if let Some(donated) = donated {
        owned = Flag::same_allocation(builder, donated, buffer).or(builder, owned);
    }
    if owned == Flag::TRUE {
        return Ok(buffer);
    }
    let Flag::Computed(owned) = owned else { return clone_buffer(builder, buffer, ty) };
    let mut copied = Ok(buffer);
    let copy = |builder: &mut Builder| {
        copied = clone_buffer(builder, buffer, ty);
        copied.iter().copied().collect()
    };
    let either = scf::If::with_branches(builder, owned, &[ty], |_| vec![buffer], copy);
    copied.and(Ok(either.results(builder)[0]))
}

fn copy_remark(ir: &Ir, operand: Use) -> Diagnostic {
    let message = format!(
        "result #{} is copied where the function does not own it, as the caller will free it",
        operand.position()
    );
    Diagnostic::remark(operand.user().location(ir), message)
        .with_note(operand.value(ir).location(ir), "the buffer comes from here")
}

fn add_flag_results(ir: &mut Ir, function: Op, count: usize) {
    if count == 0 {
        return;
    }
    let Some(model) = function.interface::<dyn Function>(ir) else { return };
    let (inputs, results) = model.function_type(ir, function).signature(ir).unwrap_or_default();
    let ty = ir.function_type(inputs, &[results, &vec![Type::I1; count]].concat());
    model.set_function_type(ir, function, ty);
    if let Some(attrs) = function.attr(ir, "res_attrs").and_then(|attrs| attrs.as_array(ir)) {
        let padded = ir.array_attr(attrs.iter().copied().chain(vec![ir.dictionary_attr([]); count]));
        ir.set_attr(function, "res_attrs", padded);
    }
}
