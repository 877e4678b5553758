pub mod connect;
pub mod manage;
pub mod panel;
pub mod service;
pub mod sign_in;
