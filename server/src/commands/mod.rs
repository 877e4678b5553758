pub mod check;
pub mod edit;
pub mod example_server;
pub mod export;
pub mod import;
mod print;
pub mod serve;
pub mod services;
pub mod stdio;
pub mod tools;

use print::{print_json, print_table, print_text};

/// One thread: relaying is mostly waiting, and handing each call between threads costs more than the work does.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(work);
    // Waiting would hang on a read of stdin.
    runtime.shutdown_background();
    result
}

fn from_terminal() -> api::Write {
    api::Write {
        origin: model::api::Origin::Terminal,
        ..api::Write::default()
    }
}
