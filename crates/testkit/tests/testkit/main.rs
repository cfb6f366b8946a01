//! The leak check, tried against each place where text can hide.
#![allow(clippy::unwrap_used)]

mod leaks;
