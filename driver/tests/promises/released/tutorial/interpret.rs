//! Lets the interpreter, and so `--verify-semantics`, run the ops.

use tessir_analysis::interpret::{Compiler, Datum, Interpret, Machine, Outcome, Slot, Step, Tensor};
use tessir_ir_core::{ApInt, Op, Registry};

use crate::ops::{Bucket, Bump, BumpBuffer, position_of};

pub fn attach(registry: &mut Registry) {
    for def in [Bucket::DEF, Bump::DEF, BumpBuffer::DEF] {
        registry.attach::<dyn Interpret>(def, &Tally);
    }
}

struct Tally;

impl Interpret for Tally {
    fn compile<'ir>(&self, compiler: &mut Compiler<'ir>, op: Op) -> Outcome<Step<'ir>> {
        let (ir, operands) = (compiler.ir(), compiler.operands());
        if let Some(bucket) = Bucket::cast(ir, op) {
            let (key, count) = (operands[0], bucket.count(ir));
            return Ok(Step::computing(compiler.result(), move |m| {
                Ok(Datum::index(position_of(m.index(key)?, count)))
            }));
        }
        let (counters, position) = (operands[0], operands[1]);
        Ok(match Bump::cast(ir, op) {
            Some(_) => Step::computing(compiler.result(), move |m| bump_tensor(m, counters, m.index(position)?)),
            None => Step::new(move |m| bump_buffer(m, counters, m.index(position)?)),
        })
    }
}

fn bump_tensor(m: &Machine, counters: Slot, position: i64) -> Outcome<Datum> {
    let (counter, old) = (raised(m, counters, position)?, m.tensor(counters)?);
    let mut elements = old.elements().to_vec();
    elements[position as usize] = counter;
    Ok(Tensor::new(old.sizes(), elements).expect("there are as many elements as before").into_datum())
}

fn bump_buffer(m: &mut Machine, counters: Slot, position: i64) -> Outcome {
    m.store(counters, &[position], raised(m, counters, position)?)
}

/// One more than a counter. The machine checks the position, and an undefined counter stays undefined.
fn raised(m: &Machine, counters: Slot, position: i64) -> Outcome<Datum> {
    let counter = m.element(m.get(counters), &[position])?;
    let raised = counter.as_scalar().and_then(|number| number.as_int()).map(|number| number + &ApInt::from_i64(32, 1));
    Ok(raised.map_or(counter, |number| Datum::Scalar(number.into())))
}
