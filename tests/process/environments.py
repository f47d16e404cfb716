"""Fresh Python environments that hold gpushim's package, outside the checkout."""

import shutil
import sys
import sysconfig
from pathlib import Path

from harness import BUILD, output


def pip(python, *arguments, **options):
    output(sys.executable, "-m", "pip", "--python", python, "--quiet", *arguments, **options)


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
