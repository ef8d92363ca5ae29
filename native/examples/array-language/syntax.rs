//! The syntax tree of the language. Its values are arrays of `f32`.

pub struct Function {
    pub name: &'static str,
    /// The name and the rank of each parameter. Sizes are known only at a call.
    pub parameters: Vec<(&'static str, usize)>,
    pub body: Expr,
}

pub enum Expr {
    Number(f32),
    Variable(&'static str),
    /// Combines elements. The operand of lower rank repeats along the leading dimensions of the other.
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// The product of two matrices.
    Product(Box<Expr>, Box<Expr>),
    /// Adds up the last dimension.
    Sum(Box<Expr>),
}

#[derive(Clone, Copy)]
pub enum Operator {
    Add,
    Max,
}

impl Expr {
    pub fn binary(self, operator: Operator, other: Self) -> Self {
        Self::Binary(operator, self.into(), other.into())
    }
}
