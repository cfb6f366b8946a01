//! Compares and names folders, whatever links, case and separators their paths have.

use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobMatcher};
use inbox::files::is_device_name;

use super::git;

/// The vault's own top folders.
const RESERVED: [&str; 2] = ["daily", "knowledge"];
const MAX_NAME_CHARS: usize = 48;

/// A folder under every name that it goes by, each as its components.
#[derive(Debug)]
pub(crate) struct Folder {
    variants: Vec<Vec<String>>,
    /// The top folder of its repository's main work tree, or else itself.
    project: Vec<String>,
}

impl Folder {
    /// A folder that the config names, or several if the path is a glob.
    pub(crate) fn named(path: &Utf8Path) -> Self {
        Self { variants: path_variants(path).map(|path| components(&path)).collect(), project: components(path) }
    }

    /// A working folder. One in a linked work tree also goes by its place in the main one.
    pub(crate) fn working(path: &Utf8Path) -> Self {
        let mut folder = Self::named(path);
        let real = path_variants(path).last().unwrap_or_default();
        let Some((Some(root), common)) = git::discover(&real).map(|git| (git.root, git.common_dir)) else {
            return folder;
        };
        let main = common.as_deref().map_or(root.as_path(), |common| {
            common.parent().filter(|_| common.file_name() == Some(".git")).unwrap_or(common)
        });
        if main != root {
            let twin = main.join(real.strip_prefix(&root).unwrap_or("".into()));
            folder.variants.extend(path_variants(&twin).map(|path| components(&path)));
        }
        folder.project = components(main);
        folder
    }

    /// If this is `outer` or is inside it, how many components deep `outer` is.
    pub(crate) fn within(&self, outer: &Self) -> Option<usize> {
        let depth = |outer: &Vec<String>| {
            // What is inside a folder counts anyway, and `work/**` should cover `work` too.
            let outer = outer.split_last().filter(|(last, _)| *last == "**").map_or(&outer[..], |(_, rest)| rest);
            if self.variants.iter().any(|inner| inner.starts_with(outer)) {
                return Some(outer.len());
            }
            let glob = glob(&outer.join("/"))?;
            let depth = |inner: &Vec<String>| (1..=inner.len()).find(|&end| glob.is_match(inner[..end].join("/")));
            self.variants.iter().filter_map(depth).max()
        };
        outer.variants.iter().filter_map(depth).max()
    }

    /// If its project's folder has this name, how many components deep that is.
    pub(crate) fn in_project(&self, name: &str) -> Option<usize> {
        let (own, name) = (self.project.last()?.to_lowercase(), name.trim().to_lowercase());
        (own.trim() == name || glob(&name).is_some_and(|glob| glob.is_match(&own))).then_some(self.project.len())
    }
}

/// `None` for plain text, which most hooks then need not compile, and for a name that only looks like a glob.
pub(crate) fn glob(pattern: &str) -> Option<GlobMatcher> {
    let glob =
        pattern.contains(['*', '?', '[', '{']).then(|| GlobBuilder::new(pattern).literal_separator(true).build());
    Some(glob?.ok()?.compile_matcher())
}

/// The path as given, then with its links followed as far as it exists.
pub(crate) fn path_variants(path: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let follow = |base: &Utf8Path| Some(base.canonicalize_utf8().ok()?.join(path.strip_prefix(base).ok()?));
    let real = path.ancestors().filter(|base| base.is_absolute()).find_map(follow);
    [path.to_owned()].into_iter().chain(real.filter(|real| real != path))
}

/// Whether a path starts with a drive or a share. Transcripts from Windows are read on every system.
pub(crate) fn is_windows(path: &str) -> bool {
    path.starts_with(r"\\")
        || path.starts_with("//?/")
        || matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic())
}

/// With `.` and `..` worked out, and in lower case where the system ignores case.
pub(crate) fn components(path: &Utf8Path) -> Vec<String> {
    let ignores_case = cfg!(any(windows, target_os = "macos")) || is_windows(path.as_str());
    let path = path.as_str().replace('\\', "/");
    let path = if ignores_case { path.to_lowercase() } else { path };
    let mut components = Vec::new();
    for part in ["//?/unc/", "//?/"].iter().find_map(|prefix| path.strip_prefix(prefix)).unwrap_or(&path).split('/') {
        match part {
            "" | "." => {}
            ".." => drop(components.pop()),
            _ => components.push(part.to_owned()),
        }
    }
    components
}

/// A name that is safe as a folder, in a wikilink and in YAML.
pub fn folder_name(name: &str) -> String {
    let safe = |c: char| if c.is_alphanumeric() || "._".contains(c) { c } else { '-' };
    let name: String = name.chars().take(MAX_NAME_CHARS).map(safe).collect();
    match name.trim_matches(['.', '-']) {
        "" => "unknown".to_owned(),
        name if RESERVED.contains(&name.to_lowercase().as_str()) || is_device_name(name) => format!("project-{name}"),
        name => name.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::Folder;

    #[test]
    fn folders_match_by_whole_component_however_they_are_written() {
        for (inner, outer, depth) in [
            ("/no/work/shop", "/no/work/", Some(2)),
            ("/no/work", "/no/work", Some(2)),
            ("/no/workshop", "/no/work", None),
            ("/no/work/../play", "/no/work", None),
            (r"c:\Users\Dev\WORK\shop", "C:/users/dev/work", Some(4)),
            (r"\\?\C:\Work\shop", r"c:\work", Some(2)),
            (r"\\?\UNC\nas\Share\shop", r"\\NAS\share", Some(2)),
            (r"D:\work", r"C:\work", None),
            ("/no/clients/acme/src", "/no/clients/*", Some(3)),
            ("/no/clients", "/no/clients/**", Some(2)),
            ("/no/a/b/private/c", "/no/**/private", Some(4)),
            ("/no/a/b/private", "/no/*/private", None),
            ("/no/work", "/no/{work,play}", Some(2)),
            ("/no/[id]/a", "/no/[id]", Some(2)),
            ("/no/[a", "/no/[a", Some(2)),
        ] {
            assert_eq!(Folder::working(inner.into()).within(&Folder::named(outer.into())), depth, "{inner}");
        }
    }
}
