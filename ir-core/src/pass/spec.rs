//! Reads pipelines and options as MLIR's command line spells them.

use hashbrown::HashMap;

use super::{Declared, OptionDef, PassDef, Pipeline, Scope};
use crate::MAX_NESTING;

const MODULE: &str = "builtin.module";
pub(super) const FUNCTION: &str = "func.func";

/// A pipeline's or an option's text that makes no sense.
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

/// The candidate that `name` is most likely a misspelling or a part of.
fn nearest_name<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    const LEAST_LIKENESS: f64 = 0.5;
    let likeness = |candidate: &str| {
        let as_part = if name.len() > 3 && candidate.contains(name) { LEAST_LIKENESS } else { 0.0 };
        strsim::normalized_damerau_levenshtein(name, candidate).max(as_part)
    };
    let scored = candidates.into_iter().map(|candidate| (likeness(candidate.as_ref()), candidate));
    scored.filter(|(score, _)| *score >= LEAST_LIKENESS).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, nearest)| nearest)
}

pub(super) fn suggestion<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> String {
    nearest_name(name, candidates).map(|nearest| format!("; did you mean '{}'?", nearest.as_ref())).unwrap_or_default()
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

impl Pipeline {
    /// Appends a pass with options such as `maximal mode=producer sizes=4,8`.
    pub fn add_with_options(&mut self, pass: &PassDef, options: &str) -> Result<&mut Self, SpecError> {
        (pass.append)(self, options).map(|()| self)
    }

    /// Appends the passes of a text such as `builtin.module(inline, func.func(cse, canonicalize{top-down=false}))`.
    /// The outermost `builtin.module(...)` may be left out.
    pub fn add_text(&mut self, text: &str, known: &[&'static PassDef]) -> Result<&mut Self, SpecError> {
        let elements = split_outside_brackets(text, |separator| separator == ',')?;
        let inner = match elements[..] {
            [only] => as_nest(only).filter(|(anchor, _)| [MODULE, "any"].contains(anchor)).map(|(_, inner)| inner),
            _ => None,
        };
        self.add_elements(inner.unwrap_or(text), MODULE, known).map(|()| self)
    }

    fn add_elements(&mut self, text: &str, anchor: &str, known: &[&'static PassDef]) -> Result<(), SpecError> {
        for element in split_outside_brackets(text, |separator| separator == ',')? {
            if let Some((inner_anchor, inner)) = as_nest(element) {
                let mut nested = Pipeline::new();
                nested.add_elements(inner, inner_anchor, known)?;
                self.add_nested(inner_anchor, nested);
                continue;
            }
            let (flag, options) = element.split_at(element.find('{').unwrap_or(element.len()));
            let pass = PassDef::find(flag.trim_end(), known)?;
            if anchor == FUNCTION && pass.scope() == Scope::Module && !pass.nests_in_functions {
                return Err(SpecError::new(format!("pass '{}' runs on '{MODULE}', not on '{anchor}'", pass.flag())));
            }
            self.add_with_options(pass, options)?;
        }
        Ok(())
    }
}

/// The two parts of `anchor(inner)`.
fn as_nest(element: &str) -> Option<(&str, &str)> {
    let (anchor, inner) = element.strip_suffix(')')?.split_once('(')?;
    (!anchor.contains('{')).then(|| (anchor.trim_end(), inner))
}

pub(super) fn append_configured<P: Declared>(pipeline: &mut Pipeline, options: &str) -> Result<(), SpecError> {
    let mut pass = P::default();
    let flag = P::DEF.flag();
    let declared = P::DEF.options();
    let mut mentions: HashMap<&str, Vec<&str>> = HashMap::new();
    for setting in split_outside_brackets(unwrap_value(options), char::is_whitespace)? {
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        let Some(option) = declared.iter().find(|option| option.name() == name) else {
            let hint = suggestion(name, declared.iter().map(OptionDef::name));
            return Err(SpecError::new(format!("pass '{flag}' has no option '{name}'{hint}")));
        };
        let texts = mentions.entry(option.field).or_default();
        texts.push(unwrap_value(value));
        pass.set_option(option.field, texts).map_err(|cause| {
            SpecError::new(format!("invalid value '{value}' for option '{name}' of '{flag}': {cause}"))
        })?;
    }
    pipeline.add(pass);
    Ok(())
}

/// The text without the quotes or braces around it.
pub(super) fn unwrap_value(text: &str) -> &str {
    let text = text.trim();
    let inside = |open: char, close: char| text.strip_prefix(open)?.strip_suffix(close);
    let quoted = |quote| inside(quote, quote).filter(|inner| !inner.contains(quote));
    let braced = inside('{', '}').filter(|inner| split_outside_brackets(inner, |_| false).is_ok());
    braced.or_else(|| quoted('"')).or_else(|| quoted('\'')).unwrap_or(text)
}

/// The trimmed pieces between the separators that no quotes or brackets enclose, less the empty ones.
pub(super) fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> Result<Vec<&str>, SpecError> {
    let mut pieces = Vec::new();
    let mut start = 0;
    let mut awaited = Vec::new();
    for (at, character) in text.char_indices() {
        match (awaited.last(), character) {
            (Some(&closer), _) if closer == character => _ = awaited.pop(),
            (Some('"' | '\''), _) => {}
            (_, '"' | '\'') => awaited.push(character),
            (_, '(') => awaited.push(')'),
            (_, '{') => awaited.push('}'),
            (_, ')' | '}') => return Err(SpecError::new(format!("unmatched {character} in `{text}`"))),
            (None, _) if is_separator(character) => {
                pieces.push(text[start..at].trim());
                start = at + character.len_utf8();
            }
            _ => {}
        }
        if awaited.len() > MAX_NESTING {
            return Err(SpecError::new(format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
    }
    if let Some(closer) = awaited.last() {
        return Err(SpecError::new(format!("missing {closer} at the end of `{text}`")));
    }
    pieces.push(text[start..].trim());
    pieces.retain(|piece| !piece.is_empty());
    Ok(pieces)
}
