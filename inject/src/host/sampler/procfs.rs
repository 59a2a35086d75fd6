//! What the kernel shows of this process's threads. No descriptor is kept open.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;

use gpuprof_record::ThreadId;

const TASKS: &str = "/proc/self/task";

pub fn thread_ids() -> io::Result<Vec<ThreadId>> {
    let id_of =
        |entry: io::Result<std::fs::DirEntry>| entry.ok()?.file_name().to_str()?.parse().ok();
    Ok(std::fs::read_dir(TASKS)?
        .filter_map(id_of)
        .map(ThreadId)
        .collect())
}

/// Follows the number of threads, and is far cheaper than listing them.
pub fn thread_count_mark() -> u64 {
    std::fs::metadata(TASKS).map_or(0, |folder| folder.nlink())
}

fn read<'a>(thread: ThreadId, file: &str, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let length = File::open(format!("{TASKS}/{}/{file}", thread.0))?.read(buffer)?;
    Ok(buffer[..length].trim_ascii_end())
}

pub fn name(thread: ThreadId) -> Option<Vec<u8>> {
    read(thread, "comm", &mut [0; 64]).ok().map(<[u8]>::to_vec)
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

pub fn activity(thread: ThreadId) -> io::Result<Activity> {
    match read(thread, "syscall", &mut [0; 256]) {
        Ok(line) => Ok(parse_activity(line).unwrap_or(Activity::Ended)),
        Err(error) if error.raw_os_error() == Some(libc::ESRCH) => Ok(Activity::Ended),
        Err(error) if error.kind() == io::ErrorKind::NotFound && name(thread).is_none() => {
            Ok(Activity::Ended)
        }
        Err(error) => Err(error),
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
