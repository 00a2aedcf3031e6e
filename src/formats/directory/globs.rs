//! Refuses a location that engines take for a pattern, so that its files lie outside the directory of that name.

use crate::fault::PROTECT_OTHERWISE;
use crate::fault::{Kind, Outcomes, Result};
use crate::site::locations::Place;
use crate::storage::{Storage, Uri};
use futures::TryStreamExt;
use regex::Regex;

/// The first name in a path that Hadoop's syntax gives a meaning.
struct Glob {
    parent: Uri,
    name: String,
    /// `None` where it cannot be told what it matches.
    matcher: Option<Regex>,
}

impl Glob {
    /// The path of a root is the policy's own, and is taken literally.
    fn find(place: &Place) -> Option<Self> {
        let names: Vec<_> = place.tree.key.strip_suffix('/')?.split('/').skip(1).collect();
        let is_pattern = |(at, name): (usize, &&str)| {
            name.contains(['*', '?', '[', '{', '\\']) || (name.ends_with(',') && at + 1 < names.len())
        };
        let at = names.iter().enumerate().position(is_pattern)?;
        let parent = std::iter::successors(Some(place.primary.clone()), Uri::parent).nth(names.len() - at)?;
        Some(Self { parent, name: names[at].to_owned(), matcher: matcher(names[at]) })
    }

    fn matches_another(&self, name: &str) -> bool {
        name != self.name && self.matcher.as_ref().is_some_and(|matcher| matcher.is_match(name))
    }
}

fn matcher(glob: &str) -> Option<Regex> {
    let (mut pattern, mut in_set, mut braces) = (String::new(), false, 0_usize);
    let mut letters = glob.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '\\' => pattern += &regex::escape(&letters.next()?.to_string()),
            '!' | '^' if in_set && pattern.ends_with('[') => pattern.push('^'),
            '-' if in_set => pattern.push('-'),
            '[' | ']' if in_set == (letter == ']') => {
                in_set = !in_set;
                pattern.push(letter);
            }
            '*' if !in_set => pattern += ".*",
            '?' if !in_set => pattern.push('.'),
            '{' if !in_set => (braces, pattern) = (braces + 1, pattern + "(?:"),
            '}' if !in_set && braces > 0 => (braces, pattern) = (braces - 1, pattern + ")"),
            ',' if !in_set && braces > 0 => pattern.push('|'),
            // Outside braces, a comma ends one of several paths.
            ',' if !in_set => return None,
            _ => pattern += &regex::escape(&letter.to_string()),
        }
    }
    Regex::new(&format!("^{pattern}$")).ok()
}

/// A directory may really have such a name, and then it is ordinary. Any other location costs no request.
pub async fn check(storage: &Storage, place: &Place) -> Result<()> {
    let Some(glob) = Glob::find(place) else { return Ok(()) };
    let has_files = storage.list(&place.primary).try_any(async |entry| !entry.is_directory()).await?;
    let reaches_further = if has_files {
        let siblings = storage.at(&glob.parent)?.subdirectories(&glob.parent).await.found()?;
        siblings.iter().flatten().any(|name| glob.matches_another(name))
    } else if glob.matcher.is_none() || place.tree.key.contains(['*', '?']) {
        true
    } else {
        let matches = |path: &str| path.split('/').next().is_some_and(|name| glob.matches_another(name));
        storage.list(&glob.parent).try_any(async |entry| matches(&entry.path)).await?
    };
    if !reaches_further {
        return Ok(());
    }
    Err(Kind::Unsupported.because(format!(
        "the location {} is a pattern, and the files that it matches are not replicated; \
         give it a plain directory, or {PROTECT_OTHERWISE}",
        place.primary
    )))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::site::locations::Tree;
    use crate::testing::scratch_storage;

    #[tokio::test]
    async fn a_name_is_a_pattern_unless_it_reaches_only_the_directory_of_that_name() {
        let (directory, storage, root) = scratch_storage();
        for file in ["2024-01/a.json", "t[x]/f", "why?/f", "u[12]/f", "u1/f", "csv/part-1", "a,/b/f", "p=%5B1%5D/f"] {
            let path = directory.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "").unwrap();
        }
        let is_plain = async |path: &str| {
            let tree = Tree { key: format!("external/{path}/"), detour: None };
            check(&storage, &Place { tree, primary: root.join(path), standby: root.clone() }).await.is_ok()
        };
        for path in ["2024-01", "absent", "t[x]", "why?", "empty[0]", "a,/b", "p=%5B1%5D"] {
            assert!(is_plain(path).await, "{path}");
        }
        for path in [
            "2024-*/*.json",
            "none-*",
            "2024-{01,02}",
            "{csv/a,b}",
            "csv/part-[0-9]",
            "u[12]",
            "u[!2]",
            "csv,/x",
            r"c\sv",
        ] {
            assert!(!is_plain(path).await, "{path}");
        }
    }
}
