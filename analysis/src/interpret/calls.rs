//! Calls, and the stack of those that are in progress.

use std::mem::replace;
use std::rc::Rc;

use hashbrown::HashMap;
use tessir_ir_core::{Op, Symbols};

use super::compiler::Function;
use super::{Compiler, Datum, Machine, Outcome, Stop};

/// A fault shows no more call sites than this, from the innermost outwards.
const MAX_CALL_SITES: usize = 16;

pub(super) struct Calls<'ir> {
    symbols: &'ir Symbols,
    compiled: HashMap<Op, Rc<Function<'ir>>>,
    /// Outermost first; the first is the host's call. A stop leaves it as it is, to be shown.
    in_progress: Vec<Call>,
    stack_start: usize,
}

struct Call {
    site: Op,
    callee: Op,
    /// The values of the caller.
    frame: Vec<Datum>,
}

/// An address in the caller's frame on the native stack.
#[inline(always)]
fn stack_position() -> usize {
    let marker = 0_u8;
    std::ptr::from_ref(std::hint::black_box(&marker)).addr()
}

impl<'ir> Calls<'ir> {
    pub(super) fn new(symbols: &'ir Symbols) -> Self {
        Self { symbols, compiled: HashMap::new(), in_progress: Vec::new(), stack_start: stack_position() }
    }

    /// The values of each function that waits for a call to return.
    pub(super) fn waiting_frames(&self) -> impl Iterator<Item = &[Datum]> {
        self.in_progress.iter().map(|call| call.frame.as_slice())
    }
}

impl Machine<'_> {
    /// Calls `function` with `values` as its arguments, and leaves its results in their place.
    pub fn call(&mut self, function: Op, values: &mut Vec<Datum>) -> Outcome {
        let ir = self.ir;
        let Some(&body) = function.regions(ir).first().filter(|body| body.entry(ir).is_some()) else {
            return self.call_runner(function, values);
        };
        self.require_room_for_call()?;
        let symbols = self.calls.symbols;
        let compile = || Rc::new(Compiler::function(ir, symbols, function, body));
        let compiled = self.calls.compiled.entry(function).or_insert_with(compile).clone();

        let frame = replace(&mut self.frame, vec![Datum::Undefined(function); compiled.frame_size]);
        self.calls.in_progress.push(Call { site: self.current, callee: function, frame });
        self.in_allocation_scope(|m| compiled.body.run(m, values))?;
        self.frame = self.calls.in_progress.pop().expect("the call was pushed above").frame;
        Ok(())
    }

    fn require_room_for_call(&self) -> Outcome {
        let depth = self.calls.in_progress.len();
        if depth >= self.limits.call_depth as usize {
            return Err(self.over_limit(self.limits.call_depth, "nested calls"));
        }
        let stack = self.limits.stack_for_calls();
        if self.calls.stack_start.abs_diff(stack_position()) > stack {
            let unit = format_args!("MiB of stack, which {depth} calls from within deeply nested regions have filled");
            return Err(self.over_limit(stack >> 20, unit));
        }
        Ok(())
    }

    /// Adds a note for each call that was in progress when the run stopped. A recursion gets one note.
    pub(super) fn with_call_stack(&self, mut stop: Stop) -> Stop {
        let ir = self.ir;
        let calls = self.calls.in_progress.get(1..).unwrap_or_default();
        let mut sites = calls.chunk_by(|outer, inner| outer.site == inner.site && outer.callee == inner.callee).rev();
        for repeats in sites.by_ref().take(MAX_CALL_SITES) {
            let name = repeats[0].callee.symbol_name(ir).unwrap_or_default();
            let note = match repeats.len() {
                1 => format!("in this call of @{name}"),
                count => format!("in {count} nested calls of @{name} from here"),
            };
            stop = stop.with_note(repeats[0].site.location(ir), note);
        }
        match sites.map(<[Call]>::len).sum::<usize>() {
            0 => stop,
            rest => stop.with_note(calls[0].site.location(ir), format!("in {rest} more calls, which started here")),
        }
    }
}
