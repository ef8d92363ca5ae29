//! The owner of everything that is interned.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use crate::affine::ExprNode;
use crate::attributes::ResourceData;
use crate::id::{Id, define_id};
use crate::interner::Interner;
use crate::{AttrKind, Registry, TypeKind};

/// Interns types, attributes and names, and holds the [`Registry`].
///
/// A clone is another handle to the same context, and any thread may intern through one. An id means something only
/// in the context that made it.
#[derive(Clone)]
pub struct Context {
    pub(crate) shared: Arc<Shared>,
}

pub(crate) struct Shared {
    registry: Registry,
    idents: Interner<Box<str>>,
    pub(crate) types: Interner<TypeKind>,
    pub(crate) attrs: Interner<AttrKind>,
    pub(crate) exprs: Interner<ExprNode>,
    pub(crate) resources: boxcar::Vec<ResourceData>,
    pub(crate) next_distinct: AtomicU64,
}

impl Context {
    /// A context that knows the dialects of `registry`.
    pub fn new(registry: Registry) -> Self {
        let context = Self {
            shared: Arc::new(Shared {
                registry,
                idents: Interner::default(),
                types: Interner::default(),
                attrs: Interner::default(),
                exprs: Interner::default(),
                resources: boxcar::Vec::new(),
                next_distinct: AtomicU64::new(0),
            }),
        };
        context.intern_constant_types();
        context.intern_constant_attrs();
        context
    }

    /// The dialects and interfaces that this context knows.
    #[inline]
    pub fn registry(&self) -> &Registry {
        &self.shared.registry
    }

    /// Interns a name.
    pub fn ident(&self, text: &str) -> Ident {
        Ident::from_index(self.shared.idents.intern::<str, &str>(text, Box::from))
    }
}

impl Default for Context {
    /// A context with the builtin dialect alone.
    fn default() -> Self {
        Self::new(Registry::new())
    }
}

impl std::fmt::Debug for Context {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Context").finish_non_exhaustive()
    }
}

define_id! {
    /// An interned name: of an attribute, a symbol or a file.
    pub Ident
}

impl Ident {
    /// The name's text.
    #[inline]
    pub fn as_str(self, cx: &Context) -> &str {
        cx.shared.idents.get(self.index())
    }
}
