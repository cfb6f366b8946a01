//! Splitting command lines.

mod parse;
