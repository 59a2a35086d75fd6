//! The process that is watched, as the kernel shows it. No descriptor is kept open.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;

use gpuprof_process::{clock, threads};
use gpuprof_record::{ThreadId, folder};

/// With its pid.
#[derive(Clone, Copy)]
pub enum Target {
    Own(u32),
    Other(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// On a CPU, or waiting for one.
    Running,
    Blocked {
        sp: u64,
        pc: u64,
    },
    Ended,
}

impl Target {
    pub fn is_own(self) -> bool {
        matches!(self, Self::Own(_))
    }

    pub fn main_thread(self) -> ThreadId {
        let (Self::Own(pid) | Self::Other(pid)) = self;
        ThreadId(pid)
    }

    pub fn tasks_folder(self) -> String {
        match self {
            Self::Own(_) => "/proc/self/task".into(),
            Self::Other(pid) => format!("/proc/{pid}/task"),
        }
    }

    pub fn thread_ids(self) -> io::Result<Vec<ThreadId>> {
        let names = folder::names_in(self.tasks_folder().as_ref())?;
        let ids = names.iter().filter_map(|name| name.parse().ok());
        Ok(ids.map(ThreadId).collect())
    }

    /// Follows the number of threads, and is far cheaper than listing them.
    pub fn thread_count_mark(self) -> u64 {
        std::fs::metadata(self.tasks_folder()).map_or(0, |folder| folder.nlink())
    }

    pub fn has_thread(self, thread: ThreadId) -> bool {
        std::fs::metadata(format!("{}/{}", self.tasks_folder(), thread.0)).is_ok()
    }

    fn read_file<'a>(
        self,
        thread: ThreadId,
        file: &str,
        buffer: &'a mut [u8],
    ) -> io::Result<&'a [u8]> {
        let path = format!("{}/{}/{file}", self.tasks_folder(), thread.0);
        let length = File::open(path)?.read(buffer)?;
        Ok(buffer[..length].trim_ascii_end())
    }

    pub fn name(self, thread: ThreadId) -> Option<Vec<u8>> {
        let mut buffer = [0; 64];
        Some(self.read_file(thread, "comm", &mut buffer).ok()?.to_vec())
    }

    pub fn activity(self, thread: ThreadId) -> io::Result<Activity> {
        match self.read_file(thread, "syscall", &mut [0; 256]) {
            Ok(line) => Ok(parse_activity(line).unwrap_or(Activity::Ended)),
            Err(error) if error.raw_os_error() == Some(libc::ESRCH) => Ok(Activity::Ended),
            Err(_) if self.has_ended(thread) => Ok(Activity::Ended),
            Err(error) => Err(error),
        }
    }

    /// A thread that has given up its memory may stay listed, and its files then belong to root.
    pub fn has_ended(self, thread: ThreadId) -> bool {
        let mut buffer = [0; 8];
        let sizes = self.read_file(thread, "statm", &mut buffer);
        sizes.is_ok_and(|sizes| sizes.starts_with(b"0 ")) || !self.has_thread(thread)
    }

    /// A thread's CPU time, which stands still only for as long as the thread does.
    pub fn cpu_ns(self, thread: ThreadId) -> Option<u64> {
        if self.is_own() {
            return clock::thread_cpu_ns(thread);
        }
        // Another process's thread clocks cannot be read. The scheduler's figure lags by up to a tick
        // while the thread runs, so each of its turns on a CPU is added as a nanosecond.
        let mut buffer = [0; 128];
        let line = self.read_file(thread, "schedstat", &mut buffer).ok()?;
        let mut numbers = str::from_utf8(line).ok()?.split(' ').map(str::parse::<u64>);
        let (ran_ns, turns) = (numbers.next()?.ok()?, numbers.nth(1)?.ok()?);
        (turns > 0).then_some(ran_ns + turns)
    }

    /// Reads through the kernel, which turns a bad address into an error.
    pub fn read_memory(self, address: u64, into: &mut [u8]) -> io::Result<()> {
        // Any live thread names the address space; the main one may have exited.
        let Self::Other(pid) = self else {
            return read_through(threads::current_id(), address, into);
        };
        let is_gone = |read: &io::Result<()>| matches!(read, Err(error) if error.raw_os_error() == Some(libc::ESRCH));
        let read = read_through(ThreadId(pid), address, into);
        if !is_gone(&read) {
            return read;
        }
        (self.thread_ids().unwrap_or_default().into_iter())
            .map(|thread| read_through(thread, address, into))
            .find(|read| !is_gone(read))
            .unwrap_or(read)
    }

    /// Why the system does not let the memory be read, if so.
    pub fn memory_refusal(self) -> Option<io::Error> {
        let error = self.read_memory(0, &mut [0]).err()?;
        (!matches!(error.raw_os_error(), Some(libc::EFAULT | libc::ESRCH))).then_some(error)
    }
}

fn read_through(thread: ThreadId, address: u64, into: &mut [u8]) -> io::Result<()> {
    let iov_len = into.len();
    let span = |iov_base| libc::iovec { iov_base, iov_len };
    let (to, from) = (span(into.as_mut_ptr().cast()), span(address as _));
    // SAFETY: `to` is ours to write, and the kernel checks `from`. The raw call keeps a sanitizer's
    // interceptor out of it.
    match unsafe {
        libc::syscall(
            libc::SYS_process_vm_readv,
            thread.0,
            &to,
            1usize,
            &from,
            1usize,
            0usize,
        )
    } {
        ..0 => Err(io::Error::last_os_error()),
        read if read as usize == iov_len => Ok(()),
        _ => Err(io::Error::from_raw_os_error(libc::EFAULT)),
    }
}

/// The line ends with the stack pointer and the program counter, also outside a system call.
fn parse_activity(line: &[u8]) -> Option<Activity> {
    if line == b"running" {
        return Some(Activity::Running);
    }
    let mut words = str::from_utf8(line).ok()?.rsplit(' ');
    let mut address = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
    let (pc, sp) = (address()?, address()?);
    (sp != 0).then_some(Activity::Blocked { sp, pc })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_of_the_syscall_file_is_understood() {
        let blocked = Some(Activity::Blocked {
            sp: 0x7f00,
            pc: 0x40,
        });
        assert_eq!(
            parse_activity(b"230 0x0 0x0 0x1 0x2 0x0 0x0 0x7f00 0x40"),
            blocked
        );
        assert_eq!(parse_activity(b"-1 0x7f00 0x40"), blocked);
        assert_eq!(parse_activity(b"running"), Some(Activity::Running));
        assert_eq!(parse_activity(b"-1 0x0 0x0"), None);
    }
}
