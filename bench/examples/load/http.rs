use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use crate::{Options, REPLY_TIMEOUT, Result};

/// One HTTP/1.1 connection. Reading from it yields the body of the current response.
pub struct Http {
    socket: BufReader<TcpStream>,
    /// Bytes left in the body, or in the current chunk.
    remaining: usize,
    more_chunks: bool,
    pub closing: bool,
    pub event_stream: bool,
    pub session_id: Option<String>,
}

impl Http {
    pub fn connect(options: &Options) -> Result<Self> {
        let socket = TcpStream::connect(&options.host)?;
        let timeout = Some(options.duration.max(REPLY_TIMEOUT));
        socket.set_nodelay(true)?;
        socket.set_read_timeout(timeout)?;
        socket.set_write_timeout(timeout)?;
        Ok(Self {
            socket: BufReader::with_capacity(1 << 16, socket),
            remaining: 0,
            more_chunks: false,
            closing: false,
            event_stream: false,
            session_id: None,
        })
    }

    fn line(&mut self) -> io::Result<String> {
        let mut line = String::new();
        if self.socket.read_line(&mut line)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        line.truncate(line.trim_end().len());
        Ok(line)
    }

    /// Sends a request in one write and reads the head of its response.
    pub fn exchange(&mut self, head: &str, body: &str) -> Result<()> {
        let request = format!("{head}Content-Length: {}\r\n\r\n{body}", body.len());
        self.socket.get_mut().write_all(request.as_bytes())?;
        let status = self.line()?;
        let mut length = None;
        self.event_stream = false;
        while let Some((name, value)) = self.line()?.split_once(':') {
            let value = value.trim();
            match name.to_ascii_lowercase().as_str() {
                "content-length" => length = Some(value.parse()?),
                "transfer-encoding" => (self.more_chunks, length) = (true, Some(0)),
                "connection" => self.closing = value.eq_ignore_ascii_case("close"),
                "content-type" => self.event_stream = value.starts_with("text/event-stream"),
                "mcp-session-id" => self.session_id = Some(value.into()),
                _ => {}
            }
        }
        self.remaining = length.unwrap_or(if self.closing { usize::MAX } else { 0 });
        if status.starts_with("HTTP/1.1 2") {
            Ok(())
        } else {
            Err(status.into())
        }
    }

    /// The data of the next server-sent event that has any.
    pub fn event(&mut self) -> Result<String> {
        let (mut data, mut line) = (String::new(), String::new());
        while self.read_line(&mut line)? > 0 {
            if let Some(part) = line.strip_prefix("data:") {
                data.push_str(part.trim());
            } else if line.trim().is_empty() && !data.is_empty() {
                return Ok(data);
            }
            line.clear();
        }
        Err("event stream ended without a reply".into())
    }
}

impl BufRead for Http {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.remaining == 0 && self.more_chunks {
            let line = self.line()?;
            if line.is_empty() {
                continue; // the end of the previous chunk
            }
            let size = line.split(';').next().unwrap_or("");
            self.remaining = usize::from_str_radix(size, 16).map_err(io::Error::other)?;
            if self.remaining == 0 {
                self.more_chunks = false;
                while !self.line()?.is_empty() {}
            }
        }
        if self.remaining == 0 {
            return Ok(&[]);
        }
        let buffer = self.socket.fill_buf()?;
        Ok(&buffer[..buffer.len().min(self.remaining)])
    }

    fn consume(&mut self, amount: usize) {
        self.remaining -= amount;
        self.socket.consume(amount);
    }
}

impl Read for Http {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let amount = self.fill_buf()?.read(into)?;
        self.consume(amount);
        Ok(amount)
    }
}
