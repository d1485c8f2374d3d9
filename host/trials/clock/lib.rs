//! Loaded with `LD_PRELOAD`, this moves a program's date ahead by `PROGRAMGEN_DAYS_AHEAD`.
//!
//! The kernel has no namespace for the date. Programs that don't ask the C library, and the times of files, keep the
//! real one.

#![no_std]

use core::ffi::{CStr, c_char, c_int, c_long, c_void};
use core::sync::atomic::{AtomicI64, Ordering};

#[cfg(target_arch = "x86_64")]
const SYS_CLOCK_GETTIME: c_long = 228;
#[cfg(target_arch = "aarch64")]
const SYS_CLOCK_GETTIME: c_long = 113;
const REALTIME: c_int = 0;
const REALTIME_COARSE: c_int = 5;
const TIMED_OUT: c_int = 110;
const UNREAD: i64 = -1;

/// Package managers would refuse keys that have expired by then, which says nothing about the task.
const EXEMPT: [&[u8]; 10] = [b"apt", b"dnf", b"dpkg", b"gpgv", b"http", b"rpm", b"sqv", b"store", b"yum", b"make"];

static SECONDS_AHEAD: AtomicI64 = AtomicI64::new(UNREAD);

/// A `timespec` or a `timeval`.
#[repr(C)]
#[derive(Default, PartialEq, PartialOrd)]
pub struct Time {
    seconds: i64,
    fraction: i64,
}

unsafe extern "C" {
    static program_invocation_short_name: *const c_char;
    fn __errno_location() -> *mut c_int;
    fn abort() -> !;
    fn atol(text: *const c_char) -> c_long;
    fn getenv(name: *const c_char) -> *const c_char;
    fn sem_trywait(semaphore: *mut c_void) -> c_int;
    fn syscall(number: c_long, ...) -> c_long;
    fn usleep(microseconds: u32) -> c_int;
}

#[panic_handler]
fn on_panic(_: &core::panic::PanicInfo) -> ! {
    unsafe { abort() }
}

fn seconds_ahead() -> i64 {
    if SECONDS_AHEAD.load(Ordering::Relaxed) == UNREAD {
        let (name, days) =
            unsafe { (CStr::from_ptr(program_invocation_short_name), getenv(c"PROGRAMGEN_DAYS_AHEAD".as_ptr())) };
        let is_exempt = days.is_null() || EXEMPT.iter().any(|start| name.to_bytes().starts_with(start));
        SECONDS_AHEAD.store(if is_exempt { 0 } else { unsafe { atol(days) * 86_400 } }, Ordering::Relaxed);
    }
    SECONDS_AHEAD.load(Ordering::Relaxed)
}

fn now() -> Time {
    let mut now = Time::default();
    clock_gettime(REALTIME, Some(&mut now));
    now
}

#[unsafe(no_mangle)]
pub extern "C" fn clock_gettime(clock: c_int, time: Option<&mut Time>) -> c_int {
    let mut read = Time::default();
    let status = unsafe { syscall(SYS_CLOCK_GETTIME, c_long::from(clock), &raw mut read) };
    if matches!(clock, REALTIME | REALTIME_COARSE) {
        read.seconds += seconds_ahead();
    }
    if let Some(time) = time {
        *time = read;
    }
    status as c_int
}

#[unsafe(no_mangle)]
pub extern "C" fn gettimeofday(time: Option<&mut Time>, _zone: *mut c_void) -> c_int {
    if let Some(time) = time {
        *time = now();
        time.fraction /= 1000;
    }
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn time(seconds: Option<&mut i64>) -> i64 {
    let now = now().seconds;
    if let Some(seconds) = seconds {
        *seconds = now;
    }
    now
}

/// The kernel would compare the deadline with the real date, and so make some Pythons' locks wait for years.
#[unsafe(no_mangle)]
pub extern "C" fn sem_timedwait(semaphore: *mut c_void, deadline: &Time) -> c_int {
    while unsafe { sem_trywait(semaphore) } != 0 {
        if now() >= *deadline {
            unsafe { *__errno_location() = TIMED_OUT };
            return -1;
        }
        unsafe { usleep(500) };
    }
    0
}
