//! The real binary, against real processes and sockets on loopback.
#![cfg(unix)]

mod access;
mod agent;
mod connections;
mod control;
mod discovery;
mod editing;
mod harness;
mod hosting;
mod importing;
mod input;
mod names;
mod oauth;
mod relaying;
