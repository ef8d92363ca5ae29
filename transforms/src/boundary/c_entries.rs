//! `--add-c-entries`.
//!
//! Code trusts the sizes and strides that a memref type states, and never reads them from a descriptor. C can put
//! anything there. So C gets a function of its own, whose memref types state nothing:
//!
//! ```mlir
//! func.func private @f.entry(%a: memref<?xf32, strided<[?], offset: ?>>)
//!     attributes {llvm.emit_c_interface, tessir.c_name = "f"}
//! ```
//!
//! It compares each descriptor with the type, copies each tensor whose layout differs, and calls `@f`.

use std::cell::LazyCell;

use hashbrown::HashSet;
use tessir_analysis::escape::{Escapes, Event, Fate, Summaries};
use tessir_analysis::storage::NOALIAS;
use tessir_dialects::arith::{self, IntPredicate};
use tessir_dialects::bufferization::DONATED;
use tessir_dialects::func::{Func, Return};
use tessir_dialects::interfaces::Function;
use tessir_dialects::shaped::{Mixed, Slice};
use tessir_dialects::{memref, scf};
use tessir_ir_core::pass::{Log, Pass};
use tessir_ir_core::{Attr, Builder, Extent, InsertPoint, Ir, Op, Result, Trait, Type, Value, pass};

use super::helpers::{Names, call};
use super::index_ops::{Layout, all, compare, require, select};
use super::overlap_test::{Range, has_range};
use crate::bufferize::edit_argument_attributes;
use crate::buffers::address_of;

/// Marks a memref argument that stands for a tensor whose buffer the caller need not see written.
pub(crate) const TENSOR_INPUT: &str = "tessir.tensor_input";

/// Marks a memref argument that stands for the destination of a materialization.
pub(crate) const TENSOR_OUTPUT: &str = "tessir.tensor_output";

const C_NAME: &str = "tessir.c_name";
const INTERFACES: [&str; 2] = ["llvm.emit_c_interface", "tessir.packed_interface"];

/// With more written arguments than this, an input is compared with the one range that holds them all.
const MAX_OUTPUTS: usize = 8;

/// The alignment of a copy, as of the buffers that bufferization makes.
const ALIGNMENT: i64 = 64;

pass! {
    /// Gives each function with a C interface an entry that checks its descriptors, and copies strided tensors.
    pub struct AddCEntries("add-c-entries", Module);
}

impl Pass for AddCEntries {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let symbols = root.walk_where(ir, |op| op.has(ir, Trait::SymbolTable));
        let functions: Vec<Func> = symbols.filter_map(|op| Func::cast(ir, op)).collect();
        let wanting = without_entries(ir, &functions);
        if !wanting.is_empty() {
            let names = Names::of(ir, root);
            let summaries = Summaries::new(ir, root);
            for function in wanting {
                add_entry(ir, function, &names, &summaries);
                log.count("entries", 1);
            }
        }
        for function in functions {
            edit_argument_attributes(ir, *function, 0, |ir, _, entries| {
                entries.retain(|(name, _)| ![TENSOR_INPUT, TENSOR_OUTPUT].contains(&name.as_str(ir)));
            });
        }
        Ok(())
    }
}

/// Those of `functions` that need an entry, and neither have nor are one.
fn without_entries(ir: &Ir, functions: &[Func]) -> Vec<Func> {
    let served: HashSet<&str> = functions.iter().filter_map(|it| it.attr(ir, C_NAME)?.as_str(ir)).collect();
    let is_unserved = |it: &Func| it.attr(ir, C_NAME).is_none() && !served.contains(it.sym_name(ir));
    functions.iter().copied().filter(is_unserved).filter(|&function| needs_entry(ir, function)).collect()
}

fn needs_entry(ir: &Ir, function: Func) -> bool {
    function.entry(ir).is_some()
        && INTERFACES.iter().any(|name| function.attr(ir, name).is_some())
        && function.argument_types(ir).iter().any(|&ty| is_strided(ir, ty))
}

fn is_strided(ir: &Ir, ty: Type) -> bool {
    ty.is_memref(ir) && ty.strides_and_offset(ir).is_some()
}

/// What the entry does with a descriptor whose layout is not that of its type.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Remedy {
    /// It fails, as the function may tell a memref from its copy.
    None,
    CopyIn,
    CopyInAndOut,
}

/// A strided memref argument, as C has passed it.
struct Passed {
    position: usize,
    value: Value,
    layout: Layout,
    /// The type that the function wants.
    ty: Type,
    remedy: Remedy,
}

/// A buffer that is the copy of an argument, unless the argument `fits`.
struct Temporary<'a> {
    original: &'a Passed,
    buffer: Value,
    fits: Value,
}

fn argument_attr(ir: &Ir, function: Func, position: usize, name: &str) -> Option<Attr> {
    function.interface::<dyn Function>(ir)?.argument_attr(ir, *function, position, name)
}

fn add_entry(ir: &mut Ir, function: Func, names: &Names, summaries: &Summaries) {
    let uses = argument_uses(ir, function, summaries);
    let entry = declare_entry(ir, function, names);
    let block = entry.add_entry(ir);
    let location = function.location(ir);
    let builder = &mut Builder::new(ir, InsertPoint::End(block), location);
    let mut arguments = block.arguments(builder).to_vec();
    let memrefs: Vec<Passed> = (0..)
        .zip(&arguments)
        .filter_map(|(position, &value)| Passed::new(builder, function, position, value, uses[position]))
        .collect();
    let outputs = output_ranges(builder, memrefs.iter().filter(|memref| uses[memref.position].is_output));

    let mut temporaries = Vec::new();
    for memref in &memrefs {
        let subject = format!("argument #{} of @{}", memref.position, function.sym_name(builder));
        let wanted = memref.check_sizes(builder, &subject);
        arguments[memref.position] = if memref.remedy == Remedy::None {
            memref.check_strides(builder, &wanted, &subject);
            memref.view(builder, &wanted)
        } else {
            let others = if memref.remedy == Remedy::CopyIn { &outputs[..] } else { &[] };
            let temporary = memref.view_or_copy(builder, &wanted, others);
            let buffer = temporary.buffer;
            temporaries.push(temporary);
            buffer
        };
    }
    let results = call(builder, function, &arguments);
    for temporary in temporaries {
        let donated = argument_attr(builder, function, temporary.original.position, DONATED);
        let returned_as = donated.and_then(|position| results.get(usize::try_from(position.as_int(builder)?).ok()?));
        temporary.release(builder, returned_as.copied());
    }
    Return::build(builder, &results);
}

/// What a function does with an argument.
#[derive(Clone, Copy)]
struct ArgumentUse {
    /// Whether it may write memory that the caller also passes as an input.
    is_output: bool,
    remedy: Remedy,
}

fn argument_uses(ir: &Ir, function: Func, summaries: &Summaries) -> Vec<ArgumentUse> {
    let escapes = LazyCell::new(|| Escapes::new(ir, *function, summaries));
    let usage = |(position, &argument): (usize, &Value)| {
        let has = |name: &str| argument_attr(ir, function, position, name).is_some();
        let is_opaque = !argument.ty(ir).is_memref(ir) || has(TENSOR_INPUT);
        let fate = if is_opaque { Fate::default() } else { escapes.fate(argument) };
        // If the interface is asked for after the pipeline, a tensor has become a `noalias` memref that is only read.
        let is_value = has(NOALIAS) && fate.is_local() && !fate.has_any(&[Event::Written, Event::Freed]);
        let remedy = if argument.ty(ir).layout(ir).is_some() {
            Remedy::None
        } else if has(TENSOR_OUTPUT) {
            Remedy::CopyInAndOut
        } else if has(TENSOR_INPUT) || is_value {
            Remedy::CopyIn
        } else {
            Remedy::None
        };
        ArgumentUse { is_output: fate.has_any(&[Event::Written, Event::Kept]) && !has(NOALIAS), remedy }
    };
    function.body(ir).arguments(ir).iter().enumerate().map(usage).collect()
}

fn output_ranges<'a>(builder: &mut Builder, outputs: impl Iterator<Item = &'a Passed>) -> Vec<Range> {
    let ranges: Vec<Range> = outputs.filter_map(|output| output.range(builder)).collect();
    if ranges.len() <= MAX_OUTPUTS {
        return ranges;
    }
    ranges.into_iter().reduce(|hull, range| hull.hull(builder, range)).into_iter().collect()
}

/// Makes a private function after `function` that takes over its C interface, and accepts any descriptors.
fn declare_entry(ir: &mut Ir, function: Func, names: &Names) -> Func {
    let loosened = |&ty: &Type| match ty.rank(ir) {
        Some(rank) if is_strided(ir, ty) => {
            let unknown = vec![Extent::DYNAMIC; rank];
            let layout = ir.strided_attr(&unknown, Extent::DYNAMIC);
            ir.memref_type(&unknown, ty.element_or_self(ir), Some(layout), ty.memory_space(ir))
        }
        _ => ty,
    };
    let inputs: Vec<Type> = function.argument_types(ir).iter().map(loosened).collect();
    let ty = ir.function_type(&inputs, function.result_types(ir));
    let name = names.derived(ir, function, "entry").as_str(ir).to_owned();
    let entry = Func::build(&mut Builder::after(ir, function), &name, ty);
    ir.make_private(entry);
    ir.set_attr(entry, C_NAME, ir.string_attr(function.sym_name(ir)));
    for name in INTERFACES.into_iter().chain(["arg_attrs", "res_attrs"]) {
        ir.set_attr(entry, name, function.attr(ir, name));
    }
    // Those of a number say how C passes it. Those of a memref hold only once the entry has checked it.
    edit_argument_attributes(ir, *entry, 0, |ir, position, entries| {
        if inputs[position].is_memref(ir) {
            entries.clear();
        }
    });
    entry
}

impl Passed {
    fn new(builder: &mut Builder, function: Func, position: usize, value: Value, usage: ArgumentUse) -> Option<Self> {
        let ty = function.argument_types(builder)[position];
        if !is_strided(builder, ty) {
            return None;
        }
        Some(Self { position, value, layout: Layout::of(builder, value), ty, remedy: usage.remedy })
    }

    fn range(&self, builder: &mut Builder) -> Option<Range> {
        has_range(builder, self.ty).then(|| Range::of(builder, self.value, &self.layout))
    }

    /// Checks the sizes against the type, and gives the layout that a memref of that type with these sizes has.
    fn check_sizes(&self, builder: &mut Builder, subject: &str) -> Layout {
        let shape = self.ty.shape(builder).unwrap_or_default().to_vec();
        let mut sizes = Vec::new();
        for (dimension, (&size, stated)) in self.layout.sizes.iter().zip(shape).enumerate() {
            if let Some(stated) = stated.fixed() {
                let message = format!("the size of dimension {dimension} of {subject} and that in its type differ");
                require(builder, size, IntPredicate::Eq, stated.into(), &message);
                sizes.push(stated.into());
            } else {
                let message = format!("the size of dimension {dimension} of {subject} is below the least size");
                require(builder, size, IntPredicate::Sge, Mixed::Static(0), &message);
                sizes.push(size);
            }
        }

        let (stated_strides, stated_offset) = self.ty.strides_and_offset(builder).expect("the type is strided");
        let or_passed = |stated: Extent, passed: Mixed| stated.fixed().map_or(passed, Mixed::Static);
        let mut strides: Vec<Mixed> =
            stated_strides.into_iter().zip(&self.layout.strides).map(|(it, &passed)| or_passed(it, passed)).collect();
        if self.ty.layout(builder).is_none() {
            for dimension in (1..strides.len()).rev() {
                if strides[dimension - 1].as_static().is_none() {
                    strides[dimension - 1] = strides[dimension].mul(builder, sizes[dimension]);
                }
            }
        }
        Layout { offset: or_passed(stated_offset, self.layout.offset), sizes, strides }
    }

    /// Each stride that must be as `wanted` says, with its dimension. One that is never stepped along counts as right.
    fn constrained_strides(&self, builder: &mut Builder, wanted: &Layout) -> Vec<(usize, Mixed)> {
        let count = Mixed::product(builder, &wanted.sizes);
        let mut strides = Vec::new();
        for (dimension, (&size, &passed)) in wanted.sizes.iter().zip(&self.layout.strides).enumerate() {
            let stride = wanted.strides[dimension];
            if passed == stride || size == Mixed::Static(1) || count == Mixed::Static(0) {
                continue;
            }
            if count.as_static().is_some() {
                strides.push((dimension, passed));
            } else {
                let steps = size.min(builder, count);
                let matters = compare(builder, steps, IntPredicate::Sgt, Mixed::Static(1));
                strides.push((dimension, select(builder, matters, passed, stride)));
            }
        }
        strides
    }

    fn check_strides(&self, builder: &mut Builder, wanted: &Layout, subject: &str) {
        if wanted.offset != self.layout.offset {
            let message = format!("the offset of {subject} and that of its type differ");
            require(builder, self.layout.offset, IntPredicate::Eq, wanted.offset, &message);
        }
        for (dimension, stride) in self.constrained_strides(builder, wanted) {
            let message = format!("the stride of dimension {dimension} of {subject} and that of its type differ");
            require(builder, stride, IntPredicate::Eq, wanted.strides[dimension], &message);
        }
    }

    /// The argument as a memref of the function's type, which it must fit.
    fn view(&self, builder: &mut Builder, wanted: &Layout) -> Value {
        let layout =
            Slice { offsets: vec![wanted.offset], sizes: wanted.sizes.clone(), strides: wanted.strides.clone() };
        memref::ReinterpretCast::create(builder, self.value, &layout, self.ty).result(builder)
    }

    /// The argument itself if it lies as `wanted` says and meets none of the `outputs`, or else a copy.
    fn view_or_copy(&self, builder: &mut Builder, wanted: &Layout, outputs: &[Range]) -> Temporary<'_> {
        let mut conditions = vec![compare(builder, self.layout.offset, IntPredicate::Eq, wanted.offset)];
        for (dimension, stride) in self.constrained_strides(builder, wanted) {
            conditions.push(compare(builder, stride, IntPredicate::Eq, wanted.strides[dimension]));
        }
        if !outputs.is_empty()
            && let Some(range) = self.range(builder)
        {
            conditions.extend(outputs.iter().map(|&output| range.is_apart_from(builder, output)));
        }
        let fits = all(builder, conditions);
        let copy = |builder: &mut Builder| {
            let alloc = memref::Alloc::create(builder, self.ty, &Mixed::operands(&wanted.sizes));
            let alignment = builder.int_attr(ALIGNMENT, Type::I64);
            builder.set_attr(alloc, "alignment", alignment);
            let buffer = alloc.result(builder);
            memref::Copy::build(builder, self.value, buffer);
            vec![buffer]
        };
        let choice =
            scf::If::with_branches(builder, fits, &[self.ty], |builder| vec![self.view(builder, wanted)], copy);
        Temporary { original: self, buffer: choice.results(builder)[0], fits }
    }
}

impl Temporary<'_> {
    /// If the buffer is a copy, stores it back where that is due, and frees it unless it is `returned_as` that result.
    fn release(&self, builder: &mut Builder, returned_as: Option<Value>) {
        let copy_back = |builder: &mut Builder| {
            if self.original.remedy == Remedy::CopyInAndOut {
                memref::Copy::build(builder, self.buffer, self.original.value);
            }
            let free = |builder: &mut Builder| _ = memref::Dealloc::build(builder, self.buffer);
            let Some(returned_as) = returned_as else { return free(builder) };
            let own = address_of(builder, self.buffer);
            let returned = address_of(builder, returned_as);
            let is_unclaimed = compare(builder, own.into(), IntPredicate::Ne, returned.into());
            scf::If::with_then(builder, is_unclaimed, free);
        };
        let truth = arith::bool_constant(builder, true);
        let is_copy = arith::XOrI::build(builder, self.fits, truth).result(builder);
        scf::If::with_then(builder, is_copy, copy_back);
    }
}
