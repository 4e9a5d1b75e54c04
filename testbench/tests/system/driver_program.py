"""Runs saxpy through the driver API, as a program under `heddle exec`: driver_program.py MODULE."""
import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *arguments):
    text = ctypes.c_char_p()
    if status := getattr(cuda, name)(*arguments):
        cuda.cuGetErrorName(status, ctypes.byref(text))
        print(name, text.value.decode())


def made(name, *arguments):
    handle = ctypes.c_void_p()
    call(name, ctypes.byref(handle), *arguments)
    return handle


size = ctypes.c_size_t(4 * 64)
made("cuMemAlloc_v2", size)
call("cuInit", 0)
made("cuMemAlloc_v2", size)
context = made("cuCtxCreate_v2", 0, 0)
module = made("cuModuleLoad", sys.argv[1].encode())
made("cuModuleGetFunction", module, b"absent")
saxpy = made("cuModuleGetFunction", module, b"saxpy")

values = (ctypes.c_float * 64)(*range(64))
x, y = made("cuMemAlloc_v2", size), made("cuMemAlloc_v2", size)
call("cuMemcpyHtoD_v2", x, values, size)
call("cuMemsetD32_v2", y, 0x3F800000, ctypes.c_size_t(64))
factor = ctypes.c_float(2)
arguments = (ctypes.c_void_p * 3)(*map(ctypes.addressof, (factor, x, y)))
call("cuLaunchKernel", saxpy, 2, 1, 1, 32, 1, 1, 0, None, arguments, None)
call("cuMemcpyDtoH_v2", values, y, size)
call("cuGraphCreate")
call("cuCtxDestroy_v2", context)
print(values[0], values[63])
