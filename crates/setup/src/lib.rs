//! Wires hooktrail into the settings of each harness (internal).
