//! The reference of commands, and the shells' completions.

use std::fs;

use crate::workspace::{Workspace, in_repository};

const HEAD: &str = "# Reference\n\nEvery command's `--help`. [commands.md](commands.md) explains them, and their JSON. \
                    A test writes this page:\n`UPDATE_REFERENCE=1 cargo test --test cli reference`.\n";

/// The help of `command`, and of each command under it.
fn describe(workspace: &Workspace, command: &str) -> String {
    let output = workspace.command(&format!("{command} --help")).env("COLUMNS", "110").output().unwrap();
    let help = String::from_utf8(output.stdout).unwrap();
    let listed = help.lines().skip_while(|&line| line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let inner = names.filter(|name| !["", "help"].contains(name));
    let own = if command.is_empty() { &help } else { help.split("Global options:").next().unwrap() };
    let own = Vec::from_iter(own.trim_end().lines().map(str::trim_end)).join("\n");
    format!("\n## playlike{command}\n\n```text\n{own}\n```\n")
        + &String::from_iter(inner.map(|name| describe(workspace, &format!("{command} {name}"))))
}

#[test]
fn the_reference_is_what_the_commands_say() {
    let (path, expected) = (in_repository("docs/reference.md"), HEAD.to_owned() + &describe(&Workspace::new(), ""));
    assert!(expected.contains("## playlike fetch maia1"));
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == expected, "run this test with UPDATE_REFERENCE=1");
}

#[cfg(unix)]
#[test]
fn bash_completes_an_option() {
    let script = Workspace::new().expect(0, "completions bash").0
        + "COMP_WORDS=(playlike adapt --hol); COMP_CWORD=2; _playlike playlike --hol adapt; echo $COMPREPLY";
    let workspace = Workspace::new();
    workspace.write("complete.sh", &script);
    let output = std::process::Command::new("bash").arg(workspace.path("complete.sh")).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "--hold-out\n");
}

#[test]
fn the_version_has_the_name_of_the_command() {
    assert_eq!(Workspace::new().expect(0, "--version").0, format!("playlike {}\n", env!("CARGO_PKG_VERSION")));
}
