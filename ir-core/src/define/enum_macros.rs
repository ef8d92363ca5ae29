//! Declares enumerations and flag sets that ops use as attributes.

/// Declares an enum that is a [`Property`](crate::define::Property). Each case has a keyword and a stored value.
///
/// Unless it is stored as an integer, give its `DEF` to [`Dialect::with_enums`](crate::Dialect::with_enums).
///
/// ```
/// # use tessir_ir_core::{EnumStorage, enum_attr};
/// enum_attr! {
///     /// Which way to round.
///     pub enum Rounding: EnumStorage::Angled("toy", "rounding") => { Down "down" = 0, Up "up" = 1 }
/// }
/// assert_eq!(Rounding::Up.keyword(), "up");
/// ```
#[macro_export]
macro_rules! enum_attr {
    ($(#[$meta:meta])* $vis:vis enum $name:ident: $storage:expr => {
        $($case:ident $keyword:literal = $value:literal),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $name {
            $(#[doc = concat!("`", $keyword, "`.")] $case = $value),*
        }

        impl $name {
            /// The cases, as the parser and the printer know them.
            pub const DEF: &'static $crate::EnumDef = {
                static DEF: $crate::EnumDef = $crate::EnumDef::one_of($storage, &[$(($keyword, $value)),*]);
                &DEF
            };

            /// How the case is spelled.
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$case => $keyword),* }
            }

            /// The case that is spelled `keyword`.
            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword { $($keyword => Some(Self::$case),)* _ => None }
            }
        }

        impl $crate::define::Property for $name {
            type Value<'a> = Self;
            const SUMMARY: &'static str = concat!("one of" $(, " '", $keyword, "'")*);
            const NOTATION: $crate::define::Notation = $storage.notation(Self::DEF);

            fn decode(cx: &$crate::Context, attr: $crate::Attr) -> Option<Self> {
                match Self::DEF.decode(cx, attr)? { $($value => Some(Self::$case),)* _ => None }
            }

            fn encode(cx: &$crate::Context, value: Self) -> $crate::Attr {
                Self::DEF.encode(cx, value as u64)
            }
        }
    };
}

/// Declares a set of flags that is a [`Property`](crate::define::Property), as [`enum_attr!`] does an enum.
///
/// After the storage comes what is printed between flags. A name for several flags precedes its members.
///
/// ```
/// # use tessir_ir_core::{EnumStorage, flags_attr};
/// flags_attr! {
///     /// What may be done.
///     pub struct Access: EnumStorage::Angled("toy", "access"), ", " => { NONE "none" = 0, READ "r" = 1, WRITE "w" = 2 }
/// }
/// assert!((Access::READ | Access::WRITE).contains(Access::READ));
/// ```
#[macro_export]
macro_rules! flags_attr {
    ($(#[$meta:meta])* $vis:vis struct $name:ident: $storage:expr, $separator:literal => {
        $($flag:ident $keyword:literal = $value:literal),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        $vis struct $name(u64);

        impl $name {
            $(#[doc = concat!("`", $keyword, "`.")] pub const $flag: Self = Self($value);)*

            /// The flags, as the parser and the printer know them.
            pub const DEF: &'static $crate::EnumDef = {
                static DEF: $crate::EnumDef = $crate::EnumDef::flags($storage, $separator, &[$(($keyword, $value)),*]);
                &DEF
            };

            /// Whether all of `flags` are set.
            pub const fn contains(self, flags: Self) -> bool {
                self.0 & flags.0 == flags.0
            }
        }

        impl ::std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        impl ::std::ops::BitAnd for $name {
            type Output = Self;

            fn bitand(self, other: Self) -> Self {
                Self(self.0 & other.0)
            }
        }

        impl $crate::define::Property for $name {
            type Value<'a> = Self;
            const SUMMARY: &'static str = concat!("any of" $(, " '", $keyword, "'")*);
            const NOTATION: $crate::define::Notation = $storage.notation(Self::DEF);

            fn decode(cx: &$crate::Context, attr: $crate::Attr) -> Option<Self> {
                Self::DEF.decode(cx, attr).map(Self)
            }

            fn encode(cx: &$crate::Context, value: Self) -> $crate::Attr {
                Self::DEF.encode(cx, value.0)
            }
        }
    };
}
