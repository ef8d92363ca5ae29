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
    let file = folder.path().join("file");
    let link = folder.path().join("link");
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

#[cfg(unix)]
#[test]
fn every_name_of_a_file_sees_the_result() {
    let folder = tempfile::tempdir().unwrap();
    let [file, link, twin] = ["file", "link", "twin"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("file", &link).unwrap();
    opt(&["-o", link.to_str().unwrap()], SUMS).output();
    assert!(link.is_symlink() && fs::read_to_string(&file).unwrap().contains("@sums"));

    fs::hard_link(&file, &twin).unwrap();
    opt(&["-o", twin.to_str().unwrap()], "").output();
    assert_eq!(fs::read_to_string(&file).unwrap(), "module {\n}\n\n");
}

#[cfg(unix)]
#[test]
fn a_redirected_standard_output_can_be_named() {
    let mut redirected = tempfile::NamedTempFile::new().unwrap();
    redirected.write_all(b"start\n").unwrap();
    let mut command = opt_command(&["-o", "/dev/stdout"]);
    crate::command::finish(command.stdout(redirected.as_file().try_clone().unwrap()), "").output();
    redirected.write_all(b"end\n").unwrap();
    assert_eq!(fs::read_to_string(&redirected).unwrap(), "start\nmodule {\n}\n\nend\n");
}

#[test]
fn no_result_replaces_the_input_or_another_result() {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a.mlir", "./a.mlir", "new", "./new"].map(|name| folder.path().join(name));
    let [input, same_input, new, same_new] = paths.each_ref().map(|path| path.to_str().unwrap());
    fs::write(input, SUMS).unwrap();
    assert!(opt(&[input, "--report", same_input], "").complaint().contains("which is the input"));
    assert!(opt(&[input, "--emit=cfg-dot", "-o", same_input], "").complaint().contains("which is the input"));
    assert!(opt(&[input, "--report", new, "-o", same_new], "").complaint().contains("also the file of -o"));
    assert_eq!(fs::read_to_string(input).unwrap(), SUMS);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn no_result_replaces_a_redirected_standard_input() {
    let folder = tempfile::tempdir().unwrap();
    let input = folder.path().join("a.mlir");
    fs::write(&input, SUMS).unwrap();
    let mut command = opt_command(&["--report", input.to_str().unwrap()]);
    let outcome = command.stdin(fs::File::open(&input).unwrap()).output().unwrap();
    assert_eq!(outcome.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&outcome.stderr).contains("which is the input"));
    assert_eq!(fs::read_to_string(input).unwrap(), SUMS);
}
