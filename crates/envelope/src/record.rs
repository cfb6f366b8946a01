//! Macros that declare a wire type once, so that no field can be left out of redaction.

/// Declares a struct with a constructor for its required fields, a setter for each other field, room for unknown
/// fields, and a walk over all its text.
///
/// `optional` fields are wrapped in `Option`; `defaulted` ones are left off the wire while they hold their default.
macro_rules! record {
    (
        $(#[$meta:meta])*
        $name:ident {
            required { $($(#[$rmeta:meta])* $required:ident: $rtype:ty,)* }
            optional { $($(#[$ometa:meta])* $optional:ident / $oset:ident: $otype:ty,)* }
            $(defaulted { $($(#[$dmeta:meta])* $defaulted:ident / $dset:ident: $dtype:ty,)* })?
        }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[non_exhaustive]
        pub struct $name {
            $($(#[$rmeta])* pub $required: $rtype,)*
            $(
                $(#[$ometa])*
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $optional: Option<$otype>,
            )*
            $($(
                $(#[$dmeta])*
                #[serde(default, skip_serializing_if = "crate::record::is_default")]
                pub $defaulted: $dtype,
            )*)?
            /// Fields that this version does not know.
            #[serde(flatten)]
            pub extra: $crate::Extra,
        }

        impl $name {
            /// Makes one with only the required fields.
            pub fn new($($required: impl Into<$rtype>),*) -> Self {
                Self {
                    $($required: $required.into(),)*
                    $($optional: None,)*
                    $($($defaulted: Default::default(),)*)?
                    extra: $crate::Extra::new(),
                }
            }

            setters! { $($optional / $oset: $otype,)* $($($defaulted / $dset: $dtype,)*)? }
        }

        impl $crate::visit::HasText for $name {
            fn visit(&mut self, visitor: &mut dyn $crate::TextVisitor) {
                $(self.$required.visit(visitor);)*
                $(self.$optional.visit(visitor);)*
                $($(self.$defaulted.visit(visitor);)*)?
                self.extra.visit(visitor);
            }
        }
    };
}

macro_rules! setters {
    ($($field:ident / $setter:ident: $type:ty,)*) => {$(
        #[doc = concat!("Sets [`", stringify!($field), "`](Self::", stringify!($field), ").")]
        #[must_use]
        pub fn $setter(mut self, value: impl Into<$type>) -> Self {
            let value: $type = value.into();
            self.$field = value.into();
            self
        }
    )*};
}

/// Implements `Default` for records with no required field.
macro_rules! default_is_new {
    ($($name:ident),*) => {$(
        impl Default for $name {
            fn default() -> Self {
                Self::new()
            }
        }
    )*};
}

/// Declares an enum that is one of a few words on the wire.
macro_rules! choice {
    ($(#[$meta:meta])* $name:ident { $($(#[$vmeta:meta])* $variant:ident = $word:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        $(#[$meta])*
        #[non_exhaustive]
        pub enum $name {
            $($(#[$vmeta])* #[serde(rename = $word)] $variant,)*
        }

        impl $name {
            /// The word that stands for this value in JSON.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)*
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::visit::HasText for $name {
            fn visit(&mut self, _: &mut dyn $crate::TextVisitor) {}
        }
    };
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
