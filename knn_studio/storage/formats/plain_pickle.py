"""Reads pickles of plain data and NumPy arrays, and runs nothing that they name.

Not even NumPy is called by a pickle: its few names resolve to inert notes, and the arrays are
built from those afterwards. So a file that is refused has done nothing.
"""

import io
import pickle
import pickletools
from typing import Any

import numpy as np

from knn_studio.model.errors import InputError

NAMES = {("numpy", "ndarray"), ("numpy", "dtype"), ("_codecs", "encode")} | {
    (f"numpy.{core}.{module}", name)
    for core in ("core", "_core")
    for module, name in (
        ("multiarray", "_reconstruct"),
        ("multiarray", "scalar"),
        ("numeric", "_frombuffer"),
    )
}


class _Call:
    """A note of a call that the pickle asked for."""

    def __init__(self, name: str, arguments: tuple[Any, ...]) -> None:
        self.name, self.arguments = name, arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in NAMES:
            raise InputError(f"the pickle names {f'{module}.{name}'!a}, so it was refused")
        return lambda *arguments: _Call(name, arguments)


def load_table(content: bytes) -> dict[str, Any]:
    """A pickled dictionary, from Python 2 or 3. Python 2's text comes back as bytes."""
    try:
        # The unpickler would set memory aside for whatever length or index the file claims.
        for operation, argument, _ in pickletools.genops(content):
            if operation.name.endswith("PUT") and int(argument or 0) > len(content):
                raise ValueError("an index out of range")
        table = _Unpickler(io.BytesIO(content), encoding="bytes").load()
        return {as_text(key): _built(value) for key, value in table.items()}
    except InputError:
        raise
    except Exception as error:  # A damaged pickle fails with errors of every kind.
        raise InputError("not an intact pickle of a dictionary") from error


def as_text(value: object) -> str:
    value = _built_item(value)
    if not isinstance(value, str | bytes):
        raise InputError("the pickle holds something else where a name should be")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _built(value: Any) -> Any:
    return [_built_item(item) for item in value] if isinstance(value, list) else _built_item(value)


def _built_item(value: Any) -> Any:
    match value:
        case _Call(name="encode", arguments=(str(text), _)):
            return text.encode("latin-1")
        case _Call(name="scalar", arguments=(dtype, data)):
            return _array(data, dtype)[0]
        case _Call(name="_frombuffer", arguments=(data, dtype, shape, order)):
            return _array(data, dtype).reshape(shape, order=order)
        case _Call(name="_reconstruct", state=(_, shape, dtype, fortran, data)):
            return _array(data, dtype).reshape(shape, order="F" if fortran else "C")
    return value


def _array(data: Any, dtype: _Call) -> np.ndarray:
    kind = np.dtype(as_text(dtype.state[1]) + as_text(dtype.arguments[0]))
    if kind.kind not in "biufSU":
        raise InputError("the pickle holds an array of objects, so it was refused")
    return np.frombuffer(_built_item(data), kind)
