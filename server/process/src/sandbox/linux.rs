//! Landlock guards files and other processes, and seccomp guards sockets.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use rustix::thread::{CapabilitySet, capabilities, set_capabilities};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

/// This is the first version that keeps signals from leaving the sandbox.
const NEEDED: ABI = ABI::V6;

/// On x86-64, each system call has a second number, with this bit set.
const X32_BIT: i64 = 0x4000_0000;

/// The rest of a socket's type are flags.
const SOCKET_TYPE_MASK: u64 = 0xf;

#[allow(unsafe_code)]
pub fn confine(
    read: &[PathBuf],
    write: &[PathBuf],
    network: bool,
    command: &mut tokio::process::Command,
) -> io::Result<()> {
    let mut files = Some(file_rules(read, write).map_err(io::Error::other)?);
    let calls = call_filter(network).map_err(io::Error::other)?;
    let restrict = move || {
        let refused = || io::Error::from(io::ErrorKind::PermissionDenied);
        // Of root's powers, only the one to use other users' files stays.
        let mut own = capabilities(None)?;
        own.permitted &= CapabilitySet::DAC_OVERRIDE;
        own.effective &= own.permitted;
        own.inheritable &= own.permitted;
        set_capabilities(None, own)?;
        let files = files.take().ok_or_else(refused)?;
        files.restrict_self().map_err(|_| refused())?;
        seccompiler::apply_filter(&calls).map_err(|_| refused())
    };
    // SAFETY: All is prepared above. The closure makes system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}

fn file_rules(read: &[PathBuf], write: &[PathBuf]) -> Result<RulesetCreated, RulesetError> {
    let all = AccessFs::from_all(NEEDED);
    Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(all)?
        .scope(Scope::from_all(NEEDED))?
        .create()?
        .add_rules(path_beneath_rules(read, AccessFs::from_read(NEEDED)))?
        .add_rules(path_beneath_rules(write, all))
}

/// Unix sockets are never allowed: one such as Docker's or the desktop's runs anything outside the sandbox.
fn call_filter(network: bool) -> Result<BpfProgram, BackendError> {
    let argument = |index, is, value: i32| {
        SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            is,
            value.unsigned_abs().into(),
        )
    };
    // An empty list of rules refuses the call whatever its arguments.
    let mut sockets = Vec::new();
    if network {
        let families = [libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
        let is_other = families.map(|family| argument(0, SeccompCmpOp::Ne, family));
        sockets.push(SeccompRule::new(
            is_other.into_iter().collect::<Result<_, _>>()?,
        )?);
    }
    // A pair of datagram sockets can still send to any path. Linux takes a raw one for the same.
    let mut pairs = Vec::new();
    for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
        let is_kind = argument(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind)?;
        pairs.push(SeccompRule::new(vec![is_kind])?);
    }
    let of_another_process = SeccompRule::new(vec![argument(0, SeccompCmpOp::Ne, 0)?])?;
    let mut refused = BTreeMap::from([
        (libc::SYS_socket, sockets),
        (libc::SYS_socketpair, pairs),
        (libc::SYS_prlimit64, vec![of_another_process]),
    ]);
    // io_uring makes sockets of its own. The others reach the user's keyring, or another process's memory or queue.
    for call in [
        libc::SYS_io_uring_setup,
        libc::SYS_keyctl,
        libc::SYS_add_key,
        libc::SYS_request_key,
        libc::SYS_shmat,
        libc::SYS_msgsnd,
        libc::SYS_msgrcv,
    ] {
        refused.insert(call, Vec::new());
    }
    if cfg!(target_arch = "x86_64") {
        let second_numbers = refused.clone().into_iter();
        refused.extend(second_numbers.map(|(call, rules)| (call | X32_BIT, rules)));
    }
    let refusal = SeccompAction::Errno(libc::EACCES.unsigned_abs());
    let machine = std::env::consts::ARCH.try_into()?;
    SeccompFilter::new(refused, SeccompAction::Allow, refusal, machine)?.try_into()
}
