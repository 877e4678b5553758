//! The real binary, against real processes and sockets on loopback.
#![cfg(unix)]

mod access;
mod agent;
mod anywhere;
mod at_login;
mod carrying;
mod clients;
mod connections;
mod control;
mod discovery;
mod docs;
mod editing;
mod files;
mod harness;
mod history;
mod hosting;
mod importing;
mod input;
mod insight;
mod instances;
mod layout;
mod misbehaving;
mod names;
mod oauth;
mod offers;
mod processes;
mod questions;
mod relaying;
mod renaming;
mod roots;
mod routing;
mod secrets;
mod sessions;
mod sloppy;
mod soak;
mod terminal;
