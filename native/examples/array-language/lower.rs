//! Builds linalg ops on tensors from the syntax tree.

use std::collections::HashMap;

use tessir_dialects::linalg::{self, IteratorType};
use tessir_dialects::shaped::Mixed;
use tessir_dialects::{arith, func, tensor};
use tessir_ir_core::{Builder, Diagnostic, Extent, Result, Type, Value};

use crate::syntax::{Expr, Function, Operator};

type Variables = HashMap<&'static str, Value>;

pub fn function(builder: &mut Builder, function: &Function) -> Result {
    let array_type = |&(_, rank): &(&str, usize)| builder.tensor_type(&vec![Extent::DYNAMIC; rank], Type::F32);
    let inputs: Vec<Type> = function.parameters.iter().map(array_type).collect();
    let without_result = builder.function_type(&inputs, &[]);
    let op = func::Func::build(builder, function.name, without_result);
    let entry = op.add_entry(builder);

    let b = &mut builder.inside(entry);
    let names = function.parameters.iter().map(|&(name, _)| name);
    let variables: Variables = names.zip(entry.arguments(b).iter().copied()).collect();
    let result = expression(b, &variables, &function.body)?;
    func::Return::build(b, &[result]);
    let ty = b.function_type(&inputs, &[result.ty(b)]);
    op.edit(b).function_type(ty);
    Ok(())
}

fn expression(b: &mut Builder, variables: &Variables, expr: &Expr) -> Result<Value> {
    match expr {
        Expr::Number(number) => Ok(filled(b, *number, &[])),
        Expr::Variable(name) => {
            let unknown = || Diagnostic::error(b.location(), format!("there is no variable '{name}'"));
            variables.get(name).copied().ok_or_else(unknown)
        }
        Expr::Binary(operator, lhs, rhs) => {
            let operands = [expression(b, variables, lhs)?, expression(b, variables, rhs)?];
            Ok(binary(b, *operator, operands))
        }
        Expr::Product(lhs, rhs) => {
            let operands = [expression(b, variables, lhs)?, expression(b, variables, rhs)?];
            product(b, operands)
        }
        Expr::Sum(operand) => {
            let operand = expression(b, variables, operand)?;
            Ok(sum(b, operand))
        }
    }
}

fn rank(b: &Builder, array: Value) -> usize {
    array.ty(b).rank(b).expect("every value is a ranked tensor")
}

fn filled(b: &mut Builder, number: f32, sizes: &[Mixed]) -> Value {
    let number = arith::float_constant(b, number.into(), Type::F32);
    let empty = tensor::Empty::create(b, sizes, Type::F32).result(b);
    linalg::fill(b, number, empty).results(b)[0]
}

fn product(b: &mut Builder, [lhs, rhs]: [Value; 2]) -> Result<Value> {
    if rank(b, lhs) != 2 || rank(b, rhs) != 2 {
        return Err(Diagnostic::error(b.location(), "a product takes two matrices"));
    }
    let sizes = [tensor::dim(b, lhs, 0), tensor::dim(b, rhs, 1)];
    let zeros = filled(b, 0.0, &sizes);
    Ok(linalg::named_op(b, linalg::Matmul::DEF, &[lhs, rhs], zeros).results(b)[0])
}

fn binary(b: &mut Builder, operator: Operator, [lhs, rhs]: [Value; 2]) -> Value {
    let larger = if rank(b, lhs) >= rank(b, rhs) { lhs } else { rhs };
    let sizes = tensor::sizes(b, larger);
    let init = tensor::Empty::create(b, &sizes, Type::F32).result(b);
    let maps = [lhs, rhs, init].map(|array| b.minor_identity_map(sizes.len(), rank(b, array)));
    let loops = vec![IteratorType::Parallel; sizes.len()];
    let op = linalg::generic_with_body(b, &[lhs, rhs], &[init], maps.into(), loops, |b, elements| match operator {
        Operator::Add => vec![arith::AddF::build(b, elements[0], elements[1]).result(b)],
        Operator::Max => vec![arith::MaximumF::build(b, elements[0], elements[1]).result(b)],
    });
    op.results(b)[0]
}

fn sum(b: &mut Builder, array: Value) -> Value {
    let sizes = tensor::sizes(b, array);
    let Some((_, kept)) = sizes.split_last() else { return array };
    let zeros = filled(b, 0.0, kept);
    let maps = vec![b.identity_map(sizes.len()), b.projection_map(sizes.len(), 0..kept.len())];
    let mut loops = vec![IteratorType::Parallel; kept.len()];
    loops.push(IteratorType::Reduction);
    let op = linalg::generic_with_body(b, &[array], &[zeros], maps, loops, |b, elements| {
        vec![arith::AddF::build(b, elements[1], elements[0]).result(b)]
    });
    op.results(b)[0]
}
