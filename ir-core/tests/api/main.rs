//! Tests of the public API.

mod bytecode;
mod constants;
mod dominance;
mod editing;
mod large_files;
mod passes;
mod rewriting;
mod sources;
mod spelling;
mod toy;
