//! Sizes that may be dynamic.

/// A size, stride or offset that is either fixed or known only at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent(i64);

impl Extent {
    /// Printed as `?`.
    pub const DYNAMIC: Self = Self(i64::MIN);

    /// The extent that MLIR encodes as `raw`, where `i64::MIN` stands for dynamic.
    pub const fn new(raw: i64) -> Self {
        Self(raw)
    }

    /// MLIR's encoding, as in a `static_sizes` attribute.
    pub const fn raw(self) -> i64 {
        self.0
    }

    /// The value, unless it is dynamic.
    pub const fn fixed(self) -> Option<i64> {
        if self.is_dynamic() { None } else { Some(self.0) }
    }

    /// Whether the value is known only at run time.
    pub const fn is_dynamic(self) -> bool {
        self.0 == i64::MIN
    }

    /// Whether the two can be equal at run time.
    pub const fn is_compatible_with(self, other: Self) -> bool {
        self.is_dynamic() || other.is_dynamic() || self.0 == other.0
    }
}

impl From<Option<i64>> for Extent {
    fn from(fixed: Option<i64>) -> Self {
        fixed.map_or(Self::DYNAMIC, Self)
    }
}

/// Dynamic if either side is, or on overflow.
impl std::ops::Add for Extent {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.fixed().zip(other.fixed()).and_then(|(a, b)| a.checked_add(b)).into()
    }
}

/// Zero if either side is; otherwise dynamic if either side is, or on overflow.
impl std::ops::Mul for Extent {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        if self.0 == 0 || other.0 == 0 {
            return Self(0);
        }
        self.fixed().zip(other.fixed()).and_then(|(a, b)| a.checked_mul(b)).into()
    }
}

impl std::fmt::Display for Extent {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.fixed() {
            Some(value) => value.fmt(f),
            None => f.write_str("?"),
        }
    }
}
