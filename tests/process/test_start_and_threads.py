"""What CUDA's start and our own threads may cost the program."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import FAKE, FORCED, OPENBLAS, assert_offloaded, build, run


@pytest.fixture(scope="module")
def program():
    return build("start_and_threads.c", "-rdynamic", *OPENBLAS)


def test_a_start_that_hangs_costs_one_deadline_and_one_warning(program):
    """The deadline is 10 s, so a second one would pass the time-out. The runs only sleep, and go side by side."""

    def hang(scene, **settings):
        return run(program, scene, FAKE_GPU_START_MS=900000, OPENBLAS_NUM_THREADS=1, **FAKE, **settings)

    with ThreadPoolExecutor() as pool:
        runs = [
            pool.submit(hang, "calls", timeout=19.9, **FORCED),
            pool.submit(hang, "calls", timeout=19.9, FAKE_GPU_DEVICES=4, GPUSHIM_GPUS="all", **FORCED),
            pool.submit(hang, "until-cuda-starts", timeout=55),
        ]
    for result in (one.result() for one in runs):
        assert set(result.counts("dgemm")["reasons"]) == {"not_started"}
        assert len(result.stderr.splitlines()) == 1
        assert result.report["gpus"] == []


def test_exit_handlers_do_not_pile_up_during_a_slow_start(program):
    result = run(program, "calls", FAKE_GPU_START_MS=500, **FAKE, **FORCED)
    assert_offloaded(result, ["dgemm"])
    assert 0 < result.numbers[0] < 40


@pytest.mark.parametrize(
    ("settings", "starts"),
    [
        ({"GPUSHIM_STARTUP": " Eager\r"}, True),
        ({"GPUSHIM_STARTUP": "eager", "GPUSHIM_MODE": "cpu", "GPUSHIM_ROUTE": "getrf=gpu"}, True),
        ({"GPUSHIM_STARTUP": "eager", "GPUSHIM_MODE": "cpu"}, False),
        ({"GPUSHIM_STARTUP": "wait"}, False),
        ({"GPUSHIM_STARTUP": "eagre"}, False),
    ],
)
def test_only_an_eager_start_comes_before_the_first_call(program, settings, starts):
    result = run(program, "no-call", **FAKE, **settings)
    assert result.numbers == [starts]
    assert result.reports == []
    assert result.stderr == ""


@pytest.mark.parametrize(("startup", "gpu"), [("eager", "Fake GPU 0"), ("wait", None)])
def test_cuda_reads_the_environment_as_it_was_when_the_start_began(program, startup, gpu):
    """The program's own array may be freed by setenv at any moment of the start."""
    result = run(program, "setenv", GPUSHIM_STARTUP=startup, FAKE_GPU_START_MS=200, **FAKE, **FORCED)
    assert (result.numbers, result.report["gpu"]) == ([1], gpu)


def test_a_program_may_end_or_fork_in_the_middle_of_an_eager_start():
    script = "true; (exit 0); echo $(echo forked)"
    result = run("sh", "-c", script, GPUSHIM_STARTUP="eager", FAKE_GPU_START_MS=100, **FAKE)
    assert (result.stdout, result.stderr) == ("forked\n", "")


def test_an_eager_start_gives_the_gpu_a_call_that_would_not_have_started_it(program):
    one_core = FAKE | {"OPENBLAS_NUM_THREADS": 1}
    assert run(program, "one-call", **one_core).counts("dgemm")["reasons"] == {"not_started": 1}
    assert_offloaded(run(program, "one-call", GPUSHIM_STARTUP="eager", **one_core), ["dgemm"])


def helpers_at_work(program, **settings):
    """The helpers and how often they were switched out: before and after openblas_set_num_threads(1)."""
    unset = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"], "")
    result = run(program, "helpers", **FAKE, **FORCED, **unset | settings)
    assert_offloaded(result, ["dgemm"])
    return result.numbers


@pytest.mark.parametrize("variable", ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"])
def test_a_program_that_is_given_one_thread_gets_no_helper(program, variable):
    assert helpers_at_work(program, **{variable: 1})[1::2] == [0, 0]


def test_the_helpers_rest_once_the_program_limits_its_blas_to_one_thread(program):
    helpers, switches, _, switches_when_limited = helpers_at_work(program)
    if helpers == 0 and len(os.sched_getaffinity(0)) == 1:
        pytest.skip("there is only one core")
    assert switches > 0
    assert switches_when_limited <= 2 * helpers  # one may have been slow to fall asleep


def test_our_own_option_outranks_those_limits(program):
    helpers, _, _, switches_when_limited = helpers_at_work(program, OMP_NUM_THREADS=1, GPUSHIM_THREADS=3)
    assert helpers == 2
    assert switches_when_limited > 0
