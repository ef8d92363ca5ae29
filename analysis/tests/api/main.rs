//! Tests of the crate's public API.

mod files;
mod interpret;
mod presburger;
