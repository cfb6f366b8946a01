"""One module for each suite that `cargo xtask e2e` lists."""
