//! Reads a file that may never answer: a named pipe, as secret managers offer, or a lost network disk.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;

const READ_WITHIN: Duration = Duration::from_secs(15);

/// A read cannot be called off. So that retries do not use up the threads, a file gets no further
/// reader while one is stuck.
static STUCK: LazyLock<Mutex<HashMap<PathBuf, JoinHandle<()>>>> = LazyLock::new(Mutex::default);

/// Returns up to `most` bytes. It blocks, but not for good.
pub fn read(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut stuck = STUCK.lock();
    stuck.retain(|_, reader| !reader.is_finished());
    if stuck.contains_key(path) {
        return Err(io::ErrorKind::TimedOut.into());
    }
    drop(stuck);

    let (sender, receiver) = mpsc::channel();
    let own_path = path.to_owned();
    let reader = thread::Builder::new().spawn(move || {
        let mut bytes = Vec::new();
        let read = File::open(own_path).and_then(|file| file.take(most).read_to_end(&mut bytes));
        let _ = sender.send(read.map(|_| bytes));
    })?;
    receiver.recv_timeout(READ_WITHIN).unwrap_or_else(|_| {
        STUCK.lock().insert(path.to_owned(), reader);
        Err(io::ErrorKind::TimedOut.into())
    })
}
