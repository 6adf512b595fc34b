import os
import pickle
import sys

import numpy as np
import pytest

import oxblast

FORK = """
import os, sys, oxblast
x = oxblast.asarray([1.0])
x @ x
if os.fork() == 0:
    x @ x
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
TWO_DEVICES = """
import oxblast, pytest
first, second = oxblast.devices()
x = oxblast.asarray([2.0], device=0)
oxblast.set_device(1)
y = oxblast.asarray([3.0])
assert (x.device, y.device) == (first, second) and first != second
with pytest.raises(ValueError, match="another device"):
    x @ y
assert (oxblast.asarray(x, device=second) @ y).get() == 6
"""
POCL = "/etc/OpenCL/vendors/pocl.icd"


def test_a_device_is_chosen_by_index_or_name():
    device = oxblast.devices()[0]
    assert oxblast.get_device(0) is device
    assert oxblast.get_device(device.name.upper()).name == device.name
    with pytest.raises(oxblast.NoDeviceError, match="among these"):
        oxblast.get_device("no such name")


@pytest.mark.skipif(not os.path.exists(POCL), reason="needs PoCL")
def test_arrays_stay_on_their_devices(python):
    variables = {**os.environ, "OCL_ICD_VENDORS": POCL, "POCL_DEVICES": "pthread pthread"}
    outcome = python("-c", TWO_DEVICES, env=variables)
    assert outcome.returncode == 0, outcome.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="hides the drivers as on Linux")
def test_without_a_device_it_says_what_to_install(python, tmp_path):
    outcome = python("-c", "import oxblast; print('imported'); oxblast.matmul([1.0], [1.0])",
                     env={**os.environ, "OCL_ICD_VENDORS": str(tmp_path)})
    assert outcome.stdout == "imported\n"
    assert "NoDeviceError" in outcome.stderr and "oxblast[pocl]" in outcome.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_gets_an_error_and_does_not_hang(python):
    assert "does not survive a fork" in python("-c", FORK).stderr


def test_too_large_a_result_is_a_memory_error():
    column = np.ones((1 << 21, 1), np.float32)
    with pytest.raises(MemoryError):
        oxblast.matmul(column, column.T)


def test_a_handle_is_never_pickled():
    with pytest.raises(TypeError, match="get"):
        pickle.dumps(oxblast.asarray([1.0]))


def test_the_command_is_inside(python):
    assert python("-m", "oxblast", "--version").stdout == f"oxblast {oxblast.__version__}\n"
    assert oxblast.devices()[0].name in python("-m", "oxblast", "info").stdout


@pytest.mark.skipif(sys.platform != "linux", reason="the host BLAS is for Linux")
def test_the_command_finds_the_host_blas(python):
    program = "import numpy; print(numpy.linalg.solve([[0, 2], [4, 1]], [6, 11]))"
    outcome = python("-m", "oxblast", "run", "--json", sys.executable, "-c", program,
                     env={**os.environ, "OXBLAST_OFFLOAD": "all", "CLBLAST_DEVICE": "0"})
    assert outcome.stdout == "[2. 3.]\n"
    assert '"routine":"dgesv","place":"device"' in outcome.stderr
