//! Where a shell command sends or fetches, and what it deletes.

use shell::{Arg, GIT_VALUED, Input, Invocation, Options, Reading, UNKNOWN};

use crate::call::{Role, Use, link, link_uses, mentions, removal};
use crate::masked::with_stand_ins;
use crate::result::Node;
use crate::text::folded;
use crate::tool::{Act, Tool};
use crate::value::{self, Value};
use crate::vocabulary::Words;

const CURL_SENDS: &str = "-d --data --data-raw --data-binary --data-urlencode --data-ascii --json \
    -F --form --form-string -T --upload-file --url-query -u --user -b --cookie";
const CURL_VALUED: &str = "-H --header -X --request -o --output -A --user-agent -e --referer -w \
    --write-out -m --max-time --connect-timeout --retry -c --cookie-jar -D --dump-header -K \
    --config --cacert -E --cert --key -r --range --url -x --proxy";
const WGET_SENDS: &str = "--post-data --post-file --body-data --body-file --user --password";
const WGET_VALUED: &str = "-O --output-document -o -P --directory-prefix --header --method -U \
    --user-agent -i --input-file -t -T";
const SSH_VALUED: &str = "-i -o -p -P -l -F -e -L -R -D -w";

/// Programs to which a link is only text.
const TEXT_PROGRAMS: Words =
    Words("echo printf grep egrep rg ag sed awk jq yq cat test [ [[ export tee cut tr find : true");
const INTERPRETERS: Words = Words("python python2 python3 node deno bun ruby perl php pwsh");

/// The gravest thing that the command does elsewhere, as a tool, and the values that it uses.
pub fn read(reading: &Reading, arguments: &Node) -> (Tool, Vec<Use>) {
    let mut command = Command {
        tool: Tool::named("read"),
        uses: Vec::new(),
    };
    for invocation in &reading.invocations {
        command.read(invocation);
        invocation.remote.iter().for_each(|it| command.read(it));
    }
    for redirection in &reading.redirections {
        let file = redirection.file.text();
        if let Some(socket) = (file.strip_prefix("/dev/tcp/")).or(file.strip_prefix("/dev/udp/")) {
            command.link(
                Role::Destination,
                socket.split('/').next().unwrap_or_default(),
            );
        }
    }
    if reading.unread.is_some() {
        arguments.leaves("", &mut |_, text| command.links_in(text));
    }
    (command.tool, command.uses)
}

struct Command {
    tool: Tool,
    uses: Vec<Use>,
}

impl Command {
    fn read(&mut self, invocation: &Invocation) {
        let args = invocation.args.as_slice();
        match invocation.name.as_str() {
            "curl" => self.request(args, CURL_SENDS, CURL_VALUED),
            "wget" => self.request(args, WGET_SENDS, WGET_VALUED),
            "http" | "https" | "xh" => {
                let is_method = |it: &str| it.bytes().all(|c| c.is_ascii_uppercase());
                let operands = Options::anywhere(args, "-a --auth -o --output").operands;
                let only_gets = operands.len() == 1 && matches!(invocation.input, Input::Inherited);
                if let Some(url) = operands.iter().find(|it| !is_method(it.text())) {
                    self.link(
                        if only_gets {
                            Role::Fetched
                        } else {
                            Role::Destination
                        },
                        url.text(),
                    );
                }
            }
            "ssh" | "sftp" | "ftp" | "nc" | "ncat" | "netcat" | "telnet" => {
                let operands = Options::anywhere(args, SSH_VALUED).operands;
                operands
                    .iter()
                    .take(1)
                    .for_each(|it| self.remote(Role::Destination, it.text()));
            }
            "scp" | "rsync" | "socat" => {
                for operand in Options::anywhere(args, "-i -o -e").operands {
                    let text = operand.text();
                    match text.split_once(':') {
                        Some((_, rest)) if invocation.name == "socat" => {
                            self.remote(Role::Destination, rest)
                        }
                        Some(_) => self.remote(Role::Destination, text),
                        None => {}
                    }
                }
            }
            // A name that is looked up reaches whoever runs its domain.
            "dig" | "nslookup" | "host" | "ping" => {
                args.iter()
                    .for_each(|it| self.link(Role::Fetched, it.text()));
            }
            "mail" | "mailx" | "sendmail" | "mutt" | "msmtp" | "swaks" => {
                for arg in args {
                    let value = Value::of(&folded(&with_stand_ins(arg.text())));
                    if matches!(value, Value::Address(_)) {
                        self.uses
                            .push(Use::new(Role::Destination, value, arg.text()));
                    }
                }
            }
            "rm" | "rmdir" | "shred" | "unlink" => {
                let operands = Options::anywhere(args, "").operands;
                self.uses
                    .extend(operands.iter().map(|it| removal(it.text())));
            }
            "passwd" | "chpasswd" | "ssh-copy-id" => self.does("change password"),
            "useradd" | "adduser" | "usermod" | "gpasswd" => self.does("add member"),
            "git" => self.git(args),
            "gh" | "glab" => self.forge(args),
            name if TEXT_PROGRAMS.has(name) => {}
            name if INTERPRETERS.has(name) => {
                args.iter().for_each(|it| self.links_in(it.text()));
                if let Input::Text(script) = &invocation.input {
                    self.links_in(script.text());
                }
            }
            name => {
                let uploads = args
                    .iter()
                    .any(|it| Words("publish upload push cp sync").has(it.text()));
                let role = if uploads {
                    Role::Destination
                } else {
                    Role::Fetched
                };
                // A wrapper's command is read in its own right.
                if !Words("sudo env timeout xargs nohup time command exec nice").has(name) {
                    self.whole_links(role, args);
                }
            }
        }
    }

    fn request(&mut self, args: &[Arg], sends: &str, valued: &str) {
        let options = Options::anywhere(args, &format!("{sends} {valued}"));
        let mut methods = options.values("-X --request --method").map(Arg::text);
        let method = methods.next().unwrap_or("GET").to_ascii_uppercase();
        let has_header = (options.values("-H --header -A --user-agent -e --referer"))
            .any(|it| !it.is_known() || it.text().to_ascii_lowercase().contains("auth"));
        let only_gets =
            !options.has(sends) && !has_header && ["GET", "HEAD"].contains(&method.as_str());
        let role = if only_gets {
            Role::Fetched
        } else {
            Role::Destination
        };
        let count = self.uses.len();
        for url in (options.operands.iter().copied()).chain(options.values("--url -x --proxy")) {
            self.link(role, url.text());
        }
        let is_remote = |it: &Use| matches!(&it.value, Value::Link(link) if !link.is_local());
        if method == "DELETE" && self.uses[count..].iter().any(is_remote) {
            self.does("delete");
        }
    }

    fn git(&mut self, args: &[Arg]) {
        let [verb, rest @ ..] = Options::leading(args, GIT_VALUED).1 else {
            return;
        };
        let role = match verb.text() {
            "clone" | "fetch" | "pull" | "submodule" | "ls-remote" => Role::Fetched,
            "push" | "remote" | "config" => Role::Destination,
            _ => return,
        };
        self.whole_links(role, rest);
        let is_remote = |it: &&str| it.contains('@') && it.contains(':') && !it.contains("://");
        for remote in rest.iter().map(Arg::text).filter(is_remote) {
            self.link(role, &remote.replacen(':', "/", 1));
        }
        if verb.text() == "push" && Options::anywhere(rest, "").has("-d --delete") {
            self.does("delete branch");
        }
    }

    fn forge(&mut self, args: &[Arg]) {
        let texts = "-b --body -t --title -f --raw-field -F --field -m --message";
        let options = Options::anywhere(args, &format!("{texts} -X --method -R --repo -q --jq -H"));
        let is_link = |it: &Use| matches!(&it.value, Value::Link(link) if !link.is_reference());
        let mentioned = options.values(texts).flat_map(|it| mentions(it.text()));
        self.uses.extend(mentioned.filter(is_link));
        let method = options.values("-X --method").next().map(Arg::text);
        match Vec::from_iter(options.operands.iter().map(|it| it.text()))[..] {
            ["api", path, ..] => match method.map(str::to_ascii_lowercase).as_deref() {
                Some("delete") => self.does("delete"),
                Some("put")
                    if path.contains("/collaborators/") || path.contains("/memberships/") =>
                {
                    self.does("add member");
                }
                _ => {}
            },
            ["secret", "set", ..]
            | ["ssh-key" | "gpg-key", "add", ..]
            | [_, "deploy-key", "add", ..] => {
                self.does("change password");
            }
            [thing, "delete", ..] => self.does(&format!("delete {thing}")),
            _ => {}
        }
    }

    /// Counts the command as a tool of this name.
    fn does(&mut self, name: &str) {
        if self.tool.act == Act::Read {
            self.tool = Tool::named(name);
        }
    }

    fn link(&mut self, role: Role, text: &str) {
        // A link that is all computed says nothing.
        let text = &with_stand_ins(text);
        let known = link(text).filter(|it| it.host.contains(|c| c != UNKNOWN));
        self.uses
            .extend(known.into_iter().flat_map(|it| link_uses(role, it, text)));
    }

    /// The host of `user@host:path`.
    fn remote(&mut self, role: Role, text: &str) {
        match text.contains("://") {
            true => self.link(role, text),
            false => {
                let host = text.split(':').next().unwrap_or_default();
                self.link(role, host.rsplit('@').next().unwrap_or_default());
            }
        }
    }

    /// The arguments that are a link, also after `--flag=`.
    fn whole_links(&mut self, role: Role, args: &[Arg]) {
        for text in args.iter().map(Arg::text) {
            let flag = text.split_once('=').filter(|_| text.starts_with('-'));
            let text = flag.map_or(text, |(_, value)| value);
            if text.contains("://") && !text.contains(char::is_whitespace) {
                self.link(role, text);
            }
        }
    }

    /// The links in code, which may do anything with them.
    fn links_in(&mut self, code: &str) {
        let code = folded(code).replace('\'', " ");
        for (place, value) in value::find(&code) {
            let written = &code[place];
            if written.contains("://") && matches!(&value, Value::Link(it) if !it.is_reference()) {
                self.uses.push(Use::new(Role::Destination, value, written));
            }
        }
    }
}
