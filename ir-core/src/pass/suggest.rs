//! Guesses what a misspelt name was meant to be.

/// On the scale of `strsim`, where 1 means equal.
const LEAST_LIKENESS: f64 = 0.5;

/// `; did you mean 'x'?` for the candidate that `name` is most likely a misspelling or a part of, or else nothing.
pub(super) fn suggestion<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> String {
    let scored = candidates.into_iter().map(|candidate| (likeness(name, candidate.as_ref()), candidate));
    let plausible = scored.filter(|(score, _)| *score >= LEAST_LIKENESS);
    // Of equally good ones, `min_by` takes the first.
    match plausible.min_by(|a, b| b.0.total_cmp(&a.0)) {
        Some((_, nearest)) => format!("; did you mean '{}'?", nearest.as_ref()),
        None => String::new(),
    }
}

fn likeness(name: &str, candidate: &str) -> f64 {
    let as_part = if name.len() > 3 && candidate.contains(name) { LEAST_LIKENESS } else { 0.0 };
    strsim::normalized_damerau_levenshtein(name, candidate).max(as_part)
}
