//! The emitter: the macros that write the encoder and decoder of a struct or enum.
//!
//! `avrolet-build` and the derive both end in a call of [`impl_value!`](crate::impl_value), so a
//! derived type has the very code of a generated one. Names that end in `_` are those that Rust
//! would otherwise let clash with the user's own.

/// Implements [`Value`](super::codec::Value) for a record, an enum, a union or a newtype.
///
/// Each member comes with its [`Form`](super::codec::Form) and its [`Place`](super::codec::Place).
/// A union's members also come with a name to bind them to.
#[doc(hidden)]
#[macro_export]
macro_rules! impl_value {
    (
        impl[$($generics:tt)*] Value<$a:lifetime> for $name:ty where [$($bounds:tt)*];
        empty = $empty:expr;
        record { $($index:literal => $field:tt: $form:ty, $place:expr;)* }
    ) => {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl<$($generics)*> $crate::record::codec::Value<$a> for $name where $($bounds)* {
            const EMPTY: bool = $empty;
            const GENERATED: bool = true;
            const HAS_FIELDS: bool = true;

            #[inline(always)]
            fn blank() -> Self {
                Self { $($field: $crate::record::codec::Value::blank(),)* }
            }

            #[inline(always)]
            fn write<F_: $crate::record::codec::Form>(
                &self,
                out: &mut impl $crate::record::codec::ValueWriter,
            ) -> $crate::record::codec::Step {
                out.reserve(0 $(+ $crate::record::codec::reserved(&self.$field))*)?;
                $(out.member::<$form, _>($place, &self.$field)?;)*
                ::core::result::Result::Ok(())
            }

            #[inline(always)]
            fn read<F_: $crate::record::codec::Form>(
                &mut self,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                $(input.member::<$form, _>($place, &mut self.$field)?;)*
                ::core::result::Result::Ok(())
            }

            #[inline(always)]
            fn read_field(
                &mut self,
                index: u16,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                match index {
                    $($index => input.member::<$form, _>($place, &mut self.$field),)*
                    _ => ::core::result::Result::Err($crate::ErrorKind::Mismatch),
                }
            }
        }
    };

    (
        impl[$($generics:tt)*] Value<$a:lifetime> for $name:ty where [$($bounds:tt)*];
        enum { $($index:literal => $symbol:ident;)+ }
    ) => {
        #[automatically_derived]
        impl<$($generics)*> $crate::record::codec::Value<$a> for $name where $($bounds)* {
            const GENERATED: bool = true;
            const RESERVED: usize = 1;

            #[inline(always)]
            fn blank() -> Self {
                $crate::impl_value!(@first $(Self::$symbol {}),+)
            }

            #[inline(always)]
            fn write<F_: $crate::record::codec::Form>(
                &self,
                out: &mut impl $crate::record::codec::ValueWriter,
            ) -> $crate::record::codec::Step {
                out.index(match self { $(Self::$symbol {} => $index,)+ })
            }

            #[inline(always)]
            fn read<F_: $crate::record::codec::Form>(
                &mut self,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                const COUNT: u32 = [$($index),+].len() as u32;
                match input.index(COUNT, $crate::ErrorKind::Symbol)? {
                    $($index => *self = Self::$symbol {},)+
                    _ => *self = <Self as $crate::record::codec::Value<$a>>::blank(),
                }
                ::core::result::Result::Ok(())
            }
        }
    };

    (
        impl[$($generics:tt)*] Value<$a:lifetime> for $name:ty where [$($bounds:tt)*];
        union {
            $($index:literal => $variant:ident {
                $($field:tt as $value:ident: $form:ty, $place:expr;)*
            })+
        }
    ) => {
        #[automatically_derived]
        #[allow(unused_variables)]
        impl<$($generics)*> $crate::record::codec::Value<$a> for $name where $($bounds)* {
            const GENERATED: bool = true;
            const HAS_FIELDS: bool = true;
            const BRANCH_COUNT: u32 = [$($index),+].len() as u32;
            const RESERVED: usize = 1;

            #[inline(always)]
            fn blank() -> Self {
                $crate::impl_value!(@first $(
                    Self::$variant { $($field: $crate::record::codec::Value::blank(),)* }
                ),+)
            }

            #[inline(always)]
            fn write<F_: $crate::record::codec::Form>(
                &self,
                out: &mut impl $crate::record::codec::ValueWriter,
            ) -> $crate::record::codec::Step {
                <Self as $crate::record::codec::Value<$a>>::write_branch::<F_>(self, 0, out)
            }

            #[inline]
            fn branch(&self) -> ::core::option::Option<usize> {
                ::core::option::Option::Some(match self { $(Self::$variant { .. } => $index,)+ })
            }

            #[inline(always)]
            fn write_branch<F_: $crate::record::codec::Form>(
                &self,
                first: usize,
                out: &mut impl $crate::record::codec::ValueWriter,
            ) -> $crate::record::codec::Step {
                match self {$(
                    Self::$variant { $($field: $value,)* } => {
                        out.index(first + $index)?;
                        out.reserve(0 $(+ $crate::record::codec::reserved($value))*)?;
                        $(out.member::<$form, _>($place, $value)?;)*
                    }
                )+}
                ::core::result::Result::Ok(())
            }

            #[inline(always)]
            fn read<F_: $crate::record::codec::Form>(
                &mut self,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                let count = <Self as $crate::record::codec::Value<$a>>::BRANCH_COUNT;
                let index = input.index(count, $crate::ErrorKind::Branch)?;
                <Self as $crate::record::codec::Value<$a>>::read_branch::<F_>(self, index, input)
            }

            #[inline(always)]
            fn read_branch<F_: $crate::record::codec::Form>(
                &mut self,
                index: u32,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                let last = <Self as $crate::record::codec::Value<$a>>::BRANCH_COUNT - 1;
                // The index is in range. Taking any other as the last one saves a comparison.
                match index {
                    $(_ if index == $index || $index == last => {
                        *self = Self::$variant { $($field: $crate::record::codec::Value::blank(),)* }
                    })+
                    _ => {}
                }
                match self {$(
                    Self::$variant { $($field: $value,)* } => {
                        $(input.member::<$form, _>($place, $value)?;)*
                    }
                )+}
                ::core::result::Result::Ok(())
            }
        }
    };

    (
        impl[$($generics:tt)*] Value<$a:lifetime> for $name:ty where [$($bounds:tt)*];
        newtype($inner:ty: $form:ty, $place:expr)
    ) => {
        #[automatically_derived]
        impl<$($generics)*> $crate::record::codec::Value<$a> for $name where $($bounds)* {
            const EMPTY: bool = <$inner as $crate::record::codec::Value<$a>>::EMPTY;
            const HAS_FIELDS: bool = <$inner as $crate::record::codec::Value<$a>>::HAS_FIELDS;
            const BRANCH_COUNT: u32 = <$inner as $crate::record::codec::Value<$a>>::BRANCH_COUNT;
            const RESERVED: usize = <$inner as $crate::record::codec::Value<$a>>::RESERVED;

            #[inline(always)]
            fn blank() -> Self {
                Self($crate::record::codec::Value::blank())
            }

            #[inline(always)]
            fn write<F_: $crate::record::codec::Form>(
                &self,
                out: &mut impl $crate::record::codec::ValueWriter,
            ) -> $crate::record::codec::Step {
                out.member::<$form, _>($place, &self.0)
            }

            #[inline(always)]
            fn write_branch<F_: $crate::record::codec::Form>(
                &self,
                first: usize,
                out: &mut impl $crate::record::codec::ValueWriter,
            ) -> $crate::record::codec::Step {
                $crate::record::codec::Value::write_branch::<$form>(&self.0, first, out)
            }

            #[inline(always)]
            fn read<F_: $crate::record::codec::Form>(
                &mut self,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                input.member::<$form, _>($place, &mut self.0)
            }

            #[inline(always)]
            fn read_branch<F_: $crate::record::codec::Form>(
                &mut self,
                index: u32,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                $crate::record::codec::Value::read_branch::<$form>(&mut self.0, index, input)
            }

            #[inline(always)]
            fn read_field(
                &mut self,
                index: u16,
                input: &mut impl $crate::record::codec::ValueReader<$a>,
            ) -> $crate::record::codec::Step {
                $crate::record::codec::Value::read_field(&mut self.0, index, input)
            }
        }
    };

    (@first $first:expr $(, $rest:expr)*) => { $first };
}

/// The methods of [`Record`](crate::Record) for a type that is a [`Value`](super::codec::Value).
#[doc(hidden)]
#[macro_export]
macro_rules! record_methods {
    ($a:lifetime) => {
        #[inline]
        fn encoded_size(&self) -> ::core::result::Result<usize, $crate::Error> {
            $crate::record::codec::encoded_size(self)
        }

        #[inline]
        fn encode<'buf_>(
            &self,
            buf: &'buf_ mut [u8],
        ) -> ::core::result::Result<&'buf_ [u8], $crate::Error> {
            $crate::record::codec::encode(self, buf)
        }

        #[inline(always)]
        fn encode_quickly(&self, buf: &mut [u8]) -> ::core::option::Option<usize> {
            $crate::record::codec::first_pass_alone(self, buf)
        }

        #[inline]
        fn branch_index(&self) -> ::core::option::Option<usize> {
            <Self as $crate::record::codec::Value<$a>>::branch(self)
        }

        // These are inlined so that the value is built where the caller wants it.
        #[inline(always)]
        fn decode_prefix(bytes: &$a [u8]) -> ::core::result::Result<(Self, &$a [u8]), $crate::Error> {
            $crate::record::codec::decode_prefix(bytes)
        }

        #[inline(always)]
        fn decode(bytes: &$a [u8]) -> ::core::result::Result<Self, $crate::Error> {
            $crate::record::codec::decode(bytes)
        }

        #[inline(always)]
        fn decode_branch(index: usize, datum: &$a [u8]) -> ::core::result::Result<Self, $crate::Error> {
            $crate::record::codec::decode_branch(index, datum)
        }

        #[inline(always)]
        fn decode_resolved(
            plan: &$crate::resolve::Plan<$a>,
            datum: &$a [u8],
            buffer: &$a mut [u8],
        ) -> ::core::result::Result<Self, $crate::Error> {
            $crate::record::codec::decode_resolved(plan, datum, buffer)
        }

        #[inline]
        fn decode_into(&mut self, bytes: &$a [u8]) -> ::core::result::Result<(), $crate::Error> {
            $crate::record::codec::decode_into(self, bytes)
        }
    };
}
