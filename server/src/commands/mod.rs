pub mod check;
pub mod example_server;
pub mod serve;
