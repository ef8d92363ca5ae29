//! MLIR's dialects for tessir, and the interfaces that they implement.
