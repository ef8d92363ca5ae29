//! Sets and relations of integer points, bounded by affine constraints.
