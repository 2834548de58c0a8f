use hookcell_guest::json;

use crate::tests::check::{assert_fail, assert_hold, assert_refused};

#[test]
fn a_decisive_operand_wins_over_an_error_on_either_side() {
    let target = json!({"rows": [{}, {"x": 1}]});
    assert_hold(
        &target,
        &[
            "target.gone || true",
            "!(target.gone && false) && !(false && target.gone)",
            "target.rows.exists(r, r.x == 1)",
            "!target.rows.all(r, r.x == 2)",
            "true ? true : target.gone",
        ],
    );
    assert_fail(
        &target,
        &[
            "target.gone || false",
            "true && 1",
            "1 ? true : true",
            "target.rows.exists(r, r.x == 2)",
            "target.rows.all(r, r.x == 1)",
            "target.rows.exists_one(r, r.x == 1)",
            "target.rows.filter(r, r.x == 1)",
            "target.rows.filter(r, 1)",
            "'text'.all(c, true)",
        ],
    );
}

#[test]
fn macros_bind_their_own_variables() {
    assert_hold(
        &json!({"n": 5}),
        &[
            "[1, 2, 3].map(n, n > 1, n * 2) == [4, 6]",
            "[1, 2].map(a, [10].map(b, a + b)[0] + a) == [12, 14]",
            "[[1], [2]].map(a, a.map(a, a + 1) + a) == [[2, 1], [3, 2]]",
            "[1, 1].exists(n, n == 1) && ![1, 1].exists_one(n, n == 1) && [1].existsOne(n, true)",
            "{'a': 1, 'b': 2}.filter(key, key != 'a') == ['b']",
            "[{'n': 1}].all(target, target.n == 1 && .target.n == 5)",
            "[1].all(int, int == 1)",
        ],
    );
}

#[test]
fn strings_are_counted_in_characters() {
    assert_hold(
        &json!({"name": "né😀"}),
        &["size(target.name) == 3 && size(bytes(target.name)) == 7"],
    );
}

#[test]
fn numbers_neither_wrap_nor_mix() {
    assert_hold(
        &json!({}),
        &[
            "-7 / 2 == -3 && -7 % 2 == -1 && 1.0 / 0.0 > 1e308",
            "-1 < 0u && [1, 2u] == [1.0, 2] && {1: 'a'} == {1u: 'a'} && {2: 'a'}[2.0] == 'a'",
            "9007199254740993 != 9007199254740992u",
            "int(-2.9) == -2 && uint(2.9) == 2u && double('1e3') == 1000",
            "double('NaN') != double('NaN') && 1 != '1' && null != 0",
        ],
    );
    assert_fail(
        &json!({}),
        &[
            "9223372036854775807 + 1",
            "-(-9223372036854775808)",
            "-9223372036854775808 / -1",
            "0u - 1u",
            "18446744073709551615u * 18446744073709551615u",
            "1 % 0",
            "1 + 1.0",
            "-true",
            "int(1e19)",
            "int(double('NaN'))",
            "uint(-0.5)",
            "double('1e999')",
            "double('NaN') > 1.0",
            "[1] < [2]",
            "null < null",
            "{1: 1, 1u: 2}",
            "{1.0: 1}",
        ],
    );
}

#[test]
fn a_key_never_finds_an_item_nor_an_index_a_member() {
    let target =
        json!({"list": [7], "map": {"0": 7, "a/b": 1, "a~1b": 2, "a.b": 3, "": 4}, "text": "a"});
    assert_hold(
        &target,
        &[
            "target.list[0] == 7 && target.list[0u] == 7 && target.list[0.0] == 7",
            "target.map['0'] == 7 && !(0 in target.map) && target.map[''] == 4",
            "target.map['a/b'] == 1 && target.map['a~1b'] == 2 && target.map.`a.b` == 3",
            "has(target.map) && !has(target.map.a)",
        ],
    );
    assert_fail(
        &target,
        &[
            "target.list['0']",
            "target.list.`0`",
            "target.list[1]",
            "target.list[-1]",
            "target.list[0.5]",
            "target.map[0]",
            "target.text[0]",
            "has(target.gone.key)",
            "has(target.text.key)",
            "has(target.list.key)",
            "'a' in target.text",
        ],
    );
}

#[test]
fn an_optional_stands_for_an_absent_value_and_hides_no_error() {
    let target = json!({"a": {"b": null}, "list": [1], "text": "a"});
    assert_hold(
        &target,
        &[
            "target.?a.b.hasValue() && !target.?gone.b.c.hasValue() && !has(target.?gone.b)",
            "!target.list[?1].hasValue() && !target.text.?key.hasValue()",
            "target.?text.orValue(target.gone) == 'a'",
            "target.?text.or(target.gone).value() == 'a'",
            "[?target.?gone, ?target.?text] == ['a'] && {?'k': target.?gone} == {}",
            "target.?text.optMap(t, t + t) == optional.of('aa')",
            "target.?a.optFlatMap(a, a.?c) == optional.none()",
            "[0, 0.0, '', [], {}, duration('0')].all(v, !optional.ofNonZeroValue(v).hasValue())",
        ],
    );
    assert_fail(
        &target,
        &[
            "target.list[?'key']",
            "target.?text.key",
            "[?1]",
            "{?'k': 1}",
            "target.?gone.value()",
            "target.?gone.or(1)",
            "target.?a.optFlatMap(a, 1)",
        ],
    );
}

#[test]
fn what_could_never_be_evaluated_is_refused_at_load() {
    assert_refused(
        "unknown function",
        &[
            "size(tool, 1) > 0",
            "tool.contains()",
            "contains(tool, 'a')",
            "tool.lowerAscii() == ''",
            "optional.some(1)",
        ],
    );
    assert_refused("unknown variable", &["[1].all(n, true) && n == 1", "dyn"]);
    assert_refused("no message types", &["Point{x: 1} == 1"]);
    assert_refused("`when`", &["1e999 > 1", "9223372036854775808 > 1"]);
}
