//! Properties that are stored as an array of attributes of one kind.

use tessir_ir_core::define::I64Attr;

/// Declares the property of an array whose entries are each an `$entry`, which decodes to a `$value`.
macro_rules! array_property {
    ($(#[doc = $doc:expr])* $name:ident: [$entry:ty => $value:ty], $summary:literal) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl tessir_ir_core::define::Property for $name {
            type Value<'a> = Vec<$value>;
            const SUMMARY: &'static str = $summary;

            fn decode(cx: &tessir_ir_core::Context, attr: tessir_ir_core::Attr) -> Option<Vec<$value>> {
                attr.as_array(cx)?.iter().map(|&entry| <$entry>::decode(cx, entry)).collect()
            }

            fn encode(cx: &tessir_ir_core::Context, entries: Vec<$value>) -> tessir_ir_core::Attr {
                cx.array_attr(entries.into_iter().map(|entry| <$entry>::encode(cx, entry)))
            }
        }
    };
}

pub(crate) use array_property;

array_property! {
    /// Accepts: an array of 64-bit integers, such as `[0, 2]`.
    I64ArrayAttr: [I64Attr => i64], "64-bit integer array attribute"
}
