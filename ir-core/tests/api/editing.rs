//! Changes to the IR keep its order labels and use lists right.

use fastrand::Rng;
use tessir_ir_core::builtin::Module;
use tessir_ir_core::{Builder, InsertPoint, Ir, Location, LocationKind, Mapping, Op, Position, Type, Use};
use xtask::filetest::{parse, print};

use crate::toy::{self, Add, Compare, Constant, If, Predicate};

#[test]
fn order_survives_many_insertions_at_few_places() {
    let mut ir = Ir::new(&toy::context());
    let body = Module::new(&mut ir, Location::UNKNOWN).body(&ir);
    let zero = ir.int_attr(0, Type::I32);
    let mut rng = Rng::with_seed(1);
    let mut anchors =
        vec![*Constant::build(&mut Builder::new(&mut ir, InsertPoint::End(body), Location::UNKNOWN), zero)];
    for _ in 0..20_000 {
        let anchor = anchors[rng.usize(anchors.len().saturating_sub(2)..anchors.len())];
        let mut builder = if rng.bool() { Builder::before(&mut ir, anchor) } else { Builder::after(&mut ir, anchor) };
        anchors.push(*Constant::build(&mut builder, zero));
    }
    let ops: Vec<Op> = body.ops(&ir).collect();
    assert_eq!(ops.len(), anchors.len());
    assert!(ops.windows(2).all(|pair| pair[0].is_before(&ir, pair[1])));
}

#[test]
fn use_lists_follow_random_changes() {
    let (mut ir, module) = parse(&toy::context(), "%0 = toy.constant 1 : i32");
    let first = module.walk(&ir).find_map(|op| Constant::cast(&ir, op)).unwrap();
    let mut values = vec![first.result(&ir)];
    let mut adds = Vec::<Add>::new();
    let mut rng = Rng::with_seed(2);
    for _ in 0..2_000 {
        let [lhs, rhs] = [(); 2].map(|()| values[rng.usize(..values.len())]);
        match (rng.u32(..6), rng.choice(0..adds.len())) {
            (0, Some(at)) => ir.set_operand(Use::new(*adds[at], 1), lhs),
            (1, Some(at)) => ir.erase(adds.swap_remove(at)),
            (2, _) => ir.replace_uses(lhs, rhs),
            _ => {
                adds.push(Add::build(&mut Builder::after(&mut ir, first), lhs, rhs));
                values.push(adds[adds.len() - 1].sum(&ir));
            }
        }
    }
    let mut listed: Vec<_> = values.iter().flat_map(|value| value.uses(&ir).map(|operand| (operand, *value))).collect();
    let mut actual: Vec<_> =
        adds.iter().flat_map(|add| add.operand_uses(&ir)).map(|operand| (operand, operand.value(&ir))).collect();
    listed.sort();
    actual.sort();
    assert_eq!(listed, actual);
}

#[test]
fn builders_infer_types_and_clones_are_deep() {
    let (mut ir, module) = parse(&toy::context(), "toy.function @f { ^entry(%x: i8): end }");
    let end = module.walk(&ir).last().unwrap();
    let x = end.block(&ir).unwrap().arguments(&ir)[0];
    let mut builder = Builder::before(&mut ir, end);
    let holds = Compare::build(&mut builder, x, x, Predicate::Less).holds(&builder);
    let branch = If::build(&mut builder, holds);
    let region = branch.regions(&builder)[0];
    let then = builder.append_block(region, &[], Location::UNKNOWN);
    builder.ensure_terminator(then);
    let sum = Add::build(&mut builder.inside(then), x, x).sum(&builder);
    Add::build(&mut builder.inside(then), sum, x);
    builder.insert_clone(branch, &mut Mapping::default());
    assert_eq!(ir.verify(module), Ok(()));
    expect_test::expect![[r#"
        module {
          toy.function @f {
          ^bb0(%arg0: i8):
            %0 = compare lt, %arg0, %arg0 : i8
            if %0 {
              %1 = toy.add %arg0, %arg0 : i8
              %2 = toy.add %1, %arg0 : i8
            }
            if %0 {
              %1 = toy.add %arg0, %arg0 : i8
              %2 = toy.add %1, %arg0 : i8
            }
            end
          }
        }
    "#]]
    .assert_eq(&print(&ir, module));
}

#[test]
fn walks_visit_every_op_in_their_order() {
    let text = r#""o.a"() ({ "o.b"() ({}, { "o.c"() : () -> () }) : () -> () ^next: "o.d"() : () -> () }) : () -> ()"#;
    let (ir, module) = parse(&toy::context(), text);
    let outer = module.walk(&ir).nth(1).unwrap();
    assert!(outer.walk(&ir).map(|op| op.name(&ir)).eq(["o.a", "o.b", "o.c", "o.d"]));
    assert!(outer.walk_post_order(&ir).map(|op| op.name(&ir)).eq(["o.c", "o.b", "o.d", "o.a"]));
    assert!(outer.walk_where(&ir, |_| false).map(|op| op.name(&ir)).eq(["o.a", "o.b", "o.d"]));
}

#[test]
fn no_attribute_changes_the_name_of_an_unregistered_op() {
    let (ir, module) = parse(&toy::context(), r#""o.a"() {"\00name" = "toy.end", "\00properties"} : () -> ()"#);
    let op = module.walk(&ir).last().unwrap();
    assert_eq!(op.name(&ir), "o.a");
    assert_eq!(op.discardable_attrs(&ir).len(), 2);
}

#[test]
fn a_shared_part_of_a_location_is_searched_once() {
    let cx = toy::context();
    let call = |callee, caller| Location::new(&cx, LocationKind::CallSite { callee, caller });
    let doubled = (0..100).fold(Location::UNKNOWN, |half, _| call(half, half));
    let position = Position::new(cx.ident("a.mlir"), 3, 4);
    assert_eq!(call(doubled, position.into()).position(&cx), Some(position));
}
