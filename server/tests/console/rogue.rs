//! A client that does what no library would: it stalls, never reads, or sends nonsense.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::*;

pub struct Rogue(TcpStream);

impl TestApp {
    /// Starts a console under a shell's `ulimit` with these options.
    pub fn limited(config: &str, settings: &str, ulimit: &str) -> Self {
        let script = format!("ulimit {ulimit}; exec \"$0\" serve --listen 127.0.0.1:0");
        Self::wrapped(folder(config, settings), &["sh", "-c", &script])
    }

    pub async fn rogue(&self, sent: &str) -> Rogue {
        let mut socket = TcpStream::connect(self.url.trim_start_matches("http://"))
            .await
            .unwrap();
        // The console may hang up before it has read everything.
        let _ = socket.write_all(sent.as_bytes()).await;
        Rogue(socket)
    }

    /// Announces a body of this length, and sends only `body`.
    pub async fn stalled(&self, key: &str, length: usize, body: &str) -> Rogue {
        let head =
            format!("POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {key}\r\n");
        self.rogue(&format!("{head}Content-Length: {length}\r\n\r\n{body}"))
            .await
    }

    /// Sends a whole message, and reads nothing until it is asked to.
    pub async fn unread(&self, key: &str, body: &str) -> Rogue {
        self.stalled(key, body.len(), body).await
    }
}

impl Rogue {
    /// Waits for the start of the answer. It is empty if the console has hung up.
    pub async fn start_of_answer(&mut self) -> String {
        let mut start = [0; 1000];
        let length = self.0.read(&mut start).await.unwrap_or(0);
        String::from_utf8_lossy(&start[..length]).into_owned()
    }
}

pub fn call_text(tool: &str, arguments: Value) -> String {
    let params = json!({"name": tool, "arguments": arguments});
    json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}).to_string()
}
