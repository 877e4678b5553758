//! The size of a child's pipes.

/// Lets a large message cross in one step. Call it only on need: the system limits a user's total
/// pipe space.
#[cfg(target_os = "linux")]
pub fn grow_pipe(pipe: &impl std::os::fd::AsFd) {
    let _ = rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20);
}

#[cfg(not(target_os = "linux"))]
pub fn grow_pipe<T>(_: &T) {}
