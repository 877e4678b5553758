//! Overwrites one file, beside programs that write it without a lock.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::Duration;

use crate::lease;
use crate::toml::parse_value;

/// Long enough for a program that has begun to write the file to finish.
const SETTLE: Duration = Duration::from_millis(20);
const MOST_REPAIRS: usize = 5;

/// A file that is open for writing, and closed to others if the system can do that.
pub struct Held {
    file: File,
    is_leased: bool,
}

impl Held {
    /// Until this is dropped, we must not open the file again either: we would wait for our own lease.
    pub fn new(file: File) -> Self {
        Self {
            is_leased: lease::take(&file),
            file,
        }
    }

    pub fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        self.file.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Grows the file first, so that a full disk fails before anything is overwritten, and pads with newlines, so
    /// that a reader finds valid TOML between any two calls.
    pub fn write(&mut self, text: &str) -> io::Result<()> {
        let length =
            usize::try_from(self.file.seek(SeekFrom::End(0))?).map_err(io::Error::other)?;
        self.file
            .write_all(&vec![b'\n'; text.len().saturating_sub(length)])?;
        let mut padded = text.as_bytes().to_vec();
        padded.resize(length.max(text.len()), b'\n');
        self.file.rewind()?;
        self.file.write_all(&padded)?;
        self.file.set_len(text.len() as u64)?;
        self.file.sync_data()
    }

    /// Without a lease, another program may have written at the same time. A valid file is left as that program
    /// made it. A torn one is given to `keep`, and `text` is written again. False if it was torn every time.
    pub fn repair(&mut self, text: &str, keep: &mut dyn FnMut(String)) -> io::Result<bool> {
        if self.is_leased {
            return Ok(true);
        }
        for _ in 0..MOST_REPAIRS {
            std::thread::sleep(SETTLE);
            let bytes = self.read()?;
            let found = String::from_utf8_lossy(&bytes);
            if found == text || parse_value(&found).is_ok() {
                return Ok(true);
            }
            keep(found.into_owned());
            std::thread::sleep(SETTLE);
            // If it has changed again, it was only half written.
            if self.read()? == bytes {
                self.write(text)?;
            }
        }
        Ok(false)
    }
}

impl Drop for Held {
    /// Closing alone would leave the lease with any copy of the descriptor.
    fn drop(&mut self) {
        if self.is_leased {
            lease::release(&self.file);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use system::open_private;

    use super::*;

    #[test]
    #[cfg(target_os = "linux")]
    fn a_lease_keeps_a_rival_out_and_its_signal_does_not_kill_us() {
        use std::os::unix::fs::OpenOptionsExt;
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        let rival = || {
            File::options()
                .write(true)
                .truncate(true)
                .custom_flags(libc::O_NONBLOCK)
                .open(&path)
        };
        let mut held = Held::new(open_private(&path).unwrap());
        held.write("a = 1\n").unwrap();
        assert_eq!(rival().unwrap_err().kind(), io::ErrorKind::WouldBlock);
        assert_eq!(held.read().unwrap(), b"a = 1\n");
        drop(held);
        rival().unwrap();
    }

    #[test]
    fn without_a_lease_a_torn_file_is_kept_and_repaired_and_a_valid_one_is_left() {
        let ours = "count = 1\nname = \"longer\"\n";
        let torn = "count = 2\nname = \"a\"\nger\"\n";
        let valid = "count = 2\nname = \"a\"\n";
        for (rivals, expected, expected_kept) in [(torn, ours, vec![torn]), (valid, valid, vec![])]
        {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("file");
            let _defeats_the_lease = open_private(&path).unwrap();
            let mut held = Held::new(open_private(&path).unwrap());
            held.write(ours).unwrap();
            fs::write(&path, rivals).unwrap();

            let mut kept = Vec::new();
            assert!(held.repair(ours, &mut |text| kept.push(text)).unwrap());
            assert_eq!(fs::read_to_string(&path).unwrap(), expected);
            assert_eq!(kept, expected_kept);
        }
    }
}
