//! Tests of the public API.

mod constants;
mod files;
mod toy;
