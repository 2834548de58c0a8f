"""The release archive, and the checksums."""

import hashlib
import tarfile

from support import DIST, LICENCE, check_command, check_notices, commands, released, run


def test_each_package_has_its_checksum():
    lines = (DIST / "SHA256SUMS").read_text().splitlines()
    packages = [released(pattern) for pattern in ["*.tar.gz", "*.whl", "*.tgz"]]
    expected = [f"{hashlib.sha256(one.read_bytes()).hexdigest()}  {one.name}" for one in packages]
    assert lines == expected


def test_the_archive_has_one_directory_with_the_licences_and_no_builders_name():
    archive = released("*.tar.gz")
    top = archive.name.removesuffix(".tar.gz")
    with tarfile.open(archive) as tar:
        assert {member.name.split("/")[0] for member in tar} == {top}
        assert {(member.uid, member.gid, member.uname) for member in tar} == {(0, 0, "")}
        assert tar.extractfile(f"{top}/LICENSE").read().decode() == LICENCE
        check_notices(tar.extractfile(f"{top}/THIRD-PARTY-NOTICES").read().decode())
        for name in ["README.md", "completions/_hookcell", "completions/hookcell.fish"]:
            assert tar.getmember(f"{top}/{name}").size > 0


def test_the_archive_installs_as_the_manual_says(tmp_path):
    for file in [released("*.tar.gz"), DIST / "SHA256SUMS"]:
        (tmp_path / file.name).symlink_to(file)
    user = {"cwd": tmp_path, "env": {"HOME": tmp_path, "PATH": "/usr/bin:/bin"}}
    run("bash", "-ec", commands("shasum"), **user)
    program = tmp_path / ".local/bin/hookcell"
    check_command(program, tmp_path)
    assert "wasmtime" not in run("sh", "-c", 'nm "$0" 2>/dev/null || true', program)

    completion = ".local/share/bash-completion/completions/hookcell"
    assert "_hookcell" in run("bash", "-ec", f"source {completion}; complete -p hookcell", **user)
