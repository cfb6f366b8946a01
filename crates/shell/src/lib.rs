//! Splits a shell command line into its simple commands, without running or expanding anything.
//!
//! Internal to hooktrail: redaction uses it to see which files a command names, and the projector to find test runs
//! and commits. It accepts any text, since a clipped or redacted command need not be valid shell.
//!
//! ```
//! use shell::Joint;
//!
//! let commands = shell::parse("cd 'my app' && CI=1 npm test 2>&1 | tail");
//! assert_eq!(commands[0].words, ["cd", "my app"]);
//! assert_eq!((commands[1].program(), commands[1].then), ("npm", Joint::Pipe));
//! ```

use std::mem::take;
use std::ops::Range;
use std::str::Chars;

/// How much of a line is split. A command of two bytes takes hundreds once it is.
pub const MAX_BYTES: usize = 1 << 20;
/// How deep `sh -c` scripts are followed.
const MAX_DEPTH: usize = 4;
const KEYWORDS: [&str; 12] = ["if", "then", "elif", "else", "fi", "while", "until", "do", "done", "{", "}", "time"];
const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];

/// One simple command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The `NAME=value` words in front.
    pub assignments: Vec<String>,
    /// The program and its arguments, unquoted. A substitution inside double quotes stays as written.
    pub words: Vec<String>,
    /// The files that its streams are redirected from or to.
    pub redirects: Vec<String>,
    /// The body of its here-document.
    pub here_document: Option<String>,
    /// What joins it to the next command.
    pub then: Joint,
    /// Where its assignments and words are in the line. Inside `sh -c` it is the place of that whole command.
    pub span: Range<usize>,
}

/// What follows a command.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Joint {
    /// `;`, a new line or the end.
    #[default]
    Sequence,
    /// `&&`
    And,
    /// `||`
    Or,
    /// `|`
    Pipe,
    /// `&`
    Background,
}

impl Command {
    /// The program's name without its folder or `.exe`; empty if there is none.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| program_name(word))
    }

    /// The script of `bash -c SCRIPT` and its like.
    fn script(&self) -> Option<&str> {
        let is_script_flag = |word: &str| word.starts_with('-') && !word.starts_with("--") && word.ends_with('c');
        let pair = self.words.windows(2).find(|pair| is_script_flag(&pair[0]))?;
        SHELLS.contains(&self.program()).then_some(&pair[1])
    }
}

/// A program's name without its folder or `.exe`.
pub fn program_name(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    name.strip_suffix(".exe").unwrap_or(name)
}

/// The simple commands in the first [`MAX_BYTES`] of `line`, in the order written, with `sh -c` scripts opened.
pub fn parse(line: &str) -> Vec<Command> {
    parse_at(&line[..line.floor_char_boundary(MAX_BYTES)], 0)
}

fn parse_at(line: &str, depth: usize) -> Vec<Command> {
    let mut commands = Vec::new();
    for command in Splitter::new(line).run() {
        let mut inner = command.script().filter(|_| depth < MAX_DEPTH).map_or(Vec::new(), |s| parse_at(s, depth + 1));
        inner.iter_mut().for_each(|nested| nested.span = command.span.clone());
        match inner.last_mut() {
            Some(last) => {
                last.then = command.then;
                last.redirects.extend(command.redirects);
                commands.append(&mut inner);
            }
            None => commands.push(command),
        }
    }
    commands
}

/// What the word being read will be.
#[derive(Clone, Copy, Default, PartialEq)]
enum Role {
    #[default]
    Argument,
    File,
    Descriptor,
    Delimiter,
}

/// Like `Peekable`, which cannot say how far it has come.
struct Cursor<'a>(Chars<'a>);

impl Iterator for Cursor<'_> {
    type Item = char;

    fn next(&mut self) -> Option<char> {
        self.0.next()
    }
}

impl<'a> Cursor<'a> {
    fn peek(&self) -> Option<char> {
        self.0.clone().next()
    }

    fn next_if(&mut self, wanted: impl FnOnce(&char) -> bool) -> Option<char> {
        self.peek().filter(wanted).and_then(|_| self.next())
    }

    /// The text up to the next ASCII character that is a stop.
    fn until(&mut self, is_stop: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.0.as_str();
        let (taken, rest) = rest.split_at(rest.bytes().position(is_stop).unwrap_or(rest.len()));
        self.0 = rest.chars();
        taken
    }

    /// The text up to the next `stop`, which is passed over.
    fn through(&mut self, stop: u8) -> &'a str {
        let taken = self.until(|byte| byte == stop);
        self.next();
        taken
    }
}

struct Splitter<'a> {
    chars: Cursor<'a>,
    len: usize,
    /// Where the word being read is.
    span: Range<usize>,
    done: Vec<Command>,
    command: Command,
    word: Option<String>,
    role: Role,
    /// Here-documents that begin on the next line: the index of the command, and the closing word.
    documents: Vec<(usize, String)>,
}

impl<'a> Splitter<'a> {
    fn new(line: &'a str) -> Self {
        Self {
            chars: Cursor(line.chars()),
            len: line.len(),
            span: 0..0,
            done: Vec::new(),
            command: Command::default(),
            word: None,
            role: Role::Argument,
            documents: Vec::new(),
        }
    }

    fn run(mut self) -> Vec<Command> {
        while let Some(c) = self.chars.next() {
            match c {
                ' ' | '\t' | '\r' => self.end_word(),
                '\n' => {
                    self.end_command(Joint::Sequence);
                    self.read_documents();
                }
                '#' if self.word.is_none() => while self.chars.next_if(|&c| c != '\n').is_some() {},
                '\\' => match self.chars.next() {
                    Some('\n') | None => {}
                    // Kept before a letter, where it is far more often a Windows path than an escape.
                    Some(next) if next.is_alphanumeric() || next == '.' => self.word().extend(['\\', next]),
                    Some(next) => self.word().push(next),
                },
                '\'' => {
                    let quoted = self.chars.through(b'\'');
                    self.word().push_str(quoted);
                }
                '"' => self.read_double_quoted(),
                '&' if self.eat('&') => self.end_command(Joint::And),
                '&' if self.chars.peek() == Some('>') => self.end_word(),
                '&' => self.end_command(Joint::Background),
                '|' if self.eat('|') => self.end_command(Joint::Or),
                '|' => {
                    self.eat('&');
                    self.end_command(Joint::Pipe);
                }
                '$' if self.chars.peek() == Some('(') => {}
                ';' | '(' | ')' | '`' => self.end_command(Joint::Sequence),
                '<' | '>' => self.start_redirect(c),
                _ => {
                    let plain =
                        self.chars.until(|byte| matches!(byte, 0..=b')' | b';' | b'<' | b'>' | b'\\' | b'`' | b'|'));
                    let word = self.word();
                    word.reserve(c.len_utf8() + plain.len());
                    word.push(c);
                    word.push_str(plain);
                }
            }
            self.span.end = self.len - self.chars.0.as_str().len();
            if self.word.is_none() {
                self.span.start = self.span.end;
            }
        }
        self.end_command(Joint::Sequence);
        self.done
    }

    fn eat(&mut self, wanted: char) -> bool {
        self.chars.next_if(|&c| c == wanted).is_some()
    }

    fn word(&mut self) -> &mut String {
        self.word.get_or_insert_default()
    }

    fn read_double_quoted(&mut self) {
        let mut text = self.word.take().unwrap_or_default();
        // Quotes inside `$(…)` do not end the string.
        let mut depth = 0_usize;
        while let Some(c) = self.chars.next() {
            match c {
                '"' if depth == 0 => break,
                '\\' if depth == 0 => text.push(self.chars.next_if(|c| "\"\\$`".contains(*c)).unwrap_or(c)),
                _ => {
                    match c {
                        '(' if depth > 0 || text.ends_with('$') => depth += 1,
                        ')' => depth = depth.saturating_sub(1),
                        _ => {}
                    }
                    text.push(c);
                    text.push_str(self.chars.until(|byte| matches!(byte, b'"' | b'\\' | b'(' | b')')));
                }
            }
        }
        self.word = Some(text);
    }

    fn start_redirect(&mut self, arrow: char) {
        self.word.take_if(|word| word.len() == 1 && word.as_bytes()[0].is_ascii_digit());
        self.end_word();
        let doubled = self.eat(arrow);
        self.role = if arrow == '<' && doubled {
            self.eat('-');
            if self.eat('<') { Role::Argument } else { Role::Delimiter }
        } else if self.eat('&') {
            Role::Descriptor
        } else {
            Role::File
        };
    }

    fn read_documents(&mut self) {
        for (index, delimiter) in take(&mut self.documents) {
            let mut body = String::new();
            while self.chars.peek().is_some() {
                let line = self.chars.through(b'\n');
                if line.trim() == delimiter {
                    break;
                }
                body.extend([line, "\n"]);
            }
            if let Some(command) = self.done.get_mut(index) {
                command.here_document = Some(body);
            }
        }
    }

    fn end_word(&mut self) {
        let Some(word) = self.word.take() else { return };
        let first = self.command.words.is_empty();
        let role = take(&mut self.role);
        let is_keyword = first && KEYWORDS.contains(&word.as_str());
        if role == Role::Argument && !is_keyword {
            let span = &mut self.command.span;
            *span = if span.end == 0 { self.span.start } else { span.start }..self.span.end;
        }
        match role {
            Role::File => self.command.redirects.push(word),
            Role::Descriptor => {}
            Role::Delimiter => self.documents.push((self.done.len(), word)),
            Role::Argument if is_keyword => {}
            Role::Argument if first && is_assignment(&word) => self.command.assignments.push(word),
            Role::Argument => self.command.words.push(word),
        }
    }

    fn end_command(&mut self, then: Joint) {
        self.end_word();
        self.role = Role::Argument;
        if self.command != Command::default() {
            self.done.push(Command { then, ..take(&mut self.command) });
        } else if let Some(last) = self.done.last_mut().filter(|_| then != Joint::Sequence) {
            // An operator after a closing bracket joins the group's last command.
            last.then = then;
        }
    }
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| {
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    })
}
