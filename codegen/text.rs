//! Helpers for writing source text.

/// The text of each item, one after the other.
pub fn each<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

pub fn doc_comment(lines: &[&str]) -> String {
    each(lines, |line| format!("/// {line}\n"))
}
