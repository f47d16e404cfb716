"""Fresh Python environments that hold gpushim's package, outside the checkout."""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from harness import BUILD, FAKE, WHEELS, output


def build_settings():
    """The environment for a build by pip. The fake runs no kernel, so one architecture will do for it."""
    on_fake = FAKE["LD_LIBRARY_PATH"] in os.getenv("LD_LIBRARY_PATH", "")
    options = [f"-DGPUSHIM_CUDA_WHEELS_DIR={WHEELS}"] + ["-DGPUSHIM_GPU_ARCH=sm_90"] * on_fake
    return os.environ | {"CMAKE_ARGS": " ".join(options)}


def pip(python, *arguments, wrapper=(), **options):
    output(*wrapper, sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments, **options)


def new_environment(folder, *requirements, **options):
    """Returns its Python, which sees the NumPy and SciPy of the tests."""
    output(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    pip(python, "install", *requirements, **options)
    (site_packages(python) / "tests.pth").write_text(sysconfig.get_path("purelib"))
    return python


def site_packages(python):
    return next(python.parents[1].glob("lib/python*/site-packages"))


def copy_fake(library, to: Path):
    """Under any name, so that the one fake stands for either release of CUDA."""
    to.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(next((BUILD / "fake").glob(f"lib{library}.so.*")), to)
    return to
