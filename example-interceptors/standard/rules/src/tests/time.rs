use hookcell_guest::json;

use crate::tests::check::{assert_fail, assert_hold, assert_refused};

#[test]
fn times_are_added_compared_and_converted() {
    assert_hold(
        &json!({"at": "2028-02-28T23:30:00.25-01:00", "ttl": "1h30m"}),
        &[
            "string(timestamp(target.at)) == '2028-02-29T00:30:00.25Z'",
            "timestamp(target.at) + duration('24h') > timestamp('2028-03-01T00:30:00Z')",
            "timestamp(target.at) - timestamp('2028-02-29T00:00:00Z') == duration('30m0.25s')",
            "duration(target.ttl) == duration('1.5h') && duration(target.ttl) < duration('5401s')",
            "string(duration('1s') - duration('1s1ms1us1ns')) == '-0.001001001s'",
            "string(duration('-0')) == '0s' && duration('.5m') == duration('+30.s')",
            "int(timestamp('1969-12-31T23:59:59.5Z')) == -1 && int(timestamp(86400)) == 86400",
            "type(timestamp(0)) == google.protobuf.Timestamp && timestamp(0) != duration('0s')",
            "timestamp(context.timestamp) > timestamp(0)",
        ],
    );
}

#[test]
fn the_parts_of_a_time_follow_its_zone() {
    assert_hold(
        &json!({"zone": "Asia/Kolkata"}),
        &[
            "[timestamp('2028-12-31T22:45:10.987Z')].map(t, [t.getFullYear(), t.getMonth(),
                t.getDate(), t.getDayOfMonth(), t.getDayOfYear(), t.getDayOfWeek(), t.getHours(),
                t.getMinutes(), t.getSeconds(), t.getMilliseconds()])
                == [[2028, 11, 31, 30, 365, 0, 22, 45, 10, 987]]",
            "timestamp('2028-12-31T22:45:00Z').getFullYear(target.zone) == 2029",
            "timestamp('2028-12-31T22:45:00Z').getMinutes('-00:30') == 15",
            "timestamp('2024-03-31T00:59:59Z').getHours('Europe/Paris') == 1",
            "timestamp('2024-03-31T01:00:00Z').getHours('Europe/Paris') == 3",
            "[duration('-2h1m1.5s')].map(d, [d.getHours(), d.getMinutes(), d.getSeconds(),
                d.getMilliseconds()]) == [[-2, -121, -7261, -500]]",
        ],
    );
    assert_refused("time zone", &["timestamp(0).getHours('Mars/Olympus') > 1"]);
    assert_fail(
        &json!({"zone": "+24:00"}),
        &[
            "timestamp(0).getHours(target.zone)",
            "duration('1h').getHours('UTC')",
            "duration('1h').getDate()",
        ],
    );
}

#[test]
fn times_end_where_they_do_in_cel() {
    let ends = [
        "timestamp('9999-12-31T23:59:59.999999999Z') + duration",
        "timestamp('0001-01-01T00:00:00Z') - duration",
        "duration('9223372036854775807ns') + duration",
        "duration('-9223372036854775808ns') - duration",
    ];
    for end in ends {
        assert_hold(&json!({}), &[&format!("{end}('0ns') != null")]);
        assert_fail(&json!({}), &[&format!("{end}('1ns')")]);
    }
}

#[test]
fn a_malformed_time_is_refused_at_load_or_fails_when_it_is_computed() {
    let timestamps = [
        "2030-01-31",
        "2030-01-31T10:00:00",
        "2030-01-31 10:00:00Z",
        "2030-02-30T10:00:00Z",
        "2030-06-30T23:59:60Z",
        "2030-01-31T10:00:00.Z",
        "2030-01-31T10:00:00+0200",
        "2030-01-31T10:00:0é",
    ];
    let durations = ["", "5", "1d", "s", ".s", "1h 1m", "1h-1m", "1e3s", "PT1H"];
    for (function, texts) in [("timestamp", &timestamps[..]), ("duration", &durations)] {
        for text in texts {
            assert_refused("write a", &[&format!("{function}('{text}') != null")]);
            assert_fail(&json!({"t": text}), &[&format!("{function}(target.t)")]);
        }
    }
}
