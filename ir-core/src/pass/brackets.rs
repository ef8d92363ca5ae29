//! Splits the text of a pipeline or an option, in which quotes and brackets protect separators.

use crate::MAX_NESTING;

/// The text without the quotes or braces around it.
pub(super) fn unwrap_value(text: &str) -> &str {
    let text = text.trim();
    let inside = |open: char, close: char| text.strip_prefix(open)?.strip_suffix(close);
    let quoted = |quote| inside(quote, quote).filter(|inner| !inner.contains(quote));
    let braced = inside('{', '}').filter(|inner| split_outside_brackets(inner, |_| false).is_ok());
    braced.or_else(|| quoted('"')).or_else(|| quoted('\'')).unwrap_or(text)
}

/// The trimmed pieces between the separators that no quotes or brackets enclose, less the empty ones.
pub(super) fn split_outside_brackets(text: &str, is_separator: fn(char) -> bool) -> Result<Vec<&str>, String> {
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
            (_, ')' | '}') => return Err(format!("unmatched {character} in `{text}`")),
            (None, _) if is_separator(character) => {
                pieces.push(text[start..at].trim());
                start = at + character.len_utf8();
            }
            _ => {}
        }
        if awaited.len() > MAX_NESTING {
            return Err(format!("nesting is deeper than the limit of {MAX_NESTING}"));
        }
    }
    if let Some(closer) = awaited.last() {
        return Err(format!("missing {closer} at the end of `{text}`"));
    }
    pieces.push(text[start..].trim());
    pieces.retain(|piece| !piece.is_empty());
    Ok(pieces)
}
