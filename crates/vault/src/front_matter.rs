//! Front matter, read line by line: a YAML parser would give up all of it for one mistake, such as a colon in a title.

/// The lines between a file's opening `---` and the next.
#[derive(Debug, Default)]
pub(crate) struct FrontMatter<'a>(&'a str);

impl<'a> FrontMatter<'a> {
    /// The front matter and the rest. If it is never closed, or has no key, all of `text` is the rest.
    pub(crate) fn split(text: &'a str) -> (Self, &'a str) {
        let opened = text.trim_start().split_once('\n').filter(|(first, _)| first.trim_end() == "---");
        let closed = opened.and_then(|(_, rest)| {
            let is_end = |line: &&str| matches!(line.trim_end(), "---" | "...");
            let length: usize = rest.split_inclusive('\n').take_while(|line| !is_end(line)).map(str::len).sum();
            let (front, after) = rest.split_at(length);
            let is_front = !after.is_empty() && (front.trim().is_empty() || front.contains(':'));
            is_front.then(|| (Self(front), after.split_once('\n').map_or("", |(_, body)| body)))
        });
        closed.unwrap_or((Self::default(), text))
    }

    /// The items of a top-level key, each on a line that starts with a hyphen.
    pub(crate) fn list(&self, key: &str) -> Vec<String> {
        let lines = self.0.lines().skip_while(|line| line.trim_end().strip_suffix(':') != Some(key)).skip(1);
        lines.map_while(|line| line.trim().strip_prefix("- ")).map(scalar).collect()
    }

    /// The text of a top-level key, on one line.
    pub(crate) fn get(&self, key: &str) -> Option<String> {
        let mut lines = self.0.lines();
        let first = lines.find_map(|line| line.strip_prefix(key)?.trim_start().strip_prefix(':'))?.trim();
        let is_block = matches!(first, ">" | ">-" | ">+" | "|" | "|-" | "|+");
        let folded = lines.take_while(|line| line.starts_with([' ', '\t'])).map(str::trim);
        let value = Some(first).filter(|_| !is_block).into_iter().chain(folded).collect::<Vec<_>>().join(" ");
        let value = if is_block { value } else { scalar(value.trim()) };
        Some(value).filter(|value| !matches!(value.trim(), "" | "~" | "null"))
    }
}

fn scalar(value: &str) -> String {
    let quoted = |mark| {
        let (inner, after) = value.strip_prefix(mark)?.rsplit_once(mark)?;
        (after.is_empty() || after.trim_start().starts_with('#')).then_some(inner)
    };
    match (quoted('"'), quoted('\'')) {
        (Some(inner), _) => {
            let json = format!("\"{}\"", inner.replace(r"-\x2d-", "---"));
            serde_json::from_str(&json).unwrap_or_else(|_| inner.to_owned())
        }
        (_, Some(inner)) => inner.replace("''", "'"),
        _ => value.split(" # ").next().unwrap_or(value).trim_end().to_owned(),
    }
}
