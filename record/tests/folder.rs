use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use gpuprof_record::folder::{self, Claim};
use gpuprof_record::job::Job;
use gpuprof_record::{blob, cache};

fn job(id: &str, rank_launch: &str) -> Job {
    Job {
        id: id.into(),
        label: id.into(),
        rank: Some(0),
        world_size: None,
        rank_launch: Some(rank_launch.into()),
    }
}

#[test]
fn a_folder_belongs_to_one_run() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("mi perfil é");
    assert_eq!(
        folder::claim(&path, &job("a", "first")).unwrap(),
        Claim::Created
    );
    assert_eq!(
        folder::claim(&path, &job("a", "first")).unwrap(),
        Claim::Joined
    );
    assert_eq!(
        folder::claim(&path, &job("b", "first")).unwrap(),
        Claim::Taken
    );
    let rerun = folder::claim_first_free(&path, &job("a", "second")).unwrap();
    assert_eq!(rerun, (root.path().join("mi perfil é-2"), Claim::Created));
    assert_eq!(
        folder::claim(root.path(), &job("a", "first")).unwrap(),
        Claim::Taken
    );
}

#[test]
fn a_copy_is_not_the_users_own_recording() {
    let root = tempfile::tempdir().unwrap();
    let (own, copy) = (root.path().join("own"), root.path().join("copy"));
    folder::claim(&own, &job(&gpuprof_record::job::unique_id(), "first")).unwrap();
    fs::create_dir(&copy).unwrap();
    fs::copy(own.join("job"), copy.join("job")).unwrap();
    assert!(folder::is_own(&own) && !folder::is_own(&copy));
}

#[test]
fn blobs_are_checked_and_links_refused() {
    let root = tempfile::tempdir().unwrap();
    let id = blob::store(root.path(), b"text").unwrap();
    assert_eq!(blob::load(root.path(), id).unwrap(), b"text");
    let path = root.path().join(format!("blobs/{id}"));
    fs::rename(&path, root.path().join("outside")).unwrap();
    symlink(root.path().join("outside"), &path).unwrap();
    assert!(blob::load(root.path(), id).is_err());
    folder::write_atomically(&path, b"other").unwrap();
    assert!(
        blob::load(root.path(), id)
            .unwrap_err()
            .to_string()
            .contains("damaged")
    );
    assert_eq!(fs::read(root.path().join("outside")).unwrap(), b"text");
}

#[test]
fn a_cache_that_others_can_change_is_refused() {
    let root = tempfile::tempdir().unwrap();
    let (path, link) = (root.path().join("cache"), root.path().join("link"));
    cache::make_private(&path).unwrap();
    symlink(&path, &link).unwrap();
    assert!(cache::make_private(&link).is_err());
    for open in [&path, root.path()] {
        fs::set_permissions(open, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(cache::make_private(&path).is_err());
        fs::set_permissions(open, fs::Permissions::from_mode(0o700)).unwrap();
    }
}
