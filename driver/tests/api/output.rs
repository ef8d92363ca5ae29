//! `-o`, and standard output.

use std::fs;
use std::io::Write;

use crate::command::{SUMS, opt, opt_command};

#[test]
fn a_file_can_be_rewritten_in_place() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.mlir");
    fs::write(&file, SUMS).unwrap();
    assert_eq!(opt(&[file.to_str().unwrap(), "-o", file.to_str().unwrap()], "").output(), "");
    assert_eq!(fs::read_to_string(&file).unwrap(), opt(&[], SUMS).output());
}

#[test]
fn a_failure_leaves_the_earlier_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.mlir");
    fs::write(&file, "earlier").unwrap();
    opt(&["--split-input-file", "-o", file.to_str().unwrap()], format!("{SUMS}// -----\n?")).complaint();
    assert_eq!(fs::read_to_string(&file).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_missing_folder_is_an_error() {
    assert!(opt(&["-o", "no/such/folder.mlir"], SUMS).complaint().contains("cannot write 'no/such/folder.mlir'"));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file"), folder.path().join("link"));
    fs::write(&file, "earlier").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    opt(&["-o", link.to_str().unwrap()], SUMS).output();
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().contains("@sums"));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let mut child = opt_command(&[]).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(SUMS.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}
