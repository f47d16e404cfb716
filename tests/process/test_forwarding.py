"""Arguments and results pass through untouched, on both processors."""

import platform
import subprocess

import pytest
from harness import BUILD, ROOT, SHIM, WHEELS, build, run, scratch

CROSS = "aarch64-linux-gnu-gcc"


@pytest.fixture(scope="module", params=["native", pytest.param("aarch64", marks=pytest.mark.big)])
def target(request):
    """The compiler, the shim, and a function that gives the words to run a program with a preload or none."""
    if request.param == "native" or platform.machine() == "aarch64":
        return "cc", SHIM, lambda preload: ["env", f"LD_PRELOAD={preload}"]
    folder = BUILD / "aarch64"
    options = ["SYSTEM_NAME=Linux", "SYSTEM_PROCESSOR=aarch64", f"C_COMPILER={CROSS}"]
    configure = ["cmake", "-S", ROOT, "-B", folder, "-DGPUSHIM_TESTS=OFF", "-DGPUSHIM_WERROR=ON"]
    configure.append(f"-DGPUSHIM_CUDA_WHEELS_DIR={WHEELS}")
    subprocess.run(configure + [f"-DCMAKE_{option}" for option in options], check=True)
    subprocess.run(["cmake", "--build", folder, "--parallel", "2"], check=True)
    emulator = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
    return CROSS, folder / "libgpushim.so", lambda preload: [*emulator, "-E", f"LD_PRELOAD={preload}"]


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("caller", ["program", "plugin", "linked"])
def test_odd_conventions_survive(target, caller, counted):
    compiler, shim, launch = target
    library = build("odd_blas.c", plugin=True, compiler=compiler)
    program = build("odd_client.c", library, compiler=compiler)
    expected = run(*launch(""), program, preload=False).stdout
    assert expected.splitlines()[2] == "300.25 300 -300 300 846.5 300 5 2 1115.75"

    settings = {"preload": False, "report": counted, "GPUSHIM_LOG": "info"}
    if caller == "program":
        result = run(*launch(shim), program, **settings)
    elif caller == "plugin":
        plugin = build("odd_client.c", library, plugin=True, compiler=compiler)
        result = run(
            *launch(shim), build("plugin_host.c", compiler=compiler), "open", plugin, "run", plugin, **settings
        )
    else:
        linked = build("odd_client.c", shim, f"-Wl,-rpath,{shim.parent}", compiler=compiler)
        result = run(*launch(""), linked, GPUSHIM_CPU_BLAS=library, **settings)
    assert result.stdout == expected
    assert result.stderr.count(f"forwards to {library}") == 6
    if counted:
        assert result.counts("dsyrk")["cpu_calls"] == 4


def test_a_loop_through_a_forwarder_is_left_with_the_arguments_intact(target):
    compiler, shim, launch = target
    forwarder = build("forwarder.c", "-DBY_JUMP", plugin=True, compiler=compiler)
    level1 = f"{scratch.name}/level1.c"
    with open(level1, "w") as file:
        file.write("void cblas_dscal(int n, double a, double *x) { while (n--) x[n] *= a; }\n")
        file.write("double cblas_ddot(int n, double *x, int i, double *y) { return x[n - i] * y[n - i]; }\n")
    library = build("plain_blas.c", level1, plugin=True, compiler=compiler)
    program = build("forwarder_client.c", forwarder, "-Wl,--no-as-needed", library, "-pthread", compiler=compiler)
    assert run(*launch(shim), program, 1, preload=False, FORWARD_TO=shim, timeout=20).numbers[0] == 44


def test_tiny_calls_are_counted_at_the_gate(target):
    compiler, shim, launch = target
    library = build("plain_blas.c", plugin=True, compiler=compiler)
    program = build("tiny_calls.c", "-pthread", library, "-Wl,--defsym=cblas_dgemm=0", compiler=compiler)
    counts = run(*launch(shim), program, 40000, 2, "fortran", preload=False).counts("dgemm")
    assert counts["cpu_calls"] == 80000
    assert counts["reasons"]["quick_return"] == pytest.approx(20000, rel=0.1)


def test_every_forwarded_name_reaches_its_own_routine(target):
    compiler, shim, launch = target
    lines = (ROOT / "shim/forwarded.def").read_text().splitlines()
    names = [name for line in lines if line.startswith("forward ") for name in line.replace(",", " ").split()[1:]]
    assert len(names) > 150
    library, caller = f"{scratch.name}/numbered.c", f"{scratch.name}/caller.c"
    with open(library, "w") as file:
        file.writelines(f"int {name}(void) {{ return {i}; }}\n" for i, name in enumerate(names))
    with open(caller, "w") as file:
        file.writelines(f"int {name}(void);\n" for name in names)
        checks = " || ".join(f"{name}() != {i}" for i, name in enumerate(names * 2) for i in [i % len(names)])
        file.write(f"int main(void) {{ return {checks}; }}\n")
    program = build(caller, build(library, plugin=True, compiler=compiler), compiler=compiler)
    result = run(*launch(shim), program, preload=False, GPUSHIM_LOG="info")
    assert result.stderr.count("forwards to") == len(names)
