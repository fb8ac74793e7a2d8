"""Numba's compiler, less the work that our kernels do not need.

Numba optimises every function together with all that it calls, and makes machine code for it. A
helper is always inlined, so that work is thrown away and done again for each caller. Here a helper
only becomes LLVM IR, and an entry is optimised once, with all its helpers.

This uses Numba's private API, so pyproject.toml caps its version.
"""

from typing import Any

from numba.core import codegen, compiler, registry, typed_passes, untyped_passes
from numba.core.types.misc import unliteral

# `_nrt` turns reference counting off.
_SETTINGS = {"nopython": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}

# These passes serve features that no kernel uses.
_UNUSED_PASSES = (
    untyped_passes.WithLifting,
    untyped_passes.InlineClosureLikes,
    untyped_passes.MakeFunctionToJitFunction,
    untyped_passes.FindLiterallyCalls,
    untyped_passes.LiteralUnroll,
    untyped_passes.LiteralPropagationSubPipelinePass,
    typed_passes.NopythonRewrites,
)


class _Library(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Simplify each function by itself. Numba would set up its passes for declarations too."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _HelperLibrary(_Library):
    """IR that is never run by itself. The entry that needs it links it, and what it calls."""

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self.finalize()
        return 0

    @property
    def codegen(self) -> "_HelperLibrary":
        return self  # Numba calls only `set_env` on this

    def set_env(self, name: str, environment: object) -> None:
        """Without machine code there is nowhere to store the environment."""


class _EntryLibrary(_Library):
    def finalize(self) -> None:
        needed = self._linking_libraries
        for library in needed:  # the list grows as we go
            if isinstance(library, _HelperLibrary):
                needed += [other for other in library._linking_libraries if other not in needed]
        super().finalize()

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _Compiler(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        state = self.state
        kind = _HelperLibrary if state.flags.no_cpython_wrapper else _EntryLibrary
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(state)
        pipeline.passes = [step for step in pipeline.passes if step[0] not in _UNUSED_PASSES]
        pipeline.finalize()
        return [pipeline]


class _Helper(registry.CPUDispatcher):  # type: ignore[misc]
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile the helper again for each constant that is passed to it."""
        return super().get_call_template(tuple(map(unliteral, args)), kws)


def new_helper(function: Any) -> Any:
    # Without forceinline, games compiled in separate processes link to each other's helpers.
    options = _SETTINGS | {"forceinline": True, "no_cpython_wrapper": True}
    return _Helper(function, targetoptions=options, pipeline_class=_Compiler)


def new_dispatcher(function: Any, nogil: bool) -> Any:
    options = _SETTINGS | {"nogil": nogil}
    return registry.CPUDispatcher(function, targetoptions=options, pipeline_class=_Compiler)
