//! When sidecars are written, kept and remade.

use std::fs;
use std::os::unix::fs::MetadataExt;

use gpuprof_record::resolved::sidecar_of;

use crate::profile::{Profile, Text, python};

#[test]
fn a_current_sidecar_is_left_alone_and_opens_without_the_programs_files() {
    let profile = Profile::new();
    let script = profile.write("a.py", "pass");
    (0..20).for_each(|number| profile.record(number, &[python(&script)]));
    profile.resolve();
    assert_eq!(
        fs::read_dir(profile.folder().join("blobs"))
            .unwrap()
            .count(),
        1
    );
    let inode = || {
        sidecar_of(&profile.process_file(19))
            .metadata()
            .unwrap()
            .ino()
    };
    let before = inode();
    fs::remove_file(&script).unwrap();
    for trusted in [true, false] {
        let resolution = profile.resolve_with(trusted, &[]);
        assert_eq!(
            profile.text(&resolution, &script),
            Text::Saved("pass".into())
        );
        assert!(!resolution.skipped_untrusted());
    }
    assert_eq!(inode(), before);
}

#[test]
fn a_growing_file_gains_entries_and_keeps_its_earlier_text() {
    let profile = Profile::new();
    let (first, second) = (
        profile.write("a.py", "as it ran"),
        profile.write("b.py", "later"),
    );
    profile.record(0, &[python(&first)]);
    profile.resolve();
    fs::write(&first, "edited").unwrap();
    profile.record(0, &[python(&first), python(&second)]);
    let half_written = [fs::read(profile.process_file(0)).unwrap(), vec![9, 0, 0]].concat();
    fs::write(profile.process_file(0), half_written).unwrap();
    let resolution = profile.resolve();
    assert_eq!(
        profile.text(&resolution, &first),
        Text::Saved("as it ran".into())
    );
    assert_eq!(
        profile.text(&resolution, &second),
        Text::Saved("later".into())
    );
}

#[test]
fn damage_stays_with_its_own_file() {
    let profile = Profile::new();
    let script = profile.write("a.py", "pass");
    profile.record(0, &[python(&script)]);
    fs::write(sidecar_of(&profile.process_file(0)), "damaged").unwrap();
    fs::write(profile.process_file(1), "damaged").unwrap();
    let resolution = profile.resolve();
    assert_eq!(
        profile.text(&resolution, &script),
        Text::Saved("pass".into())
    );
    assert!(resolution.of(&profile.process_file(1)).is_empty());
}

/// Permissions would not stop root, so each write is blocked by something in its way.
#[test]
fn a_folder_that_cannot_be_written_still_resolves() {
    for blocks_blobs in [true, false] {
        let profile = Profile::new();
        let script = profile.write("a.py", "pass");
        profile.record(0, &[python(&script)]);
        let sidecar = sidecar_of(&profile.process_file(0));
        if blocks_blobs {
            fs::write(profile.folder().join("blobs"), "").unwrap();
        } else {
            fs::create_dir(&sidecar).unwrap();
        }
        assert_eq!(
            profile.text(&profile.resolve(), &script),
            Text::Saved("pass".into())
        );
        assert!(!sidecar.is_file());
    }
}
