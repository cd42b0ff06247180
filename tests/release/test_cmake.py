"""find_package and FetchContent, on examples/project."""
import json
import re
import shutil

import pytest


@pytest.fixture
def cmake(run, nvcc, project):
    """Configures with these options, if there are any, and builds. Returns what the build printed."""
    def configure_and_build(*options, target="all", **more):
        if options:
            run("cmake", "-B", "build", f"-DCMAKE_CUDA_COMPILER={nvcc}", *options, cwd=project, **more)
        done = run("cmake", "--build", "build", "-j2", "--target", target, cwd=project, timeout=400, **more)
        return done.stdout + done.stderr
    return configure_and_build


def edit(project, old, new, name="CMakeLists.txt"):
    text = (project / name).read_text()
    assert old in text
    (project / name).write_text(text.replace(old, new))


def check_the_gate(cmake, run, project):
    def ctest(status):
        return run("ctest", "--output-on-failure", "-L", "kernfit", cwd=project / "build", status=status).stdout

    assert "--update creates a baseline" in ctest(8)
    cmake(target="mode-gate-update")
    assert [kernel["file"] for kernel in json.loads((project / "kernels.json").read_text())["kernels"]] == ["mode"]
    ctest(0)
    edit(project, "VALUES = 32", "VALUES = 48", "mode.cu")
    cmake()
    assert "stack 128 B -> 192 B" in ctest(8)


def test_find_package(cmake, run, installed, project, has_runtime):
    cmake("-GNinja", f"-DCMAKE_PREFIX_PATH={installed}")
    assert has_runtime(project / "build" / "mode")
    check_the_gate(cmake, run, project)
    edit(project, "kernels.json", "kernels.json OPTIONS --rules rules.txt")
    (project / "rules.txt").write_text("tolerance stack=64\n")
    cmake()
    run("ctest", cwd=project / "build")


def test_calls_and_a_baseline_in_other_folders(cmake, run, installed, project, has_runtime):
    (project / "packages").mkdir()
    (project / "packages" / "CMakeLists.txt").write_text("find_package(kernfit REQUIRED)\n" * 2)
    edit(project, "find_package(kernfit 0.1 REQUIRED)", "add_subdirectory(packages)")
    edit(project, "kernels.json", "baselines/kernels.json")
    cmake("-GNinja", f"-DCMAKE_PREFIX_PATH={installed}", target="mode-gate-update")
    assert has_runtime(project / "build" / "mode") and (project / "baselines" / "kernels.json").exists()


def test_fetch_content_from_a_git_url(cmake, run, root, project, has_runtime, use_every_command, tmp_path):
    repository = tmp_path / "repository"
    for name in ["cmake", "src"]:
        shutil.copytree(root / name, repository / name)
    shutil.copy(root / "CMakeLists.txt", repository)
    for step in ["init -b main", "add .", "-c user.name=test -c user.email=test commit -m all"]:
        run("git", *step.split(), cwd=repository)
    # Settings that are meant for the project's own code.
    edit(project, "# A real", "add_compile_options($<$<COMPILE_LANGUAGE:C,CXX>:-Wconversion> -DARENA_NEW=1)\n"
                              "set(CMAKE_UNITY_BUILD ON)\nset(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})\n#")
    # Not optimising halves the time of this test.
    unoptimised = tmp_path / "unoptimised"
    unoptimised.write_text('#!/bin/sh\nexec "$@" -O0\n')
    unoptimised.chmod(0o755)
    assert "warning" not in cmake("-GUnix Makefiles", f"-DKERNFIT_REPOSITORY={repository.as_uri()}",
                                  "-DCMAKE_C_FLAGS=-Werror -Wconversion", f"-DCMAKE_C_COMPILER_LAUNCHER={unoptimised}")
    assert has_runtime(project / "build" / "mode")
    assert "CMAKE_BUILD_TYPE:STRING=\n" in (project / "build" / "CMakeCache.txt").read_text()
    run("cmake", "--install", "build", "--prefix", tmp_path / "prefix", cwd=project)
    assert not (tmp_path / "prefix").exists()
    check_the_gate(cmake, run, project)
    use_every_command(project / "build" / "_deps" / "kernfit-build" / "kernfit", project / "build")


def test_a_change_of_settings_or_plan_compiles_again_and_ccache_keeps_up(cmake, run, installed, project, has_runtime):
    ccache = shutil.which("ccache") or pytest.skip("needs ccache")
    program, cache = project / "build" / "mode", {"env": {"CCACHE_DIR": project / "cache"}}
    # Unrolled, this loop gets other PTX from one nvcc run to the next, which a plan takes for changed code.
    edit(project, "    for (int value = 1;", "#pragma unroll 1\n    for (int value = 1;", "mode.cu")
    edit(project, "kernfit_enable(mode)", "#enable")
    cmake("-GUnix Makefiles", f"-DCMAKE_PREFIX_PATH={installed}", f"-DCMAKE_CUDA_COMPILER_LAUNCHER={ccache}", **cache)
    assert not has_runtime(program)

    edit(project, "#enable", "kernfit_enable(mode REMARKS)")
    assert "an object of 128 B moves to shared" in cmake(**cache)

    (project / "a.plan").write_text("kernfit-plan 1\n")
    edit(project, "REMARKS", "PLAN a.plan")
    cmake(**cache)
    entry = re.search(rb'"plan_entry":"(kernel _Z11column_mode[^"]*)"', program.read_bytes())[1].decode()
    (project / "a.plan").write_text(f"kernfit-plan 1\n{entry.split(' arrays=')[0]} arrays=local\n")
    cmake(**cache)
    assert not has_runtime(program)

    (project / "a.plan").write_text("kernfit-plan 1\n")
    cmake(**cache)
    assert has_runtime(program) and "direct_cache_hit\t1\n" in run(ccache, "--print-stats", **cache).stdout


@pytest.mark.parametrize("call, message", [
    ("kernfit_enable(other)", "there is no target 'other'"), ("kernfit_enable(app PLAN)", "PLAN needs a value"),
    ("kernfit_enable(app PLAN gone)", "there is no plan"), ("kernfit_enable(app FAST)", "unknown argument 'FAST'"),
    ("kernfit_enable(headers)", "compiles nothing for 'headers'"), ("kernfit_add_gate(app)", "name the baseline"),
    ("kernfit_add_gate(parts BASELINE k.json)", "is an object library"),
    ("add_library(other)\nkernfit_add_gate(app BASELINE k.json)\nkernfit_add_gate(other BASELINE ./k.json)",
     "already the baseline of 'app'")])
def test_a_bad_call_names_its_fault(run, installed, tmp_path, call, message):
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.18)\nproject(app NONE)\nfind_package(kernfit REQUIRED)\n"
        f"add_executable(app)\nadd_library(headers INTERFACE)\nadd_library(parts OBJECT)\n{call}\n")
    done = run("cmake", "-B", "build", f"-DCMAKE_PREFIX_PATH={installed}", cwd=tmp_path, status=1)
    assert message in " ".join(done.stderr.split())
