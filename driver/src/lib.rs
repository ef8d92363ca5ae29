//! The command lines of `tessir-opt` and `tessir-run`.
