//! Weights, which stay outside the interner.
//!
//! A `dense_resource` attribute names a [`Resource`], whose bytes are a [`Blob`]. The context knows a blob without
//! keeping it alive. Each [`Ir`] holds the blobs that it has read, made or imported, until it releases them or is
//! dropped.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use hashbrown::{HashMap, HashSet};

use crate::id::{Id, define_id};
use crate::source::SharedBytes;
use crate::{Attr, AttrKind, Context, Ir, Location, LocationKind, Op, Type, TypeKind};

/// The alignment that a new blob asks for: a cache line, which suits every vector.
const NEW_BLOB_ALIGNMENT: u32 = 64;

define_id! {
    /// The name of the bytes behind a `dense_resource` attribute, which a file gives after its ops.
    pub Resource
}

pub(crate) struct ResourceData {
    name: Box<str>,
    contents: OnceLock<Weak<Contents>>,
}

struct Contents {
    alignment: u32,
    bytes: SharedBytes,
}

/// The contents of a [`Resource`]. A clone shares them, and they live as long as any clone does.
///
/// ```
/// use tessir_ir_core::{Context, Extent, Ir, Type};
///
/// let ir = Ir::new(&Context::default());
/// let ty = ir.tensor_type(&[Extent::new(3)], Type::I8);
/// let resource = ir.blob_attr("weights", ty, vec![1, 2, 3]).and_then(|attr| attr.as_resource(&ir)).unwrap();
/// assert_eq!(resource.blob(&ir).unwrap().bytes(), [1, 2, 3]);
///
/// ir.release_unused_blobs();
/// assert!(resource.blob(&ir).is_none());
/// ```
#[derive(Clone)]
pub struct Blob(Arc<Contents>);

impl Blob {
    /// The alignment, in bytes, that the data asks for where a program runs. [`Blob::bytes`] need not have it.
    pub fn alignment(&self) -> u32 {
        self.0.alignment
    }

    /// The data.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }
}

impl std::fmt::Debug for Blob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Blob").field("alignment", &self.alignment()).field("len", &self.bytes().len()).finish()
    }
}

impl Resource {
    /// The key under which the file lists the resource.
    pub fn name(self, cx: &Context) -> &str {
        &cx.shared.resources[self.index()].name
    }

    /// The contents, unless the file left them out or they have been released.
    pub fn blob(self, cx: &Context) -> Option<Blob> {
        cx.shared.resources[self.index()].contents.get()?.upgrade().map(Blob)
    }
}

impl Context {
    /// A new resource that has no bytes yet. Names may repeat; the printer tells them apart.
    pub(crate) fn new_resource(&self, name: &str) -> Resource {
        Resource::from_index(self.shared.resources.push(ResourceData { name: name.into(), contents: OnceLock::new() }))
    }
}

/// The keys under which a file lists its resources.
#[derive(Default)]
pub(crate) struct ResourceKeys {
    /// In order of first use.
    keyed: Vec<(Resource, String)>,
    positions: HashMap<Resource, usize>,
    /// The keys in use, each with the last suffix that a namesake tried.
    suffixes: HashMap<String, u32>,
}

impl ResourceKeys {
    /// The resource's name, with a suffix if another resource has that name.
    pub(crate) fn key(&mut self, cx: &Context, resource: Resource) -> &str {
        let position = *self.positions.entry(resource).or_insert(self.keyed.len());
        if position == self.keyed.len() {
            let key = self.claim(resource.name(cx));
            self.keyed.push((resource, key));
        }
        &self.keyed[position].1
    }

    fn claim(&mut self, name: &str) -> String {
        let mut key = name.to_owned();
        while self.suffixes.contains_key(&key) {
            let suffix = self.suffixes.entry_ref(name).or_default();
            *suffix += 1;
            key = format!("{name}_{suffix}");
        }
        self.suffixes.insert(key.clone(), 0);
        key
    }

    /// The resources with their keys, in order of first use.
    pub(crate) fn into_list(self) -> Vec<(Resource, String)> {
        self.keyed
    }
}

/// The blobs that one [`Ir`] keeps alive.
#[derive(Default)]
pub(crate) struct HeldBlobs(Mutex<HashMap<Resource, Blob>>);

impl HeldBlobs {
    fn lock(&self) -> MutexGuard<'_, HashMap<Resource, Blob>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ir {
    /// `dense_resource<name> : ty` over `bytes`, which are neither copied nor hashed.
    ///
    /// `None` unless `ty` is a static shape of numbers, and `bytes` holds [`Type::byte_size`] bytes for each.
    pub fn blob_attr(&self, name: &str, ty: Type, bytes: Vec<u8>) -> Option<Attr> {
        let count = usize::try_from(ty.element_count(self)?).ok()?;
        if bytes.len() != count.checked_mul(ty.element(self)?.byte_size(self)?)? {
            return None;
        }
        let resource = self.new_resource(name);
        self.fill_resource(resource, NEW_BLOB_ALIGNMENT, SharedBytes::new(bytes));
        Some(self.intern_attr(AttrKind::DenseResource { ty, resource }))
    }

    /// Gives a resource its contents, unless it has had some already.
    pub(crate) fn fill_resource(&self, resource: Resource, alignment: u32, bytes: SharedBytes) {
        let blob = Blob(Arc::new(Contents { alignment, bytes }));
        if self.shared.resources[resource.index()].contents.set(Arc::downgrade(&blob.0)).is_ok() {
            self.blobs.lock().insert(resource, blob);
        }
    }

    /// Drops every blob that no live op refers to. It walks all ops, if there are blobs.
    pub fn release_unused_blobs(&self) {
        let mut held = self.blobs.lock();
        if !held.is_empty() {
            let named = NamedResources::in_ops(self, self.live_ops());
            held.retain(|resource, _| named.contains(resource));
        }
    }

    /// Holds the blobs that `root`, an op of this IR, and the ops within it name.
    pub(crate) fn hold_blobs_of(&self, root: Op) {
        if !self.shared.resources.is_empty() {
            let named = NamedResources::in_ops(self, root.walk(self));
            self.blobs.lock().extend(named.into_iter().filter_map(|resource| Some((resource, resource.blob(self)?))));
        }
    }
}

/// A search for resources in attributes, types and locations, which looks at each of them once.
struct NamedResources<'a> {
    cx: &'a Context,
    seen_attrs: HashSet<Attr>,
    seen_types: HashSet<Type>,
    found: HashSet<Resource>,
}

impl NamedResources<'_> {
    fn in_ops(ir: &Ir, ops: impl Iterator<Item = Op>) -> HashSet<Resource> {
        let mut search =
            NamedResources { cx: ir, seen_attrs: HashSet::new(), seen_types: HashSet::new(), found: HashSet::new() };
        for op in ops {
            op.properties(ir).iter().flatten().for_each(|&attr| search.attr(attr));
            op.discardable_attrs(ir).iter().for_each(|&(_, attr)| search.attr(attr));
            search.location(op.location(ir));
            let blocks = op.regions(ir).iter().flat_map(|region| region.blocks(ir));
            for value in blocks.flat_map(|block| block.arguments(ir)).chain(op.results(ir)) {
                search.ty(value.ty(ir));
                search.location(value.location(ir));
            }
        }
        search.found
    }

    fn attr(&mut self, attr: Attr) {
        if !self.seen_attrs.insert(attr) {
            return;
        }
        match attr.kind(self.cx) {
            AttrKind::DenseResource { resource, .. } => _ = self.found.insert(*resource),
            AttrKind::Array(elements) => elements.iter().for_each(|&element| self.attr(element)),
            AttrKind::Dictionary(entries) => entries.iter().for_each(|&(_, value)| self.attr(value)),
            AttrKind::Distinct { referenced, .. } => self.attr(*referenced),
            AttrKind::Location(kind) => self.parts_of_location(kind),
            AttrKind::Type(ty) => self.ty(*ty),
            _ => {}
        }
        if let Some(ty) = attr.ty(self.cx) {
            self.ty(ty);
        }
    }

    fn ty(&mut self, ty: Type) {
        if !self.seen_types.insert(ty) {
            return;
        }
        match ty.kind(self.cx) {
            TypeKind::Tensor { encoding: Some(encoding), .. } => self.attr(*encoding),
            TypeKind::Tuple(members) => members.iter().for_each(|&member| self.ty(member)),
            TypeKind::Function { inputs, results } => inputs.iter().chain(results).for_each(|&part| self.ty(part)),
            _ => {}
        }
        ty.memory_space(self.cx).into_iter().for_each(|space| self.attr(space));
        ty.element(self.cx).into_iter().for_each(|element| self.ty(element));
    }

    fn location(&mut self, location: Location) {
        if let Some(attr) = location.interned() {
            self.attr(attr);
        }
    }

    fn parts_of_location(&mut self, kind: &LocationKind) {
        let parts = match kind {
            LocationKind::Fused { parts, metadata } => {
                metadata.iter().for_each(|&metadata| self.attr(metadata));
                &**parts
            }
            LocationKind::Name { child, .. } => &[*child],
            LocationKind::CallSite { callee, caller } => &[*callee, *caller],
            _ => &[],
        };
        parts.iter().for_each(|&part| self.location(part));
    }
}
