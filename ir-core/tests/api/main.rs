//! Tests of the public API.

mod constants;
