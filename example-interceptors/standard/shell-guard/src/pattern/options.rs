//! What is known of programs' options: which take a value, and which have another name.

/// Programs, and their options. `|` joins the names of one option, and a last `=` marks one that
/// takes a value.
#[rustfmt::skip]
const BY_PROGRAM: [(&str, &str); 14] = [
    ("kubectl oc", "-n|--namespace= -f|--filename= -l|--selector= -c|--container= -o|--output= \
        -s|--server= -k|--kustomize= -A|--all-namespaces -R|--recursive"),
    ("helm", "-n|--namespace= -f|--values= -A|--all-namespaces"),
    ("git", "-C= -c= -f|--force -d|--delete -u -n -b -B -x -p"),
    ("rm cp", "-r|-R|--recursive -f|--force"),
    ("chmod chown chgrp", "-R|--recursive"),
    ("docker podman docker-compose", "-H|--host= -a|--all -f|--force -v|--volumes"),
    ("npm pnpm yarn", "-g|--global -f|--force"),
    ("psql pg_dump pg_restore dropdb", "-h|--host= -p|--port= -d|--dbname= -U|--username="),
    ("mysql mariadb mysqldump", "-h|--host= -P|--port= -D|--database= -u|--user= -e|--execute="),
    ("redis-cli", "-h= -p= -n= -u="),
    ("heroku fly flyctl", "-a|--app="),
    ("gh glab", "-R|--repo= -X|--method= -B|--base="),
    ("curl", "-X|--request= -k|--insecure -d|--data= -T|--upload-file="),
    ("ansible ansible-playbook", "-i|--inventory= -l|--limit="),
];

/// In any other program.
const USUAL: &str = "--context= --kube-context= --kubeconfig= --namespace= --cluster= --profile= \
    --project= --region= --zone= --account= --subscription= --env= --environment= --stage= --stack= \
    --workspace= --host= --server= --database= --app= --config= --target= --registry= \
    --force --all --yes --recursive --hard --global --delete --prune --purge --mirror --tags --rm \
    --quiet --verbose --privileged --auto-approve -f -r -R -a -A -y -v -q -D";

/// How the names of options without a value start.
const SWITCH_PREFIXES: [&str; 6] = [
    "--no-", "--force-", "--skip-", "--allow-", "--all-", "--dry-",
];

/// What the word after an option is.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    Value,
    Operand,
    Either,
}

/// All names of the option, and what follows it.
pub fn describe<'a>(program: &str, option: &'a str) -> (Vec<&'a str>, Next) {
    let is_own = |(programs, _): &&(&str, &str)| programs.split(' ').any(|it| it == program);
    let own = BY_PROGRAM.iter().find(is_own).map_or("", |it| it.1);
    for entry in own.split_whitespace().chain(USUAL.split_whitespace()) {
        let names = Vec::from_iter(entry.trim_end_matches('=').split('|'));
        if names.contains(&option) {
            let takes_value = entry.ends_with('=');
            return (
                names,
                if takes_value {
                    Next::Value
                } else {
                    Next::Operand
                },
            );
        }
    }
    let is_switch = SWITCH_PREFIXES.iter().any(|it| option.starts_with(it));
    (
        vec![option],
        if is_switch {
            Next::Operand
        } else {
            Next::Either
        },
    )
}
