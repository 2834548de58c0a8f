//! Statements that a database client is given, in its arguments or on standard input.

use shell::Arg;

use crate::rule::choice;

const SQL_CLIENTS: &str = "psql|pgcli|mysql|mariadb|mycli|mysqlsh|sqlcmd|sqlplus|usql|cqlsh|\
    clickhouse|clickhouse-client|cockroach|snowsql|trino|influx";
/// Clients that are given a file.
const FILE_CLIENTS: &str = "sqlite|sqlite3|litecli|duckdb";
/// Tools that take SQL after one of `SQL_SUBCOMMANDS`.
const SQL_TOOLS: &str = "bq|wrangler|turso|prisma|supabase|heroku|manage.py|django-admin|rails|wp|\
    pscale|snow|typeorm*|aws|gcloud";
const SQL_SUBCOMMANDS: &str = "query|execute|shell|dbshell|dbconsole|pg:psql|psql|sql|execute-statement|start-query-execution";

/// What the client is told to wipe, in words that are not the command's own.
pub fn wipes(
    program: &str,
    args: &[Arg],
    stdin: &str,
    is_scratch: impl Fn(&Arg) -> bool,
) -> Option<&'static str> {
    let is = |names| choice(names, program).is_some();
    let language = if is(FILE_CLIENTS) {
        let file = args.iter().find(|it| !it.text().starts_with('-'))?;
        // Without a file, the database is in memory.
        let is_file = file.text() != ":memory:" && sql(file.text()).is_none();
        (is_file && !is_scratch(file) || !is_file && args.iter().any(is_database_file))
            .then_some(sql as fn(&str) -> _)?
    } else if is(SQL_CLIENTS)
        || is(SQL_TOOLS)
            && args
                .iter()
                .any(|it| choice(SQL_SUBCOMMANDS, it.text()).is_some())
    {
        sql
    } else if is("mongo|mongosh") {
        mongo
    } else if is("redis-cli|valkey-cli|keydb-cli") {
        return redis(stdin);
    } else {
        return None;
    };
    args.iter()
        .map(|it| value(it.text()))
        .chain([stdin])
        .find_map(language)
}

fn is_database_file(arg: &Arg) -> bool {
    choice("*.db|*.sqlite|*.sqlite3|*.duckdb", arg.text()).is_some()
}

/// The argument without the option that it is attached to, as in `--command=…` and `-e…`.
fn value(arg: &str) -> &str {
    match arg.strip_prefix("--") {
        // SQL's comments start the same way.
        Some(long) => match long.split_once('=') {
            Some((name, value)) if !name.contains(char::is_whitespace) => value,
            _ => arg,
        },
        None if arg.starts_with('-') => arg.get(2..).unwrap_or_default(),
        None => arg,
    }
}

/// The text without comments and the client's own commands, and with `_` for what is in quotes.
fn code(text: &str, line_comments: &[&str]) -> String {
    let after = |rest: &str, end: &str| rest.find(end).map_or(rest.len(), |at| at + end.len());
    let (mut code, mut rest) = (String::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = if matches!(first, '\'' | '"' | '`') {
            code.push_str(" _ ");
            1 + after(&rest[1..], &rest[..1])
        } else if rest.starts_with("/*") {
            code.push(' ');
            after(rest, "*/")
        } else if line_comments.iter().any(|it| rest.starts_with(it)) {
            code.push(' ');
            // The line break stays, since a command such as `.mode` is known by the one before it.
            1 + rest[1..].find('\n').unwrap_or(rest.len() - 1)
        } else {
            code.push(first.to_ascii_lowercase());
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    code
}

fn sql(text: &str) -> Option<&'static str> {
    let code = code(&format!("\n{text}"), &["--", "\n#", "\\", "\n."]);
    code.split(';').find_map(|statement| {
        let is_break = |c: char| c.is_whitespace() || matches!(c, '(' | ')' | ',' | '=' | '$');
        let words = statement.split(is_break).filter(|it| !it.is_empty());
        let words = Vec::from_iter(words.skip_while(|it| matches!(*it, "do" | "begin" | "go")));
        let takes_every_row = match words.iter().position(|it| *it == "where") {
            Some(at) => matches!(words[at + 1..], ["true" | "1"] | ["1", "1"]),
            None => !words.contains(&"limit") && !words.contains(&"join"),
        };
        let drops = |pair: &[&str]| {
            matches!(
                pair,
                [
                    "drop",
                    "database"
                        | "schema"
                        | "table"
                        | "keyspace"
                        | "owned"
                        | "tablespace"
                        | "measurement"
                ]
            )
        };
        match words.as_slice() {
            [
                "explain" | "grant" | "revoke" | "create" | "show" | "select" | "help",
                ..,
            ] => None,
            ["truncate", _, ..] => Some("`TRUNCATE`"),
            ["delete", _, ..] if takes_every_row => Some("`DELETE` with no condition"),
            ["update", _, ..] if takes_every_row && words.contains(&"set") => {
                Some("`UPDATE` with no condition")
            }
            ["alter", "table", ..] => {
                let loses = |pair: &[&str]| matches!(pair, ["drop", "column" | "partition"]);
                words
                    .windows(2)
                    .any(loses)
                    .then_some("`DROP COLUMN` or `DROP PARTITION`")
            }
            _ => words
                .windows(2)
                .any(drops)
                .then_some("`DROP` of a table, schema or database"),
        }
    })
}

fn mongo(text: &str) -> Option<&'static str> {
    let mut code = code(text, &["//"]);
    code.retain(|c| !c.is_whitespace());
    let calls = [
        (".dropdatabase(", "`dropDatabase()`"),
        ("{dropdatabase:", "`dropDatabase()`"),
        (".drop(", "`drop()` of a collection"),
        (".deletemany({}", "`deleteMany()` with no filter"),
        (".deletemany()", "`deleteMany()` with no filter"),
        (".remove({}", "`remove()` with no filter"),
    ];
    calls
        .into_iter()
        .find(|it| code.contains(it.0))
        .map(|it| it.1)
}

fn redis(text: &str) -> Option<&'static str> {
    let mut commands = text
        .lines()
        .filter_map(|line| line.split_whitespace().next());
    commands
        .any(|it| choice("flushall|flushdb", it).is_some())
        .then_some("`FLUSHALL` or `FLUSHDB`")
}
