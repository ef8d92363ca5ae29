//! Declaring passes, spelling pipelines and running them.

use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};
use tessir_ir_core::pass::{Composition, Declared, Log, Observer, Pass, PassDef, PassSpec, Pipeline, Record, Topic};
use tessir_ir_core::{Context, Diagnostic, Ir, Op, ParseOptions, Result, Symbols, pass};
use xtask::filetest;

use crate::toy;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Mode {
    Greedy,
    BottomUp,
}

pass! {
    /// Tells its options
    /// to the log.
    ///
    /// This paragraph is not part of the summary.
    struct Echo("echo", Module) {
        /// A switch.
        is_on: bool = false,
        /// A number.
        depth: u8 = 3,
        /// A list.
        sizes: Vec<i64> = vec![4, 8],
        /// A choice.
        mode: Mode = Mode::BottomUp,
        /// A text that may be absent.
        label: Option<String> = None,
    }
}

impl Pass for Echo {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let Self { is_on, depth, sizes, mode, label } = self;
        log.emit(Diagnostic::remark(root.location(ir), format!("{is_on} {depth} {sizes:?} {mode:?} {label:?}")));
        Ok(())
    }
}

pass! {
    /// Folds, and tells on what it ran. It fails on a function whose name starts with `bad`.
    struct Fold("fold", Function);
}

impl Pass for Fold {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        let name = root.symbol_name(ir).unwrap_or("module").to_owned();
        root.require(ir, !name.starts_with("bad"), &name)?;
        let symbols = Symbols::new(ir, root);
        for call in root.walk(ir).filter_map(|op| toy::Call::cast(ir, op)) {
            call.require(ir, symbols.get(ir, *call, call.callee(ir)).is_some(), "has lost its callee")?;
        }
        ir.rewrite_greedily(root, |builder, op| op.canonicalize(builder));
        log.emit(Diagnostic::remark(root.location(ir), name));
        Ok(())
    }
}

pass! {
    /// Tells each function how many ops the module has.
    struct Census("census", SurveyedFunction) {
        /// What the survey found.
        ops: usize = 0,
    }
}

impl Pass for Census {
    fn run(&self, ir: &mut Ir, root: Op, log: &mut Log) -> Result {
        log.emit(Diagnostic::remark(root.location(ir), self.ops.to_string()));
        Ok(())
    }

    fn survey(&self, ir: &Ir, module: Op) -> Option<Box<dyn Pass>> {
        Some(Box::new(Self { ops: module.walk(ir).count() }))
    }
}

pass! {
    /// Folds, then takes the census.
    struct Both("both", Pipeline);
}

impl Composition for Both {
    fn compose(&self, pipeline: &mut Pipeline) {
        pipeline.add(Fold::default()).add(Census::default());
    }
}

const FUNCTIONS: &str = "
    toy.function @f { toy.end }
    module @inner { toy.function @g { toy.end } }
    toy.function @h { toy.end }";

fn pipeline(text: &str) -> Result<Pipeline, String> {
    let mut pipeline = Pipeline::new();
    pipeline.add_text(text, &[Echo::DEF, Fold::DEF, Census::DEF, Both::DEF]).map_err(|error| error.to_string())?;
    Ok(pipeline)
}

/// The printed result, and the messages of the log.
fn run(cx: &Context, pipeline: &Pipeline, text: &str) -> Result<(String, Vec<String>), String> {
    let (mut ir, module) = filetest::parse(cx, text);
    let mut log = Log::default();
    pipeline
        .run(&mut ir, module, &mut log)
        .and_then(|()| ir.verify(module))
        .map_err(|error| error.message().to_owned())?;
    let message =
        |record: &Record| if let Record::Diagnostic(told) = record { told.message().into() } else { String::new() };
    Ok((filetest::print(&ir, module), log.entries().iter().map(|entry| message(entry.record())).collect()))
}

fn told(pipeline_text: &str, text: &str) -> Result<String, String> {
    Ok(run(&toy::context(), &pipeline(pipeline_text)?, text)?.1.join(" "))
}

/// Functions that each fold to a little, and call one that is far away.
fn large_module(name: impl Fn(usize) -> String) -> String {
    const COUNT: usize = 150;
    let sums: String = (0..100).map(|at| format!("%v{} = toy.add %v{at}, %v0 : i64\n", at + 1)).collect();
    let function = |at| {
        let own = name(at);
        let far = name(COUNT - 1 - at);
        format!(
            "toy.function @{own} {{ %v0 = toy.constant {at} \n {sums} toy.call @{far}(%v100) : (i64) -> () \n toy.end }}\n"
        )
    };
    (0..COUNT).map(function).collect()
}

#[test]
fn a_declaration_documents_itself() {
    assert_eq!(Echo::DEF.summary(), "Tells its options to the log.");
    let defaults = Echo::DEF.options().iter().map(|option| format!("{}={}", option.name(), option.default_text()));
    assert_eq!(defaults.collect::<Vec<_>>(), ["is-on=false", "depth=3", "sizes=4,8", "mode=bottom-up", "label="]);
}

#[test]
fn options_are_read_as_mlir_spells_them() {
    for (text, options) in [
        ("echo", "false 3 [4, 8] BottomUp None"),
        ("echo{is-on depth=7 sizes=-1,2,3 mode=greedy}", "true 7 [-1, 2, 3] Greedy None"),
        ("builtin.module( echo { is-on=0 sizes={1, 2} label='a, b)' } )", r#"false 3 [1, 2] BottomUp Some("a, b)")"#),
        ("echo{sizes= depth=1 depth=2}", "false 2 [] BottomUp None"),
    ] {
        assert_eq!(told(text, "").as_deref(), Ok(options));
    }
}

#[test]
fn a_bad_pipeline_names_its_fault() {
    for (text, fault) in [
        ("ecko", "unknown pass 'ecko'; did you mean 'echo'?"),
        ("zzz", "unknown pass 'zzz'"),
        ("echo{dept=1}", "pass 'echo' has no option 'dept'; did you mean 'depth'?"),
        ("echo{is-on=maybe}", "invalid value 'maybe' for option 'is-on' of 'echo': expected true or false"),
        ("echo{mode=x}", "invalid value 'x' for option 'mode' of 'echo': expected one of: greedy, bottom-up"),
        (
            "echo{depth=256}",
            "invalid value '256' for option 'depth' of 'echo': invalid value: integer `256`, expected u8",
        ),
        ("builtin.module(echo", "missing ) at the end of `builtin.module(echo`"),
        ("echo}", "unmatched } in `echo}`"),
        ("func.func(echo)", "pass 'echo' runs on 'builtin.module', not on 'func.func'"),
        (&"any(".repeat(2_000), "nesting is deeper than the limit of 1024"),
    ] {
        assert_eq!(pipeline(text).unwrap_err(), fault);
    }
    assert!(told("toy.functio(fold)", FUNCTIONS).unwrap_err().ends_with("did you mean 'toy.function'?"));
}

#[test]
fn nesting_selects_the_ops_to_run_on() {
    for (text, roots) in [
        ("fold", "f inner h"),
        ("builtin.module(toy.function(fold))", "f h"),
        ("builtin.module(builtin.module(toy.function(fold)))", "g"),
        ("builtin.module(any(fold))", "f g h"),
    ] {
        assert_eq!(told(text, FUNCTIONS).as_deref(), Ok(roots), "{text}");
    }
}

#[test]
fn a_module_with_loose_code_is_its_own_root() {
    assert_eq!(told("fold", &format!("%0 = toy.constant 1 {FUNCTIONS}")).as_deref(), Ok("module"));
}

#[test]
fn a_survey_sees_the_module_as_the_passes_before_it_left_it() {
    let (_, messages) = run(&toy::context(), &pipeline("both").unwrap(), &large_module(|at| format!("f{at}"))).unwrap();
    assert_eq!(messages[150..], vec![(1 + 150 * 4).to_string(); 150]);
}

#[test]
fn the_result_does_not_depend_on_threads_or_on_copying() {
    let text = large_module(|at| format!("f{at}"));
    let (mut ir, module) = filetest::parse(&toy::context(), &text);
    for function in module.regions(&ir)[0].ops(&ir).collect::<Vec<_>>() {
        Fold::default().run(&mut ir, function, &mut Log::default()).unwrap();
    }
    let in_place = (filetest::print(&ir, module), (0..150).map(|at| format!("f{at}")).collect());
    for threads in [1, 3] {
        let cx = Context::with_threads(toy::registry(), NonZeroUsize::new(threads).unwrap());
        assert_eq!(run(&cx, &pipeline("fold").unwrap(), &text).as_ref(), Ok(&in_place));
    }
}

#[test]
fn a_symbol_of_a_nested_module_never_passes_for_one_of_the_outer() {
    pass! {
        /// Requires that each callee has the attribute `outer`.
        struct CallsOuter("calls-outer", Function);
    }
    impl Pass for CallsOuter {
        fn run(&self, ir: &mut Ir, root: Op, _: &mut Log) -> Result {
            let symbols = Symbols::new(ir, root);
            for call in root.walk(ir).filter_map(|op| toy::Call::cast(ir, op)) {
                let callee = symbols.get(ir, *call, call.callee(ir)).unwrap();
                call.require(ir, callee.attr(ir, "outer").is_some(), "has the wrong callee")?;
            }
            Ok(())
        }
    }
    let callers = large_module(|at| format!("f{at}"))
        .replace("{ %v0", "attributes {outer, see = @inner::@g} { toy.call @g() : () -> () %v0");
    let text = callers + "toy.function @g attributes {outer} { end } module @inner { toy.function @g { end } }";
    let mut pipeline = Pipeline::new();
    pipeline.add_text("toy.function(calls-outer)", &[CallsOuter::DEF]).unwrap();
    assert_eq!(run(&toy::context(), &pipeline, &text).err(), None);
}

#[test]
fn a_tool_can_complete_the_options_of_a_text() {
    let mut pipeline = Pipeline::new();
    for mut spec in PassSpec::parse_pipeline("echo{sizes={1,2}},any(echo{depth={7}})", &[Echo::DEF]).unwrap() {
        if spec.option("depth").is_none() {
            spec.set_option("depth", "5").unwrap();
        }
        pipeline.add_spec(&spec).unwrap();
    }
    assert_eq!(pipeline.to_string(), "builtin.module(echo{depth=5 sizes=1,2},any(echo{depth=7}))");
}

#[test]
fn the_first_failing_function_gives_the_error() {
    let text = large_module(|at| format!("{}{at}", if at >= 70 { "bad" } else { "f" }));
    assert_eq!(told("fold", &text).unwrap_err(), "'toy.function' op bad70");
}

#[test]
fn the_verifier_finds_the_first_fault_of_a_large_module() {
    let fault =
        |text: &str| Ir::new(&toy::context()).parse(text, &ParseOptions::default()).unwrap_err().message().to_owned();
    let text = large_module(|at| format!("f{at}")).replace("call @f3(", "call @absent(");
    assert_eq!(fault(&text), "'toy.call' op has no callee");
    let text = text.replace("constant 140 ", "constant 140 \"toy.end\"() : () -> ()");
    assert_eq!(fault(&text), "'toy.end' op must be the last operation in the parent block");
    let text = text.replace("@f90 {", "@f90 { ^empty: ^entry:");
    assert_eq!(fault(&text), "empty block: expect at least a terminator");
}

#[test]
fn observers_see_each_pass_of_a_composition() {
    struct Diary<'a>(&'a mut Vec<String>);
    impl Observer for Diary<'_> {
        fn before(&mut self, pass: &PassDef, _: &Ir, _: Op, log: &mut Log) -> Result {
            self.0.push(format!("{} after {} entries", pass.flag(), log.entries().len()));
            Ok(())
        }
    }
    let (mut ir, module) = filetest::parse(&toy::context(), FUNCTIONS);
    let mut seen = Vec::new();
    let both = pipeline("both").unwrap();
    both.run_observed(&mut ir, module, &mut Log::default(), &mut [Box::new(Diary(&mut seen))]).unwrap();
    assert_eq!(seen, ["fold after 0 entries", "census after 3 entries"]);
}

#[test]
fn a_log_computes_only_what_it_wants() {
    let mut log = Log::new([Topic::Report]);
    log.passed(|| unreachable!());
    log.graph("unwanted", || unreachable!());
    log.count("unwanted", 1);
    log.report("pair", || (1, "\""));
    let records: Vec<_> = log.entries().iter().map(|entry| entry.record().clone()).collect();
    assert_eq!(records, [Record::Section { name: "pair", json: r#"[1,"\""]"#.into() }]);
}

#[test]
fn a_list_that_is_given_twice_adds_up_and_a_pipeline_reads_its_own_text() {
    let mut pipeline = Pipeline::new();
    pipeline.add_text("echo{sizes=1,2 depth=1 sizes=3 depth=5},any(echo,echo{is-on})", &[Echo::DEF]).unwrap();
    let text = pipeline.clone().to_string();
    assert_eq!(text, "builtin.module(echo{depth=5 sizes=1,2,3},any(echo,echo{is-on=true}))");
    assert_eq!(Pipeline::new().add_text(&text, &[Echo::DEF]).unwrap().to_string(), text);
}
