pub mod connect;
pub mod manage;
pub mod panel;
pub mod playground;
pub mod service;
pub mod sign_in;
pub mod tools;
