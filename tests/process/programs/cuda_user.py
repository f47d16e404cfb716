"""NumPy and a library that uses the GPU itself, in one process. Usage: cuda_user.py torch|cupy first|later"""

import importlib
import sys

import numpy as np
import scipy.linalg

a = np.random.default_rng(1).standard_normal((900, 900))
expected = np.einsum("ij,j", a, a.sum(axis=1))


def use_numpy():
    np.testing.assert_allclose((a @ a).sum(axis=1), expected, atol=1e-8)
    assert np.isfinite(scipy.linalg.lu_factor(a)[0]).all()


def use_torch(torch):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        on_gpu = torch.from_numpy(a).cuda()
        product = on_gpu @ on_gpu
        use_numpy()
        assert torch.cuda.current_stream() == stream
        torch.linalg.inv(on_gpu)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream):
            doubled = product * 2
            np.ones((2500, 900)) @ a  # makes gpushim allocate in the middle of the capture
        graph.replay()
        return doubled.sum(dim=1).cpu().numpy() / 2


def use_cupy(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        on_gpu = cupy.asarray(a)
        product = on_gpu @ on_gpu
        use_numpy()
        assert cupy.cuda.get_current_stream() == stream
        cupy.linalg.inv(on_gpu)
        return cupy.asnumpy(product.sum(axis=1))


if sys.argv[2] == "later":
    use_numpy()
use = {"torch": use_torch, "cupy": use_cupy}[sys.argv[1]]
np.testing.assert_allclose(use(importlib.import_module(sys.argv[1])), expected, atol=1e-8)
use_numpy()
