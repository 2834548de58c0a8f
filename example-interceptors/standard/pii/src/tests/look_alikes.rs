//! What only looks like personal data passes, and its real neighbours do not.

use super::mask;

/// One text a line. What stands between `«` and `»` is masked, and nothing else.
fn assert_lines(lines: &str) {
    lines.lines().map(str::trim).for_each(assert_masks);
}

pub fn assert_masks(marked: &str) {
    let text = marked.replace(['«', '»'], "");
    let masked = mask(&text).unwrap_or(text);
    let rest = |text: &str, open: &str, close: char| {
        let pieces = text
            .split(open)
            .enumerate()
            .map(|(index, piece)| match index {
                0 => piece,
                _ => piece.split_once(close).unwrap().1,
            });
        Vec::from_iter(pieces).join("…")
    };
    assert_eq!(rest(&masked, "[REDACTED:", ']'), rest(marked, "«", '»'));
}

#[test]
fn guids_hashes_and_base64_pass() {
    assert_lines(
        "ProjectGuid = {64BFCB11-7C1D-4E2A-BE88-AB4D818A239E}
        card abcdef01-abcd-4111-1111-111111111111
        call abcdefab-0207-9460-abcd-abcdefabcdef
        x/GB82WeSt12345698765432+y
        pay to «BE68-5390-0754-7034» or «gb82west12345698765432»",
    );
}

#[test]
fn sections_versions_oids_and_networks_are_no_addresses() {
    assert_lines(
        r#"See RFC 9110, Section 8.8.3.2.
        OID 2.5.4.3 is the common name, and 2.5.29.37 the key's use
        rfc7231#section-7.1.1.1, §4.2.1.130, C++98 [23.2.3.1]
        // 6.4.2.1 Row creation
        AssemblyVersion("1.0.44.120") <Version>4.7.120.1</Version> pkg>=4.9.0.80
        Mozilla/5.0 Chrome/120.0.0.0 Edg/120.0.1.91
        {"version": "4.5.100.2", "oid": "1.2.250.1"}
        10.0.0.0/8 192.168.1.0/24 2001:db8::/32 ffff:ffff:ffff:ffff::1
        from «86.121.97.248», «10.1.2.3» and «192.168.1.5»/24
        client «5.9.10.3», http://«5.9.10.3»/ and «5.9.10.3»:443
        «13.28.24.13» - - [10/Mar/2016]
        GET /hosts/«86.121.97.248»
        {"ip": "«5.9.10.3»"}"#,
    );
}

#[test]
fn counts_and_constants_are_no_phone_numbers_or_cards() {
    assert_lines(
        r#"the call took 183920114 ns
        call returned 183920114
        mobile build is 18392011 bytes
        FLAG_SHARED_RING = 2147483648,
        SHARED_RING = 2147483650,
        UI_MOBILE = 1073741824
        const PHONE_BUILDER: Kind = 1879048197;
        const CALL_CANCELLED: i32 = -2147217358;
        Cell::new(12345678)
        {"ring_capacity": "12345678"}
        the call stack (CVE-2026-9358)
        // C++14 20.8.2.2.4
        check(5503284107318959, 446, 11);
        call me at «2025550143»
        Contact Ann Roe «2025550143»
        my cell is «2025550143»
        SUPPORT_PHONE_NUMBER = «2025550143»
        let phone: u64 = «2025550143»;
        ?phone=«2025550143»&a=1
        {"emergency_contact": "«2025550143»", "phone_of_owner": "«2025550143»"}"#,
    );
}

#[test]
fn logins_algorithms_and_packages_are_no_addresses() {
    assert_lines(
        "https://user:pass@host.example.org/ ssh://deploy@host.example.org
        chacha20-poly1305@openssh.com y = x@self.weight + a@np.eye(3)
        mod@v1.2.3.zip backup@daily.timer
        imap://«pat@example.org»:pw@localhost https://a.example/?to=«pat@example.org»
        mailto:«pat@example.org» «pat@self.com»",
    );
}
