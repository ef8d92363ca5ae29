//! Tests of the commands, run as a user runs them.

mod accounts;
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
mod verify_diagnostics;
