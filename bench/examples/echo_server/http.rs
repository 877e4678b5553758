//! The same answers over HTTP, with a thread for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;

pub fn serve(port: u16, tools: &str) -> io::Result<()> {
    let (listener, events) = (TcpListener::bind(("127.0.0.1", port))?, &Mutex::new(None));
    std::thread::scope(|scope| {
        for socket in listener.incoming().flatten() {
            scope.spawn(move || attend(socket, tools, events));
        }
    });
    Ok(())
}

/// `events` is the stream of the one SSE client.
fn attend(mut socket: TcpStream, tools: &str, events: &Mutex<Option<TcpStream>>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut input = BufReader::new(socket.try_clone()?);
    loop {
        let head: Vec<_> = (&mut input)
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty())
            .collect();
        let Some((target, _)) = head.first().and_then(|line| line.rsplit_once(' ')) else {
            return Ok(());
        };
        let length = head.iter().find_map(|line| {
            line.to_lowercase()
                .strip_prefix("content-length: ")?
                .parse()
                .ok()
        });
        let (request, mut reply) = (
            io::read_to_string((&mut input).take(length.unwrap_or(0)))?,
            Vec::new(),
        );
        crate::answer(&request, tools, &mut reply)?;
        let mut events = events.lock().expect("no thread panics");
        let status = match (target, &mut *events) {
            ("GET /sse", _) => {
                *events = Some(socket.try_clone()?);
                return socket.write_all(
                    b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\nevent: endpoint\ndata: /message\n\n",
                );
            }
            ("POST /message", Some(stream)) if !reply.is_empty() => {
                stream.write_all(&[b"data: ", &std::mem::take(&mut reply)[..], b"\n"].concat())?;
                202
            }
            ("GET /mcp", _) => 405,
            _ if reply.is_empty() => 202,
            _ => 200,
        };
        drop(events);
        let head = format!(
            "HTTP/1.1 {status} -\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n",
            reply.len()
        );
        socket.write_all(&[head.as_bytes(), &reply].concat())?;
    }
}
