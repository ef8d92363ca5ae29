//! What ops on tensors and ops on memrefs have in common.

mod elements;
mod resolve;

pub use elements::{read_element, sizes, write_element};
pub use resolve::{SizeResolver, resolve_sizes};

pub use crate::geometry::{Mixed, Reassociation, ReassociationAttr, Slice};
