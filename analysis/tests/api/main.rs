//! Tests of the crate's public API.

mod array;
mod bufferization;
mod dependences;
mod escapes;
mod files;
mod indices;
mod interpret;
mod loops;
mod ops;
mod presburger;
