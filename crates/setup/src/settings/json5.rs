//! A JSON5 file whose members are named by their paths.

use camino::{Utf8Path, Utf8PathBuf};
use jsonc_parser::ParseOptions;
use jsonc_parser::ast::{Object, Value};
use jsonc_parser::common::Ranged;
use serde_json::json;

use super::json::{cut, object, readable, renderings, root_with, with_root};
use super::splice::{Container, Layout};
use super::{BOM, Fault, Parsed, quoted};
use crate::{Error, disk};

const JSON5: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: true,
    allow_missing_commas: false,
    allow_single_quoted_strings: true,
    allow_hexadecimal_numbers: true,
    allow_unary_plus_numbers: true,
    allow_bare_decimal_point_numbers: true,
    allow_non_finite_numbers: true,
    allow_extended_string_escapes: true,
};

/// The file, with the edits made to it so far.
#[derive(Clone)]
pub(crate) struct Json5 {
    file: Utf8PathBuf,
    found: Option<String>,
    bom: &'static str,
    body: String,
}

impl Json5 {
    pub(crate) fn read(file: Utf8PathBuf) -> Result<Self, Error> {
        let found = disk::read(&file, disk::SETTINGS_MIB)?;
        let text = found.as_deref().unwrap_or_default();
        let bom = if text.starts_with(BOM) { BOM } else { "" };
        Ok(Self { body: text[bom.len()..].to_owned(), file, found, bom })
    }

    pub(crate) fn file(&self) -> &Utf8Path {
        &self.file
    }

    /// The text on disk.
    pub(crate) fn found(&self) -> Option<&str> {
        self.found.as_deref()
    }

    /// The edited text.
    pub(crate) fn text(&self) -> String {
        format!("{}{}", self.bom, self.body)
    }

    /// What `read` makes of the member at `path`, if there is one.
    pub(crate) fn get<T>(&self, path: &[&str], read: impl Fn(&Value) -> Option<T>) -> Result<Option<T>, Error> {
        self.along(path, |objects| Ok(member(objects, path).and_then(read)))
    }

    /// Sets the member at `path` to true, unless it is there.
    pub(crate) fn turn_on(&mut self, path: &[&str]) -> Result<(), Error> {
        if self.along(path, |objects| Ok(objects.is_empty()))? {
            self.body = with_root(&self.body);
        }
        let edited = self.along(path, |objects| {
            let (Some(root), Some(&parent), None) = (objects.first(), objects.last(), member(objects, path)) else {
                return Ok(None);
            };
            let value = path[objects.len()..].iter().rfold(json!(true), |value, key| json!({ *key: value }));
            let (key, (spread, compact)) = (quoted(path[objects.len() - 1]), renderings(&value)?);
            let layout = Layout::of(&self.body, &Container::from(*root));
            let (spread, compact) = (format!("{key}: {spread}"), format!("{key}:{compact}"));
            Ok(Some(Container::from(parent).push(&self.body, &layout, &spread, &compact)))
        })?;
        self.accept(edited)
    }

    /// Takes out the member at `path`, and whatever held nothing else.
    pub(crate) fn remove(&mut self, path: &[&str]) -> Result<(), Error> {
        let edited = self.along(path, |objects| {
            let mut containers = objects.iter().rev().map(|object| Container::from(*object));
            let found = member(objects, path).zip(containers.next());
            Ok(found.and_then(|(value, parent)| cut(&self.body, value.start(), parent, containers)))
        })?;
        self.accept(edited)
    }

    /// An edit counts only if its result parses.
    fn accept(&mut self, edited: Option<String>) -> Result<(), Error> {
        let Some(body) = edited else { return Ok(()) };
        root_with(&readable(&body), &JSON5).map_err(|fault| self.error(fault))?;
        self.body = body;
        Ok(())
    }

    /// Shows `look` the top level and then the objects on the way to `path`, as far as they exist.
    fn along<T>(&self, path: &[&str], look: impl FnOnce(&[&Object]) -> Parsed<T>) -> Result<T, Error> {
        let readable = readable(&self.body);
        let looked = root_with(&readable, &JSON5).and_then(|root| {
            let mut objects = Vec::from_iter(&root);
            for key in &path[..path.len().saturating_sub(1)] {
                let mut found =
                    objects.last().into_iter().flat_map(|&it| &it.properties).filter(|it| it.name.as_str() == *key);
                match (found.next(), found.next()) {
                    (_, Some(twin)) => return Err(Fault { at: twin.start(), what: format!("{key:?} is given twice") }),
                    (Some(only), None) => objects.push(object(&only.value, &format!("`{key}`"))?),
                    (None, None) => break,
                }
            }
            look(&objects)
        });
        looked.map_err(|fault| self.error(fault))
    }

    fn error(&self, fault: Fault) -> Error {
        Error::invalid(&self.file, self.body.as_bytes(), fault.at, fault.what)
    }
}

fn member<'a>(objects: &[&'a Object<'a>], path: &[&str]) -> Option<&'a Value<'a>> {
    let parent = objects.get(path.len().checked_sub(1)?)?;
    parent.get(path.last()?).map(|property| &property.value)
}
