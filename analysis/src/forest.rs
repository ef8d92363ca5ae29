//! Union-find over a map from each node to its parent, for uses that must choose which node is the root.

use std::hash::Hash;

use hashbrown::HashMap;

/// The root above `node`. Compresses the path to it.
pub(crate) fn find_root<N: Copy + Eq + Hash>(parents: &mut HashMap<N, N>, node: N) -> N {
    let mut root = node;
    while let Some(&parent) = parents.get(&root) {
        root = parent;
    }
    let mut on_path = node;
    while let Some(parent) = parents.get_mut(&on_path) {
        on_path = std::mem::replace(parent, root);
    }
    root
}
