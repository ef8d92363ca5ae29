//! The declarations of the ops hold together, and their syntax strings compile.

#[test]
fn every_declaration_is_sound() {
    for def in tessir_dialects::registry().dialects().iter().flat_map(|dialect| dialect.ops()) {
        assert_eq!(def.check(), Ok(()), "{}", def.name());
    }
}
