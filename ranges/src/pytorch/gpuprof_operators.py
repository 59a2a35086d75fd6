"""Turns on PyTorch's NVTX ranges, as `emit_nvtx(record_shapes=True)` around every thread would.

It runs inside the profiled program, in the middle of `import torch`: see start.rs. It prints
nothing, and no error of its own reaches the program.
"""

from __future__ import annotations

import atexit
import contextlib
import functools
import importlib.util
import sys
import threading
import time
from typing import Any, Callable

# The name that Python's classes take for their module's.
__name__ = "gpuprof"

NO_CUDA, FAILED, GAVE_WAY, SNAPSHOT, NO_SNAPSHOT = range(5)
# A program may run out of memory often and carry on. Snapshots then take this share of its time.
SNAPSHOT_SHARE, SNAPSHOT_ALLOWANCE_S = 0.01, 2.0

Tell = Callable[[int, bytes], None]


class AtThreadEnd:
    """For a thread that began before us: its locals are freed on it as it ends."""

    def __init__(self, action: Callable[[], None]) -> None:
        self.action: Callable[[], None] | None = action
        self.thread = threading.get_ident()

    def __del__(self) -> None:
        # A forked child frees the locals of the threads that it lacks.
        if self.action and threading.get_ident() == self.thread:
            with contextlib.suppress(Exception):
                self.action()


class Ranges:
    """PyTorch keeps one profiler for each thread, and hands it on to its own threads alone."""

    def __init__(self, torch: Any, tell: Tell) -> None:
        self.tell = tell
        self.native = torch._C._autograd
        self.profiler = sys.modules["torch.autograd.profiler"]
        self.enable, self.disable = self.native._enable_profiler, self.native._disable_profiler
        self.thread = threading.local()

    def start(self) -> None:
        try:
            # This is the default. To set it makes the thread's list of callbacks now, which then outlasts
            # the profiler that is in it, even where Python ends a daemon thread without our `stop`.
            self.native._enable_record_function(True)
            if self.native._profiler_enabled():
                return
            own = self.profiler
            config = own.ProfilerConfig(
                own.ProfilerState.NVTX, True, False, False, False, False, own._ExperimentalConfig()
            )
            self.enable(config, set())
            self.thread.is_on = True
            # torch.compile marks its Triton kernels only while this is set.
            getattr(own, "_run_on_profiler_start", lambda: None)()
        except Exception as error:
            self.tell(FAILED, repr(error).encode())

    def forget(self) -> bool:
        is_on = vars(self.thread).pop("is_on", False)
        if isinstance(is_on, AtThreadEnd):
            is_on.action = None
        return bool(is_on)

    def stop(self) -> bool:
        """Returns whether they were on. PyTorch warns of a thread that ends with them on."""
        if not self.forget():
            return False
        try:
            self.disable()
        except Exception as error:
            self.tell(FAILED, repr(error).encode())
        return True

    def cover_threads(self) -> None:
        run = threading.Thread._bootstrap_inner  # type: ignore[attr-defined]

        @functools.wraps(run)
        def run_with_ranges(thread: threading.Thread) -> None:
            self.start()
            try:
                run(thread)
            finally:
                self.stop()

        threading.Thread._bootstrap_inner = run_with_ranges  # type: ignore[attr-defined]

    def give_way_to_profilers(self) -> None:
        """A second profiler on a thread is an error, so ours ends where the program's begins.

        It comes back only after `emit_nvtx`. A `record_function` that outlives torch.profiler writes
        to freed memory if it finds any profiler running as it ends.
        """

        def after_ours(enable: Any) -> Any:
            def enable_theirs(*arguments: Any, **named: Any) -> Any:
                was_on = self.stop()
                result = enable(*arguments, **named)
                if was_on and self.native._profiler_type().name == "NVTX":
                    self.thread.comes_back = True
                elif was_on:
                    self.tell(GAVE_WAY, b"")
                return result

            return enable_theirs

        def disable_theirs() -> Any:
            self.forget()
            result = self.disable()
            if vars(self.thread).pop("comes_back", False):
                self.start()
            return result

        replacements = {"_enable_profiler": after_ours(self.enable), "_disable_profiler": disable_theirs}
        if hasattr(self.native, "_enable_profiler_legacy"):
            replacements["_enable_profiler_legacy"] = after_ours(self.native._enable_profiler_legacy)
        holders = ["torch.autograd", "torch.autograd.profiler", "torch.autograd.profiler_legacy"]
        for module in [self.native, *map(sys.modules.get, holders)]:
            for name, function in replacements.items():
                if hasattr(module, name):
                    setattr(module, name, function)

    def cover_importer(self) -> None:
        import ctypes

        atexit.register(self.stop)
        self.start()
        if threading.current_thread() is threading.main_thread():
            return
        if vars(self.thread).get("is_on"):
            self.thread.is_on = AtThreadEnd(self.disable)

        def start_on_main(_: Any) -> int:
            self.start()
            return 0

        self.pending = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(start_on_main)
        ctypes.pythonapi.Py_AddPendingCall(self.pending, None)


def save_snapshots(torch: Any, tell: Tell) -> None:
    """Each replaces the one before, since the error that ends a program is its last."""
    import pickle

    began_s, spent_s = time.monotonic(), 0.0

    def on_out_of_memory(*_: int) -> None:
        nonlocal spent_s
        now_s = time.monotonic()
        if spent_s > SNAPSHOT_ALLOWANCE_S + SNAPSHOT_SHARE * (now_s - began_s):
            return
        try:
            tell(SNAPSHOT, pickle.dumps(torch.cuda.memory._snapshot()))
        except Exception as error:
            tell(NO_SNAPSHOT, repr(error).encode())
        spent_s += time.monotonic() - now_s

    def observe_pool() -> None:
        try:
            torch._C._cuda_attach_out_of_memory_observer(on_out_of_memory)
        except Exception as error:
            tell(NO_SNAPSHOT, repr(error).encode())

    # To attach it now would start CUDA, after which the program could not fork.
    importlib.import_module("torch.cuda")._lazy_call(observe_pool)


def begin(address: int) -> None:
    import ctypes

    native = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_char_p, ctypes.c_size_t)(address)

    def tell(message: int, content: bytes) -> None:
        native(message, content, len(content))

    try:
        torch = sys.modules["torch"]
        if importlib.import_module("torch.version").cuda is None:
            tell(NO_CUDA, b"")
            return
        ranges = Ranges(torch, tell)
        ranges.give_way_to_profilers()
        ranges.cover_threads()
        ranges.cover_importer()
        save_snapshots(torch, tell)
    except Exception as error:
        tell(FAILED, repr(error).encode())


class AfterAutograd:
    """A finder of one module, whose loader it has call `begin`. By then PyTorch has its profiler."""

    def __init__(self, address: int) -> None:
        self.address = address

    def find_spec(self, name: str, *_: Any, **__: Any) -> Any:
        if name != "torch.autograd":
            return None
        sys.meta_path.remove(self)
        spec = importlib.util.find_spec(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = Loader(spec.loader, self.address)  # type: ignore[assignment]
        return spec


class Loader:
    """Stands in for a loader, which other modules may share, until the module has its own again."""

    def __init__(self, loader: Any, address: int) -> None:
        self.loader, self.address = loader, address

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        begin(self.address)


def watch_import(address: int) -> None:
    is_watched = any(type(finder).__name__ == AfterAutograd.__name__ for finder in sys.meta_path)
    if "torch" in sys.modules and "torch.autograd" not in sys.modules and not is_watched:
        sys.meta_path.insert(0, AfterAutograd(address))
