//! The examples of release 0.1 and the code in its READMEs, each as a test.

mod build_and_print;
mod dot_product;
mod queries;
mod readmes;
mod run_pipeline;
