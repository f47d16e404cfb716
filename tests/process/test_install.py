"""cmake --install, the Debian package, and other projects that build against what is installed."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    BUILD,
    CLIENT_ROUTINES,
    FORCED,
    OPENBLAS,
    PROGRAMS,
    ROOT,
    WHEELS,
    assert_offloaded,
    assert_same_numbers,
    build,
    output,
    run,
)

AS_ROOT = [] if os.geteuid() == 0 else ["sudo", "-n"]


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def libdir(prefix):
    return next(prefix.rglob("libgpushim.so")).parent


def pkg_config(prefix, *questions):
    environment = os.environ | {"PKG_CONFIG_PATH": str(libdir(prefix) / "pkgconfig")}
    return output("pkg-config", *questions, "gpushim", env=environment).strip()


@pytest.fixture(scope="module")
def client():
    return build("client.c", *OPENBLAS)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Staged under DESTDIR for a prefix that was not configured, then moved to one with a space."""
    folder = tmp_path_factory.mktemp("installed")
    install = ["cmake", "--install", BUILD, "--component", "Unspecified"]  # leaves install_manifest.txt alone
    output(*install, "--prefix", "/opt/elsewhere", env=os.environ | {"DESTDIR": str(folder)})
    return (folder / "opt/elsewhere").rename(folder / "my tools")


def check_installation(client, command, **settings):
    """The bare name and the command both work, from a folder that has nothing to do with either."""
    preloaded = run(client, preload=False, cwd="/", LD_PRELOAD="libgpushim.so", **FORCED, **settings)
    assert_same_numbers(preloaded, run(client, preload=False))
    assert_offloaded(preloaded, CLIENT_ROUTINES)
    table = run(command, "run", "--mode", "gpu", client, preload=False, report=False, cwd="/").stderr
    assert re.search(r"^dgemm +2 ", table, re.MULTILINE)
    run(command, "doctor", client, preload=False, report=False, cwd="/")


def test_only_the_product_is_installed(prefix):
    version = output(BUILD / "gpushim", "--version").split()[1]
    lib = libdir(prefix).relative_to(prefix)
    assert {name for name in files_in(prefix) if not name.startswith(f"{lib}/cmake/gpushim/")} == {
        "bin/gpushim",
        *(f"include/{header.name}" for header in (ROOT / "shim/include").iterdir()),
        *(f"{lib}/libgpushim.so{suffix}" for suffix in ("", ".0", f".{version}")),
        f"{lib}/pkgconfig/gpushim.pc",
        "share/doc/gpushim/README.md",
        *(f"share/doc/gpushim/docs/{page.name}" for page in (ROOT / "docs").iterdir() if page.suffix != ".in"),
        "share/gpushim/gpushim.jl",
        "share/man/man1/gpushim.1",
    }


def test_the_soname_has_a_version(prefix):
    assert "soname: [libgpushim.so.0]" in output("readelf", "-d", libdir(prefix) / "libgpushim.so")


def test_nothing_installed_points_into_the_checkout(prefix):
    for path in [*prefix.rglob("*.pc"), *prefix.rglob("*.cmake")]:
        assert not re.search(f"{re.escape(str(ROOT))}/|/opt/elsewhere|/usr/local", path.read_text()), path
    assert "PATH" not in output("readelf", "-d", prefix / "bin/gpushim", libdir(prefix) / "libgpushim.so")


def test_a_moved_prefix_works(prefix, client):
    path = os.pathsep.join(filter(None, [str(libdir(prefix)), os.environ.get("LD_LIBRARY_PATH")]))
    check_installation(client, prefix / "bin/gpushim", LD_LIBRARY_PATH=path)


@pytest.mark.debian
def test_pkg_config_gives_the_header_and_the_library(prefix):
    program = build("header_user.c", *shlex.split(pkg_config(prefix, "--cflags", "--libs")))
    assert run(program, preload=False).stdout.strip() == pkg_config(prefix, "--modversion")
    assert str(prefix) in output("ldd", program)


@pytest.mark.debian
def test_the_man_page_has_every_command_option_and_variable(prefix):
    page = output(
        "groff", "-man", "-ww", "-Tascii", "-P-cbou", prefix / "share/man/man1/gpushim.1", stderr=subprocess.STDOUT
    )
    assert "warning:" not in page
    for command in re.findall(r"^  (\w+)", output(BUILD / "gpushim", "help"), re.MULTILINE):
        assert f"gpushim {command}" in page
        for flag, value in re.findall(r"^  --(\S+) ([A-Z]+)", output(BUILD / "gpushim", "help", command), re.MULTILINE):
            entry = "GPUSHIM_" + flag.upper().replace("-", "_") if value == "VALUE" else f"--{flag}"
            assert re.search(rf"^ +{entry} ", page, re.MULTILINE), entry


def build_project(folder, package, source, **settings):
    settings |= {"PACKAGE": package, "SOURCE": source, "LANGUAGE": "C" if source.endswith(".c") else "Fortran"}
    output("cmake", "-S", PROGRAMS / "cmake_project", "-B", folder, *(f"-D{k}={v}" for k, v in settings.items()))
    output("cmake", "--build", folder)


@pytest.mark.debian
def test_the_cmake_target_survives_as_needed_even_behind_lapacke(prefix, tmp_path):
    build_project(tmp_path, "gpushim", "lapacke_client.c", CMAKE_PREFIX_PATH=prefix, FIRST="lapacke")
    assert_offloaded(run(tmp_path / "by_target", preload=False, **FORCED), ["dgetrf", "dgetri"])


def test_the_cmake_target_brings_the_header(prefix, tmp_path):
    build_project(tmp_path, "gpushim", "header_user.c", CMAKE_PREFIX_PATH=prefix)
    assert run(tmp_path / "by_target", preload=False).stdout in output(BUILD / "gpushim", "--version").split(" ")


@pytest.mark.debian
@pytest.mark.parametrize(
    ("package", "source", "first", "routines"),
    [
        ("BLAS", "client.c", "", ["dgemm", "dsyrk"]),
        ("BLAS", "client.f90", "", ["zgemm", "ssyrk"]),
        ("LAPACK", "lapacke_client.c", "lapacke", ["dgetrf", "dgetri"]),
        ("LAPACK", "lapack_client.f90", "", ["dgetrf"]),
    ],
)
def test_find_blas_and_find_lapack_pick_it_as_the_manual_says(prefix, tmp_path, package, source, first, routines):
    flags = pkg_config(prefix, "--libs")
    build_project(tmp_path, package, source, FIRST=first, BLAS_LIBRARIES=flags, LAPACK_LIBRARIES=f"{flags} -llapack")
    for program in ("by_target", "by_variable"):
        assert_offloaded(run(tmp_path / program, preload=False, **FORCED), routines)


def make_package(tree, folder):
    output("cpack", "--config", tree / "CPackConfig.cmake", "-B", folder, umask=0o077)
    return next(folder.glob("*.deb"))


@pytest.mark.debian
def test_the_package_follows_debians_customs(prefix, client, tmp_path):
    package = make_package(BUILD, tmp_path)
    assert re.search(r"libopenblas0.*libc6", output("dpkg-deb", "--field", package, "Depends"))
    assert output("dpkg-deb", "--field", package, "Recommends") == "libxxhash0\n"
    assert output("dpkg-deb", "--info", package, "triggers") == "activate-noawait ldconfig\n"
    modes = {line[:20] for line in output("dpkg-deb", "--contents", package).splitlines()}
    assert modes == {f"{mode} root/root" for mode in ("drwxr-xr-x", "-rwxr-xr-x", "-rw-r--r--", "lrwxrwxrwx")}
    output("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    pc = next(usr.rglob("gpushim.pc"))
    assert files_in(usr) ^ files_in(prefix) == {
        *("share/man/man1/gpushim.1", "share/man/man1/gpushim.1.gz"),
        *("lib/pkgconfig/gpushim.pc", f"lib/{output('cc', '-print-multiarch').strip()}/pkgconfig/gpushim.pc"),
        *("share/doc/gpushim/changelog.gz", "share/lintian/overrides/gpushim"),
    }
    assert Path(output("pkg-config", "--variable=includedir", pc).strip()).resolve() == usr / "include"
    assert not re.search(
        r"\.symtab|\.debug", output("readelf", "-S", usr / "bin/gpushim", libdir(usr) / "libgpushim.so")
    )
    assert_offloaded(run(client, LD_PRELOAD=libdir(usr) / "libgpushim.so", **FORCED), CLIENT_ROUTINES)


@pytest.mark.big
def test_lintian_finds_nothing_but_the_missing_licence(tmp_path):
    lintian = ["lintian", "--allow-root", "--fail-on", "none", make_package(BUILD, tmp_path)]
    assert output(*lintian).splitlines() == ["E: gpushim: no-copyright-file"]


def traces_on_this_machine():
    patterns = ["*/*gpushim*", "*/*/*gpushim*"]
    folders = [Path("/usr"), Path("/usr/local")]
    found = [path for folder in folders for pattern in patterns for path in folder.glob(pattern)]
    return [path for path in found if "src" not in path.parts and not ROOT.is_relative_to(path)] + re.findall(
        r".*gpushim.*", output("/sbin/ldconfig", "-p")
    )


@pytest.fixture
def this_machine():
    """For a test that installs for real, and must leave nothing behind."""
    if traces_on_this_machine():
        pytest.skip("gpushim is installed on this machine, and is left alone")
    if AS_ROOT and (not shutil.which("sudo") or subprocess.run([*AS_ROOT, "true"], check=False).returncode):
        pytest.skip("needs root, or sudo without a password")
    yield
    assert traces_on_this_machine() == []


@pytest.mark.big
@pytest.mark.usefixtures("this_machine")
def test_dpkg_installs_and_removes_it(client, tmp_path):
    package = make_package(BUILD, tmp_path)
    try:
        output(*AS_ROOT, "dpkg", "--install", package)
        check_installation(client, "/usr/bin/gpushim")
        linked = build("client.c", *shlex.split(output("pkg-config", "--libs", "gpushim")))
        assert_offloaded(run(linked, preload=False, **FORCED), CLIENT_ROUTINES)
    finally:
        output(*AS_ROOT, "dpkg", "--purge", "gpushim")


@pytest.mark.big
@pytest.mark.usefixtures("this_machine")
def test_a_fresh_clone_installs_into_usr_local_and_can_then_be_deleted(client, tmp_path):
    clone = tmp_path / "clone"
    multiarch = output("cc", "-print-multiarch").strip()
    output("git", "clone", "--quiet", ROOT, clone)
    options = ["-DGPUSHIM_TESTS=OFF", f"-DCMAKE_INSTALL_LIBDIR=lib/{multiarch}", f"-DGPUSHIM_CUDA_WHEELS_DIR={WHEELS}"]
    output("cmake", "-S", clone, "-B", clone / "build", *options)
    output("cmake", "--build", clone / "build", "--parallel", os.cpu_count())
    staged = tmp_path / "staged"
    output("cmake", "--install", clone / "build", "--prefix", staged)
    paths = [Path("/usr/local", path.relative_to(staged)) for path in sorted(staged.rglob("*"), reverse=True)]
    new = [path for path in paths if not os.path.lexists(path)]
    try:
        output(*AS_ROOT, "cmake", "--install", clone / "build")
        shutil.rmtree(clone)
        check_installation(client, "/usr/local/bin/gpushim")
    finally:
        output(*AS_ROOT, "rm", "--dir", "--force", *new)
        output(*AS_ROOT, "/sbin/ldconfig")
