//! Makes each kernel a function, and equal kernels one function.
//!
//! ```text
//! scf.execute_region { ...%a...%b... } {tessir.kernel}    =>    call @product_0(%a, %b)
//! scf.execute_region { ...%c...%d... } {tessir.kernel}    =>    call @product_0(%c, %d)
//! ```
//!
//! Kernels are compared by a list of tokens in which values are numbered, so it takes one hash for each.

use hashbrown::{HashMap, HashSet};
use tessir_dialects::{func, scf};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{
    Attr, Block, Builder, Ident, InsertPoint, Ir, Mapping, Op, OpDef, Result, Trait, Type, Value, pass,
};

use super::describe::Description;
use super::timing::{Timed, time_kernels};
use crate::names::FreshNames;

/// Marks an `scf.execute_region` as a kernel. No buffer that a kernel writes overlaps another that it uses.
const KERNEL: &str = "tessir.kernel";

pass! {
    /// Makes a private function of each kernel, so that equal layers of a model share their code.
    pub struct OutlineKernels("outline-kernels", Module) {
        /// Makes the program print the time and the speed of each kernel.
        time_kernels: bool = false,
    }
}

/// Marks a kernel. Without a description, it marks a part of a kernel that is to be a function too.
pub(super) fn mark_kernel(ir: &mut Ir, kernel: Op, description: Option<&Description>) {
    let kind = description.map_or("tile", |description| description.kind.name());
    let mut entries = vec![("kind", ir.string_attr(kind))];
    if let Some(description) = description {
        entries.push(("stages", ir.string_attr(description.to_string())));
        entries.extend(description.operations.map(|count| ("operations", ir.int_attr(count, Type::I64))));
    }
    let mark = ir.dictionary_attr(entries.into_iter().map(|(name, attr)| (ir.ident(name), attr)));
    ir.set_attr(kernel, KERNEL, mark);
}

impl Pass for OutlineKernels {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let kernels = root.walk_post_order(ir).filter(|&op| is_kernel(ir, op));
        let kernels: Vec<_> = kernels.collect();
        if kernels.is_empty() {
            return Ok(());
        }
        let mut names = FreshNames::new(ir, root);
        let mut functions: HashMap<(Op, Vec<Token>), Ident> = HashMap::new();
        let mut calls = Vec::new();
        for kernel in kernels {
            let (Some(table), Some(mark)) = (kernel.symbol_table(ir), kernel.attr(ir, KERNEL)) else { continue };
            let (tokens, captures) = fingerprint(ir, kernel);
            let number = functions.len();
            let name = *functions.entry((table, tokens)).or_insert_with(|| {
                let kind = mark.get(ir, "kind").and_then(|kind| kind.as_str(ir)).unwrap_or("kernel");
                let name = names.like(&format!("{kind}_{number}"));
                make_function(ir, table, kernel, &name, &captures);
                ir.ident(&name)
            });
            let call = func::Call::build(&mut Builder::before(ir, kernel), &captures, name, &[]);
            ir.erase(kernel);
            if let Some(stages) = mark.get(ir, "stages").and_then(|stages| stages.as_str(ir)) {
                let operations = mark.get(ir, "operations").and_then(|count| count.as_int(ir));
                calls.push(Timed { call, stages: stages.into(), operations });
            }
        }
        // The originals of packed weights are no longer needed.
        ir.release_unused_blobs();
        log.count("kernels", calls.len());
        log.count("kernel-functions", functions.len());
        if self.time_kernels { time_kernels(ir, &calls) } else { Ok(()) }
    }
}

fn is_kernel(ir: &Ir, op: Op) -> bool {
    let is_plain = || op.results(ir).is_empty() && op.regions(ir)[0].single_block(ir).is_some();
    scf::ExecuteRegion::cast(ir, op).is_some() && op.attr(ir, KERNEL).is_some() && is_plain()
}

fn body_of(ir: &Ir, kernel: Op) -> Block {
    kernel.regions(ir)[0].entry(ir).expect("a kernel has one block")
}

/// The op that makes `value`, if a function had better repeat it than take it as an argument.
fn constant_op(ir: &Ir, value: Value) -> Option<Op> {
    value.defining_op(ir).filter(|op| op.has(ir, Trait::ConstantLike))
}

/// Two kernels with equal lists of tokens compute the same from their captures.
#[derive(PartialEq, Eq, Hash)]
enum Token {
    Op(&'static OpDef),
    Attr(Option<Attr>),
    Name(Ident),
    Type(Type),
    /// A value, by the order in which values are first seen; or the length of what follows.
    Number(usize),
}

/// The tokens of `kernel`, and the values from outside that it needs as arguments.
fn fingerprint(ir: &Ir, kernel: Op) -> (Vec<Token>, Vec<Value>) {
    let mut tokens = Vec::new();
    let mut captures = Vec::new();
    let mut numbers: HashMap<Value, usize> = HashMap::new();
    for op in body_of(ir, kernel).walk(ir) {
        tokens.push(Token::Op(op.def(ir)));
        tokens.extend(op.properties(ir).iter().map(|&property| Token::Attr(property)));
        tokens.extend(
            op.discardable_attrs(ir).iter().flat_map(|&(name, attr)| [Token::Name(name), Token::Attr(Some(attr))]),
        );
        tokens.extend(op.operand_group_sizes(ir).map(Token::Number));
        for &operand in op.operands(ir) {
            let next = numbers.len();
            let number = *numbers.entry(operand).or_insert(next);
            tokens.extend([Token::Number(number), Token::Type(operand.ty(ir))]);
            match constant_op(ir, operand) {
                Some(_) => tokens.push(Token::Attr(operand.constant(ir))),
                None if number == next => captures.push(operand),
                None => {}
            }
        }
        let blocks = || op.regions(ir).iter().flat_map(|region| region.blocks(ir));
        for &defined in op.results(ir).iter().chain(blocks().flat_map(|block| block.arguments(ir))) {
            numbers.insert(defined, numbers.len());
            tokens.push(Token::Type(defined.ty(ir)));
        }
        tokens.extend(blocks().map(|block| Token::Number(block.ops(ir).count())));
    }
    (tokens, captures)
}

/// Copies the body of `kernel` into a new function of `table`, before the function that holds it.
fn make_function(ir: &mut Ir, table: Op, kernel: Op, name: &str, captures: &[Value]) {
    let member = kernel.ancestors(ir).find(|op| op.parent(ir) == Some(table)).unwrap_or(kernel);
    let location = kernel.location(ir);
    let types = ir.types_of(captures);
    let signature = ir.function_type(&types, &[]);
    let function = func::Func::build(&mut Builder::new(ir, InsertPoint::Before(member), location), name, signature);
    let hints = |ty: &Type| ir.dictionary_attr(ty.is_memref(ir).then(|| (ir.ident("llvm.noalias"), Attr::UNIT)));
    let hints = ir.array_attr(types.iter().map(hints));
    ir.set_attr(function, "arg_attrs", hints);
    ir.make_private(function);
    ir.set_attr(function, "no_inline", Attr::UNIT);

    let entry = function.add_entry(ir);
    let mut mapping = Mapping::default();
    mapping.insert_all(captures, entry.arguments(ir));
    let body = body_of(ir, kernel);
    let operands = body.walk(ir).flat_map(|op| op.operands(ir)).filter(|value| !value.is_defined_within(ir, kernel));
    let mut seen = HashSet::new();
    let constants = operands.filter_map(|&value| constant_op(ir, value)).filter(|&op| seen.insert(op));
    let ops: Vec<_> = constants.chain(body.ops_before_terminator(ir)).collect();
    let builder = &mut Builder::new(ir, InsertPoint::End(entry), location);
    for op in ops {
        builder.insert_clone(op, &mut mapping);
    }
    func::Return::build(builder, &[]);
}
