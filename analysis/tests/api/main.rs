//! Tests of the crate's public API.

mod presburger;
