//! A partition's name, which is made of its keys and values. Pure.

/// It stands for an empty value.
pub const DEFAULT_PARTITION: &str = "__HIVE_DEFAULT_PARTITION__";

/// Escapes as Hive does.
pub fn partition_name<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let escaped = |text: &str| -> String {
        let is_special = |c: char| c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c);
        text.chars().map(|c| if is_special(c) { format!("%{:02X}", u32::from(c)) } else { c.into() }).collect()
    };
    let pair = |(key, value): (&str, &str)| {
        format!(
            "{}={}",
            escaped(&key.to_lowercase()),
            escaped(if value.is_empty() { DEFAULT_PARTITION } else { value })
        )
    };
    pairs.map(pair).collect::<Vec<_>>().join("/")
}

/// Undoes the escaping in a name such as `day=2026%2F12/kind=a b`.
pub fn partition_values(name: &str) -> Vec<String> {
    let values = name.split('/').map(|pair| pair.split_once('=').map_or(pair, |(_, value)| value));
    values.map(|value| percent_encoding::percent_decode_str(value).decode_utf8_lossy().into_owned()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_give_their_values() {
        assert_eq!(super::partition_values("a=x%2Fy%3A%253A/b=é +%3D"), ["x/y:%3A", "é +="]);
    }
}
