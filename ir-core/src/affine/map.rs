//! Affine maps.

use crate::{Attr, AttrKind, Context, Extent};

use super::ExprKind;

/// An interned `affine_map<...>` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AffineMap(pub(crate) Attr);

impl From<AffineMap> for Attr {
    fn from(map: AffineMap) -> Self {
        map.0
    }
}

impl AffineMap {
    /// Whether the results are the dimensions, in order.
    pub fn is_identity(self, cx: &Context) -> bool {
        let AttrKind::AffineMap { dims, results, .. } = self.0.kind(cx) else { return false };
        results.iter().map(|result| result.kind(cx)).eq((0..*dims).map(ExprKind::Dim))
    }

    /// The strides and offset of the memref layout that this map is, if it is a strided one.
    pub(crate) fn strides_and_offset(self, _cx: &Context) -> Option<(Vec<Extent>, Extent)> {
        None
    }
}
