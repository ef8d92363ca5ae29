//! Tests of the crate's public API.

mod dependences;
mod bufferization;
mod files;
mod interpret;
mod loops;
mod presburger;
