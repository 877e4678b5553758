//! The operating system's common failures as codes. English keeps the system's own words.

use std::io::{Error, ErrorKind};

use super::{Code, Message};

const WINDOWS_IN_USE: i32 = 32;

impl Message {
    #[must_use]
    pub fn with_io_error(self, name: &str, error: &Error) -> Self {
        self.with_meaning(name, error, Code::of_io_error(error).map(Self::from))
    }
}

impl Code {
    pub fn of_io_error(error: &Error) -> Option<Self> {
        Some(match error.kind() {
            _ if cfg!(windows) && error.raw_os_error() == Some(WINDOWS_IN_USE) => Self::FileInUse,
            ErrorKind::ConnectionRefused => Self::ConnectionRefused,
            ErrorKind::ConnectionReset | ErrorKind::ConnectionAborted => Self::ConnectionReset,
            ErrorKind::BrokenPipe | ErrorKind::UnexpectedEof => Self::ConnectionClosed,
            ErrorKind::TimedOut => Self::TimedOut,
            ErrorKind::HostUnreachable | ErrorKind::NetworkUnreachable => Self::NoRoute,
            ErrorKind::PermissionDenied => Self::PermissionDenied,
            ErrorKind::NotFound => Self::NoSuchFile,
            ErrorKind::IsADirectory => Self::IsFolder,
            ErrorKind::NotADirectory => Self::NotFolder,
            ErrorKind::StorageFull | ErrorKind::QuotaExceeded => Self::DiskFull,
            ErrorKind::ReadOnlyFilesystem => Self::DiskReadOnly,
            _ if is_failed_lookup(error) => Self::HostNotFound,
            _ => return None,
        })
    }
}

/// The standard library has no kind for this: Unix gets a sentence, and Windows a number.
fn is_failed_lookup(error: &Error) -> bool {
    const WINDOWS_HOST_NOT_FOUND: i32 = 11001;
    error.to_string().starts_with("failed to lookup address")
        || error.raw_os_error() == Some(WINDOWS_HOST_NOT_FOUND)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Language;

    #[test]
    fn english_keeps_the_systems_words_and_chinese_gets_ours() {
        let cases = [
            (
                Error::new(ErrorKind::PermissionDenied, "Access is denied."),
                "没有权限",
            ),
            (
                Error::new(ErrorKind::TimedOut, "deadline has elapsed"),
                "连接超时",
            ),
            (
                Error::other("failed to lookup address information: Name or service not known"),
                "无法解析主机名",
            ),
            (Error::other("something rare"), "something rare"),
        ];
        for (error, chinese) in cases {
            let message = Code::Unreachable
                .with("host", "h")
                .with_io_error("cause", &error);
            assert_eq!(message.to_string(), format!("Cannot reach h: {error}"));
            assert_eq!(
                message.text(Language::Chinese),
                format!("无法连接 h：{chinese}")
            );
        }
    }
}
