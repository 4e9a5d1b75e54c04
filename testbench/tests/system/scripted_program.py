"""A CUDA program that does what its arguments say, through the driver API: scripted_program.py STEP..."""
import ctypes
import os
import signal
import sys
from pathlib import Path

cuda = ctypes.CDLL("libcuda.so.1")


def made(name: str, *arguments: object) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    getattr(cuda, name)(ctypes.byref(handle), *arguments)
    return handle


def launch(rounds: int, blocks: int = 1, address: ctypes.c_void_p | None = None) -> None:
    """An odd number of rounds never ends."""
    count = ctypes.c_uint32(rounds)
    arguments = (ctypes.c_void_p * 2)(ctypes.addressof(count), ctypes.addressof(address or buffer))
    cuda.cuLaunchKernel(churn, blocks, 1, 1, 32, 1, 1, 0, None, arguments, None)
    cuda.cuCtxSynchronize()


def start() -> tuple[ctypes.c_void_p, ctypes.c_void_p]:
    """A kernel and a buffer, in the primary context."""
    cuda.cuCtxSetCurrent(made("cuDevicePrimaryCtxRetain", 0))
    module = made("cuModuleLoad", bytes(Path(__file__).parent / "kernels/small.ptx"))
    return made("cuModuleGetFunction", module, b"churn"), made("cuMemAlloc_v2", ctypes.c_size_t(128))


cuda.cuInit(0)
churn, buffer = start()

in_parent = False
for step in sys.argv[1:]:
    if step == "join":  # the child ends, and the parent takes up the steps that follow
        if not in_parent:
            break
        in_parent = False
        os.wait()
    elif in_parent:
        continue
    elif step == "fork":
        in_parent = os.fork() != 0
    elif step.isdigit():  # the number of blocks tells the launches apart
        launch(2, int(step))
    elif step.startswith("times="):
        for _ in range(int(step.removeprefix("times="))):
            launch(2)
    elif step == "endless":
        launch(1)
    elif step == "fault":
        launch(2, address=ctypes.c_void_p(256))
    elif step == "reset":
        cuda.cuDevicePrimaryCtxReset_v2(0)
        churn, buffer = start()
    elif step == "unsupported":
        cuda.cuGraphCreate()
    elif step == "abort":
        os.abort()
    elif step == "_exit":
        os._exit(0)
    elif step == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif step == "say":
        print("here", flush=True)
    elif step == "memory":
        print(Path("/proc/self/statm").read_text().split()[1], flush=True)
    else:
        sys.exit(int(step.removeprefix("exit=")))
