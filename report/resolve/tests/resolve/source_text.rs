//! Which text a source file gets, and why it gets none.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;
use std::time::{Duration, SystemTime};

use gpuprof_record::Record;

use crate::profile::{Profile, TRUTH, Text, python, set_modified, truth_text};

/// When the `lines` cubin's source was last changed before it was compiled.
const COMPILED_S: u64 = 0x6b2e_7d10;

#[test]
fn a_cubins_source_is_checked_by_size_and_time() {
    let edited = truth_text() + "y\n";
    for (text, modified_s, expected) in [
        (truth_text(), COMPILED_S, Text::Saved(truth_text())),
        (truth_text(), COMPILED_S + 1, Text::Stale(truth_text())),
        (edited.clone(), COMPILED_S, Text::Stale(edited)),
    ] {
        let profile = Profile::new();
        set_modified(
            profile.write("relative/src/truth.cu", &text),
            SystemTime::UNIX_EPOCH + Duration::from_secs(modified_s),
        );
        profile.record(0, &[profile.cubin(b"relative/src")]);
        assert_eq!(
            profile.text(&profile.resolve(), "relative/src/truth.cu"),
            expected
        );
    }
}

#[test]
fn a_folder_with_an_accent_is_found_though_the_cubin_spells_it_in_octal() {
    let profile = Profile::new();
    set_modified(
        profile.write("cafés/truth.cu", &truth_text()),
        SystemTime::UNIX_EPOCH + Duration::from_secs(COMPILED_S),
    );
    profile.record(0, &[profile.cubin(br"caf\303\251s")]);
    let text = profile.text(&profile.resolve(), "cafés/truth.cu");
    assert_eq!(text, Text::Saved(truth_text()));
}

#[test]
fn a_script_is_stale_if_it_changed_after_it_was_first_seen() {
    let mut profile = Profile::new();
    let hour = Duration::from_secs(3600);
    profile.process.clock.unix_ns -= hour.as_nanos() as u64;
    let [edited, generated, after] =
        ["edited.py", "generated.py", "after.py"].map(|name| profile.write(name, "pass"));
    let end = |time: Duration| Record::End {
        time_ns: time.as_nanos() as u64,
    };
    profile.record(
        0,
        &[
            python(&edited),
            end(hour / 2),
            python(&generated),
            python(&after),
            end(hour),
        ],
    );
    set_modified(&after, SystemTime::now() + Duration::from_secs(1));
    let resolution = profile.resolve_with(true, &[(&profile.path(""), "")]);
    assert_eq!(
        profile.text(&resolution, &edited),
        Text::Stale("pass".into())
    );
    assert_eq!(
        profile.text(&resolution, &generated),
        Text::Saved("pass".into())
    );
    assert_eq!(
        profile.text(&resolution, &after),
        Text::Stale("pass".into())
    );
}

#[test]
fn missing_text_has_its_reason() {
    let profile = Profile::new();
    assert!(
        Command::new("mkfifo")
            .arg(profile.path("pipe.py"))
            .status()
            .unwrap()
            .success()
    );
    File::create(profile.path("huge.py"))
        .unwrap()
        .set_len(17 << 20)
        .unwrap();
    let cases = [
        ("gone.py", "--source-map"),
        ("<stdin>", "never a file"),
        ("pipe.py", "not a plain file"),
        ("profile", "not a plain file"),
        ("huge.py", "16 MiB"),
        ("nul\0.py", "cannot be read"),
    ];
    profile.record(0, &cases.map(|(path, _)| python(path)));
    let resolution = profile.resolve();
    for (path, words) in cases {
        profile.assert_missing(&resolution, path, words);
    }
}

#[test]
fn no_source_saves_none() {
    let mut profile = Profile::new();
    profile.process.save_source = false;
    profile.record(0, &[python(&profile.write("a.py", "secret"))]);
    let root = profile.path("");
    assert_eq!(
        profile.text(
            &profile.resolve_with(true, &[(&root, "")]),
            &profile.path("a.py")
        ),
        Text::Saved("secret".into())
    );
    profile.assert_missing(&profile.resolve(), &profile.path("a.py"), "--no-source");
    assert!(!profile.folder().join("blobs").exists());
}

#[test]
fn a_rule_given_when_recording_saves_the_text() {
    let mut profile = Profile::new();
    profile.process.source_map = vec![
        ("/src".into(), "nowhere".into()),
        ("/src".into(), "moved".into()),
    ];
    let copy = profile.write("moved/samples/truth.cu", &truth_text());
    profile.record(0, &[profile.cubin(b"/src/samples")]);
    profile.resolve();
    fs::remove_file(copy).unwrap();
    assert_eq!(
        profile.text(&profile.resolve_with(false, &[]), TRUTH),
        Text::Saved(truth_text())
    );
}

#[test]
fn a_rule_given_when_reporting_finds_the_best_copy() {
    let profile = Profile::new();
    let with_crlf = truth_text().replace('\n', "\r\n");
    profile.write("edited/truth.cu", "edited");
    profile.write("checkout/Deep/TRUTH.cu", &with_crlf);
    profile.record(0, &[profile.cubin(br"C:\Work\deep")]);
    let path = r"C:\Work\deep/truth.cu";
    let (edited, checkout) = (("c:/work/deep", "edited"), (r"C:\WORK", "checkout"));
    assert_eq!(
        profile.text(&profile.resolve_with(true, &[edited]), path),
        Text::Stale("edited".into())
    );
    assert_eq!(
        profile.text(&profile.resolve_with(true, &[edited, checkout]), path),
        Text::Saved(with_crlf)
    );
    profile.assert_missing(&profile.resolve_with(true, &[("C:", "typo")]), path, "typo");
    profile.assert_missing(&profile.resolve(), path, "if it has moved");
}

#[test]
fn a_strangers_profile_reads_only_beneath_the_given_targets() {
    let mut profile = Profile::new();
    let secret = profile.write("secret", "secret");
    profile.write("checkout/a.py", "shared");
    symlink(&secret, profile.path("checkout/link.py")).unwrap();
    profile.process.source_map = vec![("/planted".into(), profile.path(""))];
    let refused = [
        &secret,
        "secret",
        "/planted/secret",
        "/theirs/../secret",
        "/theirs/link.py",
    ];
    profile.record(
        0,
        &[&refused.map(python)[..], &[python("/theirs/a.py")]].concat(),
    );
    let resolution = profile.resolve_with(false, &[("/theirs", "checkout")]);
    assert_eq!(
        profile.text(&resolution, "/theirs/a.py"),
        Text::Saved("shared".into())
    );
    for path in refused {
        profile.assert_missing(&resolution, path, "--source-map");
    }
    assert!(resolution.skipped_untrusted());
    assert_eq!(
        fs::read_dir(profile.folder()).unwrap().count(),
        1,
        "nothing is written"
    );
}
