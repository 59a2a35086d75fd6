//! The macros that declare everything in [`raw`](super). Each demands the C name beside the Rust
//! one and lists the pair, so nothing can be declared without the header test checking it.

/// One of our structs, as the header test compares it with NVIDIA's.
#[derive(Debug)]
pub struct StructLayout {
    /// A trailing `#` stands for the highest version of that record in the headers.
    pub c_name: &'static str,
    pub extent: Extent,
    pub size: usize,
    pub fields: &'static [FieldLayout],
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Extent {
    /// Exactly as large as NVIDIA's struct.
    Whole,
    /// The leading fields of a struct that NVIDIA extends at its end.
    Prefix,
}

#[derive(Debug)]
pub struct FieldLayout {
    pub c_name: &'static str,
    pub offset: usize,
    pub size: usize,
}

/// One of our constants, and the C expression that must equal it.
#[derive(Debug)]
pub struct Constant {
    pub c_expression: &'static str,
    pub value: u64,
}

macro_rules! c_structs {
    ($($(#[$meta:meta])* struct $name:ident: $extent:ident $c_name:literal {
        $($(#[$field_meta:meta])* $field:ident: $type:ty = $c_field:literal,)*
    })*) => {
        $(
            $(#[$meta])*
            #[repr(C)]
            #[derive(Debug, Clone, Copy, Default)]
            pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }
        )*
        pub(super) const STRUCTS: &[super::declare::StructLayout] = &[$(super::declare::StructLayout {
            c_name: $c_name,
            extent: super::declare::Extent::$extent,
            size: size_of::<$name>(),
            fields: &[$(super::declare::FieldLayout {
                c_name: $c_field,
                offset: std::mem::offset_of!($name, $field),
                size: size_of::<$type>(),
            },)*],
        },)*];
    };
}

/// C enums are integer newtypes, because a newer library may send values that we do not know.
macro_rules! c_enums {
    ($($(#[$meta:meta])* enum $name:ident: $type:ty, $prefix:literal {
        $($(#[$value_meta:meta])* $variant:ident = $value:literal,)*
    })*) => {
        $(
            $(#[$meta])*
            #[repr(transparent)]
            #[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
            pub struct $name(pub $type);

            impl $name {
                $($(#[$value_meta])* pub const $variant: Self = Self($value);)*

                /// The header's name for this value, if it is one that we declare.
                pub fn c_name(self) -> Option<&'static str> {
                    match self.0 {
                        $($value => Some(concat!($prefix, stringify!($variant))),)*
                        _ => None,
                    }
                }
            }
        )*
        pub(super) const ENUM_VALUES: &[super::declare::Constant] = &[$($(super::declare::Constant {
            c_expression: concat!($prefix, stringify!($variant)),
            value: $value,
        },)*)*];
    };
}

macro_rules! c_constants {
    ($($(#[$meta:meta])* $name:ident: $type:ty = $value:expr, $c_expression:literal;)*) => {
        $($(#[$meta])* pub const $name: $type = $value;)*
        pub(super) const CONSTANTS: &[super::declare::Constant] =
            &[$(super::declare::Constant { c_expression: $c_expression, value: $name as u64 },)*];
    };
}

pub(super) use {c_constants, c_enums, c_structs};
