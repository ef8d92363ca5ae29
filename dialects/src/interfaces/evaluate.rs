//! What elementwise ops compute: the one definition that folders and the interpreter share.

use smallvec::SmallVec;
use tessir_ir_core::{ApFloat, ApInt, Attr, AttrKind, Folded, Ir, Op, OpDef, Registry, Scalar, Value};

/// An op that computes each element of a result from the matching element of each operand.
///
/// Attaching this is all that such an op needs in order to run under the interpreter.
pub trait Evaluate: Sync {
    /// The function that gives `result`, which is a result of the op.
    fn kernel(&self, ir: &Ir, result: Value) -> Kernel;
}

/// Why a [`Kernel`] gives no number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoNumber {
    /// The result is poison, which is harmless until it is used.
    Poison,
    /// The op has undefined behaviour. The text completes "the op ...".
    Trap(&'static str),
    /// The kernel does not cover numbers of this type.
    Unsupported,
}

pub(crate) type Computed<T = Scalar> = Result<T, NoNumber>;

type Function = dyn Fn(&[&Scalar]) -> Computed;

/// A function from one number per operand to a number.
pub struct Kernel(Box<Function>);

impl Kernel {
    /// A function of numbers of any kind.
    pub fn new(function: impl Fn(&[&Scalar]) -> Result<Scalar, NoNumber> + 'static) -> Self {
        Self(Box::new(function))
    }

    /// A function of one integer.
    pub fn of_int<R: Into<Scalar>>(function: impl Fn(&ApInt) -> R + 'static) -> Self {
        Self::new(move |operands| match operands {
            [Scalar::Int(a)] => Ok(function(a).into()),
            _ => Err(NoNumber::Unsupported),
        })
    }

    /// A function of two integers, which need not be defined for all of them.
    pub fn of_ints<R: Into<Scalar>>(function: impl Fn(&ApInt, &ApInt) -> Result<R, NoNumber> + 'static) -> Self {
        Self::new(move |operands| match operands {
            [Scalar::Int(a), Scalar::Int(b)] => function(a, b).map(R::into),
            _ => Err(NoNumber::Unsupported),
        })
    }

    /// A function of `N` floats, which need not be defined for all of them.
    pub fn of_floats<const N: usize, R: Into<Scalar>>(
        function: impl Fn([ApFloat; N]) -> Result<R, NoNumber> + 'static,
    ) -> Self {
        Self::new(move |operands| {
            let mut floats = [ApFloat::from(0.0); N];
            for (position, float) in floats.iter_mut().enumerate() {
                *float = operands.get(position).and_then(|it| it.as_float()).ok_or(NoNumber::Unsupported)?;
            }
            function(floats).map(R::into)
        })
    }

    /// The result for these operands.
    #[inline]
    pub fn apply(&self, operands: &[&Scalar]) -> Result<Scalar, NoNumber> {
        self.0(operands)
    }
}

impl std::fmt::Debug for Kernel {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Kernel").finish_non_exhaustive()
    }
}

type KernelOf = fn(&Ir, Value) -> Kernel;

/// A dialect's ops, each with what it computes.
pub(crate) type Semantics = &'static [(&'static OpDef, KernelOf)];

impl Evaluate for KernelOf {
    fn kernel(&self, ir: &Ir, result: Value) -> Kernel {
        self(ir, result)
    }
}

pub(crate) fn attach_semantics(registry: &mut Registry, semantics: Semantics) {
    semantics.iter().for_each(|(def, model)| registry.attach::<dyn Evaluate>(def, model));
}

/// Folds an op that has [`Evaluate`] and whose operands are all constants: a `fold` hook.
pub fn fold_constants(ir: &Ir, op: Op) -> Option<Folded> {
    constant_result(ir, op.results(ir)[0], |kernel, operands| kernel.apply(operands).ok()).map(Folded::from)
}

/// The value of `result` if its op's operands are all constants and `apply` gives a number for each element.
///
/// A NaN counts as no number, because its sign and payload are the processor's to choose.
pub(crate) fn constant_result(
    ir: &Ir,
    result: Value,
    apply: impl Fn(&Kernel, &[&Scalar]) -> Option<Scalar>,
) -> Option<Attr> {
    let op = result.defining_op(ir)?;
    // Weights in resources stay there: a folded copy would be printed in the middle of the program.
    let is_inline = |attr: &Attr| !matches!(attr.kind(ir), AttrKind::DenseResource { .. });
    let constant = |operand: &Value| operand.constant(ir).filter(is_inline);
    let constants: SmallVec<[Attr; 3]> = op.operands(ir).iter().map(constant).collect::<Option<_>>()?;

    let kernel = op.interface::<dyn Evaluate>(ir)?.kernel(ir, result);
    let element = |index| {
        let number = |attr: &Attr| attr.as_scalar(ir).or_else(|| attr.as_elements(ir)?.get(index));
        let operands: Vec<_> = constants.iter().map(number).collect::<Option<_>>()?;
        let computed = apply(&kernel, &operands.iter().collect::<Vec<_>>())?;
        let is_nan = computed.as_float().is_some_and(ApFloat::is_nan);
        (!is_nan).then_some(computed)
    };
    let varying = constants.iter().filter_map(|attr| attr.as_elements(ir)).find(|elements| !elements.is_splat());
    match varying {
        Some(elements) => ir.dense_attr(result.ty(ir), (0..elements.len()).map(element).collect::<Option<Vec<_>>>()?),
        None => ir.uniform_attr(element(0)?, result.ty(ir)),
    }
}
