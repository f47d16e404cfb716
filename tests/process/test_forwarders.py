"""CPU libraries that only pass calls on, and may be pointed back at gpushim."""

import pytest
from harness import FORCED, SHIM, build, run

REAL = "libopenblas.so.0"
RESULT = 80
CALLS = 5  # that each thread makes in a round


def client(*flags):
    return build("forwarder_client.c", build("forwarder.c", *flags, plugin=True), "-pthread")


@pytest.fixture(scope="module", params=["-DBY_CALL", "-DBY_JUMP", "-DOWN_XERBLA"])
def program(request):
    return client(request.param)


def test_a_forwarder_that_leads_elsewhere_gets_every_call(program):
    assert run(program, 1, REAL, FORWARD_TO=REAL, timeout=20).numbers == [RESULT, CALLS, RESULT, 2 * CALLS]


@pytest.mark.parametrize("report", [False, True])
def test_a_forwarder_that_points_back_is_passed_over(program, report):
    result = run(program, 1, SHIM, FORWARD_TO=SHIM, GPUSHIM_LOG="info", report=report, timeout=20)
    first, calls, second, later_calls = result.numbers
    assert (first, second, later_calls) == (RESULT, RESULT, calls)
    assert result.stderr.count("comes back from") == 3
    if report:
        assert result.counts("dgemm")["cpu_calls"] == 6


@pytest.mark.parametrize("threads", [1, 8])
def test_a_forwarder_may_be_pointed_back_after_it_has_been_used(program, threads):
    lines = run(program, threads, SHIM, FORWARD_TO=REAL, report=False, timeout=20).stdout.splitlines()
    assert [line.split()[:-1] for line in lines] == [[str(RESULT)] * threads] * 2


def test_calls_are_offloaded_once_the_forwarder_is_passed_over(program):
    """This forwarder cannot tell the width of its integers, which keeps the first call on the CPU."""
    counts = run(program, 1, FORWARD_TO=SHIM, **FORCED, timeout=20).counts("dgemm")
    assert (counts["cpu_calls"], counts["gpu_calls"]) == (1, 2)


def test_a_forwarder_that_loads_the_shim_itself_does_not_loop(program):
    result = run(program, 1, FORWARD_TO=SHIM, preload=False, **FORCED, timeout=20)
    assert result.numbers[0] == RESULT
    assert result.counts("dgemm")["gpu_calls"] == 2


def test_two_forwarders_that_point_back_are_both_passed_over(program):
    first, second = (build("forwarder.c", "-Wl,-Bsymbolic", plugin=True) for _ in range(2))
    result = run(
        program, 1, FORWARD_TO=SHIM, GPUSHIM_CPU_BLAS=f"{first}:{second}:{REAL}", GPUSHIM_LOG="info", timeout=20
    )
    assert result.numbers[0] == RESULT
    assert f"dgemm_ comes back from {first}, and now forwards to {second}" in result.stderr
    assert f"dgemm_ comes back from {second}" in result.stderr


def test_a_loop_with_no_way_out_ends_with_a_message(program, tmp_path):
    (tmp_path / REAL).write_text("not a library")
    result = run(program, 1, FORWARD_TO=SHIM, LD_LIBRARY_PATH=tmp_path, status=127, timeout=20)
    assert "no CPU library has dgemm_" in result.stderr


def test_calls_that_an_error_handler_has_left_at_one_depth_are_not_taken_for_a_loop():
    program = build("forwarder_errors.c", build("forwarder.c", plugin=True), "-rdynamic")
    assert run(program, FORWARD_TO=REAL, timeout=20).numbers == [100, 100]
