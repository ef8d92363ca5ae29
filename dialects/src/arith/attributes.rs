//! Flags, predicates and rounding modes.

use std::cmp::Ordering;

use tessir_ir_core::{ApFloat, ApInt, EnumStorage, Rounding, Type, enum_attr, flags_attr};

flags_attr! {
    /// The liberties that a compiler may take with floats. The folders and the interpreter take none of them.
    pub struct FastMath: EnumStorage::Angled("arith", "fastmath"), "," => {
        NONE "none" = 0,
        FAST "fast" = 127,
        REASSOCIATE "reassoc" = 1,
        NO_NANS "nnan" = 2,
        NO_INFINITIES "ninf" = 4,
        NO_SIGNED_ZEROS "nsz" = 8,
        RECIPROCAL "arcp" = 16,
        CONTRACT "contract" = 32,
        APPROXIMATE "afn" = 64,
    }
}

flags_attr! {
    /// The kinds of overflow that give poison rather than wrap.
    pub struct Overflow: EnumStorage::Angled("arith", "overflow"), ", " => {
        NONE "none" = 0,
        NO_SIGNED_WRAP "nsw" = 1,
        NO_UNSIGNED_WRAP "nuw" = 2,
    }
}

enum_attr! {
    /// How integers are compared.
    pub enum IntPredicate: EnumStorage::Integer(Type::I64) => {
        Eq "eq" = 0, Ne "ne" = 1,
        Slt "slt" = 2, Sle "sle" = 3, Sgt "sgt" = 4, Sge "sge" = 5,
        Ult "ult" = 6, Ule "ule" = 7, Ugt "ugt" = 8, Uge "uge" = 9,
    }
}

impl IntPredicate {
    /// Whether the predicate holds for these operands.
    #[inline]
    pub fn holds(self, lhs: &ApInt, rhs: &ApInt) -> bool {
        let is_signed = matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge);
        self.accepts(if is_signed { lhs.compare_signed(rhs) } else { lhs.compare_unsigned(rhs) })
    }

    #[inline]
    pub(crate) fn accepts(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }

    /// The predicate that holds exactly when this one does not.
    #[must_use]
    pub fn negated(self) -> Self {
        use IntPredicate::*;
        self.partner(&[(Eq, Ne), (Slt, Sge), (Sle, Sgt), (Ult, Uge), (Ule, Ugt)])
    }

    /// The predicate that gives the same answer with the operands exchanged.
    #[must_use]
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        self.partner(&[(Slt, Sgt), (Sle, Sge), (Ult, Ugt), (Ule, Uge)])
    }

    fn partner(self, pairs: &[(Self, Self)]) -> Self {
        pairs.iter().flat_map(|&(a, b)| [(a, b), (b, a)]).find(|pair| pair.0 == self).map_or(self, |pair| pair.1)
    }
}

enum_attr! {
    /// How floats are compared. Those that start with `u` hold if an operand is NaN, and those with `o` do not.
    pub enum FloatPredicate: EnumStorage::Integer(Type::I64) => {
        False "false" = 0,
        Oeq "oeq" = 1, Ogt "ogt" = 2, Oge "oge" = 3, Olt "olt" = 4, Ole "ole" = 5, One "one" = 6, Ord "ord" = 7,
        Ueq "ueq" = 8, Ugt "ugt" = 9, Uge "uge" = 10, Ult "ult" = 11, Ule "ule" = 12, Une "une" = 13, Uno "uno" = 14,
        True "true" = 15,
    }
}

impl FloatPredicate {
    /// Whether the predicate holds for these operands.
    #[inline]
    pub fn holds(self, lhs: ApFloat, rhs: ApFloat) -> bool {
        use FloatPredicate::*;
        match lhs.compare(rhs) {
            Some(Ordering::Less) => matches!(self, Olt | Ole | One | Ord | Ult | Ule | Une | True),
            Some(Ordering::Equal) => matches!(self, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
            Some(Ordering::Greater) => matches!(self, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
            None => matches!(self, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True),
        }
    }
}

enum_attr! {
    /// How a float is rounded to a narrower format.
    #[non_exhaustive]
    pub enum RoundingMode: EnumStorage::Integer(Type::I32) => {
        NearestEven "to_nearest_even" = 0,
        Down "downward" = 1,
        Up "upward" = 2,
        TowardZero "toward_zero" = 3,
        NearestAway "to_nearest_away" = 4,
    }
}

impl From<RoundingMode> for Rounding {
    fn from(mode: RoundingMode) -> Self {
        match mode {
            RoundingMode::NearestEven => Self::NearestEven,
            RoundingMode::Down => Self::Down,
            RoundingMode::Up => Self::Up,
            RoundingMode::TowardZero => Self::TowardZero,
            RoundingMode::NearestAway => Self::NearestAway,
        }
    }
}
