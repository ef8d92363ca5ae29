//! The declaration of an op.
//!
//! `op!` expands in three steps. `__op_handle!` makes the handle's type. `__op_sections!` separates the sections from
//! the hooks, and hands both to `__op_parts!`, which makes the definition, the builder and the accessors. Whatever
//! depends on the kind of a part, such as `Variadic`, is a rule of `__op_part!`.

/// Declares ops. Each declaration gives a typed handle with accessors and a builder, a parser, a printer and
/// structural checks.
///
/// ```
/// use tessir_ir_core::define::*;
/// use tessir_ir_core::{Context, Dialect, Ir, ParseOptions, Registry, Result};
///
/// op! {
///     list OPS;
///
///     /// Reads one element.
///     Peek = "toy.peek" {
///         operands { memref: RankedMemRef, indices: Variadic<Index> }
///         results { result: Any = element_of(memref) }
///         defaults { is_cached as "cached": BoolAttr = true }
///         effects [Reads(memref)]
///         syntax "$memref `[` $indices `]` attr-dict `:` type($memref)";
///         verify indices_match_rank;
///     }
/// }
///
/// fn indices_match_rank(ir: &Ir, peek: Peek) -> Result {
///     let fits = peek.memref(ir).ty(ir).rank(ir) == Some(peek.indices(ir).len());
///     peek.require(ir, fits, "needs one index per dimension")
/// }
///
/// let mut registry = Registry::new();
/// registry.add(Dialect::new("toy").with_ops(OPS));
/// let mut ir = Ir::new(&Context::new(registry));
/// let text = "%m = builtin.unrealized_conversion_cast to memref<f32>  %x = toy.peek %m[] : memref<f32>";
/// let module = ir.parse(text, &ParseOptions::default())?;
/// assert!(module.walk(&ir).find_map(|op| Peek::cast(&ir, op)).is_some_and(|peek| peek.is_cached(&ir)));
/// # Ok::<(), tessir_ir_core::Diagnostic>(())
/// ```
///
/// `list OPS;` is optional, and makes a crate-visible constant of the definitions that follow.
///
/// # Sections
///
/// Each is optional, and they come in this order. Every part gets an accessor of its name.
///
/// | section | entries | accessor |
/// | --- | --- | --- |
/// | `operands`, `results` | `name: C`, `Optional<C>` or `Variadic<C>`, for a [`TypeConstraint`] `C` | `Value`, `Option<Value>`, `&[Value]` |
/// | `attributes` | `name: P`, for a [`Property`] `P`; `name as "mlirName": P` anywhere below | `P::Value` |
/// | `optional` | `name: P`, or `name: P = default` | `Option<P::Value>`, or `P::Value` |
/// | `defaults` | `name: P = default`, which generic form always shows | `P::Value` |
/// | `flags` | `name`, a unit attribute | `bool` |
/// | `regions` | `name: AnyRegion`, `SingleBlock`, `OptionalBlock`, or last `Variadic<...>` | `Region`, `Block`, `Option<Block>`, `&[Region]` |
/// | `successors` | `name: Block`, or last `Variadic<Block>` | `Block`, `&[Block]` |
/// | `traits [...]` | [`Trait`]s | |
/// | `effects [...]` | an [`EffectKind`] with a group, as in `Reads(memref)`; it applies to the group's memrefs | |
///
/// A group's type may follow from another part's: `= rule(part)`, where `rule` is a
/// `fn(&Context, Type) -> Option<Type>` such as [`same`]. A result whose constraint has one type says `= _`.
///
/// `build` takes a [`Builder`], the operands, the `attributes`, the types of the results that have no rule, and the
/// successors. It leaves the regions empty, unless the op has `fill_regions`.
/// `edit` has a typed setter for each attribute, as in
/// `peek.edit(ir).is_cached(false)`, and [`Ir::set_attr`] sets or removes any attribute by its name.
///
/// # Hooks
///
/// After the sections come any of these, as `key value;`. A function may take the handle or an `Op` as `op`.
///
/// | key | value |
/// | --- | --- |
/// | `syntax` | the custom form, as below |
/// | `parse`, `print` | for irregular syntax: `fn(&mut Parser, &mut OpState) -> Result` and `fn(&mut Printer, &Ir, op)` |
/// | `verify` | `fn(&Ir, op) -> Result`, run once every op has the parts and types that it declares |
/// | `verify_regions` | the same, run after the ops within, when each block has its terminator |
/// | `verify_symbols` | `fn(&Ir, op, &Symbols) -> Result`, run last |
/// | `fold` | `fn(&Ir, op) -> Option<Folded>`, for an op with one result |
/// | `canonicalize` | `fn(&mut Builder, op) -> Option<Changed>`, with the builder before the op; `None` if nothing changed |
/// | `fill_regions` | `fn(&mut Builder, op)`: makes the regions that the rest of the op implies; `build` calls it last |
/// | `speculatable` | `fn(&Ir, op) -> bool`: whether the op is sure to be defined for the operands that it has |
/// | `names` | `&["name"]`: what each result group is called in print |
/// | `name_with` | `fn(&Ir, op, &mut String)`: writes the first result's name |
/// | `argument_name` | `fn(&Ir, op, Value) -> Option<&'static str>`: what an entry block's argument is called |
/// | `parent` | `&["dialect.op"]`: the ops that may hold this one |
/// | `terminator` | `Yield::DEF`: the op that ends each block, which custom syntax may leave out |
/// | `default_dialect` | the dialect whose prefix may be left out within the op |
///
/// # Syntax strings
///
/// A subset of MLIR's assembly formats, with its spacing: `` `literal` ``, the empty literal (no space) and
/// `` ` ` `` (a space); `$part`, by its name in MLIR; `type($group)`; `functional-type(a, b)` of groups, `operands` or
/// `results`; `attr-dict` and `attr-dict-with-keyword`; `(a $b^)?` and `(a $b^):(c)?`, printed if the part marked
/// `^` is there; and `mixed($dynamic, $static)` for `[%a, 4]`.
///
/// [`TypeConstraint`]: crate::define::TypeConstraint
/// [`Property`]: crate::define::Property
/// [`same`]: crate::define::same
/// [`Trait`]: crate::Trait
/// [`EffectKind`]: crate::EffectKind
/// [`Builder`]: crate::Builder
/// [`Ir::set_attr`]: crate::Ir::set_attr
#[macro_export]
macro_rules! op {
    (list $list:ident; $($(#[doc = $doc:expr])* $handle:ident = $name:literal $body:tt)*) => {
        pub(crate) const $list: &[&$crate::OpDef] = &[$($handle::DEF),*];
        $crate::op! { $($(#[doc = $doc])* $handle = $name $body)* }
    };
    ($($(#[doc = $doc:expr])* $handle:ident = $name:literal { $($body:tt)* })*) => {$(
        $crate::__op_handle! { $(#[doc = $doc])* $handle $name }
        $crate::__op_sections! { [$($doc),*] $handle $name [] $($body)* }
    )*};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __op_handle {
    ($(#[doc = $doc:expr])* $handle:ident $name:literal) => {
        #[doc = concat!("`", $name, "`.")]
        $(#[doc = $doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $handle($crate::Op);

        impl $handle {
            /// `op`, if it is of this kind.
            #[inline]
            #[allow(clippy::self_named_constructors, reason = "an op may be called `Cast`")]
            pub fn cast(ir: &$crate::Ir, op: $crate::Op) -> Option<Self> {
                if ::std::ptr::eq(op.def(ir), Self::DEF) { Some(Self(op)) } else { None }
            }

            /// The op that defines `value`, if it is of this kind.
            #[inline]
            pub fn defining(ir: &$crate::Ir, value: $crate::Value) -> Option<Self> {
                Self::cast(ir, value.defining_op(ir)?)
            }
        }

        impl ::std::ops::Deref for $handle {
            type Target = $crate::Op;

            #[inline]
            fn deref(&self) -> &$crate::Op {
                &self.0
            }
        }

        impl From<$handle> for $crate::Op {
            #[inline]
            fn from(handle: $handle) -> Self {
                handle.0
            }
        }
    };
}

/// Sets the hooks apart from the sections, whose keywords would otherwise also match as keys.
#[doc(hidden)]
#[macro_export]
macro_rules! __op_sections {
    ($docs:tt $handle:ident $name:literal [$($seen:tt)*] $section:ident { $($entries:tt)* } $($rest:tt)*) => {
        $crate::__op_sections! { $docs $handle $name [$($seen)* $section { $($entries)* }] $($rest)* }
    };
    ($docs:tt $handle:ident $name:literal [$($seen:tt)*] $section:ident [ $($entries:tt)* ] $($rest:tt)*) => {
        $crate::__op_sections! { $docs $handle $name [$($seen)* $section [ $($entries)* ]] $($rest)* }
    };
    ($docs:tt $handle:ident $name:literal [$($seen:tt)*] $($key:ident $hook:expr;)*) => {
        $crate::__op_parts! { $docs $handle $name [$($key $hook;)*] $($seen)* }
    };
}

/// Makes the definition, the builder and the accessors.
///
/// `build` takes no type for a result that has a rule. Such a parameter is removed by `#[cfg(any())]`, which is never
/// true. A repetition must mention one of its variables, so the attribute mentions `$ruled`, which never matches.
#[doc(hidden)]
#[macro_export]
macro_rules! __op_parts {
    (
        [$($doc:expr),*] $handle:ident $name:literal [$($key:ident $hook:expr;)*]
        $(operands { $($operand:ident: $o_kind:ident $(<$o_inner:ident>)? $(= $o_rule:ident($o_source:ident))?),* $(,)? })?
        $(results { $(
            $result:ident: $r_kind:ident $(<$r_inner:ident>)? $(= $r_rule:tt $(($r_source:ident))? $(@ $ruled:ident)?)?
        ),* $(,)? })?
        $(attributes { $($required:ident $(as $q_name:literal)?: $q_type:ty),* $(,)? })?
        $(optional { $($optional:ident $(as $p_name:literal)?: $p_type:ty $(= $p_default:expr)?),* $(,)? })?
        $(defaults { $($filled:ident $(as $d_name:literal)?: $d_type:ty = $d_default:expr),* $(,)? })?
        $(flags { $($flag:ident $(as $f_name:literal)?),* $(,)? })?
        $(regions { $($region:ident: $g_kind:ident $(<$g_inner:ident>)?),* $(,)? })?
        $(successors { $($successor:ident: $s_kind:ident $(<$s_inner:ident>)?),* $(,)? })?
        $(traits [$($trait:ident),* $(,)?])?
        $(effects [$($effect:ident($target:ident)),* $(,)?])?
    ) => {
        #[allow(dead_code, non_camel_case_types, unused_imports, unused_mut, clippy::too_many_arguments)]
        const _: () = {
            use $crate::__op_part as part;
            use $crate::define::support as __;

            enum __Operand { $($($operand),*)? }
            enum __Result { $($($result),*)? }
            enum __Slot { $($($required,)*)? $($($optional,)*)? $($($filled,)*)? $($($flag,)*)? }
            enum __Region { $($($region),*)? }
            enum __Successor { $($($successor),*)? }

            static __DEF: $crate::OpDef = $crate::OpDef::new($name, &[$($doc),*], &[$($($crate::Trait::$trait),*)?], {
                let mut hooks = __::Hooks::NONE;
                $(hooks.$key = Some(part!(hook $key $handle $hook));)*
                hooks
            })
            .with_values(
                &[$($(part!(values $operand $o_kind $($o_inner)? [$($o_rule $o_source)?])),*)?],
                &[$($(part!(values $result $r_kind $($r_inner)? [$($r_rule $($r_source)?)?])),*)?],
            )
            .with_attributes(&[
                $($(__::AttrDef::new::<$q_type>(part!(name $required $($q_name)?), __::Presence::Required),)*)?
                $($(__::AttrDef::new::<$p_type>(
                    part!(name $optional $($p_name)?),
                    __::Presence::Optional(part!(some $(part!(default $p_type, $p_default))?)),
                ),)*)?
                $($(__::AttrDef::new::<$d_type>(
                    part!(name $filled $($d_name)?),
                    __::Presence::Filled(part!(default $d_type, $d_default)),
                ),)*)?
                $($(__::AttrDef::new::<$crate::define::UnitAttr>(
                    part!(name $flag $($f_name)?),
                    __::Presence::Optional(None),
                ),)*)?
            ])
            .with_bodies(
                &[$($(part!(region $region $g_kind $($g_inner)?)),*)?],
                &[$($((stringify!($successor), part!(arity $s_kind))),*)?],
            )
            .with_effects(&[$($(($crate::EffectKind::$effect, stringify!($target))),*)?]);

            /// Sets the op's attributes.
            pub struct __Editor<'a>(&'a mut $crate::Ir, $crate::Op);

            #[allow(clippy::wrong_self_convention)]
            impl __Editor<'_> {
                $($(part!(setter $required $q_type, __Slot::$required as usize);)*)?
                $($(part!(setter $optional $p_type, __Slot::$optional as usize);)*)?
                $($(part!(setter $filled $d_type, __Slot::$filled as usize);)*)?
                $($(
                    /// Sets or removes the flag.
                    #[inline]
                    pub fn $flag(self, is_set: bool) -> Self {
                        __::store(self.0, self.1, __Slot::$flag as usize, is_set.then_some($crate::Attr::UNIT));
                        self
                    }
                )*)?
            }

            impl $handle {
                /// A setter for each attribute, under the name of its accessor.
                #[inline]
                pub fn edit(self, ir: &mut $crate::Ir) -> __Editor<'_> {
                    __Editor(ir, self.0)
                }

                /// The definition.
                pub const DEF: &'static $crate::OpDef = &__DEF;

                /// Makes the op, with none of its optional attributes, and only the regions that it implies.
                pub fn build(
                    builder: &mut $crate::Builder<'_>,
                    $($($operand: part!(type $o_kind $crate::Value),)*)?
                    $($($required: <$q_type as $crate::define::Property>::Value<'_>,)*)?
                    $($($(#[cfg(any($($ruled)?))])? $result: part!(type $r_kind $crate::Type),)*)?
                    $($($successor: part!(type $s_kind $crate::Block),)*)?
                ) -> Self {
                    let mut state = $crate::OpState::new(Self::DEF);
                    $($(state.add_operands(part!(slice $o_kind $operand));)*)?
                    $($(
                        let attr = <$q_type as $crate::define::Property>::encode(builder, $required);
                        state.set_property(builder, __Slot::$required as usize, attr);
                    )*)?
                    $($(part!(results builder state $result $r_kind (__Result::$result as usize) $($r_rule)?);)*)?
                    $($(state.add_successors(part!(slice $s_kind $successor));)*)?
                    Self(__::build(builder, &state))
                }

                $($(
                    #[doc = concat!("The `", stringify!($operand), "` operand group.")]
                    #[inline]
                    pub fn $operand(self, ir: &$crate::Ir) -> part!(type $o_kind $crate::Value) {
                        part!(pick $o_kind self.0.operand_group(ir, __Operand::$operand as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($result), "` result group.")]
                    #[inline]
                    pub fn $result(self, ir: &$crate::Ir) -> part!(type $r_kind $crate::Value) {
                        part!(pick $r_kind self.0.result_group(ir, __Result::$result as usize))
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", part!(name $required $($q_name)?), "` attribute.")]
                    #[inline]
                    pub fn $required(self, ir: &$crate::Ir) -> <$q_type as $crate::define::Property>::Value<'_> {
                        __::required::<$q_type>(ir, self.0, __Slot::$required as usize)
                    }
                )*)?
                $($(part!(optional $optional [$($p_name)?] $p_type, __Slot::$optional as usize $(, $p_default)?);)*)?
                $($(part!(optional $filled [$($d_name)?] $d_type, __Slot::$filled as usize, $d_default);)*)?
                $($(
                    #[doc = concat!("Whether the `", part!(name $flag $($f_name)?), "` attribute is there.")]
                    #[inline]
                    pub fn $flag(self, ir: &$crate::Ir) -> bool {
                        self.0.properties(ir)[__Slot::$flag as usize].is_some()
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($region), "` region.")]
                    #[inline]
                    pub fn $region(self, ir: &$crate::Ir) -> part!(region_type $g_kind) {
                        part!(pick_region $g_kind ir &self.0.regions(ir)[__Region::$region as usize..])
                    }
                )*)?
                $($(
                    #[doc = concat!("The `", stringify!($successor), "` successor.")]
                    #[inline]
                    pub fn $successor(self, ir: &$crate::Ir) -> part!(type $s_kind $crate::Block) {
                        part!(pick $s_kind &self.0.successors(ir)[__Successor::$successor as usize..])
                    }
                )*)?
            }
        };
    };
}

/// The pieces of a declaration that depend on a part's kind.
#[doc(hidden)]
#[macro_export]
macro_rules! __op_part {
    (arity Variadic) => { $crate::define::support::Arity::Variadic };
    (arity Optional) => { $crate::define::support::Arity::Optional };
    (arity $one:ident) => { $crate::define::support::Arity::One };

    (type Variadic $item:ty) => { &[$item] };
    (type Optional $item:ty) => { Option<$item> };
    (type $one:ident $item:ty) => { $item };

    (pick Variadic $items:expr) => { $items };
    (pick Optional $items:expr) => { $items.first().copied() };
    (pick $one:ident $items:expr) => { $items[0] };

    (slice Variadic $items:ident) => { $items };
    (slice Optional $item:ident) => { $item.as_slice() };
    (slice $one:ident $item:ident) => { &[$item] };

    (values $name:ident $kind:ident [$($rule:tt)*]) => { $crate::__op_part!(values $name $kind $kind [$($rule)*]) };
    (values $name:ident $kind:ident $constraint:ident [$(_)? $($rule:ident $source:ident)?]) => {
        $crate::define::support::ValueDef::new::<$constraint>(stringify!($name), $crate::__op_part!(arity $kind))
            $(.with_rule(stringify!($rule), $rule, stringify!($source)))?
    };

    (results $builder:ident $state:ident $types:ident $kind:ident $group:tt) => {
        $state.add_results($crate::__op_part!(slice $kind $types))
    };
    (results $builder:ident $state:ident $types:ident $kind:ident ($group:expr) $rule:tt) => {
        $crate::define::support::infer_results($builder, &mut $state, $group)
    };

    (name $name:ident) => { stringify!($name) };
    (name $name:ident $spelled:literal) => { $spelled };

    (some) => { None };
    (some $value:expr) => { Some($value) };

    (default $type:ty, $value:expr) => { |cx| <$type as $crate::define::Property>::encode(cx, $value) };

    (optional $name:ident [$($spelled:literal)?] $type:ty, $slot:expr) => {
        #[doc = concat!("The `", $crate::__op_part!(name $name $($spelled)?), "` attribute, if it is there.")]
        #[inline]
        pub fn $name(self, ir: &$crate::Ir) -> Option<<$type as $crate::define::Property>::Value<'_>> {
            $crate::define::support::optional::<$type>(ir, self.0, $slot)
        }
    };
    (optional $name:ident [$($spelled:literal)?] $type:ty, $slot:expr, $default:expr) => {
        #[doc = concat!("The `", $crate::__op_part!(name $name $($spelled)?), "` attribute, or its default.")]
        #[inline]
        pub fn $name(self, ir: &$crate::Ir) -> <$type as $crate::define::Property>::Value<'_> {
            $crate::define::support::optional::<$type>(ir, self.0, $slot).unwrap_or($default)
        }
    };

    (setter $name:ident $type:ty, $slot:expr) => {
        /// Sets the attribute.
        #[inline]
        pub fn $name(self, value: <$type as $crate::define::Property>::Value<'_>) -> Self {
            let attr = <$type as $crate::define::Property>::encode(self.0, value);
            $crate::define::support::store(self.0, self.1, $slot, Some(attr));
            self
        }
    };

    (region $name:ident $kind:ident) => { $crate::__op_part!(region $name $kind $kind) };
    (region $name:ident $kind:ident $blocks:ident) => {
        $crate::define::support::RegionDef {
            name: stringify!($name),
            arity: $crate::__op_part!(arity $kind),
            blocks: $crate::define::support::BlockCount::$blocks,
        }
    };

    (region_type Variadic) => { &[$crate::Region] };
    (region_type AnyRegion) => { $crate::Region };
    (region_type SingleBlock) => { $crate::Block };
    (region_type OptionalBlock) => { Option<$crate::Block> };

    (pick_region SingleBlock $ir:ident $regions:expr) => { $regions[0].entry($ir).expect("the region has its block") };
    (pick_region OptionalBlock $ir:ident $regions:expr) => { $regions[0].entry($ir) };
    (pick_region $kind:ident $ir:ident $regions:expr) => { $crate::__op_part!(pick $kind $regions) };

    (hook print $handle:ident $hook:expr) => { |printer, ir, op| $hook(printer, ir, $handle(op).into()) };
    (hook verify_symbols $handle:ident $hook:expr) => { $crate::__op_part!(with_extra $handle $hook) };
    (hook name_with $handle:ident $hook:expr) => { $crate::__op_part!(with_extra $handle $hook) };
    (hook argument_name $handle:ident $hook:expr) => { $crate::__op_part!(with_extra $handle $hook) };
    (hook verify $handle:ident $hook:expr) => { $crate::__op_part!(with_handle $handle $hook) };
    (hook verify_regions $handle:ident $hook:expr) => { $crate::__op_part!(with_handle $handle $hook) };
    (hook fold $handle:ident $hook:expr) => { $crate::__op_part!(with_handle $handle $hook) };
    (hook canonicalize $handle:ident $hook:expr) => { $crate::__op_part!(with_handle $handle $hook) };
    (hook fill_regions $handle:ident $hook:expr) => { $crate::__op_part!(with_handle $handle $hook) };
    (hook speculatable $handle:ident $hook:expr) => { $crate::__op_part!(with_handle $handle $hook) };
    (hook $plain:ident $handle:ident $value:expr) => { $value };

    (with_handle $handle:ident $hook:expr) => { |ir, op| $hook(ir, $handle(op).into()) };
    (with_extra $handle:ident $hook:expr) => { |ir, op, extra| $hook(ir, $handle(op).into(), extra) };
}
