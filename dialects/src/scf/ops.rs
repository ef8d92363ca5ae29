//! The ops, and views of their parts.

use tessir_ir_core::define::*;
use tessir_ir_core::{ApInt, Block, Ir, Value};

use super::{canonicalize, syntax, verify};
use crate::blocks::end_of;
use crate::geometry::Mixed;

op! {
    list OPS;

    /// Runs its body for each step from a lower bound up to, but not including, an upper bound.
    For = "scf.for" {
        operands { lower: SignlessIntegerOrIndex, upper: Any = same(lower), step: Any = same(lower), inits: Variadic<Any> }
        results { outputs: Variadic<Any> }
        flags { is_unsigned as "unsignedCmp" }
        regions { body: SingleBlock }
        traits [RecursiveEffects, AllocationScope]
        parse syntax::parse_for;
        print syntax::print_for;
        verify verify::for_header;
        verify_regions verify::yields_results;
        canonicalize canonicalize::for_loop;
        speculatable |ir, op: For| op.step(ir).constant_int(ir) == Some(1);
        terminator Yield::DEF;
    }

    /// Runs one of two blocks, of which the second may be left out.
    If = "scf.if" {
        operands { condition: I1 }
        results { outputs: Variadic<Any> }
        regions { then_block: SingleBlock, else_block: OptionalBlock }
        traits [RecursiveEffects]
        parse syntax::parse_if;
        print syntax::print_if;
        verify verify::if_header;
        verify_regions verify::yields_results;
        canonicalize canonicalize::conditional;
        speculatable |_, _: If| true;
        terminator Yield::DEF;
    }

    /// Runs its first block, and for as long as that says so its second block and the first again.
    While = "scf.while" {
        operands { inits: Variadic<Any> }
        results { outputs: Variadic<Any> }
        regions { before: SingleBlock, after: SingleBlock }
        traits [RecursiveEffects]
        parse syntax::parse_while;
        print syntax::print_while;
        verify_regions verify::while_loop;
        canonicalize canonicalize::while_loop;
    }

    /// Hands values to the second block of an `scf.while` if a condition holds, and else to its results.
    Condition = "scf.condition" {
        operands { condition: I1, values: Variadic<Any> }
        traits [Pure, Terminator]
        syntax "`(` $condition `)` attr-dict ($values^ `:` type($values))?";
        parent &["scf.while"];
    }

    /// Runs a region once. It lets several blocks stand where only one may.
    ExecuteRegion = "scf.execute_region" {
        results { outputs: Variadic<Any> }
        flags { no_inline }
        regions { body: AnyRegion }
        traits [RecursiveEffects]
        parse syntax::parse_execute_region;
        print syntax::print_execute_region;
        verify verify::execute_region;
        verify_regions verify::yields_results;
        canonicalize canonicalize::execute_region;
    }

    /// Runs the region of the case that equals an index, or else the default block.
    IndexSwitch = "scf.index_switch" {
        operands { selector: Index }
        results { outputs: Variadic<Any> }
        attributes { cases: DenseI64ArrayAttr }
        regions { default_block: SingleBlock, case_regions: Variadic<SingleBlock> }
        traits [RecursiveEffects]
        parse syntax::parse_index_switch;
        print syntax::print_index_switch;
        verify verify::index_switch;
        verify_regions verify::yields_results;
        canonicalize canonicalize::index_switch;
        terminator Yield::DEF;
    }

    /// Hands values to the op around it.
    Yield = "scf.yield" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        syntax "attr-dict ($values^ `:` type($values))?";
        parent &["scf.execute_region", "scf.for", "scf.if", "scf.index_switch", "scf.while"];
    }

    /// Runs its body for each point of a box, in any order, and reduces the values that the iterations give.
    Parallel = "scf.parallel" {
        operands { lower: Variadic<Index>, upper: Variadic<Index>, steps: Variadic<Index>, inits: Variadic<Any> }
        results { outputs: Variadic<Any> }
        regions { body: SingleBlock }
        traits [RecursiveEffects, AllocationScope]
        parse syntax::parse_parallel;
        print syntax::print_parallel;
        verify verify::parallel_header;
        verify_regions verify::parallel_reductions;
        canonicalize canonicalize::parallel;
        terminator Reduce::DEF;
    }

    /// Ends an iteration of `scf.parallel`. Each region combines two values for the operand at its position.
    Reduce = "scf.reduce" {
        operands { values: Variadic<Any> }
        regions { reductions: Variadic<SingleBlock> }
        traits [RecursiveEffects, Terminator]
        syntax "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict";
        verify_regions verify::reduce;
        parent &["scf.parallel"];
    }

    /// Gives the combined value of a reduction.
    ReduceReturn = "scf.reduce.return" {
        operands { value: Any }
        traits [Pure, Terminator]
        syntax "$value attr-dict `:` type($value)";
        parent &["scf.reduce"];
    }

    /// Runs its body for each point of a box, in any order. Each iteration writes its part of the shared tensors.
    Forall = "scf.forall" {
        operands {
            dynamic_lower: Variadic<Index>,
            dynamic_upper: Variadic<Index>,
            dynamic_steps: Variadic<Index>,
            inits: Variadic<RankedTensor>,
        }
        results { outputs: Variadic<Any> }
        attributes {
            static_lower as "staticLowerBound": DenseI64ArrayAttr,
            static_upper as "staticUpperBound": DenseI64ArrayAttr,
            static_steps as "staticStep": DenseI64ArrayAttr,
        }
        optional { mapping: ArrayAttr }
        regions { body: SingleBlock }
        traits [RecursiveEffects, AllocationScope]
        parse syntax::parse_forall;
        print syntax::print_forall;
        verify verify::forall;
        canonicalize canonicalize::forall;
        terminator InParallel::DEF;
    }

    /// Ends an iteration of `scf.forall`, and holds its writes to the shared tensors.
    InParallel = "scf.forall.in_parallel" {
        regions { body: SingleBlock }
        traits [Pure, Terminator, NoTerminator, GraphRegions]
        parse syntax::parse_in_parallel;
        print syntax::print_in_parallel;
        verify_regions verify::in_parallel;
        parent &["scf.forall"];
    }
}

/// How often a loop runs whose bounds have been widened with their sign. A step that is not positive has no count.
pub(super) fn trip_count(lower: i128, upper: i128, step: i128) -> Option<u64> {
    match upper - lower {
        ..=0 => Some(0),
        span if step > 0 => u64::try_from((span + step - 1) / step).ok(),
        _ => None,
    }
}

impl Yield {
    /// The op that ends `block`, which belongs to an `scf.for`, `scf.if` or `scf.index_switch`.
    pub fn of(ir: &Ir, block: Block) -> Self {
        Self(end_of(ir, block))
    }
}

impl For {
    /// The position of the first init among the operands, after the bounds and the step.
    pub(super) const FIRST_INIT: usize = 3;

    /// The body's argument that counts.
    pub fn induction_variable(self, ir: &Ir) -> Value {
        self.body(ir).arguments(ir)[0]
    }

    /// The body's arguments that carry values from one iteration to the next.
    pub fn iter_args(self, ir: &Ir) -> &[Value] {
        &self.body(ir).arguments(ir)[1..]
    }

    /// The values that the body hands to the next iteration.
    pub fn yielded(self, ir: &Ir) -> &[Value] {
        end_of(ir, self.body(ir)).operands(ir)
    }

    /// How often the body runs, if that is known.
    pub fn trip_count(self, ir: &Ir) -> Option<u64> {
        if self.lower(ir) == self.upper(ir) {
            return Some(0);
        }
        let widen = |value: &ApInt| {
            if self.is_unsigned(ir) { value.to_u64().map(i128::from) } else { value.to_i64().map(i128::from) }
        };
        let constant = |value: Value| widen(value.constant(ir)?.as_ap_int(ir)?);
        trip_count(constant(self.lower(ir))?, constant(self.upper(ir))?, constant(self.step(ir)).unwrap_or(0))
    }
}

impl While {
    /// The op that ends the first block.
    pub fn condition(self, ir: &Ir) -> Condition {
        Condition(end_of(ir, self.before(ir)))
    }

    /// The values that the second block hands to the first.
    pub fn yielded(self, ir: &Ir) -> &[Value] {
        end_of(ir, self.after(ir)).operands(ir)
    }
}

impl IndexSwitch {
    /// Each case's value and block.
    pub fn case_blocks(self, ir: &Ir) -> impl Iterator<Item = (i64, Block)> {
        self.cases(ir).iter().copied().zip(self.case_regions(ir).iter().filter_map(|region| region.entry(ir)))
    }
}

impl Parallel {
    /// The body's arguments, one for each dimension.
    pub fn induction_variables(self, ir: &Ir) -> &[Value] {
        self.body(ir).arguments(ir)
    }

    /// The op that ends the body.
    pub fn reduce(self, ir: &Ir) -> Reduce {
        Reduce(end_of(ir, self.body(ir)))
    }
}

impl Forall {
    /// The number of dimensions.
    pub fn rank(self, ir: &Ir) -> usize {
        self.static_upper(ir).len()
    }

    /// The lower bounds, the upper bounds and the steps.
    pub fn bounds(self, ir: &Ir) -> [Vec<Mixed>; 3] {
        [
            Mixed::join(self.static_lower(ir), self.dynamic_lower(ir)),
            Mixed::join(self.static_upper(ir), self.dynamic_upper(ir)),
            Mixed::join(self.static_steps(ir), self.dynamic_steps(ir)),
        ]
    }

    /// The body's arguments that count, one for each dimension.
    pub fn induction_variables(self, ir: &Ir) -> &[Value] {
        &self.body(ir).arguments(ir)[..self.rank(ir)]
    }

    /// The body's arguments that stand for the shared tensors.
    pub fn shared_outputs(self, ir: &Ir) -> &[Value] {
        &self.body(ir).arguments(ir)[self.rank(ir)..]
    }

    /// The op that ends the body.
    pub fn in_parallel(self, ir: &Ir) -> InParallel {
        InParallel(end_of(ir, self.body(ir)))
    }
}
