//! Helpers for writing source text.

/// The text of each item, one after the other.
pub fn each<T>(items: impl IntoIterator<Item = T>, text: impl FnMut(T) -> String) -> String {
    items.into_iter().map(text).collect()
}

pub fn doc_comment(lines: &[&str]) -> String {
    each(lines, |line| format!("/// {line}\n"))
}

/// `GemmBatched` becomes `gemm_batched`.
pub fn snake_case(name: &str) -> String {
    each(name.char_indices(), |(position, letter)| {
        let separator = if letter.is_uppercase() && position > 0 { "_" } else { "" };
        format!("{separator}{}", letter.to_ascii_lowercase())
    })
}
