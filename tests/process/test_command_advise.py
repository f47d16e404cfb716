"""gpushim advise. Most cases hand it a made-up record, so that the prediction rests on no measured time."""

import re

import pytest
from harness import FAKE, OPENBLAS, build
from test_command import gpushim, row

BYTES = 8 * 4096**2


def profile(samples, gpu="", rates="0 0 0 0"):
    lines = ["gpushim profile 1", "host Abacus", "threads 8", f"gpu {gpu}", f"rates {rates}", *samples]
    return "\n".join([*lines, f"end {len(samples)}", ""])


def sample(routine, flops, up, down, calls, seconds, repeated=0, gpu_seconds=0):
    cpu = f"{calls} {calls * seconds * 1e9:.0f} {seconds * 1e9:.0f}"
    gpu = f"{int(gpu_seconds > 0)} {gpu_seconds * 1e9:.0f} {gpu_seconds * 1e9:.0f}"
    return f"sample {routine} {flops} 4096 0 1 {up} {down} {repeated} {cpu} {gpu}"


def products(calls, seconds=0.3, **more):
    return sample("dgemm", 2 * 4096**3, 2 * BYTES, BYTES, calls, seconds, **more)


def advise(record, *words, **settings):
    script = 'cat > "$GPUSHIM_RECORD"'
    return gpushim("advise", *words, "sh", "-c", script, stdin=profile([record]), GPUSHIM_THREADS=8, **settings).stderr


def speedup(text):
    return float(re.fullmatch(r"Predicted speed-up: ([\d.]+)x .*", text.splitlines()[-1])[1])


def test_it_adds_up_processes_and_never_loads_cuda():
    client = build("client.c", *OPENBLAS)
    settings = {"GPUSHIM_MODE": "gpu", "GPUSHIM_ROUTE": "gemm=gpu", "LD_DEBUG": "files"}
    text = gpushim("advise", "sh", "-c", '"$0"; "$0"', client, **FAKE, **settings).stderr
    assert "libopenblas" in text
    assert "libcuda" not in text
    assert "2 processes" in text
    assert row(text, "dgemm")[1] == "4"
    assert "Predicted speed-up: 1.00x" in text


def test_a_program_without_blas_gains_nothing():
    text = gpushim("advise", "true").stderr
    assert "No BLAS call" in text
    assert speedup(text) == 1


def test_a_failing_program_keeps_its_status_and_gets_its_advice():
    text = gpushim("advise", "sh", "-c", '"$0"; exit 3', build("large_product.c", *OPENBLAS), status=3).stderr
    assert "status 3" in text
    assert speedup(text) == 1


def test_too_little_work_never_starts_cuda():
    text = advise(products(2, 0.05))
    assert "too little to start CUDA" in text
    assert speedup(text) == 1


@pytest.mark.parametrize(("calls_of_each", "starts"), [(100, False), (400, True)])
def test_short_calls_start_cuda_if_those_of_all_classes_together_leave_no_pauses(calls_of_each, starts):
    routines = [precision + family for precision in "sd" for family in ("gemm", "symm", "syrk", "syr2k")]
    record = profile([sample(name, 2 * 200**3, 640_000, 320_000, calls_of_each, 0.6e-3) for name in routines])
    script = 'cat > "$GPUSHIM_RECORD"; sleep 1'
    text = gpushim("advise", "sh", "-c", script, stdin=record, GPUSHIM_THREADS=8).stderr
    assert int(row(text, "dgemm")[4]) == calls_of_each
    assert ("too little to start CUDA" not in text) == starts


@pytest.mark.parametrize(("seconds", "least", "most"), [(0.11, 0.8, 1.1), (2, 0.6, 0.6)])
def test_the_start_costs_the_calls_made_meanwhile_or_the_wait_of_a_long_one(seconds, least, most):
    (lost,) = re.findall(r"would cost ([\d.]+) s", advise(products(200, seconds)))
    assert least <= float(lost) <= most


def test_a_routine_without_a_gpu_route_is_named_with_its_share():
    text = gpushim("advise", build("lacking.c", *OPENBLAS), 300, OPENBLAS_NUM_THREADS=1).stderr
    assert row(text, "dgges")[1] == "2"  # its workspace query, and the work
    assert row(text, "dgges")[4:7] == ["no", "GPU", "route"]
    shares = [float(share) for share in re.findall(r"([\d.]+)%", text)]
    assert sum(shares) == pytest.approx(100, abs=1)
    assert float(row(text, "dgges")[3].rstrip("%")) > 5


def test_slow_fp64_loses_its_calls():
    assert row(advise(products(200), "--gpu", "A100"), "dgemm")[4] == "200"
    assert row(advise(products(200), "--gpu", "T4"), "dgemm")[4] == "0"


@pytest.mark.parametrize(
    ("printed", "listed"),
    [
        ("NVIDIA A100-PCIE-40GB", "A100 PCIe 40GB"),
        ("NVIDIA A100 80GB PCIe", "A100 PCIe"),
        ("NVIDIA A100-SXM4-40GB", "A100 40GB"),
        ("NVIDIA H100 80GB HBM3", "H100"),
        ("NVIDIA H100 NVL", "H100 NVL"),
        ("Tesla V100-PCIE-16GB", "V100 PCIe"),
        ("Tesla V100S-PCIE-32GB", "V100S PCIe"),
        ("NVIDIA RTX 6000 Ada Generation", "RTX 6000 Ada"),
    ],
)
def test_a_card_may_be_named_as_nvidia_smi_prints_it(printed, listed):
    assert re.search(rf"\b{listed}\b", advise(products(200), "--gpu", printed))


def test_the_speedup_is_that_of_the_whole_run():
    """Calls this long wait for the start, which with the exit is most of what remains."""
    record = profile([products(4, 2)])
    script = 'cat > "$GPUSHIM_RECORD"; sleep 1'
    text = gpushim("advise", "sh", "-c", script, stdin=record, GPUSHIM_THREADS=8).stderr
    assert speedup(text) == pytest.approx(8 / (0.45 + 0.15 + float(row(text, "dgemm")[5])), rel=0.03)


def test_one_gpu_cannot_serve_more_than_the_run_lasted():
    text = advise(products(200))
    assert "side by side" in text
    assert speedup(text) == 1


def test_gemv_gains_only_on_a_repeated_matrix_and_after_its_bet():
    def offloaded(repeated, **settings):
        record = sample("dgemv", 2 * 4096**2, BYTES + 32768, 32768, 1000, 0.005, repeated)
        return int(row(advise(record, **settings), "dgemv")[4])

    assert offloaded(0) == 0
    assert offloaded(BYTES, GPUSHIM_CACHE="off") == 0
    if "ok       write tracking" in gpushim("doctor", **FAKE).stdout:
        assert 900 < offloaded(BYTES) < 1000


def test_a_profile_gives_the_gpu_times_but_not_the_cpu_times(tmp_path):
    path = tmp_path / "profile"
    path.write_text(profile([products(1, 9, gpu_seconds=0.1)], "Other GPU", "50e12 50e12 2e12 50e9"))
    for text in (advise(products(200), "--profile", path), advise(products(200), GPUSHIM_PROFILE=path)):
        assert "on Other GPU, by its profile" in text
        assert row(text, "dgemm")[2] == "60.000"
        assert float(row(text, "dgemm")[5]) == pytest.approx(20, rel=0.01)


@pytest.mark.parametrize(
    ("typed", "name"),
    [("h200", "H200"), ("rtx4090", "RTX 4090"), (" l40 s", "L40S"), ("NVIDIA H100 80GB HBM3", "H100")],
)
def test_cards_are_named_as_people_type_them(typed, name):
    assert f" on {name}, " in gpushim("advise", "--gpu", typed, "true").stderr
    assert f"\n{name} " in gpushim("advise", "--gpu", "list").stdout
