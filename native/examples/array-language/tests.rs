use tessir_native::{Array, Error};

use crate::{compile, score};

fn array(shape: &[usize], elements: &[f32]) -> tessir_native::Argument<'static> {
    Array::new(shape, elements.to_vec()).unwrap().into()
}

#[test]
fn a_call_gives_the_scores_or_says_which_sizes_disagree() {
    let score = compile(&score()).unwrap();
    let arguments =
        |bias: &[f32]| [array(&[2, 1], &[1.0, -1.0]), array(&[1, 2], &[2.0, -3.0]), array(&[bias.len()], bias)];
    assert_eq!(score.call(arguments(&[0.5, 1.0])).unwrap()[0].to_vec::<f32>().unwrap(), [2.5, 4.0]);
    assert!(matches!(score.call(arguments(&[0.5])), Err(Error::Failed { .. })));
}

#[test]
fn the_tutorial_quotes_this_code() {
    let code = [include_str!("main.rs"), include_str!("syntax.rs"), include_str!("lower.rs")];
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/array-language.md")).unwrap();
    for (quotation, _) in page.split("```rust\n").skip(1).filter_map(|rest| rest.split_once("```")) {
        assert!(code.iter().any(|file| file.contains(quotation)), "the example does not have\n{quotation}");
    }
}
