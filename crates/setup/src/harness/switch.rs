//! Settings that turn every hook off, in whichever layer they stand.

use camino::Utf8PathBuf;

use crate::Problem;
use crate::settings::Json5;

/// The first of `layers` that sets the boolean at `keys`, and its value. One that cannot be read says nothing.
pub(super) fn first(layers: &[Utf8PathBuf], keys: &[&str]) -> Option<(Utf8PathBuf, bool)> {
    layers.iter().find_map(|file| {
        let value = Json5::read(file.clone()).ok()?.get(keys, |on| Some(on.as_boolean_lit()?.value)).ok()??;
        Some((file.clone(), value))
    })
}

/// The problem if the first layer that sets `key` sets it to true.
pub(super) fn set(title: &str, layers: &[Utf8PathBuf], key: &str) -> Option<Problem> {
    let (file, _) = first(layers, &[key]).filter(|(_, is_set)| *is_set)?;
    Some(Problem::new(format!("{title} has all hooks turned off"), format!("take `{key}` out of {file}")))
}

/// The problem of a policy under which only an administrator's hooks run.
pub(super) fn managed_only(title: &str, key: &str, file: &Utf8PathBuf) -> Problem {
    Problem::new(format!("{title} runs only managed hooks"), format!("ask your administrator about `{key}` in {file}"))
}
