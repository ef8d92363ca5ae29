//! The ops. Each takes tensors and gives its outputs as results, or takes memrefs and updates them.

use tessir_ir_core::define::*;
use tessir_ir_core::{Attr, Context, Type};

use super::verify;
use crate::typing::TensorOrMemRef;

/// Accepts: a 64-bit float.
#[derive(Clone, Copy, Debug)]
pub struct F64Attr;

impl Property for F64Attr {
    type Value<'a> = f64;
    const SUMMARY: &'static str = "64-bit float attribute";

    fn decode(cx: &Context, attr: Attr) -> Option<f64> {
        if attr.ty(cx)? == Type::F64 { Some(attr.as_float(cx)?.to_f64()) } else { None }
    }

    fn encode(cx: &Context, value: f64) -> Attr {
        cx.float_attr(value, Type::F64)
    }
}

op! {
    list OPS;

    /// `softmax(query * transpose(key) * scale + mask) * value`, for each index of the leading dimensions.
    ///
    /// The scale is by default one over the root of the queries' length. A mask of `i1` says which keys a query sees,
    /// and a query that sees none gives zeros.
    Attention = "tm_tensor.attention" {
        operands { inputs: Variadic<TensorOrMemRef>, outputs: Variadic<TensorOrMemRef> }
        results { result_tensors: Variadic<RankedTensor> }
        optional { scale: F64Attr }
        effects [Reads(inputs), Writes(outputs)]
        syntax "attr-dict `ins` `(` $inputs `:` type($inputs) `)` `outs` `(` $outputs `:` type($outputs) `)` \
                (`->` type($result_tensors)^)?";
        verify verify::attention;
    }

    /// The running totals along a dimension, and the last of them. The body takes a total and an element.
    ///
    /// An exclusive scan starts from its second output, and leaves each element out of its own total.
    Scan = "tm_tensor.scan" {
        operands { inputs: Variadic<TensorOrMemRef>, outputs: Variadic<TensorOrMemRef> }
        results { result_tensors: Variadic<RankedTensor> }
        attributes { dimension: I64Attr, is_inclusive as "inclusive": BoolAttr }
        regions { body: SingleBlock }
        traits [RecursiveEffects]
        effects [Reads(inputs), Reads(outputs), Writes(outputs)]
        syntax "`dimension` `(` $dimension `)` `inclusive` `(` $inclusive `)` attr-dict \
                `ins` `(` $inputs `:` type($inputs) `)` `outs` `(` $outputs `:` type($outputs) `)` \
                $body (`->` type($result_tensors)^)?";
        verify_regions verify::scan;
    }

    /// Combines each slice of the updates, in order, with the output at a row of the indices.
    ///
    /// A slice lies over the output's last dimensions, moved along dimension `dimension_map[i]` by index `i`. The body
    /// takes an update and the old element. A negative index counts from the end, and a slice that is out of bounds
    /// stops the program.
    Scatter = "tm_tensor.scatter" {
        operands { inputs: Variadic<TensorOrMemRef>, outputs: Variadic<TensorOrMemRef> }
        results { result_tensors: Variadic<RankedTensor> }
        attributes { dimension_map: DenseI64ArrayAttr }
        defaults { has_unique_indices as "unique_indices": BoolAttr = true }
        regions { body: SingleBlock }
        traits [RecursiveEffects]
        effects [Reads(inputs), Reads(outputs), Writes(outputs)]
        syntax "attr-dict `unique_indices` `(` $unique_indices `)` \
                `ins` `(` $inputs `:` type($inputs) `)` `outs` `(` $outputs `:` type($outputs) `)` \
                $body (`->` type($result_tensors)^)?";
        verify_regions verify::scatter;
    }

    /// Sorts its outputs together along a dimension.
    ///
    /// The body takes an earlier and a later element of each output, and says whether they may stay in that order. The
    /// sort is stable if it says so for ties.
    Sort = "tm_tensor.sort" {
        operands { inputs: Variadic<TensorOrMemRef>, outputs: Variadic<TensorOrMemRef> }
        results { result_tensors: Variadic<RankedTensor> }
        attributes { dimension: I64Attr }
        regions { body: SingleBlock }
        traits [RecursiveEffects]
        effects [Reads(outputs), Writes(outputs)]
        syntax "attr-dict `dimension` `(` $dimension `)` (`ins` `(` $inputs^ `:` type($inputs) `)`)? \
                `outs` `(` $outputs `:` type($outputs) `)` $body (`->` type($result_tensors)^)?";
        verify_regions verify::sort;
    }

    /// Merges values, and their indices or else their positions, into the best ones so far along a dimension.
    ///
    /// The body says whether its first argument is better than its second. In a tie, the lower index wins.
    TopK = "tm_tensor.topk" {
        operands { inputs: Variadic<TensorOrMemRef>, outputs: Variadic<TensorOrMemRef> }
        results { result_tensors: Variadic<RankedTensor> }
        attributes { dimension: I64Attr }
        regions { body: SingleBlock }
        traits [RecursiveEffects]
        effects [Reads(inputs), Reads(outputs), Writes(outputs)]
        syntax "attr-dict `dimension` `(` $dimension `)` \
                `ins` `(` $inputs `:` type($inputs) `)` `outs` `(` $outputs `:` type($outputs) `)` \
                $body (`->` type($result_tensors)^)?";
        verify_regions verify::top_k;
    }

    /// Ends the body of an op of this dialect.
    Yield = "tm_tensor.yield" {
        operands { values: Variadic<Any> }
        traits [Pure, Terminator, ReturnLike]
        syntax "attr-dict ($values^ `:` type($values))?";
        parent &["tm_tensor.scan", "tm_tensor.scatter", "tm_tensor.sort", "tm_tensor.topk"];
    }
}
