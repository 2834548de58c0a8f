//! A listed path matches what its author meant, or is refused.

use super::*;

#[test]
fn an_entry_protects_what_was_meant_and_no_neighbour() {
    for (entry, protected, neighbour) in [
        ("*.{tfvars,tfstate}", "infra/a.tfstate", "infra/a.tf"),
        ("{~/a,./b/{c, d}}", "b/d/x", "a"),
        ("{a,b}", "{a,b}", "c"),
        ("{{name}}/key", "{{name}}/key", "name/key"),
        ("$HOME/vault", "/home/u/vault/a", "vault/a"),
        ("${HOME}/vault/", "/home/u/vault/a", "vault/a"),
        ("$CLAUDE_PROJECT_DIR/vault", "vault/a", "src/vault/a"),
        ("app/[id]/key.ts", "app/[id]/key.ts", "app/id/key.ts"),
        ("app/[[...slug]]/*.ts", "app/[[...slug]]/a.ts", "app/a.ts"),
        ("[id].*", "[id].tsx", "id.tsx"),
        ("app/[id]/key[0-9]", "app/[id]/key1", "app/[id]/keys"),
        ("key[^s]", "key1", "keys"),
        ("routes/$id.tsx", "routes/$id.tsx", "routes/id.tsx"),
        ("Taxes, 2024", "Taxes, 2024/a", "Taxes/a"),
        ("Report *.pdf", "Report 1.pdf", "a.pdf"),
        ("!keep", "a/!keep", "a/keep"),
        ("/mnt/share$", "/mnt/share$/a", "/mnt/share/a"),
        ("vault ", "vault/a", "vaults/a"),
        ("\u{feff} vault\u{200b}\r\n", "vault/a", "vaults/a"),
        ("cl\u{e9}s", "CLE\u{301}S/a", "cles/a"),
        ("cle\u{301}s/*", "cl\u{e9}s/a", "cles/a"),
        ("cl?s", "cle\u{301}s", "cls"),
    ] {
        for (path, is_stopped) in [(protected, true), (neighbour, false)] {
            let file = json!({"files": [{"path": path, "access": "write"}]});
            for call in [bash(&format!("rm '{path}'")), annotated(json!({}), file)] {
                for list in ["credentials", "read_only"] {
                    let verdict = judge(json!({list: [entry]}), call.clone());
                    assert_eq!(verdict.reason().is_some(), is_stopped, "{entry}: {path}");
                }
            }
        }
    }
    for command in [
        "cat app/[id]/key.ts",
        r"cat app/\[id\]/*",
        "cat app/*/key.ts",
    ] {
        let verdict = judge(json!({"credentials": ["app/[id]/key.ts"]}), bash(command));
        assert_eq!(verdict.decision(), Decision::Deny, "{command}");
    }
}

#[test]
fn an_entry_that_would_protect_nothing_is_refused() {
    for (entry, problem) in [
        (" ", "empty"),
        ("$XDG_CONFIG_HOME/vault", "no variable"),
        ("/home/${USER}/vault", "no variable"),
        ("%APPDATA%/vault", "no variable"),
        ("~ann/vault", "`~name`"),
        ("!*.example", "`exempt`"),
        ("'my vault'", "quotes"),
        (r"config\prod", "no escapes"),
        (r".*\.pem$", "regular expression"),
        ("*.tfvars, *.tfstate", "of its own"),
        ("*.(tfvars|tfstate)", "of its own"),
        ("file:///srv/vault", "URL"),
        ("*.{tfvars,tfstate", "not closed"),
        ("key[0-9", "invalid range"),
        (&"{a,b}".repeat(30), "256"),
    ] {
        let error = testing::load::<PathGuard>(json!({"credentials": [entry]}));
        let error = error.err().expect(entry).to_string();
        assert!(error.contains(problem), "{error}");
    }
}
