//! The declaration of a pass: its flag, scope and options.

use super::{PassSpec, Pipeline, SpecError};
use crate::define::first_paragraph;

/// What a pass runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The module, once.
    Module,
    /// Each isolated op of the module that has a body, possibly in parallel. If the module also holds code outside
    /// functions, the root is the module itself.
    ///
    /// The pass changes nothing outside its root. It may look up the symbols that its root names, but their
    /// bodies, and all other functions, may be absent.
    Function,
    /// As `Function`, after [`Pass::survey`](super::Pass::survey) has read the whole module.
    SurveyedFunction,
    /// Nothing: it is a [`Composition`](super::Composition) of other passes.
    Pipeline,
}

/// A struct that [`pass!`](macro@crate::pass) has declared.
pub trait Declared: Default + 'static {
    /// The declaration.
    const DEF: &'static PassDef;

    #[doc(hidden)]
    fn set_option(&mut self, field: &str, texts: &[&str]) -> Result<(), String>;

    #[doc(hidden)]
    fn option_texts(&self) -> Vec<String>;

    #[doc(hidden)]
    fn append_to(self, pipeline: &mut Pipeline);
}

/// A pass as a command line knows it.
#[derive(Debug)]
pub struct PassDef {
    name: &'static str,
    flag: &'static str,
    docs: &'static str,
    scope: Scope,
    pub(super) nests_in_functions: bool,
    options: &'static [OptionDef],
    pub(super) instantiate: fn(&PassSpec) -> Result<Pipeline, SpecError>,
}

impl PassDef {
    #[doc(hidden)]
    pub const fn new<P: Declared>(
        name: &'static str,
        flag: &'static str,
        docs: &'static str,
        scope: Scope,
        options: &'static [OptionDef],
    ) -> Self {
        let instantiate = super::spec::instantiate::<P>;
        Self { name, flag, docs, scope, nests_in_functions: false, options, instantiate }
    }

    #[doc(hidden)]
    pub const fn nests_in_functions(self) -> Self {
        Self { nests_in_functions: true, ..self }
    }

    /// The name of the struct.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The name on the command line, without dashes in front.
    pub fn flag(&self) -> &'static str {
        self.flag
    }

    /// The first paragraph of the pass's documentation.
    pub fn summary(&self) -> String {
        first_paragraph(self.docs.lines())
    }

    /// What the pass runs on.
    pub fn scope(&self) -> Scope {
        self.scope
    }

    /// The options, in the order of their declaration.
    pub fn options(&self) -> &'static [OptionDef] {
        self.options
    }
}

/// An option of a pass.
#[derive(Debug)]
pub struct OptionDef {
    pub(super) field: &'static str,
    docs: &'static str,
    default: fn() -> String,
}

impl OptionDef {
    #[doc(hidden)]
    pub const fn new(field: &'static str, docs: &'static str, default: fn() -> String) -> Self {
        Self { field, docs, default }
    }

    /// The name on the command line.
    pub fn name(&self) -> String {
        self.field.replace('_', "-")
    }

    /// The first paragraph of the option's documentation.
    pub fn summary(&self) -> String {
        first_paragraph(self.docs.lines())
    }

    /// The default as it would be written; empty for no value or an empty list.
    pub fn default_text(&self) -> String {
        (self.default)()
    }
}

/// Declares a pass: a struct of options, with its flag and its [`Scope`].
///
/// The doc comments are what `--help` shows. An option is named as its field, with dashes for underscores, and has
/// any type that serde reads and writes: a `bool`, a number, a string, an enum, or an `Option` or `Vec` of these.
/// The struct must then implement [`Pass`](super::Pass), or [`Composition`](super::Composition) if the scope is
/// `Pipeline`. `nests_in_functions` after the scope `Module` lets a pipeline name the pass within `func.func(...)`,
/// where it runs once, on the module that holds the functions.
///
/// ```
/// use tessir_ir_core::pass::{Declared, Log, Pass};
/// use tessir_ir_core::{Diagnostic, Ir, Op, Result, pass};
///
/// pass! {
///     /// Greets each function.
///     pub struct Greet("greet", Function) {
///         /// What to say.
///         greeting_text: String = "hello".into(),
///     }
/// }
///
/// impl Pass for Greet {
///     fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
///         log.emit(Diagnostic::remark(root.location(ir), &self.greeting_text));
///         Ok(())
///     }
/// }
///
/// assert_eq!(Greet::DEF.options()[0].name(), "greeting-text");
/// ```
#[macro_export]
macro_rules! pass {
    ($(#[doc = $docs:literal])+ $vis:vis struct $name:ident($flag:literal, $scope:ident $(, $mark:ident)?);) => {
        $crate::pass! { $(#[doc = $docs])+ $vis struct $name($flag, $scope $(, $mark)?) {} }
    };
    (
        $(#[doc = $docs:literal])+
        $vis:vis struct $name:ident($flag:literal, $scope:ident $(, $mark:ident)?) {
            $($(#[doc = $field_docs:literal])+ $field:ident: $ty:ty = $default:expr),* $(,)?
        }
    ) => {
        $(#[doc = $docs])+
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        $vis struct $name {
            $($(#[doc = $field_docs])+ $vis $field: $ty,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }

        impl $crate::pass::Declared for $name {
            const DEF: &'static $crate::pass::PassDef = &$crate::pass::PassDef::new::<Self>(
                stringify!($name),
                $flag,
                concat!($($docs, "\n"),+),
                $crate::pass::Scope::$scope,
                &[$($crate::pass::OptionDef::new(stringify!($field), concat!($($field_docs, "\n"),+), || {
                    $crate::pass::option_to_text(&Self::default().$field)
                })),*],
            )$(.$mark())?;

            fn option_texts(&self) -> Vec<String> {
                vec![$($crate::pass::option_to_text(&self.$field)),*]
            }

            fn set_option(&mut self, _field: &str, _texts: &[&str]) -> ::std::result::Result<(), String> {
                $(if _field == stringify!($field) {
                    self.$field = $crate::pass::option_from_texts(_texts)?;
                })*
                Ok(())
            }

            fn append_to(self, pipeline: &mut $crate::pass::Pipeline) {
                $crate::pass!(@append $scope, self, pipeline);
            }
        }
    };
    (@append Pipeline, $pass:expr, $pipeline:expr) => {
        $crate::pass::Composition::compose(&$pass, $pipeline)
    };
    (@append $scope:ident, $pass:expr, $pipeline:expr) => {
        $pipeline.push_step($pass)
    };
}
