//! A column's heading says what its values are.

use super::look_alikes::assert_masks;
use super::mask;

#[test]
fn a_value_under_a_heading_is_masked_and_the_other_columns_stay() {
    for table in [
        "id,name,phone\n1,A. Roe,«2025550143»\n20255501,B. Poe,«2025550178»\n",
        "name,ssn\nA. Roe,«536417729»\nB. Poe,«536418830»",
        "\u{feff}Phone 2;Total\r\n«2025550143»;12345678\r\n«2025550178»;12345678\r\n",
        "id\tmobileNumber\torder\n1\t\t12345678\n2\t«2025550178»\t12345678",
        "\"name\",\"tel\",\"n\"\n\"Roe, \"\"A\"\"\n1 Main St\",\"«2025550143»\",12345678\nB,«2025550178»,1",
        "id,type,phone\n1,mobile,\n2,home,«2025550178»",
        "Users:\n\n| id | Phone (day) | Views |\n|--|:-:|--|\n| 1 \\| 2 | «2025550143» | 12345678 |",
        " id | ssn \n----+-----------\n  1 | «536417729»\n  2 | «536418830»\n(2 rows)",
        "+---+\n| card_no |\n+---+\n| «4222222222222» |\n| «4222222222222» |\n+---+",
        "┌─┐\n│ id │ phone │\n│ int64 │ varchar │\n├─┤\n│ 1 │ «2025550143» │",
        "id  name    phone       views\n--  ------  ----------  -----\n1           «2025550143»  12345678",
        "     name       phone\n0  A. Roe  «2025550143»\n1  B. Poe  «2025550178»",
        "   phone\n------------\n «2025550143»\n «2025550178»\n(2 rows)\n12345678",
        "     1\tphone,name\n     2\t«2025550143»,A\n     3\t«2025550178»,B",
        "data/2024/all/new/a.csv:1:phone,name\na.csv:2:«2025550143»,A",
        r"out: id,phone\n1,«2025550143»\n2,«2025550178»",
        "user,last_ip\n1,«5.9.10.3»",
    ] {
        assert_masks(table);
    }
}

#[test]
fn every_known_heading_passes_the_quick_test() {
    for (names, value) in [
        (crate::phone::NAMES, "2025550143"),
        (crate::ssn::CUES, "536417729"),
        (crate::card::NAMES, "4222222222222"),
        (crate::ip::NAMES, "5.9.10.3"),
    ] {
        for name in names {
            assert_masks(&format!("id,{name}\n1,«{value}»"));
        }
    }
}

#[test]
fn a_heading_counts_only_for_what_it_names_and_only_in_its_table() {
    for text in [
        "day,phone_id,mobile users\n1,2025550143,2025550178",
        "id,phone\n1,«2025550143»\n\nid,views\n1,2025550178",
        "id,phone\n1,«2025550143»\nDone.\n1,2025550178",
        "send(name, phone);\nsum(1, 2025550178);",
        "id,ssn\n1,000417729",
    ] {
        assert_masks(text);
    }
}

#[test]
fn a_heading_holds_for_every_row_of_a_long_table() {
    let table = format!("id,phone\n{}", "1,2025550143\n".repeat(20_000));
    assert!(!mask(&table).unwrap().contains("2025550143"));
}

#[test]
fn any_mix_of_table_fragments_keeps_its_lines() {
    let fragments =
        Vec::from_iter("phone~ip~,~|~│~\"~\n~\t~  ~é~2025550143~1.2.3.4~/~=~:~-~(".split('~'));
    let mut state = 1u64;
    let mut pick = |_| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        fragments[(state >> 33) as usize % fragments.len()]
    };
    for _ in 0..20_000 {
        let text: String = (0..14).map(&mut pick).collect();
        let masked = mask(&text).unwrap_or(text.clone());
        assert_eq!(masked.lines().count(), text.lines().count(), "{text:?}");
    }
}
