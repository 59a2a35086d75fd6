//! Identifies the files that code was loaded from, and defines each once.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

use gpuprof_record::{Image, ImageId, Record};
use object::{NativeEndian, elf, read::elf::NoteIterator};
use rustc_hash::FxHashMap;

use super::loader::Object;
use crate::clock;
use crate::outbox::Outbox;

/// What an image is to a reader of stacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Program,
    /// This library.
    Own,
    /// The driver or CUPTI.
    Driver,
    /// The C library and its kin, which everything calls.
    System,
    /// A Python executable or libpython.
    Interpreter,
}

const ROLES: [(Role, &[&str]); 2] = [
    (
        Role::Driver,
        &["libcuda.so", "libcupti.so", "libnvidia-", "libnvperf_"],
    ),
    (
        Role::System,
        &[
            "libc.so",
            "libc-2",
            "libpthread",
            "libdl.so",
            "libdl-2",
            "libm.so",
            "libm-2",
            "librt.so",
            "librt-2",
            "ld-linux",
            "ld-2",
            "libstdc++",
            "libgcc_s",
            "[vdso]",
        ],
    ),
];

/// What can be learnt about an object while it is visited.
#[derive(PartialEq)]
pub struct Sighting {
    pub bias: u64,
    code_start: u64,
    name: Vec<u8>,
    build_id: Vec<u8>,
    is_own: bool,
}

impl Sighting {
    pub fn of(object: &Object) -> Self {
        Self {
            bias: object.bias,
            code_start: object
                .segments(libc::PF_X)
                .next()
                .map_or(0, |code| code.start),
            name: object.name.to_vec(),
            build_id: build_id(object).unwrap_or_default().to_vec(),
            // The executable has no name here. Tests link this code into theirs.
            is_own: !object.name.is_empty() && object.has_code_at(Self::of as *const () as u64),
        }
    }
}

fn build_id<'a>(object: &Object<'a>) -> Option<&'a [u8]> {
    let mut segments = object
        .headers
        .iter()
        .filter(|header| header.p_type == libc::PT_NOTE);
    segments.find_map(|header| {
        let bytes = object.contents_of(header)?;
        let mut notes = NoteIterator::<elf::FileHeader64<NativeEndian>>::new(
            NativeEndian,
            header.p_align,
            bytes,
        )
        .ok()?;
        std::iter::from_fn(|| notes.next().ok()?)
            .find(|note| {
                note.name() == elf::ELF_NOTE_GNU
                    && note.n_type(NativeEndian) == elf::NT_GNU_BUILD_ID
            })
            .map(|note| note.desc())
    })
}

#[derive(Clone, Copy)]
pub struct Placed {
    pub id: ImageId,
    pub role: Role,
    /// It has been at this address since this time at the latest.
    pub seen_ns: u64,
}

#[derive(Default)]
pub struct Images {
    /// By the start of their code, with the count of unloads when they were last checked.
    placed: FxHashMap<u64, (Sighting, u64, Placed)>,
    /// By path, build id, size and time, so that a library that is loaded again keeps its id.
    ids: FxHashMap<(String, Vec<u8>, u64, u64), ImageId>,
}

impl Images {
    pub fn identify(&mut self, sighting: Sighting, unloads: u64, outbox: &Outbox) -> Placed {
        let before = self
            .placed
            .get(&sighting.code_start)
            .filter(|(known, ..)| *known == sighting);
        // Without a build id, only the file tells whether it was replaced and loaded again.
        if let Some(&(_, checked, placed)) = before
            && (checked == unloads || !sighting.build_id.is_empty())
        {
            return placed;
        }
        let image = describe(&sighting);
        let role = if sighting.is_own {
            Role::Own
        } else {
            role_of(&image.path)
        };
        let next = ImageId(self.ids.len() as u32);
        let key = (
            image.path.clone(),
            image.build_id.clone(),
            image.size_bytes,
            image.modified_unix_ns,
        );
        let id = *self.ids.entry(key).or_insert_with(|| {
            outbox.send(Record::Image(Image { id: next, ..image }));
            next
        });
        let unchanged = before
            .map(|before| before.2)
            .filter(|placed| placed.id == id);
        let placed = unchanged.unwrap_or(Placed {
            id,
            role,
            seen_ns: clock::now_ns(),
        });
        self.placed
            .insert(sighting.code_start, (sighting, unloads, placed));
        placed
    }
}

fn role_of(path: &str) -> Role {
    let file = path.rsplit('/').next().unwrap_or(path);
    if let Some(version) = file.trim_start_matches("lib").strip_prefix("python")
        && version
            .bytes()
            .next()
            .is_none_or(|first| first.is_ascii_digit())
    {
        return Role::Interpreter;
    }
    ROLES
        .iter()
        .find(|(_, starts)| starts.iter().any(|start| file.starts_with(start)))
        .map_or(Role::Program, |&(role, _)| role)
}

/// The kernel's path is used, since the loader's may be relative to a folder that the program has left.
fn describe(sighting: &Sighting) -> Image {
    let maps = std::fs::read("/proc/thread-self/maps").unwrap_or_default();
    let mapped = mapped_path(&maps, sighting.code_start).unwrap_or(&sighting.name);
    // What is at that path now is another file, whose size and time would vouch for the wrong code.
    let (path, file) = match mapped.strip_suffix(b" (deleted)") {
        Some(path) => (path, None),
        None => (mapped, std::fs::metadata(OsStr::from_bytes(mapped)).ok()),
    };
    Image {
        id: ImageId::default(),
        path: String::from_utf8_lossy(path).into_owned(),
        build_id: sighting.build_id.clone(),
        size_bytes: file.as_ref().map_or(0, |file| file.size()),
        modified_unix_ns: file.map_or(0, |file| {
            (file.mtime() as u64)
                .wrapping_mul(1_000_000_000)
                .wrapping_add(file.mtime_nsec() as u64)
        }),
    }
}

fn mapped_path(maps: &[u8], address: u64) -> Option<&[u8]> {
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let (start, end) = str::from_utf8(fields.next()?).ok()?.split_once('-')?;
        let range = u64::from_str_radix(start, 16).ok()?..u64::from_str_radix(end, 16).ok()?;
        let path = fields.nth(4)?.trim_ascii_start();
        (range.contains(&address) && !path.is_empty()).then_some(path)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapped_path_may_hold_spaces() {
        let maps = "1000-2000 r-xp 00000000 fe:00 12     /opt/my libs/é.so\n2000-3000 r-xp 00000000 00:00 0 \n";
        assert_eq!(
            mapped_path(maps.as_bytes(), 0x1fff),
            Some("/opt/my libs/é.so".as_bytes())
        );
        assert_eq!(mapped_path(maps.as_bytes(), 0x2000), None);
    }

    #[test]
    fn names_that_only_look_alike_get_no_role() {
        assert_eq!(role_of("/usr/bin/python3.11"), Role::Interpreter);
        assert_eq!(role_of("/usr/lib/libpython3.12.so.1.0"), Role::Interpreter);
        assert_eq!(role_of("/opt/python_server"), Role::Program);
        assert_eq!(role_of("/usr/lib/libcuda.so.580.178"), Role::Driver);
        assert_eq!(role_of("/usr/lib/libcudart.so.13"), Role::Program);
        assert_eq!(
            role_of("/env/lib/python3.12/libtorch_python.so"),
            Role::Program
        );
    }
}
