//! The owner of everything that is interned.

use std::borrow::Borrow;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};

use crate::affine::ExprNode;
use crate::id::{Id, define_id};
use crate::interner::Interner;
use crate::resources::ResourceData;
use crate::workers::Workers;
use crate::{Attr, AttrKind, Registry, TypeKind};

/// Interns types, attributes and names, and holds the [`Registry`].
///
/// A clone is another handle to the same context, and any thread may intern through one. An id means something only
/// in the context that made it.
///
/// ```
/// use tessir_ir_core::{Context, ParseOptions, Registry, Type};
///
/// let cx = Context::new(Registry::new());
/// assert_eq!(cx.parse_type("i32", &ParseOptions::default())?, Type::I32);
/// assert_eq!(cx.clone().int_type(7), cx.int_type(7));
/// # Ok::<(), tessir_ir_core::Diagnostic>(())
/// ```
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
    derived_attrs: Interner<DerivedAttr>,
    pub(crate) workers: Workers,
}

/// A recipe, and the attributes that it is applied to.
type Derivation = (&'static str, [Option<Attr>; 2]);

struct DerivedAttr {
    derivation: Derivation,
    attr: OnceLock<Attr>,
}

impl Borrow<Derivation> for DerivedAttr {
    fn borrow(&self) -> &Derivation {
        &self.derivation
    }
}

impl Context {
    /// A context that knows the dialects of `registry`, and works on large modules with a thread per core.
    pub fn new(registry: Registry) -> Self {
        Self::with_threads(registry, std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN))
    }

    /// Like [`Context::new`], with this many threads. No result depends on their number.
    pub fn with_threads(registry: Registry, threads: NonZeroUsize) -> Self {
        let context = Self {
            shared: Arc::new(Shared {
                registry,
                idents: Interner::default(),
                types: Interner::default(),
                attrs: Interner::default(),
                exprs: Interner::default(),
                resources: boxcar::Vec::new(),
                next_distinct: AtomicU64::new(0),
                derived_attrs: Interner::default(),
                workers: Workers::new(threads),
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

    /// Remembers what `derive` gives, which must follow from `recipe` and `inputs` alone.
    ///
    /// It serves attributes that an op implies but does not store, such as the indexing maps of a convolution.
    pub fn derived_attr(&self, recipe: &'static str, inputs: [Option<Attr>; 2], derive: impl FnOnce() -> Attr) -> Attr {
        let derived = &self.shared.derived_attrs;
        let store = |derivation| DerivedAttr { derivation, attr: OnceLock::new() };
        let number = derived.intern::<Derivation, Derivation>((recipe, inputs), store);
        *derived.get(number).attr.get_or_init(derive)
    }

    /// Whether any resource has been made. If not, no op needs to be searched for one.
    #[doc(hidden)]
    pub fn has_resources(&self) -> bool {
        !self.shared.resources.is_empty()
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
