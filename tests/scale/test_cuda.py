import os
import subprocess
import sys
from pathlib import Path


def run(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_on_numbas_simulator():
    done = run(Path(__file__).with_name("on_simulator.py"), NUMBA_ENABLE_CUDASIM="1")
    assert done.returncode == 0, done.stderr[-3000:]


def test_without_a_gpu_the_message_says_what_is_needed():
    fit = ("-m", "termwise", "fit", "any.csv", "--target", "y", "--device", "cuda")
    done = run(*fit, CUDA_VISIBLE_DEVICES="")
    assert (done.returncode, "needs an NVIDIA GPU" in done.stderr) == (2, True), done.stderr


def test_the_kernel_compiles_for_a_real_gpu():
    """NVIDIA's compiler needs no device, and refuses much that the simulator lets through."""
    script = """
from numba import cuda, float32 as f, float64, int32, void
from termwise.engine.cuda.scoring import kernel_function
kinds = int32[:, :, ::1], f[:, ::1], int32[::1], f[::1], f[:, ::1], f[::1], f[::1]
print(cuda.compile_ptx(kernel_function(16), void(*kinds, float64[:, :, ::1]), cc=(9, 0))[0])
"""
    done = run("-c", script)
    assert ".target sm_90" in done.stdout, done.stderr[-3000:]
