"""Plug-ins that keep their BLAS in a local scope."""

from types import SimpleNamespace

import pytest
from harness import (
    CLIENT_ROUTINES,
    FORCED,
    LINKED,
    OPENBLAS,
    OPENBLAS64,
    PROGRAMS,
    SHIM,
    assert_offloaded,
    assert_same_numbers,
    build,
    check_client,
    run,
)

pytestmark = pytest.mark.debian


@pytest.fixture(scope="module")
def built():
    return SimpleNamespace(
        host=build("plugin_host.c"),
        narrow=build("client.c", *OPENBLAS, plugin=True),
        wide=build("client.c", "-DINTEGER=long", *OPENBLAS64, plugin=True),
        narrow_dot=build("dot_plugin.c", *OPENBLAS, plugin=True),
        wide_dot=build("dot_plugin.c", *OPENBLAS64, plugin=True),
    )


def steps(script, **plugins):
    return [plugins.get(word, word) for word in script.split()]


@pytest.mark.parametrize(
    "script",
    [
        "open A open B run A run B run A",
        "open A run A open B run B run A",
        "open A run A open B close A gone A run B",
        "open A run A close A gone A open B run B close B open A run A",
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_plugins_of_different_widths_reach_their_own_libraries(built, script, order):
    a, b = [built.narrow, built.wide][::order]
    check_client(built.host, *steps(script, A=a, B=b), routines=CLIENT_ROUTINES, OPENBLAS_NUM_THREADS=1)


def test_a_plugin_at_a_closed_ones_address_does_not_inherit_its_library(built):
    keep_both_libraries = "open N open W "
    script = keep_both_libraries + "open A dot A close A gone A open B dot B"
    result = run(built.host, *steps(script, N=built.narrow, W=built.wide, A=built.narrow_dot, B=built.wide_dot))
    assert result.numbers == [14, 0]


def test_a_later_global_library_does_not_capture_an_earlier_plugin(built):
    command = [built.host, *steps("open A open-global B dot A dot B", A=built.narrow_dot, B=built.wide_dot)]
    assert run(*command).numbers == run(*command, preload=False).numbers == [14, 0]


def test_a_caller_hidden_by_a_tail_call_gets_the_loaded_library(built):
    result = run(built.host, *steps("open A tail_dot A tail_dot A", A=built.wide_dot))
    assert (result.numbers, result.stderr) == ([0, 0], "")


def test_a_hidden_caller_is_warned_about_once_the_libraries_disagree(built):
    script = "open A tail_dot A open B tail_dot B tail_dot B"
    result = run(built.host, *steps(script, A=built.narrow_dot, B=built.wide_dot))
    assert result.numbers == [14, 0, 0]
    assert result.stderr.count("disagree on integer width") == 1


def test_plugins_linked_with_the_shim_keep_their_own_libraries(built):
    expected = run(built.host, *steps("open A run A run A run A", A=built.narrow), preload=False)
    plugins = {
        "A": build("client.c", "-DINTEGER=long", *LINKED, "-Wl,--no-as-needed", *OPENBLAS64, plugin=True),
        "B": build("client.c", *LINKED, plugin=True),
    }
    script = "open A run A open B run B close A close B open B run B"
    result = run(built.host, *steps(script, **plugins), preload=False, **FORCED)
    assert_same_numbers(result, expected)
    assert_offloaded(result, CLIENT_ROUTINES)


def test_another_copy_of_the_shim_is_not_taken_for_a_cpu_library(built, tmp_path):
    copy = tmp_path / "copy.so"
    copy.write_bytes(SHIM.read_bytes())
    assert run(built.host, *steps("open A open C tail_dot A", A=built.narrow_dot, C=copy)).numbers == [14]


def test_a_linked_program_and_its_plugins_keep_apart(built):
    host = build("plugin_host.c", "-Wl,--no-as-needed", *LINKED)
    no_blas = build("dot_plugin.c", plugin=True)
    wheel = build("plain_blas.c", "-Ddgemm_=scipy_dgemm_", plugin=True)
    caller = build("lifetime.c", "-Ddgemm_=scipy_dgemm_", wheel, plugin=True)
    script = "open C open-global W open A dot A"
    result = run(host, *steps(script, C=caller, W=built.wide, A=no_blas), preload=False, CALL_AT_THE_EDGES=1)
    assert result.numbers == [14]
    assert result.counts("dgemm")["cpu_calls"] > 0


def test_a_plugins_helper_is_bound_in_the_plugins_scope(built):
    helper = build("dot_plugin.c", plugin=True)
    plugin = build("odd_client.c", "-Wl,--no-as-needed", helper, *OPENBLAS, plugin=True)
    result = run(built.host, *steps("open A open W dot A", A=plugin, W=built.wide))
    assert (result.numbers, result.stderr) == ([14], "")


def test_a_plugin_with_its_own_blas_inside_unloads(built):
    plugin = build("odd_client.c", PROGRAMS / "odd_blas.c", plugin=True)
    assert run(built.host, *steps("open A run A close A gone A", A=plugin)).counts("dsyrk")["cpu_calls"] == 4


@pytest.mark.parametrize("callers", ["generated", "dot", "tail_dot", "generated,dot"])
def test_ever_new_callers_take_no_more_memory(built, callers):
    """A call walks the bindings, which are on the heap, so this bounds its time too."""
    (growth,) = run(build("many_callers.c"), built.narrow_dot, callers, OPENBLAS_NUM_THREADS=1).numbers
    assert growth < 4096


@pytest.mark.parametrize(("flags", "ran"), [([], 0), (["-Wl,-Bsymbolic-functions"], 1)])
def test_a_plugins_own_batch_routine_runs_only_if_it_is_bound_inside(built, flags, ran):
    plugin = build("own_batch.c", *flags, plugin=True)
    assert run(built.host, *steps("open A run A", A=plugin)).numbers == [ran]
