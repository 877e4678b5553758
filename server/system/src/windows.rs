//! The calls to Windows for which the standard library has no counterpart.
#![expect(unsafe_code, reason = "Windows has only a C interface for these")]

use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, LocalFree};
use windows_sys::Win32::Globalization::{CP_OEMCP, MultiByteToWideChar};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, SDDL_REVISION_1,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, PROTECTED_DACL_SECURITY_INFORMATION,
    SetFileSecurityW, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

pub fn from_code_page(bytes: &[u8]) -> String {
    let length = i32::try_from(bytes.len()).unwrap_or_default();
    // No code page makes more than one UTF-16 unit of a byte.
    let mut wide = vec![0; bytes.len()];
    // SAFETY: both buffers have at least `length` items.
    let written = unsafe {
        MultiByteToWideChar(
            CP_OEMCP,
            0,
            bytes.as_ptr(),
            length,
            wide.as_mut_ptr(),
            length,
        )
    };
    wide.truncate(written.unsigned_abs() as usize);
    String::from_utf16_lossy(&wide)
}

/// Gives this user all access and nobody else any, whatever the folder above allows.
pub fn restrict_to_user(path: &Path) -> io::Result<()> {
    let rule = format!("D:P(A;OICI;FA;;;{})\0", user_id()?);
    let rule: Vec<u16> = rule.encode_utf16().collect();
    let path: Vec<u16> = path.as_os_str().encode_wide().chain([0]).collect();
    let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    let mut descriptor = null_mut();
    // SAFETY: both texts end in a zero, and the descriptor is freed after its one use.
    let outcome = unsafe {
        succeeded(ConvertStringSecurityDescriptorToSecurityDescriptorW(
            rule.as_ptr(),
            SDDL_REVISION_1,
            &raw mut descriptor,
            null_mut(),
        ))?;
        let outcome = succeeded(SetFileSecurityW(path.as_ptr(), parts, descriptor));
        LocalFree(descriptor);
        outcome
    };
    let code = outcome.as_ref().err().and_then(io::Error::raw_os_error);
    match code.map(i32::unsigned_abs) {
        // A FAT drive knows no owners.
        Some(ERROR_NOT_SUPPORTED | ERROR_INVALID_FUNCTION) => Ok(()),
        _ => outcome,
    }
}

/// The user is named, and not "the owner": what an elevated program makes is owned by the administrators.
fn user_id() -> io::Result<String> {
    // This is aligned for the pointer in `TOKEN_USER`, and has room for the longest id after it.
    let mut buffer = [0_u64; 16];
    let size = size_of_val(&buffer) as u32;
    let mut token = null_mut();
    let mut used = 0;
    let mut text = null_mut();
    // SAFETY: each pointer is read only after the call that fills it has succeeded, and the text is
    // read up to its zero before it is freed.
    unsafe {
        succeeded(OpenProcessToken(
            GetCurrentProcess(),
            TOKEN_QUERY,
            &raw mut token,
        ))?;
        let token = OwnedHandle::from_raw_handle(token);
        let place = buffer.as_mut_ptr().cast();
        succeeded(GetTokenInformation(
            token.as_raw_handle(),
            TokenUser,
            place,
            size,
            &raw mut used,
        ))?;
        let id = (*place.cast::<TOKEN_USER>()).User.Sid;
        succeeded(ConvertSidToStringSidW(id, &raw mut text))?;
        let units: Vec<u16> = (0..)
            .map(|at| *text.add(at))
            .take_while(|&unit| unit != 0)
            .collect();
        LocalFree(text.cast());
        Ok(String::from_utf16_lossy(&units))
    }
}

fn succeeded(result: i32) -> io::Result<()> {
    match result {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}
