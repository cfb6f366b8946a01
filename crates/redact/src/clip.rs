//! Cuts the middle out of long text.

/// Keeps about `limit` bytes of `text`, a third from its head and the rest from its tail. Returns the bytes cut.
pub(crate) fn clip(text: &mut String, limit: usize) -> usize {
    if text.len() <= limit + 32 {
        return 0;
    }
    let (head, tail) = (text.floor_char_boundary(limit / 3), text.ceil_char_boundary(text.len() - limit * 2 / 3));
    text.replace_range(head..tail, &format!("\n[… {} bytes clipped …]\n", tail - head));
    tail - head
}
