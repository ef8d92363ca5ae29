//! What passes ask of ops. Attach a model to an op with [`Registry::attach`](tessir_ir_core::Registry::attach).
