//! A credential's name and its value, joined in any of the ways that languages and file formats have.

use std::ops::Range;

use super::chars::{self, ALNUM, BLANK, DOTTED, HEX, WORD, before, byte, contains, is_quote, skip_blanks, starts_with};
use super::names::{self, Class};
use super::value::{self, Form, Value};
use super::{Scan, http, prose, table};

const MAX_NAME: usize = 64;

/// A name that was found to be a credential's.
struct Name {
    span: Range<usize>,
    class: Class,
}

/// Reads the name around a keyword at `at`, and the value that it is given.
pub(super) fn named(scan: &mut Scan<'_>, at: usize) {
    let text = scan.text;
    let span = DOTTED.start(text, at + 1, MAX_NAME)..DOTTED.end(text, at + 1, MAX_NAME);

    let name = &text[span.clone()];
    if !may_have_value(text, span.end) {
        return;
    }
    if chars::ends_with(name, "cookie") || chars::ends_with(name, "cookies") {
        http::cookies(scan, span.end);
    }
    // `arn:aws:secretsmanager:…:secret:prod/db` names a secret.
    if before(text, span.start) == b':' && name == b"secret" && contains(chars::line_before(text, at, 64), "arn:") {
        return;
    }
    let is_parameter = matches!(before(text, span.start), b'?' | b'&') && byte(text, span.end) == b'=';
    let class = match names::classify(name) {
        // "API key" and "public key" are names of two words.
        Some(Class::Weak | Class::Secret) | None if before(text, span.start) == b' ' && name.len() <= 6 => {
            let two_words = names::classify(&text[WORD.start(text, span.start - 1, 16)..span.end]);
            two_words.filter(|&class| class != Class::Weak || names::classify(name).is_some())
        }
        None if is_parameter && matches!(name, b"code" | b"appid") => Some(Class::Weak),
        class => class,
    };
    if let Some(class) = class {
        Name { span, class }.value(scan);
    }
}

/// A quick test that spares most mentions in code from being classified.
fn may_have_value(text: &[u8], end: usize) -> bool {
    match byte(text, end) {
        b')' | b'/' | b'{' | b'}' => false,
        b';' => ALNUM.has(byte(text, end + 1)),
        b'(' => is_quote(byte(text, end + 1)),
        b':' => byte(text, end + 1) != b':',
        b'<' | b'&' | b'!' => matches!(byte(text, end + 1), b'=' | b'/' | b'-'),
        _ => true,
    }
}

impl Name {
    fn value(&self, scan: &mut Scan<'_>) {
        let text = scan.text;
        let closed = chars::forward(text, self.span.end, 3, |byte| is_quote(byte) || matches!(byte, b']' | b'*'));
        let at = skip_blanks(text, closed);
        let is_quoted = is_quote(byte(text, self.span.end));
        let found = match text[at..] {
            [b'=' | b'!', b'=', ..] => self.quoted(scan, chars::forward(text, at + 1, 2, |byte| byte == b'=')),
            [b':' | b'?' | b'+', b'=', ..] | [b'=', b'>', b' ' | b'"' | b'\'', ..] | [b'<', b'-', b' ', ..] => {
                self.assigned(scan, at, at + 2)
            }
            [b':', b'-', ..] if before(text, self.span.start) == b'{' => self.offer(scan, at + 2, Form::Setting),
            [b':', b'?' | b'+', ..] if before(text, self.span.start) == b'{' => true,
            [b'=' | b':', ..] => self.assigned(scan, at, at + 1),
            [0xEF, 0xBC, 0x9A | 0x9D, ..] => self.assigned(scan, at, at + 3),
            [b'>', ..] if at == closed && contains(chars::line_before(text, at, 80), "<") => self.element(scan, at + 1),
            [b'(', ..] if at == self.span.end => self.argument(scan, at + 1),
            [b',', ..] if is_quoted => self.value_field(scan, at) || self.next_argument(scan, at + 1),
            [b')', ..] if is_quoted => self.fallback(scan, at + 1) || self.typed_in(scan, at + 1),
            [b'[', ..] => self.after_suffix(scan, const { ALNUM.and("_") }.end(text, at + 1, 24), "]"),
            [b'{', ..] => self.after_suffix(scan, at, "{ get; set; }") || self.block_default(scan, at + 1),
            [b'.', b'.', b'.', ..] => self.offer(scan, const { BLANK.and(".:") }.end(text, at, 64), Form::Code),
            [b'|', b' ', ..] => self.offer(scan, skip_blanks(text, at + 1), Form::Code),
            [b'|', b'|', ..] | [b'?', b'?', ..] => self.fallback(scan, at),
            _ => {
                self.value_field(scan, at) || self.after_attributes(scan, at) || (at > closed && self.spaced(scan, at))
            }
        };
        if !found {
            table::column(scan, self.span.clone(), self.class);
            prose::around_name(scan, self.span.clone(), self.class);
        }
    }

    fn text<'a>(&self, scan: &Scan<'a>) -> &'a [u8] {
        &scan.text[self.span.clone()]
    }

    fn is_upper_case(&self, scan: &Scan<'_>) -> bool {
        !self.text(scan).iter().any(u8::is_ascii_lowercase)
    }

    fn offer(&self, scan: &mut Scan<'_>, at: usize, form: Form) -> bool {
        Value::read(scan.text, at).offer(scan, self.class, form)
    }

    fn quoted(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let value = Value::read(scan.text, skip_blanks(scan.text, at));
        value.is_quoted && value.offer(scan, self.class, Form::Quoted)
    }

    /// After `=`, `:` or the like, which stands from `sign` to `after`.
    fn assigned(&self, scan: &mut Scan<'_>, sign: usize, after: usize) -> bool {
        let (text, name) = (scan.text, self.text(scan));
        let at = skip_blanks(text, after + if text[after..].starts_with(b"** ") { 2 } else { 0 });
        let is_tight = text[sign] == b'=' && sign == self.span.end;
        // `--- PASS: TestLogin2` is a test's result, and `TOKEN= make` sets nothing.
        if (name == b"PASS" && text[sign] == b':')
            || (is_tight && at > after && self.is_upper_case(scan) && !ALNUM.has(byte(text, at)))
        {
            return true;
        }
        if value::offer_after_scheme(scan, at) {
            return true;
        }
        let indicator = chars::forward(text, at, 2, |byte| b"|>-[(".contains(&byte));
        if matches!(byte(text, indicator), b'\n' | b'\r') {
            return self.on_next_line(scan, indicator, matches!(byte(text, at), b'|' | b'>'));
        }
        let at = if text[sign] == b':' { after_yaml_property(text, at) } else { at };
        let previous = before(text, self.span.start);
        // ODBC quotes with braces: `;PWD={…}`.
        if previous == b';' && byte(text, at) == b'{' {
            let span = at + 1..chars::forward(text, at + 1, 128, |byte| byte != b'}' && byte != b'\n');
            if byte(text, span.end) == b'}' && prose::looks_like_password(&text[span.clone()]) {
                scan.add_value(span, self.class.kind());
                return true;
            }
        }
        let in_query = is_tight && matches!(previous, b'?' | b'&');
        let at = at + usize::from(byte(text, at) == b'[' && is_quote(byte(text, at + 1)));
        let value = if in_query { Value::read_in_query(text, at) } else { Value::read(text, at) };
        let is_setting = in_query || previous == b';' || name[0] == b'-' || self.is_upper_case(scan);
        let form = match () {
            () if is_tight && at == after && is_setting => Form::Setting,
            () if value.ends_line(text)
                && (text[sign] == b':' || at == after || chars::has_digit(&text[value.span.clone()])) =>
            {
                Form::Line
            }
            () => Form::Code,
        };
        // A bare `key` or `signature` in hex is far more often a digest than a secret.
        if self.class == Class::Weak
            && !is_tight
            && ALNUM.spells(name)
            && HEX.spells(&text[value.span.clone()])
            && !chars::has_both_cases(&name[1..])
            && value.span.len() != 32
        {
            return true;
        }
        // `key: Linux-cargo-<digest>` is a cache's.
        let mut parts = text[value.span.clone()].rsplit(|&byte| byte == b'-');
        if name == b"key" && parts.next().is_some_and(|last| last.len() >= 32 && HEX.spells(last)) && parts.count() > 1
        {
            return true;
        }
        // A plan shows a change as `"old" -> "new"`.
        if value.is_quoted && starts_with(text, value.outer.end, " -> ") {
            self.quoted(scan, value.outer.end + 4);
        }
        value.offer(scan, self.class, form)
            || self.after_type(scan, sign, at)
            || self.wrapped(scan, at)
            || value.is_quoted
    }

    /// `password: str = "…"`
    fn after_type(&self, scan: &mut Scan<'_>, sign: usize, at: usize) -> bool {
        let end = const { WORD.and(" &'[]<>|?.") }.end(scan.text, at, 32);
        scan.text[sign] != b'=' && byte(scan.text, end) == b'=' && self.quoted(scan, end + 1)
    }

    /// `char password[32] = "…"`, or a property with its accessors.
    fn after_suffix(&self, scan: &mut Scan<'_>, at: usize, suffix: &str) -> bool {
        let sign = skip_blanks(scan.text, at + suffix.len());
        starts_with(scan.text, at, suffix) && byte(scan.text, sign) == b'=' && self.quoted(scan, sign + 1)
    }

    /// `variable "db_password" { default = "…" }`
    fn block_default(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let text = scan.text;
        is_quote(byte(text, self.span.end))
            && (at..chars::forward(text, at, 200, |byte| byte != b'}'))
                .find(|&at| text[at..].starts_with(b" default "))
                .is_some_and(|at| self.value_field(scan, at))
    }

    /// `get("#password").fill("…")`, as a browser test has it.
    fn typed_in(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        [".fill(", ".type(", ".send_keys(", ".sendKeys(", ".setValue("]
            .iter()
            .any(|method| starts_with(scan.text, at, method) && self.quoted(scan, at + method.len()))
    }

    /// `Secret::new("…")`, where the function only wraps a literal.
    fn wrapped(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let text = scan.text;
        let end = const { DOTTED.and(":[]") }.end(text, at + if starts_with(text, at, "new ") { 4 } else { 0 }, 40);
        let wraps = ["string", "str", "some", "from", "new", "secret", "byte", "of", "decode", "fromhex"];
        byte(text, end) == b'(' && wraps.iter().any(|word| chars::ends_with(&text[at..end], word)) && {
            let value = Value::read(text, end + 1);
            value.is_quoted
                && chars::has_digit(&text[value.span.clone()])
                && value.offer(scan, self.class, Form::Quoted)
        }
    }

    /// A YAML block, or a value printed under its label.
    fn on_next_line(&self, scan: &mut Scan<'_>, at: usize, is_block: bool) -> bool {
        let text = scan.text;
        let start = chars::forward(text, at, 80, |byte| byte.is_ascii_whitespace() || byte == b'`');
        let start = start + if text[start..].starts_with(b"- ") { 2 } else { 0 };
        let value = Value::read(text, start);
        if !value.is_quoted && !value.ends_line(text) || byte(text, value.outer.end) == b':' {
            return self.value_field(scan, at);
        }
        let word = &text[value.span.clone()];
        let is_field = const { ALNUM.and("_") }.end(word, 0, MAX_NAME) + 2 < word.len() && word.contains(&b'=');
        let is_likely = is_block || (!is_field && chars::has_digit(word) && chars::is_random(word));
        is_likely && value.offer(scan, self.class, Form::Line)
    }

    /// `<password>…</password>`, or a property list's `<key>Password</key><string>…</string>`.
    fn element(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let text = scan.text;
        let start = chars::forward(text, at, 64, |byte| byte.is_ascii_whitespace());
        let (start, closer) = if starts_with(text, start, "<![CDATA[") { (start + 9, "]]>") } else { (start, "</") };
        let line = chars::forward(text, start, 4 * value::JUDGED, |byte| byte != b'\n');
        let close = (start..line).find(|&at| starts_with(text, at, closer));
        let end = close.or_else(|| starts_with(text, skip_blanks(text, line + 1), closer).then_some(line));
        let is_opening = before(text, self.span.start) != b'/';
        let span = end.map(|end| start..end).filter(|span| is_opening && !text[span.clone()].starts_with(b"<"));
        span.filter(|span| value::is_secret(&text[span.clone()], self.class, Form::Quoted))
            .map(|span| scan.add_value(span, self.class.kind()))
            .is_some()
    }

    /// `<password type="text">…</password>`
    fn after_attributes(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let text = scan.text;
        let tag = const { WORD.and(":") }.start(text, self.span.start, 16);
        before(text, tag) == b'<' && {
            let end = chars::forward(text, at, 200, |byte| !matches!(byte, b'>' | b'\n'));
            byte(text, end) == b'>' && self.element(scan, end + 1)
        }
    }

    /// The name is itself a value, and the secret is in the next field: `name: DB_PASSWORD`, `value: …`.
    fn value_field(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let text = scan.text;
        let at = at + if starts_with(text, at, "</key>") { 6 } else { 0 };
        let at = if starts_with(text, at, "</name>") { at + 7 } else { at };
        if starts_with(text, at, "</td><td>") || starts_with(text, at, "</th><td>") {
            let cell = Value::read(text, at + 9);
            return prose::looks_like_password(&text[cell.span.clone()]) && cell.offer(scan, self.class, Form::Line);
        }
        let field = chars::forward(text, at, 80, |byte| byte <= b' ' || b"\"',+0123456789".contains(&byte));
        if let Some(tag) = ["<string>", "<value>"].iter().find(|tag| starts_with(text, field, tag)) {
            return self.element(scan, field + tag.len());
        }
        let end = ALNUM.end(text, field, 16);
        if !["value", "parametervalue", "default", "content"]
            .iter()
            .any(|name| text[field..end].eq_ignore_ascii_case(name.as_bytes()))
        {
            return false;
        }
        let sign = skip_blanks(text, end + usize::from(is_quote(byte(text, end))));
        matches!(byte(text, sign), b':' | b'=') && self.offer(scan, skip_blanks(text, sign + 1), Form::Line)
    }

    /// `setPassword("…")`, but not `getPassword("prompt")`.
    fn argument(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let value = Value::read(scan.text, at);
        let text = &scan.text[value.span.clone()];
        chars::has_digit(text)
            && !text.contains(&b' ')
            && byte(scan.text, value.outer.end) == b')'
            && self.quoted(scan, at)
    }

    /// `define("DB_PASSWORD", "…")` and `["--token", "…"]`, but not a list of names.
    fn next_argument(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let text = scan.text;
        let start = chars::forward(text, at, 32, |byte| byte.is_ascii_whitespace());
        if value::offer_after_scheme(scan, start) {
            return true;
        }
        let value = Value::read(text, start);
        let word = &text[value.span.clone()];
        let is_call = text[..self.span.start.saturating_sub(1)].ends_with(b"(") && self.is_upper_case(scan);
        let is_likely = prose::looks_like_password(word)
            || chars::is_random(word) && word.len() >= 16
            || (is_call && word.iter().any(u8::is_ascii_lowercase));
        is_likely && byte(text, value.outer.end) != b':' && !word.starts_with(b"-") && self.quoted(scan, start)
    }

    /// `env.TOKEN || "…"`
    fn fallback(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let at = skip_blanks(scan.text, at);
        ["||", "??", "or", "?:"].iter().any(|operator| starts_with(scan.text, at, operator))
            && self.quoted(scan, at + 2)
    }

    /// With only a space between them: a flag, a directive, SQL or a netrc file.
    fn spaced(&self, scan: &mut Scan<'_>, at: usize) -> bool {
        let (text, name) = (scan.text, self.text(scan));
        if starts_with(text, at, "string = ") {
            return self.quoted(scan, at + 8);
        }
        let value = Value::read(text, at);
        let word = &text[value.span.clone()];
        if word.starts_with(b"-") && !chars::is_random(word) || name == b"PASS" {
            return name == b"PASS";
        }
        let earlier = &text[self.span.start.saturating_sub(80)..self.span.start];
        if name == b"password" && contains(earlier, "machine ") && contains(earlier, "login ") {
            return value.offer(scan, self.class, Form::Setting);
        }
        // A router's `username sam secret 0 …`, where the digit says how it is encoded.
        if matches!(name, b"password" | b"secret")
            && contains(chars::line_before(text, self.span.start, 48), "username ")
        {
            let value = if matches!(word, [b'0'..=b'9']) {
                Value::read(text, value.span.end + 1)
            } else {
                Value::read(text, at)
            };
            if prose::looks_like_password(&text[value.span.clone()]) {
                return value.offer(scan, Class::Password, Form::Setting);
            }
        }
        let is_flag = name[0] == b'-';
        let is_directive = is_flag
            || name.contains(&b'_')
            || ["requirepass", "masterauth", "rootpw", "bindpw"].iter().any(|known| name == known.as_bytes());
        if value.is_quoted {
            let is_statement = is_directive
                || self.is_upper_case(scan)
                || byte(text, value.outer.end) == b';'
                || BLANK.spells(chars::line_before(text, self.span.start, 16));
            return is_statement && value.offer(scan, self.class, Form::Quoted);
        }
        let form = if value.ends_line(text) || (is_flag && chars::has_digit(word)) { Form::Line } else { Form::Code };
        is_directive
            && before(text, self.span.start) != b'$'
            && (is_flag || form == Form::Line)
            && value.offer(scan, self.class, form)
    }
}

/// Steps over an anchor or a tag, as in `password: &shared …`.
fn after_yaml_property(text: &[u8], at: usize) -> usize {
    let is_property = matches!(text[at..], [b'&', b'a'..=b'z', ..] | [b'!', b'!', ..]);
    let end = if is_property { const { WORD.and("!") }.end(text, at + 1, 32) } else { at };
    let has_value = end > at && byte(text, end) == b' ' && {
        let value = Value::read(text, end + 1);
        prose::looks_like_password(&text[value.span.clone()])
            && (value.ends_line(text) || is_quote(byte(text, value.span.end)))
    };
    if has_value && !starts_with(text, at, "&mut ") && !starts_with(text, at, "&dyn ") { end + 1 } else { at }
}

/// Whether a variable's value is a credential, and unusual enough to be removed from any text without shredding it.
pub(crate) fn is_secret_variable(name: &str, value: &str) -> bool {
    let value = value.as_bytes();
    let is_distinct = value.len() >= 20
        || chars::is_random(value)
        || (chars::has_letter(value)
            && !value.iter().all(|&byte| byte.is_ascii_alphabetic() || b"_-. ".contains(&byte)));
    // A session's id is in every event, whatever the variable that holds it is called.
    let is_session = contains(name.as_bytes(), "session") && chars::is_uuid(value);
    value.len() >= 8
        && !matches!(name, "PWD" | "OLDPWD")
        && names::classify(name.as_bytes())
            .is_some_and(|class| is_distinct && !is_session && value::is_secret(value, class, Form::Setting))
}
