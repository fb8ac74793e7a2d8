"""A lock that objects can hold and still be pickled."""

import _thread


class Lock(_thread.RLock):  # type: ignore[misc]
    """A `threading.RLock` whose pickle or deep copy is a new, free lock."""

    def __reduce__(self) -> tuple[type["Lock"], tuple[()]]:
        return Lock, ()
