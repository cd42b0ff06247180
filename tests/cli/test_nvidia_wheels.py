"""The programs of NVIDIA's wheels are found. test_run.py does the same for CUPTI."""
import shutil

import pytest

CUDA_12, CUDA_13 = "nvidia/cuda_nvcc/bin/ptxas", "nvidia/cu13/bin/ptxas"
PACKAGES = "lib/python3.12/site-packages"
CLEARED = dict.fromkeys(["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "PYTHONPATH"], "")


def stand_in(path, newest):
    """A ptxas that refuses newer PTX as the real one does, and else fails with its own path."""
    path.parent.mkdir(parents=True)
    path.write_text(f"""#!/bin/sh
[ "$1" = --input-as-string ] || {{ echo "ptxas fatal   : $0 ran" >&2; exit 1; }}
version=${{2#* }}
[ "${{version%.*}}" -le {newest} ] || echo "fatal   : Unsupported $2; current version is '{newest}.9'" >&2
exit 1
""")
    path.chmod(0o755)
    return path


@pytest.fixture
def ptxas_used(run, kernfit_path, tmp_path):
    on_path = stand_in(tmp_path / "old" / "ptxas", 7)

    def ask(version, command="report", program=kernfit_path, **env):
        (tmp_path / "k.ptx").write_text(f"// .version 1.0\n.version {version}\n.target sm_90\n.entry k() {{}}\n")
        options = ["--block", "32", "-o", tmp_path / "out.ptx"] if command == "opt" else []
        return run(program, command, tmp_path / "k.ptx", *options, status=2,
                   env=CLEARED | {"PATH": on_path.parent} | env).stderr
    return ask


@pytest.mark.parametrize("variable, layout, command", [
    ("VIRTUAL_ENV", f"{PACKAGES}/{CUDA_13}", "report"), ("CONDA_PREFIX", f"{PACKAGES}/{CUDA_12}", "why"),
    ("PYTHONPATH", CUDA_12, "opt"), ("HOME", f".local/{PACKAGES}/{CUDA_13}", "report")])
def test_a_wheel_serves_ptx_that_the_toolkit_is_too_old_for(ptxas_used, tmp_path, variable, layout, command):
    home = tmp_path / "odd [env]"
    wheel = stand_in(home / layout, 50)
    assert f"{wheel} ran" in ptxas_used("50.1", command, **{variable: home})
    assert "old/ptxas ran" in ptxas_used("7.0", command, **{variable: home})
    assert "old/ptxas ran" in ptxas_used("51.0", command, **{variable: home})


@pytest.mark.parametrize("packages", [PACKAGES, "."], ids=["environment", "target"])
def test_the_environment_of_kernfit_need_not_be_active(ptxas_used, kernfit_path, tmp_path, packages):
    wheel = stand_in(tmp_path / "env" / packages / CUDA_13, 50)
    (tmp_path / "env" / "bin").mkdir()
    assert f"{wheel} ran" in ptxas_used("50.0", program=shutil.copy(kernfit_path, tmp_path / "env" / "bin"))
