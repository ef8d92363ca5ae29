//! The builtin dialect.

use crate::define::*;
use crate::{Builder, Changed, Dialect, Ir, Location, Op, OpState, Result};

op! {
    list OPS;

    /// Holds functions, globals and further modules, whose symbols it scopes.
    Module = "builtin.module" {
        optional { name as "sym_name": SymbolNameAttr, sym_visibility: StringAttr }
        regions { body: SingleBlock }
        traits [IsolatedFromAbove, Symbol, SymbolTable, NoTerminator, GraphRegions, AffineScope]
        syntax "($sym_name^)? attr-dict-with-keyword $body";
        verify verify_module;
        default_dialect "builtin";
    }

    /// Stands for a conversion between types that a later pass is to supply.
    UnrealizedConversionCast = "builtin.unrealized_conversion_cast" {
        operands { inputs: Variadic<Any> }
        results { outputs: Variadic<Any> }
        traits [Pure]
        syntax "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict";
        verify verify_cast;
        canonicalize cancel_casts;
    }
}

pub(crate) fn dialect() -> Dialect {
    Dialect::new("builtin").with_ops(OPS)
}

impl Module {
    /// Makes an empty module that is in no block.
    pub fn new(ir: &mut Ir, location: Location) -> Self {
        let op = ir.create_detached(&OpState::new(Self::DEF), location);
        ir.append_block(op.regions(ir)[0], &[], location);
        Self(op)
    }

    /// The module that a file stands for, given the one that its top-level ops have been read into.
    pub(crate) fn or_sole_module_within(self, ir: &mut Ir) -> Op {
        match self.body(ir).first_op(ir) {
            Some(op) if op.next(ir).is_none() && Self::cast(ir, op).is_some() => {
                ir.detach(op);
                op
            }
            _ => *self,
        }
    }
}

fn verify_module(ir: &Ir, module: Module) -> Result {
    module.require(ir, module.body(ir).arguments(ir).is_empty(), "region should have no arguments")?;
    for (name, _) in module.discardable_attrs(ir) {
        let name = name.as_str(ir);
        let complaint = format_args!("can only contain attributes with dialect-prefixed names, found: '{name}'");
        module.require(ir, name.contains('.'), complaint)?;
    }
    Ok(())
}

fn verify_cast(ir: &Ir, cast: UnrealizedConversionCast) -> Result {
    cast.require(ir, !cast.outputs(ir).is_empty(), "expected at least one result for cast operation")
}

/// Removes a cast that changes no type, or that undoes the one before it.
fn cancel_casts(builder: &mut Builder, cast: UnrealizedConversionCast) -> Option<Changed> {
    let inputs = cast.inputs(builder);
    let wanted = builder.types_of(cast.outputs(builder));
    let undone = UnrealizedConversionCast::defining(builder, *inputs.first()?)
        .filter(|&earlier| earlier != cast && earlier.outputs(builder) == inputs)
        .map(|earlier| earlier.inputs(builder));
    let values = [inputs].into_iter().chain(undone).find(|values| builder.types_of(values) == wanted)?.to_vec();
    // In a graph region, a cast may be its own input.
    if values == cast.outputs(builder) {
        return None;
    }
    builder.replace(cast, &values);
    Some(Changed)
}
