//! Padding.

use tessir_ir_core::define::*;
use tessir_ir_core::{Builder, Changed, Extent, Folded, Ir, Result, Type, Use, Value};

use super::casts::{merge_sizes, sharpen_result, sharper_source, with_shape};
use super::generate::verify_element_body;
use crate::geometry::{Mixed, Slice, has_static_operands, is_valid_shape};

op! {
    list OPS;

    /// Surrounds a tensor with elements that are computed from their indices. Negative padding cuts elements off.
    Pad = "tensor.pad" {
        operands { source: RankedTensor, low: Variadic<Index>, high: Variadic<Index> }
        results { result: RankedTensor }
        attributes { static_low: DenseI64ArrayAttr, static_high: DenseI64ArrayAttr }
        flags { is_kept as "nofold" }
        regions { body: SingleBlock }
        traits [Pure, RecursiveEffects]
        syntax "$source (`nofold` $nofold^)? `low` `` mixed($low, $static_low) `high` `` mixed($high, $static_high)
                $body attr-dict `:` type($source) `to` type($result)";
        verify verify_pad;
        verify_regions |ir, pad: Pad| verify_element_body(ir, *pad, pad.body(ir));
        speculatable has_fixed_sizes;
        fold fold_no_padding;
        canonicalize sharpen;
        names &["padded"];
    }
}

impl Pad {
    /// How many elements precede the source in each dimension.
    pub fn low_sizes(self, ir: &Ir) -> Vec<Mixed> {
        Mixed::join(self.static_low(ir), self.low(ir))
    }

    /// How many elements follow the source in each dimension.
    pub fn high_sizes(self, ir: &Ir) -> Vec<Mixed> {
        Mixed::join(self.static_high(ir), self.high(ir))
    }

    /// Whether some padding may be negative.
    pub fn may_cut(self, ir: &Ir) -> bool {
        !self.low_sizes(ir).iter().chain(&self.high_sizes(ir)).all(|size| size.is_non_negative(ir))
    }

    /// The part of a source with these `sizes` that is not cut off, and the part of the result that it becomes.
    pub fn kept_part(self, b: &mut Builder<'_>, sizes: &[Mixed]) -> [Slice; 2] {
        let zero = Mixed::Static(0);
        let mut skipped = Vec::new();
        let mut starts = Vec::new();
        let mut lengths = Vec::new();
        for ((&size, low), high) in sizes.iter().zip(self.low_sizes(b)).zip(self.high_sizes(b)) {
            if low.is_non_negative(b) && high.is_non_negative(b) {
                skipped.push(zero);
                starts.push(low);
                lengths.push(size);
                continue;
            }
            let [cut_before, cut_after] = [low, high].map(|padding| padding.min(b, zero));
            let length = size.add(b, cut_before).add(b, cut_after).max(b, zero);
            // Where nothing is kept, the offsets must still lie within their tensors.
            let keeps_any = length.min(b, Mixed::Static(1));
            skipped.push(cut_before.mul(b, Mixed::Static(-1)).mul(b, keeps_any));
            starts.push(low.max(b, zero).mul(b, keeps_any));
            lengths.push(length);
        }
        [skipped, starts].map(|offsets| Slice::contiguous(offsets, lengths.clone()))
    }

    /// The value of every added element, if the body only yields a value from outside.
    pub fn uniform_value(self, ir: &Ir) -> Option<Value> {
        let terminator = self.body(ir).first_op(ir).filter(|first| first.next(ir).is_none())?;
        let value = terminator.operands(ir)[0];
        (!value.is_defined_within(ir, *self)).then_some(value)
    }
}

fn padded_shape(ir: &Ir, source: Type, low: &[Mixed], high: &[Mixed]) -> Vec<Extent> {
    let sizes = source.shape(ir).unwrap_or_default().iter().zip(low).zip(high);
    sizes.map(|((&size, low), high)| size + low.extent() + high.extent()).collect()
}

fn verify_pad(ir: &Ir, pad: Pad) -> Result {
    let source = pad.source(ir).ty(ir);
    let result = pad.result(ir).ty(ir);
    for (what, entries, operands) in
        [("low", pad.static_low(ir), pad.low(ir)), ("high", pad.static_high(ir), pad.high(ir))]
    {
        pad.require(
            ir,
            source.rank(ir) == Some(entries.len()),
            format_args!("expects one {what} padding per dimension"),
        )?;
        Mixed::verify_list(ir, *pad, what, entries, operands)?;
    }
    let inferred = padded_shape(ir, source, &pad.low_sizes(ir), &pad.high_sizes(ir));
    let agrees = |(inferred, stated): (&Extent, &Extent)| inferred.is_dynamic() || inferred == stated;
    let stated = result.shape(ir).unwrap_or_default();
    if source.element(ir) == result.element(ir)
        && inferred.len() == stated.len()
        && inferred.iter().zip(stated).all(agrees)
    {
        return Ok(());
    }
    let result = result.to_text(ir);
    let inferred = with_shape(ir, source, &inferred).to_text(ir);
    Err(pad.error(ir, format_args!("specified type '{result}' does not match the inferred type '{inferred}'")))
}

/// A size that is known only when the program runs may be negative, or contradict the result's type.
fn has_fixed_sizes(ir: &Ir, pad: Pad) -> bool {
    has_static_operands(ir, *pad) && pad.static_low(ir).iter().chain(pad.static_high(ir)).all(|&size| size >= 0)
}

fn fold_no_padding(ir: &Ir, pad: Pad) -> Option<Folded> {
    let adds_nothing = pad.static_low(ir).iter().chain(pad.static_high(ir)).all(|&size| size == 0);
    (adds_nothing && !pad.is_kept(ir)).then(|| pad.source(ir).into())
}

/// Moves constants, and what a cast of the source forgets, into the op.
fn sharpen(builder: &mut Builder, pad: Pad) -> Option<Changed> {
    let source = sharper_source(builder, pad.source(builder)).unwrap_or(pad.source(builder));
    let fold = |sizes: Vec<Mixed>| -> Vec<_> { sizes.into_iter().map(|size| size.folded_size(builder)).collect() };
    let low = fold(pad.low_sizes(builder));
    let high = fold(pad.high_sizes(builder));
    if (source, &low, &high) == (pad.source(builder), &pad.low_sizes(builder), &pad.high_sizes(builder)) {
        return None;
    }
    let stated = pad.result(builder).ty(builder).shape(builder)?;
    let sizes = padded_shape(builder, source.ty(builder), &low, &high).into_iter().zip(stated);
    let shape: Vec<Extent> = sizes.map(|(size, &stated)| merge_sizes(size, stated)).collect::<Option<_>>()?;
    if !is_valid_shape(&shape) {
        return None;
    }
    builder.set_operand(Use::new(*pad, 0), source);
    for (group, attribute, sizes) in [("low", "static_low", low), ("high", "static_high", high)] {
        let (operands, entries) = Mixed::split(&sizes);
        let entries = builder.dense_array_attr(Type::I64, &entries);
        builder.set_operand_group(pad, group, &operands);
        builder.set_attr(pad, attribute, entries);
    }
    sharpen_result(builder, *pad, &shape);
    Some(Changed)
}
