//! Tests of the commands, run as a user runs them.

mod accounts;
mod arena;
mod bytecode;
mod command;
mod flags;
mod fuzz;
mod input;
mod limits;
mod machine_code;
mod output;
mod reference;
mod run;
mod run_compiled;
mod semantics;
mod source_lines;
mod verify_diagnostics;
