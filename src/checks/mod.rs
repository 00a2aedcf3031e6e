//! Checks that span the layers.

#[cfg(test)]
mod format_tests;
mod formats;
#[cfg(test)]
mod layers;
#[cfg(test)]
mod manual;
mod parsers;
