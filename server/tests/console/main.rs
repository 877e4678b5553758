//! The real binary, against real processes and sockets on loopback.
#![cfg(unix)]

mod access;
mod connections;
mod editing;
mod harness;
