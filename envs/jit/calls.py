"""Calling one entry from another by its `icegames.envs.jit.compile.address_of`.

Numba optimises a helper again inside everything that calls it, directly or not. A large kernel
that is called this way is compiled once.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.extending import intrinsic


def _call_at(_: Any, address: Any, arguments: Any) -> Any:
    kinds = [types.unliteral(kind) for kind in arguments]

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        convention = context.call_conv
        pointer = convention.get_function_type(types.int64, kinds).as_pointer()
        values = [builder.extract_value(given[1], i) for i in range(len(kinds))]
        function = builder.inttoptr(given[0], pointer)
        status, result = convention.call_function(builder, function, types.int64, kinds, values)
        with builder.if_then(status.is_error, likely=False):
            convention.return_status_propagate(builder, status)
        return result

    return types.int64(types.int64, arguments), build


# (address, arguments) for an entry that returns an int. Nothing checks that the arguments have the
# types of the example, so keep the call beside the `address_of`.
call_at: Callable[[int, tuple[Any, ...]], int] = intrinsic(_call_at)
