//! The ops of `memref` that read and write elements.

use tessir_dialects::core;
use tessir_dialects::memref::{Copy, Load, Prefetch, Store};
use tessir_ir_core::{Attr, Ir, Op, Result, Type, Value};

use super::descriptor::{Descriptor, folded};
use super::{Converter, Outcome, copy, rules};
use crate::lower::core::atomics::ElementAddress;
use crate::lower::core::memory::{Access, load_parts, store_parts};
use crate::lower::core::pointers::Pointers;

pub(super) fn convert(c: &mut Converter, op: Op) -> Result<Outcome> {
    rules! {
        c, op;
        Load => load_element,
        Store => store_element,
        ElementAddress => element_address,
        Prefetch => prefetch,
        Copy => copy::copy,
    }
    Ok(Outcome::Unknown)
}

/// How `op` reads or writes a value of type `ty`.
pub(super) fn access_of(ir: &Ir, op: Op, ty: Type) -> Access {
    let stated = op.attr(ir, "alignment").and_then(|attr| attr.as_int(ir));
    let promised = stated.filter(|&bytes| bytes > 0 && bytes.count_ones() == 1);
    Access {
        alignment: promised.unwrap_or(Access::plain(ir, ty).alignment),
        is_nontemporal: op.attr(ir, "nontemporal") == Some(Attr::TRUE),
    }
}

/// The address that the operands of `op` from `position` on name: a memref, and its indices.
fn address_in(c: &mut Converter, op: Op, position: usize) -> Value {
    let memref = op.operands(c)[position];
    let indices = folded(c, &op.operands(c)[position + 1..]);
    Descriptor::of(c, memref).address_in_bounds(c, &indices)
}

pub(super) fn load_element(c: &mut Converter, op: Op) -> Result {
    let address = address_in(c, op, 0);
    let ty = op.results(c)[0].ty(c);
    let access = access_of(c, op, ty);
    let parts = load_parts(c, address, ty, access);
    c.define_result(op, &parts);
    Ok(())
}

pub(super) fn store_element(c: &mut Converter, op: Op) -> Result {
    let value = op.operands(c)[0];
    let address = address_in(c, op, 1);
    let access = access_of(c, op, value.ty(c));
    let parts = c.parts(value);
    store_parts(c, &parts, address, access);
    Ok(())
}

fn element_address(c: &mut Converter, op: ElementAddress) -> Result {
    let address = address_in(c, *op, 0);
    c.define_result(op, &[address]);
    Ok(())
}

fn prefetch(c: &mut Converter, op: Prefetch) -> Result {
    let indices = folded(c, op.indices(c));
    let address = Descriptor::of(c, op.memref(c)).address(c, &indices);
    let address = c.flat_address(address);
    let is_write = op.is_write(c);
    let is_data_cache = op.is_data_cache(c);
    let locality = op.locality(c);
    core::Prefetch::build(c, address, is_write, locality, is_data_cache);
    Ok(())
}
