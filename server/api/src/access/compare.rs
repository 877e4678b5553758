//! Compares secrets in a time that tells nothing of where they differ.

use subtle::ConstantTimeEq;

pub fn equal(a: &str, b: &str) -> bool {
    a.as_bytes().ct_eq(b.as_bytes()).into()
}
