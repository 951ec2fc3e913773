"""Installs the build, moves the installation, and uses it as its users would."""

import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from paths import PACKAGE, PROGRAM

BUILD = PROGRAM.parent
USE_FROM_PYTHON = "import podsim; print(podsim.__file__, podsim.predict()['step_seconds'])"


def run(*command, folder=None, **variables):
    done = subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def library(prefix):
    return next(prefix.rglob("libpodsim.so"))


def pkg_config(library, *options):
    path = str(library.parent / "pkgconfig")
    return shlex.split(run("pkg-config", *options, "podsim", PKG_CONFIG_PATH=path))


def test_program_and_examples_work_in_any_folder(prefix, tmp_path):
    run(prefix / "bin/podsim", "run", "-o", "out.h5", folder=tmp_path)
    run(prefix / "bin/podsim", "report", "out.h5", "-o", "out.html", folder=tmp_path)
    run(prefix / "bin/podsim", "predict", prefix / "share/podsim/configs/example.yaml")


def test_library_exports_just_what_its_headers_declare(prefix, library):
    exported = set(run("nm", "-D", "--defined-only", "--just-symbols", library).split())
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    assert exported == set(re.findall(r"^PODSIM_API [^;(]*?(\w+)\s*[(\[;]", headers, re.MULTILINE))


def test_library_never_exits_prints_or_finalizes_mpi(library):
    imported = run("nm", "-D", "--undefined-only", "--just-symbols", library).split()
    names = {name.split("@")[0] for name in imported}
    assert not names & {"exit", "_exit", "stdout", "printf", "puts", "MPI_Init", "MPI_Finalize"}


def test_library_links_nothing_that_it_does_not_call(library):
    assert not run("ldd", "--unused", library)


@pytest.mark.parametrize("compiler", ["cc -std=c11 -xc", "c++ -std=c++11 -xc++ -DOMPI_SKIP_MPICXX"])
def test_each_header_compiles_alone(prefix, library, compiler, tmp_path):
    assert not (prefix / "include/podsim/internal").exists()
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", *pkg_config(library, "--cflags")]
    for header in (prefix / "include/podsim").iterdir():
        (tmp_path / "unit").write_text(f"#include <podsim/{header.name}>\nint unit;\n")
        run(*compiler.split(), "-fsyntax-only", *flags, tmp_path / "unit")


def test_c_examples_build_with_cmake_and_run(prefix, tmp_path):
    examples = prefix / "share/podsim/examples"
    run("cmake", "-S", examples, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    sources = list(examples.glob("*.c"))
    assert len(sources) >= 2
    for source in sources:
        run("mpirun", "--oversubscribe", "-np", "2", tmp_path / source.stem)


def test_c_examples_build_with_pkg_config(prefix, library, tmp_path):
    flags = pkg_config(library, "--cflags", "--libs")
    for source in (prefix / "share/podsim/examples").glob("*.c"):
        run("cc", source, "-o", tmp_path / source.stem, *flags, "-lm")


def test_man_page_formats_without_warnings(prefix):
    page = shlex.quote(str(prefix / "share/man/man1/podsim.1"))
    text = run("sh", "-c", f"man --warnings -l {page} 2>&1")
    assert "warning:" not in text
    assert "podsim collective" in text
    assert "optimizer.learning_rate" in text


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("podsim coll", ["collective"]),
        ("podsim collective all-t", ["all-to-all"]),
        ("podsim assign --sli", ["--slice", "--slices"]),
        ("podsim assign --packer l", ["locality"]),
        ("podsim run --set optimizer.beta", ["optimizer.beta_1=", "optimizer.beta_2="]),
        ("podsim run conf", []),
    ],
)
def test_completion(prefix, line, expected):
    script = f"""source "$0"; COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}
                 _podsim; echo "${{COMPREPLY[@]}}" """
    completion = prefix / "share/bash-completion/completions/podsim"
    assert run("bash", "-c", script, completion).split() == expected


def test_debian_package_names_its_dependencies_and_runs(tmp_path):
    package = max(BUILD.glob("podsim_*.deb"), key=os.path.getmtime)
    depends = run("dpkg-deb", "--field", package, "Depends")
    for name in ("openmpi-bin", "libopenmpi", "libhdf5", "libdnnl", "libyaml", "libprotobuf-c"):
        assert name in depends
    run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, tmp_path)
    run(tmp_path / "usr/bin/podsim", "run", "-o", "out.h5", folder=tmp_path)
    modules, program = tmp_path / "usr/lib/python3/dist-packages", tmp_path / "usr/bin/podsim"
    printed = run(sys.executable, "-c", USE_FROM_PYTHON, PYTHONPATH=modules, PODSIM=program)
    assert printed.startswith(str(modules))


def test_pip_installs_the_python_package_with_its_types(tmp_path):
    source = shutil.copytree(PACKAGE, tmp_path / "source")
    target = tmp_path / "site"
    offline = ("--no-index", "--no-build-isolation")
    run(sys.executable, "-m", "pip", "install", *offline, "--target", target, source)
    assert run(sys.executable, "-c", USE_FROM_PYTHON, PYTHONPATH=target).startswith(str(target))
    assert (target / "podsim/py.typed").exists()
