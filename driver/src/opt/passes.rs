//! The flags that name passes: one for each pass, and `--pass-pipeline`.

use std::fmt::Write;

use clap::{Arg, ArgAction, ArgMatches};
use tessir_ir_core::pass::{PassDef, PassSpec, SpecError};

const PASS_PIPELINE: &str = "pass-pipeline";

pub(super) fn flags(passes: &[&'static PassDef]) -> impl Iterator<Item = Arg> {
    let pipeline = Arg::new(PASS_PIPELINE)
        .long(PASS_PIPELINE)
        .short('p')
        .value_name("PIPELINE")
        .action(ArgAction::Append)
        .help("Run a pipeline such as 'builtin.module(inline,func.func(cse))'");
    std::iter::once(pipeline).chain(passes.iter().map(|pass| pass_flag(pass)))
}

fn pass_flag(pass: &PassDef) -> Arg {
    let mut help = pass.summary();
    for option in pass.options() {
        _ = write!(help, "\n  {}={}\n      {}", option.name(), option.default_text(), option.summary());
    }
    let flag = Arg::new(pass.flag()).long(pass.flag()).help(help).action(ArgAction::Append);
    flag.value_name("OPTIONS").num_args(0..=1).require_equals(true).default_missing_value("")
}

/// The passes in the order of their flags.
pub(super) fn requested(matches: &ArgMatches, known: &[&'static PassDef]) -> Result<Vec<PassSpec>, SpecError> {
    let mut specs = Vec::new();
    for (position, text) in occurrences(matches, PASS_PIPELINE) {
        specs.extend(PassSpec::parse_pipeline(text, known)?.into_iter().map(|spec| (position, spec)));
    }
    for &pass in known {
        for (position, options) in occurrences(matches, pass.flag()) {
            specs.push((position, PassSpec::new(pass, options)?));
        }
    }
    // The sort is stable, so the passes of one pipeline keep their order.
    specs.sort_by_key(|&(position, _)| position);
    Ok(specs.into_iter().map(|(_, spec)| spec).collect())
}

/// Each value of a flag, with its position on the command line.
fn occurrences<'a>(matches: &'a ArgMatches, id: &str) -> impl Iterator<Item = (usize, &'a String)> {
    let positions = matches.indices_of(id).into_iter().flatten();
    let values = matches.get_many::<String>(id).into_iter().flatten();
    positions.zip(values)
}
