//! Connects the clients on this machine, by editing their own files.

mod connect;
mod disconnect;
mod list;
mod moving;
mod situation;
