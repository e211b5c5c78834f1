"""Indexes of names that are built on first use, or else looked up where a model file holds them."""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache, partial
from typing import Any, Generic, Protocol, TypeVar, overload
from weakref import proxy

import numpy as np

from nextpour.arrays import Array, Ints
from nextpour.storage import Stored, prefixed

Value = TypeVar("Value")
_BUCKET = 16  # entries of a mapping that are parsed together
_BUCKETS_KEPT, _VALUES_KEPT = 512, 4096  # of each mapping
_SPLIT_AT_ONCE = 100_000  # texts; of more, each is cut out when it is asked for


class Indexed(Protocol):
    @property
    def stored(self) -> Stored | None:
        """What `pack_indexes` gave."""

    @property
    def row_count(self) -> int: ...


class _Form(Protocol):
    def pack(self, index: Any) -> dict[str, Array]: ...
    def open(self, stored: Stored, rows: int) -> Any: ...


class _Index(cached_property[Value], Generic[Value]):
    def __init__(self, build: Callable[[Any], Value], form: _Form) -> None:
        self.form, self.name = form, build.__name__.lstrip("_")

        def opened(owner: Indexed) -> Any:
            if owner.stored is None:
                return build(owner)
            return form.open(owner.stored.section(self.name), owner.row_count)

        super().__init__(opened)


def index(form: _Form) -> Callable[[Callable[[Any], Value]], cached_property[Value]]:
    """As `cached_property`, for an index that can be stored in this form."""
    return lambda build: _Index(build, form)


def memoized(owner: object, method: Callable[..., Value], size: int) -> Callable[..., Value]:
    """A cache of a method, for its owner to hold.

    One of the bound method would make a cycle, and a server's past drinkers would then pile up
    until the collector's next full pass.
    """
    return lru_cache(size)(partial(method, proxy(owner)))


def pack_indexes(owner: Indexed) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for attribute, one in vars(type(owner)).items():
        if isinstance(one, _Index):
            arrays |= prefixed(one.name, one.form.pack(getattr(owner, attribute)))
    return arrays


class EachRow:
    """The form of an array with an entry for each row, which is itself a row."""

    @staticmethod
    def pack(index: Ints) -> dict[str, Array]:
        return {"rows": index.astype(np.int32)}

    @staticmethod
    def open(stored: Stored, rows: int) -> Ints:
        return np.asarray(stored.indices("rows", rows, below=rows))


class Texts(Sequence[str]):
    """The form of a list of texts, none of which holds a zero byte."""

    def __init__(self, data: Array, start: Ints) -> None:
        self._data, self._start = data.data, start.data

    @staticmethod
    def pack(index: Sequence[str]) -> dict[str, Array]:
        data = np.frombuffer("\0".join([*index, ""]).encode(), np.uint8)
        start = np.append(0, np.flatnonzero(data == 0) + 1)
        return {"data": data, "start": start.astype(np.int32 if len(data) < 2**31 else np.int64)}

    @classmethod
    def open(cls, stored: Stored, rows: int) -> Sequence[str]:
        data = stored.bytes("data")
        if rows > _SPLIT_AT_ONCE:
            return cls(data, stored.starts("start", rows, len(data)))
        texts = str(data.data, errors="replace").split("\0")[:-1]
        stored.require(len(texts) == rows, "data")
        return texts

    def __len__(self) -> int:
        return len(self._start) - 1

    @overload
    def __getitem__(self, at: int) -> str: ...
    @overload
    def __getitem__(self, at: slice) -> list[str]: ...
    def __getitem__(self, at: int | slice) -> str | list[str]:
        if isinstance(at, slice):
            return [self[one] for one in range(len(self))[at]]
        return str(self._data[self._start[at] : self._start[at + 1] - 1], "utf-8", "replace")


class ByText:
    """The form of a mapping from texts: in order, with a few entries in each piece of JSON.

    A value is a text or a row, as `item` says, or else a list or set `of` those.
    """

    def __init__(self, item: type[str | int], of: type[list[Any] | set[Any]] | None = None) -> None:
        self.item, self.of = item, of

    def pack(self, index: Mapping[str, Any]) -> dict[str, Array]:
        keys, encode = sorted(index), json.JSONEncoder(separators=",:", default=sorted).encode  # type: ignore[arg-type]
        runs = [keys[at : at + _BUCKET] for at in range(0, len(keys), _BUCKET)]
        buckets = [encode({key: index[key] for key in run}) for run in runs]
        firsts = np.frombuffer(encode(keys[::_BUCKET]).encode(), np.uint8)
        return {"firsts": firsts, **Texts.pack(buckets)}

    def open(self, stored: Stored, rows: int) -> Mapping[str, Any]:
        return _Lookup(self, stored, rows)


class _Lookup(Mapping[str, Any]):
    def __init__(self, form: ByText, stored: Stored, rows: int) -> None:
        self._form, self._stored, self._rows = form, stored, rows
        self._firsts = self._parsed(stored.bytes("firsts").tobytes(), list)
        stored.require(set(map(type, self._firsts)) <= {str}, "firsts")
        data = stored.bytes("data")
        self._buckets = Texts(data, stored.starts("start", len(self._firsts), len(data)))
        self._bucket = lru_cache(_BUCKETS_KEPT)(lambda at: self._parsed(self._buckets[at], dict))
        self._value = lru_cache(_VALUES_KEPT)(self._find)

    def get(self, key: str, default: Any = None) -> Any:
        return default if (value := self._value(key)) is None else value

    def __contains__(self, key: Any) -> bool:
        return self.get(key) is not None

    def __getitem__(self, key: str) -> Any:
        """For a key that another index gave, so a file that lacks it is damaged."""
        self._stored.require((value := self.get(key)) is not None, "data")
        return value

    def __iter__(self) -> Iterator[str]:
        return (key for number in range(len(self._firsts)) for key in self._bucket(number))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _find(self, key: str) -> Any:
        after = bisect_right(self._firsts, key)
        value = self._bucket(after - 1).get(key) if after else None
        return None if value is None else self._checked(value)

    def _parsed(self, text: str | bytes, kind: type) -> Any:
        try:
            parsed = json.loads(text)
        except (ValueError, RecursionError):
            parsed = None
        self._stored.require(type(parsed) is kind, "data")
        return parsed

    def _checked(self, value: Any) -> Any:
        item, of = self._form.item, self._form.of
        items = value if of else [value]
        self._stored.require(type(items) is list and set(map(type, items)) <= {item}, "data")
        if item is int and items:
            self._stored.require(min(items) >= 0 and max(items) < self._rows, "data")
        return of(value) if of else value
