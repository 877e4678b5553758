use std::io::{self, Write};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::sync::mpsc;

use crate::server::Server;

pub async fn serve(server: Arc<Server>) -> io::Result<()> {
    #[cfg(unix)]
    let _ignored = server
        .script
        .stubborn
        .then(|| tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate()));
    if let Some(banner) = &server.script.banner {
        println!("{banner}");
    }
    let (out, mut outgoing) = mpsc::unbounded_channel();
    if !server.script.modern {
        server.listeners.lock().push((out.clone(), Value::Null));
    }
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    loop {
        tokio::select! {
            Some(message) = outgoing.recv() => io::stdout().write_all((message + "\n").as_bytes())?,
            line = lines.next_line() => match line? {
                Some(line) => {
                    server.receive(&serde_json::from_str(&line)?, Value::Null, out.clone());
                }
                None => break,
            },
        }
    }
    if server.script.stubborn {
        tokio::time::sleep(Duration::from_secs(120)).await;
    }
    Ok(())
}
