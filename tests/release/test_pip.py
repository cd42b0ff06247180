"""pip installs kernfit from a git URL, and from the wheel that it built for that. Both need a package index."""
import json
import os
import platform
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def pip(run):
    if run(sys.executable, "-m", "pip", "install", "--help", status=None).returncode:
        pytest.skip("needs pip")
    return lambda *arguments, **options: run(sys.executable, "-m", "pip", *arguments, timeout=600, **options)


@pytest.fixture(scope="module")
def tools(pip, tmp_path_factory):
    """A folder with auditwheel."""
    folder = tmp_path_factory.mktemp("tools")
    if pip("install", "--no-compile", "--target", folder, "auditwheel", "patchelf", status=None).returncode:
        pytest.skip("pip cannot fetch auditwheel")
    return folder


@pytest.fixture(scope="module")
def url(run, root, tools, tmp_path_factory):
    """pip keeps the wheel of a URL that names a commit."""
    repository = tmp_path_factory.mktemp("repository")
    git = ["git", f"--git-dir={repository}", f"--work-tree={root}", "-c", "user.name=test", "-c", "user.email=test"]
    run("git", "init", "--bare", repository)
    run(*git, "add", ".", cwd=root)
    run(*git, "commit", "-m", "all", cwd=root)
    return f"git+{repository.as_uri()}@{run(*git, 'rev-parse', 'HEAD').stdout.strip()}"


@pytest.fixture(scope="module")
def install(run, pip):
    def into(environment, *arguments, **options):
        run(sys.executable, "-m", "venv", "--without-pip", environment)
        return pip("--python", environment / "bin" / "python", "install", *arguments, cwd=environment, **options)
    return into


@pytest.fixture(scope="module")
def from_git(install, url, tmp_path_factory):
    folder = tmp_path_factory.mktemp("git")
    # These let ccache reuse what .ci/run has compiled.
    sharing = {"CMAKE_C_COMPILER_LAUNCHER": "ccache", "CCACHE_BASEDIR": folder, "CCACHE_NOHASHDIR": 1, "CC": "cc",
               "TMPDIR": folder, "SKBUILD_BUILD_DIR": "build", "CMAKE_ARGS": "-DKERNFIT_WERROR=ON"}
    install(folder / "env", "--cache-dir", folder / "cache", url, env=sharing if shutil.which("ccache") else {})
    return folder


@pytest.fixture(scope="module")
def wheel(run, tools, from_git, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "auditwheel", "repair", "-w", folder, *from_git.glob("cache/**/kernfit-*.whl"),
        env={"PYTHONPATH": tools, "PATH": f"{tools / 'bin'}:{os.environ['PATH']}"})
    return next(folder.iterdir())


@pytest.fixture(scope="module")
def use_jit(run, nvcc, root, tmp_path_factory):
    """A script of the environment's Python launches a variant. The driver is a stand-in."""
    folder, data = tmp_path_factory.mktemp("jit"), root / "tests" / "jit"
    run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1,--default-symver,-Bsymbolic",
        data / "fake_libcuda.c", "-o", folder / "libcuda.so.1", "-ldl")
    run(nvcc, "-arch=compute_75", "-ptx", data / "kernels.cu", "-o", folder / "plain.ptx")

    def use(home):
        done = run(home / "bin" / "kernfit", "jit", "--", home / "bin" / "python", "-B", "-c",
                   "from framework import *\nlaunch(function(load('plain.ptx')))", cwd=folder,
                   env={"KERNFIT_CACHE_DIR": home.parent / "jit-cache", "LD_LIBRARY_PATH": folder, "PYTHONPATH": data,
                        "KERNFIT_FORCE": 1})
        assert re.search(r"^launch \w+__kernfit_", done.stdout, re.MULTILINE)
    return use


def test_from_a_git_url(from_git, use_every_command, use_jit):
    use_every_command(from_git / "env" / "bin" / "kernfit", from_git / "env")
    use_jit(from_git / "env")


def test_from_a_wheel(install, pip, wheel, use_every_command, use_jit, check_bundled, tmp_path):
    home = tmp_path / "my env"
    install(home, "--no-index", wheel)
    use_every_command(home / "bin" / "kernfit", home)
    use_jit(home)
    check_bundled(home)
    pip("--python", home / "bin" / "python", "uninstall", "-y", "kernfit")
    assert not [path for path in home.rglob("*") if "kernfit" in str(path.relative_to(home)) and path.is_file()]


def test_the_wheel_is_manylinux_for_any_python_as_it_was_built(wheel, from_git, kernfit):
    version, glibc = re.fullmatch(r"kernfit-(.*)-py3-none-manylinux_2_(\d+)_\w+\.whl", wheel.name).groups()
    assert kernfit("--version").stdout.split()[1] == version
    if platform.libc_ver()[1] <= "2.37":  # a later one renames strtol and others
        assert int(glibc) <= 34, "the wheel would not install on RHEL 9"
    # auditwheel had no library to add.
    built, repaired = ({member.filename: member.CRC for member in zipfile.ZipFile(path).infolist()
                        if ".dist-info/" not in member.filename and not member.is_dir()}
                       for path in (next(from_git.glob("cache/**/kernfit-*.whl")), wheel))
    assert built == repaired


def test_a_target_folder_with_nvidias_wheels_needs_no_toolkit(run, pip, wheel, root, tmp_path):
    nvcc = os.environ.get("KERNFIT_TEST_NEW_NVCC", "")
    if not nvcc.endswith("/nvidia/cu13/bin/nvcc"):
        pytest.skip("KERNFIT_TEST_NEW_NVCC is not from NVIDIA's wheels")
    pip("install", "--no-index", "--target", tmp_path / "site", wheel)
    (tmp_path / "site" / "nvidia").symlink_to(Path(nvcc).parents[2])
    # Only that ptxas reads PTX this new, whatever toolkit the machine has.
    newest = run(Path(nvcc).with_name("ptxas"), "--list-version").stdout.split()[-1]
    ptx = re.sub(r"\.version \S+", f".version {newest}", (root / "examples" / "ring_histogram.ptx").read_text())
    done = run(tmp_path / "site" / "bin" / "kernfit", "report", "--json", input=ptx, env={"PATH": ""})
    assert [kernel["stack_bytes"] for kernel in json.loads(done.stdout)["kernels"]] == [64]


def test_a_missing_library_is_named_with_its_package(run, install, url, tmp_path):
    for folder in run("pkg-config", "--variable=pc_path", "pkg-config").stdout.strip().split(":"):
        for path in Path(folder).glob("*.pc"):
            if path.stem not in ("jansson", "minizip"):
                shutil.copy(path, tmp_path)
    done = install(tmp_path / "env", "--no-cache-dir", url, status=1,
                   env={"PKG_CONFIG_LIBDIR": tmp_path, "PKG_CONFIG_PATH": ""})
    assert "sudo apt install libjansson-dev libminizip-dev\n" in done.stderr
