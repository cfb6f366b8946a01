//! Reads JSON in one pass, borrowing from the line and forgiving its shape.
//!
//! Harnesses change their formats without notice. A field that is absent, null or of another type than expected
//! reads as its default, so it never costs the record. Large values stay [`Raw`] until someone needs them.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::Error;

/// A value of two bytes can take hundreds once it is read.
pub(crate) const MAX_VALUES: usize = 250_000;
/// One node of a map, which even an object with one field takes.
const OBJECT_BYTES: usize = 640;

/// A string field. Empty if absent.
pub(crate) type Text<'a> = Cow<'a, str>;

/// A type that can be read from any JSON value. It overrides the methods for the values that it understands.
pub(crate) trait Wire<'a>: Default {
    fn of_text(_: Text<'a>) -> Self {
        Self::default()
    }

    fn of_bool(_: bool) -> Self {
        Self::default()
    }

    fn of_number(_: i64) -> Self {
        Self::default()
    }

    fn of_object<A: MapAccess<'a>>(object: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_map(object).map(|_| Self::default())
    }

    fn of_array<A: SeqAccess<'a>>(array: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(array).map(|_| Self::default())
    }

    fn read<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue(PhantomData))
    }
}

/// Declares a struct that is read from an object, each field from the keys that it names.
macro_rules! wire {
    ($(#[$meta:meta])* $name:ident { $($(#[$fmeta:meta])* $field:ident: $type:ty = $key:pat,)* }) => {
        $(#[$meta])*
        #[derive(Default)]
        pub(crate) struct $name<'a> {
            $($(#[$fmeta])* pub(crate) $field: $type,)*
        }

        impl<'a> $crate::json::Wire<'a> for $name<'a> {
            fn of_object<A: serde::de::MapAccess<'a>>(mut object: A) -> Result<Self, A::Error> {
                use $crate::json::{Lenient, Text};

                let mut fields = Self::default();
                while let Some(Lenient::<Text>(key)) = object.next_key()? {
                    match &*key {
                        $($key => fields.$field = object.next_value::<Lenient<_>>()?.0,)*
                        _ => {
                            object.next_value::<serde::de::IgnoredAny>()?;
                        }
                    }
                }
                Ok(fields)
            }
        }
    };
}

/// Reads a whole payload or line, which must be an object.
pub(crate) fn parse<'a, T: Wire<'a>>(json: &'a str) -> Result<T, Error> {
    if has_too_many_values(json) {
        return Err(Error::TooManyValues);
    }
    let Lenient(value) = serde_json::from_str(json)?;
    if json.trim_start().starts_with('{') { Ok(value) } else { Err(Error::Shape { column: 1 }) }
}

/// The start of a text without its white space, by which a format is told even from a piece of it.
pub(crate) fn head(json: &str) -> String {
    json.chars().take(4096).filter(|letter| !letter.is_whitespace()).collect()
}

/// The text, unless it is empty.
pub(crate) fn present(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

/// The first of `texts` that is not empty.
pub(crate) fn first_of<const N: usize>(texts: [&str; N]) -> &str {
    texts.into_iter().find(|text| !text.is_empty()).unwrap_or_default()
}

/// A value that has not been decoded. Empty if absent.
#[derive(Clone, Copy, Default)]
pub(crate) struct Raw<'a>(pub(crate) &'a str);

wire! {
    TextBlock {
        text: Text<'a> = "text",
    }
}

impl<'a> Raw<'a> {
    pub(crate) fn get<T: Wire<'a>>(self) -> T {
        self.value().map(|Lenient(value)| value).unwrap_or_default()
    }

    /// Like [`get`](Self::get), however many values it holds. `T` must leave all that may be large [`Raw`].
    pub(crate) fn shallow<T: Wire<'a>>(self) -> T {
        serde_json::from_str(self.0).map(|Lenient(value)| value).unwrap_or_default()
    }

    /// `None` if it is absent or is not a `T`.
    pub(crate) fn value<T: Deserialize<'a>>(self) -> Option<T> {
        // Some values arrive as JSON inside a string, where `parse` has not counted them.
        if self.0.is_empty() || has_too_many_values(self.0) { None } else { serde_json::from_str(self.0).ok() }
    }

    /// Whether it is there and not null.
    pub(crate) fn is_given(self) -> bool {
        !matches!(self.0, "" | "null")
    }

    /// A string, or the texts of a list of content blocks.
    pub(crate) fn texts(self) -> Vec<Text<'a>> {
        if self.0.starts_with('[') {
            self.get::<Vec<TextBlock>>().into_iter().map(|block| block.text).collect()
        } else {
            vec![self.get()]
        }
    }

    /// Its [`texts`](Self::texts), one after another on lines of their own.
    pub(crate) fn text(self) -> Text<'a> {
        let mut texts = self.texts();
        texts.retain(|text| !text.is_empty());
        if texts.len() == 1 { texts.remove(0) } else { texts.join("\n").into() }
    }
}

impl<'a> Wire<'a> for Raw<'a> {
    fn read<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Wire<'a> for Text<'a> {
    fn of_text(text: Text<'a>) -> Self {
        text
    }

    /// Some ids are numbers in one record and strings in another.
    fn of_number(number: i64) -> Self {
        number.to_string().into()
    }
}

impl Wire<'_> for bool {
    fn of_bool(value: bool) -> Self {
        value
    }
}

impl Wire<'_> for Option<i64> {
    fn of_number(number: i64) -> Self {
        Some(number)
    }
}

impl Wire<'_> for Option<u64> {
    fn of_number(number: i64) -> Self {
        number.try_into().ok()
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Option<Box<T>> {
    fn of_object<A: MapAccess<'a>>(object: A) -> Result<Self, A::Error> {
        T::of_object(object).map(|value| Some(Box::new(value)))
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Vec<T> {
    fn of_array<A: SeqAccess<'a>>(mut array: A) -> Result<Self, A::Error> {
        let mut items = Vec::new();
        while let Some(Lenient(item)) = array.next_element()? {
            items.push(item);
        }
        Ok(items)
    }
}

/// An object whose keys are data, in the order written.
#[derive(Default)]
pub(crate) struct Entries<'a, T>(pub(crate) Vec<(Text<'a>, T)>);

impl Entries<'_, Option<u64>> {
    /// The number under `key`, or zero.
    pub(crate) fn count(&self, key: &str) -> u64 {
        self.0.iter().find(|(name, _)| name == key).and_then(|(_, count)| *count).unwrap_or(0)
    }
}

impl<'a, T: Wire<'a>> Wire<'a> for Entries<'a, T> {
    fn of_object<A: MapAccess<'a>>(mut object: A) -> Result<Self, A::Error> {
        let mut entries = Vec::new();
        while let Some((Lenient(key), Lenient(value))) = object.next_entry()? {
            entries.push((key, value));
        }
        Ok(Self(entries))
    }
}

/// Whether parsing it would take far more memory than its text.
pub fn has_too_many_values(json: &str) -> bool {
    // Counting those inside strings too is far quicker, and rules out nearly every line.
    let at_most = || memchr::memchr3_iter(b',', b'[', b'{', json.as_bytes()).count();
    json.len() > MAX_VALUES && !json.starts_with('"') && at_most() > MAX_VALUES && count_values(json) > MAX_VALUES
}

/// Counts the commas and opening brackets outside strings, since each brings a value.
pub fn count_values(json: &str) -> usize {
    JsonStrings::default().outside(json).filter(|(_, byte)| matches!(byte, b',' | b'[' | b'{')).count()
}

/// About how much memory the objects in a JSON text take once parsed. It is quick, and errs on the high side.
pub fn object_bytes(json: &[u8]) -> usize {
    memchr::memchr_iter(b'{', json).count() * OBJECT_BYTES
}

/// Tells JSON's strings from its structure, in text that need not be valid.
#[derive(Debug, Default)]
pub struct JsonStrings {
    is_open: bool,
}

impl JsonStrings {
    /// Whether the text so far ends inside a string.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// The bytes of the next piece of text that are outside strings, with their offsets.
    pub fn outside(&mut self, text: &str) -> impl Iterator<Item = (usize, u8)> {
        let mut escaped = false;
        text.bytes().enumerate().filter(move |(_, byte)| {
            match byte {
                _ if escaped => escaped = false,
                b'"' => self.is_open = !self.is_open,
                _ if self.is_open => escaped = *byte == b'\\',
                _ => return true,
            }
            false
        })
    }
}

/// Lets serde read a [`Wire`] type.
pub(crate) struct Lenient<T>(pub(crate) T);

impl<'a, T: Wire<'a>> Deserialize<'a> for Lenient<T> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        T::read(deserializer).map(Self)
    }
}

struct AnyValue<T>(PhantomData<T>);

impl<'a, T: Wire<'a>> Visitor<'a> for AnyValue<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<T, E> {
        Ok(T::of_text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<T, E> {
        Ok(T::of_text(text.to_owned().into()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<T, E> {
        Ok(T::of_bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<T, E> {
        Ok(T::of_number(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<T, E> {
        Ok(number.try_into().map(T::of_number).unwrap_or_default())
    }

    fn visit_f64<E>(self, number: f64) -> Result<T, E> {
        Ok(T::of_number(number as i64))
    }

    fn visit_unit<E>(self) -> Result<T, E> {
        Ok(T::default())
    }

    fn visit_map<A: MapAccess<'a>>(self, object: A) -> Result<T, A::Error> {
        T::of_object(object)
    }

    fn visit_seq<A: SeqAccess<'a>>(self, array: A) -> Result<T, A::Error> {
        T::of_array(array)
    }
}
