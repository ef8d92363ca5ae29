//! Analyses of tessir's IR. Nothing here changes the IR.

pub mod presburger;
