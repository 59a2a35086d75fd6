//! Host symbols from binaries that are built here, stripped, split and rebuilt.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::time::{Duration, SystemTime};

use gpuprof_record::resolved::{ImageState, Resolved};
use gpuprof_record::{Frame, Image, ImageId, Record, Stack};
use object::{Object, ObjectSymbol};

use crate::profile::{Profile, Text, set_modified};

const SOURCE: &str = "\
extern volatile int sink;
static inline __attribute__((always_inline)) void inner(void) { __asm__ volatile(\"mark: nop\"); }
void exported(void) {
  inner();
}
__attribute__((used)) static void hidden(void) { sink = 2; }
#ifdef WITH_ALIAS
#undef exported
void exported(void) __attribute__((alias(\"__internal\")));
#endif
";

const LIBRARY: &str = "prefix/lib/libapp.so";

type Frames = Vec<(String, Option<u32>)>;

/// A profile with two addresses in a library: one in inlined code, one in a static function.
struct Run {
    profile: Profile,
    addresses: [u64; 2],
}

impl Run {
    fn new(flags: &str) -> Self {
        let profile = Profile::new();
        profile.write("app.c", SOURCE);
        profile.write("other.c", "int other(int x) { return x + 1; }");
        fs::create_dir_all(profile.path("prefix/lib")).unwrap();
        let mut run = Self {
            profile,
            addresses: [0; 2],
        };
        run.build(flags);
        let bytes = fs::read(run.profile.path(LIBRARY)).unwrap();
        let elf = object::File::parse(&bytes[..]).unwrap();
        run.addresses = ["mark", "hidden"].map(|name| {
            elf.symbols()
                .find(|symbol| symbol.name().unwrap().contains(name))
                .unwrap()
                .address()
        });
        run
    }

    fn build(&self, flags: &str) {
        self.shell(&format!(
            "cc -shared -fPIC -O1 -fno-toplevel-reorder -Wl,--build-id {flags} app.c -o {LIBRARY}"
        ));
    }

    fn shell(&self, command: &str) {
        assert!(
            Command::new("sh")
                .args(["-ec", command])
                .current_dir(self.profile.path(""))
                .status()
                .unwrap()
                .success(),
            "{command}"
        );
    }

    /// Notes the library as it is now, and returns its build id.
    fn record(&self) -> String {
        let path = self.profile.path(LIBRARY);
        let (bytes, metadata) = (fs::read(&path).unwrap(), fs::metadata(&path).unwrap());
        let build_id = object::File::parse(&bytes[..])
            .unwrap()
            .build_id()
            .unwrap()
            .unwrap_or_default()
            .to_vec();
        let hex = build_id.iter().map(|byte| format!("{byte:02x}")).collect();
        let modified_unix_ns = (metadata.mtime() * 1_000_000_000 + metadata.mtime_nsec()) as u64;
        let image = Image {
            id: ImageId(7),
            path,
            build_id,
            size_bytes: metadata.len(),
            modified_unix_ns,
        };
        let frames = self
            .addresses
            .map(|address| Frame::Native {
                image: image.id,
                address,
            })
            .into();
        self.profile.record(
            0,
            &[
                Record::Image(image),
                Record::Stack(Stack {
                    frames,
                    ..Stack::default()
                }),
            ],
        );
        hex
    }

    fn resolve(&self, trusted: bool) -> (Option<ImageState>, [Frames; 2]) {
        let (mut found_state, mut found) = (None, [Frames::new(), Frames::new()]);
        for entry in self
            .profile
            .resolve_with(trusted, &[])
            .of(&self.profile.process_file(0))
            .iter()
            .cloned()
        {
            match entry {
                Resolved::Image {
                    image: ImageId(7),
                    state,
                } => found_state = Some(state),
                Resolved::Address {
                    image: ImageId(7),
                    address,
                    frames,
                } => {
                    found[usize::from(address == self.addresses[1])] = frames
                        .into_iter()
                        .map(|frame| (frame.function.unwrap(), frame.line))
                        .collect();
                }
                _ => {}
            }
        }
        (found_state, found)
    }

    fn expect(&self, state: ImageState, names: [&[(&str, Option<u32>)]; 2]) {
        let names = names.map(|frames| {
            frames
                .iter()
                .map(|&(name, line)| (name.to_owned(), line))
                .collect()
        });
        assert_eq!(self.resolve(true), (Some(state), names));
    }

    fn expect_lines(&self) {
        self.expect(
            ImageState::DebugInfo,
            [
                &[("exported", Some(4)), ("inner", Some(2))],
                &[("hidden", Some(6))],
            ],
        );
    }
}

#[test]
fn debug_info_gives_inlined_frames_and_source() {
    for flags in ["-g", "-gdwarf-4 -gz", "-g -Wl,--build-id=none"] {
        let run = Run::new(flags);
        run.record();
        run.expect_lines();
        assert_eq!(
            run.profile
                .text(&run.profile.resolve(), &run.profile.path("app.c")),
            Text::Saved(SOURCE.into())
        );
    }
}

#[test]
fn lines_are_found_among_other_units_and_where_the_index_lacks_them() {
    for (flags, is_indexed) in [("-g", true), ("-g -gz", true), ("-g -gz", false)] {
        let run = Run::new(&format!("{flags} other.c"));
        if !is_indexed {
            run.shell(&format!(
                "objcopy --remove-section .debug_aranges {LIBRARY}"
            ));
        }
        run.record();
        run.expect_lines();
    }
}

#[test]
fn a_function_that_is_described_in_another_unit_keeps_its_inlined_frames() {
    let run = Run::new("-g -gz -flto");
    run.record();
    run.expect_lines();
}

#[test]
fn a_public_alias_wins_over_an_internal_name() {
    let run = Run::new("-g -Dexported=__internal -DWITH_ALIAS");
    run.record();
    run.expect_lines();
}

#[test]
fn source_that_is_newer_than_its_binary_is_stale() {
    let run = Run::new("-g");
    set_modified(
        run.profile.path(LIBRARY),
        SystemTime::now() - Duration::from_secs(3600),
    );
    run.record();
    assert_eq!(
        run.profile
            .text(&run.profile.resolve(), &run.profile.path("app.c")),
        Text::Stale(SOURCE.into())
    );
}

#[test]
fn a_symbol_table_gives_demangled_names_of_any_length() {
    let long = "exported".repeat(1000);
    let run = Run::new(&format!("-x c++ -Dexported={long}"));
    run.record();
    run.expect(
        ImageState::Symbols,
        [&[(&format!("{long}()"), None)], &[("hidden()", None)]],
    );
}

#[test]
fn a_stripped_function_does_not_get_its_neighbours_name() {
    let run = Run::new("-g");
    run.shell(&format!("strip {LIBRARY}"));
    run.record();
    run.expect(ImageState::Stripped, [&[("exported", None)], &[]]);
}

#[test]
fn a_linked_debug_file_is_used_only_if_it_is_of_the_same_build() {
    for flags in ["-g", "-g -Wl,--build-id=none"] {
        for is_same in [true, false] {
            let run = Run::new(flags);
            run.shell("cd prefix/lib; mkdir .debug; objcopy --only-keep-debug libapp.so .debug/app; objcopy -S --add-gnu-debuglink=.debug/app libapp.so");
            run.record();
            if is_same {
                run.expect_lines();
            } else {
                run.shell("cc -shared -fPIC -g -Wl,--build-id app.c -o prefix/lib/.debug/app");
                run.expect(ImageState::Stripped, [&[("exported", None)], &[]]);
            }
        }
    }
}

#[test]
fn a_build_id_folder_serves_even_when_the_binary_is_gone() {
    let run = Run::new("-g");
    let build_id = run.record();
    let (folder, name) = (
        format!("prefix/lib/debug/.build-id/{}", &build_id[..2]),
        &build_id[2..],
    );
    run.shell(&format!(
        "mkdir -p {folder}; objcopy --only-keep-debug {LIBRARY} {folder}/{name}.debug; rm {LIBRARY}"
    ));
    run.expect_lines();
}

#[test]
fn a_rebuilt_or_missing_binary_gives_no_names() {
    for flags in ["-g", "-g -Wl,--build-id=none"] {
        let run = Run::new(flags);
        run.record();
        run.build(&format!("{flags} -O0"));
        run.expect(ImageState::Rebuilt, [&[], &[]]);
    }
    let run = Run::new("-g");
    run.record();
    run.shell(&format!("rm {LIBRARY}; mkfifo {LIBRARY}"));
    run.expect(ImageState::Missing, [&[], &[]]);
}

#[test]
fn saved_names_outlive_the_binary_and_a_strangers_profile_opens_none() {
    let run = Run::new("-g");
    run.record();
    assert_eq!(run.resolve(false), (None, [vec![], vec![]]));
    run.expect_lines();
    run.build("-O0");
    run.expect_lines();
}
