//! A walk over every piece of text in an event.

use camino::Utf8PathBuf;
use serde_json::Value;

use crate::Extra;

/// Sees, and may change, all the text in a draft. See [`Draft::visit_text`](crate::Draft::visit_text).
pub trait TextVisitor {
    /// Called for each string or path in a known field.
    fn text(&mut self, text: &mut String);

    /// Called for each piece of free-form JSON: a tool's input, or a set of unknown fields as one object.
    fn json(&mut self, value: &mut Value);
}

pub(crate) trait HasText {
    fn visit(&mut self, visitor: &mut dyn TextVisitor);
}

impl HasText for String {
    fn visit(&mut self, visitor: &mut dyn TextVisitor) {
        visitor.text(self);
    }
}

impl HasText for Utf8PathBuf {
    fn visit(&mut self, visitor: &mut dyn TextVisitor) {
        let mut text = std::mem::take(self).into_string();
        visitor.text(&mut text);
        *self = text.into();
    }
}

impl HasText for Value {
    fn visit(&mut self, visitor: &mut dyn TextVisitor) {
        visitor.json(self);
    }
}

impl HasText for Extra {
    fn visit(&mut self, visitor: &mut dyn TextVisitor) {
        if self.is_empty() {
            return;
        }
        let mut object = Value::Object(std::mem::take(self));
        visitor.json(&mut object);
        *self = match object {
            Value::Object(fields) => fields,
            marker => Extra::from_iter([("unknown_fields".to_owned(), marker)]),
        };
    }
}

impl<T: HasText> HasText for Option<T> {
    fn visit(&mut self, visitor: &mut dyn TextVisitor) {
        if let Some(value) = self {
            value.visit(visitor);
        }
    }
}

impl<T: HasText> HasText for Vec<T> {
    fn visit(&mut self, visitor: &mut dyn TextVisitor) {
        self.iter_mut().for_each(|value| value.visit(visitor));
    }
}

macro_rules! no_text {
    ($($type:ty),*) => {$(
        impl HasText for $type {
            fn visit(&mut self, _: &mut dyn TextVisitor) {}
        }
    )*};
}

no_text!(bool, i64, u32, u64, jiff::Timestamp, uuid::Uuid);
