//! The passes and pipelines of tessir.
