//! Tests of the public API.

mod constants;
mod files;
mod spelling;
mod toy;
