//! Reads pipelines and options as MLIR's command line spells them.

use super::brackets::{split_outside_brackets, unwrap_value};
use super::suggest::suggestion;
use super::{Declared, OptionDef, PassDef, Pipeline, Scope};

const MODULE: &str = "builtin.module";
pub(super) const FUNCTION: &str = "func.func";

/// Why the text of a pipeline or of a pass's options is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SpecError {
    message: String,
    unknown_pass: Option<String>,
}

impl SpecError {
    fn new(message: String) -> Self {
        Self { message, unknown_pass: None }
    }

    /// The flag that no pass has, if that is the fault.
    pub fn unknown_pass(&self) -> Option<&str> {
        self.unknown_pass.as_deref()
    }
}

impl PassDef {
    /// The pass among `known` whose flag this is.
    pub fn find(flag: &str, known: &[&'static PassDef]) -> Result<&'static PassDef, SpecError> {
        let unknown = || {
            let hint = suggestion(flag, known.iter().map(|def| def.flag()));
            SpecError { message: format!("unknown pass '{flag}'{hint}"), unknown_pass: Some(flag.into()) }
        };
        known.iter().copied().find(|def| def.flag() == flag).ok_or_else(unknown)
    }
}

/// A pass as a command line names it, with its options still as text.
///
/// A tool can look at the options, and fill in more, before [`Pipeline::add_spec`] reads their values.
#[derive(Clone, Debug)]
pub struct PassSpec {
    def: &'static PassDef,
    /// In the order of the text. An option may come more than once.
    settings: Vec<(&'static OptionDef, String)>,
    /// The names of the ops that the pass is nested in, outermost first.
    anchors: Vec<String>,
}

impl PassSpec {
    /// A pass with options such as `maximal mode=producer sizes=4,8`.
    pub fn new(def: &'static PassDef, options: &str) -> Result<Self, SpecError> {
        let mut spec = Self { def, settings: Vec::new(), anchors: Vec::new() };
        for setting in split_outside_brackets(unwrap_value(options), char::is_whitespace).map_err(SpecError::new)? {
            let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
            spec.set_option(name, unwrap_value(value))?;
        }
        Ok(spec)
    }

    /// The passes of a text such as `builtin.module(inline, func.func(cse, canonicalize{top-down=false}))`.
    /// The outermost `builtin.module(...)` may be left out.
    pub fn parse_pipeline(text: &str, known: &[&'static PassDef]) -> Result<Vec<Self>, SpecError> {
        if let [only] = split_at_commas(text)?[..]
            && let Some((MODULE | "any", inner)) = as_nest(only)
        {
            return Self::parse_elements(inner, MODULE, known);
        }
        Self::parse_elements(text, MODULE, known)
    }

    fn parse_elements(text: &str, anchor: &str, known: &[&'static PassDef]) -> Result<Vec<Self>, SpecError> {
        let mut specs = Vec::new();
        for element in split_at_commas(text)? {
            if let Some((inner_anchor, inner)) = as_nest(element) {
                for mut spec in Self::parse_elements(inner, inner_anchor, known)? {
                    spec.anchors.insert(0, inner_anchor.into());
                    specs.push(spec);
                }
                continue;
            }
            let (flag, options) = element.split_at(element.find('{').unwrap_or(element.len()));
            let def = PassDef::find(flag.trim_end(), known)?;
            if anchor == FUNCTION && def.scope() == Scope::Module && !def.nests_in_functions {
                return Err(SpecError::new(format!("pass '{}' runs on '{MODULE}', not on '{anchor}'", def.flag())));
            }
            specs.push(Self::new(def, options)?);
        }
        Ok(specs)
    }

    /// The pass.
    pub fn def(&self) -> &'static PassDef {
        self.def
    }

    /// The last value that is given for the option called `name`.
    pub fn option(&self, name: &str) -> Option<&str> {
        self.settings.iter().rfind(|(option, _)| option.name() == name).map(|(_, value)| value.as_str())
    }

    /// Adds `name=value` after the options that are given.
    pub fn set_option(&mut self, name: &str, value: &str) -> Result<(), SpecError> {
        let declared = self.def.options();
        let Some(option) = declared.iter().find(|option| option.name() == name) else {
            let hint = suggestion(name, declared.iter().map(OptionDef::name));
            return Err(SpecError::new(format!("pass '{}' has no option '{name}'{hint}", self.def.flag())));
        };
        self.settings.push((option, value.into()));
        Ok(())
    }

    /// Calls `set` for each setting, with the option's field and all its values up to that one.
    fn configure(&self, set: &mut SetOption) -> Result<(), SpecError> {
        for (position, (option, value)) in self.settings.iter().enumerate() {
            let mentions = self.settings[..=position].iter().filter(|(other, _)| other.field == option.field);
            let values: Vec<&str> = mentions.map(|(_, value)| value.as_str()).collect();
            set(option.field, &values).map_err(|cause| {
                let name = option.name();
                let flag = self.def.flag();
                SpecError::new(format!("invalid value '{value}' for option '{name}' of '{flag}': {cause}"))
            })?;
        }
        Ok(())
    }
}

/// [`Declared::set_option`] of some pass.
type SetOption<'a> = dyn FnMut(&str, &[&str]) -> Result<(), String> + 'a;

impl Pipeline {
    /// Appends a pass, unless the value of one of its options is invalid.
    pub fn add_spec(&mut self, spec: &PassSpec) -> Result<&mut Self, SpecError> {
        let mut nested = (spec.def.instantiate)(spec)?;
        for anchor in spec.anchors.iter().rev() {
            let inner = std::mem::take(&mut nested);
            nested.add_nested(anchor, inner);
        }
        self.steps.extend(nested.steps);
        Ok(self)
    }

    /// Appends the passes of a text such as `builtin.module(inline, func.func(cse, canonicalize{top-down=false}))`.
    /// The outermost `builtin.module(...)` may be left out.
    pub fn add_text(&mut self, text: &str, known: &[&'static PassDef]) -> Result<&mut Self, SpecError> {
        for spec in PassSpec::parse_pipeline(text, known)? {
            self.add_spec(&spec)?;
        }
        Ok(self)
    }
}

/// The pipeline that holds just the pass `P`, with the options of `spec`.
pub(super) fn instantiate<P: Declared>(spec: &PassSpec) -> Result<Pipeline, SpecError> {
    let mut pass = P::default();
    spec.configure(&mut |field, values| pass.set_option(field, values))?;
    let mut pipeline = Pipeline::new();
    pipeline.add(pass);
    Ok(pipeline)
}

fn split_at_commas(text: &str) -> Result<Vec<&str>, SpecError> {
    split_outside_brackets(text, |separator| separator == ',').map_err(SpecError::new)
}

/// The two parts of `anchor(inner)`.
fn as_nest(element: &str) -> Option<(&str, &str)> {
    let (anchor, inner) = element.strip_suffix(')')?.split_once('(')?;
    (!anchor.contains('{')).then(|| (anchor.trim_end(), inner))
}
