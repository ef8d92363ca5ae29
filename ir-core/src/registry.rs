//! The dialects and interfaces that a context knows.

use std::any::{Any, TypeId};

use hashbrown::HashMap;

use crate::{Attr, Builder, EnumDef, Ir, Op, OpDef, Result, Type, Value, builtin};

/// Makes the op that gives a constant of this type, if the dialect has one.
type Materialize = fn(&mut Builder<'_>, Attr, Type) -> Option<Value>;
type VerifyAttr = fn(&Ir, Op, AttrSite, &str, Attr) -> Result;

/// Where on an op an attribute with a dialect's prefix stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttrSite {
    /// In the op's own dictionary.
    Op,
    /// On an argument of a function.
    Argument,
}

/// A namespace of ops, types and attributes.
#[derive(Debug)]
pub struct Dialect {
    pub(crate) name: &'static str,
    ops: Vec<&'static OpDef>,
    pub(crate) enums: Vec<&'static EnumDef>,
    /// Mnemonics of the attributes that are kept as [`AttrKind::Opaque`](crate::AttrKind::Opaque).
    pub(crate) attributes: Vec<&'static str>,
    /// Mnemonics of the types that are kept as [`TypeKind::Opaque`](crate::TypeKind::Opaque).
    pub(crate) types: Vec<&'static str>,
    pub(crate) is_partial: bool,
    pub(crate) materialize_constant: Option<Materialize>,
    pub(crate) verify_attr: Option<VerifyAttr>,
}

impl Dialect {
    /// A dialect with nothing in it.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            ops: Vec::new(),
            enums: Vec::new(),
            attributes: Vec::new(),
            types: Vec::new(),
            is_partial: false,
            materialize_constant: None,
            verify_attr: None,
        }
    }

    /// Adds ops.
    #[must_use]
    pub fn with_ops(mut self, ops: &[&'static OpDef]) -> Self {
        self.ops.extend(ops);
        self
    }

    /// Adds enumerations, so that their attributes can be read.
    #[must_use]
    pub fn with_enums(mut self, enums: &[&'static EnumDef]) -> Self {
        self.enums.extend(enums);
        self
    }

    /// Adds attributes, by their mnemonics. Their text is kept as it is.
    #[must_use]
    pub fn with_attributes(mut self, mnemonics: &[&'static str]) -> Self {
        self.attributes.extend(mnemonics);
        self
    }

    /// Adds types, by their mnemonics. Their text is kept as it is.
    #[must_use]
    pub fn with_types(mut self, mnemonics: &[&'static str]) -> Self {
        self.types.extend(mnemonics);
        self
    }

    /// Sets how a constant that one of the dialect's ops folds to becomes an op; `None` says that it cannot.
    #[must_use]
    pub fn with_constants(mut self, materialize: fn(&mut Builder<'_>, Attr, Type) -> Option<Value>) -> Self {
        self.materialize_constant = Some(materialize);
        self
    }

    /// Sets the check of the attributes whose names have the dialect's prefix, on the ops of any dialect.
    #[must_use]
    pub fn with_attr_verifier(mut self, verify: fn(&Ir, Op, AttrSite, &str, Attr) -> Result) -> Self {
        self.verify_attr = Some(verify);
        self
    }

    /// Says that the dialect has further ops elsewhere, which pass through as those of an unknown dialect do.
    #[must_use]
    pub fn partial(mut self) -> Self {
        self.is_partial = true;
        self
    }

    /// The name, which prefixes those of the ops.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The ops, in the order in which they were added.
    pub fn ops(&self) -> &[&'static OpDef] {
        &self.ops
    }
}

/// An interface's `TypeId`, and a `&'static dyn Interface`.
type Model = (TypeId, Box<dyn Any + Send + Sync>);

/// The dialects and interfaces that a context knows.
///
/// An interface is any trait. A *model* implements it for one kind of op, and any crate can attach one:
///
/// ```
/// use tessir_ir_core::builtin::Module;
/// use tessir_ir_core::{Context, Ir, Location, Registry};
///
/// trait Cost: Sync {
///     fn cycles(&self) -> u32;
/// }
///
/// struct Free;
///
/// impl Cost for Free {
///     fn cycles(&self) -> u32 {
///         0
///     }
/// }
///
/// let mut registry = Registry::new();
/// registry.attach::<dyn Cost>(Module::DEF, &Free);
///
/// let mut ir = Ir::new(&Context::new(registry));
/// let module = Module::new(&mut ir, Location::UNKNOWN);
/// assert_eq!(module.interface::<dyn Cost>(&ir).map(|model| model.cycles()), Some(0));
/// ```
#[derive(Debug)]
pub struct Registry {
    dialects: Vec<Dialect>,
    ops: HashMap<&'static str, &'static OpDef>,
    /// By the serial number of a definition.
    models: Vec<Vec<Model>>,
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl Registry {
    /// A registry with the builtin dialect alone.
    pub fn new() -> Self {
        let mut registry = Self { dialects: Vec::new(), ops: HashMap::new(), models: Vec::new() };
        registry.add(builtin::dialect());
        registry
    }

    /// Adds a dialect, in place of any with its name.
    pub fn add(&mut self, dialect: Dialect) {
        for replaced in self.dialects.extract_if(.., |other| other.name == dialect.name) {
            self.ops.retain(|_, def| !replaced.ops.contains(def));
        }
        self.ops.extend(dialect.ops.iter().map(|&def| (def.name(), def)));
        self.dialects.push(dialect);
    }

    /// Attaches `model` to the ops of `def` as their implementation of `I`, a `dyn Trait`. It replaces an earlier one.
    pub fn attach<I: ?Sized + Sync + 'static>(&mut self, def: &'static OpDef, model: &'static I) {
        let serial = def.compiled().serial;
        if self.models.len() <= serial {
            self.models.resize_with(serial + 1, Vec::new);
        }
        self.models[serial].insert(0, (TypeId::of::<I>(), Box::new(model)));
    }

    /// The model that is attached to `def` for the interface `I`.
    #[inline]
    pub fn interface<I: ?Sized + Sync + 'static>(&self, def: &OpDef) -> Option<&'static I> {
        let models = self.models.get(def.compiled().serial)?;
        models.iter().find(|(id, _)| *id == TypeId::of::<I>())?.1.downcast_ref().copied()
    }

    /// The dialects, in the order in which they were added.
    pub fn dialects(&self) -> &[Dialect] {
        &self.dialects
    }

    /// The dialect called `name`.
    pub fn dialect(&self, name: &str) -> Option<&Dialect> {
        self.dialects.iter().find(|dialect| dialect.name == name)
    }

    /// The op called `name`, with its dialect.
    #[inline]
    pub fn op(&self, name: &str) -> Option<&'static OpDef> {
        self.ops.get(name).copied()
    }
}
