//! The workspace's list of files.

use std::fs;

use serde_json::json;
use tricep_tests::Editor;

use crate::project;

fn files(editor: &mut Editor) -> Vec<String> {
    let uris = editor.request("tricep/test/files", json!({}));
    uris.as_array()
        .unwrap()
        .iter()
        .map(|uri| editor.project.name(uri.as_str().unwrap()))
        .collect()
}

#[test]
fn a_request_waits_for_the_list_which_honours_gitignore() {
    let project = project(
        "//- main.bicep\n//- .azure/a.BICEPPARAM\n//- out/b.bicep\n//- node_modules/c.bicep\n//- d.json\n//- .gitignore\nout/\n",
    );
    #[cfg(unix)]
    std::os::unix::fs::symlink(&project.root, project.path("loop")).unwrap();
    let mut editor =
        project.editor_with(json!({ "capabilities": { "window": { "workDoneProgress": true } } }));
    assert_eq!(files(&mut editor), [".azure/a.BICEPPARAM", "main.bicep"]);
    assert_eq!(
        editor.expect("$/progress")["value"]["title"],
        "Finding Bicep files"
    );
    editor.open("out/b.bicep");
    assert_eq!(
        files(&mut editor),
        [".azure/a.BICEPPARAM", "main.bicep", "out/b.bicep"]
    );
}

#[test]
fn the_list_follows_moved_folders_and_added_roots() {
    let project = project("//- old/a.bicep\n//- ~/other/b.bicep\n");
    let mut editor = project.editor_with(json!({}));
    assert_eq!(files(&mut editor), ["old/a.bicep"]);
    fs::rename(project.path("old"), project.path("new")).unwrap();
    editor.report_changed(&["old", "new"]);
    assert_eq!(files(&mut editor), ["new/a.bicep"]);
    let folder = |name: &str| json!([{ "uri": project.uri(name), "name": name }]);
    let event = json!({ "added": folder("~/other"), "removed": folder("") });
    editor.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({ "event": event }),
    );
    assert_eq!(files(&mut editor), [project.uri("~/other/b.bicep")]);
}

#[test]
fn the_newest_way_to_name_the_folder_wins() {
    let project = project("//- a/a.bicep\n//- b/b.bicep\n//- c/c.bicep\n");
    let mut params = json!({ "rootPath": project.path("a"), "rootUri": null });
    assert_eq!(
        files(&mut project.editor_with(params.clone())),
        ["a/a.bicep"]
    );
    params["rootUri"] = project.uri("b").into();
    assert_eq!(
        files(&mut project.editor_with(params.clone())),
        ["b/b.bicep"]
    );
    params["workspaceFolders"] = json!([{ "uri": project.uri("c"), "name": "c" }]);
    assert_eq!(files(&mut project.editor_with(params)), ["c/c.bicep"]);
}

#[test]
fn a_branch_switch_changes_thousands_of_files_at_once() {
    let project = project("");
    let names: Vec<String> = (0..3000)
        .map(|number| format!("{}/{number}.bicep", number % 30))
        .collect();
    names[..2000]
        .iter()
        .for_each(|name| project.write(name, "// old"));
    let mut editor = project.editor();
    assert_eq!(files(&mut editor).len(), 2001);
    names[..500]
        .iter()
        .for_each(|name| fs::remove_file(project.path(name)).unwrap());
    names[500..]
        .iter()
        .for_each(|name| project.write(name, "// new"));
    editor.report_changed(&names.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(files(&mut editor).len(), 2501);
    let params = editor.document(&names[1999]);
    assert_eq!(editor.request("tricep/test/text", params), "// new");
}
