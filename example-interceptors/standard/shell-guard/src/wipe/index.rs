//! The rules for each program, so that a command is compared with only a few. The compiler builds
//! the index, which each hook process would otherwise have to.

use super::tables::{TABLES, Table};

const COUNT: usize = {
    let (mut count, mut table) = (0, 0);
    while table < TABLES.len() {
        count += TABLES[table].rules.len();
        table += 1;
    }
    count
};

/// Each rule in order, with its table, after the [`bit`] of each program that it names.
static RULES: [(u64, &str, &Table); COUNT] = {
    let (mut rules, mut count, mut table) = ([(0, "", &TABLES[0]); COUNT], 0, 0);
    while table < TABLES.len() {
        let mut index = 0;
        while index < TABLES[table].rules.len() {
            let rule = TABLES[table].rules[index];
            rules[count] = (bits(rule.as_bytes()), rule, &TABLES[table]);
            (count, index) = (count + 1, index + 1);
        }
        table += 1;
    }
    rules
};

/// The rules whose first word has exactly this program among its choices.
pub fn rules_for(program: &str) -> impl Iterator<Item = (&'static str, &'static Table)> {
    let wanted = bit(program.as_bytes());
    let names_it = move |rule: &str| {
        let programs = rule.split(' ').next().unwrap_or_default();
        programs.split('|').any(|it| it == program)
    };
    let rules = RULES
        .iter()
        .filter(move |it| it.0 & wanted != 0 && names_it(it.1));
    rules.map(|&(_, rule, table)| (rule, table))
}

/// One of 64 bits, by the name's length and ends. Programs may share one.
const fn bit(program: &[u8]) -> u64 {
    match program {
        [first, .., last] => 1 << ((program.len() + *first as usize * 7 + *last as usize * 3) % 64),
        _ => 1,
    }
}

const fn bits(mut rule: &[u8]) -> u64 {
    let (mut bits, mut length) = (0, 0);
    loop {
        match rule.split_at(length) {
            (program, [] | [b' ', ..]) => return bits | bit(program),
            (program, [b'|', rest @ ..]) => (bits, rule, length) = (bits | bit(program), rest, 0),
            _ => length += 1,
        }
    }
}

#[test]
fn each_rule_is_found_by_each_of_its_programs() {
    for rule in TABLES.iter().flat_map(|table| table.rules) {
        for program in rule.split(' ').next().unwrap().split('|') {
            assert!(rules_for(program).any(|it| it.0 == *rule), "{program}");
        }
    }
}
