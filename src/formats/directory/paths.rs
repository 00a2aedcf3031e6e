//! What a path says about a file in a table's directory. Pure.

use crate::storage::FileMeta;

/// What writers keep beside a table's files until they commit.
const SCRATCH: [&str; 8] =
    [".hive-staging", ".spark-staging", "_temporary", "_tmp.", "_task_tmp.", "__magic", "_SCRATCH", "_DYN"];

/// A partition's directory is data, whatever its name starts with.
pub fn is_scratch(path: &str) -> bool {
    let directories = path.rsplit_once('/').map_or("", |(directories, _)| directories);
    directories.split('/').any(|name| !name.contains('=') && SCRATCH.iter().any(|prefix| name.starts_with(prefix)))
}

/// The directory's key and the file's name, unless it is no file that can hold rows. Writers' markers come and go.
pub fn with_rows<'k>(key: &'k str, meta: &FileMeta) -> Option<(&'k str, &'k str)> {
    let (directory, name) = key.split_at(key.rfind('/')? + 1);
    (meta.size > 0 && !name.is_empty() && !name.starts_with(['.', '_'])).then_some((directory, name))
}

/// The leading `key=value` directories of a path.
pub fn partition_of(path: &str) -> &str {
    let directories = path.split_inclusive('/').take_while(|name| name.ends_with('/') && name.contains('='));
    &path[..directories.map(str::len).sum()]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_writers_directories_are_scratch() {
        for path in [".hive-staging_hive_1/-ext-10000/0", "p=1/_temporary/", "__magic_job-1/x"] {
            assert!(is_scratch(path), "{path}");
        }
        for path in ["_SUCCESS", "_temporary.txt", "_temporary=yes/f", ".hidden/f", "p=_temporary/f", ""] {
            assert!(!is_scratch(path), "{path}");
        }
    }
}
