//! Text for fields of bounded size.

/// At most `bytes` of `text`, ending in an ellipsis if some was cut.
pub fn clip(text: &str, bytes: usize) -> String {
    match bytes.checked_sub('…'.len_utf8()) {
        _ if text.len() <= bytes => text.to_owned(),
        Some(room) => format!("{}…", &text[..text.floor_char_boundary(room)]),
        None => String::new(),
    }
}

/// Whether Kubernetes would take this for a resource's name. Any other text must not go into a request's path.
pub fn is_resource_name(text: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 253
        && text.starts_with(is_plain)
        && text.ends_with(is_plain)
        && text.chars().all(|c| is_plain(c) || c == '-' || c == '.')
}

#[cfg(test)]
mod tests {
    #[test]
    fn clipping_respects_the_bound_and_characters() {
        assert_eq!([8, 7, 6, 2].map(|bytes| super::clip("éééé", bytes)), ["éééé", "éé…", "é…", ""]);
    }
}
