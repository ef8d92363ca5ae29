//! `--verify-diagnostics`: holds diagnostics against comments such as `// expected-error @+1 {{text}}`.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};
use tessir_ir_core::{Context, Diagnostic, Excerpt, Ident, Location, Position};

use super::flags::Strictness;

const NOTE: &str = "note";

static COMMENT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"expected-(?<kind>error|warning|remark|note)(?<regex>-re)? *(@(?<line>[+-]\d+|above|below|unknown))? *\{\{(?<text>.*)\}\}\s*$";
    Regex::new(pattern).expect("the pattern should be valid")
});

/// A diagnostic that a comment announces.
struct Expectation<'a> {
    comment: Location,
    kind: &'a str,
    text: &'a str,
    /// Stands in for `text` if the comment ends in `-re`.
    pattern: Option<Regex>,
    is_met: bool,
}

/// The expectations of one program.
struct Expectations<'a> {
    cx: &'a Context,
    file: Ident,
    in_order: Vec<Expectation<'a>>,
    /// Indices into `in_order`; no line stands for an unknown location.
    by_line: HashMap<Option<i64>, Vec<usize>>,
    mismatches: Vec<Diagnostic>,
}

/// An error for each diagnostic that no comment of `excerpt` expects, and for each comment that expects in vain.
pub(super) fn mismatches(
    cx: &Context,
    file: &str,
    excerpt: Excerpt,
    diagnostics: &[Diagnostic],
    strictness: Strictness,
) -> Vec<Diagnostic> {
    let mut expectations = Expectations::read(cx, cx.ident(file), excerpt);
    for diagnostic in diagnostics {
        let location = diagnostic.location();
        let kind = diagnostic.severity().word();
        let message = diagnostic.message();
        if !expectations.meet(location, kind, message) && strictness == Strictness::All {
            expectations.mismatches.push(Diagnostic::error(location, format!("unexpected {kind}: {message}")));
        }
        // A note need not be expected, because tessir attaches notes where MLIR has none.
        for note in diagnostic.notes() {
            expectations.meet(note.location(), NOTE, note.message());
        }
    }
    let unmet = expectations.in_order.iter().filter(|expectation| !expectation.is_met);
    expectations.mismatches.extend(unmet.map(|Expectation { comment, kind, text, .. }| {
        Diagnostic::error(*comment, format!("expected {kind} \"{text}\" was not produced"))
    }));
    expectations.mismatches
}

impl<'a> Expectations<'a> {
    fn read(cx: &'a Context, file: Ident, excerpt: Excerpt<'a>) -> Self {
        let mut this = Self { cx, file, in_order: Vec::new(), by_line: HashMap::new(), mismatches: Vec::new() };
        // `@above` and `@below` mean the nearest line that expects nothing itself.
        let mut plain_line_above = 0;
        let mut waiting_for_plain_line = Vec::new();
        for (number, line) in (excerpt.first_line()..).zip(excerpt.text().lines()) {
            let here = i64::from(number);
            // The search for a word is far quicker than the pattern.
            let comment = if line.contains("expected-") { COMMENT.captures(line) } else { None };
            let Some(comment) = comment else {
                plain_line_above = here;
                if !waiting_for_plain_line.is_empty() {
                    this.by_line.entry(Some(here)).or_default().append(&mut waiting_for_plain_line);
                }
                continue;
            };
            let Some(index) = this.add(&comment, number) else { continue };
            let target = match group(&comment, "line") {
                "below" => {
                    waiting_for_plain_line.push(index);
                    continue;
                }
                "unknown" => None,
                "above" => Some(plain_line_above),
                offset => Some(here.saturating_add(offset.parse().unwrap_or(0))),
            };
            this.by_line.entry(target).or_default().push(index);
        }
        this
    }

    fn add(&mut self, comment: &Captures<'a>, line: u32) -> Option<usize> {
        let column = comment.get(0).map_or(0, |whole| whole.start()) + 1;
        let location = Position::new(self.file, line, column as u32).into();
        let kind = group(comment, "kind");
        let text = group(comment, "text");
        match comment.name("regex").map(|_| compile_pattern(text)).transpose() {
            Ok(pattern) => {
                self.in_order.push(Expectation { comment: location, kind, text, pattern, is_met: false });
                Some(self.in_order.len() - 1)
            }
            Err(cause) => {
                self.mismatches.push(Diagnostic::error(location, format!("invalid regex: {cause}")));
                None
            }
        }
    }

    /// Marks the expectations that this diagnostic meets, and says whether there are any.
    fn meet(&mut self, location: Location, kind: &str, message: &str) -> bool {
        let position = location.position(self.cx).filter(|position| position.file() == self.file);
        let mut is_expected = false;
        for &index in self.by_line.get(&position.map(|position| position.line().into())).into_iter().flatten() {
            let expectation = &mut self.in_order[index];
            let fits = expectation.pattern.as_ref().map_or(message.contains(expectation.text), |p| p.is_match(message));
            if fits && expectation.kind == kind {
                expectation.is_met = true;
                is_expected = true;
            }
        }
        is_expected
    }
}

fn group<'a>(captures: &Captures<'a>, name: &str) -> &'a str {
    captures.name(name).map_or("", |group| group.as_str())
}

/// Only what stands in `{{` and `}}` is a regular expression.
fn compile_pattern(mut text: &str) -> Result<Regex, String> {
    let mut pattern = String::new();
    while let Some((literal, rest)) = text.split_once("{{") {
        let (expression, after) = rest.split_once("}}").ok_or("'{{' has no '}}'")?;
        pattern += &format!("{}({expression})", regex_lite::escape(literal));
        text = after;
    }
    Regex::new(&(pattern + &regex_lite::escape(text))).map_err(|cause| cause.to_string())
}
