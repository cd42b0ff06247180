"""However kernfit was installed, every command works."""
import os
import re
from pathlib import Path

import pytest

FILES = ["lib/cmake/kernfit/kernfit-config.cmake", "share/bash-completion/completions/kernfit"]


@pytest.fixture
def package(kernfit_path):
    return lambda pattern: next(kernfit_path.parent.glob(pattern), None) or pytest.skip(f"needs a {pattern}")


def test_cmake_install(installed, use_every_command):
    use_every_command(installed / "bin" / "kernfit", installed)
    for name in [*FILES, "share/man/man1/kernfit.1", "share/doc/kernfit/docs/tutorial.md"]:
        assert (installed / name).is_file(), name


def test_the_tarball_works_through_a_link_after_a_move(package, run, use_every_command, check_bundled, tmp_path):
    run("tar", "-xf", package("kernfit-*.tar.gz"), "-C", tmp_path)
    home = next(tmp_path.glob("kernfit-*")).rename(tmp_path / "moved é here")
    (tmp_path / "kernfit").symlink_to(home / "bin" / "kernfit")
    use_every_command(tmp_path / "kernfit", home)
    check_bundled(home)


def test_the_deb_depends_on_its_libraries_and_works_unpacked(package, run, use_every_command, tmp_path):
    deb = package("kernfit_*.deb")
    assert "libjansson4" in run("dpkg-deb", "--field", deb, "Depends").stdout
    run("dpkg-deb", "--extract", deb, tmp_path / "root")
    assert sorted(os.listdir(tmp_path / "root/usr/lib/kernfit")) == ["libkernfit-inject.so", "libkernfit-jit.so"]
    use_every_command(tmp_path / "root" / "usr" / "bin" / "kernfit", tmp_path / "root")


def test_the_deb_installs_on_this_machine(package, run, use_every_command):
    if not os.environ.get("KERNFIT_TEST_INSTALL_DEB"):
        pytest.skip("changes this machine, so it needs KERNFIT_TEST_INSTALL_DEB=1")
    dpkg = ["dpkg"] if os.geteuid() == 0 else ["sudo", "dpkg"]
    run(*dpkg, "--install", package("kernfit_*.deb"))
    try:
        use_every_command("/usr/bin/kernfit", Path("/usr/lib/kernfit"))
        assert all(Path("/usr", name).is_file() for name in FILES)
    finally:
        run(*dpkg, "--purge", "kernfit")
    assert not Path("/usr/lib/kernfit").exists()


def test_the_man_page_has_every_command_and_option(installed, kernfit, run):
    page = run("man", "--warnings", "-l", installed / "share" / "man" / "man1" / "kernfit.1",
               env={"MANWIDTH": 200, "LC_ALL": "C"})
    assert page.stderr == ""
    for command in re.findall(r"^  ([a-z]+)  ", kernfit("--help").stdout, re.MULTILINE):
        assert f"\n   kernfit {command}\n" in page.stdout
        flags = set(re.findall(r"--[a-z-]+", kernfit("help", command).stdout))
        assert flags <= set(re.findall(r"--[a-z-]+", page.stdout))
