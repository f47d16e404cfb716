"""What a profiler such as Nsight sees through NVTX."""

from collections import Counter

import pytest
from harness import CLIENT_ROUTINES, FORCED, OPENBLAS, assert_offloaded, build, cuda_headers, run


@pytest.fixture(scope="module")
def profiled():
    tool = build("nvtx_tool.c", *cuda_headers(), plugin=True)
    client = build("client.c", *OPENBLAS)
    return lambda **settings: run(client, NVTX_INJECTION64_PATH=tool, **settings)


def outermost_ranges(result):
    """NVIDIA's libraries may open ranges of their own inside ours."""
    names, depth = Counter(), 0
    for event, _, name in (line.partition(" ") for line in result.stderr.splitlines()):
        assert event in ("push", "pop")
        if event == "push" and depth == 0:
            names[name] += 1
        depth += 1 if event == "push" else -1
        assert depth >= 0
    assert depth == 0
    return names


def test_each_offloaded_call_is_one_range_named_after_its_routine(profiled):
    result = profiled(**FORCED)
    assert_offloaded(result, CLIENT_ROUTINES)
    assert outermost_ranges(result) == {name: result.counts(name)["gpu_calls"] for name in CLIENT_ROUTINES}


def test_calls_on_the_cpu_make_no_ranges(profiled):
    assert not outermost_ranges(profiled(GPUSHIM_MODE="cpu"))
