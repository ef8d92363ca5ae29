//! Turns `memref.global` into named bytes.

use std::hash::{BuildHasher, Hash};

use hashbrown::{DefaultHashBuilder, HashMap};
use tessir_dialects::arith::index_constant;
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{core, memref, scf};
use tessir_ir_core::{ApInt, Attr, Builder, Ident, Ir, Op, Result, Scalar, Type, Visibility};

use super::layout::memory_layout;
use super::memory::Access;
use super::pointers::{Pointers, declare_function, define_function, space_of};
use super::symbols::is_replaceable;
use super::{members, refusal};
use crate::lower::arithmetic::Arithmetic;
use crate::names::FreshNames;

/// A global of at least this size is aligned to it, so that no vector in it crosses a line of the cache.
const CACHE_LINE: i64 = 64;

/// One repeated value that takes more bytes is not stored, but written when the code is loaded.
const MAX_STORED_SPLAT: i64 = 1 << 16;

pub(super) fn lower_globals(ir: &mut Ir, module: Op) -> Result {
    let globals: Vec<_> = members(ir, module).filter_map(|op| memref::Global::cast(ir, op)).collect();
    let lowered = globals.into_iter().map(|global| lower(ir, global)).collect::<Result<Vec<_>>>()?;
    let mut names = FreshNames::new(ir, module);
    for global in merge_equal_constants(ir, module, lowered) {
        // A constructor would also overwrite a definition that the linker has chosen in place of this one.
        if global.size(ir) > MAX_STORED_SPLAT && !is_replaceable(ir, *global) {
            fill_on_load(ir, module, global, &mut names);
        }
    }
    Ok(())
}

fn lower(ir: &mut Ir, old: memref::Global) -> Result<core::Global> {
    let ty = old.ty(ir);
    let element = memory_layout(ir, ty.element_or_self(ir));
    let element = element.ok_or_else(|| refusal(ir, old, "its elements have no layout in memory"))?;
    let size = match ty.element_count(ir).and_then(|count| count.checked_mul(element.size)) {
        Some(size) if ty.layout(ir).is_none() => size,
        _ => return Err(refusal(ir, old, "it must have the identity layout and a size that fits 64 bits")),
    };
    let space = space_of(ir, ty).ok_or_else(|| refusal(ir, old, "its memory space is not that of an address space"))?;
    let contents = old.initial_value(ir).map(|value| contents_of(ir, old, value)).transpose()?;
    // The alignment of a global that is defined elsewhere cannot be raised.
    let preferred = if contents.is_some() && size >= CACHE_LINE { CACHE_LINE } else { 1 };
    let alignment = old.alignment(ir).unwrap_or(1).max(element.alignment).max(preferred);

    let name = old.sym_name(ir).to_owned();
    let new = core::Global::build(&mut Builder::before(ir, old), &name, size, alignment);
    ir.copy_discardable_attrs(old, new);
    ir.set_attr(new, "contents", contents);
    ir.set_attr(new, "space", (space != 0).then(|| ir.int_attr(space.into(), Type::I64)));
    for name in ["sym_visibility", "constant"] {
        ir.set_attr(new, name, old.attr(ir, name));
    }
    ir.erase(old);
    Ok(new)
}

fn contents_of(ir: &Ir, global: memref::Global, value: Attr) -> Result<Attr> {
    if value == Attr::UNIT {
        return Ok(value);
    }
    let elements = value.as_elements(ir);
    let elements =
        elements.ok_or_else(|| refusal(ir, global, "its elements are sparse, or are missing from the file"))?;
    let is_zero = |bytes: &[u8]| elements.is_splat() && bytes.iter().all(|&byte| byte == 0);
    Ok(if elements.bytes_at(0).is_none_or(is_zero) { Attr::UNIT } else { value })
}

/// Keeps one of the private constants that have the same bytes, as tied weights do, and gives all globals that are
/// left.
fn merge_equal_constants(ir: &mut Ir, module: Op, globals: Vec<core::Global>) -> Vec<core::Global> {
    let hasher = DefaultHashBuilder::default();
    let mut candidates = HashMap::<_, Vec<core::Global>>::new();
    let mut merged = HashMap::<Ident, Ident>::new();
    let mut kept = Vec::new();
    for global in globals {
        if let Some(key) = fingerprint(ir, global, &hasher) {
            let alike = candidates.entry(key).or_default();
            if let Some(&first) = alike.iter().find(|&&first| have_equal_contents(ir, first, global)) {
                merged.insert(ir.ident(global.sym_name(ir)), ir.ident(first.sym_name(ir)));
                ir.erase(global);
                continue;
            }
            alike.push(global);
        }
        kept.push(global);
    }
    if !merged.is_empty() {
        for address in module.walk(ir).filter_map(|op| core::AddressOf::cast(ir, op)).collect::<Vec<_>>() {
            if let Some(&first) = merged.get(&address.symbol(ir)) {
                ir.set_attr(address, "symbol", ir.symbol_ref_attr(first));
            }
        }
    }
    kept
}

/// What globals that can be merged have in common; `None` for one that must stay as it is.
fn fingerprint(ir: &Ir, global: core::Global, hasher: &DefaultHashBuilder) -> Option<impl Eq + Hash + use<>> {
    let is_plain = global.is_constant(ir) && global.discardable_attrs(ir).is_empty();
    if !is_plain || global.visibility(ir) == Visibility::Public {
        return None;
    }
    let elements = global.contents(ir)?.as_elements(ir)?;
    let hash = hasher.hash_one(elements.bytes());
    Some((hash, elements.len(), global.size(ir), global.alignment(ir), global.space(ir)))
}

fn have_equal_contents(ir: &Ir, first: core::Global, second: core::Global) -> bool {
    let elements_of = |global: core::Global| global.contents(ir)?.as_elements(ir);
    elements_of(first).zip(elements_of(second)).is_some_and(|(first, second)| first.bytes() == second.bytes())
}

/// Makes a splat start as zeros, and adds a constructor that fills it.
fn fill_on_load(ir: &mut Ir, module: Op, global: core::Global, names: &mut FreshNames) {
    let Some(elements) = global.contents(ir).and_then(|contents| contents.as_elements(ir)) else { return };
    if !elements.is_splat() {
        return;
    }
    let count = elements.len() as i64;
    let stride = global.size(ir) / count;
    let mut bytes = elements.bytes().to_vec();
    bytes.resize(stride as usize, 0);
    let bits = ApInt::from_le_bytes(8 * stride as u32, &bytes);
    ir.set_attr(global, "contents", Attr::UNIT);
    ir.set_attr(global, "constant", None);

    let name = names.like(&format!("{}.fill", global.sym_name(ir)));
    let ty = ir.function_type(&[], &[]);
    let constructor = declare_function(ir, module, &name, ty, global.location(ir));
    ir.make_private(constructor);
    ir.set_attr(constructor, core::CONSTRUCTOR, Attr::UNIT);
    define_function(ir, constructor, |b, _| {
        let symbol = b.ident(global.sym_name(b));
        let pointer = core::pointer_type_in(b, global.space(b).unwrap_or(0) as u32);
        let start = core::AddressOf::build(b, symbol, pointer).result(b);
        let ty = b.int_type(bits.width());
        let value = b.constant(Scalar::from(bits), ty);
        let bounds = [0, count, 1].map(|bound| index_constant(b, bound));
        scf::For::with_body(b, bounds, &[], |b, index, _| {
            let address = b.offset(start, Mixed::Dynamic(index), stride);
            Access { alignment: 1, is_nontemporal: false }.store(b, value, address);
            Vec::new()
        });
        Vec::new()
    });
}
