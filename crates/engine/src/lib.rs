//! The operations of hooktrail: import, flush, recall and upkeep.
